"""Finding speech. Silero says where there is a voice, and the level says exactly where it starts and ends."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.silero import Silero
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ

TICK_HZ = 100
_HOP = SAMPLE_RATE_HZ // TICK_HZ
_FRAME, _FFT = 640, 1024  # 40 ms holds three periods of a deep voice
_WINDOW = np.hanning(_FRAME).astype(np.float32)
_BIN_HZ = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE_HZ)
_BANDS = np.stack(
    [(low <= _BIN_HZ) & (high > _BIN_HZ) for low, high in ((150, 1000), (1000, 3000), (3000, 7500))], 1
)
_PITCH_LAGS = slice(10, 58)  # 400 down to 70 Hz, at the 4 kHz of the autocorrelation
_WINDOW_CORRELATION = np.fft.irfft(np.abs(np.fft.rfft(_WINDOW, _FFT))[: _FFT // 8 + 1] ** 2)
_SILENCE_DB = -70.0
VOICE_CHANCE = 0.5  # Silero's own threshold


@dataclass(frozen=True)
class Contour:
    """A sound's level and pitch over time. A tick is a hundredth of a second."""

    band_db: NDArray[np.float32]  # [ticks, 3]: low, middle and high
    voicing: NDArray[np.float32]  # [ticks]: 1 for a steady pitch, near 0 for noise
    speech: NDArray[np.float32]  # [ticks]: Silero's chance of a voice

    @property
    def level_db(self) -> NDArray[np.float32]:
        return self.band_db.max(axis=1)


def measure(blocks: Iterable[NDArray[np.float32]]) -> Contour:
    bands, voicing = [np.zeros((0, 3), np.float32)], [np.zeros(0, np.float32)]
    pending = np.zeros((_FRAME - _HOP) // 2, np.float32)  # centres each frame on its tick
    silero = Silero()
    for block in blocks:
        silero.hear(block)
        pending = np.concatenate([pending, block])
        if len(pending) < _FRAME:
            continue
        frames = sliding_window_view(pending, _FRAME)[::_HOP]
        power = np.abs(np.fft.rfft(frames * _WINDOW, _FFT)) ** 2 * (16 / (3 * _FRAME * _FFT))
        bands.append(10 * np.log10(power @ _BANDS + 1e-10))
        correlation = np.fft.irfft((power * (_BIN_HZ > 120))[:, : _FFT // 8 + 1]) / _WINDOW_CORRELATION.clip(
            1e-3
        )
        voicing.append(correlation[:, _PITCH_LAGS].max(axis=1) / (correlation[:, 0] + 1e-20))
        pending = pending[len(frames) * _HOP :]
    band_db = np.concatenate(bands).astype(np.float32)
    speech = silero.chances_at((np.arange(len(band_db)) + 0.5) * _HOP)
    return Contour(band_db, np.concatenate(voicing).astype(np.float32), speech)


def _share(mask: NDArray[np.bool_], reach_s: float) -> NDArray[np.float64]:
    """The share of True within `reach_s` on either side."""
    reach = round(reach_s * TICK_HZ)
    total: NDArray[np.int64] = np.cumsum(np.pad(mask, (reach + 1, reach)))
    return (total[2 * reach + 1 :] - total[: -2 * reach - 1]) / (2 * reach + 1)


def bridged(mask: NDArray[np.bool_], gap_s: float) -> NDArray[np.bool_]:
    """[ticks] with gaps of up to `gap_s` filled in, and of half that at either end."""
    return _share(_share(mask, gap_s / 2) == 0, gap_s / 2) == 0


def local_percentile(values_db: NDArray[np.float32], percent: float, reach_s: int) -> NDArray[np.float32]:
    """A percentile over `reach_s` on either side, worked out once a second."""
    reach = reach_s * TICK_HZ
    seconds = range(TICK_HZ // 2, len(values_db) + TICK_HZ, TICK_HZ)
    local = [np.percentile(values_db[max(0, at - reach) : at + reach], percent, axis=0) for at in seconds]
    return np.repeat(local, TICK_HZ, axis=0)[: len(values_db)]


def _holding(mask: NDArray[np.bool_], seeds: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """[ticks]: those runs of `mask` that hold one of `seeds`."""
    numbers = np.cumsum(~mask)
    return mask & np.isin(numbers, numbers[mask & seeds])


def words(sound: Contour) -> NDArray[np.bool_]:
    """[ticks]: where a cut would clip a word."""
    if not len(sound.voicing):
        return np.zeros(0, bool)
    above_db = sound.band_db - np.maximum(local_percentile(sound.band_db, 5, 4), _SILENCE_DB - 20)
    in_quiet = _share(above_db.max(axis=1) < 6, 3) > 0.2  # between its sounds, there is only the room
    # Silero passes over a held vowel or a hum. One that stands alone in a quiet room is somebody's.
    held = pitched(sound) & in_quiet & (_share(above_db[:, :2].max(axis=1) > 30, 0.2) > 0)
    voice = _holding(sound.speech > 0.2, sound.speech > VOICE_CHANCE) | held
    # Silero is late for a faint consonant, so what can be heard just before it counts.
    near = np.convolve(voice, np.ones(15))[10 : 10 + len(voice)] > 0
    below_db = local_percentile(sound.level_db, 95, 2) - sound.level_db
    audible = (above_db.max(axis=1) > 5) & (below_db < 35)
    # It lingers after a word too, so below the noise it counts only if it stays sure.
    sure = (sound.speech > 0.9) & (np.pad(sound.speech, (0, 12), "edge")[12:] > 0.9)
    # A stop consonant is a silence within its word.
    in_word = _share(_holding(bridged(audible | sure, 0.12) & near, voice), 0.02) > 0
    # Through a quick breath Silero only wavers. The start of that dip may still be a word's last consonant.
    for start, end in runs(below_db > 20):
        if 25 <= end - start <= 80 and in_word[start:end].all() and sound.speech[start:end].min() < 0.7:
            in_word[start + 12 : end - 6] = False
    return bridged(in_word, 0.04)  # every pause has room for a frame's edge


def pitched(sound: Contour) -> NDArray[np.bool_]:
    """[ticks]: words by level and pitch alone, which takes most music for them. FilmGPT learned on this."""
    if not len(sound.voicing):
        return np.zeros(0, bool)
    floor_db = np.maximum(local_percentile(sound.band_db, 5, 4), _SILENCE_DB)
    above_db = sound.band_db - floor_db
    # Vowels are pitched and stand well above the room. Hum is pitched but is the floor; knocks have no pitch.
    vowel = _share((sound.voicing > 0.6) & (above_db[:, :2].max(axis=1) > 8), 0.02) == 1
    talking = _share(_share(vowel, 1.0) * vowel > 0.04, 0.45) > 0
    # Consonants are faint, so anything near a vowel counts, short of the room's echo of it.
    audible = (above_db.max(axis=1) > 5) & (sound.level_db > local_percentile(sound.level_db, 95, 2) - 35)
    # A stop consonant is a silence within its word.
    return _share(bridged(talking & audible, 0.12), 0.02) > 0


def phrases(in_word: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """[ticks]: words joined across short pauses, as a subtitle would time them."""
    return bridged(in_word, 0.4)


def utterances_s(in_word: NDArray[np.bool_]) -> list[tuple[float, float]]:
    """The start and end of each stretch of voice, with a pause on both sides that a cut can fall in."""
    return [(int(start) / TICK_HZ, int(end) / TICK_HZ) for start, end in runs(in_word)]
