"""What FilmGPT adds to real edits: the search with every constraint on, with its scores and without."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import PictureTokens
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.jobs.stringouts import Stringouts
from otio_filmgpt.model.folder import GRAPH, Model
from otio_filmgpt.model.scorer import Context, Scorer
from otio_filmgpt.model.sequence import Inputs
from otio_filmgpt.search.shot import Shot
from otio_filmgpt_export.evaluation.figure import Figure, mean_of

_ACTION = 0.2  # on both sides of a cut
_GROUPS = 4


class _Uniform(Scorer):
    def log_probs(self, context: Context, rows: Sequence[Inputs]) -> Iterator[NDArray[np.float32]]:
        size = self.sequencer.vocabulary.size
        return (np.full((len(row.tokens), size), -np.log(size), np.float32) for row in rows)


def uniform(model: Model) -> Model:
    """The same tokenizers, terms and constraints, with every token equally likely."""
    blind = Model(model.folder)
    for each in (blind, blind.conversation):
        each.scorer = _Uniform(each.folder / GRAPH, each.sequencer)
    return blind


def stringouts(model: Model, places: dict[Path, str], seeds: range, reporter: Reporter) -> dict[str, Figure]:
    """How many groups stay in one place, and how often the paper's idioms appear. `places` is the truth."""
    groups, rate_hz = list[list[Shot]](), model.profile.picture.rate_hz
    for seed in seeds:
        job = Stringouts(sources=list(places), count=_GROUPS, seed=seed, rate=Fraction(30), thorough=True)
        groups += (list(own) for _, own in groupby(job.cut(model, reporter).shots, lambda s: s.why.stringout))
    sizes = model.profile.layout.features["size"]
    assert isinstance(sizes, list)

    def place(shot: Shot) -> str:
        return places[shot.take.info.path]

    def picture(shot: Shot, after_frames: int = 0) -> tuple[PictureTokens, int]:
        time_s = shot.start_frame / shot.take.info.rate + Fraction(after_frames, 30)
        return shot.take.picture, min(int(time_s * rate_hz), len(shot.take.picture.action) - 1)

    def size(shot: Shot) -> int:
        tokens, step = picture(shot)
        return int(tokens.codes[step, 0])

    def moving(shot: Shot, after_frames: int) -> bool:
        tokens, step = picture(shot, after_frames)
        return bool(tokens.action[step] > _ACTION)

    def opens_wide(a: Shot, b: Shot) -> bool:
        return place(a) == place(b) and size(b) < size(a) < sizes.index("no size")

    def returns(a: Shot, c: Shot) -> bool:
        (first, start), (third, step) = picture(a), picture(c)
        return bool(
            model.picture.compare(
                third.look[[step]].astype(np.float32), first.look[start].astype(np.float32)
            )[1][0]
        )

    return {
        "in one place": mean_of([len(set(map(place, group))) == 1 for group in groups], _GROUPS),
        "wide-to-close openings": mean_of([opens_wide(*group[:2]) for group in groups], _GROUPS),
        "returns to the shot before last": mean_of(
            [returns(a, c) for g in groups for a, c in zip(g, g[2:], strict=False)], _GROUPS
        ),
        "cuts on action": mean_of(
            [moving(a, a.frames - 1) and moving(b, 0) for g in groups for a, b in pairwise(g)], _GROUPS
        ),
    }
