"""OpenTimelineIO's own JSON."""

from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline import limits


def read(path: Path) -> otio.core.SerializableObject:
    limits.check_size(path.stat().st_size, limits.MAX_FILE_BYTES)
    return parse(path.read_bytes())


def parse(data: bytes) -> otio.core.SerializableObject:
    text = data.decode("utf-8-sig")
    limits.check_json(text)
    return otio.core.deserialize_json_from_string(text)


def write(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    path.write_bytes(otio.core.serialize_json_to_string(timeline).encode())
