"""Cutting a timeline into blocks that can change places without breaking anything."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.time import Range
from otio_filmgpt.timeline.clock import seconds
from otio_filmgpt.timeline.from_otio import range_s, view
from otio_filmgpt.timeline.ripple import moving_tracks
from otio_filmgpt.timeline.to_otio import gap


class Blocks:
    """Shots are one block where a transition, a title or linked sound runs across their cut."""

    def __init__(self, timeline: otio.schema.Timeline, folder: Path) -> None:
        self.timeline = timeline
        self._moving = moving_tracks(timeline)
        tracks = [timeline.tracks[number] for number in self._moving]
        held = [
            span for track in tracks for item, span in _placed(track) if not isinstance(item, otio.schema.Gap)
        ]
        cuts = [shot.record_s for shot in view(timeline, folder) if shot.clip is not None]
        # A leading gap stays at the head. Any other goes with the shot before it.
        self.starts_s = [
            cut for cut in cuts if cut == cuts[0] or not any(start < cut < end for start, end in held)
        ]
        if cuts:
            self.starts_s[0] = min([cuts[0], *(max(start, Fraction(0)) for start, _ in held)])
        self._end_s = max((range_s(track)[1] for track in tracks), default=Fraction(0))

    def block_at(self, time_s: Fraction) -> int:
        return bisect_right(self.starts_s, time_s) - 1

    def reordered(self, order: Sequence[int], rate: Fraction) -> otio.schema.Timeline:
        """A copy with the blocks in this order. Markers go with the picture under them."""
        spans = list(pairwise([*self.starts_s, self._end_s]))
        shifts_s, at_s = {-1: Fraction(0)}, self.starts_s[0]
        for block in order:
            shifts_s[block] = at_s - spans[block][0]
            at_s += spans[block][1] - spans[block][0]
        result = self.timeline.deepcopy()
        for number in self._moving:
            track = result.tracks[number]
            items = [
                (Range(start_s + shift_s, end_s + shift_s), item)
                for item, (start_s, end_s) in _placed(track)
                if not isinstance(item, otio.schema.Gap)
                for shift_s in [shifts_s[max(0, self.block_at((start_s + end_s) / 2))]]
            ]
            del track[:]
            _lay(track, items, rate)
        for marker in (
            m for item in (result.tracks, *(result.tracks[n] for n in self._moving)) for m in item.markers
        ):
            start = marker.marked_range.start_time
            shift = RationalTime(float(shifts_s[self.block_at(seconds(start))] * rate), float(rate))
            marker.marked_range = TimeRange(
                start + shift.rescaled_to(start.rate), marker.marked_range.duration
            )
        return result


def _placed(track: otio.schema.Track) -> list[tuple[otio.core.Composable, Range]]:
    """Each item with the time that it holds. A transition reaches a little into what it joins."""
    placed, at_s, reach_s = [], Fraction(0), Fraction(1, 10_000)
    for index, item in enumerate(track):
        if isinstance(item, otio.schema.Transition):
            near = (index - 1, index + 1)
            before, after = (0 <= i < len(track) and not isinstance(track[i], otio.schema.Gap) for i in near)
            placed.append((item, Range(at_s - reach_s * before, at_s + reach_s * after)))
        else:
            placed.append((item, Range(at_s, at_s := at_s + range_s(item)[1])))
    return placed


def _lay(track: otio.schema.Track, items: list[tuple[Range, otio.core.Composable]], rate: Fraction) -> None:
    at_s, faded_out = Fraction(0), False
    for (start_s, end_s), item in sorted(items, key=lambda pair: pair[0]):
        transition = isinstance(item, otio.schema.Transition)
        fades_in = transition and start_s >= at_s and len(track) > 0
        # Even an empty gap keeps a fade from turning into a dissolve with its new neighbour.
        if start_s > at_s or faded_out or fades_in:
            track.append(gap(start_s - at_s, rate))
        track.append(item)
        faded_out = transition and end_s <= at_s
        at_s = max(at_s, start_s) if transition else end_s
