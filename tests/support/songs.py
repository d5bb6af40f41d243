"""Songs whose beats are known, because they are played here."""

import wave
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RATE_HZ = 16_000


@dataclass(frozen=True)
class Song:
    samples: NDArray[np.float32]
    beats_s: NDArray[np.float64]

    def write(self, path: Path) -> Path:
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
            file.writeframes((self.samples * 32767).astype("<i2").tobytes())
        return path


def play(intro_s: float, parts: Sequence[tuple[float, float, float]], seed: int) -> Song:
    """A held chord alone, then a band over it. Each part is (seconds, beats a minute, gain).

    The drummer is up to 10 ms off and drops beats, hats play between the beats, and a tune is syncopated.
    """
    rng = np.random.default_rng(seed)
    time_s = np.arange(round((intro_s + sum(part[0] for part in parts)) * RATE_HZ)) / RATE_HZ
    root_hz = rng.uniform(160, 260)
    mix = rng.normal(0, 0.002, len(time_s))
    for ratio in (1, 1.26, 1.5, 2):
        swell = 1 + 0.5 * np.sin(2 * np.pi * (rng.uniform(0.1, 0.4) * time_s + rng.random()))
        mix += 0.015 * swell * np.sin(2 * np.pi * root_hz * ratio * time_s)
    hit_s = time_s[: RATE_HZ // 3]

    def strike(at_s: float, sound: NDArray[np.float64], decay_s: float, gain: float) -> None:
        room = mix[max(0, round((at_s + rng.uniform(-0.01, 0.01)) * RATE_HZ)) :][: len(hit_s)]
        room += (gain * rng.uniform(0.6, 1) * sound * np.exp(-hit_s / decay_s))[: len(room)]

    beats_s, at_s, end_s = [], intro_s, intro_s
    for length_s, per_minute, gain in parts:
        period_s, end_s = 60 / per_minute, end_s + length_s
        while at_s < end_s - 0.05:
            noise = rng.normal(0, 1, len(hit_s))
            if rng.random() > 0.08:
                kick = np.sin(2 * np.pi * (55 * hit_s + 5 * (1 - np.exp(-hit_s / 0.025))))
                snare = 0.3 * noise + 0.5 * np.sin(2 * np.pi * 190 * hit_s)
                strike(at_s, snare if len(beats_s) % 2 else kick, 0.07, 0.5 * gain)
            for half in (0, 0.5):
                strike(at_s + half * period_s, np.diff(noise, prepend=0), 0.015, 0.04 * gain)
            if rng.random() < 0.7:
                pitch_hz = root_hz * rng.choice([2, 2.25, 2.52, 3, 3.36])
                note = sum(np.sin(2 * np.pi * pitch_hz * n * hit_s) / n for n in (1, 2, 3))
                strike(at_s + rng.choice([0, 0, 0.5, 0.75]) * period_s, np.asarray(note), 0.1, 0.1 * gain)
            beats_s.append(at_s)
            at_s += period_s
    return Song(mix.clip(-1, 1).astype(np.float32), np.array(beats_s))
