"""The options of every job that times its own shots, and the section that they describe."""

import math
from typing import Literal, Self

from pydantic import model_validator

from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.values import Pace, Seconds
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.constraints import no_clipped_word, no_jump_cut
from otio_filmgpt.search.lengths import pace
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.slot import Judge
from otio_filmgpt.search.state import State
from otio_filmgpt.search.terms import footage_terms, scene, variety

_PAPER_LONGEST_S = 10


class PaceOptions(Options):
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

    def shot_s(self, model: Model) -> float:
        """About how long a shot will last."""
        return max(self.pace or model.description.pace_s, self.min_shot or 0)


def usual_section(
    state: State, options: PaceOptions | None = None, *, cuts_sound: bool = True, temperature: float = 1.0
) -> Section:
    """With the rules that most jobs share, and with limits on a shot that suit the pace unless given."""
    options, spec = options or PaceOptions(), state.collection.model.profile.decoding
    shortest_s = options.min_shot or min(1.0, state.pace_s / 2.5, options.max_shot or math.inf)
    longest_s = options.max_shot or max(_PAPER_LONGEST_S, 3 * state.pace_s, 2 * shortest_s)
    shortest = max(1, math.ceil(shortest_s * state.rate - 1e-6))
    terms: tuple[Judge, ...] = (*footage_terms(state.collection), scene, variety, pace)
    return Section(
        shortest,
        max(shortest, math.floor(longest_s * state.rate + 1e-6)),
        constraints=(no_clipped_word, no_jump_cut) if cuts_sound else (no_jump_cut,),
        terms=terms if spec.score == "terms" else (),
        temperature=temperature * ((options.choice or spec.choice) == "sample"),
    )
