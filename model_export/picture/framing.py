"""The heads that read one frame: shot size, content, light, and whether it is a slate or a test pattern."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from otio_filmgpt.analysis.picture.picture_codes import CONTENTS, HEAD_SHARES, LIGHTS
from otio_filmgpt_export.picture.backbone import Backbone
from otio_filmgpt_export.picture.chance import Rng, pick
from otio_filmgpt_export.picture.stills import Still, StillMaker

BATCH = 32
CELL_PX = 16
BATCH_SIZES = ((228, 128),) * 4 + ((170, 128), (170, 128), (128, 128), (128, 228), (228, 96), (306, 128))
IGNORED = -100
TYPICAL_HEAD_PX = 40
SCENE_OUTPUTS = [len(LIGHTS), len(CONTENTS)]
SCENE_GAIN = 0.04  # the wide features could memorise every training scene, so they learn slowly
# Chosen on training shoots that the heads had not seen. Hands and furniture pass for people more often than
# people are missed, so the head detector is believed only beyond `PEOPLE_LOG_ODDS`.
PEOPLE_LOG_ODDS, SIZE_GAIN, SIZE_SHARPNESS = 1.0, 3, 8


class Reading(NamedTuple):
    content: Tensor  # [batch, contents] logits
    light: Tensor  # [batch, lights] logits
    card: Tensor  # [batch] log-odds of a slate or a test pattern
    heads: Tensor  # [batch, rows, columns] log-odds of a head in each cell
    cell_log_head_px: Tensor  # [batch, rows, columns] the size of the person in each cell
    person_log_head_px: Tensor  # [batch]


class FramingHeads(nn.Module):
    """Size comes from finding heads and measuring them cell by cell, which needs far fewer labelled frames
    than classifying the whole picture does."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        middle, wide, summary = Backbone.MIDDLE, Backbone.WIDE, Backbone.SUMMARY
        self.fine = nn.Sequential(nn.BatchNorm2d(middle), nn.Conv2d(middle, width, 1))
        self.coarse = nn.Sequential(nn.BatchNorm2d(wide), nn.Dropout2d(0.15), nn.Conv2d(wide, width, 1))
        self.cells = nn.Sequential(
            nn.ReLU(), nn.Conv2d(width, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, 3, 1)
        )
        self.pooled = nn.Sequential(nn.BatchNorm1d(2 * wide), nn.Dropout(0.4))
        self.scene = nn.Linear(2 * wide, sum(SCENE_OUTPUTS))
        self.gist = nn.Sequential(nn.BatchNorm1d(summary), nn.Linear(summary, sum(SCENE_OUTPUTS)))
        self.people = nn.Sequential(nn.Linear(3, 16), nn.ReLU(), nn.Linear(16, len(CONTENTS)))
        self.card = nn.Sequential(nn.Linear(2 * wide, 48), nn.ReLU(), nn.Linear(48, 1))

    def forward(self, middle: Tensor, wide: Tensor, summary: Tensor) -> Reading:
        coarse = functional.interpolate(self.coarse(wide), middle.shape[2:], mode="bilinear")
        heads, sizes, salience = self.cells(self.fine(middle) + coarse).unbind(1)
        heads, sizes = heads - 3, sizes + np.log(TYPICAL_HEAD_PX)
        main = (salience + 2 * functional.logsigmoid(heads.detach())).flatten(1).softmax(1)
        person_size = (main * sizes.flatten(1)).sum(1)

        pooled = self.pooled(torch.cat([wide.mean((2, 3)), wide.amax((2, 3))], 1))
        light, content = (self.gist(summary) + SCENE_GAIN * self.scene(pooled)).split(SCENE_OUTPUTS, 1)
        found = heads.detach().flatten(1)
        counts = torch.stack(
            [found.amax(1), (found.sigmoid().sum(1) + 0.1).log(), person_size.detach() - 3], 1
        )
        content = content + self.people(counts)
        return Reading(content, light, self.card(pooled)[:, 0], heads, sizes, person_size)


def log_head_share(read: Reading, size_logits: Tensor, log_height_px: Tensor) -> Tensor:
    """[batch] shot size: from the main head, or else from the sizes at which such things are photographed.

    The second needs no training, which suits footage that has so few scenes without people. It leans to
    the size that is likeliest to be right within one class.
    """
    codes = torch.arange(size_logits.shape[1])
    near = (SIZE_GAIN * size_logits).softmax(1) @ ((codes[:, None] - codes).abs() <= 1).float()
    middles = torch.tensor(np.log(HEAD_SHARES[1:] * HEAD_SHARES[:-1]) / 2).float()
    things = ((SIZE_SHARPNESS * (near + 1e-6).log()).softmax(1) * middles).sum(1)
    people_log_odds = read.content[:, :2].logsumexp(1) - read.content[:, 2:4].logsumexp(1)
    people = (3 * (people_log_odds - PEOPLE_LOG_ODDS)).sigmoid()
    return people * (read.person_log_head_px - log_height_px) + (1 - people) * things


@dataclass(frozen=True)
class Batch:
    middle: Tensor
    wide: Tensor
    summary: Tensor
    labels: list[Still]
    heads: Tensor  # [batch, rows, columns], as in `Reading`; NaN where unknown
    cell_log_head_px: Tensor


def make_batch(rng: Rng, maker: StillMaker, backbone: Backbone) -> Batch:
    size = pick(rng, BATCH_SIZES)
    stills = [maker.make(rng, size) for _ in range(BATCH)]
    pictures = torch.from_numpy(np.stack([still.picture for still in stills]))
    maps = [backbone(some) for some in pictures.split(8)]
    _, middle, wide, summary, _ = (torch.cat(outputs).half() for outputs in zip(*maps, strict=True))
    targets = torch.tensor(np.array([_cell_targets(still, middle.shape[2:]) for still in stills])).float()
    for still in stills:
        still.picture = still.picture[:0].copy()  # only the labels are needed from here on
    return Batch(middle, wide, summary, stills, targets[:, 0], targets[:, 1])


def _cell_targets(still: Still, shape: tuple[int, ...]) -> np.ndarray:
    y, x = (np.indices(shape) + 0.25) * CELL_PX
    heat, sizes = np.full(shape, 0.0 if still.content else np.nan), np.full(shape, np.nan)
    for x_px, y_px, head_px in still.heads[::-1]:
        reach_px = max(0.4 * head_px, 0.7 * CELL_PX)
        near = np.exp(-((x - x_px) ** 2 + (y - y_px) ** 2) / (2 * reach_px**2))
        torso = (np.abs(x - x_px) < 0.8 * head_px) & (y > y_px) & (y < y_px + 2.5 * head_px)
        heat = np.maximum(heat, near)
        sizes[(near > 0.25) | torso] = np.log(head_px)
    return np.stack([heat, sizes])


def _known_mean(losses: Tensor, known: Tensor) -> Tensor:
    return losses[known].sum() / known.sum().clamp(min=1)


def _size_loss(predicted: Tensor, target: Tensor, known: Tensor) -> Tensor:
    return _known_mean(
        functional.smooth_l1_loss(predicted, target.nan_to_num(), reduction="none", beta=0.2), known
    )


def _odds_loss(predicted: Tensor, target: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(predicted, target.nan_to_num(), reduction="none")
    return _known_mean(losses, target.isfinite())


def _class_loss(logits: Tensor, labels: list[str], names: tuple[str, ...]) -> Tensor:
    codes = torch.tensor([names.index(label) if label else IGNORED for label in labels])
    return functional.cross_entropy(logits, codes, ignore_index=IGNORED, label_smoothing=0.1)


def loss(heads: FramingHeads, batch: Batch) -> Tensor:
    read, stills = heads(batch.middle.float(), batch.wide.float(), batch.summary.float()), batch.labels
    size = torch.tensor([still.head_px for still in stills]).float().log()
    peopled = torch.tensor([len(still.heads) > 0 for still in stills])
    return (
        8 * _odds_loss(read.heads, batch.heads)
        + _size_loss(read.cell_log_head_px, batch.cell_log_head_px, batch.cell_log_head_px.isfinite())
        + _size_loss(read.person_log_head_px, size, peopled)
        + _class_loss(read.content, [still.content for still in stills], CONTENTS)
        + _class_loss(read.light, [still.light for still in stills], LIGHTS)
        + _odds_loss(read.card, torch.tensor([still.card for still in stills]).float())
    )
