"""The evaluate command."""

from typing import Literal, Self

from pydantic import model_validator

from otio_filmgpt.cli.model_commands import train_extra
from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath, Rate
from otio_filmgpt.model.folder import Model

Part = Literal["tables", "lengths", "films", "stringouts", "next-shot", "words", "conversation", "picture"]


class Evaluate(Options):
    """Measure a model: three-shot ordering, shot length and next shot size, each beside a baseline.

    Give films, timelines or shot tables that the model has not trained on.
    """

    arguments = ("sources",)
    sources: list[AbsolutePath] = option([], "Finished films, timelines or shot tables.", "FILM_OR_TIMELINE")
    data: AbsolutePath | None = option(
        None, "Instead, give the model card's figures from its data folder.", "DIR"
    )
    only: list[Part] = option([], "With --data, measure just this.")
    model: AbsolutePath | None = option(None, "A model folder to measure instead of the bundled one.", "DIR")
    rate: Rate | None = option(None, "The frame rate of any EDL that is read.", "FPS")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.sources) == bool(self.data):
            raise ValueError("give films, timelines or shot tables to measure on, or else --data")
        return self

    def run(self, reporter: Reporter | None = None) -> dict[str, object]:
        model, reporter = Model(self.model), reporter or Reporter()
        with train_extra():
            from otio_filmgpt_export.corpus.sources import reels_from
            from otio_filmgpt_export.encoders.convert import convert_encoders
            from otio_filmgpt_export.evaluation.suite import held_out, on_reels

            convert_encoders(model.profile, reporter)
            if self.data:
                return held_out(model, self.data, self.only, reporter)
            return on_reels(model, reels_from(self.sources, model, self.rate, reporter))
