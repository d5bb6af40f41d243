"""Stretches of a file's sound, with left and right kept apart. Only those stretches are decoded."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import dropwhile

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from otio_filmgpt.core.recording import File, Place
from otio_filmgpt.core.time import Range
from otio_filmgpt.media.container import open_media, packets_of, ratio
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, joined_frames, sound_streams

_RUN_UP_S = Fraction(1, 2)  # a decoder needs earlier packets to get its first samples right
_ESTIMATING = ("mp3", "aac", "avi")  # after a seek, these formats only guess the time
_GAP_SAMPLES = SAMPLE_RATE_HZ // 50  # smaller jumps in the timestamps are rounding

Stereo = NDArray[np.float32]  # [2, samples] at `SAMPLE_RATE_HZ`


def excerpts(info: File, clips: Sequence[Sequence[Place]], ranges: Sequence[Range]) -> Iterator[Stereo]:
    """What is heard in each range of one file, when `clips` of these channels play together.

    A clip's channels of one stream go left and right by turns, and a lone one goes to both.
    """
    with ExitStack() as files:
        container = files.enter_context(open_media(info.path))
        for start_s, end_s in ranges:
            sound = np.zeros((2, max(0, math.ceil((end_s - start_s) * SAMPLE_RATE_HZ))), np.float32)
            for number, count in enumerate(info.sound_channels):
                each = ([row for own, row in clip if own == number and row < count] for clip in clips)
                if not (groups := list(filter(None, each))):
                    continue
                at_s = info.start_s + start_s
                if not _seek(container, sound_streams(container)[number], at_s - _RUN_UP_S):
                    files.close()
                    container = files.enter_context(open_media(info.path))
                _add(sound, container, sound_streams(container)[number], groups, at_s)
            yield np.nan_to_num(sound, copy=False, posinf=0, neginf=0)


def _add(
    sound: Stereo, container: InputContainer, stream: av.AudioStream, groups: list[list[int]], at_s: Fraction
) -> None:
    first = (at_s - _RUN_UP_S) / ratio(stream.time_base)
    packets = dropwhile(
        lambda packet: (packet.pts or 0) + (packet.duration or 0) < first, packets_of(container, [stream])
    )
    # Interleaved, since a recorder may have more channels than a frame has planes.
    resampler, end = av.AudioResampler("flt", rate=SAMPLE_RATE_HZ), None
    for _, joined in joined_frames(packets):
        try:
            frames = resampler.resample(joined)
        except ValueError:
            continue  # a change of channel layout leaves silence
        for frame in frames:
            at = round(((frame.time or 0) - at_s) * SAMPLE_RATE_HZ)
            at = at if end is None or (frame.time is not None and abs(at - end) > _GAP_SAMPLES) else end
            if at >= sound.shape[1]:
                return
            end, every = at + frame.samples, frame.to_ndarray().reshape(frame.samples, -1).T
            every = every[:, max(0, -at) : sound.shape[1] - at]
            for rows in (rows for rows in groups if end > 0 and max(rows) < len(every)):
                for side, own in zip(sound, (rows[::2], rows[1::2] or rows), strict=True):
                    side[max(0, at) : end] += every[own].mean(axis=0)


def _seek(container: InputContainer, stream: av.AudioStream, time_s: Fraction) -> bool:
    """Whether the file now stands at or before this time. If not, it must be read from its start."""
    if container.format.name in _ESTIMATING:
        return False
    tick = math.floor(time_s / ratio(stream.time_base))
    with suppress(av.FFmpegError):
        container.seek(tick - math.floor(_RUN_UP_S / ratio(stream.time_base)), stream=stream)
        landed = next(packets_of(container, [stream]), None)
        return landed is not None and landed.pts is not None and landed.pts <= tick
    return False
