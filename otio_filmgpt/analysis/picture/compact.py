"""The compact picture tokenizer: a small network on one frame a step, and measures of every sample."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture import picture_codes as codes
from otio_filmgpt.analysis.picture.glance import HELD_STEPS, held
from otio_filmgpt.analysis.picture.picture_codes import Floats, by_step, smooth, steady
from otio_filmgpt.analysis.picture.picture_context import usable_inputs
from otio_filmgpt.analysis.picture.picture_measures import SAMPLES_PER_STEP, SHORT_SIDE_PX, Frame
from otio_filmgpt.analysis.picture.screens import GRAPHICS, SCREEN_LOG_ODDS, end_slates, screens
from otio_filmgpt.analysis.picture.steps import LOOK_WIDTH, STEP, read_steps, unpacked
from otio_filmgpt.analysis.picture.tokens import PictureTokenizer, PictureTokens
from otio_filmgpt.analysis.picture.verdicts import doubted_near_junk, settled
from otio_filmgpt.core.checksums import check_model_file
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.runtime import open_session

FRAME_GRAPH, USABLE_GRAPH, SETTINGS = FILES = "picture.onnx", "picture_usable.onnx", "picture.json"
REVISION = 6  # part of the cache key: raise it with any change to the code that alters the tokens

# Pictures of unrelated shoots can score a little past the threshold for one place, and such pairs far
# outnumber true ones. So a pair is doubted until it passes the threshold by this margin.
PLACE_MARGIN, PLACE_SOFTNESS = 0.09, 0.02
CARD_LOG_ODDS = 1.5  # the doubt that a real picture is given, since slates were only ever drawn


class CompactTokenizer(PictureTokenizer):
    samples_per_step = SAMPLES_PER_STEP
    short_side_px = SHORT_SIDE_PX

    def __init__(self, folder: Path, rate_hz: int) -> None:
        try:
            for name in FILES:
                check_model_file(folder / name)
            contents = {name: (folder / name).read_bytes() for name in FILES}
            settings = json.loads(contents[SETTINGS])
            trained_hz, self._place_cosine = settings["rate_hz"], float(settings["place_cosine"])
            self._setup_cosines = float(settings["setup_place_cosine"]), float(settings["setup_cosine"])
        except (FilmGPTError, OSError, ValueError, KeyError, TypeError, OverflowError) as error:
            raise FilmGPTError(f"{folder} holds no complete picture tokenizer: {error}") from error
        if rate_hz != trained_hz:
            raise FilmGPTError(f"The picture tokenizer reads {trained_hz} steps a second, not {rate_hz}.")
        self.key = f"compact-{REVISION}-{hashlib.sha256(b''.join(contents.values())).hexdigest()[:16]}"
        self._sample_rate_hz = rate_hz * SAMPLES_PER_STEP
        self._frame_graph = open_session(folder / FRAME_GRAPH)
        self._usable_graph = open_session(folder / USABLE_GRAPH)

    def read(self, frames: Iterable[Frame]) -> Iterator[bytes]:
        return read_steps(self._frame_graph, frames)

    def tokens(self, readings: bytes, among: bytes = b"") -> PictureTokens:
        if not readings:
            nothing = np.zeros(0, np.float32)
            no_codes = np.zeros((0, len(codes.FEATURES)), np.int16)
            return PictureTokens(no_codes, np.zeros((0, 2 * LOOK_WIDTH), np.float16), nothing, nothing)
        return self._tokens(*unpacked(readings), np.frombuffer(among, STEP) if among else None)

    def glance(self, readings: Iterable[bytes]) -> PictureTokens:
        """A row for each of a take's lone steps, seconds apart. What came before each need not be read."""
        steps = np.frombuffer(b"".join(readings), STEP)
        tokens = self._tokens(held(steps["measures"]), steps["reading"].repeat(HELD_STEPS))
        look = np.hstack([_unit(steps["reading"][half]) for half in ("place", "setup")]).astype(np.float16)
        return replace(tokens[HELD_STEPS // 2 :: HELD_STEPS], look=look)

    def compare(self, looks: Floats, look: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        place, setup = cosines(looks, look)
        # A like layout in other colours is another place, so one set-up needs both to be close.
        return place >= self._place_cosine, (place >= self._setup_cosines[0]) & (
            setup >= self._setup_cosines[1]
        )

    def place_doubt(self, looks: Floats, look: Floats) -> Floats:
        beyond = cosines(looks, look)[0] - self._place_cosine
        return np.logaddexp(0, (PLACE_MARGIN - beyond) / PLACE_SOFTNESS)

    def _tokens(
        self, measures: NDArray[np.void], readings: NDArray[np.void], among: NDArray[np.void] | None = None
    ) -> PictureTokens:
        usable = self._usable(usable_inputs(measures, readings, among), readings["card"])
        screen, slate = screens(measures, readings), end_slates(readings["slate"] > 0)
        usable[screen] = np.where(slate, -SCREEN_LOG_ODDS, np.maximum(usable, SCREEN_LOG_ODDS))[screen]
        usable = doubted_near_junk(usable)
        moves = np.column_stack([measures[name] for name in ("right", "down", "growth")])
        cut_samples = _cuts(measures, readings["setup"])
        moves[cut_samples] = 0
        # 0 where nothing carries over from the step before: at a cut, or at the edge of junk.
        joined = ~(_into_step(cut_samples).any(1) | np.diff(usable >= 0, prepend=usable[0] >= 0))
        # A view is remembered for as long as the camera stays on it.
        same_view = 0.99 * joined * np.exp(-6 * np.linalg.norm(_into_step(moves).sum(1), axis=1))

        area = by_step(np.where(cut_samples, 0, measures["moving_area"])).mean(1, keepdims=True)
        area[screen, 0] = by_step(measures["moving_area"]).mean(1)[screen]  # a new slide is a screen's action
        velocity = by_step(moves).mean(1) * self._sample_rate_hz
        switch = np.where(joined, 1.0, 0.05)
        content = steady(_surprise(readings["content"]), 6 * switch)
        content[screen | slate & (usable < 0)] = GRAPHICS  # or `trim` would keep a slate that is called out
        position = smooth(codes.size_position(readings["log_head_share"])[:, None], 0.6 * joined)[:, 0]
        size = steady(codes.scale_costs(position, len(codes.SIZES) - 1), 4 * switch)
        size[content == GRAPHICS] = codes.SIZES.index("no size")
        camera = steady(codes.camera_costs(velocity, 0.7 * joined), 2 * switch)
        motion = steady(codes.motion_costs(smooth(area, 0.3 * joined)[:, 0]), 1.2 * switch)
        light = steady(_surprise(readings["light"]), 20 * switch)
        looks = [_unit(smooth(readings["place"], 0.97 * joined)), _unit(smooth(readings["setup"], same_view))]
        return PictureTokens(
            codes=np.column_stack([size, content, camera, motion, light]).astype(np.int16),
            look=np.hstack(looks).astype(np.float16),
            usable=usable,
            action=np.tanh(2.5 * np.sqrt(area[:, 0])).astype(np.float32),
        )

    def _usable(self, inputs: NDArray[np.float32], card: Floats) -> NDArray[np.float32]:
        """A step is as bad as its worst sample. A median of three removes blips and leaves edges sharp."""
        known = self._usable_graph.get_inputs()[0].shape[1]  # an older graph takes only the first inputs
        sound = self._usable_graph.run(None, {"inputs": inputs[None, :known]})[0][0]
        log_odds = np.pad(np.minimum(by_step(sound).min(1), CARD_LOG_ODDS - card), 1, "edge")
        return settled(np.median([log_odds[:-2], log_odds[1:-1], log_odds[2:]], 0))


def cosines(looks: Floats, look: Floats) -> NDArray[np.float32]:
    """[2, ..., n]: how alike in place, and in set-up, each of `looks` is to each `look` [..., width]."""
    looks, look = looks.astype(np.float32, copy=False), look.astype(np.float32, copy=False)
    return np.stack(
        [look[..., half] @ looks[:, half].T for half in (slice(LOOK_WIDTH), slice(LOOK_WIDTH, None))]
    )


def _into_step(samples: NDArray) -> NDArray:
    """[steps, samples a step, ...]: the pairs of samples that lead up to each step's first frame."""
    leading = np.arange(0, len(samples), SAMPLES_PER_STEP)[:, None] - np.arange(SAMPLES_PER_STEP)
    return samples[np.maximum(leading, 0)]


def _cuts(measures: NDArray[np.void], setup: Floats) -> NDArray[np.bool_]:
    """Samples that start a new picture: detail stops matching, and the network sees something else."""
    alike = np.append([1], (setup[1:] * setup[:-1]).sum(1))
    following_step = np.minimum(-(-np.arange(len(measures)) // SAMPLES_PER_STEP), len(alike) - 1)
    return (measures["match"] < 0.55) & (measures["match"] + alike[following_step] < 1.1)


def _surprise(logits: Floats) -> Floats:
    return np.minimum(logits.max(1, keepdims=True) - logits, 2)


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
