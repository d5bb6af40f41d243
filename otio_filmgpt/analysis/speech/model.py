"""A Whisper model in the cache, in 8 bits. A child process fetches and converts it on first use."""

import hashlib
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic, cache_folder
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.stored import is_intact

_VERSION = 1  # raise it when conversion changes its results
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_LIBRARIES = ("ctranslate2", "huggingface_hub", "tokenizers")
FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")


def model_key(name: str) -> str:
    """It stands for a hub name, or for an absolute folder's files as they now are."""
    files = [Path(name, file) for file in FILES] if Path(name).is_absolute() else []
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    return hashlib.sha256(ascii((_VERSION, name, stamps)).encode()).hexdigest()[:16]


def would_download(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and not is_intact(_folder(name))


def prepared(name: str, reporter: Reporter) -> Path:
    """The converted folder. The hub is asked only the first time."""
    if missing := [library for library in _LIBRARIES if not find_spec(library)]:
        raise FilmGPTError(
            f"hearing words needs {missing[0]}, which is not installed. Run this in the otio-filmgpt folder: "
            'pip install ".[speech]". Or put an .srt or a .vtt of the same name beside each recording'
        )
    if not (Path(name).is_dir() if Path(name).is_absolute() else _HUB_NAME.fullmatch(name)):
        raise FilmGPTError(
            f"speech-model: {name} is neither a folder nor a hub name like openai/whisper-base"
        )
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


def _folder(name: str) -> Path:
    return cache_folder() / "speech-models" / model_key(name)


def _convert(name: str, folder: Path) -> None:
    # -P: a module in the current folder, which may be someone else's, must not be imported.
    command = [sys.executable, "-P", "-m", "otio_filmgpt.analysis.speech.conversion", name, str(folder)]
    child = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    if child.returncode:
        reason = child.stdout.decode(errors="replace").strip().rpartition("\n")[2]
        raise FilmGPTError(
            f"cannot use {name} as the speech model: {reason or 'its converter stopped early'}. "
            f"speech-model takes a hub name, or a folder of Whisper with {', '.join(FILES)}"
        )
