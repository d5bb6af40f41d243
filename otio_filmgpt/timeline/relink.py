"""Finding the files of offline clips. A clip gets a file only where nothing else could be meant."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import takewhile
from pathlib import Path, PurePosixPath

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.files import folded
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.discover import RAW_SUFFIXES, VIDEO_SUFFIXES
from otio_filmgpt.footage.probing import media_info, sound_info
from otio_filmgpt.media.sound import SOUND_SUFFIXES
from otio_filmgpt.timeline.clock import clock_rate, day_frames, frame_range, origin_s, seconds, time_at
from otio_filmgpt.timeline.from_otio import speed_of
from otio_filmgpt.timeline.to_otio import media_reference
from otio_filmgpt.timeline.urls import encoding_hint, media_path, spellings, url_of

_REEL_LENGTH = 8
SLACK_FRAMES = 2  # readers may count a file's frames this differently


def relink(timeline: otio.schema.Timeline, files: Iterable[Path], reporter: Reporter) -> None:
    """Give each offline clip its file from `files`, or warn. If none is offline, `files` is not read."""
    if offline := [clip for clip in timeline.find_clips() if is_offline(clip)]:
        relinker = Relinker(list(files), reporter)
        for clip in offline:
            relinker.link(clip)


def is_offline(clip: otio.schema.Clip) -> bool:
    """Whether the clip's file is missing. Generators and image sequences have no single file to miss."""
    has_file = isinstance(clip.media_reference, otio.schema.ExternalReference | otio.schema.MissingReference)
    return has_file and media_path(clip, Path.cwd()) is None


class Relinker:
    def __init__(self, files: Sequence[Path], reporter: Reporter) -> None:
        self._reporter = reporter
        self._by_name, self._by_stem, self._by_reel = (defaultdict[str, list[Path]](list) for _ in range(3))
        for file in dict.fromkeys(file.absolute() for file in files):
            self._by_name[folded(file.name)].append(file)
            self._by_stem[folded(file.stem)].append(file)
            self._by_reel[_reel(file.stem)].append(file)

    def link(self, clip: otio.schema.Clip) -> None:
        try:
            files = self._named(clip)
            if PurePosixPath(url_of(clip) or clip.name).suffix.lower() in SOUND_SUFFIXES:
                _point_at_sound(clip, [file for file in files if file.suffix.lower() in SOUND_SUFFIXES])
            else:
                pictures = [file for file in files if file.suffix.lower() not in SOUND_SUFFIXES]
                point_at(clip, self._choose(clip, pictures))
        except MediaError as error:
            name = clip.name or url_of(clip) or "a clip"
            self._reporter.warn(f"{name} stays offline: {error}{encoding_hint(clip)}")

    def _named(self, clip: otio.schema.Clip) -> list[Path]:
        """Clips get renamed, so a clip's own name counts only where nothing records its file's name."""
        names = [PurePosixPath(path).name for path in spellings(url_of(clip)) if path]
        edl = clip.metadata.get("cmx_3600", {})
        notes = [line for line in edl.get("comments", []) if line.startswith("SOURCE FILE:")]
        stated = [line.removeprefix("SOURCE FILE:").strip() for line in notes]
        names = names or [*stated, clip.media_reference.name, clip.name]
        reel = "" if url_of(clip) or any(map(_is_file_name, names)) else edl.get("reel", "")
        # The same stem with another suffix is a transcode or a proxy.
        stems = [PurePosixPath(name).stem if _is_file_name(name) else name for name in [*names, reel]]
        found = [self._by_name.get(folded(name)) for name in names]
        found += [self._by_stem.get(folded(stem)) for stem in stems]
        # A shortened reel fits many files, so it counts only for a clip that has no fuller name.
        if 0 < len(reel) <= _REEL_LENGTH and (clip.name == reel or clip.name.isdigit()):
            found.append(self._by_reel.get(_reel(reel)))
        return next(filter(None, found), [])

    def _choose(self, clip: otio.schema.Clip, files: list[Path]) -> MediaInfo:
        if not files:
            raise MediaError("no file has its name")
        infos, fault = [], ""
        for file in files:
            try:
                if not _holds(clip, info := media_info(file)):
                    raise MediaError("does not hold the clip's range")
                infos.append(info)
            except MediaError as error:
                fault = f"{file} {error}"
        if not infos:
            raise MediaError(fault)
        for merit in (_timecode_agrees, lambda clip, info: _shared_folders(clip, info.path)):
            best = max(merit(clip, info) for info in infos)
            infos = [info for info in infos if merit(clip, info) == best]
        _only([info.path for info in infos])
        return infos[0]


def _only(files: Sequence[Path]) -> Path:
    if len({identify(file).content for file in files}) > 1:
        raise MediaError(f"it could be {' or '.join(map(str, files[:4]))}")
    return files[0]


def _point_at_sound(clip: otio.schema.Clip, files: list[Path]) -> None:
    """A sound file keeps the clip's own count, so it must be as long as the one it replaces."""
    if not files:
        raise MediaError("no file has its name")
    old = clip.media_reference
    if whole := old.available_range:
        slack_s = SLACK_FRAMES / min(clock_rate(whole.duration.rate), Fraction(24))
        files = [f for f in files if abs(sound_info(f).duration_s - seconds(whole.duration)) <= slack_s]
    if not files:
        raise MediaError("no file of its name has its length")
    best = max(_shared_folders(clip, file) for file in files)
    file = _only([file for file in files if _shared_folders(clip, file) == best])
    clip.media_reference = otio.schema.ExternalReference(str(file), whole, old.metadata)
    clip.media_reference.name = file.name


def point_at(clip: otio.schema.Clip, info: MediaInfo) -> None:
    """Refer to this file and keep the same frames, now counted from its timecode, as editors need."""
    count_at_file_rate(clip, info)
    origin = origin_s(clip, info)
    if origin is None:
        raise MediaError(f"{info.path} does not hold the clip's range")
    shift_s = info.timecode_frame / info.rate - origin

    def shifted(old: TimeRange) -> TimeRange:
        return (
            TimeRange(time_at(seconds(old.start_time) + shift_s, info.rate), old.duration) if shift_s else old
        )

    if used := clip.source_range or clip.media_reference.available_range:
        clip.source_range = shifted(used)
    for marker in clip.markers:
        marker.marked_range = shifted(marker.marked_range)
    reference = media_reference(info)
    for key, value in clip.media_reference.metadata.items():
        reference.metadata.setdefault(key, value)
    clip.media_reference = reference


def count_at_file_rate(clip: otio.schema.Clip, info: MediaInfo) -> None:
    """If the editing program plays the file frame for frame at another rate, make that a speed change."""
    whole = clip.media_reference.available_range
    if not whole or abs(whole.duration.value - info.frames) > SLACK_FRAMES:
        return
    host_rate, rate = clock_rate(whole.duration.rate), float(info.rate)
    if abs(seconds(whole.duration) - info.duration_s) <= 1 / min(host_rate, info.rate):
        return
    played = clip.source_range or whole
    first = (seconds(played.start_time) - seconds(whole.start_time)) * host_rate
    clip.source_range = TimeRange(RationalTime(float(first), rate), played.duration)
    clip.media_reference.available_range = frame_range(0, info.frames, info.rate)
    clip.effects.append(otio.schema.LinearTimeWarp("", float(host_rate / info.rate)))


def _holds(clip: otio.schema.Clip, info: MediaInfo) -> bool:
    """Whether timecode and length fit the clip. A file of the right name may be from another card."""
    origin, used = origin_s(clip, info), clip.source_range or clip.media_reference.available_range
    if used is None or origin is None:
        return origin is not None
    if origin and info.timecode_frame and not _timecode_agrees(clip, info):
        return False
    end_s = seconds(used.start_time) + seconds(used.duration) * max(Fraction(0), speed_of(clip)) - origin
    return end_s <= info.duration_s + SLACK_FRAMES / info.rate


def _timecode_agrees(clip: otio.schema.Clip, info: MediaInfo) -> int:
    """The margin allows for a timecode that an EDL counts at another rate."""
    stamp_s, origin = info.timecode_frame / info.rate, origin_s(clip, info)
    if origin is not None and origin < 0:  # the clip starts after midnight, and its file before
        origin += day_frames(info.rate, info.drop_frame) / info.rate
    return origin is not None and abs(origin - stamp_s) <= (stamp_s + info.duration_s) / 900 + Fraction(1, 10)


def _shared_folders(clip: otio.schema.Clip, file: Path) -> int:
    """How many of the last folders the file shares with the clip's old URL."""
    new = [folded(part) for part in reversed(file.parent.parts)]
    olds = ([folded(part) for part in path.split("/")[-2::-1]] for path in spellings(url_of(clip)))
    return max(len(list(takewhile(bool, map(str.__eq__, old, new)))) for old in olds)


def _is_file_name(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES | RAW_SUFFIXES | SOUND_SUFFIXES


def _reel(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())[:_REEL_LENGTH]
