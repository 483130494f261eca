"""Gradient steps, their schedule, and the running average of the weights."""

import copy
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import torch
from torch import Tensor

from . import TrainerError
from .checkpoint import Checkpoint, under
from .data import Batch, Server
from .losses import measure
from .muon import Muon
from .origin import unfold_norms
from .settings import Settings

_MAX_GRADIENT_NORM = 5.0
_ADAM_FACTOR = 2.0
_FINAL_RATE = 0.1
"""The share of the learning rate that is left at the end of the cool-down."""


def pick_device(name: str) -> torch.device:
    has_cuda = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not has_cuda:
        raise TrainerError("device=cuda, but PyTorch finds no CUDA device")
    return torch.device("cuda" if has_cuda else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def learning_rate(settings: Settings, samples: int, warm: int, progress: float) -> float:
    """The rate after `samples` in all and `warm` since the optimisers were new.

    `progress` is the share of a time limit that has been used, and 0 if there is none.
    """
    warm_up = min(1.0, (warm + settings.batch) / max(settings.warmup_samples, 1))
    remaining = min(1.0, max(0.0, 1 - progress) / settings.cooldown) if settings.cooldown else 1
    cool_down = _FINAL_RATE + (1 - _FINAL_RATE) * remaining
    decay: float = (1 + samples / settings.decay_samples) ** -0.5
    return settings.learning_rate * warm_up * decay * cool_down


@dataclass
class Stint:
    """What some steps did and cost."""

    samples: int
    losses: dict[str, float]
    seconds: float
    loading_seconds: float


class Learner:
    def __init__(self, start: Checkpoint, settings: Settings, device: torch.device) -> None:
        self.settings, self.device = settings, device
        self.samples, self.steps, self._folded = start.samples, start.steps, start.folded
        self.rate = 0.0
        self._bfloat16 = has_bfloat16(device)
        torch.backends.cudnn.benchmark = True
        self._average = copy.deepcopy(start.network).to(device).eval()
        self._average.to(memory_format=torch.channels_last)
        self._network = copy.deepcopy(self._average).train()
        filters = [layer.conv.weight for layer in self._network.convolutions()]
        others = [weight for weight in self._network.parameters() if weight.ndim < 4]
        self._muon = Muon(filters)
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in others if weight.ndim == rank], "weight_decay": decay}
            for rank, decay in ((2, settings.weight_decay), (1, 0.0))
        ]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        self._warm = 0
        if start.training:
            self._restore(start.training)

    def train(self, server: Server, steps: int, progress: Callable[[], float | None]) -> Stint:
        """Take up to `steps` steps. `progress` is asked before each, and None stops them."""
        settings, before = self.settings, self.steps
        if self._folded:
            unfold_norms(self._average, server.batch(512, settings.seed).planes.to(self.device))
            self._network.load_state_dict(self._average.state_dict())
            self._folded = False
        first = (settings.seed << 32) % 2**63 + self.steps
        sums: Counter[str] = Counter()
        seconds = loading = 0.0
        seeds = range(first, first + steps)
        with closing(server.batches(settings.batch, seeds, settings.quick_weight)) as batches:
            while self.steps - before < steps and (done := progress()) is not None:
                started = time.monotonic()
                batch = next(batches).to(self.device)
                loading += time.monotonic() - started
                sums.update(self._step(batch, done))
                seconds += time.monotonic() - started
        taken = self.steps - before
        losses = {name: total / taken for name, total in sums.items()}
        return Stint(taken * settings.batch, losses, seconds, loading)

    def _step(self, batch: Batch, progress: float) -> dict[str, float]:
        settings = self.settings
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16):
            outputs = self._network(batch.planes)
        losses = measure(outputs, batch, settings.search_value)
        self._network.zero_grad()
        torch.autograd.backward(losses["total"])
        length = torch.nn.utils.clip_grad_norm_(self._network.parameters(), _MAX_GRADIENT_NORM)
        if not length.isfinite():
            raise TrainerError(f"training diverged at step {self.steps}; lower learning_rate")
        self.rate = learning_rate(settings, self.samples, self._warm, progress)
        for group in self._adam.param_groups:
            group["lr"] = _ADAM_FACTOR * self.rate
        self._adam.step()
        self._muon.step(self.rate, settings.weight_decay)
        self.steps += 1
        self.samples += settings.batch
        self._warm += settings.batch
        self._update_average()
        return dict(zip(losses, torch.stack(list(losses.values())).tolist(), strict=True))

    @torch.no_grad()
    def _update_average(self) -> None:
        # A young network changes too fast for a long average.
        horizon = min(self.settings.average_samples, self.samples / 4)
        share = min(1.0, self.settings.batch / horizon)
        averages, currents = (
            [t for t in (*net.parameters(), *net.buffers()) if t.is_floating_point()]
            for net in (self._average, self._network)
        )
        torch._foreach_lerp_(averages, currents, share)

    @torch.no_grad()
    def evaluate(self, batches: list[Batch]) -> dict[str, float]:
        """The averaged network's mean losses."""
        sums: Counter[str] = Counter()
        for batch in (batch.to(self.device) for batch in batches):
            losses = measure(self._average(batch.planes), batch, self.settings.search_value)
            sums.update({name: loss.item() for name, loss in losses.items()})
        return {name: total / len(batches) for name, total in sums.items()}

    def checkpoint(self) -> Checkpoint:
        training = {f"weights/{name}": t for name, t in self._network.state_dict().items()}
        training |= {f"muon/{index}": t for index, t in enumerate(self._muon.momenta)}
        for index, state in self._adam.state_dict()["state"].items():
            training |= {f"adam/{index}/{name}": t for name, t in state.items()}
        training["warm"] = torch.tensor(self._warm)
        return Checkpoint(
            copy.deepcopy(self._average).cpu(),
            self.samples,
            self.steps,
            self._folded,
            asdict(self.settings),
            {name: tensor.clone() for name, tensor in training.items()},
        )

    def _restore(self, training: dict[str, Tensor]) -> None:
        self._network.load_state_dict(under("weights/", training))
        for index, momentum in enumerate(self._muon.momenta):
            momentum.copy_(training[f"muon/{index}"])
        states: dict[int, dict[str, Tensor]] = {}
        for key, tensor in under("adam/", training).items():
            place, name = key.split("/")
            states.setdefault(int(place), {})[name] = tensor.clone()
        self._adam.load_state_dict(self._adam.state_dict() | {"state": states})
        self._warm = int(training["warm"])
