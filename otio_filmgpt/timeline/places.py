"""Places on a timeline, as people type them and as its markers show them."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.rates import timecode_frames
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.clock import counts_drop_frame, seconds, timecode
from otio_filmgpt.timeline.from_otio import range_s, uses

_TIMECODE = r"\d{1,2}[:;]\d\d[:;]\d\d[:;]\d{1,3}"
TIME = rf"(?:{_TIMECODE}|(?:\d{{1,4}}:){{0,2}}\d{{1,6}}(?:\.\d+)?s?)"


@dataclass(frozen=True)
class Note:
    """A marker, with its times counted from the head of the timeline."""

    name: str
    text: str
    start_s: Fraction
    end_s: Fraction
    on_clip: bool


class Ruler:
    """Frames count from the head of the timeline. Timecodes are those that an editor sees."""

    def __init__(self, timeline: otio.schema.Timeline, rate: Fraction) -> None:
        self.rate, start = rate, timeline.global_start_time
        self._first = round(seconds(start) * rate) if start else 0
        self._drop_frame = counts_drop_frame(timeline, rate)

    def frame(self, typed: str) -> int:
        """The frame for text that matches `TIME`. A timecode below the start is taken as an offset."""
        if not re.fullmatch(_TIMECODE, typed):
            parts = reversed(typed.removesuffix("s").split(":"))
            return round(sum(Fraction(part) * 60**power for power, part in enumerate(parts)) * self.rate)
        # The timeline's own way of counting decides, however the separators were typed.
        frame = timecode_frames(re.sub("[:;]", ";" if self._drop_frame else ":", typed), self.rate)
        return frame - self._first if frame >= self._first else frame

    def label(self, time_s: Fraction) -> str:
        return timecode(self._first + math.floor(time_s * self.rate), self.rate, self._drop_frame)


def notes(timeline: otio.schema.Timeline, folder: Path) -> list[Note]:
    """The markers of the timeline and of its tracks, then those of the clips that play."""
    found: list[Note] = []
    for holder in (timeline.tracks, *timeline.tracks):
        found += (_note(marker, -range_s(holder)[0], False) for marker in holder.markers)
    for use in uses(timeline.tracks, folder):
        if use.clip is not None and use.speed == 1:
            own = (_note(marker, use.record_s - use.source_s, True) for marker in use.clip.markers)
            found += (note for note in own if use.record_s <= note.start_s < use.end_s)
    return found


def _note(marker: otio.schema.Marker, shift_s: Fraction, on_clip: bool) -> Note:
    """Resolve and Final Cut XML each keep a marker's text in a place of their own."""
    hosts_text = resolve_keys.said_of(marker).get("Note") or marker.metadata.get("fcp_xml", {}).get("comment")
    start_s = seconds(marker.marked_range.start_time) + shift_s
    text = str(marker.comment or hosts_text or "")
    return Note(marker.name, text, start_s, start_s + seconds(marker.marked_range.duration), on_clip)
