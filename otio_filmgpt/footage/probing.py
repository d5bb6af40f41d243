"""What a file holds. Probing reads all of it, so the answer is kept in the cache."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from otio_filmgpt import stored
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.media.probe import MediaInfo, probe

_INFO = TypeAdapter(MediaInfo)
_VERSION = 3  # raise it when probing changes its results


def media_info(
    path: Path, on_miss: Callable[[], object] = lambda: None, *, this_copy: bool = False
) -> MediaInfo:
    """The answer may be another copy's, unless `this_copy` is set. A bad copy keeps its size and date."""
    identity = identify(path)
    entry = stored.entry_path("media", (_VERSION, identity))
    probed_copy, _, data = (stored.fetch(entry) or b"").partition(b"\n")
    if data and (not this_copy or probed_copy.decode() == identity.copy):
        return replace(_INFO.validate_json(data), path=path)
    on_miss()
    info = probe(path)
    stored.store(entry, f"{identity.copy}\n".encode() + _INFO.dump_json(replace(info, path=Path())))
    return info
