"""From the words that stay to stretches of their takes. Edges fall in pauses, with room to breathe."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, groupby

from otio_filmgpt.analysis.speech.transcript import Spoken, Word
from otio_filmgpt.analysis.text.speech import Speech
from otio_filmgpt.core.edit import Why
from otio_filmgpt.core.time import Range, within, without
from otio_filmgpt.jobs.roughcut.heard import Roll

HEAD_S, TAIL_S = 0.15, 0.25  # a word dies away more slowly than it starts
_OPEN_S, _CLOSE_S = 0.3, 0.6  # the same at the very ends of the cut
ENDS_S = _OPEN_S + _CLOSE_S - HEAD_S - TAIL_S


@dataclass(frozen=True)
class Piece:
    """Words that play on without a cut."""

    words: range
    source: Range
    at_s: Fraction = Fraction(0)
    reason: str | None = None  # why it is disabled
    why: Why | None = None  # of a shot that the search chose

    @property
    def end_s(self) -> Fraction:
        return self.at_s + self.source.duration_s

    def time_of(self, source_s: float) -> float:
        return float(
            min(max(self.at_s - self.source.start_s + source_s, float(self.at_s)), float(self.end_s))
        )


@dataclass(frozen=True)
class Cutter:
    rolls: Sequence[Roll]
    speech: Speech
    rate: Fraction  # the timeline's
    longest_pause_s: float

    def roll(self, words: range) -> Roll:
        return self.rolls[self.speech.words[words.start].take]

    def runs(self, numbers: Iterable[int]) -> list[range]:
        """These words, parted wherever they skip or hold too long a pause."""
        runs: list[range] = []
        for at in numbers:
            if runs and runs[-1].stop == at and self.speech.words[at].pause_s <= self.longest_pause_s:
                runs[-1] = range(runs[-1].start, at + 1)
            else:
                runs.append(range(at, at + 1))
        return runs

    def in_a_row(self, numbers: Iterable[int]) -> list[Piece]:
        runs = self.runs(numbers)
        return laid(
            self.piece(run, HEAD_S if place else _OPEN_S, TAIL_S if place + 1 < len(runs) else _CLOSE_S)
            for place, run in enumerate(runs)
        )

    def piece(self, words: range, head_s: float = HEAD_S, tail_s: float = TAIL_S) -> Piece:
        """It starts on a frame of its file and lasts whole frames of the timeline.

        Neighbours share the pause between them, so that no frame comes twice.
        """
        roll, first, last = self.roll(words), self.speech.words[words.start], self.speech.words[words[-1]]
        after_s = self.speech.pause_before(words.stop)
        file_rate = roll.recording.picture.rate if roll.recording.picture else self.rate
        start = _on_frame(first.start_s, -min(head_s, 0.45 * first.pause_s), file_rate)
        start_s = max(start, math.ceil(roll.marks.start_s * file_rate)) / file_rate
        frames = _on_frame(last.end_s - start_s, min(tail_s, 0.5 * after_s), self.rate)
        frames = max(min(frames, math.floor((roll.marks.end_s - start_s) * self.rate)), 1)
        return Piece(
            words, Range(min(start_s, roll.marks.end_s - 1 / self.rate), start_s + frames / self.rate)
        )

    def most_seconds(self, numbers: Sequence[int]) -> float:
        """The most that these words can add to a cut, whether or not what follows them stays."""
        stop, length_s = numbers[-1] + 1, sum(self.piece(run).source.duration_s for run in self.runs(numbers))
        if self.speech.pause_before(stop) > self.longest_pause_s:
            return float(length_s)
        tail, following = self.piece(range(stop - 1, stop)), self.piece(range(stop, stop + 1))
        return float(length_s + max(following.source.start_s - tail.source.end_s, Fraction(0)))

    def start_of(self, piece: Piece, word: int) -> Fraction:
        """The time in the cut, on a frame, at which a clip that opened with this word would start."""
        head_s = self.piece(range(word, word + 1)).source.start_s if word > piece.words.start else 0
        return round(piece.time_of(float(head_s)) * self.rate) / self.rate

    def starts_s(self, pieces: Sequence[Piece], counts: Sequence[int]) -> list[Fraction]:
        """Where each run of so many words starts in the cut. An empty one has the place of the next."""
        placed = [(piece, at) for piece in pieces for at in piece.words]
        return [
            self.start_of(*placed[first]) if first < len(placed) else pieces[-1].end_s - 1 / self.rate
            for first in accumulate(counts[:-1], initial=0)
        ]

    def captions(self, pieces: Iterable[Piece]) -> list[Spoken]:
        """The sentences that are heard, on the cut's clock."""
        timed = [
            (
                self.speech.sentence_of[at],
                Word(word.text, piece.time_of(word.start_s), piece.time_of(word.end_s)),
            )
            for piece in pieces
            for at in piece.words
            if not piece.reason and (word := self.speech.words[at]).text
        ]
        sentences = (tuple(word for _, word in own) for _, own in groupby(timed, lambda each: each[0]))
        return [Spoken(words[0].start_s, words[-1].end_s, words) for words in sentences]

    def is_tight(self, piece: Piece) -> bool:
        return not (self.speech.pauses_at(piece.words.start) and self.speech.pauses_at(piece.words.stop))

    def undamaged(self, piece: Piece) -> list[Range]:
        """The parts of it whose picture can be shown, in whole frames of the timeline."""
        if not (info := self.roll(piece.words).recording.picture):
            return []
        lost = within([Range.of(*frames, info.rate) for frames in info.damaged], [piece.source])
        parts = ((a, math.floor((b - a) * self.rate) / self.rate) for a, b in without([piece.source], lost))
        return [Range(start_s, start_s + length_s) for start_s, length_s in parts if length_s]


def laid(pieces: Iterable[Piece]) -> list[Piece]:
    """End to end, from the head of the cut."""
    row: list[Piece] = []
    for piece in pieces:
        row.append(replace(piece, at_s=row[-1].end_s if row else Fraction(0)))
    return row


def _on_frame(edge_s: float, room_s: float, rate: Fraction) -> int:
    """The frame that leaves as much of this room beyond a word's edge as it can, and is never inside it."""
    edge, far = edge_s * rate, (edge_s + room_s) * rate
    if not room_s:
        return round(edge)
    return max(math.ceil(edge), math.floor(far)) if room_s > 0 else min(math.floor(edge), math.ceil(far))
