"""Exact time, and where a timeline's source times fall in a file."""

import math
from fractions import Fraction
from functools import lru_cache

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import MAX_RATE, exact_rate, timecode_frames
from otio_filmgpt.core.recording import MediaInfo

_LARGEST = 2.0**63  # of a count or a rate: editors keep them in 64 bits


@lru_cache(maxsize=256)
def clock_rate(rate: float) -> Fraction:
    """An OTIO rate as a fraction. It may count sound samples or ticks, far above any frame rate."""
    if not 1 / _LARGEST < rate < _LARGEST:
        raise FilmGPTError(f"the timeline holds a time whose rate is {rate}")
    return exact_rate(rate) if rate <= MAX_RATE else Fraction(rate)


def seconds(time: RationalTime) -> Fraction:
    if not abs(time.value) < _LARGEST:
        raise FilmGPTError(f"the timeline holds a time of {time.value} frames")
    if not time.value:
        return Fraction(0)
    return Fraction(time.value).limit_denominator(100_000) / clock_rate(time.rate)


def time_at(time_s: Fraction, rate: Fraction) -> RationalTime:
    """The time rounded to the nearest whole frame."""
    return RationalTime(round(time_s * rate), float(rate))


def frame_range(start: float, frames: float, rate: Fraction) -> TimeRange:
    return TimeRange(RationalTime(start, float(rate)), RationalTime(frames, float(rate)))


def has_drop_frame(rate: Fraction) -> bool:
    return rate.denominator == 1001 and round(rate) % 30 == 0


def counts_drop_frame(timeline: otio.schema.Timeline, rate: Fraction) -> bool:
    """Whether the timeline's timecode is drop frame, for which OTIO has no flag.

    Resolve's exports show it only by starting on a drop-frame hour.
    """
    if not has_drop_frame(rate):
        return False
    stated = timeline.metadata.get("filmgpt", {}).get("drop_frame")
    xml = timeline.metadata.get("fcp_xml", {}).get("timecode", {}).get("displayformat")
    start = round(seconds(timeline.global_start_time or RationalTime()) * rate)
    return bool(stated or xml == "DF" or (start and start % timecode_frames("01:00:00;00", rate) == 0))


def day_frames(rate: Fraction, drop_frame: bool) -> int:
    return timecode_frames("24:00:00;00" if drop_frame else "24:00:00:00", rate)


def timecode(frame: int, rate: Fraction, drop_frame: bool, wraps: bool = True) -> str:
    """The inverse of `timecode_frames`, at any rate. At midnight it `wraps`, or goes on to hour 24."""
    nominal = round(rate)
    if drop_frame:
        skipped = nominal // 15
        tens, rest = divmod(frame, 600 * nominal - 9 * skipped)
        frame += skipped * (9 * tens + max(0, rest - skipped) // (60 * nominal - skipped))
    whole_s, frames = divmod(frame, nominal)
    clock = f"{whole_s // 3600 % (24 if wraps else 100):02}:{whole_s // 60 % 60:02}:{whole_s % 60:02}"
    return f"{clock}{';' if drop_frame else ':'}{frames:02}"


def relabelled(
    frame: int, rate: Fraction, drop_frame: bool, new_rate: Fraction, new_drop_frame: bool, up: bool = False
) -> int:
    """The frame that shows the same timecode on another clock. Timecode at 23.976 is not real time."""
    label = timecode(frame, rate, drop_frame)
    whole = timecode_frames(f"{label[:8]}{';' if new_drop_frame else ':'}00", new_rate)
    return whole + (math.ceil if up else math.floor)(Fraction(int(label[9:]) * round(new_rate), round(rate)))


def origin_s(clip: otio.schema.Clip, info: MediaInfo) -> Fraction | None:
    """The time that this clip's ranges give to the file's first frame. None if they miss the file."""
    slack_s = 1 / (2 * info.rate)
    stamp_s = info.timecode_frame / info.rate
    available = clip.media_reference.available_range
    known = available or clip.source_range
    if known is None:
        return stamp_s
    start_s, length_s = seconds(known.start_time), seconds(known.duration)
    if available and abs(length_s - info.duration_s) <= 1 / min(info.rate, clock_rate(known.duration.rate)):
        return start_s
    origins_s = [stamp_s, Fraction(0)]
    if available is None and "cmx_3600" in clip.metadata:
        # An EDL has one rate, so it can name a frame of a file at another rate only by its label.
        rate = clock_rate(known.start_time.rate)
        if rate != info.rate:
            drop_frame = bool(clip.metadata["cmx_3600"].get("drop_frame"))
            frame = relabelled(round(start_s * rate), rate, drop_frame, info.rate, info.drop_frame)
            origins_s.insert(0, start_s - frame / info.rate + stamp_s)
        # The labels of a take that runs through midnight start again from 0.
        day_s = day_frames(info.rate, info.drop_frame) / info.rate
        origins_s[-1:-1] = [origin - day_s for origin in origins_s[:-1]]
    within = [origin for origin in origins_s if -slack_s <= start_s - origin < info.duration_s]
    fitting = [origin for origin in within if start_s + length_s - origin <= info.duration_s + slack_s]
    if available:  # a range that fits the file is a subclip; any other is the whole file, renumbered
        return next(iter(fitting), start_s)
    return next(iter(fitting + within), None)
