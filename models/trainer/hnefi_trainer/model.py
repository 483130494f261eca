"""The network: a residual tower and its heads.

Every optional part starts as the identity, so a trained network can take on further blocks,
another kind of block or the fuller policy head without any change in its outputs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from . import lines

ENDINGS = 8
"""The classes of `ending_class` in `src/selfplay/data/batch.rs`."""
PLIES_SCALE = 100
_SPARSE_KINDS = ("pool", "sight")
"""Only every third block is of such a kind."""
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
    head: str = "origin"
    """A checkpoint that names no head has this one."""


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
    def __init__(self, inputs: int, outputs: int, side: int = 3) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False)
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
        self.seen = ConvNorm(channels, channels, 1) if kind == "sight" else None
        if self.seen:
            nn.init.zeros_(self.seen.norm.weight)

    def forward(self, x: Tensor, sight: Tensor | None) -> Tensor:
        hidden = self.first(x)
        if self.pooling:
            hidden = hidden + self.pooling(x)
        branch = self.second(hidden.relu_())
        if self.seen and sight is not None:
            branch = branch + self.seen(lines.look(sight, hidden))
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
        is_sparse = design.block in _SPARSE_KINDS
        self.tower = nn.ModuleList(
            Block(channels, "plain" if is_sparse and n % 3 != 1 else design.block)
            for n in range(design.blocks)
        )
        self.policy_hidden = nn.Linear(channels, head)
        self.policy = nn.Linear(head, slides)
        self.value_squares = nn.Linear(channels, head)
        self.value_hidden = nn.Linear(2 * head, 2 * head)
        self.wdl = nn.Linear(2 * head, 3)
        self.moves_left = nn.Linear(2 * head, 1)
        # The next four heads only shape training, and are left out of exports.
        self.reply = _zeroed(head, slides)
        self.ending = _zeroed(2 * head, ENDINGS)
        self.search_value = _zeroed(2 * head, 1)
        self.future = _zeroed(channels, 3, bias=-2.5)
        has_ends = design.head == "ends"
        self.policy_arrival = _zeroed(head, lines.DIRECTIONS) if has_ends else None
        self.reply_arrival = _zeroed(head, lines.DIRECTIONS) if has_ends else None

    def forward(self, planes: Tensor) -> Outputs:
        x = self.stem(planes.contiguous(memory_format=torch.channels_last)).relu_()
        sight = lines.sight(planes) if self.design.block == "sight" else None
        for block in self.tower:
            x = block(x, sight)
        squares = x.permute(0, 2, 3, 1).flatten(1, 2)
        moves = self.policy_hidden(squares).relu_()
        features = self.value_squares(squares).relu_()
        pooled = torch.cat([features.mean(1), features.max(1).values], 1)
        summary = self.value_hidden(pooled).relu_()
        return Outputs(
            policy=self._logits(moves, self.policy, self.policy_arrival),
            wdl=self.wdl(summary).float(),
            moves_left=functional.softplus(self.moves_left(summary).float()[:, 0]),
            reply=self._logits(moves, self.reply, self.reply_arrival),
            ending=self.ending(summary).float(),
            search_value=self.search_value(summary).float()[:, 0].tanh(),
            future=self.future(squares).float().transpose(1, 2),
        )

    def _logits(self, squares: Tensor, origin: nn.Linear, arrival: nn.Linear | None) -> Tensor:
        """A move's score from the square that it leaves, plus one from the square it reaches."""
        logits: Tensor = origin(squares).flatten(1)
        if arrival:
            places = lines.arrivals(self.design.size).to(squares.device)
            logits = logits + arrival(squares).flatten(1).index_select(1, places)
        return logits

    def convolutions(self) -> list[ConvNorm]:
        """The stem, then the tower's layers in order."""
        return [module for module in self.modules() if isinstance(module, ConvNorm)]
