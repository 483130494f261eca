"""Every number that a run can be given. docs/training-reference.md describes each."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from . import TrainerError
from .model import FAMILY, SEPARABLE

DESIGN = ("rules", "planes", "blocks", "channels", "block", "head", "inner")
"""The settings that define the network, and so cannot change within a run."""

_CHOICES = {
    "block": ("plain", "se", "pool", "sight", "separable"),
    "head": ("origin", "ends"),
    "device": ("auto", "cpu", "cuda"),
    "selfplay_device": ("auto", "cpu"),
}
_SHARES = (
    "full_share",
    "evened_share",
    "restart_share",
    "quick_weight",
    "search_value",
    "window_growth",
    "cooldown",
)
_MAY_BE_ZERO = (
    *(name for name in _SHARES if name != "full_share"),
    *("inner", "cores", "parallel", "seed", "weight_decay", "warmup_samples", "rating_share"),
    "fort_restarts",
)
_MAX_RATING_SHARE = 0.1
_PLAIN_PLANES = "base,last2,rep_dst,king12,ones,cap,mob"
"""Those that TaflZero knows too."""


@dataclass(frozen=True)
class Settings:
    """The defaults suit a small CPU machine. A run that was saved without a setting gets them."""

    rules: str = "copenhagen"
    planes: str = f"{_PLAIN_PLANES},rays,goal12,land"
    blocks: int = 10
    channels: int = 32
    block: str = "separable"
    head: str = "ends"
    inner: int = 0
    amplify: float = 1.0

    device: str = "cpu"
    selfplay_device: str = "auto"
    cores: int = 0
    seed: int = 0

    parallel: int = 0
    games_per_file: int = 64
    full_simulations: int = 128
    quick_simulations: int = 24
    full_share: float = 0.35
    considered: int = 16
    max_plies: int = 440
    evened_share: float = 0.0
    restart_share: float = 0.0
    fort_restarts: int = 0

    min_window: int = 4_000
    max_window: int = 800_000
    window_growth: float = 0.4
    reuse: float = 4.0
    quick_weight: float = 0.25

    batch: int = 512
    learning_rate: float = 1.5e-3
    warmup_samples: int = 20_000
    decay_samples: int = 2_000_000
    cooldown: float = 0.2
    weight_decay: float = 0.02
    search_value: float = 0.75
    value_weight: float = 1.0
    average_samples: int = 80_000
    export_samples: int = 65_536

    rating_share: float = 0.1
    rating_pairs: int = 8
    rating_nodes: int = 64

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if fault := _fault(name, value):
                raise TrainerError(f"{name} must be {fault}, not {value}")
        if self.min_window > self.max_window:
            raise TrainerError("min_window must not be more than max_window")
        if self.amplify != 1 and self.block != SEPARABLE:
            raise TrainerError(f"amplify is only for block={SEPARABLE}")
        if self.rules == FAMILY and self.block != SEPARABLE:
            raise TrainerError(f"only block={SEPARABLE} suits every board, as the {FAMILY} needs")

    def count_cores(self) -> int:
        has_affinity = hasattr(os, "sched_getaffinity")
        return self.cores or (len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count()) or 1

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with some replaced. Values may be text, as on a command line."""
        known = asdict(Settings())
        if unknown := [name for name in changes if name not in known]:
            raise TrainerError(f"unknown setting '{unknown[0]}'; known are {', '.join(known)}")
        return replace(self, **{k: _convert(k, v, type(known[k])) for k, v in changes.items()})


def parse_changes(words: Sequence[str]) -> dict[str, str]:
    """Read words of the form `name=value`."""
    if malformed := [word for word in words if "=" not in word]:
        raise TrainerError(f"a setting is written name=value, not '{malformed[0]}'")
    return dict(word.split("=", 1) for word in words)


def _convert(name: str, value: Any, kind: type) -> Any:
    if kind is str:
        return str(value)
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number) or (kind is int and not number.is_integer()):
        raise TrainerError(f"{name} must be a {'whole ' * (kind is int)}number, not '{value}'")
    return kind(number)


def _fault(name: str, value: str | float) -> str | None:
    if isinstance(value, str):
        choices = _CHOICES.get(name, (value,))
        return None if value in choices else "one of " + ", ".join(choices)
    if value < 0 or (value == 0 and name not in _MAY_BE_ZERO):
        return "zero or more" if name in _MAY_BE_ZERO else "more than zero"
    limit = _MAX_RATING_SHARE if name == "rating_share" else 1 if name in _SHARES else math.inf
    return f"at most {limit}" if value > limit else None


PRESETS = {
    "cpu": Settings(restart_share=0.4, fort_restarts=3),
    FAMILY: Settings(
        rules=FAMILY,
        planes=f"{Settings.planes},rules",
        full_simulations=64,
        quick_simulations=16,
        min_window=30_000,
        batch=256,
        learning_rate=1e-3,
        reuse=5.0,
        value_weight=2.0,
        weight_decay=0.01,
    ),
    "gpu": Settings(
        planes=_PLAIN_PLANES,
        channels=128,
        block="pool",
        device="auto",
        parallel=2_048,
        games_per_file=256,
        full_simulations=160,
        quick_simulations=40,
        full_share=0.25,
        min_window=50_000,
        max_window=2_000_000,
        window_growth=0.25,
        reuse=4.0,
        batch=1_024,
        learning_rate=2e-3,
        warmup_samples=200_000,
        decay_samples=20_000_000,
        weight_decay=0.03,
        search_value=0.0,
        average_samples=500_000,
        export_samples=262_144,
        rating_pairs=32,
    ),
}
