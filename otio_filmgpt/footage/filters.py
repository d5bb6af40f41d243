"""Narrowing the footage by what is known of each file, before any of it is indexed."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import folded
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.footage.source import Source

KINDS = ("name", "folder", "bin", "keyword", "date", "location")  # the last two must open each file
_EARTH_RADIUS_M = 6_371_000
_NUMBER = r"\s*([+-]?\d+(?:\.\d*)?)\s*"
_PLACE = re.compile(rf"{_NUMBER},{_NUMBER}(?:,{_NUMBER}(k?m))?", re.IGNORECASE)
_DEFAULT_RADIUS_M = 1000

InfoOf = Callable[[Path], MediaInfo | None]  # None for a file that cannot be read


@dataclass(frozen=True)
class Filter:
    kind: str
    value: str

    @classmethod
    def parse(cls, typed: str) -> "Filter":
        """From KIND:VALUE. Raises ValueError, as an option's type must."""
        kind, _, value = (part.strip() for part in typed.partition(":"))
        if kind.lower() not in KINDS or not value:
            raise ValueError(f"{typed!r} is not a filter. Write KIND:VALUE, where KIND is {', '.join(KINDS)}")
        if kind.lower() == "date":
            _days(value)
        elif kind.lower() == "location":
            _circle(value)
        return cls(kind.lower(), value)

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}"

    def holds(self, source: Source, info_of: InfoOf) -> bool:
        details, path = source.details, source.path
        if self.kind == "name":
            return any(_is_named(str(name), self.value) for name in (path.name, details.get("name", "")))
        if self.kind == "folder":
            return _lies_in(path.parent.as_posix(), Path(self.value).expanduser().as_posix())
        if self.kind == "bin":
            return _lies_in(str(details.get("bin", "")), self.value)
        if self.kind == "keyword":
            keywords = details.get("keywords")
            return isinstance(keywords, list) and any(_fits(str(word), self.value) for word in keywords)
        if self.kind == "date":
            (first, last), info = _days(self.value), info_of(path)
            return info is not None and first <= (day := _day(info)) and day[: len(last)] <= last
        if (circle := _circle(self.value)) is None:
            return _is_named(str(details.get("location", "")), self.value)
        (centre_deg, radius_m), info = circle, info_of(path)
        place_deg = info.location_deg if info else None
        return place_deg is not None and _distance_m(place_deg, centre_deg) <= radius_m


def filtered(
    sources: Sequence[Source], include: Sequence[str], exclude: Sequence[str], info_of: InfoOf
) -> list[Source]:
    """A file must pass one `include` of each kind that is given, and no `exclude`."""
    wanted = defaultdict(list)
    for each in map(Filter.parse, include):
        wanted[each.kind].append(each)
    stages = [(True, group) for group in wanted.values()] + [
        (False, [Filter.parse(each)]) for each in exclude
    ]
    left = list(sources)
    for keeps, group in sorted(stages, key=lambda stage: KINDS.index(stage[1][0].kind)):
        passed = [source for source in left if any(each.holds(source, info_of) for each in group) == keeps]
        if left and not passed:
            named = " or ".join(f"{'include' if keeps else 'exclude'} {each}" for each in group)
            raise FilmGPTError(
                f"the filter {named} leaves no footage: it removes the last {len(left)} of {len(sources)} "
                f"file{'s' * (len(sources) != 1)}{_hint(group[0], left, info_of) if keeps else ''}"
            )
        left = passed
    return left


def _hint(emptier: Filter, sources: Sequence[Source], info_of: InfoOf) -> str:
    if emptier.kind == "date" and (days := [_day(info) for each in sources if (info := info_of(each.path))]):
        return f". Their dates run from {min(days)} to {max(days)}"
    if emptier.kind == "location" and _circle(emptier.value):
        placed = any((info := info_of(each.path)) and info.location_deg for each in sources)
        return "" if placed else ". None has a GPS position"
    if emptier.kind in ("bin", "keyword", "location") and not any(each.details for each in sources):
        return f". Only clips from Resolve's Media Pool have a {emptier.kind} by name"
    return ""


def _fits(text: str, pattern: str) -> bool:
    """Only * and ? are special: brackets are common in names."""
    return fnmatchcase(folded(text), folded(pattern).replace("[", "[[]"))


def _is_named(text: str, pattern: str) -> bool:
    """Without a wildcard, any part of the text will do."""
    if {"*", "?"}.isdisjoint(pattern):
        return _fits(text, f"*{pattern}*")
    return bool(text) and (_fits(text, pattern) or _fits(text.rpartition(".")[0], pattern))


def _lies_in(path: str, pattern: str) -> bool:
    """Whether the pattern names one or more whole parts of the path."""
    return bool(path) and _fits(f"/{path.strip('/')}/", f"*/{pattern.strip('/')}/*")


def _day(info: MediaInfo) -> str:
    """As the camera wrote it, or else the day on which the file was last changed."""
    return (
        info.created.date() if info.created else date.fromtimestamp(info.path.stat().st_mtime)
    ).isoformat()


def _days(value: str) -> tuple[str, str]:
    """The first and the last year, month or day, in ISO form. An open end is empty."""
    first, dots, last = (part.strip() for part in value.partition(".."))
    last = last if dots else first
    try:
        for end in filter(None, (first, last)):
            if not re.fullmatch(r"\d{4}(-\d\d){0,2}", end):
                raise ValueError
            date.fromisoformat(f"{end}-01-01"[:10])
        if not (first or last) or first[: len(last)] > last:
            raise ValueError
    except ValueError:
        raise ValueError(
            f"{value!r} is not a date. Write it like 2025-06-30, 2025-06 or 2025-06-01..2025-06-03"
        ) from None
    return first, last


def _circle(value: str) -> tuple[tuple[float, float], float] | None:
    """A centre in degrees and a radius in metres, or None for a place's name."""
    if not re.match(rf"{_NUMBER},", value):
        return None
    match = _PLACE.fullmatch(value)
    if not match or abs(float(match[1])) > 90 or abs(float(match[2])) > 180 or float(match[3] or 1) <= 0:
        raise ValueError(
            f"{value!r} is not a position. Write latitude, longitude and radius: 51.5,-0.12,500m"
        )
    radius_m = float(match[3]) * (1000 if match[4].lower() == "km" else 1) if match[3] else _DEFAULT_RADIUS_M
    return (float(match[1]), float(match[2])), radius_m


def _distance_m(one_deg: tuple[float, float], other_deg: tuple[float, float]) -> float:
    north, east, other_north, other_east = map(math.radians, (*one_deg, *other_deg))
    haversine = math.sin((north - other_north) / 2) ** 2
    haversine += math.cos(north) * math.cos(other_north) * math.sin((east - other_east) / 2) ** 2
    return 2 * _EARTH_RADIUS_M * math.asin(min(1.0, math.sqrt(haversine)))
