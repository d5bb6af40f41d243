"""Other people's models, from the hub or a folder. A child process converts each on first use."""

import hashlib
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic, cache_folder
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.stored import is_intact

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


@dataclass(frozen=True)
class Pretrained:
    """One kind of model. Its methods take a hub name or an absolute folder."""

    extra: str  # that installs its libraries, and begins its option's name
    libraries: tuple[str, ...]
    purpose: str
    accepts: str  # what a folder must hold
    converter: str  # the module that the child runs
    cache_name: str
    version: int  # raise it when conversion changes its results
    otherwise: str = ""  # what a user can do without the extra

    def key(self, name: str) -> str:
        """It stands for a hub name, or for a folder's files as they now are."""
        files = sorted(filter(Path.is_file, Path(name).glob("*"))) if Path(name).is_absolute() else []
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return hashlib.sha256(repr((self.version, name, stamps)).encode()).hexdigest()[:16]

    def would_download(self, name: str) -> bool:
        return bool(_HUB_NAME.fullmatch(name)) and not is_intact(self._folder(name))

    def converted(self, name: str, reporter: Reporter) -> Path:
        """The converted folder. The hub is asked only the first time."""
        if missing := [library for library in self.libraries if not find_spec(library)]:
            raise FilmGPTError(
                f"{self.purpose} needs {missing[0]}, which is not installed. "
                f'Run this in the otio-filmgpt folder: pip install ".[{self.extra}]"{self.otherwise}'
            )
        if not (Path(name).is_dir() if Path(name).is_absolute() else _HUB_NAME.fullmatch(name)):
            raise FilmGPTError(
                f"{self.extra}-model: {name} is neither a folder nor a hub name like owner/model"
            )
        if not is_intact(folder := self._folder(name)):
            shutil.rmtree(folder, ignore_errors=True)
            try:
                with reporter.progress(f"Preparing {name}, once", 1) as advance, atomic(folder) as draft:
                    self._convert(name, draft)
                    advance(1)
            except OSError as error:
                if not folder.is_dir():  # else another job has just made it
                    raise FilmGPTError(
                        f"cannot prepare {name} in {folder.parent}: {error.strerror}"
                    ) from error
            is_intact(folder)  # the first asking records the checksums
        return folder

    def _folder(self, name: str) -> Path:
        return cache_folder() / self.cache_name / self.key(name)

    def _convert(self, name: str, folder: Path) -> None:
        # -P: a module in the current folder, which may be someone else's, must not be imported.
        command = [sys.executable, "-P", "-m", self.converter, name, str(folder)]
        child = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
        if child.returncode:
            reason = child.stdout.decode(errors="replace").strip().rpartition("\n")[2]
            raise FilmGPTError(
                f"cannot use {name} as the {self.extra} model: {reason or 'its converter stopped early'}. "
                f"{self.extra}-model takes a hub name or a folder of {self.accepts}"
            )


def model_file(name: str, file: str) -> Path:
    """For a converter."""
    from huggingface_hub import hf_hub_download

    if not Path(name).is_absolute():
        return Path(hf_hub_download(name, file))
    if not (path := Path(name, file)).is_file():
        raise FileNotFoundError(f"it has no {file}")
    return path


def run_converter(convert: Callable[[str, Path], None]) -> None:
    """A failure leaves its reason as the last line of standard output."""
    try:
        convert(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:  # the hub's client, tokenizers and safetensors share no narrower base
        print(f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:400])
        sys.exit(1)
