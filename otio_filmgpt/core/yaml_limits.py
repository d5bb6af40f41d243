"""Limits on YAML from other people, checked before anything is built from it."""

from pathlib import Path

import yaml

from otio_filmgpt.core.errors import FilmGPTError

MAX_BYTES = 1 << 20
MAX_DEPTH = 10
MAX_VALUES = 50_000  # with each alias written out


def checked_yaml(path: Path, *, aliases: bool) -> bytes:
    """The file's bytes, if they pass. YAML tags are always refused, and aliases unless `aliases` is set."""
    if not path.is_file():
        raise FilmGPTError("there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise FilmGPTError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")
    data, values = path.read_bytes(), 0
    opened: list[tuple[str | None, int]] = []  # each open collection's anchor, and the count before it
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(data, yaml.BaseLoader):
        where = f"line {event.start_mark.line + 1 if event.start_mark else 1}"
        is_alias = isinstance(event, yaml.AliasEvent)
        if getattr(event, "tag", None) or (is_alias and not aliases):
            raise FilmGPTError(f"{where}: YAML aliases and tags are not allowed. Quote a * or a !")
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # an alias inside its own collection has no end
        if isinstance(event, yaml.NodeEvent):
            values += sizes.get(event.anchor, 1) if is_alias else 1
        if len(opened) > MAX_DEPTH:
            raise FilmGPTError(f"{where}: it is nested deeper than the limit of {MAX_DEPTH} levels")
        if values > MAX_VALUES:
            raise FilmGPTError(f"{where}: it holds more than the limit of {MAX_VALUES:,} values")
    return data
