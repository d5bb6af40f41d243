"""A made camera that moves over real frames, both as an operator means it to and as they do not."""

import cv2
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import Frame
from otio_filmgpt_export.picture.chance import Rng, Size, log_uniform, pick, sign
from otio_filmgpt_export.picture.footage import SAMPLE_RATE_HZ

# A pose is (right, down) in short sides of the view, the log of the zoom, and roll in radians.
Poses = NDArray[np.float64]  # [ticks, 4]
TICKS_PER_SAMPLE = 8  # the path is finer than the samples, so that it can blur them
TICK_RATE_HZ = SAMPLE_RATE_HZ * TICKS_PER_SAMPLE
GOOD_MOVES = ("static", "pan", "tilt", "push in", "pull out", "handheld", "walk")
BAD_MOVES = ("whip", "swing", "shake", "jolts", "set-up", "spin", "lean", "zoom hunt")


def view(frame: Frame, size: Size, pose: NDArray[np.floating], edges: int = cv2.BORDER_REFLECT) -> Frame:
    """What a camera of `size` sees. The zero pose is the largest centred view; edges are mirrors."""
    height, width = frame.shape[:2]
    scale = min(width / size[0], height / size[1])
    source_px = scale / np.exp(pose[2])
    cos, sin = source_px * np.cos(pose[3]), source_px * np.sin(pose[3])
    linear = np.array([[cos, -sin], [sin, cos]])
    centre = (np.array([width, height]) - 1) / 2 + pose[:2] * min(size) * scale
    matrix = np.column_stack([linear, centre - linear @ (np.array(size) - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(frame, matrix, size, flags=flags, borderMode=edges), np.uint8)


def expose(frame: Frame, size: Size, poses: Poses, shutter_ticks: float) -> Frame:
    """The view at `poses[0]`, smeared towards `poses[1]` while the shutter is open."""
    travel = (poses[1] - poses[0]) * shutter_ticks
    views = int(np.clip(np.abs(travel).sum() * min(size) / 1.5, 1, 9))
    if views == 1:
        return view(frame, size, poses[0])
    total = np.zeros((size[1], size[0], 3), np.float32)
    for share in np.linspace(0, 1, views):
        cv2.accumulate(view(frame, size, poses[0] + travel * share), total)
    return np.asarray(cv2.convertScaleAbs(total, alpha=1 / views), np.uint8)


def wobble(rng: Rng, ticks: int, speed: float, low_hz: float, high_hz: float) -> Poses:
    """A few sine waves whose root-mean-square speed across the frame is `speed` short sides a second."""
    rates = 2 * np.pi * np.exp(rng.uniform(np.log(low_hz), np.log(high_hz), (pick(rng, (1, 3, 5)), 1, 4)))
    waves = np.sin(rates * np.arange(ticks)[:, None] / TICK_RATE_HZ + rng.uniform(0, 7, rates.shape)) / rates
    share = rng.uniform(0.2, 1.35)
    reach = np.sqrt(2) * np.array([np.cos(share), np.sin(share), 0.1, pick(rng, (0, 0.3, 0.7))])
    return waves.sum(0) * reach * speed / np.sqrt(len(rates))


def good_move(rng: Rng, name: str, ticks: int) -> Poses:
    time_s = (np.arange(ticks) - ticks / 2) / TICK_RATE_HZ
    poses = np.zeros((ticks, 4))
    if name in ("pan", "tilt"):
        speed = sign(rng) * log_uniform(rng, 0.03, 0.75 if name == "pan" else 0.45)
        if rng.random() < 0.3:  # starts or stops within the take
            time_s = np.logaddexp(0, 4 * sign(rng) * time_s) / 4
        poses[:, int(name == "tilt")] = speed * time_s
    elif name in ("push in", "pull out", "walk"):
        growth = min(log_uniform(rng, 0.02, 0.2), 0.55 / np.ptp(time_s))
        poses[:, 2] = growth * (time_s[-1] + (-time_s if name == "pull out" else time_s))
    if name == "handheld":
        poses += wobble(rng, ticks, log_uniform(rng, 0.03, 0.25), 0.2, 3)
    elif name == "walk":
        poses += wobble(rng, ticks, rng.uniform(0.08, 0.34), 0.7, 2)
    elif name != "static" and rng.random() < 0.3:
        poses += wobble(rng, ticks, log_uniform(rng, 0.01, 0.08), 0.3, 3)
    return poses


def bad_move(rng: Rng, name: str, ticks: int) -> Poses:
    """A path that starts at the zero pose."""
    time_s = np.arange(ticks) / TICK_RATE_HZ
    if name == "whip":
        speed = log_uniform(rng, 1.6, 12) * sign(rng) * (0.6 + 0.4 * np.sin(np.pi * time_s / time_s[-1]))
        angle = pick(rng, (0, 0, np.pi / 2, rng.uniform(0, np.pi)))
        poses = np.outer(np.cumsum(speed) / TICK_RATE_HZ, [np.cos(angle), np.sin(angle), 0, 0])
        poses += wobble(rng, ticks, pick(rng, (0, 0.3)), 0.5, 3)
    elif name == "swing":
        poses = wobble(rng, ticks, log_uniform(rng, 0.9, 5), 0.4, 2)
    elif name == "shake":
        poses = wobble(rng, ticks, log_uniform(rng, 0.8, 4), 1.8, 5)
    elif name == "jolts":  # a new offset for every frame
        offsets = rng.uniform(-1, 1, (ticks, 4)) * [1, rng.uniform(0.5, 1), 0, pick(rng, (0, 0.7))]
        poses = offsets[np.arange(ticks) // 3] * log_uniform(rng, 0.04, 0.25)
    elif name == "spin":
        poses = wobble(rng, ticks, rng.uniform(0.1, 0.6), 0.3, 2)
        rocking = rng.uniform(0.2, 1.2) * np.sin(time_s * rng.uniform(2, 6))
        poses[:, 3] += sign(rng) * pick(rng, (rocking, rocking, time_s * rng.uniform(0.35, 1.5)))
    elif name == "lean":  # a camera that its operator has forgotten rolls slowly over and back
        poses = wobble(rng, ticks, rng.uniform(0.1, 0.45), 0.15, 1.5)
        poses[:, 3] += (
            sign(rng) * rng.uniform(0.17, 0.45) * time_s[-1] / 2 * np.sin(np.pi * time_s / time_s[-1])
        )
    elif name == "zoom hunt":
        poses = wobble(rng, ticks, pick(rng, (0, 0.1, 0.4)), 0.3, 2)
        poses[:, 2] += rng.uniform(0.13, 0.4) * (1 - np.cos(time_s * rng.uniform(4, 10)))
    else:  # jerks from one framing to the next, with the zoom hunting and the horizon off
        knots_s = np.cumsum(rng.uniform(0.15, 0.5, ticks)) - 0.5
        targets = rng.normal(0, 1, (4, ticks)) * [[0.16], [0.16], [0.15], [0.14]] * rng.uniform(0.9, 2)
        poses = np.stack([np.interp(time_s, knots_s, target) for target in targets], 1)
        poses += wobble(rng, ticks, 0.3, 1, 6)
    return poses - poses[0]
