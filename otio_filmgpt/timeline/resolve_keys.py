"""Resolve's own metadata. OTIO has no words for links and channels, so every format is read into these."""

from collections.abc import Iterable
from typing import Any

import opentimelineio as otio

KEY, LINK = "Resolve_OTIO", "Link Group ID"


def said_of(item: otio.core.SerializableObjectWithMetadata) -> Any:
    """Resolve's metadata on this item, or an empty dictionary if it has none."""
    return item.metadata.get(KEY, {})


def channels(clip: otio.schema.Clip) -> list[tuple[int, int]]:
    """The (stream, channel) pairs that a sound clip plays. Empty if the clip does not say."""
    routes = said_of(clip).get("Channels") or []
    return [(route.get("Source Track ID", 0), route.get("Source Channel ID", 0)) for route in routes]


def track_type(track: otio.schema.Track) -> str | None:
    return said_of(track).get("Audio Type")


def for_timeline() -> dict[str, object]:
    return {KEY: {"Resolve OTIO Meta Version": "1.0"}}


def for_sound_track(mono: bool) -> dict[str, object]:
    return {KEY: {"Audio Type": "Mono" if mono else "Stereo"}}


def for_clip(link: int | None, played: Iterable[tuple[int, int]]) -> dict[str, object]:
    routes = [{"Source Channel ID": channel, "Source Track ID": stream} for stream, channel in played]
    return {KEY: {name: value for name, value in ((LINK, link), ("Channels", routes)) if value}}
