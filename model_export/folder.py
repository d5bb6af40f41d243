"""Reading and writing model folders."""

from pathlib import Path

import numpy as np
import torch
import yaml
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.files import atomic
from otio_filmgpt.model import DESCRIPTION, GRAPH, WEIGHTS, Description, Model
from otio_filmgpt.tokens.sequence import Sequencer, ShotTokens, stack
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.onnx_graph import write_graph


class _Continued(torch.nn.Module):
    def __init__(self, network: FilmGPT) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, tokens: Tensor, cues: Tensor, clocks: Tensor, sound_at: Tensor, sound: Tensor, past: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.network.continued(tokens, cues, clocks, sound_at, sound, past)


def load_network(model: Model) -> FilmGPT:
    network = FilmGPT(model.profile)
    try:
        network.load_state_dict(load_file(model.folder / WEIGHTS))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise FilmGPTError(f"cannot load {model.folder / WEIGHTS}: {error}") from error
    return network.eval()


def export_graph(network: FilmGPT, path: Path) -> None:
    profile, spec = network.profile, network.profile.network
    sequencer = Sequencer(profile)
    vocabulary, steps = sequencer.vocabulary, 3
    shot = ShotTokens(
        vocabulary.first[: vocabulary.opening_length],
        np.full((steps, vocabulary.step_length), vocabulary.first[-1]),
        np.zeros((steps, profile.sound.width), np.float32),
    )
    rows = [sequencer.segment(sequencer.start(None), shot)] * 2
    example = {name: torch.from_numpy(array) for name, array in stack(rows).items()}
    example["past"] = torch.zeros(5, spec.layers, 2, spec.heads, spec.width // spec.heads)
    axes = dict.fromkeys(example, ("rows", "tokens")) | {"sound": ("rows", "vectors"), "past": ("earlier",)}
    with atomic(path) as draft:
        write_graph(_Continued(network), example, axes, ["log_probs", "present"], draft)


def save_model(network: FilmGPT, folder: Path, pace_s: float, training: dict[str, object]) -> None:
    """Write FilmGPT's files. The description goes last, since it is what makes the folder a model."""
    with atomic(folder / WEIGHTS) as draft:
        draft.write_bytes(save(network.state_dict()))  # `save_file` makes a file that only its owner can read
    export_graph(network, folder / GRAPH)
    description = Description(profile=network.profile, pace_s=pace_s, training=training)
    with atomic(folder / DESCRIPTION) as draft:
        text = yaml.safe_dump(description.model_dump(mode="json"), sort_keys=False, default_flow_style=None)
        draft.write_text(text, encoding="utf-8")
