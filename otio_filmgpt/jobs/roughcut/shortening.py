"""What `--query` and `--duration` keep: whole sentences, in the order that they were said."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from otio_filmgpt.analysis.text.highlights import best_within, centrality, leans, mentions, passages, thoughts
from otio_filmgpt.analysis.text.meaning import nearness
from otio_filmgpt.analysis.text.spelling import spelled
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.jobs.roughcut.pieces import ENDS_S, Cutter

OFF_SUBJECT, NO_TIME = "not about the query", "no time for it"
_LEAST_MENTION = 0.5  # of the best sentence's
_WORDS_WORTH = 0.15  # what the query's own words add to a cosine
_LEAST_NEAR, _NEARLY = 0.3, 0.7  # the cosine that the best sentence needs, and the share of it that others do
_BROKEN_WORTH = 0.2  # for a sentence that leans on one which is not there, or never ends


def shortened(
    kept: Sequence[int], cutter: Cutter, query: str | None, exact_words: bool, duration_s: float | None
) -> dict[int, str]:
    """The reason for each word that must go."""
    speech = cutter.speech
    sentences = [list(own) for _, own in groupby(kept, speech.sentence_of.__getitem__)]
    texts = [speech.text(own) for own in sentences]
    words = [spelled(text, speech.language) for text in texts]
    asks = [text.endswith(("?", "\uff1f")) for text in texts]
    takes = [speech.words[own[0]].take for own in sentences]
    follows = [take == before for take, before in zip(takes, [-1, *takes], strict=False)]
    groups = thoughts(words, asks, follows)
    # A thought may stop after any of its sentences but a question.
    choices = [
        [range(group.start, at + 1) for at in group if not asks[at] or len(group) == 1] for group in groups
    ]
    worth, reasons = centrality(words), {}
    for at in (group.start for group in groups):
        worth[at] *= _BROKEN_WORTH if leans(words[at]) or not texts[at][-1:].strip(",-\u2026") else 1
    if query:
        relevance = mentions(words, spelled(query, speech.language))
        named = (relevance > 0) & (relevance >= _LEAST_MENTION * relevance.max())
        if not exact_words and speech.language in (None, "en"):
            named = relevance > 0.99  # a long sentence is far from any query, even one that it holds
            # The encoder learned on questions and their answers, so it does better with one than with a word.
            relevance = nearness(texts, f"What about {query}?").clip(0) + _WORDS_WORTH * relevance
            named |= (relevance.max() >= _LEAST_NEAR) & (relevance >= _NEARLY * relevance.max())
        if not named.any():
            raise FilmGPTError(
                f'query: nobody says "{query}", or anything like it. Try the words that they use'
            )
        named = passages(named, asks, follows)
        worth = worth / 4 + 2 * relevance / relevance.max()
        choices = [[choice for choice in own if named[choice].any()] for own in choices]
        reasons = dict.fromkeys(kept, OFF_SUBJECT)
    chosen = [at for own in choices if own for at in own[-1]] if query else list(range(len(sentences)))
    if (
        duration_s
        and cutter.in_a_row([word for at in chosen for word in sentences[at]])[-1].end_s > duration_s
    ):
        reasons |= {word: NO_TIME for at in chosen for word in sentences[at]}
        lengths_s = np.array([cutter.most_seconds(own) for own in sentences])
        # If no thought fits, a sentence that leans on another is better than nothing.
        alone = [[range(at, at + 1)] for at in chosen]
        limit_s = max(duration_s - ENDS_S, 0)
        if not (
            fitted := best_within(choices, worth, lengths_s, limit_s)
            or best_within(alone, worth, lengths_s, limit_s)
        ):
            shortest_s = lengths_s[chosen].min() + ENDS_S
            raise FilmGPTError(
                f"duration: no whole sentence fits. The shortest needs {shortest_s + 0.1:.1f} s"
            )
        chosen = fitted
    staying = {word for at in chosen for word in sentences[at]}
    return {word: reason for word, reason in reasons.items() if word not in staying}
