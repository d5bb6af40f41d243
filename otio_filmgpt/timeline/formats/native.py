"""OpenTimelineIO's own JSON."""

import json
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline import limits


def read(path: Path) -> otio.core.SerializableObject:
    limits.check_file(path, limits.MAX_FILE_BYTES)
    return parse(path.read_bytes())


def parse(data: bytes) -> otio.core.SerializableObject:
    text = data.decode("utf-8-sig")
    limits.check_json(text)
    json.loads(text, object_hook=_refuse_nulls)
    return otio.core.deserialize_json_from_string(text)


def _refuse_nulls(fields: dict[str, object]) -> bool:
    """OTIO accepts a null in place of an object, and crashes the process on using it. Nothing is kept."""
    if "OTIO_SCHEMA" in fields:
        for name in ("tracks", "children", "effects", "markers"):
            value = fields.get(name, [])
            if value is None or (isinstance(value, list) and None in value):
                raise FilmGPTError(f"it is damaged: a {fields['OTIO_SCHEMA']} has a null for its {name}")
    return True


def write(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    path.write_bytes(otio.core.serialize_json_to_string(timeline).encode())
