"""The A-roll as a timeline, whether it was given as one, as a video or as a voice-over."""

import math
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.media.sound import SOUND_SUFFIXES, probe_sound
from otio_filmgpt.timeline.read import FINAL_CUT_X_SUFFIXES, TIMELINE_SUFFIXES, read_timeline
from otio_filmgpt.timeline.to_otio import (
    build_timeline,
    commonest_rate,
    media_reference,
    routing,
    sound_track,
)


def read_aroll(
    path: Path, rate: Fraction | None, footage_rate: Callable[[], Fraction]
) -> otio.schema.Timeline:
    """A voice-over has no rate of its own, so it takes that of the footage."""
    if path.suffix.lower() in TIMELINE_SUFFIXES | FINAL_CUT_X_SUFFIXES:
        return read_timeline(path, rate)
    try:
        info = probe_sound(path) if path.suffix.lower() in SOUND_SUFFIXES else media_info(path)
    except MediaError as error:
        raise FilmGPTError(f"the A-roll, {path}, {error}") from error
    if isinstance(info, MediaInfo):
        rate, reference = rate or commonest_rate([info]), media_reference(info)
    else:
        rate = rate or footage_rate()
        first = RationalTime(round((info.time_reference_s or 0) * rate), float(rate))
        whole = TimeRange(first, RationalTime(math.floor(info.duration_s * rate), float(rate)))
        reference = otio.schema.ExternalReference(
            str(path), whole, {"filmgpt": {"sound_channels": list(info.sound_channels)}}
        )
    played = TimeRange(
        reference.available_range.start_time, RationalTime(math.floor(info.duration_s * rate), float(rate))
    )
    timeline, link = build_timeline(path.stem, [], rate, {}), {"Link Group ID": 1}
    if isinstance(info, MediaInfo):
        timeline.tracks[0].append(otio.schema.Clip(path.name, reference, played, {"Resolve_OTIO": link}))
    for stream, channels in enumerate(info.sound_channels):
        timeline.tracks.append(track := sound_track(stream + 1, channels == 1))
        track.append(
            otio.schema.Clip(
                path.name, reference.clone(), played, {"Resolve_OTIO": link | routing(stream, channels)}
            )
        )
    return timeline
