"""Whole-process times against PySceneDetect's scan of the same 1080p files: `python benchmarks/speed.py`."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import click
import numpy as np

from otio_filmgpt.media.drawing import Framing, Place

RATE, LOOP_S, TAKE_S, PLACES = 25, 4, 60, 3
SIZE_PX = (1920, 1080)


def encode_loop(path: Path, place: int) -> None:
    """H.264 at 20 Mb/s with a keyframe a second. Grain spends the bits, as a sensor's does."""
    rng = np.random.default_rng(place)
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast", "g": str(RATE), "b": "20M", "maxrate": "20M", "bufsize": "10M"}
        stream = container.add_stream("libx264", RATE, options, width=SIZE_PX[0], height=SIZE_PX[1])
        for pixels in Place(place).take(Framing(), np.arange(LOOP_S * RATE) / RATE, (960, 540)):
            grainy = (pixels + rng.integers(-8, 9, (*pixels.shape[:2], 1))).clip(0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grainy, "rgb24").reformat(*SIZE_PX)))
        container.mux(stream.encode())


def repeat(loop: Path, path: Path) -> None:
    with av.open(str(path), "w") as container:
        container.metadata["title"] = path.name  # equal files would count as one take
        stream = None
        for turn in range(TAKE_S // LOOP_S):
            with av.open(str(loop)) as source:
                stream = stream or container.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.pts is not None and packet.dts is not None and packet.time_base:
                        shift = int(turn * LOOP_S / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        container.mux(packet)


def timed(*command: object, cache: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started_s = time.perf_counter()
    environment = os.environ | {"FILMGPT_CACHE": str(cache)}
    child = subprocess.Popen(
        [sys.executable, "-m", *map(str, command)],
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise click.ClickException(f"{command} failed")
    return time.perf_counter() - started_s, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


@click.command()
@click.option("--minutes", default=30, show_default=True, help="Of footage, in takes of a minute.")
def main(minutes: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        footage, cache, cut = folder / "footage", folder / "cache", folder / "cut.otio"
        footage.mkdir()
        # Apart, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor() as pool:
            list(pool.map(encode_loop, [folder / f"{place}.mp4" for place in range(PLACES)], range(PLACES)))
        takes = [footage / f"{number}.mp4" for number in range(minutes)]
        for number, take in enumerate(takes):
            repeat(folder / f"{number % PLACES}.mp4", take)
        job = folder / "job.filmgpt"
        job.write_text("job: assemble\nsources: footage\nduration: 30\n")
        scans = [timed("scenedetect", "-i", take, "detect-content", cache=cache) for take in takes]
        peer_s = sum(seconds for seconds, _ in scans)
        assemble = ("otio_filmgpt", "assemble", footage, "--duration", 30, "-o", cut)
        rows = {
            "PySceneDetect `detect-content`": (peer_s, max(memory for _, memory in scans)),
            "`assemble --duration 30`, empty cache": timed(*assemble, cache=cache),
            "The same again": timed(*assemble, cache=cache),
            "The same through `otioconvert`": timed(
                "opentimelineio.console.otioconvert", "-i", job, "-o", cut, cache=cache
            ),
            "`trim`, indexed": timed("otio_filmgpt", "trim", footage, "-o", cut, cache=cache),
            "`stringouts`, indexed": timed("otio_filmgpt", "stringouts", footage, "-o", cut, cache=cache),
            "`order` on those stringouts": timed(
                "otio_filmgpt", "order", cut, "-o", folder / "b.otio", cache=cache
            ),
        }
    click.echo("| Work | Seconds | Ratio | Peak MB |\n|---|---|---|---|")
    for work, (seconds, memory_mb) in rows.items():
        click.echo(f"| {work} | {seconds:.1f} | {seconds / peer_s:.2f} | {memory_mb:.0f} |")


if __name__ == "__main__":
    main()
