"""All that multi-camera editing takes from one file's sound, worked out once and kept in the cache."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.analysis.music.beats import beat_times_s
from otio_filmgpt.analysis.speech.voice import TICK_HZ, measure, words
from otio_filmgpt.analysis.sync.matching import BANDS, WAVE_HZ, SoundAnalysis
from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.recording import MediaInfo, SoundInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.workers import outcomes
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, SOUND_SUFFIXES, probe_sound, sound_blocks
from otio_filmgpt.model.folder import Model

_VERSION = 4  # raise it when anything here, or the finding of words or beats, changes its results
_HOP, _FRAME = SAMPLE_RATE_HZ // TICK_HZ, 512
_WINDOW = np.hanning(_FRAME).astype(np.float32)
# 125 Hz to 5 kHz: what a phone, a lapel microphone and a mixing desk all pass.
_EDGES = np.rint(np.geomspace(16, 172, BANDS + 1) - 12).astype(int)
_HELD_CHANNELS = 8

Channel = tuple[MediaInfo | SoundInfo, int | None]  # a file, and one of its channels or None for their mix


def listen(channels: Iterable[Channel], model: Model, reporter: Reporter) -> dict[Channel, SoundAnalysis]:
    def work(channel: Channel, advance: Advance) -> SoundAnalysis:
        info, number = channel
        key = (_VERSION, identify(info.path), info.start_s, info.duration_s, number, model.sound.key)
        if kept := stored.fetch_arrays(entry := stored.entry_path("heard", key)):
            return SoundAnalysis(**kept)
        advance(0)
        stored.store_arrays(entry, vars(found := _hear(channel, model, advance)), reporter)
        return found

    weights, heard = {channel: float(channel[0].duration_s) for channel in channels}, {}
    found = outcomes("Listening to", weights, work, reporter)
    for channel in weights:
        if isinstance(result := found[channel], MediaError):
            raise FilmGPTError(f"{channel[0].path} {result}") from result
        heard[channel] = result
    return heard


def index_sound(infos: Sequence[MediaInfo], paths: Sequence[Path], model: Model, reporter: Reporter) -> None:
    """Listen ahead of time to these takes, and to each channel of the sound files among or below `paths`."""
    channels: list[Channel] = [(info, None) for info in infos if info.sound_channels]
    for file in (file for path in paths for file in sound_files(path)):
        with suppress(MediaError):  # a job that needs the file will name it
            info = probe_sound(file)
            count = sum(info.sound_channels)
            channels += [(info, channel) for channel in (None, *range(count if count > 1 else 0))]
    for first in range(0, len(channels), _HELD_CHANNELS):  # a few at a time, since each is held in memory
        listen(channels[first : first + _HELD_CHANNELS], model, reporter)


def sound_files(path: Path) -> list[Path]:
    """This sound file, or those below this folder in name order. Hidden ones are passed over."""
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [
        file
        for file in found
        if file.suffix.lower() in SOUND_SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]


def _hear(channel: Channel, model: Model, advance: Advance) -> SoundAnalysis:
    spectra, waves = [np.zeros((0, BANDS), np.float16)], []

    def blocks() -> Iterator[NDArray[np.float32]]:
        """Takes the spectrum and the wave as the sound goes by, so that it is decoded only once."""
        pending = np.zeros((_FRAME - _HOP) // 2, np.float32)  # centres each frame on its tick
        for block in sound_blocks(*channel):
            pending = np.concatenate([pending, block])
            if len(pending) >= _FRAME:
                power = np.abs(np.fft.rfft(sliding_window_view(pending, _FRAME)[::_HOP] * _WINDOW)) ** 2
                bands = np.add.reduceat(power, _EDGES, axis=1)[:, :BANDS]
                spectra.append((10 * np.log10(bands + 1e-7)).astype(np.float16))
                pending = pending[len(power) * _HOP :]
            whole = np.fft.rfft(block, SAMPLE_RATE_HZ)
            waves.append(
                np.fft.irfft(whole, WAVE_HZ)[: len(block) * WAVE_HZ // SAMPLE_RATE_HZ].astype(np.float16)
            )
            advance(len(block) / SAMPLE_RATE_HZ / max(1.0, float(channel[0].duration_s)))
            yield block

    contour = measure(blocks())
    vectors = model.sound.encode(sound_blocks(*channel), contour)
    spectrum_db = np.concatenate(spectra)[: len(contour.voicing)]
    return SoundAnalysis(
        spectrum_db, np.concatenate(waves), contour.level_db, words(contour), beat_times_s(contour), vectors
    )
