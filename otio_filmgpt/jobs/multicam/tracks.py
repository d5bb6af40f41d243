"""The cut as clips: the switched picture, each angle if asked for, and sound that runs on unbroken."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.core.edit import Clip, Track, Why
from otio_filmgpt.core.recording import MediaInfo, Recording
from otio_filmgpt.core.time import Range, merged, within, without
from otio_filmgpt.jobs.multicam.event import Coverage, Event
from otio_filmgpt.jobs.multicam.rig import Device
from otio_filmgpt.jobs.multicam.soundscape import Soundscape, smoothed
from otio_filmgpt.jobs.multicam.switching import Switch
from otio_filmgpt.media.sound import channel_places
from otio_filmgpt.search.shot import Shot

_MOST_DRIFT_FRAMES = 0.7  # a clip that has drifted this far from the event's clock is cut and set right


def camera_shots(event: Event, switches: Sequence[Switch]) -> list[Shot]:
    """A switch is several shots where its camera changes file, or drifts a frame."""
    shots, spans = [], [event.spans(camera, marked=True) for camera in event.rig.cameras]
    for each in switches:
        why = replace(each.why, camera=event.rig.cameras[each.camera].name)
        for span in spans[each.camera]:
            assert isinstance(span.file, MediaInfo)
            for first, end, start in _pieces(
                event, span, max(span.first, each.first), min(span.end, each.end)
            ):
                shots.append(Shot(event.takes[span.file], start, end - first, event.rate, first, why))
    return shots


def angle_clips(event: Event, switches: Sequence[Switch]) -> Iterator[Clip]:
    """Every angle is cut where the edit is, so that overruling a shot is enabling one clip."""
    for number, camera in enumerate(event.rig.cameras):
        own = [Switch(number, each.first, each.end, Why(used=each.camera == number)) for each in switches]
        for shot in camera_shots(event, own):
            track = Track(False, 1 + number, camera.name)
            yield replace(shot.clip(event.rig.collection), track=track, enabled=bool(shot.why.used))


def sound_clips(event: Event, mics: Sequence[Device], sound: Soundscape) -> Iterator[Clip]:
    """While a recorder runs, the cameras' own sound is there but disabled."""
    spans = (span for mic in event.rig.recorders if mic in sound.mixes for span in event.spans(mic))
    covered = merged(Range.of(span.first, span.end, event.rate) for span in spans)
    for clip in _tracks(event, mics, sound.loudness_db):
        whole = [(clip.at_s, clip.end_s)]
        replaced = within(covered, whole) if clip.recording.picture else []
        yield from (clip.during(*span) for span in without(whole, replaced))
        yield from (replace(clip.during(*span), enabled=False) for span in replaced)


def _tracks(event: Event, mics: Sequence[Device], loudness_db: NDArray[np.float32]) -> Iterator[Clip]:
    """A track for each stream of each microphone. Drift is corrected where `loudness_db` [ticks] is low."""
    ticks = (np.arange(event.frames) / float(event.rate) * TICK_HZ).astype(int)
    quiet, numbers = -smoothed(loudness_db, 10)[ticks], itertools.count()
    for mic in mics:
        streams = max(len(file.sound_channels) for file in mic.files) if mic.channel is None else 1
        for stream in range(streams):
            track = Track(True, next(numbers), mic.name if streams == 1 else f"{mic.name} {stream + 1}")
            for span in event.spans(mic):
                file, places = span.file, channel_places(span.file)
                places = (
                    [p for p in file.programme if p[0] == stream]
                    if mic.channel is None
                    else [places[mic.channel]]
                )
                details = (
                    event.rig.collection.details[event.takes[file]] if isinstance(file, MediaInfo) else {}
                )
                for first, end, start in _pieces(event, span, span.first, span.end, quiet) if places else ():
                    start_s = start / event.file_rate(file)
                    source = Range(start_s, start_s + (end - first) / event.rate)
                    yield Clip(Recording(file, details), source, first / event.rate, track, tuple(places))


def _pieces(
    event: Event, span: Coverage, first: int, end: int, merit: NDArray[np.float32] | None = None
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
