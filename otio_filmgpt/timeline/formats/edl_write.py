"""CMX 3600 EDLs.

They are written here, since OTIO's adapter drops sound, starts the record clock at 0 and counts all of 29.97
as drop frame.
"""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import timecode_frames
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.timeline.clock import day_frames, relabelled, seconds, timecode
from otio_filmgpt.timeline.formats.edl_read import OWN_NOTE, RATE_NOTE, RECORD_NOTE, START_NOTE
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

FOR_PREMIERE = ".premiere.edl"  # Premiere names a clip UNKNOWN if a comment holds its path
_PATH_NOTE = re.compile(r"\* (FROM|TO) CLIP:")
_MAX_EVENTS = 999
_BLACK = "BL"
_REEL_CHARACTERS = 8
_RESERVED_REELS = ("BL", "BLK", "BLACK", "BARS")
_CHANNEL_CODES: dict[tuple[int, ...], str] = {(): "V", (1,): "B", (2,): "A2/V", (1, 2): "AA/V"}
_SOUND_CODES: dict[tuple[int, ...], str] = {(): "NONE", (1,): "A", (2,): "A2", (1, 2): "AA"}


def write(timeline: otio.schema.Timeline, path: Path, reporter: Reporter, for_premiere: bool = False) -> None:
    draft(timeline, reporter, for_premiere).finish(path)


def draft(timeline: otio.schema.Timeline, reporter: Reporter, for_premiere: bool = False) -> Draft:
    """OTIO's adapter cannot be skipped, so it gets one blank frame and `finish` replaces its file."""
    flat = conform(timeline, one_picture_track=True)
    flat.drop("disabled clips", lambda event: not event.enabled)
    flat.drop("titles and generators", lambda event: event.is_generator)
    lane = next((lane for lane in flat.of_kind(VIDEO) if lane.events), None)
    if lane is None:
        raise FilmGPTError("an EDL needs at least one enabled picture clip")
    flat.lose_levels()
    flat.lose("effects", (has_effects(event.clip) for event in flat.events))
    markers = [*flat.source.tracks.markers, *(each for event in flat.events for each in event.clip.markers)]
    flat.lose("the lengths of markers", (each.marked_range.duration.value > 1 for each in markers))
    flat.lose("sound transitions", (sound.transitions for sound in flat.of_kind(AUDIO)))
    pictures, split = _with_sound(flat, lane.events)
    events = _with_dissolves(flat, pictures, lane.transitions) + [(sound, 0) for sound in split]
    events.sort(key=lambda each: each[0].record)
    flat.report("an EDL", reporter)
    if len(events) > _MAX_EVENTS:
        reporter.warn(f"the EDL has {len(events)} events, and some editors read only {_MAX_EVENTS}")
    lines = _lines(flat, events, split, _locators(flat, events))
    text = "\n".join(line for line in lines if not (for_premiere and _PATH_NOTE.match(line)))
    blank = otio.schema.Track("V", [otio.schema.Clip("", source_range=flat.span(0, 1))], kind=VIDEO)
    return Draft(otio.schema.Timeline("", [blank]), lambda path: path.write_text(text, "utf-8"))


def _with_sound(flat: FlatTimeline, pictures: list[FlatClip]) -> tuple[list[FlatClip], list[FlatClip]]:
    """An event carries the first four channels of sound that is cut with its picture.

    Other sound is returned apart, to be events of its own wherever its channels are free. Linked sound, such
    as a J-cut's or a recorder's, has the first claim.
    """
    heard: dict[tuple[object, ...], set[int]] = {picture.playback: set() for picture in pictures}
    links, split = {each.link[-1] for each in pictures if each.link}, dict[tuple[object, ...], FlatClip]()
    sounds = [event for lane in flat.of_kind(AUDIO) for event in lane.events]
    sounds.sort(key=lambda each: (each.playback not in heard, not (each.link and each.link[-1] in links)))
    own, busy = set(heard), defaultdict[int, list[FlatClip]](list)
    for sound in sounds:
        channels = [channel for channel in sound.channels if channel <= 4]
        flat.lose("sound channels after the fourth", [len(channels) < len(sound.channels)])
        if sound.playback not in own:
            others = (each for channel in channels for each in busy[channel])
            if any(
                o.record < sound.end and sound.record < o.end and o.playback != sound.playback for o in others
            ):
                flat.lose("sound on a channel that other sound is using")
                continue
            if channels:
                split.setdefault(sound.playback, sound)
        heard.setdefault(sound.playback, set()).update(channels)
        for channel in channels:
            busy[channel].append(sound)

    def carrying(events: Iterable[FlatClip]) -> list[FlatClip]:
        return [replace(each, channels=tuple(sorted(heard[each.playback]))) for each in events]

    return carrying(pictures), carrying(sorted(split.values(), key=lambda sound: sound.record))


def _with_dissolves(
    flat: FlatTimeline, events: list[FlatClip], transitions: dict[int, otio.schema.Transition]
) -> list[tuple[FlatClip, int]]:
    """Each event with the length of the dissolve into it. An EDL's dissolves start at the edit point."""
    black = Media("", _BLACK, flat.rate, Fraction(0), Fraction(24 * 3600))
    filled, fps = list(events), float(flat.rate)
    for event, following in zip(events, [*events[1:], None], strict=True):
        end = event.end
        if end in transitions and (following is None or following.record > end):
            after = round(transitions[end].out_offset.value_rescaled_to(fps))
            frames = min(after, following.record - end) if following else after
            filled.append(
                FlatClip(otio.schema.Clip(_BLACK), black, end, frames, Fraction(0), Fraction(1), True, ())
            )
    result: list[tuple[FlatClip, int]] = []
    for event in sorted(filled, key=lambda event: event.record):
        transition = transitions.get(event.record) or otio.schema.Transition()
        early = round(transition.in_offset.value_rescaled_to(fps))
        late = round(transition.out_offset.value_rescaled_to(fps))
        early = min(early, event.record)
        if result:
            last, dissolve = result[-1]
            early = min(early, event.record - last.record)
            result[-1] = replace(last, frames=min(last.frames, event.record - early - last.record)), dissolve
        offset_s = max(Fraction(0), event.offset_s - early / flat.rate * event.speed)
        moved = replace(event, record=event.record - early, frames=event.frames + early, offset_s=offset_s)
        result.append((moved, early + late))
    return result


def _locators(flat: FlatTimeline, events: list[tuple[FlatClip, int]]) -> dict[int, list[str]]:
    """The markers as LOC lines, by the number of the event that each lies in or after."""
    found = [(seconds(each.marked_range.start_time), each) for each in flat.source.tracks.markers]
    for event in flat.events:
        for marker in event.clip.markers:
            into_s = seconds(marker.marked_range.start_time) - event.media.start_s - event.offset_s
            if 0 <= into_s * flat.rate <= event.frames:
                found.append((event.record / flat.rate + into_s, marker))
    starts, lines = [event.record for event, _ in events], defaultdict[int, list[str]](list)
    for at_s, marker in sorted(found, key=lambda pair: pair[0]):
        at = round(at_s * flat.rate)
        time = timecode(flat.start + at, flat.rate, flat.drop_frame, wraps=False)
        text = _one_line(": ".join(filter(None, (marker.name, marker.comment))))
        lines[max(1, bisect_right(starts, at))].append(f"* LOC: {time} {marker.color:7} {text}".rstrip())
    return lines


def _lines(
    flat: FlatTimeline,
    events: list[tuple[FlatClip, int]],
    sounds: list[FlatClip],
    locators: dict[int, list[str]],
) -> Iterator[str]:
    reels = _reels([event for event, _ in events])
    yield from [f"TITLE: {_one_line(flat.source.name)}"] * bool(flat.source.name)
    yield from (_mode(mode := flat.drop_frame), "")
    last: FlatClip | None = None  # picture
    for number, (event, dissolve) in enumerate(events, 1):
        codes = _SOUND_CODES if event in sounds else _CHANNEL_CODES
        code = codes[tuple(channel for channel in event.channels if channel <= 2)]
        media, comments = event.media, []
        if flat.drops(media) != mode:
            yield _mode(mode := not mode)
        if dissolve:  # a dissolve starts with a line of no length, which names the outgoing frame
            if last and last.end == event.record:
                offset_s = last.offset_s + last.frames / flat.rate * last.speed
                reel, left, comments = reels[last], replace(last, offset_s=offset_s), _comments(last, "FROM")
            else:
                reel = _BLACK
                left = replace(event, media=replace(media, start_s=Fraction(0)), offset_s=Fraction(0))
            yield _line(flat, number, reel, code, "C", replace(left, record=event.record, frames=0))
        side = "TO" if dissolve else "FROM"
        yield _line(flat, number, reels[event], code, f"D    {dissolve:03}" if dissolve else "C", event)
        if later := [str(channel) for channel in event.channels if channel > 2]:
            yield f"AUD  {'    '.join(later)}"
        if event.speed != 1:
            start = timecode(_source_in(flat, event), flat.rate, mode)
            yield f"M2   {reels[event]:8}       {float(event.speed * flat.rate):05.1f}                {start}"
        yield from (*comments, *_comments(event, side), *locators.get(number, []))
        if number == 1:
            yield f"* {RATE_NOTE}: {flat.rate}"
            yield f"* {RECORD_NOTE}: {timecode(flat.start, flat.rate, flat.drop_frame)}"
        if media.rate != flat.rate:
            frame = media.start_frame + math.floor(event.offset_s * media.rate)
            yield f"* {side} {START_NOTE}: {timecode(frame, media.rate, media.drop_frame)} AT {media.rate}"
        last = last if event in sounds else event
        yield ""


def _reels(events: list[FlatClip]) -> dict[FlatClip, str]:
    """A clip from an EDL keeps its reel. Any other takes its file's name, numbered if that is shared."""
    kept = {event: event.clip.metadata.get("cmx_3600", {}).get("reel") for event in events}
    kept |= {event: _BLACK for event in events if event.media.name == _BLACK}
    files = {event: event.media.url or event.media.name for event in events}
    reels = {}
    for event in (event for event in events if not kept[event]):
        reel = re.sub("[^A-Za-z0-9]", "", Path(event.media.name).stem)[:_REEL_CHARACTERS]
        reels[files[event]] = "AX" if reel.upper() in ("", *_RESERVED_REELS) else reel
    owners = {(reel.upper(), files[event]) for event, reel in kept.items() if reel}
    taken = Counter(reel for reel, _ in owners | {(reel.upper(), file) for file, reel in reels.items()})
    numbers = (f"{number:03}" for number in count(1))
    for file in sorted(file for file, reel in reels.items() if taken[reel.upper()] > 1):
        names = (reels[file][: _REEL_CHARACTERS - len(number)] + number for number in numbers)
        reels[file] = next(name for name in names if name.upper() not in taken)
    return {event: kept[event] or reels[files[event]] for event in events}


def _comments(event: FlatClip, side: str) -> list[str]:
    """Resolve finds an EDL's media by the clip name, so that is the file's name."""
    media, cdl = event.media, event.clip.metadata.get("cdl") or {}
    name, url = media.name if media.url else event.clip.name, media.url.replace("\\", "/")
    lines = [f"* {side} CLIP NAME:  {name}"] * bool(name)
    lines += [f"* {side} CLIP: {url if url == _one_line(url) else media.file_url}"] * bool(url)
    if grade := cdl.get("asc_sop"):
        parts = ("({} {} {})".format(*grade[part]) for part in ("slope", "offset", "power"))
        lines.append(f"*ASC_SOP {' '.join(parts)}")
    lines += [f"*ASC_SAT {cdl.get('asc_sat')}"] * bool(cdl.get("asc_sat"))
    old = event.clip.metadata.get("cmx_3600", {}).get("comments", [])
    return list(map(_one_line, [*lines, *(f"* {line}" for line in old if not OWN_NOTE.match(line))]))


def _line(flat: FlatTimeline, number: int, reel: str, code: str, kind: str, event: FlatClip) -> str:
    """Where a clock passes midnight it goes on to hour 24, since readers refuse an out before its in."""
    source_in, record_in = _source_in(flat, event), flat.start + event.record
    source_out = source_in + max(min(event.frames, 1), round(event.frames * abs(event.speed)))
    drops, old = flat.drops(event.media), event.clip.metadata.get("cmx_3600", {}).get("retimed")
    now = source_in, event.frames, event.speed
    if old and all(abs(a - b) < 1e-4 for a, b in zip(old["played"], now, strict=True)):
        source_out = timecode_frames(old["source_out"], flat.rate)
        source_out += (day := day_frames(flat.rate, drops)) * (source_in - source_out > day / 2)
    times = [timecode(frame, flat.rate, drops, wraps=False) for frame in (source_in, source_out)]
    times += [timecode(record_in + n, flat.rate, flat.drop_frame, wraps=False) for n in (0, event.frames)]
    return f"{number:03}  {reel:8} {code:5} {kind:8} {' '.join(times)}"


def _source_in(flat: FlatTimeline, event: FlatClip) -> int:
    """Editors find a frame by its label, so media at another rate keeps its label, not its real time."""
    media = event.media
    frame = media.start_frame + math.floor(event.offset_s * media.rate)
    rounds_up = event.offset(flat.rate) >= event.offset_s * flat.rate
    return relabelled(frame, media.rate, media.drop_frame, flat.rate, flat.drops(event.media), rounds_up)


def _mode(drop_frame: bool) -> str:
    return f"FCM: {'' if drop_frame else 'NON-'}DROP FRAME"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
