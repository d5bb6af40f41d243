"""FilmGPT as the ONNX graphs that `otio_filmgpt.model.graphs` runs."""

from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from otio_filmgpt.model.graphs import cache_names, is_large
from otio_filmgpt.model.sequence import Sequencer, ShotTokens, stack
from otio_filmgpt_export.attention import fused_attention, plain_attention, window_bias
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.onnx_graph import write_graph

_EXAMPLE_PAST = 5


class _Joined(torch.nn.Module):
    def __init__(self, network: FilmGPT) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.continued(*inputs)


class Layered(torch.nn.Module):
    """The rows are laid end to end after the past, and a mask keeps each from seeing the others."""

    def __init__(self, network: FilmGPT, fused: bool) -> None:
        super().__init__()
        self.network, self._attention = network, fused_attention if fused else plain_attention

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """A batch and its past [heads, tokens, head width] to log-probabilities and the next past."""
        tokens, cues, clocks, sound_at, sound, *past = inputs
        network, window, dtype = self.network, self.network.profile.network.window, past[0].dtype
        past = [part[:, -window:] for part in past]  # trimming the outputs would keep two copies of each
        (rows, length), earlier = tokens.shape, past[0].shape[1]
        x, angle, sound = network.embed(tokens, cues := cues.to(dtype), clocks, sound.to(dtype))
        at, row = torch.arange(length).repeat(rows), torch.arange(rows)[:, None].expand(-1, length).flatten()
        own = torch.where(row[:, None] == row, window_bias(at, at, window), -torch.inf)
        bias = torch.cat([window_bias(at + earlier, torch.arange(earlier), window), own], dim=1).to(dtype)
        present: list[Tensor] = []

        def attend(q: Tensor, k: Tensor, v: Tensor, layer: int) -> Tensor:
            q, k, v = (part.transpose(0, 1).flatten(1, 2) for part in (q, k, v))  # [H, B * T, D]
            k, v = torch.cat([past[2 * layer], k], dim=1), torch.cat([past[2 * layer + 1], v], dim=1)
            present.extend((k, v))
            return self._attention(q, k, v, bias).unflatten(1, (rows, length)).transpose(0, 1)

        for index, layer in enumerate(network.layers):
            x, _, _ = layer(x, angle, partial(attend, layer=index), sound, sound_at, None)
        return network.logits(x, cues).float().log_softmax(dim=-1), *present


def write_network(network: FilmGPT, path: Path, half: bool = False) -> None:
    """With `half`, in half precision and of standard operators only, whatever the network's size."""
    spec, example = network.profile.network, _example(Sequencer(network.profile))
    axes = dict.fromkeys(example, ("rows", "tokens")) | {"sound": ("rows", "vectors")}
    head_width = spec.width // spec.heads
    if not (half or is_large(network.profile)):
        example["past"] = torch.zeros(_EXAMPLE_PAST, spec.layers, 2, spec.heads, head_width)
        write_graph(_Joined(network), example, axes | {"past": ("earlier",)}, ["log_probs", "present"], path)
        return
    names, network = cache_names(spec), deepcopy(network).half() if half else network
    example |= {name: network.head.weight.new_zeros(spec.heads, _EXAMPLE_PAST, head_width) for name in names}
    write_graph(
        Layered(network, fused=not half),
        example,
        axes | dict.fromkeys(names, (None, "earlier")),
        ["log_probs", *(f"next_{name}" for name in names)],
        path,
    )


def _example(sequencer: Sequencer) -> dict[str, Tensor]:
    vocabulary, steps = sequencer.vocabulary, 3
    shot = ShotTokens(
        vocabulary.first[: vocabulary.opening_length],
        np.full((steps, vocabulary.step_length), vocabulary.first[-1]),
        np.zeros((steps, sequencer.profile.sound.width), np.float32),
    )
    rows = [sequencer.segment(sequencer.start(None), shot)] * 2
    return {name: torch.from_numpy(array) for name, array in stack(rows).items()}
