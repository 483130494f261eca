"""Replaying a training step on a GPU, where launching its many small kernels would take longest."""

import os
from collections.abc import Callable

import torch
from torch import Tensor

from .data import Batch

_WARM_STEPS = 3
"""Steps that compile and allocate, and so cannot be captured."""
_WIDTH_STEP = 96
"""Lists of moves are padded to a multiple of this, so that one graph serves nearly every batch."""


def is_captured(device: torch.device) -> bool:
    """Whether steps are compiled and captured. The engine obeys the same switch."""
    return device.type == "cuda" and os.environ.get("HNEFI_CUDA_GRAPHS") != "0"


class Captured:
    """Runs `step` as a CUDA graph. It must read only its batch and tensors that stay in place."""

    def __init__(self, step: Callable[[Batch], Tensor]) -> None:
        self._step = step
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self._batch: Batch | None = None
        self._graph: tuple[torch.cuda.CUDAGraph, Tensor] | None = None
        self._runs = 0

    def __call__(self, batch: Batch) -> Tensor:
        width = batch.moves.shape[2]
        if self._batch is None or width > self._batch.moves.shape[2]:
            self._batch = batch.padded(width + -width % _WIDTH_STEP)
            self._graph, self._runs = None, 0
        else:
            arrays = batch.padded(self._batch.moves.shape[2]).arrays()
            for name, array in self._batch.arrays().items():
                array.copy_(arrays[name])
        self._runs += 1
        if self._runs <= _WARM_STEPS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                result = self._step(self._batch)
            torch.cuda.synchronize()
            return result
        if self._graph is None:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                self._graph = graph, self._step(self._batch)
        self._graph[0].replay()
        return self._graph[1]
