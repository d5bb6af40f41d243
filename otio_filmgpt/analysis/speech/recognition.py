"""The words of a whole recording.

Whisper may write a retake once and stretch its words over both attempts, or stick in a loop. So a passage
whose words do not fit its length is heard again, in a window that holds none of its neighbours.
"""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from otio_filmgpt.analysis.speech.passages import Passage, Window, shared_out
from otio_filmgpt.analysis.speech.transcript import Word, joined
from otio_filmgpt.analysis.speech.whisper import Whisper
from otio_filmgpt.core.reporter import Advance

_APART = 3  # passages that are heard again together are at least this far apart
_LEAST_CHANCE = 0.25  # of a passage's words on average. Below it they are guesses


class Listener:
    def __init__(self, whisper: Whisper, language: str | None) -> None:
        self.language, self.language_chance = language, 1.0
        self._whisper = whisper

    def words(self, passages: Iterable[Passage], advance: Advance) -> list[Word]:
        """`advance` takes the seconds of voice that were just heard."""
        found: dict[int, list[Word]] = {}
        fresh, doubted = Window(), [Window() for _ in range(_APART)]

        def hear(window: Sequence[Passage]) -> None:
            for passage, words in zip(window, self._heard(window), strict=True):
                found[passage.number] = words
                if _has_gaps(passage, words):
                    apart = (
                        w for w in doubted if all(passage.number - p.number >= _APART for p in w.waiting)
                    )
                    hear_again(next(apart).add(passage))
                advance(passage.end_s - passage.start_s)

        def hear_again(window: Sequence[Passage]) -> None:
            for passage, words in zip(window, self._heard(window), strict=True):
                if _letters(words) > 1.15 * _letters(found[passage.number]):
                    found[passage.number] = words

        for passage in passages:
            hear(fresh.add(passage))
        hear(fresh.waiting)
        for window in doubted:
            hear_again(window.waiting)
        return [word for words in found.values() for word in words]

    def _heard(self, window: Sequence[Passage]) -> list[list[Word]]:
        if not window:
            return []
        states = self._whisper.encode(np.concatenate([passage.sound for passage in window]))
        if self.language is None:
            chances = self._whisper.language_chances(states)
            self.language, self.language_chance = max(chances.items(), key=lambda each: each[1])
        words = self._whisper.words(states, sum(passage.sound_s for passage in window), self.language)
        shares = zip(window, shared_out(words, window), strict=True)
        return [[] if _is_invented(passage, its) else its for passage, its in shares]


def _letters(words: Sequence[Word]) -> int:
    """How much is said. Bytes count a Chinese character as three letters, and a number is longer aloud."""
    return sum(
        4 if sign.isdigit() else len(sign.encode()) for word in words for sign in word.text if sign.isalnum()
    )


def _has_gaps(passage: Passage, words: Sequence[Word]) -> bool:
    """Whether the voice runs on for longer than these words could take, in any one place or in all."""
    edges_s = [passage.start_s, *(word.end_s for word in words[:-1]), passage.end_s]
    return (
        not words
        or passage.end_s - passage.start_s > 0.3 + 0.125 * _letters(words)
        or any(
            took_s > 0.5 + 0.07 * _letters([word])
            for word, took_s in zip(words, np.diff(edges_s), strict=True)
        )
    )


def _is_invented(passage: Passage, words: Sequence[Word]) -> bool:
    """Guesses, more than a mouth could say in the time, or a loop."""
    text = joined(words).encode()
    return bool(words) and (
        sum(word.probability for word in words) < _LEAST_CHANCE * len(words)
        or len(words) > 3 + 9 * (passage.end_s - passage.start_s)
        or len(text) > 4 * len(zlib.compress(text))
    )
