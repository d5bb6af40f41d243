"""Other people's encoders, which training or exporting converts to ONNX once, into the cache."""

import hashlib
from pathlib import Path

import onnxruntime

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import cache_folder
from otio_filmgpt.core.runtime import Device, all_threads, device_key, open_session
from otio_filmgpt.core.stored import is_intact

_VERSION = 1  # raise it when a converted graph changes
GRAPH, SOURCE = "encoder.onnx", "source.txt"  # the second holds a digest of the checkpoint


def converted_folder(kind: str, weights: str | None) -> Path:
    if not weights:
        raise FilmGPTError(f"the profile must give {kind}'s `weights`: a hub name or a folder")
    return (
        cache_folder() / "encoders" / f"{kind}-{_VERSION}-{hashlib.sha256(weights.encode()).hexdigest()[:16]}"
    )


def open_converted(
    kind: str, weights: str | None, model: Path, device: Device = "cpu"
) -> tuple[onnxruntime.InferenceSession, str]:
    """The encoder's graph, and a key that changes with its weights and its device."""
    folder = converted_folder(kind, weights)
    if not is_intact(folder):
        raise FilmGPTError(
            f"this model needs {weights}, which is not in the cache, or is damaged there. "
            f"Run: filmgpt export --model {model}"
        )
    key = f"{kind}-{_VERSION}-{(folder / SOURCE).read_text()}{device_key(device)}"
    return open_session(folder / GRAPH, all_threads(), device), key
