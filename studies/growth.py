"""Rate the Copenhagen network against its core-hours, for docs/methods.md: growth.py ENGINE

Each network plays the one before it. Matches that are already in growth.jsonl are kept, so only a
new network costs games. All are read from git, so commit it first, in a clone with its history.
"""

import hashlib
import itertools
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from hnefi_trainer.checkpoint import Checkpoint

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "studies/growth.jsonl"
PAGE, CHART = ROOT / "docs/methods.md", ROOT / "docs/growth.png"
LADDER = (
    "cf62458:models/hnefi",
    "223c4ee:models/hnefi",
    "af519a5:models/hnefi",
    "7a45655:models/hnefi",
    "HEAD:models/narrow",
    "b0817d2:models/hnefi",
    "HEAD:models/hnefi",
)
MATCH = ("--book", "--pairs=100", "--nodes=200", "--adjudicate", "--max-plies=300")

Result = dict[str, Any]


class Network(NamedTuple):
    file: Path
    fingerprint: str
    core_hours: float
    channels: int


class Rating(NamedTuple):
    network: Network
    elo: float
    below: float
    above: float


def extract(source: str, folder: Path) -> Network:
    weights, checkpoint = (
        subprocess.check_output(["git", "show", source + suffix], cwd=ROOT)
        for suffix in (".int8.onnx", ".safetensors")
    )
    fingerprint = hashlib.sha256(weights).hexdigest()[:16]
    file, checkpoint_file = folder / f"{fingerprint}.onnx", folder / f"{fingerprint}.safetensors"
    file.write_bytes(weights)
    checkpoint_file.write_bytes(checkpoint)
    loaded = Checkpoint.load(checkpoint_file)
    return Network(file, fingerprint, loaded.core_hours, loaded.network.design.channels)


def play(engine: str, later: Network, earlier: Network) -> Result:
    players = (
        f'--engine=name={net.fingerprint},cmd="{engine}" --threads 1 --net "{net.file}"'
        for net in (later, earlier)
    )
    record = later.file.with_suffix(".jsonl")
    command = [engine, "match", *MATCH, *players, "--json", f"--out={record}"]
    report = subprocess.check_output([*command, f"--concurrency={os.cpu_count()}"])
    [pairing] = json.loads(report)["pairings"]
    return {key: pairing[key] for key in ("first", "second", "pairs", "elo", "elo_low", "elo_high")}


def climb(engine: str, networks: list[Network]) -> list[Result]:
    lines = RESULTS.read_text().splitlines() if RESULTS.exists() else []
    known = {(result["first"], result["second"]): result for result in map(json.loads, lines)}
    results = []
    for earlier, later in itertools.pairwise(networks):
        key = (later.fingerprint, earlier.fingerprint)
        if key not in known:
            known[key] = play(engine, later, earlier)
            with RESULTS.open("a") as file:
                print(json.dumps(known[key]), file=file)
        results.append(known[key])
    RESULTS.write_text("".join(f"{json.dumps(result)}\n" for result in results))
    return results


def rate(networks: list[Network], results: list[Result]) -> list[Rating]:
    """The gains summed from the first network, with their margins added in quadrature."""
    ratings = [Rating(networks[0], 0, 0, 0)]
    for network, result in zip(networks[1:], results, strict=True):
        last, gain = ratings[-1], result["elo"]
        below = math.hypot(last.below, gain - result["elo_low"])
        above = math.hypot(last.above, result["elo_high"] - gain)
        ratings.append(Rating(network, last.elo + gain, below, above))
    return ratings


def table(ratings: list[Rating], results: list[Result]) -> str:
    gains = ["", *("{elo:+.0f} ({elo_low:+.0f} to {elo_high:+.0f})".format(**r) for r in results)]
    lines = ["| Core-hours | Channels | Gain | Elo in all |", "|--:|--:|---|--:|"]
    for (network, elo, _, _), gain in zip(ratings, gains, strict=True):
        lines.append(f"| {network.core_hours:.1f} | {network.channels} | {gain} | {elo:.0f} |")
    return "\n".join(lines)


def draw(ratings: list[Rating]) -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for channels, group in itertools.groupby(ratings, lambda rating: rating.network.channels):
        networks, elos, below, above = zip(*group, strict=True)
        hours = [network.core_hours for network in networks]
        label = f"{channels} channels"
        axes.errorbar(hours, elos, yerr=(below, above), marker="o", capsize=3, label=label)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="Core-hours", ylabel="Elo at equal nodes, with its 95% interval")
    axes.grid(alpha=0.3)
    axes.legend()
    FigureCanvasAgg(figure).print_figure(CHART, dpi=90)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        networks = [extract(source, Path(folder)) for source in LADDER]
        results = climb(sys.argv[1], networks)
    ratings = rate(networks, results)
    marked = r"(?s)(<!-- growth -->\n).*?(?=<!-- end -->)"
    PAGE.write_text(re.sub(marked, rf"\1{table(ratings, results)}\n", PAGE.read_text()))
    draw(ratings)


if __name__ == "__main__":
    main()
