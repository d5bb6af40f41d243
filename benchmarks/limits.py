"""Give the command a file past each limit, under the campaign's caps. See docs/safety.md.

python -m benchmarks.limits
"""

import os
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import click
import numpy as np
import onnx.parser
import opentimelineio as otio

from benchmarks.campaign_runs import Failure, Work, command, run, warm
from otio_filmgpt.analysis.picture.compact import FRAME_GRAPH
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.model.folder import BUNDLED, Model
from otio_filmgpt.timeline.token_file import read_token_file

Make = Callable[[Path], object]
_EVENT = "001  A V C 00:00:00:00 00:00:00:01 00:00:00:00 00:00:00:01\n"


def _text(make: Callable[[], str]) -> Make:
    return lambda path: path.write_text(make())


def _sized(size_bytes: int) -> Make:
    def make(path: Path) -> None:
        with path.open("wb") as file:
            file.truncate(size_bytes)

    return make


def _timeline(tracks: int, seconds: float, url: str = "a.mov") -> str:
    used = otio.opentime.TimeRange(duration=otio.opentime.RationalTime(25 * seconds, 25))
    clips = (otio.schema.Clip("a", otio.schema.ExternalReference(url), used) for _ in range(tracks))
    return otio.schema.Timeline("t", [otio.schema.Track("", [clip]) for clip in clips]).to_json_string()


def _bundle(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("content.otio", _timeline(1, 1, "media/a.mov"))
        bundle.writestr("media/a.mov", bytes(16 << 20))


def _movie(pictures: int, rate: Fraction) -> Make:
    return lambda path: write_video(path, [np.zeros((16, 16, 3), np.uint8)] * pictures, rate)


def _vast_picture(path: Path) -> None:
    """A movie whose header claims 16,000 pixels each way."""
    _movie(2, Fraction(25))(path)
    data = path.read_bytes()
    at = data.rindex(b"avc1")
    path.write_bytes(
        data[:at] + b"raw " + data[at + 4 : at + 28] + struct.pack(">HH", 16_000, 16_000) + data[at + 32 :]
    )


def _model(*olds_and_news: str) -> Make:
    def make(path: Path) -> None:
        text = (shutil.copytree(BUNDLED, path) / "model.yaml").read_text()
        for old, new in zip(olds_and_news[::2], olds_and_news[1::2], strict=True):
            text = text.replace(old, new, 1)
        (path / "model.yaml").write_text(text)

    return make


def _endless_graph(path: Path) -> None:
    text = """<ir_version: 8, opset_import: ["": 18]>
        endless (uint8[1, h, w, 3] frame) => (uint8[1, h, w, 3] out)
        <int64 turns = {4000000000000000000}, bool go = {1}> {
            out = Loop <body = turn (int64 n, bool on, a) => (bool more, b) {
                more = Identity(on)
                b = Identity(a)
            }> (turns, go, frame)
        }"""
    onnx.save(onnx.parser.parse_model(text), shutil.copytree(BUNDLED, path) / FRAME_GRAPH)
    _movie(50, Fraction(25))(path.with_suffix(".mp4"))


def _aliases() -> str:
    return "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def _references() -> str:
    """Thirty sequences, each of which holds the next one twice."""
    item = '<clipitem><sequence id="s{}"/></clipitem>'
    return "".join(
        f'<sequence id="s{n}"><track>{item.format(n + 1) * 2}</track></sequence>' for n in range(30)
    )


def _entities() -> str:
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE x [<!ENTITY e0 "ha">{nested}]><xmeml>&e10;</xmeml>'


# A file's name, how to make it, and words that the refusal must hold.
CASES: dict[str, tuple[Make, str]] = {
    "size.otio": (_sized(8 << 30), "256 MB"),
    "size.xml": (_sized(8 << 30), "256 MB"),
    "size.fgtokens": (_sized(8 << 30), "256 MB"),
    "size.edl": (_sized(8 << 30), "16 MB"),
    "size.filmgpt": (_sized(8 << 30), "1 MB"),
    "pipe.otio": (os.mkfifo, "not a file"),
    "pipe.mp4": (os.mkfifo, "not a file"),
    "pipe.fgtokens": (os.mkfifo, "not a file"),
    "depth.otio": (_text(lambda: "[" * 10**7), "200 levels"),
    "depth.xml": (_text(lambda: "<a>" * 10**6), "200 levels"),
    "depth.filmgpt": (_text(lambda: "job: " + "[" * 10**5), "10 levels"),
    "values.otio": (_text(lambda: "[" + "0," * 11 * 10**6), "10,000,000 values"),
    "values.fgtokens": (_text(lambda: "[" + "0," * 61 * 10**6), "60,000,000 values"),
    "values.filmgpt": (_text(lambda: "sources: [" + "a," * 10**5), "50,000 values"),
    "clips.otio": (_text(lambda: '"Clip.2"' * 10**6), "50,000 clips"),
    "clips.edl": (_text(lambda: _EVENT * 200_000), "50,000 clips"),
    "references.xml": (_text(lambda: f"<xmeml>{_references()}</xmeml>"), "50,000 clips"),
    "elements.xml": (_text(lambda: "<xmeml>" + "<a/>" * 10**7), "3,000,000 XML elements"),
    "entities.xml": (_text(_entities), "amplification"),
    "line.edl": (_text(lambda: "1 " * 10**6), "4096 characters"),
    "tracks.otio": (_text(lambda: _timeline(501, 1)), "500 tracks"),
    "length.otio": (_text(lambda: _timeline(1, 1e12)), "48 hours"),
    "expansion.otioz": (_bundle, "20 times"),
    "exponent.filmgpt": (_text(lambda: "job: trim\nsources: a\nrate: 1e999999999"), "not a frame rate"),
    "hours.mov": (_movie(2000, Fraction(1, 50)), "24 hours"),
    "sparse.mov": (_movie(20, Fraction(1, 3600)), "one a minute"),
    "pixels.mov": (_vast_picture, "100 megapixels"),
    "aliases.model": (_model("format:", _aliases() + "format:"), "50,000 values"),
    "vocabulary.model": (
        _model("features:", "features:\n      x: 9999999999", "opening: [", "opening: [x, "),
        "131,072 tokens",
    ),
    "loop.model": (_endless_graph, "has a loop"),
    "repeats.model": (_model("repeats: 1", "repeats: 9999999999"), "less than or equal to 1024"),
}


def _work(path: Path) -> Work:
    if path.suffix == ".fgtokens":  # the command that reads these would load torch first
        return lambda: read_token_file(path, Model())
    if path.suffix == ".filmgpt":
        return command("run", path)
    if path.suffix == ".model":
        return command("trim", path.parent, "-o", "out.otio", "--model", path)
    return command("trim" if path.suffix in (".mov", ".mp4") else "order", path, "-o", "out.otio")


@click.command(help=__doc__)
@click.option("--skip", multiple=True, metavar="NAME", help="Leave out this case.")
def main(skip: tuple[str, ...]) -> None:
    warm()
    failed = False
    for name, (make, words) in ((name, case) for name, case in CASES.items() if name not in skip):
        with tempfile.TemporaryDirectory() as folder:
            make(path := Path(folder, name))
            try:
                ending = run(_work(path), path.parent).check(1)
                if words not in ending.said:
                    raise Failure(f"it said {ending.said}")
                click.echo(f"{name:18} refused in {ending.cpu_s:5.2f} s of CPU: {words}")
            except Failure as failure:
                click.echo(f"{name:18} FAILED: {failure}")
                failed = True
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
