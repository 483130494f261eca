"""The engine as a child process that reads and writes lines."""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress


class HnefiError(Exception):
    """The engine refused something, or has ended."""


def find_binary() -> str:
    """The one that `HNEFI` names, or that came with this package, or that is on the path."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    found = os.environ.get("HNEFI") or shutil.which("hnefi", path=os.pathsep.join(folders))
    if not found:
        raise HnefiError("no hnefi program was found; install it, or name it in HNEFI")
    return found


class Process:
    def __init__(self, command: list[str], flags: Mapping[str, object]) -> None:
        self._child = subprocess.Popen(
            [find_binary(), *command, *(f"--{name}={value}" for name, value in flags.items())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env={"HNEFI_LOG": "warn", **os.environ},
        )

    def write(self, line: str) -> None:
        if "\n" in line or "\r" in line:
            raise HnefiError(f"{line!r} is more than one line")
        assert self._child.stdin
        # If it has ended, the next read says so.
        with suppress(OSError, ValueError):
            self._child.stdin.write(line + "\n")
            self._child.stdin.flush()

    def read(self) -> str:
        assert self._child.stdout
        if self._child.stdout.closed or not (line := self._child.stdout.readline()):
            raise HnefiError(f"the engine has ended, with status {self._child.wait()}")
        return line.rstrip("\n")

    @contextmanager
    def exchange(self) -> Iterator[None]:
        """Ends the process if interrupted, or a late reply would be taken for the next."""
        try:
            yield
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._child.kill()
        with suppress(OSError):
            self._child.__exit__(None, None, None)
