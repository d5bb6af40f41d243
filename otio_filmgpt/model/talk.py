"""Who speaks when, as the vectors that FilmGPT's conversation weights hear.

A conversation's sound is fixed before its picture is cut, so each step's vector tells of the seconds to come
as well as those gone by. The network itself stays causal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ, bridged
from otio_filmgpt.core.arrays import runs

RATE_HZ = 4
SPEAKER, LISTENER, NOBODY = range(3)  # the values of `shows` in profiles/conversation.yaml
_BREATH_S = 0.3  # a shorter pause does not end a phrase
_AROUND_S = np.array([-4, -2, -1, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4])
_KNOTS_S = np.array([0, 0.25, 0.5, 1, 2, 4, 8])
_SPEAKING_SHARE = 1 / 3


class Phrase(NamedTuple):
    """A word, a phrase or a whole turn. People are numbered from 0."""

    person: int
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Talk:
    """Times count from the start of the cut. Phrases may overlap."""

    phrases: Sequence[Phrase]
    seconds: float
    sentence_ends_s: Sequence[float] = ()  # where the words are known

    def speaking(self, people: int = 0) -> NDArray[np.bool_]:
        """[people, ticks], with each person's words joined into phrases."""
        people = max([people, *(phrase.person + 1 for phrase in self.phrases)])
        speaking = np.zeros((people, max(1, round(self.seconds * TICK_HZ))), bool)
        for person, start_s, end_s in self.phrases:
            speaking[person, max(0, round(start_s * TICK_HZ)) : max(0, round(end_s * TICK_HZ))] = True
        for row in speaking:
            row[:] = bridged(row, _BREATH_S)
        return speaking

    def vectors(self, turns: bool = True) -> NDArray[np.float32]:
        """[steps, sound width], for the end of each step. Without `turns`, only speech is heard."""
        speaking = self.speaking(1)
        at_s = np.arange(1, int(np.ceil(self.seconds * RATE_HZ)) + 1) / RATE_HZ
        # Where two speak at once, the floor is the later one's.
        floor = np.full(speaking.shape[1], -1)
        for start, end, person in sorted((*run, p) for p, row in enumerate(speaking) for run in runs(row)):
            floor[start:end] = person
        starts_s, ends_s = np.array(runs(floor >= 0), float).reshape(-1, 2).T / TICK_HZ
        spoken = np.flatnonzero(floor >= 0)
        firsts = spoken[np.diff(floor[spoken], prepend=-1) != 0]
        lasts = spoken[np.diff(floor[spoken], append=-1) != 0]
        # Turn 0 is the silence before the first word, and two more follow the last.
        turn = np.searchsorted(firsts / TICK_HZ, at_s, "right")
        holder, length_s = np.pad(floor[firsts] + 1, (1, 2)), np.pad((lasts - firsts) / TICK_HZ, (1, 2))

        edges = np.rint((at_s[:, None] + _AROUND_S) * TICK_HZ).astype(int).clip(0, len(floor))
        totals = np.pad(np.cumsum(floor == np.arange(-1, len(speaking))[:, None], axis=1), ((0, 0), (1, 0)))
        ticks = np.diff(_AROUND_S) * TICK_HZ
        anyone = np.diff(edges - totals[0, edges]) / ticks
        own = np.diff(totals[holder[turn, None], edges]) * (turn > 0)[:, None] / ticks
        ones = np.ones((len(at_s), 1))
        of_speech = [ones, anyone, _around(at_s, starts_s), _around(at_s, ends_s)]
        of_turns = [
            ones,
            anyone - own,
            _around(at_s, firsts / TICK_HZ),
            _around(at_s, (lasts + 1) / TICK_HZ),
            *(_spread(length_s[np.maximum(turn + ahead, 0)]) for ahead in (-1, 0, 1)),
            # Whether each of three turns answers back to the person before last.
            np.column_stack([holder[np.maximum(turn + k - 2, 0)] == holder[turn + k] for k in range(3)]),
        ]
        of_words = [ones, _around(at_s, np.sort(self.sentence_ends_s))]
        has_words = turns and len(self.sentence_ends_s) > 0
        columns = [*of_speech, *(turns * c for c in of_turns), *(has_words * c for c in of_words)]
        return np.concatenate(columns, axis=1, dtype=np.float32)


def has_speech(vectors: NDArray[np.floating]) -> NDArray[np.bool_]:
    """[steps] in most of which someone speaks."""
    return vectors[:, int(np.searchsorted(_AROUND_S, 0))] > 0.5


def shows_speaker(speaking: NDArray | float, speech: NDArray | float) -> NDArray[np.bool_]:
    """From how long someone in a shot speaks, and how long anyone does."""
    return np.asarray(speaking > _SPEAKING_SHARE * speech)


def shot_codes(speaks: NDArray[np.bool_], speech: NDArray[np.bool_], several: bool) -> NDArray[np.int16]:
    """[steps, features] of a shot, from the steps in which someone in it speaks, and in which anyone does."""
    shows = SPEAKER if shows_speaker(speaks.sum(), speech.sum()) else LISTENER
    return np.column_stack(np.broadcast_arrays(shows, several, ~speaks)).astype(np.int16)


def _around(at_s: NDArray[np.float64], marks_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """[steps, 2 * knots]: the time since the last of the ascending marks, and until the next."""
    fenced = np.concatenate([[-np.inf], marks_s, [np.inf]])
    after = np.searchsorted(fenced, at_s, "right")
    return np.hstack([_spread(at_s - fenced[after - 1]), _spread(fenced[after] - at_s)])


def _spread(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """[steps, knots]: a time shared between the two nearest knots."""
    place = np.interp(seconds, _KNOTS_S, np.arange(len(_KNOTS_S)))
    return np.maximum(0, 1 - np.abs(place[:, None] - np.arange(len(_KNOTS_S))))
