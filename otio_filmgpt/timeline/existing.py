"""Someone's timeline, as a job that continues it or fills its gaps needs to know it."""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import median

import numpy as np
import opentimelineio as otio

from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.jobs.assemble.moments import Played
from otio_filmgpt.model.sequence import RHYTHM_SHOTS
from otio_filmgpt.search.state import History
from otio_filmgpt.timeline.clock import origin_s
from otio_filmgpt.timeline.context import read_context, spend_timeline
from otio_filmgpt.timeline.from_otio import Viewed, range_s, uses
from otio_filmgpt.timeline.relink import count_at_file_rate
from otio_filmgpt.timeline.urls import media_path


class Existing:
    def __init__(
        self, timeline: otio.schema.Timeline, folder: Path, collection: Collection, reporter: Reporter
    ):
        self.timeline, self.folder, self._collection = timeline, folder, collection
        self._at_file_rates = _at_file_rates(timeline, folder)
        self.shots = read_context(self._at_file_rates, folder, collection.model, reporter)

    @property
    def pace_s(self) -> float | None:
        lengths_s = [float(viewed.duration_s) for viewed, _ in self.shots][-2 * RHYTHM_SHOTS :]
        # One or two clips say little about pace, and are often whole takes that were dropped in.
        return min(max(median(lengths_s), 0.5), 15.0) if len(lengths_s) >= 3 else None

    def played(self, shot: Viewed) -> Played | None:
        """The frames that one of its shots shows, if they are of the footage."""
        number = self._collection.number_of(shot.path) if shot.path and shot.clip is not None else None
        if number is None:
            return None
        info = recorded(self._collection.takes[number]).info
        if (origin := origin_s(shot.clip, info)) is None:
            return None
        first, last = ((time_s - origin) * info.rate for time_s in shot.source_span_s)
        return number, math.floor(first), math.ceil(last)

    def spent(self, history: History, rejected_too: bool) -> History:
        """Without what it plays, and perhaps without the shots that are disabled on its first video track."""
        timeline, collection = self._at_file_rates.deepcopy(), self._collection
        for track in timeline.video_tracks()[:rejected_too]:
            for clip in track.find_clips():
                clip.enabled = True
        # Its times are those of the files, whatever rate the job plays them at.
        files = Collection([(recorded(take), own) for take, own in collection.offers], collection.model)
        unspent = replace(history, collection=files, free=np.ones(len(files), bool))
        free = spend_timeline(unspent, timeline, self.folder).free
        for number in range(len(files.takes)):
            steps = files.steps_of(number)
            for first, end in runs(~free[steps]):
                history = history.spending(number, files.frame[steps][first], files.end_frame[steps][end - 1])
        return history

    def plays(self, path: Path) -> list[Viewed]:
        """Where this file, or a copy of it, is heard."""
        content = identify(path).content
        parts = (part for track in self.timeline.audio_tracks() for part in uses(track, self.folder))
        return [part for part in parts if part.path and identify(part.path).content == content]

    def frames(self, rate: Fraction) -> int:
        return math.floor(range_s(self.timeline.tracks)[1] * rate)


def _at_file_rates(timeline: otio.schema.Timeline, folder: Path) -> otio.schema.Timeline:
    """A copy in which a clip whose rate the host overrides counts in its file's time, with a speed change."""
    timeline = timeline.deepcopy()
    for clip in timeline.find_clips():
        if path := media_path(clip, folder):
            with suppress(
                MediaError
            ):  # a sound file, or one that is named when the timeline's footage is read
                count_at_file_rate(clip, media_info(path))
    return timeline
