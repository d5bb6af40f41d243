"""The event's sound on the timeline's clock: every microphone's level, and their mix."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.analysis.sync.matching import SoundAnalysis
from otio_filmgpt.footage.listening import Channel
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.rig import Device

_DEAD_DB = -90.0  # only a muted or unplugged input is this quiet
_LONGEST_BEAT_S = 1.5


def smoothed(values: NDArray, reach: int) -> NDArray[np.float32]:
    """The mean within `reach` on either side, along the last axis."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(reach + 1, reach)], "edge")
    total = np.cumsum(padded, axis=-1, dtype=np.float64)
    return ((total[..., 2 * reach + 1 :] - total[..., : -2 * reach - 1]) / (2 * reach + 1)).astype(np.float32)


class Soundscape:
    """Arrays have a column for each tick. A row is one of `mics`, with NaN where it was not recording."""

    def __init__(self, event: Event, heard: Mapping[Channel, SoundAnalysis]) -> None:
        self._event, self._heard = event, heard
        self.ticks = math.ceil(event.frames / event.rate * TICK_HZ)
        rig = event.rig
        # A camera hears for itself unless it was given a microphone.
        miked = {camera for mic in rig.mics for camera in mic.cameras}
        own = [camera for camera in rig.cameras if camera not in miked and camera.channels]
        whole = [mic for mic in rig.recorders if mic.channel is None]  # one channel is somebody's microphone
        self.mics = [mic for mic in [*rig.mics, *own] if mic not in whole and self._is_live(mic)]
        self.shown_by = [[mic] if mic in own else mic.cameras for mic in self.mics]
        # A mix hears everyone, so it cannot say who is speaking.
        self.mixes = [mic for mic in ([rig.master] if rig.master else rig.recorders) if self._is_live(mic)]
        self._mixed = self.mixes + [mic for mic in self.mics if mic not in self.mixes]

    @cached_property
    def level_db(self) -> NDArray[np.float32]:
        return self._levels_db(self.mics)

    @cached_property
    def loudness_db(self) -> NDArray[np.float32]:
        """[ticks]: the loudest source, each measured against its own peaks."""
        return self._relative_db.max(axis=0, initial=_DEAD_DB)

    @cached_property
    def in_word(self) -> NDArray[np.bool_]:
        """[ticks] in which most sources hear a word. A distant one alone would take echo for speech."""
        votes = self.by_source(lambda heard: heard.in_word)
        return 2 * np.nansum(votes, axis=0) > np.isfinite(votes).sum(axis=0)

    def by_source(self, part: Callable[[SoundAnalysis], NDArray]) -> NDArray[np.float32]:
        """[sources, ticks], the master among them."""
        return np.array([self._placed(mic, part) for mic in self._mixed]).reshape(-1, self.ticks)

    @cached_property
    def beats_s(self) -> NDArray[np.float64]:
        """From the master, or else the source that hears most beats. Others fill in where it has none."""
        sources = [
            np.concatenate([self._event.clocks[c[0]].event_s(self._heard[c].beats_s) for c in mic.channels])
            for mic in self._mixed
        ]
        has_master = bool(self.mixes)
        beats_s = np.zeros(0)
        for own_s in sources[:has_master] + sorted(sources[has_master:], key=len, reverse=True):
            beats_s = np.union1d(beats_s, own_s[distance(own_s, beats_s) > _LONGEST_BEAT_S])
        return beats_s

    @cached_property
    def has_beat(self) -> NDArray[np.bool_]:
        """[ticks]"""
        return distance(np.arange(self.ticks) / TICK_HZ, self.beats_s) < _LONGEST_BEAT_S / 2

    def vectors(self) -> NDArray[np.float32]:
        """[steps, sound width] for the network: at each step, those of the source that leads the mix."""
        model = self._event.rig.collection.model
        steps = math.ceil(self.ticks / TICK_HZ * model.profile.picture.rate_hz)
        times_s = (np.arange(steps) + 0.5) / model.profile.picture.rate_hz
        vectors = np.zeros((steps, model.profile.sound.width), np.float32)
        if not self._mixed:
            return vectors
        ticks = (times_s * TICK_HZ).astype(int).clip(max=self.ticks - 1)
        leader = smoothed(self._relative_db, TICK_HZ // 2)[:, ticks].argmax(axis=0)
        for number, mic in enumerate(self._mixed):
            for channel in mic.channels:
                own = self._heard[channel].vectors
                rows = np.floor(self._event.clocks[channel[0]].file_s(times_s) * model.profile.sound.rate_hz)
                used = (leader == number) & (rows >= 0) & (rows < len(own))
                vectors[used] = own[rows[used].astype(int)]
        return vectors

    def variety_db(self, row: int, ticks: NDArray[np.int64]) -> float:
        """How much the colour of one microphone's sound changes among these ticks."""
        spectra = []
        for channel in self.mics[row].channels:
            own = self._heard[channel].spectrum_db
            at = np.rint(self._event.clocks[channel[0]].file_s(ticks / TICK_HZ) * TICK_HZ).astype(int)
            spectra.append(own[at[(at >= 0) & (at < len(own))]].astype(np.float32))
        # Three bands at a time, so that a change of pitch alone is no change of colour.
        power = (10 ** (np.concatenate(spectra) / 10)).reshape(-1, own.shape[1] // 3, 3).sum(axis=2)
        shape_db = 10 * np.log10(power / power.sum(axis=1, keepdims=True) + 1e-3)
        return float(shape_db.std(axis=0).mean()) if len(shape_db) else 0.0

    @cached_property
    def _relative_db(self) -> NDArray[np.float32]:
        level_db = self._levels_db(self._mixed)
        for row in level_db:
            row -= np.nanpercentile(row, 98)
        return np.nan_to_num(level_db, nan=_DEAD_DB)

    def _levels_db(self, mics: list[Device]) -> NDArray[np.float32]:
        rows = [self._placed(mic, lambda heard: heard.level_db) for mic in mics]
        return np.array(rows, np.float32).reshape(-1, self.ticks)

    def _is_live(self, mic: Device) -> bool:
        return bool((self._placed(mic, lambda heard: heard.level_db) > _DEAD_DB).any())

    def _placed(self, mic: Device, part: Callable[[SoundAnalysis], NDArray]) -> NDArray[np.float32]:
        placed = np.full(self.ticks, np.nan, np.float32)
        for channel in mic.channels:
            values = part(self._heard[channel])
            at = np.rint(self._event.clocks[channel[0]].file_s(np.arange(self.ticks) / TICK_HZ) * TICK_HZ)
            inside = slice(*np.searchsorted(at, [0, len(values)]))
            placed[inside] = values[at[inside].astype(int)]
        return placed


def distance(times: NDArray, marks: NDArray) -> NDArray[np.float64]:
    """From each time to the nearest of the ascending `marks`."""
    fenced = np.concatenate([[-np.inf], marks, [np.inf]])
    after = np.searchsorted(fenced, times)
    return np.minimum(times - fenced[after - 1], fenced[after] - times)
