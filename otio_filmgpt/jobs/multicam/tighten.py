"""Taking the dead air out of every track at once. Frames are those of the event, before any is taken."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.edit import JUMP_CUT, Clip, Edit, Why
from otio_filmgpt.core.time import Frames, Range, within, without
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.soundscape import Soundscape, smoothed
from otio_filmgpt.jobs.multicam.switching import Switch
from otio_filmgpt.jobs.multicam.values import Pin

_LONGEST_PAUSE_S = 1.0
_TAIL_S, _HEAD_S = 0.3, 0.2  # what is left of a pause. A word dies away more slowly than it starts
_LEAST_RANGE_DB = 10  # with less between the room and the voices, a level tells nothing
_COVER_S = 1.5  # another camera's time on screen, to hide a join
# What it costs, in seconds of the wide camera where another was chosen.
_LISTENER_COST, _JUMP_CUT_COST, _FAULTY_COST = 3.0, 12.0, 1e4


def dead_air(event: Event, sound: Soundscape, pins: Sequence[Pin], shortest: int) -> list[Frames]:
    """Long pauses, less room to breathe. Music, laughter, applause and pinned ranges are not dead.

    What lies between two of them lasts at least `shortest`, as do the opening and the close.
    """
    in_word, level_db = (
        sound.by_source(lambda heard: heard.in_word),
        sound.by_source(lambda heard: heard.level_db),
    )
    if not np.nansum(in_word):
        return []
    live = (in_word > 0).any(axis=0) | sound.has_beat | np.isnan(level_db).all(axis=0)
    for own_db in level_db:
        room_db, voice_db = np.nanpercentile(own_db, [5, 98])
        loud = own_db > room_db + max((voice_db - room_db) / 2, _LEAST_RANGE_DB)
        live |= smoothed(loud, 3) > 0.5  # a murmured syllable counts, but not a click
    for pin in pins:
        live[round(pin.start_s * TICK_HZ) : round(pin.end_s * TICK_HZ)] = True
    dead: list[Frames] = []
    for first, last in (run for run in runs(~live) if run[1] - run[0] > _LONGEST_PAUSE_S * TICK_HZ):
        start = max(
            math.ceil((first / TICK_HZ + _TAIL_S) * event.rate), (dead[-1][1] if dead else 0) + shortest
        )
        end = min(math.floor((last / TICK_HZ - _HEAD_S) * event.rate), event.frames - shortest)
        if end - start >= _HEAD_S * event.rate:
            dead.append((start, end))
    return dead


def rejoined(
    event: Event,
    switches: Sequence[Switch],
    dead: Sequence[Frames],
    allowed: NDArray[np.bool_],
    wide: int | None,
    shortest: int,
) -> list[Switch]:
    """The fewest changes that leave no sliver of a shot beside a join, and no camera on both sides of one."""
    number_at, cameras = np.full(event.frames, -1), np.arange(len(allowed))
    for number, each in enumerate(switches):
        number_at[each.first : each.end] = number
    shown = np.array([*(each.camera for each in switches), -1])[number_at]
    kept, cover = without([(0, event.frames)], dead), max(shortest, round(_COVER_S * event.rate))
    pieces = [piece for span in kept for piece in _pieces(span, shown, allowed, shortest, cover)]
    joins, totals, steps = {start for start, _ in kept[1:]}, np.zeros(len(cameras)), []
    for start, end in pieces:  # Viterbi, over the camera of each piece
        changed = (shown[start:end] != cameras[:, None]).sum(axis=1) * np.where(
            cameras == wide, 1, _LISTENER_COST
        )
        cost = (changed + _FAULTY_COST * (~allowed[:, start:end]).sum(axis=1)) / float(event.rate)
        through = totals + _JUMP_CUT_COST * (start in joins) * np.eye(
            len(cameras)
        )  # [camera, the one before]
        steps.append(through.argmin(axis=1))
        totals = through.min(axis=1) + cost
    chosen = [int(totals.argmin())]
    for step in steps[:0:-1]:
        chosen.append(int(step[chosen[-1]]))
    made: list[Switch] = []
    for camera, (start, end) in zip(chosen[::-1], pieces, strict=True):
        stays = bool(made) and made[-1].camera == camera
        if stays and made[-1].end == start:
            made[-1] = replace(made[-1], end=end)
        elif (shown[start:end] >= 0).any():
            own = number_at[start:end][shown[start:end] == camera]
            why = switches[own[0]].why if len(own) else Why(says="hides a join, where dead air was taken out")
            jumps = stays and start in joins
            made.append(Switch(camera, start, end, replace(why, faults=why.faults + (JUMP_CUT,) * jumps)))
    return made


def tightened(edit: Edit, dead: Sequence[Frames], frames: int) -> Edit:
    """Without these ranges of an edit `frames` long, on any track, and with a line that says what went."""
    gone = [Range.of(*span, edit.rate) for span in dead]
    kept = without([Range.of(0, frames, edit.rate)], gone)

    def moved(at_s: Fraction) -> Fraction:
        return at_s - sum(min(at_s, end_s) - start_s for start_s, end_s in gone if start_s < at_s)

    def parts(clip: Clip) -> Iterator[Clip]:
        file_rate = clip.recording.picture.rate if clip.recording.picture else edit.rate
        for start_s, end_s in within([(clip.at_s, clip.end_s)], kept):
            length_s = (end_s - start_s) * clip.speed
            first = round((clip.source.start_s + (start_s - clip.at_s) * clip.speed) * file_rate)
            from_s = min(first, math.floor((clip.source.end_s - length_s) * file_rate)) / file_rate
            yield replace(clip, source=Range(from_s, from_s + length_s), at_s=moved(start_s))

    gone_s, whole_s = float(sum(each.duration_s for each in gone)), float(frames / edit.rate)
    line = f"took out {gone_s:.1f} s of dead air in {len(gone)} place{'s' * (len(gone) != 1)}"
    jumps = sum(bool(clip.why and JUMP_CUT in clip.why.faults) for clip in edit.clips)
    line += f", leaving {whole_s - gone_s:.1f} s of {whole_s:.1f} s"
    line += f". No other camera could hide {jumps} of the joins" * bool(jumps)
    summary = edit.facts.get("summary")
    facts = {
        "summary": [*(summary if isinstance(summary, list) else []), line],
        "dead_air_s": [[round(float(time_s), 3) for time_s in each] for each in gone],
    }
    return replace(
        edit,
        clips=tuple(part for clip in edit.clips for part in parts(clip)),
        markers=tuple(marker._replace(range=Range(*map(moved, marker.range))) for marker in edit.markers),
        facts={**edit.facts, **facts},
    )


def _pieces(
    span: Frames, shown: NDArray[np.int64], allowed: NDArray[np.bool_], shortest: int, cover: int
) -> Iterator[Frames]:
    """A stretch that stays, parted where the camera changes or might."""
    start, end = span
    cuts = [
        at
        for at in (start + 1 + np.flatnonzero(np.diff(shown[start:end]))).tolist()
        if min(shown[at - 1], shown[at]) < 0  # no camera was recording
        or not (
            (at - start < shortest and allowed[shown[at], start:at].all())
            or (end - at < shortest and allowed[shown[at - 1], at:end].all())
        )
    ]
    for at in (start + cover, end - cover):
        if start < at < end and all(abs(at - other) >= shortest for other in (start, end, *cuts)):
            cuts.append(at)
    return pairwise([start, *sorted(cuts), end])
