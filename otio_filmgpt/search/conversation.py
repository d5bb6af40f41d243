"""FilmGPT's say in cutting talk among several angles: when to cut, and to whom.

A job that knows who speaks when, and whom each angle shows, cuts a scene like this:

    talk = Talk([Phrase(0, 0.4, 2.1), Phrase(1, 2.5, 6.0)], seconds=6.5, sentence_ends_s=[2.1, 6.0])
    conversation = Conversation(model, state.rate, talk, [{0}, {1}, None], "natural", at_frame)
    section = conversation.section(angle_of, shortest, longest, allowed).ruled(due)
    state = search(state, [section])

`angle_of` gives a take's angle, or None. The job's constraint `due` says where each take must start in order
to be in sync at `slot.at_frame`, through the slot's `starts`, `start_frames` and `footage`.
"""

from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.footage.take import Take
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.sequence import ShotTokens
from otio_filmgpt.model.talk import LISTENER, RATE_HZ, SPEAKER, Talk, shot_codes, shows_speaker
from otio_filmgpt.model.timing import chances_of_cuts
from otio_filmgpt.search.lookahead import Lookahead
from otio_filmgpt.search.section import Section
from otio_filmgpt.search.slot import Nats
from otio_filmgpt.search.switching import Shown, Switching

Reactions = Literal["off", "low", "natural"]
_NEAR_S = 0.35  # the deviation of the bell within which two editors' cuts count as the same one
_CONTEXT_SHOTS = 4
_SLACK_S = 2.0  # by which the cut may run ahead of a share, or behind it, for half a nat
_MOST_OWED_S = 15.0
_PACED_S = 600  # of a long event, that is enough to find the price of a cut from


class Conversation:
    """Arrays have a column for each frame from `at_frame` on, which is where the talk's times count from."""

    def __init__(
        self,
        model: Model,
        rate: Fraction,
        talk: Talk,
        shows: Sequence[Collection[int] | None],
        reactions: Reactions,
        at_frame: int = 0,
        wides: float = 1.0,
    ) -> None:
        """`shows` has the people in each angle, or None for everyone. `wides` scales how often those come."""
        self._model, self.weights = model.conversation, model.description.weights.conversation
        self._rate, self.talk, self._reactions, self._at_frame = float(rate), talk, reactions, at_frame
        self.frames, self._wides = round(talk.seconds * rate), wides
        ticks = (np.arange(self.frames) / self._rate * TICK_HZ).astype(int)
        self.speaking = talk.speaking().take(ticks, axis=1, mode="clip")  # [people, frames]
        self.speech = self.speaking.sum(axis=0) > 0
        people = range(len(self.speaking))
        self.shows = np.array([[own is None or who in own for who in people] for own in shows], bool)
        self.several = np.array([own is None or len(own) > 1 for own in shows])
        self.speaks = self.shows @ self.speaking  # [angles, frames]
        self.style = self._model.description.style if reactions == "natural" else None

    def section(
        self,
        angle_of: Callable[[Take], int | None],
        shortest: int,
        longest: int,
        allowed: NDArray[np.bool_] | None = None,
        pace_s: float | None = None,
    ) -> Section:
        """Every frame of `allowed` [angles, frames] must allow some angle. Lengths are frames."""
        merit = self.speaker_merit() + self.group_merit()
        allowed = np.ones(merit.shape, bool) if allowed is None else allowed
        ahead = Lookahead(merit, allowed, self.moments(merit, shortest, longest, pace_s), shortest, longest)
        rule = Switching(ahead, self._at_frame, angle_of, self.casting)
        return Section(shortest, longest, at_frame=self._at_frame, constraints=(rule,), openings=len(merit))

    def speaker_merit(self) -> Nats:
        """[angles, frames]: the cost of showing nobody who has the floor. A pause is its two neighbours'."""
        floor = self.speaking.copy()
        for start, end in runs(~self.speech):
            floor[:, start:end] = self.speaking[:, max(start - 1, 0) : end + 1].any(axis=1, keepdims=True)
        shown = self.shows @ floor
        missed = shown.any(axis=0) & ~shown
        return -getattr(self.weights, f"listener_{self._reactions}") * missed / self._rate

    def group_merit(self) -> Nats:
        """[angles, 1]: the cost of a frame of several people, who are each seen less well."""
        cost = self.weights.group_natural if self._reactions == "natural" else self.weights.group
        return (
            -(cost / self._wides if self._wides else self.weights.listener_low)
            * self.several[:, None]
            / self._rate
        )

    @cached_property
    def chances(self) -> NDArray[np.float64]:
        """[frames]: FilmGPT's chance that an editor would cut at about each frame."""
        by_step = chances_of_cuts(self._model.scorer, self.talk.vectors())
        at_steps = np.arange(self.frames) / self._rate * RATE_HZ - 1
        near = np.floor(at_steps).astype(int)[:, None] + np.arange(-4, 6)
        bell = np.exp(-0.5 * ((near - at_steps[:, None]) / (_NEAR_S * RATE_HZ)) ** 2)
        return (by_step.take(near, mode="clip") * bell).sum(axis=1) / bell.sum(axis=1) * RATE_HZ

    def moments(self, merit: Nats, shortest: int, longest: int, pace_s: float | None = None) -> Nats:
        """[frames]: the merit of a cut before each frame, which is its chance less the price of a cut.

        For a pace, the price is the one at which that is the median shot of the best cut under `merit`.
        """
        gain = self.weights.timing
        price = self.weights.cut_price if self._reactions == "natural" else self.weights.cut_price_low
        if pace_s := pace_s or (self.style.pace_s if self.style else None):
            part, low, high = np.s_[..., : round(_PACED_S * self._rate)], 0.0, 1.0
            for _ in range(7):
                price = (low + high) / 2
                moments = gain * (self.chances[part] - price)
                ahead = Lookahead(merit[part], np.ones(merit[part].shape, bool), moments, shortest, longest)
                too_fast = np.median(np.diff(ahead.best()[1])) < pace_s * self._rate
                low, high = (price, high) if too_fast else (low, price)
            price = high
        return gain * (self.chances - price)

    def casting(self, shots: Sequence[Shown], at: int, frames: NDArray[np.int64]) -> dict[str, Nats]:
        """The terms [angles] that depend on the shots so far, for a next shot of `frames` [angles]."""
        shots = [Shown(angle, first - self._at_frame, end - self._at_frame) for angle, first, end in shots]
        at, count = at - self._at_frame, len(frames)
        # The shots so far are measured together with the candidates, which come last.
        angles, firsts, ends = np.array([*shots, *((a, at, at + frames[a]) for a in range(count))]).T
        by_angle, by_anyone = self._sums
        speaks, speech = (
            by_angle[angles, ends] - by_angle[angles, firsts],
            by_anyone[ends] - by_anyone[firsts],
        )
        shows = np.where(shows_speaker(speaks, speech)[-count:], SPEAKER, LISTENER)
        roles = self._role_log_probs(shots[-_CONTEXT_SHOTS:])[shows, self.several.astype(int)]
        terms = {"role": self.weights.role * roles}
        if style := self.style:
            # Each shot is the best one, not a draw, so the likeliest role would take all but for this term.
            overs = (
                (self.several[angles] - min(self._wides * style.wide_share, 1)) * (ends - firsts),
                speech - speaks - style.listener_share * speech,
            )
            terms["share"] = np.sum([self._straying(o[:-count].sum(), o[-count:]) for o in overs], axis=0)
        return terms

    def _straying(self, so_far: float, added: Nats) -> Nats:
        """From the frames by which the cut is over a share, and those that each next shot would add."""
        before_s = np.clip(so_far / self._rate, -_MOST_OWED_S, _MOST_OWED_S)
        return (before_s**2 - (before_s + added / self._rate) ** 2) / (2 * _SLACK_S**2)

    @cached_property
    def _sums(self) -> list[NDArray[np.int64]]:
        """Before each frame, those in which someone in each angle speaks, and those in which anyone does."""
        return [np.insert(mask.cumsum(axis=-1), 0, 0, axis=-1) for mask in (self.speaks, self.speech)]

    @cached_property
    def _role_vectors(self) -> NDArray[np.float32]:
        return self.talk.vectors(turns=False)

    def _role_log_probs(self, shots: Sequence[Shown]) -> Nats:
        """[speaker or listener, one or several]: what FilmGPT expects the next shot to show."""
        scorer, vocabulary = self._model.scorer, self._model.sequencer.vocabulary
        context = scorer.extend(scorer.start(None), map(self._tokens, shots))
        sound = self._role_vectors.take([self._step(shots[-1].end) if shots else 0], axis=0, mode="clip")
        shows, people = (vocabulary.first[slot] + np.arange(2) for slot in range(2))
        heads = [
            ShotTokens(np.array([token, people[0]]), vocabulary.first[None, 2:], sound) for token in shows
        ]
        rows = [scorer.sequencer.segment(context.cursor, head) for head in heads]
        answers = np.array(list(scorer.log_probs(context, rows)))
        joint = answers[0, 0, shows][:, None] + answers[:, 1, people]
        return joint - joint.max()

    def _tokens(self, shot: Shown) -> ShotTokens:
        vocabulary, (first, codes) = self._model.sequencer.vocabulary, self.codes(shot)
        sound = self._role_vectors.take(first + np.arange(len(codes)), axis=0, mode="clip")
        return ShotTokens(vocabulary.opening(codes[:1], codes[:0])[0], vocabulary.steps(codes), sound)

    def codes(self, shot: Shown) -> tuple[int, NDArray[np.int16]]:
        """A shot's first step, and its codes [steps, features]."""
        first = self._step(shot.first)
        steps = np.arange(first, max(self._step(shot.end), first + 1))
        frames = ((steps + 0.5) / RATE_HZ * self._rate).astype(int).clip(max=self.frames - 1)
        return first, shot_codes(
            self.speaks[shot.angle, frames], self.speech[frames], self.several[shot.angle]
        )

    def _step(self, frame: int) -> int:
        return round(frame / self._rate * RATE_HZ)
