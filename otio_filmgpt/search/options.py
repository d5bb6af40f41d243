"""What the jobs that run the decoder have in common."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import Pace, Seconds
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.shoot import load_as_needed
from otio_filmgpt.jobs.job import FootageJob, option
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.section import Decoder
from otio_filmgpt.search.shortlist import needs_all_s, shortlist
from otio_filmgpt.search.shot import Request, Style
from otio_filmgpt.search.state import History, Seen

_CONTEXT_SHOTS = 64  # of an existing timeline; earlier ones are past the network's reach


def slow_motion_option() -> Any:
    return option(False, "Slow high-rate takes down to the timeline's rate, frame for frame, without sound.")


def slowed(collection: Collection, rate: Fraction, reporter: Reporter) -> Collection:
    result = collection.slowed(rate)
    if result.takes == collection.takes:
        reporter.warn(f"no take is fast enough to slow down on a timeline at {float(rate):.5g} fps")
    return result


class CuttingJob(FootageJob):
    temperature: ClassVar[float] = Style.temperature

    pace: Pace | None = option(
        None,
        "The typical shot: slow, medium, fast or seconds. "
        "By default the model's, or that of the timeline being continued.",
        "P",
    )
    min_shot: Seconds | None = option(
        None, "The shortest shot. By default 1 s, or less at a fast pace.", "SECONDS"
    )
    max_shot: Seconds | None = option(
        None, "The longest shot. By default 10 s, or more at a slow pace.", "SECONDS"
    )
    choice: Literal["sample", "greedy"] | None = option(
        None, "Draw each shot by its score, or take the best. By default as the model's profile says."
    )

    @model_validator(mode="after")
    def _limits_agree(self) -> Self:
        if self.min_shot and self.max_shot and self.min_shot > self.max_shot:
            raise ValueError("min-shot is longer than max-shot")
        return self

    def decoder(
        self, collection: Collection, rate: Fraction, reporter: Reporter, pace_s: float | None = None
    ) -> Decoder:
        """`pace_s` is the pace to follow if the user named none."""
        pace_s = self.pace or pace_s or collection.model.description.pace_s
        return Decoder(
            collection, rate, Style(pace_s, self.choice, temperature=self.temperature), self.seed, reporter
        )

    def request(self, decoder: Decoder) -> Request:
        return decoder.request(self.min_shot, self.max_shot)


class ShortlistJob(CuttingJob):
    """A job that uses a small share of large footage, and so need not decode the rest."""

    thorough: bool = option(
        False, "Decode all of large footage, instead of the stretches that look best at a glance."
    )

    def collection(self, model: Model, reporter: Reporter) -> Collection:
        if self.thorough or self.query:
            return super().collection(model, reporter)
        edit_s, sources = self.edit_s(model), self.chosen_sources(self.rate, reporter)

        def choose(collection: Collection) -> NDArray[np.bool_]:
            return self.wanted(collection, edit_s, reporter)

        return load_as_needed(sources, model, reporter, choose, with_sound=True, whole_s=needs_all_s(edit_s))

    def edit_s(self, model: Model) -> float:
        """About how much it will cut."""
        raise NotImplementedError

    def wanted(self, collection: Collection, edit_s: float, reporter: Reporter) -> NDArray[np.bool_]:
        """The [steps] to decode next."""
        return self.shortlisted(collection, edit_s)

    def shots_s(self, shots: int, model: Model) -> float:
        """About how long so many shots last."""
        return shots * max(self.pace or model.description.pace_s, self.min_shot or 0)

    def shortlisted(
        self, collection: Collection, edit_s: float, groups: NDArray[np.int64] | None = None
    ) -> NDArray[np.bool_]:
        return shortlist(collection, edit_s, self.shots_s(1, collection.model), self.min_shot or 1, groups)


def prime(history: History, shots: Sequence[Seen]) -> History:
    """With an existing timeline's shots as the token context."""
    for shot in shots[-_CONTEXT_SHOTS:]:
        history = history.following(shot)
    return history
