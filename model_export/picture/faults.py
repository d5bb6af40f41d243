"""Faults of the lens, the exposure and the signal. Each maker returns a function of one frame.

That function's second argument is the fault's strength, which rises from 0 to 1 at its edges.
"""

from collections.abc import Callable

import cv2
import numpy as np

from otio_filmgpt.analysis.picture.picture_measures import Frame
from otio_filmgpt_export.picture import camera, cards
from otio_filmgpt_export.picture.chance import Rng, Size, clouds, colour, levels, log_uniform, pick, sign
from otio_filmgpt_export.picture.grading import add_noise, blend, blur, radius

Fault = Callable[[Frame, float], Frame]


def _fade(frame: Frame, to: Frame, strength: float) -> Frame:
    return np.asarray(cv2.addWeighted(frame, 1 - strength, to, strength, 0), np.uint8)


def lost_focus(rng: Rng, size: Size) -> Fault:
    sigma_px, round_aperture = min(size) * log_uniform(rng, 0.011, 0.07), rng.random() < 0.4
    hunting, phase = pick(rng, (0, 0, 0.3)), rng.uniform(0, 7)

    def fault(frame: Frame, strength: float) -> Frame:
        nonlocal phase
        phase += 0.6
        spread_px = sigma_px * strength * (1 + hunting * np.sin(phase))
        if not round_aperture:
            return blur(frame, spread_px)
        side = 2 * round(spread_px * 2) + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        return np.asarray(cv2.filter2D(frame, -1, disc / disc.sum()), np.uint8)

    return fault


def bad_exposure(rng: Rng, size: Size) -> Fault:
    gain, lift = pick(
        rng,
        (
            (log_uniform(rng, 0.01, 0.09), 0),
            (log_uniform(rng, 4, 12), 0),
            (log_uniform(rng, 4, 14), rng.uniform(40, 110)),
            (rng.uniform(1, 2), rng.uniform(160, 230)),
            (1, -rng.uniform(200, 250)),
        ),
    )
    return lambda frame, strength: levels(np.arange(256) * gain**strength + lift * strength)[frame]


def lens_cap(rng: Rng, size: Size) -> Fault:
    """Near black, with any of sensor noise, hot pixels and light that leaks in at an edge."""
    shape = size[1], size[0], 3
    dark = np.zeros(shape, np.float32) + pick(rng, (0, 3, 8, 16, 28)) * rng.uniform(0.7, 1.2, 3)
    leak = np.zeros(shape, np.float32)
    if rng.random() < 0.45:
        centre = pick(rng, ((rng.random(), float(rng.integers(2))), (float(rng.integers(2)), rng.random())))
        glow = np.exp(-((radius(shape, centre) / rng.uniform(0.12, 0.7)) ** pick(rng, (1, 2))))
        leak += glow[..., None] * log_uniform(rng, 15, 220) * pick(rng, ((1, 0.4, 0.15), (1, 0.9, 0.8)))
    for _ in range(pick(rng, (0, 0, 0, 6))):
        dark[rng.integers(size[1]), rng.integers(size[0])] = colour(rng)
    sigma, coloured, flicker = pick(rng, (0, 1, 2, 4, 8, 14)), rng.random() < 0.5, pick(rng, (0, 0.1))

    def fault(frame: Frame, strength: float) -> Frame:
        capped = levels(dark + leak * rng.normal(1, flicker))
        return _fade(frame, add_noise(rng, capped, sigma, coloured), strength)

    return fault


def covered_lens(rng: Rng, size: Size) -> Fault:
    """A finger, a hand or a pocket: far out of focus, drifting, over most or all of the frame."""
    tint = np.array(pick(rng, ((1, 0.25, 0.15), (1, 0.6, 0.45), (1, 0.5, 0.35), (0.4, 0.4, 0.45))))
    shading = clouds(rng, (size[0] + 40, size[1] + 40), rng.uniform(1.5, 4)) * rng.uniform(0.05, 0.35)
    surface = levels((1 + shading) * tint * log_uniform(rng, 25, 220))
    centre, reach = rng.uniform(0.25, 0.75, 2), pick(rng, (2, 2, rng.uniform(0.55, 0.75)))
    if rng.random() < 0.4:  # from one side, leaving a strip clear
        centre[rng.integers(2)], reach = pick(rng, (-0.3, 1.3)), rng.uniform(1, 1.2)
    distance, softness = radius(surface.shape, (centre[0], centre[1])), rng.uniform(0.06, 0.25)
    corner, drift_px = np.full(2, 20.0), pick(rng, (0, 1, 4))

    def fault(frame: Frame, strength: float) -> Frame:
        corner[:] = np.clip(corner + rng.normal(0, drift_px, 2), 0, 39)
        top, left = corner.astype(int)
        window = np.s_[top : top + size[1], left : left + size[0]]
        cover = (min(reach, 1.3) * strength - distance[window]) / softness + 0.5
        return blend(frame, np.ascontiguousarray(surface[window]), cover)

    return fault


def hand(rng: Rng, size: Size) -> Fault:
    """A blurred palm and fingers that reach in from an edge, and leave up to half of the picture clear."""
    side_px = 2 * max(size)
    shape, reach_px = np.zeros((side_px, side_px), np.float32), min(size) * rng.uniform(0.38, 0.7)
    cv2.circle(shape, (side_px // 2, side_px // 2), round(reach_px), 1, -1)
    angle = rng.uniform(0, 2 * np.pi)
    inward = np.array([np.cos(angle), np.sin(angle)])
    for spread in rng.normal(angle, 0.5, pick(rng, (0, 2, 4))):
        tip = side_px / 2 + np.array([np.cos(spread), np.sin(spread)]) * reach_px * rng.uniform(1.3, 1.9)
        cv2.line(shape, (side_px // 2, side_px // 2), tip.astype(int).tolist(), 1, round(reach_px * 0.45))
    shape = np.asarray(cv2.GaussianBlur(shape, (0, 0), min(size) * rng.uniform(0.025, 0.08)), np.float32)
    tint = np.array(pick(rng, ((1, 0.72, 0.6), (1, 0.6, 0.45), (1, 0.35, 0.25), (0.5, 0.5, 0.55))))
    skin = levels((1 + clouds(rng, size, 2.5) * rng.uniform(0.05, 0.25)) * tint * log_uniform(rng, 30, 220))
    out, tremble = rng.uniform(0.12, 0.32), pick(rng, (0.003, 0.015, 0.04))

    def fault(frame: Frame, strength: float) -> Frame:
        centre = (0.5 - inward * (out + 0.8 * (1 - strength)) + rng.normal(0, tremble, 2)) * size
        cover = cv2.warpAffine(shape, np.column_stack([np.eye(2), centre - side_px / 2]), size)
        return blend(frame, skin, np.asarray(cover, np.float32))

    return fault


def drift(rng: Rng, size: Size) -> Fault:
    """The camera sinks, rises or turns from its subject to a bare surface, and rolls as it goes."""
    surface = bare_surface(rng, (size[0] * 2, size[1] * 2))
    away = np.array(pick(rng, ((0, 1), (0, 1), (0, 1), (1, 0)))) * size / min(size) * sign(rng)
    end = np.array([*away * rng.uniform(0.8, 1.3), 0, rng.normal(0, 0.4)])
    sway = iter(camera.wobble(rng, 4096, log_uniform(rng, 0.05, 0.5), 0.2, 2)[:: camera.TICKS_PER_SAMPLE])
    inside = np.pad(np.full((size[1] - 4, size[0] - 4, 3), 255, np.uint8), ((2, 2), (2, 2), (0, 0)))

    def fault(frame: Frame, strength: float) -> Frame:
        pose = (end + next(sway)) * strength
        left = blur(camera.view(inside, size, pose, cv2.BORDER_CONSTANT), 3)[..., 0] / 255
        return blend(camera.view(surface, size, pose), camera.view(frame, size, pose), left)

    return fault


def slate(rng: Rng, size: Size) -> Fault:
    return in_hand(rng, size, cards.held_slate(rng, size))


def in_hand(rng: Rng, size: Size, hold: cards.Holder) -> Fault:
    """A board that trembles, and that comes and goes by one edge."""
    away_px = np.array(pick(rng, ((0, 1), (0, -1), (1, 0), (-1, 0)))) * size
    shift_px, tremble_px = np.zeros(2), log_uniform(rng, 0.2, 3)

    def fault(frame: Frame, strength: float) -> Frame:
        shift_px[:] = 0.8 * shift_px + rng.normal(0, tremble_px, 2)
        return hold(frame, shift_px + away_px * 0.7 * (1 - strength))

    return fault


def no_signal(rng: Rng, size: Size) -> Fault:
    """One flat colour, or snow."""
    fill = pick(rng, ((0, 0, 0), (0, 0, 0), (255, 255, 255), (128, 128, 128), (0, 0, 255), colour(rng)))
    flat = np.full((size[1], size[0], 3), fill, np.uint8)
    sigma, coloured = pick(rng, (0, 0, 0, 2, 6, 20, 60)), rng.random() < 0.5
    return lambda frame, strength: _fade(frame, add_noise(rng, flat, sigma, coloured), strength)


def bars(rng: Rng, size: Size) -> Fault:
    card = cards.pattern(rng, size)
    return lambda frame, strength: card


def bare_surface(rng: Rng, size: Size) -> Frame:
    """A floor or a ceiling: soft light on a faint texture, perhaps with seams or a lamp."""
    tone = rng.uniform(50, 215) * rng.normal(1, 0.07, 3) * pick(rng, ((1, 1, 1), (1.1, 0.9, 0.7)))
    grain = clouds(rng, size, log_uniform(rng, 20, 120)) * log_uniform(rng, 0.005, 0.04)
    surface = levels(tone * (1 + clouds(rng, size, 2) * rng.uniform(0.02, 0.12) + grain))
    if rng.random() < 0.5:
        gap = rng.integers(25, 110)
        surface[::gap] = surface[:, :: gap * pick(rng, (1, 4))] = levels(tone * rng.uniform(0.7, 0.9))
    if rng.random() < 0.25:
        lamp = radius(surface.shape, (rng.random(), rng.random())) / rng.uniform(0.05, 0.2)
        surface = levels(surface + 200 * np.exp(-(lamp**2))[..., None])
    return blur(surface, rng.uniform(0, 1.5))
