"""From the search's shots on the script's clock to clips in the takes' own time, with lips in sync.

A line is heard from the take that shows it being said. A listener's picture is then laid over that take's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.text.lines import Reading
from otio_filmgpt.core.edit import JUMP_CUT, Why
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.shoot import load_as_needed
from otio_filmgpt.footage.source import Source
from otio_filmgpt.jobs.roughcut.angles import Angle, Takes
from otio_filmgpt.jobs.roughcut.directing import Direction, direct
from otio_filmgpt.jobs.roughcut.draft import RoughDraft
from otio_filmgpt.jobs.roughcut.pieces import Cutter, Piece
from otio_filmgpt.jobs.roughcut.scripted import Scripted
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.conversation import Reactions

T = TypeVar("T")

_FLASH_S = 0.7  # a shorter shot looks like a mistake
_BEAT_S = 4.0
_BRIEF_S = 0.8  # a word or two may be heard off the microphone
_CLEAR_S = 0.1  # between a listener's picture and their own next word


class _Picture(NamedTuple):
    """A take in a fixed relation to the cut."""

    angle: int
    word: int  # any word of the take
    ahead_s: Fraction  # its time less the cut's


def scene(
    script: Scripted,
    cutter: Cutter,
    model: Model,
    reactions: Reactions,
    seed: int,
    splits: bool,
    reporter: Reporter,
) -> RoughDraft | None:
    """None unless the lines were filmed from more than one set-up."""
    # A pause within a take is part of the performance, and to shorten it would be a jump cut.
    cutter = replace(cutter, longest_pause_s=max(cutter.longest_pause_s, _BEAT_S))
    if not (takes := Takes(script, cutter)).cover_each_other:
        return None
    rolls = [cutter.rolls[roll] for roll in takes.rolls]
    sources = [
        Source(part.file.path, None, dict(part.details or roll.recording.details))
        for roll in rolls
        for part in roll.recording.file.files
    ]
    collection = load_as_needed(sources, model, reporter, takes.studied, with_sound=False)
    if len(angles := takes.angles(collection)) < 2:
        return None
    infos = {take.info.path: take.info for take in collection.takes}  # with the damage that decoding found
    cutter = replace(
        cutter, rolls=[roll.of(infos.get(roll.path, roll.recording.file)) for roll in cutter.rolls]
    )
    played = _Scene(
        angles, takes.people, direct(angles, takes.people, cutter, collection, reactions, seed), cutter
    )
    words = [reading.stretch if reading else () for reading in played.readings]
    names = [
        "everyone" if each.person is None else f"the single of {takes.names[each.person]}" for each in angles
    ]
    notes = [
        f"{name}: {', '.join(dict.fromkeys(cutter.rolls[roll].path.name for roll in angle.rolls))}"
        for name, angle in zip(names, angles, strict=True)
    ]
    singles = [(cutter.rolls[roll].path, each.person) for each in angles for roll in each.rolls]
    lines_of = {
        path: played.lines_of(who) for path, who in singles if (path, None) not in singles and who is not None
    }
    draft = script.draft(played.readings, words, cutter, reporter)
    return replace(draft, shots=list(played.shots(names, splits)), notes=notes, lines_of=lines_of)


class _Scene:
    def __init__(
        self, angles: Sequence[Angle], people: NDArray[np.int64], direction: Direction, cutter: Cutter
    ) -> None:
        self._angles, self._direction, self._cutter = angles, direction, cutter
        self._people = people[direction.lines].tolist()
        self._voices = self._chosen_voices()
        heard = [self._reading(angle, column) for column, angle in enumerate(self._voices)]
        self.readings: list[Reading | None] = [None] * len(people)  # for each line of the script
        for line, reading in zip(direction.lines, heard, strict=True):
            self.readings[line] = reading
        self._pieces = cutter.in_a_row(at for reading in heard for at in reading.stretch)
        starts_s = cutter.starts_s(self._pieces, [len(reading.stretch) for reading in heard])
        self._edges = np.array(
            [*(int(at_s * cutter.rate) for at_s in starts_s), int(self._pieces[-1].end_s * cutter.rate)]
        )

    def shots(self, names: Sequence[str], splits: bool) -> Iterator[Piece]:
        direction, before = self._direction, None
        for picture, first, end in _runs(self._pictures(splits)):
            middle = np.interp((first + end) / 2, self._edges, direction.edges)
            near = (shot for shot in direction.shots if direction.shown[shot.at_frame] == picture.angle)
            shot = min(near, key=lambda shot: abs(shot.at_frame + shot.frames / 2 - middle), default=None)
            why = replace(
                shot.why if shot else Why(),
                faults=(JUMP_CUT,) * (picture.angle == before),
                says=names[picture.angle],
                scored_frames=None,  # these two count on the script's clock
                runners_up=None,
            )
            yield replace(self._piece(picture, first, end), why=why)
            before = picture.angle

    def lines_of(self, person: int) -> list[Range]:
        spans = zip(pairwise(self._edges.tolist()), self._people, strict=True)
        return [Range.of(first, end, self._cutter.rate) for (first, end), who in spans if who == person]

    def _reading(self, angle: int, column: int) -> Reading:
        reading = self._angles[angle].readings[self._direction.lines[column]]
        assert reading
        return reading

    def _chosen_voices(self) -> list[int]:
        """For each line, the angle that it is heard from."""
        direction, voices = self._direction, list[int]()
        frames = [
            np.bincount(direction.shown[first:end], minlength=len(self._angles))
            for first, end in zip(direction.edges, direction.edges[1:], strict=False)
        ]
        for shown in frames:
            voices.append(max(range(len(self._angles)), key=partial(self._merit, voices, shown)))
        # A shot that holds through someone else's line and into its own next one keeps its own take's timing.
        held = [int(shown.argmax()) if shown.max() == shown.sum() else -1 for shown in frames]
        for (angle, is_heard), first, end in _runs([(a, a == v) for a, v in zip(held, voices, strict=True)]):
            if not is_heard and first and voices[first - 1] == angle and voices[end : end + 1] == [angle]:
                said_s = sum(
                    self._cutter.speech.seconds(self._reading(angle, c).stretch) for c in range(first, end)
                )
                if said_s <= _BRIEF_S or not self._angles[angle].off_mic:
                    voices[first:end] = [angle] * (end - first)
        return voices

    def _merit(self, voices: Sequence[int], shown: NDArray[np.int64], number: int) -> tuple[int, ...]:
        """Of hearing the next line from this angle, weightiest first. `shown` is frames [angles]."""
        angle, person = self._angles[number], self._people[len(voices)]
        return (
            self._direction.fit[number, len(voices)],
            angle.shows(person),
            self._can_cut(voices, number),
            shown[number] if 5 * shown[number] > shown.sum() else 0,
            angle.person == person,
            [number] == voices[-1:],
        )

    def _can_cut(self, voices: Sequence[int], angle: int) -> bool:
        """Whether the next line can be heard from this angle without a cut where nobody pauses."""
        reading = self._angles[angle].readings[self._direction.lines[len(voices)]]
        if not reading or not voices:
            return True
        edges = self._reading(voices[-1], len(voices) - 1).stretch.stop, reading.stretch.start
        return edges[0] == edges[1] or all(map(self._cutter.speech.pauses_at, edges))

    def _pictures(self, splits: bool) -> list[_Picture]:
        """For each frame of the cut. Without `splits`, no picture runs on from its own sound, or into it."""
        direction, rate = self._direction, self._cutter.rate
        columns = np.repeat(np.arange(len(self._voices)), np.diff(self._edges)).tolist()
        pictures: list[_Picture] = []
        for piece in self._pieces:
            own = columns[len(pictures) : int(piece.end_s * rate)]
            pictures += (
                _Picture(self._voices[c], piece.words.start, piece.source.start_s - piece.at_s) for c in own
            )
        due = np.interp(np.arange(len(columns)) + 0.5, self._edges, direction.edges).astype(int)
        listeners = [
            -1 if angle == self._voices[column] or self._angles[angle].shows(self._people[column]) else angle
            for angle, column in zip(direction.shown[due].tolist(), columns, strict=True)
        ]
        for angle, first, end in (run for run in _runs(listeners) if run[0] >= 0):
            tried = self._listening(pictures, angle, first, end, columns[first])
            is_split = set(tried) <= set(pictures)
            if self._flaws(tried) <= self._flaws(pictures) and (splits or not is_split):
                pictures = tried
        return pictures

    def _listening(
        self, pictures: list[_Picture], angle: int, first: int, end: int, column: int
    ) -> list[_Picture]:
        """With this angle over as many of these frames as its owner is silent for."""
        rate, stretch = self._cutter.rate, self._reading(angle, column).stretch
        silent = self._silence(angle, column)
        beside = [pictures[at] for at in (first - 1, end) if 0 <= at < len(pictures)]
        take = self._cutter.speech.take_of[stretch.start]
        if own := [each for each in beside if each.angle == angle and each.word in take]:
            picture = own[0]  # it runs on from its owner's line, or into it
        else:
            ahead_s = self._cutter.piece(stretch).source.start_s - int(self._edges[column]) / rate
            picture = _Picture(angle, stretch.start, min(ahead_s, silent.end_s - end / rate))
        low, high = (round((time_s - picture.ahead_s) * rate) for time_s in silent)
        # Within its own clip the take is in sync, so only the far side is held to the silence.
        if picture not in pictures[max(first - 1, 0) : first]:
            first = max(first, low + 1)
        if picture not in pictures[end : end + 1]:
            end = min(end, high - 1)
        if first >= end or first < low - rate or end > high + rate:
            return pictures
        if self._cutter.undamaged(piece := self._piece(picture, first, end)) != [piece.source]:
            return pictures
        return [*pictures[:first], *[picture] * (end - first), *pictures[end:]]

    def _silence(self, angle: int, column: int) -> Range:
        """The time around this line in which its take holds nothing but other people's lines."""
        own, speech, stretch = self._angles[angle], self._cutter.speech, self._reading(angle, column).stretch
        others = {
            at
            for line, person in zip(self._direction.lines, self._people, strict=True)
            if not own.shows(person) and (reading := own.readings[line])
            for at in reading.stretch
        }
        take, marks = speech.take_of[stretch.start], self._cutter.roll(stretch).marks
        before = [
            speech.words[at].end_s + _CLEAR_S for at in range(take.start, stretch.start) if at not in others
        ]
        after = [
            speech.words[at].start_s - _CLEAR_S for at in range(stretch.stop, take.stop) if at not in others
        ]
        return Range(
            Fraction(before[-1]) if before else marks.start_s, Fraction(after[0]) if after else marks.end_s
        )

    def _piece(self, picture: _Picture, first: int, end: int) -> Piece:
        words, rate = range(picture.word, picture.word + 1), self._cutter.rate
        info = self._cutter.roll(words).recording.picture
        assert info
        start_s = round((first / rate + picture.ahead_s) * info.rate) / info.rate
        return Piece(words, Range(start_s, start_s + (end - first) / rate), first / rate)

    def _flaws(self, pictures: list[_Picture]) -> int:
        """Flashes and jump cuts."""
        shots = list(_runs(pictures))
        flashes = sum(end - first < _FLASH_S * self._cutter.rate for _, first, end in shots)
        return flashes + sum(one[0].angle == other[0].angle for one, other in pairwise(shots))


def _runs(values: Sequence[T]) -> Iterator[tuple[T, int, int]]:
    """Each run of equal values, with its start and end."""
    end = 0
    for value, own in groupby(values):
        yield value, end, (end := end + len(list(own)))
