"""Decoding a file's sound as one mono signal: on the picture's clock, or on its own if it has no picture."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import suppress
from datetime import datetime
from fractions import Fraction
from itertools import dropwhile
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import File, Part, Place, SoundInfo
from otio_filmgpt.core.time import Range, within
from otio_filmgpt.media.container import open_media, packets_of, ratio
from otio_filmgpt.media.ltc import find_ltc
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
_DRIFT_SAMPLES = SAMPLE_RATE_HZ // 500  # a recorder that has drifted this far is set right
_OPPOSED = -0.5  # two channels that correlate less would take from each other


def probe_sound(path: Path) -> SoundInfo:
    """The length is measured from the packets: the header of an MP3 or an AAC stream only estimates it."""
    with open_media(path) as container:
        if not (streams := sound_streams(container)):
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
            created=_created(container.metadata),
            ltc=find_ltc(container, start * tick_s, (end - start) * tick_s),
        )


def _created(tags: dict[str, str]) -> datetime | None:
    """A BWF may put any sign between the figures of its date and time."""
    figures = "".join(filter(str.isdecimal, tags.get("date", "") + tags.get("creation_time", "")))
    with suppress(ValueError):
        return datetime.strptime(figures, "%Y%m%d%H%M%S")
    return None


def sound_blocks(info: File, channel: int | None = None) -> Iterator[NDArray[np.float32]]:
    """Yield what is heard of a recording a second at a time, from the first picture to the end of the last.

    That is any separate recorder, and elsewhere its own channels but for timecode. One of its own `channel`s
    is read alone. Channels count from 0, on through the file's streams.
    """
    total, whole = math.ceil(info.duration_s * SAMPLE_RATE_HZ), Range(Fraction(0), info.duration_s)
    own = info.uncovered(whole) if channel is None else [whole]
    heard = [(part, own) for part in info.parts or [Part(info)]]
    for recorder in info.separate if channel is None else ():
        for part in recorder.file.files:
            heard.append(
                (Part(part.file, recorder.at_s + part.at_s * recorder.stretch, recorder.stretch), [whole])
            )
    playing = []  # the first and the end sample, and the blocks that they touch
    for part, ranges in heard:
        places = part.file.programme if channel is None else [channel_places(part.file)[channel]]
        for span in within([(part.at_s, part.end_s)], ranges) if places else ():
            first, end = (math.ceil(time_s * SAMPLE_RATE_HZ) for time_s in span)
            playing.append((first, end, _mixed(part, places, first // _BLOCK, math.ceil(end / _BLOCK))))
    for at in range(0, total, _BLOCK):
        block = np.zeros(min(_BLOCK, total - at), np.float32)
        for first, end, blocks in playing:
            if first < at + _BLOCK and at < end:
                inside = slice(max(0, first - at), min(end - at, len(block)))
                block[inside] += next(blocks)[inside]
                if end <= at + _BLOCK:
                    blocks.close()
        yield block


def _mixed(part: Part, places: list[Place], first: int, end: int) -> Generator[NDArray[np.float32]]:
    """These blocks of the recording: the mean of each stream's channels, summed over the streams.

    A microphone that is wired to both sides of a jack is opposed on them, and would cancel itself. So a
    channel is turned over for as long as it has mostly opposed the loudest.
    """
    shares = np.array([1 / sum(stream == other for other, _ in places) for stream, _ in places], np.float32)
    products = np.zeros((len(places), len(places)))
    for block in _channel_blocks(part, places, first, end):
        if len(places) == 1:
            yield block[0]
            continue
        products += np.einsum("as,bs->ab", block, block)
        powers = products.diagonal()
        opposed = products[powers.argmax()] < _OPPOSED * np.sqrt(powers * powers.max())
        yield (np.where(opposed, -shares, shares)[:, None] * block).sum(axis=0)


def _channel_blocks(part: Part, places: list[Place], first: int, end: int) -> Iterator[NDArray[np.float32]]:
    """[places, samples] for each block of the recording from `first` up to `end`."""
    blocks: defaultdict[int, NDArray[np.float32]] = defaultdict(
        lambda: np.zeros((len(places), _BLOCK), np.float32)
    )
    done = first

    def finished(up_to: int) -> Iterator[NDArray[np.float32]]:
        nonlocal done
        while done < min(up_to, end):
            yield blocks[done]
            del blocks[done]
            done += 1

    with open_media(part.file.path) as container:
        every = sound_streams(container)
        streams = [every[number] for number in dict.fromkeys(number for number, _ in places)]
        rows = {
            s.index: [(n, row) for n, (own, row) in enumerate(places) if every[own] is s] for s in streams
        }
        from_s = float(part.file.start_s + (first - part.at_s) / part.stretch) - 2
        if from_s > 0 and container.format.name in ("wav", "w64", "aiff", "flac"):  # others only estimate
            container.seek(int(from_s * av.time_base))
        packets = packets_of(container, streams)
        if from_s > part.file.start_s:
            packets = dropwhile(lambda packet: (packet.pts or 0) * (packet.time_base or 0) < from_s, packets)
        for stream, at, samples in _placed_samples(packets, part):
            for index in range(max(done, at // _BLOCK), min((at + samples.shape[1]) // _BLOCK + 1, end)):
                some = samples[:, max(0, index * _BLOCK - at) : (index + 1) * _BLOCK - at]
                head = max(0, at - index * _BLOCK)
                for number, row in rows[stream]:
                    blocks[index][number, head : head + some.shape[1]] = some[min(row, len(some) - 1)]
            yield from finished(at // _BLOCK - (_INTERLEAVE_BLOCKS if len(streams) > 1 else 2))
    yield from finished(end)


def channel_places(info: File) -> list[Place]:
    """For each of a file's channels, its stream and its number within that."""
    return [(stream, row) for stream, count in enumerate(info.sound_channels) for row in range(count)]


def sound_streams(container: InputContainer) -> list[av.AudioStream]:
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


def joined_frames(packets: Iterator[av.Packet]) -> Iterator[tuple[int, av.AudioFrame]]:
    """Frames joined up to a second long, each with its stream's index, since many small ones are slow."""
    runs: dict[int, _Run] = {}
    for packet in packets:
        assert packet.stream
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
    packets: Iterator[av.Packet], part: Part
) -> Iterator[tuple[int, int, NDArray[np.float32]]]:
    """Yield runs of [channels, samples], each after its stream's index and its place in the recording."""
    # Interleaved, since a recorder may have more channels than a frame has planes.
    resamplers: defaultdict[int, av.AudioResampler] = defaultdict(
        lambda: av.AudioResampler("flt", rate=SAMPLE_RATE_HZ)
    )
    start_s, at_s, stretch = float(part.file.start_s), float(part.at_s), float(part.stretch)
    slack = _GAP_SAMPLES if stretch == 1 else _DRIFT_SAMPLES
    ends: dict[int, int] = {}
    for index, joined in joined_frames(packets):
        try:
            frames = resamplers[index].resample(joined)
        except ValueError:
            continue  # a change of channel layout leaves silence and keeps the picture
        for frame in frames:
            at = ends.get(index, round(at_s * SAMPLE_RATE_HZ))
            if frame.time is not None:
                stamped = round((at_s + (frame.time - start_s) * stretch) * SAMPLE_RATE_HZ)
                at = stamped if index not in ends or abs(stamped - at) > slack else at
            ends[index] = at + frame.samples
            yield index, at, np.nan_to_num(frame.to_ndarray().reshape(frame.samples, -1).T)
