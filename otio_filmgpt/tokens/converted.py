"""Other people's encoders, which training or exporting converts to ONNX once, into the cache."""

import hashlib
from pathlib import Path

import onnxruntime

from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.files import cache_folder
from otio_filmgpt.runtime import open_session

_VERSION = 1  # raise it when a converted graph changes
GRAPH, SOURCE = "encoder.onnx", "source.txt"  # the second holds a digest of the checkpoint


def converted_folder(kind: str, weights: str | None) -> Path:
    if not weights:
        raise FilmGPTError(f"the profile must give {kind}'s `weights`: a hub name or a folder")
    return (
        cache_folder() / "encoders" / f"{kind}-{_VERSION}-{hashlib.sha256(weights.encode()).hexdigest()[:16]}"
    )


def open_converted(kind: str, weights: str | None, model: Path) -> tuple[onnxruntime.InferenceSession, str]:
    """The encoder's graph, and a key that changes with its weights."""
    folder = converted_folder(kind, weights)
    if not (folder / SOURCE).is_file():
        raise FilmGPTError(
            f"this model needs {weights}, which is not in the cache yet. Run: filmgpt export --model {model}"
        )
    return open_session(folder / GRAPH, threads=0), f"{kind}-{_VERSION}-{(folder / SOURCE).read_text()}"
