"""Reading one file as a take: whole, or in part.

In part means a glance, which is one decoded step every few seconds, with chosen stretches decoded in full.
The result depends on the file, the model and those stretches, and never on what is cached.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.compact import CompactTokenizer
from otio_filmgpt.analysis.picture.tokens import PictureTokens
from otio_filmgpt.analysis.speech.voice import measure, words
from otio_filmgpt.core import stored
from otio_filmgpt.core.arrays import nearest, runs
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.discover import RAW_SUFFIXES
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.footage.proxies import proxy_for
from otio_filmgpt.footage.readings import Readings
from otio_filmgpt.footage.take import Take
from otio_filmgpt.footage.verified import around_damage
from otio_filmgpt.media.frames import DamageError, keyframe_numbers, sample_numbers
from otio_filmgpt.media.sound import sound_blocks
from otio_filmgpt.model.folder import Model

Arrays = dict[str, NDArray]
T = TypeVar("T")

GLANCE_S = 4
_DAMAGED_LOG_ODDS = -20.0
TAKES_VERSION = 5  # raise it when glances or word finding change their results
_SPARSE_KEYFRAMES_S = 15  # further apart than this, glances would miss too much
# Seconds of one core for a second of footage: the tokenizer's, and those of decoding 1080p at 25 fps.
_TOKENIZING_COST, _DECODING_COST, _PIXELS_HZ = 0.03, 0.3, 1920 * 1080 * 25


def readable_info(path: Path, advance: Advance) -> MediaInfo:
    if path.suffix.lower() in RAW_SUFFIXES:
        raise MediaError("camera raw cannot be decoded. Use its proxy")
    return media_info(path, lambda: advance(0))


def heard_in(info: MediaInfo, model: Model, advance: Advance) -> Arrays:
    advance(0)
    contour = measure(sound_blocks(info))
    return {"sound": model.sound.encode(sound_blocks(info), contour), "in_word": words(contour)}


class Reader:
    def __init__(
        self,
        path: Path,
        model: Model,
        reporter: Reporter,
        advance: Advance,
        damaged: Iterable[tuple[int, int]] = (),
    ) -> None:
        """`damaged` lists the frames that this job has already found to be damaged."""
        self.info = readable_info(path, advance).with_damage(damaged)
        self._model, self._reporter, self._checks = model, reporter, True
        proxy = proxy_for(self.info)
        serves = proxy and not proxy.damaged and min(proxy.display_size_px) >= model.picture.short_side_px
        self._readings = Readings(self.info, proxy if proxy and serves else self.info, model, reporter)

    @cached_property
    def step_frames(self) -> NDArray[np.int64]:
        """[steps]: the frame that each starts on."""
        return sample_numbers(self.info, self._model.profile.picture.rate_hz)

    @property
    def cost_s(self) -> float:
        """About how long one core needs to read it whole."""
        pictures = self._readings.pictures
        pixels_hz = pictures.width_px * pictures.height_px * float(pictures.rate)
        return float(self.info.duration_s) * (_TOKENIZING_COST + _DECODING_COST * pixels_hz / _PIXELS_HZ)

    def rely_on_packets(self) -> None:
        """From now on decode only the tokenizer's samples, and the pictures that they refer to."""
        self._checks = False
        self._readings = Readings(
            self.info, self._readings.pictures, self._model, self._reporter, checks=False
        )

    def whole(self, advance: Advance, *, listens: bool = False) -> Take:
        """Decode every step, and cache all that any other job may ask for.

        If it `listens`, that includes what multi-camera editing needs of the sound.
        """

        def read() -> Arrays:
            advance(0)
            readings = self._readings.of(np.arange(len(self.step_frames)), advance)
            if isinstance(self._model.picture, CompactTokenizer) and not self._readings.unchecked:
                self._cached("glances", lambda: self._glances(advance, readings))
            return vars(self._model.picture.tokens(b"".join(readings.values()))) | self._sound(
                advance, listens
            )

        def cached() -> Arrays:
            if self._readings.unchecked:
                return stored.fetch_arrays(self._entry("whole")) or self._cached("unchecked", read)
            return self._cached("whole", read)

        arrays = self._with_fallback(cached)
        return self._without_damage(Take(self.info, _tokens(arrays), arrays["sound"], arrays["in_word"]))

    def in_part(self, wanted: NDArray[np.bool_], advance: Advance, *, with_sound: bool) -> Take:
        """With the `wanted` [steps] decoded. Sound is read only where some are."""
        if wanted.all():
            return self.whole(advance)
        return self._without_damage(self._with_fallback(lambda: self._in_part(wanted, advance, with_sound)))

    def entries(self) -> list[Path]:
        """What `whole` leaves in the cache."""
        return [
            *map(self._entry, ("whole", "glances", "sound")),
            *self._readings.entries(len(self.step_frames)),
        ]

    def _without_damage(self, take: Take) -> Take:
        """Warn of each damaged stretch, and mark its steps as unusable."""
        ends = np.append(self.step_frames[1:], self.info.frames)
        for start, end in self.info.damaged:
            take.picture.usable[(self.step_frames >= start) & (ends <= end)] = _DAMAGED_LOG_ODDS
            self._reporter.warn(
                f"left out part of {self.info.path}: it {DamageError(self.info, (start, end))}"
            )
        return take

    def _in_part(self, wanted: NDArray[np.bool_], advance: Advance, with_sound: bool) -> Take:
        glances = self._cached("glances", lambda: self._glances(advance))
        picture = _tokens(glances)[nearest(glances["steps"], np.arange(len(wanted)))]

        def read() -> Arrays:
            readings, among = self._readings.of(steps, advance), glances["readings"].tobytes()
            joined = (b"".join(readings[step] for step in range(*run)) for run in runs(wanted))
            parts = [self._model.picture.tokens(each, among) for each in joined]
            return {name: np.concatenate([getattr(part, name) for part in parts]) for name in vars(picture)}

        if len(steps := np.flatnonzero(wanted)):
            for name, rows in self._cached(f"steps {np.packbits(wanted).tobytes().hex()}", read).items():
                getattr(picture, name)[steps] = rows
        heard = self._sound(advance) if with_sound and len(steps) else self._silence()
        return Take(self.info, picture, heard["sound"], heard["in_word"], decoded=wanted)

    def _glances(self, advance: Advance, readings: dict[int, bytes] | None = None) -> Arrays:
        """One step in each `GLANCE_S`: the first after a keyframe, where that is cheapest to reach."""
        tokenizer, count = self._model.picture, len(self.step_frames)
        assert isinstance(tokenizer, CompactTokenizer)
        advance(0)
        stride = GLANCE_S * self._model.profile.picture.rate_hz
        keys = keyframe_numbers(self._readings.pictures) if count >= stride else None
        middles = np.arange(min(stride, count) // 2, count, stride)
        if not keys or len(keys) * _SPARSE_KEYFRAMES_S < self.info.duration_s:
            readings = readings or self._readings.of(np.arange(count), advance)
            steps = middles
        else:
            cheap = np.searchsorted(self.step_frames, keys)
            steps = cheap[nearest(cheap, middles)]
        if readings and count == 1:
            tokens = tokenizer.tokens(readings[0])
            return vars(tokens) | {"steps": steps, "readings": np.zeros(0, np.uint8)}
        steps = np.unique(steps.clip(max=count - 2))  # the last step may lack a sample
        chosen = steps.tolist()
        lone = [readings[s] for s in chosen] if readings else list(self._readings.decode(chosen, advance))
        arrays: Arrays = {"steps": steps, "readings": np.frombuffer(b"".join(lone), np.uint8)}
        return vars(tokenizer.glance(lone)) | arrays

    def _sound(self, advance: Advance, listens: bool = False) -> Arrays:
        def hear() -> Arrays:
            if not listens:
                return heard_in(self.info, self._model, advance)
            from otio_filmgpt.footage.listening import analysed  # its libraries slow every start

            found = analysed((self.info, None), self._model, self._reporter, lambda _: advance(0))
            return {"sound": found.vectors, "in_word": found.in_word}

        return self._cached("sound", hear) if self.info.programme else self._silence()

    def _silence(self) -> Arrays:
        return {
            "sound": np.zeros((0, self._model.profile.sound.width), np.float32),
            "in_word": np.zeros(0, bool),
        }

    def _entry(self, name: str) -> Path:
        held = () if name == "sound" else self._readings.pictures.damaged
        return stored.entry_path(
            "takes", (TAKES_VERSION, self._readings.key, self._model.sound.key, name, *held)
        )

    def _cached(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        if (arrays := stored.fetch_arrays(entry := self._entry(name))) is None:
            arrays = make()
            self._readings.check_unchanged()
            stored.store_arrays(entry, arrays, self._reporter)
        return arrays

    def _with_fallback(self, work: Callable[[], T]) -> T:
        """Do `work` from any proxy. If that fails, use the original and go around its damage."""

        def from_original(info: MediaInfo) -> T:
            if info is not self._readings.pictures:
                self.info = info
                self._readings = Readings(info, info, self._model, self._reporter, checks=self._checks)
            return work()

        if (proxy := self._readings.pictures) is self.info:
            return around_damage(self.info, from_original)
        try:
            return work()
        except MediaError as error:
            result = around_damage(self.info, from_original)
            self._reporter.warn(f"did without the proxy {proxy.path}: {error}")
            return result


def _tokens(arrays: Arrays) -> PictureTokens:
    return PictureTokens(*(arrays[item.name] for item in fields(PictureTokens)))
