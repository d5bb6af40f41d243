"""Takes of a scene for two, from a wide shot and two singles, and a check of the cut against the truth."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np

from otio_filmgpt.analysis.speech.writers import write_sentences
from otio_filmgpt.media.drawing import Framing, Place
from otio_filmgpt.media.encode import write_video
from tests.support.edits import span_s
from tests.support.voices import RATE_HZ, say, talk

NAMES = ("MARA", "TOM")
_SIZE_PX = (192, 108)


@dataclass(frozen=True)
class Spoke:
    line: int | None  # None for a slate, a fluffed line or an apology
    person: int | None  # None for the crew
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Filmed:
    person: int | None  # whose single it is
    spoken: list[Spoke]


def screenplay(lines):
    speeches = (f"{' ' * 20}{NAMES[n % 2]}\n{' ' * 10}{line}\n" for n, line in enumerate(lines))
    return "INT. A ROOM - DAY\n\nThey face each other.\n\n" + "\n".join(speeches)


def film(path, lines, voices, person, seed, *, off_mic_db=9, fluffs=None, rate=12, subtitles=False, place=0):
    """`voices` are the two people's and the crew's. The line `fluffs` is broken off and said again."""
    rng, items, truth = np.random.default_rng(seed), [], []

    def add(line, who, text, pause_s):
        samples = say(text, voices[2 if who is None else who])
        at = np.arange(0, len(samples) - 1, rng.uniform(0.92, 1.08))
        gain = 1 if who is None or person in (None, who) else 10 ** (-off_mic_db / 20)
        items.extend([(gain * np.interp(at, np.arange(len(samples)), samples), text), pause_s])
        truth.append((line, who))

    add(None, None, f"Scene {place + 1}, take {seed % 4 + 1}.", 0.5)
    add(None, None, "Action!", rng.uniform(0.5, 1.2))
    for number, text in enumerate(lines):
        if number == fluffs:
            add(None, number % 2, " ".join(text.split()[: max(len(text.split()) // 2, 1)]), 0.4)
            add(None, number % 2, "Sorry.", 0.6)
        add(number, number % 2, text, rng.uniform(0.3, 1.1))
    add(None, None, "And cut.", 0.5)
    spoken = talk(items, snr_db=rng.uniform(24, 34), echo=rng.uniform(0.1, 0.3), seed=seed)
    said = [Spoke(*each, own.start_s, own.end_s) for each, own in zip(truth, spoken.utterances, strict=True)]
    frames = _frames(place, person, said, spoken.sound, rate, rng)
    write_video(path, frames, Fraction(rate), sound=spoken.sound[None], preset="ultrafast")
    if subtitles:
        write_sentences(spoken.utterances, path.with_suffix(".srt"))
    return Filmed(person, said)


@cache
def _backdrop(place, person):
    framing = Framing() if person is None else Framing(2.5, x=0.7 * person - 0.35, y=0.05)
    return next(Place(place).take(framing, np.zeros(1), _SIZE_PX))


def _frames(place, person, said, sound, rate, rng):
    """Everyone sways a little. Whoever speaks nods too, and their mouth opens with the sound."""
    y, x = np.mgrid[: _SIZE_PX[1], : _SIZE_PX[0]].astype(np.float32)
    figures = [(0, 60, 12), (1, 132, 12)] if person is None else [(person, 76 + 40 * person, 30)]
    phase = rng.uniform(0, 6)
    for number in range(len(sound) * rate // RATE_HZ):
        frame, time_s = _backdrop(place, person).copy(), number / rate
        for who, middle, size in figures:
            speaks = any(each.person == who and each.start_s <= time_s < each.end_s for each in said)
            opening = speaks * min(sound[round(time_s * RATE_HZ) :][:800].std() / 0.06, 1.3)
            across = (x - middle) / size - 0.04 * np.sin(1.1 * time_s + phase + who)
            down = (y - 46) / size - 0.04 * speaks * np.sin(6 * time_s)
            frame[(across / 1.5) ** 2 + ((down - 3.6) / 2.6) ** 2 < 1] = ((150, 40, 50), (40, 70, 140))[who]
            frame[(across / 0.9) ** 2 + ((down + 0.2) / 1.05) ** 2 < 1] = ((70, 40, 20), (30, 30, 30))[who]
            frame[(across / 0.78) ** 2 + down**2 < 1] = ((224, 172, 138), (170, 120, 90))[who]
            frame[(np.abs(across) - 0.3) ** 2 + (down + 0.15) ** 2 < 0.01] = (30, 25, 25)
            frame[(across / 0.3) ** 2 + ((down - 0.5) / (0.04 + 0.16 * opening)) ** 2 < 1] = (90, 20, 30)
        yield frame


def placed(track):
    """Each enabled clip's file name, its start and end in the cut, and its file's time less the cut's."""
    clips = (clip for clip in track.find_clips() if clip.enabled)
    spans = ((clip, clip.range_in_parent().start_time.to_seconds()) for clip in clips)
    return [
        (clip.name, at_s, at_s + clip.duration().to_seconds(), span_s(clip)[0] - at_s) for clip, at_s in spans
    ]


def played(track, takes):
    """What is said during each clip: its file, the phrase, its place in the cut and whether it is whole."""
    return [
        (
            name,
            each,
            each.start_s - ahead_s,
            first_s - 0.04 < each.start_s - ahead_s and each.end_s - ahead_s < end_s + 0.04,
        )
        for name, first_s, end_s, ahead_s in placed(track)
        for each in takes[name].spoken
        if each.start_s - ahead_s < end_s - 0.04 and first_s + 0.04 < each.end_s - ahead_s
    ]


def faults(timeline, takes, count):
    """All that is wrong with a cut of `count` lines from these `takes`, by file name."""
    pictures, found = timeline.video_tracks()[0], []
    heard, seen, shots = played(timeline.audio_tracks()[0], takes), played(pictures, takes), placed(pictures)
    if [(each.line, is_whole) for _, each, _, is_whole in heard] != [(line, True) for line in range(count)]:
        found.append("lines")
    if any(each.line is None for _, each, _, _ in seen):
        found.append("slate in the picture")
    # Lips that are seen to move must be heard, and a person who is heard must not be seen with still lips.
    moving = [(name, each, at_s) for name, each, at_s, _ in seen if takes[name].person in (None, each.person)]
    silent = [
        not any((name, each) == other[:2] and abs(at_s - other[2]) < 0.05 for other in heard)
        for name, each, at_s in moving
    ]
    dubbed = [
        name != own
        for own, each, at_s, _ in heard
        for name, first_s, end_s, _ in shots
        if takes[name].person in (None, each.person)
        and min(end_s, at_s + each.end_s - each.start_s) - max(first_s, at_s) > 0.05
    ]
    found += ["lips"] * any(silent + dubbed)
    found += ["jump cut"] * any(takes[a[0]].person == takes[b[0]].person for a, b in pairwise(shots))
    return found + ["gap"] * any(abs(a[2] - b[1]) > 1e-6 for a, b in pairwise(shots))
