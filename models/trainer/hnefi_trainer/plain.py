"""The network of full 3x3 convolutions, which TaflZero can run too.

Every optional part starts as the identity, so a trained network can take on further blocks,
another kind of block or the fuller policy head without any change in its outputs.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from . import lines
from .model import ENDINGS, Design, Network, Outputs, zeroed

_SPARSE_KINDS = ("pool", "sight")
"""Only every third block is of such a kind."""
_NEW_FILTER_SCALE = 0.2
"""Before a norm, a filter's length sets only how fast steps turn it. New filters are short, so
they learn quickly at a rate that is gentle enough for a trained network."""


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
        self.gate = zeroed(hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        gate = 2 * torch.sigmoid(self.gate(self.squeeze(x.mean((2, 3))).relu()))
        return x * gate[:, :, None, None]


class Pooling(nn.Module):
    """Global pooling: a bias for each channel, from the means and maxima of all."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.of_means = zeroed(channels, channels)
        self.of_maxima = zeroed(channels, channels)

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


class PlainNetwork(Network):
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
        self.reply = zeroed(head, slides)
        self.ending = zeroed(2 * head, ENDINGS)
        self.search_value = zeroed(2 * head, 1)
        self.future = zeroed(channels, 3, bias=-2.5)
        has_ends = design.head == "ends"
        self.policy_arrival = zeroed(head, lines.DIRECTIONS) if has_ends else None
        self.reply_arrival = zeroed(head, lines.DIRECTIONS) if has_ends else None

    def forward(self, planes: Tensor, moves: Tensor | None = None) -> Outputs:
        x = self.stem(planes.contiguous(memory_format=torch.channels_last)).relu_()
        sight = lines.sight(planes) if self.design.block == "sight" else None
        for block in self.tower:
            x = block(x, sight)
        squares = x.permute(0, 2, 3, 1).flatten(1, 2)
        hidden = self.policy_hidden(squares).relu_()
        features = self.value_squares(squares).relu_()
        pooled = torch.cat([features.mean(1), features.max(1).values], 1)
        policy = self._logits(hidden, self.policy, self.policy_arrival)
        reply = self._logits(hidden, self.reply, self.reply_arrival)
        if moves is not None:
            policy, reply = lines.pick(policy, moves[:, 0]), lines.pick(reply, moves[:, 1])
        return self.conclude(policy, reply, pooled, self.future(squares))

    def _logits(self, squares: Tensor, origin: nn.Linear, arrival: nn.Linear | None) -> Tensor:
        """A move's score from the square that it leaves, plus one from the square it reaches."""
        logits: Tensor = origin(squares).flatten(1)
        if arrival:
            places = lines.arrivals(self.design.size, squares.device)
            logits = logits + arrival(squares).flatten(1).index_select(1, places)
        return logits

    def filters(self) -> list[Tensor]:
        return [layer.conv.weight for layer in self.convolutions()]

    def convolutions(self) -> list[ConvNorm]:
        """The stem, then the tower's layers in order."""
        return [module for module in self.modules() if isinstance(module, ConvNorm)]
