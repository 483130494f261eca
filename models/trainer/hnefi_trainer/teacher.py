"""Distillation: a trained network says what the positions of some games are worth."""

import copy
from dataclasses import replace

import torch
from torch import Tensor

from . import TrainerError, lines
from .data import Batch, Server
from .export import export, open_session, run_session
from .losses import legal_log_policy
from .model import PLIES_SCALE, Design, Network
from .steps import is_captured


class Teacher:
    """Called with a batch, it replaces the targets of the heads that play.

    Its value stands in for the searches'. On a CPU it runs as its int8 export, which is several
    times as fast as PyTorch.
    """

    def __init__(
        self, network: Network, student: Design, server: Server, device: torch.device
    ) -> None:
        design = self._design = network.design
        if design.size not in (0, student.size) or not student.has_planes_of(design):
            raise TrainerError(
                f"the student must have the teacher's {design.size}x{design.size} board, and "
                f"planes that begin with the teacher's, {design.planes}"
            )
        self._network, self._session = copy.deepcopy(network).to(device).eval(), None
        if device.type == "cpu":
            self._session = open_session(export(network, "int8", server, 1024)[0])
        if is_captured(device):
            self._network.to(memory_format=torch.channels_last).compile_parts()

    @torch.no_grad()
    def __call__(self, batch: Batch) -> Batch:
        policy, value, moves_left = self._judge(batch.first_planes(self._design.inputs))
        shares = legal_log_policy(policy, batch.moves[:, 0]).exp()
        return replace(
            batch,
            shares=torch.stack([shares, batch.shares[:, 1]], 1),
            search_value=value,
            plies_left=PLIES_SCALE * moves_left,
        )

    def _judge(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        if self._session:
            policy, value, moves_left = run_session(self._session, batch.planes)[:3]
            return lines.pick(policy, batch.moves[:, 0]), value[:, 0], moves_left[:, 0]
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
            outputs = self._network(batch.planes, batch.moves)
        return outputs.policy, outputs.value, outputs.moves_left
