"""Training batches: windows drawn from reels. A batch depends only on its seed, so runs can resume."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.model.sequence import Inputs, Sequencer, ShotTokens, stack
from otio_filmgpt.model.vocabulary import END
from otio_filmgpt_export.corpus.noise import misread, partly_unrelated, stretched
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.loss import PADDING

_STRETCHED_SHARE = 0.6
_NOISY_SHARE = 0.5
_OFFLINE_SHARE = 0.15
_WARM_SHOTS = (0, 15, 60, 60)
_SCENE_START_SHARE = 0.15  # edits start from nothing, so some windows should start where scenes do


@dataclass(frozen=True)
class Material:
    """Reels of one kind, and the share of windows that come from them."""

    reels: Sequence[Reel]
    share: float = 1.0
    labelled: bool = False  # codes from a table, cleaner than the pixel tokenizer's


def draw_batch(sequencer: Sequencer, corpus: Sequence[Material], seed: Sequence[int]) -> dict[str, NDArray]:
    """The network's inputs and their `targets`."""
    rng = np.random.default_rng(seed)
    shares = np.array([material.share for material in corpus])
    kinds = rng.choice(len(corpus), sequencer.profile.training.batch, p=shares / shares.sum())
    return batch_of([_draw_window(sequencer, corpus[kind], rng) for kind in kinds])


def batch_of(windows: Sequence[tuple[Inputs, NDArray[np.int64]]]) -> dict[str, NDArray]:
    batch = stack([inputs for inputs, _ in windows])
    batch["targets"] = np.full(batch["tokens"].shape, PADDING)
    for row, (_, targets) in zip(batch["targets"], windows, strict=True):
        row[: len(targets)] = targets
    return batch


def window(
    sequencer: Sequencer, shots: list[ShotTokens], pace_s: float | None, ends: bool, warm: int = 0
) -> tuple[Inputs, NDArray[np.int64]]:
    """Inputs and targets for up to one context of `shots`. With `ends`, END follows their last cut.

    The first `warm` shots only set the cues, which reach further back than a context does.
    """
    marked = sequencer.profile.layout.mark_cuts
    cursor = reduce(sequencer.advance, shots[:warm], sequencer.start(pace_s))
    # A further shot is added only for the sake of the cut that leads it.
    inputs = sequencer.sequence(cursor, [*shots[warm:], shots[-1]])
    whole = len(inputs.tokens) - shots[-1].opening.size - shots[-1].steps.size
    targets = np.append(inputs.tokens[1:whole], END)
    count = min(whole if ends and marked else whole - 1, sequencer.profile.training.context)
    return inputs[:count], targets[:count]


def excerpt(sequencer: Sequencer, reel: Reel, first: int, warm: int = 0) -> Reel:
    """The shots from `first` on that fill one context, after the `warm` before them, in memory."""
    vocabulary, profile = sequencer.vocabulary, sequencer.profile
    context = profile.training.context
    starts = np.asarray(reel.starts[first : first + context + 1])
    tokens = np.cumsum(np.diff(starts) * vocabulary.step_length + vocabulary.opening_length + 1)
    count = min(int(np.searchsorted(tokens, context)) + 1, len(tokens))
    # The last shot may run far past the context. One step past is enough to keep its cut out.
    starts = np.minimum(starts[: count + 1], starts[0] + context // vocabulary.step_length + 1)
    starts = np.concatenate([reel.starts[first - warm : first], starts])
    steps = np.arange(starts[0], starts[-1])
    stride = profile.picture.rate_hz // profile.sound.rate_hz
    sound = sequencer.sound_by_step(reel.sound, steps[::stride])
    return Reel(
        reel.film,
        np.array(reel.codes[steps]),
        starts - starts[0],
        sound,
        np.array(reel.related[first - warm : first + count]),
    )


def _draw_window(
    sequencer: Sequencer, material: Material, rng: np.random.Generator
) -> tuple[Inputs, NDArray[np.int64]]:
    profile = sequencer.profile
    sizes = np.array([len(reel) for reel in material.reels])
    reel = material.reels[rng.choice(len(sizes), p=sizes / sizes.sum())]
    if len(reel.scenes) and rng.random() < _SCENE_START_SHARE:
        first, warm = int(rng.choice(reel.scenes)), 0
    else:
        # Drawing from before the start shows a reel's first shots as often as its last.
        lead = min(len(reel), 20)
        first = max(0, int(rng.integers(-lead // 2, len(reel) - lead // 2)))
        warm = min(first, int(rng.choice(_WARM_SHOTS))) if profile.layout.echo_shots else 0
    part = excerpt(sequencer, reel, first, warm)
    ends = first - warm + len(part) == len(reel)
    paced = rng.random() >= profile.training.pace_dropout
    if material.labelled:
        if paced and rng.random() < _STRETCHED_SHARE:
            part = stretched(part, profile.picture.rate_hz, rng)
        if rng.random() < _NOISY_SHARE and (part.codes != UNKNOWN).any():
            part = misread(part, profile.layout, rng)
    if rng.random() < _OFFLINE_SHARE:
        part = partly_unrelated(part, rng)
    if rng.random() < profile.training.sound_dropout:
        part = replace(part, sound=part.sound[:0])
    pace_s = (
        float(np.median(np.diff(part.starts)[max(0, warm - 5) :])) / profile.picture.rate_hz
        if paced
        else None
    )
    return window(sequencer, part.shots(sequencer, range(len(part))), pace_s, ends, warm)
