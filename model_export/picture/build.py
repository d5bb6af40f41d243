"""Rebuilds the picture tokenizer's files from the footage."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click
import cv2
import numpy as np
import torch
from tqdm import trange

from otio_filmgpt.analysis.picture.compact import FRAME_GRAPH, SETTINGS
from otio_filmgpt.core.files import atomic
from otio_filmgpt.core.runtime import open_session
from otio_filmgpt_export.picture import framing, look
from otio_filmgpt_export.picture.backbone import Backbone
from otio_filmgpt_export.picture.chance import pick
from otio_filmgpt_export.picture.clips import make_clip
from otio_filmgpt_export.picture.export import FrameNetwork, export_frame_network, export_usable
from otio_filmgpt_export.picture.fitting import fit
from otio_filmgpt_export.picture.footage import DEVELOPMENT, STEP_RATE_HZ, Sampler, takes
from otio_filmgpt_export.picture.slate_head import card_examples, train_slate
from otio_filmgpt_export.picture.stills import StillMaker
from otio_filmgpt_export.picture.usable import train_usable

# Chosen on shoots that the projections had not seen: about 3% of unrelated pairs pass for one place, and
# the set-up's limits lie between other angles of a place and one set-up on another day.
COSINES = {"place_cosine": 0.42, "setup_cosine": 0.72, "setup_place_cosine": 0.62}


@dataclass(frozen=True)
class Effort:
    clips: int = 3100
    usable_steps: int = 5000
    still_batches: int = 600
    framing_steps: int = 2400
    cards: int = 15000
    look_groups: int = 1200


FULL = Effort()


@contextmanager
def _one_thread() -> Iterator[None]:
    """So that the result does not depend on how many cores there are."""
    threads = torch.get_num_threads()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def build(data: Path, out: Path, effort: Effort = FULL, splits: tuple[str, ...] = DEVELOPMENT) -> None:
    """Write the `picture*.*` files into `out`. The usable head comes last, since it reads the others."""
    export_frame_network(build_frame_network(data, effort, splits), out)
    with atomic(out / SETTINGS) as draft:
        draft.write_text(json.dumps({"rate_hz": STEP_RATE_HZ, **COSINES}) + "\n")
    build_slate_head(data, out, effort, splits)
    build_usable(data, out, effort, splits)


@_one_thread()
def build_slate_head(
    data: Path, folder: Path, effort: Effort = FULL, splits: tuple[str, ...] = DEVELOPMENT
) -> None:
    graph, rng = folder / FRAME_GRAPH, _seeded(3)
    train_slate(rng, *card_examples(rng, StillMaker(takes(data, splits)), graph, effort.cards), graph)


@_one_thread()
def build_usable(
    data: Path, folder: Path, effort: Effort = FULL, splits: tuple[str, ...] = DEVELOPMENT
) -> None:
    sampler, graph = Sampler(takes(data, splits)), open_session(folder / FRAME_GRAPH)
    numbers = trange(effort.clips, desc="Made takes", disable=None)
    clips = [make_clip(np.random.default_rng([1, number]), sampler, graph) for number in numbers]
    export_usable(train_usable(_seeded(1), clips, effort.usable_steps), folder)


@_one_thread()
def build_frame_network(data: Path, effort: Effort, splits: tuple[str, ...]) -> FrameNetwork:
    rng, maker, backbone = _seeded(2), StillMaker(takes(data, splits)), Backbone()
    counted = trange(effort.still_batches, desc="Stills", disable=None)
    batches = [framing.make_batch(rng, maker, backbone) for _ in counted]
    heads = framing.FramingHeads()
    fit(heads, lambda: framing.loss(heads, pick(rng, batches)), effort.framing_steps, 0.003, decay=0.05)
    place = look.train_place(rng, maker, backbone, effort.look_groups)
    return FrameNetwork(backbone, heads, place, look.train_setup(rng, maker, backbone, effort.look_groups))


def _seeded(seed: int) -> np.random.Generator:
    torch.manual_seed(seed)
    return np.random.default_rng(seed)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path, folder: Path) -> None:
    """Train the slate head and the usable head of the model in FOLDER. The others stay as they are."""
    build_slate_head(data, folder)
    build_usable(data, folder)


if __name__ == "__main__":
    main()
