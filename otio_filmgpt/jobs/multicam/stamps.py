"""Start times from timecode, and from a recorder's BWF time reference."""

import re
from fractions import Fraction
from itertools import pairwise

from otio_filmgpt.core.rates import NTSC
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.jobs.multicam.rig import File, Rig

_DAY_S = 24 * 3600


def stamped_starts_s(rig: Rig, trusted: bool) -> dict[File, float]:
    """When each file with a real stamp starts, in seconds after the first of them.

    Stamps are compared by the time of day that they spell, so cameras at different rates agree.
    If the user has `trusted` them, even those that look like a default count.
    """
    cameras = [file for file in rig.files if isinstance(file, MediaInfo) and file.timecode]
    # At 23.976 and at 29.97 non-drop, a second of timecode lasts 1.001 s. Recorders then count to match.
    slow = {not file.drop_frame and file.rate == round(file.rate) * NTSC for file in cameras} == {True}
    second_s = 1 / NTSC if slow else Fraction(1)
    spelled_s: dict[File, Fraction] = {file: _spelled_s(file) for file in cameras}
    for file in rig.files:
        if not isinstance(file, MediaInfo) and file.time_reference_s:
            spelled_s[file] = file.time_reference_s / second_s % _DAY_S
    for default_s in _defaults_s(rig, spelled_s, trusted):
        spelled_s = {file: time_s for file, time_s in spelled_s.items() if time_s != default_s}
    if len(spelled_s) < 2:
        return {}
    # The event began after the longest wait of the day, wherever midnight falls.
    times_s = sorted(spelled_s.values())
    first_s = max(pairwise([times_s[-1] - _DAY_S, *times_s]), key=lambda pair: pair[1] - pair[0])[1]
    return {file: float((time_s - first_s) % _DAY_S * second_s) for file, time_s in spelled_s.items()}


def _spelled_s(file: MediaInfo) -> Fraction:
    """Drop-frame keeps to the time of day. All other timecode counts whole frames to its second."""
    return file.timecode_frame / (file.rate if file.drop_frame else Fraction(max(1, round(file.rate))))


def _defaults_s(rig: Rig, spelled_s: dict[File, Fraction], trusted: bool) -> set[Fraction]:
    """Timecodes that were never set: any that a camera gives twice, or all if each is a whole hour."""
    defaults_s = set()
    for camera in rig.cameras:
        own_s = [spelled_s[file] for file in camera.files if file in spelled_s]
        defaults_s |= {time_s for time_s in own_s if own_s.count(time_s) > 1}
    stamped = [f for f in spelled_s if isinstance(f, MediaInfo)]
    if (
        not trusted
        and len(stamped) > 1
        and all(re.fullmatch(r"\d+(.0+){3}", f.timecode or "") for f in stamped)
    ):
        defaults_s |= {spelled_s[file] for file in stamped}
    return defaults_s
