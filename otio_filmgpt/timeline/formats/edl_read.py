"""CMX 3600 EDLs, as editors write them.

OTIO's reader is not used: it ignores FCM lines, gives a dissolve's incoming clip the outgoing clip's file,
and refuses a fade at the start, or picture and sound under one event number.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import NTSC, WHOLE_RATES, exact_rate, is_drop_frame, timecode_frames
from otio_filmgpt.timeline import limits, resolve_keys
from otio_filmgpt.timeline.clock import day_frames, frame_range, relabelled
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
_MORE_CHANNELS = re.compile(r"AUD((?:\s+\d+)+)", re.IGNORECASE)
_LOCATOR = re.compile(rf"LOC\s*:\s*(?P<at>{_TIMECODE})\s*(?P<colour>\S*)\s*(?P<text>.*)", re.IGNORECASE)
_COLOURS = {name for name in vars(otio.schema.MarkerColor) if name.isupper()}
_GENERATORS = {"BL": "black", "BLK": "black", "BLACK": "black", "BARS": "SMPTEBars"}
_MAX_LINE_CHARACTERS = 4096

Doubt = Callable[[int, str], object]  # takes a line's number, and what is odd about it


@dataclass
class _Event:
    line: int
    fields: re.Match[str]
    times: list[str]  # source in and out, record in and out; drop-frame ones have a semicolon
    notes: list[str] = field(default_factory=list)  # shared by all the lines of an event
    more_tracks: list[str] = field(default_factory=list)  # from the AUD line after it

    @property
    def is_transition(self) -> bool:
        return self.fields["edit"].upper()[0] in "DW"


def read(path: Path, rate: Fraction | None, doubt: Doubt) -> otio.schema.Timeline:
    limits.check_file(path, limits.MAX_TEXT_BYTES)
    data = path.read_bytes()
    title, events = _parse(data.decode(json.detect_encoding(data), errors="replace"), doubt)
    rate = _rate(events, rate)
    _check_rate(events, rate)
    drop_frame = is_drop_frame(events[0].times[2])
    first, day = timecode_frames(events[0].times[2], rate), day_frames(rate, drop_frame)

    def record_of(time: str) -> int:
        """The record clock may pass midnight."""
        frame = timecode_frames(time, rate)
        return frame + day * (first - frame > day / 2)

    lanes: dict[str, list[tuple[int, _Event]]] = {}
    for event in events:
        if _lengths(event, rate)[1] > day / 2:
            doubt(event.line, "the event ends before it starts, and is left out")
            continue
        if fault := _fault(event, rate):
            doubt(event.line, f"at {float(rate):.5g} fps, {fault}. The event is read at its record length")
        for name in _tracks(event):
            lanes.setdefault(name, []).append((record_of(event.times[2]), event))
    start = min((record for lane in lanes.values() for record, _ in lane), default=0)
    if stated := _note(events[0], RECORD_NOTE):
        start = min(start, timecode_frames(stated, rate))
    markers = {id(event.notes): list(_locators(event, rate, record_of)) for event in events}
    tracks = [
        _track(name, layer, start, rate, markers)
        for name in sorted(lanes, key=lambda name: (name[0] != "V", len(name), name))
        for layer in _layers(lanes[name], rate, doubt)
    ]
    metadata = {"filmgpt": {"drop_frame": drop_frame}}
    timeline = otio.schema.Timeline(title, tracks, RationalTime(start, float(rate)), metadata)
    for marker in (marker for unplaced in markers.values() for marker in unplaced):
        marker.marked_range = frame_range(marker.marked_range.start_time.value - start, 0, rate)
        timeline.tracks.markers.append(marker)
    return timeline


def _parse(text: str, doubt: Doubt) -> tuple[str, list[_Event]]:
    title, events, unread = "", list[_Event](), dict[int, str]()
    modes = [False]  # whether each FCM line says drop frame; the first one is the record clock's
    last: _Event | None = None  # the event that notes belong to
    for number, raw in enumerate(text.splitlines(), 1):
        line = raw.strip().strip("\x1a")
        if len(line) > _MAX_LINE_CHARACTERS:
            raise FilmGPTError(f"line {number} is longer than the limit of {_MAX_LINE_CHARACTERS} characters")
        words = " ".join(line.split())
        if words.upper().startswith("TITLE:"):
            title = line[6:].strip().replace("\xa0", " ")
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
            notes = (
                last.notes if last and last.fields["number"] == fields["number"] and not last.notes else []
            )
            events.append(last := _Event(number, fields, times, notes))
            limits.check_count(len(events))
        elif re.match(r"\d+\s", words) or (len(re.findall(_TIMECODE, words)) > 2 and words[0] != "*"):
            unread[number], last = f"is not an event with four timecodes: {words[:100]!r}", None
        elif last and (more := _MORE_CHANNELS.fullmatch(words)):
            last.more_tracks += [f"A{int(channel)}" for channel in more[1].split()]
        elif last and line:
            last.notes.append(_plain_spaces(line.lstrip("* \t\xa0")))
    for number, fault in unread.items():
        if len(unread) >= len(events):
            raise FilmGPTError(f"line {number} {fault}")
        doubt(number, f"it is left out, as it {fault}")
    if not events:
        raise FilmGPTError("it holds no CMX 3600 events. Is it an EDL, saved as UTF-8?")
    return title, events


def _plain_spaces(note: str) -> str:
    """A no-break space is a space, unless it is part of the path of a file that is there."""
    named = _NOTE.fullmatch(note)
    is_real = named and "\xa0" in named[4].strip() and os.path.isfile(named[4].strip())  # noqa: PTH113
    return note if is_real else note.replace("\xa0", " ")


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


def _lengths(event: _Event, rate: Fraction) -> list[int]:
    """The frames of source and of record. An out point before its in point is past midnight."""
    return [
        (timecode_frames(end, rate) - timecode_frames(start, rate)) % day_frames(rate, is_drop_frame(start))
        for start, end in (event.times[:2], event.times[2:])
    ]


def _impossible(times: list[str], rate: Fraction) -> str:
    wrong = (time for time in times if int(re.split("[:;]", time)[-1]) >= round(rate))
    return next((f"there is no timecode {time}" for time in wrong), "")


def _fault(event: _Event, rate: Fraction) -> str:
    """Why the event cannot be as it is written at this rate, if so."""
    if impossible := _impossible(event.times, rate):
        return impossible
    source_frames, frames = _lengths(event, rate)
    is_plain = _speed(event, rate) is None and event.fields["reel"].upper() not in _GENERATORS
    is_odd = is_plain and frames and source_frames != frames
    return f"the source lasts {source_frames} frames and the record {frames}" if is_odd else ""


def _check_rate(events: list[_Event], rate: Fraction) -> None:
    """Real EDLs have odd events. The rate is to blame where another one would mend most of them."""
    odd = [event for event in events if _fault(event, rate)]
    blamed = [event for event in odd if _impossible(event.times[2:], rate)]
    if len(odd) > 1 or len(odd) == len(events):
        for other in (Fraction(each) for each in WHOLE_RATES if each <= 60):
            if 2 * sum(bool(_fault(event, other)) for event in events) < len(odd):
                blamed = [event for event in odd if not _fault(event, other)]
    if blamed:
        raise FilmGPTError(
            f"line {blamed[0].line}: at {float(rate):.5g} fps, {_fault(blamed[0], rate)}. "
            "Give the EDL's own rate with --rate"
        )


def _speed(event: _Event, rate: Fraction) -> float | None:
    """None if no note gives one. In a dissolve, an M2 line may be about the other clip."""
    source_frames, frames = _lengths(event, rate)
    speed = 0.0 if any(note.upper() == "FREEZE FRAME" for note in event.notes) else None
    for match in filter(None, (_SPEED.fullmatch(" ".join(note.split())) for note in event.notes)):
        if re.split(r"\D", match["start"]) == re.split(r"\D", event.times[0]) or source_frames != frames:
            speed = float(Fraction(match["fps"]) / rate) if abs(Fraction(match["fps"]) - rate) > 0.1 else 1.0
    return speed


def _locators(event: _Event, rate: Fraction, record_of: Callable[[str], int]) -> Iterator[otio.schema.Marker]:
    """The event's LOC lines, as markers on the record clock."""
    for match in filter(None, map(_LOCATOR.fullmatch, event.notes)):
        at = record_of(re.sub(r"\D(?=\d+$)", ";" if is_drop_frame(event.times[2]) else ":", match["at"]))
        name, colour = match["text"], match["colour"].upper()
        if colour not in _COLOURS:
            name, colour = f"{match['colour']} {name}".strip(), "RED"
        yield otio.schema.Marker(name, frame_range(at, 0, rate), colour)


def _tracks(event: _Event) -> list[str]:
    names: list[str] = []
    for code in re.findall(r"AA|[VA]\d*|B", event.fields["channels"].upper()):
        names += {"A": ["A1"], "AA": ["A1", "A2"], "B": ["V", "A1"], "V1": ["V"]}.get(code, [code])
    is_keyed = event.fields["edit"].upper().replace(" ", "") in ("K", "KO")  # over its background, "K B"
    return ["V2" if is_keyed and name == "V" else name for name in dict.fromkeys(names + event.more_tracks)]


def _layers(events: list[tuple[int, _Event]], rate: Fraction, doubt: Doubt) -> list[list[tuple[int, _Event]]]:
    """A track's events in order. One that overlaps another goes on a track above, so both are kept."""
    layers, ends = [list[tuple[int, _Event]]()], [0]
    for record, event in sorted(events, key=lambda pair: pair[0]):
        if not (frames := _lengths(event, rate)[1]):  # it only names a dissolve's outgoing clip
            continue
        free = next((number for number, end in enumerate(ends) if end <= record), len(ends))
        if free == len(ends):
            if free == limits.MAX_TRACKS:
                raise FilmGPTError(f"it stacks more than the limit of {limits.MAX_TRACKS} tracks")
            layers.append([])
            ends.append(0)
        if free:
            doubt(event.line, "the event starts inside the one before it, so it goes on another track")
        layers[free].append((record, event))
        ends[free] = record + frames
    return layers


def _track(
    name: str,
    events: list[tuple[int, _Event]],
    at: int,
    rate: Fraction,
    markers: dict[int, list[otio.schema.Marker]],
) -> otio.schema.Track:
    """Each clip takes from `markers` those of its own event that lie within it."""
    is_sound = name.startswith("A")
    track = otio.schema.Track(
        name, kind=otio.schema.TrackKind.Audio if is_sound else otio.schema.TrackKind.Video
    )
    for record, event in events:
        clip = _clip(event, rate)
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
        for marker in [] if is_black else list(markers[id(event.notes)]):
            if record <= (frame := marker.marked_range.start_time.value) < at:
                markers[id(event.notes)].remove(marker)
                into = RationalTime(frame - record, float(rate))
                marker.marked_range = TimeRange(clip.source_range.start_time + into, into - into)
                clip.markers.append(marker)
    return track


def _clip(event: _Event, rate: Fraction) -> otio.schema.Clip:
    source_in, speed = timecode_frames(event.times[0], rate), _speed(event, rate)
    if _impossible(event.times[:1], rate):  # a faster take's own label: only its second is sure
        source_in = timecode_frames(re.sub(r"\d+$", "00", event.times[0]), rate)
    frames = _lengths(event, rate)[1]
    reel, named, others = event.fields["reel"], dict[tuple[str, bool], str](), []
    for note in event.notes:
        if match := _NOTE.fullmatch(note):
            named[(match[1] or match[2]).upper(), bool(match[3])] = match[4].strip()
        elif not (OWN_NOTE.match(note) or _LOCATOR.fullmatch(note) or _SPEED.fullmatch(note)):
            others.append(note)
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
    if speed not in (None, 1):  # editors work out such an event's out point in ways of their own
        details["retimed"] = {"played": [source_in, frames, speed], "source_out": event.times[1]}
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
