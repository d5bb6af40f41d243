"""Reading and writing model folders."""

from pathlib import Path

import yaml
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from otio_filmgpt.core.checksums import check_model_file
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic
from otio_filmgpt.model.folder import DESCRIPTION, GRAPH, WEIGHTS, Description, Model, Style
from otio_filmgpt.model.weights import Weights
from otio_filmgpt_export.graphs import write_network
from otio_filmgpt_export.network import FilmGPT


def load_network(model: Model) -> FilmGPT:
    check_model_file(model.folder / WEIGHTS)
    network = FilmGPT(model.profile)
    try:
        network.load_state_dict(load_file(model.folder / WEIGHTS))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise FilmGPTError(f"cannot load {model.folder / WEIGHTS}: {error}") from error
    return network.eval()


def export_graph(network: FilmGPT, path: Path) -> None:
    with atomic(path) as draft:
        write_network(network, draft)


def save_model(
    network: FilmGPT,
    folder: Path,
    pace_s: float,
    training: dict[str, object],
    weights: Weights | None = None,
    style: Style | None = None,
) -> None:
    """Write FilmGPT's files. The description goes last, since it is what makes the folder a model."""
    with atomic(folder / WEIGHTS) as draft:
        draft.write_bytes(save(network.state_dict()))  # `save_file` makes a file that only its owner can read
    export_graph(network, folder / GRAPH)
    description = Description(
        profile=network.profile, pace_s=pace_s, weights=weights or Weights(), style=style, training=training
    )
    with atomic(folder / DESCRIPTION) as draft:
        settings = description.model_dump(mode="json", exclude={"weights" if style else "style"})
        text = yaml.safe_dump(settings, sort_keys=False, default_flow_style=None)
        draft.write_text(text, encoding="utf-8")
