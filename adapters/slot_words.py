"""What a slot asks for besides its length: a picture that shows its words, and sound."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.matching import Matcher
from otio_filmgpt.search.shot import Request

_SILENCE_NATS = -12.0


class Wishes:
    def __init__(self, collection: Collection, text_model: str, reporter: Reporter) -> None:
        self._collection, self._text_model, self._reporter = collection, text_model, reporter

    def requests(
        self, frames: int, rate: Fraction, words: str, with_sound: bool, where: str
    ) -> Iterator[Request]:
        """The strictest first. Asking for the next one means that the last could not be met."""
        collection, request = self._collection, Request.exactly(frames)
        if with_sound:
            silent = np.array([not take.info.sound_channels for take in collection.takes])
            request = replace(request, evidence={"sound": _SILENCE_NATS * silent[collection.take_of]})
        if words and isinstance(self._matcher, FilmGPTError):
            self._reporter.warn(f"the words of {where}, {words!r}, were not used: {self._matcher}")
        elif words and not isinstance(self._matcher, FilmGPTError):
            scores = self._matcher.scores(words)
            request = replace(request, evidence={**request.evidence, "match": scores - scores.max()})
            clear = self._matcher.clear(scores)
            yield replace(request, only=clear & clear[last_steps(collection, frames, rate)])
            self._reporter.warn(f"no unused footage clearly shows {words!r} for as long as {where} lasts")
        yield request

    @cached_property
    def _matcher(self) -> Matcher | FilmGPTError:
        """The fault is kept too, so that a missing text model is looked for only once."""
        try:
            return Matcher(self._collection, self._text_model, self._reporter)
        except FilmGPTError as error:
            return error


def last_steps(collection: Collection, frames: int, rate: Fraction) -> NDArray[np.int64]:
    """[steps]: the step on which a shot of so many frames ends, if it starts on each one."""
    ahead = math.floor((frames - 1) / rate * collection.rate_hz)
    return np.minimum(np.arange(len(collection)) + ahead, len(collection) - 1)
