"""The set-ups of a scene: which takes belong together, whose single each is, and its best readings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.analysis.text.lines import Reading, best_readings
from otio_filmgpt.core.files import folded
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.jobs.roughcut.pieces import Cutter
from otio_filmgpt.jobs.roughcut.scripted import Scripted

Table = NDArray[np.float64]  # [rolls, lines], with NaN where a roll lacks the line

_OFF_MIC_DB = 4.0  # a smaller difference may be the voices' own
_LIVELIER = 0.6  # the log of how much more a single moves while its owner speaks
_LOYALTY = 4.0  # another take of a set-up is worth going to for a stumble, but not for a misheard word
_STUDIED_S = 20.0  # of each person's lines in each take
_GROUP_NAMES = {"wide", "master", "group"}
_LONG_SIZES = ("medium long", "long", "extreme long")


@dataclass(frozen=True)
class Angle:
    """A set-up."""

    rolls: list[int]
    person: int | None  # whose single it is; None shows everyone
    readings: list[Reading | None]  # for each line
    off_mic: bool  # other people's lines are too faint in it to use

    def shows(self, person: int) -> bool:
        return self.person in (None, person)


class Takes:
    """What each roll with a picture made of the script."""

    def __init__(self, script: Scripted, cutter: Cutter) -> None:
        self._script, self._cutter = script, cutter
        filmed = (number for number, roll in enumerate(cutter.rolls) if roll.recording.picture)
        self._readings = {number: own for number in filmed if any(own := self._best([number]))}
        names = list(dict.fromkeys(line.speaker for line in script.lines))
        self.names = [name or "" for name in names]
        self.people = np.array([names.index(line.speaker) for line in script.lines])  # [lines]

    @property
    def rolls(self) -> list[int]:
        return list(self._readings)

    @property
    def cover_each_other(self) -> bool:
        """Whether many lines are in more than one file. Only then can there be a choice of angles."""
        files = [
            len({self._cutter.rolls[roll].path for roll, own in self._readings.items() if own[line]})
            for line in range(len(self.people))
        ]
        return 4 * sum(count > 1 for count in files) >= max(sum(map(bool, files)), 1)

    def studied(self, collection: Collection) -> NDArray[np.bool_]:
        """The [steps] to decode, which are enough to show whose lips move."""
        self._keep_to(collection)
        steps = np.zeros(len(collection), bool)
        for own in self._readings.values():
            left_s = np.full(len(self.names), _STUDIED_S)
            for person, reading in zip(self.people, own, strict=True):
                if reading and left_s[person] > 0:
                    steps[steps_of(reading, self._cutter, collection)] = True
                    left_s[person] -= self._cutter.speech.seconds(reading.stretch)
        return steps

    def angles(self, collection: Collection) -> list[Angle]:
        """Takes are one set-up if they look alike and show the same person."""
        self._keep_to(collection)
        level_db, action = self._measured(collection)
        if len(self.names) == 1 and not self.names[0]:
            self.people = _two_voices(level_db)
            self.names = ["voice 1", "voice 2"][: self.people.max() + 1]
        level_db, action = self._by_person(level_db), self._by_person(action)
        # One voice may be a little louder than another in every take.
        level_db -= np.clip((np.fmax.reduce(level_db) + np.fmin.reduce(level_db)) / 2, -1.5, 1.5)
        groups: list[tuple[list[int], int | None, NDArray[np.float32], bool]] = []
        for row, (roll, own) in enumerate(self._readings.items()):
            steps = np.concatenate([steps_of(each, self._cutter, collection) for each in own if each])
            owner = self._owner(level_db[row], action[row], _looks_wide(collection, steps))
            person = named[0] if len(named := self._named(roll)) == 1 else owner
            looks = collection.look[steps[np.linspace(0, len(steps) - 1, 7).astype(int)]]
            for rolls, whose, others, _ in groups:
                if whose == person and collection.model.picture.compare(looks, others)[1].mean() > 0.3:
                    rolls.append(roll)
                    break
            else:
                groups.append(([roll], person, looks, _lead(level_db[row])[1] >= _OFF_MIC_DB))
        return [Angle(rolls, person, self._best(rolls), off_mic) for rolls, person, _, off_mic in groups]

    def _keep_to(self, collection: Collection) -> None:
        """A file whose picture turns out to be unreadable is not in the collection."""
        paths = {roll: self._cutter.rolls[roll].path for roll in self._readings}
        self._readings = {
            r: own for r, own in self._readings.items() if collection.number_of(paths[r]) is not None
        }

    def _best(self, rolls: Sequence[int]) -> list[Reading | None]:
        speech = self._cutter.speech
        own = [
            [each for each in readings if speech.words[each.stretch.start].take in rolls]
            for readings in self._script.readings
        ]
        return best_readings(own, speech, _LOYALTY)

    def _measured(self, collection: Collection) -> tuple[Table, Table]:
        """The level of each line, and the log of the movement during it."""
        level_db, action = np.full((2, len(self._readings), len(self.people)), np.nan)
        for row, (roll, own) in enumerate(self._readings.items()):
            power = self._cutter.rolls[roll].power()
            for line, reading in ((line, each) for line, each in enumerate(own) if each):
                first, last = (self._cutter.speech.words[reading.stretch[at]] for at in (0, -1))
                ticks = np.arange(int(TICK_HZ * first.start_s), int(TICK_HZ * last.end_s) + 1)
                level_db[row, line] = 10 * np.log10(np.percentile(power.take(ticks, mode="clip"), 80) + 1e-9)
                steps = steps_of(reading, self._cutter, collection)
                if len(steps := steps[~collection.unread[steps]]):
                    action[row, line] = np.log(np.median(collection.action[steps]) + 0.003)
        return level_db, action

    def _by_person(self, table: Table) -> Table:
        """[rolls, people], against each roll's own mean."""
        columns = [_mean(table[:, self.people == person], 1) for person in range(len(self.names))]
        return np.hstack(columns) - _mean(np.hstack(columns), 1)

    def _named(self, roll: int) -> list[int | None]:
        """The people, or the group, that a take's file name or its keywords in Resolve say it shows."""
        own = self._cutter.rolls[roll]
        label = folded(f"{own.path.stem} {own.recording.details.get('keywords', '')}")
        words = {word for word in re.findall(r"[^\W\d_]+", label) if len(word) > 1}
        if words & _GROUP_NAMES:
            return [None]
        return [
            person for person, name in enumerate(self.names) if name and set(folded(name).split()) <= words
        ]

    def _owner(self, level_db: NDArray, action: NDArray, looks_wide: bool) -> int | None:
        """A single's owner is on the microphone, and moves when they speak.

        A group that was taken for a single would show lips out of sync, so in doubt it is a group.
        """
        if len(heard := np.flatnonzero(np.isfinite(level_db))) == 1:
            return int(heard[0]) if len(self.names) > 1 or not looks_wide else None
        person, lead = _lead(level_db / _OFF_MIC_DB + np.nan_to_num(action / _LIVELIER).clip(-1, 1))
        return person if lead >= 1 + looks_wide else None


def steps_of(reading: Reading, cutter: Cutter, collection: Collection) -> NDArray[np.int64]:
    """The steps of the collection during which a line is said."""
    number = collection.number_of(cutter.roll(reading.stretch).path)
    assert number is not None
    source = cutter.piece(reading.stretch, 0, 0).source
    steps = collection.touching(number, *source.frames(collection.takes[number].info.rate))
    return np.arange(steps.start, steps.stop)


def _two_voices(level_db: Table) -> NDArray[np.int64]:
    """[lines]: for a script without names, two people if the lines that are faint differ between takes."""
    apart_db = level_db - _mean(level_db, 1)
    by_roll, (size, *_), by_line = np.linalg.svd(np.nan_to_num(apart_db - _mean(apart_db, 0)), False)
    second = by_line[0] * np.sign(by_line[0, 0]) < 0
    swing_db = size * np.ptp(by_roll[:, 0]) * 2 * np.percentile(np.abs(by_line[0]), 20)
    return (second & (swing_db >= 1.5 * _OFF_MIC_DB and len(second) > 3)).astype(np.int64)


def _looks_wide(collection: Collection, steps: NDArray[np.int64]) -> bool:
    features, wide = collection.model.profile.layout.features, np.zeros(len(steps), bool)
    for name, values in (("content", ("group",)), ("size", _LONG_SIZES)):
        if isinstance(known := features.get(name), list):
            codes = collection.codes[steps, list(features).index(name)]
            wide |= np.isin(codes, [known.index(value) for value in values if value in known])
    return bool(wide.mean() > 0.5)


def _lead(values: NDArray) -> tuple[int, float]:
    """Which is the highest, and by how much."""
    ranked = np.sort(values[np.isfinite(values)])
    return int(np.nanargmax(values)), float(np.ptp(ranked[-2:]))


def _mean(table: Table, axis: int) -> Table:
    """Of the values that are there, or NaN if none is."""
    counts = np.isfinite(table).sum(axis, keepdims=True)
    return np.nansum(table, axis, keepdims=True) / np.where(counts, counts, np.nan)
