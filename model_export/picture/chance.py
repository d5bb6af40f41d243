"""Random draws that the picture generators share."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import Frame

Rng = np.random.Generator
Size = tuple[int, int]  # width and height in pixels
T = TypeVar("T")

ASPECTS = (16 / 9, 16 / 9, 16 / 9, 4 / 3, 4 / 3, 1, 9 / 16, 2.39)


def pick(rng: Rng, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sign(rng: Rng) -> int:
    return pick(rng, (-1, 1))


def frame_size(rng: Rng, short_side_px: int) -> Size:
    aspect = pick(rng, ASPECTS)
    long_side_px = 2 * round(short_side_px * max(aspect, 1 / aspect) / 2)
    return (long_side_px, short_side_px) if aspect >= 1 else (short_side_px, long_side_px)


def colour(rng: Rng, low: int = 0, high: int = 256) -> tuple[int, ...]:
    return tuple(rng.integers(low, high, 3).tolist())


def clouds(rng: Rng, size: Size, cells: float, channels: int = 1) -> NDArray[np.float32]:
    """Smooth noise [height, width, channels] of about unit spread, `cells` blobs to the short side."""
    columns, rows = (max(2, round(cells * side / min(size))) for side in size)
    coarse = rng.standard_normal((rows, columns, channels), np.float32)
    smooth = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
    return np.asarray(smooth, np.float32).reshape(size[1], size[0], channels)


def levels(picture: NDArray) -> Frame:
    """Round and clip to 8 bits."""
    return np.clip(picture + 0.5, 0, 255).astype(np.uint8)
