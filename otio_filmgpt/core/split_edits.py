"""J- and L-cuts. Only the picture's cut moves, so every word is heard just as it was before."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from otio_filmgpt.core.edit import PICTURE, Clip, Edit, Why
from otio_filmgpt.core.options import option
from otio_filmgpt.core.time import Range, merged, without

REACH_S, BIN_S = 1.0, 0.1
# How many of a sitcom's cuts fall in each tenth of a second, from a second before to a second after a new
# speaker starts, and a voice stops for a while. `python -m benchmarks.quality.split_edits` counts them.
NEAR_START = (
    499,
    569,
    685,
    733,
    829,
    940,
    1169,
    1580,
    2174,
    2071,
    1075,
    410,
    336,
    349,
    403,
    414,
    398,
    373,
    364,
    313,
)
NEAR_STOP = (105, 103, 100, 102, 79, 79, 65, 133, 316, 499, 620, 627, 633, 591, 453, 443, 380, 350, 296, 262)
_LEAST_FRAMES = 2  # one frame looks like a slip
_TINY_S, _FOREVER_S = 1e-6, Fraction(10**9)


def split_edits_option() -> Any:
    return option(True, "Cut picture and sound at different frames around speech, as J- and L-cuts.")


@dataclass(frozen=True)
class Handles:
    """What a recording holds, in its own time."""

    voices_s: Sequence[tuple[float, float]]  # the start and end of each
    spare: Sequence[Range]  # the picture that may be shown: usable, undamaged and within the marks


class _Voice(NamedTuple):
    """On the edit's clock."""

    start_s: float
    end_s: float
    sync: tuple[Path, Fraction]  # which a picture shares if it shows these words being said


def split_edits(
    edit: Edit,
    handles: Mapping[Path, Handles],
    seed: int,
    shortest_s: Fraction = Fraction(1),
    longest_s: Fraction | None = None,
    is_off_screen: Callable[[Clip, Clip], bool] = lambda _speaker, _picture: False,
) -> Edit:
    """With each straight cut near speech moved by an offset drawn from real editors', among the legal ones.

    Lips stay in sync. So a picture never shows words that are not heard. Its neighbour's words run under it
    only if nobody speaks in its recording, or that neighbour's speaker `is_off_screen` in it.
    """
    clips, moved = list(edit.clips), dict[Fraction, Fraction]()
    row = sorted((n for n, clip in enumerate(clips) if clip.track == PICTURE), key=lambda n: clips[n].at_s)
    sounds = [clip.stands_for or clip for clip in clips if clip.track.is_sound and clip.enabled]
    sounds = [clip for clip in sounds if _path(clip) in handles]
    heard = sorted({v for clip in sounds for v in _voices(clip, handles, Range(clip.at_s, clip.end_s))})
    sound_cuts_s = {time_s for clip in sounds for time_s in (clip.at_s, clip.end_s)}

    def room_s(longer: Clip, shorter: Clip, near: Sequence[_Voice]) -> float:
        """How far one picture may run into its neighbour."""
        grows_on = longer.at_s < shorter.at_s
        cut_s = float(longer.end_s if grows_on else longer.at_s)
        shift_s, is_silent = longer.at_s - longer.source.start_s, not handles[_path(longer)].voices_s
        barred = without([(-_FOREVER_S, _FOREVER_S)], merged(handles[_path(longer)].spare))
        barred += [
            _touched(clips[n]) for n in row if _path(clips[n]) == _path(longer) and clips[n] is not longer
        ]
        spans: list[tuple[Any, Any]] = [(start_s + shift_s, end_s + shift_s) for start_s, end_s in barred]
        spans += [voice[:2] for voice in _voices(longer, handles, Range(shorter.at_s, shorter.end_s))]
        ahead_s = _sync(shorter)[1]
        unseen = _sync(shorter) if is_off_screen(shorter, longer) else None
        spans += [voice[:2] for voice in near if not is_silent and voice.sync != unseen]
        spans += [(a - ahead_s, b - ahead_s) for _, (a, b), *_ in shorter.markers]
        rooms_s = [
            a - cut_s if grows_on else cut_s - b
            for a, b in spans
            if (b - cut_s if grows_on else cut_s - a) > _TINY_S
        ]
        rooms_s += [
            shorter.source.duration_s - shortest_s,
            (longest_s or _FOREVER_S) - longer.source.duration_s,
        ]
        return 0.0 if shorter.why and shorter.why.must else max(float(min(rooms_s)), 0.0) + _TINY_S

    for place, (one, other) in enumerate(pairwise(row)):
        before, after, cut_s = clips[one], clips[other], clips[other].at_s
        if cut_s not in sound_cuts_s or not _can_split(before, after, handles):
            continue
        near = [v for v in heard if v.start_s < float(cut_s) + REACH_S and v.end_s > float(cut_s) - REACH_S]
        earliest_s, latest_s = -room_s(after, before, near), room_s(before, after, near)
        counts = {
            shift_s: count
            for shift_s, count in _offsets(cut_s, near, edit.rate)
            if earliest_s <= shift_s <= latest_s and _on_frames(before, after, shift_s, edit.rate)
        }
        chances = np.divide(list(counts.values()), sum(counts.values()) or 1)
        if counts and (
            shift_s := list(counts)[np.random.default_rng([seed, place]).choice(len(counts), p=chances)]
        ):
            moved[cut_s] = cut_s + shift_s
            first_s, last_s = sorted((cut_s, cut_s + shift_s))
            why = replace(
                after.why or Why(),
                split_frames=int(shift_s * edit.rate),
                split_over_words=any(v.start_s < last_s and v.end_s > first_s for v in near),
            )
            clips[one] = replace(before, source=before.source._replace(end_s=before.source.end_s + shift_s))
            source = after.source._replace(start_s=after.source.start_s + shift_s)
            clips[other] = replace(after, source=source, at_s=cut_s + shift_s, why=why)
    markers = (marker._replace(range=_carried(marker.range, moved)) for marker in edit.markers)
    return replace(edit, clips=tuple(clips), markers=tuple(markers))


def _path(clip: Clip) -> Path:
    return clip.recording.file.path


def _sync(clip: Clip) -> tuple[Path, Fraction]:
    return _path(clip), clip.source.start_s - clip.at_s


def _voices(clip: Clip, handles: Mapping[Path, Handles], over: Range) -> Iterator[_Voice]:
    """Those that the clip's recording holds over this range of the edit, if it played on that far."""
    sync = _sync(clip)
    first_s, last_s, ahead_s = map(float, (*over, sync[1]))
    for start_s, end_s in handles[_path(clip)].voices_s:
        if start_s - ahead_s < last_s and end_s - ahead_s > first_s:
            yield _Voice(max(start_s - ahead_s, first_s), min(end_s - ahead_s, last_s), sync)


def _touched(clip: Clip) -> Range:
    """A clip at another rate than the timeline's may end within a frame of its file."""
    info = clip.recording.picture
    return Range.of(*clip.source.frames(info.rate), info.rate) if info else clip.source


def _can_split(before: Clip, after: Clip, handles: Mapping[Path, Handles]) -> bool:
    """A jump cut within one take gains nothing by moving."""
    return (
        before.end_s == after.at_s
        and _path(before) != _path(after)
        and all(clip.enabled and clip.speed == 1 and _path(clip) in handles for clip in (before, after))
    )


def _offsets(cut_s: Fraction, near: Sequence[_Voice], rate: Fraction) -> Iterator[tuple[Fraction, int]]:
    """Each shift of the cut, with how often editors cut there: by the coming voice, or else by the last."""
    if coming := [voice.start_s for voice in near if voice.end_s > cut_s + _TINY_S]:
        voice_s, counts = coming[0], NEAR_START
    elif near:
        voice_s, counts = near[-1].end_s, NEAR_STOP
    else:
        return
    reach = math.floor(REACH_S * rate)
    for frames in range(-reach, reach + 1):
        column = math.floor((float(cut_s + frames / rate) - voice_s + REACH_S) / BIN_S)
        if 0 <= column < len(counts) and not 0 < abs(frames) < _LEAST_FRAMES:
            yield frames / rate, counts[column]


def _on_frames(before: Clip, after: Clip, shift_s: Fraction, rate: Fraction) -> bool:
    """A clip starts on a frame of its file, and Resolve cannot end a slow one within a frame."""
    first, second = (
        clip.recording.picture.rate if clip.recording.picture else rate for clip in (before, after)
    )
    return (shift_s * second).denominator == 1 and (first >= rate or (shift_s * first).denominator == 1)


def _carried(span: Range, moved: Mapping[Fraction, Fraction]) -> Range:
    """A marker on a cut goes with it."""
    start_s = moved.get(span.start_s, span.start_s)
    return Range(
        start_s, moved.get(span.end_s, span.end_s if span.duration_s > REACH_S else start_s + span.duration_s)
    )
