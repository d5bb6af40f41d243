"""Decoding chosen frames, by timestamp, as small upright RGB arrays."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from otio_filmgpt.errors import MediaError
from otio_filmgpt.media.container import open_media, picture_stream
from otio_filmgpt.media.convert import converter
from otio_filmgpt.media.probe import MediaInfo

_SLACK_S = Fraction(1, 1000)  # Matroska rounds timestamps to the millisecond
_REORDER_PACKETS = 16  # the furthest that H.264 moves a picture from its place
_SEEK_MARGIN_S = 2  # landing early leaves room for reordered pictures


def sample_numbers(info: MediaInfo, rate_hz: int) -> NDArray[np.int64]:
    """The frame on screen at each tick of a `rate_hz` clock that starts with the file."""
    ticks = np.arange(math.ceil(info.duration_s * rate_hz), dtype=np.int64)
    return ticks * info.rate.numerator // (info.rate.denominator * rate_hz)


def sample_frames(info: MediaInfo, rate_hz: int, short_side_px: int) -> Iterator[NDArray[np.uint8]]:
    return read_frames(info, sample_numbers(info, rate_hz).tolist(), short_side_px)


def read_frames(
    info: MediaInfo, numbers: Sequence[int], short_side_px: int, *, skip_unused: bool = True
) -> Iterator[NDArray[np.uint8]]:
    """Yield one [height, width, 3] array for each of the ascending frame `numbers`.

    With `skip_unused`, pictures that are neither asked for nor needed by others are not decoded.
    The result is the same.
    """
    with open_media(info.path) as container:
        stream = picture_stream(container)
        stream.thread_type = "AUTO"
        tick_s = stream.time_base or Fraction(1)
        # The frame with timestamp t is on screen from frame number ceil(t * per_tick - offset) on.
        per_tick, offset = tick_s * info.rate, (info.start_s + _SLACK_S) * info.rate
        scale, shift = per_tick.numerator * offset.denominator, offset.numerator * per_tick.denominator
        divisor = per_tick.denominator * offset.denominator

        def slot(timestamp: int) -> int:
            """The index in `numbers` of the first frame that could show this picture."""
            return bisect_left(numbers, -((shift - timestamp * scale) // divisor))

        # In these containers a packet carries its own picture's timestamp. Fields come in pairs.
        timed = container.format.name.startswith(("mov", "matroska", "mpegts"))
        skip = skip_unused and (
            stream.codec.intra_only or (timed and info.codec == "h264" and not info.interlaced)
        )
        convert = converter(info, short_side_px)
        indexed = container.format.name.startswith(("mov", "matroska"))
        if skip_unused and indexed and len(numbers) and numbers[0] > 2 * _SEEK_MARGIN_S * info.rate:
            early_s = info.start_s + numbers[0] / info.rate - _SEEK_MARGIN_S
            container.seek(int(early_s / tick_s), stream=stream)
        done, shown = 0, None
        for frame in _decode(container, stream, info, slot if skip else None):
            if shown is not None and (due := slot(frame.best_effort_timestamp or 0) - done) > 0:
                yield from [convert(shown)] * due
                done += due
            if done == len(numbers):
                return
            shown = frame
        if shown is None:
            raise MediaError("has no picture that can be decoded")
        yield from [convert(shown)] * (len(numbers) - done)


def _decode(
    container: InputContainer, stream: av.VideoStream, info: MediaInfo, slot: Callable[[int], int] | None
) -> Iterator[av.VideoFrame]:
    codec = stream.codec_context
    end = (info.start_s + info.duration_s) / (stream.time_base or 1)
    packets: Iterator[av.Packet] = container.demux(stream)
    if stream.codec.intra_only:
        packets = (p for p in packets if p.pts is None or p.pts < end)
    for packet, needed in _mark_needed(packets, slot) if slot else ((p, True) for p in packets):
        if not needed and stream.codec.intra_only:
            continue
        codec.skip_frame = "DEFAULT" if needed else "NONREF"
        for frame in codec.decode(packet):
            if frame.is_corrupt:
                raise MediaError(f"is damaged at {frame.time or 0:.1f} s")
            yield frame


def _mark_needed(
    packets: Iterator[av.Packet], slot: Callable[[int], int]
) -> Iterator[tuple[av.Packet, bool]]:
    """A picture is not needed if a later one arrives before the next frame that was asked for."""
    ahead: deque[av.Packet] = deque()
    latest: dict[int, int] = {}  # slot: the greatest timestamp seen in it

    def judged() -> tuple[av.Packet, bool]:
        packet = ahead.popleft()
        return packet, packet.pts is None or packet.pts >= latest.get(slot(packet.pts), packet.pts)

    for packet in packets:
        if packet.pts is not None and not packet.is_discard:
            index = slot(packet.pts)
            latest[index] = max(latest.get(index, packet.pts), packet.pts)
            latest.pop(index - 4 * _REORDER_PACKETS, None)
        ahead.append(packet)
        if len(ahead) > _REORDER_PACKETS:
            yield judged()
    while ahead:
        yield judged()
