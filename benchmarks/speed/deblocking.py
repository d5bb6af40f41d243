"""What leaving out deblocking changes in the tokens.

python -m benchmarks.speed.deblocking RUSHES
"""

import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

import av
import click
import numpy as np

from otio_filmgpt.analysis.picture.tokens import PictureTokens
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.discover import video_files
from otio_filmgpt.media.frames import read_frames, sample_numbers
from otio_filmgpt.media.probe import probe
from otio_filmgpt.model.folder import Model

_SHORT_SIDE_PX, _RATE, _FRAMES = 720, 25, 150
_USUAL, _FINER, _STARVED = ({"crf": crf, "g": g} for crf, g in (("23", "25"), ("21", "25"), ("32", "250")))


def enlarged(source: Path, path: Path, options: dict[str, str]) -> Path:
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        own, stream = old.streams.video[0], new.add_stream("libx264", _RATE, options | {"preset": "veryfast"})
        scale = _SHORT_SIDE_PX / min(own.width, own.height)
        stream.width, stream.height = (2 * round(side * scale / 2) for side in (own.width, own.height))
        for frame in islice(old.decode(own), _FRAMES):
            pixels = frame.to_ndarray(width=stream.width, height=stream.height, format="yuv420p")
            new.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "yuv420p")))
        new.mux(stream.encode())
    return path


def tokens(path: Path, model: Model, rough: bool) -> PictureTokens:
    info, tokenizer = probe(path), model.picture
    numbers = sample_numbers(info, model.profile.picture.rate_hz * tokenizer.samples_per_step).tolist()
    return tokenizer.encode(read_frames(info, numbers, tokenizer.short_side_px, rough=rough))


@click.command(help=__doc__)
@click.argument("rushes", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(rushes: Path) -> None:
    model, takes, alike = Model(), video_files(rushes, Reporter()), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for take in takes:
            usual, finer, starved = (
                enlarged(take, Path(folder, f"{number}.mp4"), options)
                for number, options in enumerate((_USUAL, _FINER, _STARVED))
            )
            exact = tokens(usual, model, False)
            for name, (one, other) in {
                "CRF 23 against CRF 21, both deblocked": (exact, tokens(finer, model, False)),
                "CRF 23, with and without": (exact, tokens(usual, model, True)),
                "CRF 32 and one keyframe, with and without": [
                    tokens(starved, model, r) for r in (False, True)
                ],
            }.items():
                alike[name].append(np.c_[(one.usable >= 0) == (other.usable >= 0), one.codes == other.codes])
    for name, parts in alike.items():
        rows = np.concatenate(parts)  # [steps, 1 + features]
        click.echo(f"| {name} | {rows[:, 0].mean():.1%} | {rows[:, 1:].mean():.1%} |")
    click.echo(f"{len(takes)} takes, {len(rows)} steps")


if __name__ == "__main__":
    main()
