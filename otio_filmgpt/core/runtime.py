"""The one place that opens ONNX graphs, and that chooses the device for them."""

import hashlib
import importlib
import io
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnxruntime

from otio_filmgpt.core.checksums import check_model_file
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import cache_folder

Device = Literal["auto", "cpu", "cuda", "tensorrt", "coreml"]
ShapeProfile = Sequence[Mapping[str, Sequence[int]]]  # each input's smallest, usual and largest shape
Providers = dict[str, dict[str, str]]  # ONNX Runtime's names for devices, each with its options

PROVIDERS: dict[Device, str] = {  # the fastest first
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
ENGINES = "engines"  # the cache's folder for what TensorRT and CoreML compile
_REMEDIES = {
    "tensorrt": "It needs an NVIDIA GPU, pip install '.[cuda]', and TensorRT 10",
    "cuda": "It needs an NVIDIA GPU with a recent driver, and pip install '.[cuda]'",
    "coreml": "It needs a Mac",
}
# The graph y = x * x for one float. The library that writes graphs is not installed with the engine.
_SQUARE = bytes.fromhex(
    "08083a350a0e0a01780a017812017922034d756c1201705a0f0a0178120a0a08080112040a020801620f0a0179120a0a0808"
    "0112040a02080142040a001012"
)
_FATAL_ONLY = 4

# Some builds report usage to their maker unless told not to.
onnxruntime.disable_telemetry_events()


def chosen_device(device: Device) -> Device:
    """The device that `auto` stands for here. Any other is itself, or an error if it does not work."""
    if device == "auto":
        return next(each for each in PROVIDERS if not device_fault(each))
    if fault := device_fault(device):
        raise FilmGPTError(f"the device {device} cannot be used: {fault}. {_REMEDIES[device]}")
    return device


@cache
def device_fault(device: Device) -> str | None:
    """Why a device does not work, or None. The GPU build lists devices that are not there, so run a graph."""
    if device == "cpu":
        return None
    if PROVIDERS[device] not in onnxruntime.get_available_providers():
        return "this build of ONNX Runtime lacks it"
    if device == "tensorrt" and (fault := device_fault("cuda")):
        return fault
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    if device == "cuda":
        with redirect_stdout(said := io.StringIO()):
            onnxruntime.preload_dlls()  # finds the libraries that pip installed
        # Trying the provider without them would cost every start 20 ms.
        if missing := [
            line for line in said.getvalue().splitlines() if line.startswith("Failed to load lib")
        ]:
            return missing[0].partition(":")[0].replace("Failed", "failed")
    if device == "tensorrt":
        with suppress(ImportError, OSError):
            importlib.import_module("tensorrt_libs")  # likewise
    try:
        _load(_SQUARE, 1, _providers(device)).run(None, {"x": np.ones(1, np.float32)})
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        return _first_line(error)
    return None


def open_session(
    path: Path,
    threads: int = 1,
    device: Device = "cpu",
    half_shapes: ShapeProfile = (),
    without_tensorrt: bool = False,
) -> onnxruntime.InferenceSession:
    """Load a graph. One thread on the CPU suits small graphs, and callers that run several at once.

    `half_shapes` says that the graph is in half precision, and which shapes TensorRT should build it for.
    """
    check_model_file(path)
    chosen = chosen_device(device)
    if without_tensorrt and chosen == "tensorrt":
        chosen = "cuda"
    # A device that works may still refuse this graph, or lack the memory for it.
    for each in [other for other in _with_fallbacks(chosen) if device == "auto" or other == chosen]:
        try:
            session = _load(path, threads, _providers(each, path, half_shapes))
        except Exception as error:
            if each == "cpu":
                raise FilmGPTError(f"{path} is not a usable ONNX graph: {error}") from error
            if device != "auto":
                raise FilmGPTError(f"the device {each} cannot load {path}: {_first_line(error)}") from error
        else:
            break
    if device == "auto":
        session.enable_fallback()  # for a device that fails only once it runs the graph
    return session


def all_threads() -> int:
    """For large graphs: every core, unless the usual variable says fewer. ONNX Runtime does not read it."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() else 0


def device_key(device: Device) -> str:
    """For the cache key of a graph's results: devices round differently, which can change a token."""
    chosen = chosen_device(device)
    return "" if chosen == "cpu" else f"-{chosen}"


class _Session(onnxruntime.InferenceSession):
    """Explains a failed run: a graph that loads may still belong to another model, or overload its device."""

    def __init__(self, graph: Path | bytes, *settings: Any, **named: Any) -> None:
        super().__init__(graph, *settings, **named)
        self._name = graph if isinstance(graph, Path) else "a test graph"

    def run(self, *arguments: Any) -> Any:
        return self._explained(super().run, *arguments)

    def run_with_iobinding(self, *arguments: Any) -> Any:
        return self._explained(super().run_with_iobinding, *arguments)

    def _explained(self, run: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return run(*arguments)
        except Exception as error:
            provider = self.get_providers()[0]
            fault = (
                "does not fit the model's description"
                if provider == PROVIDERS["cpu"]
                else f"failed on {provider}"
            )
            raise FilmGPTError(f"{self._name} {fault}: {_first_line(error)}") from error


def _load(graph: Path | bytes, threads: int, providers: Providers) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY  # errors are raised as well
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_session_config_entry(
        "session.force_spinning_stop", "1"
    )  # decoders need the cores between runs
    session = _Session(graph, options, list(providers.items()), enable_fallback=False)
    if session.get_providers()[0] != (wanted := next(iter(providers))):  # a failure may only be logged
        raise RuntimeError(f"{wanted} did not start")
    # ONNX Runtime lists its nodes from 1.24 on.
    parts: list[Any] = getattr(session, "get_provider_graph_assignment_info", list)()
    if any(node.op_type in ("Loop", "Scan") for part in parts for node in part.get_nodes()):
        raise RuntimeError("it has a loop, which might never end")
    return session


def _with_fallbacks(device: Device) -> list[Device]:
    """A device, then those that take the operators which it lacks."""
    return ["tensorrt", "cuda", "cpu"] if device == "tensorrt" else list(dict.fromkeys([device, "cpu"]))


def _providers(device: Device, graph: Path | None = None, half_shapes: ShapeProfile = ()) -> Providers:
    options: dict[str, str] = {}
    if device == "coreml":  # the older format computes in half precision
        options = {"ModelFormat": "MLProgram", "RequireStaticInputShapes": "1"}
        if graph:
            options["ModelCacheDirectory"] = _engine_folder(graph, device)
    if device == "tensorrt" and graph:
        options = {
            "trt_engine_cache_enable": "True",
            "trt_timing_cache_enable": "True",
            "trt_engine_cache_path": _engine_folder(graph, device, half_shapes),
        }
        for size, shapes in zip(("min", "opt", "max"), half_shapes, strict=False):
            written = (f"{name}:{'x'.join(map(str, shape))}" for name, shape in shapes.items())
            options[f"trt_profile_{size}_shapes"] = ",".join(written)
        if half_shapes:
            options |= {"trt_fp16_enable": "True", "trt_layer_norm_fp32_fallback": "True"}
    return {PROVIDERS[each]: options if each == device else {} for each in _with_fallbacks(device)}


def _engine_folder(graph: Path, *settings: object) -> str:
    """Neither compiler notices that a graph's weights have changed, so each version gets its own folder."""
    status = graph.stat()
    key = (graph.resolve(), status.st_size, status.st_mtime_ns, onnxruntime.__version__, settings)
    folder = cache_folder() / ENGINES / hashlib.sha256(ascii(key).encode()).hexdigest()[:32]
    folder.mkdir(parents=True, exist_ok=True)
    return str(folder)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
