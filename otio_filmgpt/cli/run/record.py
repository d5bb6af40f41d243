"""Knowing whether a job's result is still the one that it would make now."""

import glob
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from otio_filmgpt.cli.run.paths import PathMap
from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.reporter import QuietReporter
from otio_filmgpt.core.stored import entry_path, fetch, store
from otio_filmgpt.footage.cache import Identity, identify
from otio_filmgpt.footage.discover import sound_files, video_files
from otio_filmgpt.footage.transcripts import SpeechOptions, subtitles_beside
from otio_filmgpt.jobs import Job
from otio_filmgpt.model.folder import BUNDLED, CONVERSATION
from otio_filmgpt.timeline.read import TIMELINE_SUFFIXES, read_timelines
from otio_filmgpt.timeline.urls import media_path
from otio_filmgpt.timeline.write import is_someones_edit

_RESULTS = ("output", "report", "preview", "captions")


def results_of(job: Job) -> list[Path]:
    return [path for name in _RESULTS if (path := getattr(job, name, None))]


def edited_by_hand(job: Job) -> list[Path]:
    """The timelines that the job would replace, and that someone else has changed or made."""
    if (output := job.output) is None:
        return []
    reel_names = f"{glob.escape(output.stem)}-[0-9][0-9]*-*{glob.escape(output.suffix)}"
    reels = sorted(output.parent.glob(reel_names)) if getattr(job, "reels", None) else []
    return list(filter(is_someones_edit, [output, *reels]))


def digest(job: Job, maps: Sequence[PathMap]) -> str:
    """A hash of the options, every file that the job reads, the model and this program's version."""
    options, results = job.model_dump(), results_of(job)
    files = [file for path in job.inputs for file in _read_for(path, job) if file not in results]
    for folder in (job.model or BUNDLED, Path(options.get("text_model", ""))):
        for part in (folder, folder / CONVERSATION) if folder.is_absolute() else ():
            files += sorted(filter(Path.is_file, part.glob("*")))
    state = (version("otio-filmgpt"), type(job).__name__, options, maps, [(f, _identity(f)) for f in files])
    return hashlib.sha256(repr(state).encode(errors="replace")).hexdigest()


def recalled(job: Job, inputs: str) -> dict[str, Any] | None:
    """The outcome of the last run, if that had the same digest and its results are still as it left them."""
    record = json.loads(fetch(_record_path(job)) or "{}")
    return record["outcome"] if record.get("state") == _state(job, inputs) else None


def remember(job: Job, inputs: str, outcome: dict[str, Any]) -> None:
    store(_record_path(job), json.dumps({"state": _state(job, inputs), "outcome": outcome}).encode())


def _state(job: Job, inputs: str) -> list[str | None]:
    return [inputs, *(each.content if each else None for each in map(_identity, results_of(job)))]


def _record_path(job: Job) -> Path:
    return entry_path("runs", str(job.output))


def _read_for(path: Path, job: Job) -> list[Path]:
    """The files that a job reads when it is given this path."""
    files = [*video_files(path, QuietReporter()), *sound_files(path)] if path.is_dir() else [path]
    if path.suffix.lower() in TIMELINE_SUFFIXES:
        with suppress(FilmGPTError):  # the job itself will say what is wrong
            clips = [clip for timeline in read_timelines(path, job.rate) for clip in timeline.find_clips()]
            files += dict.fromkeys(filter(None, (media_path(clip, path.parent) for clip in clips)))
    return [*files, *filter(None, map(subtitles_beside, files if isinstance(job, SpeechOptions) else ()))]


def _identity(path: Path) -> Identity | None:
    try:
        return identify(path)
    except MediaError:
        return None
