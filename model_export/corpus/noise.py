"""Making a table's shots look like the pixel tokenizer's reading of footage at any pace."""

from dataclasses import replace

import numpy as np

from otio_filmgpt.profile import LayoutSpec
from otio_filmgpt.tokens.interface import UNKNOWN
from otio_filmgpt_export.corpus.reel import Reel

_ERROR_RATES = {"size": 0.35, "content": 0.2, "camera": 0.2, "motion": 0.3, "light": 0.15}
_ORDERED = ("size", "motion")  # these are misread as a neighbouring class
_FLICKER_RATE = 0.04  # the chance at each step that an ordered feature's reading changes
_MISSED_PLACE_RATE = 0.1
_PACE_RANGE_S = (0.8, 9.0)


def misread(reel: Reel, layout: LayoutSpec, rng: np.random.Generator) -> Reel:
    codes, related = reel.codes.copy(), reel.related.copy()
    # A set-up is misread the same way each time that it returns.
    setup = np.arange(len(reel))
    for shot, lags in enumerate(related[..., 1] == 1):
        if lags[1:shot].any():
            setup[shot] = setup[shot - 2 - lags[1:shot].argmax()]
    by_step = setup.repeat(np.diff(reel.starts))
    for column, (name, values) in enumerate(layout.features.items()):
        count = len(values) if isinstance(values, list) else values
        wrong = rng.random(len(reel)) < _ERROR_RATES[name]
        if name in _ORDERED:
            spell = np.cumsum(rng.random(len(codes)) < _FLICKER_RATE)
            flicker = rng.choice([-1, 0, 1], spell[-1] + 1, p=[0.1, 0.8, 0.1])[spell]
            shift = (wrong * rng.choice([-1, 1], len(reel)))[by_step] + flicker
            read = np.clip(codes[:, column] + shift, 0, count - 1)
        else:
            read = np.where(wrong[by_step], rng.integers(count, size=len(reel))[by_step], codes[:, column])
        codes[:, column] = np.where(codes[:, column] == UNKNOWN, UNKNOWN, read)
    missed = (
        (rng.random(related.shape[:2]) < _MISSED_PLACE_RATE) & (related[..., 0] == 1) & (related[..., 1] != 1)
    )
    related[missed, 0] = 0
    return replace(reel, codes=codes, related=related)


def partly_unrelated(reel: Reel, rng: np.random.Generator) -> Reel:
    """With the relations of some shots unknown, as they are beside a timeline's offline clips."""
    related = reel.related.copy()
    related[rng.random(len(reel)) < rng.random()] = UNKNOWN
    return replace(reel, related=related)


def stretched(reel: Reel, rate_hz: int, rng: np.random.Generator) -> Reel:
    """The same shots, at another pace, since few films are as fast or slow as users may ask."""
    lengths = np.diff(reel.starts)
    pace_s = np.exp(rng.uniform(*np.log(_PACE_RANGE_S)))
    exact = (lengths + rng.uniform(-0.5, 0.5, len(lengths))) * pace_s * rate_hz / np.median(lengths)
    new = np.maximum(1, np.rint(exact)).astype(np.int64)
    steps = np.concatenate(
        [s + np.arange(n) * old // n for s, old, n in zip(reel.starts, lengths, new, strict=False)]
    )
    return replace(
        reel, codes=reel.codes[steps], sound=reel.sound[steps], starts=np.concatenate([[0], np.cumsum(new)])
    )
