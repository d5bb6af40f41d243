"""Finished edits to train on: timelines, and films with known cuts."""

from fractions import Fraction

import numpy as np
import opentimelineio as otio

from otio_filmgpt.media.drawing import Framing, Place
from otio_filmgpt.media.encode import write_video
from tests.support.footage import SIZE_PX

RATE = 25


def lengths_about(median_s, count, seed=0):
    return median_s * np.random.default_rng(seed).lognormal(0, 0.2, count)


def write_edit(path, lengths_s, takes=()):
    """Shots from the start of each take in turn. With no takes they are all offline."""
    track = otio.schema.Track("V1")
    for number, length_s in enumerate(lengths_s):
        url = takes[number % len(takes)].as_uri() if takes else f"gone_{number}.mov"
        times = (otio.opentime.RationalTime(frames, RATE) for frames in (0, round(length_s * RATE)))
        track.append(
            otio.schema.Clip(
                f"shot {number}", otio.schema.ExternalReference(url), otio.opentime.TimeRange(*times)
            )
        )
    otio.adapters.write_to_file(otio.schema.Timeline(path.stem, [track]), str(path))
    return path


def write_film(path, shots, sound=None):
    """`shots` are pairs of a drawn place and a gain for each of the shot's frames, where 0 is black."""
    frames = (
        (picture * gain).astype(np.uint8)
        for place, gains in shots
        for picture, gain in zip(
            Place(place).take(Framing(), np.arange(len(gains)) / RATE, SIZE_PX), gains, strict=True
        )
    )
    return write_video(path, frames, Fraction(RATE), sound=sound)
