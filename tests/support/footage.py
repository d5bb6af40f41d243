"""Real encoded video for tests, with each frame's number drawn into it."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from otio_filmgpt.media.drawing import Framing, Place, covered_lens
from otio_filmgpt.media.encode import write_video

SIZE_PX = (256, 144)
_BITS, _CELL_PX = 12, 8
NTSC_FILM, NTSC = Fraction(24000, 1001), Fraction(30000, 1001)


def stamped(frame, number):
    """A row of black and white cells in the bottom left corner."""
    bits = (number >> np.arange(_BITS)) & 1
    frame[-_CELL_PX:, : _BITS * _CELL_PX] = (255 * bits).repeat(_CELL_PX)[:, None]
    return frame


def stamp_of(frame):
    """The number drawn into a frame of `SIZE_PX`."""
    cells = frame[-_CELL_PX // 2, _CELL_PX // 2 : _BITS * _CELL_PX : _CELL_PX].mean(axis=-1)
    return int(((cells > 128) << np.arange(_BITS)).sum())


def make_take(
    path,
    seconds=6,
    rate=25,
    *,
    place=0,
    framing=None,
    timecode=None,
    sound=None,
    ticks=None,
    dead_s=(),
    tags=None,
):
    """One take of a drawn place. Takes with the same `place` and `framing` are one set-up.

    `sound` is [channels, samples] at 16 kHz, or a number of channels of room tone. `ticks` are frame times
    in units of 1 / rate, for a variable rate. `dead_s` are ranges in which the lens is covered.
    """
    rate = Fraction(rate)
    ticks = list(range(round(seconds * rate)) if ticks is None else ticks)
    times_s = np.array(ticks) / float(rate)
    pictures = Place(place).take(framing or Framing(), times_s, SIZE_PX)
    dead = covered_lens(len(ticks), SIZE_PX)
    frames = (
        next(dead) if any(start <= time_s < end for start, end in dead_s) else stamped(picture, number)
        for number, (picture, time_s) in enumerate(zip(pictures, times_s, strict=True))
    )
    if isinstance(sound, int):
        samples = round((ticks[-1] + 1) / rate * 16_000)
        sound = np.random.default_rng(place).normal(0, 0.003, (sound, samples)).astype(np.float32)
    tags = (tags or {}) | ({"timecode": timecode} if timecode else {})
    return write_video(Path(path), frames, rate, sound=sound, ticks=ticks, tags=tags)


def make_bars(path, seconds=6, rate=25):
    colours = (
        np.array([(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1)], np.uint8)
        * 191
    )
    row = colours[np.arange(SIZE_PX[0]) * len(colours) // SIZE_PX[0]]
    return write_video(Path(path), [np.tile(row, (SIZE_PX[1], 1, 1))] * round(seconds * rate), Fraction(rate))


def make_lens_cap(path, seconds=6, rate=25):
    return make_take(path, seconds, rate, dead_s=[(0, seconds)])


def stamp_at(path, time_s):
    """The number on screen this long after a file's first frame, by decoding all of it with plain PyAV."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    shown = [frame for frame in frames if frame.time - frames[0].time <= time_s + 1e-4][-1]
    return stamp_of(shown.to_ndarray(format="rgb24"))


def speech(spans_s, seconds, pitch_hz=130.0):
    """[1, samples] of a vowel-like buzz in each span, over room tone."""
    times_s = np.arange(round(seconds * 16_000)) / 16_000
    phase = 2 * np.pi * pitch_hz * (times_s + 0.004 * np.sin(5 * times_s))
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 14))
    talking = sum((times_s >= start) & (times_s < end) for start, end in spans_s)
    return (0.1 * buzz * talking + np.random.default_rng(0).normal(0, 0.001, len(times_s)))[None].astype(
        np.float32
    )
