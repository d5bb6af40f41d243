"""The `follow` term: how much likelier FilmGPT finds an opening than its share of the footage would make it.

Likelihood alone would always pick the commonest kind of shot. Dividing by the share gives the odds that this
one candidate is the next, so a kind is cut to about as often as films do, however much of it was shot.
"""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model.relations import RELATIONS
from otio_filmgpt.model.vocabulary import Vocabulary
from otio_filmgpt.search.openings import Worth

# Nats that one picture code can count. Codes are often misread, and the rarer one is, the likelier that is.
CODE_NATS = (-2.0, 1.0)


def best_of_each(strings: NDArray[np.int64], prior: NDArray[np.floating]) -> NDArray[np.int64]:
    """For each different string, its row with the best prior, or the first of those."""
    # Neighbouring steps mostly open alike, so only the first string of each run needs sorting.
    begins = np.append(True, (strings[1:] != strings[:-1]).any(axis=1))
    kinds = np.unique(strings[begins], axis=0, return_inverse=True)[1].ravel()[begins.cumsum() - 1]
    best = np.full(kinds.max() + 1, -np.inf)
    np.maximum.at(best, kinds, prior)
    rows = np.flatnonzero(prior == best[kinds])
    return rows[np.unique(kinds[rows], return_index=True)[1]]


def against_shares(strings: NDArray[np.int64], vocabulary: Vocabulary) -> Worth:
    """A token's log-probability, less the log of its share among `strings`, which all differ."""
    relations = len(RELATIONS) * vocabulary.layout.relations
    counts = np.column_stack([np.bincount(tokens)[tokens] for tokens in strings.T])
    shares = counts / len(strings)
    known = ~np.isin(strings, vocabulary.unknown)  # the network never learns to predict the others
    if relations:  # a set-up belongs to its place, so its share is of that place's
        pairs = strings[:, 0] * vocabulary.size + strings[:, 1]
        shares[:, 1] = np.bincount(pairs)[pairs] / counts[:, 0]

    def worth(depth: int, rows: NDArray[np.int64], log_probs: NDArray[np.float64]) -> NDArray[np.float64]:
        odds = log_probs - np.log(shares[rows, depth])
        return known[rows, depth] * (odds if depth < relations else odds.clip(*CODE_NATS))

    return worth
