"""An edit as an OTIO timeline, in the shape of Resolve's own exports. No other module makes output clips."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import groupby

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.edit import PICTURE, Clip, Edit, Marker, Track, Why
from otio_filmgpt.core.rates import timecode_frames
from otio_filmgpt.core.recording import MediaInfo, SoundInfo
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.clock import time_at

FORMAT = 1


def to_otio(edit: Edit, name: str) -> otio.schema.Timeline:
    start = timecode_frames("01:00:00;00" if edit.drop_frame else "01:00:00:00", edit.rate)
    ours = {"format": FORMAT, "drop_frame": edit.drop_frame, **edit.facts}
    timeline = otio.schema.Timeline(
        name,
        global_start_time=RationalTime(start, float(edit.rate)),
        metadata=resolve_keys.for_timeline() | {"filmgpt": ours},
    )
    in_order = sorted(edit.by_file().clips, key=lambda clip: (clip.track, clip.at_s))
    tracks = {PICTURE: list[Clip]()} | {
        track: list(own) for track, own in groupby(in_order, lambda c: c.track)
    }
    end_s = max((clip.end_s for clip in tracks[PICTURE]), default=Fraction(0))
    for _, alike in groupby(tracks, lambda track: track.is_sound):
        timeline.tracks.extend(
            [_track(each, n, tracks[each], end_s, edit.rate) for n, each in enumerate(alike, 1)]
        )
    timeline.tracks.markers.extend(_marker(marker, Fraction(0), edit.rate) for marker in edit.markers)
    return timeline


def media_reference(info: MediaInfo) -> otio.schema.ExternalReference:
    """Resolve wants a bare path, and ranges that count from the file's timecode."""
    facts = {
        "rate": str(info.rate),
        "average_rate": str(info.average_rate),
        "pictures": info.pictures,
        "start_s": float(info.start_s),
        "timecode": info.timecode,
        "drop_frame": info.drop_frame,
        "codec": info.codec,
        "width_px": info.width_px,
        "height_px": info.height_px,
        "rotation_deg": info.rotation_deg,
        "pixel_aspect": str(info.pixel_aspect),
        "interlaced": info.interlaced,
        "created": info.created and info.created.isoformat(),
    }
    return _reference(info, info.timecode_frame, info.rate, facts)


def clip_metadata(why: Why | None, details: Mapping[str, object]) -> dict[str, object]:
    """What goes under `filmgpt`. `details` are what the host knows of the file."""
    ours: dict[str, object] = {"source": dict(details)} if details else {}
    if why:
        ours |= {name: value for name, value in vars(why).items() if value is not None and name != "faults"}
        ours["terms"] = {name: round(nats, 4) + 0.0 for name, nats in why.terms.items()}
        ours |= dict.fromkeys(why.faults, True)
    return ours


def gap(length_s: Fraction, rate: Fraction) -> otio.schema.Gap:
    return otio.schema.Gap(duration=RationalTime(float(length_s * rate), float(rate)))


def _track(
    track: Track, number: int, clips: Sequence[Clip], end_s: Fraction, rate: Fraction
) -> otio.schema.Track:
    kind = otio.schema.TrackKind.Audio if track.is_sound else otio.schema.TrackKind.Video
    made, at_s = otio.schema.Track(track.name or f"{kind} {number}", kind=kind), Fraction(0)
    if track.is_sound:
        made.metadata.update(
            resolve_keys.for_sound_track(mono=all(len(clip.channels) == 1 for clip in clips))
        )
    for clip in clips:
        if clip.at_s > at_s:
            made.append(gap(clip.at_s - at_s, rate))
        made.append(otio_clip(clip, rate))
        at_s = clip.end_s
    if end_s > at_s:
        made.append(gap(end_s - at_s, rate))
    return made


def otio_clip(clip: Clip, rate: Fraction) -> otio.schema.Clip:
    """The start is a frame of the file and the length is frames of the timeline, so neither rounds."""
    file = clip.recording.file
    if isinstance(file, MediaInfo):
        reference, file_rate = media_reference(file), file.rate
    else:  # editors count a sound file in the timeline's frames
        first = round((file.time_reference_s or 0) * rate)
        reference, file_rate = _reference(file, first, rate, {"sample_rate_hz": file.sample_rate_hz}), rate
    origin_s = round(reference.available_range.start_time.value) / file_rate
    played = TimeRange(
        time_at(origin_s + clip.source.start_s, file_rate), time_at(clip.end_s - clip.at_s, rate)
    )
    made = otio.schema.Clip(
        file.path.name, reference, played, resolve_keys.for_clip(clip.link, clip.channels)
    )
    if ours := clip_metadata(clip.why, clip.recording.details):
        made.metadata["filmgpt"] = ours
    made.enabled = clip.enabled
    made.markers.extend(_marker(marker, origin_s, file_rate) for marker in clip.markers)
    made.effects.extend(resolve_keys.for_level(clip.level, rate))
    if clip.speed != 1:
        made.effects.append(otio.schema.LinearTimeWarp("Slow motion", float(clip.speed)))
    return made


def _reference(
    file: MediaInfo | SoundInfo, first_frame: int, rate: Fraction, facts: Mapping[str, object]
) -> otio.schema.ExternalReference:
    available = TimeRange(
        *(RationalTime(n, float(rate)) for n in (first_frame, math.floor(file.duration_s * rate)))
    )
    ours = {**facts, "sound_channels": list(file.sound_channels)}
    reference = otio.schema.ExternalReference(str(file.path), available, {"filmgpt": ours})
    reference.name = file.path.name
    return reference


def _marker(marker: Marker, origin_s: Fraction, rate: Fraction) -> otio.schema.Marker:
    where = TimeRange(time_at(origin_s + marker.range.start_s, rate), time_at(marker.range.duration_s, rate))
    return otio.schema.Marker(marker.name, where, marker.colour, comment=marker.note)
