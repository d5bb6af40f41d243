"""The transcript as a plan: a picture starts where its subject is named, and ends with the thought."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.transcript import Transcript
from otio_filmgpt.analysis.text.subjects import phrases
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Frames, merged, within, without
from otio_filmgpt.jobs.broll.cutaways import Piece, Visual
from otio_filmgpt.jobs.broll.ranges import GLIMPSE_S, TAKEN_IN_S

if TYPE_CHECKING:
    from otio_filmgpt.footage.matching import Matcher

# Most of what is said names nothing in the footage, so a match must be clearer than in a search. One that is
# less than sure must name a thing, and be the clearest of its sentence, whose score it shares. These were
# chosen on the benchmark's `tune` and `first` talks.
_SURE_NATS, _LIKELY_NATS = 3.0, 1.0
_SENTENCE_SHARE = 0.25  # of a phrase's score, since the sentence tells which sense is meant
_LEAD_S = 0.15  # a picture that comes just before its word seems to come with it
_LINGER_S = 0.25  # after the thought's last word, and after a join that it hides
_HOLD_S = 2.5  # to hold on this long for a join is better than to cut to something that nobody mentioned


@dataclass(frozen=True)
class Mention:
    """Times are the timeline's frames."""

    start: int
    end: int  # of the thought
    visual: Visual

    def is_like(self, other: "Mention") -> bool:
        return bool((self.visual.clear & other.visual.clear).any())


def find_mentions(
    said: Transcript, matcher: "Matcher", among: NDArray[np.bool_], rate: Fraction, reporter: Reporter
) -> list[Mention]:
    """Each phrase that these [steps] clearly show, in order."""
    mentions, sentences = [], said.sentences()
    with reporter.progress("Matching what is said", len(sentences)) as advance:
        for sentence in sentences:
            named = []
            for phrase in phrases(sentence.words, said.language):
                around = matcher.scores(sentence.text.rstrip("."))
                scores = (1 - _SENTENCE_SHARE) * matcher.scores(phrase.text) + _SENTENCE_SHARE * around
                clear = matcher.clear(scores, among, strict=True)
                if (scores[clear] >= (_LIKELY_NATS if phrase.is_thing else _SURE_NATS)).any():
                    start_s = max(phrase.start_s - _LEAD_S, 0)
                    end_s = max(sentence.end_s + _LINGER_S, start_s + TAKEN_IN_S)
                    visual = Visual(phrase.text, clear, scores)
                    named.append(Mention(round(start_s * rate), round(end_s * rate), visual))
            least = min(max((each.visual.nats for each in named), default=0), _SURE_NATS)
            mentions += [each for each in named if each.visual.nats >= least]
            advance(1)
    return mentions


def on_the_word(
    mentions: Sequence[Mention],
    bounds: Sequence[Frames],
    needed: Sequence[Frames],
    cuts: Sequence[int],
    most_frames: int,
    shortest: int,
    rate: Fraction,
) -> list[Piece]:
    """The clearest mentions that fit within `bounds`. Each holds on through a join or a `needed` range."""
    glimpse, linger, chosen = round(GLIMPSE_S * rate), round(_LINGER_S * rate), list[Mention]()
    for mention in sorted(_each_subject_once(mentions), key=lambda mention: -mention.visual.nats):
        for start, end in within([(mention.start, mention.end)], bounds)[:1]:
            if end - start >= shortest and all(abs(start - other.start) >= shortest for other in chosen):
                more = sorted([*chosen, replace(mention, start=start, end=end)], key=lambda each: each.start)
                if not chosen or sum(b - a for a, b in merged((m.start, m.end) for m in more)) <= most_frames:
                    chosen = more
    pieces, hold = [], _HOLD_S * rate
    for mention, following in zip(chosen, [*chosen[1:], None], strict=False):
        low, limit = next(bound for bound in bounds if bound[0] <= mention.start < bound[1])
        limit, start = min(limit, following.start) if following else limit, mention.start
        end = max([mention.end, *(cut + linger for cut in cuts if -linger <= cut - mention.end < hold)])
        end = max([end, *(high for first, high in needed if first < end < high)])
        if start - low < glimpse // 2:
            start = low
        pieces.append(((start, limit if limit - end < glimpse else end), mention.visual))
    return pieces


def bridges(
    needed: Sequence[Frames],
    covered: Sequence[Frames],
    mentions: Sequence[Mention],
    footage: NDArray[np.bool_],
) -> Iterator[Piece]:
    """What is still bare of `needed`, with whichever `footage` is most like the subject last mentioned."""
    for start, end in without(needed, within(covered, needed)):
        if last := [mention for mention in mentions if mention.start < end][-1:] or mentions[:1]:
            words, scores = last[0].visual.words, last[0].visual.scores
            says = f"B-roll to cover the A-roll, as like \u201c{words}\u201d as is left"
        else:
            words, scores, says = "", np.zeros(len(footage), np.float32), "B-roll to cover the A-roll"
        yield (start, end), Visual(words, footage, scores, says)


def _each_subject_once(mentions: Sequence[Mention]) -> list[Mention]:
    """In "a butterfly on a thistle", the picture starts at the first and is found by the clearer."""
    once: list[Mention] = []
    for mention in mentions:
        if once and mention.start < once[-1].end and mention.is_like(once[-1]):
            clearer = max(once[-1], mention, key=lambda each: each.visual.nats)
            once[-1] = Mention(once[-1].start, mention.end, clearer.visual)
        else:
            once.append(mention)
    return once
