"""A slot's words, which its picture must show."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.matching import Matcher
from otio_filmgpt.search.slot import Slot, Term
from otio_filmgpt.search.state import State


class SlotWords:
    def __init__(
        self, collection: Collection, text_model: str, reporter: Reporter, *, hopeful: bool = False
    ) -> None:
        self._collection, self._text_model, self._reporter = collection, text_model, reporter
        self._hopeful = hopeful

    def showing(self, words: str) -> NDArray[np.bool_]:
        """[steps] that clearly show the words. There are none without words or without a text model."""
        if not words or isinstance(self._matcher, FilmGPTError):
            return np.zeros(len(self._collection), bool)
        return self._matcher.clear(self._matcher.scores(words))

    def shown(self, words: str, where: str, state: State, slot: Slot) -> Iterator[Slot]:
        """A constraint that yields, with a warning, where no footage shows the words for long enough."""
        if words and isinstance(self._matcher, FilmGPTError):
            self._reporter.warn(f"the words of {where}, {words!r}, were not used: {self._matcher}")
        elif words and not isinstance(self._matcher, FilmGPTError):
            scores = self._matcher.scores(words)
            slot, clear = slot.judged(Term("match", shown=scores - scores.max())), self._matcher.clear(scores)
            yield slot.starting(clear & clear[last_steps(state, slot)])
            self._reporter.warn(f"no unused footage clearly shows {words!r} for as long as {where} lasts")
        yield slot

    @cached_property
    def _matcher(self) -> Matcher | FilmGPTError:
        """The fault is kept too, so that a missing text model is looked for only once."""
        try:
            return Matcher(self._collection, self._text_model, self._reporter, hopeful=self._hopeful)
        except FilmGPTError as error:
            return error


def last_steps(state: State, slot: Slot) -> NDArray[np.int64]:
    """[steps]: the step on which the slot's shot ends, if it starts on each one."""
    steps, ahead = (
        len(state.collection),
        math.floor((slot.longest - 1) / state.rate * state.collection.rate_hz),
    )
    return np.minimum(np.arange(steps) + ahead, steps - 1)
