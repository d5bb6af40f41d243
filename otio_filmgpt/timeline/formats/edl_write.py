"""CMX 3600 EDLs.

They are written here, since OTIO's adapter drops sound, starts the record clock at 0 and counts all of 29.97
as drop frame.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.timeline.clock import relabelled, timecode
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

_MAX_EVENTS = 999
_BLACK = "BL"
_CHANNEL_CODES: dict[tuple[int, ...], str] = {(): "V", (1,): "B", (2,): "A2/V", (1, 2): "AA/V"}


def write(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    draft(timeline, reporter).finish(path)


def draft(timeline: otio.schema.Timeline, reporter: Reporter) -> Draft:
    """OTIO's adapter cannot be skipped, so it gets one blank frame and `finish` replaces its file."""
    flat = conform(timeline, one_picture_track=True)
    flat.drop("disabled clips", lambda event: not event.enabled)
    flat.drop("titles and generators", lambda event: event.is_generator)
    lane = next((lane for lane in flat.of_kind(VIDEO) if lane.events), None)
    if lane is None:
        raise FilmGPTError("an EDL needs at least one enabled picture clip")
    flat.lose("effects", (has_effects(event.clip) for event in flat.events))
    flat.lose("markers", [flat.source.tracks.markers, *(event.clip.markers for event in flat.events)])
    flat.lose("sound transitions", (sound.transitions for sound in flat.of_kind(AUDIO)))
    events = _with_dissolves(flat, _with_sound(flat, lane.events), lane.transitions)
    flat.report("an EDL", reporter)
    if len(events) > _MAX_EVENTS:
        reporter.warn(f"the EDL has {len(events)} events, and some editors read only {_MAX_EVENTS}")
    text = "\n".join(_lines(flat, events))
    blank = otio.schema.Track("V", [otio.schema.Clip("", source_range=flat.span(0, 1))], kind=VIDEO)
    return Draft(otio.schema.Timeline("", [blank]), lambda path: path.write_text(text, "utf-8"))


def _with_sound(flat: FlatTimeline, pictures: list[FlatClip]) -> list[FlatClip]:
    """An event carries the first two channels of sound that is cut with its picture."""
    heard: dict[tuple[object, ...], set[int]] = {picture.playback: set() for picture in pictures}
    for sound in (event for lane in flat.of_kind(AUDIO) for event in lane.events):
        flat.lose("sound that is not cut with its own picture", [sound.playback not in heard])
        flat.lose("sound channels after the second", (channel > 2 for channel in sound.channels))
        heard.get(sound.playback, set()).update(sound.channels)
    return [replace(each, channels=tuple(sorted(heard[each.playback] & {1, 2}))) for each in pictures]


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


def _lines(flat: FlatTimeline, events: list[tuple[FlatClip, int]]) -> Iterator[str]:
    yield from [f"TITLE: {_one_line(flat.source.name)}"] * bool(flat.source.name)
    yield from (_mode(mode := flat.drop_frame), "")
    for number, (event, dissolve) in enumerate(events, 1):
        code, media, comments = _CHANNEL_CODES[event.channels], event.media, []
        if flat.drops(media) != mode:
            yield _mode(mode := not mode)
        if dissolve:  # a dissolve starts with a line of no length, which names the outgoing frame
            last = events[number - 2][0] if number > 1 else None
            if last and last.end == event.record:
                offset_s = last.offset_s + last.frames / flat.rate * last.speed
                reel, left, comments = _reel(last), replace(last, offset_s=offset_s), _comments(last, "FROM")
            else:
                reel = _BLACK
                left = replace(event, media=replace(media, start_s=Fraction(0)), offset_s=Fraction(0))
            yield _line(flat, number, reel, code, "C", replace(left, record=event.record, frames=0))
        side = "TO" if dissolve else "FROM"
        yield _line(flat, number, _reel(event), code, f"D    {dissolve:03}" if dissolve else "C", event)
        if event.speed != 1:
            start = timecode(_source_in(flat, event), flat.rate, mode)
            yield f"M2   {_reel(event):8}       {float(event.speed * flat.rate):05.1f}                {start}"
        yield from (*comments, *_comments(event, side))
        if number == 1:
            yield f"* {RATE_NOTE}: {flat.rate}"
            yield f"* {RECORD_NOTE}: {timecode(flat.start, flat.rate, flat.drop_frame)}"
        if media.rate != flat.rate:
            frame = media.start_frame + math.floor(event.offset_s * media.rate)
            yield f"* {side} {START_NOTE}: {timecode(frame, media.rate, media.drop_frame)} AT {media.rate}"
        yield ""


def _reel(event: FlatClip) -> str:
    old = event.clip.metadata.get("cmx_3600", {}).get("reel")
    reel = old or re.sub("[^A-Za-z0-9]", "", Path(event.media.name).stem)[:8]
    is_reserved = reel.upper() in ("BL", "BLK", "BLACK", "BARS") and event.media.name != _BLACK
    return "AX" if is_reserved or not reel else reel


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
    source_in, record_in = _source_in(flat, event), flat.start + event.record
    source_out = source_in + max(min(event.frames, 1), round(event.frames * abs(event.speed)))
    times = [timecode(frame, flat.rate, flat.drops(event.media)) for frame in (source_in, source_out)]
    times += [timecode(frame, flat.rate, flat.drop_frame) for frame in (record_in, record_in + event.frames)]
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
