"""Taking ranges of time out of someone's timeline, and closing up what follows."""

import math
from collections.abc import Sequence
from fractions import Fraction

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range, within
from otio_filmgpt.timeline.clock import clock_rate, seconds, time_at
from otio_filmgpt.timeline.from_otio import is_reshaped, placed, range_s, speed_of
from otio_filmgpt.timeline.resolve_keys import LINK, said_of
from otio_filmgpt.timeline.to_otio import gap

Ranges = Sequence[tuple[Fraction, Fraction]]


def moving_tracks(timeline: otio.schema.Timeline) -> list[int]:
    """Pictures move, with every sound track that holds sound of theirs. Music and narration stay."""
    pictures = {mark for track in timeline.video_tracks() for mark in _marks(track)}
    moving = [
        number
        for number, track in enumerate(timeline.tracks)
        if track.kind != otio.schema.TrackKind.Audio or pictures & _marks(track)
    ]
    if any(
        is_reshaped(item) or range_s(item)[0]
        for item in (timeline.tracks, *(timeline.tracks[n] for n in moving))
    ):
        raise FilmGPTError(
            "a whole track of this timeline is trimmed or retimed, so its shots cannot be moved"
        )
    return moving


def rippled(
    timeline: otio.schema.Timeline, kept: Sequence[Range], rate: Fraction, reporter: Reporter
) -> otio.schema.Timeline:
    """A copy that holds only these ranges, which are in order. Tracks that do not move just end sooner."""
    result, moving = timeline.deepcopy(), moving_tracks(timeline)
    length_s = sum((part.duration_s for part in kept), Fraction(0))
    shown = [
        (said_of(item).get(LINK), within([span], kept))
        for track in result.video_tracks()
        for item, span in placed(track)
    ]
    dropped = {link for link, parts in shown if not parts} - {link for link, parts in shown if parts} - {None}
    for number, track in enumerate(result.tracks):
        items = _kept(track, kept if number in moving else [(Fraction(0), length_s)], dropped, rate, reporter)
        track.source_range = None
        track[:] = items
    for marker in (m for item in (result.tracks, *(result.tracks[n] for n in moving)) for m in item.markers):
        before = within(kept, [(Fraction(0), seconds(marker.marked_range.start_time))])
        at_s = min(sum((end - start for start, end in before), Fraction(0)), length_s - 1 / rate)
        marker.marked_range = TimeRange(time_at(at_s, rate), marker.marked_range.duration)
    return result


def _kept(
    track: otio.schema.Track, kept: Ranges, dropped: set[int], rate: Fraction, reporter: Reporter
) -> list[otio.core.Composable]:
    """Sound that ran on under another shot goes with its own picture, if that is dropped."""
    items, parts = list(placed(track)), []
    for item, span in items:
        is_gap = isinstance(item, otio.schema.Gap) or said_of(item).get(LINK) in dropped
        own = [Range(*part) for part in within([span], kept)]
        parts.append(
            [gap(part.duration_s, rate) if is_gap else _part(item, span, part, rate) for part in own]
        )
    for at, (item, _) in enumerate(items):
        if isinstance(item, otio.schema.Transition):
            sides = [
                (side, seconds(offset))
                for side, offset in ((at - 1, item.in_offset), (at + 1, item.out_offset))
                if offset.value
            ]
            if all(
                0 <= side < len(parts) and parts[side] and range_s(parts[side][0])[1] >= reach_s
                for side, reach_s in sides
            ):
                parts[at] = [item.deepcopy()]
            else:
                reporter.warn(
                    "a transition is left out, since a shot beside it was dropped or is now too short"
                )
    return [part for own in parts for part in own]


def _part(item: otio.core.Item, whole: Range, part: Range, rate: Fraction) -> otio.core.Item:
    """It still starts on a whole frame of its media."""
    copy = item.deepcopy()
    if part != whole:
        start = item.trimmed_range().start_time
        frames = math.floor((part.start_s - whole.start_s) * speed_of(item) * clock_rate(start.rate))
        copy.source_range = TimeRange(
            start + RationalTime(frames, start.rate), time_at(part.duration_s, rate)
        )
    return copy


def _marks(track: otio.schema.Track) -> set[object]:
    """What ties sound to a picture: a link, a file or, in an EDL, a name."""
    marks: set[object] = set()
    for clip in track.find_clips():
        marks |= {said_of(clip).get(LINK), clip.name, getattr(clip.media_reference, "target_url", None)}
    return marks - {None, ""}
