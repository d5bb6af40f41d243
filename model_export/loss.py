"""The paper's cut-weighted cross-entropy (equations 2 and 3)."""

import torch
from torch import Tensor

from otio_filmgpt.model.vocabulary import CUT

PADDING = -1


def cut_weights(targets: Tensor, cut_weight: int) -> Tensor:
    """Equation 3 for targets [B, T]: `cut_weight` at a cut, one less for each token since, at least 1."""
    at = torch.arange(targets.shape[1], device=targets.device)
    last_cut = torch.where(targets == CUT, at, -cut_weight).cummax(dim=1).values
    return (cut_weight - (at - last_cut)).clamp(min=1) * (targets != PADDING)


def token_losses(logits: Tensor, targets: Tensor, unknown: Tensor) -> Tensor:
    """Cross-entropy [B, T] in nats. A target among the `unknown` ids says only that no cut came."""
    log_probs = logits.float().log_softmax(dim=-1)
    named = log_probs.gather(-1, targets.clamp(min=0)[..., None])[..., 0]
    not_cut = torch.log(-torch.expm1(log_probs[..., CUT].clamp(max=-1e-6)))
    return -torch.where(torch.isin(targets, unknown), not_cut, named)


def cut_weighted_loss(logits: Tensor, targets: Tensor, unknown: Tensor, cut_weight: int) -> Tensor:
    """Equation 2, averaged by weight."""
    weights = cut_weights(targets, cut_weight)
    return (weights * token_losses(logits, targets, unknown)).sum() / weights.sum()
