"""Laying clips above someone's timeline."""

from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.time import Range
from otio_filmgpt.timeline.from_otio import is_reshaped, placed
from otio_filmgpt.timeline.merge.append import opened
from otio_filmgpt.timeline.merge.overlay import lay_over
from otio_filmgpt.timeline.resolve_keys import said_of


def layered(
    existing: otio.schema.Timeline, folder: Path, added: otio.schema.Timeline, keeps_apart: bool = False
) -> otio.schema.Timeline:
    """A copy of `existing` with the picture of `added` on one track, above all else at those times.

    With `keeps_apart` it never shares the first video track, even where that has a gap.
    """
    base, added, rate = opened(existing, folder, added)
    wanted_s = _occupied(added.video_tracks()[0])
    busy = [
        number
        for number, track in enumerate(base.tracks)
        if is_reshaped(track)
        or any(low < end and start < high for low, high in _occupied(track) for start, end in wanted_s)
    ]
    video = otio.schema.TrackKind.Video
    if keeps_apart:
        busy += [list(base.tracks).index(track) for track in base.video_tracks()[:1] if _occupied(track)]
    top = max((number for number in busy if base.tracks[number].kind == video), default=-1)
    open_tracks = [
        track
        for number, track in enumerate(base.tracks)
        if not (number in busy or (track.kind == video and number < top) or said_of(track).get("Locked"))
    ]
    return lay_over(base, added, rate, open_tracks)


def _occupied(track: otio.schema.Track) -> list[Range]:
    """The range of every item that is not a gap, even if it is disabled."""
    return [where for item, where in placed(track) if not isinstance(item, otio.schema.Gap)]
