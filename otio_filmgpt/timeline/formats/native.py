"""OpenTimelineIO's own JSON."""

import json
from collections import Counter
from enum import Enum, auto
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.timeline import limits

_VALUE_SCHEMAS = {
    "RationalTime",
    "TimeRange",
    "TimeTransform",
    "V2d",
    "Box2d",
    "Color",
    "SerializableObjectRef",
}


class _Kind(Enum):
    """All that is kept of a JSON mapping while the text is checked."""

    OBJECT = auto()  # one of OTIO's
    HOLDER = auto()  # of such objects
    PLAIN = auto()


def read(path: Path) -> otio.core.SerializableObject:
    limits.check_file(path, limits.MAX_FILE_BYTES)
    return parse(path.read_bytes())


def parse(data: bytes) -> otio.core.SerializableObject:
    text = data.decode("utf-8-sig")
    limits.check_json(text)
    json.loads(text, object_pairs_hook=_checked)
    return otio.core.deserialize_json_from_string(text)


def _checked(pairs: list[tuple[str, object]]) -> _Kind:
    """OTIO crashes the process on a null in place of an object, and on an object that it drops in reading."""
    fields, holding = dict(pairs), {name for name, value in pairs if _holds_object(value)}
    if holding and len(fields) < len(pairs):
        counts = Counter(name for name, _ in pairs)
        if repeated := [name for name in holding if counts[name] > 1]:
            raise FilmGPTError(f"it is damaged: it gives {min(repeated)} twice")
    if "OTIO_SCHEMA" not in fields:
        return _Kind.HOLDER if holding else _Kind.PLAIN
    schema = str(fields["OTIO_SCHEMA"])
    for name in ("tracks", "children", "effects", "markers"):
        value = fields.get(name, [])
        if value is None or (isinstance(value, list) and None in value):
            raise FilmGPTError(f"it is damaged: a {schema} has a null for its {name}")
    kind = schema.rpartition(".")[0]
    dropped = holding if kind in _VALUE_SCHEMAS else holding & {"marked_range", "active_media_reference_key"}
    if kind == "Clip" and schema != "Clip.2":  # its upgrade keeps only a lone media_reference
        is_lone = fields.get("media_reference") is _Kind.OBJECT
        dropped |= holding & ({"media_references"} if is_lone else {"media_references", "media_reference"})
    if dropped:
        raise FilmGPTError(f"it is damaged: a {schema} cannot have such a {min(dropped)}")
    return _Kind.PLAIN if kind in _VALUE_SCHEMAS else _Kind.OBJECT


def _holds_object(value: object) -> bool:
    return (
        value is _Kind.OBJECT
        or value is _Kind.HOLDER
        or (type(value) is list and any(map(_holds_object, value)))
    )


def write(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    path.write_bytes(otio.core.serialize_json_to_string(timeline).encode())
