"""The usable head: a small convolution through time over physical measures."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from otio_filmgpt.tokens.picture_context import usable_inputs
from otio_filmgpt_export.picture.chance import Rng
from otio_filmgpt_export.picture.clips import Clip
from otio_filmgpt_export.picture.fitting import fit

WIDTH = 48
DILATIONS = (1, 2, 4, 1)  # a second each way
BATCH = 24
GOOD_WEIGHT = 1.5  # most raw footage is good, and a wrong rejection also splits a stretch


class UsableHead(nn.Module):
    """Maps inputs [batch, inputs, samples] to log-odds [batch, samples]."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.mean = nn.Buffer(examples.mean(1, keepdim=True))
        self.spread = nn.Buffer(examples.std(1, keepdim=True))
        self.first = nn.Sequential(
            nn.Conv1d(len(examples), 2 * WIDTH, 1), nn.ReLU(), nn.Conv1d(2 * WIDTH, WIDTH, 1)
        )
        self.layers = nn.ModuleList(
            nn.Sequential(nn.ReLU(), nn.Conv1d(WIDTH, WIDTH, 3, 1, gap, gap, padding_mode="replicate"))
            for gap in DILATIONS
        )
        self.last = nn.Sequential(nn.ReLU(), nn.Conv1d(WIDTH, 1, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.first((inputs - self.mean) / self.spread)
        for layer in self.layers:
            hidden = hidden + layer(hidden)
        return self.last(hidden)[:, 0]


def train_usable(rng: Rng, clips: list[Clip], steps: int) -> UsableHead:
    inputs = [usable_inputs(clip.measures) for clip in clips]
    head = UsableHead(torch.from_numpy(np.concatenate(inputs, 1)))
    window = min(len(clip.usable) for clip in clips)
    lengths = np.array([len(clip.usable) for clip in clips])

    def loss() -> Tensor:
        chosen = rng.choice(len(clips), 2 * BATCH, p=lengths / lengths.sum())
        starts = np.clip(
            rng.integers(-window // 2, lengths[chosen] - window // 2), 0, lengths[chosen] - window
        )
        spans = [(index, slice(start, start + window)) for index, start in zip(chosen, starts, strict=True)]
        x = torch.from_numpy(np.stack([inputs[index][:, span] for index, span in spans]))
        y = torch.from_numpy(np.stack([clips[index].usable[span] for index, span in spans]))
        # An offset for each clip stands for other scenes and cameras, so no exact level can be learnt.
        x = x + head.spread * (0.2 * torch.randn(*x.shape[:2], 1) + 0.05 * torch.randn_like(x))
        weight = (1 + (GOOD_WEIGHT - 1) * y).nan_to_num()
        return functional.binary_cross_entropy_with_logits(head(x), y.nan_to_num() * 0.99 + 0.005, weight)

    fit(head, loss, steps, learning_rate=0.004, decay=0.1)
    return head
