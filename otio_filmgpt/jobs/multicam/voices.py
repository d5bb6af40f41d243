"""Who has the floor, from each microphone's level against the others.

Every microphone hears everyone, at an unknown gain. But the difference between two of them does not depend
on how loudly anyone speaks: it has one value while the first's owner talks and another while the second's
does. Halfway between is where they balance, whatever their gains.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ, bridged
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.jobs.multicam.soundscape import Soundscape, smoothed

_AUDIBLE_DB = 9.0  # above a microphone's own noise
_QUIETEST_DB = -28.0  # below the peaks of the mix
_APART_DB = 5.0  # a smaller swing between two microphones is not a second talker
_ECHO_DB = 12.0  # below the level of a moment ago
_SAME_MIX_DB = 1.5
_PHRASE_GAP_S = 0.6
_SHORTEST_TURN_S = 0.8
_SHORTEST_ANSWER_S = 1.3  # between two phrases of someone else's
_LONGEST_INTERJECTION_S = 3.0
_USUAL_VARIETY_DB = 5.5  # of speech, where the event has no long turn to measure
_LEAST_VARIETY = 0.72  # of the usual


@dataclass(frozen=True)
class Voices:
    sounding: NDArray[np.bool_]  # [ticks] in which anyone at all is heard
    audible: NDArray[np.bool_]  # [ticks]: the same without the pauses between words, or their echo
    turns: NDArray[np.bool_]  # [microphones, ticks]
    interjections: NDArray[np.bool_]  # [microphones, ticks]
    answers: NDArray[np.bool_]  # those interjections that nobody talks through, and that have a voice in them


def find_voices(sound: Soundscape) -> Voices:
    recording = np.isfinite(sound.level_db)
    floor_db = np.array([np.nanpercentile(row, 3) for row in sound.level_db]).reshape(-1, 1)
    # In power, over about a syllable's onset, so that the few milliseconds between microphones vanish.
    level_db = 10 * np.log10(smoothed(10 ** (np.where(recording, sound.level_db, floor_db) / 10), 3) + 1e-10)
    audible = (level_db > floor_db + _AUDIBLE_DB) & (sound.loudness_db > _QUIETEST_DB)
    # Echo is alike everywhere in a room. Only sound that is not dying away says where it came from.
    lately_db = sliding_window_view(np.pad(level_db, ((0, 0), (20, 0)), "edge"), 21, axis=1).max(axis=2)
    fresh = audible & (level_db > lately_db - 4)
    lead = np.full(level_db.shape, np.inf, np.float32)
    for one, other in combinations(range(len(level_db)), 2):
        both, apart_db = recording[one] & recording[other], level_db[one] - level_db[other]
        telling = both & (fresh[one] | fresh[other])
        if balance := _balance_db(apart_db[telling], float(floor_db[one, 0] - floor_db[other, 0])):
            for row, sign in ((one, 1), (other, -1)):
                ahead = sign * (apart_db - balance[0]) / balance[1]
                lead[row] = np.where(both, np.minimum(lead[row], ahead), lead[row])
    lead[np.isinf(lead)] = -1
    sounding = bridged(audible.any(axis=0), _PHRASE_GAP_S) | sound.in_word
    phrases = np.array([_phrases(*rows) for rows in zip(lead, audible, fresh, strict=True)], bool)
    direct = (audible & (level_db > lately_db - _ECHO_DB)).any(axis=0)
    return Voices(sounding, direct, *_turns(sound, phrases.reshape(lead.shape), audible & (lead > 0)))


def _balance_db(apart_db: NDArray[np.float32], floors_apart_db: float) -> tuple[float, float] | None:
    """The difference in level at which neither microphone leads, and how far one voice moves it.

    None if both carry the same mix.
    """
    window = TICK_HZ * 6 // 10
    if len(apart_db) < window or np.subtract(*np.percentile(apart_db, [95, 5])) < _SAME_MIX_DB:
        return None
    # Medians over a second or so of speech, which a knock on one microphone cannot move.
    held_db = np.median(sliding_window_view(apart_db, window)[:: window // 4], axis=1)
    low_db, high_db = np.percentile(held_db, [0.3, 99.7])
    wander_db = np.median(np.abs(np.diff(held_db[::4], prepend=held_db[0])))
    if high_db - low_db > _APART_DB + 4 * wander_db:
        return float(low_db + high_db) / 2, float(high_db - low_db) / 2
    # With one talker there is only the room's noise to tell the gains by.
    return floors_apart_db, _APART_DB


def _phrases(
    lead: NDArray[np.float32], audible: NDArray[np.bool_], fresh: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """[ticks] in which one microphone's owner makes a sound.

    `lead` over its strongest rival is near 1 while they alone speak, and near -1 while another does.
    """
    # Nothing that is said is over in a twentieth of a second.
    won = smoothed(smoothed(fresh & (lead > 0.25), 2) > 0.99, 2) > 0
    spoken = won.copy()
    for start, end in runs(audible & (lead > 0) | won):
        spoken[start:end] |= won[start:end].mean() > 0.2
    # Two who speak at once hold each other near 0.
    holding = fresh & (lead > -0.3)
    spoken |= holding & (smoothed(holding, TICK_HZ // 2) > 0.5 * smoothed(fresh, TICK_HZ // 2))
    phrases = bridged(spoken, _PHRASE_GAP_S)
    for start, end in runs(phrases):
        phrases[start:end] = won[start:end].any()
    return phrases


def _turns(
    sound: Soundscape, phrases: NDArray[np.bool_], leading: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
    """Each microphone's phrases, sorted into turns and interjections, and which of the latter are answers."""
    turns, answers = np.zeros_like(phrases), np.zeros_like(phrases)

    def variety_db(row: int, start: int, end: int) -> float:
        return sound.variety_db(row, start + np.flatnonzero(leading[row, start:end]))

    long = round(_LONGEST_INTERJECTION_S * TICK_HZ)
    spoken = [(row, a, a + long) for row, own in enumerate(phrases) for a, b in runs(own) if b - a >= long]
    usual_db = np.median(
        [variety_db(*each) for each in spoken[:: len(spoken) // 50 + 1]] or [_USUAL_VARIETY_DB]
    )
    for row, own in enumerate(phrases):
        others = np.delete(phrases, row, axis=0)
        for start, end in runs(own):
            length_s = (end - start) / TICK_HZ
            before, after = others[:, max(0, start - TICK_HZ) : start], others[:, end : end + TICK_HZ]
            in_a_breath = (before.any(axis=1) & after.any(axis=1)).any()
            # Whoever has the floor talks on through a remark, and stops for an answer.
            in_the_clear = others[:, start:end].any(axis=0).mean() < 0.7
            answers[row, start:end] = in_the_clear and sound.in_word[start:end].any()
            turns[row, start:end] = length_s >= _LONGEST_INTERJECTION_S or (
                length_s >= (_SHORTEST_ANSWER_S if in_a_breath else _SHORTEST_TURN_S)
                and in_the_clear
                # A laugh or a fit of coughing repeats one sound. Words do not.
                and variety_db(row, start, end) > _LEAST_VARIETY * usual_db
            )
    # A few words that only a breath parts from their speaker's own turn belong to it.
    for row, own in enumerate(phrases):
        alone = ~np.delete(turns, row, axis=0).any(axis=0)
        for start, end in runs(bridged(own & (alone | turns[row]), 2 * _PHRASE_GAP_S) & (alone | turns[row])):
            turns[row, start:end] |= own[start:end] & turns[row, start:end].any()
    return turns, phrases & ~turns, answers & ~turns
