"""Adding clips to the gaps of someone's timeline, without moving or changing what it holds."""

from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime

from otio_filmgpt.timeline.from_otio import is_reshaped, placed, range_s
from otio_filmgpt.timeline.merge.append import emptied, new_track, opened, suits
from otio_filmgpt.timeline.to_otio import gap


def overlaid(
    existing: otio.schema.Timeline, folder: Path, added: otio.schema.Timeline
) -> otio.schema.Timeline:
    """A copy of `existing` with each clip of `added` at its own time, on the lowest free track."""
    result, added, rate = opened(existing, folder, added)
    return lay_over(result, added, rate, list(result.tracks))


def lay_over(
    result: otio.schema.Timeline,
    added: otio.schema.Timeline,
    rate: Fraction,
    open_tracks: list[otio.schema.Track],
) -> otio.schema.Timeline:
    """A clip that fits none of the `open_tracks` gets a new one."""
    result.tracks.markers.extend(marker.deepcopy() for marker in added.tracks.markers)
    for new in added.tracks:
        for item, (at_s, _) in placed(emptied(new)):
            if isinstance(item, otio.schema.Clip):
                alike = (track for track in open_tracks if track.kind == new.kind and suits(track, new))
                if not any(t.enabled and not is_reshaped(t) and _insert(t, item, at_s, rate) for t in alike):
                    open_tracks.append(new_track(result, new))
                    _insert(open_tracks[-1], item, at_s, rate)
    return result


def _insert(track: otio.schema.Track, clip: otio.schema.Clip, at_s: Fraction, rate: Fraction) -> bool:
    """Put the clip in place of part of a run of gaps, or after the track's end. False if it is taken."""
    items, until_s = list(track), at_s + range_s(clip)[1]
    # The current run of gaps is items[first:stop], and lasts from free_s to end_s.
    first, stop, free_s, end_s = 0, len(items), Fraction(0), Fraction(0)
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
        return [gap(length_s, rate)] * needed

    for old, (offset_s, _) in placed(items[first:stop]):  # the replaced gaps' markers move to the track
        for marker in old.markers:
            moved = marker.deepcopy()
            shift = RationalTime(float((free_s + offset_s - range_s(old)[0]) * rate), float(rate))
            moved.marked_range = otio.opentime.TimeRange(
                marker.marked_range.start_time + shift, marker.marked_range.duration
            )
            track.markers.append(moved)
    track.source_range = None
    del track[first:stop]
    parts = [*gaps(at_s - free_s, items[:first][-1:]), clip, *gaps(end_s - until_s, items[stop:][:1])]
    for number, part in enumerate(parts, first):
        track.insert(number, part)
    return True
