"""Where B-roll goes, and which of the plan's visuals goes where. All times are the timeline's frames."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from otio_filmgpt.core.time import Frames, merged, without
from otio_filmgpt.model.folder import Model
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.places import notes
from otio_filmgpt.timeline.soundtrack import Soundtrack

GLIMPSE_S = 1  # less A-roll than this between two cutaways reads as a mistake
TAKEN_IN_S = 2.0  # a subject that is mentioned stays this long, even if its sentence ends or it comes again
_PAUSE_REACH_S = 0.4
_MARKER_NAME = re.compile(r"\bb[- ]?roll\b", re.IGNORECASE)


def marked_ranges(existing: Existing, rate: Fraction) -> list[Frames]:
    """Markers with a length: those named B-roll, or else all of the timeline's own that last a second."""
    lasting = [
        note for note in notes(existing.timeline, existing.folder) if (note.end_s - note.start_s) * rate > 1
    ]
    chosen = [note for note in lasting if _MARKER_NAME.search(note.name)]
    chosen = chosen or [note for note in lasting if not note.on_clip and note.end_s - note.start_s >= 1]
    return [(round(note.start_s * rate), round(note.end_s * rate)) for note in chosen]


def jump_cuts(existing: Existing, model: Model, rate: Fraction) -> list[int]:
    """The cuts that stay on one set-up, or within one take."""
    compare, cuts = model.picture.compare, []
    for (shot, seen), (later, later_seen) in pairwise(existing.shots):
        if later.record_s != shot.end_s or shot.clip is None or later.clip is None:
            continue
        if shot.path == later.path and (shot.path or shot.clip.name == later.clip.name):
            jumps = abs(later.source_s - shot.between(shot.end_s, shot.end_s).source_s) * rate >= Fraction(
                1, 2
            )
        else:
            before, after = seen.looks, later_seen.looks
            jumps = before is not None and after is not None and bool(compare(after[:1], before[-1])[1][0])
        if jumps:
            cuts.append(round(later.record_s * rate))
    return cuts


def blank_ranges(existing: Existing, frames: int, rate: Fraction) -> list[Frames]:
    """Where there is sound or a pause, but no picture."""
    shown = [(round(shot.record_s * rate), round(shot.end_s * rate)) for shot, _ in existing.shots]
    return without([(0, frames)], merged(shown))


def hiding_ranges(
    frames: int, cuts: Sequence[int], others: Sequence[Frames], pace_s: float, rate: Fraction
) -> list[Frames]:
    """A shot's length about each jump cut, joined with the `others`."""
    glimpse = round(GLIMPSE_S * rate)
    reach = max(glimpse, round(pace_s * rate) // 2)
    return _joined([*others, *((cut - reach, cut + reach) for cut in cuts)], frames, glimpse)


def picked_ranges(
    frames: int,
    cuts: Sequence[int],
    blanks: Sequence[Frames],
    visuals: int,
    share: float,
    pace_s: float,
    sound: Soundtrack,
    rate: Fraction,
) -> list[Frames]:
    """Every jump cut and blank, then evenly spread cutaways until `share` of the A-roll is covered."""
    glimpse, pace = round(GLIMPSE_S * rate), round(pace_s * rate)
    ranges = hiding_ranges(frames, cuts, blanks, pace_s, rate)
    wanted = max(round(share * frames), visuals * 3 * glimpse // 2) - sum(
        end - start for start, end in ranges
    )
    if (count := min(max(math.ceil(wanted / (2 * pace)), visuals - len(ranges)), wanted // glimpse)) > 0:
        length, free = wanted // count, without([(0, frames)], ranges)
        counts = [0] * len(free)
        for _ in range(count):  # each goes where it leaves the most A-roll on either side
            left = [
                (end - start - (own + 1) * length) / (own + 2)
                for (start, end), own in zip(free, counts, strict=True)
            ]
            if left:
                counts[int(np.argmax(left))] += 1
        for (start, end), own in zip(free, counts, strict=True):
            apart = max(0, end - start - own * length) // (own + 1)
            firsts = (start + apart + number * (length + apart) for number in range(own))
            ranges += ((first, min(first + length, end)) for first in firsts)
    in_pauses = [
        (_in_a_pause(start, frames, sound, rate), _in_a_pause(end, frames, sound, rate))
        for start, end in _joined(ranges, frames, glimpse)
    ]
    return _joined([*in_pauses, *blanks], frames, glimpse)


def shared_out(ranges: Sequence[Frames], visuals: int, shortest: int) -> list[list[tuple[Frames, int]]]:
    """Each range as pieces, with the number of each piece's visual. Ranges are split if they are too few."""
    parts = [1] * len(ranges)
    while sum(parts) < visuals:
        lengths = [(end - start) // (own + 1) for (start, end), own in zip(ranges, parts, strict=True)]
        if max(lengths) < shortest:
            break
        parts[int(np.argmax(lengths))] += 1
    numbers = iter(number * min(visuals, sum(parts)) // sum(parts) for number in range(sum(parts)))
    return [
        [
            (piece, next(numbers))
            for piece in pairwise(start + (end - start) * n // own for n in range(own + 1))
        ]
        for (start, end), own in zip(ranges, parts, strict=True)
    ]


def _joined(ranges: Sequence[Frames], frames: int, glimpse: int) -> list[Frames]:
    """In order and within the A-roll, with no mere glimpse of it left between them or at its ends."""
    covered = merged([(max(start, 0), min(end, frames)) for start, end in ranges])
    return merged(covered + [span for span in without([(0, frames)], covered) if span[1] - span[0] < glimpse])


def _in_a_pause(frame: int, frames: int, sound: Soundtrack, rate: Fraction) -> int:
    """The nearest frame between words, if one is near."""
    reach = round(_PAUSE_REACH_S * rate) if 0 < frame < frames else 0
    near = frame + np.array(sorted(range(-reach, reach + 1), key=abs))
    return int(near[sound.in_word(near).argmin()])
