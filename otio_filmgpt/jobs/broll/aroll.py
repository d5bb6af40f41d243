"""The A-roll as a timeline, whether it was given as one, as a video or as a voice-over."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.edit import Clip, Edit, with_camera_sound
from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.rates import commonest_rate
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.footage.recordings import with_sound_files
from otio_filmgpt.footage.source import Source
from otio_filmgpt.media.sound import SOUND_SUFFIXES, probe_sound
from otio_filmgpt.timeline.read import FINAL_CUT_X_SUFFIXES, TIMELINE_SUFFIXES, read_timeline
from otio_filmgpt.timeline.to_otio import to_otio


def read_aroll(
    path: Path,
    rate: Fraction | None,
    footage_rate: Callable[[], Fraction],
    sounds: Sequence[Source],
    reporter: Reporter,
) -> otio.schema.Timeline:
    """A voice-over has no rate of its own, so it takes that of the footage.

    A video is heard through any of `sounds` that recorded it.
    """
    if path.suffix.lower() in TIMELINE_SUFFIXES | FINAL_CUT_X_SUFFIXES:
        return read_timeline(path, rate, reporter)
    try:
        recording = Recording(
            probe_sound(path) if path.suffix.lower() in SOUND_SUFFIXES else media_info(path)
        )
    except MediaError as error:
        raise FilmGPTError(f"the A-roll, {path}, {error}") from error
    if recording.picture:
        recording = Recording(with_sound_files([recording.picture], sounds, reporter)[path])
    rate = rate or (commonest_rate([recording.picture.rate]) if recording.picture else footage_rate())
    whole = Clip(recording, Range.of(0, math.floor(recording.file.duration_s * rate), rate), Fraction(0))
    clips = with_camera_sound(Edit(rate, (whole,))).clips
    return to_otio(Edit(rate, clips if recording.picture else clips[1:]), path.stem)
