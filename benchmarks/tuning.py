"""What tuning on 100 shots does to pace and to grammar: `python benchmarks/tuning.py DATA`.

The timelines cut among the rushes at random, so they have a pace to teach and no grammar: the worst case.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import opentimelineio as otio

from otio_filmgpt.cli.model_commands import Train
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.jobs.assemble.job import Assemble
from otio_filmgpt.media.probe import probe
from otio_filmgpt.model.folder import Model
from otio_filmgpt_export.corpus.bundled import split_tables
from otio_filmgpt_export.folder import load_network
from otio_filmgpt_export.training import held_out_loss

PACES_S, SHOTS, SEEDS = (1.2, 6.0), 100, 5


def random_edit(takes: list[MediaInfo], pace_s: float, path: Path) -> Path:
    rng, track = np.random.default_rng(0), otio.schema.Track()
    for length_s in pace_s * rng.lognormal(0, 0.2, SHOTS):
        long_enough = [take for take in takes if take.duration_s > length_s]
        take = long_enough[rng.integers(len(long_enough))]
        frames = int(length_s * take.rate)
        first = take.timecode_frame + int(rng.integers(take.frames - frames))
        span = otio.opentime.TimeRange(
            *(otio.opentime.RationalTime(n, float(take.rate)) for n in (first, frames))
        )
        track.append(
            otio.schema.Clip(take.path.name, otio.schema.ExternalReference(take.path.as_uri()), span)
        )
    otio.adapters.write_to_file(otio.schema.Timeline(path.stem, [track]), str(path))
    return path


def figures(data: Path, folder: Path | None) -> str:
    """The median shots of edits of the rushes, and the loss on labelled films kept out of training."""
    model = Model(folder)
    jobs = (
        Assemble.parse({"sources": [data / "rushes"], "model": folder, "seed": seed}) for seed in range(SEEDS)
    )
    tracks = (job.run().timeline.video_tracks()[0] for job in jobs)
    medians_s = [np.median([clip.duration().to_seconds() for clip in track.find_clips()]) for track in tracks]
    films = split_tables(data, model.profile)[1].labelled
    loss = held_out_loss(load_network(model), films)
    spread = f"{np.median(medians_s):.2f} s ({min(medians_s):.2f} to {max(medians_s):.2f})"
    return f"{spread} | {loss:.4f} on {sum(map(len, films))} shots"


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(data: Path) -> None:
    takes = [probe(path) for path in sorted((data / "rushes").rglob("*.mp4"))]
    print("| Tuned on | Median shot | Loss on other films | Held out | CPU seconds |\n|---|---|---|---|---|")
    print(f"| nothing | {figures(data, None)} | | |")
    for pace_s in PACES_S:
        with TemporaryDirectory() as name:
            folder, start_s = Path(name), time.process_time()
            result = Train.parse(
                {"sources": [random_edit(takes, pace_s, folder / "edit.otio")], "output": folder}
            ).run()
            assert result is not None
            seconds = time.process_time() - start_s
            print(f"| shots of {pace_s} s | {figures(data, folder)} | {result['held_out']} | {seconds:.0f} |")


if __name__ == "__main__":
    main()
