"""From the words that stay to clips. Every edge falls in a pause, with room to breathe."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby

from otio_filmgpt.analysis.speech.transcript import Spoken, Word
from otio_filmgpt.analysis.text.speech import Speech
from otio_filmgpt.core.edit import CLIPPED_WORD, Clip, Edit, Marker, Track, Why
from otio_filmgpt.core.time import Range, within, without
from otio_filmgpt.jobs.roughcut.heard import Roll

_HEAD_S, _TAIL_S = 0.15, 0.25  # a word dies away more slowly than it starts
_OPEN_S, _CLOSE_S = 0.3, 0.6  # the same at the very ends of the cut
ENDS_S = _OPEN_S + _CLOSE_S - _HEAD_S - _TAIL_S
_LAYER_TRACKS = 1000  # the sound tracks of one layer are numbered within this many


@dataclass(frozen=True)
class Piece:
    """Words that play on without a cut."""

    words: range
    source: Range
    at_s: Fraction = Fraction(0)
    reason: str | None = None  # why it is disabled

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
            self.piece(run, _HEAD_S if place else _OPEN_S, _TAIL_S if place + 1 < len(runs) else _CLOSE_S)
            for place, run in enumerate(runs)
        )

    def piece(self, words: range, head_s: float = _HEAD_S, tail_s: float = _TAIL_S) -> Piece:
        """It starts on a frame of its file and lasts whole frames of the timeline.

        Neighbours share the pause between them, so that no frame comes twice.
        """
        roll, first, last = self.roll(words), self.speech.words[words.start], self.speech.words[words[-1]]
        after_s = self.speech.words[words.stop].pause_s if words.stop < len(self.speech) else math.inf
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
        pause_s = self.speech.words[stop].pause_s if stop < len(self.speech) else math.inf
        if pause_s > self.longest_pause_s:
            return float(length_s)
        tail, following = self.piece(range(stop - 1, stop)), self.piece(range(stop, stop + 1))
        return float(length_s + max(following.source.start_s - tail.source.end_s, Fraction(0)))

    def start_of(self, piece: Piece, word: int) -> Fraction:
        """The time in the cut, on a frame, at which a clip that opened with this word would start."""
        head_s = self.piece(range(word, word + 1)).source.start_s if word > piece.words.start else 0
        return round(piece.time_of(float(head_s)) * self.rate) / self.rate

    def with_rejected(self, pieces: Sequence[Piece], reasons: Mapping[int, str]) -> list[Piece]:
        """With what was dropped, each part before the piece that it was said before."""
        dropped = [
            replace(self.piece(run), reason=reason)
            for reason, numbers in groupby(sorted(reasons), reasons.__getitem__)
            for run in self.runs(numbers)
        ]
        place = {piece.words.start: number for number, piece in enumerate(pieces)}
        ranked, following = [], len(pieces)
        for piece in sorted([*pieces, *dropped], key=lambda piece: -piece.words.start):
            following = place.get(piece.words.start, following)
            ranked.append((following, piece.words.start, piece))
        return laid(piece for *_, piece in sorted(ranked, key=lambda each: each[:2]))

    def edit(self, pieces: Iterable[Piece], others: Iterable[Piece] = ()) -> Edit:
        """`others` lie above the cut, each on the lowest layer that has room for it."""
        placed, ends_s = [(piece, 0) for piece in pieces], list[Fraction]()
        for piece in sorted(others, key=lambda piece: piece.at_s):
            layer = next((n for n, end_s in enumerate(ends_s) if end_s <= piece.at_s), len(ends_s))
            ends_s[layer : layer + 1] = [piece.end_s]
            placed.append((piece, layer + 1))
        clips = [clip for link, each in enumerate(placed, 1) for clip in self._clips(*each, link)]
        pictures = (roll.recording.picture for roll in self.rolls)
        drop_frame = any(info and info.drop_frame and info.rate == self.rate for info in pictures)
        return Edit(self.rate, tuple(clips), drop_frame=drop_frame)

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

    def _clips(self, piece: Piece, layer: int, link: int) -> Iterator[Clip]:
        """The sound plays on where the picture is damaged."""
        recording, said = self.roll(piece.words).recording, self.speech.text(piece.words)
        says = f'"{said}"' if said else "a voice with no words that could be made out"
        why = Why(
            faults=(CLIPPED_WORD,) * self.is_tight(piece),
            says=f"{piece.reason}: {says}" if piece.reason else says,
            rejected=True if piece.reason else None,
        )
        markers = [Marker(piece.reason, piece.source, "RED", said)] if piece.reason and not layer else []
        whole = Clip(recording, piece.source, piece.at_s, link=link, enabled=not piece.reason, why=why)
        for part in self.undamaged(piece):
            at_s = piece.at_s + round((part.start_s - piece.source.start_s) * self.rate) / self.rate
            marked = tuple(marker._replace(range=part) for marker in markers)
            yield replace(whole, source=part, at_s=at_s, track=Track(False, layer), markers=marked)
        for stream, channels in enumerate(recording.file.sound_channels):
            # On a stereo track a mono clip would play on one side, so each kind has a track of its own.
            sound = whole.sound(stream, Track(True, _LAYER_TRACKS * layer + 1 + 2 * stream + (channels == 1)))
            yield sound if recording.picture else replace(sound, why=why, markers=tuple(markers))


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
