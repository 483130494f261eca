"""Run the study in docs/fairness.md, and redraw its table and chart: fairness.py ENGINE

Cells that are already in fairness.jsonl are kept, so it can be interrupted and run again.
"""

import itertools
import json
import re
import subprocess
import sys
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
GAMES_BY_NODES = {16: 100, 64: 100}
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


def run(engine: str) -> dict[tuple[Variant, int], Report]:
    lines = RESULTS.read_text().splitlines() if RESULTS.exists() else []
    results = {(Variant(*r["variant"]), r["nodes"]): r for r in map(json.loads, lines)}
    for (nodes, games), variant in itertools.product(GAMES_BY_NODES.items(), variants()):
        is_too_slow = variant.size == 19 and nodes > min(GAMES_BY_NODES)
        if (variant, nodes) in results or is_too_slow:
            continue
        command = [
            *(engine, "fairness", "--json", "--net=none", f"--rules={rules_of(engine, variant)}"),
            *(f"--nodes={nodes}", f"--games={games}", f"--max-plies={MAX_PLIES}"),
        ]
        report = json.loads(subprocess.check_output(command))
        report |= {"variant": variant}
        with RESULTS.open("a") as file:
            print(json.dumps(report), file=file)
        results[variant, nodes] = report
        print(*variant, nodes, cell(report), flush=True)
    return results


def cell(report: Report) -> str:
    def share(side: str) -> str:
        share, low, high = (round(100 * report[side][key]) for key in ("share", "low", "high"))
        return f"**{share}** ({low}-{high})"

    undecided = (report[key]["games"] for key in ("drawn", "unfinished"))
    rest = "{} + {}".format(*undecided)
    return f"{share('defenders')} | {share('attackers')} | {rest} | {report['mean_plies']:.0f}"


def table(results: dict[tuple[Variant, int], Report]) -> str:
    heads = "".join(
        f" King, {nodes} nodes | Attackers | Drawn + unfinished | Plies |"
        for nodes in GAMES_BY_NODES
    )
    lines = [f"| Board | Escape | Sides | First |{heads}", "|---|---|--:|---|" + "--:|" * 8]
    for variant in variants():
        reports = (results.get((variant, nodes)) for nodes in GAMES_BY_NODES)
        cells = " | ".join(cell(report) if report else " | | | " for report in reports)
        size, escape, sides, first = variant
        lines.append(f"| {size}x{size} | {escape} | {sides} | {first} | {cells} |")
    return "\n".join(lines)


def draw(results: dict[tuple[Variant, int], Report]) -> None:
    figure = Figure(figsize=(11, 10), layout="constrained")
    rows = list(variants())
    parts = {
        "defenders": ("king wins", "#e0b04a"),
        "drawn": ("drawn", "#b9c0c8"),
        "unfinished": ("unfinished", "#e6e9ec"),
        "attackers": ("attackers win", "#35465c"),
    }
    for axes, nodes in zip(figure.subplots(1, 2, sharey=True), GAMES_BY_NODES, strict=True):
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
        title = f"{nodes} nodes a move, {GAMES_BY_NODES[nodes]} games a row"
        axes.set(title=title, xlabel="% of games", xlim=(0, 100), ylim=(len(rows), -1))
    names = [f"{v.size}x{v.size} {v.escape}, {v.sides} sides, {v.first} first" for v in rows]
    figure.axes[0].set_yticks(range(len(rows)), names, fontsize="small")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    FigureCanvasAgg(figure).print_figure(CHART, dpi=90)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    results = run(sys.argv[1])
    between_marks = r"(?s)(?<=<!-- table -->\n).*?(?=<!-- end -->)"
    PAGE.write_text(re.sub(between_marks, table(results) + "\n", PAGE.read_text()))
    draw(results)


if __name__ == "__main__":
    main()
