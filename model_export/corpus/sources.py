"""What a user names as edited material: films, timelines, token files, folders of those, and shot tables."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.discover import video_files
from otio_filmgpt.footage.index import index
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.timeline.context import read_context
from otio_filmgpt.timeline.read import FINAL_CUT_X_SUFFIXES, TIMELINE_SUFFIXES, read_timelines
from otio_filmgpt.timeline.token_file import TOKEN_SUFFIX, read_token_file
from otio_filmgpt_export.corpus.context_shots import reel_of
from otio_filmgpt_export.corpus.films import film_reel
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.corpus.tables import read_table

TABLE_SUFFIXES = frozenset({".csv", ".tsv"})


def reels_from(
    paths: Sequence[Path],
    model: Model,
    rate: Fraction | None,
    reporter: Reporter,
    transnet: Path | None = None,
) -> list[Reel]:
    return [reel for reel, _ in each_reel(paths, model, rate, reporter, transnet)]


def each_reel(
    paths: Sequence[Path],
    model: Model,
    rate: Fraction | None,
    reporter: Reporter,
    transnet: Path | None = None,
) -> Iterator[tuple[Reel, bool]]:
    """Reels a file at a time, each with whether it came from a table. `rate` is for EDLs."""
    if missing := [path for path in paths if not path.exists()]:
        raise FilmGPTError(f"{missing[0]} does not exist")
    files = dict.fromkeys(file for path in paths for file in _files(path, reporter))
    for file in files:
        try:
            reels = _read(file, model, rate, reporter, transnet)
        except FilmGPTError as error:
            # A folder's XML files are often a camera's notes. One named by the user must be a timeline.
            if not isinstance(error, MediaError) and (file in paths or not _is_timeline(file)):
                raise
            reporter.warn(f"skipped {file}: {error}")
            continue
        cut = [reel for reel in reels if len(reel) > 1]
        if reels and not cut:
            reporter.warn(f"skipped {file}: it has no cuts")
        yield from ((reel, file.suffix.lower() in TABLE_SUFFIXES) for reel in cut)


def each_timeline(
    paths: Sequence[Path], rate: Fraction | None
) -> Iterator[tuple[Path, otio.schema.Timeline]]:
    """Those that can be read. `each_reel` reports the others."""
    found = (file for path in paths for file in (sorted(path.rglob("[!.]*")) if path.is_dir() else [path]))
    for file in dict.fromkeys(found):
        if file.suffix.lower() in TIMELINE_SUFFIXES:
            with suppress(FilmGPTError):
                yield from ((file, timeline) for timeline in read_timelines(file, rate))


def _is_timeline(path: Path) -> bool:
    return path.suffix.lower() in TIMELINE_SUFFIXES | FINAL_CUT_X_SUFFIXES | {TOKEN_SUFFIX}


def _files(path: Path, reporter: Reporter) -> list[Path]:
    if not path.is_dir() or _is_timeline(path):
        return [path]
    timelines = [
        file
        for file in sorted(path.rglob("*"))
        if _is_timeline(file) and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not (files := timelines + video_files(path, reporter)):
        reporter.warn(f"there are no films or timelines in {path}")
    return files


def _read(
    path: Path, model: Model, rate: Fraction | None, reporter: Reporter, transnet: Path | None
) -> list[Reel]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_table(path, model.profile)
    if path.suffix.lower() == TOKEN_SUFFIX:
        tokens = read_token_file(path, model)
        return [Reel(path.stem, tokens.codes, tokens.starts, tokens.sound, tokens.related, tokens.scenes)]
    if _is_timeline(path):
        return list(_timeline_reels(path, model, rate, reporter))
    readable = index([path], model, reporter)  # which says why not
    return [film_reel(path, model, reporter, transnet)] if readable else []


def _timeline_reels(path: Path, model: Model, rate: Fraction | None, reporter: Reporter) -> Iterator[Reel]:
    rate_hz = model.profile.picture.rate_hz
    for timeline in read_timelines(path, rate):
        # Lengths go to the nearest step, as in films and tables. A context rounds them up.
        shots = [
            ContextShot(seen.take, seen.steps[: max(1, round(viewed.duration_s * rate_hz))])
            for viewed, seen in read_context(timeline, path.parent, model, reporter)
        ]
        if offline := sum(shot.take is None for shot in shots):
            reporter.warn(
                f"{offline} of the {len(shots)} shots in {path} are offline, so only their lengths count"
            )
        if shots:
            yield reel_of(path.stem, shots, model, scenes=[0])
        else:
            reporter.warn(f"skipped {timeline.name} in {path}: it shows no picture")
