"""The decoder and the scorer against eager torch. Run it on a quiet machine; it takes about two minutes.

python -m benchmarks.speed.paper
"""

import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TypeVar

import click
import numpy as np
import onnxruntime
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.index import index_file
from otio_filmgpt.footage.source import Source
from otio_filmgpt.model.folder import BUNDLED, Model
from otio_filmgpt.model.profile import Profile, load_profile
from otio_filmgpt.model.scorer import Context
from otio_filmgpt.model.sequence import Inputs, ShotTokens, stack
from otio_filmgpt.search.search import search
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.state import State
from otio_filmgpt_export.attention import window_bias
from otio_filmgpt_export.folder import save_model
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.reference import LiteralDecoder
from tests.support.footage import make_take

T = TypeVar("T")
Row = tuple[str, float, float]

_PACE_S, _SHOTS, _TAKES, _TAKE_S = 3.0, 20, 6, 20  # `assemble` makes 20 shots by default
_CANDIDATES, _CANDIDATE_FRAMES = 2, 24
_TORCH_RUN_TOKENS = 512


def rows() -> list[Row]:
    """The work, our seconds and the baseline's. Loading and exporting are not timed."""
    with tempfile.TemporaryDirectory() as decoding, tempfile.TemporaryDirectory() as scoring:
        return [decoder_row(Path(decoding)), scoring_row(load_profile("paper"), Path(scoring))]


def decoder_row(folder: Path) -> Row:
    """The bundled network's size, with five tokens a step, the printed score and shots of 1 to 10 s."""
    compact = load_profile("compact")
    steps = [[name] for name in compact.layout.features]
    profile = compact.changed(
        layout={"relations": False, "opening": [], "step": steps, "echo_shots": 0},
        decoding={"score": "likelihood", "choice": "greedy", "beam": 8, "anchor_steps": 2},
    )
    for path in BUNDLED.glob("picture*"):
        shutil.copy(path, folder)
    network, model = _untrained(profile, folder)
    take, rng = index_file(make_take(folder / "take.mp4", _TAKE_S, 24), Model()), np.random.default_rng(0)
    codes = rng.integers(3, size=(_TAKES, *take.picture.codes.shape), dtype=np.int16)
    usable = np.zeros_like(take.picture.usable)
    takes = [replace(take, picture=replace(take.picture, codes=own, usable=usable)) for own in codes]
    collection, rate_hz = (
        Collection([(t, [Source(t.info.path)]) for t in takes], model),
        profile.picture.rate_hz,
    )

    def ours() -> list[tuple[int, int, int]]:
        section = Section(rate_hz, 10 * rate_hz, shots=_SHOTS)
        shots = search(State.start(collection, Fraction(rate_hz), _PACE_S), [section]).shots
        return [(takes.index(shot.take), shot.start_frame * rate_hz // 24, shot.frames) for shot in shots]

    model.scorer.start(_PACE_S)
    fast, our_s = _timed(ours)
    literal, literal_s = _timed(
        lambda: LiteralDecoder(network, takes, _PACE_S, rate_hz, 10 * rate_hz).generate(_SHOTS)
    )
    assert len(fast) == _SHOTS and fast == literal, (fast, literal)
    return f"Decoding {_SHOTS} shots, against the literal Algorithm 1", our_s, literal_s


def scoring_row(profile: Profile, folder: Path) -> Row:
    """Every length of each candidate after a full window, which is nearly all of a round's work.

    The window's keys and values are random, and the same on both sides.
    """
    network, model = _untrained(profile, folder)
    spec, scorer, rng = profile.network, model.scorer, np.random.default_rng(0)
    shape = (spec.heads, spec.window, spec.width // spec.heads)
    past = [rng.standard_normal(shape, np.float32) for _ in range(2 * spec.layers)]
    heard = rng.standard_normal((profile.sound.window, profile.sound.width), np.float32)
    cursor = replace(scorer.start(_PACE_S).cursor, tokens=spec.window, shots=10, sound=heard)
    context = Context(cursor, list(map(onnxruntime.OrtValue.ortvalue_from_numpy, past)))
    vocabulary = model.sequencer.vocabulary
    tokens = rng.integers(vocabulary.size, size=(_CANDIDATES, _CANDIDATE_FRAMES, vocabulary.step_length))
    shots = (ShotTokens(np.zeros(0, np.int64), steps, heard[: len(steps)]) for steps in tokens)
    candidates = [model.sequencer.segment(cursor, shot) for shot in shots]
    baseline = _CachedTorch(network, past, len(candidates[0].tokens))

    list(scorer.log_probs(context, candidates[:1]))  # the first run takes its memory from the system
    baseline.log_probs(candidates[0][:8])
    ours, our_s = _timed(lambda: list(scorer.log_probs(context, candidates)))
    theirs, torch_s = _timed(lambda: list(map(baseline.log_probs, candidates)))
    np.testing.assert_allclose(ours, theirs, atol=1e-2)
    return (
        f"Scoring {np.size(tokens):,} tokens at the paper's size, against torch with a cache",
        our_s,
        torch_s,
    )


class _CachedTorch:
    """Eager torch at its best: fused attention, and a cache that is written in place and never copied."""

    def __init__(self, network: FilmGPT, past: list[NDArray[np.float32]], room: int) -> None:
        self.network, self.earlier = network, past[0].shape[1]
        self.cache = [F.pad(torch.from_numpy(part)[None], (0, 0, 0, room)) for part in past]

    @torch.inference_mode()
    def log_probs(self, row: Inputs) -> NDArray[np.float32]:
        network, window, parts = self.network, self.network.profile.network.window, []
        for first in range(0, len(row.tokens), _TORCH_RUN_TOKENS):
            batch = stack([row[first : first + _TORCH_RUN_TOKENS]])
            tokens, cues, clocks, sound_at, sound = map(torch.from_numpy, batch.values())
            x, angle, sound = network.embed(tokens, cues, clocks, sound)
            own = slice(self.earlier + first, self.earlier + first + tokens.shape[1])
            seen = slice(max(0, own.start + 1 - window), own.stop)
            bias = window_bias(torch.arange(own.start, own.stop), torch.arange(seen.start, seen.stop), window)
            for index, layer in enumerate(network.layers):
                x, _, _ = layer(
                    x, angle, partial(self._attend, index, own, seen, bias), sound, sound_at, None
                )
            parts.append(network.logits(x, cues)[0].log_softmax(dim=-1))
        return torch.cat(parts).numpy()

    def _attend(
        self, layer: int, own: slice, seen: slice, bias: Tensor, q: Tensor, k: Tensor, v: Tensor
    ) -> Tensor:
        keys, values = self.cache[2 * layer : 2 * layer + 2]
        keys[:, :, own], values[:, :, own] = k, v
        return F.scaled_dot_product_attention(q, keys[:, :, seen], values[:, :, seen], attn_mask=bias)


def _untrained(profile: Profile, folder: Path) -> tuple[FilmGPT, Model]:
    torch.manual_seed(0)
    save_model(network := FilmGPT(profile).eval(), folder, _PACE_S, {})
    return network, Model(folder, device="cpu")


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


@click.command()
def main() -> None:
    print("| Work | Seconds | Baseline | Times faster |\n|---|---|---|---|")
    for work, our_s, baseline_s in rows():
        print(f"| {work} | {our_s:.2f} | {baseline_s:.1f} | {baseline_s / our_s:.2f} |")


if __name__ == "__main__":
    main()
