"""A take's key frames: a vector for each new picture, and for each step the one that stands for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from otio_filmgpt.analysis.text.encoder import Arrays, Encoder
from otio_filmgpt.core.arrays import nearest
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.cache import key_of as recording_key
from otio_filmgpt.footage.take import Take
from otio_filmgpt.footage.verified import around_damage
from otio_filmgpt.footage.workers import outcomes
from otio_filmgpt.media.frames import keyframe_numbers, read_frames, sample_frames, sample_numbers

_VERSION = 2  # raise it when key frames are chosen otherwise
_CELLS = (16, 16)
_CHANGED_LEVELS = 24  # a cell has changed if one of its colours moved this far
_CHANGED_SHARE = 0.05  # and a picture if this share of its cells has
_FIRST_KEY_S = 0.5  # a camera's first frames are often its worst
_KEY_SPACING_S = 2.0  # the most that a moving picture costs
_REMEMBERED_KEYS = 64  # a picture that comes back within so many keys is not embedded again


@dataclass(frozen=True)
class Keyframes:
    vectors: NDArray[np.float16]  # [keys, width]
    key_of: NDArray[np.int64]  # [steps]


def keyframes(
    takes: Sequence[Take], rate_hz: int, encoder: Encoder, reporter: Reporter, *, glanced: bool = False
) -> list[Keyframes]:
    """The key frames of each take. Those that are not cached are decoded and embedded.

    Footage that is only `glanced` at is looked at as often as a moving picture gets a key, and no oftener.
    """
    version, embedded = ((_VERSION, "glanced"), _glanced) if glanced else (_VERSION, _embedded)
    keys = {
        take: (version, recording_key(replace(take.info, separate=())), rate_hz, *take.info.damaged)
        for take in takes
    }

    def work(take: Take, advance: Advance) -> Arrays:
        def embed() -> Arrays:
            advance(0)
            return embedded(take, rate_hz, encoder, advance)

        return encoder.cached(keys[take], embed)

    found = outcomes("Looking through", {take: float(take.info.duration_s) for take in takes}, work, reporter)
    frames = []
    for take in takes:
        if isinstance(arrays := found[take], MediaError):
            raise arrays
        frames.append(Keyframes(**arrays))
    return frames


def _embedded(take: Take, rate_hz: int, encoder: Encoder, advance: Advance) -> Arrays:
    """One pass, which holds no frame but the present one."""
    vectors: list[NDArray[np.float32]] = []
    key_cells: list[NDArray[np.int16]] = []
    key_of = np.zeros(len(take.picture.usable), np.int64)
    waiting: dict[int, NDArray[np.int16]] = {}  # steps since the last key, which the next may suit better
    due, last = min(_FIRST_KEY_S * rate_hz, len(key_of) // 2), len(key_of) - 1
    for step, frame in enumerate(sample_frames(take.info, rate_hz, encoder.settings.side_px)):
        cells = _cells(frame)
        forgotten = max(0, len(key_cells) - _REMEMBERED_KEYS)
        changes = _changed_shares(key_cells[forgotten:], cells)
        # A take that ends on a new picture would otherwise have that picture go unseen.
        is_due = step >= due or (step == last and len(waiting) >= rate_hz)
        if changes.min(initial=1) <= _CHANGED_SHARE:
            key_of[step] = forgotten + changes.argmin()
        elif is_due:
            vectors.append(encoder.picture(frame))
            key_cells.append(cells)
            for earlier, its_cells in waiting.items():
                errors = [np.abs(key - its_cells).mean() for key in key_cells[-2:]]
                key_of[earlier] = len(key_cells) - len(errors) + np.argmin(errors)
            key_of[step], due, waiting = len(key_cells) - 1, step + _KEY_SPACING_S * rate_hz, {}
        else:
            key_of[step], waiting[step] = len(key_cells) - 1, cells
        advance(1 / len(key_of))
    return {"vectors": np.array(vectors, np.float16), "key_of": key_of}


def _glanced(take: Take, rate_hz: int, encoder: Encoder, advance: Advance) -> Arrays:
    steps = sample_numbers(take.info, rate_hz)

    def read(info: MediaInfo) -> Arrays:
        vectors: list[NDArray[np.float32]] = []
        key_cells: list[NDArray[np.int16]] = []
        numbers, keys = _cheap_frames(info), []
        for frame in read_frames(info, numbers.tolist(), encoder.settings.side_px):
            forgotten = max(0, len(key_cells) - _REMEMBERED_KEYS)
            changes = _changed_shares(key_cells[forgotten:], cells := _cells(frame))
            if changes.min(initial=1) <= _CHANGED_SHARE:
                keys.append(forgotten + int(changes.argmin()))
            else:
                keys.append(len(vectors))
                vectors.append(encoder.picture(frame))
                key_cells.append(cells)
            advance(1 / len(numbers))
        return {"vectors": np.array(vectors, np.float16), "key_of": np.array(keys)[nearest(numbers, steps)]}

    try:
        return around_damage(take.info, read)
    except MediaError:  # it matches nothing, and a job that reads it closely will name it
        nothing = 0 * encoder.picture(np.zeros((1, 1, 3), np.uint8))
        return {"vectors": nothing[None].astype(np.float16), "key_of": np.zeros(len(steps), np.int64)}


def _cheap_frames(info: MediaInfo) -> NDArray[np.int64]:
    """Evenly spread, but moved to any keyframe that is near, since that decodes by itself."""
    count = math.ceil(info.duration_s / _KEY_SPACING_S)
    even = ((np.arange(count) + 0.5) * info.frames / count).astype(np.int64)
    coded = np.array(keyframe_numbers(info) or [0])
    near = coded[nearest(coded, even)]
    return np.unique(
        np.where((np.abs(near - even) <= _KEY_SPACING_S / 4 * info.rate) & (near > 0), near, even)
    )


def _cells(frame: NDArray[np.uint8]) -> NDArray[np.int16]:
    return np.asarray(Image.fromarray(frame).resize(_CELLS, Image.Resampling.BOX), np.int16)


def _changed_shares(keys: list[NDArray[np.int16]], cells: NDArray[np.int16]) -> NDArray[np.float64]:
    moved = np.abs(np.reshape(keys, (-1, *cells.shape)) - cells).max(axis=-1) > _CHANGED_LEVELS
    return moved.mean(axis=(1, 2))
