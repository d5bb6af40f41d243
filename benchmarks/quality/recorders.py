"""How well `trim` finds each take in a recorder's files, by sound alone.

    python -m benchmarks.quality.recorders FOLDER [--meetings DATA/speech/meetings] [--seed N]

Ten files cover 50 takes of 4 to 12 s, and 15 more takes belong to none. With `--meetings` the recorder's
sound is that of real rooms, and otherwise staged talk from one small stock of phrases. A camera hears it
from a few metres away, with more echo, another tone and its own noise.
"""

from fractions import Fraction
from pathlib import Path

import click
import numpy as np

from benchmarks.multicam_staging import conversation, espeak
from otio_filmgpt import Trim
from otio_filmgpt.media.drawing import Framing, Place
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.media.sound import probe_sound, sound_blocks
from tests.support.multicam_events import RATE_HZ, Samples, filtered, items, recorded, write_wave

_FILES, _STRANGERS, _TAKES_EACH, _RATE = 10, 3, 5, 25
Truth = dict[str, tuple[str | None, float, Samples]]  # each take's recorder, its start there, and its sound


def _from_camera(sound: Samples, rng: np.random.Generator) -> Samples:
    tail = rng.normal(0, 1, round(rng.uniform(0.3, 0.8) * RATE_HZ))
    tail *= 10 ** (-3 * np.arange(len(tail)) / len(tail)) * (np.arange(len(tail)) > 80)
    response = tail / np.linalg.norm(tail) * 10 ** (rng.uniform(-3, 6) / 20)
    response[0] = 1
    response = np.convolve(response, [1, rng.uniform(-0.9, 0.5)])
    heard = filtered(sound, np.append(np.zeros(round(rng.uniform(1, 5) / 343 * RATE_HZ)), response))
    heard += rng.normal(0, heard.std() * 10 ** (-rng.uniform(10, 25) / 20), len(heard)).astype(np.float32)
    return (heard * 0.03 / heard.std()).clip(-1, 1)


def shoot(folder: Path, rooms: list[Samples], rng: np.random.Generator) -> Truth:
    truth: Truth = {}
    picture = next(iter(Place(0).take(Framing(), np.zeros(1), (64, 36))))
    for number, room in enumerate(rooms):
        name = f"T{number:02}.WAV" if number < _FILES else None
        if name and not (folder / name).exists():
            write_wave(folder / name, [room])
        for _ in range(_TAKES_EACH):
            frames = int(rng.integers(4 * _RATE, 12 * _RATE))
            start_s = rng.uniform(0, len(room) / RATE_HZ - frames / _RATE)
            sound = recorded(_from_camera(room, rng), start_s, start_s + frames / _RATE)
            if not (path := folder / f"C{len(truth):04}.mp4").exists():
                write_video(path, [picture] * frames, Fraction(_RATE), sound=sound[None], preset="ultrafast")
            truth[path.name] = name, start_s, sound
    return truth


def by_trim(folder: Path) -> dict[str, list[tuple[str, float]]]:
    """For each take, the recorders under it in the timeline, and where it starts in them."""
    timeline = Trim(sources=[folder], keep_rejected=True).run().timeline
    sounds = [
        item for track in timeline.audio_tracks() for item in items(track) if item.path.suffix == ".WAV"
    ]
    return {
        picture.path.name: [
            (sound.path.name, sound.source_s - picture.source_s - (sound.start_s - picture.start_s))
            for sound in sounds
            if picture.start_s <= sound.start_s < picture.end_s
        ]
        for picture in items(timeline.tracks[0])
    }


def by_correlation(truth: Truth, rooms: list[Samples]) -> dict[str, list[tuple[str, float]]]:
    """The baseline: the highest peak of the waveforms' cross-correlation. It never declines."""
    size = 1 << (2 * max(map(len, rooms)) // 4).bit_length()
    spectra, found = [np.fft.rfft(room[::4] / room.std(), size) for room in rooms[:_FILES]], {}
    for name, (*_, sound) in truth.items():
        scores = np.abs(np.fft.irfft(spectra * np.fft.rfft(sound[::4], size).conj()))
        number, lag = np.unravel_index(scores.argmax(), scores.shape)
        found[name] = [(f"T{number:02}.WAV", float(4 * lag / RATE_HZ))]
    return found


def summary(truth: Truth, found: dict[str, list[tuple[str, float]]]) -> str:
    errors, false, missed = [], 0, []
    for take, (recorder, start_s, _) in truth.items():
        own = [abs(at_s - start_s) * _RATE for name, at_s in found[take] if name == recorder]
        errors += [error for error in own if error < 5]
        false += len(found[take]) - sum(error < 5 for error in own)
        missed += [take] * bool(recorder and not own)
    return (
        f"{sum(error <= 1 for error in errors)} of {_FILES * _TAKES_EACH} within a frame, worst "
        f"{max(errors, default=0):.2f} frames, {false} false in {len(truth)} takes, missed {missed}"
    )


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--meetings", type=click.Path(path_type=Path))
@click.option("--seed", default=0)
def main(folder: Path, meetings: Path | None, seed: int) -> None:
    rng, count = np.random.default_rng(seed), _FILES + _STRANGERS
    if meetings:
        paths = sorted(meetings.glob("*.opus"))
        rooms = [np.concatenate(list(sound_blocks(probe_sound(paths[n])))) for n in rng.permutation(count)]
    else:
        voices = [espeak(name) for name in ("en-us", "en-gb+f3")]
        stages = (conversation(rng, 38, voices, 2) for _ in range(count))
        rooms = [stage.microphone(rng, 0)[: 30 * RATE_HZ] for stage in stages]
    truth = shoot(folder, rooms, rng)
    print("trim:", summary(truth, by_trim(folder)))
    print("cross-correlation:", summary(truth, by_correlation(truth, rooms)))


if __name__ == "__main__":
    main()
