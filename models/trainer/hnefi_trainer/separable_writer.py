"""Writes a separable network as an ONNX graph, part for part as `separable` computes it.

The int8 file differs from the float32 one only in holding its dense weights as bytes, and in its
signature. The fp16 file is laid out to start quickly on a GPU.
The engine's kernels find its weights by name: see `src/net/backends/native/weights.rs`.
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
    def __init__(self, precision: Precision, size: int) -> None:
        super().__init__(half=precision == "fp16")
        self._size = size
        self._kind = np.float16 if precision == "fp16" else np.float32
        self._has_bytes = precision == "int8"

    def numbers(self, values: Tensor | float, name: str = "") -> str:
        return self.constant(torch.as_tensor(values).numpy().astype(self._kind), name)

    def clip(self, x: str, top: float) -> str:
        return self.node("Clip", [x, self.numbers(0), self.numbers(top)])

    def convolve(self, x: str, name: str, weight: Tensor, bias: Tensor, **window: Any) -> str:
        constants = self.numbers(weight.detach(), f"{name}.weight"), self._bias(name, bias)
        return self.node("Conv", [x, *constants], kernel_shape=weight.shape[2:], **window)

    def pointwise(self, x: str, name: str, weight: Tensor, bias: Tensor) -> str:
        """A 1x1 convolution. In fp16 it is a product of matrices, which cuDNN need not plan."""
        if self._kind is not np.float16:
            return self.convolve(x, name, weight[:, :, None, None], bias)
        squares = self.node("Transpose", [x], perm=[0, 2, 3, 1])
        product = self.node("MatMul", [squares, self.numbers(weight.detach().T, f"{name}.weight")])
        biased = self.node("Add", [product, self._bias(name, bias)])
        return self.node("Transpose", [biased], perm=[0, 3, 1, 2])

    def depthwise(self, x: str, name: str, window: Tensor, bias: Tensor) -> str:
        """In fp16 it is a full convolution with zeros off its diagonal, which a runtime fills in.

        cuDNN compiles a kernel for each grouped one in each session, a fifth of a second at a time.
        """
        window, pads = window.view(-1, 1, 3, 3), [1] * 4
        if self._kind is not np.float16:
            return self.convolve(x, name, window, bias, group=len(window), pads=pads)
        diagonal = self.constant(array_of(torch.eye(len(window))[:, :, None, None]))
        full = self.node("Mul", [self.constant(array_of(window), f"{name}.weight"), diagonal])
        weight = self.node("Cast", [full], to=onnx.TensorProto.FLOAT16)
        return self.node(
            "Conv", [x, weight, self._bias(name, bias)], kernel_shape=[3, 3], pads=pads
        )

    def _bias(self, name: str, bias: Tensor) -> str:
        return self.numbers(bias.detach(), f"{name}.bias")

    def dense(self, x: str, name: str, layer: Dense, gain: float = 1.0) -> str:
        """`layer` of `gain` times `x`."""
        x, weight = self.clip(x, INPUT_TOP / gain), round_weights(layer.weight)
        if not self._has_bytes:
            return self.pointwise(x, name, gain * weight, layer.bias)
        steps = self.constant(
            array_of(WEIGHT_STEPS * weight[:, :, None, None]).round().astype(np.int8),
            f"{name}.weight",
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

    def side(self) -> str:
        """The board's, as a scalar."""
        if self._size:
            return self.constant(np.array(self._size, np.int64))
        return self.node("Gather", [self.node("Shape", ["input"]), self.constant(np.array(3))])

    def line_means(self, x: str, axis: int) -> str:
        if not self._size:
            return self.node("ReduceMean", [x], axes=[axis])
        shape = [self._size if axis == other else 1 for other in (2, 3)]
        return self.node("AveragePool", [x], kernel_shape=shape, strides=[1, 1])

    def part(self, x: str, start: int, end: int) -> str:
        """Some channels."""
        return self.node("Slice", [x, *(self.integers(n) for n in (start, end, 1))])


def _block(graph: _Graph, name: str, block: Block, x: str) -> str:
    hidden = graph.clip(graph.dense(x, f"{name}.expand", block.expand), HIDDEN_TOP)
    near = graph.depthwise(hidden, f"{name}.window", block.window, block.bias)
    far = [
        graph.dense(graph.line_means(hidden, axis), f"{name}.{part}", layer, LINE_GAIN)
        for part, layer, axis in (("ranks", block.ranks, 3), ("files", block.files, 2))
    ]
    mixed = graph.node("Add", [near, graph.node("Add", far)])
    return graph.node("Add", [x, graph.dense(mixed, f"{name}.project", block.project, MIXED_GAIN)])


def _policy(graph: _Graph, pairs: str) -> None:
    """Multiplies out every pair of squares on each line, and picks the policy from those."""
    products, width = [], 2 * MOVE_CHANNELS
    side = graph.side()
    length = graph.node("Reshape", [side, graph.integers(1)])
    shape = graph.node("Concat", [graph.integers(-1, 2, MOVE_CHANNELS), length, length], axis=0)
    for axis, (line, along) in enumerate(((4, 3), (3, 4))):
        ends = []
        for end, order in enumerate(((along, 2), (2, along))):
            start = (2 * end + axis) * width
            vectors = graph.node("Reshape", [graph.part(pairs, start, start + width), shape])
            ends.append(graph.node("Transpose", [vectors], perm=[0, 1, line, *order]))
        products.append(graph.node("Flatten", [graph.node("MatMul", ends)], axis=1))
    logits = graph.leave(graph.node("Concat", products, axis=1))
    graph.node("Gather", [logits, _places(graph, side)], "policy", axis=1)


def _places(graph: _Graph, side: str) -> str:
    """Each move's place among the products. A runtime works it out once it knows the board."""
    zero, one = (graph.constant(np.array(number, np.int64)) for number in (0, 1))

    def counting(start: str, *shape: int) -> str:
        numbers = graph.node("Range", [start, side, one])
        return graph.node("Reshape", [numbers, graph.integers(*shape)])

    def by_direction(*numbers: int) -> str:
        return graph.constant(np.array(numbers, np.int64)[:, None])

    def multiply_add(a: str, b: str, c: str) -> str:
        return graph.node("Add", [graph.node("Mul", [a, b]), c])

    rank, file, distance = counting(zero, -1, 1, 1, 1), counting(zero, -1, 1, 1), counting(one, -1)
    is_vertical = by_direction(1, 1, 0, 0)
    line, along = (
        multiply_add(is_vertical, graph.node("Sub", [if_vertical, otherwise]), otherwise)
        for if_vertical, otherwise in ((file, rank), (rank, file))
    )
    # A move off the board is never legal, and may have any place.
    end = multiply_add(by_direction(-1, 1, -1, 1), distance, along)
    end = graph.node("Min", [graph.node("Max", [end, zero]), graph.node("Sub", [side, one])])
    places = by_direction(*range(lines.DIRECTIONS))
    for digit in (line, along, end):
        places = multiply_add(places, side, digit)
    flat = graph.node("Reshape", [places, graph.integers(-1)])
    return graph.node("Cast", [flat], to=onnx.TensorProto.INT32)


@torch.no_grad()
def write(network: SeparableNetwork, precision: Precision) -> bytes:
    design, stem = network.design, network.stem
    graph = _Graph(precision, design.size)
    x = graph.pointwise(graph.enter("input"), "stem", stem.weight, stem.bias)
    for number, block in enumerate(network.tower):
        assert isinstance(block, Block)
        x = _block(graph, f"tower.{number}", block, x)
    _policy(graph, graph.dense(x, "policy", network.policy))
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
