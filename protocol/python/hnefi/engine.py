"""One game, through GTP."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from .analysis import Analysis, Analyst
from .board import Board
from .process import HnefiError, Process


@dataclass(frozen=True)
class Game:
    rules: str
    start: str
    moves: list[str]
    tags: dict[str, str]


@dataclass(frozen=True)
class Solution:
    """A `win` or a `loss` for the side to move. The line runs to the end of the game."""

    result: str
    plies: int
    line: list[str]


class Engine:
    """Keywords are the program's flags, such as `rules="brandubh"`, `level=3` or `nodes=800`."""

    def __init__(self, **flags: object) -> None:
        self._flags = flags
        self._process = Process([], flags)
        self._analyst: Analyst | None = None
        self.ask("name")

    def ask(self, command: str) -> str:
        """Sends any GTP command that has one reply."""
        if not command.partition("#")[0].strip() or "\n" in command or "\r" in command:
            raise HnefiError(f"{command!r} is not one command")
        with self._process.exchange():
            self._process.write(command)
            reply = "\n".join(iter(self._process.read, ""))
        if reply.startswith("?"):
            raise HnefiError(reply[2:])
        return reply[2:]

    def new_game(self, position: str | None = None) -> None:
        self.ask(f"set_position {position}" if position else "clear_board")

    def play(self, *moves: str) -> None:
        for move in moves:
            self.ask(f"play {self.turn} {move}")

    def genmove(self) -> str:
        """Chooses a move, and plays it."""
        return self.ask("genmove")

    def undo(self) -> None:
        self.ask("undo")

    def load(self, path: str | os.PathLike[str]) -> Game:
        """Reads a game file in any format that the engine knows, and goes to its end."""
        self.ask(f'loadgame "{os.fspath(path)}"')
        return self.game

    def save(self, path: str | os.PathLike[str]) -> None:
        self.ask(f'savegame "{os.fspath(path)}"')

    def solve(self, seconds: float = 1.0) -> Solution | None:
        match self.ask(f"solve {seconds}").split():
            case [result, plies, *line]:
                return Solution(result, int(plies), line)
        return None

    def analyse(
        self, nodes: int = 800, allow: Sequence[str] = (), avoid: Sequence[str] = ()
    ) -> Analysis:
        self._analyst = self._analyst or Analyst(**self._flags)
        game = self.game
        query = {"rules": game.rules, "position": game.start, "moves": game.moves, "nodes": nodes}
        return self._analyst.analyse([{**query, "allow": allow, "avoid": avoid}])[0]

    @property
    def game(self) -> Game:
        game = json.loads(self.ask("get_game"))
        return Game(game["rules"], game["start"], game["moves"], game["tags"])

    @property
    def turn(self) -> str:
        return "attackers" if self.ask("get_position").endswith("a") else "defenders"

    @property
    def legal_moves(self) -> list[str]:
        return self.ask("legal_moves").split()

    @property
    def result(self) -> str | None:
        """The winner or `draw`, and the reason; `None` while the game goes on."""
        return None if (result := self.ask("result")) == "ongoing" else result

    @property
    def board(self) -> Board:
        rules, moves = json.loads(self.ask("get_rules")), self.game.moves
        special = frozenset([*rules["corners"], *rules["throne"], *rules["camps"]])
        return Board(self.ask("get_position"), special, moves[-1] if moves else None)

    def close(self) -> None:
        self._process.close()
        if self._analyst:
            self._analyst.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
