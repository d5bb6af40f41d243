"""CMX 3600 EDLs, as editors write them.

OTIO's reader is not used: it ignores FCM lines, gives a dissolve's incoming clip the outgoing clip's file,
and refuses a fade at the start, or picture and sound under one event number.
"""

import json
import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import NTSC, exact_rate, is_drop_frame, timecode_frames
from otio_filmgpt.timeline import limits, resolve_keys
from otio_filmgpt.timeline.clock import relabelled
from otio_filmgpt.timeline.to_otio import gap

# Comments of our own, for what an EDL cannot say. Other readers pass over them.
RATE_NOTE, RECORD_NOTE, START_NOTE = "FRAME RATE", "TIMELINE START", "SOURCE START"
# The writer makes these afresh, so a clip does not keep them.
OWN_NOTE = re.compile(f"{RATE_NOTE}|{RECORD_NOTE}|(FROM|TO) {START_NOTE}|OTIO TRUNCATED|FREEZE FRAME")
_TIMECODE = r"\d\d?:\d\d:\d\d[:;.,]\d{2,3}"
EVENT = re.compile(
    rf"(?P<number>\d+)\s+(?P<reel>.+?)\s+(?P<channels>NONE|[VAB][VA\d/]*)\s+(?P<edit>C|D|W\d+|K\s?[BO]?)\s+"
    rf"(?:\(F\)\s+)?(?:(?P<length>\d+)\s+)?(?P<times>{_TIMECODE}(?:\s+{_TIMECODE}){{3}})",
    re.IGNORECASE,
)
_SPEED = re.compile(rf"M2\s+(?P<reel>.*?)\s+(?P<fps>[-+]?\d+\.?\d*)\s+(?P<start>{_TIMECODE})")
_NOTE = re.compile(r"(?:OTIO REFERENCE (FROM|TO)|(FROM|TO)\s+(?:CLIP|FILE)(\s+NAME)?)\s*:(.*)", re.IGNORECASE)
_GENERATORS = {"BL": "black", "BLK": "black", "BLACK": "black", "BARS": "SMPTEBars"}
_MAX_LINE_CHARACTERS = 4096


@dataclass
class _Event:
    line: int
    fields: re.Match[str]
    times: list[str]  # source in and out, record in and out; drop-frame ones have a semicolon
    notes: list[str] = field(default_factory=list)  # shared by all the lines of an event

    @property
    def is_transition(self) -> bool:
        return self.fields["edit"].upper()[0] in "DW"


def read(path: Path, rate: Fraction | None) -> otio.schema.Timeline:
    limits.check_file(path, limits.MAX_TEXT_BYTES)
    data = path.read_bytes()
    title, events = _parse(data.decode(json.detect_encoding(data), errors="replace"))
    rate = _rate(events, rate)
    day = timecode_frames("24:00:00;00" if is_drop_frame(events[0].times[2]) else "24:00:00:00", rate)
    lanes: dict[str, list[tuple[int, _Event]]] = {}
    for event in events:
        record = _frames(event, rate)[2]
        record += day * (_frames(events[0], rate)[2] - record > day / 2)  # the record clock passed midnight
        for name in _tracks(event.fields):
            lanes.setdefault(name, []).append((record, event))
    start = min((record for lane in lanes.values() for record, _ in lane), default=0)
    if stated := _note(events[0], RECORD_NOTE):
        start = min(start, timecode_frames(stated, rate))
    metadata = {"filmgpt": {"drop_frame": is_drop_frame(events[0].times[2])}}
    tracks = [
        _track(name, lanes[name], start, rate) for name in sorted(lanes, key=lambda n: (n[0] != "V", n))
    ]
    return otio.schema.Timeline(title, tracks, RationalTime(start, float(rate)), metadata)


def _parse(text: str) -> tuple[str, list[_Event]]:
    title, events = "", list[_Event]()
    modes = [False]  # whether each FCM line says drop frame; the first one is the record clock's
    for number, raw in enumerate(text.splitlines(), 1):
        line = raw.strip(" \t\xa0\x1a")
        if len(line) > _MAX_LINE_CHARACTERS:
            raise FilmGPTError(f"line {number} is longer than the limit of {_MAX_LINE_CHARACTERS} characters")
        words = " ".join(line.split())
        if words.upper().startswith("TITLE:"):
            title = line[6:].strip()
        elif words.upper().startswith("FCM"):
            modes = [*modes[: bool(events)], "NON" not in words.upper()]
        elif fields := EVENT.fullmatch(words):
            times = [re.sub(r"[.,]", ";", time) for time in fields["times"].split()]
            if not any(map(is_drop_frame, times)):
                drops = (modes[-1], modes[-1], modes[0], modes[0])
                times = [
                    ";".join(time.rsplit(":", 1)) if drop else time
                    for time, drop in zip(times, drops, strict=True)
                ]
            same = events and events[-1].fields["number"] == fields["number"] and not events[-1].notes
            events.append(_Event(number, fields, times, events[-1].notes if same else []))
            limits.check_count(len(events))
        elif re.match(r"\d+\s", words) or (len(re.findall(_TIMECODE, words)) > 2 and words[0] != "*"):
            raise FilmGPTError(f"line {number} is not an event with four timecodes: {words[:100]!r}")
        elif line and events:
            events[-1].notes.append(line.lstrip("* \t\xa0"))
    if not events:
        raise FilmGPTError("it holds no CMX 3600 events. Is it an EDL, saved as UTF-8?")
    return title, events


def _rate(events: list[_Event], given: Fraction | None) -> Fraction:
    if stated := _note(events[0], RATE_NOTE):
        return exact_rate(stated)
    times = [time for event in events for time in event.times]
    if any(map(is_drop_frame, times)) and (given is None or round(given) % 30):
        return (60 if max(int(time[-2:]) for time in times) >= 30 else 30) * NTSC
    if given is None:
        raise FilmGPTError("an EDL does not say its frame rate. Give it with --rate, as 25 or 23.976")
    return given


def _note(event: _Event, key: str) -> str:
    return next(
        (note[len(key) + 1 :].strip() for note in event.notes if note.upper().startswith(f"{key}:")), ""
    )


def _frames(event: _Event, rate: Fraction) -> list[int]:
    for time in event.times:
        if int(re.split("[:;]", time)[-1]) >= round(rate):
            raise _wrong_rate(event, f"there is no timecode {time}", rate)
    return [timecode_frames(time, rate) for time in event.times]


def _wrong_rate(event: _Event, fault: str, rate: Fraction) -> FilmGPTError:
    return FilmGPTError(
        f"line {event.line}: at {float(rate):.5g} fps, {fault}. Give the EDL's own rate with --rate"
    )


def _tracks(fields: re.Match[str]) -> list[str]:
    names: list[str] = []
    for code in fields["channels"].upper().split("/"):
        names += {"A": ["A1"], "AA": ["A1", "A2"], "B": ["V", "A1"], "V1": ["V"], "NONE": []}.get(
            code, [code]
        )
    is_keyed = fields["edit"].upper().replace(" ", "") in ("K", "KO")  # it lies over its background, "K B"
    return ["V2" if is_keyed and name == "V" else name for name in names]


def _track(name: str, events: list[tuple[int, _Event]], at: int, rate: Fraction) -> otio.schema.Track:
    is_sound = name.startswith("A")
    track = otio.schema.Track(
        name, kind=otio.schema.TrackKind.Audio if is_sound else otio.schema.TrackKind.Video
    )
    for record, event in sorted(events, key=lambda pair: pair[0]):
        if (clip := _clip(event, rate)) is None:
            continue
        if record < at:
            raise FilmGPTError(
                f"line {event.line}: the event starts at {event.times[2]}, inside the one before it"
            )
        if record > at:
            track.append(gap((record - at) / rate, rate))
        if event.is_transition:
            kind = (
                otio.schema.TransitionTypes.SMPTE_Dissolve if event.fields["edit"] in "Dd" else "SMPTE_Wipe"
            )
            offsets = (RationalTime(frames, float(rate)) for frames in (0, int(event.fields["length"] or 0)))
            track.append(otio.schema.Transition("", kind, *offsets))
        if is_sound and name[1:].isdigit():
            clip.metadata.update(resolve_keys.for_clip(None, [(0, int(name[1:]) - 1)]))
        is_black = getattr(clip.media_reference, "generator_kind", "") == "black"
        track.append(otio.schema.Gap(duration=clip.duration()) if is_black else clip)
        at = record + round(clip.duration().value)
    return track


def _clip(event: _Event, rate: Fraction) -> otio.schema.Clip | None:
    """None for the line of no length that names a dissolve's outgoing clip."""
    source_in, source_out, record_in, record_out = _frames(event, rate)
    source_frames, frames = (
        end - start if end >= start else end - start + timecode_frames(f"24:00:00{time[-3]}00", rate)
        for start, end, time in (
            (source_in, source_out, event.times[0]),
            (record_in, record_out, event.times[2]),
        )
    )
    if not frames:
        return None
    reel, named, others = event.fields["reel"], dict[tuple[str, bool], str](), []
    speed = 0.0 if any(note.upper() == "FREEZE FRAME" for note in event.notes) else None
    for note in event.notes:
        if match := _NOTE.fullmatch(note):
            named[(match[1] or match[2]).upper(), bool(match[3])] = match[4].strip()
        elif match := _SPEED.fullmatch(" ".join(note.split())):
            if re.split(r"\D", match["start"]) == re.split(r"\D", event.times[0]) or source_frames != frames:
                speed = (
                    float(Fraction(match["fps"]) / rate) if abs(Fraction(match["fps"]) - rate) > 0.1 else 1.0
                )
        elif not OWN_NOTE.match(note):
            others.append(note)
    if speed is None and source_frames != frames and reel.upper() not in _GENERATORS:
        raise _wrong_rate(event, f"the source lasts {source_frames} frames and the record {frames}", rate)
    side = "TO" if event.is_transition else "FROM"
    url, drop_frame = named.get((side, False)), is_drop_frame(event.times[0])
    start = RationalTime(source_in, float(rate))
    if exact := re.fullmatch(r"(\S+) AT (\S+)", _note(event, f"{side} {START_NOTE}")):
        own_rate, own_drop_frame = exact_rate(exact[2]), is_drop_frame(exact[1])
        frame = timecode_frames(exact[1], own_rate)
        # Our note holds only if no other program has since moved the event's in point.
        if abs(relabelled(frame, own_rate, own_drop_frame, rate, drop_frame) - source_in) <= 1:
            start, drop_frame = RationalTime(frame, float(own_rate)), own_drop_frame
    name = named.get((side, True)) or re.split(r"[/\\]", url or reel)[-1]
    details = {"reel": "" if reel == "AX" else reel, "drop_frame": drop_frame, "comments": others}
    clip = otio.schema.Clip(
        name.removesuffix(" FF") if speed == 0 else name,
        None,
        TimeRange(start, RationalTime(frames, float(rate))),
        {"cmx_3600": details},
    )
    if reel.upper() in _GENERATORS:
        clip.media_reference = otio.schema.GeneratorReference(generator_kind=_GENERATORS[reel.upper()])
    elif url:
        clip.media_reference = otio.schema.ExternalReference(url)
    if speed not in (None, 1):
        clip.effects.append(
            otio.schema.LinearTimeWarp(time_scalar=speed) if speed else otio.schema.FreezeFrame()
        )
    return clip
