"""Shot tables as reels: AdA's labelled shots, studyforrest's locations and the Hollywood shot lengths."""

import csv
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.model.profile import Profile
from otio_filmgpt_export.corpus.reel import BAND_SHOTS, Reel

_GAP_S = 1.0  # many films are labelled only in some scenes
_LONGEST_SHOT_S = 3 * 3600
_SIZES = {
    "extreme closeup": "extreme close-up",
    "closeup": "close-up",
    "shoulder closeup": "shoulder close-up",
    "medium closeup": "medium close-up",
    "medium shot": "medium",
    "medium long shot": "medium long",
    "long shot": "long",
    "extreme long shot": "extreme long",
    "neither": "no size",
}
_CONTENTS = {
    "person": "person",
    "group": "group",
    "mass": "group",
    "object": "object",
    "animal": "object",
    "location": "place",
    "writing": "graphics",
    "graphics": "graphics",
}
_MOVES = {
    "left": "pan",
    "right": "pan",
    "up": "tilt",
    "down": "tilt",
    "forward": "push in",
    "back": "pull out",
}
_MOTIONS = {"0": "still", "1": "slight", "2": "moderate", "3": "strong"}


@dataclass(frozen=True)
class TableShot:
    start_s: float
    length_s: float
    labels: dict[str, list[str]]  # feature: the values that it passes through; absent if unknown
    place: Hashable = None
    setup: Hashable = None
    scene: Hashable = None


def read_table(path: Path, profile: Profile) -> list[Reel]:
    """Read a table of any of the three kinds, told apart by its header."""
    if profile.picture.tokenizer != "compact":
        raise FilmGPTError(f"{path}: shot tables hold no pictures, so only the compact profile can use them")
    try:
        return _table_reels(path, profile)
    except (ValueError, KeyError, TypeError, csv.Error) as error:
        raise FilmGPTError(f"{path} is not a shot table or a table of shot lengths: {error}") from error


def _table_reels(path: Path, profile: Profile) -> list[Reel]:
    rows = _rows(path)
    columns = rows[0].keys() if rows else ()
    if "FieldSize" in columns:
        return list(_ada_reels(rows, path.with_name("dialogue_spans.tsv"), profile))
    if "locale" in columns:
        return [_reel("Forrest Gump", [_forrest_shot(row) for row in rows], None, profile)]
    lengths_s = {
        film: [float(row[film]) for row in rows if row[film] not in ("", "NA", None)] for film in columns
    }
    return [
        _reel(film, [TableShot(0, s, {}) for s in shots], None, profile)
        for film, shots in lengths_s.items()
        if shots
    ]


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ","))


def _span_s(row: dict[str, str]) -> tuple[float, float]:
    return int(row["start_ms"]) / 1000, int(row["end_ms"]) / 1000


def _ada_reels(rows: list[dict[str, str]], dialogue: Path, profile: Profile) -> Iterator[Reel]:
    spoken = _rows(dialogue) if dialogue.exists() else []
    for film, film_rows in groupby(rows, lambda row: row["film"]):
        speech_s = np.array([_span_s(row) for row in spoken if row["film"] == film]).reshape(-1, 2)
        runs: list[list[TableShot]] = []
        for shot in map(_ada_shot, film_rows):
            last = runs[-1][-1] if runs else None
            if (
                not last
                or shot.start_s - last.start_s - last.length_s > _GAP_S
                or bool(shot.labels) != bool(last.labels)
            ):
                runs.append([])
            runs[-1].append(shot)
        # Dialogue was timed only where the shots were labelled.
        yield from (
            _reel(film, run, speech_s if run[0].labels else None, profile) for run in runs if len(run) >= 3
        )


def _ada_shot(row: dict[str, str]) -> TableShot:
    start_s, end_s = _span_s(row)
    if not row["FieldSize"]:
        return TableShot(start_s, end_s - start_s, {})

    def phases(column: str, names: dict[str, str]) -> list[str]:
        """[TO] parts a shot in time. Of several labels at once, the first is taken."""
        firsts = (part.strip(" ,").split(",")[0].strip() for part in row[column].split("[TO]"))
        return [names[label] for label in firsts if label in names]

    setting = row["Setting"]
    labels = {
        "size": phases("FieldSize", _SIZES),
        "content": phases("ImageContent", _CONTENTS),
        "camera": phases("CameraMovementDirection", _MOVES)
        or ["loose" if row["CameraMovementDirection"] else "static"],
        "motion": phases("ImageIntrinsicMovement", _MOTIONS),
        "light": _light(setting.startswith("exterior"), "night" in setting) if setting else [],
    }
    # A setting with no name, such as "exterior,day,urban", is one place only within a scene. So is no
    # setting at all: that is how titles, charts and inserts are labelled, and they look like nowhere else.
    named = re.search(r"\((.+)\)", setting)
    place = named[1] if named else (setting, row["Scene"])
    # No table names set-ups. Shots of one place that agree in size, angle and content stand in for them.
    setup = (place, row["FieldSize"], row["CameraAngle"], row["ImageContent"])
    return TableShot(start_s, end_s - start_s, labels, place, setup, row["Scene"])


def _forrest_shot(row: dict[str, str]) -> TableShot:
    labels = {"light": _light(row["int_or_ext"] == "ext", row["time_of_day"] == "night")}
    return TableShot(float(row["onset"]), float(row["duration"]), labels, row["locale"], None, row["setting"])


def _light(outside: bool, night: bool) -> list[str]:
    return ["interior" if not outside else "night" if night else "daylight"]


def _reel(film: str, shots: list[TableShot], speech_s: NDArray | None, profile: Profile) -> Reel:
    rate_hz, features = profile.picture.rate_hz, profile.layout.features
    if not all(0 <= shot.length_s <= _LONGEST_SHOT_S for shot in shots):
        raise ValueError(f"a shot of {film} does not last between 0 and {_LONGEST_SHOT_S} seconds")
    lengths = np.maximum(1, np.rint([shot.length_s * rate_hz for shot in shots])).astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    codes = np.full((starts[-1], len(features)), UNKNOWN, np.int16)
    for shot, start, length in zip(shots, starts, lengths, strict=False):
        for name, values in shot.labels.items():
            names = features[name]
            if values and isinstance(names, list):
                phases = np.array([names.index(value) for value in values])
                codes[start : start + length, list(features).index(name)] = phases[
                    np.arange(length) * len(phases) // length
                ]
    sound = np.zeros((0, profile.sound.width), np.float32)
    if speech_s is not None:
        times_s = np.concatenate(
            [s.start_s + (np.arange(n) + 0.5) / rate_hz for s, n in zip(shots, lengths, strict=True)]
        )
        begun, ended = (np.searchsorted(np.sort(edge), times_s) for edge in speech_s.T)
        if (begun > ended).any():
            # The compact sound's columns: present, speech, average loudness, no onsets.
            sound = np.zeros((len(times_s), profile.sound.width), np.float32)
            sound[:, 0], sound[:, 1] = 1, begun > ended
    views = np.column_stack([_numbered([s.place for s in shots]), _numbered([s.setup for s in shots])])
    related = np.stack([_band(ids) for ids in views.T], axis=-1)
    scenes = [
        i for i, shot in enumerate(shots) if shot.scene and (i == 0 or shot.scene != shots[i - 1].scene)
    ]
    return Reel(film, codes, starts, sound, related, np.array(scenes, np.int64), views)


def _numbered(names: Sequence[Hashable]) -> NDArray[np.int64]:
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))} | {None: UNKNOWN}
    return np.array([numbers[name] for name in names], np.int64)


def _band(ids: NDArray[np.int64]) -> NDArray[np.int8]:
    """[shots, BAND_SHOTS]: whether each id equals the one 1, 2, ... shots before."""
    band = np.zeros((len(ids), BAND_SHOTS), np.int8)
    for lag in range(1, min(BAND_SHOTS + 1, len(ids))):
        band[lag:, lag - 1] = np.where(
            np.minimum(ids[lag:], ids[:-lag]) == UNKNOWN, UNKNOWN, ids[lag:] == ids[:-lag]
        )
    return band
