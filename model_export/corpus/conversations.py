"""How real editors cut talk, as reels: a sitcom's cuts and turns, and the faces on screen in films.

The sitcom says who speaks but not who is shown, and the films who is shown but not who speaks off screen. So
the first teaches when to cut, and the second to whom.
"""

import csv
import lzma
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.model.folder import Style
from otio_filmgpt.model.relations import BAND_SHOTS
from otio_filmgpt.model.talk import LISTENER, NOBODY, RATE_HZ, Phrase, Talk, has_speech, shot_codes
from otio_filmgpt_export.corpus.reel import Reel

Part = Literal["training", "validation", "test"]
_SEASONS: dict[Part, str] = {"training": "1234", "validation": "5", "test": "6"}
_SAME_CUT_S = 0.1
_LOOSE_S = 0.03
_SAME_FACE_OVERLAP = 0.75  # of two boxes' union. Long tracks are split, and the next part starts in place.
_NO_FACE = np.array([[NOBODY, UNKNOWN, UNKNOWN]], np.int16)


@dataclass(frozen=True)
class Episode:
    name: str
    talk: Talk
    cuts_s: NDArray[np.float64]


def episodes(data: Path, part: Part) -> Iterator[Episode]:
    folder = data / "conversations" / "sitcom"
    words = _table(folder / "words.tsv.xz")
    for name, shots in _table(folder / "shots.tsv.xz").items():
        if name[2] in _SEASONS[part] and name in words:
            phrases = [Phrase(int(who), float(start), float(end)) for start, end, who, _ in words[name]]
            ends_s = [float(end) for _, end, _, mark in words[name] if mark in (".", "?", "!")]
            times_s = np.array(shots, float)
            yield Episode(name, Talk(phrases, times_s[-1].sum(), ends_s), times_s[1:, 0])


def heard_roughly(episode: Episode, rng: np.random.Generator) -> Episode:
    """As microphones alone give it: with no words, loose edges, and the steps falling elsewhere."""
    late_s, phrases = rng.uniform(0, 1 / RATE_HZ), episode.talk.phrases
    slips_s = late_s + rng.normal(0, _LOOSE_S, (len(phrases), 2)) + [0, rng.uniform(-_LOOSE_S, _LOOSE_S)]
    moved = [Phrase(p.person, p.start_s + a, p.end_s + b) for p, (a, b) in zip(phrases, slips_s, strict=True)]
    return Episode(episode.name, Talk(moved, episode.talk.seconds + late_s), episode.cuts_s + late_s)


def film_style(reels: Sequence[Reel]) -> Style:
    codes = np.concatenate([reel.codes for reel in reels])
    faces, speech = codes[:, 0] != NOBODY, np.concatenate([has_speech(reel.sound) for reel in reels])
    return Style(
        wide_share=round(float(codes[faces, 1].mean()), 3),
        listener_share=round(float((codes[faces & speech, 0] == LISTENER).mean()), 3),
    )


def timing_reel(name: str, talk: Talk, cuts_s: NDArray[np.float64]) -> Reel:
    """Shots of nobody in particular, over the turns."""
    sound = talk.vectors().astype(np.float16)
    starts = np.unique([0, *np.rint(cuts_s * RATE_HZ).clip(0, len(sound)), len(sound)]).astype(np.int64)
    return _reel(name, np.full((len(sound), _NO_FACE.size), UNKNOWN, np.int16), starts, sound)


def role_reel(name: str, talk: Talk, shots: Sequence[tuple[int, NDArray[np.int16]]]) -> Reel:
    """From each shot's first step and codes. One step of nobody stands for whatever lies between two."""
    joined, end = [], 0
    for first, codes in shots:
        joined += [(first - 1, _NO_FACE)] * (first > end) + [(first, codes)]
        end = first + len(codes)
    steps = np.concatenate([first + np.arange(len(codes)) for first, codes in joined])
    sound = talk.vectors(turns=False).astype(np.float16).take(steps, axis=0, mode="clip")
    starts = np.cumsum([0, *(len(codes) for _, codes in joined)])
    return _reel(name, np.concatenate([codes for _, codes in joined]), starts, sound)


def face_reels(data: Path, part: Part) -> Iterator[Reel]:
    """Every fifth film by name is for the test, and every fifth of the others for validation."""
    folder = data / "conversations" / "ava"
    faces, speech = _table(folder / "faces.tsv.xz"), _table(folder / "speech.tsv.xz")
    test = sorted(faces)[::5]
    others = sorted(set(faces) - set(test))
    validation = others[::5]
    names = {"test": test, "validation": validation, "training": sorted(set(others) - set(validation))}
    for name in names[part]:
        rows = np.array(faces[name], float)
        phrases = [Phrase(0, float(start), float(end)) for start, end in speech.get(name, ())]
        talk = Talk(phrases, rows[:, 1].max() + 1)
        tracks = [track[:, 1:] for track in np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1)]
        if phrases and len(shots := list(_face_shots(tracks, talk))) > 1:
            yield role_reel(name, talk, shots)


def _face_shots(tracks: list[NDArray[np.float64]], talk: Talk) -> Iterator[tuple[int, NDArray[np.int16]]]:
    """The shots with a face throughout. A track's rows are a time, a box and whether it speaks."""
    speech = talk.speaking()[0]
    for start_s, end_s in pairwise(_face_cuts_s(tracks)):
        steps = np.arange(round(start_s * RATE_HZ), round(end_s * RATE_HZ))
        if not len(steps):
            continue
        at_s = ((steps + 0.5) / RATE_HZ).clip(start_s + _SAME_CUT_S, end_s - _SAME_CUT_S)
        faces, speaks = np.zeros(len(steps)), np.zeros(len(steps), bool)
        for track in (each for each in tracks if each[0, 0] < end_s and each[-1, 0] > start_s):
            seen = (at_s > track[0, 0] - _SAME_CUT_S / 2) & (at_s < track[-1, 0] + _SAME_CUT_S / 2)
            faces += seen
            speaks |= seen & (track[(np.searchsorted(track[:, 0], at_s) - 1).clip(0), 5] > 0)
        if faces.all():
            heard = speech[(at_s / talk.seconds * len(speech)).astype(int)]
            yield int(steps[0]), shot_codes(speaks, heard | speaks, bool(np.median(faces) > 1))


def _face_cuts_s(tracks: list[NDArray[np.float64]]) -> list[float]:
    """Where one track ends, another starts elsewhere at once, and none runs through."""
    firsts, lasts = (np.array([track[at] for track in tracks]) for at in (0, -1))
    cuts_s = [-np.inf]
    for at_s in np.sort(firsts[:, 0]):
        ending, starting = (rows[np.abs(rows[:, 0] - at_s) <= _SAME_CUT_S, 1:5] for rows in (lasts, firsts))
        through = (firsts[:, 0] < at_s - _SAME_CUT_S) & (lasts[:, 0] > at_s + _SAME_CUT_S)
        if len(ending) and not through.any() and at_s - cuts_s[-1] > _SAME_CUT_S:
            low, high = np.maximum(ending[:, None], starting), np.minimum(ending[:, None], starting)
            shared = (high[..., 2:] - low[..., :2]).clip(0).prod(axis=-1)
            before, after = ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (ending, starting))
            if (shared < _SAME_FACE_OVERLAP * (before[:, None] + after - shared)).all():
                cuts_s.append(float(at_s))
    return cuts_s[1:]


def _reel(name: str, codes: NDArray[np.int16], starts: NDArray[np.int64], sound: NDArray) -> Reel:
    return Reel(name, codes, starts, sound, np.zeros((len(starts) - 1, BAND_SHOTS, 2), np.int8))


def _table(path: Path) -> dict[str, list[list[str]]]:
    """The other columns of each row, by the first."""
    with lzma.open(path, "rt", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    return {name: [row[1:] for row in group] for name, group in groupby(rows, itemgetter(0))}
