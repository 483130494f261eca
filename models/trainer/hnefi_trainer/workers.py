"""The self-play processes. On a CPU there is one for each core, so that a core can be borrowed."""

import json
import secrets
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import psutil

from . import TrainerError
from .customs import BUDGETS
from .model import SEPARABLE
from .run import Run
from .settings import Settings

_GAMES_PER_CORE = 16
_MAX_FAILURES = 3


def selfplay_flags(run: Run, settings: Settings) -> list[str]:
    """Those that are the same on any machine."""
    starts = ("evened_share", "restart_share", "fort_restarts")
    names = ("rules", *BUDGETS, *starts, "games_per_file")
    return [
        *(f"--{name.replace('_', '-')}={getattr(settings, name)}" for name in names),
        *([f"--starts={run.starts}"] if run.starts.exists() else []),
    ]


def cpu_backend(settings: Settings) -> str:
    return "builtin" if settings.block == SEPARABLE else "cpu"


class _Worker:
    def __init__(self, command: list[str], run: Run) -> None:
        # In a group of its own, the system wakes and ends a suspended worker if the trainer dies.
        with (run.folder / "selfplay.log").open("ab") as log:
            self.process = subprocess.Popen(
                # A seed is never used again, or a restart would replay the same games.
                [*command, f"--seed={secrets.randbits(63)}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                process_group=0,
            )
        self._handle = psutil.Process(self.process.pid)
        self.work = (0, 0.0)
        """Its evaluations and its processor seconds, up to its last file."""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            with suppress(ValueError, psutil.Error):
                evaluations = self.work[0] + json.loads(line)["evaluations"]
                self.work = (evaluations, sum(self._handle.cpu_times()[:2]))

    def set_running(self, running: bool) -> None:
        with suppress(psutil.NoSuchProcess):
            (self._handle.resume if running else self._handle.suspend)()

    def end(self) -> None:
        """Let it write the games that it has finished, if it can do so promptly."""
        self.set_running(True)
        assert self.process.stdin and self.process.stdout
        self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stdout.close()


class Workers(AbstractContextManager["Workers"]):
    def __init__(self, run: Run, settings: Settings, cores: int, *, cuda: bool) -> None:
        self._run, self._cuda = run, cuda
        count, threads = (1, max(1, cores - 2)) if cuda else (cores, 1)
        parallel = max(1, (settings.parallel or _GAMES_PER_CORE * cores) // count)
        self._command = [
            *(str(run.engine), "selfplay", "--supervised", *selfplay_flags(run, settings)),
            *(f"--net={run.current}", f"--out={run.games}", f"--parallel={parallel}"),
            *(f"--backend={'cuda' if cuda else cpu_backend(settings)}", f"--threads={threads}"),
        ]
        self._failures = 0
        self._idle: list[_Worker] = []
        self._workers = [_Worker(self._command, run) for _ in range(count)]

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.end()

    def rate(self) -> float:
        """Evaluations for each second of the workers' processor time."""
        evaluations, seconds = map(sum, zip(*(w.work for w in self._workers), strict=True))
        return float(evaluations / seconds) if seconds else 0.0

    def revive(self) -> None:
        """Replace any worker that has died, unless they keep dying with nothing written."""
        for place, worker in enumerate(self._workers):
            if (status := worker.process.poll()) is None:
                continue
            worker.end()
            self._failures = 1 if worker.work[0] else self._failures + 1
            fault = f"self-play ended with status {status}: {self._run.last_words()}"
            if self._failures >= _MAX_FAILURES * len(self._workers):
                raise TrainerError(fault)
            print(f"Restarting, since {fault}", file=sys.stderr)
            self._workers[place] = _Worker(self._command, self._run)

    def keep_pace(self, is_behind: bool) -> None:
        """Nothing is needed: a learner that falls behind keeps the cores that it borrows."""

    def borrowed(self, cores: int) -> AbstractContextManager[None]:
        """Free some cores. Workers take turns, so that none holds its games back for long."""
        self._workers.append(self._workers.pop(0))
        return self._suspended([] if self._cuda else self._workers[:cores])

    def paused(self) -> AbstractContextManager[None]:
        return self._suspended([worker for worker in self._workers if worker not in self._idle])

    @contextmanager
    def _suspended(self, workers: list[_Worker]) -> Iterator[None]:
        self._idle += workers
        try:
            for worker in workers:
                worker.set_running(False)
            yield
        finally:
            for worker in workers:
                self._idle.remove(worker)
                worker.set_running(True)
