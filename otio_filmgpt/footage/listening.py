"""All that multi-camera editing takes from one file's sound, worked out once and kept in the cache."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.music.beats import beat_times_s
from otio_filmgpt.analysis.speech.voice import measure, words
from otio_filmgpt.analysis.sync.matching import Fingerprint, SoundAnalysis
from otio_filmgpt.analysis.sync.trace import Trace, Tracer
from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.recording import MediaInfo, SoundInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.cache import key_of
from otio_filmgpt.footage.chapters import joined
from otio_filmgpt.footage.discover import sound_files
from otio_filmgpt.footage.probing import sound_info
from otio_filmgpt.footage.workers import outcomes
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, sound_blocks
from otio_filmgpt.model.folder import Model

_VERSION = 5  # raise it when anything here, or the finding of words or beats, changes its results
_HELD_CHANNELS = 8

Channel = tuple[MediaInfo | SoundInfo, int | None]  # a file, and one of its channels or None for their mix


def analysed(channel: Channel, model: Model, reporter: Reporter, advance: Advance) -> SoundAnalysis:
    info, number = channel
    key = (_VERSION, key_of(info), info.start_s, info.duration_s, number, model.sound.key)
    if kept := stored.fetch_arrays(entry := stored.entry_path("heard", key)):
        return SoundAnalysis(**kept)
    advance(0)
    stored.store_arrays(entry, vars(found := _hear(channel, model, advance)), reporter)
    return found


def listen(channels: Iterable[Channel], model: Model, reporter: Reporter) -> dict[Channel, SoundAnalysis]:
    def work(channel: Channel, advance: Advance) -> SoundAnalysis:
        return analysed(channel, model, reporter, advance)

    weights, heard = {channel: float(channel[0].duration_s) for channel in channels}, {}
    found = outcomes("Listening to", weights, work, reporter)
    for channel in weights:
        if isinstance(result := found[channel], MediaError):
            raise FilmGPTError(f"{channel[0].path} {result}") from result
        heard[channel] = result
    return heard


def index_sound(
    infos: Sequence[MediaInfo | SoundInfo], paths: Sequence[Path], model: Model, reporter: Reporter
) -> None:
    """Listen ahead of time to these takes, and to each channel of the sound files among or below `paths`."""
    channels: list[Channel] = [(info, None) for info in infos if info.sound_channels]
    sounds = []
    for file in (file for path in paths for file in sound_files(path)):
        with suppress(MediaError):  # a job that needs the file will name it
            sounds.append(sound_info(file))
    for info in joined(sounds):
        count = sum(info.sound_channels)
        channels += [(info, channel) for channel in (None, *range(count if count > 1 else 0))]
    for first in range(0, len(channels), _HELD_CHANNELS):  # a few at a time, since each is held in memory
        listen(channels[first : first + _HELD_CHANNELS], model, reporter)


def fingerprint(info: MediaInfo | SoundInfo) -> Fingerprint:
    """Only what matching needs, which costs a fraction of `listen` and takes no model."""
    if not (
        kept := stored.fetch_arrays(entry := stored.entry_path("heard", ("trace", _VERSION, key_of(info))))
    ):
        tracer = Tracer()
        for block in sound_blocks(info):
            tracer.add(block)
        stored.store_arrays(entry, kept := vars(tracer.trace()))
    return Fingerprint(Trace(**kept))


def _hear(channel: Channel, model: Model, advance: Advance) -> SoundAnalysis:
    tracer = Tracer()

    def blocks() -> Iterator[NDArray[np.float32]]:
        """Takes the trace as the sound goes by, so that it is decoded only once."""
        for block in sound_blocks(*channel):
            tracer.add(block)
            advance(len(block) / SAMPLE_RATE_HZ / max(1.0, float(channel[0].duration_s)))
            yield block

    contour = measure(blocks())
    vectors, trace = model.sound.encode(sound_blocks(*channel), contour), tracer.trace()
    spectrum_db = trace.spectrum_db[: len(contour.voicing)]
    return SoundAnalysis(
        spectrum_db, trace.wave, contour.level_db, words(contour), beat_times_s(contour), vectors
    )
