"""Filling ranges of the A-roll with shots of one visual each. All times are the timeline's frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.edit import JUMP_CUT
from otio_filmgpt.core.time import Frames
from otio_filmgpt.jobs.broll.ranges import GLIMPSE_S, TAKEN_IN_S
from otio_filmgpt.model.relations import MEMORY_SHOTS
from otio_filmgpt.search.constraints import thrifty
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.room import Room
from otio_filmgpt.search.search import fullest, search
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.state import State
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.soundtrack import Soundtrack


@dataclass(frozen=True)
class Visual:
    words: str
    clear: NDArray[np.bool_]  # [steps] that show it
    scores: NDArray[np.float32]  # [steps]
    says: str | None = None  # why it is there, if not simply for its words

    @property
    def nats(self) -> float:
        return float(self.scores[self.clear].max())


Piece = tuple[Frames, Visual]


@dataclass(frozen=True)
class Cutaways:
    section: Section
    aroll: Existing
    sound: Soundtrack
    jump_cuts: Sequence[int]
    on_words: bool = False  # each range starts on its subject's name, so its shots start there too

    def fill(self, state: State, ranges: Sequence[Sequence[Piece]]) -> State:
        """With the B-roll so far, in the order that it plays.

        Ranges that hide a jump cut have the first pick of the footage, and share it if it is scarce.
        """
        waiting = sorted(ranges, key=lambda pieces: not self._hidden((pieces[0][0][0], pieces[-1][0][1])))
        queue = [(number, *piece) for pieces in waiting for number, piece in enumerate(pieces)]
        for place, (number, (start, end), visual) in enumerate(queue):
            ends = [shot.until_frame for shot in state.shots if shot.until_frame <= start]
            if number and ends and start - max(ends) < GLIMPSE_S * state.rate:
                start = max(ends)  # the range's last visual fell just short
            rivals = [span for _, span, other in queue[place + 1 :] if self._vie(visual, other)]
            state = self._filled(self._arriving(state, start), (start, end), visual, rivals)
        return replace(state, shots=tuple(_in_order(state.shots)))

    def _vie(self, visual: Visual, other: Visual) -> bool:
        """Whether they share footage. A speaker has many words for one subject."""
        return bool((visual.clear & other.clear).any()) if self.on_words else visual.clear is other.clear

    def _filled(self, state: State, span: Frames, visual: Visual, rivals: Sequence[Frames]) -> State:
        supply = int((state.free & visual.clear).sum() / state.collection.rate_hz * state.rate)
        fair = supply // (1 + sum(self.on_words or bool(self._hidden(rival)) for rival in rivals))
        least = max(self.section.shortest, round(TAKEN_IN_S * state.rate) * self.on_words)
        frames, count = min(span[1] - span[0], max(fair, least)), len(state.shots)
        is_scarce = bool(rivals) and supply < 1.5 * (frames + sum(end - start for start, end in rivals))
        match = state.weights.match * (visual.scores - visual.scores[visual.clear].max(initial=0))
        section = self.section.ruled(
            *[thrifty] * is_scarce,
            terms=[Term("match", shown=match), self._between_words],
            at_frame=span[0],
            frames=frames,
            footage=visual.clear,
            sound=self.sound.under,
            ends_before=lambda _state, _slot, shot: JUMP_CUT in shot.why.faults,
        )

        def lacks(made: State) -> int:
            return frames - sum(shot.frames for shot in made.shots[count:])

        # The pace may ask for a cut that one set-up cannot give. Holding each shot then covers more.
        held = replace(
            section, constraints=(*section.constraints[:is_scarce], _held, *self.section.constraints)
        )
        made = fullest((search(state, [each]) for each in (section, held)), lacks)
        shift = 0 if self.on_words else self._best_start(span, frames - lacks(made)) - span[0]
        says = visual.says or f"B-roll of \u201c{visual.words}\u201d"
        shots = (replace(shot, at_frame=shot.at_frame + shift) for shot in made.shots[count:])
        return replace(
            made,
            shots=(
                *state.shots,
                *(shot.noting(visual=None if visual.says else visual.words, says=says) for shot in shots),
            ),
        )

    def _between_words(self, state: State, slot: Slot) -> Term:
        cost = -state.weights.over_word
        return Term("moment", length=lambda _, frames: cost * self.sound.in_word(slot.at_frame + frames))

    def _arriving(self, state: State, frame: int) -> State:
        """With what the viewer has just seen, of both rolls. Only B-roll counts towards variety."""
        seen, at_s = [], Fraction(0)
        for shot in _in_order([shot for shot in state.shots if shot.until_frame <= frame])[-MEMORY_SHOTS:]:
            under = self.sound.under(Slot(shot.at_frame, shot.frames, shot.frames, state.free))
            cutaway = replace(ContextShot.of(state.collection, *state.stretch(shot)), sound=under)
            seen += [*self.aroll.between(at_s, shot.at_frame / state.rate), cutaway]
            at_s = shot.until_frame / state.rate
        seen += self.aroll.between(at_s, frame / state.rate)
        primed = state.restarted().following(seen[-MEMORY_SHOTS:])
        return replace(primed, take_uses=state.take_uses, setup_uses=state.setup_uses)

    def _hidden(self, span: Frames) -> list[int]:
        return [cut for cut in self.jump_cuts if span[0] < cut < span[1]]

    def _best_start(self, span: Frames, frames: int) -> int:
        """Shots that fall short of their range go where they hide the most jump cuts."""
        cuts = self._hidden(span)
        middles = ((one + other) // 2 for number, one in enumerate(cuts) for other in cuts[number:])
        starts = [min(max(middle - frames // 2, span[0]), span[1] - frames) for middle in middles]
        return max(starts, key=lambda start: len(self._hidden((start, start + frames))), default=span[0])


def _held(state: State, slot: Slot) -> Iterator[Slot]:
    """Each shot is as long as any can be, while leaving room for one more."""
    room, left = Room(state, slot.starting(~state.jumps)), slot.remaining or 0
    length = min(left, slot.longest, int(room.frames[room.anchors].max(initial=0)))
    if length >= slot.shortest and (slot.remaining or 0) >= slot.shortest:
        if 0 < left - length < slot.shortest <= left - slot.shortest:
            length = left - slot.shortest
        yield replace(slot, shortest=length, longest=length, remaining=None)


def _in_order(shots: Sequence[Shot]) -> list[Shot]:
    return sorted(shots, key=lambda shot: shot.at_frame)
