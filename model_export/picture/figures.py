"""Labelled frames, and the people in them cut out so that they can stand in other places."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_codes import HEAD_SHARES, SIZES
from otio_filmgpt.analysis.picture.picture_measures import Frame
from otio_filmgpt_export.picture.chance import Rng, levels, log_uniform, sign
from otio_filmgpt_export.picture.footage import LABELS, Take, read_table
from otio_filmgpt_export.picture.grading import blend

Head = NDArray[np.float64]  # centre x, centre y and height, in pixels


@dataclass(frozen=True)
class Labelled:
    take: Take
    time_s: float
    content: str
    light: str  # empty where it cannot be told
    heads: NDArray[np.float64]  # [people, 3], the main one first
    head_px: float  # the main head's height, or what a head would measure at this shot size; NaN for no size

    @cached_property
    def frame(self) -> Frame:
        return self.take.frame_at(self.time_s)

    @property
    def heads_below(self) -> float:
        """How much of the main person's body the frame has room for."""
        return float((len(self.frame) - self.heads[0, 1]) / self.head_px)

    @cached_property
    def cutout(self) -> NDArray[np.float32]:
        """How much of each pixel belongs to the main person, by GrabCut from a rough outline."""
        x_px, y_px, head_px = self.heads[0]
        y, x = (np.indices(self.frame.shape[:2]) - np.array([y_px, x_px])[:, None, None]) / head_px
        face, across = np.hypot(x / 0.38, y / 0.5), np.abs(x)
        body = (y > 0.3) & (y < 6.5)
        guess = np.full(y.shape, cv2.GC_BGD, np.uint8)
        guess[(face < 1.5) | (body & (across < 2))] = cv2.GC_PR_BGD
        guess[(face < 1.05) | (body & (across < np.minimum(0.9, 2 * (y - 0.4))) & (y < 5))] = cv2.GC_PR_FGD
        guess[(face < 0.8) | (body & (across < 0.25) & (y < 2))] = cv2.GC_FGD
        cv2.setRNGSeed(0)
        cv2.grabCut(
            self.frame, guess, (0, 0, 1, 1), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK
        )
        mask = cv2.GaussianBlur((guess & 1).astype(np.float32), (0, 0), 1)  # odd marks are foreground
        mask[0] = mask[:, 0] = mask[:, -1] = 0  # only the bottom edge may be carried on
        return np.asarray(mask, np.float32)


def labelled_frames(pool: list[Take]) -> list[Labelled]:
    by_name, found = {take.name: take for take in pool}, []
    typical_shares = dict(zip(SIZES, np.sqrt(HEAD_SHARES[1:] * HEAD_SHARES[:-1]), strict=False))
    for row in read_table(LABELS / "training_frames.tsv"):
        if take := by_name.get(row["file"]):
            height, width = take.frames.shape[1:3]
            shares = [head.split(",") for head in row["heads"].split(";") if head]
            heads = np.array(shares, float).reshape(-1, 3) * [width, height, height]
            head_px = heads[0, 2] if len(heads) else typical_shares.get(row["size"], np.nan) * height
            found.append(Labelled(take, float(row["time_s"]), row["content"], row["light"], heads, head_px))
    return found


def paste(rng: Rng, picture: Frame, person: Labelled, head: Head, only_head: bool = False) -> Frame:
    """Put a person into `picture` with their head at `head`, in new clothes and a new light."""
    x_px, y_px, head_px = person.heads[0]
    scale = head[2] / head_px
    linear = np.asarray(cv2.getRotationMatrix2D((0, 0), rng.normal(0, 6), scale), np.float64)[:, :2]
    linear[:, 0] *= sign(rng) * rng.uniform(0.85, 1.15)
    matrix = np.column_stack([linear, head[:2] - linear @ [x_px, y_px]])
    source = cv2.GaussianBlur(person.frame, (0, 0), 0.35 / scale) if scale < 0.6 else person.frame
    size = picture.shape[1], picture.shape[0]
    figure = cv2.warpAffine(source, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpAffine(person.cutout, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    below = (np.arange(size[1])[:, None] - head[1]) / head[2]  # in heads, down from the head's centre
    cover = cover * np.clip(((0.62 if only_head else 6.5) - below) * 8, 0, 1)

    skin = log_uniform(rng, 0.45, 1.25) * rng.normal(1, 0.06, 3)
    clothes = log_uniform(rng, 0.3, 1.6) * rng.normal(1, 0.25, 3)
    gains = np.where(below < 0.65, skin, clothes)[:, None].astype(np.float32)
    lift = np.where(below < 0.65, 0, rng.uniform(0, 90, 3) * (rng.random() < 0.35))[:, None].astype(
        np.float32
    )
    side_light = 1 + rng.normal(0, 0.4) * np.tanh((np.arange(size[0]) - head[0]) / head[2] * 3).clip(
        -0.9, 0.9
    )
    return blend(picture, levels((figure * gains + lift) * side_light[:, None].astype(np.float32)), cover)
