"""Games and batches, through `hnefi train-data`: the engine owns the rules and the planes."""

import json
import math
import os
import shutil
import subprocess
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from . import TrainerError

GAMES_SUFFIX = ".games"


class Refused(TrainerError):
    """The server turned down one request, and carries on."""


@dataclass(frozen=True)
class Batch:
    """The arrays of `src/data/batch.rs`. A missing target is -1 or NaN."""

    size: int
    """The side of the board."""
    ply_plane: int | None
    """The one plane that is not in `bits`, if there is any: it is `ply` everywhere."""
    bits: Tensor
    """Sample x plane x byte, with a bit for each square."""
    ply: Tensor
    moves: Tensor
    """Sample x (mover, reply) x legal move: places in the policy output, padded with -1."""
    shares: Tensor
    """The target probabilities of `moves`; all zero where there is no target."""
    result: Tensor
    ending: Tensor
    plies_left: Tensor
    search_value: Tensor
    future_bits: Tensor

    @property
    def planes(self) -> Tensor:
        """Sample x plane x rank x file, unpacked afresh on the batch's device."""
        planes = self._unpack(self.bits)
        if self.ply_plane is not None:
            planes[:, self.ply_plane] = self.ply[:, None]
        return planes.view(len(planes), -1, self.size, self.size)

    @property
    def future(self) -> Tensor:
        """Sample x kind of piece x square."""
        return self._unpack(self.future_bits)

    def _unpack(self, packed: Tensor) -> Tensor:
        shifts = torch.arange(8, dtype=torch.uint8, device=packed.device)
        return (packed[..., None] >> shifts & 1).flatten(2)[..., : self.size**2].float()

    def first_planes(self, count: int) -> "Batch":
        """The same samples for a network that takes only so many of the planes."""
        ply_plane = self.ply_plane if self.ply_plane in range(count) else None
        return replace(self, bits=self.bits[:, :count], ply_plane=ply_plane)

    def arrays(self) -> dict[str, Tensor]:
        return {name: array for name, array in vars(self).items() if isinstance(array, Tensor)}

    def to(self, device: torch.device) -> "Batch":
        """From pinned memory, a copy need not wait for the GPU to finish the step before."""
        moved: dict[str, Any] = {
            name: array
            if device.type == "cpu"
            else array.pin_memory().to(device, non_blocking=True)
            for name, array in self.arrays().items()
        }
        return replace(self, **moved)

    def padded(self, width: int) -> "Batch":
        """The same samples with room for `width` moves in each list."""
        room = (0, width - self.moves.shape[2])
        return replace(self, moves=pad(self.moves, room, value=-1), shares=pad(self.shares, room))


def find_engine() -> Path:
    """The program that `HNEFI` names, or else the `hnefi` on the search path."""
    name = os.environ.get("HNEFI") or "hnefi"
    if found := shutil.which(name):
        return Path(found).absolute()
    raise TrainerError(f"cannot find the program {name}; build it, and set HNEFI to its path")


def import_games(engine: Path, rules: str, source: Path, out: Path) -> None:
    """Turn a table of games, or one game file, into a file of training games."""
    command = [str(engine), "train-data", "--rules", rules, "import", str(source), str(out)]
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode:
        raise TrainerError(f"cannot import {source}")


class Server(AbstractContextManager["Server"]):
    """A replay window in an engine process."""

    def __init__(
        self, engine: Path, rules: str, planes: str, *, hold_out: int = 0, threads: int = 1
    ) -> None:
        options = [f"--rules={rules}", "serve", f"--planes={planes}", f"--hold-out={hold_out}"]
        # In a group of its own, it outlives Ctrl-C for as long as the last export needs it.
        self._process = subprocess.Popen(
            [str(engine), "train-data", *options, f"--threads={threads}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,
            pipesize=1 << 20,
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._errors = self._process.stderr
        try:
            about = self._ask("describe")
        except TrainerError:
            self.__exit__()
            raise
        self.rules: str = about["rules"]
        self.size: int = about["size"]
        self.inputs: int = about["inputs"]
        self._ply_plane: int | None = about["ply_plane"]

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)

    def add(self, path: Path) -> dict[str, Any]:
        """Add a file of games, and count its `games`, `plies`, `full`, `quick` and `endings`."""
        return self._ask("add", path=str(path))

    def origin(self, path: Path) -> tuple[str, dict[str, Any]]:
        """The networks that played a file's games, oldest first, and self-play's settings."""
        reply = self._ask("origin", path=str(path))
        return reply["network"], reply["settings"] or {}

    def add_random(self, games: int, seed: int = 0) -> None:
        self._ask("random", games=games, seed=seed)

    def trim(self, keep: int) -> tuple[int, int]:
        """Keep about `keep` full positions; return the full and quick positions that remain."""
        reply = self._ask("trim", keep=keep)
        return reply["full"], reply["quick"]

    def batch(
        self, size: int, seed: int, quick_weight: float = 1.0, *, held_out: bool = False
    ) -> Batch:
        reply = self._ask(
            "batch", size=size, seed=seed, quick_weight=quick_weight, held_out=held_out
        )
        arrays = {}
        for name, kind, shape in reply["arrays"]:
            buffer = bytearray(math.prod(shape) * np.dtype(kind).itemsize)
            if self._replies.readinto(buffer) < len(buffer):  # type: ignore[attr-defined]
                raise self._stopped()
            arrays[name] = torch.from_numpy(np.frombuffer(buffer, kind).reshape(shape))
        return Batch(reply["size"], self._ply_plane, **arrays)

    def batches(self, size: int, seeds: range, quick_weight: float) -> Generator[Batch, None, None]:
        """A batch for each seed, fetched while the one before is in use.

        Ask the server nothing else until the iterator is exhausted or closed.
        """
        with ThreadPoolExecutor(1) as thread:
            ahead = None
            for seed in seeds:
                ready, ahead = ahead, thread.submit(self.batch, size, seed, quick_weight)
                if ready:
                    yield ready.result()
            if ahead:
                yield ahead.result()

    def _ask(self, request: str, **arguments: Any) -> dict[str, Any]:
        with suppress(BrokenPipeError):
            self._requests.write(json.dumps({request: arguments}).encode() + b"\n")
            self._requests.flush()
        line = self._replies.readline()
        if not line.endswith(b"\n"):
            raise self._stopped()
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            raise Refused(reply["error"])
        return reply

    def _stopped(self) -> TrainerError:
        cause = self._errors.read().decode(errors="replace").strip()
        return TrainerError(cause.removeprefix("hnefi: error: ") or "the batch server stopped")
