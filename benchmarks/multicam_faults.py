"""Sync and dead cameras: `python -m benchmarks.multicam_faults FOLDER EVENTS`.

EVENTS is a folder of real events, each a folder of silent cameras that start together. Their heads are cut,
staged talk is laid under them, and faults are put into them. One drawn event is added.
"""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import av
import click
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from benchmarks.multicam import SEED, cut, kept, loudest_microphone, shots_of
from benchmarks.multicam_staging import conversation, voice
from otio_filmgpt.media.container import ratio
from otio_filmgpt.media.encode import write_video
from tests.support.multicam_events import CLOSE, WIDE, film, recorded

Fault = tuple[str, str, float, float]  # camera, kind, start, end
SPOILERS: dict[str, Callable[[NDArray, float], NDArray]] = {
    "black": lambda picture, _: picture * 0,
    "covered": lambda picture, at_s: (picture * 0.03 + [19, 14, 12] + 2 * np.sin(9 * at_s)).astype(np.uint8),
    "swinging": lambda picture, at_s: np.roll(
        picture, (len(picture) / 2 * np.sin([11 * at_s, 7 * at_s])).astype(int), (0, 1)
    ),
    "out of focus": lambda picture, _: np.array(
        Image.fromarray(picture).filter(ImageFilter.GaussianBlur(len(picture) / 30))
    ),
}


def stage(folder: Path, cameras: list[Path], seed: int) -> tuple[dict[str, float], list[Fault]]:
    """Each camera's start, and the faults. Each strikes the speaker's camera, while the others are sound."""
    rng, pictures = np.random.default_rng(seed), list[list[NDArray]]()
    for path in cameras:
        with av.open(str(path)) as container:
            rate = ratio(container.streams.video[0].base_rate, 25)
            pictures.append([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    seconds = float(len(pictures[0]) / rate)
    talk = conversation(rng, seconds + 12, [voice("en-us+m5"), voice("en-gb+f1")], 0)
    faults = []
    for number, start_s in enumerate(np.arange(2.5, seconds - 2, 4.5)):
        speaker = min(talk.turns, key=lambda turn: abs((turn[1] + turn[2]) / 2 - start_s))[0]
        kind = list(SPOILERS)[(seed + number) % len(SPOILERS)]
        faults.append((f"p{speaker}", kind, start_s, start_s + rng.uniform(1, 2.5)))
    starts_s = {}
    for number, frames in enumerate(pictures):
        name, head = f"p{number}", round(rng.uniform(0.3, 1.5) * rate) * (number > 0)
        for _, kind, start_s, end_s in (fault for fault in faults if fault[0] == name):
            for at in range(int(np.ceil(start_s * rate)), min(int(np.ceil(end_s * rate)), len(frames))):
                frames[at] = SPOILERS[kind](frames[at], float(at / rate))
        starts_s[name] = float(head / rate)
        sound = talk.microphone(rng, number if number < 2 else None, rng.uniform(-12, 4))
        write_video(
            folder / f"{name}.mp4", frames[head:], rate, sound=recorded(sound, starts_s[name], seconds)[None]
        )
    return starts_s, faults


@click.command()
@click.argument("root", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("events", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(root: Path, events: Path) -> None:
    os.environ.setdefault("FILMGPT_CACHE", str(root / "cache"))
    drawn = root / "drawn"
    framings = list(enumerate([CLOSE, CLOSE, WIDE]))
    kept(drawn, lambda: [film(drawn / f"{n}.mp4", 0, 38, place=6 + n, framing=own) for n, own in framings])
    errors_s, shown = (
        [],
        {name: Counter[str]() for name in ("planted", "FilmGPT", "decoded in part", "loudest")},
    )
    for number, event in enumerate([drawn, *sorted(filter(Path.is_dir, events.iterdir()))]):
        folder, cameras = root / f"faults_{event.name}", sorted(event.glob("*.mp4"))
        starts_s, faults = kept(folder, lambda: stage(folder, cameras, SEED + 40 + number))  # noqa: B023
        timeline = cut(folder)
        with patch("otio_filmgpt.footage.index.SMALL_COST_S", 0):  # as a long event would be
            in_part = cut(folder)
        errors_s += [row["offset_s"] - starts_s[row["name"]] for row in timeline.metadata["filmgpt"]["sync"]][
            1:
        ]
        rate = timeline.global_start_time.rate
        times_s = np.arange(round(timeline.duration().to_seconds() * rate)) / rate
        cuts = [
            [(c, a, b) for c, _, a, b in faults],
            shots_of(timeline),
            shots_of(in_part),
            loudest_microphone(folder, timeline, True),
        ]
        for count, shots in zip(shown.values(), cuts, strict=True):
            for camera, kind, a, b in faults:
                spans_s = [(max(a, start_s), min(b, end_s)) for own, start_s, end_s in shots if own == camera]
                count[kind] += sum(int(((times_s >= low) & (times_s < high)).sum()) for low, high in spans_s)
    print(f"{len(errors_s)} offsets, at worst {1000 * np.abs(errors_s).max():.0f} ms out")
    print(*(f"dead frames, {name}: {dict(count)}" for name, count in shown.items()), sep="\n")


if __name__ == "__main__":
    main()
