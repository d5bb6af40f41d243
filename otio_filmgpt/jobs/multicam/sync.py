"""Putting every file on the event's clock. What cannot be placed for certain is named, never guessed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from statistics import median_low
from typing import Literal

import numpy as np

from otio_filmgpt.analysis.sync.matching import Clock, Fingerprint, SoundAnalysis, SyncedSound
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.listening import Channel
from otio_filmgpt.jobs.multicam.rig import File, Rig
from otio_filmgpt.jobs.multicam.stamps import stamped_starts_s

Method = Literal["auto", "timecode", "audio", "start"]
Group = dict[File, Clock]  # files whose places are known against one another

_STAMP_ERROR_S = 0.1  # sound takes this long to cross a hall. More, and the timecode is wrong
_JOINED_S = 0.02  # files of one device that come this close are one recording that it split
_OVERLAP_S = 1.0  # some cameras repeat a little at the head of a split file


def synchronise(
    rig: Rig,
    method: Method,
    given_s: Mapping[File, float],
    heard: Mapping[Channel, SoundAnalysis],
    reporter: Reporter,
) -> Group:
    """Every file's clock. Time 0 is the start of the first camera, unless that is given an offset too.

    A stray file is taken out of the rig.
    """
    first = rig.cameras[0].files[0]
    given = {file: Clock(start_s, method="given") for file, start_s in given_s.items()}
    groups = [{first: Clock(0.0, method="reference")} | given] if given else []
    if method == "start":
        groups += [_end_to_end(device.files) for device in rig.devices]
        groups.append({device.files[0]: Clock(0.0, method="start") for device in rig.devices})
    else:
        by_sound = _by_sound(rig, heard) if method != "timecode" else []
        groups += _by_stamps(rig, by_sound, method == "timecode", reporter) if method != "audio" else []
        groups += by_sound
    # The largest linked group sets the clock. Files outside it are reported as impossible to sync.
    linked = [_joined(group, groups, given) for group in [*groups, {first: Clock(0.0)}]]
    clocks = max(linked, key=lambda whole: (given.keys() <= whole.keys(), len(whole), first in whole))
    clocks = _with_sessions(rig, clocks, linked, reporter)
    if lost := [file for file in rig.files if file not in clocks]:
        reasons = [_why_lost(rig, method, file, clocks) for file in lost]
        advice = f"Give --offset {rig.label(lost[0])}=SECONDS, or --sync start if all began together"
        if not rig.set_aside(lost):
            raise FilmGPTError("\n".join([*reasons, advice]))
        for reason in reasons:
            reporter.warn(f"{reason}. It is left out, unless you give its --offset")
        first = rig.cameras[0].files[0]
    zero_s = clocks[first].start_s - given_s.get(first, 0.0)
    clocks = {file: replace(clocks[file], start_s=clocks[file].start_s - zero_s) for file in rig.files}
    for device in rig.devices:
        device.files.sort(key=lambda file: clocks[file].start_s)
        for earlier, later in pairwise(device.files):
            wait_s = clocks[later].start_s - end_s(earlier, clocks[earlier])
            if wait_s < -_OVERLAP_S:
                raise FilmGPTError(
                    f"{rig.label(earlier)} and {rig.label(later)} were recorded at the same time, so they "
                    f"cannot both belong to {device.name}. Give each camera or microphone by itself"
                )
            if abs(wait_s) < _JOINED_S:
                clocks[later] = replace(clocks[later], start_s=clocks[later].start_s - wait_s)
    return clocks


def end_s(file: File, clock: Clock) -> float:
    return float(clock.event_s(float(file.duration_s)))


def _end_to_end(files: list[File]) -> Group:
    starts_s = np.cumsum([0.0, *(float(file.duration_s) for file in files[:-1])])
    return {file: Clock(float(at_s), method="start") for file, at_s in zip(files, starts_s, strict=True)}


def _joined(start: Group, groups: list[Group], given: Group) -> Group:
    """All that can be reached from `start` through shared files. Earlier groups are believed first."""
    whole = dict(start)
    while group := next((g for g in groups if g.keys() & whole.keys() and g.keys() - whole.keys()), None):
        # An offset that was given corrects one file. It must not carry the others along.
        shared = max((f for f in group if f in whole), key=lambda f: (f not in given, f.duration_s))
        for file in (file for file in group if file not in whole):
            whole[file] = _carried(group[file], group[shared], whole[shared])
    return whole


def _with_sessions(rig: Rig, clocks: Group, linked: list[Group], reporter: Reporter) -> Group:
    """Join on the parts of an event whose cameras all stopped at once. Each part is in sync within itself.

    Names put the parts in order, as long as every camera's agree.
    """
    while True:
        for whole in (whole for whole in linked if whole.keys().isdisjoint(clocks)):
            joined = _in_turn(rig, clocks, whole, reporter) or _in_turn(rig, whole, clocks, reporter)
            if joined:
                clocks = joined
                break
        else:
            return clocks


def _in_turn(rig: Rig, earlier: Group, later: Group, reporter: Reporter) -> Group | None:
    """One clock for both, if two cameras or more have a file in `later` straight after one in `earlier`."""
    seams = [
        seam for c in rig.cameras for seam in pairwise(c.files) if seam[0] in earlier and seam[1] in later
    ]
    backwards = any(
        one in later and other in earlier for c in rig.cameras for one, other in pairwise(c.files)
    )
    if len(seams) < 2 or backwards:
        return None
    shifts_s = [end_s(one, earlier[one]) - later[other].start_s for one, other in seams]
    shift_s = max(shifts_s)
    if shift_s - min(shifts_s) > _STAMP_ERROR_S:  # or else the cameras ran on, and only split their files
        shift_s = max(end_s(*placed) for placed in earlier.items()) - min(c.start_s for c in later.values())
        reporter.warn(
            f"every camera stopped before {rig.label(seams[0][1])}. The break is left out of the cut"
        )
    return earlier | {file: replace(clock, start_s=clock.start_s + shift_s) for file, clock in later.items()}


def _carried(clock: Clock, old: Clock, new: Clock) -> Clock:
    """A clock in the terms of another group, given one file's clock in both."""
    return replace(
        clock,
        start_s=float(new.event_s(old.file_s(clock.start_s))),
        stretch=clock.stretch * new.stretch / old.stretch,
        method="audio" if clock.method == "reference" else clock.method,
    )


def _by_sound(rig: Rig, heard: Mapping[Channel, SoundAnalysis]) -> list[Group]:
    """A file that is not found is tried again once others are, since it may overlap only those."""
    prints = {
        file: Fingerprint(heard[file, None]) for file in rig.files if (file, None) in heard and file.programme
    }
    # Files are tried in about the order of time, so that most are found at the first attempt.
    order_s = {f: clock.start_s for device in rig.devices for f, clock in _end_to_end(device.files).items()}
    # The first file's clock becomes the event's. Sound that is played should need no correction.
    played = [file for device in ([rig.master] if rig.master else rig.mics) for file in device.files]
    waiting = sorted(prints, key=lambda file: (order_s[file], file not in played, -file.duration_s))
    groups = []
    while waiting:
        group, size = {waiting.pop(0): Clock(0.0, method="reference")}, 0
        while len(group) > size:
            size = len(group)
            for file in list(waiting):
                siblings = [other for device in rig.devices if file in device.files for other in device.files]
                others = [(prints[other], clock) for other, clock in group.items() if other not in siblings]
                if others and (clock := SyncedSound(others).locate(prints[file])):
                    group[file] = clock
                    waiting.remove(file)
        groups.append(group)
    return groups


def _by_stamps(rig: Rig, by_sound: list[Group], trusted: bool, reporter: Reporter) -> list[Group]:
    """Groups of files whose stamps overlap. Shared sound adds the drift, and overrules a wrong stamp."""
    stamped = {file: Clock(at_s, method="timecode") for file, at_s in stamped_starts_s(rig, trusted).items()}
    for group in by_sound:
        errors_s = {file: stamped[file].start_s - group[file].start_s for file in group if file in stamped}
        if len(errors_s) < 2:
            continue
        usual_s = median_low(errors_s.values())
        right = [file for file, error_s in errors_s.items() if abs(error_s - usual_s) <= _STAMP_ERROR_S]
        for file in right:
            stamped[file] = replace(stamped[file], stretch=group[file].stretch)
        if wrong := [file for file in errors_s if file not in right or len(right) < 2]:
            reporter.warn(
                f"sound contradicts the timecode of {_listed(rig, wrong)}, and was followed instead"
            )
            if len(right) < 2:
                return []
            stamped = {file: clock for file, clock in stamped.items() if file not in wrong}
    # A device's timecode is trusted only once it makes one of its files overlap another device's.
    by_device = [[file for file in device.files if file in stamped] for device in rig.devices]
    groups: list[Group] = []
    for files in filter(None, by_device):
        group = {file: stamped[file] for file in files}
        met = [other for other in groups if any(_overlap(a, b, stamped) for a in files for b in other)]
        groups = [other for other in groups if other not in met]
        groups.append({file: clock for part in (*met, group) for file, clock in part.items()})
    # One camera's timecode may stand still between takes. A recorder's follows the time of day.
    alone = [set(camera.files) for camera in rig.cameras]
    return [group for group in groups if not any(group.keys() <= files for files in alone)]


def _overlap(one: File, other: File, clocks: Group) -> bool:
    starts_s = (clocks[file].start_s for file in (one, other))
    return max(starts_s) < min(end_s(file, clocks[file]) for file in (one, other))


def _listed(rig: Rig, files: Iterable[File]) -> str:
    return ", ".join(map(rig.label, files))


def _why_lost(rig: Rig, method: Method, file: File, placed: Group) -> str:
    no_stamp = "its timecode is missing, a default, or far from the others'"
    no_sound = "its sound matches theirs at no one place" if file.programme else "it has no sound"
    reason = {"timecode": no_stamp, "audio": no_sound}.get(method, f"{no_stamp}, and {no_sound}")
    return f"cannot sync {rig.label(file)} with {_listed(rig, placed)}: {reason}"
