"""Events whose truth is known because they are staged here: a script, a room, and cameras that record it."""

import itertools
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from otio_filmgpt.media.drawing import Framing, Place, covered_lens
from otio_filmgpt.media.encode import write_video
from tests.support.footage import SIZE_PX, stamped

RATE_HZ = 16_000
Samples = NDArray[np.float32]
CLOSE, WIDE = Framing(zoom=3.0, y=-0.04), Framing(zoom=0.8)


def filtered(samples: NDArray, response: NDArray) -> Samples:
    """Convolved, a block at a time, and as long as `samples`."""
    size = 1 << 17
    spectrum, block = np.fft.rfft(response.astype(np.float32), size), size - len(response)
    out = np.zeros(len(samples) + size, np.float32)
    for at in range(0, len(samples), block):
        out[at : at + size] += np.fft.irfft(np.fft.rfft(samples[at : at + block], size) * spectrum)
    return out[: len(samples)]


def syllables(rng, seconds, pitch_hz, vowels=None, gap_s=(0.01, 0.09)) -> Samples:
    """A buzz through two formants that change with each syllable, unless `vowels` fixes them."""
    parts, length = [], round(seconds * RATE_HZ)
    while sum(map(len, parts)) < length:
        time_s = np.arange(round(rng.uniform(0.12, 0.28) * RATE_HZ)) / RATE_HZ
        base_hz = pitch_hz * rng.uniform(0.85, 1.2)
        harmonics = np.arange(1, int(3500 / base_hz))
        formants_hz = vowels or (rng.uniform(250, 850), rng.uniform(900, 2600))
        weights = sum(1 / (1 + ((harmonics * base_hz - hz) / 110) ** 2) for hz in formants_hz)
        phase = 2 * np.pi * base_hz * (time_s + rng.uniform(-0.2, 0.2) * time_s**2)
        buzz = weights @ np.sin(np.outer(harmonics, phase).astype(np.float32))
        parts += [buzz / buzz.std() * np.hanning(len(buzz)) ** 0.4 * rng.uniform(0.5, 1)]
        parts += [np.zeros(round(rng.uniform(*gap_s) * RATE_HZ))]
    return (0.08 * np.concatenate(parts)[:length]).astype(np.float32)


def cough(rng, bursts=2) -> Samples:
    burst = np.exp(-np.arange(RATE_HZ * 3 // 10) / (0.07 * RATE_HZ))
    noise = filtered(rng.normal(0, 0.1, bursts * len(burst)).astype(np.float32), np.hanning(7))
    return (noise * np.tile(burst, bursts)).astype(np.float32)


def laugh(rng, seconds, pitch_hz) -> Samples:
    return 1.5 * syllables(rng, seconds, 1.6 * pitch_hz, vowels=(750, 1250), gap_s=(0.05, 0.1))


@dataclass
class Stage:
    """What each person says, and when."""

    seconds: float
    people: int
    turns: list[tuple[int, float, float]] = field(default_factory=list)  # who, start, end
    interjections: list[tuple[int, float, float]] = field(default_factory=list)

    def __post_init__(self):
        self.dry = np.zeros((self.people, round(self.seconds * RATE_HZ)), np.float32)

    def say(self, who, at_s, samples, interjects=False) -> float:
        room = self.dry[who, round(at_s * RATE_HZ) :][: len(samples)]
        room += samples[: len(room)]
        end_s = at_s + len(room) / RATE_HZ
        (self.interjections if interjects else self.turns).append((who, at_s, end_s))
        return end_s

    def microphone(self, rng, owner, gain_db=0.0, bleed_db=-12.0, noise_db=-58.0, echo_s=0.4) -> Samples:
        """Near its `owner`, or far from all if None. The echo of everyone is as loud as the bleed."""
        heard = rng.standard_normal(self.dry.shape[1], np.float32) * np.float32(10 ** (noise_db / 20))
        for who, dry in enumerate(self.dry):
            delay = 16 if who == owner else int(rng.integers(60, 200))
            tail = rng.normal(0, 1, round(echo_s * RATE_HZ))
            tail *= 10 ** (-3 * np.arange(len(tail)) / len(tail)) * (np.arange(len(tail)) > 60)
            response = np.append(np.zeros(delay), tail / np.linalg.norm(tail) * 10 ** (bleed_db / 20))
            response[delay] += 1 if who == owner else 10 ** (bleed_db / 20)
            heard += filtered(dry, response)
        return np.clip(heard * np.float32(10 ** (gain_db / 20)), -1, 1)


def staged(seconds, script, seed=0) -> Stage:
    """`script` is who talks from when to when."""
    rng, stage = np.random.default_rng(seed), Stage(seconds, 1 + max(who for who, *_ in script))
    for who, start_s, end_s in script:
        stage.say(who, start_s, syllables(rng, end_s - start_s, 115 + 50 * who))
    return stage


def recorded(sound: Samples, start_s, end_s, drift_ppm=0.0) -> Samples:
    """A device's part of the event's sound. A fast clock takes more samples of the same time."""
    count, step = round((end_s - start_s) * RATE_HZ), 1 / (1 + drift_ppm * 1e-6)
    blocks = (np.arange(at, min(at + (1 << 20), count)) for at in range(0, count, 1 << 20))
    return np.concatenate(
        [sound.take(np.rint(start_s * RATE_HZ + b * step).astype(int), mode="clip") for b in blocks]
    )


def film(
    path: Path,
    start_s,
    end_s,
    sound: Samples | None = None,
    *,
    rate=25,
    place=0,
    framing=CLOSE,
    timecode=None,
    dead_s: Sequence[tuple[float, float]] = (),
    spoil: Callable[[NDArray, float], NDArray] = lambda picture, _: picture,
    moving_s: Sequence[tuple[float, float]] = ((0, 1e9),),
) -> Path:
    """A camera's file. Times are the event's, and each frame is stamped with its own in hundredths."""
    rate = Fraction(rate)
    times_s = start_s + np.arange(round((end_s - start_s) * rate)) / float(rate)
    acted_s = sum(times_s.clip(*span) - span[0] for span in moving_s)
    cap = itertools.cycle(covered_lens(8, SIZE_PX))
    frames = (
        next(cap)
        if any(a <= at_s < b for a, b in dead_s)
        else spoil(stamped(picture, round(at_s * 100)), at_s)
        for picture, at_s in zip(Place(place).take(framing, acted_s, SIZE_PX), times_s, strict=True)
    )
    part = None if sound is None else recorded(sound, start_s, end_s)[None]
    tags = {"timecode": timecode} if timecode else {}
    return write_video(path, frames, rate, sound=part, tags=tags, preset="ultrafast")


def write_wave(path: Path, channels: Sequence[Samples], time_reference_s=None) -> Path:
    """With a broadcast extension if it has a time reference."""

    def chunk(name, data):
        return name + struct.pack("<I", len(data)) + data

    width = 2 * len(channels)
    body = chunk(b"fmt ", struct.pack("<HHIIHH", 1, len(channels), RATE_HZ, RATE_HZ * width, width, 16))
    if time_reference_s is not None:
        body += chunk(b"bext", bytes(338) + struct.pack("<Q", round(time_reference_s * RATE_HZ)) + bytes(256))
    body += chunk(b"data", (np.stack(channels, axis=1) * 32767).astype("<i2").tobytes())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(chunk(b"RIFF", b"WAVE" + body))
    return path


@dataclass(frozen=True)
class Item:
    """A clip, in seconds."""

    clip: otio.schema.Clip
    start_s: float
    end_s: float
    source_s: float  # from the head of its file

    @property
    def path(self) -> Path:
        return Path(self.clip.media_reference.target_url)

    @property
    def camera(self) -> str:
        return self.clip.metadata["filmgpt"]["camera"]


def items(track: otio.schema.Track) -> list[Item]:
    found, at_s = [], 0.0
    for item in track:
        start_s, at_s = at_s, at_s + item.source_range.duration.to_seconds()
        if isinstance(item, otio.schema.Clip):
            source = item.source_range.start_time - item.available_range().start_time
            found.append(Item(item, round(start_s, 6), round(at_s, 6), source.to_seconds()))
    return found


def on_screen(timeline: otio.schema.Timeline, start_s, end_s) -> set[str]:
    return {i.camera for i in items(timeline.tracks[0]) if i.start_s < end_s and start_s < i.end_s}
