"""The usable head: small convolutions through time over physical measures."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from otio_filmgpt.analysis.picture.picture_context import input_groups, usable_inputs
from otio_filmgpt_export.picture.camera import BAD_MOVES
from otio_filmgpt_export.picture.chance import Rng
from otio_filmgpt_export.picture.clips import SHORTEST, Clip
from otio_filmgpt_export.picture.fitting import fit

DILATIONS = (1, 2, 4, 1)  # a second each way
BATCH = 48
GOOD_WEIGHT = 1.5  # most raw footage is good, and a wrong rejection also splits a stretch
# The junk that each group of inputs answers for.
SPECIALITIES = (BAD_MOVES, ("focus", "exposure", "ramp", "cap", "cover", "signal", "floor"), ("frozen",))


class Judge(nn.Module):
    """Maps inputs [batch, inputs, samples] to log-odds [batch, samples]."""

    def __init__(self, inputs: int, width: int, jitter: float) -> None:
        super().__init__()
        self.jitter = jitter
        self.first = nn.Sequential(nn.Conv1d(inputs, 2 * width, 1), nn.ReLU(), nn.Conv1d(2 * width, width, 1))
        self.layers = nn.ModuleList(
            nn.Sequential(nn.ReLU(), nn.Conv1d(width, width, 3, 1, gap, gap, padding_mode="replicate"))
            for gap in DILATIONS
        )
        self.last = nn.Sequential(nn.ReLU(), nn.Conv1d(width, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        if self.training:  # an offset for each clip stands for other scenes and cameras
            x = x + self.jitter * torch.randn(*x.shape[:2], 1) + 0.05 * torch.randn_like(x)
        hidden = self.first(x)
        for layer in self.layers:
            hidden = hidden + layer(hidden)
        return self.last(hidden)[:, 0]


class UsableHead(nn.Module):
    """The mean of a judge that sees everything, and the harshest of three that see one group of inputs each.

    The three cannot tie a fault to the look of the scenes that it was made from.
    """

    def __init__(self, clips: list[Clip]) -> None:
        super().__init__()
        examples = torch.from_numpy(np.hstack([usable_inputs(clip.measures) for clip in clips]))
        self.mean = nn.Buffer(examples.mean(1, keepdim=True))
        self.spread = nn.Buffer(examples.std(1, keepdim=True) + 1e-3)
        self.sizes = [len(group) for group in input_groups(clips[0].measures)]
        self.general = Judge(len(examples), width=40, jitter=0.35)
        self.specialists = nn.ModuleList(Judge(size, width=24, jitter=0.2) for size in self.sizes)

    def verdicts(self, inputs: Tensor) -> Tensor:
        """[batch, judges, samples], the general judge first."""
        x = (inputs - self.mean) / self.spread
        special = [
            judge(group) for judge, group in zip(self.specialists, x.split(self.sizes, 1), strict=True)
        ]
        return torch.stack([self.general(x), *special], 1)

    def forward(self, inputs: Tensor) -> Tensor:
        verdicts = self.verdicts(inputs)
        return (verdicts[:, 0] + verdicts[:, 1:].amin(1)) / 2


def _targets(clip: Clip) -> np.ndarray:
    """[judges, samples]; a specialist is not told about the others' junk."""
    own = [(clip.usable == 1) | np.isin(clip.kinds, kinds) for kinds in SPECIALITIES]
    return np.vstack([clip.usable, np.where(own, clip.usable, np.float32("nan"))])


def train_usable(rng: Rng, clips: list[Clip], steps: int) -> UsableHead:
    head = UsableHead(clips)
    inputs, targets = [usable_inputs(clip.measures) for clip in clips], [_targets(clip) for clip in clips]
    lengths = np.array([len(clip.usable) for clip in clips])

    def loss() -> Tensor:
        chosen = rng.choice(len(clips), BATCH, p=lengths / lengths.sum())
        starts = np.clip(rng.integers(lengths[chosen]) - SHORTEST // 2, 0, lengths[chosen] - SHORTEST)
        windows = list(zip(chosen, starts, strict=True))
        x, y = (
            torch.from_numpy(
                np.stack([arrays[index][:, start : start + SHORTEST] for index, start in windows])
            )
            for arrays in (inputs, targets)
        )
        weight = (1 + (GOOD_WEIGHT - 1) * y).nan_to_num()
        return functional.binary_cross_entropy_with_logits(
            head.verdicts(x), y.nan_to_num() * 0.99 + 0.005, weight
        )

    fit(head, loss, steps, learning_rate=0.004, decay=0.1)
    return head
