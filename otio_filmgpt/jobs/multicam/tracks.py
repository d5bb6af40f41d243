"""The cut as a timeline: the switched picture, each angle if asked for, and sound that runs on unbroken."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.jobs.multicam.event import Event, Span
from otio_filmgpt.jobs.multicam.rig import Device
from otio_filmgpt.jobs.multicam.soundscape import smoothed
from otio_filmgpt.jobs.multicam.switching import Switch
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.media.sound import channel_places
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.timeline.to_otio import build_timeline, gap, media_reference

_USED = "used"
_MOST_DRIFT_FRAMES = 0.7  # a clip that has drifted this far from the event's clock is cut and set right


def picture_timeline(
    name: str, event: Event, switches: Sequence[Switch], angles: bool
) -> otio.schema.Timeline:
    timeline = _switched(name, event, switches)
    for number, camera in enumerate(event.rig.cameras if angles else []):
        # Every angle is cut where the edit is, so that overruling a shot is enabling one clip.
        shots = [Switch(number, s.first, s.end, {}, {_USED: s.camera == number}) for s in switches]
        track = _switched(name, event, shots).tracks.pop()
        track.name = camera.name
        for clip in track.find_clips():
            clip.enabled = clip.metadata["filmgpt"][_USED]
        timeline.tracks.append(track)
    return timeline


def sound_tracks(event: Event, mic: Device, loudness_db: NDArray[np.float32]) -> list[otio.schema.Track]:
    """A track for each of its streams. `loudness_db` [ticks] shows where a correction can hide."""
    streams = max(len(file.sound_channels) for file in mic.files) if mic.channel is None else 1
    ticks = (np.arange(event.frames) / float(event.rate) * TICK_HZ).astype(int)
    quiet = -smoothed(loudness_db, 10)[ticks]
    pieces = [
        (span, *piece)
        for span in event.spans(mic)
        for piece in _pieces(event, span, span.first, span.end, quiet)
    ]
    tracks = []
    for stream in range(streams):
        track = otio.schema.Track(mic.name if streams == 1 else f"{mic.name} {stream + 1}", kind="Audio")
        at, widest = 0, 1
        for span, first, end, start in pieces:
            places = channel_places(span.file)
            places = [p for p in places if p[0] == stream] if mic.channel is None else [places[mic.channel]]
            if places:
                track.extend([gap(first - at, event.rate)] * (first > at))
                track.append(_sound_clip(event, span, start, end - first, places))
                at, widest = end, max(widest, len(places))
        track.extend([gap(event.frames - at, event.rate)] * (event.frames > at))
        track.metadata["Resolve_OTIO"] = {"Audio Type": "Mono" if widest == 1 else "Stereo"}
        tracks += [track] * (at > 0)
    return tracks


def picture_items(event: Event, switches: Sequence[Switch]) -> list[Shot | int]:
    """Clips and gaps. A shot is several clips where its camera changes file, or drifts a frame."""
    items: list[Shot | int] = []
    spans, at = [event.spans(camera, marked=True) for camera in event.rig.cameras], 0
    for each in switches:
        notes = each.notes | {"camera": event.rig.cameras[each.camera].name}
        for span in spans[each.camera]:
            assert isinstance(span.file, MediaInfo)
            for first, end, start in _pieces(
                event, span, max(span.first, each.first), min(span.end, each.end)
            ):
                items += [first - at] * (first > at)
                items.append(Shot(event.takes[span.file], start, end - first, each.terms, notes))
                at = end
    return items + [event.frames - at] * (event.frames > at)


def _switched(name: str, event: Event, switches: Sequence[Switch]) -> otio.schema.Timeline:
    """One video track."""
    timeline = build_timeline(name, picture_items(event, switches), event.rate, event.rig.collection.details)
    del timeline.tracks[1:]  # the sound is not cut with the picture
    for clip in timeline.find_clips():
        clip.metadata["Resolve_OTIO"].clear()
    return timeline


def _pieces(
    event: Event, span: Span, first: int, end: int, merit: NDArray[np.float32] | None = None
) -> Iterator[tuple[int, int, int]]:
    """Clips that fill these frames in sync: each one's first frame, its end, and its start in the file.

    Editors place clips by whole frames and play them at their own speed, so drift is taken out a frame at a
    time, at the frame of most `merit` among those where both the old place and the new are near enough.
    """
    ratio, count = event.file_rate(span.file) / event.rate, event.file_frames(span.file)
    drift = 1 / span.clock.stretch - 1  # timeline frames that the file gains in each
    while first < end:
        due = float(event.source_frames(span, first))
        start, stop = min(max(round(due), 0), count - 1), end
        if drift:
            # A slow camera's frames are long, and its clips can be placed no more finely than that.
            unit = max(1.0, float(1 / ratio))
            gone = (due - start) / float(ratio) * math.copysign(1, drift)
            low, high = (
                first + math.ceil((limit * unit - gone) / abs(drift)) for limit in (0.51, _MOST_DRIFT_FRAMES)
            )
            low, high = max(low, first + 1), max(high, low + 1, first + 2)
            if high < end:
                stop = high if merit is None else low + int(merit[low:high].argmax())
        stop = min(stop, first + max(1, math.floor(count / ratio)))
        yield first, stop, max(0, min(start, count - math.ceil((stop - first) * ratio)))
        first = stop


def _sound_clip(
    event: Event, span: Span, start: int, frames: int, places: list[tuple[int, int]]
) -> otio.schema.Clip:
    file, rate = span.file, float(event.file_rate(span.file))
    if isinstance(file, MediaInfo):
        reference = media_reference(file)
    else:
        stamp = RationalTime(round((file.time_reference_s or 0) * event.rate), rate)
        facts = {"sound_channels": list(file.sound_channels), "sample_rate_hz": file.sample_rate_hz}
        available = TimeRange(stamp, RationalTime(event.file_frames(file), rate))
        reference = otio.schema.ExternalReference(str(file.path), available, {"filmgpt": facts})
        reference.name = file.path.name
    used = TimeRange(
        reference.available_range.start_time + RationalTime(start, rate),
        RationalTime(frames, float(event.rate)),
    )
    routing = [{"Source Channel ID": row, "Source Track ID": stream} for stream, row in places]
    details = event.rig.collection.details[event.takes[file]] if isinstance(file, MediaInfo) else {}
    metadata = {
        "Resolve_OTIO": {"Channels": routing},
        **({"filmgpt": {"source": dict(details)}} if details else {}),
    }
    return otio.schema.Clip(file.path.name, reference, used, metadata)
