"""Where in a collection the picture shows what some words say."""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.text.converted import TEXT_MODEL
from otio_filmgpt.analysis.text.encoder import Encoder
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.footage.keyframes import keyframes
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.frames import sample_numbers

MAX_TAKES = 50  # as in the paper
_LINES = Path(__file__).with_name("captions.txt").read_text(encoding="utf-8").splitlines()
_CAPTIONS = [line.removeprefix("* ") for line in _LINES if not line.startswith("#")]
_IS_HEAD = np.array([line.startswith("*") for line in _LINES if not line.startswith("#")])
# These were chosen on the `tune` rows of benchmarks/search_queries.tsv, with the default model.
_PROMPT = "a video still showing {}"
_MURK_WEIGHT = 0.5
_CLEAR_NATS = {"siglip": 11.5, "clip": 5.5}  # CLIP's is an estimate: its likenesses spread about half as far
_BEHIND_BEST_NATS = 2.0  # a take whose best is further behind than this shows something else
_BEHIND_OWN_NATS = 3.0  # and so does a moment this far behind its own take's best
_AROUND_SHARE, _AROUND_S = 0.5, 8
_BRIEF_S = 1.5
_SHORTEST_S = 1.0  # of a match, and of a break in one


@dataclass(frozen=True)
class Match:
    take: Take
    start_frame: int
    end_frame: int  # exclusive
    score: float  # nats, which put the matches of one search in order

    @property
    def range_s(self) -> Range:
        """In the file, whatever rate it is played at."""
        return Range.of(self.start_frame, self.end_frame, recorded(self.take).info.rate)


class Matcher:
    """Arrays have a row for each of the collection's steps. Only usable steps within the marks can match."""

    def __init__(
        self,
        collection: Collection,
        model: str,
        reporter: Reporter,
        *,
        hopeful: bool = False,
        unwanted: Container[int] = (),
    ) -> None:
        """If `hopeful`, so can steps that were only glanced at, which shows where to look closely.

        Takes with the `unwanted` numbers are not looked through.
        """
        self.collection, self._reporter = collection, reporter
        self.encoder = Encoder(TEXT_MODEL.converted(model, reporter), collection.model.device)
        takes = {n: recorded(take) for n, take in enumerate(collection.takes) if n not in unwanted}
        rate_hz = collection.rate_hz
        found = keyframes(list(takes.values()), rate_hz, self.encoder, reporter, glanced=collection.glanced)
        nothing = 0 * self._references[1][:1]  # the first key, which is like no text
        self.vectors = np.concatenate([nothing, *(keys.vectors for keys in found)])  # [keys, width]
        self.key_of, first_key = np.zeros(len(collection), np.int64), 1
        for (number, take), keys in zip(takes.items(), found, strict=True):
            own = collection.steps_of(number)
            steps = np.searchsorted(sample_numbers(take.info, rate_hz), collection.frame[own], "right") - 1
            self.key_of[own] = first_key + keys.key_of[steps]
            first_key += len(keys.vectors)
        self.offered = (collection.promising if hopeful else collection.offered) & (self.key_of > 0)

    def scores(self, words: str) -> NDArray[np.float32]:
        """Nats, from 0 up for a match.

        A murky picture is a little like every text, which would let it win unrelated searches. So a picture
        loses by how like everyday captions it is. Blurs stand in for the rest of that allowance, since each
        model puts its unrelated pairs at a level of its own.
        """
        scale, (captions, blurs) = self.encoder.settings.logit_scale, self._references
        murk = (_MURK_WEIGHT * self.vectors + (1 - _MURK_WEIGHT) * blurs.mean(axis=0)) @ captions.mean(axis=0)
        text = _PROMPT.format(words.lower())
        likeness = self.vectors @ self.encoder.cached(text, lambda: {"text": self.encoder.text(text)})["text"]
        return (scale * (likeness - murk) - _CLEAR_NATS[self.encoder.settings.kind])[self.key_of]

    def clear(
        self, scores: NDArray[np.float32], among: NDArray[np.bool_] | None = None, strict: bool = False
    ) -> NDArray[np.bool_]:
        """The steps that match, and not much worse than the best do, in at most the 50 best takes.

        `strict` is for footage that is cut in unseen, where a wrong take costs more than a missed one.
        """
        collection, clear = self.collection, np.zeros(len(scores), bool)
        offered = self.offered if among is None else self.offered & among
        best: dict[Take, float] = {}
        for match in self._matches(offered & (scores >= 0), scores, offered):
            best.setdefault(match.take, match.score)
        for take, score in list(best.items())[:MAX_TAKES]:
            if score >= max(best.values()) - _BEHIND_BEST_NATS / (1 + strict):
                steps = collection.steps_of(collection.takes.index(take))
                near_best = scores >= max(0, score - _BEHIND_OWN_NATS)
                if strict and (near_best[steps] & offered[steps]).sum() < _BRIEF_S * collection.rate_hz:
                    # One key stands out, and is too brief for a shot without any near misses beside it.
                    near_best = collection.around(near_best & offered, _BRIEF_S / 2) & (
                        scores > -_BEHIND_OWN_NATS
                    )
                clear[steps] = self._steady(near_best[steps], offered[steps])
        return clear

    def search(self, words: str) -> list[Match]:
        """The clear matches, the best first.

        The best of many keys is partly luck, so the seconds around it have an equal say in the order.
        """
        scores = self.scores(words)
        return self._matches(self.clear(scores), scores, self.offered, _AROUND_SHARE)

    def narrowed(self, matches: list[Match]) -> Collection:
        """A collection whose marks are these matches. Its takes keep their order."""
        offers = [
            (take, [replace(sources[0], marks_s=match.range_s) for match in matches if match.take is take])
            for take, sources in self.collection.offers
        ]
        kept = [offer for offer in offers if offer[1]]
        return Collection(kept, self.collection.model, glanced=self.collection.glanced)

    @cached_property
    def talking_heads(self) -> NDArray[np.bool_]:
        """A take that is mostly a talking head is one throughout: a turn of the head makes no cutaway."""
        settings, take_of = self.encoder.settings, self.collection.take_of
        nats = settings.logit_scale * self._likeness.max(axis=1) - _CLEAR_NATS[settings.kind]
        # A picture that no caption describes may be least unlike a talking head by accident.
        heads = (_IS_HEAD[self._likeness.argmax(axis=1)] & (nats > -_BEHIND_BEST_NATS))[self.key_of]
        return heads | (np.bincount(take_of, heads) > np.bincount(take_of) / 2)[take_of]

    def described(self, take_number: int, captions: int = 3) -> str:
        """The captions that best suit what is on offer of a take."""
        steps = self.collection.steps_of(take_number)
        keys = self.key_of[steps][self.offered[steps]]
        order = np.argsort(-self._likeness[keys].sum(axis=0))
        return "; ".join(_CAPTIONS[number] for number in order[:captions])

    @cached_property
    def _likeness(self) -> NDArray[np.float32]:
        """[keys, captions]."""
        return self.vectors @ self._references[0].T

    @cached_property
    def _references(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The vectors of the everyday captions, and of a few blurs of colour that show nothing."""

        def embedded() -> dict[str, NDArray[np.float32]]:
            captions = []
            with self._reporter.progress("Reading everyday captions, once", len(_CAPTIONS)) as advance:
                for caption in _CAPTIONS:
                    captions.append(self.encoder.text(caption))
                    advance(1)
            blurs = (np.arange(4 * 4 * 4 * 3) ** 2 % 251).astype(np.uint8).reshape(4, 4, 4, 3)
            return {"captions": np.array(captions), "blurs": np.array(list(map(self.encoder.picture, blurs)))}

        arrays = self.encoder.cached(("yardsticks", _CAPTIONS), embedded)
        return arrays["captions"], arrays["blurs"]

    def _steady(self, matching: NDArray[np.bool_], offered: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Of one take: short breaks are bridged unless unusable, and then short runs are dropped."""
        shortest, steady = min(_SHORTEST_S * self.collection.rate_hz, len(matching)), matching.copy()
        for start, end in runs(~matching):
            steady[start:end] = end - start < shortest and start > 0 and end < len(matching)
        steady &= offered
        for start, end in runs(steady):
            steady[start:end] = end - start >= shortest
        return steady

    def _matches(
        self,
        matching: NDArray[np.bool_],
        scores: NDArray[np.float32],
        offered: NDArray[np.bool_],
        around_share: float = 0,
    ) -> list[Match]:
        """Each steady run, scored by the level that its best second reaches, and by what is around that."""
        collection, matches, reach = self.collection, [], _AROUND_S * self.collection.rate_hz
        for number in np.unique(collection.take_of[matching]):
            steps = collection.steps_of(number)
            frames, ends, own = collection.frame[steps], collection.end_frame[steps], scores[steps]
            for start, end in runs(self._steady(matching[steps], offered[steps])):
                score = np.sort(own[start:end])[-round(_SHORTEST_S * collection.rate_hz) :].mean()
                best = start + int(own[start:end].argmax())
                near = slice(max(0, best - reach), best + reach)
                score += around_share * (own[near][offered[steps][near]].mean() - score)
                take = collection.takes[number]
                matches.append(Match(take, int(frames[start]), int(ends[end - 1]), float(score)))
        return sorted(matches, key=lambda match: -match.score)


def no_match(words: str) -> str:
    return f"no usable footage clearly shows {words!r}"
