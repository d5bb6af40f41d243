"""Linear timecode, which a crew feeds into a sound channel. It is a loud buzz that spells out each frame."""

from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from otio_filmgpt.core.rates import NTSC, timecode_frames
from otio_filmgpt.core.recording import Ltc, Stamp
from otio_filmgpt.media.container import packets_of

_HEARD_S = 0.5
_LEAST_RATE_HZ = 8000
# Each bit opens with an edge, and a one has another half-way. At 24 to 30 fps a bit lasts 0.42 to 0.52 ms.
_LONGEST_HALF_BIT_S = 0.00034
_SYNC_WORD = b"LL" + b"S" * 24 + b"LSS"  # which ends each frame, as long and short waits between edges
_LEAST_FRAMES = 4
_BLEED = 0.25  # a channel this much quieter than the timecode's own has only caught some of it


class _Frame(NamedTuple):
    at_s: float
    timecode: str


def find_ltc(container: InputContainer, start_s: Fraction, duration_s: Fraction) -> Ltc | None:
    """Only a moment is decoded, in the middle, since a camera may fade its sound in."""
    streams = [stream for stream in container.streams.audio if stream.codec_context]
    heard: dict[int, list[av.AudioFrame]] = {stream.index: [] for stream in streams}
    from_s = start_s + max(Fraction(0), duration_s / 2 - 1)
    with suppress(av.FFmpegError):  # whoever reads the sound deals with its faults
        if streams:
            container.seek(int(from_s * av.time_base))
        unfinished = set(heard)
        for packet in packets_of(container, streams):
            assert packet.stream
            frames = heard[packet.stream.index]
            if (packet.pts or 0) * (packet.time_base or 0) < from_s:
                continue
            frames += (frame for frame in packet.decode() if isinstance(frame, av.AudioFrame))
            if frames and len(frames) * frames[0].samples >= _HEARD_S * frames[0].sample_rate:
                unfinished.discard(packet.stream.index)
            if not unfinished or (packet.pts or 0) * (packet.time_base or 0) > from_s + 4:
                break
    found = {}
    for number, frames in enumerate(heard.values()):
        for row, samples in enumerate(_channels(frames)):
            if stamp := _stamp(
                _frames(samples, frames[0].sample_rate), (frames[0].time or 0) - float(start_s)
            ):
                found[number, row] = float(samples.std()), stamp
    if not found:
        return None
    loudest, stamp = max(found.values())
    return Ltc(tuple(place for place, (level, _) in found.items() if level > _BLEED * loudest), stamp)


def _channels(frames: list[av.AudioFrame]) -> NDArray[np.float32]:
    """[channels, samples]. There are none if the sound cannot hold timecode, or changes its form."""
    if frames and frames[0].time is not None and frames[0].sample_rate >= _LEAST_RATE_HZ:
        resampler = av.AudioResampler("flt")
        with suppress(ValueError, av.FFmpegError):
            made = (each for frame in frames for each in resampler.resample(frame))
            return np.nan_to_num(np.concatenate([f.to_ndarray().reshape(f.samples, -1) for f in made]).T)
    return np.zeros((0, 0), np.float32)


def _frames(samples: NDArray[np.float32], rate_hz: int) -> list[_Frame]:
    samples = samples - samples.mean()
    strong = np.flatnonzero(np.abs(samples) > 0.4 * samples.std())  # ringing and noise make no edge
    edges_s = strong[1:][np.diff(samples[strong] > 0)] / rate_hz
    waits = np.where(np.diff(edges_s) > _LONGEST_HALF_BIT_S, b"L", b"S").tobytes()
    frames, first = [], 0
    for word in waits.split(_SYNC_WORD)[:-1]:
        bits = word.replace(b"SS", b"1").replace(b"L", b"0").decode()
        if first and len(bits) == 64 and "S" not in bits:
            hours, minutes, seconds, count = (
                10 * int(bits[at + 8 : at + 8 + tens][::-1], 2) + int(bits[at : at + 4][::-1], 2)
                for at, tens in ((48, 2), (32, 3), (16, 3), (0, 2))
            )
            separator = ";" if bits[10] == "1" else ":"
            if hours < 24 and minutes < 60 and seconds < 60:
                timecode = f"{hours:02}:{minutes:02}:{seconds:02}{separator}{count:02}"
                frames.append(_Frame(float(edges_s[first]), timecode))
        first += len(word) + len(_SYNC_WORD)
    return frames


def _stamp(frames: list[_Frame], heard_from_s: float) -> Stamp | None:
    """That of the file's head. The signal does not state its rate, so the frames are timed."""
    if len(frames) < _LEAST_FRAMES:
        return None
    times_s = np.array([frame.at_s for frame in frames])
    nominal = min((24, 25, 30), key=lambda rate: abs(1 / rate - np.median(np.diff(times_s))))
    counts = np.rint((times_s - times_s[0]) * nominal)
    numbers = [timecode_frames(frame.timecode, Fraction(nominal)) for frame in frames]
    # A frame is believed if the next follows from it, since the signal has no checksum.
    sure = [n for n, (one, other) in enumerate(pairwise(numbers - counts)) if one == other]
    if len(sure) < _LEAST_FRAMES - 1:
        return None
    frame, number = frames[sure[0]], numbers[sure[0]]
    drop_frame = ";" in frame.timecode
    is_slow = bool(not drop_frame and nominal != 25 and np.polyfit(counts, times_s, 1)[0] * nominal > 1.0005)
    spelled_s = number / (nominal * NTSC if drop_frame else Fraction(nominal))
    before_s = Fraction(round((heard_from_s + frame.at_s) * 10_000), 10_000) * (NTSC if is_slow else 1)
    return Stamp((spelled_s - before_s) % Stamp.DAY_S, is_slow)
