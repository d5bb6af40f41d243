"""The one training loop."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from tqdm import trange


def fit(
    network: nn.Module, loss: Callable[[], Tensor], steps: int, learning_rate: float, decay: float
) -> None:
    """`loss` draws a batch and scores it. The network is left in evaluation mode."""
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, steps, pct_start=0.1)
    network.train()
    for _ in trange(steps, desc=type(network).__name__, disable=None):
        optimiser.zero_grad()
        loss().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3)
        optimiser.step()
        schedule.step()
    network.eval()
