"""TransNet V2 (Souček and Lokoč, 2020), a cut detector, run straight from its checkpoint's tensors."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from otio_filmgpt.core.errors import FilmGPTError

Weights = dict[str, Tensor]
_SIZE_PX = (27, 48)
_MARGIN, _STRIDE = 25, 50  # frames: each pass judges 50, and sees 25 more on either side
_REACH = 50  # frames on either side that a frame is compared with


def transnet_cuts(frames: Iterable[NDArray[np.uint8]], weights_file: Path) -> list[int]:
    """The first frame of each shot but the first. A dissolve is cut in its middle."""
    weights = load_weights(weights_file)
    small = (
        F.interpolate(torch.from_numpy(f).permute(2, 0, 1)[None].float(), _SIZE_PX, mode="area")
        for f in frames
    )
    closing = [
        shot_end_logits(weights, clip)[_MARGIN : _MARGIN + count].cpu() > 0 for clip, count in _clips(small)
    ]
    # The last frame closes a shot too, but no shot follows it.
    edges = np.flatnonzero(np.diff(torch.cat(closing)[:-1].numpy(), prepend=False, append=False))
    return [(start + end + 1) // 2 for start, end in edges.reshape(-1, 2).tolist()]


def load_weights(path: Path) -> Weights:
    """Read safetensors, or a PyTorch file with the loader that builds only tensors and runs no code."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        if path.suffix == ".safetensors":
            weights = load_file(path, device)
        else:
            weights = torch.load(path, device, weights_only=True)
        shot_end_logits(weights, torch.zeros(2, 3, *_SIZE_PX))
    except pickle.UnpicklingError as error:
        raise FilmGPTError(f"{path} holds something other than tensors, so it was not loaded") from error
    except (OSError, EOFError, SafetensorError, RuntimeError, LookupError, TypeError) as error:
        raise FilmGPTError(f"{path} does not hold TransNet V2's weights for PyTorch: {error!r}") from error
    return weights


@torch.no_grad()
def shot_end_logits(weights: Weights, clip: Tensor) -> Tensor:
    """Log-odds [T] that each frame of `clip` [T, 3, 27, 48], from 0 to 255, is the last of a shot."""

    def dense(name: str, x: Tensor) -> Tensor:
        return F.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    clip = clip.to(weights["fc1.weight"].device)
    x, summaries = clip.transpose(0, 1)[None] / 255, []  # [1, channels, T, height, width]
    for stage in range(3):
        first = _cell(weights, f"SDDCNN.{stage}.DDCNN.0", x).relu()
        x = F.avg_pool3d(first + _cell(weights, f"SDDCNN.{stage}.DDCNN.1", first).relu(), (1, 2, 2))
        summaries.append(x[0].mean(dim=(2, 3)).T)
    learned = dense("frame_sim_layer.projection", torch.cat(summaries, dim=1))
    red, green, blue = (clip.long() // 32).flatten(2).unbind(1)
    colours = torch.stack([bins.bincount(minlength=512) for bins in 64 * red + 8 * green + blue]).float()
    features = [
        dense("color_hist_layer.fc", _likeness(colours)).relu(),
        dense("frame_sim_layer.fc", _likeness(learned)).relu(),
        x[0].permute(1, 2, 3, 0).flatten(1),
    ]
    return dense("cls_layer1", dense("fc1", torch.cat(features, dim=1)).relu())[:, 0]


def _cell(weights: Weights, name: str, x: Tensor) -> Tensor:
    """Four convolutions over space and then time, each with its own gap between frames."""
    branches = []
    for gap in (1, 2, 4, 8):
        space, time = (weights[f"{name}.Conv3D_{gap}.layers.{layer}.weight"] for layer in (0, 1))
        flat = F.conv3d(x, space, padding=(0, 1, 1))
        branches.append(F.conv3d(flat, time, padding=(gap, 0, 0), dilation=(gap, 1, 1)))
    mean, variance, scale, shift = (
        weights[f"{name}.bn.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
    )
    return F.batch_norm(torch.cat(branches, dim=1), mean, variance, scale, shift, eps=1e-3)


def _likeness(vectors: Tensor) -> Tensor:
    """[T, 101]: each frame's cosine with its neighbours, and 0 past the clip's ends."""
    unit = F.normalize(vectors, dim=1)
    cosines = F.pad(unit @ unit.T, (_REACH, _REACH))
    return cosines.unfold(1, 2 * _REACH + 1, 1).diagonal().T


def _clips(frames: Iterator[Tensor]) -> Iterator[tuple[Tensor, int]]:
    """Overlapping clips, padded with the first and last frames, and how many frames each one judges."""
    held = [next(frames)] * (_MARGIN + 1)
    length = _STRIDE + 2 * _MARGIN
    while len(held := held + list(islice(frames, length - len(held)))) > _MARGIN:
        clip = list(islice(chain(held, repeat(held[-1])), length))
        yield torch.cat(clip).round(), min(len(held) - _MARGIN, _STRIDE)
        held = held[_STRIDE:]
