"""The look: two unit vectors, one that stays alike across a place, and one within a set-up."""

import numpy as np
import scipy.linalg
import torch
from torch import Tensor, nn
from torch.nn import functional

from otio_filmgpt.analysis.picture.picture_measures import SHORT_SIDE_PX, Frame
from otio_filmgpt.analysis.picture.steps import LOOK_WIDTH
from otio_filmgpt_export.picture import drawings, grading
from otio_filmgpt_export.picture.backbone import Backbone, Features
from otio_filmgpt_export.picture.camera import view
from otio_filmgpt_export.picture.chance import Rng, Size, frame_size, log_uniform, pick
from otio_filmgpt_export.picture.figures import paste
from otio_filmgpt_export.picture.footage import SAMPLE_RATE_HZ
from otio_filmgpt_export.picture.stills import StillMaker

SHRINKAGE = 3  # towards equal variation in all directions, for scenes that training never saw
VIEWS = 4
GRID_X, GRID_Y = (-0.5, -0.17, 0.17, 0.5), (-0.33, 0.0, 0.33)  # in short sides from the centre
PALETTE_LEVELS = (-0.5, -0.25, -0.1, 0.0, 0.1, 0.25, 0.5)


def _grid_means(features: Tensor) -> Tensor:
    """Soft cells fixed to the frame's centre and short side, so that a wider frame of one set-up matches."""
    y, x = (torch.arange(features.shape[axis]).float() + 0.5 for axis in (2, 3))
    short = torch.minimum(y[-1], x[-1]) + 0.5
    rows, columns = (
        (-((((axis - axis.mean()) / short - torch.tensor(centres)[:, None]) / 0.2) ** 2)).softmax(1)
        for axis, centres in ((y, GRID_Y), (x, GRID_X))
    )
    return (rows @ (features @ columns.T)).flatten(1)


def _palette(frames: Tensor) -> Tensor:
    """A soft histogram of hue and saturation, which exposure leaves alone."""
    red, green, blue = (frames[:, 4::8, 4::8].float() + 12).log().flatten(1, 2).unbind(2)
    warm, cool = (
        (-(((ratio[:, None] - torch.tensor(PALETTE_LEVELS)[:, None]) / 0.09) ** 2)).softmax(1)
        for ratio in (red - green, blue - green)
    )
    return (warm @ cool.transpose(1, 2) / red.shape[1]).flatten(1).sqrt()


def describe(frames: Tensor, maps: Features) -> tuple[list[Tensor], list[Tensor]]:
    """Parts [batch, n] that say what is in the frame, and parts that say where it is."""
    things, levels = (maps.wide.mean((2, 3)) + 0.4).sqrt(), (maps.early, maps.middle)
    textures = [torch.cat([level.mean((2, 3)), level.std((2, 3))], 1) for level in levels]
    return [things, *textures, _palette(frames)], [things, *map(_grid_means, levels)]


class Projection(nn.Module):
    """Keeps the directions in which groups differ most, measured against how views of one group differ."""

    def __init__(self, parts: list[Tensor], weights: tuple[float, ...], flattening: float) -> None:
        """Each part is [groups, views, n]. Without `flattening`, the training scenes' own directions rule."""
        super().__init__()
        spreads = [part.flatten(0, 1).var(0).sum().sqrt().expand(part.shape[2]) for part in parts]
        scales = torch.cat([weight / spread for weight, spread in zip(weights, spreads, strict=True)])
        x = (torch.cat(parts, 2) * scales).double().numpy()
        centres, size = x.mean(1), x.shape[2]
        within = np.cov((x - centres[:, None]).reshape(-1, size).T)
        within += SHRINKAGE * np.trace(within) / size * np.eye(size)
        ratios, axes = scipy.linalg.eigh(
            np.cov(centres.T), within, subset_by_index=(size - LOOK_WIDTH, size - 1)
        )
        axes = axes / ratios**flattening
        self.weight = nn.Buffer(torch.from_numpy(axes).float() * scales[:, None])
        self.bias = nn.Buffer(torch.from_numpy(-centres.mean(0) @ axes).float())

    def forward(self, parts: list[Tensor]) -> Tensor:
        return functional.normalize(torch.cat(parts, 1) @ self.weight + self.bias)


def place_views(rng: Rng, maker: StillMaker) -> list[Frame]:
    """Different corners and moments of one stretch of footage, at different distances."""
    frames, size = _nearby_frames(rng, maker, reach_s=6), frame_size(rng, SHORT_SIDE_PX)
    views = []
    for frame in frames:
        zoom = rng.uniform(0, 0.8)
        pose = np.array(
            [*rng.uniform(-1, 1, 2) * (0.7, 0.45) * (1.15 - np.exp(-zoom)), zoom, rng.normal(0, 0.05)]
        )
        views.append(view(frame[:, :: pick(rng, (1, -1))], size, pose))
    return _vary(rng, maker, views, size)


def setup_views(rng: Rng, maker: StillMaker) -> list[Frame]:
    """One framing, slightly nudged, at different moments."""
    frames, size = _nearby_frames(rng, maker, reach_s=1), frame_size(rng, SHORT_SIDE_PX)
    zoom, mirror = pick(rng, (0.05, rng.uniform(0, 0.8))), pick(rng, (1, -1))
    framing = np.array([*rng.uniform(-1, 1, 2) * (0.7, 0.45) * (1 - np.exp(-zoom)), zoom, 0])
    views = [
        view(frame[:, ::mirror], size, framing + rng.normal(0, (0.04, 0.03, 0.06, 0.02))) for frame in frames
    ]
    return _vary(rng, maker, views, size)


def _nearby_frames(rng: Rng, maker: StillMaker, reach_s: float) -> list[Frame]:
    if rng.random() < 0.08:
        frames = np.array(list(drawings.animation(rng, (256, 144), 12)))
    else:
        frames = maker.sampler.stretch(rng)
    offsets = rng.uniform(-reach_s, reach_s, VIEWS) * SAMPLE_RATE_HZ
    chosen = [
        frames[index]
        for index in np.clip(rng.integers(len(frames)) + offsets, 0, len(frames) - 1).astype(int)
    ]
    if rng.random() < 0.5:
        return chosen
    return list(map(grading.draw_grade(rng, chosen[0], pick(rng, ("recoloured",) * 3 + ("night",))), chosen))


def _vary(rng: Rng, maker: StillMaker, views: list[Frame], size: Size) -> list[Frame]:
    """People come and go, and the light changes."""
    varied = []
    for picture in views:
        if rng.random() < 0.35:
            head = np.array([rng.uniform(0.1, 0.9) * size[0], rng.uniform(10, 60), log_uniform(rng, 12, 30)])
            picture = paste(
                rng, picture, maker.choose(rng, [p for p in maker.people if p.heads_below > 4]), head
            )
        varied.append(grading.draw_grade(rng, picture, "plain")(picture))
    return varied


def train_place(rng: Rng, maker: StillMaker, backbone: Backbone, groups: int) -> Projection:
    described = [_described(place_views(rng, maker), backbone)[0] for _ in range(groups)]
    return Projection([torch.stack(part) for part in zip(*described, strict=True)], (0.7, 1, 1, 1.6), 0.25)


def train_setup(rng: Rng, maker: StillMaker, backbone: Backbone, groups: int) -> Projection:
    described = [_described(setup_views(rng, maker), backbone)[1] for _ in range(groups)]
    return Projection([torch.stack(part) for part in zip(*described, strict=True)], (0.5, 2, 1), 0.4)


def _described(views: list[Frame], backbone: Backbone) -> tuple[list[Tensor], list[Tensor]]:
    frames = torch.from_numpy(np.stack(views))
    return describe(frames, backbone(frames))
