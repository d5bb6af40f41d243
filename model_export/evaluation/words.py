"""How often a cut clips a word, on speech whose timing is known because espeak-ng spoke it."""

import subprocess
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import wavfile
from scipy.signal import fftconvolve, lfilter, resample_poly

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.jobs.assemble import Assemble
from otio_filmgpt.media.drawing import Framing, Place
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ
from otio_filmgpt.model.folder import Model
from otio_filmgpt_export.evaluation.figure import Figure, mean_of

_TEXT = """we started the bakery in spring with six sacks of flour and a borrowed oven the first batches
were a disaster but people kept stopping by to ask questions so we just got up earlier and practised
these days the street smells of fresh bread before sunrise which is still the best part of this job"""
_VOICES = ("en-us", "en-gb+f3", "en-gb-scotland+m3", "en-us+f2", "en-gb-x-rp+m7", "en-029+f4")
_TAKE_S, _RATE = 30, Fraction(24)


def _phrase(words: list[str], voice: str, speed_wpm: int) -> NDArray[np.float64]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "phrase.wav")
        subprocess.run(
            ["espeak-ng", "-w", path, "-v", voice, "-s", str(speed_wpm), " ".join(words)], check=True
        )
        rate_hz, spoken = wavfile.read(path)
    samples = resample_poly(spoken / 32768, SAMPLE_RATE_HZ, rate_hz)
    audible = np.flatnonzero(np.abs(samples) > 0.01 * np.abs(samples).max())
    return samples[audible[0] : audible[-1]]


def talk(voice: str, rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Phrases and pauses in a room with echo and noise, and which samples are inside a phrase."""
    words, length = _TEXT.split(), _TAKE_S * SAMPLE_RATE_HZ
    dry, inside, at = np.zeros(2 * length), np.zeros(2 * length, bool), 0
    while (at := at + round(rng.uniform(0.15, 0.9) * SAMPLE_RATE_HZ)) < length:
        first = rng.integers(len(words) - 9)
        phrase = _phrase(words[first : first + rng.integers(2, 10)], voice, int(rng.integers(140, 200)))
        dry[at : at + len(phrase)], inside[at : at + len(phrase)] = phrase, True
        at += len(phrase)
    echo = rng.normal(size=SAMPLE_RATE_HZ // 2) * np.exp(
        -np.arange(SAMPLE_RATE_HZ // 2) / SAMPLE_RATE_HZ / 0.05
    )
    wet = (dry + 0.3 * fftconvolve(dry, echo / np.linalg.norm(echo))[: len(dry)])[:length]
    noise = lfilter([1], [1, -0.9], rng.normal(size=length))
    wet += noise * wet.std() / noise.std() * 10 ** (-rng.uniform(15, 35) / 20)
    return (wet * 10 ** (-rng.uniform(0, 20) / 20)).astype(np.float32), inside[:length]


def clipped_words(model: Model, reporter: Reporter, seed: int = 0) -> dict[str, Figure]:
    """Any cut within a phrase counts, even one that falls between two of its words."""
    rng, inside = np.random.default_rng(seed), {}
    with tempfile.TemporaryDirectory() as folder:
        for number, voice in enumerate(_VOICES):
            sound, spoken = talk(voice, rng)
            frames = Place(number).take(Framing(), np.arange(_TAKE_S * 8) / 8, (192, 108))
            inside[write_video(Path(folder, f"{number}.mp4"), frames, Fraction(8), sound=sound[None])] = (
                spoken
            )
        cuts = []
        for edit in range(8):
            for shot in (
                Assemble(sources=list(inside), shots=16, rate=_RATE, seed=edit).cut(model, reporter).shots
            ):
                spoken, start_s = inside[shot.take.info.path], shot.start_frame / shot.take.info.rate
                times_s = (start_s, start_s + shot.frames / _RATE)
                cuts += [spoken[min(round(time_s * SAMPLE_RATE_HZ), len(spoken) - 1)] for time_s in times_s]
    at_random = [rng.choice(spoken) for spoken in inside.values() for _ in range(len(cuts) // len(inside))]
    return {"filmgpt": mean_of(cuts), "random cuts": mean_of(at_random)}
