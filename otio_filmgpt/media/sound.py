"""Decoding a file's sound as one mono signal on the picture's clock."""

import math
from collections import defaultdict
from collections.abc import Iterator

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from otio_filmgpt.media.container import open_media
from otio_filmgpt.media.probe import MediaInfo

SAMPLE_RATE_HZ = 16_000
_BLOCK = SAMPLE_RATE_HZ
_INTERLEAVE_BLOCKS = 30  # how far one stream may trail another in the file
_GAP_SAMPLES = SAMPLE_RATE_HZ // 50  # smaller jumps in the timestamps are rounding


def sound_blocks(info: MediaInfo) -> Iterator[NDArray[np.float32]]:
    """Yield the mix of all streams a second at a time, from the first picture to the end of the last."""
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
        for at, samples in _placed_samples(container, float(info.start_s)):
            for index in range(max(done, at // _BLOCK), min(at + len(samples), total) // _BLOCK + 1):
                part = samples[max(0, index * _BLOCK - at) : (index + 1) * _BLOCK - at]
                first = max(0, at - index * _BLOCK)
                blocks[index][first : first + len(part)] += part
            yield from finished(at // _BLOCK - _INTERLEAVE_BLOCKS)
    yield from finished(total)


def _placed_samples(container: InputContainer, start_s: float) -> Iterator[tuple[int, NDArray[np.float32]]]:
    """Yield runs of mono samples, each with the index of its first."""
    streams = [stream for stream in container.streams.audio if stream.codec_context]
    resamplers = {s.index: av.AudioResampler("fltp", rate=SAMPLE_RATE_HZ) for s in streams}
    ends: dict[int, int] = {}
    for packet in container.demux(streams) if streams else ():
        index = packet.stream.index
        try:
            frames = [out for frame in packet.decode() for out in resamplers[index].resample(frame)]
        except (av.InvalidDataError, ValueError):
            continue  # a bad packet, or a change of channel layout, leaves silence and keeps the picture
        for frame in frames:
            at = ends.get(index, 0)
            if frame.time is not None:
                stamped = round((frame.time - start_s) * SAMPLE_RATE_HZ)
                at = stamped if index not in ends or abs(stamped - at) > _GAP_SAMPLES else at
            ends[index] = at + frame.samples
            yield at, np.nan_to_num(frame.to_ndarray().mean(axis=0, dtype=np.float32))
