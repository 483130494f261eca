"""Writes a network as an ONNX graph.

Naming the nodes ourselves takes milliseconds where tracing and quantising take many seconds, and
it guarantees that an int8 tower stays in integers from end to end. The heads are always float32.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from .model import Block, ConvNorm, Design, Network

Array = NDArray[np.float32]
PLANES = "planes"
"""The name of the input as the tower sees it."""
_MICROSOFT = "com.microsoft"
_WEIGHT_LIMIT = 63
"""Seven bits, so that pairs of products cannot saturate on a processor without VNNI."""


class Observed(NamedTuple):
    """What one of the tower's tensors held, over some real positions."""

    low: float
    high: float
    mean: Array
    """For each channel and square."""


def _array(tensor: Tensor) -> Array:
    return np.ascontiguousarray(tensor.detach().numpy())


class FloatGraph:
    """The tower's operations. Each returns the name of its result, the same in every precision."""

    def __init__(self, *, half: bool = False) -> None:
        self._half = half
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self.tower_tensors: list[str] = []

    def constant(self, value: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(value, f"c{len(self._constants)}"))
        return str(self._constants[-1].name)

    def node(self, kind: str, inputs: Sequence[str], out: str = "", **attributes: Any) -> str:
        out = out or f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [out], name=out, **attributes))
        return out

    def _name(self) -> str:
        self.tower_tensors.append(f"t{len(self.tower_tensors)}")
        return self.tower_tensors[-1]

    def _apply(self, kind: str, inputs: list[str], relu: bool = False, **attributes: Any) -> str:
        if relu:
            return self.node("Relu", [self.node(kind, inputs, **attributes)], self._name())
        return self.node(kind, inputs, self._name(), **attributes)

    def enter(self, x: str) -> str:
        return self.node("Cast", [x], to=TensorProto.FLOAT16) if self._half else x

    def leave(self, x: str) -> str:
        return self.node("Cast", [x], to=TensorProto.FLOAT) if self._half else x

    def conv(self, x: str, weight: Array, bias: Array, *, relu: bool) -> str:
        kind = np.float16 if self._half else np.float32
        inputs = [x, self.constant(weight.astype(kind)), self.constant(bias.astype(kind))]
        return self._apply("Conv", inputs, relu, **_window(weight))

    def add(self, a: str, b: str, *, relu: bool) -> str:
        return self._apply("Add", [a, b], relu)

    def multiply(self, a: str, b: str) -> str:
        return self._apply("Mul", [a, b])

    def sigmoid(self, x: str) -> str:
        return self._apply("Sigmoid", [x])

    def mean(self, x: str) -> str:
        return self._apply("GlobalAveragePool", [x])

    def maximum(self, x: str, size: int) -> str:
        return self._apply("MaxPool", [x], kernel_shape=[size, size], strides=[1, 1])

    def finish(self, design: Design, outputs: Mapping[str, Sequence[int] | None]) -> bytes:
        def tensor(name: str, shape: Sequence[int] | None) -> onnx.ValueInfoProto:
            batched: list[str | int] | None = ["batch", *shape] if shape else None
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, batched)

        graph = helper.make_graph(
            self._nodes,
            "hnefi",
            [tensor("input", [design.inputs, design.size, design.size])],
            [tensor(name, shape) for name, shape in outputs.items()],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17)]
        if any(node.domain == _MICROSOFT for node in self._nodes):
            opsets.append(helper.make_opsetid(_MICROSOFT, 1))
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8, producer_name="hnefi")
        helper.set_model_props(model, {"planes": design.planes, "rules": design.rules})
        return bytes(model.SerializeToString())


class Int8Graph(FloatGraph):
    """Unsigned 8-bit activations. A ReLU is free: its range begins at zero, and results clip."""

    def __init__(self, observed: Mapping[str, Observed]) -> None:
        super().__init__()
        self._observed = observed
        self._scales: dict[str, float] = {}
        self._codes: dict[str, list[str]] = {}

    def _encode(self, name: str, low: float, high: float) -> list[str]:
        """Fix how a tensor is stored; return the names of its scale and its zero point."""
        low, high = min(low, 0.0), max(high, 0.0)
        scale = self._scales[name] = max(high - low, 1e-3) / 255
        zero = np.array(round(-low / scale), np.uint8)
        self._codes[name] = [self.constant(np.array(scale, np.float32)), self.constant(zero)]
        return self._codes[name]

    def _microsoft(self, kind: str, operands: list[str], **attributes: Any) -> str:
        out = self._name()
        inputs = [name for x in operands for name in (x, *self._codes[x])]
        inputs += self._encode(out, *self._observed[out][:2])
        return self.node(kind, inputs, out, domain=_MICROSOFT, **attributes)

    def enter(self, x: str) -> str:
        return self.node("QuantizeLinear", [x, *self._encode(PLANES, 0, 1)], PLANES)

    def leave(self, x: str) -> str:
        return self.node("DequantizeLinear", [x, *self._codes[x]])

    def conv(self, x: str, weight: Array, bias: Array, *, relu: bool) -> str:
        out, scale = self._name(), self._scales[x]
        steps = np.abs(weight).max(axis=(1, 2, 3)) / _WEIGHT_LIMIT
        # A channel with next to no weights must still fit its bias in 32 bits.
        steps = np.maximum(steps, np.abs(bias) / scale / 2**24 + 1e-12).astype(np.float32)
        rounded = np.round(weight / steps[:, None, None, None])
        # Inputs are mostly positive, so rounding shifts each channel's mean. The bias undoes that.
        lost = torch.from_numpy(weight - rounded * steps[:, None, None, None])
        shift = torch.conv2d(torch.from_numpy(self._observed[x].mean), lost, padding="same")
        bias = bias + _array(shift.mean((1, 2)))
        inputs = [
            *(x, *self._codes[x]),
            self.constant(rounded.astype(np.int8)),
            self.constant(steps),
            self.constant(np.zeros(len(steps), np.int8)),
            *self._encode(out, *self._observed[out][:2]),
            self.constant(np.round(bias / (steps * scale)).astype(np.int32)),
        ]
        return self.node("QLinearConv", inputs, out, **_window(weight))

    def add(self, a: str, b: str, *, relu: bool) -> str:
        return self._microsoft("QLinearAdd", [a, b])

    def multiply(self, a: str, b: str) -> str:
        return self._microsoft("QLinearMul", [a, b])

    def sigmoid(self, x: str) -> str:
        return self._microsoft("QLinearSigmoid", [x])

    def mean(self, x: str) -> str:
        return self._microsoft("QLinearGlobalAveragePool", [x], channels_last=0)

    def maximum(self, x: str, size: int) -> str:
        out = super().maximum(x, size)
        self._scales[out], self._codes[out] = self._scales[x], self._codes[x]
        return out


def _window(weight: Array) -> dict[str, list[int]]:
    side = weight.shape[-1]
    return {"kernel_shape": [side, side], "pads": [side // 2] * 4}


def _folded(layer: ConvNorm, gain: float = 1.0) -> tuple[Array, Array]:
    factor, offset = layer.affine()
    return _array(gain * factor[:, None, None, None] * layer.conv.weight), _array(gain * offset)


def _pointwise(layer: nn.Linear, gain: float = 1.0) -> tuple[Array, Array]:
    return _array(gain * layer.weight[:, :, None, None]), _array(layer.bias)


def _block(graph: FloatGraph, block: Block, x: str, size: int) -> str:
    branch = graph.conv(x, *_folded(block.first), relu=block.pooling is None)
    if pooling := block.pooling:
        means = graph.conv(graph.mean(x), *_pointwise(pooling.of_means), relu=False)
        maxima = graph.conv(graph.maximum(x, size), *_pointwise(pooling.of_maxima), relu=False)
        branch = graph.add(branch, graph.add(means, maxima, relu=False), relu=True)
    # The factor 2 of an excitation's gate moves into the convolution before it.
    branch = graph.conv(branch, *_folded(block.second, 2 if block.excitation else 1), relu=False)
    if excitation := block.excitation:
        hidden = graph.conv(graph.mean(branch), *_pointwise(excitation.squeeze, 0.5), relu=True)
        gate = graph.conv(hidden, *_pointwise(excitation.gate), relu=False)
        branch = graph.multiply(branch, graph.sigmoid(gate))
    return graph.add(x, branch, relu=True)


def _tower(graph: FloatGraph, network: Network) -> str:
    x = graph.conv(graph.enter("input"), *_folded(network.stem), relu=True)
    for block in network.tower:
        assert isinstance(block, Block)
        x = _block(graph, block, x, network.design.size)
    return x


@torch.no_grad()
def write_probe(network: Network) -> tuple[bytes, list[str]]:
    """A float32 tower whose outputs are all of its tensors, and their names."""
    graph = FloatGraph()
    _tower(graph, network)
    return graph.finish(network.design, dict.fromkeys(graph.tower_tensors)), graph.tower_tensors


@torch.no_grad()
def write(network: Network, graph: FloatGraph) -> bytes:
    """The whole network, in the precision of `graph`."""

    def linear(x: str, layer: nn.Linear) -> str:
        product = graph.node("MatMul", [x, graph.constant(_array(layer.weight.T))])
        return graph.node("Add", [product, graph.constant(_array(layer.bias))])

    def hidden(x: str, layer: nn.Linear) -> str:
        return graph.node("Relu", [linear(x, layer)])

    design = network.design
    area = design.size**2
    # ONNX Runtime runs an int8 tower with channels last, so there this transposition is free.
    turned = graph.node("Transpose", [graph.leave(_tower(graph, network))], perm=[0, 2, 3, 1])
    shape = graph.constant(np.array([-1, area, design.channels], np.int64))
    squares = graph.node("Reshape", [turned, shape])
    logits = linear(hidden(squares, network.policy_hidden), network.policy)
    graph.node("Flatten", [logits], "policy", axis=1)
    features = hidden(squares, network.value_squares)
    pools = [graph.node(k, [features], axes=[1], keepdims=0) for k in ("ReduceMean", "ReduceMax")]
    summary = hidden(graph.node("Concat", pools, axis=1), network.value_hidden)
    wdl = graph.node("Softmax", [linear(summary, network.wdl)], "wdl", axis=1)
    graph.node("MatMul", [wdl, graph.constant(np.array([[1], [0], [-1]], np.float32))], "value")
    graph.node("Softplus", [linear(summary, network.moves_left)], "moves_left")
    policy = area * network.policy.out_features
    return graph.finish(design, {"policy": [policy], "value": [1], "moves_left": [1], "wdl": [3]})
