"""Decoding a file's sound as one mono signal: on the picture's clock, or on its own if it has no picture."""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo, SoundInfo
from otio_filmgpt.media.container import open_media, packets_of, ratio
from otio_filmgpt.media.probe import MAX_DURATION_S

SAMPLE_RATE_HZ = 16_000
SOUND_SUFFIXES = frozenset(
    ".aac .aif .aiff .bwf .caf .flac .m4a .mp3 .oga .ogg .opus .w64 .wav".split()  # noqa: SIM905
)
_LEAST_RATE_HZ = 1000  # below this, a few bytes would resample to hours
_BLOCK = SAMPLE_RATE_HZ
_INTERLEAVE_BLOCKS = 30  # how far one stream may trail another in the file
_JITTER_S = 0.002  # Matroska rounds timestamps to the millisecond
_GAP_SAMPLES = SAMPLE_RATE_HZ // 50  # smaller jumps in the timestamps are rounding


def probe_sound(path: Path) -> SoundInfo:
    """The length is measured from the packets: the header of an MP3 or an AAC stream only estimates it."""
    with open_media(path) as container:
        if not (streams := _sound_streams(container)):
            raise MediaError("has no sound")
        stream, tick_s = streams[0], ratio(streams[0].time_base)
        first: list[av.AudioFrame] = []
        end = 0
        for packet in packets_of(container, [stream]):
            first = first or _decoded(packet)
            end = max(end, (packet.pts or 0) + (packet.duration or 0))
        start = (first[0].pts or 0) if first else end
        if not 0 < (end - start) * tick_s <= MAX_DURATION_S:
            raise MediaError("has no sound that can be decoded, or more than 24 hours of it")
        reference, rate_hz = container.metadata.get("time_reference", ""), stream.codec_context.sample_rate
        return SoundInfo(
            path=path,
            duration_s=(end - start) * tick_s,
            start_s=start * tick_s,
            sample_rate_hz=rate_hz,
            sound_channels=tuple(each.codec_context.channels for each in streams),
            time_reference_s=Fraction(int(reference), rate_hz) if reference.isdecimal() else None,
        )


def sound_blocks(info: MediaInfo | SoundInfo, channel: int | None = None) -> Iterator[NDArray[np.float32]]:
    """Yield the mix of all streams a second at a time, from the first picture to the end of the last.

    A `channel` is read alone. Channels count from 0, on through the file's streams.
    """
    total = math.ceil(info.duration_s * SAMPLE_RATE_HZ)
    blocks: defaultdict[int, NDArray[np.float32]] = defaultdict(lambda: np.zeros(_BLOCK, np.float32))
    done = 0

    def finished(up_to: int) -> Iterator[NDArray[np.float32]]:
        nonlocal done
        while done < min(up_to, math.ceil(total / _BLOCK)):
            yield blocks[done][: total - done * _BLOCK]
            del blocks[done]
            done += 1

    with open_media(info.path) as container:
        streams, rows = _sound_streams(container), slice(None)
        if channel is not None:
            stream, row = channel_places(info)[channel]
            streams, rows = [streams[stream]], slice(row, row + 1)
        for at, samples in _placed_samples(container, streams, rows, float(info.start_s)):
            for index in range(max(done, at // _BLOCK), min(at + len(samples), total) // _BLOCK + 1):
                part = samples[max(0, index * _BLOCK - at) : (index + 1) * _BLOCK - at]
                first = max(0, at - index * _BLOCK)
                blocks[index][first : first + len(part)] += part
            yield from finished(at // _BLOCK - _INTERLEAVE_BLOCKS)
    yield from finished(total)


def channel_places(info: MediaInfo | SoundInfo) -> list[tuple[int, int]]:
    """For each of a file's channels, its stream and its number within that."""
    return [(stream, row) for stream, count in enumerate(info.sound_channels) for row in range(count)]


def _sound_streams(container: InputContainer) -> list[av.AudioStream]:
    return [stream for stream in container.streams.audio if stream.codec_context]


def _decoded(packet: av.Packet) -> list[av.AudioFrame]:
    """A bad packet leaves silence and keeps the rest."""
    try:
        frames = [frame for frame in packet.decode() if isinstance(frame, av.AudioFrame)]
    except av.FFmpegError:
        return []
    return [frame for frame in frames if frame.samples and frame.sample_rate >= _LEAST_RATE_HZ]


class _Run:
    """Frames of one stream and one layout that follow on without a gap."""

    def __init__(self, first: av.AudioFrame) -> None:
        self._form, self._time_s = _form(first), first.time
        self._pts, self._time_base = first.pts, first.time_base
        self._fifo = av.AudioFifo()

    def has_room_for(self, frame: av.AudioFrame) -> bool:
        held_s = self._fifo.samples / frame.sample_rate
        follows = (
            frame.time is None or self._time_s is None or abs(frame.time - self._time_s - held_s) < _JITTER_S
        )
        return held_s < 1 and follows and _form(frame) == self._form

    def trails(self, other: "_Run | None") -> bool:
        return other is not None and (other._time_s or 0) - (self._time_s or 0) > _INTERLEAVE_BLOCKS / 2

    def add(self, frame: av.AudioFrame) -> None:
        frame.pts = None  # or the queue would insist on timestamps from zero
        self._fifo.write(frame)

    def joined(self) -> av.AudioFrame:
        frame = self._fifo.read()
        assert frame is not None
        frame.pts, frame.time_base = self._pts, self._time_base
        return frame


def _form(frame: av.AudioFrame) -> tuple[object, ...]:
    return frame.sample_rate, frame.format.name, frame.layout


def _joined_frames(packets: Iterator[av.Packet]) -> Iterator[tuple[int, av.AudioFrame]]:
    """Frames joined up to a second long, each with its stream's index, since many small ones are slow."""
    runs: dict[int, _Run] = {}
    for packet in packets:
        index = packet.stream.index
        for frame in _decoded(packet):
            if index in runs and not runs[index].has_room_for(frame):
                yield index, runs.pop(index).joined()
            if index not in runs:
                runs[index] = _Run(frame)
            runs[index].add(frame)
        # A stream that has ended must not wait for the others, whose blocks are being given out.
        for other in [other for other in runs if other != index and runs[other].trails(runs.get(index))]:
            yield other, runs.pop(other).joined()
    yield from ((index, run.joined()) for index, run in runs.items())


def _placed_samples(
    container: InputContainer, streams: list[av.AudioStream], rows: slice, start_s: float
) -> Iterator[tuple[int, NDArray[np.float32]]]:
    """Yield runs of samples, the mean of each stream's channels `rows`, each with the index of its first."""
    # Interleaved, since a recorder may have more channels than a frame has planes.
    resamplers = {s.index: av.AudioResampler("flt", rate=SAMPLE_RATE_HZ) for s in streams}
    ends: dict[int, int] = {}
    for index, joined in _joined_frames(packets_of(container, streams)):
        try:
            frames = resamplers[index].resample(joined)
        except ValueError:
            continue  # a change of channel layout leaves silence and keeps the picture
        for frame in frames:
            at = ends.get(index, 0)
            if frame.time is not None:
                stamped = round((frame.time - start_s) * SAMPLE_RATE_HZ)
                at = stamped if index not in ends or abs(stamped - at) > _GAP_SAMPLES else at
            ends[index] = at + frame.samples
            channels = frame.to_ndarray().reshape(frame.samples, -1).T[rows]
            yield at, np.nan_to_num(channels.mean(axis=0, dtype=np.float32))
