"""Timelines to files: whole or not at all, and never at the cost of another file."""

import filecmp
import os
import re
import shutil
import struct
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from xml.parsers.expat import ExpatError

import opentimelineio as otio

from otio_filmgpt.core.checksums import digest
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic, cache_folder
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.stored import entry_path, store
from otio_filmgpt.footage.discover import VIDEO_SUFFIXES
from otio_filmgpt.timeline.formats import aaf, bundle, edl_write, native, xml_write
from otio_filmgpt.timeline.formats.flat import Draft
from otio_filmgpt.timeline.urls import media_path

DRAFTERS: dict[str, Callable[[otio.schema.Timeline, Reporter], Draft]] = {
    ".edl": edl_write.draft,
    edl_write.FOR_PREMIERE: partial(edl_write.draft, for_premiere=True),
    ".xml": xml_write.draft,
    xml_write.FOR_PREMIERE: partial(xml_write.draft, for_premiere=True),
    ".aaf": aaf.draft,
}
_WRITERS: dict[str, Callable[[otio.schema.Timeline, Path, Reporter], None]] = {
    ".otio": native.write,
    ".otioz": bundle.write_zip,
    ".edl": edl_write.write,
    edl_write.FOR_PREMIERE: partial(edl_write.write, for_premiere=True),
    ".xml": xml_write.write,
    xml_write.FOR_PREMIERE: partial(xml_write.write, for_premiere=True),
    ".aaf": aaf.write,
}
_HEAD_BYTES = 1 << 20
_SIGNS = {
    ".otio": '"OTIO_SCHEMA"',
    ".edl": r"\A\W*TITLE:|(\d\d:\d\d:\d\d[:;.,]\d{2,3}\s+){3}\d",
    ".xml": r"<xmeml[\s>/]",
    ".aaf": "\\A\xd0\xcf\x11\xe0",
}


def format_of(path: Path) -> str:
    """The end of the file's name, which picks its writer."""
    return max(
        (end for end in _WRITERS if path.name.lower().endswith(end)), key=len, default=path.suffix.lower()
    )


def check_output(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse, before any work, an output that could not be written or must not be."""
    if path.suffix.lower() not in _WRITERS:
        advice = ". For a movie, use --preview" if path.suffix.lower() in VIDEO_SUFFIXES else ""
        raise FilmGPTError(f"cannot write {path}: the name must end in one of {', '.join(_WRITERS)}{advice}")
    try:
        if not path.exists():
            check_parent(path, f"cannot write {path}")
        elif not path.is_file():
            raise FilmGPTError(f"cannot write {path}: it is a folder or a device, not a file")
        elif (target := path.resolve()).suffix.lower() != path.suffix.lower():
            raise FilmGPTError(
                f"cannot write {path}: it is a link to {target}, which is another kind of file"
            )
        check_not_input(path, inputs)
        # An empty file may be one that a script made for us to fill.
        if path.exists() and path.stat().st_size and not _is_timeline(path):
            raise FilmGPTError(f"cannot write {path}: it exists and is not a timeline. Choose another name")
    except OSError as error:
        raise FilmGPTError(f"cannot write {path}: {error.strerror}") from error


def check_parent(path: Path, subject: str) -> None:
    """Refuse a path whose nearest existing folder is not writable. `subject` opens the message."""
    parent = next(folder for folder in path.absolute().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise FilmGPTError(f"{subject}: {parent} is not a folder that you may write to")


def _is_timeline(path: Path) -> bool:
    """Judged by the file's start, as a full read needs an EDL's rate and unpacks a bundle's media."""
    if (suffix := path.suffix.lower()) == ".otioz":
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as zipped:
            return "content.otio" in zipped.namelist()
        return False
    with path.open("rb") as file:
        return bool(re.search(_SIGNS[suffix], file.read(_HEAD_BYTES).decode("latin-1"), re.ASCII))


def is_someones_edit(path: Path) -> bool:
    """Whether a timeline is there that is not, byte for byte, one that FilmGPT wrote."""
    is_there = path.suffix.lower() in _WRITERS and path.is_file() and _is_timeline(path)
    return is_there and not _receipt(path).exists()


def _receipt(path: Path) -> Path:
    return entry_path("written", digest(path))


def check_not_input(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse to overwrite an input. Files are compared, not names, so a link cannot hide one."""
    for file in (file for each in inputs for file in (each, each / "content.otio")):  # as in an .otiod
        with suppress(OSError):
            if path.samefile(file):
                raise FilmGPTError(f"cannot write {path}: it is one of the inputs. Choose another name")


def write_timeline(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    media = {media_path(clip, path.parent) for clip in timeline.find_clips()}
    check_output(path, [file for file in media if file])
    try:
        with atomic(path.resolve()) as draft:  # a link keeps pointing at the timeline
            _WRITERS[format_of(path)](timeline, draft, reporter)
            kept = (
                keep_replaced(path) if path.exists() and not filecmp.cmp(path, draft, shallow=False) else None
            )
            store(_receipt(draft), b"")  # before the file appears, so that a kill cannot leave it without one
        if kept:
            reporter.warn(f"{path.name} was replaced. The earlier file is kept as {kept}")
    except OSError as error:
        raise FilmGPTError(f"cannot write {path}: {error.strerror or error}") from error
    except (FilmGPTError, otio.exceptions.OTIOError) as error:
        raise FilmGPTError(f"cannot write {path}: {error}. An .otio file can hold any timeline") from error
    except (
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
        ArithmeticError,
        struct.error,
        ExpatError,
    ) as error:
        # Clips from other people's files bring names and metadata of any shape, and the adapters trust them.
        raise FilmGPTError(
            f"cannot write {path}: a clip's name, times or metadata are damaged ({error!r})"
        ) from error


def keep_replaced(path: Path) -> Path:
    kept = cache_folder() / "replaced" / digest(path)[:12] / path.name
    try:
        with atomic(kept, like=path) as draft:
            shutil.copyfile(path, draft)
    except OSError as error:
        cause = f"the file that is there cannot be kept in {cache_folder()} ({error.strerror})"
        raise OSError(error.errno, f"{cause}. Choose another name") from error
    return kept
