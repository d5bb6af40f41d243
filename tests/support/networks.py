"""Small untrained networks, and random shots for them."""

import shutil

import numpy as np
import torch

from otio_filmgpt.model.folder import BUNDLED, Model
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt_export.folder import save_model
from otio_filmgpt_export.network import FilmGPT


def random_network(profile, seed=0):
    """Weights large enough that every input moves the output."""
    torch.manual_seed(seed)
    network = FilmGPT(profile).eval()
    with torch.no_grad():
        for weights in network.parameters():
            weights += 0.2 * torch.randn_like(weights)
    return network


def exported(network, folder):
    for path in BUNDLED.glob("picture*"):
        shutil.copy(path, folder)
    save_model(network, folder, 3.0, {})
    return Model(folder)


def random_shots(sequencer, lengths, seed=0):
    rng, vocabulary = np.random.default_rng(seed), sequencer.vocabulary
    slots = vocabulary.opening_length
    return [
        ShotTokens(
            rng.integers(vocabulary.first[:slots], vocabulary.unknown[:slots] + 1),
            rng.integers(vocabulary.first[-1], vocabulary.unknown[-1], (steps, vocabulary.step_length)),
            rng.normal(size=(steps, sequencer.profile.sound.width)).astype(np.float32),
        )
        for steps in lengths
    ]
