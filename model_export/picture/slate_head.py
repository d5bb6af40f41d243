"""The head that tells a slate from a slide. It is added to the exported frame graph."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from otio_filmgpt.core.files import atomic
from otio_filmgpt_export.picture.chance import Rng, pick
from otio_filmgpt_export.picture.fitting import fit
from otio_filmgpt_export.picture.framing import BATCH_SIZES
from otio_filmgpt_export.picture.stills import StillMaker

BATCH, STEPS = 128, 2000


def _features_name(model: onnx.ModelProto) -> str:
    """The pooled features of the backbone, which the card head reads too."""
    (first,) = (node for node in model.graph.node if "framing.card.0.weight" in node.input)
    return first.input[0]


def feature_session(graph: Path) -> onnxruntime.InferenceSession:
    """The frame graph, with the features as its last output."""
    model = onnx.load(graph)
    model.graph.output.append(onnx.ValueInfoProto(name=_features_name(model)))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def card_examples(rng: Rng, maker: StillMaker, graph: Path, count: int) -> tuple[NDArray, NDArray]:
    """Features [stills, width], and 1 for each still that is a card."""
    session, features, labels = feature_session(graph), [], []
    for _ in trange(count, desc="Cards", disable=None):
        still = maker.card_or_not(rng, pick(rng, BATCH_SIZES))
        if not np.isnan(still.card):
            features.append(session.run(None, {"frame": still.picture[None]})[-1][0])
            labels.append(still.card)
    return np.array(features), np.array(labels, np.float32)


def train_slate(rng: Rng, features: NDArray, labels: NDArray, graph: Path) -> None:
    head = nn.Sequential(nn.Linear(features.shape[1], 48), nn.ReLU(), nn.Linear(48, 1))
    x, y = torch.from_numpy(features), torch.from_numpy(labels)
    dropping = nn.Sequential(nn.Dropout(0.25), head)

    def loss() -> Tensor:
        chosen = rng.integers(len(y), size=BATCH)
        return functional.binary_cross_entropy_with_logits(
            dropping(x[chosen])[:, 0], y[chosen] * 0.996 + 0.002
        )

    fit(dropping, loss, STEPS, learning_rate=0.002, decay=0.3)
    attach({name: weight.numpy() for name, weight in head.state_dict().items()}, graph)


def attach(weights: dict[str, NDArray], graph: Path) -> None:
    """Make the head the graph's second output, in place of any that it has."""
    model, node = onnx.load(graph), helper.make_node
    for part in (model.graph.initializer, model.graph.node, model.graph.output):
        for old in [each for each in part if each.name.startswith("slate")]:
            part.remove(old)
    model.graph.initializer.extend(numpy_helper.from_array(w, f"slate.{name}") for name, w in weights.items())
    first = [_features_name(model), "slate.0.weight", "slate.0.bias"]
    model.graph.node.extend(
        [
            node("Gemm", first, ["slate.0"], "slate_0", transB=1),
            node("Relu", ["slate.0"], ["slate.1"], "slate_1"),
            node("Gemm", ["slate.1", "slate.2.weight", "slate.2.bias"], ["slate"], "slate_2", transB=1),
        ]
    )
    model.graph.output.append(helper.make_tensor_value_info("slate", onnx.TensorProto.FLOAT, [1, 1]))
    with atomic(graph) as draft:
        onnx.save(model, draft)
