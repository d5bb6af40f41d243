"""Which sentences to keep when not all may stay: those on the subject, and only with what they lean on."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.text.spelling import COMMON

# In English, openings that make no sense without the sentence before.
_LEANS = re.compile(
    r"(?:(?:well|okay|oh|now|so|and) )*(?:and|but|or|because|which|then|also|however|therefore|instead|"
    r"otherwise|anyway|yes|yeah|no(?! one)|exactly|it|its|that|these|those|they|their|he|his|she|her|"
    r"for example|after that|as a result|this(?! morning| year| week| film| video))\b"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ings?|ed|ies|ers?|es|[esy])$")
_STEM_LETTERS = 6
_ANSWER, _BRIDGE = 6, 2  # the most sentences of each
_TICK_S = 0.1
_MOST_TICKS = 6000
_THOUGHT_WORTH = 0.5  # seconds of a typical sentence that each further jump must be worth


def thoughts(spelled: Sequence[str], asks: Sequence[bool], follows: Sequence[bool]) -> list[range]:
    """Runs of sentences of which only the first stands alone. A question is followed by its answer."""
    firsts = [
        at
        for at, words in enumerate(spelled)
        if not (at and follows[at] and (asks[at - 1] or _LEANS.match(words)))
    ]
    return [range(*ends) for ends in pairwise([*firsts, len(spelled)])]


def leans(spelled: str) -> bool:
    return bool(_LEANS.match(spelled))


def centrality(spelled: Sequence[str]) -> NDArray[np.float64]:
    """How much each sentence has to do with the others, where 1 is usual. Small talk has little."""
    stems = [_stems(words) for words in spelled]
    counts = Counter(stem for own in stems for stem in own)
    worth = np.array(
        [
            sum(0.3 + math.log(counts[stem]) * math.log(len(stems) / counts[stem]) for stem in own)
            / (len(words.split()) + 5)
            for own, words in zip(stems, spelled, strict=True)
        ]
    )
    return 0.05 + worth / (worth.mean() or 1)


def mentions(spelled: Sequence[str], query: str) -> NDArray[np.float64]:
    """How much of the query each sentence holds, from 0 to 1. Rare words count most."""
    stems, wanted = [_stems(words) for words in spelled], sorted(_stems(query)) or query.split()
    held = np.array(
        [
            # A language without spaces has no words to take the stems of.
            [stem in own or (stem > "\u0e00" and stem in words.replace(" ", "")) for stem in wanted]
            for own, words in zip(stems, spelled, strict=True)
        ],
        bool,
    )
    rarity = np.log(1 + len(stems) / np.maximum(held.sum(axis=0), 1))
    return held @ rarity / (rarity.sum() or 1)


def passages(named: NDArray[np.bool_], asks: Sequence[bool], follows: Sequence[bool]) -> NDArray[np.bool_]:
    """The `named` sentences, with the answer to any that asks, and any short way from one to the next."""
    held = named.copy()
    for first in np.flatnonzero(named).tolist():
        ahead = range(first + 1, min(first + 1 + (_ANSWER if asks[first] else _BRIDGE + 1), len(named)))
        ahead_of = list(takewhile(lambda at: follows[at] and not asks[at], ahead))
        held[first : max((at + 1 for at in ahead_of if asks[first] or named[at]), default=first)] = True
    return held


def best_within(
    choices: Sequence[Sequence[range]],
    worth: NDArray[np.float64],
    lengths_s: NDArray[np.float64],
    limit_s: float,
) -> list[int]:
    """The sentences that are worth most, second for second, with at most one of each thought's `choices`."""
    tick_s = max(_TICK_S, limit_s / _MOST_TICKS)
    best, picks = np.zeros(math.floor(limit_s / tick_s + 1e-9) + 1), []
    for own in choices:
        totals = np.full((len(own) + 1, len(best)), -np.inf)
        totals[0] = best
        ticks = [0, *(math.ceil(lengths_s[choice].sum() / tick_s - 1e-9) for choice in own)]
        for row, choice, count in zip(totals[1:], own, ticks[1:], strict=True):
            value = worth[choice] @ lengths_s[choice]
            row[count:] = best[: max(len(best) - count, 0)] + max(value - _THOUGHT_WORTH, value / 100)
        best = totals.max(axis=0)
        picks.append((totals.argmax(axis=0).astype(np.int16), ticks))
    chosen, left = list[int](), len(best) - 1
    for own, (pick, ticks) in zip(choices[::-1], picks[::-1], strict=True):
        if number := int(pick[left]):
            chosen, left = [*own[number - 1], *chosen], left - ticks[number]
    return chosen


def _stems(spelled: str) -> set[str]:
    return {_ENDING.sub("", word)[:_STEM_LETTERS] for word in spelled.split() if word not in COMMON}
