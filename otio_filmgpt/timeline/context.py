"""A timeline as FilmGPT's context."""

import math
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio

from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.index import index_where
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.frames import sample_numbers
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.timeline.clock import origin_s
from otio_filmgpt.timeline.from_otio import Segment, view
from otio_filmgpt.timeline.played import frame_span
from otio_filmgpt.timeline.read import checked_length_s


def read_context(
    timeline: otio.schema.Timeline,
    folder: Path,
    model: Model,
    reporter: Reporter,
    *,
    closely: bool = True,
    beside_large: bool = False,
) -> list[tuple[Segment, ContextShot]]:
    """Each shot in order, gaps left out. Of a shot with no readable picture, only the length is known.

    Unless they are read `closely`, large files and those `beside_large` footage are only glanced at.
    """
    checked_length_s(timeline)
    segments = [segment for segment in view(timeline, folder) if segment.clip is not None]
    by_path = defaultdict(list)
    for segment in segments:
        if segment.path:
            by_path[segment.path].append(segment)

    def frames_of(info: MediaInfo) -> Iterable[tuple[float, float]]:
        return filter(None, (frame_span(segment, info) for segment in by_path[info.path] if closely))

    takes = index_where(by_path, frames_of, model, reporter, beside_large)
    rate_hz = model.profile.picture.rate_hz
    return [
        (segment, context_shot(segment, takes.get(segment.path) if segment.path else None, rate_hz, reporter))
        for segment in segments
    ]


def context_shot(segment: Segment, take: Take | None, rate_hz: int, reporter: Reporter) -> ContextShot:
    steps = np.arange(max(1, math.ceil(segment.duration_s * rate_hz - Fraction(1, 10))))
    origin = origin_s(segment.clip, take.info) if take else None
    if take is None or origin is None:
        if take:
            reporter.warn(f"a clip's range lies outside {take.info.path}, so its picture was not read")
        return ContextShot(None, steps)
    first = float((segment.source_s - origin) * take.info.rate)
    frames = np.floor(first + steps * float(segment.speed * take.info.rate / rate_hz) + 1e-6)
    starts = sample_numbers(take.info, rate_hz)
    at = np.searchsorted(starts, frames, side="right") - 1
    if segment.speed == 1 and take.info.rate >= rate_hz:
        at = at[0] + steps  # rounding must not repeat or skip a step
    return ContextShot(take, at.clip(0, len(starts) - 1))
