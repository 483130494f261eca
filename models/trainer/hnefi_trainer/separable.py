"""The fast network: 1x1 convolutions round a depthwise one, trained as the engine's kernels run it.

It has no norms, and none of its weights depends on the size of the board. Tensors are
sample x rank x file x channel.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from . import lines
from .model import ENDINGS, Design, Network, Outputs, zeroed

INPUT_STEPS = 32
"""A `Dense` layer's input is a whole number of steps from 0 to 127, with this many in 1."""
WEIGHT_STEPS = 128
"""Its weights are from -127 to 127 steps, with this many in 1."""
INPUT_TOP, WEIGHT_TOP = 127 / INPUT_STEPS, 127 / WEIGHT_STEPS
HALF_SUM_TOP = 508 / WEIGHT_STEPS
"""AVX2 adds in sixteen bits if no 16 weights that share a sum exceed 516 steps, once rounded."""
HIDDEN_TOP = 8.0
"""Where a layer's sums fill sixteen bits."""
MOVE_CHANNELS = 8
"""A move's logit is the product of two vectors of this length, one from each of its ends."""
PAIR_CHANNELS = 2 * lines.DIRECTIONS * MOVE_CHANNELS
VALUE_CHANNELS = 64
LINE_GAIN, MIXED_GAIN = 4.0, 2.0
"""Two inputs of `Dense` layers are small, and without these would use few of their steps."""


def _rounded(x: Tensor, steps: int) -> Tensor:
    """Gradients pass as if nothing had been rounded."""
    return x + (torch.round(x * steps) / steps - x).detach()


def round_weights(weights: Tensor) -> Tensor:
    return _rounded(weights.clamp(-WEIGHT_TOP, WEIGHT_TOP), WEIGHT_STEPS)


class Dense(nn.Linear):
    """A clipped ReLU, then a 1x1 convolution in eight bits.

    Its weights are always rounded. Its input is rounded in training, as it is in the kernels.
    """

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__(inputs, outputs)
        nn.init.normal_(self.weight, std=gain * inputs**-0.5)
        nn.init.zeros_(self.bias)

    def forward(self, x: Tensor) -> Tensor:
        x = x.float().clamp(0, INPUT_TOP)
        x = _rounded(x, INPUT_STEPS) if self.training else x
        return functional.linear(x, round_weights(self.weight), self.bias)

    @torch.no_grad()
    def constrain(self) -> None:
        """Of each 32 inputs, one sum takes the first two in every four, and another the rest."""
        if self.in_features % 32 == 0:
            halves = self.weight.view(self.out_features, -1, 8, 2, 2)
            halves /= (halves.abs().sum((2, 4), keepdim=True) / HALF_SUM_TOP).clamp(min=1)


class Block(nn.Module):
    """Each square hears from its neighbours and, as pieces move like rooks, its rank and file."""

    def __init__(self, channels: int, inner: int) -> None:
        super().__init__()
        self.expand = Dense(channels, inner, 2**0.5)
        self.window = nn.Parameter(torch.randn(inner, 9) / 3)
        self.bias = nn.Parameter(torch.zeros(inner))
        self.ranks, self.files = Dense(inner, inner, 0.3), Dense(inner, inner, 0.3)
        self.project = Dense(inner, channels, 0)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.expand(x).clamp(0, HIDDEN_TOP)
        window = self.window.view(-1, 1, 3, 3)
        near = functional.conv2d(hidden.permute(0, 3, 1, 2), window, padding=1, groups=len(window))
        ranks = self.ranks(LINE_GAIN * hidden.mean(2, keepdim=True))
        files = self.files(LINE_GAIN * hidden.mean(1, keepdim=True))
        mixed = near.permute(0, 2, 3, 1) + self.bias + ranks + files
        branch: Tensor = self.project(MIXED_GAIN * mixed)
        return x + branch


class SeparableNetwork(Network):
    filter_rate = 4.0

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        channels = design.channels
        self.stem = nn.Linear(design.inputs, channels)
        nn.init.normal_(self.stem.weight, std=0.25)
        nn.init.constant_(self.stem.bias, 0.3)
        self.tower = nn.ModuleList(Block(channels, design.inner) for _ in range(design.blocks))
        self.policy = Dense(channels, PAIR_CHANNELS, 0.5)
        self.value_squares = Dense(channels, VALUE_CHANNELS)
        self.value_hidden = nn.Linear(2 * VALUE_CHANNELS, VALUE_CHANNELS)
        self.wdl = nn.Linear(VALUE_CHANNELS, 3)
        self.moves_left = nn.Linear(VALUE_CHANNELS, 1)
        # The next four heads only shape training, and are left out of exports.
        self.reply = Dense(channels, PAIR_CHANNELS, 0.5)
        self.ending = zeroed(VALUE_CHANNELS, ENDINGS)
        self.search_value = zeroed(VALUE_CHANNELS, 1)
        self.future = Dense(channels, lines.PIECE_PLANES, 0)
        nn.init.constant_(self.future.bias, -2.5)

    def forward(self, planes: Tensor, moves: Tensor | None = None) -> Outputs:
        x = self.stem(planes.permute(0, 2, 3, 1)).float()
        for block in self.tower:
            x = block(x)
        squares, size = x.flatten(1, 2), planes.shape[-1]
        features = self.value_squares(squares).clamp(0, HIDDEN_TOP)
        pooled = torch.cat([features.mean(1), features.amax(1)], 1)
        policy, reply = (
            _logits(head(squares), size, None if moves is None else moves[:, n])
            for n, head in enumerate((self.policy, self.reply))
        )
        return self.conclude(policy, reply, pooled, self.future(squares))

    def compile_parts(self) -> None:
        super().compile_parts()
        for head in self._heads():
            head.compile(dynamic=False)

    def _heads(self) -> tuple[Dense, ...]:
        return self.policy, self.reply, self.value_squares, self.future

    def constrain(self) -> None:
        for layer in (*self.tower.modules(), self.policy, self.value_squares):
            if isinstance(layer, Dense):
                layer.constrain()

    @torch.no_grad()
    def amplify(self, gain: float) -> None:
        """Multiply every activation by `gain`. Only clipping and rounding change the outputs."""
        biases = (bias for name, bias in self.tower.named_parameters() if name.endswith("bias"))
        for tensor in (*self.stem.parameters(), *biases):
            tensor.mul_(gain)
        for head in self._heads():
            head.weight /= gain

    def filters(self) -> list[Tensor]:
        tower = (layer for layer in self.tower.modules() if isinstance(layer, Dense))
        heads = (self.policy, self.reply, self.value_squares)
        return [layer.weight for layer in (self.stem, *tower, *heads)]


def _logits(pairs: Tensor, size: int, moves: Tensor | None) -> Tensor:
    """Each square has a vector for leaving it in each direction, and then one for arriving."""
    arrivals = lines.arrivals(size, pairs.device)
    if moves is None:
        moves = torch.arange(len(arrivals), device=pairs.device).expand(len(pairs), -1)
    moves = moves.clamp(min=0).long()
    ends = pairs.float().reshape(len(pairs), size**2, 2, -1, MOVE_CHANNELS).unbind(2)
    leaving, arriving = (
        end.flatten(1, 2).gather(1, places[..., None].expand(-1, -1, MOVE_CHANNELS))
        for end, places in zip(ends, (moves // (size - 1), arrivals[moves]), strict=True)
    )
    return (leaving * arriving).sum(2)
