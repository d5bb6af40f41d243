"""Physical measures of each sampled frame: exposure, focus, change and movement."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.motion import STILL, Movement, Plane, Tracked, block_means, movement

Frame = NDArray[np.uint8]  # [height, width, RGB]

SHORT_SIDE_PX = 128
SAMPLES_PER_STEP = 2
OCTAVES = 4
BAR_LEVEL = 20  # the brightest that a letterbox bar gets, codec ringing included
SMALLEST_PICTURE_PX = 64

EXPOSURE = ("darkest", "shadows", "middle", "lights", "brightest", "contrast", "clipped", "colour", "hues")
FOCUS = (
    *(f"{name}_{octave}" for octave in range(OCTAVES) for name in ("detail", "peak_x", "peak_y")),
    "detailed_area",
    "blank_area",
)
CHANGE = ("mean_change", "peak_change", "changed_area")
MEASURES = np.dtype([(name, np.float32) for name in (*EXPOSURE, *FOCUS, *CHANGE, *Movement._fields)])

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def measure(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bytes]]:
    """Each frame without its black bars, and one packed row of `MEASURES`."""
    previous: tuple[Plane, tuple[slice, slice], Plane, Tracked] | None = None
    for frame in frames:
        whole = frame.astype(np.float32) @ _LUMA
        area = picture_area(whole)
        half = _halve(whole[area])
        tracked = Tracked(half)
        change, moved = [0.0] * len(CHANGE), STILL
        if previous is not None and previous[0].shape == whole.shape:
            last_whole, last_area, last_half, last_tracked = previous
            if last_area != area:
                last_half = _halve(last_whole[area])
                last_tracked = Tracked(last_half)
            change, moved = _change(last_half, half), movement(last_tracked, tracked)
        previous = whole, area, half, tracked
        row = [*_exposure(frame[area], half), *_focus(whole[area], half), *change, *moved]
        yield frame[area], np.array(row, np.float32).tobytes()


def as_table(rows: bytes | bytearray) -> NDArray[np.void]:
    """Packed rows as one record a sample. The first sample has no past, so it borrows the second's."""
    table = np.frombuffer(rows, MEASURES).copy()
    if len(table) > 1:
        for name in (*CHANGE, *Movement._fields):
            table[name][0] = table[name][1]
    return table


def picture_area(grey: Plane) -> tuple[slice, slice]:
    """The rows and columns inside any letterbox or pillarbox."""
    return _between_bars(grey), _between_bars(grey.T)


def _between_bars(grey: Plane) -> slice:
    lines = len(grey)
    if max(grey[1].max(), grey[-2].max()) > BAR_LEVEL:
        return slice(0, lines)
    lit = grey.max(1) > BAR_LEVEL
    bar = int(min(lit.argmax(), lit[::-1].argmax()))
    if bar < 2 or lines - 2 * bar < SMALLEST_PICTURE_PX + 2:
        return slice(0, lines)
    # A bar ends in a straight edge; the dark surround of a night scene does not.
    edge = np.maximum(grey[bar + 1], grey[-bar - 2]) - grey[:bar].mean()
    return slice(bar + 1, lines - bar - 1) if (edge > 6).mean() > 0.5 else slice(0, lines)


def _halve(plane: Plane) -> Plane:
    rows = plane[:-1:2] + plane[1::2]
    return np.multiply(rows[:, :-1:2] + rows[:, 1::2], 0.25, dtype=np.float32)


def _exposure(frame: Frame, half: Plane) -> list[float]:
    levels = np.sort(half[::2, ::2], axis=None)
    marks = levels[(np.array([0.005, 0.1, 0.5, 0.9, 0.995]) * len(levels)).astype(int)]
    red, green, blue = frame[::8, ::8].reshape(-1, 3).T.astype(np.float32)
    chroma = np.stack([red - green, blue - green])
    clipped = np.count_nonzero(levels > 245) / len(levels)
    return [*marks, levels.std(), clipped, np.abs(chroma).mean(), chroma.std(1).mean()]


def _focus(grey: Plane, half: Plane) -> list[float]:
    """Curvature at each octave: its mean, and its peaks, which stay high when only the subject is sharp."""
    quarter = _halve(half)
    values = []
    for plane in (grey, half, quarter, _halve(quarter)):
        twice = 2 * plane[1:-1, 1:-1]
        across = np.abs(plane[1:-1, 2:] + plane[1:-1, :-2] - twice)
        down = np.abs(plane[2:, 1:-1] + plane[:-2, 1:-1] - twice)
        values += [(across.sum() + down.sum()) / across.size, _peak(across), _peak(down)]
        if plane is half:
            blocks = block_means(across + down, 6)
            detailed, blank = blocks > 0.3 * blocks.max() + 1, blocks < 0.05 * blocks.max() + 0.5
    return [*values, np.count_nonzero(detailed) / blocks.size, np.count_nonzero(blank) / blocks.size]


def _peak(plane: Plane) -> float:
    """The fourth-power mean, which the strongest few percent of the pixels decide."""
    squares = (plane * plane).ravel()
    return float(squares @ squares / len(squares)) ** 0.25


def _change(before: Plane, after: Plane) -> list[float]:
    difference = np.abs(after - before)
    changed_area = np.count_nonzero(difference > 0.4) / difference.size
    return [difference.mean(), block_means(difference, 3).max(), changed_area]
