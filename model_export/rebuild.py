"""Rebuilds the bundled model: `python -m otio_filmgpt_export.rebuild DATA -o otio_filmgpt/bundled`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import click
import torch

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import PACES_S
from otio_filmgpt.model.folder import BUNDLED, Description, Model
from otio_filmgpt.model.profile import Profile, load_profile
from otio_filmgpt_export.corpus.bundled import film_reels, split_tables
from otio_filmgpt_export.corpus.windows import Material
from otio_filmgpt_export.folder import save_model
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.picture.build import build
from otio_filmgpt_export.training import fit

STEPS = 560  # about seven passes over the labelled shots; more, and other films are predicted worse
_FILM_SHARE = 0.04  # they hold few cuts, and would be learnt by heart at more


def bundled_corpus(data: Path, profile: Profile, folder: Path) -> list[Material]:
    """`folder` holds the picture tokenizer that reads the films."""
    reader = Model(folder, Description(profile=profile, pace_s=PACES_S["medium"]))
    films = film_reels(data, reader, Reporter(), test=False)
    return [*split_tables(data, profile)[0].materials(), Material(films, _FILM_SHARE)]


def train_network(profile: Profile, corpus: Sequence[Material], steps: int, folder: Path) -> None:
    torch.manual_seed(0)
    network, checkpoint = FilmGPT(profile), folder / f"checkpoint-{steps}.safetensors"
    fit(network, corpus, steps, checkpoint=checkpoint)
    save_model(network, folder, PACES_S["medium"], {"steps": steps})
    checkpoint.unlink()


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--steps", default=STEPS, show_default=True)
@click.option("--keep-picture", is_flag=True, help="Train FilmGPT only, with the bundled picture tokenizer.")
def main(data: Path, output: Path, steps: int, keep_picture: bool) -> None:
    """Train the picture tokenizer and FilmGPT on DATA. Run it again to go on after a kill."""
    output.mkdir(parents=True, exist_ok=True)
    if not keep_picture:
        build(data, output)
    elif not output.samefile(BUNDLED):
        for path in BUNDLED.glob("picture*"):
            shutil.copy(path, output)
    profile = load_profile("compact")
    train_network(profile, bundled_corpus(data, profile, output), steps, output)


if __name__ == "__main__":
    main()
