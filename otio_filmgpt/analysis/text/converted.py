"""An image-text model as ONNX graphs in the cache. A child process makes them on first use."""

import hashlib
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic, cache_folder
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.stored import is_intact

PICTURE_GRAPH, TEXT_GRAPH, TOKENIZER, SETTINGS = (
    "picture.onnx",
    "text.onnx",
    "tokenizer.json",
    "settings.json",
)
_VERSION = 1  # raise it when a converted graph changes
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_LIBRARIES = ("huggingface_hub", "onnx", "safetensors", "tokenizers")


class Settings(BaseModel):
    kind: Literal["siglip", "clip"]
    side_px: int
    logit_scale: float  # nats for a cosine of 1


def converted(name: str, reporter: Reporter) -> Path:
    """The folder of graphs for a hub name or an absolute folder. The hub is asked only the first time."""
    if missing := [library for library in _LIBRARIES if not find_spec(library)]:
        raise FilmGPTError(
            f"matching words to pictures needs {missing[0]}, which is not installed. "
            'Run this in the otio-filmgpt folder: pip install ".[text]"'
        )
    source = Path(name)
    if not (source.is_dir() if source.is_absolute() else _HUB_NAME.fullmatch(name)):
        raise FilmGPTError(f"text-model: {name} is neither a folder nor a hub name like owner/model")
    if not is_intact(folder := _folder(name)):
        shutil.rmtree(folder, ignore_errors=True)
        try:
            with reporter.progress(f"Preparing {name}, once", 1) as advance, atomic(folder) as draft:
                _convert(name, draft)
                advance(1)
        except OSError as error:
            if not folder.is_dir():  # else another job has just made it
                raise FilmGPTError(f"cannot prepare {name} in {folder.parent}: {error.strerror}") from error
        is_intact(folder)  # the first asking records the checksums
    return folder


def would_download(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and not is_intact(_folder(name))


def _folder(name: str) -> Path:
    source = Path(name)
    files = sorted(path for path in source.iterdir() if path.is_file()) if source.is_absolute() else []
    key = repr(
        (_VERSION, name, [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    )
    return cache_folder() / "image-text" / hashlib.sha256(key.encode()).hexdigest()[:16]


def _convert(name: str, folder: Path) -> None:
    # -P: a module in the current folder, which may be someone else's, must not be imported.
    command = [sys.executable, "-P", "-m", "otio_filmgpt_export.image_text.convert", name, str(folder)]
    child = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    if child.returncode:
        reason = child.stdout.decode(errors="replace").strip().rpartition("\n")[2]
        raise FilmGPTError(
            f"cannot use {name} as the text model: {reason or 'its converter stopped early'}. "
            "text-model takes a hub name or a folder of SigLIP or CLIP, with model.safetensors"
        )
