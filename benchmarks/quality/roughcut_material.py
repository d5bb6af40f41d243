"""Talk with known faults in it: made voices in made rooms, and real speech with retakes spliced in."""

import gzip
import re
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np
from pydantic import TypeAdapter
from rapidfuzz import fuzz

from benchmarks.quality.voices import plain
from otio_filmgpt.analysis.speech.transcript import Span, Transcript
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
    spare_s: tuple[Span, ...] = ()  # from its start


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


def good_parts(heard: Transcript) -> list[Part]:
    """Its sentences. A filler between two pauses may lie within one, and go all the same."""
    fillers, parts = [each for each in heard.utterances if each.words and not plain(each.words)], []
    for each in (each for each in heard.sentences() if plain(each.words)):
        own = (filler for filler in fillers if each.start_s <= filler.start_s < each.end_s)
        spare_s = tuple((filler.start_s - each.start_s, filler.end_s - each.start_s) for filler in own)
        parts.append(Part(GOOD, each.text, each.start_s, each.end_s, spare_s))
    return parts


def spliced(sound: np.ndarray, sentences: list[Part], seed: int) -> tuple[Talk, list[Part]]:
    """Each sentence of five words or more gets a copy before it: all of it, or its first part."""
    rng, blocks, parts, done = np.random.default_rng(seed), list[np.ndarray](), [], 0
    # Some talk has no pause as long as a tenth of a second, so the room is made from its quietest instants.
    frames = sound[: len(sound) // 512 * 512].reshape(-1, 512)
    quiet = frames[np.argsort(frames.std(axis=1))[: max(len(frames) // 50, 1)]]
    room = np.fft.fftshift(np.fft.irfft(np.abs(np.fft.rfft(quiet * np.hanning(512))).mean(axis=0)))
    room *= quiet.std() / (np.linalg.norm(room) or 1)

    def add(samples: np.ndarray) -> float:
        blocks.append(samples)
        return sum(map(len, blocks)) / RATE_HZ

    def pause(tenths: int) -> float:
        return add(np.convolve(rng.normal(size=tenths * RATE_HZ // 10), room, "same"))

    for sentence in sentences:
        first, last = (round(time_s * RATE_HZ) for time_s in (sentence.start_s, sentence.end_s))
        at_s = add(sound[done:first])
        if len(sentence.text.split()) >= 5:
            is_whole = rng.random() < 0.5 and last - first < 12 * RATE_HZ
            count = last - first if is_whole else int(min(last - first, 6 * RATE_HZ) * rng.uniform(0.35, 0.7))
            at_s = pause(3)
            end_s = add(at_pace(sound[first : first + count], rng.uniform(0.96, 1.04)))
            parts.append(Part("repeat" if is_whole else "false start", sentence.text, at_s, end_s))
            at_s = pause(int(rng.integers(5, 12)))
        parts.append(replace(sentence, start_s=at_s, end_s=add(sound[first:last])))
        done = last
    return Talk(np.concatenate([*blocks, sound[done:]]), ()), parts


def prompts(folder: Path, seed: int) -> tuple[Talk, list[Part]]:
    """Up to 20 sentences that a person read for a telephone exchange, in a made room and with retakes.

    `folder` holds Debian's `asterisk-core-sounds-en` and `asterisk-core-sounds-en-g722`, unpacked. They are
    read by Allison Smith (CC BY-SA 3.0), and come with their text. Seeds 0 to 2 share no sentence.
    """
    listed = gzip.decompress(next(folder.rglob("core-sounds-en.txt.gz")).read_bytes()).decode()
    texts: dict[str, str] = {}
    for name, text in re.findall(r"^([\w-]+): ([A-Z][\w ,']{30,120}\.)$", listed, re.MULTILINE):
        if all(fuzz.ratio(text, other) < 70 for other in texts.values()):  # or it would be a retake itself
            texts[name] = text
    items = []
    for name in np.random.default_rng(0).permutation(list(texts))[20 * seed : 20 * seed + 20]:
        with av.open(str(next(folder.rglob(f"{name}.g722"))), format="g722") as file:
            samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)]).astype(float)
        loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
        items.append((0.06 * samples[loud[0] : loud[-1]] / samples.std(), texts[name]))
    spoken = talk(items, snr_db=20, echo=0.3, seed=seed)
    return spliced(spoken.sound, good_parts(spoken.transcript), seed)


def at_pace(samples: np.ndarray, pace: float) -> np.ndarray:
    """A little faster and higher, or slower and lower, as another reading would be."""
    return np.interp(np.arange(0, len(samples) - 1, pace), np.arange(len(samples)), samples)
