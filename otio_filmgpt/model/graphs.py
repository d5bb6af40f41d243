"""FilmGPT's two forms of graph. Both continue rows from a key-value cache, and never change that cache.

A small network's cache is one array, and its rows attend apart. A large one's is two values for each layer,
which stay on the device and in the layout that attention reads, and its rows attend as one masked sequence.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.runtime import Device, ShapeProfile, all_threads, chosen_device, open_session
from otio_filmgpt.model.profile import NetworkSpec, Profile
from otio_filmgpt.model.sequence import Sequencer

Batch = dict[str, NDArray[Any]]
Past = Any  # only the graph that made it reads it

_BATCH_INPUTS = 5  # those of `sequence.stack`, which come before the cache
_LARGE_WIDTH = 256  # narrower networks lose more to waking threads, or a GPU, than they gain


def is_large(profile: Profile) -> bool:
    return profile.network.width >= _LARGE_WIDTH


def half_path(graph: Path) -> Path:
    """Where `export --target tensorrt` puts a graph's half-precision twin."""
    return graph.with_suffix(".fp16.onnx")


def cache_names(spec: NetworkSpec) -> list[str]:
    """A layered graph's inputs [heads, tokens, head width]. Its outputs have `next_` before these names."""
    return [f"{part}_{layer}" for layer in range(spec.layers) for part in ("keys", "values")]


class JoinedGraph:
    """The cache is [tokens within the window, layers, 2, heads, head width]."""

    run_tokens = run_rows = 1024  # a run's attention takes memory in proportion to this times the window

    def __init__(self, session: onnxruntime.InferenceSession, spec: NetworkSpec) -> None:
        self.session, self._window = session, spec.window
        self.empty: Past = np.zeros((0, spec.layers, 2, spec.heads, spec.width // spec.heads), np.float32)

    def log_probs(self, batch: Batch, past: Past) -> NDArray[np.float32]:
        return self.session.run(["log_probs"], batch | {"past": past})[0]

    def extend(self, batch: Batch, past: Past) -> tuple[NDArray[np.float32], Past]:
        """For a batch of one row: also the cache after it."""
        log_probs, present = self.session.run(None, batch | {"past": past})
        return log_probs, np.concatenate([past, present[0]])[-self._window :]


class LayeredGraph:
    run_tokens, run_rows = 512, 8

    def __init__(self, session: onnxruntime.InferenceSession, spec: NetworkSpec) -> None:
        self.session, self._names = session, cache_names(spec)
        self._memory = "cuda" if "CUDAExecutionProvider" in session.get_providers() else "cpu"
        half = session.get_inputs()[-1].type == "tensor(float16)"
        nothing = np.zeros((spec.heads, 0, spec.width // spec.heads), np.float16 if half else np.float32)
        self.empty: Past = [onnxruntime.OrtValue.ortvalue_from_numpy(nothing)] * len(self._names)

    def log_probs(self, batch: Batch, past: Past) -> NDArray[np.float32]:
        return self.extend(batch, past)[0]

    def extend(self, batch: Batch, past: Past) -> tuple[NDArray[np.float32], Past]:
        """Only the batch goes to the device, and only the log-probabilities come back."""
        binding = self.session.io_binding()
        for name, array in batch.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output("log_probs", "cpu")
        for name, value in zip(self._names, past, strict=True):
            binding.bind_ortvalue_input(name, value)
            binding.bind_output(f"next_{name}", self._memory)
        self.session.run_with_iobinding(binding)
        binding.clear_binding_inputs()  # the outputs keep the binding alive, and it would keep the old cache
        log_probs, *present = binding.get_outputs()
        return log_probs.numpy().copy(), present


def open_graph(path: Path, sequencer: Sequencer, device: Device) -> JoinedGraph | LayeredGraph:
    """On an NVIDIA GPU, the half-precision twin if there is one. Else a small network uses the CPU."""
    spec, large, half = sequencer.profile.network, is_large(sequencer.profile), half_path(path)
    threads = all_threads() if large else 1
    # CoreML is for fixed shapes, and a cache grows.
    if not (large or half.is_file()) or chosen_device(device) in ("cpu", "coreml"):
        session = open_session(path, threads)
    elif half.is_file():
        session = open_session(half, threads, device, _shapes(sequencer))
    elif device == "tensorrt":
        raise FilmGPTError(
            f"TensorRT needs a graph of its own. Run: filmgpt export --target tensorrt --model {path.parent}"
        )
    else:
        session = open_session(path, threads, device, without_tensorrt=True)
    past = [each.name for each in session.get_inputs()][_BATCH_INPUTS:]
    joined = past == ["past"]
    if (
        not (joined or past == cache_names(spec))
        or session.get_outputs()[0].shape[-1] != sequencer.vocabulary.size
    ):
        raise FilmGPTError(f"{path} does not fit the model's description: it has other inputs or tokens")
    return (JoinedGraph if joined else LayeredGraph)(session, spec)


def _shapes(sequencer: Sequencer) -> ShapeProfile:
    """The smallest run, a long shot after a full window, and the bounds that the scorer keeps within."""
    spec, sound, longest = sequencer.profile.network, sequencer.profile.sound, LayeredGraph.run_tokens

    def shapes(rows: int, tokens: int, vectors: int, earlier: int) -> dict[str, tuple[int, ...]]:
        return {
            "tokens": (rows, tokens),
            "cues": (rows, tokens, sequencer.cue_size),
            "clocks": (rows, tokens, 2),
            "sound_at": (rows, tokens),
            "sound": (rows, vectors, sound.width),
        } | dict.fromkeys(cache_names(spec), (spec.heads, earlier, spec.width // spec.heads))

    return (
        shapes(1, 1, 1, 0),
        shapes(1, longest, sound.window, spec.window + longest),
        shapes(LayeredGraph.run_rows, longest, sound.window + longest, spec.window + longest),
    )
