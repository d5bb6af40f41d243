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

from otio_filmgpt.decoding.stretches import runs
from otio_filmgpt.multicam.soundscape import Soundscape, smoothed
from otio_filmgpt.tokens.speech import TICK_HZ

_AUDIBLE_DB = 9.0  # above a microphone's own noise
_QUIETEST_DB = -28.0  # below the peaks of the mix
_APART_DB = 5.0  # a smaller swing between two microphones is not a second talker
_SAME_MIX_DB = 1.0
_PHRASE_GAP_S = 0.6
_SHORTEST_TURN_S = 0.9
_LONGEST_INTERJECTION_S = 3.0
_SPEECH_VARIETY_DB = 4.0


@dataclass(frozen=True)
class Voices:
    sounding: NDArray[np.bool_]  # [ticks] in which anyone at all is heard
    turns: NDArray[np.bool_]  # [microphones, ticks]
    interjections: NDArray[np.bool_]  # [microphones, ticks]
    lead_db: NDArray[np.float32]  # [microphones, ticks] above the nearest rival, with gains balanced


def find_voices(sound: Soundscape) -> Voices:
    recording = np.isfinite(sound.level_db)
    floor_db = np.array([np.nanpercentile(row, 3) for row in sound.level_db]).reshape(-1, 1)
    # In power, over about a syllable's onset, so that the few milliseconds between microphones vanish.
    level_db = 10 * np.log10(smoothed(10 ** (np.where(recording, sound.level_db, floor_db) / 10), 3) + 1e-10)
    audible = (level_db > floor_db + _AUDIBLE_DB) & (sound.loudness_db > _QUIETEST_DB)
    # Echo is alike everywhere in a room. Only sound that is not dying away says where it came from.
    lately_db = sliding_window_view(np.pad(level_db, ((0, 0), (20, 0)), "edge"), 21, axis=1).max(axis=2)
    fresh = audible & (level_db > lately_db - 4)
    lead_db = np.full(level_db.shape, np.inf, np.float32)
    for one, other in combinations(range(len(level_db)), 2):
        both, apart_db = recording[one] & recording[other], level_db[one] - level_db[other]
        balance_db = _balance_db(
            apart_db, both & (fresh[one] | fresh[other]), floor_db[one] - floor_db[other]
        )
        for row, sign in ((one, 1), (other, -1)):
            ahead_db = 0 if balance_db is None else sign * (apart_db - balance_db)
            lead_db[row] = np.where(both, np.minimum(lead_db[row], ahead_db), lead_db[row])
    lead_db[~recording | np.isinf(lead_db)] = 0
    won = fresh & (lead_db > _APART_DB / 3)
    sounding = bridged(audible.any(axis=0), _PHRASE_GAP_S) | sound.in_word
    return Voices(sounding, *_turns(sound, won, audible & (lead_db > 0)), lead_db)


def bridged(mask: NDArray[np.bool_], gap_s: float) -> NDArray[np.bool_]:
    """With shorter gaps than this filled in."""
    filled = mask.copy()
    for start, end in runs(~mask):
        filled[start:end] = start > 0 and end < len(mask) and end - start < gap_s * TICK_HZ
    return filled


def _balance_db(
    apart_db: NDArray[np.float32], telling: NDArray[np.bool_], floors_db: NDArray
) -> float | None:
    """The difference in level at which neither microphone leads. None if both carry the same mix."""
    values_db, window = apart_db[telling], TICK_HZ * 6 // 10
    if len(values_db) < window or np.subtract(*np.percentile(values_db, [90, 10])) < _SAME_MIX_DB:
        return None
    # Medians over a second or so of speech, which a knock on one microphone cannot move.
    held_db = np.median(sliding_window_view(values_db, window)[:: window // 4], axis=1)
    low_db, high_db = np.percentile(held_db, [0.3, 99.7])
    middle_db, spread_db = (
        (low_db + high_db) / 2,
        np.median(np.abs(np.diff(held_db[::4], prepend=held_db[0]))),
    )
    if high_db - low_db > _APART_DB + 4 * spread_db:
        return float(middle_db)
    # With one talker there is only the room's noise to tell the gains by.
    return float(floors_db[0])


def _turns(
    sound: Soundscape, won: NDArray[np.bool_], leading: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Each microphone's phrases, sorted into turns and interjections."""
    won = smoothed(smoothed(won, 2) > 0.99, 2) > 0  # nothing that is said is over in a twentieth of a second
    phrases = np.zeros_like(won)
    for row, own in enumerate(won):
        spoken = np.zeros(len(own), bool)
        for start, end in runs(leading[row] | own):
            spoken[start:end] = own[start:end].mean() > 0.2
        phrases[row] = bridged(spoken | own, _PHRASE_GAP_S)
    turns, interjections = np.zeros_like(won), np.zeros_like(won)
    for row, own in enumerate(phrases):
        others = np.delete(phrases, row, axis=0).any(axis=0)
        for start, end in runs(own):
            length_s = (end - start) / TICK_HZ
            is_turn = (
                length_s >= _LONGEST_INTERJECTION_S
                or (
                    length_s >= _SHORTEST_TURN_S
                    # Whoever has the floor talks on through a remark, and stops for an answer.
                    and others[start:end].mean() < 0.5
                    # A laugh or a fit of coughing repeats one sound. Words do not.
                    and sound.variety_db(row, start + np.flatnonzero(leading[row, start:end]))
                    > _SPEECH_VARIETY_DB
                )
            )
            (turns if is_turn else interjections)[row, start:end] = True
    # A few words that only a breath parts from their speaker's own turn belong to it.
    for row, own in enumerate(phrases):
        alone = ~np.delete(turns, row, axis=0).any(axis=0)
        for start, end in runs(bridged(own & (alone | turns[row]), 2 * _PHRASE_GAP_S) & (alone | turns[row])):
            turns[row, start:end] |= own[start:end] & turns[row, start:end].any()
    return turns, interjections & ~turns
