"""Gradient steps, their schedule, and the running average of the weights."""

import copy
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import torch
from torch import Tensor

from . import TrainerError, usage
from .checkpoint import Checkpoint, under
from .data import Batch, Server
from .fused import Fused
from .losses import measure
from .model import Outputs
from .muon import Muon
from .origin import unfold_norms
from .settings import Settings
from .steps import Captured, is_captured
from .teacher import Teacher

_MAX_GRADIENT_NORM = 5.0
_ADAM_FACTOR = 2.0
_CHECKED_STEPS = 64
"""Divergence is sought only this often, since looking makes a GPU wait."""
_FINAL_RATE = 0.1
"""The share of the learning rate that is left at the end of the cool-down."""


def pick_device(name: str) -> torch.device:
    has_cuda = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not has_cuda:
        raise TrainerError("device=cuda, but PyTorch finds no CUDA device")
    return torch.device("cuda" if has_cuda else "cpu")


def server_threads(settings: Settings, device: torch.device) -> int:
    """One thread makes batches far faster than a CPU can learn from them."""
    return 1 if device.type == "cpu" else min(8, settings.count_cores())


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
    """Learns the games' own targets, or else what `teacher` says of their positions."""

    def __init__(
        self,
        start: Checkpoint,
        settings: Settings,
        device: torch.device,
        teacher: Teacher | None = None,
    ) -> None:
        self.settings, self.device = settings, device
        self.samples, self.steps, self._folded = start.samples, start.steps, start.folded
        self._began = time.monotonic()
        self._core_hours, self._gpu_hours = start.core_hours - usage.core_hours(), start.gpu_hours
        self.rate = 0.0
        cuda = device.type == "cuda"
        torch.backends.cudnn.benchmark = True
        self._average = copy.deepcopy(start.network).to(device).eval()
        self._average.to(memory_format=torch.channels_last)
        self._network = copy.deepcopy(self._average).train()
        self._teacher = teacher or (lambda batch: batch)
        # A captured step reads these two from the device.
        self._adam_rate, self._average_share = (torch.zeros((), device=device) for _ in range(2))
        filters = self._network.filters()
        others = [w for w in self._network.parameters() if all(w is not f for f in filters)]
        self._muon = Muon(filters)
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in others if weight.ndim == rank], "weight_decay": decay}
            for rank, decay in ((2, settings.weight_decay), (1, 0.0))
        ]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True, capturable=cuda)
        self._warm = 0
        if start.training:
            self._restore(start.training)
        for group in self._adam.param_groups:
            group["lr"] = self._adam_rate
        self._fused = None if cuda else Fused.of(self._network)
        self._bfloat16 = has_bfloat16(device) and not self._fused
        self._figures: list[str] = []
        self._step: Callable[[Batch], Tensor] = self._descend
        if is_captured(device):
            self._network.compile_parts()
            by_size = defaultdict[int, Captured](lambda: Captured(self._descend))
            self._step = lambda batch: by_size[batch.size](batch)

    def train(self, server: Server, steps: int, progress: Callable[[], float | None]) -> Stint:
        """Take up to `steps` steps. `progress` is asked before each, and None stops them."""
        settings, before = self.settings, self.steps
        if self._folded:
            unfold_norms(self._average, server.batch(512, settings.seed).planes.to(self.device))
            self._network.load_state_dict(self._average.state_dict())
            self._folded = False
        first = (settings.seed << 32) % 2**63 + self.steps
        sums = torch.zeros((), device=self.device)
        seconds = loading = 0.0
        seeds = range(first, first + steps)
        with closing(server.batches(settings.batch, seeds, settings.quick_weight)) as batches:
            while self.steps - before < steps and (done := progress()) is not None:
                started = time.monotonic()
                batch = next(batches)
                loading += time.monotonic() - started
                self._advance(done)
                sums = sums + self._step(batch.to(self.device))
                if self.steps % _CHECKED_STEPS == 0:
                    self._check(sums)
                seconds += time.monotonic() - started
        self._check(sums)
        taken = self.steps - before
        losses = dict(zip(self._figures, (sums / taken).tolist(), strict=False)) if taken else {}
        return Stint(taken * settings.batch, losses, seconds, loading)

    def _check(self, sums: Tensor) -> None:
        if not sums.isfinite().all():
            raise TrainerError(f"training diverged by step {self.steps}; lower learning_rate")

    def _advance(self, progress: float) -> None:
        """Move the schedules on by one step."""
        settings = self.settings
        self.rate = learning_rate(settings, self.samples, self._warm, progress)
        self._adam_rate.fill_(_ADAM_FACTOR * self.rate)
        self.steps += 1
        self.samples += settings.batch
        self._warm += settings.batch
        # A young network changes too fast for a long average.
        horizon = min(settings.average_samples, self.samples / 4)
        self._average_share.fill_(min(1.0, settings.batch / horizon))

    def _measure(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        settings = self.settings
        return measure(outputs, self._teacher(batch), settings.search_value, settings.value_weight)

    def _descend(self, batch: Batch) -> Tensor:
        """One step. Return its `_figures`, and then the length of its gradient."""
        network = self._network
        network.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, self._bfloat16, cache_enabled=False):
            outputs = self._fused(batch) if self._fused else network(batch.planes, batch.moves)
        losses = self._measure(outputs, batch)
        torch.autograd.backward(losses["total"])
        length = torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        self._adam.step()
        rate = self._adam_rate * (network.filter_rate / _ADAM_FACTOR)
        self._muon.step(rate, self.settings.weight_decay)
        network.constrain()
        self._update_average()
        self._figures = list(losses)
        return torch.stack([*losses.values(), length]).detach()

    @torch.no_grad()
    def _update_average(self) -> None:
        averages, currents = (
            [t for t in (*net.parameters(), *net.buffers()) if t.is_floating_point()]
            for net in (self._average, self._network)
        )
        moves = torch._foreach_sub(currents, averages)
        torch._foreach_mul_(moves, self._average_share)
        torch._foreach_add_(averages, moves)

    @torch.no_grad()
    def evaluate(self, batches: list[Batch]) -> dict[str, float]:
        """The averaged network's mean losses."""
        sums: Counter[str] = Counter()
        with torch.compiler.set_stance("force_eager"):
            for batch in (batch.to(self.device) for batch in batches):
                losses = self._measure(self._average(batch.planes, batch.moves), batch)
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
            self._core_hours + usage.core_hours(),
            self._gpu_hours
            + (self.device.type == "cuda") * (time.monotonic() - self._began) / 3600,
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
