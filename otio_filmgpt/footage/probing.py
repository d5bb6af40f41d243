"""What a file holds. Probing reads all of it, so the answer is kept in the cache."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from otio_filmgpt import stored
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.media.probe import MediaInfo, probe

_INFO = TypeAdapter(MediaInfo)
_VERSION = 2  # raise it when probing changes its results


def media_info(path: Path, on_miss: Callable[[], object] = lambda: None) -> MediaInfo:
    entry = stored.entry_path("media", (_VERSION, identify(path)))
    if data := stored.fetch(entry):
        return replace(_INFO.validate_json(data), path=path)
    on_miss()
    info = probe(path)
    stored.store(entry, _INFO.dump_json(replace(info, path=Path())))
    return info
