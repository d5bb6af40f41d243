"""Putting a finished model in its folder. The one that was there moves to `versions/N`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from otio_filmgpt.analysis.picture import compact
from otio_filmgpt.core.checksums import check_model_file, checksum_path, write_checksums
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic
from otio_filmgpt.model.folder import BUNDLED, CONVERSATION, DESCRIPTION, GRAPH, WEIGHTS, Model
from otio_filmgpt.model.graphs import half_path

VERSIONS = "versions"
HALF_GRAPH = half_path(Path(GRAPH)).name
_TALK = tuple(f"{CONVERSATION}/{name}" for name in (WEIGHTS, GRAPH, DESCRIPTION))
_SUMMED = (
    *(name for name in compact.FILES if name.endswith(".onnx")),
    *_TALK[:2],
    WEIGHTS,
    GRAPH,
    HALF_GRAPH,
)
_SUMS = tuple(str(checksum_path(Path(name))) for name in _SUMMED)
# The last is what makes a folder a model.
_MODEL_FILES = (*compact.FILES, *_TALK, WEIGHTS, GRAPH, HALF_GRAPH, *_SUMS, DESCRIPTION)


def check_destination(folder: Path) -> None:
    """Refuse before the work is done, not after."""
    if folder.resolve() == BUNDLED.resolve():
        raise FilmGPTError(f"{folder} holds the bundled model. Write to another folder")
    for path in (folder, folder / VERSIONS):
        if path.exists() and not path.is_dir():
            raise FilmGPTError(f"{path} is a file, and a model needs a folder there")
    if taken := [name for name in _MODEL_FILES if (folder / name).exists()]:
        try:
            Model(folder)
        except FilmGPTError as error:
            raise FilmGPTError(
                f"{folder / taken[0]} is not part of a model, and would be replaced. Write to another folder"
            ) from error


@contextmanager
def new_version(folder: Path, source: Model) -> Iterator[tuple[Path, Path | None]]:
    """Yield a draft folder that holds `source`'s other parts, and where the present model will be kept.

    `folder` changes only if the block succeeds.
    """
    folder.mkdir(parents=True, exist_ok=True)
    present = [folder / name for name in _MODEL_FILES if (folder / name).exists()]
    places = (folder / VERSIONS / str(number) for number in count(1))
    kept = next(place for place in places if not place.exists()) if present else None
    with TemporaryDirectory(prefix=".filmgpt-", dir=folder) as name:
        draft = Path(name)
        carried = list(compact.FILES if source.profile.picture.tokenizer == "compact" else ())
        carried += _TALK if source.conversation.folder != BUNDLED / CONVERSATION else ()
        for file in carried:
            check_model_file(source.folder / file)
            shutil.copyfile(source.folder / file, _with_folder(draft / file))
        yield draft, kept
        write_checksums(draft / name for name in _SUMMED if (draft / name).exists())
        if kept:
            with atomic(kept) as copy:
                copy.mkdir()
                for path in present:
                    shutil.copy2(path, _with_folder(copy / path.relative_to(folder)))
        for file in _MODEL_FILES:
            if (draft / file).exists():
                (draft / file).replace(_with_folder(folder / file))
            else:
                (folder / file).unlink(missing_ok=True)


def _with_folder(path: Path) -> Path:
    path.parent.mkdir(exist_ok=True)
    return path
