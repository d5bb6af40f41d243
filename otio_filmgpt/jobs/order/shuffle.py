"""The likeliest order of given shots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.relations import MEMORY_SHOTS, compare_shot, relation_codes
from otio_filmgpt.model.scorer import Context
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt.search.state import Seen, seen_tokens

_CHOICES = 32  # blocks considered for each place, so that time grows in step with the timeline
_WIDEST_BEAM = 24  # every order of four blocks
_SCORINGS = 3000
_JUMP_CUT_COST = 20.0


@dataclass(frozen=True)
class _Partial:
    blocks: tuple[int, ...]
    context: Context
    score: float


class Orderer:
    """Orders blocks, each one or more shots that stay together."""

    def __init__(self, model: Model, blocks: Sequence[Sequence[Seen]], pace_s: float) -> None:
        self.model = model
        self.shots = [shot for block in blocks for shot in block]
        edges = np.cumsum([0, *map(len, blocks)])
        self.members = [list(range(*span)) for span in pairwise(edges)]
        self.alone = [seen_tokens(model, shot, []) for shot in self.shots]
        self.start = _Partial((), model.scorer.start(pace_s), 0.0)
        # [place and set-up, later shot, earlier shot]
        self.same = np.full((2, len(self.shots), len(self.shots)), UNKNOWN, np.int8)
        looks = {number: looks for number, shot in enumerate(self.shots) if (looks := shot.looks) is not None}
        firsts = np.array([own[0] for own in looks.values()])
        for earlier, theirs in looks.items():
            self.same[:, list(looks), earlier] = compare_shot(model.picture, firsts, theirs)

    def best(self) -> list[int]:
        """The order found by beam search, or the given one if that is at least as likely."""
        count = len(self.members)
        width = int(np.clip(_SCORINGS // (count * min(count, _CHOICES)), 1, _WIDEST_BEAM))
        # A block's score on its own is the same in every order. Taking it away stops easy shots going first.
        alone = self._scores(self.start, range(count))
        beam, given = [self.start], self.start
        for place in range(count):
            options: list[tuple[float, int, _Partial]] = []
            for partial in beam:
                left = [block for block in range(count) if block not in partial.blocks][:_CHOICES]
                scores = partial.score + self._scores(partial, left) - alone[left]
                options += zip(scores, left, [partial] * len(left), strict=True)
            options.sort(key=lambda option: -option[0])
            beam = [self._placed(partial, block, score) for score, block, partial in options[:width]]
            given = self._placed(given, place, given.score + self._scores(given, [place])[0] - alone[place])
        return list((beam[0] if beam[0].score > given.score + 1e-3 else given).blocks)

    def _earlier(self, partial: _Partial) -> list[int]:
        """The latest shots first."""
        return [shot for block in partial.blocks[-MEMORY_SHOTS:] for shot in self.members[block]][::-1]

    def _tokens(self, earlier: list[int], block: int) -> list[ShotTokens]:
        vocabulary, tokens = self.model.sequencer.vocabulary, []
        for shot in self.members[block]:
            opening = self.alone[shot].opening.copy()
            if vocabulary.layout.relations:
                (codes,) = relation_codes(*self.same[:, shot, earlier[:MEMORY_SHOTS]][:, None])
                opening[: len(codes)] = vocabulary.relation_tokens(codes)
            tokens.append(replace(self.alone[shot], opening=opening))
            earlier = [shot, *earlier]
        return tokens

    def _scores(self, partial: _Partial, blocks: Sequence[int]) -> np.ndarray:
        earlier = self._earlier(partial)
        scores = self.model.scorer.score_sequences(
            partial.context, [self._tokens(earlier, b) for b in blocks]
        )
        firsts = [self.members[block][0] for block in blocks]
        return scores - _JUMP_CUT_COST * (self.same[1, firsts, earlier[0]] == 1) if earlier else scores

    def _placed(self, partial: _Partial, block: int, score: float) -> _Partial:
        context = self.model.scorer.extend(partial.context, self._tokens(self._earlier(partial), block))
        return _Partial((*partial.blocks, block), context, score)
