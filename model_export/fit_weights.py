"""Fits the terms' weights to real cuts: `python -m otio_filmgpt_export.fit_weights DATA`.

It prints the `weights` for `model.yaml`. No held-out film or season has a part in them.
"""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import yaml
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp

from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.weights import Weights
from otio_filmgpt.search.follow import against_shares
from otio_filmgpt.search.openings import as_shot
from otio_filmgpt.search.state import State
from otio_filmgpt_export.corpus.bundled import LABELLED_TABLE, split_tables
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.evaluation.next_shot import TABLE_POOL_SHOTS, choices
from otio_filmgpt_export.evaluation.table_footage import reading_labels, table_shots
from otio_filmgpt_export.fit_conversation import conversation_weights

_FOLLOW = ("follow_place", "follow_setup", "follow_codes")
_FITTED = (*_FOLLOW, "scene", "setup_repeat")
_UNITS = [Weights.model_validate({name: float(name == own) for name in _FOLLOW}) for own in _FOLLOW]


def next_shot_weights(model: Model, reels: Sequence[Reel], table: Path) -> dict[str, float]:
    """A conditional logit: those under which a draw by the score most often gives the editor's next shot.

    None may be negative. A gain for each return to a set-up would grow without end.
    """
    rng, cuts = np.random.default_rng(0), []
    for reel in reels:
        film = table_shots(reel, table, model, rng)
        for state, pool in choices(reading_labels(model), [film], TABLE_POOL_SHOTS):
            if not state.jumps[pool[0]]:
                cuts.append(_terms(state, pool[~state.jumps[pool]]))
    terms, shares = (
        np.zeros((len(cuts), TABLE_POOL_SHOTS, len(_FITTED))),
        np.zeros((len(cuts), TABLE_POOL_SHOTS)),
    )
    for cut, (nats, own) in enumerate(cuts):
        terms[cut, : len(own)], shares[cut, : len(own)] = nats, own

    def loss(weights: NDArray[np.float64]) -> float:
        scores = terms @ weights
        return float(np.mean(logsumexp(scores, axis=1, b=shares) - scores[:, 0]))

    best = minimize(loss, np.zeros(len(_FITTED)), bounds=[(0, None)] * len(_FITTED)).x
    return dict(zip(_FITTED, best.round(2).tolist(), strict=True))


def _terms(state: State, pool: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each shot's terms at a weight of 1 [pool, fitted], and its share [pool] of a candidate.

    The search takes the shots that open alike as one candidate.
    """
    scorer, context = state.collection.model.scorer, state.context
    strings, kinds, counts = np.unique(state.openings(pool), axis=0, return_inverse=True, return_counts=True)
    rows, depths = np.arange(len(strings)), range(strings.shape[1])
    inputs = [scorer.sequencer.segment(context.cursor, as_shot(scorer, context, each)) for each in strings]
    answers = zip(scorer.log_probs(context, inputs), strings, strict=True)
    log_probs = np.array([answer[depths, string] for answer, string in answers], np.float64)
    worths = (against_shares(strings, scorer.sequencer.vocabulary, unit) for unit in _UNITS)
    follow = np.sum([[worth(at, rows, log_probs[:, at]) for at in depths] for worth in worths], axis=1)
    same_place = np.nan_to_num(np.exp(-state.place_doubt[pool]))
    return np.column_stack([*follow[:, kinds], same_place, -state.setup_uses[pool]]), 1 / counts[kinds]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--every", default=12, show_default=True, help="Use one episode in this many.")
def main(data: Path, folder: Path | None, every: int) -> None:
    model = Model(folder)
    fitted = next_shot_weights(model, split_tables(data, model.profile)[0].labelled, data / LABELLED_TABLE)
    weights = fitted | {"conversation": conversation_weights(model, data, every).model_dump()}
    click.echo(yaml.safe_dump({"weights": weights}, sort_keys=False, default_flow_style=None))


if __name__ == "__main__":
    main()
