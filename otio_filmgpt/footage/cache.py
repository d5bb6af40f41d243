"""Takes on disk: one file each, named by the footage and by the tokenizers that read it."""

import hashlib
import stat
import zipfile
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from otio_filmgpt.errors import MediaError
from otio_filmgpt.files import atomic, cache_folder
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.model import Model
from otio_filmgpt.tokens.interface import PictureTokens

_VERSION = 1  # raise it when probing, decoding or word finding changes its results
_SAMPLE_BYTES = 1 << 16
_INFO = TypeAdapter(MediaInfo)


@dataclass(frozen=True)
class Identity:
    """What a file is, wherever it lies: moving it changes nothing here, and writing to it does."""

    content: str  # a digest of its size, head, middle and tail
    size_bytes: int
    modified_ns: int


def identify(path: Path) -> Identity:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or not status.st_size:
            raise MediaError("is empty, or is not a file")
        digest = hashlib.sha256(str(status.st_size).encode())
        with path.open("rb") as file:
            for offset in (0, status.st_size // 2, max(0, status.st_size - _SAMPLE_BYTES)):
                file.seek(offset)
                digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        raise MediaError(f"cannot be read ({error.strerror})") from error
    return Identity(digest.hexdigest(), status.st_size, status.st_mtime_ns)


def entry_path(identity: Identity, model: Model) -> Path:
    key = repr((_VERSION, identity, model.profile.picture.rate_hz, model.picture.key, model.sound.key))
    return cache_folder() / "takes" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"


def store(entry: Path, take: Take) -> None:
    picture = {item.name: getattr(take.picture, item.name) for item in fields(PictureTokens)}
    with atomic(entry) as draft:
        np.savez(draft, info=_INFO.dump_json(take.info), sound=take.sound, in_word=take.in_word, **picture)


def fetch(entry: Path, path: Path) -> Take | None:
    """The take now at `path`, or None if its entry is missing or fails its checksums."""
    try:
        with np.load(entry) as arrays:
            info = replace(_INFO.validate_json(arrays["info"].item()), path=path)
            picture = PictureTokens(**{item.name: arrays[item.name] for item in fields(PictureTokens)})
            return Take(info, picture, arrays["sound"], arrays["in_word"])
    except (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile):
        return None
