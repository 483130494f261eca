"""The Muon optimiser for convolutions: momentum whose singular values are evened out.

PyTorch's own takes only matrices, one at a time, and works in bfloat16, which is slow on most
processors.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_UPDATE_RMS = 0.2
"""About the size of AdamW's updates, so that the two learning rates are comparable."""


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring every singular value of a stack of matrices close to 1."""
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x


class Muon:
    def __init__(self, weights: Sequence[Tensor]) -> None:
        groups: defaultdict[torch.Size, list[Tensor]] = defaultdict(list)
        for weight in weights:
            groups[weight.shape].append(weight)
        self._groups = list(groups.values())
        self.momenta = [torch.zeros_like(torch.stack(group).flatten(2)) for group in self._groups]

    @torch.no_grad()
    def step(self, rate: Tensor, weight_decay: float) -> None:
        for group, momentum in zip(self._groups, self.momenta, strict=True):
            gradient = torch.stack([w.grad for w in group if w.grad is not None]).flatten(2)
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            updates = orthogonalise(gradient.lerp(momentum, _MOMENTUM))
            updates *= rate * (_UPDATE_RMS * max(updates.shape[1:]) ** 0.5)
            torch._foreach_mul_(group, 1 - rate * weight_decay)
            torch._foreach_sub_(group, updates.view(-1, *group[0].shape).unbind())
