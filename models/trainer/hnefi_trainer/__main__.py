"""The command line behind the `make train` targets."""

import argparse
import math
import os
import sys
from pathlib import Path

import torch

# All of the package is loaded at once, so that later edits to it cannot reach a running loop.
from . import TrainerError, imitate, loop, report
from .blend import blend
from .checkpoint import Checkpoint
from .data import Server, find_engine
from .export import publish
from .origin import begin
from .run import Run
from .settings import PRESETS, parse_changes

_NICENESS = 10
_ON_GAMES = ("imitate", "distil", "compare")
_DISTILLING = {
    "quick_weight": 1,
    "search_value": 1,
    "value_weight": 2,
    "decay_samples": 1e12,
    "cooldown": 0.6,
}
"""What a teacher changes in a preset. Its values have no noise, and never move."""
_PUBLISH_FILES = 64
"""A published int8 file is calibrated on this many of the run's newest files of games."""


def _minutes(text: str) -> float:
    if not 0 < (minutes := float(text)) < math.inf:
        raise argparse.ArgumentTypeError("it must be more than zero")
    return minutes


def _path(text: str) -> Path:
    """Not every shell expands the tilde in `make RUN=~/run`."""
    return Path(text).expanduser()


def _source(text: str) -> Path | None:
    return None if text == "nothing" else _path(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("hnefi_trainer", description="See docs/training.md.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, about in {
        "run": "begin or carry on the loop of self-play, training and rating",
        "pause": "suspend a running loop",
        "resume": "wake a paused loop",
        "stop": "end a running loop",
        "report": "summarise a run and draw its picture",
        "publish": "write a run's exports and a small checkpoint",
        "imitate": "train a network on a fixed set of games",
        "distil": "train a network on what another says of some games' positions",
        "compare": "train several designs on the same games for the same time",
    }.items():
        command = commands.add_parser(name, help=about)
        if name in _ON_GAMES:
            command.add_argument("games", type=_path, nargs="+")
            command.add_argument("--teacher", type=_path, required=name == "distil")
        else:
            command.add_argument("folder", type=_path)
        if name in ("run", *_ON_GAMES):
            command.add_argument("--preset", choices=PRESETS, default="cpu")
            command.add_argument(
                "--set", action="extend", nargs="+", default=[], metavar="NAME=VALUE"
            )
            command.add_argument("--from", dest="source", type=_source, metavar="FILE")
            command.add_argument("--minutes", type=_minutes, required=name == "compare")
        if name in ("publish", *_ON_GAMES):
            command.add_argument("--out", type=_path, required=True)
    commands.choices["run"].add_argument("--starter", type=_path)
    commands.choices["run"].add_argument("--starts", type=_path)
    commands.choices["run"].add_argument("--cluster", metavar="ADDRESS")
    commands.choices["publish"].add_argument("--blend", type=_path, metavar="FILE")
    commands.choices["compare"].add_argument("--design", action="append", default=[])
    return parser


def _publish(run: Run, stem: Path, start: Path | None) -> None:
    settings, checkpoint = run.load_state().settings, run.load_checkpoint()
    if start:
        blend(checkpoint.network, Checkpoint.load(start).network, settings.amplify)
    newest = [run.games / event["file"] for event in run.events("games")[-_PUBLISH_FILES:]]
    with Server(run.engine, settings.rules, settings.planes) as server:
        imitate.load_games(run.engine, server, newest, settings.max_window)
        publish(checkpoint, server, stem)


def _learn(args: argparse.Namespace) -> None:
    engine, preset, changes = find_engine(), PRESETS[args.preset], parse_changes(args.set)
    os.nice(_NICENESS)
    if args.command == "run":
        extras = {name: getattr(args, name) for name in ("starter", "starts", "minutes", "cluster")}
        loop.train(engine, Run(args.folder), args.source, preset, changes, **extras)
        return
    files = imitate.list_games(args.games)
    teacher = args.teacher and Checkpoint.load(args.teacher).network
    preset = preset.changed(_DISTILLING if teacher else {})
    if args.command != "compare":
        start, settings = begin(engine, args.source, preset, changes)
        torch.set_num_threads(settings.count_cores())
        figures = imitate.imitate(engine, files, start, settings, args.minutes, args.out, teacher)
        results = {args.out.name: figures}
    else:
        results = imitate.compare(
            engine,
            files,
            args.source,
            preset,
            changes,
            args.design,
            args.minutes,
            args.out,
            teacher,
        )
    print(imitate.table(results))


def main(arguments: list[str] | None = None) -> int:
    args = _parser().parse_args(arguments)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        if args.command in ("pause", "resume", "stop"):
            Run(args.folder).command(args.command)
        elif args.command == "report":
            print(report.write(Run(args.folder)))
        elif args.command == "publish":
            _publish(Run(args.folder), args.out, args.blend)
        else:
            _learn(args)
    except (TrainerError, OSError) as error:
        print(f"trainer: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
