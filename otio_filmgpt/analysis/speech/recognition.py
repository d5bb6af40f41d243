"""The words of a whole recording.

Whisper may write a retake once and stretch its words over both attempts, or stick in a loop. So a passage
whose words do not fit its length is heard again, in a window that holds none of its neighbours, and
then alone.
"""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from otio_filmgpt.analysis.speech.passages import Passage, Window, shared_out
from otio_filmgpt.analysis.speech.transcript import Word, joined
from otio_filmgpt.analysis.speech.whisper import SIDE_BY_SIDE, Whisper
from otio_filmgpt.analysis.text.asides import may_be_filler
from otio_filmgpt.core.reporter import Advance

_APART = 3  # passages that are heard again together are at least this far apart
_FILLER_S = 0.8  # a shorter passage with no words is heard again as a likely filler


class Listener:
    def __init__(self, whisper: Whisper, language: str | None) -> None:
        self.language, self.language_chance = language, 1.0
        self._whisper = whisper

    def words(self, passages: Iterable[Passage], advance: Advance) -> list[Word]:
        """`advance` takes the seconds of voice that were just heard."""
        found: dict[int, list[Word]] = {}
        loose: dict[int, tuple[Word, float]] = {}  # each with the start of the next passage
        brief, doubted = Window(), [Window() for _ in range(_APART)]

        def take_in(window: Sequence[Passage], heard: list[list[Word]]) -> None:
            for at, (passage, words) in enumerate(zip(window, heard, strict=True), 1):
                is_brief = passage.end_s - passage.start_s < _FILLER_S
                # The first word of a sentence is often timed on the filler before it.
                if is_brief and len(words) == 1 and words[0].text[-1].isalnum() and at < len(window):
                    loose[passage.number], words = (words[0], window[at].start_s), []
                found[passage.number] = words = _credible(passage, words, 0.25)
                if is_brief and not words:
                    hear_again(brief.add(passage), untidy=True)
                elif _is_too_little(passage, words) or _is_stretched(passage, words):
                    apart = (
                        w for w in doubted if all(passage.number - p.number >= _APART for p in w.waiting)
                    )
                    hear_again(next(apart).add(passage))
                advance(passage.end_s - passage.start_s)

        def hear_again(window: Sequence[Passage], untidy: bool = False) -> None:
            for passage, words in zip(window, self._heard(window, untidy), strict=True):
                # A guess at a filler will do, since its spelling is all that is in doubt.
                is_hum = len(words) == 1 and may_be_filler(words[0].text, self.language)
                words = _credible(passage, words, 0.25 if not untidy else 0.2 if is_hum else 0.4)
                if _letters(words) > 1.15 * _letters(found[passage.number]):
                    found[passage.number] = words
                if len(window) > 1 and not untidy and _is_too_little(passage, found[passage.number]):
                    hear_again([passage])

        for window, heard in self._first_hearings(passages):
            take_in(window, heard)
        hear_again(brief.waiting, untidy=True)
        for each in doubted:
            hear_again(each.waiting)
        for number, (word, next_s) in loose.items():
            if _bare(found[number]) == _bare([word]) or (not found[number] and word.probability > 0.25):
                found[number] = [word]
            elif found[number + 1] and _bare(found[number + 1][:1]) != _bare([word]):
                found[number + 1].insert(
                    0, Word(word.text, next_s, found[number + 1][0].start_s, word.probability)
                )
        return [word for words in found.values() for word in words]

    def _first_hearings(
        self, passages: Iterable[Passage]
    ) -> Iterator[tuple[list[Passage], list[list[Word]]]]:
        """Each window with its passages' words, in order. The next few are being heard meanwhile."""
        fresh, begun = Window(), deque[tuple[list[Passage], Future[list[list[Word]]]]]()
        with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
            for window in filter(None, map(fresh.add, passages)):
                is_first = self.language is None  # the others must wait for the language that it finds
                begun.append((window, pool.submit(self._heard, window)))
                while len(begun) > SIDE_BY_SIDE * (not is_first):
                    yield begun[0][0], begun.popleft()[1].result()
            begun.append((fresh.waiting, pool.submit(self._heard, fresh.waiting)))
            yield from ((window, hearing.result()) for window, hearing in begun)

    def _heard(self, window: Sequence[Passage], untidy: bool = False) -> list[list[Word]]:
        if not window:
            return []
        states = self._whisper.encode(np.concatenate([passage.sound for passage in window]))
        if self.language is None:
            chances = self._whisper.language_chances(states)
            self.language, self.language_chance = max(chances.items(), key=lambda each: each[1])
        words = self._whisper.words(states, sum(each.sound_s for each in window), self.language, untidy)
        return shared_out(words, window)


def _bare(words: Sequence[Word]) -> str:
    return "".join(filter(str.isalnum, joined(words).lower()))


def _letters(words: Sequence[Word]) -> int:
    """How much is said. Bytes count a Chinese character as three letters, and a number is longer aloud."""
    return sum(4 if sign.isdigit() else len(sign.encode()) for sign in _bare(words))


def _is_too_little(passage: Passage, words: Sequence[Word]) -> bool:
    """Whether the voice runs on for longer than a slow speaker would take over these words."""
    return passage.end_s - passage.start_s > 0.4 + 0.125 * _letters(words)


def _is_stretched(passage: Passage, words: Sequence[Word]) -> bool:
    """Whether any one word covers the time of several."""
    took_s = np.diff([passage.start_s, *(word.end_s for word in words[:-1]), passage.end_s])
    return any(each_s > 0.6 + 0.07 * _letters([word]) for word, each_s in zip(words, took_s, strict=False))


def _credible(passage: Passage, words: list[Word], least_chance: float) -> list[Word]:
    """None of them if they are guesses, more than a mouth could say in the time, or a loop."""
    text = joined(words).encode()
    is_invented = (
        sum(word.probability for word in words) < least_chance * len(words)
        or len(words) > 3 + 9 * (passage.end_s - passage.start_s)
        or len(text) > 4 * len(zlib.compress(text))
    )
    return [] if is_invented else words
