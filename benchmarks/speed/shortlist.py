"""What decoding only a shortlist costs in quality: `python -m benchmarks.speed.shortlist RUSHES FOLDER`.

The real takes are given a keyframe a second, as cameras write, and a covered lens, lost focus or a swing over
a quarter of their length. They would be read whole by default, so they are made to count as large.
"""

import os
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import av
import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.multicam_faults import SPOILERS
from benchmarks.speed.runs import built
from otio_filmgpt.core.reporter import QuietReporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.jobs.assemble.job import Assemble
from otio_filmgpt.media.frames import read_frames
from otio_filmgpt.media.probe import probe
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.terms import action_nats
from otio_filmgpt.timeline.footage import load_footage
from tests.support.edits import picture_clips, span_s

_EDIT_S, _SEEDS = 30, 8


def fault_s(name: str, duration_s: float) -> tuple[float, float]:
    start_s = np.random.default_rng(list(name.encode())).uniform(0, 0.75) * duration_s
    return start_s, start_s + duration_s / 4


def stage(folder: Path, rushes: Path) -> None:
    folder.mkdir(parents=True)
    for number, path in enumerate(sorted(rushes.glob("*.mp4"))):
        info, spoil = probe(path), list(SPOILERS.values())[1 + number % 3]
        start_s, end_s = fault_s(path.name, float(info.duration_s))
        with av.open(str(folder / path.name), "w") as container:
            stream = container.add_stream(
                "libx264", info.rate, {"preset": "veryfast", "g": str(round(info.rate))}
            )
            for at, pixels in enumerate(read_frames(info, range(info.frames), 144)):
                pixels, at_s = (
                    pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2],
                    float(at / info.rate),
                )
                if not at:
                    stream.height, stream.width = pixels.shape[:2]
                pixels = np.ascontiguousarray(spoil(pixels, at_s) if start_s <= at_s < end_s else pixels)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode())


def judge(folder: Path, whole: Collection, thorough: bool) -> str:
    """Every cut is judged by the whole index, whatever it was made from."""
    action, found = action_nats(whole), defaultdict(list)
    for seed in range(_SEEDS):
        job = Assemble(sources=[folder], duration=_EDIT_S, seed=seed, thorough=thorough)
        clips = picture_clips(job.run(QuietReporter()).timeline)
        found["takes"].append(len({clip.name for clip in clips}) / len(clips))
        for clip in clips:
            number = whole.number_of(Path(clip.media_reference.target_url)) or 0
            info, (start_s, end_s), notes = whole.takes[number].info, span_s(clip), clip.metadata["filmgpt"]
            steps = whole.touching(number, round(start_s * info.rate), round(end_s * info.rate))
            low_s, high_s = fault_s(info.path.name, float(info.duration_s))
            found["faulty"].append(max(0, min(end_s, high_s) - max(start_s, low_s)))
            found["action"].append(action[steps].mean())
            found["scene"].append(notes["opening"]["place"] == "same")
            found["jumps"].append("jump cut" in notes)
    read = job.cut(whole.model, QuietReporter()).footage
    assert read
    agree = ((read.usable >= 0) == (whole.usable >= 0))[~read.unread].mean()
    cells = (
        f"{1 - read.unread.mean():.0%} | {agree:.1%} | {sum(found['faulty']) / (_SEEDS * _EDIT_S):.1%}",
        f"{np.mean(found['action']):.2f} | {np.mean(found['scene']):.0%} | {np.mean(found['takes']):.0%}",
        f"{sum(found['jumps'])} of {len(found['jumps'])}",
    )
    return " | ".join(cells)


@click.command()
@click.argument("rushes", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
def main(rushes: Path, folder: Path) -> None:
    os.environ["FILMGPT_CACHE"] = str(folder / "cache")
    footage = built(folder / "footage", stage, rushes)
    whole = load_footage(Assemble(sources=[footage]), None, Model(), QuietReporter())
    seconds = len(whole) / whole.rate_hz

    def noise(collection: Collection) -> NDArray:
        return -5 * np.random.default_rng(0).random(len(collection) // 48 + 1).repeat(48)[: len(collection)]

    click.echo(f"{seconds:.0f} s in {len(whole.takes)} takes, {_SEEDS} cuts of {_EDIT_S} s")
    click.echo(
        "| | Decoded | Verdicts as in the whole index | Made junk in the cuts | Action, in nats |", nl=False
    )
    click.echo(" Cuts within a place | Shots from a new take | Jump cuts |")
    click.echo(f"| Everything | {judge(footage, whole, True)} |")
    with patch("otio_filmgpt.footage.index.SMALL_COST_S", 0):
        click.echo(f"| Shortlist | {judge(footage, whole, False)} |")
        with patch.multiple("otio_filmgpt.search.shortlist", usable_nats=noise, action_nats=noise):
            click.echo(f"| The same with random merit | {judge(footage, whole, False)} |")


if __name__ == "__main__":
    main()
