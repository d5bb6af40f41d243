"""The training loop: one process or many under torchrun, on a CPU or a GPU, resumable at any point."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from otio_filmgpt.core.files import atomic
from otio_filmgpt.model.sequence import Sequencer
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.corpus.windows import Material, batch_of, draw_batch, excerpt, window
from otio_filmgpt_export.loss import cut_weighted_loss, cut_weights
from otio_filmgpt_export.network import FilmGPT

_WARM_UP_SHARE = 0.05


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def own_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cpu")


@contextmanager
def processes() -> Iterator[None]:
    """Join the other processes that torchrun started, if it did."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(own_device())
    # The others wait while the first reads the corpus. If one dies, torchrun ends them all.
    dist.init_process_group("nccl" if torch.cuda.is_available() else "gloo", timeout=timedelta(days=14))
    try:
        yield
    finally:
        dist.destroy_process_group()


def fit(
    network: FilmGPT,
    corpus: Sequence[Material],
    steps: int,
    *,
    seed: int = 0,
    checkpoint: Path | None = None,
    checkpoint_every: int = 50,
    alone: bool = False,  # though torchrun started other processes
) -> None:
    """Train in place. If `checkpoint` exists, go on from it to the weights that one run would have given."""
    spec, sequencer = network.profile.training, Sequencer(network.profile)
    device = own_device()
    network.to(device).train()
    matrices, vectors = (
        [p for p in network.parameters() if (p.dim() > 1) == wanted] for wanted in (True, False)
    )
    groups = [
        {"params": matrices, "weight_decay": spec.weight_decay},
        {"params": vectors, "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    done = _restore(checkpoint, network, optimizer) if checkpoint and checkpoint.exists() else 0
    shared = DistributedDataParallel(network) if dist.is_initialized() and not alone else network
    progress = tqdm(
        range(done, steps), "Training", steps, initial=done, unit="step", disable=bool(rank()) or None
    )
    for step in progress:
        torch.manual_seed(hash((seed, step, rank())))
        for group in optimizer.param_groups:
            group["lr"] = spec.learning_rate * min(
                (step + 1) / (_WARM_UP_SHARE * steps + 1), 1 - step / steps
            )
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            loss, _ = _loss(shared, sequencer, draw_batch(sequencer, corpus, (seed, step, rank())))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if checkpoint and not rank() and ((step + 1) % checkpoint_every == 0 or step + 1 == steps):
            _save(checkpoint, network, optimizer, step + 1)
    network.cpu().eval()


@torch.no_grad()
def held_out_loss(network: FilmGPT, reels: Sequence[Reel], pace_s: float | None = None) -> float:
    """The training loss over whole reels, a context at a time, in nats for each unit of weight."""
    sequencer, total, weight = Sequencer(network.profile), 0.0, 0.0
    network.eval()
    for reel in reels:
        first = 0
        while first < len(reel):
            part = excerpt(sequencer, reel, first)
            batch = batch_of([window(sequencer, part.shots(sequencer, range(len(part))), pace_s, ends=False)])
            loss, batch_weight = _loss(network, sequencer, batch)
            total, weight = total + float(loss * batch_weight), weight + float(batch_weight)
            first += len(part)
    return total / weight


def _loss(
    network: torch.nn.Module, sequencer: Sequencer, batch: dict[str, NDArray]
) -> tuple[torch.Tensor, torch.Tensor]:
    device = next(network.parameters()).device
    inputs = {name: torch.from_numpy(array).to(device) for name, array in batch.items()}
    targets, cut_weight = inputs.pop("targets"), sequencer.profile.training.cut_weight
    unknown = torch.from_numpy(sequencer.vocabulary.unknown).to(device)
    return cut_weighted_loss(network(**inputs), targets, unknown, cut_weight), cut_weights(
        targets, cut_weight
    ).sum()


def _save(path: Path, network: FilmGPT, optimizer: torch.optim.Optimizer, steps: int) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": value for name, value in state.items()}
    with atomic(path) as draft:
        save_file(tensors | {"steps": torch.tensor(steps)}, draft)


def _restore(path: Path, network: FilmGPT, optimizer: torch.optim.Optimizer) -> int:
    tensors = load_file(path)
    network.load_state_dict({name: tensors[f"network/{name}"] for name in network.state_dict()})
    saved = optimizer.state_dict()
    for key, value in tensors.items():
        if key.startswith("optimizer/"):
            _, index, name = key.split("/")
            saved["state"].setdefault(int(index), {})[name] = value
    optimizer.load_state_dict(saved)
    return int(tensors["steps"])
