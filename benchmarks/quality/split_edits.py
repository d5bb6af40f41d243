"""Where editors cut around a voice, and where ours do: `python -m benchmarks.quality.split_edits DATA`.

It counts the tables of `core/split_edits.py` on seasons 1 to 5 of the sitcom, and checks them on season 6.
"""

import csv
import lzma
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import click
import numpy as np

from otio_filmgpt.core.edit import PICTURE, Clip, Edit, with_camera_sound
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.split_edits import BIN_S, REACH_S, Handles, split_edits
from otio_filmgpt.core.time import Range
from otio_filmgpt.media.probe import probe
from tests.support.footage import make_take

_RATE, _HEAD_S, _TAIL_S, _LONG_PAUSE_S = Fraction(25), 0.16, 0.24, 2.0


def episodes(data: Path, seasons: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each one's words, as rows of start, end and speaker, and the times of its cuts."""

    def table(name: str, columns: int) -> dict[str, np.ndarray]:
        with lzma.open(data / f"conversations/sitcom/{name}.tsv.xz", "rt", newline="") as file:
            _, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        named = groupby((row for row in rows if row[0][2] in seasons), itemgetter(0))
        return {name: np.array([row[1 : 1 + columns] for row in own], float) for name, own in named}

    words = table("words", 3)
    return ((words[name], shots[1:, 0]) for name, shots in table("shots", 1).items() if name in words)


def offsets_s(data: Path, seasons: str) -> tuple[np.ndarray, np.ndarray]:
    """Of the nearest cut, if near: from each new speaker's start, and each stop before a long pause."""
    found: tuple[list, list] = [], []
    for words, cuts_s in episodes(data, seasons):
        one, other = words[:-1], words[1:]
        changes = (one[:, 2] != other[:, 2]) & (one[:, 2] * other[:, 2] > 0)
        for own, times_s in zip(
            found, (other[changes, 0], one[other[:, 0] - one[:, 1] > _LONG_PAUSE_S, 1]), strict=True
        ):
            nearest_s = cuts_s[np.abs(cuts_s - times_s[:, None]).argmin(axis=1)] - times_s
            own += nearest_s[np.abs(nearest_s) < REACH_S].tolist()
    return np.array(found[0]), np.array(found[1])


def tables(data: Path) -> list[tuple[int, ...]]:
    edges_s = np.linspace(-REACH_S, REACH_S, round(2 * REACH_S / BIN_S) + 1)
    return [tuple(np.histogram(own, edges_s)[0].tolist()) for own in offsets_s(data, "12345")]


def ours_s(count: int, off_screen: bool) -> np.ndarray:
    """Our offsets from each voice, in a row of 3 s lines from different takes, with silent handles."""
    length_s, clips, handles = 3 + Fraction(str(_HEAD_S)) + Fraction(str(_TAIL_S)), [], {}
    with tempfile.TemporaryDirectory() as folder:
        take = probe(make_take(Path(folder, "take.mp4"), 8, _RATE, sound=1))
    for number in range(count + 1):
        info = replace(take, path=Path(f"{number}.mp4"))
        clips.append(Clip(Recording(info), Range(Fraction(2), 2 + length_s), number * length_s))
        handles[info.path] = Handles([(2 + _HEAD_S, 5 + _HEAD_S)], [Range(Fraction(0), info.duration_s)])
    edit = with_camera_sound(Edit(_RATE, tuple(clips)))
    split = split_edits(edit, handles, 0, is_off_screen=lambda *_: off_screen)
    starts_s = np.array([float(clip.at_s) for clip in split.clips if clip.track == PICTURE])
    return (starts_s - np.arange(count + 1) * float(length_s) - _HEAD_S)[1:]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    for name, counts in zip(("NEAR_START", "NEAR_STOP"), tables(data), strict=True):
        print(f"{name} = {counts}  # {sum(counts)} cuts")
    real_s, shares = offsets_s(data, "6")[0], np.linspace(0.005, 0.995, 100)
    rows = {
        "season 6": real_s,
        "ours, between singles": ours_s(500, True),
        "ours, where a speaker may be in both pictures": ours_s(500, False),
        "straight cuts": np.array([-_HEAD_S]),
    }
    for name, own_s in rows.items():
        apart_s = np.abs(np.quantile(own_s, shares) - np.quantile(real_s, shares)).mean()
        print(
            f"{name} ({len(own_s)}): median {np.median(own_s):+.2f} s, {(own_s > 0).mean():.0%} after it, "
            f"earth mover's distance from season 6 {apart_s:.2f} s"
        )


if __name__ == "__main__":
    main()
