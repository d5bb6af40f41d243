"""How even the speakers of a multi-camera cut are: `python -m benchmarks.quality.speakers DATA [PATTERN]`.

Each real meeting is a recorder's mix, beside two cameras that hear it across a room. In each staged talk,
three people have a camera each, and speak up to 12 dB apart.
"""

import csv
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import click
import numpy as np

from benchmarks.multicam_staging import conversation, espeak, looped_camera
from benchmarks.quality.tighten import ticks
from otio_filmgpt import Multicam
from otio_filmgpt.analysis.speech.loudness import lufs
from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, probe_sound, sound_blocks
from otio_filmgpt.timeline.played import stereo_mix
from tests.support.multicam_events import CLOSE, Stage, write_wave
from tests.support.timelines import Quiet

_LEAST_ALONE_S = 1.5
Turns = Mapping[object, list[tuple[float, float]]]


def report(name: str, folder: Path, turns: Turns, seconds: int) -> None:
    """The loudest less the quietest speaker, each over all the time for which they speak alone."""
    speaking = np.array([ticks(spans_s, seconds * TICK_HZ) for spans_s in turns.values()])
    alone = [row for row in speaking & (speaking.sum(axis=0) == 1) if row.sum() >= _LEAST_ALONE_S * TICK_HZ]
    if len(alone) < 2:
        return
    said = [f"{name}, {len(alone)} speakers"]
    for levels in (False, True):
        job = Multicam.parse({"cameras": [folder], "sync": "start", "wide": "none", "levels": levels})
        mix = stereo_mix(job.run(Quiet()).timeline, folder, Quiet())
        each = [lufs(mix[:, np.flatnonzero(row.repeat(SAMPLE_RATE_HZ // TICK_HZ))]) for row in alone]
        said.append(f"levels {levels}: {np.ptp(each):.1f} LU apart, at {np.mean(each):.1f} LUFS")
    print("; ".join(said), flush=True)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("pattern", default="*")
@click.option("--seed", "seeds", type=int, multiple=True, default=(11, 12, 13), help="Of a staged talk.")
def main(data: Path, pattern: str, seeds: tuple[int, ...]) -> None:
    meetings = defaultdict[str, defaultdict[object, list[tuple[float, float]]]](lambda: defaultdict(list))
    with (data / "speech/meetings/turns.tsv").open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            start_s = float(row["start_s"])
            meetings[row["file"]][row["speaker"]].append((start_s, start_s + float(row["length_s"])))
    for path in sorted((data / "speech/meetings").glob(f"{pattern}.opus")):
        sound, rng = np.concatenate(list(sound_blocks(probe_sound(path)))), np.random.default_rng(0)
        (room := Stage(seconds := len(sound) // SAMPLE_RATE_HZ, 1)).say(0, 0, sound)
        with tempfile.TemporaryDirectory() as folder:
            write_wave(Path(folder, "mix.wav"), [sound])
            for place in (1, 2):
                looped_camera(
                    Path(folder, f"{place}.mov"), room.microphone(rng, None, 6, -6, -70), place, CLOSE
                )
            report(path.stem, Path(folder), meetings[path.name], seconds)
    for seed in seeds:
        rng, turns = np.random.default_rng(seed), defaultdict[object, list[tuple[float, float]]](list)
        room = conversation(rng, 60, [espeak(name) for name in ("en-us", "en-gb+f3", "en-gb+m3")], 0)
        room.dry *= 10 ** (rng.permutation([0, -6, -12])[:, None] / 20)
        for who, start_s, end_s in room.turns:
            turns[who].append((start_s, end_s))
        with tempfile.TemporaryDirectory() as folder:
            for who in range(room.people):
                heard = room.microphone(rng, who, rng.uniform(-10, 4), noise_db=-66)
                looped_camera(Path(folder, f"{who}.mov"), heard, who, CLOSE)
            report(f"staged talk {seed}", Path(folder), turns, 60)


if __name__ == "__main__":
    main()
