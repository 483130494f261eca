"""Where training begins: from nothing, from a checkpoint, or from the starter network."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import onnx
import torch
from google.protobuf.message import DecodeError
from torch import Tensor

from . import TrainerError
from .checkpoint import Checkpoint
from .data import Server
from .designs import build
from .export import run_onnx
from .model import FAMILY, SEPARABLE, Design, Network
from .plain import ConvNorm, PlainNetwork
from .separable import SeparableNetwork
from .settings import DESIGN, Settings

_FILTER_LENGTH = 0.6
_DRAW_LOGIT = -7.0
"""Leaves a draw so little chance that the imported value moves by under 0.0005."""


def design_of(engine: Path, settings: Settings) -> Design:
    with Server(engine, settings.rules, settings.planes) as server:
        tower = (settings.blocks, settings.channels, settings.block)
        shape = (server.size, server.inputs)
        inner = settings.inner or settings.channels if settings.block == SEPARABLE else 0
        return Design(server.rules, settings.planes, *tower, *shape, settings.head, inner)


def begin(
    engine: Path, source: Path | None, preset: Settings, changes: Mapping[str, str]
) -> tuple[Checkpoint, Settings]:
    """The first checkpoint and the settings.

    The source's design outranks the preset's, but for the family's rules and planes.
    """
    old = None
    if source:
        old = import_starter(source) if source.suffix == ".onnx" else Checkpoint.load(source)
        own = ("rules", "planes") if preset.rules == FAMILY else ()
        kept = (name for name in DESIGN if name not in own)
        preset = preset.changed({name: getattr(old.network.design, name) for name in kept})
    settings = preset.changed(changes)
    torch.manual_seed(settings.seed)
    network = build(design_of(engine, settings))
    if old and not _inherit(network, old.network):
        raise TrainerError(
            f"the weights of {source} do not fit this design: it may only gain blocks or "
            "head=ends, or turn plain blocks into another kind; a separable one may also gain "
            "channels and planes. Start FROM=nothing, or teach the design with train-distil"
        )
    if isinstance(network, SeparableNetwork):
        network.amplify(settings.amplify)
    if old is None:
        return Checkpoint(network), settings
    if network.design.rules != old.network.design.rules:
        old = replace(old, samples=0, steps=0)
    return replace(old, network=network, training={}), settings


def _inherit(network: Network, old: Network) -> bool:
    """Make `network` compute what `old` does, if it can. No old channel hears from a new one."""
    may_widen, slots = old.design.block == SEPARABLE, network.state_dict()
    if not network.design.has_planes_of(old.design):
        return False
    for name, weight in old.state_dict().items():
        slot = slots.get(name)
        if slot is None or (slot.shape != weight.shape and not may_widen):
            return False
        if any(have < need for have, need in zip(slot.shape, weight.shape, strict=True)):
            return False
        places = tuple(map(slice, weight.shape))
        slot[places[:1]] = 0
        slot[places] = weight
    return True


def import_starter(path: Path) -> Checkpoint:
    """Read a float32 ONNX file laid out as the starter network is, keeping its outputs."""
    try:
        data = path.read_bytes()
        network = _rebuild(onnx.load_model_from_string(data))
    except (DecodeError, IndexError, KeyError, RuntimeError, ValueError) as error:
        raise _not_a_starter(path) from error
    design = network.design
    shape = (16, design.inputs, design.size, design.size)
    planes = (torch.rand(shape, generator=torch.Generator().manual_seed(0)) < 0.1).float()
    with torch.no_grad():
        ours = network(planes)
    pairs = zip((ours.policy, ours.value, ours.moves_left), run_onnx(data, planes), strict=False)
    if not all(torch.allclose(a, b.view_as(a), rtol=1e-3, atol=2e-3) for a, b in pairs):
        raise _not_a_starter(path)
    return Checkpoint(network, folded=True)


def _not_a_starter(path: Path) -> TrainerError:
    return TrainerError(
        f"{path}: of ONNX files, only the float32 starter network can be trained further; "
        "start from a .safetensors checkpoint"
    )


@torch.no_grad()
def _rebuild(model: onnx.ModelProto) -> PlainNetwork:
    arrays = {t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in model.graph.initializer}
    nodes = [node for node in model.graph.node if node.op_type in ("Conv", "Gemm")]
    layers = [(arrays[node.input[1]], arrays[node.input[2]]) for node in nodes]
    *tower, policy_hidden, policy, value_squares, value_hidden, last = layers
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    channels, inputs = tower[0][0].shape[:2]
    rules, size = metadata.get("rules", "copenhagen11x11"), len(policy[1]) // 4 + 1
    design = Design(rules, metadata["planes"], len(tower) // 2, channels, "plain", size, inputs)
    network = PlainNetwork(design).eval()
    for layer, (weight, bias) in zip(network.convolutions(), tower, strict=True):
        layer.conv.weight.copy_(weight)
        layer.norm.weight.fill_((1 + layer.norm.eps) ** 0.5)
        layer.norm.bias.copy_(bias)
    # Logits of v, nearly minus infinity and -v give the expected result tanh(v).
    weight, bias = last
    signs = torch.tensor([1.0, 0.0, -1.0])
    wdl = (signs[:, None] * weight[0], signs * bias[0] + torch.tensor([0, _DRAW_LOGIT, 0]))
    # The starter pools means only, so the maxima begin with no weight.
    means = value_hidden[0]
    for linear, (weights, biases) in (
        (network.policy_hidden, policy_hidden),
        (network.policy, policy),
        (network.value_squares, value_squares),
        (network.value_hidden, (torch.cat([means, 0 * means], 1), value_hidden[1])),
        (network.wdl, wdl),
        (network.moves_left, (weight[1:], bias[1:])),
    ):
        linear.weight.copy_(weights.flatten(1))
        linear.bias.copy_(biases)
    return network


@torch.no_grad()
def unfold_norms(network: Network, planes: Tensor) -> None:
    """Give each norm the statistics of real positions, without changing what it computes.

    Training divides by each batch's own statistics, which would wreck a network whose norms were
    folded away. The filters are also brought to one length, so that all learn at the same pace.
    """
    measured: dict[torch.nn.Module, tuple[Tensor, Tensor]] = {}

    def record(conv: torch.nn.Module, _: object, output: Tensor) -> None:
        measured[conv] = torch.var_mean(output, (0, 2, 3))

    layers = [module for module in network.modules() if isinstance(module, ConvNorm)]
    hooks = [layer.conv.register_forward_hook(record) for layer in layers]
    network.eval()(planes)
    for layer, hook in zip(layers, hooks, strict=True):
        hook.remove()
        _unfold(layer, *measured[layer.conv])


def _unfold(layer: ConvNorm, variance: Tensor, mean: Tensor) -> None:
    factor, offset = layer.affine()
    lengths = layer.conv.weight.flatten(1).square().sum(1).sqrt()
    stretch = _FILTER_LENGTH / lengths.clamp(min=1e-6)
    layer.conv.weight.mul_(stretch[:, None, None, None])
    norm = layer.norm
    norm.running_mean, norm.running_var = mean * stretch, variance * stretch**2
    norm.weight.copy_(factor / stretch * (norm.running_var + norm.eps).sqrt())
    norm.bias.copy_(offset + factor * mean)
