"""What a timeline's files hold. Probing reads a whole file, so the answer is kept in the cache."""

import hashlib
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from otio_filmgpt.files import atomic, cache_folder
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.media.probe import MediaInfo, probe

_INFO = TypeAdapter(MediaInfo)
_VERSION = version("otio-filmgpt")


def media_info(path: Path) -> MediaInfo:
    key = hashlib.sha256(repr((_VERSION, identify(path))).encode()).hexdigest()[:32]
    entry = cache_folder() / "media" / f"{key}.json"
    try:
        return replace(_INFO.validate_json(entry.read_bytes()), path=path)
    except (OSError, ValidationError):
        info = probe(path)
    with atomic(entry) as draft:
        draft.write_bytes(_INFO.dump_json(info))
    return info
