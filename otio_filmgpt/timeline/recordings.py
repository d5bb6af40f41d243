"""The recordings that a user names, for a job that listens. Sound files count as well as takes."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.recording import MediaInfo, Recording, SoundInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.reader import readable_info
from otio_filmgpt.footage.recordings import as_recordings
from otio_filmgpt.footage.workers import for_each
from otio_filmgpt.media.sound import SOUND_SUFFIXES, probe_sound
from otio_filmgpt.timeline.sources import read_sources, with_folders_sound


def recordings(paths: Sequence[Path], rate: Fraction | None, reporter: Reporter) -> list[Recording]:
    """Each recording once, whole: the takes in the order named, and then the sound files of any folder.

    A file that cannot be read is named and left out. `rate` is for an EDL that states none.
    """
    sources = with_folders_sound(read_sources(paths, rate, reporter), paths, reporter)
    sources = [replace(source, marks_s=None, found=False) for source in sources]
    details = {source.path: source.details for source in sources}
    infos = for_each("Checking", dict.fromkeys(details, 1.0), _info, reporter)
    if not infos:
        raise FilmGPTError("none of the sources holds video or sound that can be read")
    return [
        Recording(info, details[path])
        for path, info in as_recordings(infos.values(), sources, reporter, cuts_sound=True).items()
    ]


def _info(path: Path, advance: Advance) -> MediaInfo | SoundInfo:
    return probe_sound(path) if path.suffix.lower() in SOUND_SUFFIXES else readable_info(path, advance)
