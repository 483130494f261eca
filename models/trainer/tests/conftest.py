from pathlib import Path

import pytest
import torch

from hnefi_trainer.data import Server, find_engine
from hnefi_trainer.origin import begin
from hnefi_trainer.settings import Settings

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests/fixtures/training"
STARTER = ROOT / "models/starter-10x32.onnx"
STARTER_PLANES = "base,last2,rep_dst,king12,ply,cap,mob"
TINY = Settings(
    planes=STARTER_PLANES,
    block="plain",
    blocks=2,
    channels=8,
    batch=32,
    warmup_samples=64,
    learning_rate=2e-3,
)
SEPARABLE = {"block": "separable", "planes": "base,last2,rays,goal12,land"}

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def engine():
    return find_engine()


@pytest.fixture(scope="session")
def server(engine):
    """Random games of Copenhagen."""
    with Server(engine, TINY.rules, TINY.planes) as server:
        server.add_random(16)
        yield server


def lively(engine, **changes):
    """A network in which no part is the identity."""
    network = begin(engine, None, TINY, changes)[0].network
    for name, weight in network.named_parameters():
        if "conv" in name:
            weight.data *= 5
        else:
            weight.data += (0.05 if network.design.inner else 0.15) * torch.randn_like(weight)
    return network


def steadily():
    """The progress of a run with no time limit."""
    return 0.0
