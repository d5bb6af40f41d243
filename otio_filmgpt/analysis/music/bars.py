"""Counting beats into bars. A bar tends to start where the chord and the bass change, and on the kick."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.music.spectrum import FRAME_HZ, bands_db, means_between

LONGEST_BEAT_S = 1.5
WEIGHTS = Path(__file__).with_name("downbeats.json")
# The pulse that was found may be an off-beat, straight or swung, and half or twice the written beat.
# So a bar may start on any twelfth of it, and last any of these numbers of twelfths.
_PARTS = 12
_BAR_PARTS = np.array([18, 24, 36, 48, 72, 96])
# Small costs by twelfth keep a bar line exactly on the pulse, or on a plain fraction of it.
_ASTRAY_COST = np.array([0, 6, 4, 3, 3, 6, 2, 6, 3, 3, 4, 6]) / 8
_USUAL_BAR_S = np.where(_BAR_PARTS % 9, 2.2, 1.3)  # in four, and in three
_BAR_COST = 0.3  # for each beat, by the square of the octaves from the usual bar
_BAR_GAIN = 1.5  # fitted odds hold the rarity of downbeats, which the count already accounts for
_RECOUNT_COST = 12.0
_AROUND = 8 * _PARTS  # on each side, against which a cue is judged


@dataclass(frozen=True)
class Bars:
    beats_s: NDArray[np.float64]
    place: NDArray[np.float64]  # [beats]: how far into its bar each is, from 0 to below 1

    @property
    def downbeats_s(self) -> NDArray[np.float64]:
        return self.beats_s[self.place == 0]


def find_bars(beats_s: NDArray[np.float64], notes: NDArray[np.float32]) -> Bars:
    """Each unbroken run of beats is counted by itself."""
    times_s, places = [np.zeros(0)], [np.zeros(0)]
    for grid_s in grids(beats_s):
        log_odds = downbeat_cues(grid_s, notes) @ _weights() - np.resize(_ASTRAY_COST, len(grid_s))
        count, length = _count(log_odds, np.gradient(grid_s))
        times_s.append(grid_s[is_beat := count % np.gcd(length, _PARTS) == 0])
        places.append((count / length)[is_beat])
    return Bars(np.concatenate(times_s), np.concatenate(places))


def grids(beats_s: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """For each unbroken run of beats, the time of every twelfth."""
    runs = np.split(beats_s, np.flatnonzero(np.diff(beats_s) > LONGEST_BEAT_S) + 1)
    return [
        np.interp(np.arange(_PARTS * (len(run) - 1) + 1) / _PARTS, np.arange(len(run)), run)
        for run in runs
        if len(run) > 1
    ]


def downbeat_cues(grid_s: NDArray[np.float64], notes: NDArray[np.float32]) -> NDArray[np.float64]:
    """[twelfths, cues]."""
    frames, number = grid_s * FRAME_HZ, np.arange(len(grid_s))
    beat, levels_db = _PARTS * np.gradient(frames), bands_db(notes)
    octaves = np.sqrt(notes).reshape(len(notes), -1, 12)
    # Drums raise every semitone alike, so only what stands above the octave's middle value counts as pitch.
    pitched = (octaves - np.median(octaves, axis=2, keepdims=True)).clip(0)

    def sides(values: NDArray[np.floating], span: NDArray[np.float64] | float) -> list[NDArray[np.float64]]:
        return [means_between(values, start, start + span) for start in (frames - span, frames)]

    def unlike(values: NDArray[np.floating], beats: int) -> NDArray[np.float64]:
        before, after = (
            x / (np.linalg.norm(x, axis=1, keepdims=True) + 1e-9) for x in sides(values, beats * beat)
        )
        return np.linalg.norm(after - before, axis=1)

    def rise(values: NDArray[np.floating], span: NDArray[np.float64] | float) -> NDArray[np.float64]:
        before, after = sides(values.reshape(len(notes), -1), span)
        return (after - before).clip(0).sum(axis=1)

    pitches = (
        pitched[:, :2].sum(axis=1),
        pitched[:, 1:5].sum(axis=1),
        pitched[:, 2:5].reshape(len(notes), -1),
    )
    cues = [unlike(values, beats) for values in pitches for beats in (1, 2, 4)]
    cues += [np.linalg.norm(np.subtract(*sides(levels_db, beats * beat)), axis=1) for beats in (2, 4)]
    for register in (slice(0, 1), slice(1, 3), slice(3, 5), slice(5, 7)):
        cues += [rise(pitched[:, register], 3), rise(pitched[:, register], beat)]
        cues += [
            rise((octaves - pitched)[:, register], 3),
            sides(levels_db[:, register], beat / 2)[1].mean(1),
        ]
    own = np.column_stack(cues)
    around = np.add.outer([-_AROUND, _AROUND + 1.0], number)
    own -= means_between(own, *around)
    own /= np.sqrt(means_between(own**2, *around) + 1e-12)
    # A snare on each side says as much as the beat itself. It is half a second away, whatever the pulse.
    away = np.where(np.median(beat) > 0.62 * FRAME_HZ, _PARTS // 2, _PARTS)
    beside = own[(number - away).clip(0)] + own[(number + away).clip(max=len(own) - 1)]
    return np.column_stack([own, beside, np.ones(len(own))])


@cache
def _weights() -> NDArray[np.float64]:
    return np.array(json.loads(WEIGHTS.read_text(encoding="utf-8")))


def _count(
    log_odds: NDArray[np.float64], part_s: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each twelfth's number in its bar, and that bar's length, on the likeliest path."""
    length = _BAR_PARTS.repeat(_BAR_PARTS)
    count, states = np.concatenate([np.arange(each) for each in _BAR_PARTS]), np.arange(len(length))
    before = np.where(count == 0, states + length - 1, states - 1)
    rewards = (log_odds[:, None] + _BAR_GAIN) * (count == 0)
    rewards -= _BAR_COST / _PARTS * np.log2(part_s[:, None] * length / _USUAL_BAR_S.repeat(_BAR_PARTS)) ** 2
    total, came_from = np.zeros(len(states)), []
    for reward in rewards:
        recounted = total.max() - _RECOUNT_COST
        came_from.append(np.where(total[before] >= recounted, before, total.argmax()))
        total = np.maximum(total[before], recounted) + reward
    path = [int(total.argmax())]
    for sources in came_from[:0:-1]:
        path.append(sources[path[-1]])
    return count[path[::-1]], length[path[::-1]]
