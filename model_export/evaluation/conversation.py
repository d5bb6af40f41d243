"""How well the conversation weights predict real editors' cuts, beside simple models of the same data."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.scorer import Scorer, cut_chances
from otio_filmgpt.model.talk import LISTENER, NOBODY, SPEAKER, Talk, has_speech
from otio_filmgpt.model.vocabulary import CUT
from otio_filmgpt_export.corpus.conversations import Part, episodes, face_reels, timing_reel
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.evaluation.figure import Figure, mean_of

SAME_CUT_S = 0.5
_LEAD_S = 0.16  # by which the picture usually leads a new speaker


def held_out_talk(model: Model, data: Path, part: Part = "test") -> dict[str, object]:
    scorer, shows = model.conversation.scorer, list(episodes(data, part))
    with_words = [timing_reel(each.name, each.talk, each.cuts_s) for each in shows]
    without = (timing_reel(e.name, replace(e.talk, sentence_ends_s=()), e.cuts_s) for e in shows)
    lengths_s = np.concatenate([np.diff(each.cuts_s) for each in episodes(data, "training")])
    shares = np.bincount(np.rint(4 * lengths_s).astype(int), minlength=2000) + 0.1
    lengths = np.concatenate([np.diff(reel.starts)[:-1] for reel in with_words])
    return {
        "bits for when a sitcom shot ends": {
            "filmgpt": mean_of(np.concatenate([ending_bits(scorer, reel) for reel in with_words])),
            "without words": mean_of(np.concatenate([ending_bits(scorer, reel) for reel in without])),
            "from its age alone": mean_of(-np.log2(shares.take(lengths, mode="clip") / shares.sum())),
        },
        "bits for whether a film's next shot shows the speaker": _roles(
            scorer, list(face_reels(data, part)), list(face_reels(data, "training"))
        ),
    }


def ending_bits(scorer: Scorer, reel: Reel) -> NDArray[np.float64]:
    """[shots - 1]: for each shot's length, given the shots before it and the talk."""
    tokens, log_probs = _predicted(scorer, reel)
    chances = cut_chances(log_probs[:, CUT], scorer.sequencer.profile.training.cut_weight)
    bits = -np.log2(np.where(tokens == CUT, chances, 1 - chances))
    return np.diff(bits.cumsum()[tokens == CUT], prepend=0)


def speaker_odds(scorer: Scorer, reel: Reel) -> NDArray[np.float64]:
    """[shots]: FilmGPT's log-odds that each shows the speaker rather than a listener."""
    vocabulary, (tokens, log_probs) = scorer.sequencer.vocabulary, _predicted(scorer, reel)
    opening = log_probs[(tokens >= vocabulary.first[0]) & (tokens <= vocabulary.unknown[0])]
    return opening[:, vocabulary.first[0] + SPEAKER] - opening[:, vocabulary.first[0] + LISTENER]


def face_cuts(reel: Reel) -> Iterator[tuple[int, tuple[int, ...], bool]]:
    """For each cut from faces to faces: the shot, what the baseline knows, and if it is the speaker's.

    The baseline knows the last shot's roles, whether it ended in speech, and whether anyone speaks now.
    """
    speech = has_speech(reel.sound)
    for shot, start in enumerate(reel.starts[1:-1], 1):
        if NOBODY not in reel.codes[start - 1 : start + 1, 0]:
            known = (*reel.codes[start - 1].tolist(), int(speech[start]))
            yield shot, known, bool(reel.codes[start, 0] == SPEAKER)


def matched(cuts_s: NDArray[np.float64], real_s: NDArray[np.float64]) -> int:
    """The most pairs of a cut and a real one within `SAME_CUT_S`, with each used once. Both are ascending."""
    pairs = real = 0
    for cut_s in cuts_s:
        real = max(real, int(np.searchsorted(real_s, cut_s - SAME_CUT_S)))
        if real < len(real_s) and real_s[real] <= cut_s + SAME_CUT_S:
            pairs, real = pairs + 1, real + 1
    return pairs


def f1(cuts_s: Sequence[NDArray[np.float64]], real_s: Sequence[NDArray[np.float64]]) -> float:
    return 2 * sum(map(matched, cuts_s, real_s)) / sum(map(len, [*cuts_s, *real_s]))


def before_each_speaker(talk: Talk, lead_s: float = _LEAD_S) -> NDArray[np.float64]:
    """The baseline's cuts."""
    people, starts_s, _ = np.array(sorted(talk.phrases, key=lambda phrase: phrase.start_s)).T
    return starts_s[1:][np.diff(people) != 0] - lead_s


def _roles(scorer: Scorer, reels: Sequence[Reel], training: Sequence[Reel]) -> dict[str, Figure]:
    counts = Counter((known, shown) for reel in training for _, known, shown in face_cuts(reel))
    own, table = [], []
    for reel in reels:
        odds = speaker_odds(scorer, reel)
        for shot, known, shown in face_cuts(reel):
            own.append(np.logaddexp(0, -odds[shot] if shown else odds[shot]) / math.log(2))
            table.append(
                -math.log2((counts[known, shown] + 1) / (counts[known, shown] + counts[known, not shown] + 2))
            )
    return {
        "filmgpt": mean_of(own),
        "last shot and current speech": mean_of(table),
        "gain": mean_of(np.subtract(table, own)),
    }


def _predicted(scorer: Scorer, reel: Reel) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Every token after the first, and the log-probabilities that came before each."""
    context = scorer.start(None)
    row = scorer.sequencer.sequence(context.cursor, reel.shots(scorer.sequencer, range(len(reel))))
    return row.tokens[1:], next(scorer.log_probs(context, [row]))[:-1]
