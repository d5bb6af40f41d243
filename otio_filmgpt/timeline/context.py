"""A timeline as FilmGPT's context."""

import math
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.index import index_where
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.frames import sample_numbers
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.state import History, Seen
from otio_filmgpt.timeline.clock import origin_s
from otio_filmgpt.timeline.from_otio import Viewed, uses, view
from otio_filmgpt.timeline.played import frame_span
from otio_filmgpt.timeline.read import checked_length_s


def read_context(
    timeline: otio.schema.Timeline, folder: Path, model: Model, reporter: Reporter
) -> list[tuple[Viewed, Seen]]:
    """Each shot in order, gaps left out. Of a shot with no readable picture, only the length is known."""
    checked_length_s(timeline)
    shots = [shot for shot in view(timeline, folder) if shot.clip is not None]
    by_path = defaultdict(list)
    for shot in shots:
        if shot.path:
            by_path[shot.path].append(shot)
    takes = index_where(
        by_path, lambda info: filter(None, (frame_span(s, info) for s in by_path[info.path])), model, reporter
    )
    rate_hz = model.profile.picture.rate_hz
    return [
        (shot, seen_in(shot, takes.get(shot.path) if shot.path else None, rate_hz, reporter))
        for shot in shots
    ]


def spend_timeline(history: History, timeline: otio.schema.Timeline, folder: Path) -> History:
    """With every frame that an enabled clip plays, as picture or as sound, no longer on offer."""
    collection = history.collection
    for use in uses(timeline.tracks, folder):
        try:
            number = collection.number_of(use.path) if use.path else None
        except MediaError:  # then it is none of the takes
            continue
        if number is None:
            continue
        info = collection.takes[number].info
        if (origin := origin_s(use.clip, info)) is not None:
            first, last = ((time_s - origin) * info.rate for time_s in use.source_span_s)
            if use.speed < 0:  # editors differ on which end of a reversed range they write, so both count
                last += last - first
            # A freeze or a reverse shows the frame that begins at its latest time.
            history = history.spending(number, math.floor(first), math.ceil(last) + (use.speed <= 0))
    return history


def seen_in(shot: Viewed, take: Take | None, rate_hz: int, reporter: Reporter) -> Seen:
    steps = np.arange(max(1, math.ceil(shot.duration_s * rate_hz - Fraction(1, 10))))
    origin = origin_s(shot.clip, take.info) if take else None
    if take is None or origin is None:
        if take:
            reporter.warn(f"a clip's range lies outside {take.info.path}, so its picture was not read")
        return Seen(None, steps)
    first = float((shot.source_s - origin) * take.info.rate)
    frames = np.floor(first + steps * float(shot.speed * take.info.rate / rate_hz) + 1e-6)
    starts = sample_numbers(take.info, rate_hz)
    at = np.searchsorted(starts, frames, side="right") - 1
    if shot.speed == 1 and take.info.rate >= rate_hz:
        at = at[0] + steps  # rounding must not repeat or skip a step
    return Seen(take, at.clip(0, len(starts) - 1))
