"""From measures and network outputs to codes that hold still within a shot."""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_measures import SAMPLES_PER_STEP

Floats = NDArray[np.floating]

SIZES = (
    *("extreme close-up", "close-up", "shoulder close-up", "medium close-up"),
    *("medium", "medium long", "long", "extreme long", "no size"),
)
CONTENTS = ("person", "group", "object", "place", "graphics")
CAMERAS = ("static", "pan", "tilt", "push in", "pull out", "loose")
MOTIONS = ("still", "slight", "moderate", "strong")
LIGHTS = ("interior", "daylight", "night")
FEATURES = {"size": SIZES, "content": CONTENTS, "camera": CAMERAS, "motion": MOTIONS, "light": LIGHTS}

# The height of a head, crown to chin, as a share of the frame's, at the edges of the sizes.
HEAD_SHARES = np.array([2.0, 1.2, 0.7, 0.46, 0.3, 0.19, 0.105, 0.045, 0.02])
MOVING_AREAS = np.array([0.003, 0.05, 0.15])  # at the edges of the motions
MOVE_SPEED = 0.02  # short sides a second; anything slower passes for a static camera
LOOSE_SPEED = 0.02


def size_position(log_head_share: Floats) -> Floats:
    """A place on the scale of sizes, where each size is centred on its code."""
    return np.interp(-log_head_share, -np.log(HEAD_SHARES), np.arange(len(HEAD_SHARES)) - 0.5)


def by_step(samples: Floats) -> Floats:
    """[samples, ...] to [steps, samples a step, ...]; a short last step repeats its last sample."""
    padding = [(0, -len(samples) % SAMPLES_PER_STEP)] + [(0, 0)] * (samples.ndim - 1)
    return np.pad(samples, padding, "edge").reshape(-1, SAMPLES_PER_STEP, *samples.shape[1:])


def smooth(values: Floats, links: Floats) -> Floats:
    """Average [steps, n] both ways in time. `links[i]`, from 0 to 1, is what passes from step i - 1 to i."""
    forward = np.column_stack([values, np.ones(len(values), np.float32)])
    total = forward.copy()
    for step in range(1, len(values)):
        forward[step] += links[step] * forward[step - 1]
    for step in range(len(values) - 1, 0, -1):
        total[step - 1] += links[step] * total[step]
    total[1:] += links[1:, None] * forward[:-1]
    return total[:, :-1] / total[:, -1:]


def steady(costs: Floats, switch_costs: Floats) -> NDArray[np.int64]:
    """The cheapest path through `costs` [steps, codes], where changing code at a step has a price."""
    totals = costs.astype(np.float64)
    for step in range(1, len(costs)):
        totals[step] += np.minimum(totals[step - 1] - totals[step - 1].min(), switch_costs[step])
    path = totals.argmin(1)
    for step in range(len(costs) - 1, 0, -1):
        if totals[step - 1, path[step]] <= totals[step - 1].min() + switch_costs[step]:
            path[step - 1] = path[step]
    return path


def scale_costs(position: Floats, codes: int) -> Floats:
    """Costs [steps, codes] on an ordered scale, capped so that one wild step cannot move the path."""
    return np.minimum(np.abs(position[:, None] - np.arange(codes)), 2.5)


def motion_costs(moving_area: Floats) -> Floats:
    marks = np.sqrt([0, *MOVING_AREAS, 2 * MOVING_AREAS[-1]])
    return scale_costs(np.interp(np.sqrt(moving_area), marks, [0, 0.5, 1.5, 2.5, 3]), len(MOTIONS))


def camera_costs(velocity: Floats, links: Floats) -> Floats:
    """`velocity` [steps, 3] is right, down and growth a second. A move is what survives averaging."""
    drift = smooth(velocity, links)
    unrest = smooth(np.linalg.norm(velocity - drift, axis=1, keepdims=True) ** 0.5, links)[:, 0] ** 2
    right, down, growth = drift.T
    moves = np.column_stack([np.abs(right), np.abs(down), 1.3 * growth, -1.3 * growth])
    loose = 0.7 * unrest * (unrest > LOOSE_SPEED) + MOVE_SPEED * np.minimum(unrest / LOOSE_SPEED, 1.2) * 0.5
    evidence = np.column_stack([np.full(len(moves), MOVE_SPEED), np.maximum(moves, 0), loose])
    return 1 - evidence / evidence.max(1, keepdims=True)
