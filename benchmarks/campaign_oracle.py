"""Whether an edit can be played, judged with plain PyAV and OpenTimelineIO and none of the product."""

import math
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import opentimelineio as otio

from benchmarks.campaign_runs import Failure
from otio_filmgpt.media.container import LENIENT_TAGS


@dataclass(frozen=True)
class Decoded:
    """In seconds from the first picture."""

    length_s: float
    faults_s: list[float]  # pictures that FFmpeg refuses, or says are corrupt
    pictures: list[tuple[float, int]]  # each one's time and checksum


def decoded(path: Path, strict: bool = True) -> Decoded:
    times_s, faults_s, checksums, shown_s = [], [], [], 0.0
    # PyAV may raise an IndexError after the last packet of a transport stream.
    with av.open(str(path), **LENIENT_TAGS) as container, suppress(IndexError):
        stream = container.streams.video[0]
        stream.thread_count = 1  # with more, FFmpeg and PyAV lose some complaints
        if strict and stream.codec_context.name in ("hevc", "mjpeg"):  # these would only log theirs
            stream.codec_context.options["err_detect"] = "explode"
        for packet in container.demux(stream):
            try:
                for frame in stream.codec_context.decode(packet):
                    times_s.append(float((frame.best_effort_timestamp or 0) * (stream.time_base or 1)))
                    checksums.append(zlib.crc32(frame.to_ndarray(format="rgb24").tobytes()))
                    faults_s += times_s[-1:] * frame.is_corrupt
                    if times_s[-1] >= max(times_s):
                        shown_s = float(frame.duration * (stream.time_base or 1))
            except av.FFmpegError:
                faults_s.append(float((packet.pts or packet.dts or 0) * (stream.time_base or 1)))
    if not times_s:
        return decoded(path, strict=False) if strict else Decoded(0, [], [])  # a header may only be odd
    faults_s, times_s = ([time_s - times_s[0] for time_s in each] for each in (faults_s, times_s))
    return Decoded(max(times_s) + shown_s, faults_s, list(zip(times_s, checksums, strict=True)))


def check_left_out(timeline: otio.schema.Timeline, path: Path, said: str) -> bool:
    """No shot may touch a stretch of the file that was named as damaged. Tells whether any was."""
    named = re.findall(rf"left out part of {re.escape(str(path))}: .* from (\S+) s to (\S+) s", said)
    for clip in timeline.video_tracks()[0].find_clips():
        if clip.media_reference.target_url == str(path):
            start_s = (clip.source_range.start_time - clip.available_range().start_time).to_seconds()
            end_s = start_s + clip.duration().to_seconds()
            if any(start_s < float(high) and float(low) < end_s for low, high in named):
                raise Failure(f"the edit uses a stretch of {path.name} that it says is left out")
    return bool(named)


def check_playable(output: Path, known: dict[Path, Decoded], chosen: slice = slice(None)) -> set[int]:
    """Each `chosen` shot must lie in its file, on pictures that decode. Gives their checksums."""
    shown: set[int] = set()
    timeline = otio.core.deserialize_json_from_file(str(output))
    if not math.isfinite(timeline.duration().to_seconds()):
        raise Failure("the edit has no finite length")
    for clip in [clip for track in timeline.video_tracks()[:1] for clip in track.find_clips()][chosen]:
        path, reference = Path(clip.media_reference.target_url), clip.media_reference.available_range
        media = known.get(path) or decoded(path)
        start_s = clip.source_range.start_time.to_seconds() - reference.start_time.to_seconds()
        end_s, frame_s = start_s + clip.duration().to_seconds(), 1 / reference.duration.rate
        if not -1e-6 <= start_s < end_s <= media.length_s + frame_s + 1e-6:
            raise Failure(
                f"{path.name} has {media.length_s:.2f} s, and is cut from {start_s:.2f} to {end_s:.2f}"
            )
        if faults_s := [time_s for time_s in media.faults_s if start_s <= time_s + 1e-3 < end_s]:
            raise Failure(f"the edit uses {path.name} at {faults_s[0]:.2f} s, which does not decode")
        shown |= {checksum for time_s, checksum in media.pictures if start_s <= time_s + 1e-3 < end_s}
    return shown
