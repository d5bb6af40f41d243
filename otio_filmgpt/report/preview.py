"""A timeline as a small movie, one frame for each of its own."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from PIL import Image, ImageOps

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.discover import PREVIEW_MARK, is_preview
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.media.frames import read_frames
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ
from otio_filmgpt.report.side_files import check_side_file, writing
from otio_filmgpt.timeline.from_otio import Segment, view
from otio_filmgpt.timeline.played import file_frames, stereo_mix
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.read import checked_length_s

_SHORT_SIDE_PX = 360
_REVERSED_FRAMES = 240  # held at a time, for a clip that runs backwards

Pixels = NDArray[np.uint8]


def check_preview(path: Path) -> None:
    check_side_file(path, "preview", (".mp4",), is_preview)


def write_preview(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    """Gaps and offline clips are black, and a transition is a cut."""
    check_preview(path)
    rate, folder = timeline_rate(timeline) or Fraction(24), Path.cwd()
    parts, total = view(timeline, folder), math.ceil(checked_length_s(timeline) * rate)
    if any(part.path and path.exists() and path.samefile(part.path) for part in parts):
        raise FilmGPTError(f"cannot write {path}: the timeline uses it. Choose another name")
    infos = _readable(parts, reporter)
    size_px = _size_px(parts, infos)
    sound = stereo_mix(timeline, folder, reporter).clip(-1, 1)

    def frames(advance: Advance) -> Iterator[Pixels]:
        black, done = np.zeros((size_px[1], size_px[0], 3), np.uint8), 0
        for part in parts:
            times_s = [number / rate for number in range(done, min(math.ceil(part.end_s * rate), total))]
            info = infos.get(part.path) if part.path else None
            numbers = file_frames(part, info, times_s) if info else None
            if part.clip and numbers is None:
                reporter.warn(f"{part.clip.name} is black in the preview: its picture cannot be read")
            yield from _pictures(info, numbers, size_px) if info and numbers else [black] * len(times_s)
            done += len(times_s)
            advance(len(times_s))
        yield from [black] * (total - done)

    with writing(path), reporter.progress("Rendering the preview", total) as advance:
        write_video(
            path,
            frames(advance),
            rate,
            sound=sound,
            sample_rate_hz=SAMPLE_RATE_HZ,
            tags={"comment": PREVIEW_MARK},
            preset="ultrafast",
        )


def _readable(parts: list[Segment], reporter: Reporter) -> dict[Path, MediaInfo]:
    infos = {}
    for path in dict.fromkeys(part.path for part in parts if part.path):
        try:
            infos[path] = media_info(path)
        except MediaError as error:
            reporter.warn(f"skipped {path}: {error}")
    return infos


def _size_px(parts: list[Segment], infos: Mapping[Path, MediaInfo]) -> tuple[int, int]:
    """The shape that is on screen longest, never enlarged, with even sides."""
    shown_s: Counter[tuple[int, int]] = Counter({(640, 360): 0})
    for part in parts:
        if part.path and part.path in infos:
            shown_s[infos[part.path].display_size_px] += math.ceil(part.duration_s)
    width, height = shown_s.most_common(1)[0][0]
    scale = min(1, _SHORT_SIDE_PX / min(width, height))
    return max(2, round(width * scale / 2) * 2), max(2, round(height * scale / 2) * 2)


def _pictures(info: MediaInfo, numbers: list[int], size_px: tuple[int, int]) -> Iterator[Pixels]:
    """These frames of the file, each fitted within `size_px` between black bars."""
    if numbers[0] > numbers[-1]:
        for first in range(0, len(numbers), _REVERSED_FRAMES):
            yield from reversed(
                list(_pictures(info, numbers[first : first + _REVERSED_FRAMES][::-1], size_px))
            )
        return
    scale = min(side / own for side, own in zip(size_px, info.display_size_px, strict=True))
    try:
        for frame in read_frames(info, numbers, max(2, round(min(info.display_size_px) * scale))):
            yield np.asarray(ImageOps.pad(Image.fromarray(frame), size_px))
    except MediaError as error:
        raise FilmGPTError(f"cannot render the preview: {info.path} {error}") from error
