"""Where each line of a script was said, and which reading of it is the best."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from otio_filmgpt.analysis.text.retakes import stumbles
from otio_filmgpt.analysis.text.script import Line
from otio_filmgpt.analysis.text.speech import Speech, overlap

CLOSE = 0.85  # a reading that shares fewer of its letters with the line may be another sentence
_EXACT, _END_LETTERS = 0.93, 10
_SHORT_LETTERS = 16  # so short a line may be said anywhere, and is known by its neighbours
_REACH_WORDS = 6  # how far from the line's own length a reading's ends are looked for
_NO_PAUSE, _MID_SENTENCE = 5, 3  # what such an end costs, in letters that differ
_BESIDE, _BETWEEN = 0.62, 0.55  # the match that will do next to one neighbouring line, and between both
_RUNS_ON = 4.0  # the worth of not cutting into running speech, which is more than that of a later reading
_GARBLED = 0.7  # words that were heard with less probability may be nothing like what was said


@dataclass(frozen=True)
class Reading:
    stretch: range
    match: float  # the share of letters that it has in common with the line
    faults: float  # for stopping short, stumbling and straying from the line; 0 is flawless


def in_said_parts(lines: Sequence[Line], speech: Speech) -> Iterator[Line]:
    """A line whose halves were said apart is two: words were deleted from its middle, or it was picked up."""
    everything = speech.letters(range(len(speech)))

    def match(words: Sequence[str]) -> float:
        said = speech.letters_of(" ".join(words))
        readings = _anywhere(said, speech) if len(said) >= _SHORT_LETTERS else []
        return max((each.match for each in readings), default=0)

    for line in (part for whole in lines for part in _unwrapped(whole, speech, everything)):
        words, said = line.text.split(), speech.letters_of(line.text)
        has_both_ends = said[:_END_LETTERS] in everything and said[-_END_LETTERS:] in everything
        if has_both_ends and said not in everything and len(words) > 1 and match(words) < CLOSE:
            worst, at = max((min(match(words[:at]), match(words[at:])), at) for at in range(1, len(words)))
            if worst >= _EXACT:
                yield from (replace(line, text=" ".join(half)) for half in (words[:at], words[at:]))
                continue
        yield line


def _unwrapped(line: Line, speech: Speech, everything: str) -> list[Line]:
    """A transcript's row may have no full stop, and was then taken to run on into the row below it."""
    if line.speaker or len(line.rows) < 2 or speech.letters_of(line.text) in everything:
        return [line]
    found = [_anywhere(speech.letters_of(row), speech) for row in line.rows]
    texts = [line.rows[0]]
    for (above, ends), (row, starts) in pairwise(zip(line.rows, found, strict=True)):
        edges = [each.stretch.stop for each in ends if row[0].isupper() or is_copied(above, each, speech)]
        edges += [each.stretch.start for each in starts if row[0].isupper() or is_copied(row, each, speech)]
        texts[-1:] = [texts[-1], row] if any(map(speech.pauses_at, edges)) else [f"{texts[-1]} {row}"]
    return [replace(line, text=text) for text in texts]


def is_copied(text: str, reading: Reading, speech: Speech) -> bool:
    """Whether the text is the transcript's, down to its capitals and stops. It may have more fillers."""
    return reading.match == 1 and speech.text(reading.stretch).replace(" ", "") in text.replace(" ", "")


def find_readings(lines: Sequence[Line], speech: Speech, spare: Container[int]) -> list[list[Reading]]:
    """Every reading of each line, in the order that they were said. `spare` words were not meant to stay."""
    wanted = [speech.letters_of(line.text) for line in lines]
    search = cache(lambda line: _anywhere(line, speech))
    found = _settled([search(line) for line in wanted])
    counts = Counter(wanted)
    meant = [0, *accumulate(at not in spare for at in range(len(speech)))]  # how many come before each word
    for number, line in enumerate(wanted):
        before, after = found[number - 1] if number else [], found[number + 1] if found[number + 1 :] else []
        placed = [
            each
            for each in _beside(line, speech, before, after, found)
            # What lies between two lines is often a false start of the second.
            if each.match >= _BETWEEN or not all(at in spare for at in each.stretch)
        ]
        found[number] = sorted([*found[number], *placed], key=lambda reading: reading.stretch.start)
    uses = Counter(at for own in found for each in own for at in each.stretch)
    is_mostly_said = 2 * sum(map(bool, found)) >= len(found)
    for number, (line, own) in enumerate(zip(wanted, found, strict=True)):
        if len(wanted) > 1 and (len(line) < _SHORT_LETTERS or counts[line] > 1):
            # With no neighbour to go by, it must be there to the letter, and be no part of another line.
            found[number] = _in_context(number, found, meant) or [
                each
                for each in own
                if is_mostly_said
                and is_copied(lines[number].text, each, speech)
                and uses[each.stretch.start] <= counts[line]
            ]
    return found


def best_readings(
    found: Sequence[Sequence[Reading]], speech: Speech, loyalty: float = 0
) -> list[Reading | None]:
    """The last whole and fluent reading of each line. `loyalty` is the cost of going to another take."""
    numbers = [number for number, readings in enumerate(found) if readings]
    totals, previous, ways = np.zeros(1), [range(0)], []
    for number in numbers:
        readings = found[number]
        steps = (
            np.array([[_join(speech, a, b.stretch, loyalty) for a in previous] for b in readings]) + totals
        )
        ways.append(steps.argmax(axis=1))
        # Two points for being the last outweigh a misheard word or two, and not a stumble.
        lateness = 2 * np.arange(len(readings)) / max(len(readings) - 1, 1)
        totals = steps.max(axis=1) + lateness - [reading.faults for reading in readings]
        previous = [reading.stretch for reading in readings]
    best: list[Reading | None] = [None] * len(found)
    choice = int(totals.argmax())
    for number, way in zip(numbers[::-1], ways[::-1], strict=True):
        best[number], choice = found[number][choice], int(way[choice])
    return best


def _join(speech: Speech, before: range, after: range, loyalty: float) -> float:
    if overlap(before, after):
        return -30.0
    if not before or speech.take_of[before.start] != speech.take_of[after.start]:
        return -loyalty
    if before.stop == after.start and not speech.pauses_at(after.start):
        return _RUNS_ON
    return math.exp((before.stop - after.start) / 60) if before.stop <= after.start else -loyalty


def _anywhere(line: str, speech: Speech) -> list[Reading]:
    """Most lines start after a pause or a full stop, so the other words are tried only if that fails."""
    # Chance alone matches a short line closely.
    least = min(0.66 + 2 / max(len(line), 1), 0.9)
    readings: list[Reading] = []
    for firsts in (speech.openings, range(len(speech)) if len(line) >= _SHORT_LETTERS else ()):
        heads = [speech.letters_from(first, len(line)) for first in firsts]
        for _, _, at in process.extract(
            line, heads, scorer=fuzz.ratio, score_cutoff=100 * least - 10, limit=200
        ):
            if not any(firsts[at] in reading.stretch for reading in readings):
                readings.append(_reading(line, speech, _fitted(line, speech, firsts[at])))
                # A few words from the middle of another sentence are a likelier chance still.
                readings = _apart(
                    speech,
                    (
                        each
                        for each in readings
                        if each.match >= max(least, CLOSE * (_tight_ends(speech, each.stretch) > 2))
                    ),
                )
        if any(reading.match >= CLOSE for reading in readings):
            break
    if len(line) < _SHORT_LETTERS:  # "No." is not the first word of "No one came."
        return [
            each
            for each in readings
            if speech.pauses_at(each.stretch.stop) or speech.opens_at(each.stretch.stop)
        ]
    return readings


def _fitted(line: str, speech: Speech, first: int) -> range:
    """The stretch near this word that differs least from the line. It would rather end in a pause."""
    take = speech.take_of[first]

    def cost(stretch: range) -> int:
        differ = Indel.distance(line, speech.letters(stretch))
        edges = sum(
            # "Yes." is found in "Yes. Yes." though a pause is only a few letters away.
            _NO_PAUSE * (not speech.pauses_at(at) and (differ > 0 or not speech.opens_at(at)))
            + _MID_SENTENCE * (not speech.opens_at(at))
            for at in (stretch.start, stretch.stop)
        )
        return (
            4 * (differ + edges)
            + (not speech.words[stretch[0]].spelled)
            + (not speech.words[stretch[-1]].spelled)
        )

    def near(at: int, low: int, high: int) -> range:
        return range(max(low, at - _REACH_WORDS), min(high, at + _REACH_WORDS) + 1)

    stop = min(max(bisect_left(speech.offsets, speech.offsets[first] + len(line)), first + 1), take.stop)
    stop = min(near(stop, first + 1, take.stop), key=lambda stop: cost(range(first, stop)))
    first = min(near(first, take.start, stop - 1), key=lambda first: cost(range(first, stop)))
    return min((range(first, stop) for stop in near(stop, first + 1, take.stop)), key=cost)


def _reading(line: str, speech: Speech, stretch: range) -> Reading:
    said = speech.letters(stretch)
    match = Indel.normalized_similarity(line, said)
    # If the line fits better without its last letters, they were never said.
    unsaid = min(range(len(line) // 2 + 1), key=lambda count: Indel.distance(line[: len(line) - count], said))
    is_cut_short = unsaid > 2 and len(said) < len(line) - 2
    stumbled = min(stumbles(speech, stretch), 2)
    return Reading(
        stretch, match, 15 * (1 - match) + 6 * is_cut_short + 3 * stumbled + _tight_ends(speech, stretch)
    )


def _tight_ends(speech: Speech, stretch: range) -> int:
    """Ends that have no pause count 1, and 3 if they are within a sentence too."""
    return sum(
        3 - 2 * speech.opens_at(at) for at in (stretch.start, stretch.stop) if not speech.pauses_at(at)
    )


def _apart(speech: Speech, readings: Iterable[Reading]) -> list[Reading]:
    """Of two that overlap and match about as well, the one that ends in pauses."""
    kept: list[Reading] = []
    for reading in sorted(readings, key=lambda each: _tight_ends(speech, each.stretch) / 100 - each.match):
        if not any(overlap(reading.stretch, other.stretch) for other in kept):
            kept.append(reading)
    return kept


def _settled(found: Sequence[Sequence[Reading]]) -> list[list[Reading]]:
    """Words that are like several lines belong to the one that they are most like."""
    best: dict[int, float] = {}
    for reading in (reading for readings in found for reading in readings):
        best |= {at: max(reading.match, best.get(at, 0)) for at in reading.stretch}
    return [
        [
            each
            for each in readings
            if 2 * sum(best[at] > each.match + 0.02 for at in each.stretch) <= len(each.stretch)
        ]
        for readings in found
    ]


def _beside(
    line: str,
    speech: Speech,
    before: Sequence[Reading],
    after: Sequence[Reading],
    found: Sequence[Sequence[Reading]],
) -> list[Reading]:
    """Readings too badly heard to be found alone, but which stand where the line belongs."""
    claimed = {at for readings in found for reading in readings for at in reading.stretch}
    stops, starts = {each.stretch.stop for each in before}, {each.stretch.start for each in after}
    placed = []
    for first in (
        {*stops, *(speech.sentence_of[at - 1].start for at in starts if at)} - claimed - {len(speech)}
    ):
        stop = next((at for at in range(first, speech.take_of[first].stop) if at in claimed), None)
        is_between = first in stops and stop in starts and stop is not None and stop - first < len(line)
        stretch = range(first, stop or 0) if is_between else _fitted(line, speech, first)
        reading = _reading(line, speech, stretch)
        is_garbled = np.mean([speech.words[at].probability for at in stretch]) < _GARBLED
        least = _BESIDE if not is_between else _BETWEEN / 2 if is_garbled else _BETWEEN
        if reading.match >= least and claimed.isdisjoint(stretch):
            placed.append(reading)
    return _apart(speech, placed)


def _in_context(number: int, found: Sequence[Sequence[Reading]], meant: Sequence[int]) -> list[Reading]:
    """A short line's readings beside its neighbours'. If it was moved, there are none, and all stay."""
    before, after = found[number - 1] if number else [], found[number + 1] if found[number + 1 :] else []

    def meet(first: Reading, second: Reading) -> bool:
        stop, start = first.stretch.stop, second.stretch.start
        return stop <= start and meant[start] - meant[stop] <= 2

    return [
        each
        for each in found[number]
        if any(meet(one, each) for one in before) or any(meet(each, one) for one in after)
    ] or list(found[number] if before or after else [])
