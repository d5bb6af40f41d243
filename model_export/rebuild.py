"""Rebuilds the bundled model: `python -m otio_filmgpt_export.rebuild DATA -o otio_filmgpt/bundled`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import torch

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import PACES_S
from otio_filmgpt.model.folder import BUNDLED, CONVERSATION, Description, Model, Style
from otio_filmgpt.model.profile import Profile, load_profile
from otio_filmgpt_export.corpus.bundled import film_reels, split_tables
from otio_filmgpt_export.corpus.conversations import (
    episodes,
    face_reels,
    film_style,
    heard_roughly,
    timing_reel,
)
from otio_filmgpt_export.corpus.windows import Material
from otio_filmgpt_export.folder import save_model
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.picture.build import build
from otio_filmgpt_export.training import fit

STEPS = 560  # about seven passes over the labelled shots; more, and other films are predicted worse
CONVERSATION_STEPS = 1500
_FILM_SHARE = 0.04  # they hold few cuts, and would be learnt by heart at more


def bundled_corpus(data: Path, profile: Profile, folder: Path) -> list[Material]:
    """`folder` holds the picture tokenizer that reads the films."""
    reader = Model(folder, Description(profile=profile, pace_s=PACES_S["medium"]))
    films = film_reels(data, reader, Reporter(), test=False)
    return [*split_tables(data, profile)[0].materials(), Material(films, _FILM_SHARE)]


def conversation_corpus(data: Path) -> list[Material]:
    """The sitcom with its words and without, and last the films."""
    shows, rng = list(episodes(data, "training")), np.random.default_rng(0)
    rough = [heard_roughly(show, rng) for _ in range(2) for show in shows]
    return [
        Material([timing_reel(each.name, each.talk, each.cuts_s) for each in shows], 0.35),
        Material([timing_reel(each.name, each.talk, each.cuts_s) for each in rough], 0.6),
        Material(list(face_reels(data, "training")), 0.05),
    ]


def train_network(
    profile: Profile, corpus: Sequence[Material], steps: int, folder: Path, style: Style | None = None
) -> None:
    torch.manual_seed(0)
    network, checkpoint = FilmGPT(profile), folder / f"checkpoint-{steps}.safetensors"
    fit(network, corpus, steps, checkpoint=checkpoint)
    save_model(network, folder, PACES_S["medium"], {"steps": steps}, style=style)
    checkpoint.unlink()


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--steps", default=STEPS, show_default=True)
@click.option("--keep-picture", is_flag=True, help="Train FilmGPT only, with the bundled picture tokenizer.")
@click.option("--conversation", is_flag=True, help="Train only the weights for conversation.")
def main(data: Path, output: Path, steps: int, keep_picture: bool, conversation: bool) -> None:
    """Train the picture tokenizer and FilmGPT on DATA. Run it again to go on after a kill."""
    (output / CONVERSATION).mkdir(parents=True, exist_ok=True)
    if not conversation:
        if not keep_picture:
            build(data, output)
        elif not output.samefile(BUNDLED):
            for path in BUNDLED.glob("picture*"):
                shutil.copy(path, output)
        profile = load_profile("compact")
        train_network(profile, bundled_corpus(data, profile, output), steps, output)
    corpus = conversation_corpus(data)
    style = film_style(corpus[-1].reels)
    train_network(load_profile(CONVERSATION), corpus, CONVERSATION_STEPS, output / CONVERSATION, style)


if __name__ == "__main__":
    main()
