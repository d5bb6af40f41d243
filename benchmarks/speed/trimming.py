"""What `trim` loses by not decoding everything: `python -m benchmarks.speed.trimming RUSHES FOLDER`.

The real takes are given a keyframe a second at a steady bit rate, as cameras write, and made faults of
0.3 to 3 s. They are so small that they would be read whole, so they are made to count as large.
"""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import av
import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.multicam_faults import SPOILERS
from benchmarks.speed.runs import built
from otio_filmgpt.core.reporter import QuietReporter
from otio_filmgpt.jobs.trim import Trim
from otio_filmgpt.media.frames import keyframe_numbers, read_frames
from otio_filmgpt.media.probe import probe
from tests.support.edits import picture_clips, span_s

_KINDS = (*SPOILERS, "frozen")
_FAULT_EVERY_S = 12
_CAMERA = {"preset": "veryfast", "b": "400k", "maxrate": "400k", "bufsize": "400k", "sc_threshold": "0"}


def faults(name: str, duration_s: float, seed: int) -> Iterator[tuple[str, float, float]]:
    """Each one's kind, start and end."""
    rng = np.random.default_rng([seed, *name.encode()])
    for from_s in np.arange(0, duration_s, _FAULT_EVERY_S):
        start_s, length_s = from_s + rng.uniform(0, _FAULT_EVERY_S - 3), 0.3 * 10 ** rng.random()
        if start_s + length_s < duration_s:
            yield _KINDS[rng.integers(len(_KINDS))], start_s, start_s + length_s


def stage(folder: Path, rushes: Path, seed: int) -> None:
    folder.mkdir(parents=True)
    for path in sorted(rushes.glob("*.mp4")):
        info = probe(path)
        own = list(faults(path.name, float(info.duration_s), seed))
        with av.open(str(folder / path.name), "w") as container:
            stream = container.add_stream("libx264", info.rate, _CAMERA | {"g": str(round(info.rate))})
            shown = np.zeros(0, np.uint8)
            for at, pixels in enumerate(read_frames(info, range(info.frames), 144)):
                pixels, at_s = (
                    pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2],
                    float(at / info.rate),
                )
                if not at:
                    stream.height, stream.width = pixels.shape[:2]
                kind = next((kind for kind, start_s, end_s in own if start_s < at_s < end_s), None)
                shown = shown if kind == "frozen" else SPOILERS[kind](pixels, at_s) if kind else pixels
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(shown), "rgb24")))
            container.mux(stream.encode())


def kept(folder: Path, thorough: bool) -> dict[Path, NDArray[np.bool_]]:
    """The [frames] that are kept of each file, from an empty cache."""
    infos = {path.name: probe(path) for path in folder.glob("*.mp4")}
    frames = {info.path: np.zeros(info.frames, bool) for info in infos.values()}
    with TemporaryDirectory() as cache, patch.dict(os.environ, FILMGPT_CACHE=cache):
        timeline = Trim(sources=[folder], thorough=thorough).run(QuietReporter()).timeline
    for clip in picture_clips(timeline):
        info = infos[clip.name]
        frames[info.path][slice(*(round(at_s * info.rate) for at_s in span_s(clip)))] = True
    return frames


@click.command()
@click.argument("rushes", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--seed", default=0, help="Of the faults.")
def main(rushes: Path, folder: Path, seed: int) -> None:
    footage = built(folder / f"faults-{seed}", stage, rushes, seed)
    whole = kept(footage, True)
    with patch("otio_filmgpt.footage.index.SMALL_COST_S", 0):
        quick = kept(footage, False)
    dropped, passed, unseen = (Counter[str]() for _ in range(3))
    seconds = np.zeros(3)
    for path, frames in whole.items():
        info = probe(path)
        seconds += np.array([len(frames), (frames == quick[path]).sum(), frames.sum()]) / float(info.rate)
        times_s = np.arange(len(frames)) / float(info.rate)
        for kind, start_s, end_s in faults(path.name, float(info.duration_s), seed):
            gone = ~frames & (spoiled := (start_s < times_s) & (times_s < end_s))
            unseen[kind] += bool(gone.any() and not spoiled[keyframe_numbers(info)].any())
            dropped[kind] += bool(gone.any())
            passed[kind] += bool((gone & quick[path]).any())
    click.echo(f"{seconds[0]:.0f} s in {len(whole)} takes")
    click.echo(f"kept or dropped as by --thorough: {seconds[1] / seconds[0]:.2%}")
    click.echo(f"  by keeping everything: {seconds[2] / seconds[0]:.2%}")
    for kind in _KINDS:
        click.echo(f"{kind}: --thorough drops {dropped[kind]}, and a frame of {passed[kind]} got through")
    click.echo(f"of those {dropped.total()} faults, {unseen.total()} touch no keyframe")


if __name__ == "__main__":
    main()
