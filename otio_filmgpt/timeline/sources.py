"""What a user names as footage: files, folders, and the clips of collections and timelines."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.discover import (
    RAW_SUFFIXES,
    VIDEO_SUFFIXES,
    dead_link,
    every_video_file,
    has_text_name,
    sound_files,
    without_proxies,
)
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.footage.source import Source
from otio_filmgpt.timeline.clock import origin_s, seconds
from otio_filmgpt.timeline.from_otio import is_track, uses
from otio_filmgpt.timeline.read import FINAL_CUT_X_SUFFIXES, TIMELINE_SUFFIXES, read_timelines
from otio_filmgpt.timeline.relink import count_at_file_rate
from otio_filmgpt.timeline.urls import encoding_hint, media_path, url_of


def read_sources(paths: Sequence[Path], rate: Fraction | None, reporter: Reporter) -> list[Source]:
    """The footage to cut from, less the proxies of originals in it. `rate` is for an EDL that states none."""
    sources = every_source(paths, rate, reporter)
    # Marks or a host's details on a proxy show that the user chose that very file.
    plain = [source.path for source in sources if source == Source(source.path) and not source.is_sound]
    proxies = set(plain).difference(without_proxies(plain, reporter))
    return [source for source in sources if source.path not in proxies or source != Source(source.path)]


def with_folders_sound(sources: Sequence[Source], paths: Sequence[Path], reporter: Reporter) -> list[Source]:
    """And the sound files below any of `paths` that is a folder."""
    sounds: list[Source] = []
    for folder in (path.absolute() for path in paths if path.is_dir()):
        has_takes = any(not source.is_sound and source.path.is_relative_to(folder) for source in sources)
        sounds += (
            Source(file, found=has_takes) for file in sound_files(folder) if has_text_name(file, reporter)
        )
    return [*sources, *sounds]


def every_source(paths: Sequence[Path], rate: Fraction | None, reporter: Reporter) -> list[Source]:
    """All the footage, proxies included, since a timeline being relinked may have been cut from them."""
    sources: list[Source] = []
    for path in (path.absolute() for path in paths):
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on an overlong name)
            raise FilmGPTError(f"{path} {dead_link(path) or 'does not exist'}")
        if path.suffix.lower() in TIMELINE_SUFFIXES | FINAL_CUT_X_SUFFIXES:
            for timeline in _timelines(path, rate, paths, reporter):
                sources += _clips_as_sources(timeline, path.parent, reporter)
        elif path.is_dir():
            files = every_video_file(path, reporter)
            if not files and not sound_files(path):
                reporter.warn(f"there are no video files in {path}")
            sources += map(Source, files)
        elif has_text_name(path, reporter):
            sources.append(Source(path))
    return sources


def _timelines(
    path: Path, rate: Fraction | None, named: Sequence[Path], reporter: Reporter
) -> Sequence[otio.schema.Timeline]:
    """The file's timelines, or none for a camera's sidecar, such as C0001M01.XML beside C0001.MP4."""
    try:
        return read_timelines(path, rate, reporter)
    except FilmGPTError:
        stem = re.sub(r"M\d\d$", "", path.stem)
        suffixes = {other.suffix.lower() for other in named if other.stem == stem}
        if path.suffix == ".XML" and suffixes & (VIDEO_SUFFIXES | RAW_SUFFIXES):
            return []
        raise


def _clips_as_sources(timeline: otio.schema.Timeline, folder: Path, reporter: Reporter) -> Iterator[Source]:
    for item in timeline.find_children():
        if is_track(item) and item.kind == otio.schema.TrackKind.Audio:
            item.enabled = False
        elif isinstance(item, otio.schema.Transition):  # what plays only under a dissolve was trimmed off
            item.in_offset = item.out_offset = otio.opentime.RationalTime()
        elif isinstance(item, otio.schema.Clip) and not (
            item.source_range or item.media_reference.available_range
        ):
            # A pool item may give no range at all. It then offers the whole file.
            if item.enabled and (path := media_path(item, folder)):
                yield Source(path, None, _details(item))
            elif item.enabled:
                reporter.warn(_offline(item))
            item.source_range = otio.opentime.TimeRange()
        elif isinstance(item, otio.schema.Clip) and item.source_range and (path := media_path(item, folder)):
            with suppress(MediaError):  # it is named below
                count_at_file_rate(item, media_info(path))
    for use in uses(timeline.tracks, folder):
        clip, path = use.clip, use.path
        assert clip is not None
        if path is None:
            if not isinstance(clip.media_reference, otio.schema.GeneratorReference):
                reporter.warn(_offline(clip))
            continue
        available = clip.media_reference.available_range
        is_whole = clip.source_range is None and use.duration_s * use.speed == seconds(available.duration)
        if is_whole or path.suffix.lower() in RAW_SUFFIXES:  # indexing names what it cannot read
            yield Source(path, None, _details(clip))
            continue
        try:
            origin = origin_s(clip, media_info(path))
            if origin is None:
                raise MediaError(f"the range of the clip {clip.name} lies outside it")
        except MediaError as error:
            reporter.warn(f"skipped {path}: {error}")
            continue
        first_s, last_s = use.source
        yield Source(path, (first_s - origin, last_s - origin), _details(clip))


def _offline(clip: otio.schema.Clip) -> str:
    if isinstance(clip.media_reference, otio.schema.ImageSequenceReference):
        return f"skipped {clip.name}: image sequences cannot be read. Use a movie of it"
    return f"skipped {url_of(clip) or clip.name}: it is offline{encoding_hint(clip)}"


def _details(clip: otio.schema.Clip) -> dict[str, object]:
    """What the host knows of the clip, copied to plain values, as OTIO frees its own with the clip."""
    ours = json.loads(otio.core.serialize_json_to_string(clip.metadata.get("filmgpt")))
    details = ours.get("source") if isinstance(ours, dict) else None
    return details if isinstance(details, dict) else {}
