"""What `multicam --tighten` takes from real meetings: `python -m benchmarks.quality.tighten DATA`."""

import csv
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import numpy as np

from otio_filmgpt import Multicam
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, probe_sound, sound_blocks
from tests.support.multicam_events import film
from tests.support.timelines import Quiet

_TICK_HZ = 100


def ticks(spans_s: Iterable[Sequence[float]], count: int) -> np.ndarray:
    inside = np.zeros(count, bool)
    for start_s, end_s in spans_s:
        inside[round(start_s * _TICK_HZ) : round(end_s * _TICK_HZ)] = True
    return inside


def by_level(sound: np.ndarray) -> list[tuple[float, float]]:
    """The baseline: a second or more below 4% of the peak, with the same room to breathe."""
    peaks = np.abs(sound[: len(sound) // 160 * 160]).reshape(-1, 160).max(axis=1)
    quiet = runs(peaks < 0.04 * peaks.max())
    return [(a / _TICK_HZ + 0.3, b / _TICK_HZ - 0.2) for a, b in quiet if b - a > _TICK_HZ]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    with (data / "speech/meetings/turns.tsv").open(newline="") as file:
        turns = list(csv.DictReader(file, delimiter="\t"))
    spoken, gone = [], {"tighten": list[np.ndarray](), "by level": []}
    for path in sorted((data / "speech/meetings").glob("*.opus")):
        sound = np.concatenate(list(sound_blocks(probe_sound(path))))
        seconds = len(sound) // SAMPLE_RATE_HZ
        with tempfile.TemporaryDirectory() as folder:
            cameras = [film(Path(folder, f"{n}.mp4"), 0, seconds, sound, rate=2, place=n) for n in (1, 2)]
            job = Multicam.parse({"cameras": cameras, "tighten": True, "rate": 25, "offset": ["2=0"]})
            timeline = job.run(Quiet()).timeline
        dead_s = [list(each) for each in timeline.metadata["filmgpt"]["dead_air_s"]]
        own = [(float(t["start_s"]), float(t["length_s"])) for t in turns if t["file"] == path.name]
        spoken.append(ticks([(a, a + length_s) for a, length_s in own], seconds * _TICK_HZ))
        gone["tighten"].append(ticks(dead_s, seconds * _TICK_HZ))
        gone["by level"].append(ticks(by_level(sound), seconds * _TICK_HZ))
    speech = np.concatenate(spoken)
    print(f"{speech.sum() / _TICK_HZ:.0f} s in turns, {(~speech).sum() / _TICK_HZ:.0f} s not")
    for name, found in gone.items():
        lost = np.concatenate(found)
        print(
            f"{name}: {(lost & ~speech).sum() / _TICK_HZ:.1f} s between turns went, and "
            f"{(lost & speech).sum() / _TICK_HZ:.1f} s within them, in {len(runs(lost))} places"
        )


if __name__ == "__main__":
    main()
