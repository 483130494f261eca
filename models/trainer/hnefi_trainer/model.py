"""The network: a residual tower and its heads.

Every optional part starts as the identity, so a trained network can take on further blocks,
squeeze-excitation or pooling without any change in its outputs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

ENDINGS = 8
"""The classes of `ending_class` in `src/selfplay/data/batch.rs`."""
PLIES_SCALE = 100
POOL_EVERY = 3
_NEW_FILTER_SCALE = 0.2
"""Before a norm, a filter's length sets only how fast steps turn it. New filters are short, so
they learn quickly at a rate that is gentle enough for a trained network."""


@dataclass(frozen=True)
class Design:
    rules: str
    planes: str
    blocks: int
    channels: int
    block: str
    size: int
    """The side of the board, which follows from `rules`."""
    inputs: int
    """The number of planes, which follows from `planes`."""


class Outputs(NamedTuple):
    policy: Tensor
    wdl: Tensor
    """Logits of a win, a draw and a loss for the side to move."""
    moves_left: Tensor
    """Plies over `PLIES_SCALE`."""
    reply: Tensor
    ending: Tensor
    search_value: Tensor
    future: Tensor

    @property
    def value(self) -> Tensor:
        chances = self.wdl.softmax(1)
        return chances[:, 0] - chances[:, 2]


def _zeroed(inputs: int, outputs: int, bias: float = 0.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.constant_(layer.bias, bias)
    return layer


class ConvNorm(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.conv.weight.data *= _NEW_FILTER_SCALE
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        normed: Tensor = self.norm(self.conv(x))
        return normed

    def affine(self) -> tuple[Tensor, Tensor]:
        """The factor and the offset that the norm applies to each channel outside training."""
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None
        factor = norm.weight / (norm.running_var + norm.eps).sqrt()
        return factor, norm.bias - factor * norm.running_mean


class Excitation(nn.Module):
    """Squeeze-excitation: scales each channel by 0 to 2, from the means of all."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(16, channels // 4)
        self.squeeze = nn.Linear(channels, hidden)
        self.gate = _zeroed(hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        gate = 2 * torch.sigmoid(self.gate(self.squeeze(x.mean((2, 3))).relu()))
        return x * gate[:, :, None, None]


class Pooling(nn.Module):
    """Global pooling: a bias for each channel, from the means and maxima of all."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.of_means = _zeroed(channels, channels)
        self.of_maxima = _zeroed(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        maxima = functional.adaptive_max_pool2d(x, 1).flatten(1)
        bias: Tensor = self.of_means(x.mean((2, 3))) + self.of_maxima(maxima)
        return bias[:, :, None, None]


class Block(nn.Module):
    def __init__(self, channels: int, kind: str) -> None:
        super().__init__()
        self.first = ConvNorm(channels, channels)
        self.second = ConvNorm(channels, channels)
        nn.init.zeros_(self.second.norm.weight)
        self.pooling = Pooling(channels) if kind == "pool" else None
        self.excitation = Excitation(channels) if kind == "se" else None

    def forward(self, x: Tensor) -> Tensor:
        branch = self.first(x)
        if self.pooling:
            branch = branch + self.pooling(x)
        branch = self.second(branch.relu_())
        if self.excitation:
            branch = self.excitation(branch)
        return torch.relu_(x + branch)


class Network(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        channels, slides = design.channels, 4 * (design.size - 1)
        head = min(channels, max(32, channels // 2))
        self.stem = ConvNorm(design.inputs, channels)
        pooled = range(1, design.blocks, POOL_EVERY)
        self.tower = nn.Sequential(
            *(
                Block(channels, design.block if design.block != "pool" or n in pooled else "plain")
                for n in range(design.blocks)
            )
        )
        self.policy_hidden = nn.Linear(channels, head)
        self.policy = nn.Linear(head, slides)
        self.value_squares = nn.Linear(channels, head)
        self.value_hidden = nn.Linear(2 * head, 2 * head)
        self.wdl = nn.Linear(2 * head, 3)
        self.moves_left = nn.Linear(2 * head, 1)
        # The heads below only shape training, and are left out of exports.
        self.reply = _zeroed(head, slides)
        self.ending = _zeroed(2 * head, ENDINGS)
        self.search_value = _zeroed(2 * head, 1)
        self.future = _zeroed(channels, 3, bias=-2.5)

    def forward(self, planes: Tensor) -> Outputs:
        x = self.stem(planes.contiguous(memory_format=torch.channels_last)).relu_()
        squares = self.tower(x).permute(0, 2, 3, 1).flatten(1, 2)
        moves = self.policy_hidden(squares).relu_()
        features = self.value_squares(squares).relu_()
        pooled = torch.cat([features.mean(1), features.max(1).values], 1)
        summary = self.value_hidden(pooled).relu_()
        return Outputs(
            policy=self.policy(moves).flatten(1),
            wdl=self.wdl(summary).float(),
            moves_left=functional.softplus(self.moves_left(summary).float()[:, 0]),
            reply=self.reply(moves).flatten(1),
            ending=self.ending(summary).float(),
            search_value=self.search_value(summary).float()[:, 0].tanh(),
            future=self.future(squares).float().transpose(1, 2),
        )

    def convolutions(self) -> list[ConvNorm]:
        """The stem, then the tower's layers in order."""
        return [module for module in self.modules() if isinstance(module, ConvNorm)]
