"""What a file holds. Probing reads all of it, so the answer is kept in the cache."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread

from pydantic import TypeAdapter

from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo, SoundInfo
from otio_filmgpt.footage.cache import copy_at, identify
from otio_filmgpt.media.probe import probe
from otio_filmgpt.media.sound import probe_sound

_INFO, _SOUND = TypeAdapter(MediaInfo), TypeAdapter(SoundInfo)
_VERSION = 5  # raise it when probing changes its results


def media_info(path: Path, on_miss: Callable[[], object] = lambda: None) -> MediaInfo:
    """The answer is always this copy's own: a bad copy, or a corrected one, keeps its size and date."""
    entry = stored.entry_path("media", (_VERSION, copy_at(path)))
    if data := stored.fetch(entry):
        return replace(_INFO.validate_json(data), path=path)
    on_miss()
    # Both read the whole file. Side by side, they share one pass of a slow disk.
    (identifying := Thread(target=_identify_ahead, args=[path], daemon=True)).start()
    info = probe(path)
    identifying.join()
    stored.store(entry, _INFO.dump_json(replace(info, path=Path())))
    return info


def sound_info(path: Path, on_miss: Callable[[], object] = lambda: None) -> SoundInfo:
    entry = stored.entry_path("media", ("sound", _VERSION, copy_at(path)))
    if data := stored.fetch(entry):
        return replace(_SOUND.validate_json(data), path=path)
    on_miss()
    stored.store(entry, _SOUND.dump_json(replace(info := probe_sound(path), path=Path())))
    return info


def _identify_ahead(path: Path) -> None:
    with suppress(MediaError):  # whoever needs the identity meets the fault again
        identify(path)
