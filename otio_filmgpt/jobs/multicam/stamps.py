"""Start times from timecode, and from a recorder's BWF time reference."""

import re
from fractions import Fraction
from itertools import pairwise

from otio_filmgpt.core.recording import MediaInfo, Stamp
from otio_filmgpt.footage.stamps import spelled_starts_s
from otio_filmgpt.jobs.multicam.rig import File, Rig

_DAY_S = Stamp.DAY_S


def stamped_starts_s(rig: Rig, trusted: bool) -> dict[File, float]:
    """When each file with a real stamp starts, in seconds after the first of them.

    Stamps are compared by the time of day that they spell, so cameras at different rates agree.
    If the user has `trusted` them, even those that look like a default count.
    """
    spelled_s, second_s = spelled_starts_s(rig.files)
    for default_s in _defaults_s(rig, spelled_s, trusted):
        spelled_s = {file: time_s for file, time_s in spelled_s.items() if time_s != default_s}
    if len(spelled_s) < 2:
        return {}
    # The event began after the longest wait of the day, wherever midnight falls.
    times_s = sorted(spelled_s.values())
    first_s = max(pairwise([times_s[-1] - _DAY_S, *times_s]), key=lambda pair: pair[1] - pair[0])[1]
    return {file: float((time_s - first_s) % _DAY_S * second_s) for file, time_s in spelled_s.items()}


def _defaults_s(rig: Rig, spelled_s: dict[File, Fraction], trusted: bool) -> set[Fraction]:
    """Timecodes that were never set: any that a camera gives twice, or all if each is a whole hour."""
    defaults_s = set()
    for camera in rig.cameras:
        own_s = [spelled_s[file] for file in camera.files if file in spelled_s]
        defaults_s |= {time_s for time_s in own_s if own_s.count(time_s) > 1}
    stamped = [f for f in spelled_s if isinstance(f, MediaInfo) and not f.ltc]
    if (
        not trusted
        and len(stamped) > 1
        and all(re.fullmatch(r"\d+(.0+){3}", f.timecode or "") for f in stamped)
    ):
        defaults_s |= {spelled_s[file] for file in stamped}
    return defaults_s
