"""Writes a separable network as an ONNX graph, part for part as `separable` computes it.

The int8 file differs from the float32 one only in holding its dense weights as bytes, and in its
signature. The engine's kernels find its weights by name: see `src/net/backends/native/weights.rs`.
"""

import hashlib
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from . import lines
from .graph import FloatGraph, Precision, array_of
from .separable import (
    HIDDEN_TOP,
    INPUT_TOP,
    LINE_GAIN,
    MIXED_GAIN,
    MOVE_CHANNELS,
    WEIGHT_STEPS,
    Block,
    Dense,
    SeparableNetwork,
    round_weights,
)

_KERNELS = "separable-1"


class _Graph(FloatGraph):
    def __init__(self, precision: Precision) -> None:
        super().__init__(half=precision == "fp16")
        self._kind = np.float16 if precision == "fp16" else np.float32
        self._has_bytes = precision == "int8"

    def numbers(self, values: Tensor | float, name: str = "") -> str:
        return self.constant(torch.as_tensor(values).numpy().astype(self._kind), name)

    def clip(self, x: str, top: float) -> str:
        return self.node("Clip", [x, self.numbers(0), self.numbers(top)])

    def convolve(self, x: str, name: str, weight: Tensor, bias: Tensor, **window: Any) -> str:
        constants = self.numbers(weight.detach(), f"{name}.weight"), self._bias(name, bias)
        return self.node("Conv", [x, *constants], kernel_shape=weight.shape[2:], **window)

    def _bias(self, name: str, bias: Tensor) -> str:
        return self.numbers(bias.detach(), f"{name}.bias")

    def dense(self, x: str, name: str, layer: Dense, gain: float = 1.0) -> str:
        """`layer` of `gain` times `x`."""
        x, weight = self.clip(x, INPUT_TOP / gain), round_weights(layer.weight)[:, :, None, None]
        if not self._has_bytes:
            return self.convolve(x, name, gain * weight, layer.bias)
        steps = self.constant(
            array_of(WEIGHT_STEPS * weight).round().astype(np.int8), f"{name}.weight"
        )
        floats = self.node("Cast", [steps], to=onnx.TensorProto.FLOAT)
        scaled = self.node("Mul", [floats, self.numbers(gain / WEIGHT_STEPS)])
        return self.node("Conv", [x, scaled, self._bias(name, layer.bias)], kernel_shape=[1, 1])

    def linear(self, x: str, name: str, *layers: nn.Linear) -> str:
        """The layers' outputs side by side, always in float32."""
        weight = array_of(torch.cat([layer.weight for layer in layers]).T)
        bias = array_of(torch.cat([layer.bias for layer in layers]))
        constants = self.constant(weight, f"{name}.weight"), self.constant(bias, f"{name}.bias")
        return self.node("Gemm", [x, *constants])

    def part(self, x: str, start: int, end: int) -> str:
        """Some channels."""
        return self.node("Slice", [x, *(self.integers(n) for n in (start, end, 1))])


def _block(graph: _Graph, name: str, block: Block, x: str, size: int) -> str:
    hidden = graph.clip(graph.dense(x, f"{name}.expand", block.expand), HIDDEN_TOP)
    window = block.window.view(-1, 1, 3, 3)
    near = graph.convolve(
        hidden, f"{name}.window", window, block.bias, group=len(window), pads=[1] * 4
    )
    far = [
        graph.dense(
            graph.node("AveragePool", [hidden], kernel_shape=shape, strides=[1, 1]),
            f"{name}.{part}",
            layer,
            LINE_GAIN,
        )
        for part, layer, shape in (
            ("ranks", block.ranks, [1, size]),
            ("files", block.files, [size, 1]),
        )
    ]
    mixed = graph.node("Add", [near, graph.node("Add", far)])
    return graph.node("Add", [x, graph.dense(mixed, f"{name}.project", block.project, MIXED_GAIN)])


def _policy(graph: _Graph, pairs: str, size: int) -> None:
    """Multiplies out every pair of squares on each line, and picks the policy from those."""
    products, width = [], 2 * MOVE_CHANNELS
    for axis, (line, along) in enumerate(((4, 3), (3, 4))):
        shape = graph.integers(-1, 2, MOVE_CHANNELS, size, size)
        ends = []
        for end, order in enumerate(((along, 2), (2, along))):
            start = (2 * end + axis) * width
            vectors = graph.node("Reshape", [graph.part(pairs, start, start + width), shape])
            ends.append(graph.node("Transpose", [vectors], perm=[0, 1, line, *order]))
        products.append(graph.node("Flatten", [graph.node("MatMul", ends)], axis=1))
    logits = graph.leave(graph.node("Concat", products, axis=1))

    arrivals = lines.arrivals(size).numpy()
    origins, direction = np.divmod(np.arange(len(arrivals)) // (size - 1), lines.DIRECTIONS)
    rank, file = np.divmod(origins, size)
    to_rank, to_file = np.divmod(arrivals // lines.DIRECTIONS, size)
    place = np.where(direction < 2, (file, rank, to_rank), (rank, file, to_file))
    places = np.ravel_multi_index((direction, *place), (lines.DIRECTIONS, size, size, size))
    graph.node("Gather", [logits, graph.constant(places.astype(np.int32))], "policy", axis=1)


@torch.no_grad()
def write(network: SeparableNetwork, precision: Precision) -> bytes:
    graph, design, stem = _Graph(precision), network.design, network.stem
    x = graph.convolve(graph.enter("input"), "stem", stem.weight[:, :, None, None], stem.bias)
    for number, block in enumerate(network.tower):
        assert isinstance(block, Block)
        x = _block(graph, f"tower.{number}", block, x, design.size)
    _policy(graph, graph.dense(x, "policy", network.policy), design.size)
    features = graph.clip(graph.dense(x, "value_squares", network.value_squares), HIDDEN_TOP)
    pools = (graph.mean(features), graph.maximum(features, design.size))
    pooled = graph.node("Concat", [graph.node("Flatten", [pool], axis=1) for pool in pools], axis=1)
    hidden = graph.linear(graph.leave(pooled), "value_hidden", network.value_hidden)
    outputs = graph.linear(
        graph.node("Relu", [hidden]), "value_outputs", network.wdl, network.moves_left
    )
    model = graph.conclude(design, graph.part(outputs, 0, 3), graph.part(outputs, 3, 4))
    if precision == "int8":
        checksum = hashlib.sha256(model.graph.SerializeToString()).hexdigest()
        model.metadata_props.add(key="kernels", value=f"{_KERNELS} {checksum}")
    return bytes(model.SerializeToString())
