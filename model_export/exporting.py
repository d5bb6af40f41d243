"""`filmgpt export`: the ONNX graphs that editing with a model needs, made again from their weights."""

import shutil
from pathlib import Path

import numpy as np
import torch

from otio_filmgpt.core.checksums import checksum_path, write_checksums
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.model.folder import BUNDLED, DESCRIPTION, GRAPH, WEIGHTS, Model
from otio_filmgpt.model.scorer import Scorer
from otio_filmgpt.model.sequence import ShotTokens, stack
from otio_filmgpt_export.encoders.convert import convert_encoders
from otio_filmgpt_export.folder import load_network
from otio_filmgpt_export.graphs import write_network
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.versions import HALF_GRAPH, check_destination, new_version

_TOLERANCE_NATS = {GRAPH: 1e-2, HALF_GRAPH: 0.1}


def export(model: Model, output: Path | None, reporter: Reporter, half: bool = False) -> dict[str, object]:
    """Without `output`, only the model's own graphs are replaced. One with a `half` graph keeps having it."""
    folder = output or model.folder
    if folder == BUNDLED and not output:
        raise FilmGPTError("name a model with --model, or a folder for a copy of the bundled one with -o")
    check_destination(folder)
    network = load_network(model)
    encoders, kept = convert_encoders(model.profile, reporter), None
    names = [GRAPH, HALF_GRAPH] if half or (model.folder / HALF_GRAPH).exists() else [GRAPH]
    differences = {}
    if folder.resolve() == model.folder.resolve():
        for name in names:
            with atomic(folder / name) as graph:
                differences[name] = _write_checked(network, model, graph)
                checksum_path(folder / name).unlink(missing_ok=True)
            write_checksums([folder / name])
    else:
        with new_version(folder, model) as (draft, kept):
            differences = {name: _write_checked(network, model, draft / name) for name in names}
            for name in (WEIGHTS, DESCRIPTION):
                shutil.copyfile(model.folder / name, draft / name)
    extras = {"encoders": list(map(str, encoders)), "previous_model": kept and str(kept)}
    wanted = HALF_GRAPH if half else GRAPH
    result = {
        "graph": str(folder / wanted),
        "largest_difference_from_torch": float(f"{differences[wanted]:.1e}"),
    }
    return result | {name: value for name, value in extras.items() if value}


@torch.no_grad()
def _write_checked(network: FilmGPT, model: Model, path: Path) -> float:
    """Write the graph. Returns how far its log-probabilities, with a cache, are from torch's without one."""
    write_network(network, path, half=path.name == HALF_GRAPH)
    sequencer, vocabulary, rng = model.sequencer, model.sequencer.vocabulary, np.random.default_rng(0)
    tokens = (rng.integers(vocabulary.size, size=(steps, vocabulary.step_length)) for steps in (5, 4))
    first, second = (
        ShotTokens(
            vocabulary.first[: vocabulary.opening_length],
            steps,
            rng.random((len(steps), model.profile.sound.width), np.float32),
        )
        for steps in tokens
    )
    scorer, pace_s = Scorer(path, sequencer), model.description.pace_s
    context = scorer.extend(scorer.start(pace_s), [first])
    (exported,) = scorer.log_probs(context, [sequencer.segment(context.cursor, second)])
    batch = stack([sequencer.sequence(sequencer.start(pace_s), [first, second])])
    logits = network(**{name: torch.from_numpy(array) for name, array in batch.items()})
    difference = float(np.abs(logits[0, -len(exported) :].log_softmax(dim=-1).numpy() - exported).max())
    if not difference < _TOLERANCE_NATS[path.name]:
        raise FilmGPTError(f"the graph's scores are {difference:.2g} from torch's, so it was not written")
    return difference
