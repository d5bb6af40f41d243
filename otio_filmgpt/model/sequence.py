"""Shots as the network's input. Training, evaluation and the search all build it here.

An edit is BEGIN, then each shot's opening and steps followed by CUT, then END. It is built a segment
at a time: a shot with the BEGIN or CUT that leads it. That way the output which predicts a shot's
first token, and those that predict each possible cut, all come from the shot's own segment.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model.profile import Profile
from otio_filmgpt.model.vocabulary import BEGIN, CUT, FIRST_PLAIN, Vocabulary

_TIME_KNOTS = np.arange(-4, 13) / 2  # log2 of seconds: a quarter to 64
RHYTHM_SHOTS = 20
_BY_TOKEN = ("tokens", "cues", "clocks", "sound_at")
_HABIT_DECAYS = np.array([0.75, 0.96], np.float32)[:, None]  # a scene's worth of shots, and a film's


@dataclass(frozen=True)
class ShotTokens:
    opening: NDArray[np.int64]  # [opening length]
    steps: NDArray[np.int64]  # [steps, step length]
    sound: NDArray[np.float32]  # [steps, sound width]: the vector that covers each step

    def first(self, steps: int) -> "ShotTokens":
        return ShotTokens(self.opening, self.steps[:steps], self.sound[:steps])


@dataclass(frozen=True)
class Cursor:
    """What the next segment needs to know of the edit so far."""

    pace_s: float | None
    sound: NDArray[np.float32]  # [up to sound window, sound width]: the latest vectors
    habits: NDArray[np.float32]  # [2, opening vocabulary]: fading counts of the opening tokens so far
    tokens: int = 0
    shots: int = 0
    steps: int = 0
    openings: tuple[NDArray[np.int64], ...] = ()  # the latest first
    lengths_s: tuple[float, ...] = ()  # the latest first


@dataclass(frozen=True)
class Inputs:
    tokens: NDArray[np.int64]  # [T]
    cues: NDArray[np.float32]  # [T, cues]: facts about the past that a small network is slow to work out
    clocks: NDArray[np.int64]  # [T, 2]: the token's number and its shot's
    sound_at: NDArray[np.int64]  # [T]: the latest row of `sound` that each token may hear
    sound: NDArray[np.float32]  # [vectors, sound width]

    def __getitem__(self, part: slice) -> "Inputs":
        return Inputs(self.tokens[part], self.cues[part], self.clocks[part], self.sound_at[part], self.sound)


def _spread(seconds: NDArray | float) -> NDArray[np.float64]:
    """[..., knots]: a time shared between the two nearest knots, so that like times are like inputs."""
    at = np.clip(np.log2(seconds), _TIME_KNOTS[0], _TIME_KNOTS[-1])
    return np.maximum(0, 1 - 2 * np.abs(np.asarray(at)[..., None] - _TIME_KNOTS))


class Sequencer:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.vocabulary = vocabulary = Vocabulary(profile.layout)
        self._steps_per_vector = profile.picture.rate_hz // profile.sound.rate_hz
        self._echo = profile.layout.echo_shots
        # Cues are blocks of time knots: this shot's age, the pace, the rhythm, each echoed shot's length.
        # Then come `opening_blocks` over the opening vocabulary: this shot's so far, the echoes, the habits.
        self._time_blocks = 2 + bool(self._echo) + self._echo
        self.opening_blocks = 1 + self._echo + bool(self._echo) * len(_HABIT_DECAYS)
        self.cue_size = self._time_blocks * len(_TIME_KNOTS) + self.opening_blocks * vocabulary.opening_size

    def start(self, pace_s: float | None) -> Cursor:
        silence = np.zeros((1, self.profile.sound.width), np.float32)  # what BEGIN hears
        return Cursor(
            pace_s, silence, np.zeros((len(_HABIT_DECAYS), self.vocabulary.opening_size), np.float32)
        )

    def segment(self, cursor: Cursor, shot: ShotTokens) -> Inputs:
        """The lead token, the opening and the steps. Their sound is the cursor's, then the shot's."""
        slots, per_step = self.vocabulary.opening_length, self.vocabulary.step_length
        lead = [BEGIN] if not cursor.shots else [CUT] if self.profile.layout.mark_cuts else []
        tokens = np.concatenate([lead, shot.opening, shot.steps.ravel()]).astype(np.int64)
        step = np.concatenate([[-1] * len(lead), [0] * slots, np.arange(len(shot.steps)).repeat(per_step)])

        clocks = np.repeat(cursor.tokens + np.arange(len(tokens))[:, None], 2, axis=1)
        if self.profile.layout.mark_cuts:
            clocks[:, 1] = cursor.shots

        # The lead has step -1, so a cut hears what the token before it heard.
        stride = self._steps_per_vector
        sound_at = (cursor.steps + step) // stride - (cursor.steps - 1) // stride + len(cursor.sound) - 1
        sound = np.concatenate([cursor.sound, self._vectors(cursor, shot)])
        return Inputs(tokens, self._cues(cursor, shot, len(lead)), clocks, sound_at.astype(np.int64), sound)

    def advance(self, cursor: Cursor, shot: ShotTokens) -> Cursor:
        lead = int(self.profile.layout.mark_cuts or not cursor.shots)
        habits = cursor.habits * _HABIT_DECAYS
        habits[:, shot.opening - FIRST_PLAIN] += 1
        return replace(
            cursor,
            habits=habits,
            sound=np.concatenate([cursor.sound, self._vectors(cursor, shot)])[-self.profile.sound.window :],
            tokens=cursor.tokens + lead + shot.opening.size + shot.steps.size,
            shots=cursor.shots + 1,
            steps=cursor.steps + len(shot.steps),
            openings=(shot.opening, *cursor.openings)[: self._echo],
            lengths_s=(len(shot.steps) / self.profile.picture.rate_hz, *cursor.lengths_s)[:RHYTHM_SHOTS],
        )

    def sequence(self, cursor: Cursor, shots: Iterable[ShotTokens]) -> Inputs:
        """The segments of one or more shots, joined."""
        parts, sounds, vectors = [], [cursor.sound], len(cursor.sound)
        for shot in shots:
            part = self.segment(cursor, shot)
            parts.append(replace(part, sound_at=part.sound_at + vectors - len(cursor.sound)))
            sounds.append(part.sound[len(cursor.sound) :])
            vectors += len(sounds[-1])
            cursor = self.advance(cursor, shot)
        joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_TOKEN}
        return Inputs(**joined, sound=np.concatenate(sounds))

    def sound_by_step(self, vectors: NDArray, steps: NDArray[np.int64]) -> NDArray[np.float32]:
        """The rows of a take's or a film's `vectors` that cover `steps`. No vectors means no sound."""
        if not len(vectors):
            return np.zeros((len(steps), self.profile.sound.width), np.float32)
        return vectors[np.minimum(steps // self._steps_per_vector, len(vectors) - 1)].astype(np.float32)

    def _cues(self, cursor: Cursor, shot: ShotTokens, lead: int) -> NDArray[np.float32]:
        """Each token's cues follow from that token and those before it."""
        head, length = lead + shot.opening.size, lead + shot.opening.size + shot.steps.size
        times = np.zeros((length, self._time_blocks, len(_TIME_KNOTS)), np.float32)
        openings = np.zeros((length, self.opening_blocks, self.vocabulary.opening_size), np.float32)
        if self.profile.layout.mark_cuts:
            age_s = np.arange(1, len(shot.steps) + 1) / self.profile.picture.rate_hz
            times[head:, 0] = _spread(age_s).repeat(shot.steps.shape[1], axis=0)
        if cursor.pace_s:
            times[:, 1] = _spread(cursor.pace_s)
        for slot, token in enumerate(shot.opening):
            openings[lead + slot :, 0, token - FIRST_PLAIN] = 1
        if self._echo and cursor.shots:
            times[:, 2] = _spread(np.exp(np.mean(np.log(cursor.lengths_s))))
            for back, opening in enumerate(cursor.openings):
                times[:, 3 + back] = _spread(cursor.lengths_s[back])
                openings[:, 1 + back, opening - FIRST_PLAIN] = 1
            openings[:, 1 + self._echo :] = np.log1p(cursor.habits) / 2
        return np.concatenate([times.reshape(length, -1), openings.reshape(length, -1)], axis=1)

    def _vectors(self, cursor: Cursor, shot: ShotTokens) -> NDArray[np.float32]:
        """Each of the edit's vectors comes from the shot on screen when it begins."""
        return shot.sound[-cursor.steps % self._steps_per_vector :: self._steps_per_vector]


def stack(rows: list[Inputs]) -> dict[str, NDArray]:
    """A batch, by the network's input names. Rows are padded at the end, where causality hides it."""
    batch = {}
    for name in (*_BY_TOKEN, "sound"):
        arrays = [getattr(row, name) for row in rows]
        batch[name] = np.empty((len(rows), max(map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)
        for padded, array in zip(batch[name], arrays, strict=True):
            padded[: len(array)], padded[len(array) :] = array, array[-1]
    return batch
