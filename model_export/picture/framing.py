"""The heads that read one frame: shot size, content, light, and whether it is a slate or a test pattern."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from otio_filmgpt.tokens.picture_codes import CONTENTS, LIGHTS
from otio_filmgpt_export.picture.backbone import Backbone
from otio_filmgpt_export.picture.chance import Rng, pick
from otio_filmgpt_export.picture.stills import Still, StillMaker

BATCH = 32
CELL_PX = 16
BATCH_SIZES = ((228, 128),) * 4 + ((170, 128), (170, 128), (128, 128), (128, 228), (228, 96), (306, 128))
IGNORED = -100
TYPICAL_HEAD_PX = 40
OBJECT_AND_PLACE_HEAD_PX = (100, 10)
SCENE_OUTPUTS = [len(LIGHTS), len(CONTENTS), 2]  # the last two: the shot size of an object, and of a place
SCENE_GAIN = 0.04  # the wide features could memorise every training scene, so they learn slowly


class Reading(NamedTuple):
    log_head_px: Tensor  # [batch]
    content: Tensor  # [batch, contents] logits
    light: Tensor  # [batch, lights] logits
    card: Tensor  # [batch] log-odds of a slate or a test pattern
    heads: Tensor  # [batch, rows, columns] log-odds of a head in each cell
    cell_log_head_px: Tensor  # [batch, rows, columns] the size of the person in each cell
    person_log_head_px: Tensor  # [batch]
    other_log_head_px: Tensor  # [batch, 2] the shot size if it shows an object, and if it shows a place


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
        light, content, other_size = (self.gist(summary) + SCENE_GAIN * self.scene(pooled)).split(
            SCENE_OUTPUTS, 1
        )
        other_size = other_size + torch.tensor(OBJECT_AND_PLACE_HEAD_PX).log()
        found = heads.detach().flatten(1)
        counts = torch.stack(
            [found.amax(1), (found.sigmoid().sum(1) + 0.1).log(), person_size.detach() - 3], 1
        )
        content = content + self.people(counts)
        kinds = torch.cat([content[:, :2].logsumexp(1, keepdim=True), content[:, 2:4]], 1)
        size = ((3 * kinds).softmax(1) * torch.cat([person_size[:, None], other_size], 1)).sum(1)
        return Reading(size, content, light, self.card(pooled)[:, 0], heads, sizes, person_size, other_size)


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
    _, middle, wide, summary = (torch.cat(outputs).half() for outputs in zip(*maps, strict=True))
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
    shows = torch.tensor([[still.content == "object", still.content == "place"] for still in stills])
    return (
        8 * _odds_loss(read.heads, batch.heads)
        + _size_loss(read.cell_log_head_px, batch.cell_log_head_px, batch.cell_log_head_px.isfinite())
        + _size_loss(read.person_log_head_px, size, peopled)
        + _size_loss(read.other_log_head_px, size[:, None].expand(-1, 2), shows & size.isfinite()[:, None])
        + _class_loss(read.content, [still.content for still in stills], CONTENTS)
        + _class_loss(read.light, [still.light for still in stills], LIGHTS)
        + _odds_loss(read.card, torch.tensor([still.card for still in stills]).float())
    )
