"""CMX 3600 EDLs, through OTIO's adapter.

It lays out events, reels and dissolves. It drops sound, starts the record clock at 0 and counts all of
29.97 as drop frame, so each event's channels and timecodes are set afterwards.
"""

import math
import re
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.timeline.clock import relabelled, timecode
from otio_filmgpt.timeline.formats.edl_read import EVENT, OWN_NOTE, RATE_NOTE, RECORD_NOTE, START_NOTE
from otio_filmgpt.timeline.formats.flat import AUDIO, VIDEO, Conformed, Draft, Event, conform, has_effects
from otio_filmgpt.timeline.formats.media import Media

_MAX_EVENTS = 999
_BLACK = "BL"
_CHANNEL_CODES: dict[tuple[int, ...], str] = {(): "V", (1,): "B", (2,): "A2/V", (1, 2): "AA/V"}


def write(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    made = draft(timeline, reporter)
    path.write_text(otio.adapters.from_name("cmx_3600").module().write_to_string(made.timeline), "utf-8")
    made.finish(path)


def draft(timeline: otio.schema.Timeline, reporter: Reporter) -> Draft:
    edit = conform(timeline, one_picture_track=True)
    edit.drop("disabled clips", lambda event: not event.enabled)
    edit.drop("titles and generators", lambda event: event.is_generator)
    lane = next((lane for lane in edit.of_kind(VIDEO) if lane.events), None)
    if lane is None:
        raise FilmGPTError("an EDL needs at least one enabled picture clip")
    edit.lose("effects", (has_effects(event.clip) for event in edit.events))
    edit.lose("markers", [edit.source.tracks.markers, *(event.clip.markers for event in edit.events)])
    edit.lose("sound transitions", (sound.transitions for sound in edit.of_kind(AUDIO)))
    events = _with_dissolves(edit, _with_sound(edit, lane.events), lane.transitions)
    edit.report("an EDL", reporter)
    if len(events) > _MAX_EVENTS:
        reporter.warn(f"the EDL has {len(events)} events, and some editors read only {_MAX_EVENTS}")
    track = otio.schema.Track("V", kind=VIDEO)
    for event, dissolve in events:
        if dissolve:
            kind = otio.schema.TransitionTypes.SMPTE_Dissolve
            track.append(
                otio.schema.Transition("", kind, edit.span(0, 0).duration, edit.span(0, dissolve).duration)
            )
        track.append(_clip(edit, event))
    return Draft(otio.schema.Timeline(_one_line(timeline.name), [track]), partial(_finish, edit, events))


def _with_sound(edit: Conformed, pictures: list[Event]) -> list[Event]:
    """An event carries the first two channels of sound that is cut with its picture."""
    heard: dict[tuple[object, ...], set[int]] = {picture.playback: set() for picture in pictures}
    for sound in (event for lane in edit.of_kind(AUDIO) for event in lane.events):
        edit.lose("sound that is not cut with its own picture", [sound.playback not in heard])
        edit.lose("sound channels after the second", (channel > 2 for channel in sound.channels))
        heard.get(sound.playback, set()).update(sound.channels)
    return [replace(each, channels=tuple(sorted(heard[each.playback] & {1, 2}))) for each in pictures]


def _with_dissolves(
    edit: Conformed, events: list[Event], transitions: dict[int, otio.schema.Transition]
) -> list[tuple[Event, int]]:
    """Each event with the length of the dissolve into it. An EDL's dissolves start at the edit point."""
    black = Media("", _BLACK, edit.rate, Fraction(0), Fraction(24 * 3600))
    filled = list(events)
    for event, following in zip(events, [*events[1:], None], strict=True):
        end = event.record + event.frames
        if end in transitions and (following is None or following.record > end):
            after = round(transitions[end].out_offset.value_rescaled_to(float(edit.rate)))
            frames = min(after, following.record - end) if following else after
            filled.append(
                Event(otio.schema.Clip(_BLACK), black, end, frames, Fraction(0), Fraction(1), True, ())
            )
    result: list[tuple[Event, int]] = []
    for event in sorted(filled, key=lambda event: event.record):
        transition = transitions.get(event.record) or otio.schema.Transition()
        early, late = (
            round(t.value_rescaled_to(float(edit.rate)))
            for t in (transition.in_offset, transition.out_offset)
        )
        early = min(early, event.record)
        if result:
            last = result[-1][0]
            early = min(early, event.record - last.record)
            result[-1] = (
                replace(last, frames=min(last.frames, event.record - early - last.record)),
                result[-1][1],
            )
        offset_s = max(Fraction(0), event.offset_s - early / edit.rate * event.speed)
        result.append(
            (
                replace(event, record=event.record - early, frames=event.frames + early, offset_s=offset_s),
                early + late,
            )
        )
    return result


def _clip(edit: Conformed, event: Event) -> otio.schema.Clip:
    """Names only: `_finish` sets the times."""
    old = event.clip.metadata.get("cmx_3600", {})
    reel = old.get("reel") or re.sub("[^A-Za-z0-9]", "", Path(event.media.name).stem)[:8]
    is_reserved = reel.upper() in ("BL", "BLK", "BLACK", "BARS") and event.media.name != _BLACK
    comments = [_one_line(line) for line in old.get("comments", []) if not OWN_NOTE.match(line)]
    details = {"reel": "AX" if is_reserved or not reel else reel, "comments": comments}
    url = event.media.url if event.media.url == _one_line(event.media.url) else event.media.file_url
    reference = otio.schema.ExternalReference(_one_line(url)) if url else None
    # Resolve finds an EDL's media by the clip name, so that is the file's name.
    name = event.media.name if event.media.url else event.clip.name
    clip = otio.schema.Clip(_one_line(name), reference, edit.span(0, event.frames), {"cmx_3600": details})
    if "cdl" in event.clip.metadata:
        clip.metadata["cdl"] = event.clip.metadata["cdl"]
    return clip


def _finish(edit: Conformed, events: list[tuple[Event, int]], path: Path) -> None:
    stock = path.read_text("utf-8").splitlines()
    blocks: list[list[str]] = [[] for _ in range(len(events) + 1)]  # the title, then each event's lines
    number = 0
    for line in stock:
        number = int(match["number"]) if (match := EVENT.fullmatch(line)) else number
        blocks[number].append(line)
    lines, mode = [*filter(None, blocks[0]), _mode(edit.drop_frame), ""], edit.drop_frame
    for number, (event, dissolve) in enumerate(events, 1):
        reels = [match["reel"] for line in blocks[number] if (match := EVENT.fullmatch(line))]
        code = _CHANNEL_CODES[event.channels]
        if edit.drops(event.media) != mode:
            lines.append(_mode(mode := not mode))
        if dissolve:
            last = events[number - 2][0] if number > 1 else None
            if last and last.record + last.frames == event.record:
                offset_s = last.offset_s + last.frames / edit.rate * last.speed
                held = replace(last, record=event.record, frames=0, offset_s=offset_s)
                lines.append(_line(edit, number, reels[0], code, "C", held))
            else:  # the adapter was given no gaps, so it took this fade for a dissolve from the last clip
                blocks[number] = [line for line in blocks[number] if not line.startswith("* FROM")]
                black = replace(event.media, start_s=Fraction(0))
                lines.append(
                    _line(
                        edit,
                        number,
                        _BLACK,
                        code,
                        "C",
                        replace(event, media=black, frames=0, offset_s=Fraction(0)),
                    )
                )
        lines.append(_line(edit, number, reels[-1], code, f"D    {dissolve:03}" if dissolve else "C", event))
        if event.speed != 1:
            start = timecode(_source_in(edit, event), edit.rate, mode)
            lines.append(
                f"M2   {reels[-1]:8}       {float(event.speed * edit.rate):05.1f}                {start}"
            )
        lines += (line for line in blocks[number] if line.startswith("*"))
        if number == 1:
            lines.append(f"* {RATE_NOTE}: {edit.rate}")
            lines.append(f"* {RECORD_NOTE}: {timecode(edit.start, edit.rate, edit.drop_frame)}")
        if (media := event.media).rate != edit.rate:
            start = timecode(
                media.start_frame + math.floor(event.offset_s * media.rate), media.rate, media.drop_frame
            )
            lines.append(f"* {'TO' if dissolve else 'FROM'} {START_NOTE}: {start} AT {media.rate}")
        lines.append("")
    path.write_text("\n".join(lines), "utf-8")


def _line(edit: Conformed, number: int, reel: str, code: str, kind: str, event: Event) -> str:
    source_in, record_in = _source_in(edit, event), edit.start + event.record
    source_out = source_in + max(min(event.frames, 1), round(event.frames * abs(event.speed)))
    times = [timecode(frame, edit.rate, edit.drops(event.media)) for frame in (source_in, source_out)]
    times += [timecode(frame, edit.rate, edit.drop_frame) for frame in (record_in, record_in + event.frames)]
    return f"{number:03}  {reel:8} {code:5} {kind:8} {' '.join(times)}"


def _source_in(edit: Conformed, event: Event) -> int:
    """Editors find a frame by its label, so media at another rate keeps its label, not its real time."""
    media = event.media
    frame = media.start_frame + math.floor(event.offset_s * media.rate)
    rounds_up = event.offset(edit.rate) >= event.offset_s * edit.rate
    return relabelled(frame, media.rate, media.drop_frame, edit.rate, edit.drops(event.media), rounds_up)


def _mode(drop_frame: bool) -> str:
    return f"FCM: {'' if drop_frame else 'NON-'}DROP FRAME"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
