"""What every network has: a design, its outputs, and the heads that read a whole position."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

ENDINGS = 8
"""The classes of `ending_class` in `src/data/batch.rs`."""
PLIES_SCALE = 100
SEPARABLE = "separable"
FAMILY = "family"
"""The `rules` of a network for every rule set."""


@dataclass(frozen=True)
class Design:
    rules: str
    planes: str
    blocks: int
    channels: int
    block: str
    size: int
    """The side of the board, which follows from `rules`; zero for any."""
    inputs: int
    """The number of planes, which follows from `planes`."""
    head: str = "origin"
    """A checkpoint that names no head has this one."""
    inner: int = 0
    """The channels within a separable block; zero for any other kind."""

    def has_planes_of(self, other: "Design") -> bool:
        """Whether its planes begin with all of the other's."""
        return f"{self.planes},".startswith(f"{other.planes},")


class Outputs(NamedTuple):
    policy: Tensor
    """A logit for each move that was asked about."""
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


def zeroed(inputs: int, outputs: int, bias: float = 0.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.constant_(layer.bias, bias)
    return layer


class Network(nn.Module):
    """Called with planes and, as in a `Batch`, the moves to rate; without those it rates all."""

    design: Design
    tower: nn.ModuleList
    value_hidden: nn.Linear
    wdl: nn.Linear
    moves_left: nn.Linear
    ending: nn.Linear
    search_value: nn.Linear
    filter_rate = 1.0
    """What the learning rate is multiplied by for `filters`."""

    def filters(self) -> list[Tensor]:
        """The weights that Muon trains."""
        raise NotImplementedError

    def constrain(self) -> None:
        """After a step, bring the weights back to where the engine runs them fastest."""

    def compile_parts(self) -> None:
        """For a GPU. Blocks of one kind share their compiled code."""
        for block in self.tower:
            block.compile(dynamic=False)

    def conclude(self, policy: Tensor, reply: Tensor, pooled: Tensor, future: Tensor) -> Outputs:
        """The outputs, given all that is computed square by square."""
        summary = self.value_hidden(pooled).relu()
        return Outputs(
            policy=policy.float(),
            wdl=self.wdl(summary).float(),
            moves_left=functional.softplus(self.moves_left(summary).float()[:, 0]),
            reply=reply.float(),
            ending=self.ending(summary).float(),
            search_value=self.search_value(summary).float()[:, 0].tanh(),
            future=future.float().transpose(1, 2),
        )
