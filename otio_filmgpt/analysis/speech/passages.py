"""The parts of a recording that Whisper is given: voices only, packed into its windows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.mel import WINDOW_S
from otio_filmgpt.analysis.speech.transcript import Span, Word, in_utterances
from otio_filmgpt.analysis.speech.voice import TICK_HZ, VOICE_CHANCE, Contour
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ

_MARGIN_S = 0.25  # of the pause on either side
_LONGEST_TICKS = 20 * TICK_HZ
_FULL_S = WINDOW_S - 1  # Whisper drops a word that touches the end of its window
_EARLY_S = 0.08  # its alignment runs about this far ahead of the sound


@dataclass(frozen=True, eq=False)
class Passage:
    """An utterance, or part of a very long one. Its sound runs a little into the pauses."""

    number: int
    start_s: float
    end_s: float
    sound_start_s: float
    sound: NDArray[np.float32]

    @property
    def sound_s(self) -> float:
        return len(self.sound) / SAMPLE_RATE_HZ


def passages_s(sound: Contour, in_word: NDArray[np.bool_]) -> list[Span]:
    """Whisper finds words in anything, so it never hears what Silero did not take for a voice."""
    level_db, found = sound.level_db, []
    for start, end in runs(in_word):
        if sound.speech[start:end].max() <= VOICE_CHANCE:
            continue
        while end - start > _LONGEST_TICKS:
            first = start + _LONGEST_TICKS // 2
            quiet = np.convolve(level_db[first : start + _LONGEST_TICKS - TICK_HZ], np.ones(9), "valid")
            found.append((start, start := first + 4 + int(quiet.argmin())))
        found.append((start, end))
    return [(start / TICK_HZ, end / TICK_HZ) for start, end in found]


def cut_out(blocks: Iterable[NDArray[np.float32]], spans_s: Sequence[Span]) -> Iterator[Passage]:
    """Only the sound of one passage is held at a time."""
    blocks, held, held_at = iter(blocks), np.zeros(0, np.float32), 0
    for number, (start_s, end_s) in enumerate(spans_s):
        before_s = (spans_s[number - 1][1] + start_s) / 2 if number else 0
        after_s = (spans_s[number + 1][0] + end_s) / 2 if number + 1 < len(spans_s) else np.inf
        first = round(max(before_s, start_s - _MARGIN_S) * SAMPLE_RATE_HZ)
        last = round(min(after_s, end_s + _MARGIN_S) * SAMPLE_RATE_HZ)
        while held_at + len(held) < last and (block := next(blocks, None)) is not None:
            past = min(first - held_at, len(held))
            held, held_at = np.concatenate([held[past:], block]), held_at + past
        yield Passage(
            number, start_s, end_s, first / SAMPLE_RATE_HZ, held[first - held_at : last - held_at].copy()
        )


class Window:
    """Passages that wait until there are enough to fill a window."""

    def __init__(self) -> None:
        self.waiting: list[Passage] = []

    def add(self, passage: Passage) -> list[Passage]:
        """Gives a window's worth, or none yet. It ends at a long pause, so that sentences stay whole."""
        held = self.waiting = [*self.waiting, passage]
        filled_s = np.cumsum([each.sound_s for each in held])
        if filled_s[-1] <= _FULL_S:
            return []
        ends = [at for at in range(1, len(held)) if filled_s[-1] - filled_s[at - 1] <= _FULL_S]
        at = max(ends, key=lambda at: min(held[at].start_s - held[at - 1].end_s, 0.8) + filled_s[at - 1] / 12)
        self.waiting = held[at:]
        return held[:at]


def shared_out(words: Iterable[Word], window: Sequence[Passage]) -> list[list[Word]]:
    """Words on the window's clock, as each passage's own on the recording's."""
    at_s = np.cumsum([0, *(each.sound_s for each in window)]).tolist()
    shifts_s = [each.sound_start_s - start_s for each, start_s in zip(window, at_s, strict=False)]
    spans_s = [
        (each.start_s - shift_s, each.end_s - shift_s) for each, shift_s in zip(window, shifts_s, strict=True)
    ]
    held = in_utterances(_placed(words), spans_s)
    return [
        [_later(word, shift_s) for word in each.words] for each, shift_s in zip(held, shifts_s, strict=True)
    ]


def _placed(words: Iterable[Word]) -> Iterator[Word]:
    """A word after punctuation starts where that did, so it covers all that Whisper left out."""
    after_stop = True
    for word in words:
        start_s = (
            max(word.start_s, word.end_s - 0.1 * len(word.text.encode()) - 0.1)
            if after_stop
            else word.start_s
        )
        yield _later(replace(word, start_s=start_s), _EARLY_S)
        after_stop = not word.text[-1].isalnum()


def _later(word: Word, by_s: float) -> Word:
    return replace(word, start_s=word.start_s + by_s, end_s=word.end_s + by_s)
