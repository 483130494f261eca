"""What each head is taught."""

import torch
from torch import Tensor
from torch.nn import functional

from .data import Batch
from .model import PLIES_SCALE, Outputs

WEIGHTS = {
    "policy": 1.0,
    "value": 1.0,
    "moves_left": 0.3,
    "reply": 0.15,
    "ending": 0.15,
    "search_value": 0.5,
    "future": 2.0,
}


def legal_log_policy(logits: Tensor, moves: Tensor) -> Tensor:
    """The log-softmax over each sample's legal moves, in their order; padding gets nothing."""
    return logits.masked_fill(moves < 0, -1e4).log_softmax(1)


def chances_worth(value: Tensor, was_drawn: Tensor) -> Tensor:
    """Chances of a win, a draw and a loss that are worth exactly `value`.

    A search's value already allows for a draw. If a drawn game shrank it again, values would fade
    with each generation, so a draw takes only the room that the value leaves.
    """
    draw = was_drawn * (1 - value.abs())
    return torch.stack([(1 - draw + value) / 2, draw, (1 - draw - value) / 2], 1)


def measure(
    outputs: Outputs, batch: Batch, search_value: float, value_weight: float = 1.0
) -> dict[str, Tensor]:
    """The losses in `WEIGHTS`, their weighted `total`, and three figures that are only reported.

    Each is a mean over the samples that have its target. `search_value` is the share of the
    searches' values in the target of the value head; the rest is the game's result.
    """
    policy = legal_log_policy(outputs.policy, batch.moves[:, 0])
    reply = legal_log_policy(outputs.reply, batch.moves[:, 1])
    shares, reply_shares = batch.shares.unbind(1)
    has_policy, has_result = shares.sum(1) > 0, batch.result >= 0
    has_search = batch.search_value.isfinite()

    result = functional.one_hot(batch.result.clamp(min=0).long(), 3).float()
    searched = batch.search_value.nan_to_num()
    by_search = chances_worth(searched, result[:, 1])
    wdl = result.lerp(by_search, search_value * has_search[:, None].float())
    left = batch.plies_left.nan_to_num() / PLIES_SCALE
    ending = batch.ending.clamp(min=0).long()

    losses = {
        "policy": _mean(_divergence(policy, shares), has_policy),
        "value": _mean(functional.cross_entropy(outputs.wdl, wdl, reduction="none"), has_result),
        "moves_left": _mean(
            functional.smooth_l1_loss(outputs.moves_left, left, reduction="none", beta=0.1),
            batch.plies_left.isfinite(),
        ),
        "reply": _mean(_divergence(reply, reply_shares), reply_shares.sum(1) > 0),
        "ending": _mean(
            functional.cross_entropy(outputs.ending, ending, reduction="none"), batch.ending >= 0
        ),
        "search_value": _mean((outputs.search_value - searched).square(), has_search),
        "future": functional.binary_cross_entropy_with_logits(outputs.future, batch.future),
    }
    weights = WEIGHTS | {"value": value_weight}
    return losses | {
        "total": torch.stack([weights[name] * loss for name, loss in losses.items()]).sum(),
        "best_move": _mean((policy.argmax(1) == shares.argmax(1)).float(), has_policy),
        "value_error": _mean((outputs.value - result[:, 0] + result[:, 2]).square(), has_result),
        "search_error": _mean((outputs.value - searched).square(), has_search),
    }


def _divergence(log_policy: Tensor, shares: Tensor) -> Tensor:
    return (shares.xlogy(shares) - shares * log_policy).sum(1)


def _mean(values: Tensor, present: Tensor) -> Tensor:
    return (values * present).sum() / present.sum().clamp(min=1)
