"""Many positions at once, through `hnefi analyze`."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from threading import Thread
from typing import Any, Self

from .process import HnefiError, Process


@dataclass(frozen=True)
class Candidate:
    move: str
    visits: int
    winrate: float
    prior: float
    pv: list[str]
    proven: str | None = None


@dataclass(frozen=True)
class Analysis:
    """Chances are those of `side`, which is to move after `turn` plies. The best move is first."""

    turn: int
    side: str
    winrate: float
    moves: list[Candidate]


def _analysis(answer: dict[str, Any]) -> Analysis:
    moves = [
        Candidate(it["move"], it["visits"], it["winrate"], it["prior"], it["pv"], it.get("proven"))
        for it in answer["moves"]
    ]
    return Analysis(answer["turn"], answer["side"], answer["winrate"], moves)


class Analyst:
    """Keywords are the program's flags, such as `threads=4`."""

    def __init__(self, **flags: object) -> None:
        self._process = Process(["analyze"], flags)

    def analyse(self, queries: Iterable[Mapping[str, Any]]) -> list[Analysis]:
        """One for each turn of each query, in order. Queries need no `id`."""
        lines: list[str] = []
        for query in queries:
            for turn in query.get("turns") or [None]:
                turns = None if turn is None else [turn]
                lines.append(json.dumps({**query, "turns": turns, "id": len(lines)}))
        if too_long := [line for line in lines if len(line) >= 1 << 20]:
            raise HnefiError(f"a query has {len(too_long[0])} bytes, and the limit is 1 MB")

        def send() -> None:
            for line in lines:
                self._process.write(line)

        with self._process.exchange():
            Thread(target=send, daemon=True).start()
            answers = [json.loads(self._process.read()) for _ in lines]
        if errors := [answer["error"] for answer in answers if "error" in answer]:
            raise HnefiError(errors[0])
        return [_analysis(answer) for answer in sorted(answers, key=lambda it: it["id"])]

    def close(self) -> None:
        self._process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
