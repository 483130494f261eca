"""The mean of a run's weights and those that it began from."""

import torch

from . import TrainerError
from .model import Network
from .separable import SeparableNetwork


@torch.no_grad()
def blend(network: Network, start: Network, amplify: float) -> None:
    """Move `network` halfway back to `start`, which is first amplified as the run's was."""
    if network.design != start.design:
        raise TrainerError("BLEND must be the checkpoint that the run began from, with its design")
    if not isinstance(start, SeparableNetwork):
        raise TrainerError("BLEND is only for separable networks, which have no batch norms")
    start.amplify(amplify)
    first = start.state_dict()
    network.load_state_dict({n: (first[n] + last) / 2 for n, last in network.state_dict().items()})
