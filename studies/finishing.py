"""How many plies the attackers need to finish a won game: finishing.py RECORD DEFENDER ATTACKER...

RECORD is a match's. Each game that its attackers won is taken up where they first gave themselves
95%, and each ATTACKER plays it out against the same DEFENDER, and is compared with the first. All
are Hnefi programs. It needs protocol/python on PYTHONPATH. docs/methods.md has the figures.
"""

import argparse
import json
import math
import os
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

import hnefi

WON = 0.9
"""A chance of 95%, as a value."""
MAX_PLIES = 400
"""A game that is not won by then, or is lost, counts as this many."""


def won_positions(record: Path) -> Iterator[list[str]]:
    for game in map(json.loads, record.read_text().splitlines()):
        if game.get("winner") != "attackers":
            continue
        moves = game["opening"]["moves"].split()
        for move in game["moves"]:
            if len(moves) % 2 == 0 and move.get("value", 0) >= WON:
                yield moves
                break
            moves.append(move["move"])


def start(program: str, limit: dict[str, float]) -> hnefi.Engine:
    os.environ["HNEFI"] = program
    return hnefi.Engine(threads=1, **limit)


def plies_to_win(moves: list[str], attacker: hnefi.Engine, defender: hnefi.Engine) -> int:
    mover, other = attacker, defender
    for engine in (mover, other):
        engine.new_game()
        engine.play(*moves)
    for plies in range(1, MAX_PLIES):
        other.play(mover.genmove())
        if (result := mover.ask("result")) != "ongoing":
            return plies if result.startswith("attackers") else MAX_PLIES
        mover, other = other, mover
    return MAX_PLIES


def margin(values: Sequence[float]) -> float:
    """Half the width of the mean's 95% interval."""
    return 1.96 * statistics.stdev(values) / math.sqrt(len(values))


def ratio(plies: list[int], first: list[int]) -> tuple[float, float]:
    """The ratio of two means from the same positions, and its margin by the delta method."""
    share = sum(plies) / sum(first)
    residuals = [own - share * other for own, other in zip(plies, first, strict=True)]
    return share, margin(residuals) / statistics.mean(first)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path)
    parser.add_argument("defender")
    parser.add_argument("attackers", nargs="+")
    parser.add_argument("--seconds", type=float, default=0.1, help="for each move")
    parser.add_argument("--nodes", type=int, help="for each move, in place of a time")
    parser.add_argument("--first", type=int, help="use only so many positions")
    args = parser.parse_args()
    positions = list(won_positions(args.record))[: args.first]
    if len(positions) < 2:
        raise SystemExit(f"{args.record} has fewer than two games that the attackers won")
    limit = {"nodes": args.nodes} if args.nodes else {"movetime": args.seconds}
    first: list[int] = []
    for program in args.attackers:
        with start(program, limit) as own, start(args.defender, limit) as other:
            plies = [plies_to_win(moves, own, other) for moves in positions]
        line = (
            f"{program}: {statistics.mean(plies):.0f} ± {margin(plies):.0f} plies,"
            f" median {statistics.median(plies):.0f};"
            f" {plies.count(MAX_PLIES)} of {len(plies)} not won"
        )
        if first:
            line += "; {:.2f} ± {:.2f} of the first's".format(*ratio(plies, first))
        print(line, flush=True)
        first = first or plies


if __name__ == "__main__":
    main()
