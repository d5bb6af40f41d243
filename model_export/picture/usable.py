"""The usable head: small convolutions through time over physical measures."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from otio_filmgpt.analysis.picture.glance import HELD_STEPS, held
from otio_filmgpt.analysis.picture.picture_context import input_groups, usable_inputs
from otio_filmgpt.analysis.picture.picture_measures import SAMPLES_PER_STEP
from otio_filmgpt.analysis.picture.steps import STEP, unpacked
from otio_filmgpt.core.arrays import runs
from otio_filmgpt_export.picture.camera import BAD_MOVES
from otio_filmgpt_export.picture.chance import Rng, pick
from otio_filmgpt_export.picture.clips import Clip
from otio_filmgpt_export.picture.fitting import fit

DILATIONS = (1, 2, 4, 8, 1)  # two seconds each way
WINDOWS, BATCH_SAMPLES = (12, 24, 32, 32, 48, 48), 1280  # in samples
_LOOPED_STEPS = 16
GOOD_WEIGHT = 1.75  # most raw footage is good, and a wrong rejection also splits a stretch
# Training shows many good pictures that look spoiled, so that judge is lenient. Under this, it vetoes.
SPOILED_LOG_ODDS = 1.5
NO_SLATE_LOG_ODDS = -5.0  # it has no veto over anything like a slate, since it takes any held board for one
# The junk that each group of inputs answers for.
SPOILED = ("focus", "exposure", "ramp", "cap", "cover", "hand", "drift", "slate", "signal", "floor")
SPECIALITIES = (BAD_MOVES, SPOILED, ("frozen",))
Example = tuple[np.ndarray, np.ndarray]  # inputs [inputs, samples] and targets [judges, samples]


class Judge(nn.Module):
    """Maps inputs [batch, inputs, samples] to log-odds [batch, samples]."""

    def __init__(self, inputs: int, width: int, jitter: float, dropout: float) -> None:
        super().__init__()
        self.jitter, self.dropout = jitter, nn.Dropout1d(dropout)
        self.first = nn.Sequential(nn.Conv1d(inputs, 2 * width, 1), nn.ReLU(), nn.Conv1d(2 * width, width, 1))
        self.layers = nn.ModuleList(
            nn.Sequential(nn.ReLU(), nn.Conv1d(width, width, 3, 1, gap, gap, padding_mode="replicate"))
            for gap in DILATIONS
        )
        self.last = nn.Sequential(nn.ReLU(), nn.Conv1d(width, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        if self.training:  # an offset for each clip stands for other scenes and cameras
            x = x + self.jitter * torch.randn(*x.shape[:2], 1) + 0.05 * torch.randn_like(x)
        hidden = self.first(self.dropout(x))
        for layer in self.layers:
            hidden = hidden + layer(hidden)
        return self.last(hidden)[:, 0]


class UsableHead(nn.Module):
    """The mean of a judge that sees everything, and the harshest of three that see one group of inputs each.

    The three cannot tie a fault to the look of the scenes that it was made from.
    """

    def __init__(self, examples: Tensor, sizes: list[int]) -> None:
        """`sizes` counts the inputs of each group. The judge of a spoiled picture sees the last one too."""
        super().__init__()
        self.mean = nn.Buffer(examples.mean(1, keepdim=True))
        self.spread = nn.Buffer(examples.std(1, keepdim=True) + 1e-3)
        self.sizes = sizes
        self.general = Judge(len(examples), width=40, jitter=0.35, dropout=0.1)
        # A frozen picture differs from a quiet one in few inputs, so its judge is never denied any.
        kinds = (sizes[0], 0.05), (sizes[1] + sizes[3], 0.1), (sizes[2], 0.0)
        self.specialists = nn.ModuleList(Judge(size, 24, 0.2, dropout) for size, dropout in kinds)

    def verdicts(self, inputs: Tensor) -> Tensor:
        """[batch, judges, samples], the general judge first."""
        x = (inputs - self.mean) / self.spread
        shaken, spoiled, frozen, setting = x.split(self.sizes, 1)
        groups = shaken, torch.cat([spoiled, setting], 1), frozen
        special = [judge(group) for judge, group in zip(self.specialists, groups, strict=True)]
        return torch.stack([self.general(x), *special], 1)

    def forward(self, inputs: Tensor) -> Tensor:
        verdicts = self.verdicts(inputs)
        agreed = (verdicts[:, 0] + verdicts[:, 1:].amin(1)) / 2
        veto = 2 * (verdicts[:, 2] - SPOILED_LOG_ODDS).clamp(min=-1)
        slate = inputs[:, sum(self.sizes[:3]) + 1]
        return torch.where(slate < NO_SLATE_LOG_ODDS, torch.minimum(agreed, veto), agreed)


def _targets(clip: Clip) -> np.ndarray:
    """[judges, samples]; a specialist is not told about the others' junk."""
    own = [(clip.usable == 1) | np.isin(clip.kinds, kinds) for kinds in SPECIALITIES]
    return np.vstack([clip.usable, np.where(own, clip.usable, np.float32("nan"))])


def _whole_steps(clip: Clip) -> np.ndarray:
    return np.frombuffer(clip.steps, STEP, len(clip.usable) // SAMPLES_PER_STEP)


def _examples(rng: Rng, clip: Clip, other: Clip) -> Iterator[Example]:
    """The clip as a take, and at times as the engine also meets one: amid more, in part or at a glance."""
    steps, targets = _whole_steps(clip), _targets(clip)
    yield usable_inputs(*unpacked(clip.steps)), targets
    if rng.random() < 0.3:
        among = np.concatenate([steps[::2], _whole_steps(other)])
        yield usable_inputs(*unpacked(clip.steps), among), targets
    # Junk that fills a take has nothing good to differ from. Hands and ramps show only by that difference.
    plain = (clip.usable == 0) & ~np.isin(clip.kinds, ("hand", "ramp"))
    for start, end in runs(plain[: len(steps) * SAMPLES_PER_STEP].reshape(len(steps), -1).min(1)):
        if end - start > 3 and rng.random() < 0.5:
            looped = np.resize(np.arange(start + 1, end), _LOOPED_STEPS)
            samples = (looped[:, None] * SAMPLES_PER_STEP + np.arange(SAMPLES_PER_STEP)).ravel()
            yield usable_inputs(*unpacked(steps[looped].tobytes())), targets[:, samples]
    if rng.random() < 0.25:
        chosen = rng.integers(len(steps), size=4)
        last = chosen * SAMPLES_PER_STEP + SAMPLES_PER_STEP - 1
        # A lone step cannot show that it is frozen, and the steps that are held have no edges to learn from.
        glanced = np.where(clip.kinds[last] == "frozen", np.float32("nan"), targets[:, last])
        inputs = usable_inputs(held(steps["measures"][chosen]), steps["reading"][chosen].repeat(HELD_STEPS))
        yield inputs, glanced.repeat(HELD_STEPS * SAMPLES_PER_STEP, 1)


def train_usable(rng: Rng, clips: list[Clip], steps: int) -> UsableHead:
    inputs, targets = zip(
        *(each for clip in clips for each in _examples(rng, clip, pick(rng, clips))), strict=True
    )
    sizes = [len(group) for group in input_groups(*unpacked(clips[0].steps))]
    head = UsableHead(torch.from_numpy(np.hstack(inputs)), sizes)
    lengths = np.array([each.shape[1] for each in inputs])

    def loss() -> Tensor:
        window = pick(rng, WINDOWS)
        chances = lengths * (lengths >= window)
        chosen = rng.choice(len(lengths), BATCH_SAMPLES // window, p=chances / chances.sum())
        starts = np.clip(rng.integers(lengths[chosen]) - window // 2, 0, lengths[chosen] - window)
        windows = list(zip(chosen, starts, strict=True))
        x, y = (
            torch.from_numpy(np.stack([arrays[index][:, start : start + window] for index, start in windows]))
            for arrays in (inputs, targets)
        )
        weight = (1 + (GOOD_WEIGHT - 1) * y).nan_to_num()
        return functional.binary_cross_entropy_with_logits(
            head.verdicts(x), y.nan_to_num() * 0.99 + 0.005, weight
        )

    fit(head, loss, steps, learning_rate=0.004, decay=0.1)
    return head
