"""Training on a fixed set of games: to teach a new network, and to compare designs."""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from . import TrainerError
from .checkpoint import SUFFIX, Checkpoint
from .data import GAMES_SUFFIX, Refused, Server, import_games
from .export import SUFFIXES, publish
from .files import write_atomically
from .learner import Learner, pick_device, server_threads
from .model import Network
from .origin import begin
from .settings import Settings, parse_changes
from .teacher import Teacher

_HOLD_OUT = 10
_TEST_BATCHES, _TEST_BATCH = 16, 256
_GAME_FILES = (GAMES_SUFFIX, ".otg", ".csv", ".tsv")
_DEFAULT_DESIGNS = ("inner=32", "inner=64", "channels=64", "block=plain", "block=se", "block=pool")


def list_games(sources: Sequence[Path]) -> list[Path]:
    """The files named, and those in the folders named, oldest first. A run stands for its games."""
    files = []
    for source in sources:
        folder = source / "games" if (source / "games").is_dir() else source
        if not source.exists():
            raise TrainerError(f"{source}: there is no such file or folder")
        if folder.is_dir():
            found = [path for path in folder.iterdir() if path.suffix.lower() in _GAME_FILES]
            files += sorted(found, key=lambda path: (path.stat().st_mtime, path.name))
        else:
            files.append(source)
    return files


def load_games(engine: Path, server: Server, files: Sequence[Path], keep: int) -> tuple[int, int]:
    """Fill the window, naming and skipping bad files; return its full and quick positions."""
    with tempfile.TemporaryDirectory() as scratch:
        imported = Path(scratch) / f"imported{GAMES_SUFFIX}"
        for path in files:
            if path.suffix != GAMES_SUFFIX:
                import_games(engine, server.rules, path, imported)
            try:
                server.add(path if path.suffix == GAMES_SUFFIX else imported)
            except Refused as error:
                print(f"Skipped {error}", file=sys.stderr)
            server.trim(keep)
    positions = server.trim(keep)
    if not any(positions):
        raise TrainerError("there are no games to learn from")
    return positions


def imitate(
    engine: Path,
    files: Sequence[Path],
    start: Checkpoint,
    settings: Settings,
    minutes: float | None,
    stem: Path,
    teacher: Network | None = None,
) -> dict[str, Any]:
    """Train for `minutes`, or else for `reuse` passes; publish to `stem`; return the figures.

    With a `teacher`, the games give only the positions.
    """
    device = pick_device(settings.device)
    stem.parent.mkdir(parents=True, exist_ok=True)
    # Processor time is fair between designs on a busy machine, but does not see a GPU's work.
    clock = time.process_time if device.type == "cpu" else time.monotonic
    threads = server_threads(settings, device)
    with Server(
        engine, settings.rules, settings.planes, hold_out=_HOLD_OUT, threads=threads
    ) as server:
        full, quick = load_games(engine, server, files, settings.max_window)
        positions = full + settings.quick_weight * quick
        try:
            held_out = [
                server.batch(_TEST_BATCH, seed, settings.quick_weight, held_out=True)
                for seed in range(min(_TEST_BATCHES, math.ceil(positions / _TEST_BATCH)))
            ]
        except Refused as error:
            raise TrainerError(f"it takes {_HOLD_OUT} games or more to hold some out") from error
        labeller = Teacher(teacher, start.network.design, server, device) if teacher else None
        learner = Learner(start, settings, device, labeller)
        steps = 2**31 if minutes else math.ceil(settings.reuse * positions / settings.batch)
        started = clock()
        with tqdm(total=100, desc=stem.name, disable=None, leave=False, unit="%") as bar:

            def progress() -> float | None:
                taken = learner.steps - start.steps
                done = (clock() - started) / (60 * minutes) if minutes else taken / steps
                bar.update(min(100, int(100 * done)) - bar.n)
                return done if done < 1 else None

            stint = learner.train(server, steps, progress)
        figures = {
            "seconds": clock() - started,
            "samples": stint.samples,
            "passes": stint.samples / positions,
            "held_out": learner.evaluate(held_out),
        }
        checkpoint = replace(learner.checkpoint(), training={})
        # Saved first, so that a refused export does not cost the training.
        write_atomically(Path(f"{stem}{SUFFIX}"), checkpoint.encode())
        publish(checkpoint, server, stem, min(1024, 2 * (full + quick)))
        return figures | {"int8_rate": _int8_rate(engine, stem)}


def _int8_rate(engine: Path, stem: Path) -> float:
    """Evaluations a second on one core, by the backend that would play."""
    network = f"--net={stem}{SUFFIXES['int8']}"
    command = [str(engine), "bench", network, "--only=network", "--seconds=0.125", "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise TrainerError(f"cannot time {stem}: {result.stderr.strip()}")
    return float(json.loads(result.stdout)["network"])


def compare(
    engine: Path,
    files: Sequence[Path],
    source: Path | None,
    preset: Settings,
    changes: Mapping[str, str],
    designs: Sequence[str],
    minutes: float,
    out: Path,
    teacher: Network | None = None,
) -> dict[str, dict[str, Any]]:
    """Train each design, written as settings joined by `+`, for the same time on the same games."""
    starts = {
        design: begin(engine, source, preset, {**changes, **parse_changes(design.split("+"))})
        for design in designs or _DEFAULT_DESIGNS
    }
    results = {}
    for number, (design, (start, settings)) in enumerate(starts.items(), 1):
        stem = out / f"design-{number}"
        results[design] = imitate(engine, files, start, settings, minutes, stem, teacher)
        write_atomically(out / "comparison.json", json.dumps(results, indent=1).encode())
    return results


def table(results: Mapping[str, Mapping[str, Any]]) -> str:
    """The figures of `imitate` as Markdown."""
    lines = [
        "| Design | Seconds | Samples | Passes | Policy loss | Best move | Value loss "
        "| Value error | Error against search | int8 evaluations/s |",
        "|---|" + "--:|" * 9,
    ]
    for design, row in results.items():
        held = row["held_out"]
        lines.append(
            f"| `{design}` | {row['seconds']:.0f} | {row['samples']:,} | {row['passes']:.1f} "
            f"| {held['policy']:.3f} | {held['best_move']:.1%} | {held['value']:.3f} "
            f"| {held['value_error']:.3f} | {held['search_error']:.4f} "
            f"| {row['int8_rate']:,.0f} |"
        )
    return "\n".join(lines)
