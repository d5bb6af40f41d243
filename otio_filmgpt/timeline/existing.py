"""Someone's timeline, as a job that adds to it needs to know it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import median

import opentimelineio as otio

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.collection import Collection, Stretch
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.model.sequence import RHYTHM_SHOTS
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.timeline.clock import origin_s
from otio_filmgpt.timeline.context import read_context
from otio_filmgpt.timeline.from_otio import Segment, range_s, uses
from otio_filmgpt.timeline.relink import count_at_file_rate
from otio_filmgpt.timeline.urls import media_path


class Existing:
    def __init__(
        self,
        timeline: otio.schema.Timeline,
        folder: Path,
        collection: Collection,
        reporter: Reporter,
        *,
        closely: bool = True,
    ):
        """A job that lays pictures over it need not read it `closely`."""
        self.timeline, self.folder, self._collection = timeline, folder, collection
        self._at_file_rates = _at_file_rates(timeline, folder)
        self.shots = read_context(
            self._at_file_rates,
            folder,
            collection.model,
            reporter,
            closely=closely,
            beside_large=collection.glanced and not closely,
        )

    @property
    def pace_s(self) -> float | None:
        lengths_s = [float(segment.duration_s) for segment, _ in self.shots][-2 * RHYTHM_SHOTS :]
        # One or two clips say little about pace, and are often whole takes that were dropped in.
        return min(max(median(lengths_s), 0.5), 15.0) if len(lengths_s) >= 3 else None

    @property
    def picture_end_s(self) -> Fraction:
        return max((segment.end_s for segment, _ in self.shots), default=Fraction(0))

    def frames(self, rate: Fraction) -> int:
        return math.floor(range_s(self.timeline.tracks)[1] * rate)

    def between(self, start_s: Fraction, end_s: Fraction) -> list[ContextShot]:
        """The parts of its shots that lie between these times."""
        parts, rate_hz = [], self._collection.rate_hz
        for segment, shot in self.shots:
            if max(segment.record_s, start_s) < min(segment.end_s, end_s):
                first = max(0, math.floor((start_s - segment.record_s) * rate_hz))
                parts.append(
                    replace(shot, steps=shot.steps[first : math.ceil((end_s - segment.record_s) * rate_hz)])
                )
        return [part for part in parts if len(part.steps)]

    def stretch(self, segment: Segment) -> Stretch | None:
        """The frames that a part of it plays, if they are of the footage."""
        try:
            file = self._collection.file_of(segment.path) if segment.path else None
        except MediaError:
            return None
        if file is None:
            return None
        number, head, info = file
        if (origin := origin_s(segment.clip, info)) is None:
            return None
        first, last = (head + (time_s - origin) * info.rate for time_s in segment.source)
        if segment.speed < 0:  # editors differ on which end of a reversed range they write, so both count
            last += last - first
        # A freeze or a reverse shows the frame that begins at its latest time.
        return Stretch(number, math.floor(first), math.ceil(last) + (segment.speed <= 0))

    def spent(self, rejected_too: bool = False) -> Iterator[Stretch]:
        """The footage that its enabled clips play, as picture or as sound.

        A disabled clip on the first video track is a shot that the editor has rejected.
        """
        timeline = self._at_file_rates.deepcopy()
        for track in timeline.video_tracks()[:rejected_too]:
            for clip in track.find_clips():
                clip.enabled = True
        yield from filter(None, map(self.stretch, uses(timeline.tracks, self.folder)))

    def plays(self, path: Path) -> list[Segment]:
        """Where this file, or a copy of it, is heard."""
        content = identify(path).content
        parts = (part for track in self.timeline.audio_tracks() for part in uses(track, self.folder))
        return [part for part in parts if part.path and identify(part.path).content == content]


def _at_file_rates(timeline: otio.schema.Timeline, folder: Path) -> otio.schema.Timeline:
    """A copy in which a clip whose rate the host overrides counts in its file's time, with a speed change."""
    timeline = timeline.deepcopy()
    for clip in timeline.find_clips():
        # What cannot be probed is a sound file, or is named when the timeline's footage is read.
        with suppress(MediaError):
            if path := media_path(clip, folder):
                count_at_file_rate(clip, media_info(path))
    return timeline
