"""How the camera and the subject moved between two small grey pictures."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]  # [height, width], levels from 0 to 255

BLOCK_PX = 8
FIT_ROUNDS = 3


class Movement(NamedTuple):
    """The picture's own movement from one sample to the next. Lengths are in short sides of the frame."""

    right: float
    down: float
    growth: float  # positive where things grow, as in a push in
    roll_rad: float
    match: float  # correlation of fine detail once aligned: near 0 across a cut, a whip pan or pure noise
    moving_area: float  # share of the frame that the camera's movement does not explain


STILL = Movement(0.0, 0.0, 0.0, 0.0, 1.0, 0.0)


def block_means(plane: Plane, side_px: int) -> Plane:
    """The mean of each whole square block."""
    rows, columns = plane.shape[0] // side_px, plane.shape[1] // side_px
    strips = plane[: rows * side_px, : columns * side_px].reshape(rows, side_px, -1).sum(1)
    return strips.reshape(rows, columns, side_px) @ np.full(side_px, side_px**-2, np.float32)


class Tracked:
    """A picture about 64 pixels on its short side, prepared once for both pairs that it belongs to."""

    def __init__(self, plane: Plane) -> None:
        rows = plane[:-2] + 2 * plane[1:-1] + plane[2:]
        soft = (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 16
        # Unit contrast, so that a change of exposure is no movement. The floor keeps noise in the dark small.
        self.plane = (soft - soft.mean()) / (soft.std() + 6)
        self.spectrum = np.fft.rfft2(self.plane * _window(*soft.shape), _fft_shape(*soft.shape))


def movement(before: Tracked, after: Tracked) -> Movement:
    """Find the whole-pixel shift by phase correlation, then fit the rest to the brightness gradients."""
    shift_px = _whole_shift_px(before, after)
    first, second = _overlap(before.plane, after.plane, *shift_px)
    both = first + second
    along_x = (both[1:-1, 2:] - both[1:-1, :-2]) / 4
    along_y = (both[2:, 1:-1] - both[:-2, 1:-1]) / 4
    rows, columns = along_x.shape
    x = np.arange(columns, dtype=np.float32) - (columns - 1) / 2
    y = np.arange(rows, dtype=np.float32)[:, None] - (rows - 1) / 2
    # [5, pixels]: the change caused by a unit of shift in x and in y, of growth, of roll and of brightness.
    causes = np.stack(
        [along_x, along_y, along_x * x + along_y * y, along_y * x - along_x * y, np.ones_like(along_x)]
    ).reshape(5, -1)
    change = (first - second)[1:-1, 1:-1].ravel()
    fit = _robust_fit(causes[:, ::3], change[::3])

    slope = np.abs(along_x) + np.abs(along_y)
    short_side_px = min(before.plane.shape)
    right_px, down_px = shift_px[1] + fit[0], shift_px[0] + fit[1]
    # A moving camera leaves parallax and fitting error on every edge, in proportion to its speed.
    slack_px = 0.1 + 0.25 * (np.hypot(right_px, down_px) + short_side_px * np.hypot(fit[2], fit[3]))
    unexplained = np.abs(change - fit @ causes).reshape(rows, columns) - np.float32(slack_px) * slope
    return Movement(
        float(right_px / short_side_px),
        float(down_px / short_side_px),
        float(fit[2]),
        float(fit[3]),
        _detail_correlation(first, second),
        float(np.clip((unexplained - 0.03) * 6, 0, 1).mean()),
    )


def _whole_shift_px(before: Tracked, after: Tracked) -> tuple[int, int]:
    """(down, right). A large subject can win the correlation, so most blocks must agree to the shift."""
    shape = _fft_shape(*before.plane.shape)
    cross = after.spectrum * before.spectrum.conj()
    surface = np.fft.irfft2(cross / (np.abs(cross) ** 0.8 + 1e-3), shape)
    peak = np.unravel_index(surface.argmax(), shape)
    down_px, right_px = (int((at + n // 2) % n - n // 2) for at, n in zip(peak, shape, strict=True))
    rows, columns = before.plane.shape
    if down_px == right_px == 0 or abs(down_px) > rows // 2 or abs(right_px) > columns // 2:
        return 0, 0
    first, second = _overlap(before.plane, after.plane, down_px, right_px)
    unmoved, _ = _overlap(after.plane, after.plane, down_px, right_px)
    shifted_error = block_means(np.abs(first - second), BLOCK_PX)
    unshifted_error = block_means(np.abs(first - unmoved), BLOCK_PX)
    votes = (unshifted_error - shifted_error) / (unshifted_error + shifted_error + 0.02)
    return (down_px, right_px) if votes.sum() > 0 else (0, 0)


def _overlap(before: Plane, after: Plane, down_px: int, right_px: int) -> tuple[Plane, Plane]:
    rows, columns = before.shape[0] - abs(down_px), before.shape[1] - abs(right_px)
    return (
        before[max(-down_px, 0) :, max(-right_px, 0) :][:rows, :columns],
        after[max(down_px, 0) :, max(right_px, 0) :][:rows, :columns],
    )


def _robust_fit(causes: Plane, change: NDArray[np.float32]) -> NDArray[np.float32]:
    """Reweighted least squares from a fit of zero, so that a still background outvotes a moving subject."""
    fit = np.zeros(len(causes), np.float32)
    causes = np.ascontiguousarray(causes)
    for _ in range(FIT_ROUNDS):
        error = np.abs(change - fit @ causes)
        scale = 2 * np.partition(error, len(error) // 2)[len(error) // 2] + 0.004
        weighted = causes / (1 + (error / scale) ** 2) ** 2
        fit = np.linalg.solve(weighted @ causes.T + _PRIOR, weighted @ change).astype(np.float32)
    return fit


_PRIOR = np.diag([0.05, 0.05, 50, 50, 0.05])  # holds a featureless picture still


def _detail_correlation(first: Plane, second: Plane) -> float:
    a, b = ((plane[2:, 2:] - plane[:-2, :-2]).ravel() for plane in (first, second))
    return float(a @ b / np.sqrt((a @ a) * (b @ b) + 1e-6))


def _fft_shape(rows: int, columns: int) -> tuple[int, int]:
    return -(-rows // 16) * 16, -(-columns // 16) * 16


@lru_cache(maxsize=32)
def _window(rows: int, columns: int) -> Plane:
    return np.sqrt(np.outer(np.hanning(rows), np.hanning(columns))).astype(np.float32)
