"""Footage-constrained decoding (the paper's Algorithm 1): the next shot, again and again."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.search.likelihood import propose_by_likelihood
from otio_filmgpt.search.propose import propose_by_terms
from otio_filmgpt.search.room import STRICTEST_FIRST, Rules, Strictness
from otio_filmgpt.search.round import Round
from otio_filmgpt.search.shot import Request, Shot, Style
from otio_filmgpt.search.state import History, Seen

JUMP_CUT, CLIPPED_WORD = "jump cut", "cut inside a word"
_STRATA = 8
_PAPER_LONGEST_S = 10


class Decoder:
    """`history` is the edit so far. Assign an earlier one to go back."""

    def __init__(
        self, collection: Collection, rate: Fraction, style: Style, seed: int, reporter: Reporter
    ) -> None:
        self.collection, self.rate, self.style, self.reporter = collection, rate, style, reporter
        self.history = History.start(collection, style.pace_s)
        self._rng = np.random.default_rng(seed)
        self._quantiles: list[float] = []

    def request(self, shortest_s: float | None = None, longest_s: float | None = None) -> Request:
        """A request with the length limits that suit the pace, where they are not given."""
        shortest_s = shortest_s or min(1.0, self.style.pace_s / 2.5, longest_s or math.inf)
        longest_s = longest_s or max(_PAPER_LONGEST_S, 3 * self.style.pace_s, 2 * shortest_s)
        shortest = max(1, math.ceil(shortest_s * self.rate - 1e-6))
        return Request(shortest, max(shortest, math.floor(longest_s * self.rate + 1e-6)))

    def candidates(self, request: Request) -> list[Shot]:
        """Possible next shots, the best first, under the strictest rules that allow any."""
        spec, style, history = self.collection.model.profile.decoding, self.style, self.history
        width, sample = style.beam or spec.beam, (style.choice or spec.choice) == "sample"
        quantile = self._next_quantile()
        levels = (
            Strictness(s.no_jump_cut and style.avoids_jump_cuts, s.no_clipped_word and style.cuts_sound)
            for s in STRICTEST_FIRST
        )
        for strictness in dict.fromkeys(levels):
            rules = Rules(self.collection, self.rate, request, history.free, history.jumps, strictness)
            anchors = rules.anchors
            while len(anchors):
                round_ = Round(history, rules, self.rate, self._rng, anchors)
                if spec.score == "terms":
                    shots, tried = propose_by_terms(round_, width, sample, style, quantile)
                else:
                    shots, tried = propose_by_likelihood(round_, width, sample)
                if shots:
                    ranked = sorted(map(self._with_faults, shots), key=lambda shot: -shot.score)
                    return [self._with_runners_up(ranked), *ranked[1:]]
                anchors = np.delete(anchors, tried)
        return []

    def run(self, request: Request, done: Callable[[list[Shot]], bool]) -> list[Shot]:
        """Add the best candidate until `done`, `request.remaining` is filled or the footage runs out."""
        shots: list[Shot] = []
        while not done(shots) and request.remaining != 0:
            # A duration shorter than the shortest shot still gets its one shot.
            request = replace(request, shortest=min(request.shortest, request.remaining or request.shortest))
            if not (candidates := self.candidates(request)):
                break
            self.accept(candidates[0])
            shots.append(candidates[0])
            if request.remaining is not None:
                request = replace(request, remaining=request.remaining - candidates[0].frames)
        return shots

    def accept(self, shot: Shot, sound: NDArray[np.float32] | None = None) -> None:
        """Add a shot to the edit. `sound` is that of its request."""
        number, steps = self._steps(shot)
        seen = Seen(shot.take, np.arange(steps.start, steps.stop) - self.collection.first_step[number], sound)
        self.history = self.history.spending(number, shot.start_frame, shot.end_frame(self.rate)).following(
            seen
        )

    def _steps(self, shot: Shot) -> tuple[int, slice]:
        number = self.collection.takes.index(shot.take)
        return number, self.collection.touching(number, shot.start_frame, shot.end_frame(self.rate))

    def _with_runners_up(self, ranked: list[Shot]) -> Shot:
        """The best shot, noting the best from each of the next few takes."""
        best = {shot.take: shot for shot in reversed(ranked) if shot.take is not ranked[0].take}
        others = [
            {
                "path": str(shot.take.info.path),
                "start_s": float(shot.start_frame / shot.take.info.rate),
                "duration_s": float(shot.frames / self.rate),
                "score": round(shot.score, 2),
            }
            for shot in sorted(best.values(), key=lambda shot: -shot.score)[:3]
        ]
        return replace(ranked[0], notes=ranked[0].notes | {"runners_up": others})

    def _with_faults(self, shot: Shot) -> Shot:
        anchor, length_s = self._steps(shot)[1].start, float(shot.frames / self.rate)
        late_s = float((shot.start_frame - int(self.collection.frame[anchor])) / shot.take.info.rate)
        faults = {
            JUMP_CUT: self.style.avoids_jump_cuts and self.history.jumps[anchor],
            CLIPPED_WORD: self.style.cuts_sound
            and self.collection.in_word(anchor, late_s + np.array([0, length_s])).any(),
        }
        return replace(shot, notes=shot.notes | {fault: True for fault, made in faults.items() if made})

    def _next_quantile(self) -> float:
        """Each eight shots draw once from each eighth, so that a short edit too keeps to its pace."""
        if not self._quantiles:
            spread = (self._rng.permutation(_STRATA) + self._rng.random(_STRATA)) / _STRATA
            self._quantiles = (0.06 + 0.88 * spread).tolist()
        quantile = self._quantiles.pop()
        # An edit that opens on a flash or on its longest shot looks like a mistake.
        return quantile if self.history.recent else 0.25 + quantile / 2


def report_faults(shots: Iterable[Shot], reporter: Reporter) -> None:
    """Say which of a finished edit's shots needed a rule relaxed."""
    numbered = list(enumerate(shots, 1))
    for fault in (JUMP_CUT, CLIPPED_WORD):
        if numbers := [str(number) for number, shot in numbered if shot.notes.get(fault)]:
            where = f"shot{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
            reporter.warn(f"no other shot was legal, so the rule was relaxed: a {fault} at {where}")
