"""Filling ranges of the A-roll with shots of one visual each. All times are the timeline's frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.jobs.broll.ranges import GLIMPSE_S, Span
from otio_filmgpt.model.relations import MEMORY_SHOTS
from otio_filmgpt.search.options import prime
from otio_filmgpt.search.room import Rules, Strictness
from otio_filmgpt.search.section import JUMP_CUT, Decoder
from otio_filmgpt.search.shot import Request, Shot
from otio_filmgpt.search.state import History, Seen
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.soundtrack import Soundtrack, seen_between

_IN_WORD_NATS = -0.7  # the sound is not cut, but the picture changes more easily between words
_MATCH_WEIGHT = 0.5


@dataclass(frozen=True)
class Visual:
    words: str
    clear: NDArray[np.bool_]  # [steps] that show it
    scores: NDArray[np.float32]  # [steps]


@dataclass(frozen=True)
class Cutaway:
    frame: int
    shot: Shot
    seen: Seen

    @property
    def end_frame(self) -> int:
        return self.frame + self.shot.frames


class Cutaways:
    """`placed` is the B-roll so far, in the order that it plays."""

    def __init__(
        self, decoder: Decoder, request: Request, aroll: Existing, sound: Soundtrack, cuts: Sequence[int]
    ) -> None:
        self._decoder, self._request, self._aroll, self._sound, self._cuts = (
            decoder,
            request,
            aroll,
            sound,
            cuts,
        )
        self.placed: list[Cutaway] = []

    def fill(self, ranges: Sequence[Sequence[tuple[Span, Visual]]]) -> None:
        """Ranges that hide a jump cut have the first pick of the footage, and share it if it is scarce."""
        waiting = sorted(ranges, key=lambda pieces: not self._cuts_in((pieces[0][0][0], pieces[-1][0][1])))
        queue = [(number, *piece) for pieces in waiting for number, piece in enumerate(pieces)]
        for place, (number, (start, end), visual) in enumerate(queue):
            ends = [each.end_frame for each in self.placed if each.end_frame <= start]
            if number and ends and start - ends[-1] < GLIMPSE_S * self._decoder.rate:
                start = ends[-1]  # the range's last visual fell just short
            rivals = [span for _, span, other in queue[place + 1 :] if other is visual]
            self._fill_piece((start, end), visual, rivals)

    def _fill_piece(self, span: Span, visual: Visual, rivals: Sequence[Span]) -> None:
        decoder, (start, end), whole = self._decoder, span, self._decoder.history
        opening = replace(self._context(start), free=whole.free & visual.clear)
        supply = int(opening.free.sum() / decoder.collection.rate_hz * decoder.rate)
        fair = supply // (1 + sum(bool(self._cuts_in(rival)) for rival in rivals))
        frames = min(end - start, max(fair, self._request.shortest))
        request = replace(
            self._request,
            shortest=min(self._request.shortest, frames),
            evidence={"match": _MATCH_WEIGHT * (visual.scores - visual.scores[visual.clear].max(initial=0))},
            thrifty=bool(rivals) and supply < 1.5 * (frames + sum(high - low for low, high in rivals)),
        )
        # The pace may ask for a cut that one set-up cannot give. Holding each shot then covers more.
        attempts = []
        for holds in (False, True):
            decoder.history = opening
            shots = self._shots(request, start, frames, holds)
            attempts.append((sum(each.shot.frames for each in shots), shots, decoder.history))
            if attempts[-1][0] == frames:
                break
        filled, shots, history = max(attempts, key=lambda attempt: attempt[0])
        decoder.history = replace(history, free=history.free | (whole.free & ~visual.clear))
        shift = self._best_start(span, filled) - start
        for each in shots:
            each.shot.notes.update(visual=visual.words, says=f"B-roll of \u201c{visual.words}\u201d")
            self.placed.append(replace(each, frame=each.frame + shift))
        self.placed.sort(key=lambda each: each.frame)

    def _shots(self, request: Request, start: int, frames: int, holds: bool) -> list[Cutaway]:
        """They stop short rather than make a jump cut of their own."""
        decoder, at, shots = self._decoder, start, []
        while (left := start + frames - at) >= request.shortest:

            def between_words(_: int, lengths: NDArray[np.int64], at: int = at) -> NDArray[np.float64]:
                return np.where(self._sound.in_word(at + lengths), _IN_WORD_NATS, 0.0)

            wanted = replace(
                request, remaining=left, sound=self._sound.under(at, left), cut_merit=between_words
            )
            if holds:
                history = decoder.history
                rules = Rules(
                    decoder.collection,
                    decoder.rate,
                    request,
                    history.free,
                    history.jumps,
                    Strictness(True, False),
                )
                length = min(left, request.longest, int(rules.room[rules.anchors].max(initial=0)))
                if length < request.shortest:
                    break
                if 0 < left - length < request.shortest <= left - request.shortest:
                    length = left - request.shortest  # room for one more
                wanted = replace(wanted, shortest=length, longest=length, remaining=None)
            best = next(iter(decoder.candidates(wanted)), None)
            if best is None or best.notes.get(JUMP_CUT):
                break
            decoder.accept(best, wanted.sound)
            shots.append(Cutaway(at, best, decoder.history.recent[-1]))
            at += best.frames
        return shots

    def _context(self, frame: int) -> History:
        """What the viewer has just seen, of both rolls. Only B-roll counts towards variety."""
        history, rate, rate_hz = self._decoder.history, self._decoder.rate, self._decoder.collection.rate_hz
        seen, at_s = [], Fraction(0)
        for each in (each for each in self.placed if each.end_frame <= frame):
            seen += [*seen_between(self._aroll.shots, at_s, each.frame / rate, rate_hz), each.seen]
            at_s = each.end_frame / rate
        seen += seen_between(self._aroll.shots, at_s, frame / rate, rate_hz)
        primed = prime(history.restarted(), seen[-MEMORY_SHOTS:])
        return replace(primed, take_uses=history.take_uses, setup_uses=history.setup_uses)

    def _cuts_in(self, span: Span) -> list[int]:
        return [cut for cut in self._cuts if span[0] < cut < span[1]]

    def _best_start(self, span: Span, frames: int) -> int:
        """Shots that fall short of their range go where they hide the most jump cuts."""
        cuts = self._cuts_in(span)
        middles = ((one + other) // 2 for number, one in enumerate(cuts) for other in cuts[number:])
        starts = [min(max(middle - frames // 2, span[0]), span[1] - frames) for middle in middles]
        return max(starts, key=lambda start: len(self._cuts_in((start, start + frames))), default=span[0])
