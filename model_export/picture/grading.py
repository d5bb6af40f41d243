"""Changes of look that leave a picture usable: colour, night, flat log, shallow focus, noise, bars."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import Frame
from otio_filmgpt_export.picture.chance import Rng, levels, log_uniform, pick


@dataclass(frozen=True)
class Grade:
    mix: NDArray[np.float32]  # [3, 3] saturation and channel order
    curves: Frame  # [256, 1, 3]

    def __call__(self, frame: Frame) -> Frame:
        return np.asarray(cv2.LUT(cv2.transform(frame, self.mix), self.curves), np.uint8)


def draw_grade(rng: Rng, frame: Frame, style: str) -> Grade:
    """`style` is plain, recoloured, night or log. `frame` is a sample, so that dark is not made black."""
    ramp = np.linspace(0, 1, 256)[:, None]
    saturation, order = rng.uniform(0.6, 1.3), np.arange(3)
    curves = ramp ** log_uniform(rng, 0.7, 1.4) * rng.uniform(0.75, 1.2) * rng.normal(1, 0.05, 3)
    if style == "recoloured":
        saturation, order = pick(rng, (0, 0.5, 1, 1.5)), rng.permutation(3)
    elif style == "night":
        brightest = np.percentile(frame[::4, ::4].mean(2), 99) / 255
        curves = (ramp / max(brightest, 0.3)) ** rng.uniform(1, 2) * log_uniform(rng, 0.16, 0.6)
        curves = curves * pick(rng, ((1, 1, 1), (0.75, 0.9, 1.25), (1.2, 0.95, 0.65))) + rng.uniform(0, 0.03)
    elif style == "log":
        saturation = rng.uniform(0.25, 0.7)
        curves = rng.uniform(0.1, 0.36) + ramp ** rng.uniform(0.55, 1) * rng.uniform(0.28, 0.6) * np.ones(3)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    return Grade(mix[order].astype(np.float32), levels(curves * 255)[:, None])


def any_grade(rng: Rng, frame: Frame) -> Grade:
    return draw_grade(rng, frame, pick(rng, ("plain", "plain", "plain", "recoloured", "night", "log")))


def expose(frame: Frame, stops: float) -> Frame:
    return np.asarray(cv2.convertScaleAbs(frame, alpha=2**stops), np.uint8)


def blur(frame: Frame, sigma_px: float) -> Frame:
    return np.asarray(cv2.GaussianBlur(frame, (0, 0), sigma_px), np.uint8) if sigma_px > 0.2 else frame


def blend(under: Frame, over: Frame, cover: NDArray[np.floating]) -> Frame:
    """`cover` [height, width] runs from 0, all `under`, to 1."""
    weight = np.clip(cover, 0, 1).astype(np.float32)
    return np.asarray(cv2.blendLinear(over, under, weight, 1 - weight), np.uint8)


def radius(shape: tuple[int, ...], centre: tuple[float, float]) -> NDArray[np.float32]:
    """Each pixel's distance from `centre`, where the frame runs from 0 to 1 both ways."""
    x, y = np.linspace(0, 1, shape[1]) - centre[0], np.linspace(0, 1, shape[0]) - centre[1]
    return np.hypot(x, y[:, None]).astype(np.float32)


@cache
def _noise_bank() -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal((640, 640, 3), np.float32)


def add_noise(rng: Rng, frame: Frame, sigma: float, coloured: bool) -> Frame:
    top, left = rng.integers(640 - frame.shape[0]), rng.integers(640 - frame.shape[1])
    noise = _noise_bank()[top:, left:][: frame.shape[0], : frame.shape[1]]
    noise = noise if coloured else noise[..., [0, 0, 0]]
    return np.asarray(cv2.addWeighted(frame, 1, noise, sigma, 0, dtype=cv2.CV_8U), np.uint8)


def add_bars(frame: Frame, share: float, upright: bool) -> Frame:
    """Black out `share` of the frame at each of two opposite edges."""
    barred = frame.copy()
    lines = barred.swapaxes(0, 1) if upright else barred
    bar = round(len(lines) * share)
    lines[:bar] = lines[len(lines) - bar :] = 0
    return barred


def jpeg(frame: Frame, quality: int) -> Frame:
    _, packed = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR), np.uint8)
