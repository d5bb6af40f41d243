"""A timeline's frame rate."""

from collections import Counter
from fractions import Fraction

import opentimelineio as otio

from otio_filmgpt.core.rates import MAX_RATE
from otio_filmgpt.timeline.clock import clock_rate


def timeline_rate(timeline: otio.schema.Timeline) -> Fraction | None:
    """OTIO stores no rate as such. It is that of the start time, else that of most lengths on the tracks."""
    start = timeline.global_start_time
    if start is not None and 1 < start.rate <= MAX_RATE:
        return clock_rate(start.rate)
    for tracks in (timeline.video_tracks(), [timeline.tracks]):
        ranges = (
            item.source_range or getattr(item, "media_reference", item).available_range
            for track in tracks
            for item in track.find_children()
            if isinstance(item, otio.schema.Clip | otio.schema.Gap)
        )
        rates = [known.duration.rate for known in ranges if isinstance(known, otio.opentime.TimeRange)]
        if votes := Counter(clock_rate(rate) for rate in rates if 1 < rate <= MAX_RATE):
            return votes.most_common(1)[0][0]
    return None
