"""Making a table's shots look like the pixel tokenizer's reading of footage at any pace."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.model.profile import LayoutSpec
from otio_filmgpt_export.corpus.reel import Reel

# About as often as the picture tokenizer errs, allowing that a code drawn at random can be the right one.
# Camera and motion have no real labels to measure it on.
_ERROR_RATES = {"size": 0.54, "content": 0.5, "camera": 0.2, "motion": 0.3, "light": 0.5}
_ORDERED = ("size", "motion")  # these are misread as a neighbouring class
_FLICKER_RATE = 0.04  # the chance at each step that an ordered feature's reading changes
MISSED_PLACE_RATE = 0.35
_PACE_RANGE_S = (0.8, 9.0)


def misread(reel: Reel, layout: LayoutSpec, rng: np.random.Generator) -> Reel:
    codes, related = reel.codes.copy(), reel.related.copy()
    places, setups = (_first_alike(reel, kind).repeat(np.diff(reel.starts)) for kind in range(2))
    for column, (name, values) in enumerate(layout.features.items()):
        count = len(values) if isinstance(values, list) else values
        # A set-up is misread the same way each time that it returns, and so is the light of a whole place.
        by_step = places if name == "light" else setups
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
        (rng.random(related.shape[:2]) < MISSED_PLACE_RATE) & (related[..., 0] == 1) & (related[..., 1] != 1)
    )
    related[missed, 0] = 0
    return replace(reel, codes=codes, related=related)


def _first_alike(reel: Reel, kind: int) -> NDArray[np.int64]:
    """For each shot, the first of its place (kind 0) or set-up (1). Neighbours never share a set-up."""
    first = np.arange(len(reel))
    for shot, lags in enumerate(reel.related[..., kind] == 1):
        if lags[kind:shot].any():
            first[shot] = first[shot - 1 - kind - lags[kind:shot].argmax()]
    return first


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
