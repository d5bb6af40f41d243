"""`filmgpt train`: from a user's films and timelines to a model folder."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import torch.distributed as dist
from filelock import FileLock, Timeout

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.model.folder import CONVERSATION
from otio_filmgpt_export.corpus.shelf import read_shelf, write_shelf
from otio_filmgpt_export.corpus.sources import each_reel
from otio_filmgpt_export.corpus.split import Split, count_shots, hold_out, median_shot_s
from otio_filmgpt_export.encoders.convert import convert_encoders
from otio_filmgpt_export.folder import save_model
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.recipe import Recipe
from otio_filmgpt_export.show_style import learn_style
from otio_filmgpt_export.training import fit, held_out_loss, own_device, processes, rank
from otio_filmgpt_export.versions import check_destination, new_version

if TYPE_CHECKING:
    from otio_filmgpt.cli.model_commands import Train

WORK = ".filmgpt-training"  # in the output folder, while a run is unfinished
_SHELF = "corpus"
_SAVE_EVERY_STEPS = 20
_LARGE_HELD_SHARE = 1 / 3


def train(job: "Train", reporter: Reporter) -> dict[str, object] | None:
    """Under torchrun every process trains. The first alone reads, measures, writes and has a result."""
    check_destination(job.output)
    recipe, work = Recipe.choose(job.model, job.profile, job.from_scratch), job.output / WORK
    model, leads = recipe.model, not rank()
    network = recipe.network(job.seed)
    with processes(), _claimed(work) if leads else nullcontext():
        if leads:
            convert_encoders(model.profile, reporter)
            write_shelf(each_reel(job.sources, model, job.rate, reporter, job.transnet), work / _SHELF)
        world = dist.get_world_size() if dist.is_initialized() else 1
        if world > 1:
            dist.barrier()
        corpus, digest = read_shelf(work / _SHELF)
        if not corpus:
            raise FilmGPTError("found no cuts to learn from. Give finished films or timelines, not raw takes")
        split = hold_out(corpus, job.hold_out, model.profile)
        learned = [item.reel for item in split.learned]
        steps = job.steps or recipe.steps(learned, world)

        settings = (digest, job.hold_out, recipe.origin, network.profile, steps, job.seed, world)
        checkpoint = work / f"{hashlib.sha256(repr(settings).encode()).hexdigest()[:16]}.safetensors"
        resumed = checkpoint.exists()
        if leads and not resumed and any(work.glob("*.safetensors")):
            reporter.warn(
                f"the unfinished run in {work} had another corpus or other settings, so this one starts anew"
            )
        before = _loss(network, split) if leads else None
        fit(
            network,
            split.materials(),
            steps,
            seed=job.seed,
            checkpoint=checkpoint,
            checkpoint_every=_SAVE_EVERY_STEPS,
        )
        if not leads:
            return None
        if not all(weights.isfinite().all() for weights in network.parameters()):
            checkpoint.unlink()
            raise FilmGPTError(
                "training diverged, so no model was written. Lower the profile's learning_rate"
            )
        record: dict[str, object] = {
            "started_from": recipe.origin,
            "films": len({reel.film for reel in learned}),
            "shots": count_shots(learned),
            "steps": steps,
            "seed": job.seed,
            "processes": world,
            "held_out": _held_out(split, before, _loss(network, split), reporter),
        }
        pace_s = round(median_shot_s([item.reel for item in corpus], model.profile), 3)
        network.profile = model.profile  # or tuning the result again would lower its learning rate again
        taught = learn_style(job, model, reporter)
        with new_version(job.output, model) as (draft, kept):
            if taught:
                taught.save(draft / CONVERSATION)
            save_model(network.cpu(), draft, pace_s, record, model.description.weights)
        checkpoint.unlink()
    extras = {
        "conversation": taught and taught.record,
        "resumed": resumed,
        "previous_model": kept and str(kept),
    }
    return {"model": str(job.output), "pace_s": pace_s} | record | {k: v for k, v in extras.items() if v}


@contextmanager
def _claimed(work: Path) -> Iterator[None]:
    """Keep other runs out of the folder. Only checkpoints stay: a corpus is quick to lay out again."""
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(timeout=0)
    except Timeout as error:
        raise FilmGPTError(f"another run is training into {work.parent}") from error
    try:
        with lock:
            yield
    finally:
        shutil.rmtree(work / _SHELF if any(work.glob("*.safetensors")) else work, ignore_errors=True)


def _loss(network: FilmGPT, split: Split) -> float | None:
    """Before and after are told the same pace, so the change is the weights' alone."""
    if not split.held:
        return None
    pace_s = median_shot_s([item.reel for item in split.learned], network.profile)
    return round(held_out_loss(network.to(own_device()), split.held, pace_s), 4)


def _held_out(
    split: Split, before: float | None, after: float | None, reporter: Reporter
) -> dict[str, object] | None:
    if before is None or after is None:
        return None
    held, learned = count_shots(split.held), count_shots([item.reel for item in split.learned])
    if held > _LARGE_HELD_SHARE * (held + learned):
        reporter.warn(
            f"{held} of {held + learned} shots were kept out of training. --hold-out 0 trains on all"
        )
    if after > before:
        reporter.warn("the loss on held-out shots rose. Give more films in one style, or take fewer --steps")
    return {"split": split.how, "shots": held, "loss_before": before, "loss_after": after}
