"""Matching a separate recorder's files to the takes that they cover. A doubtful match is named, not used."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from pydantic import TypeAdapter

from otio_filmgpt.analysis.sync.matching import Clock, Fingerprint, SyncedSound, holds_throughout
from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.recording import MediaInfo, Part, SoundInfo, Stamp
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.cache import key_of
from otio_filmgpt.footage.listening import fingerprint
from otio_filmgpt.footage.stamps import spelled_starts_s
from otio_filmgpt.footage.workers import outcomes

_VERSION = 2  # raise it when matching changes its results
_LEAST_OVERLAP_S = Fraction(1)
_STAMP_ERROR_S = 0.1  # sound takes this long to cross a hall. More, and the timecode is wrong
_NAMES_SHOWN = 5


class _Heard(NamedTuple):
    """What the sound itself says of one take and one recording."""

    clock: Clock | None  # the take's, on the recorder's. None if they share no sound for certain
    can_tell: bool  # whether the take's own sound holds anything to match


_ROW = TypeAdapter(list[_Heard])


def with_recorders(
    takes: Sequence[MediaInfo], sounds: Sequence[SoundInfo], reporter: Reporter
) -> list[MediaInfo]:
    """The takes, each with the `separate` sound that covers it."""
    stamped_s = _stamped_s(takes, sounds)
    heard = _compared(takes, sounds, stamped_s, reporter)
    matched = []
    for take in takes:
        own = {sound: (stamped_s.get((take, sound)), row[take]) for sound, row in heard.items()}
        parts = _covering(take, own, reporter)
        if rivals := _rivals(take, parts):
            reporter.warn(
                f"{take.path} matches both {rivals[0].path} and {rivals[1].path}, which were not recorded "
                "together, so neither is used. Exclude the wrong one"
            )
        matched.append(replace(take, separate=() if rivals else tuple(parts)))
    if any(take.separate for take in matched) and (bare := [take for take in matched if not take.separate]):
        reporter.warn(f"no recorder's sound was matched to {listed(bare)}")
    return matched


def listed(files: Sequence[MediaInfo | SoundInfo]) -> str:
    more = f" and {len(files) - _NAMES_SHOWN} more" * (len(files) > _NAMES_SHOWN)
    return ", ".join(file.path.name for file in files[:_NAMES_SHOWN]) + more


def _covering(
    take: MediaInfo, evidence: dict[SoundInfo, tuple[float | None, _Heard]], reporter: Reporter
) -> list[Part]:
    """Sound is believed first. Timecode alone will do where the camera heard nothing that could deny it."""
    clocks = {sound: heard.clock for sound, (_, heard) in evidence.items() if heard.clock}
    stamped = {sound: at_s for sound, (at_s, _) in evidence.items() if at_s is not None}
    errors_s = [abs(clocks[sound].start_s - at_s) for sound, at_s in stamped.items() if sound in clocks]
    is_right = bool(errors_s) and min(errors_s) <= _STAMP_ERROR_S
    if stamped and clocks and not is_right:
        reporter.warn(f"sound contradicts the timecode of {take.path}, and was followed instead")
    for sound, at_s in stamped.items():
        if is_right or (not clocks and (take.ltc or not evidence[sound][1].can_tell)):
            clocks.setdefault(sound, Clock(at_s))
        elif not clocks:
            reporter.warn(
                f"{sound.path} is not used for {take.path}: "
                "their timecode overlaps, but their sound is not alike"
            )
    return [
        Part(sound, Fraction(round(float(clock.file_s(0)) * 48_000), 48_000), 1 / Fraction(clock.stretch))
        for sound, clock in clocks.items()
    ]


def _rivals(take: MediaInfo, parts: Iterable[Part]) -> tuple[SoundInfo, SoundInfo] | None:
    """Two recordings that claim one moment of the take, though their stamps or their sound set them apart."""
    for one, other in combinations(parts, 2):
        first, second = one.file, other.file
        assert isinstance(first, SoundInfo) and isinstance(second, SoundInfo)
        shared_s = min(one.end_s, other.end_s, take.duration_s) - max(one.at_s, other.at_s, Fraction(0))
        if shared_s < _LEAST_OVERLAP_S:
            continue
        lag_s = float(other.at_s - one.at_s)
        if first.created and second.created:
            apart_s = second.created.timestamp() - first.created.timestamp()
            if first.time_reference_s and second.time_reference_s and abs(apart_s - lag_s) < 5:
                continue
        elif (first.time_reference_s or 0) == (second.time_reference_s or 0) and (
            first.duration_s == second.duration_s and abs(lag_s) < _STAMP_ERROR_S
        ):
            continue  # the tracks of one recorder
        if not SyncedSound([(fingerprint(first), Clock(0.0))]).confirm(fingerprint(second), lag_s):
            return first, second
    return None


def _stamped_s(
    takes: Sequence[MediaInfo], sounds: Sequence[SoundInfo]
) -> dict[tuple[MediaInfo, SoundInfo], float]:
    """How far into each recording each take starts, wherever their stamps are real and overlap."""
    found: dict[tuple[MediaInfo, SoundInfo], float] = {}
    counts = Counter(take.timecode for take in takes)
    for take in takes:
        # A camera whose timecode was never set starts each take on the same one, or on a whole hour.
        is_default = not take.timecode_frame or (
            counts[take.timecode] > 1 and (take.timecode or "")[3:8] == "00:00"
        )
        spelled_s, second_s = spelled_starts_s([take, *sounds])
        if take not in spelled_s or (is_default and not take.ltc):
            continue
        near = {}
        for sound in (sound for sound in sounds if sound in spelled_s):
            half_s = Stamp.DAY_S // 2
            at_s = ((spelled_s[take] - spelled_s[sound] + half_s) % Stamp.DAY_S - half_s) * second_s
            if min(sound.duration_s, at_s + take.duration_s) - max(at_s, Fraction(0)) >= min(
                _LEAST_OVERLAP_S, take.duration_s
            ):
                near[sound] = float(at_s)
        # Every day of a shoot has the same timecode.
        same_day = [s for s in near if s.created and take.created and s.created.date() == take.created.date()]
        found |= {(take, sound): near[sound] for sound in same_day or near}
    return found


def _compared(
    takes: Sequence[MediaInfo],
    sounds: Sequence[SoundInfo],
    stamped_s: dict[tuple[MediaInfo, SoundInfo], float],
    reporter: Reporter,
) -> dict[SoundInfo, dict[MediaInfo, _Heard]]:
    keys = [key_of(take) for take in takes]

    def compare(sound: SoundInfo, advance: Advance) -> Iterator[_Heard]:
        advance(0)
        own = fingerprint(sound)
        synced = SyncedSound([(own, Clock(0.0))]) if own.rises.any() else None
        for take in takes:
            new, at_s = _fingerprint_of(take), stamped_s.get((take, sound))
            clock = None
            if new and synced:
                clock = None if at_s is None else synced.confirm(new, at_s)
                if not clock and (sought := synced.locate(new)) and holds_throughout(own, new, sought):
                    clock = sought
            advance(1 / len(takes))
            yield _Heard(clock, bool(new and new.is_eventful))

    def work(sound: SoundInfo, advance: Advance) -> list[_Heard]:
        entry = stored.entry_path(
            "heard", ("recorder", _VERSION, key_of(sound), keys, [stamped_s.get((t, sound)) for t in takes])
        )
        if kept := stored.fetch(entry):
            return _ROW.validate_json(kept)
        stored.store(entry, _ROW.dump_json(row := list(compare(sound, advance))), reporter)
        return row

    found = outcomes("Finding the takes in", {s: float(s.duration_s) for s in sounds}, work, reporter)
    rows = {}
    for sound in sounds:
        if isinstance(row := found[sound], MediaError):
            reporter.warn(f"skipped {sound.path}: {row}")
        else:
            rows[sound] = dict(zip(takes, row, strict=True))
    return rows


def _fingerprint_of(take: MediaInfo) -> Fingerprint | None:
    try:
        return fingerprint(take) if take.programme else None
    except MediaError:  # the take's fault must not cost the other takes their recorder
        return None
