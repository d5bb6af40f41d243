"""Final Cut Pro 7 XML, through OTIO's adapter, with the format, channels and links that it leaves out."""

import re
from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import opentimelineio as otio

from otio_filmgpt.core.edit import Level
from otio_filmgpt.core.rates import NTSC
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.timeline.clock import seconds, timecode
from otio_filmgpt.timeline.formats.flat import (
    AUDIO,
    VIDEO,
    Draft,
    FlatClip,
    FlatTimeline,
    conform,
    has_effects,
)
from otio_filmgpt.timeline.formats.media import Media
from otio_filmgpt.timeline.formats.xml_read import (
    GAIN_ID,
    LEVEL_ID,
    MOST_LEVEL_DB,
    TICKS_HZ,
    is_time_remap,
    listed,
)
from otio_filmgpt.timeline.from_otio import range_s, speed_of
from otio_filmgpt.timeline.played import amplitudes

_DEFAULT_SIZE_PX = (1920, 1080)
_SOUND_FORMAT = {"depth": 16, "samplerate": 48_000}  # editors read the true one from the file
_NOT_IN_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")  # a file's name may hold these
_CHANNEL_TYPES = {1: "mono", 2: "stereo"}
FOR_PREMIERE = ".premiere.xml"  # the end of the name of a file that is meant for Premiere


def write(timeline: otio.schema.Timeline, path: Path, reporter: Reporter, for_premiere: bool = False) -> None:
    made = draft(timeline, reporter, for_premiere)
    path.write_text(otio.adapters.from_name("fcp_xml").module().write_to_string(made.timeline), "utf-8")
    made.finish(path)


def draft(timeline: otio.schema.Timeline, reporter: Reporter, for_premiere: bool = False) -> Draft:
    flat = conform(timeline)
    flat.drop("titles and generators from other formats", _is_foreign_generator)
    flat.lose("freeze frames (they play on)", (event.speed == 0 for event in flat.events))
    flat.lose("effects", (has_effects(e.clip) and "fcp_xml" not in e.clip.metadata for e in flat.events))
    volumes = {event: _volume(event, flat.rate) for event in flat.events}
    boosted = (len(filters) > 1 and not for_premiere for filters in volumes.values())
    flat.lose(f"gain beyond {MOST_LEVEL_DB} dB, in editors other than Premiere", boosted)
    flat.report("Final Cut Pro 7 XML", reporter)
    flat.lanes = flat.of_kind(VIDEO) + flat.of_kind(AUDIO)
    numbers = {event: number for number, event in enumerate(flat.events, 1)}
    frame = _sequence_format(flat)
    motions = {event: _motion(event, frame) for lane in flat.of_kind(VIDEO) for event in lane.events}
    if not for_premiere and (unfit := [event.media.name for event in motions if motions[event]]):
        reporter.warn(
            f"Premiere will not scale or turn {unfit[0]} to fit the frame, as Resolve will. "
            f"For Premiere, end the file's name in {FOR_PREMIERE}"
        )
    filters = volumes | (motions if for_premiere else {})
    tracks = [
        flat.track(lane, lambda event: _clip(flat, event, numbers[event], filters[event]))
        for lane in flat.lanes
    ]
    result = otio.schema.Timeline(_plain(timeline.name), tracks, flat.span(flat.start, 0).start_time)
    result.metadata["fcp_xml"] = {"timecode": {"displayformat": "DF" if flat.drop_frame else "NDF"}}
    result.tracks.markers.extend(_marker(flat, marker, Fraction(0)) for marker in flat.source.tracks.markers)
    return Draft(result, partial(_finish, flat, for_premiere))


def _plain(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _is_foreign_generator(event: FlatClip) -> bool:
    return event.is_generator and "fcp_xml" not in event.clip.media_reference.metadata


def _filter(
    name: str, identity: str, kind: str, medium: str, values: Mapping[str, object]
) -> dict[str, object]:
    """A value may be a mapping, of all that its parameter holds."""
    parameters = [
        {"parameterid": key, "name": key, **(value if isinstance(value, Mapping) else {"value": value})}
        for key, value in values.items()
    ]
    effect = {"name": name, "effectid": identity, "effectcategory": kind, "effecttype": kind}
    return {"effect": effect | {"mediatype": medium, "parameter": parameters}}


def _volume(event: FlatClip, rate: Fraction) -> list[dict[str, object]]:
    """The gain as Audio Levels, with keyframes for fades. A clip from XML keeps its own filters."""
    if (level := event.level) == Level() or "fcp_xml" in event.clip.metadata:
        return []
    start_s, length_s = range_s(event.clip)
    extra_db = max(0.0, max((db for _, db in level.keys), default=level.gain_db) - MOST_LEVEL_DB)
    corners_s = {at_s for at_s, _ in level.keys}
    corners_s |= {Fraction(0), level.fade_in_s} if level.fade_in_s else set()
    corners_s |= {length_s - level.fade_out_s, length_s} if level.fade_out_s else set()
    times_s = sorted(corners_s)
    values = amplitudes(level, length_s, np.array(times_s, float)) / 10 ** (extra_db / 20)
    # Keyframes count as `in` does. The event may be only the later part of a nested clip.
    cut_s = (event.media.start_s + event.offset_s - start_s) / (speed_of(event.clip) or 1)
    head = _in_frame(event, rate) - round(cut_s * rate)
    keys = [
        {"when": head + round(at_s * rate), "value": f"{value:.5f}"}
        for at_s, value in zip(times_s, values, strict=True)
    ]
    steady = {"valuemin": 0, "valuemax": 3.98109, "value": f"{10 ** ((level.gain_db - extra_db) / 20):.5f}"}
    filters = [_filter("Audio Levels", LEVEL_ID, LEVEL_ID, "audio", {"level": steady | {"keyframe": keys}})]
    gain = {"Gain(dB)": {"valuemin": -96, "valuemax": 96, "value": f"{extra_db:g}"}}
    return filters + [_filter("Gain", GAIN_ID, "filter", "audio", gain)] * bool(extra_db)


def _in_frame(event: FlatClip, rate: Fraction) -> int:
    """It counts frames of the media as that plays at the clip's speed."""
    if event.speed in (0, 1):
        return event.offset(rate)
    from_s = event.offset_s - (event.media.duration_s - 1 / rate if event.speed < 0 else 0)
    return round(from_s / event.speed * rate)


def _motion(event: FlatClip, frame: Element) -> list[dict[str, object]]:
    """What Premiere needs to show the clip upright and fitted. A clip from XML stays as its editor left it.

    Resolve turns and fits a clip by itself, and would apply this on top.
    """
    media = event.media
    if not media.size_px or "fcp_xml" in event.clip.metadata:
        return []
    own = _picture(media, media.rate)
    scale = min(float(frame.findtext(side, "")) / float(str(own[side])) for side in ("width", "height"))
    clockwise_deg = 180 - (180 + media.rotation_deg) % 360
    if scale == 1 and not clockwise_deg:
        return []
    values = {"scale": f"{100 * scale:g}", "rotation": clockwise_deg}
    return [_filter("Basic Motion", "basic", "motion", "video", values)]


def _clip(
    flat: FlatTimeline, event: FlatClip, number: int, added: list[dict[str, object]]
) -> otio.schema.Clip:
    """Its source times count from 0 at the timeline's rate. `_finish` describes the real file."""
    media, speed = event.media, event.speed or Fraction(1)
    old = event.clip.metadata.get("fcp_xml", {})
    filters = [each for each in listed(old.get("filter")) if not is_time_remap(each["effect"])] + added
    details = {key: old[key] for key in ("labels", "logginginfo", "comments", "compositemode") if key in old}
    details |= {"@id": f"clipitem-{number}", "enabled": _flag(event.enabled), "filter": filters}
    if speed != 1:
        values = {"variablespeed": 0, "speed": f"{float(abs(speed)) * 100:g}", "reverse": _flag(speed < 0)}
        filters.append(_filter("Time Remap", "timeremap", "motion", "video", values))
    if event.is_generator:
        reference = event.clip.media_reference.deepcopy()
        reference.available_range = flat.span(0, round(media.duration_s * flat.rate))
        # Premiere gives every generator a clock of 29.97 drop frame, whatever the sequence's rate.
        own = reference.metadata["fcp_xml"]
        for key in ("timecode", "rate"):
            own.pop(key, None)
        if "effecttype" not in own and not own.get("media"):
            own["media"] = {"audio" if event.channels else "video": {}}
    else:
        reference = otio.schema.ExternalReference(_plain(media.name), flat.span(0, 1))
    used = flat.span(_in_frame(event, flat.rate), event.frames)
    clip = otio.schema.Clip(_plain(event.clip.name), reference, used, {"fcp_xml": details})
    clip.markers.extend(_marker(flat, marker, media.start_s) for marker in event.clip.markers)
    return clip


def _marker(flat: FlatTimeline, marker: otio.schema.Marker, origin_s: Fraction) -> otio.schema.Marker:
    start_s = seconds(marker.marked_range.start_time) - origin_s
    length_s = seconds(marker.marked_range.duration)
    comment = marker.comment or marker.metadata.get("fcp_xml", {}).get("comment")
    span = flat.span(round(start_s * flat.rate), round(length_s * flat.rate))
    return otio.schema.Marker(marker.name, span, metadata={"fcp_xml": {"comment": comment}})


def _finish(flat: FlatTimeline, for_premiere: bool, path: Path) -> None:
    root = ElementTree.parse(path).getroot()
    (sequence,) = root.findall(".//children/sequence")
    (video,), (audio,) = sequence.findall("media/video"), sequence.findall("media/audio")
    video[0].append(_sequence_format(flat))
    files: dict[Media, str] = {}
    cut_together = defaultdict[tuple[object, ...], list[tuple[Element, dict[str, object]]]](list)
    leaders = {e.link: e.playback for lane in flat.of_kind(VIDEO) for e in lane.events if e.link}
    for parent, kind in ((video, VIDEO), (audio, AUDIO)):
        stock, number = parent.findall("track"), 0
        for lane, track in zip(flat.of_kind(kind), stock, strict=True):
            parent.remove(track)
            for each, events in _by_channel(track, lane.events):
                parent.append(each)
                number += 1
                items = [item for item in each if item.tag != "transitionitem"]
                for index, (item, event) in enumerate(zip(items, events, strict=True), 1):
                    _describe(item, event, flat.rate, files, for_premiere)
                    place = {"mediatype": kind.lower(), "trackindex": number, "clipindex": index}
                    together = (
                        leaders.get(event.link or (), event.playback) if kind == AUDIO else event.playback
                    )
                    cut_together[together].append((item, {"linkclipref": item.get("id")} | place))
    for group in cut_together.values():
        for item, _ in group if len(group) > 1 else ():
            item.extend(_element("link", link) for _, link in group)
    ElementTree.indent(root)
    text = _plain(ElementTree.tostring(root, encoding="unicode"))
    path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n{text}\n', "utf-8")


def _by_channel(track: Element, events: list[FlatClip]) -> list[tuple[Element, list[FlatClip]]]:
    """Sound takes a track for each channel, and a mono clip lies only on the first."""
    count = max((len(event.channels) for event in events), default=0)
    tracks = []
    for channel in range(count):
        copy = deepcopy(track)
        copy.attrib |= {"currentExplodedTrackIndex": str(channel), "totalExplodedTrackCount": str(count)}
        copy.set("premiereTrackType", _CHANNEL_TYPES.get(count, "adaptive").title())
        for item, event in zip([item for item in copy if item.tag != "transitionitem"], events, strict=True):
            if channel >= len(event.channels):
                copy.remove(item)
                continue
            item.set("id", f"{item.get('id')}-{channel + 1}")
            item.set("premiereChannelType", _CHANNEL_TYPES.get(len(event.channels), "adaptive"))
            item.append(
                _element("sourcetrack", {"mediatype": "audio", "trackindex": event.channels[channel]})
            )
        for effect in copy.findall("transitionitem/effect"):
            names = {"name": "Cross Fade (+3dB)", "effectid": "KGAudioTransCrossFade3dB"}
            effect[:] = _element("effect", names | {"effecttype": "transition", "mediatype": "audio"})
        tracks.append((copy, [event for event in events if channel < len(event.channels)]))
    return tracks or [(track, events)]


def _describe(
    item: Element, event: FlatClip, rate: Fraction, files: dict[Media, str], for_premiere: bool
) -> None:
    """Give a clip its media's length and its file, in full only the first time."""
    media = event.media
    for extra in item.findall("rate")[1:]:
        item.remove(extra)
    for duration in item.findall("duration"):
        duration.text = str(round(media.duration_s * rate / abs(event.speed or Fraction(1))))
    for tag in ("in", "out") if event.speed == 1 else ():  # exact, where a frame of the timeline is not
        time_s = event.offset_s + (int(item.findtext(tag, "")) - event.offset(rate)) / rate
        item.append(_element(f"pproTicks{tag.title()}", round(time_s * TICKS_HZ)))
    for file in () if event.is_generator else item.findall("file"):
        file.clear()
        if media not in files:
            stated = media
            if for_premiere and media.size_px and media.rotation_deg % 180:  # it sees the stored picture
                stated = replace(media, size_px=media.size_px[::-1], pixel_aspect=1 / media.pixel_aspect)
            file.extend(_file(stated, has_picture=not event.channels or media.size_px is not None))
        file.set("id", files.setdefault(media, f"media-{len(files) + 1}"))


def _file(media: Media, has_picture: bool) -> Element:
    streams: dict[str, object] = {}
    if has_picture:
        streams["video"] = {"samplecharacteristics": _picture(media, media.rate)} if media.size_px else {}
    if media.sound_channels is None:
        streams["audio"] = {}
    elif media.sound_channels:
        streams["audio"] = {"samplecharacteristics": _SOUND_FORMAT, "channelcount": sum(media.sound_channels)}
    rate = round(media.rate) * (NTSC if _is_ntsc(media.rate) else Fraction(1))
    clock = {
        "rate": _rate(rate),
        "string": timecode(media.start_frame, rate, media.drop_frame),
        "frame": media.start_frame,
        "displayformat": "DF" if media.drop_frame else "NDF",
    }
    file: dict[str, object] = {"name": media.name}
    if media.url:
        file["pathurl"] = media.file_url.replace("file:///", "file://localhost/", 1)
    file |= {"rate": _rate(rate), "duration": round(media.duration_s * rate), "timecode": clock}
    return _element("file", file | {"media": streams})


def _sequence_format(flat: FlatTimeline) -> Element:
    """Resolve imports nothing without it. It is the timeline's own, else that of the media most on screen."""
    own = flat.source.metadata
    for key in ("fcp_xml", "media", "video", "format", "samplecharacteristics"):
        own = own.get(key) or {}
    shown = defaultdict[tuple[object, ...], list[FlatClip]](list)
    for event in (event for lane in flat.of_kind(VIDEO) for event in lane.events if event.media.size_px):
        shown[event.media.size_px, event.media.pixel_aspect].append(event)
    most = max(shown.values(), key=lambda events: sum(event.frames for event in events), default=None)
    picture = _picture(most[0].media if most else None, flat.rate)
    return _element(
        "samplecharacteristics", picture | {key: own[key] for key in picture if key in own and key != "rate"}
    )


def _picture(media: Media | None, rate: Fraction) -> dict[str, object]:
    width_px, height_px = (media and media.size_px) or _DEFAULT_SIZE_PX
    # The format names only a few pixel shapes, so the width is given in square pixels.
    width_px = round(width_px * (media.pixel_aspect if media else 1))
    return {
        "rate": _rate(rate),
        "width": width_px,
        "height": height_px,
        "anamorphic": "FALSE",
        "pixelaspectratio": "square",
    } | ({} if media and media.interlaced else {"fielddominance": "none"})


def _rate(rate: Fraction) -> dict[str, object]:
    return {"timebase": round(rate), "ntsc": _flag(_is_ntsc(rate))}


def _is_ntsc(rate: Fraction) -> bool:
    return rate == round(rate) * NTSC


def _flag(value: bool) -> str:
    return str(value).upper()


def _element(tag: str, content: object) -> Element:
    element = Element(tag)
    if isinstance(content, Mapping):
        element.extend(_element(key, value) for key, value in content.items())
    else:
        element.text = str(content)
    return element
