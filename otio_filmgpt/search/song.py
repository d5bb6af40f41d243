"""A song under the edit: where its beats fall on the timeline, how hard it drives, and its clip."""

import math
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.analysis.music.beats import bass_level, beat_times_s
from otio_filmgpt.analysis.speech.voice import TICK_HZ, measure
from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.media.probe import MediaInfo, probe
from otio_filmgpt.media.sound import SoundInfo, probe_sound, sound_blocks
from otio_filmgpt.model.folder import Model
from otio_filmgpt.timeline.clock import seconds
from otio_filmgpt.timeline.from_otio import Viewed
from otio_filmgpt.timeline.to_otio import media_reference, routing, sound_track

# In nats, beside the decoder's 3 for each factor of e by which a shot misses the length that it drew.
OFF_BEAT = -8.0
_ODD_BEAT = -0.5  # cutting on every other beat keeps to the bar
_ENTRY = 1.5  # the beat that comes in after a passage without one
_LONGEST_BEAT_S = 1.5
_ENERGY_S = 3  # of sound ahead, since that is what a shot will play under
_FULL_ENERGY_DB = 6.0
_PACE_OCTAVES = 0.7  # by which full energy shortens shots, and none lengthens them


class Song:
    """Arrays have a row for each frame of the timeline, from the song's first to its last."""

    def __init__(self, path: Path, model: Model, rate: Fraction, laid: Sequence[Viewed], reporter: Reporter):
        """`laid` is where a timeline already plays it, if one does."""
        self._model, self._rate = model, rate
        self.info = read_song(path)
        contour = measure(sound_blocks(self.info))
        self._vectors = model.sound.encode(sound_blocks(self.info), contour)
        self._time_s = self._played_s(laid)
        self.frames = len(self._time_s)
        if not self.frames or not len(contour.level_db):
            raise FilmGPTError(f"music: {path} is too short to cut to")
        if not len(beats_s := beat_times_s(contour, bass_level(sound_blocks(self.info)))):
            reporter.warn(f"no beat was found in {path.name}, so the cuts follow only its energy")
        self._merit = _cut_merit(self._time_s, beats_s, float(1 / rate))
        ticks = np.nan_to_num(self._time_s * TICK_HZ).astype(int).clip(0, len(contour.level_db) - 1)
        self._energy = _energy(contour.band_db)[ticks] * ~np.isnan(self._time_s)

    def cut_merit(self, frames: NDArray[np.int64], end_frame: int) -> NDArray[np.float64]:
        """Nats for a cut before each of these frames. The one at `end_frame` has to be made anyway."""
        return np.where(frames == end_frame, 0, self._merit[frames.clip(max=self.frames - 1)])

    def energy(self, frame: int) -> float:
        """From -1 where the song is much quieter than usual to 1 where it is much louder."""
        return float(self._energy[frame])

    def pace_s(self, frame: int, usual_s: float) -> float:
        return usual_s * 2 ** (-_PACE_OCTAVES * self.energy(frame))

    def sound(self, frame: int, frames: int) -> NDArray[np.float32]:
        """[steps, sound width]: what the network hears under a shot that starts at this frame."""
        steps_hz = self._model.profile.picture.rate_hz
        time_s = self._time_s[frame:][
            np.arange(0, min(frames, self.frames - frame), float(self._rate / steps_hz)).astype(int)
        ]
        steps = np.rint(np.nan_to_num(time_s) * steps_hz).astype(np.int64).clip(0)
        return self._model.sequencer.sound_by_step(self._vectors, steps) * ~np.isnan(time_s)[:, None]

    def lay(self, timeline: otio.schema.Timeline, frames: int) -> None:
        """Put it on a new first sound track."""
        info, rate = self.info, float(self._rate)
        if isinstance(info, MediaInfo):
            reference = media_reference(info)
        else:
            first = round((info.time_reference_s or 0) * self._rate)
            whole = TimeRange(RationalTime(first, rate), RationalTime(self.frames, rate))
            facts = {"filmgpt": {"sound_channels": list(info.sound_channels)}}
            reference = otio.schema.ExternalReference(str(info.path), whole, facts)
            reference.name = info.path.name
        played = TimeRange(reference.available_range.start_time, RationalTime(frames, rate))
        metadata = {"Resolve_OTIO": routing(0, info.sound_channels[0])}
        track = sound_track(1, info.sound_channels[0] == 1)
        track.append(otio.schema.Clip(info.path.name, reference, played, metadata))
        timeline.tracks.insert(len(timeline.video_tracks()), track)
        for number, each in enumerate(timeline.audio_tracks(), 1):
            each.name = f"Audio {number}"

    def _played_s(self, laid: Sequence[Viewed]) -> NDArray[np.float64]:
        """The song's own time at each frame. NaN where it does not play."""
        frame_s = float(1 / self._rate)
        if not laid:
            return np.arange(math.floor(self.info.duration_s * self._rate), dtype=np.float64) * frame_s
        time_s = np.full(round(max(part.end_s for part in laid) * self._rate), np.nan)
        for part in laid:
            assert part.clip is not None
            whole = part.clip.media_reference.available_range
            into_s = part.source_s - (seconds(whole.start_time) if whole else 0)
            frames = np.arange(max(0, round(part.record_s * self._rate)), round(part.end_s * self._rate))
            time_s[frames] = float(into_s) + (frames * frame_s - float(part.record_s)) * float(part.speed)
        return time_s


def read_song(path: Path) -> MediaInfo | SoundInfo:
    """A video's sound keeps to the clock of its picture, as it does in an editor."""
    try:
        sound = probe_sound(path)
    except MediaError as error:
        raise FilmGPTError(f"music: {path} {error}") from error
    try:
        return probe(path)
    except MediaError:
        return sound


def _cut_merit(
    time_s: NDArray[np.float64], beats_s: NDArray[np.float64], frame_s: float
) -> NDArray[np.float64]:
    """Where there is no pulse, a cut may fall anywhere, short of just beside one."""
    if not len(beats_s):
        return np.zeros(len(time_s))
    enters = np.diff(beats_s, prepend=-np.inf) > _LONGEST_BEAT_S
    count = np.arange(len(beats_s))
    count -= np.maximum.accumulate(count * enters)
    on_beat = _ENTRY * enters + _ODD_BEAT * (count % 2)
    nearest = np.searchsorted((beats_s[1:] + beats_s[:-1]) / 2, time_s)
    away_s = np.abs(time_s - beats_s[nearest])
    return np.where(away_s <= frame_s / 2 + 1e-6, on_beat[nearest], OFF_BEAT * (away_s < _LONGEST_BEAT_S))


def _energy(band_db: NDArray[np.float32]) -> NDArray[np.float64]:
    """[ticks], from -1 to 1. Each band counts alike, so cymbals lift a chorus that is mastered no louder."""
    ticks = np.arange(len(band_db))
    ahead = np.minimum(ticks + _ENERGY_S * TICK_HZ, len(ticks))
    totals = np.pad((10 ** (band_db.astype(np.float64) / 10)).cumsum(axis=0), ((1, 0), (0, 0)))
    level_db = 10 * np.log10((totals[ahead] - totals[ticks]) / (ahead - ticks)[:, None] + 1e-10).mean(axis=1)
    usual_db = np.percentile(level_db, [30, 70]).mean()
    return ((level_db - usual_db) / _FULL_ENERGY_DB).clip(-1, 1)
