"""Given shots, whose order is all that the search may choose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise

import numpy as np

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.relations import MEMORY_SHOTS, compare_shot, relation_codes
from otio_filmgpt.model.scorer import Context
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.search import Rank, search

_CHOICES = 32  # blocks considered for each place, so that time grows in step with the timeline
_WIDEST_BEAM = 24  # every order of four blocks
_SCORINGS = 3000
_JUMP_CUT_COST = 20.0


@dataclass(frozen=True)
class _Placed:
    blocks: tuple[int, ...]
    context: Context
    score: float


def likeliest_order(model: Model, blocks: Sequence[Sequence[ContextShot]], pace_s: float) -> Sequence[int]:
    """A block is one or more shots that stay together. The given order stands unless another is likelier."""
    start, count = _Placed((), model.scorer.start(pace_s), 0.0), len(blocks)
    shuffle, width = _Shuffle(model, blocks, start), _SCORINGS // (count * min(count, _CHOICES))
    best = search(start, [shuffle], min(max(width, 1), _WIDEST_BEAM))
    given = reduce(
        lambda placed, n: shuffle.add(placed, n, shuffle.totals(placed, [n])[0]), range(count), start
    )
    return (best if best.score > given.score + 1e-3 else given).blocks


class _Shuffle:
    def __init__(self, model: Model, blocks: Sequence[Sequence[ContextShot]], start: _Placed) -> None:
        self._model, shots = model, [shot for block in blocks for shot in block]
        self._members = [list(range(*ends)) for ends in pairwise(np.cumsum([0, *map(len, blocks)]))]
        self._alone = [shot.tokens(model) for shot in shots]
        # [place and set-up, later shot, earlier shot]
        self._same = np.full((2, len(shots), len(shots)), UNKNOWN, np.int8)
        looks = {number: looks for number, shot in enumerate(shots) if (looks := shot.looks) is not None}
        firsts = np.array([own[0] for own in looks.values()])
        for earlier, theirs in looks.items():
            self._same[:, list(looks), earlier] = compare_shot(model.picture, firsts, theirs)
        # A block's score on its own is the same in every order. Taking it away stops easy shots going first.
        self._own_nats = np.zeros(len(blocks))
        self._own_nats = self.totals(start, list(range(len(blocks))))

    def choices(self, state: _Placed, since: _Placed) -> list[tuple[Rank, Callable[[], _Placed]]]:
        left = sorted(set(range(len(self._members))).difference(state.blocks))[:_CHOICES]
        ranked = sorted(zip(left, self.totals(state, left), strict=True), key=lambda pair: -pair[1])
        return [(total, partial(self.add, state, block, total)) for block, total in ranked]

    def totals(self, placed: _Placed, blocks: list[int]) -> np.ndarray:
        """The order's score with each of these blocks next."""
        earlier = self._earlier(placed)
        scores = self._model.scorer.score_sequences(
            placed.context, [self._tokens(earlier, b) for b in blocks]
        )
        jumps = (
            self._same[1, [self._members[block][0] for block in blocks], earlier[0]] == 1 if earlier else 0
        )
        return placed.score + scores - _JUMP_CUT_COST * jumps - self._own_nats[blocks]

    def add(self, placed: _Placed, block: int, total: float) -> _Placed:
        context = self._model.scorer.extend(placed.context, self._tokens(self._earlier(placed), block))
        return _Placed((*placed.blocks, block), context, total)

    def _earlier(self, placed: _Placed) -> list[int]:
        """The latest shots first."""
        return [shot for block in placed.blocks[-MEMORY_SHOTS:] for shot in self._members[block]][::-1]

    def _tokens(self, earlier: list[int], block: int) -> list[ShotTokens]:
        vocabulary, tokens = self._model.sequencer.vocabulary, []
        for shot in self._members[block]:
            opening = self._alone[shot].opening.copy()
            if vocabulary.layout.relations:
                (codes,) = relation_codes(*self._same[:, shot, earlier[:MEMORY_SHOTS]][:, None])
                opening[: len(codes)] = vocabulary.relation_tokens(codes)
            tokens.append(replace(self._alone[shot], opening=opening))
            earlier = [shot, *earlier]
        return tokens
