import math
from dataclasses import replace

import pytest
import torch
from conftest import FIXTURES, ROOT, SEPARABLE, STARTER, TINY, lively, steadily

from hnefi_trainer import TrainerError
from hnefi_trainer.checkpoint import Checkpoint
from hnefi_trainer.data import Server
from hnefi_trainer.export import run_onnx
from hnefi_trainer.learner import Learner, learning_rate
from hnefi_trainer.losses import chances_worth, measure
from hnefi_trainer.muon import orthogonalise
from hnefi_trainer.origin import begin, import_starter, unfold_norms
from hnefi_trainer.separable import WEIGHT_STEPS
from hnefi_trainer.settings import PRESETS, parse_changes
from hnefi_trainer.teacher import Teacher

CPU = torch.device("cpu")


def test_the_imported_starter_keeps_its_outputs_and_can_be_trained(server):
    network, planes = import_starter(STARTER).network, server.batch(128, 1).planes
    policy, value, moves_left = run_onnx(STARTER.read_bytes(), planes)
    unfold_norms(network, planes)
    with torch.no_grad():
        # Training mode uses the batch's own statistics, which the norms must now agree with.
        for outputs in (network.eval()(planes), network.train()(planes)):
            assert (outputs.policy - policy).abs().max() < 0.02
            assert (outputs.value - value[:, 0]).abs().max() < 2e-3
            assert (outputs.moves_left - moves_left[:, 0]).abs().max() < 2e-3


@pytest.mark.parametrize(
    "word", ["block=se", "block=pool", "block=sight", "blocks=12", "head=ends"]
)
def test_a_network_gains_parts_without_changing_its_outputs(engine, server, word):
    planes, changes = server.batch(4, 1).planes, parse_changes([word])
    old, new = (begin(engine, STARTER, TINY, c)[0].network for c in ({}, changes))
    assert len(new.state_dict()) > len(old.state_dict())
    assert torch.allclose(new(planes).policy, old(planes).policy, atol=1e-4)


def test_the_shipped_network_gains_blocks_without_changing_its_outputs(engine):
    source = ROOT / "models/hnefi.safetensors"
    old, new = (begin(engine, source, TINY, c)[0].network for c in ({}, {"blocks": "12"}))
    planes = (torch.rand(2, old.design.inputs, 11, 11) < 0.2).float()
    assert len(new.tower) == 12
    assert torch.equal(new(planes).policy, old(planes).policy)


def test_an_amplified_network_computes_the_same_with_less_rounding(engine, tmp_path):
    source, network = tmp_path / "faint.safetensors", lively(engine, **SEPARABLE)
    network.amplify(1 / 8)
    for head in (network.policy, network.value_squares):
        head.weight.data = torch.randint_like(head.weight, -30, 30) * 2 / WEIGHT_STEPS
    source.write_bytes(Checkpoint(network).encode())
    old, new = (begin(engine, source, TINY, {"amplify": gain})[0].network for gain in "12")
    planes = (torch.rand(8, old.design.inputs, 11, 11) < 0.2).float()
    exact, amplified = (net.eval()(planes) for net in (old, new))
    assert torch.allclose(amplified.policy, exact.policy, atol=1e-5)
    assert torch.allclose(amplified.wdl, exact.wdl, atol=1e-5)
    before, after = ((net.train()(planes).policy - exact.policy).std() for net in (old, new))
    assert after < 0.7 * before


def test_a_teacher_gives_its_own_outputs_as_targets(engine):
    network = Checkpoint.load(ROOT / "models/plain-10x32.safetensors").network
    student = replace(network.design, planes=f"{network.design.planes},rays")
    with Server(engine, student.rules, student.planes) as server:
        server.add_random(16)
        batch = Teacher(network, student, server, CPU)(server.batch(64, 5))
        with pytest.raises(TrainerError, match="planes that begin with the teacher's"):
            Teacher(network, replace(student, planes="base,rays"), server, CPU)
    losses = measure(network(batch.planes[:, :24], batch.moves), batch, 1)
    assert losses["policy"] < 0.05 and losses["search_error"] < 0.02 and losses["moves_left"] < 0.05


@pytest.mark.parametrize(
    ("source", "changes", "message"),
    [
        (STARTER, {"channels": "48"}, "do not fit"),
        (STARTER, {"amplify": "2"}, "only for block=separable"),
        (STARTER, {"rules": "tablut"}, "do not fit"),
        (STARTER, {"planes": "base,last2,rep_dst,king12,ply,mob,cap"}, "do not fit"),
        (STARTER.with_suffix(".int8.onnx"), {}, "only the float32 starter"),
        (FIXTURES / "version-1.games", {}, "cannot read it as a checkpoint"),
        (None, {"planes": "base,camps"}, "unknown input plane 'camps'"),
    ],
)
def test_an_impossible_start_is_explained(engine, source, changes, message):
    with pytest.raises(TrainerError, match=message):
        begin(engine, source, TINY, changes)


def test_only_legal_moves_and_present_targets_count(engine, server):
    batch = server.batch(16, 1)
    outputs = begin(engine, None, TINY, {})[0].network(batch.planes, batch.moves)
    legal = batch.moves[:, 0] >= 0
    uniform = measure(outputs._replace(policy=50.0 * ~legal), batch, 0.5)
    assert uniform["policy"].item() == pytest.approx(legal.sum(1).log().mean().item(), abs=1e-4)

    none = torch.full((16,), -1)
    bare = replace(batch, shares=0 * batch.shares, result=none, ending=none)
    losses = measure(outputs, replace(bare, plies_left=none * math.nan), 0.5)
    assert losses["total"] == 2 * losses["future"]


def test_the_value_target_mixes_the_result_with_the_search(engine, server):
    batch = replace(server.batch(1, 1), result=torch.tensor([0]), search_value=torch.tensor([-0.6]))
    outputs = begin(engine, None, TINY, {})[0].network(batch.planes, batch.moves)
    outputs = outputs._replace(wdl=torch.tensor([[0.5, 0.25, 0.25]]).log())
    expected = 0.6 * math.log(2) + 0.4 * math.log(4)
    assert measure(outputs, batch, 0.5)["value"].item() == pytest.approx(expected)


def test_a_drawn_game_does_not_shrink_the_value_that_its_searches_found():
    chances = chances_worth(torch.tensor([0.6, 0.6, -1.0, 0.0]), torch.tensor([0.0, 1, 1, 1]))
    expected = torch.tensor([[0.8, 0, 0.2], [0.6, 0.4, 0], [0, 0, 1], [0, 1, 0]])
    assert torch.allclose(chances, expected, atol=1e-6)


def test_the_rate_warms_up_decays_and_cools_down():
    settings = replace(TINY, learning_rate=1.0, warmup_samples=320, decay_samples=100)
    assert learning_rate(settings, 0, 0, 0) == pytest.approx(0.1)
    assert learning_rate(settings, 300, 320, 0.8) == pytest.approx(0.5)
    assert learning_rate(settings, 300, 0, 0) == pytest.approx(0.05)
    assert learning_rate(settings, 300, 320, 1) == pytest.approx(0.05)


def test_orthogonalising_evens_out_singular_values():
    torch.manual_seed(0)
    matrices = torch.randn(2, 8, 72) * torch.logspace(0, -1.5, 8)[:, None]
    assert (torch.linalg.svdvals(orthogonalise(matrices)) - 1).abs().max() < 0.35


@pytest.mark.parametrize("block", ["se", "separable"])
def test_training_carries_on_from_a_checkpoint_as_if_never_stopped(engine, server, block, tmp_path):
    start, settings = begin(engine, None, TINY, {"block": block})
    whole, first = Learner(start, settings, CPU), Learner(start, settings, CPU)
    whole.train(server, 6, steadily)
    first.train(server, 3, steadily)
    (tmp_path / "half").write_bytes(first.checkpoint().encode())
    second = Learner(Checkpoint.load(tmp_path / "half"), settings, CPU)
    second.train(server, 3, steadily)
    assert second.samples == 6 * 32
    assert second.checkpoint().core_hours > Checkpoint.load(tmp_path / "half").core_hours > 0
    torch.testing.assert_close(second.checkpoint().training, whole.checkpoint().training)
    torch.testing.assert_close(*(x.checkpoint().network.state_dict() for x in (second, whole)))


def test_a_step_leaves_weights_whose_products_add_up_in_sixteen_bits(engine, server):
    start, settings = begin(engine, None, TINY, {"block": "separable", "channels": "64"})
    start.network.tower[0].expand.weight.data[:, :32] = 0.9
    learner = Learner(start, settings, CPU)
    learner.train(server, 1, steadily)
    steps = (128 * learner.checkpoint().training["weights/tower.0.expand.weight"]).round().abs()
    first, second = (
        [steps[:, [n for n in vector if n % 4 // 2 == half]].sum(1) for half in (0, 1)]
        for vector in (range(32), range(32, 64))
    )
    assert 500 <= torch.cat(first).min() <= torch.cat(first).max() <= 516
    assert torch.cat(second).mean() < 400


def test_divergence_stops_training(engine, server):
    start, settings = begin(engine, None, TINY, {})
    start.network.wdl.bias.data[0] = math.nan
    with pytest.raises(TrainerError, match="diverged"):
        Learner(start, settings, CPU).train(server, 2, steadily)


def test_the_gpu_preset_takes_steps_on_a_cpu(engine, server):
    start, settings = begin(engine, None, PRESETS["gpu"], {"batch": "4"})
    learner = Learner(start, settings, CPU)
    assert math.isfinite(learner.train(server, 3, steadily).losses["total"])
    assert not torch.equal(learner.checkpoint().network.policy.weight, start.network.policy.weight)


@pytest.mark.parametrize(("version", "block"), [(1, "se"), (2, "separable")])
def test_the_committed_checkpoint_loads_and_trains(server, version, block):
    checkpoint = Checkpoint.load(FIXTURES / f"run-version-{version}/checkpoint.safetensors")
    assert (checkpoint.steps, checkpoint.samples, checkpoint.network.design.block) == (2, 64, block)
    assert (checkpoint.core_hours > 0) == (version > 1)
    learner = Learner(checkpoint, TINY, CPU)
    assert math.isfinite(learner.train(server, 1, steadily).losses["total"])
    assert learner.steps == 3


def test_the_narrow_network_joins_the_family_wider_and_with_its_outputs(engine):
    source = ROOT / "models/narrow.safetensors"
    old = Checkpoint.load(source).network
    start = begin(engine, source, PRESETS["family"], {"channels": "48", "inner": "40"})[0]
    design, planes = start.network.design, (torch.rand(2, 64, 11, 11) < 0.2).float()
    assert (design.size, design.inputs, design.channels, start.samples) == (0, 64, 48, 0)
    for found, wanted in zip(start.network(planes), old(planes[:, :40]), strict=True):
        assert torch.allclose(found, wanted, atol=1e-3)
