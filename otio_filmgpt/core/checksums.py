"""A model folder's checksums. A damaged weight is still a number, so nothing else would notice it."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError

SUFFIX = ".sha256"
_DIGEST_CHARACTERS = 64


def checksum_path(file: Path) -> Path:
    return file.with_name(file.name + SUFFIX)


def write_checksums(files: Iterable[Path]) -> None:
    """One beside each file, as `sha256sum` writes them."""
    for file in files:
        checksum_path(file).write_bytes(f"{digest(file)}  {file.name}\n".encode())


def check_model_file(file: Path) -> None:
    """A file without a checksum is taken as it is."""
    if not os.path.isfile(file):  # noqa: PTH113 (Path's raises on a long name). A pipe may never end
        raise FilmGPTError(f"{file} is missing, or is not a file")
    if (beside := checksum_path(file)).is_file():
        with beside.open("rb") as stated:
            if stated.read(_DIGEST_CHARACTERS) != digest(file).encode():
                raise FilmGPTError(
                    f"{file} is damaged: it does not match {beside.name}. "
                    "Copy the model again or, if you changed the file on purpose, delete that checksum"
                )


def digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
