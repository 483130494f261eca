"""ONNX files in each precision, checked against the network that they came from."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import torch
from torch import Tensor

from . import TrainerError, plain_writer, separable_writer
from .checkpoint import SUFFIX, Checkpoint
from .data import Batch, Server
from .files import write_atomically
from .graph import PLANES, Array, FloatGraph, Int8Graph, Observed, Precision
from .lines import pick
from .losses import legal_log_policy
from .model import Network
from .plain import PlainNetwork
from .separable import SeparableNetwork

SUFFIXES: dict[Precision, str] = {"float32": ".onnx", "fp16": ".fp16.onnx", "int8": ".int8.onnx"}
_CHUNK = 32


class Drift(NamedTuple):
    """How far an export is from its network, as means over some positions."""

    policy: float
    """The Kullback-Leibler divergence over the legal moves."""
    value: float
    moves_left: float

    def __str__(self) -> str:
        return ", ".join(f"{name} {error:.2g}" for name, error in self._asdict().items())


LIMITS: dict[Precision, Drift] = {
    "float32": Drift(1e-5, 1e-4, 1e-4),
    "fp16": Drift(1e-3, 5e-3, 5e-3),
    "int8": Drift(0.05, 0.05, 0.05),
}


class Strayed(TrainerError):
    """An export does not compute what its network does."""


def open_session(model: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _chunks(planes: Tensor) -> list[Array]:
    return [planes[start : start + _CHUNK].numpy() for start in range(0, len(planes), _CHUNK)]


def run_onnx(model: bytes, planes: Tensor) -> list[Tensor]:
    return run_session(open_session(model), planes)


def run_session(session: Any, planes: Tensor) -> list[Tensor]:
    name = session.get_inputs()[0].name
    parts = [session.run(None, {name: chunk}) for chunk in _chunks(planes)]
    return [torch.from_numpy(np.concatenate(output)) for output in zip(*parts, strict=True)]


def calibrate(network: PlainNetwork, planes: Tensor) -> dict[str, Observed]:
    """Extremes are averaged over groups of positions, so that no one freak sets a range."""
    probe, names = plain_writer.write_probe(network)
    session = open_session(probe)
    groups: dict[str, list[Observed]] = {name: [] for name in (PLANES, *names)}
    for chunk in _chunks(planes):
        tensors = (chunk, *session.run(names, {"input": chunk}))
        for group, tensor in zip(groups.values(), tensors, strict=True):
            group.append(Observed(tensor.min(), tensor.max(), tensor.mean(0)))
    observed = {}
    for name, group in groups.items():
        low, high, mean = (np.mean(figures, axis=0) for figures in zip(*group, strict=True))
        if not np.isfinite(high - low):
            raise Strayed("the network gives numbers that are not finite")
        observed[name] = Observed(float(low), float(high), mean)
    return observed


@torch.no_grad()
def check(model: bytes, precision: Precision, network: Network, batch: Batch) -> Drift:
    """Raise `Strayed` unless `model` is within the limits of its precision."""
    policy, value, moves_left = run_onnx(model, batch.planes)[:3]
    truth = network.eval()(batch.planes, batch.moves)
    moves = batch.moves[:, 0]
    wanted, found = (legal_log_policy(p, moves) for p in (truth.policy, pick(policy, moves)))
    drift = Drift(
        (wanted.exp() * (wanted - found)).sum(1).mean().abs().item(),
        (truth.value - value[:, 0]).abs().mean().item(),
        (truth.moves_left - moves_left[:, 0]).abs().mean().item(),
    )
    limits = LIMITS[precision]
    if not all(error <= limit for error, limit in zip(drift, limits, strict=True)):
        raise Strayed(f"the {precision} export strays by {drift}; the limits are {limits}")
    return drift


def export(
    network: Network, precision: Precision, server: Server, positions: int
) -> tuple[bytes, Drift]:
    """An ONNX file, checked on the server's positions, and calibrated on others if it needs it."""

    def draw(size: int, seed: int) -> Batch:
        return server.batch(size, seed).first_planes(network.design.inputs)

    if isinstance(network, SeparableNetwork):
        model = separable_writer.write(network, precision)
    else:
        assert isinstance(network, PlainNetwork)
        graph = FloatGraph(half=precision == "fp16")
        if precision == "int8":
            graph = Int8Graph(calibrate(network, draw(positions, 1).planes))
        model = plain_writer.write(network, graph)
    return model, check(model, precision, network, draw(positions // 2, 2))


def publish(checkpoint: Checkpoint, server: Server, stem: Path, positions: int = 1024) -> None:
    """Write all three exports and a small checkpoint. If one is refused, none is written."""
    exports = {p: export(checkpoint.network, p, server, positions) for p in SUFFIXES}
    stem.parent.mkdir(parents=True, exist_ok=True)
    for precision, (model, drift) in exports.items():
        path = Path(f"{stem}{SUFFIXES[precision]}")
        write_atomically(path, model)
        print(f"{path}: mean errors {drift}")
    write_atomically(Path(f"{stem}{SUFFIX}"), replace(checkpoint, training={}).encode())
    spent = f"{checkpoint.samples:,} samples, {checkpoint.core_hours:.2f} core-hours"
    print(f"{stem}{SUFFIX}: step {checkpoint.steps:,}, {spent}")
