"""Finding the files into which a camera or a recorder split one recording."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import numpy as np

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import File, MediaInfo, Part, SoundInfo
from otio_filmgpt.core.time import Frames, merged
from otio_filmgpt.media.container import open_media, packets_of, picture_stream, ratio
from otio_filmgpt.media.frames import read_frames
from otio_filmgpt.media.packets import REORDER_PACKETS

_GOPRO = re.compile(r"(G[HLXP])(\d\d)(\d{4})|GOPR(\d{4})", re.IGNORECASE)
_STREAM_SUFFIXES = (".m2t", ".m2ts", ".mod", ".mts", ".tod", ".ts")
_LONGEST_GROUP_S = 3  # of pictures, in a camera's stream
_DATE_SLACK_S = 2  # dates are in whole seconds, and FAT's in even ones
_TRACK = re.compile(r"(?<=[_-])(?:tr(?:ack)?[\d_-]?\d|lr|trlr|trmic|ms|mix|\d)(?=$|[_-])", re.IGNORECASE)
_SIZE_LIMITS_BYTES = (2**31, 2**32)
_SIDE_PX = 36
_CODING_LEVELS = 2  # of 255, by which a keyframe may differ from the same picture before it
_FULL = 0.8  # of a limit. DJI stops at 3.5 GB


def joined(files: Iterable[File], details: Mapping[Path, Mapping[str, object]] | None = None) -> list[File]:
    """Each recording once, in the place of its first file. `details` are what the host knows of each."""
    files = list(files)
    alike: defaultdict[object, list[File]] = defaultdict(list)
    for file in files:
        alike[_form(file)].append(file)
    whole: dict[File, File] = {}
    for series in alike.values():
        runs: list[list[Part]] = []
        # Each folder in turn, so that a recording goes on from the end of one card to the start of the next.
        for file in sorted(series, key=_place):
            last = runs[-1][-1] if runs else None
            wait_s = _wait_s(last.file, file) if last else None
            part = Part(file, details=(details or {}).get(file.path, {}))
            if last and wait_s is not None:
                runs[-1].append(replace(part, at_s=last.end_s + wait_s))
            else:
                runs.append([part])
        whole |= {parts[0].file: of_parts(parts) for parts in runs}
    return [whole[file] for file in files if file in whole]


def of_parts(parts: list[Part]) -> File:
    """It has the name, the date and the timecode of the first. The frames that no file holds are damaged."""
    first = parts[0].file
    if len(parts) == 1:
        return first
    if isinstance(first, SoundInfo):
        return replace(first, duration_s=parts[-1].end_s, parts=tuple(parts))
    lost = [hole for one, other in pairwise(parts) if (hole := lost_between(one, other))]
    for part, file in (each := [(p, p.file) for p in parts if isinstance(p.file, MediaInfo)]):
        head = int(part.at_s * first.rate)
        lost += ((head + start, head + end) for start, end in file.damaged)
    frames, pictures = int(parts[-1].end_s * first.rate), sum(file.pictures for _, file in each)
    return replace(first, frames=frames, pictures=pictures, parts=tuple(parts), damaged=tuple(merged(lost)))


def lost_between(one: Part, other: Part) -> Frames | None:
    """The recording's frames that neither file can play, where a group of pictures was cut in two."""
    file = one.file
    if not isinstance(file, MediaInfo) or file.path.suffix.lower() not in _STREAM_SUFFIXES:
        return None
    tail = deque[int](maxlen=2 * REORDER_PACKETS)  # frames, in the order that they are stored
    with suppress(MediaError, av.FFmpegError), open_media(file.path) as container:
        stream = picture_stream(container)
        tick_s = ratio(stream.time_base)
        if file.duration_s > 2 * _LONGEST_GROUP_S:
            container.seek(int((file.start_s + file.duration_s - _LONGEST_GROUP_S) / tick_s), stream=stream)
        times = (packet.pts for packet in packets_of(container, [stream]) if packet.pts is not None)
        tail.extend(math.floor((time * tick_s - file.start_s) * file.rate + Fraction(1, 4)) for time in times)
    # A picture is stored after later ones that it leans on, so the file may lack some before its last.
    missing = set(range(max(0, file.frames - len(tail) // 4 - 1), file.frames)) - set(tail)
    if not missing and other.at_s == one.end_s:
        return None
    cut_short = tail[-1] if tail else file.frames  # the last packet may end in the other file
    return int(one.at_s * file.rate) + max(0, min([cut_short, *missing])), int(other.at_s * file.rate)


def _form(file: File) -> object:
    """What the files of one recording share. A recorder may write a series of them for each track."""
    shared = file.path.suffix.lower(), file.sound_channels
    if isinstance(file, SoundInfo):
        return *shared, file.path.parent, file.sample_rate_hz, *_TRACK.findall(file.path.stem.lower())[-1:]
    chapter = _chapter(file.path)
    return *shared, file.rate, file.display_size_px, file.codec, chapter and chapter[0]


def _place(file: File) -> tuple[object, ...]:
    numbered = re.split(r"(\d+)", file.path.stem.casefold())
    name = [int(part) if part.isdecimal() else part for part in numbered]
    return file.path.parent, (_chapter(file.path) or ("", 0))[1], name


def _chapter(path: Path) -> tuple[str, int] | None:
    """A GoPro file's recording, and its number within that. Older models call the first GOPR."""
    if not (match := _GOPRO.fullmatch(path.stem.upper())):
        return None
    return (f"GP{match[4]}", 0) if match[4] else (match[1] + match[3], int(match[2]))


def _wait_s(one: File, other: File) -> Fraction | None:
    """How long after the end of `one` the `other` goes on with it. None if that is a new recording."""
    beside = one.path.parent == other.path.parent
    if isinstance(one, MediaInfo) and isinstance(other, MediaInfo):
        if (chapter := _chapter(one.path)) and (following := _chapter(other.path)):
            return Fraction(0) if beside and following[1] == chapter[1] + 1 else None
        if one.path.suffix.lower() in _STREAM_SUFFIXES:
            # A new recording starts its clock again. One that was cut mid-packet loses a group of pictures.
            frames = round((other.start_s - one.start_s) * one.rate) - one.frames
            if -1 <= frames <= _LONGEST_GROUP_S * one.rate and other.start_s > one.start_s:
                return max(0, frames) / one.rate
        stamps = one.timecode and other.timecode_frame and (one.timecode_frame, other.timecode_frame)
        counts_on = stamps[1] == stamps[0] + one.frames if stamps else None
    else:
        assert isinstance(one, SoundInfo) and isinstance(other, SoundInfo)
        counts_on = None
        if one.time_reference_s is not None and other.time_reference_s:
            counts_on = abs(other.time_reference_s - one.time_reference_s - one.duration_s) < 0.001
    # Timecode that runs only while recording also counts on from take to take, but their dates do not.
    apart_s = (
        other.created.timestamp() - one.created.timestamp() if one.created and other.created else math.nan
    )
    runs_on = abs(apart_s - one.duration_s) <= _DATE_SLACK_S
    if counts_on:
        is_split = runs_on or apart_s == 0 or _is_full(one.path)
        is_split = is_split or (math.isnan(apart_s) and _picture_runs_on(one, other))
    else:
        is_split = counts_on is None and beside and (runs_on or apart_s == 0) and _is_full(one.path)
    return Fraction(0) if is_split else None


def _picture_runs_on(one: File, other: File) -> bool:
    """Whether it changes no more across the join than from frame to frame. Sound alone always passes."""
    if not isinstance(one, MediaInfo) or not isinstance(other, MediaInfo):
        return True
    if min(one.frames, other.frames) < 2:
        return False
    try:
        ends = [
            *read_frames(one, [one.frames - 2, one.frames - 1], _SIDE_PX),
            *read_frames(other, [0, 1], _SIDE_PX),
        ]
    except MediaError:
        return False
    before, across, after = np.abs(np.diff(np.array(ends, np.float32), axis=0)).mean(axis=(1, 2, 3))
    return bool(across <= 2 * max(before, after) + _CODING_LEVELS)


def _is_full(path: Path) -> bool:
    """Whether it is about as large as a card's format allows."""
    size_bytes = path.stat().st_size
    return any(_FULL * limit < size_bytes <= limit for limit in _SIZE_LIMITS_BYTES)
