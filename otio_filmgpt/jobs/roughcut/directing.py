"""The multi-camera search for a scene: the script is the clock, and the set-ups are the cameras.

Each take has its own timing, so on this clock a line lasts as long as its middling reading does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.tokens import PictureTokens
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.source import Source
from otio_filmgpt.footage.take import Take
from otio_filmgpt.jobs.roughcut.angles import Angle, steps_of
from otio_filmgpt.jobs.roughcut.pieces import HEAD_S, TAIL_S, Cutter
from otio_filmgpt.media.frames import sample_numbers
from otio_filmgpt.model.talk import Phrase, Talk
from otio_filmgpt.search.conversation import Conversation, Reactions
from otio_filmgpt.search.search import search
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.slot import Slot
from otio_filmgpt.search.state import State

_SHORTEST_S, _LONGEST_S = 1.0, 20.0
_WORSE = 2.9  # the faults by which a reading may trail the line's best, which is just short of a stumble
_FLAWLESS = 20.0  # log-odds


@dataclass(frozen=True)
class Direction:
    """Frames are those of the script's clock."""

    lines: list[int]  # those that some angle has
    edges: NDArray[np.int64]  # [lines + 1]
    fit: NDArray[np.bool_]  # [angles, lines] that are well enough read and filmed to be used
    shown: NDArray[np.int64]  # [frames]: the angle
    shots: Sequence[Shot]


def direct(
    angles: Sequence[Angle],
    people: NDArray[np.int64],
    cutter: Cutter,
    collection: Collection,
    reactions: Reactions,
    seed: int,
) -> Direction:
    rate, speech = cutter.rate, cutter.speech
    lines = [line for line in range(len(people)) if any(angle.readings[line] for angle in angles)]
    said_s = [
        float(np.median([speech.seconds(each.stretch) for angle in angles if (each := angle.readings[line])]))
        for line in lines
    ]
    edges = np.cumsum([0, *(round((length_s + HEAD_S + TAIL_S) * rate) for length_s in said_s)])
    phrases = [
        Phrase(int(people[line]), start_s + HEAD_S, start_s + HEAD_S + length_s)
        for line, start_s, length_s in zip(lines, edges / float(rate), said_s, strict=False)
    ]
    talk = Talk(phrases, edges[-1] / float(rate), [phrase.end_s for phrase in phrases])
    shows = [None if angle.person is None else {angle.person} for angle in angles]
    fit = _fit(angles, people, lines, edges, cutter, collection)
    state = State.start(
        _aligned(angles, lines, edges, cutter, collection), rate, collection.model.description.pace_s, seed
    )
    takes, shortest = state.collection.takes, min(round(_SHORTEST_S * rate), int(edges[-1]))
    section = Conversation(collection.model, rate, talk, shows, reactions).section(
        takes.index, shortest, round(_LONGEST_S * rate), fit.repeat(np.diff(edges), axis=1)
    )
    shots = search(state, [section.ruled(_due)]).shots
    shown = np.repeat([takes.index(shot.take) for shot in shots], [shot.frames for shot in shots])
    return Direction(lines, edges, fit, shown, shots)


def _due(state: State, slot: Slot) -> Iterator[Slot]:
    """Every angle starts on the frame that the script has reached."""
    collection, at = state.collection, slot.at_frame
    anchors = [int(collection.touching(number, at, at + 1).start) for number in range(len(collection.takes))]
    on_the_clock = replace(
        slot, footage=np.ones(len(collection), bool), start_frames=dict.fromkeys(anchors, at)
    )
    yield on_the_clock.starting(np.isin(np.arange(len(collection)), anchors))


def _fit(
    angles: Sequence[Angle],
    people: NDArray[np.int64],
    lines: Sequence[int],
    edges: NDArray[np.int64],
    cutter: Cutter,
    collection: Collection,
) -> NDArray[np.bool_]:
    """Each rule yields on a line where it would leave no angle."""
    faults = np.full((len(angles), len(lines)), np.inf)
    clean, smooth = np.ones((2, *faults.shape), bool)
    for row, angle in enumerate(angles):
        readings = [angle.readings[line] for line in lines]
        for column, reading in ((column, each) for column, each in enumerate(readings) if each):
            piece, faults[row, column] = cutter.piece(reading.stretch), reading.faults
            is_usable = (collection.usable[steps_of(reading, cutter, collection)] >= 0).mean() > 0.75
            clean[row, column] = is_usable and cutter.undamaged(piece) == [piece.source]
        for column, (one, other) in enumerate(pairwise(readings)):
            # To stay here over a retake or a change of takes would be a jump cut.
            if one and other and len(cutter.runs([one.stretch[-1], other.stretch[0]])) > 1:
                losses = [
                    (angle.shows(people[lines[at]]), edges[at + 1] - edges[at], at)
                    for at in (column, column + 1)
                ]
                smooth[row, min(losses)[-1]] = False
    fit = np.isfinite(faults)
    establishes = np.ones(faults.shape, bool)  # the scene opens on everyone, to show where they are
    establishes[:, 0] = [angle.person is None or len(lines) == 1 for angle in angles]
    for rule in (faults <= faults.min(axis=0) + _WORSE, clean, smooth, establishes):
        fit = np.where((fit & rule).any(axis=0), fit & rule, fit)
    return fit


def _aligned(
    angles: Sequence[Angle],
    lines: Sequence[int],
    edges: NDArray[np.int64],
    cutter: Cutter,
    collection: Collection,
) -> Collection:
    """A take for each angle, as if all had rolled together. A line that one lacks is never shown."""
    takes = []
    for angle in angles:
        own = [(column, each) for column, line in enumerate(lines) if (each := angle.readings[line])]
        steps = np.full(edges[-1], steps_of(own[0][1], cutter, collection)[0])
        for column, reading in own:
            said = steps_of(reading, cutter, collection)
            at = np.linspace(0, len(said) - 1, edges[column + 1] - edges[column]).astype(int)
            steps[edges[column] : edges[column + 1]] = said[at]
        take = collection.takes[collection.take_of[steps[0]]]
        info = replace(take.info, rate=Fraction(cutter.rate), frames=len(steps), damaged=())
        steps = steps[sample_numbers(info, collection.rate_hz)]
        flat = np.zeros(len(steps), np.float32)
        look = collection.look[steps].astype(np.float16)
        picture = PictureTokens(collection.codes[steps], look, flat + _FLAWLESS, flat)
        takes.append(Take(info, picture, take.sound[:0], np.zeros(0, bool)))
    return Collection([(take, [Source(take.info.path)]) for take in takes], collection.model)
