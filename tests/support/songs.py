"""Songs whose beats are known, because they are played here."""

import wave
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RATE_HZ = 16_000
# The range of tempos, then a bar of kick, snare, bass and chords, with a character for each half-beat.
STYLES = {
    "rock": ((100, 150), "x...xx..", "..x...x.", "xxxxxxxx", "x..x..x."),
    "dance": ((118, 135), "x.x.x.x.", "..x...x.", ".x.x.x.x", "x..x..x."),
    "hip-hop": ((80, 100), "x..x.x..", "..x...x.", "x..x.x..", "x......."),
    "reggae": ((120, 155), "....x...", "....x...", "x.xx.x..", "..x...x."),
    "drums": ((90, 150), "x...x...", "..x...x.", "........", "........"),
    "piano": ((70, 110), "........", "........", "x...x...", "x.x.x.x."),
    "waltz": ((110, 180), "......", "......", "x.....", "..x.x."),
    "ballad in three": ((85, 130), "x....x", "....x.", "x...x.", "x.xxx."),
}


@dataclass(frozen=True)
class Song:
    samples: NDArray[np.float32]
    beats_s: NDArray[np.float64]
    downbeats_s: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    changes_s: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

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


def arrange(style: str, seed: int, sections: int = 5) -> Song:
    """Verses, choruses and a bridge of four to eight bars, after a pick-up of any number of beats.

    Each has its own chords, which may be held for two bars or pushed half a beat early. A chorus is fuller
    but may be no louder. A bar's first beat may be no louder either, unless drums alone mark it.
    The tempo drifts, and the players are up to 10 ms off.
    """
    rng = np.random.default_rng(seed)
    tempos, kicks, snares, basses, chords = STYLES[style]
    halves, half_s, key = len(kicks), 30 / rng.uniform(*tempos), rng.integers(12)
    form = ["verse", "chorus", "verse", "bridge", "chorus"][:sections]
    bars = [(part, bar) for part in form for bar in range(rng.choice([4, 6, 8, 8]))]
    roots = {part: rng.choice([0, 1, 3, 4, 5], 4, False).repeat(rng.choice([1, 1, 2])) for part in form}
    gains = {"verse": rng.uniform(0.5, 1), "chorus": 1, "bridge": rng.uniform(0.5, 1)}
    pick_up, pushes = 2 * int(rng.integers(halves // 2)), rng.random() < 0.3
    accent = rng.uniform(1.3, 1.6) if "x" not in chords else rng.choice([1, 1.25])
    steps = np.arange(-pick_up, len(bars) * halves)
    times_s = 0.2 + (half_s * (1 + 0.02 * np.sin(steps / 60 + seed))).cumsum()
    mix = rng.normal(0, 0.001, round((times_s[-1] + half_s) * RATE_HZ))
    ring_s = np.arange(RATE_HZ, dtype=np.float32) / RATE_HZ
    noise, hit_s = rng.normal(0, 1, RATE_HZ), ring_s[: RATE_HZ // 4]
    kick = np.sin(2 * np.pi * (55 * hit_s + 5 * (1 - np.exp(-hit_s / 0.025)))) * np.exp(-hit_s / 0.07)
    snare = (0.4 * noise + 0.5 * np.sin(2 * np.pi * 190 * ring_s)) * np.exp(-ring_s / 0.07)
    hat = np.diff(noise, prepend=0) * np.exp(-ring_s / 0.02)

    def note(degree: int, decay_s: float, partials: int) -> NDArray[np.float64]:
        semitones = int(key + 12 * (degree // 7) + (0, 2, 4, 5, 7, 9, 11)[degree % 7])
        turns = 2 * np.pi * 41.2 * 2 ** (semitones / 12) * ring_s
        return np.sum([np.sin(n * turns) / n for n in range(1, partials + 1)], 0) * np.exp(-ring_s / decay_s)

    for step, at_s in zip(steps, times_s, strict=True):
        (part, _), place = bars[max(step, 0) // halves], step % halves
        ahead, bar = bars[min(max(step + pushes, 0) // halves, len(bars) - 1)]
        root, is_full = roots[ahead][bar % len(roots[ahead])], part == "chorus"
        fills = "x" in snares and place >= halves - 3 and rng.random() < 0.15
        sounds = [0.5 * kick] * (kicks[place] == "x" and part != "bridge")
        sounds += [0.4 * snare] * bool(snares[place] == "x" or fills)
        sounds += [(0.06 if is_full else 0.02) * hat] * ("x" in snares)
        if basses[place] == "x" and (part != "bridge" or place == basses.index("x")):
            sounds.append(0.2 * note(root + rng.choice([0, 0, 0, 4]) + 7 * (part == "bridge"), 0.25, 4))
        if chords[place] == "x":
            voices = (14, 16, 18, 21, 25) if is_full else (14, 16, 18)
            sounds += [0.06 * note(root + voice, 0.3, 6 if is_full else 3) for voice in voices]
        if rng.random() < (0.3 if place % 2 else 0.6):
            sounds.append(0.1 * note(rng.integers(21, 28) + 4 * is_full, 0.2, 3))
        for sound in sounds:
            room = mix[round((at_s + rng.uniform(-0.01, 0.01)) * RATE_HZ) :][: len(sound)]
            room += gains[part] * (1 if place else accent) * rng.uniform(0.7, 1) * sound[: len(room)]
    downbeats_s = times_s[pick_up::halves]
    changes_s = downbeats_s[[number for number, (_, bar) in enumerate(bars) if number and not bar]]
    return Song(np.tanh(mix).astype(np.float32), times_s[::2], downbeats_s, changes_s)
