"""The edit as a file beside the project, for Resolve to import."""

import re
import time
from itertools import count
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.resolve.channel import Call
from otio_filmgpt.resolve.footage import IN_RESOLVE
from otio_filmgpt.resolve.pool import Pool, PoolClip
from otio_filmgpt.timeline.clock import seconds, time_at
from otio_filmgpt.timeline.urls import url_of
from otio_filmgpt.timeline.write import write_timeline


def save(
    timeline: otio.schema.Timeline, folder: Path, call: Call, pool: Pool, reporter: Reporter
) -> Path | None:
    """Leave the edit as a file, which outlives whatever then goes wrong in Resolve."""
    timeline = timeline.deepcopy()
    originals = {str(clip.proxy): clip for clip in pool.clips.values() if clip.proxy}
    for item in timeline.find_children():
        item.metadata.pop(IN_RESOLVE, None)
        if isinstance(item, otio.schema.Clip) and url_of(item) in originals:
            _point_at_original(item, originals[url_of(item)])
    stem = re.sub(r"[^\w -]", "_", timeline.name)[:50] + time.strftime(" %Y-%m-%d %H%M%S")
    paths = (folder / f"{stem}{f' {n}' * (n > 1)}.otio" for n in count(1))
    path = next(path for path in paths if not path.exists())
    timeline.name = path.stem  # Resolve refuses to import a name that a timeline has
    try:
        write_timeline(timeline, path, reporter)
    except FilmGPTError as error:
        reporter.warn(str(error))
        return None
    call("footnote", text=f"The edit is saved as {path}\nTo import it, choose File > Import > Timeline.")
    return path


def _point_at_original(planned: otio.schema.Clip, clip: PoolClip) -> None:
    """Swap a proxy for its original, on the original's timecode, which the proxy may lack.

    The proxy stays if the original is offline, since that would fail the whole import.
    """
    media = planned.media_reference
    if not (clip.path and clip.path.is_file() and media.available_range):
        return
    shift_s = clip.stamp_s - seconds(media.available_range.start_time)

    def shifted(old: otio.opentime.TimeRange) -> otio.opentime.TimeRange:
        return otio.opentime.TimeRange(old.start_time + time_at(shift_s, clip.rate), old.duration)

    planned.source_range = shifted(planned.trimmed_range())
    media.available_range = shifted(media.available_range)
    for marker in planned.markers:
        marker.marked_range = shifted(marker.marked_range)
    media.target_url, media.name, planned.name = str(clip.path), clip.path.name, clip.path.name
