"""Labelled stills for the frame network: crops of real frames, people moved to new places, and drawings."""

from collections import Counter
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import Frame
from otio_filmgpt_export.picture import cards, drawings, grading
from otio_filmgpt_export.picture.chance import Rng, Size, colour, log_uniform, pick, sign
from otio_filmgpt_export.picture.figures import Labelled, labelled_frames, paste
from otio_filmgpt_export.picture.footage import Sampler, Take


@dataclass
class Still:
    picture: Frame
    content: str = ""  # like `light`, empty where it is not known
    light: str = ""
    head_px: float = np.nan
    heads: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 3)))
    card: float = 0.0  # 1 for a slate or a test pattern; NaN for titles, which may be either


class StillMaker:
    def __init__(self, pool: list[Take]) -> None:
        self.sampler = Sampler(pool)
        self.frames = labelled_frames(pool)
        self.people = [frame for frame in self.frames if len(frame.heads)]
        self.faces = [frame for frame in self.people if frame.head_px > 55 and frame.take.shoot != "bunny"]
        self.empty = [frame for frame in self.frames if frame.content in ("object", "place")]

    def make(self, rng: Rng, size: Size) -> Still:
        draw = rng.random()
        if draw < 0.2:
            still = self._crop(rng, self.choose(rng, self.people), size)
        elif draw < 0.39:
            still = self._crop(rng, self.choose(rng, [f for f in self.frames if not len(f.heads)]), size)
        elif draw < 0.66:
            still = self._staged(rng, size)
        elif draw < 0.7:
            still = Still(self._any(rng, size))
        elif draw < 0.77:
            still = Still(cards.prop(rng, self._any(rng, size), self._any(rng, size)))
        elif draw < 0.86:
            still = Still(next(drawings.animation(rng, size, 1)), "object")
        elif draw < 0.92:
            still = Still(cards.pattern(rng, size), "graphics", card=1)
        else:
            still = Still(cards.slate(rng, self._any(rng, size)), card=1)
        return _degrade(rng, still)

    def card_or_not(self, rng: Rng, size: Size) -> Still:
        """The slate head's mix, which is richer in slates and in what looks like them."""
        draw, behind = rng.random(), self._any(rng, size)
        if rng.random() < 0.3:
            behind = drawings.wall(rng, size)
        if draw < 0.35:
            return _degrade(rng, Still(cards.slate(rng, behind), card=1))
        if draw < 0.47:
            return _degrade(rng, Still(cards.slide(rng, behind)))
        if draw < 0.6:
            return _degrade(rng, Still(cards.prop(rng, behind, self._any(rng, size))))
        return self.make(rng, size)

    @staticmethod
    def choose(rng: Rng, frames: list[Labelled]) -> Labelled:
        """Favour shoots with few frames, since they add the most variety."""
        counts = Counter(frame.take.shoot for frame in frames)
        chances = np.array([counts[frame.take.shoot] ** -0.7 for frame in frames])
        return frames[rng.choice(len(frames), p=chances / chances.sum())]

    def _any(self, rng: Rng, size: Size) -> Frame:
        return np.asarray(cv2.resize(self.sampler.frame(rng), size, interpolation=cv2.INTER_AREA), np.uint8)

    def _crop(self, rng: Rng, source: Labelled, size: Size) -> Still:
        """A closer view of a frame is a labelled example of a closer shot size."""
        extent = np.array(source.frame.shape[1::-1])
        scale = (size / extent).max() * pick(rng, (1, log_uniform(rng, 1, 1.6), log_uniform(rng, 1, 3)))
        if not len(source.heads):  # a small part of a place or a thing is seldom a shot of it
            scale = min(scale, 1.7 * (size / extent).max())
        slack = extent * scale - size
        corner = rng.uniform(0, 1, 2) * slack
        if len(source.heads):
            corner = np.clip(
                source.heads[0, :2] * scale - rng.uniform((0.2, 0.15), (0.8, 0.5)) * size, 0, slack
            )
        matrix = np.column_stack([np.eye(2) * scale, -corner])
        soft = grading.blur(source.frame, 0.3 / scale if scale < 0.7 else 0)
        picture = np.asarray(cv2.warpAffine(soft, matrix, size, borderMode=cv2.BORDER_REPLICATE), np.uint8)
        heads = source.heads * scale - [*corner, 0]
        heads = heads[((heads[:, :2] > -2) & (heads[:, :2] < size)).all(1)]
        if sign(rng) < 0:
            picture, heads[:, 0] = picture[:, ::-1].copy(), size[0] - heads[:, 0]
        content = "person" if len(heads) == 1 else source.content
        card = np.nan if content == "graphics" and source.take.is_film else 0
        return Still(picture, content, source.light, source.head_px * scale, heads, card)

    def _staged(self, rng: Rng, size: Size) -> Still:
        still = self._crop(rng, self.choose(rng, self.empty), size)
        if (draw := rng.random()) < 0.4:  # more clutter than the few empty frames hold
            still = Still(drawings.texture(rng, size) if draw < 0.12 else self._any(rng, size)[::-1].copy())
        share = log_uniform(rng, 0.08, 1.25)
        picture = grading.blur(still.picture, pick(rng, (0, 1, 1)) * share * rng.uniform(0, 4))
        count = pick(rng, (1, 1, 1, 2, 2, 3)) if share < 0.55 else 1
        across = (rng.permutation(count) + rng.uniform(0.22, 0.78, count)) / count * size[0]
        heights = share * size[1] * np.array([1, *rng.uniform(0.65, 1, count - 1)])
        heads = np.column_stack(
            [across, heights * 0.4 + rng.uniform(0, 0.35 / (1 + share)) * size[1], heights]
        )
        heads[:, 1] = np.minimum(heads[:, 1], 0.55 * size[1])
        for head in heads[::-1]:
            # A small source blown up would teach that blur means close.
            sharp = [person for person in self.people if person.head_px > min(head[2] * 0.4, 90)]
            needed = min((size[1] - head[1]) / head[2], 5) - 0.8
            body = self.choose(rng, [person for person in sharp if person.heads_below > needed] or sharp)
            picture = paste(rng, picture, body, head)
            if body.head_px < 55 and rng.random() < 0.6:
                picture = paste(rng, picture, self.choose(rng, self.faces), head, only_head=True)
        return Still(picture, "person" if count == 1 else "group", still.light, heights[0], heads)


def _degrade(rng: Rng, still: Still) -> Still:
    style = pick(rng, ("plain",) * 6 + ("recoloured", "night", "night", "log"))
    if still.card != 1 or rng.random() < 0.5:
        still.picture = grading.draw_grade(rng, still.picture, style)(still.picture)
        if style == "night" and still.light == "daylight":
            still.light = "night"
    if still.card == 0 and rng.random() < 0.08:  # a burnt-in caption or timecode is no slate
        height, width = still.picture.shape[:2]
        at = rng.uniform(0, 0.5) * width, pick(rng, (0.03, 0.8)) * height
        text = f"{drawings.word(rng)} {rng.integers(9999)}"
        drawings.write(still.picture, text, at, rng.uniform(7, 18), colour(rng, 200), int(rng.integers(6)))
    picture = grading.blur(still.picture, pick(rng, (0, 0, rng.uniform(0.3, 0.9))))
    if rng.random() < 0.3:
        picture = grading.add_noise(rng, picture, rng.uniform(1, 5), coloured=True)
    still.picture = grading.jpeg(picture, int(rng.integers(60, 98))) if rng.random() < 0.6 else picture
    return still
