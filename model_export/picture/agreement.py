"""How alike `trim` judges one take in each of the ways that cameras store it."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.compact import CompactTokenizer
from otio_filmgpt.analysis.picture.picture_measures import SHORT_SIDE_PX, Frame
from otio_filmgpt.media.frames import sample_frames
from otio_filmgpt.media.probe import probe
from otio_filmgpt.model.folder import BUNDLED
from otio_filmgpt_export.picture.evaluate_usable import TRIAL_S, kept_steps, made_trials, trial_frames
from otio_filmgpt_export.picture.footage import SAMPLE_RATE_HZ, SHOOTS, STEP_RATE_HZ, Take, takes
from otio_filmgpt_export.picture.trials import RATE_HZ
from otio_filmgpt_export.picture.variants import PLAIN, VARIANTS, write_variant

TRIALS_PER_KIND = 3


def kept_in(tokenizer: CompactTokenizer, path: Path) -> NDArray[np.bool_]:
    return kept_steps(tokenizer.encode(sample_frames(probe(path), SAMPLE_RATE_HZ, SHORT_SIDE_PX)).usable)


def decisions(tokenizer: CompactTokenizer, frames: Sequence[Frame], folder: Path) -> NDArray[np.bool_]:
    """[1 + variants, steps]: what is kept of the plain file, then of each of `VARIANTS`."""
    height, width = (side // 2 * 2 for side in frames[0].shape[:2])
    frames = [frame[:height, :width] for frame in frames]
    paths = (write_variant(folder / "take.mp4", frames, RATE_HZ, v) for v in (PLAIN, *VARIANTS.values()))
    return np.array([kept_in(tokenizer, path) for path in paths])


def untouched(pool: list[Take]) -> Iterator[list[Frame]]:
    """The head of each raw take, where real junk is likeliest, with one camera for an event."""
    for take in pool:
        if take.name.startswith("rushes/") or take.name.endswith("/cam1.mp4"):
            yield trial_frames(take, 0, TRIAL_S)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default=BUNDLED, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--split", default="test", show_default=True, type=click.Choice(list(SHOOTS)))
def main(data: Path, model: Path, split: str) -> None:
    """Encode takes from DATA in each way, and count the steps that are judged as in the plain file."""
    tokenizer, pool = CompactTokenizer(model, STEP_RATE_HZ), takes(data, (split,))
    made = made_trials(np.random.default_rng(0), pool, TRIALS_PER_KIND, ["as shot"])
    with tempfile.TemporaryDirectory() as folder:
        for title, sources in (("Untouched", untouched(pool)), ("Made junk", (t.frames for t in made))):
            by_take = [decisions(tokenizer, frames, Path(folder)) for frames in sources]
            plain, *others = np.hstack(by_take)
            click.echo(
                f"{title}: {len(by_take)} takes, {len(plain)} steps, {plain.mean():.1%} kept when plain"
            )
            for name, kept in zip(VARIANTS, others, strict=True):
                gained, lost = (kept & ~plain).sum(), (plain & ~kept).sum()
                click.echo(
                    f"  {name:12} {(kept == plain).mean():6.1%} alike; {gained} newly kept, {lost} lost"
                )


if __name__ == "__main__":
    main()
