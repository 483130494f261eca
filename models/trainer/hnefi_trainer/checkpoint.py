"""Checkpoints: safetensors files, so that loading one runs no code."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from . import TrainerError
from .designs import build
from .model import Design, Network

VERSION = 2
"""Version 1 had no separable blocks and no hours."""
SUFFIX = ".safetensors"


@dataclass
class Checkpoint:
    network: Network
    """The averaged weights, with every head: what is exported."""
    samples: int = 0
    """The place in the schedule."""
    steps: int = 0
    core_hours: float = 0.0
    """The processor time behind it: self-play, training and rating, but not a teacher's own."""
    gpu_hours: float = 0.0
    """For how long its training has held a GPU."""
    folded: bool = False
    """The norms hold only the biases of an imported network, and no statistics yet."""
    settings: dict[str, Any] = field(default_factory=dict)
    """How it was last trained, for the record."""
    training: dict[str, Tensor] = field(default_factory=dict)
    """The unaveraged weights and the optimisers' state; empty in a published checkpoint."""

    def encode(self) -> bytes:
        named = {f"network/{name}": t for name, t in self.network.state_dict().items()}
        named |= {f"training/{name}": t for name, t in self.training.items()}
        tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in named.items()}
        about = {
            "version": VERSION,
            "design": asdict(self.network.design),
            "samples": self.samples,
            "steps": self.steps,
            "core_hours": self.core_hours,
            "gpu_hours": self.gpu_hours,
            "folded": self.folded,
            "settings": self.settings,
        }
        text = json.dumps(about)
        return safetensors.torch.save(tensors, {"hnefi": text, "sha256": _digest(text, tensors)})

    @staticmethod
    def load(path: Path) -> "Checkpoint":
        try:
            with safetensors.safe_open(path, "pt") as file:
                metadata, names = file.metadata() or {}, file.keys()
                tensors = {name: file.get_tensor(name) for name in names}
        except (OSError, safetensors.SafetensorError) as error:
            raise TrainerError(f"{path}: cannot read it as a checkpoint: {error}") from error
        if "hnefi" not in metadata:
            raise TrainerError(f"{path}: it is not a checkpoint of Hnefi's")
        if metadata.get("sha256") != _digest(metadata["hnefi"], tensors):
            raise TrainerError(f"{path}: it is damaged: the checksum does not match")
        about = json.loads(metadata["hnefi"])
        if (version := about.pop("version")) not in range(1, VERSION + 1):
            raise TrainerError(
                f"{path}: it has format {version}, and this release reads up to {VERSION}"
            )
        network = build(Design(**about.pop("design")))
        network.load_state_dict(under("network/", tensors))
        return Checkpoint(network, training=under("training/", tensors), **about)


def under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The tensors whose names begin with `prefix`, without it."""
    return {n.removeprefix(prefix): t for n, t in tensors.items() if n.startswith(prefix)}


def _digest(text: str, tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].numpy().tobytes())
    return digest.hexdigest()
