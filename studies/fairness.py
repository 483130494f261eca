"""Run the study in docs/fairness.md, and redraw its tables and chart: fairness.py ENGINE

Cells that are already in fairness.jsonl are kept, so it can be interrupted and run again.
"""

import itertools
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

HERE = Path(__file__).parent
RESULTS, PAGE, CHART = (
    HERE / "fairness.jsonl",
    HERE.parent / "docs/fairness.md",
    HERE.parent / "docs/fairness.png",
)
LAYOUTS = {7: "brandubh", 9: "tablut", 11: "copenhagen", 13: "copenhagen13", 19: "alea"}
NETWORK = HERE.parent / "models/family.int8.onnx"
GAMES_BY_SIZE = {7: 100, 9: 60, 11: 40, 13: 30, 19: 20}
LARGEST_BY_NODES = {50: 19, 200: 19, 800: 11}
MAX_PLIES = 300
ESCAPES = {
    "edge": "esc:e cor:",
    "corner": "esc:c",
    "gates": "cor:d1,e1,f1,a4,a5,a6,i4,i5,i6,d9,e9,f9, cors:tTK corp:tTK corh:",
}
CAPTURES = {4: "ks:s", 2: "ks:w"}
FIRST = {"defenders": "atkf:n", "attackers": "atkf:y"}

Report = dict[str, Any]


class Variant(NamedTuple):
    size: int
    escape: str
    sides: int
    first: str


Results = dict[tuple[Variant, int], Report]


def variants() -> Iterator[Variant]:
    for variant in map(Variant._make, itertools.product(LAYOUTS, ESCAPES, CAPTURES, FIRST)):
        if variant.escape != "gates" or variant.size == 9:
            yield variant


def rules_of(engine: str, variant: Variant) -> str:
    command = [engine, "--net=none", f"--rules={LAYOUTS[variant.size]}"]
    reply = subprocess.run(
        command, input="get_position\n", capture_output=True, text=True, check=True
    )
    rows = reply.stdout.split()[1].translate(str.maketrans("adk", "tTK"))
    knobs = (ESCAPES[variant.escape], CAPTURES[variant.sides], FIRST[variant.first])
    return f"dim:{variant.size} {' '.join(knobs)} starti:/{rows}/"


def run(engine: str) -> Results:
    lines = RESULTS.read_text().splitlines() if RESULTS.exists() else []
    results = {(Variant(*r["variant"]), r["nodes"]): r for r in map(json.loads, lines)}
    for (nodes, largest), variant in itertools.product(LARGEST_BY_NODES.items(), variants()):
        if (variant, nodes) in results or variant.size > largest:
            continue
        command = [
            *(engine, "fairness", "--json", f"--net={NETWORK}", f"--max-plies={MAX_PLIES}"),
            *(f"--rules={rules_of(engine, variant)}", f"--nodes={nodes}"),
            f"--games={GAMES_BY_SIZE[variant.size]}",
        ]
        start = time.monotonic()
        report = json.loads(subprocess.check_output(command))
        report |= {"variant": variant, "seconds": round(time.monotonic() - start, 1)}
        with RESULTS.open("a") as file:
            print(json.dumps(report), file=file)
        results[variant, nodes] = report
        print(*variant, nodes, cell(report), flush=True)
    return results


def cell(report: Report) -> str:
    """Each side's share and interval, in bold if that lies wholly above the other side's."""

    def share(side: Report, other: Report) -> str:
        share, low, high = (round(100 * side[key]) for key in ("share", "low", "high"))
        mark = "**" if side["low"] > other["high"] else ""
        return f"{mark}{share}{mark} ({low}-{high})"

    king, attackers = report["defenders"], report["attackers"]
    return f"{share(king, attackers)} | {share(attackers, king)}"


def table(results: Results) -> str:
    heads = "".join(f" King, {nodes} nodes | Attackers |" for nodes in LARGEST_BY_NODES)
    lines = [
        f"| Board | Escape | Sides | First |{heads} Plies |",
        "|---|---|--:|---|" + "--:|--:|" * len(LARGEST_BY_NODES) + "--:|",
    ]
    for variant in variants():
        reports = [results.get((variant, nodes)) for nodes in LARGEST_BY_NODES]
        cells = " | ".join(cell(report) if report else " | " for report in reports)
        plies = [report["mean_plies"] for report in reports if report][-1]
        size, escape, sides, first = variant
        lines.append(f"| {size}x{size} | {escape} | {sides} | {first} | {cells} | {plies:.0f} |")
    return "\n".join(lines)


def summary(results: Results) -> str:
    """The games of both first movers together, at each strength."""
    heads = "".join(f" {nodes} nodes |" for nodes in LARGEST_BY_NODES)
    lines = [f"| Escape | Sides | Board |{heads}", "|---|--:|---|" + "--:|" * len(LARGEST_BY_NODES)]
    for escape, sides, size in itertools.product(ESCAPES, CAPTURES, LAYOUTS):
        both = [Variant(size, escape, sides, first) for first in FIRST]
        if both[0] in variants():
            cells = (
                pooled([results[variant, nodes] for variant in both]) if size <= largest else ""
                for nodes, largest in LARGEST_BY_NODES.items()
            )
            lines.append(f"| {escape} | {sides} | {size}x{size} | {' | '.join(cells)} |")
    return "\n".join(lines)


def pooled(reports: list[Report]) -> str:
    games = sum(report["games"] for report in reports)
    wins = (sum(report[side]["games"] for report in reports) for side in ("defenders", "attackers"))
    return " : ".join(f"{100 * count / games:.0f}" for count in wins)


def draw(results: Results) -> None:
    figure = Figure(figsize=(13, 10), layout="constrained")
    rows = list(variants())
    parts = {
        "defenders": ("king wins", "#e0b04a"),
        "drawn": ("drawn", "#b9c0c8"),
        "unfinished": ("unfinished", "#e6e9ec"),
        "attackers": ("attackers win", "#35465c"),
    }
    panels = figure.subplots(1, len(LARGEST_BY_NODES), sharey=True)
    for axes, nodes in zip(panels, LARGEST_BY_NODES, strict=True):
        played = [(y, results[v, nodes]) for y, v in enumerate(rows) if (v, nodes) in results]
        places, left = [y for y, _ in played], [0.0] * len(played)
        for key, (label, colour) in parts.items():
            widths = [100 * report[key]["share"] for _, report in played]
            axes.barh(places, widths, left=left, color=colour, label=label)
            left = [start + width for start, width in zip(left, widths, strict=True)]
        bounds = (
            [100 * report["defenders"][key] for _, report in played] for key in ("low", "high")
        )
        axes.hlines(places, *bounds, color="#c0392b", label="95% interval of the king's share")
        axes.axvline(50, color="white", linewidth=1)
        title = f"{nodes} nodes a move"
        axes.set(title=title, xlabel="% of games", xlim=(0, 100), ylim=(len(rows), -1))
    names = [f"{v.size}x{v.size} {v.escape}, {v.sides} sides, {v.first} first" for v in rows]
    figure.axes[0].set_yticks(range(len(rows)), names, fontsize="small")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    FigureCanvasAgg(figure).print_figure(CHART, dpi=90)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    results = run(sys.argv[1])
    page = PAGE.read_text()
    for mark, text in (("summary", summary(results)), ("table", table(results))):
        page = re.sub(rf"(?s)(<!-- {mark} -->\n).*?(?=<!-- end -->)", rf"\1{text}\n", page)
    PAGE.write_text(page)
    draw(results)


if __name__ == "__main__":
    main()
