"""From a design to a network of the right kind."""

from .model import SEPARABLE, Design, Network
from .plain import PlainNetwork
from .separable import SeparableNetwork


def build(design: Design) -> Network:
    """New weights, outside training mode."""
    return (SeparableNetwork if design.block == SEPARABLE else PlainNetwork)(design).eval()
