"""Songs by people, with known bars, from Debian packages that are unpacked into one folder.

`fretsonfire-songs-muldjord` and `-sectoid` are recordings, each with a score. `openttd-openmsx` is scores
alone, which are played with `timgm6mb-soundfont`. Reading them needs `pip install mido tinysoundfont`.
"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.media.sound import probe_sound, sound_blocks
from tests.support.songs import RATE_HZ, Song

_LENGTH_S = 80


def recorded(folder: Path) -> Iterator[Song]:
    for score in sorted(folder.rglob("notes.mid")):
        stems = [
            np.concatenate(list(sound_blocks(probe_sound(score.with_name(name)))))[: _LENGTH_S * RATE_HZ]
            for name in ("song.ogg", "guitar.ogg")
        ]
        yield _scored(np.mean(stems, axis=0), score)


def composed(folder: Path, held_out: bool) -> Iterator[Song]:
    """Every second piece is held out of fitting and tuning."""
    library = import_module("tinysoundfont")
    for score in sorted(folder.rglob("openmsx/*.mid"))[held_out::2]:
        synth = library.Synth(gain=-10, samplerate=RATE_HZ)
        synth.sfload(str(next(folder.rglob("TimGM6mb.sf2"))))
        for channel in range(16):
            synth.program_change(channel, 0, channel == 9)
        library.Sequencer(synth).midi_load(str(score))
        length_s = min(_LENGTH_S, import_module("mido").MidiFile(score, clip=True).length)
        stereo = np.frombuffer(synth.generate(int(length_s * RATE_HZ)), np.float32).reshape(-1, 2)
        yield _scored(stereo.mean(axis=1) / np.abs(stereo).max(), score)


def _scored(samples: NDArray[np.float32], score: Path) -> Song:
    midi = import_module("mido").MidiFile(score, clip=True)
    quarters, times_s, quarter_s, metres = [0.0], [0.0], 0.5, {0.0: 4.0}
    for message in midi:
        quarters.append(quarters[-1] + message.time / quarter_s)
        times_s.append(times_s[-1] + message.time)
        if message.type == "set_tempo":
            quarter_s = message.tempo / 1e6
        elif message.type == "time_signature":
            metres[quarters[-1]] = 4 * message.numerator / message.denominator
    ends = [*list(metres)[1:], quarters[-1]]
    lines = np.concatenate(
        [np.arange(at, end - 1e-3, metres[at]) for at, end in zip(metres, ends, strict=True)]
    )
    beats_s, downbeats_s = (np.interp(each, quarters, times_s) for each in (np.arange(quarters[-1]), lines))
    return Song(
        samples, beats_s[beats_s < len(samples) / RATE_HZ], downbeats_s[downbeats_s < len(samples) / RATE_HZ]
    )
