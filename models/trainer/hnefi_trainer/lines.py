"""The board's ranks and files, along which pieces move and a 3x3 convolution is slow to see."""

from functools import cache

import torch
from torch import Tensor

PIECE_PLANES = 3
"""Every set of planes begins with the attackers, the guards and the king."""
SIGHT_WEIGHT = 0.25
"""What each square in sight counts for. It keeps their sum near the size of one square's."""
_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
"""The ranks and files that one step adds, in the policy's order of directions."""
DIRECTIONS = len(_STEPS)


@cache
def arrivals(size: int, device: torch.device | None = None) -> Tensor:
    """For each place in the policy, `DIRECTIONS` times its destination plus its direction.

    A move off the board is never legal, and gets zero.
    """
    rank, file, direction, distance = torch.meshgrid(
        *(torch.arange(n) for n in (size, size, DIRECTIONS, size - 1)), indexing="ij"
    )
    end = torch.stack([rank, file], -1) + torch.tensor(_STEPS)[direction] * (
        distance[..., None] + 1
    )
    is_on_board = ((end >= 0) & (end < size)).all(-1)
    places = DIRECTIONS * (end[..., 0] * size + end[..., 1]) + direction
    return (is_on_board * places).flatten().to(device)


def pick(policy: Tensor, moves: Tensor) -> Tensor:
    """From a whole policy, the logits of each sample's list of moves."""
    return policy.gather(1, moves.clamp(min=0).long())


@cache
def sight_layer(size: int, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
    """A linear layer from a line's pieces to its pairs of squares: positive if none is between."""
    piece, a, b = torch.meshgrid(*[torch.arange(size, device=device)] * 3, indexing="ij")
    is_between = (a.minimum(b) < piece) & (piece < a.maximum(b))
    return -SIGHT_WEIGHT * is_between.flatten(1), SIGHT_WEIGHT * (a != b)[0].flatten()


def sight(planes: Tensor) -> Tensor:
    """Sample x square x square: `SIGHT_WEIGHT` where the two share a line with nothing between."""
    count, size = len(planes), planes.shape[-1]
    weight, bias = sight_layer(size, planes.device)
    pieces = planes[:, :PIECE_PLANES].sum(1)
    products = torch.stack([pieces, pieces.mT]) @ weight
    ranks, files = (products + bias.to(products.dtype)).relu().view(2, count, size, size, size)
    pairs: Tensor = ranks.new_zeros(count, size, size, size, size)
    pairs.diagonal(dim1=1, dim2=3).copy_(ranks.permute(0, 2, 3, 1))
    pairs.diagonal(dim1=2, dim2=4).copy_(files.permute(0, 2, 3, 1))
    return pairs.view(count, size**2, size**2)


def look(pairs: Tensor, x: Tensor) -> Tensor:
    """For each square, the weighted sum of `x` over the squares in its sight."""
    squares = x.permute(0, 2, 3, 1)
    return (pairs @ squares.flatten(1, 2)).view(squares.shape).permute(0, 3, 1, 2)
