"""Which frames and which sound of its files a timeline plays."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from otio_filmgpt.core.edit import Level
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo, SoundInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Frames, Range
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.media.excerpts import Stereo, excerpts
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, channel_places, probe_sound, sound_blocks
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.clock import origin_s, seconds
from otio_filmgpt.timeline.from_otio import Segment, range_s, speed_of, uses
from otio_filmgpt.timeline.read import checked_length_s
from otio_filmgpt.timeline.relink import count_at_file_rate

_PIECE_S = 60  # of a long clip, decoded at a time
_FASTEST = 20  # sound that plays faster is only noise


def in_file(part: Segment, info: MediaInfo) -> tuple[Fraction, Fraction] | None:
    """How far into its file the segment starts, and how fast it plays the file.

    Returns None if the segment's range lies outside the file.
    """
    assert part.clip is not None
    clip = part.clip.deepcopy()
    del clip.effects[:]
    count_at_file_rate(clip, info)
    if (origin := origin_s(clip, info)) is None:
        return None
    scale = speed_of(clip)  # 1, unless the clip's host plays the file at another rate
    return range_s(clip)[0] - origin + (part.source_s - range_s(part.clip)[0]) * scale, part.speed * scale


def file_frames(part: Segment, info: MediaInfo, times_s: Iterable[Fraction]) -> list[int] | None:
    """The file's frame on screen at each of these times of the timeline."""
    if (clock := in_file(part, info)) is None:
        return None
    start_s, speed = clock
    frames = (math.floor((start_s + (time_s - part.record_s) * speed) * info.rate) for time_s in times_s)
    return [min(max(frame, 0), info.frames - 1) for frame in frames]


def frame_span(part: Segment, info: MediaInfo) -> Frames | None:
    """The frames of the file that the part reaches, end exclusive."""
    if (clock := in_file(part, info)) is None:
        return None
    start_s, speed = clock
    first, end = Range(*sorted((start_s, start_s + part.duration_s * speed))).frames(info.rate)
    first = min(max(first, 0), info.frames - 1)
    return first, min(max(end, first + 1), info.frames)


def mixed_sound(timeline: otio.schema.Timeline, folder: Path, reporter: Reporter) -> NDArray[np.float32]:
    """All that the enabled sound clips play, as mono [samples] at `SAMPLE_RATE_HZ`. Levels are ignored."""
    mix = np.zeros(math.ceil(checked_length_s(timeline) * SAMPLE_RATE_HZ), np.float32)
    heard = {clip for track in timeline.audio_tracks() for clip in track.find_clips()}
    by_source: dict[tuple[Path, int | None], dict[object, Segment]] = {}
    for use in uses(timeline.tracks, folder):
        if use.clip in heard and use.path and use.speed:
            # Each stream of a file has a clip, and reading the file gives the mix of them all.
            same = (use.record_s, use.duration_s, use.source_s)
            by_source.setdefault((use.path, _lone_channel(use)), {})[same] = use
    for (path, channel), parts in by_source.items():
        try:
            _add_file(mix, path, channel, parts.values())
        except MediaError as error:
            reporter.warn(f"the sound of {path} is left out: {error}")
    return mix


def stereo_mix(timeline: otio.schema.Timeline, folder: Path, reporter: Reporter) -> Stereo:
    """What a viewer hears, with each clip's gain and fades."""
    mix = np.zeros((2, math.ceil(checked_length_s(timeline) * SAMPLE_RATE_HZ)), np.float32)
    heard = {clip for track in timeline.audio_tracks() for clip in track.find_clips()}
    by_source: dict[tuple[Path, tuple[tuple[int, int], ...]], dict[object, Segment]] = {}
    for use in uses(timeline.tracks, folder):
        if use.clip and use.clip in heard and use.path and use.speed:
            # Clips that name no channels may be one for each stream of a file, which is then played once.
            source = use.path, tuple(resolve_keys.channels(use.clip))
            by_source.setdefault(source, {})[use.record_s, use.duration_s, use.source_s] = use
    for (path, channels), parts in by_source.items():
        try:
            _add_levelled(mix, sound_info(path), channels, parts.values())
        except MediaError as error:
            reporter.warn(f"the sound of {path} is left out: {error}")
    return mix


def amplitudes(level: Level, length_s: Fraction, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """What a clip's sound is multiplied by at these times, which count from its head."""
    keys = level.keys or ((Fraction(0), level.gain_db),)
    gains = np.interp(times_s, [float(at_s) for at_s, _ in keys], [10 ** (db / 20) for _, db in keys])
    for fade_s, inside_s in ((level.fade_in_s, times_s), (level.fade_out_s, float(length_s) - times_s)):
        gains *= (inside_s / float(fade_s)).clip(0, 1) if fade_s else 1
    return gains


def _add_levelled(
    mix: Stereo, info: MediaInfo | SoundInfo, channels: Sequence[tuple[int, int]], parts: Iterable[Segment]
) -> None:
    plays = []  # each with the range of the file that it plays, and its speed
    for whole in parts:
        for at_s in range(math.floor(whole.record_s), math.ceil(whole.end_s), _PIECE_S):
            part = whole.between(
                max(whole.record_s, Fraction(at_s)), min(whole.end_s, Fraction(at_s + _PIECE_S))
            )
            if clock := sound_clock(part, info):
                ends_s = (clock[0], clock[0] + part.duration_s * clock[1])
                if abs(clock[1]) <= _FASTEST:
                    plays.append((part, Range(*sorted(ends_s)), clock[1]))
    every = channel_places(info)
    # An EDL counts channels on through a file's streams.
    named = [
        every[row] if (stream, row) not in every and row < len(every) else (stream, row)
        for stream, row in channels
    ]
    sounds = excerpts(info, [named or info.programme], [source for _, source, _ in plays])
    for (part, _, speed), sound in zip(plays, sounds, strict=True):
        assert part.clip is not None
        first, end = (round(time_s * SAMPLE_RATE_HZ) for time_s in (part.record_s, part.end_s))
        if not (samples := np.arange(max(first, 0), min(end, mix.shape[1])) - first).size or not sound.size:
            continue
        start_s, length_s = range_s(part.clip)
        into_s = float((part.source_s - start_s) / speed_of(part.clip)) + samples / SAMPLE_RATE_HZ
        gains = amplitudes(resolve_keys.level(part.clip), length_s, into_s)
        for side, own in zip(mix, sound if speed > 0 else sound[:, ::-1], strict=True):
            side[samples + first] += gains * np.interp(samples * float(abs(speed)), np.arange(len(own)), own)


def _lone_channel(use: Segment) -> int | None:
    """The channel's number if the clip plays only one channel of a file's only stream, or None."""
    assert use.clip is not None
    routing = resolve_keys.channels(use.clip)
    streams = use.clip.media_reference.metadata.get("filmgpt", {}).get("sound_channels", [])
    if len(routing) == 1 and len(streams) == 1 and streams[0] > 1:
        return routing[0][1]
    return None


def _add_file(mix: NDArray[np.float32], path: Path, channel: int | None, parts: Iterable[Segment]) -> None:
    """Add these segments of one file to the mix, decoding the file only once."""
    info = sound_info(path)
    plays = []  # the mix's first and end sample, the file's sample at the first, and the speed
    for part in parts:
        if (clock := sound_clock(part, info)) is not None:
            first, end = (round(time_s * SAMPLE_RATE_HZ) for time_s in (part.record_s, part.end_s))
            plays.append((first, min(end, len(mix)), float(clock[0] * SAMPLE_RATE_HZ), float(clock[1])))
    needed = max((at + max(0, (end - first) * speed) for first, end, at, speed in plays), default=0)
    done = 0
    for block in sound_blocks(info, channel):
        for first, end, at, speed in plays:
            low, high = sorted(first + (edge - at) / speed for edge in (done, done + len(block)))
            places = np.arange(max(math.ceil(low), first, 0), min(math.ceil(high), end))
            if len(places):
                mix[places] += np.interp(at + (places - first) * speed - done, np.arange(len(block)), block)
        if (done := done + len(block)) > needed:
            break


def sound_info(path: Path) -> MediaInfo | SoundInfo:
    try:
        return media_info(path)
    except MediaError:
        return probe_sound(path)


def sound_clock(part: Segment, info: MediaInfo | SoundInfo) -> tuple[Fraction, Fraction] | None:
    """As `in_file`, for a file that may be sound alone."""
    if isinstance(info, MediaInfo):
        return in_file(part, info)
    assert part.clip is not None
    if available := part.clip.media_reference.available_range:
        return part.source_s - seconds(available.start_time), part.speed
    stamp_s = info.time_reference_s or Fraction(0)
    return part.source_s - (stamp_s if part.source_s >= stamp_s else 0), part.speed


def sound_times_s(parts: Sequence[Segment], rate: Fraction) -> NDArray[np.float64]:
    """[frames]: the time in a file that these parts play at each frame of the timeline, or NaN."""
    time_s = np.full(round(max(part.end_s for part in parts) * rate), np.nan)
    for part in parts:
        assert part.clip is not None
        whole = part.clip.media_reference.available_range
        into_s = part.source_s - (seconds(whole.start_time) if whole else 0)
        frames = np.arange(max(0, round(part.record_s * rate)), round(part.end_s * rate))
        time_s[frames] = float(into_s) + (frames * float(1 / rate) - float(part.record_s)) * float(part.speed)
    return time_s
