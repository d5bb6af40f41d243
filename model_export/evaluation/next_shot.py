"""Where the search, with every constraint and term on, ranks a film's true next shot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.index import index
from otio_filmgpt.footage.source import Source
from otio_filmgpt.footage.take import Take
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.search.options import PaceOptions, usual_section
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.state import State
from otio_filmgpt_export.corpus.cuts import find_cuts
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.evaluation.edits import uniform
from otio_filmgpt_export.evaluation.figure import Figure, mean_of
from otio_filmgpt_export.evaluation.table_footage import reading_labels, table_shots

_MIN_SHOT_S = 0.5
TABLE_POOL_SHOTS = 30  # about a scene, and about as many as the films offer
Figures = dict[str, dict[str, Figure]]


def in_films(model: Model, paths: Sequence[Path], reporter: Reporter) -> Figures:
    """From pixels, among all of the film's shots that are still to come and those of the other films."""
    rate_hz = model.profile.picture.rate_hz
    films = [list(_film_shots(take, rate_hz)) for take in index(paths, model, reporter).values()]
    return _compared(*(np.array(list(ranks(each, films))) for each in (model, uniform(model))), block=5)


def in_tables(model: Model, reels: Sequence[Reel], table: Path) -> Figures:
    """From a table's labels, with the picture tokenizer's errors added, among the next thirty shots."""
    rng = np.random.default_rng(0)
    films = [table_shots(reel, table, model, rng) for reel in reels]
    both = (
        np.array([rank for film in films for rank in ranks(reading_labels(each), [film], TABLE_POOL_SHOTS)])
        for each in (model, uniform(model))
    )
    return _compared(*both, block=TABLE_POOL_SHOTS)


def _compared(ours: NDArray, blind: NDArray, *, block: int) -> Figures:
    """Both saw the same cuts, so their difference has an interval of its own."""
    return {
        name: {
            "filmgpt": mean_of(mine, block),
            "uniform": mean_of(theirs, block),
            "gain": mean_of(theirs - mine, block),
        }
        for name, mine, theirs in zip(
            ("share ranked above it", "by the follow term alone"), ours.T, blind.T, strict=True
        )
    }


def ranks(
    model: Model, films: Sequence[Sequence[ContextShot]], ahead: int | None = None
) -> Iterator[NDArray]:
    """For each cut, the share of rivals that beat the true next shot: by the score, and by `follow`."""
    options = PaceOptions(min_shot=_MIN_SHOT_S, max_shot=_MIN_SHOT_S, choice="greedy")
    for state, pool in choices(model, films, ahead):
        section = replace(usual_section(state, options, cuts_sound=False), openings=len(pool))
        true, *rivals = _scores(state, section, pool)
        yield np.mean([(rival > true) + (rival == true) / 2 for rival in rivals], axis=0)


def choices(
    model: Model, films: Sequence[Sequence[ContextShot]], ahead: int | None = None
) -> Iterator[tuple[State, NDArray[np.int64]]]:
    """For each cut, the film so far and the steps on which the next shot could start, the true one first."""
    takes = [film[0].take for film in films if film[0].take]
    collection = Collection([(take, [Source(take.info.path)]) for take in takes], model)
    starts = [
        [int(first + shot.steps[0]) for shot in film]
        for first, film in zip(collection.first_step, films, strict=False)
    ]
    for film, own in zip(films, starts, strict=True):
        others = [start for theirs in starts if theirs is not own for start in theirs]
        state = State.start(collection, Fraction(collection.rate_hz), model.description.pace_s)
        for at, shot in enumerate(film[:-1]):
            state = state.following([shot])
            # The shots share a file only because they are a film. Real takes would not, so only looks count.
            jumps = state.same[0][1] == 1
            state = replace(state, jumps=jumps, take_uses=0 * state.take_uses, free=np.ones_like(jumps))
            if len(pool := np.array([*own[at + 1 :][:ahead], *others])) > 1:
                yield state, pool


def _scores(state: State, section: Section, pool: NDArray[np.int64]) -> NDArray[np.float64]:
    """[pool, 2]. An illegal shot ranks last."""
    collection, scores = state.collection, np.full((len(pool), 2), -np.inf)
    strings = np.column_stack([state.openings(pool), collection.step_tokens[pool], state.jumps[pool]])
    only = np.isin(np.arange(len(collection)), pool)
    for shot in section.ruled(lambda _, slot: [slot.starting(only)]).candidates(state):
        step = collection.touching(collection.takes.index(shot.take), shot.start_frame, shot.start_frame + 1)
        # The beam keeps one of the shots that open alike. They tie, or being listed first would be a win.
        alike = (strings == strings[pool == step.start]).all(axis=1)
        scores[alike] = shot.score, shot.why.terms.get("follow", shot.score)
    return scores


def _film_shots(take: Take, rate_hz: int) -> Iterator[ContextShot]:
    info = take.info
    for start, end in find_cuts(info).shots(info.frames):
        # A step's margin keeps the cut's own flash of motion out of the shot.
        steps = np.arange(int(start / info.rate * rate_hz) + 2, int(end / info.rate * rate_hz))
        if len(steps) >= _MIN_SHOT_S * rate_hz:
            yield ContextShot(take, steps)
