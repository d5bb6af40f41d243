"""The `follow` term: how much likelier FilmGPT finds an opening than its share of the footage would make it.

Likelihood alone would always pick the commonest kind of shot. Dividing by the share gives the odds that this
one candidate is the next, so a kind is cut to about as often as films do, however much of it was shot.
"""

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model.vocabulary import Vocabulary
from otio_filmgpt.model.weights import Weights
from otio_filmgpt.search.openings import Worth


def best_of_each(strings: NDArray[np.int64], prior: NDArray[np.floating]) -> NDArray[np.int64]:
    """For each different string, its row with the best prior, or the first of those."""
    # Neighbouring steps mostly open alike, so only the first string of each run needs sorting.
    begins = np.append(True, (strings[1:] != strings[:-1]).any(axis=1))
    kinds = np.unique(strings[begins], axis=0, return_inverse=True)[1].ravel()[begins.cumsum() - 1]
    best = np.full(kinds.max() + 1, -np.inf)
    np.maximum.at(best, kinds, prior)
    rows = np.flatnonzero(prior == best[kinds])
    return rows[np.unique(kinds[rows], return_index=True)[1]]


def against_shares(strings: NDArray[np.int64], vocabulary: Vocabulary, weights: Weights) -> Worth:
    """A token's log-probability, less the log of its share among `strings`, which all differ."""
    shares = np.column_stack([np.bincount(tokens)[tokens] for tokens in strings.T]) / len(strings)
    known = ~np.isin(strings, vocabulary.unknown)  # the network never learns to predict the others
    relations = [weights.follow_place, weights.follow_setup] * vocabulary.layout.relations

    def worth(depth: int, rows: NDArray[np.int64], log_probs: NDArray[np.float64]) -> NDArray[np.float64]:
        weight = relations[depth] if depth < len(relations) else weights.follow_codes
        return weight * known[rows, depth] * (log_probs - np.log(shares[rows, depth]))

    return worth
