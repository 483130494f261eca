"""Writes a plain network as an ONNX graph, part for part as `plain` computes it."""

import torch
from torch import nn

from . import lines
from .graph import Array, FloatGraph, array_of
from .plain import Block, ConvNorm, PlainNetwork


def _folded(layer: ConvNorm, gain: float = 1.0) -> tuple[Array, Array]:
    factor, offset = layer.affine()
    return array_of(gain * factor[:, None, None, None] * layer.conv.weight), array_of(gain * offset)


def _pointwise(layer: nn.Linear, gain: float = 1.0) -> tuple[Array, Array]:
    return array_of(gain * layer.weight[:, :, None, None]), array_of(layer.bias)


def _sight(graph: FloatGraph, size: int) -> list[str]:
    """For the ranks and for the files: sample x line x square x square, as in `lines.sight`."""
    bounds = (graph.integers(n) for n in (0, lines.PIECE_PLANES, 1))
    planes = graph.node("Slice", ["input", *bounds])
    pieces = graph.node("ReduceSum", [planes, graph.integers(1)], keepdims=0)
    weight, bias = (graph.constant(array_of(tensor)) for tensor in lines.sight_layer(size))
    tables = []
    for board in (pieces, graph.node("Transpose", [pieces], perm=[0, 2, 1])):
        pairs = graph.node("Add", [graph.node("MatMul", [board, weight]), bias])
        shape = graph.integers(-1, size, size, size)
        table = graph.node("Reshape", [graph.node("Relu", [pairs]), shape])
        tables.append(graph.enter_flags(table, lines.SIGHT_WEIGHT))
    return tables


def _look(graph: FloatGraph, sight: list[str], x: str) -> str:
    """Line by line, which runs twice as fast as one product over all pairs of squares."""
    squares = graph.transpose(x, 0, 2, 3, 1)
    ranks = graph.product(sight[0], squares)
    files = graph.product(sight[1], graph.transpose(squares, 0, 2, 1, 3))
    both = graph.add(ranks, graph.transpose(files, 0, 2, 1, 3), relu=False)
    return graph.transpose(both, 0, 3, 1, 2)


def _block(graph: FloatGraph, block: Block, x: str, size: int, sight: list[str]) -> str:
    hidden = graph.conv(x, *_folded(block.first), relu=block.pooling is None)
    if pooling := block.pooling:
        means = graph.conv(graph.mean(x), *_pointwise(pooling.of_means), relu=False)
        maxima = graph.conv(graph.maximum(x, size), *_pointwise(pooling.of_maxima), relu=False)
        hidden = graph.add(hidden, graph.add(means, maxima, relu=False), relu=True)
    # The factor 2 of an excitation's gate moves into the convolution before it.
    branch = graph.conv(hidden, *_folded(block.second, 2 if block.excitation else 1), relu=False)
    if block.seen:
        seen = graph.conv(_look(graph, sight, hidden), *_folded(block.seen), relu=False)
        branch = graph.add(branch, seen, relu=False)
    if excitation := block.excitation:
        hidden = graph.conv(graph.mean(branch), *_pointwise(excitation.squeeze, 0.5), relu=True)
        gate = graph.conv(hidden, *_pointwise(excitation.gate), relu=False)
        branch = graph.multiply(branch, graph.sigmoid(gate))
    return graph.add(x, branch, relu=True)


def _tower(graph: FloatGraph, network: PlainNetwork) -> str:
    x = graph.conv(graph.enter("input"), *_folded(network.stem), relu=True)
    size = network.design.size
    sight = _sight(graph, size) if network.design.block == "sight" else []
    for block in network.tower:
        assert isinstance(block, Block)
        x = _block(graph, block, x, size, sight)
    return x


@torch.no_grad()
def write_probe(network: PlainNetwork) -> tuple[bytes, list[str]]:
    """A float32 tower whose outputs are all of its tensors, and their names."""
    graph = FloatGraph()
    _tower(graph, network)
    model = graph.finish(network.design, dict.fromkeys(graph.tower_tensors))
    return model.SerializeToString(), graph.tower_tensors


@torch.no_grad()
def write(network: PlainNetwork, graph: FloatGraph) -> bytes:
    """The whole network, in the precision of `graph`."""

    def linear(x: str, layer: nn.Linear) -> str:
        product = graph.node("MatMul", [x, graph.constant(array_of(layer.weight.T))])
        return graph.node("Add", [product, graph.constant(array_of(layer.bias))])

    def hidden(x: str, layer: nn.Linear) -> str:
        return graph.node("Relu", [linear(x, layer)])

    design = network.design
    area = design.size**2
    # ONNX Runtime runs an int8 tower with channels last, so there this transposition is free.
    turned = graph.node("Transpose", [graph.leave(_tower(graph, network))], perm=[0, 2, 3, 1])
    squares = graph.node("Reshape", [turned, graph.integers(-1, area, design.channels)])
    moves = hidden(squares, network.policy_hidden)
    if network.policy_arrival:
        logits, scores = (
            graph.node("Flatten", [linear(moves, layer)], axis=1)
            for layer in (network.policy, network.policy_arrival)
        )
        # A plain Gather needs no row of places for each sample, but takes ten times as long.
        row = graph.constant(lines.arrivals(design.size)[None].int().numpy())
        places = graph.node("Expand", [row, graph.node("Shape", [logits])])
        arrivals = graph.node("GatherElements", [scores, places], axis=1)
        graph.node("Add", [logits, arrivals], "policy")
    else:
        graph.node("Flatten", [linear(moves, network.policy)], "policy", axis=1)
    features = hidden(squares, network.value_squares)
    pools = [graph.node(k, [features], axes=[1], keepdims=0) for k in ("ReduceMean", "ReduceMax")]
    summary = hidden(graph.node("Concat", pools, axis=1), network.value_hidden)
    model = graph.conclude(
        design, linear(summary, network.wdl), linear(summary, network.moves_left)
    )
    return bytes(model.SerializeToString())
