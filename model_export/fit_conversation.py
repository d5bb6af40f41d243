"""Fits the conversation's terms to the real cuts of the validation season and films."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize_scalar

from otio_filmgpt.model import weights
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.conversation import Conversation, Reactions
from otio_filmgpt.search.lookahead import Lookahead
from otio_filmgpt.search.switching import Shown
from otio_filmgpt_export.corpus.conversations import Episode, episodes, face_reels
from otio_filmgpt_export.evaluation.conversation import f1, face_cuts, speaker_odds

_RATE = 8
_LIMITS = (_RATE, 20 * _RATE)  # the shortest shot and the longest
_CLOSE_CAMERAS = 3
_BY_F1 = {"listener_natural": (0.02, 0.05, 0.15), "group_natural": (0.0, 0.03, 0.1)}
_PRICES = (0.24, 0.27, 0.3, 0.33)
_START = {"cut_price": 0.3, "group_natural": 0.03}
_MOST_CUTS = 1.1  # of the real number. F1 alone would rather have more.
_LISTENER_COSTS = (2.0, 4.0, 8.0, 16.0, 32.0)
_ON_SCREEN = 0.985  # at `low`, which promises 95% with turns that are found from microphones


class _Trial:
    """Episodes as if cut from a wide camera and three close ones, among which the cast is shared."""

    def __init__(self, model: Model, shows: Sequence[Episode], reactions: Reactions) -> None:
        cast = [set(range(camera, 99, _CLOSE_CAMERAS)) for camera in range(_CLOSE_CAMERAS)]
        self.real_s = [show.cuts_s for show in shows]
        self.talks = [
            Conversation(model, Fraction(_RATE), show.talk, [*cast, None], reactions) for show in shows
        ]
        for talk in self.talks:
            talk.several[:-1] = False

    def cuts(self, terms: weights.ConversationWeights) -> list[list[Shown]]:
        """What the search finds where the pictures have no say."""
        cuts = []
        for talk in self.talks:
            talk.weights, shots, at = terms, list[Shown](), 0
            merit = talk.speaker_merit() + talk.group_merit()
            ahead = Lookahead(merit, np.ones(merit.shape, bool), talk.moments(merit, *_LIMITS), *_LIMITS)
            while at < talk.frames:
                totals = ahead.choices(at, shots[-1].angle if shots else None)
                totals += np.sum(list(talk.casting(shots, at, totals.argmax(axis=1)).values()), axis=0)[
                    :, None
                ]
                angle, frames = divmod(int(totals.argmax()), totals.shape[1])
                shots.append(Shown(angle, at, at := at + frames))
            cuts.append(shots)
        return cuts

    def agreement(self, terms: weights.ConversationWeights) -> float:
        cuts_s = [np.array([shot.first for shot in shots[1:]]) / _RATE for shots in self.cuts(terms)]
        ratio, score = sum(map(len, cuts_s)) / sum(map(len, self.real_s)), f1(cuts_s, self.real_s)
        click.echo(f"F1 {score:.3f} with {ratio:.2f} times the real cuts: {terms}", err=True)
        return score - max(0, ratio - _MOST_CUTS)

    def speaker_on_screen(self, terms: weights.ConversationWeights) -> float:
        speech = sum(talk.speech.sum() for talk in self.talks)
        cuts = zip(self.talks, self.cuts(terms), strict=True)
        return sum(talk.speaks[angle, a:b].sum() for talk, shots in cuts for angle, a, b in shots) / speech


def _role_weight(model: Model, data: Path) -> float:
    """The factor on FilmGPT's log-odds under which the films' real next shots are likeliest."""
    odds = []
    for reel in face_reels(data, "validation"):
        own = speaker_odds(model.conversation.scorer, reel)
        odds += [own[shot] if shown else -own[shot] for shot, _, shown in face_cuts(reel)]
    return round(float(minimize_scalar(lambda w: np.logaddexp(0, -w * np.array(odds)).sum()).x), 2)


def conversation_weights(model: Model, data: Path, every: int) -> weights.ConversationWeights:
    """From one episode in `every`."""
    shows = list(islice(episodes(data, "validation"), 0, None, every))
    terms = weights.ConversationWeights(**_START, role=_role_weight(model, data))
    natural, low = _Trial(model, shows, "natural"), _Trial(model, shows, "low")
    for name, values in (_BY_F1 | {"cut_price": _PRICES}).items():
        terms = max((terms.model_copy(update={name: value}) for value in values), key=natural.agreement)
    for cost in _LISTENER_COSTS:
        terms = terms.model_copy(update={"listener_low": cost})
        if low.speaker_on_screen(terms) >= _ON_SCREEN:
            break
    return terms
