"""Talk with known faults in it: made voices in made rooms, and real speech with retakes spliced in."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from otio_filmgpt.analysis.speech.transcript import Sentence
from otio_filmgpt.media.sound import probe_sound, sound_blocks
from tests.support.voices import RATE_HZ, Talk, say, talk

GOOD = "good"
_FILLERS = ("Um,", "Uh,", "Erm,", "Hmm.")
_ASIDES = ("Sorry, let me start again.", "Sorry.", "No, wait.", "Let me try that again.")
_SLIPS = ("yellow", "window", "Thursday", "little", "paper")


@dataclass(frozen=True)
class Part:
    kind: str  # GOOD, or the fault
    text: str
    start_s: float
    end_s: float


PARTS = TypeAdapter(list[Part])


def samples_of(path: Path) -> np.ndarray:
    return np.concatenate(list(sound_blocks(probe_sound(path))))


def made_talk(sentences: list[str], voice: str, seed: int) -> tuple[Talk, list[Part]]:
    """Two sentences in three have a fault before them. The room's noise is 15 to 30 dB below the voice."""
    rng, items, kinds = np.random.default_rng(seed), [], []

    def add(kind: str, text: str, samples: np.ndarray, low_s: float, high_s: float) -> None:
        items.extend([(samples, text), rng.uniform(low_s, high_s)])
        kinds.append(kind)

    for sentence in sentences:
        words, whole = sentence.split(), say(sentence, voice)
        fault = rng.choice(["none", "none", "filler", "false start", "repeat", "retake"])
        if fault == "filler" or (fault != "none" and len(words) < 5):
            add("filler", text := str(rng.choice(_FILLERS)), say(text, voice), 0.3, 0.9)
        elif fault == "false start" and rng.random() < 0.5:  # broken off anywhere, even within a word
            add(fault, sentence, whole[: int(len(whole) * rng.uniform(0.35, 0.7))], 0.3, 1.0)
        elif fault == "false start":
            text = " ".join(words[: rng.integers(2, len(words) - 1)])
            add(fault, text, say(text, voice), 0.3, 1.0)
        elif fault == "repeat":
            for _ in range(1 + (rng.random() < 0.2)):
                add(fault, sentence, at_pace(whole, rng.uniform(0.95, 1.05)), 0.4, 1.5)
        elif fault == "retake":  # with a wrong word, and an apology
            words[rng.integers(2, len(words))] = str(rng.choice(_SLIPS))
            add(fault, text := " ".join(words), say(text, voice), 0.3, 0.7)
            add("aside", text := str(rng.choice(_ASIDES)), say(text, voice), 0.4, 1.2)
        add(GOOD, sentence, whole, *((1.3, 4.0) if rng.random() < 0.7 else (0.3, 0.8)))
    spoken = talk(items, snr_db=rng.uniform(15, 30), echo=rng.uniform(0.1, 0.4), seed=seed)
    return spoken, [
        Part(kind, each.text, each.start_s, each.end_s)
        for kind, each in zip(kinds, spoken.utterances, strict=True)
    ]


def spliced(sound: np.ndarray, sentences: list[Sentence], seed: int) -> tuple[Talk, list[Part]]:
    """Each sentence of five words or more gets a copy before it: all of it, or its first part."""
    rng, blocks, parts, done = np.random.default_rng(seed), list[np.ndarray](), [], 0
    tenths = sound[: len(sound) // 1600 * 1600].reshape(-1, 1600)
    quiet = tenths[np.argsort(tenths.std(axis=1))[: max(len(tenths) // 20, 1)]]

    def add(samples: np.ndarray) -> float:
        blocks.append(samples)
        return sum(map(len, blocks)) / RATE_HZ

    for sentence in sentences:
        first, last = (round(time_s * RATE_HZ) for time_s in (sentence.start_s, sentence.end_s))
        at_s = add(sound[done:first])
        if len(sentence.words) >= 5:
            is_whole = rng.random() < 0.5 and last - first < 12 * RATE_HZ
            count = last - first if is_whole else int(min(last - first, 6 * RATE_HZ) * rng.uniform(0.35, 0.7))
            at_s = add(quiet[rng.integers(len(quiet), size=3)].ravel())
            end_s = add(at_pace(sound[first : first + count], rng.uniform(0.96, 1.04)))
            parts.append(Part("repeat" if is_whole else "false start", sentence.text, at_s, end_s))
            at_s = add(quiet[rng.integers(len(quiet), size=rng.integers(5, 12))].ravel())
        parts.append(Part(GOOD, sentence.text, at_s, add(sound[first:last])))
        done = last
    return Talk(np.concatenate([*blocks, sound[done:]]), ()), parts


def at_pace(samples: np.ndarray, pace: float) -> np.ndarray:
    """A little faster and higher, or slower and lower, as another reading would be."""
    return np.interp(np.arange(0, len(samples) - 1, pace), np.arange(len(samples)), samples)
