"""A position that prints itself, and draws itself in a notebook."""

import re
from dataclasses import dataclass

_CELL = 32
_COLOURS = {"a": "#2b2b2b", "d": "#fafafa", "k": "#f2c94c"}


@dataclass(frozen=True)
class Board:
    fen: str
    special: frozenset[str] = frozenset()
    """The corners, the throne and any camps."""
    last: str | None = None
    """The move that led here."""

    @property
    def rows(self) -> list[str]:
        """From the top rank: `a`, `d`, `k`, or `.` for an empty square."""
        return re.sub(r"\d+", lambda gap: "." * int(gap[0]), self.fen.split()[0]).split("/")

    def __str__(self) -> str:
        rows = self.rows
        ranks = [f"{len(rows) - y:2} {' '.join(row)}" for y, row in enumerate(rows)]
        return "\n".join([*ranks, "   " + " ".join(chr(ord("a") + x) for x in range(len(rows)))])

    def _repr_svg_(self) -> str:
        rows = self.rows
        size, moved = len(rows), (self.last or "").split("-")
        parts = []
        for y, row in enumerate(rows):
            parts.append(f'<text x="0.5" y="{y + 0.65}">{size - y}</text>')
            parts.append(f'<text x="{y + 1.5}" y="{size + 0.6}">{chr(ord("a") + y)}</text>')
            for x, piece in enumerate(row):
                square = f"{chr(ord('a') + x)}{size - y}"
                plain = "#b98d57" if square in self.special else "#e8cfa0"
                fill = "#cdd26a" if square in moved else plain
                parts.append(f'<path d="M{x + 1} {y}h1v1h-1z" fill="{fill}" stroke="#7a5c36"/>')
                if colour := _COLOURS.get(piece):
                    where = f'cx="{x + 1.5}" cy="{y + 0.5}" r="0.37"'
                    parts.append(f'<circle {where} fill="{colour}" stroke="#222"/>')
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_CELL * (size + 1)}" '
            f'viewBox="0 0 {size + 1} {size + 1}" stroke-width="0.03" font-size="0.4" '
            f'fill="#888" text-anchor="middle">{"".join(parts)}</svg>'
        )
