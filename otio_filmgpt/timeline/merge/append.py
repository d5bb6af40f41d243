"""Adding to the end of someone's timeline, without changing what it already plays."""

import math
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.timeline.clock import time_at
from otio_filmgpt.timeline.from_otio import is_reshaped, range_s
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.resolve_keys import LINK, said_of, track_type
from otio_filmgpt.timeline.to_otio import gap
from otio_filmgpt.timeline.urls import anchor_urls


def opened(
    existing: otio.schema.Timeline, folder: Path, added: otio.schema.Timeline
) -> tuple[otio.schema.Timeline, otio.schema.Timeline, Fraction]:
    """Copies of both that are ready to be joined, and their rate. The first takes the name of `added`."""
    result, added = existing.deepcopy(), added.deepcopy()
    anchor_urls(result, folder)
    result.name = added.name
    rate = timeline_rate(added) or timeline_rate(existing) or Fraction(24)
    if result.global_start_time is None:
        result.global_start_time = RationalTime(0, float(rate))
    if is_reshaped(result.tracks):
        _nest_stack(result)
    last_link = max((link[LINK] for link in _links(result)), default=0)
    for link in _links(added):
        link[LINK] += last_link
    return result, added, rate


def continued(
    existing: otio.schema.Timeline, folder: Path, added: otio.schema.Timeline
) -> otio.schema.Timeline:
    """A copy of `existing` with `added` after the end of its longest track."""
    result, added, rate = opened(existing, folder, added)
    end_s = math.ceil(range_s(result.tracks)[1] * rate) / rate
    for marker in added.tracks.markers:
        result.tracks.markers.append(moved := marker.deepcopy())
        moved.marked_range = TimeRange(
            marker.marked_range.start_time + time_at(end_s, rate), marker.marked_range.duration
        )
    for kind in (otio.schema.TrackKind.Video, otio.schema.TrackKind.Audio):
        usable = [track for track in result.tracks if track.kind == kind and track.enabled]
        for new in [track for track in added.tracks if track.kind == kind]:
            track = next((track for track in usable if suits(track, new)), None)
            track = new_track(result, new) if track is None else track
            usable = [other for other in usable if other is not track]
            _extend(track, new, end_s, rate)
    return result


def new_track(timeline: otio.schema.Timeline, like: otio.schema.Track) -> otio.schema.Track:
    number = 1 + sum(track.kind == like.kind for track in timeline.tracks)
    timeline.tracks.append(otio.schema.Track(f"{like.kind} {number}", kind=like.kind, metadata=like.metadata))
    return timeline.tracks[-1]


def _extend(track: otio.schema.Track, new: otio.schema.Track, at_s: Fraction, rate: Fraction) -> None:
    if is_reshaped(track):
        inner = otio.schema.Track(track.name, emptied(track), track.source_range, track.kind)
        inner.effects.extend(track.effects)
        del track.effects[:]
        track.append(otio.schema.Stack(track.name, [inner]))
    track.source_range = None
    wait_s = at_s - range_s(track)[1]
    # With a clip right after it, a closing fade would become a dissolve. Even an empty gap prevents that.
    if wait_s or (len(track) and isinstance(track[-1], otio.schema.Transition)):
        track.append(gap(wait_s, rate))
    track.extend(emptied(new))


def suits(track: otio.schema.Track, new: otio.schema.Track) -> bool:
    """Whether both sound tracks are mono or both stereo. A clip on the wrong kind is only half heard."""
    kinds = track_type(track), track_type(new)
    return None in kinds or kinds[0] == kinds[1]


def _nest_stack(timeline: otio.schema.Timeline) -> None:
    """Move the stack's trim and speed down into a nested stack for each of its tracks."""
    stack = timeline.tracks
    for track in emptied(stack):
        nested = otio.schema.Stack(track.name, [track], stack.source_range)
        nested.effects.extend(effect.deepcopy() for effect in stack.effects)
        outer = otio.schema.Track(track.name, [nested], None, track.kind, track.metadata)
        outer.enabled = track.enabled
        stack.append(outer)
    stack.source_range = None
    del stack.effects[:]


def emptied(composition: otio.core.Composition) -> list[otio.core.Composable]:
    """Take out the children, since each can have only one parent."""
    children = list(composition)
    del composition[:]
    return children


def _links(timeline: otio.schema.Timeline) -> list[dict[str, int]]:
    return [said for said in map(said_of, timeline.find_children()) if isinstance(said.get(LINK), int)]
