"""What is said in a recording, and when. Times are seconds from its first frame, or its first sample."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

Span = tuple[float, float]  # start and end, in seconds

_SENTENCE_END = re.compile(r"[.?!…。？！؟।-][\"'”’»)\]」]*$")  # noqa: RUF001
_TITLE = re.compile(r"(Mrs?|Ms|Dr|St|Prof)\.")
# Thai, Lao, Burmese, Chinese and Japanese put no spaces between words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_NEEDLESS_SPACE = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")
_SHORT_PAUSE_S = 0.35
_LONG_PAUSE_S = 1.2  # it ends a sentence, whatever the punctuation says
_LONG_SENTENCE_S = 20.0  # after this, so does any pause


@dataclass(frozen=True)
class Word:
    """Its times are too loose to cut on, but they lie within its utterance."""

    text: str  # with its punctuation, and without spaces
    start_s: float
    end_s: float
    probability: float = 1.0


@dataclass(frozen=True)
class Spoken:
    start_s: float
    end_s: float
    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return joined(self.words)


class Utterance(Spoken):
    """A voice between two pauses. Its edges are the voice detector's, so a cut outside them clips nothing.

    It has no words where none were made out, as in a laugh or a filler.
    """


class Sentence(Spoken):
    """Whole utterances, so its edges are safe too. Two sentences with no pause between them are one."""


@dataclass(frozen=True)
class Transcript:
    utterances: tuple[Utterance, ...]  # in order, and apart
    language: str | None = None  # a code such as "en", where it is known
    is_written: bool = False  # as subtitles are, which hold every word and no filler

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for utterance in self.utterances for word in utterance.words)

    def sentences(self) -> list[Sentence]:
        """An utterance with no words lies inside a sentence or between two, and never makes one."""
        found: list[Sentence] = []
        for each in (each for each in self.utterances if each.words):
            if found and _goes_on(found[-1], each):
                found[-1] = Sentence(found[-1].start_s, each.end_s, found[-1].words + each.words)
            else:
                found.append(Sentence(each.start_s, each.end_s, each.words))
        return found


def joined(words: Iterable[Word]) -> str:
    return _NEEDLESS_SPACE.sub("", " ".join(word.text for word in words))


def ends_sentence(word: Word) -> bool:
    return bool(_SENTENCE_END.search(word.text)) and not _TITLE.fullmatch(word.text)


def _goes_on(sentence: Sentence, following: Utterance) -> bool:
    last, first = sentence.words[-1], following.words[0].text
    # Whisper may leave out all punctuation for a while, and still write capitals.
    seems_new = last.text[-1].isalnum() and first[0].isupper() and not re.match(r"I\b", first)
    return (
        not ends_sentence(last)
        and following.start_s - sentence.end_s < (_SHORT_PAUSE_S if seems_new else _LONG_PAUSE_S)
        and sentence.end_s - sentence.start_s < _LONG_SENTENCE_S
    )


def in_utterances(words: Iterable[Word], spans_s: Sequence[Span]) -> tuple[Utterance, ...]:
    """One utterance for each span. A word goes to the span that it overlaps most, or else to the nearest."""
    starts_s, ends_s = np.array(spans_s, float).reshape(-1, 2).T
    held: list[list[Word]] = [[] for _ in spans_s]
    for word in words:
        number = int((np.minimum(ends_s, word.end_s) - np.maximum(starts_s, word.start_s)).argmax())
        start_s, end_s = np.clip([word.start_s, word.end_s], *spans_s[number]).round(3).tolist()
        held[number].append(Word(word.text, start_s, end_s, word.probability))
    return tuple(Utterance(*span, tuple(its)) for span, its in zip(spans_s, held, strict=True))
