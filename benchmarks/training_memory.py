"""Peak memory of one training step of the paper's profile, by length: `python benchmarks/training_memory.py`.

Each length runs in a new process. Memory that is linear in length doubles from one row to the next.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import click
import numpy as np
import torch

from otio_filmgpt.model.profile import Profile, load_profile
from otio_filmgpt_export.corpus.reel import BAND_SHOTS, Reel
from otio_filmgpt_export.corpus.windows import Material
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.training import fit

SHOT_STEPS = 96
SMALL: dict[str, object] = {"width": 32, "layers": 2, "heads": 2, "window": 1024}


def peak_bytes() -> int:
    if torch.cuda.is_available():
        return torch.cuda.max_memory_allocated()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def train_once(profile: Profile, tokens: int) -> None:
    rng, layout = np.random.default_rng(0), profile.layout
    # So much longer than a context that a window is all but certain to be full.
    shots = 1000 + 20 * tokens // (SHOT_STEPS * layout.repeats)
    steps = shots * SHOT_STEPS
    codes = rng.integers(4096, size=(steps, layout.repeats), dtype=np.int16)
    sound = rng.random((steps // profile.picture.rate_hz, profile.sound.width), np.float32)
    reel = Reel(
        "random", codes, np.arange(shots + 1) * SHOT_STEPS, sound, np.zeros((shots, BAND_SHOTS, 2), np.int8)
    )
    fit(FilmGPT(profile.changed(training={"context": tokens})), [Material([reel])], steps=1)


def measure(profile: Profile, tokens: int) -> tuple[int, float]:
    """Bytes beyond those of a step of a few tokens (libraries, weights, optimiser), and seconds."""
    train_once(profile, 64)
    floor_bytes, start_s = peak_bytes(), time.perf_counter()
    train_once(profile, tokens)
    return peak_bytes() - floor_bytes, time.perf_counter() - start_s


@click.command()
@click.option(
    "--full", is_flag=True, help="The real network, up to its whole context. This needs a large GPU."
)
def main(full: bool) -> None:
    paper = load_profile("paper")
    profile = paper if full else paper.changed(network=SMALL)
    print("| Tokens | Peak MiB | Ratio to the row above | KiB a token | Seconds |\n|---|---|---|---|---|")
    earlier = None
    for tokens in (paper.training.context // part for part in ((8, 4, 2, 1) if full else (32, 16, 8, 4))):
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            used, seconds = pool.submit(measure, profile, tokens).result()
        ratio = f"{used / earlier:.2f}" if earlier else ""
        print(f"| {tokens:,} | {used / 2**20:.0f} | {ratio} | {used / tokens / 1024:.0f} | {seconds:.1f} |")
        earlier = used


if __name__ == "__main__":
    main()
