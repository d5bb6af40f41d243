"""Measure cuts to music through `assemble --music`.

python -m benchmarks.quality.music FOLDER [--songs SONGS] [--fit]

Footage is drawn into FOLDER, and kept for the next run. `music_songs` says what SONGS holds.
"""

import json
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.quality.music_songs import composed, recorded
from otio_filmgpt import Assemble
from otio_filmgpt.analysis.music.bars import WEIGHTS, downbeat_cues, grids
from otio_filmgpt.analysis.music.beats import bass_level, beat_times_s
from otio_filmgpt.analysis.music.spectrum import note_powers
from otio_filmgpt.analysis.speech.voice import measure
from tests.support.footage import make_take
from tests.support.shoots import rows, unbroken_frames
from tests.support.songs import RATE_HZ, STYLES, Song, arrange
from tests.support.timelines import Quiet

RATE = 25
_NEAR_S = 2 / RATE
_RIDGE = 20.0


def near(times_s: NDArray[np.float64], marks_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.abs(times_s[:, None] - marks_s).min(axis=1, initial=np.inf) <= _NEAR_S


def score(songs: Iterable[Song], folder: Path) -> str:
    """Chance is the share of all frames that are as near a downbeat."""
    counts = Counter[str]()
    for seed, song in enumerate(songs):
        music, frames = song.write(folder / "song.wav"), len(song.samples) * RATE // RATE_HZ
        timeline = (
            Assemble(sources=[folder / "takes"], music=music, rate=Fraction(RATE), seed=seed)
            .run(Quiet())
            .timeline
        )
        cuts_s = np.array([row.at / RATE for row in rows(timeline)[1:]])
        counts.update(
            {
                "songs": 1,
                "that end with the picture": unbroken_frames(timeline) == frames,
                "with 70% of cuts on a downbeat": int(near(cuts_s, song.downbeats_s).mean() >= 0.7),
                "cuts": len(cuts_s),
                "on a beat": near(cuts_s, song.beats_s).sum(),
                "on a downbeat": near(cuts_s, song.downbeats_s).sum(),
                "by chance": round(len(cuts_s) * near(np.arange(frames) / RATE, song.downbeats_s).mean()),
                "section changes": len(song.changes_s),
                "with a cut": near(song.changes_s, cuts_s).sum(),
            }
        )
    return ", ".join(f"{count} {label}" for label, count in counts.items())


def fitted(songs: Iterable[Song]) -> list[float]:
    """Logistic regression, by Newton's method."""
    parts = []
    for song in songs:
        notes = note_powers(blocks := np.array_split(song.samples, 20))
        for grid_s in grids(beat_times_s(measure(blocks), bass_level(blocks))):
            away_s = np.abs(grid_s[:, None] - song.downbeats_s).min(axis=1)
            parts.append((downbeat_cues(grid_s, notes), away_s <= np.gradient(grid_s) / 2))
    cues, truth = (np.concatenate(each) for each in zip(*parts, strict=True))
    weights, ridge = np.zeros(cues.shape[1]), np.diag(np.where(cues.min(axis=0) < 0, _RIDGE, 0.1))
    for _ in range(12):
        chance = 1 / (1 + np.exp(-cues @ weights))
        curvature = (cues.T * chance * (1 - chance)) @ cues + ridge
        weights += np.linalg.solve(curvature, cues.T @ (truth - chance) - ridge @ weights)
    return list(weights.round(3))


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--songs", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--fit", is_flag=True, help="Rebuild the weights of the downbeat cues. It needs --songs.")
def main(folder: Path, songs: Path | None, fit: bool) -> None:
    if fit:
        if not songs:
            raise click.UsageError("--fit needs --songs")
        built = [arrange(style, 10 * number + n) for number, style in enumerate(STYLES) for n in range(3)]
        WEIGHTS.write_text(json.dumps(fitted([*built, *composed(songs, False)])) + "\n", encoding="utf-8")
        return
    (folder / "takes").mkdir(parents=True, exist_ok=True)
    for place in range(14):
        if not (path := folder / "takes" / f"{place}.mp4").exists():
            make_take(path, 12, 5, place=place)
    for number, style in enumerate(STYLES):
        print(
            f"{style}: {score((arrange(style, 2000 + 10 * number + n) for n in range(3)), folder)}",
            flush=True,
        )
    if songs:
        print(f"composed: {score(composed(songs, True), folder)}", flush=True)
        print(f"recorded: {score(recorded(songs), folder)}")


if __name__ == "__main__":
    main()
