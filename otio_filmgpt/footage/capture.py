"""When each take was shot, on the clock of the place where it was shot."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.media.container import open_media

HOUR_S = 3600
EPOCH = datetime(1970, 1, 1)
_FIRST_YEAR = 1990  # an earlier date is a clock that was never set
_ZONE_STEP_S, _FURTHEST_ZONE_S = HOUR_S // 4, 14 * HOUR_S
_NEAR_S = 600  # cameras that roll within this of each other are at one event
_DATE_IN_NAME = re.compile(r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)[-_ T]?(\d\d)[-.]?(\d\d)[-.]?(\d\d)")
_PHONE_NAME = re.compile(r"(IMG|PXL|VID)_\d")
_PHONE_TAGS = ("com.android.", "com.apple.quicktime.make", "com.samsung.")
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class ClockCorrection:
    """A correction to one camera's clock."""

    camera: str
    add_s: float

    def __str__(self) -> str:
        return f"{self.camera}={self.add_s:+f}s"

    def covers(self, path: Path, bin_path: str) -> bool:
        names = (path.name, *path.parent.parts, str(path), str(path.parent), bin_path, *bin_path.split("/"))
        camera = self.camera.rstrip("/\\").casefold()
        return any(camera == name or fnmatchcase(name, camera) for name in map(str.casefold, names))


def _clock(value: object) -> ClockCorrection:
    if isinstance(value, ClockCorrection):
        return value
    number = r"(\d+(?:\.\d+)?)"
    match = re.fullmatch(rf"(.+)=\s*([+-]?)(?:{number}h)?(?:{number}m)?(?:{number}s?)?", str(value).strip())
    if not match or not any(match.groups()[2:]):
        raise ValueError(f"{value!r} is not a clock correction. Write it like PXL*=+2h or CAM_B=-3m20s")
    add_s = sum(
        float(part or 0) * unit for part, unit in zip(match.groups()[2:], (HOUR_S, 60, 1), strict=True)
    )
    if add_s > 50 * 366 * 24 * HOUR_S:
        raise ValueError(f"{value!r} moves a clock by more than 50 years")
    return ClockCorrection(match[1].strip(), -add_s if match[2] == "-" else add_s)


ClockOption = Annotated[
    ClockCorrection, PlainValidator(_clock), PlainSerializer(str), WithJsonSchema({"type": "string"})
]


def clock_option() -> Any:
    help_ = "Correct a camera's clock, as CAM_B=-3m20s or PXL*=+2h. CAMERA is a folder, a bin or a file name."
    return option([], help_, "CAMERA=OFFSET")


@dataclass(frozen=True)
class Captured:
    """Arrays have a row for each take. Times are seconds from `EPOCH` on the wall clock."""

    start_s: NDArray[np.float64]
    length_s: NDArray[np.float64]
    dated: NDArray[np.bool_]  # False where the time only says where the take's name puts it

    def events(self, apart_s: float) -> NDArray[np.int64]:
        """Each take's event, counted from 0 in order. One ends when no camera rolls for `apart_s`."""
        order = np.argsort(self.start_s, kind="stable")
        rolled_until_s = np.maximum.accumulate((self.start_s + self.length_s)[order])
        events = np.zeros(len(order), np.int64)
        events[order[1:]] = np.cumsum(self.start_s[order[1:]] - rolled_until_s[:-1] >= apart_s)
        return events


def capture_times(
    collection: Collection, clocks: list[ClockCorrection], reporter: Reporter, expects_dates: bool = True
) -> Captured:
    """Whatever is inferred rather than read is reported, unless no take has a date and none was expected."""
    infos = [recorded(take).info for take in collection.takes]
    paths, length_s = [info.path for info in infos], np.array([float(info.duration_s) for info in infos])
    named_s = np.array([_seconds(_date_in(path.stem)) for path in paths])
    stamp_s = np.array([_seconds(info.created) for info in infos])
    zone_s = np.array(
        [((info.created and info.created.utcoffset()) or timedelta()).total_seconds() for info in infos]
    )
    start_s = np.where(np.isnan(stamp_s), named_s, stamp_s)
    settled = (zone_s != 0) | np.isnan(stamp_s)
    for clock in clocks:
        bins = (str(collection.details[take].get("bin", "")) for take in collection.takes)
        covered = np.array([clock.covers(*where) for where in zip(paths, bins, strict=True)])
        if not covered.any():
            raise FilmGPTError(f"clock: no file, folder or bin among the footage is named {clock.camera}")
        start_s += clock.add_s * covered
        settled |= covered
    # Many phones stamp a file in UTC, as it starts or ends, and name it after the local time.
    ahead_s = np.round((named_s - stamp_s + length_s / 2) / _ZONE_STEP_S) * _ZONE_STEP_S
    agrees = np.abs(named_s + length_s / 2 - stamp_s - ahead_s) < length_s / 2 + 60
    local = ~settled & agrees & (ahead_s != 0) & (np.abs(ahead_s) <= _FURTHEST_ZONE_S)
    start_s[local], zone_s[local] = named_s[local], ahead_s[local]
    captured = Captured(start_s, length_s, ~np.isnan(start_s))
    _find_zones(collection, captured, zone_s, settled | local, bool(clocks), reporter)
    _place_by_name(paths, captured)
    undated = [paths[number].name for number in np.flatnonzero(np.isnan(stamp_s) & np.isnan(named_s))]
    if undated and (expects_dates or captured.dated.any()):
        more = f" and {len(undated) - _NAMES_SHOWN} more" * (len(undated) > _NAMES_SHOWN)
        reporter.warn(f"undated, so put in order by name: {', '.join(undated[:_NAMES_SHOWN])}{more}")
    return captured


def has_date(info: MediaInfo) -> bool:
    return not np.isnan(_seconds(info.created))


def _seconds(when: datetime | None) -> float:
    return (
        (when.replace(tzinfo=None) - EPOCH).total_seconds() if when and when.year >= _FIRST_YEAR else np.nan
    )


def _date_in(name: str) -> datetime | None:
    match = _DATE_IN_NAME.search(name)
    try:
        return datetime.strptime("".join(match.groups()), "%Y%m%d%H%M%S") if match else None
    except ValueError:
        return None


def name_pattern(path: Path) -> str:
    """What one camera's file names have in common."""
    return re.sub(r"\d+", "*", path.stem) + path.suffix


def _find_zones(
    collection: Collection,
    captured: Captured,
    zone_s: NDArray[np.float64],
    settled: NDArray[np.bool_],
    only_phones: bool,
    reporter: Reporter,
) -> None:
    """Move the clocks that are in another zone. Phones write UTC, and most cameras call local time UTC.

    Someone who corrects one camera's clock has set it against the others, so then `only_phones` may move.
    """
    cameras = defaultdict(list)
    for number in np.flatnonzero(~settled):
        info = collection.takes[number].info
        cameras[name_pattern(info.path), sorted(info.display_size_px)[0], _is_phone(info.path)].append(number)
    zoned, trusted = np.flatnonzero(zone_s), settled & captured.dated
    # The largest camera sets the clock for the others, and phones come last.
    for (pattern, _, phone), own in sorted(cameras.items(), key=lambda each: (each[0][2], -len(each[1]))):
        known_s = None
        if len(zoned):
            known_s = zone_s[zoned[np.abs(captured.start_s[zoned] - captured.start_s[own[0]]).argmin()]]
        shift_s = known_s if phone and known_s else 0.0
        if trusted.any() and not shift_s and (phone or not only_phones):
            shift_s = _best_shift_s(collection, captured, own, np.flatnonzero(trusted), phone, known_s)
        if shift_s is None:
            reporter.warn(
                f"{pattern} is dated in UTC, and nothing shows its zone. Give clock {pattern}=+2h or so"
            )
        elif shift_s:
            captured.start_s[own] += shift_s
            reporter.warn(
                f"the clock of {pattern} is in another zone, so it was moved by {shift_s / HOUR_S:+g}h. "
                f"To undo that, give clock {pattern}=0"
            )
        trusted[own] = True


def _is_phone(path: Path) -> bool:
    if _PHONE_NAME.match(path.name):
        return True
    with open_media(path) as container:
        return any(tag.lower().startswith(_PHONE_TAGS) for tag in container.metadata)


def _best_shift_s(
    collection: Collection,
    captured: Captured,
    own: list[np.intp],
    others: NDArray[np.intp],
    phone: bool,
    known_s: float | None,
) -> float | None:
    """The shift that best lines up a camera's takes with the `others`. None for a phone that meets none."""
    looks = collection.middle_looks
    same_place = np.array([collection.model.picture.compare(looks[others], looks[take])[0] for take in own])
    middle_s = captured.start_s + captured.length_s / 2
    apart_s = middle_s[own][:, None] - middle_s[others]  # [own, others]
    reach_s = (captured.length_s[own][:, None] + captured.length_s[others]) / 2 + _NEAR_S
    events = Captured(captured.start_s[own], captured.length_s[own], captured.dated[own]).events(_NEAR_S)
    half_hours = np.arange(-_FURTHEST_ZONE_S, _FURTHEST_ZONE_S + 1, HOUR_S // 2).tolist()
    support = {}  # each event gives up to 1 for the time, and 1 more for the place as well
    for shift_s in sorted({*half_hours, known_s or 0}, key=lambda shift_s: (shift_s % HOUR_S, abs(shift_s))):
        near = np.abs(apart_s + shift_s) < reach_s
        met = 1.0 * near.any(axis=1) + (near & same_place).any(axis=1)
        support[shift_s] = float((met / np.bincount(events)[events]).sum().round(6))
    best, second = sorted(support, key=lambda shift_s: -support[shift_s])[:2]
    if phone:
        return best if support[best] else None
    # Any other camera is moved only on evidence that chance would not give.
    enough = support[best] >= (1 if best == known_s else 3)
    return best if enough and support[best] > max(2 * support[0], support[second]) else 0.0


def _place_by_name(paths: list[Path], captured: Captured) -> None:
    """Give each undated take a time, by its name.

    It goes beside its camera's dated takes. If there are none it goes last, with each folder a day apart.
    """
    start_s, length_s = captured.start_s, captured.length_s
    cameras = defaultdict(list)
    by_name = sorted(range(len(paths)), key=lambda number: _natural(paths[number]))
    for number in by_name:
        cameras[paths[number].parent, name_pattern(paths[number])].append(number)
    for own in cameras.values():
        stamps_s = start_s.copy()
        for before, number in pairwise(own):
            # The chapters of one long recording may all bear the time at which it began.
            if np.isnan(stamps_s[number]) or stamps_s[number] == stamps_s[before]:
                start_s[number] = start_s[before] + length_s[before]
        for number, after in reversed(list(pairwise(own))):
            if np.isnan(start_s[number]):
                start_s[number] = start_s[after] - length_s[number]
    captured.dated[:] = ~np.isnan(start_s)
    end_s, folder = np.nanmax(start_s + length_s, initial=0), None
    for number in (number for number in by_name if not captured.dated[number]):
        start_s[number] = end_s + 24 * HOUR_S * (paths[number].parent != folder)
        end_s, folder = start_s[number] + length_s[number], paths[number].parent


def _natural(path: Path) -> tuple[list[int | str], ...]:
    """So that take 2 comes before take 10."""
    return tuple(
        [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", text.casefold())]
        for text in (str(path.parent), path.name)
    )
