"""Adding clips to the gaps of someone's timeline, without moving or changing what it holds."""

from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime

from otio_filmgpt.timeline.append import LINK, continued, emptied, links, suits
from otio_filmgpt.timeline.from_otio import is_reshaped, range_s
from otio_filmgpt.timeline.rate import timeline_rate


def overlaid(
    existing: otio.schema.Timeline, folder: Path, added: otio.schema.Timeline
) -> otio.schema.Timeline:
    """A copy of `existing` with each clip of `added` at its own time, on the lowest free track."""
    result = continued(
        existing, folder, otio.schema.Timeline(added.name, global_start_time=added.global_start_time)
    )
    added, rate = added.deepcopy(), timeline_rate(added) or Fraction(24)
    last_link = max((link[LINK] for link in links(result)), default=0)
    for link in links(added):
        link[LINK] += last_link
    for new in added.tracks:
        at_s = Fraction(0)
        for item in emptied(new):
            if isinstance(item, otio.schema.Clip):
                tracks = [track for track in result.tracks if track.kind == new.kind]
                usable = (
                    track
                    for track in tracks
                    if track.enabled and suits(track, new) and not is_reshaped(track)
                )
                if not any(_insert(track, item, at_s, rate) for track in usable):
                    name = f"{new.kind} {len(tracks) + 1}"
                    result.tracks.append(otio.schema.Track(name, kind=new.kind, metadata=new.metadata))
                    _insert(result.tracks[-1], item, at_s, rate)
            at_s += range_s(item)[1]
    return result


def _insert(track: otio.schema.Track, clip: otio.schema.Clip, at_s: Fraction, rate: Fraction) -> bool:
    """Put the clip in place of part of a run of gaps, or after the track's end. False if it is taken."""
    items, until_s = list(track), at_s + range_s(clip)[1]
    first, free_s, end_s = (
        0,
        Fraction(0),
        Fraction(0),
    )  # the run of gaps so far: its first item, start and end
    stop = len(items)
    for number, item in enumerate(items):
        if not isinstance(item, otio.schema.Gap):
            if end_s >= until_s:
                stop = number
                break
            first, free_s = number + 1, end_s + range_s(item)[1]
        end_s += range_s(item)[1]
    if free_s > at_s:
        return False

    def gaps(length_s: Fraction, neighbours: list[otio.core.Composable]) -> list[otio.schema.Gap]:
        """With a clip right beside it, a fade would become a dissolve. Even an empty gap prevents that."""
        needed = length_s > 0 or any(isinstance(each, otio.schema.Transition) for each in neighbours)
        return [otio.schema.Gap(duration=RationalTime(float(length_s * rate), float(rate)))] * needed

    offset_s = free_s
    for gap in items[first:stop]:  # their markers stay where they are, on the track
        for marker in gap.markers:
            moved = marker.deepcopy()
            shift = RationalTime(float((offset_s - range_s(gap)[0]) * rate), float(rate))
            moved.marked_range = otio.opentime.TimeRange(
                marker.marked_range.start_time + shift, marker.marked_range.duration
            )
            track.markers.append(moved)
        offset_s += range_s(gap)[1]
    track.source_range = None
    del track[first:stop]
    parts = [*gaps(at_s - free_s, items[:first][-1:]), clip, *gaps(end_s - until_s, items[stop:][:1])]
    for number, part in enumerate(parts, first):
        track.insert(number, part)
    return True
