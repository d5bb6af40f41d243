"""How even the speech of a preview is, on the sound of real meetings under drawn pictures.

python -m benchmarks.quality.levels FOLDER

FOLDER holds sound files and `turns.tsv`, whose columns file, start_s and length_s say when people speak.
"""

import csv
import os
import sys
import tempfile
import time
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

import av
import click
import numpy as np

from otio_filmgpt.analysis.speech.loudness import lufs
from otio_filmgpt.core.time import Range, within
from otio_filmgpt.jobs.assemble import Assemble
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, probe_sound, sound_blocks
from otio_filmgpt.timeline.from_otio import view
from tests.support.footage import make_take
from tests.support.timelines import Quiet

_SEEDS, _SHOTS, _LEAST_SPOKEN_S, _MOST_SPREAD_LU = range(11, 19), 20, 1, 2


def speech_lufs(takes: Path, turns: dict[str, list[Range]], seed: int, levels: bool) -> list[float]:
    """The loudness in the preview of each shot that the corpus's own labels say has speech."""
    movie = takes.parent / "cut.mp4"
    job = Assemble.parse(
        {"sources": [takes], "shots": _SHOTS, "seed": seed, "levels": levels, "preview": movie}
    )
    shots = view(job.run(Quiet()).timeline, takes)
    with av.open(str(movie)) as container:
        sound = np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)]).astype(np.float32)
    return [
        lufs(sound[:, round(shot.record_s * SAMPLE_RATE_HZ) : round(shot.end_s * SAMPLE_RATE_HZ)])
        for shot in shots
        if shot.path
        and sum(end - start for start, end in within(turns[shot.path.stem], [shot.source])) >= _LEAST_SPOKEN_S
    ]


def cut_s(takes: Path, seed: int, levels: bool) -> float:
    start_s = time.process_time()
    Assemble.parse({"sources": [takes], "shots": _SHOTS, "seed": seed, "levels": levels}).run(Quiet())
    return time.process_time() - start_s


@click.command(help=__doc__)
@click.argument("meetings", type=click.Path(path_type=Path))
def main(meetings: Path) -> None:
    turns = defaultdict[str, list[Range]](list)
    with (meetings / "turns.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            start_s = Fraction(row["start_s"])
            turns[Path(row["file"]).stem].append(Range(start_s, start_s + Fraction(row["length_s"])))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FILMGPT_CACHE"], takes = f"{folder}/cache", Path(folder) / "takes"
        takes.mkdir()
        for place, name in enumerate(turns):
            info = probe_sound(next(meetings.glob(f"{name}.*")))
            sound = np.concatenate(list(sound_blocks(info)))[None]
            make_take(takes / f"{name}.mov", int(info.duration_s), 4, place=place, sound=sound)
        for levels in (False, True):
            cuts = [speech_lufs(takes, turns, seed, levels) for seed in _SEEDS]
            spreads, every = [float(np.ptp(cut)) for cut in cuts], np.concatenate(cuts)
            near = int((np.abs(every - np.median(every)) <= 1).sum())
            print(
                f"levels {levels}: spreads of {np.round(spreads, 1)} LU; {near} of {len(every)} within 1 LU"
            )
        plain_s, first_s, again_s = (cut_s(takes, max(_SEEDS) + 1, levels) for levels in (False, True, True))
        print(f"CPU for a cut: {plain_s:.2f} s without levels, {first_s:.2f} s with, {again_s:.2f} s again")
    sys.exit(int(max(spreads) > _MOST_SPREAD_LU))


if __name__ == "__main__":
    main()
