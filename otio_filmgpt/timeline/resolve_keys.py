"""Resolve's own metadata. OTIO has no words for links, channels or levels, so all formats use these."""

import math
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import opentimelineio as otio

from otio_filmgpt.core.edit import Level
from otio_filmgpt.timeline.clock import clock_rate

KEY, LINK = "Resolve_OTIO", "Link Group ID"
LEAST_DB, MOST_DB = -100.0, 30.0
_VOLUME = "Fairlight Clip Volume and Fades"


def said_of(item: otio.core.SerializableObjectWithMetadata) -> Any:
    """Resolve's metadata on this item, or an empty dictionary if it has none."""
    return item.metadata.get(KEY, {})


def channels(clip: otio.schema.Clip) -> list[tuple[int, int]]:
    """The (stream, channel) pairs that a sound clip plays. Empty if the clip does not say."""
    routes = said_of(clip).get("Channels") or []
    return [(route.get("Source Track ID", 0), route.get("Source Channel ID", 0)) for route in routes]


def is_volume(effect: otio.schema.Effect) -> bool:
    return bool(said_of(effect).get("Effect Name") == _VOLUME)


def level(clip: otio.schema.Clip) -> Level:
    """The clip's gain and fades. Resolve counts them in the frames that give the clip's length."""
    with suppress(
        AttributeError, KeyError, TypeError, ValueError, ArithmeticError
    ):  # damaged: it plays as it is
        for said in (said_of(effect) for effect in clip.effects if effect.enabled and is_volume(effect)):
            own = {each["Parameter ID"]: each for each in said["Parameters"] if said.get("Enabled", True)}
            gain_db, *fades = (
                own.get(key, {}).get("Parameter Value", 0) for key in ("volume", "faderIn", "faderOut")
            )
            rate, keys = clock_rate(clip.duration().rate), own.get("volume", {}).get("Key Frames") or {}
            keys = sorted((Fraction(float(frame)) / rate, _db(key["Value"])) for frame, key in keys.items())
            fade_in_s, fade_out_s = (max(Fraction(0), Fraction(float(frames)) / rate) for frames in fades)
            return Level(_db(gain_db), fade_in_s, fade_out_s, tuple(keys))
    return Level()


def _db(value: float) -> float:
    return 0.0 if math.isnan(value) else min(max(float(value), LEAST_DB), 2 * MOST_DB)


def for_level(wanted: Level, rate: Fraction) -> list[otio.schema.Effect]:
    """The Inspector's Volume section, as Resolve exports it. Nothing for a clip that plays as recorded."""

    def parameter(name: str, value: float, least: float, most: float) -> dict[str, object]:
        limits = {"Default Parameter Value": 0.0, "minValue": least, "maxValue": most}
        return {
            "Parameter ID": name,
            "Parameter Value": value,
            "Variant Type": "Double",
            "Key Frames": {},
        } | limits

    if wanted == Level():
        return []
    keys = {str(round(at_s * rate)): {"Value": db, "Variant Type": "Double"} for at_s, db in wanted.keys}
    parameters = [parameter("volume", wanted.gain_db, LEAST_DB, MOST_DB) | {"Key Frames": keys}]
    for name, length_s in (("faderIn", wanted.fade_in_s), ("faderOut", wanted.fade_out_s)):
        parameters += [parameter(name, float(round(length_s * rate)), 0.0, 1e6)] * bool(length_s)
    said = {"Effect Name": _VOLUME, "Name": "Volume", "Type": 62, "Enabled": True, "Parameters": parameters}
    return [otio.schema.Effect("", "Resolve Effect", {KEY: said})]


def track_type(track: otio.schema.Track) -> str | None:
    return said_of(track).get("Audio Type")


def for_timeline() -> dict[str, object]:
    return {KEY: {"Resolve OTIO Meta Version": "1.0"}}


def for_sound_track(mono: bool) -> dict[str, object]:
    return {KEY: {"Audio Type": "Mono" if mono else "Stereo"}}


def for_clip(link: int | None, played: Iterable[tuple[int, int]]) -> dict[str, object]:
    routes = [{"Source Channel ID": channel, "Source Track ID": stream} for stream, channel in played]
    return {KEY: {name: value for name, value in ((LINK, link), ("Channels", routes)) if value}}
