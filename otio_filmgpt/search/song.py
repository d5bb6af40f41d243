"""A song under the edit: where its bars and sections fall, how hard it drives, and its terms."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.music.bars import LONGEST_BEAT_S, Bars, find_bars
from otio_filmgpt.analysis.music.beats import bass_level, beat_times_s
from otio_filmgpt.analysis.music.sections import section_changes_s
from otio_filmgpt.analysis.music.spectrum import note_powers
from otio_filmgpt.analysis.speech.voice import TICK_HZ, measure
from otio_filmgpt.core.arrays import nearest
from otio_filmgpt.core.edit import MUSIC, Clip
from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Range
from otio_filmgpt.media.probe import probe
from otio_filmgpt.media.sound import probe_sound, sound_blocks
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.weights import Weights
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.slot import Nats, Slot, Term
from otio_filmgpt.search.state import State

_LAST_SHOT_S = 2.5
_ENERGY_S = 3  # of sound ahead, since that is what a shot will play under
_FULL_ENERGY_DB = 6.0
_PACE_OCTAVES = 0.7  # by which full energy shortens shots, and none lengthens them
_FREE_LOG_LENGTH = 0.45  # on each side of the song's pace


class Song:
    """Arrays have a row for each frame of the timeline, from the song's first to its last.

    `changes` are the frames on which a new section of the song starts.
    """

    def __init__(
        self, path: Path, model: Model, rate: Fraction, laid_s: NDArray[np.float64] | None, reporter: Reporter
    ) -> None:
        """Where a timeline already plays it, `laid_s` is the song's own time at each frame, or NaN."""
        self._model, self._rate, self.recording = model, rate, read_song(path)
        file = self.recording.file
        contour = measure(sound_blocks(file))
        self._vectors = model.sound.encode(sound_blocks(file), contour)
        self._time_s = (
            np.arange(math.floor(file.duration_s * rate)) * float(1 / rate) if laid_s is None else laid_s
        )
        self.frames = len(self._time_s)
        if not self.frames or not len(contour.level_db):
            raise FilmGPTError(f"music: {path} is too short to cut to")
        if not len(beats_s := beat_times_s(contour, bass_level(sound_blocks(file)))):
            reporter.warn(f"no beat was found in {path.name}, so the cuts follow only its energy")
        bars = find_bars(beats_s, notes := note_powers(sound_blocks(file)))
        self.changes = _frames_of(section_changes_s(bars.downbeats_s, notes), self._time_s, float(1 / rate))
        self._beat_nats = _beat_nats(self._time_s, bars, float(1 / rate), model.description.weights)
        ticks = np.nan_to_num(self._time_s * TICK_HZ).astype(int).clip(0, len(contour.level_db) - 1)
        self._energy = _energy(contour.band_db)[ticks] * ~np.isnan(self._time_s)

    def clip(self, frames: int) -> Clip:
        return Clip(self.recording, Range.of(0, frames, self._rate), Fraction(0)).sound(0, MUSIC)

    def on_beat(self, frames: NDArray[np.int64], end_frame: int) -> Nats:
        """For a cut before each of these frames. The one at `end_frame` has to be made anyway."""
        return np.where(frames == end_frame, 0, self._beat_nats[frames.clip(max=self.frames - 1)])

    def under(self, section: Section, state: State, end_frame: int) -> Section:
        """The section cut to the song: FilmGPT hears it, and loud passages get short and lively shots."""
        action, weights = state.collection.action, state.weights
        liveliness = np.searchsorted(np.sort(action), action) / len(action) - 0.5

        def pace_at(frame: int) -> float:
            return state.pace_s * 2 ** (-_PACE_OCTAVES * float(self._energy[frame]))

        def energy(_: State, slot: Slot) -> Term:
            return Term("energy", shown=weights.energy * float(self._energy[slot.at_frame]) * liveliness)

        def rhythm(_: State, slot: Slot) -> Term:
            """The network takes several shots to change its pace, and a chorus does not wait."""

            def nats(_anchor: int, frames: NDArray[np.int64]) -> Nats:
                astray = (
                    np.abs(np.log(frames / (pace_at(slot.at_frame) * float(self._rate)))) - _FREE_LOG_LENGTH
                )
                return self.on_beat(slot.at_frame + frames, end_frame) - weights.length * astray.clip(0)

            return Term("moment", length=nats)

        def until_change(_: State, slot: Slot) -> Iterator[Slot]:
            """A shot ends where the song changes, unless that would leave a scrap on either side."""
            ahead = (at - slot.at_frame for at in self.changes if end_frame - at >= _LAST_SHOT_S * self._rate)
            frames = next((frames for frames in ahead if frames >= slot.shortest), None)
            if frames and (slot.remaining is None or slot.remaining - frames >= slot.shortest):
                yield replace(slot, remaining=frames)
            yield slot

        # It comes last, so that it sees the length which the job's own rules leave.
        section = replace(section, constraints=(*section.constraints, until_change))
        return section.ruled(terms=[energy, rhythm], pace_at=pace_at, sound=self._sound)

    def _sound(self, slot: Slot) -> NDArray[np.float32]:
        steps_hz = self._model.profile.picture.rate_hz
        time_s = self._time_s[slot.at_frame :][: slot.longest + math.ceil(self._rate)]
        time_s = time_s[np.arange(0, len(time_s), float(self._rate / steps_hz)).astype(int)]
        steps = np.rint(np.nan_to_num(time_s) * steps_hz).astype(np.int64).clip(0)
        return self._model.sequencer.sound_by_step(self._vectors, steps) * ~np.isnan(time_s)[:, None]


def read_song(path: Path) -> Recording:
    """A video's sound keeps to the clock of its picture, as it does in an editor."""
    try:
        sound = probe_sound(path)
    except MediaError as error:
        raise FilmGPTError(f"music: {path} {error}") from error
    try:
        return Recording(probe(path))
    except MediaError:
        return Recording(sound)


def _frames_of(times_s: NDArray[np.float64], time_s: NDArray[np.floating], frame_s: float) -> list[int]:
    """The frames, after the first, on which the timeline plays these moments of the song."""
    late_s = time_s - times_s[:, None]
    return [
        int(at) for at in np.flatnonzero(((-frame_s / 2 < late_s) & (late_s <= frame_s / 2)).any(0)) if at
    ]


def _beat_nats(time_s: NDArray[np.floating], bars: Bars, frame_s: float, weights: Weights) -> Nats:
    """Where there is no pulse, a cut may fall anywhere, short of just beside one."""
    if not len(bars.beats_s):
        return np.zeros(len(time_s))
    enters = np.diff(bars.beats_s, prepend=-np.inf) > LONGEST_BEAT_S
    in_bar = weights.mid_bar * (bars.place > 0) + weights.odd_beat * (bars.place % 0.5 > 0)
    on_beat, beat = weights.entry * enters - in_bar, nearest(bars.beats_s, time_s)
    away_s = np.abs(time_s - bars.beats_s[beat])
    return np.where(
        away_s <= frame_s / 2 + 1e-6, on_beat[beat], -weights.off_beat * (away_s < LONGEST_BEAT_S)
    )


def _energy(band_db: NDArray[np.float32]) -> NDArray[np.float64]:
    """[ticks], from -1 to 1. Each band counts alike, so cymbals lift a chorus that is mastered no louder."""
    ticks = np.arange(len(band_db))
    ahead = np.minimum(ticks + _ENERGY_S * TICK_HZ, len(ticks))
    totals = np.pad((10 ** (band_db.astype(np.float64) / 10)).cumsum(axis=0), ((1, 0), (0, 0)))
    level_db = 10 * np.log10((totals[ahead] - totals[ticks]) / (ahead - ticks)[:, None] + 1e-10).mean(axis=1)
    usual_db = np.percentile(level_db, [30, 70]).mean()
    return ((level_db - usual_db) / _FULL_ENERGY_DB).clip(-1, 1)
