"""Drawn pictures that count as good footage: textures, moving shapes and frame numbers."""

import string
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from otio_filmgpt.analysis.picture.picture_measures import Frame
from otio_filmgpt_export.picture.chance import Rng, Size, clouds, colour, levels, log_uniform, pick
from otio_filmgpt_export.picture.grading import blend, blur


@cache
def _font(height_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(height_px)


def write(
    picture: Frame, text: str, at: tuple[float, float], height_px: float, ink: tuple, face: int
) -> None:
    """Write in place with the top left corner `at`. `face` picks one of six typefaces and weights."""
    height_px = max(6, round(height_px))
    if face < 2:
        image = Image.fromarray(picture)
        ImageDraw.Draw(image).text(at, text, ink, _font(height_px), stroke_width=face * height_px // 20)
        picture[:] = np.asarray(image)
    else:
        corner, weight = (round(at[0]), round(at[1] + height_px * 0.85)), 1 + face % 2 * height_px // 10
        cv2.putText(picture, text, corner, face - 2, height_px / 30, ink, weight, cv2.LINE_AA)


def word(rng: Rng) -> str:
    text = "".join(rng.choice(list(string.ascii_lowercase + "aeiou"), rng.integers(2, 10)))
    return pick(rng, (text.upper(), text.title()))


def texture(rng: Rng, size: Size) -> Frame:
    """A backdrop of noise, waves, tiles or a horizon, often with shapes on it."""
    width, height = size
    y, x = np.mgrid[:height, :width].astype(np.float32)[..., None] / min(size)
    first, second = np.array(colour(rng, 20, 236), np.float32), np.array(colour(rng, 20, 236), np.float32)
    kind = rng.integers(8)
    if kind == 0:
        picture = first + clouds(rng, size, log_uniform(rng, 3, 40), pick(rng, (1, 3))) * rng.uniform(15, 60)
    elif kind == 1:
        cells = rng.integers(4, 40)
        tiles = first + rng.uniform(-1, 1, (cells, cells * width // height + 1, 3)) * rng.uniform(25, 130)
        picture = cv2.resize(tiles.astype(np.float32), size, interpolation=cv2.INTER_NEAREST)
    elif kind == 2:
        waves = np.sin(x * rng.uniform(5, 70) + y * rng.uniform(-40, 40)) * np.cos(y * rng.uniform(0, 60))
        picture = first + waves * rng.uniform(10, 60) + clouds(rng, size, 3, 3) * 20
    elif kind == 3:
        horizon = rng.uniform(0.3, 0.8) + rng.uniform(0, 0.1) * np.sin(x * rng.uniform(2, 12))
        picture = np.where(y < horizon, first * (1.1 - y / 3), second)
    elif kind == 4:
        squares = rng.uniform(4, 24)
        tile = np.floor(x * squares + y * pick(rng, (0, 0, squares))) + np.floor(y * squares) * pick(
            rng, (0, 1, 1)
        )
        picture = np.where(tile % 2, first, first + (second - first) * rng.uniform(0.2, 1))
    elif kind == 5:
        picture = first + 0 * x
    else:
        picture = first + (second - first) * (x * rng.uniform(0, 0.5) + y * rng.uniform(0, 0.5))
    grain = clouds(rng, size, log_uniform(rng, 25, 150), pick(rng, (1, 3)))
    backdrop = levels(picture + grain * log_uniform(rng, 3, 30) * pick(rng, (0, 1, 1)))
    for _ in range(pick(rng, (0, 0, 5, 15, 60))):
        at = rng.uniform(0, 1, 2) * size
        _shape(backdrop, int(rng.integers(4)), at, min(size) * rng.uniform(0.02, 0.2, 2), colour(rng))
    return backdrop


def wall(rng: Rng, size: Size) -> Frame:
    """One colour, flat or softly lit."""
    tone = pick(rng, (np.array(colour(rng)), rng.uniform(0, 255) + rng.normal(0, 6, 3), np.zeros(3)))
    return levels(tone * (1 + clouds(rng, size, 2) * pick(rng, (0, 0.05))))


def _shape(picture: Frame, kind: int, at: np.ndarray, radii: np.ndarray, fill: tuple) -> None:
    (x, y), (a, b) = at.astype(int).tolist(), (radii.astype(int) + 1).tolist()
    if kind == 0:
        cv2.rectangle(picture, (x - a, y - b), (x + a, y + b), fill, -1)
    elif kind == 1:
        cv2.circle(picture, (x, y), a, fill, -1, cv2.LINE_AA)
    elif kind == 2:
        cv2.fillPoly(picture, [np.array([[x - a, y + b], [x + a, y + b], [x, y - b]])], fill, cv2.LINE_AA)
    else:
        cv2.ellipse(picture, (x, y + b), (a, b * 2), 0, 0, 360, fill, -1, cv2.LINE_AA)
        cv2.circle(picture, (x, y - b - a // 2), a * 2 // 3, (224, 172, 140), -1, cv2.LINE_AA)


def with_lively_subject(rng: Rng, frames: list[Frame], other: Frame) -> Iterator[Frame]:
    """A large cut-out of `other` that darts and flaps before the scene, as a bird or a dancer might."""
    size = frames[0].shape[1], len(frames[0])
    skin = np.asarray(cv2.resize(pick(rng, (other, other, texture(rng, size))), size), np.uint8)
    x, y = np.meshgrid(*((np.arange(side) - side / 2) / min(size) for side in size))
    outline = np.hypot(x, y) + 0.06 * clouds(rng, size, 5)[..., 0] < rng.uniform(0.25, 0.6)
    cut_out = np.dstack([skin, 255 * outline.astype(np.uint8)])
    stride, flap, behind_px = log_uniform(rng, 0.02, 0.2), pick(rng, (0, 0.3, 0.7)), pick(rng, (0, 0, 2, 5))
    pose = np.zeros(3)  # right and down in short sides, and roll in radians
    for frame in frames:
        pose = 0.8 * pose + rng.normal(0, stride, 3) * [1, 0.6, 2] * pick(rng, (0.2, 1, 1))
        placing = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), np.degrees(pose[2]), 1)
        placing[0] *= (width := 1 - flap * rng.random())
        placing[:, 2] += pose[:2] * min(size) + [size[0] * (1 - width) / 2, 0]
        placed = blur(
            np.asarray(cv2.warpAffine(cut_out, placing, size), np.uint8), rng.uniform(0, 8 * stride)
        )
        yield blend(blur(frame, behind_px), np.ascontiguousarray(placed[..., :3]), placed[..., 3] / 255)


def animation(rng: Rng, size: Size, samples: int) -> Iterator[Frame]:
    """Shapes that move over a texture, with a frame number in digits or as a row of bits."""
    backdrop, short_px = texture(rng, size), min(size)
    shapes = [
        (rng.integers(4), short_px * rng.uniform(0.05, 0.2, 2), colour(rng), rng.uniform(0, 7, 2))
        for _ in range(rng.integers(1, 5))
    ]
    pace = log_uniform(rng, 0.02, 0.25) * rng.uniform(0.3, 1, (len(shapes), 2))
    numbering, face, text_px = rng.integers(4), int(rng.integers(6)), short_px * log_uniform(rng, 0.06, 0.3)
    at, label = rng.uniform(0, 0.6, 2) * size * pick(rng, (0.1, 1)), pick(rng, ("", "", word(rng) + " "))
    first, boxed, bits = rng.integers(500), rng.random() < 0.5, rng.integers(8, 17)
    for sample in range(samples):
        picture, number = backdrop.copy(), first + 3 * sample
        for (kind, radii, fill, phase), speed in zip(shapes, pace, strict=True):
            _shape(picture, int(kind), (0.5 + 0.4 * np.sin(phase + speed * sample)) * size, radii, fill)
        if numbering == 1:
            row = (number >> (np.arange(size[0]) * bits // size[0]) & 1) * 255
            picture[: round(text_px * 0.7)] = row[:, None]
        elif numbering > 1:
            text, (x, y) = f"{label}{number:04}", at.astype(int)
            if boxed:
                picture[y : y + round(text_px * 1.2), x : x + round(text_px * 0.62 * len(text))] = 0
            write(picture, text, (x, y), text_px, (255, 255, 255), face)
        yield picture
