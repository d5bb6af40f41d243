"""The part of `filmgpt train` that learns a show's style from its multi-camera timelines."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.model.folder import Model, Style
from otio_filmgpt_export.corpus.shelf import Shelved
from otio_filmgpt_export.corpus.shows import Show, read_show, style_of
from otio_filmgpt_export.corpus.sources import each_timeline
from otio_filmgpt_export.corpus.split import hold_out
from otio_filmgpt_export.folder import load_network, save_model
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.training import fit, held_out_loss

if TYPE_CHECKING:
    from otio_filmgpt.cli.model_commands import Train

FEWEST_SHOTS = 40  # a share measured on fewer may well be 15 points out
_TUNING = {"learning_rate": 0.0008, "weight_decay": 0.0, "batch": 8}
_SHOTS_A_STEP, _STEPS = 6, (40, 400)


@dataclass(frozen=True)
class Taught:
    network: FilmGPT
    style: Style
    record: dict[str, object]

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        save_model(self.network, folder, self.style.pace_s or 1, self.record, style=self.style)


def learn_style(job: "Train", model: Model, reporter: Reporter) -> Taught | None:
    shows = _shows(job, model, reporter)
    shots = sum(len(show.shots) for show in shows)
    if shots < FEWEST_SHOTS:
        if shows:
            reporter.warn(
                f"the multi-camera timelines hold {shots} shots, too few to learn a show's style from. "
                f"Give at least {FEWEST_SHOTS}"
            )
        return None
    network = load_network(model.conversation)
    profile, style = network.profile, style_of(shows)
    split = hold_out([Shelved(reel, False) for show in shows for reel in show.reels()], job.hold_out, profile)
    losses = [held_out_loss(network, split.held)] if split.held else []
    network.profile = profile.changed(training=dict(_TUNING))
    fit(
        network,
        split.materials(),
        min(max(shots // _SHOTS_A_STEP, _STEPS[0]), _STEPS[1]),
        seed=job.seed,
        alone=True,
    )
    network.profile = profile
    losses += [held_out_loss(network, split.held)] if split.held else []
    measured = {
        name: round(loss, 4) for name, loss in zip(("loss_before", "loss_after"), losses, strict=False)
    }
    return Taught(network, style, {"shows": len(shows), "shots": shots, **style.model_dump(), **measured})


def _shows(job: "Train", model: Model, reporter: Reporter) -> Sequence[Show]:
    shows = []
    for path, timeline in each_timeline(job.sources, job.rate):
        try:
            shows.append(read_show(path, timeline, model, reporter))
        except FilmGPTError as error:
            reporter.warn(f"{path} teaches nothing of how talk is cut: {error}")
    return [show for show in shows if show]
