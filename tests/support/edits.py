"""Reading a finished edit back."""

from collections import defaultdict
from itertools import pairwise

import opentimelineio as otio


def picture_clips(timeline):
    if not isinstance(timeline, otio.schema.Timeline):
        timeline = otio.adapters.read_from_file(str(timeline))
    return [clip.deepcopy() for clip in timeline.video_tracks()[0].find_clips()]


def span_s(clip):
    """Seconds from the first frame of the clip's file."""
    start_s = (clip.source_range.start_time - clip.available_range().start_time).to_seconds()
    return start_s, start_s + clip.source_range.duration.to_seconds()


def assert_sound_edit(clips):
    """Whole frames, inside the media, and none twice."""
    spans = defaultdict(list)
    for clip in clips:
        assert clip.source_range.start_time.value.is_integer()
        assert clip.source_range.duration.value.is_integer()
        start_s, end_s = span_s(clip)
        assert 0 <= start_s < end_s <= clip.available_range().duration.to_seconds() + 1e-6
        spans[clip.media_reference.target_url].append((start_s, end_s))
    for used in spans.values():
        assert all(first[1] <= second[0] + 1e-6 for first, second in pairwise(sorted(used)))
