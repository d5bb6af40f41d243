"""Final Cut Pro 7 XML, through OTIO's adapter, with the nesting, speeds and disabled items that it misses."""

import math
from collections.abc import Mapping
from copy import deepcopy
from fractions import Fraction
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.edit import Level
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import fraction
from otio_filmgpt.timeline import limits, resolve_keys
from otio_filmgpt.timeline.clock import clock_rate, seconds
from otio_filmgpt.timeline.from_otio import is_track, range_s

NOT_FINAL_CUT_X = "Final Cut Pro X XML is not supported. Export OTIO, Final Cut Pro 7 XML, AAF or an EDL"
TICKS_HZ = 254_016_000_000  # Premiere's clock, on which every frame of every rate is a whole number
LEVEL_ID, MOST_LEVEL_DB = "audiolevels", 12
GAIN_ID = "{61756678, 4761696e, 4b657947}"  # Premiere's Audio Gain, which goes beyond that
_ITEMS = ("clipitem", "generatoritem", "transitionitem", "track")


class _Builder(ElementTree.TreeBuilder):
    """Stops at the limits while parsing, before the memory is spent."""

    depth = elements = 0

    def start(self, tag: Any, attrs: Any) -> Element:
        self.depth, self.elements = self.depth + 1, self.elements + 1
        limits.check_depth(self.depth)
        limits.check_elements(self.elements)
        return super().start(tag, attrs)

    def end(self, tag: Any) -> Element:
        self.depth -= 1
        element = super().end(tag)
        element.text = element.text and element.text.strip()
        return element


def read(path: Path) -> list[otio.schema.Timeline]:
    limits.check_file(path, limits.MAX_FILE_BYTES)
    root = ElementTree.parse(path, ElementTree.XMLParser(target=_Builder())).getroot()
    if root.tag != "xmeml":
        raise FilmGPTError(
            NOT_FINAL_CUT_X if root.tag == "fcpxml" else "it is XML, but not Final Cut Pro 7 XML"
        )
    timelines = (
        otio.adapters.from_name("fcp_xml").module().FCP7XMLParser(_expanded(root)).top_level_sequences()
    )
    for timeline in timelines:
        for item in timeline.find_children():
            if isinstance(item, otio.core.Item):
                _mend(item)
    return timelines


def _expanded(root: Element) -> Element:
    """The top sequences, with each reference by id replaced by what it names."""
    defined = {(e.tag, e.get("id")): e for e in reversed(list(root.iter())) if len(e) and e.get("id")}
    nested = {element.get("id") for element in root.iterfind(".//clipitem/sequence")} - {None}
    sizes: dict[Element, tuple[int, int]] = {}

    def named(element: Element) -> Element:
        return element if len(element) else defined.get((element.tag, element.get("id")), element)

    def size(element: Element, depth: int) -> tuple[int, int]:
        """How many items and elements it holds once expanded. A few references can stand for very many."""
        limits.check_depth(depth)
        if element not in sizes:
            inner = [size(named(child), depth + 1) for child in element]
            items, elements = (sum(column) for column in zip((element.tag in _ITEMS, 1), *inner, strict=True))
            limits.check_count(items)
            limits.check_elements(elements)
            sizes[element] = items, elements
        return sizes[element]

    def copy(element: Element) -> Element:
        new = Element(element.tag, {key: value for key, value in element.items() if key != "id"})
        new.text = element.text
        new.extend([copy(named(child)) for child in element if child.tag != "link"])
        for sequence in new.findall("sequence") if new.tag == "clipitem" else ():
            sequence.extend(sequence.findall("media/*"))  # where the adapter looks for a nested one's tracks
        return new

    top = Element("xmeml")
    sequences = (*root.iterfind("sequence"), *root.iterfind(".//children/sequence"))
    top.extend([sequence for sequence in sequences if sequence.get("id") not in nested])
    size(top, 0)
    return copy(top)


def _mend(item: otio.core.Item) -> None:
    details = item.metadata.get("fcp_xml", {})
    item.enabled = str(details.get("enabled")).upper() != "FALSE"
    if isinstance(item, otio.schema.Stack):  # a nested sequence is there once as picture and once as sound
        for track in [track for track in item if track.kind != item.parent().kind]:
            item.remove(track)
    if is_track(item) or item.source_range is None:
        return
    available = getattr(getattr(item, "media_reference", None), "available_range", None)
    origin_s = seconds(available.start_time) if available else Fraction(0)
    start, duration = item.source_range.start_time, item.source_range.duration
    offset_s, speed = seconds(start) - origin_s, _speed(item)
    _read_level(item, offset_s, clock_rate(start.rate))
    if speed != 1:  # `in` counts frames of the media as it plays at that speed
        item.effects.append(otio.schema.LinearTimeWarp(time_scalar=float(speed)))
        whole_s = seconds(available.duration) if available else range_s(item)[1] * abs(speed)
        offset_s = offset_s * speed + (whole_s - 1 / clock_rate(start.rate) if speed < 0 else 0)
    elif ticks := details.get("pproTicksIn"):
        exact_s = Fraction(int(ticks), TICKS_HZ)
        offset_s = exact_s if abs(exact_s - offset_s) * clock_rate(start.rate) < 1 else offset_s
    rate = clock_rate((available.start_time if available else start).rate)
    item.source_range = TimeRange(RationalTime(float((origin_s + offset_s) * rate), float(rate)), duration)


def _read_level(item: otio.core.Item, in_s: Fraction, rate: Fraction) -> None:
    """Turn the sound filters into the one effect that every format's levels are read into."""
    extra_db, volume = 0.0, None
    for effect in list(item.effects):
        details = effect.metadata.get("fcp_xml", {})
        if details.get("effectid") in (LEVEL_ID, GAIN_ID) and (
            parameters := listed(details.get("parameter"))
        ):
            if details["effectid"] == GAIN_ID:
                extra_db += float(parameters[0].get("value") or 0)
            else:
                volume = deepcopy(parameters[0])
            item.effects.remove(effect)

    def db(holder: Mapping[str, Any]) -> float:
        return round(20 * math.log10(max(float(holder.get("value") or 1), 1e-5)) + extra_db, 2)

    volume = volume or {}
    keys = tuple((fraction(key["when"]) / rate - in_s, db(key)) for key in listed(volume.get("keyframe")))
    item.effects.extend(
        resolve_keys.for_level(Level(db(volume), keys=keys), clock_rate(item.duration().rate))
    )


def listed(value: Any) -> list[Any]:
    """The adapter's metadata has a list for a repeated tag, and a bare mapping for a single one."""
    return [value] if isinstance(value, Mapping) else list(value or [])


def is_time_remap(effect: Mapping[str, Any]) -> bool:
    return effect.get("effectid") == "timeremap"


def _speed(item: otio.core.Item) -> Fraction:
    for effect in list(item.effects):
        if is_time_remap(details := effect.metadata.get("fcp_xml", {})):
            item.effects.remove(effect)
            values = {each.get("parameterid"): each.get("value") for each in listed(details.get("parameter"))}
            speed = fraction(values.get("speed") or 100) / 100
            return -abs(speed) if str(values.get("reverse")).upper() == "TRUE" else speed
    return Fraction(1)
