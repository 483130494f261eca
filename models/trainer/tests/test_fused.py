import pytest
import torch
from conftest import SEPARABLE, lively

from hnefi_trainer.data import Server
from hnefi_trainer.fused import Fused
from hnefi_trainer.losses import measure


@pytest.mark.parametrize(
    ("rules", "channels", "inner", "threads"),
    [("copenhagen", 32, 64, 1), ("brandubh", 40, 12, 3), ("alea", 64, 32, 2)],
)
def test_outputs_and_gradients_are_pytorchs(engine, rules, channels, inner, threads):
    network = lively(engine, **SEPARABLE, rules=rules, channels=channels, inner=inner).train()
    # Any other weights would be rounded to bfloat16 on some machines, and flip inputs of layers.
    network.stem.weight.data = network.stem.weight.data.bfloat16().float()
    with Server(engine, rules, network.design.planes) as server:
        server.add_random(4)
        batch = server.batch(24, 1)

    def results(outputs):
        network.zero_grad()
        losses = measure(outputs, batch, 0.5)
        losses["total"].backward()
        gradients = {n: w.grad for n, w in network.named_parameters()}
        return losses, gradients

    wanted_losses, wanted = results(network(batch.planes, batch.moves))
    torch.set_num_threads(threads)
    try:
        losses, found = results(Fused.of(network)(batch))
    finally:
        torch.set_num_threads(1)
    torch.testing.assert_close(losses, wanted_losses, rtol=2e-3, atol=1e-4)
    for name, gradient in wanted.items():
        assert (found[name] - gradient).norm() <= 0.02 * gradient.norm(), name
