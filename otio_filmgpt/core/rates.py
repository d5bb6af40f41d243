"""Frame rates as exact fractions, and SMPTE timecode."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from otio_filmgpt.core.errors import FilmGPTError

WHOLE_RATES = (24, 25, 30, 48, 50, 60, 100, 120, 200, 240)
NTSC = Fraction(1000, 1001)
STANDARD_RATES = tuple(
    sorted([*map(Fraction, WHOLE_RATES), *(rate * NTSC for rate in WHOLE_RATES if rate % 6 == 0)])
)
MAX_RATE = 1000
_TIMELINE_RATES = [rate for rate in STANDARD_RATES if rate <= 60]


def nearest_standard(rate: Fraction) -> Fraction:
    return min(STANDARD_RATES, key=lambda standard: abs(standard - rate))


def commonest_rate(rates: Sequence[Fraction]) -> Fraction:
    """The rate of most takes, among those that editors allow a timeline."""
    # Takes at other rates count only if no take has a timeline rate. Each then votes for a timeline rate that
    # is a multiple or a divisor of its own.
    votes = [rate for rate in rates if rate in _TIMELINE_RATES] or [
        next(
            (fit for fit in _TIMELINE_RATES if 1 in ((rate / fit).denominator, (fit / rate).denominator)),
            min(nearest_standard(rate), Fraction(60)),
        )
        for rate in rates
    ]
    return Counter(sorted(votes)).most_common(1)[0][0]


def fraction(value: str | float | Fraction) -> Fraction:
    """Exponents are read as floats, since `Fraction` would work out every digit of 1e999999999."""
    return Fraction(float(value) if isinstance(value, str) and "e" in value.lower() else value)


def exact_rate(value: str | float | Fraction) -> Fraction:
    """Read a rate as people and editors write it: 23.98, 23.976 and 24000/1001 are one rate."""
    try:
        rate = fraction(value.lower().strip().removesuffix("fps") if isinstance(value, str) else value)
    except (ValueError, ZeroDivisionError, OverflowError, TypeError):
        raise FilmGPTError(f"{value!r} is not a frame rate. Write it like 25, 23.976 or 30000/1001") from None
    if not 0 < rate.limit_denominator(100_000) <= MAX_RATE:
        raise FilmGPTError(f"a frame rate must be above 0 and at most {MAX_RATE}, not {value}")
    ntsc = round(rate / NTSC) * NTSC
    if rate.denominator != 1 and ntsc and abs(ntsc - rate) < Fraction(1, 200):
        return ntsc
    return rate.limit_denominator(100_000)


def is_drop_frame(timecode: str) -> bool:
    return ";" in timecode


def timecode_frames(timecode: str, rate: Fraction) -> int:
    """Frames from 00:00:00:00 to `timecode`. Unlike OpenTimelineIO's parser, this takes any rate."""
    match = re.fullmatch(r"(\d+)[:;](\d\d)[:;](\d\d)[:;](\d+)", timecode.strip())
    if not match:
        raise FilmGPTError(f"{timecode!r} is not a timecode. Write it like 01:00:00:00")
    hours, minutes, seconds, frames = map(int, match.groups())
    minutes += 60 * hours
    nominal = round(rate)
    # Drop-frame skips two labels in thirty at the head of each minute, except every tenth.
    dropped = nominal // 15 * (minutes - minutes // 10) if is_drop_frame(timecode) else 0
    return (minutes * 60 + seconds) * nominal + frames - dropped
