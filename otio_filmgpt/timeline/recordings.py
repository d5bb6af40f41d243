"""The recordings that a user names, for a job that listens. Sound files count as well as takes."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.recording import MediaInfo, Recording, SoundInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.discover import every_video_file, has_text_name
from otio_filmgpt.footage.listening import sound_files
from otio_filmgpt.footage.reader import readable_info
from otio_filmgpt.footage.source import Source
from otio_filmgpt.footage.workers import for_each
from otio_filmgpt.media.sound import SOUND_SUFFIXES, probe_sound
from otio_filmgpt.timeline.sources import read_sources


def recordings(paths: Sequence[Path], rate: Fraction | None, reporter: Reporter) -> list[Recording]:
    """Each file once, whole: the takes in the order named, and then the sound files of any folder.

    A file that cannot be read is named and left out. `rate` is for an EDL that states none.
    """
    sounds = {path: sound_files(path) for path in paths if path.is_dir()}
    filmed = [path for path in paths if not sounds.get(path) or every_video_file(path, reporter)]
    sources = read_sources(filmed, rate, reporter)
    sources += (Source(file) for files in sounds.values() for file in files if has_text_name(file, reporter))
    details = {source.path: source.details for source in sources}
    infos = for_each("Checking", dict.fromkeys(details, 1.0), _info, reporter)
    if not infos:
        raise FilmGPTError("none of the sources holds video or sound that can be read")
    return [Recording(info, details[path]) for path, info in infos.items()]


def _info(path: Path, advance: Advance) -> MediaInfo | SoundInfo:
    return probe_sound(path) if path.suffix.lower() in SOUND_SUFFIXES else readable_info(path, advance)
