"""Timeline files to OTIO."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.timeline import limits
from otio_filmgpt.timeline.formats import aaf, bundle, edl_read, native, xml_read
from otio_filmgpt.timeline.from_otio import is_track, range_s
from otio_filmgpt.timeline.notes import drop_damaged_notes, drop_positions
from otio_filmgpt.timeline.rate import timeline_rate as timeline_rate
from otio_filmgpt.timeline.urls import anchor_urls

_READERS = {
    ".otio": native.read,
    ".otioz": bundle.read_zip,
    ".otiod": bundle.read_folder,
    ".xml": xml_read.read,
    ".aaf": aaf.read,
}
TIMELINE_SUFFIXES = frozenset({*_READERS, ".edl"})
FINAL_CUT_X_SUFFIXES = frozenset({".fcpxml", ".fcpxmld"})


def read_timeline(
    path: Path, rate: Fraction | None, reporter: Reporter | None = None
) -> otio.schema.Timeline:
    """The file's one timeline, with relative URLs made absolute. `rate` is for an EDL that states none."""
    return _only(read_timelines(path, rate, reporter), str(path))


def as_timeline(item: otio.core.SerializableObject) -> otio.schema.Timeline:
    """A clip, track, stack or collection moves into a new timeline. A timeline is tidied in place."""
    return _only(_timelines_in(item), "the input")


def read_timelines(
    path: Path, rate: Fraction | None, reporter: Reporter | None = None
) -> list[otio.schema.Timeline]:
    """Each timeline in the file, then one more for any loose clips, which play in turn."""
    suffix, warn = path.suffix.lower(), (reporter or Reporter()).warn

    def doubt(line: int, what: str) -> None:
        warn(f"{path.name}, line {line}: {what}")

    try:
        if suffix in FINAL_CUT_X_SUFFIXES:
            raise FilmGPTError(xml_read.NOT_FINAL_CUT_X)
        if suffix not in TIMELINE_SUFFIXES:
            raise FilmGPTError(f"a timeline's name ends in one of {', '.join(sorted(TIMELINE_SUFFIXES))}")
        if suffix != ".otiod" and path.exists() and not path.is_file():
            raise FilmGPTError("it is not a file")
        timelines = _timelines_in(
            edl_read.read(path, rate, doubt) if suffix == ".edl" else _READERS[suffix](path)
        )
        for timeline in timelines:
            timeline.name = timeline.name or path.stem
            anchor_urls(timeline, path.absolute().parent)
            if hasattr(ours := timeline.metadata.get("filmgpt"), "keys") and "summary" in ours:
                del ours["summary"]  # it tells of the job that made the file, and the next would print it
        return timelines
    except OSError as error:
        raise FilmGPTError(f"cannot read {path}: {error.strerror or error}") from error
    except FilmGPTError as error:
        raise FilmGPTError(f"cannot read {path}: {error}") from error
    except Exception as error:  # OTIO's adapters raise whatever a damaged file happens to cause
        cause = f"{type(error).__name__}: {error}"[:300]
        raise FilmGPTError(
            f"cannot read {path}: it is damaged, or is not a {suffix} file ({cause})"
        ) from error


def checked_length_s(timeline: otio.schema.Timeline) -> Fraction:
    length_s = range_s(timeline.tracks)[1]
    if length_s > limits.MAX_LENGTH_S:
        raise FilmGPTError(f"{timeline.name} is longer than the limit of {limits.MAX_LENGTH_S // 3600} hours")
    return length_s


def _only(timelines: list[otio.schema.Timeline], where: str) -> otio.schema.Timeline:
    if len(timelines) > 1:
        names = ", ".join(timeline.name or "unnamed" for timeline in timelines[:5])
        raise FilmGPTError(f"{where} holds {len(timelines)} timelines ({names}). Export only the one to use")
    return timelines[0]


def _timelines_in(top: object) -> list[otio.schema.Timeline]:
    timelines, loose = [], []
    waiting: list[Any] = [top]
    while waiting:
        item = waiting.pop()
        if isinstance(item, otio.schema.SerializableCollection | list):
            waiting += reversed(list(item))
        elif isinstance(item, otio.schema.Timeline):
            timelines.append(item)
        elif isinstance(item, otio.schema.Stack):
            timelines.append(otio.schema.Timeline(item.name))
            timelines[-1].tracks = item
        elif is_track(item):
            timelines.append(otio.schema.Timeline(item.name, [item]))
        elif isinstance(item, otio.schema.Clip):
            loose.append(item)
    if loose:
        timelines.append(
            otio.schema.Timeline(getattr(top, "name", ""), [otio.schema.Track("Video 1", loose)])
        )
    if not timelines:
        raise FilmGPTError("it holds no timeline and no clip")
    for timeline in timelines:
        stacks = [timeline.tracks, *timeline.find_children(descended_from_type=otio.schema.Stack)]
        if max(map(len, stacks)) > limits.MAX_TRACKS:
            raise FilmGPTError(f"it stacks more than the limit of {limits.MAX_TRACKS} tracks")
        for clip in timeline.find_clips():
            if clip.media_reference is None:
                clip.media_reference = otio.schema.MissingReference()
        drop_damaged_notes(timeline)
        drop_positions(timeline)
        _tidy_tracks(timeline)
    return timelines


def _tidy_tracks(timeline: otio.schema.Timeline) -> None:
    """Give the stack nothing but tracks, and turn an EDL's record offsets into a start time and gaps."""
    stack = timeline.tracks
    for number, child in enumerate(list(stack)):
        if not is_track(child):
            stack[number] = track = otio.schema.Track(child.name)
            track.append(child)
    if any(track.source_range and track.source_range.start_time.value < 0 for track in stack):
        starts = [
            -track.source_range.start_time if track.source_range else otio.opentime.RationalTime()
            for track in stack
        ]
        first = min(starts)
        if first.value > 0:
            timeline.global_start_time = first
        for track, start in zip(stack, starts, strict=True):
            if start.value > 0:
                track.source_range = None
                if start > first:
                    track.insert(0, otio.schema.Gap(duration=start - first))
