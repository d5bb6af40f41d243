"""All that was said in a shoot, as one row of words. A stretch of it is a `range` of their numbers."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from operator import itemgetter

from otio_filmgpt.analysis.text.spelling import letters, spelled

# "Er" and "um" are words in other languages.
_FILLERS = {"uh", "uhh", "uhm", "umm", "erm", "ehm", "ahm", "euh", "hm", "hmm", "mm", "mmm"}
_ENGLISH_FILLERS = _FILLERS | {"um", "er", "err", "ah", "ahh", "eh", "em", "erum", "urm", "ahem"}


@dataclass(frozen=True)
class Said:
    """A word, or with no text a voice in which no word was heard. Beside a pause, its times are exact."""

    take: int
    text: str
    start_s: float
    end_s: float
    pause_s: float  # the silence before it: 0 if there is none to cut in, and infinite at a take's head
    opens_sentence: bool
    probability: float = 1.0  # with no text, that no word was said
    language: str | None = None

    @cached_property
    def is_filler(self) -> bool:
        return is_filler(self.text, self.language)

    @cached_property
    def spelled(self) -> str:
        return "" if self.is_filler else spelled(self.text, self.language)


class Speech:
    def __init__(self, words: Iterable[Said]) -> None:
        self.words = list(words)
        bare = [word.spelled.replace(" ", "") for word in self.words]
        self._letters = "".join(bare)
        self.offsets = [0, *accumulate(map(len, bare))]  # how many letters come before each word
        languages = Counter(word.language for word in self.words if word.language)
        self.language = max(languages, key=languages.__getitem__, default=None)

    def __len__(self) -> int:
        return len(self.words)

    def letters(self, stretch: range) -> str:
        return self._letters[self.offsets[stretch.start] : self.offsets[stretch.stop]]

    def letters_from(self, first: int, count: int) -> str:
        return self._letters[self.offsets[first] : self.offsets[first] + count]

    def letters_of(self, text: str) -> str:
        """Those that it would have if it were said, so without its fillers, unless that is all it is."""
        said = " ".join(word for word in text.split() if not is_filler(word, self.language))
        return letters(said or text, self.language)

    def spelled(self, stretch: range) -> list[str]:
        return [part for at in stretch for part in self.words[at].spelled.split()]

    def text(self, stretch: Iterable[int]) -> str:
        return " ".join(filter(None, (self.words[at].text.strip() for at in stretch)))

    def seconds(self, stretch: range) -> float:
        return self.words[stretch[-1]].end_s - self.words[stretch[0]].start_s

    def pause_before(self, at: int) -> float:
        return self.words[at].pause_s if at < len(self) else math.inf

    def phrases_in(self, stretch: range) -> list[range]:
        """Those that start in it."""
        low, high = (bisect_left(self.phrases, at, key=itemgetter(0)) for at in (stretch.start, stretch.stop))
        return self.phrases[low:high]

    def pauses_at(self, at: int) -> bool:
        """Whether a cut before this word would fall in silence."""
        return self.pause_before(at) > 0

    def opens_at(self, at: int) -> bool:
        return at == len(self) or self.words[at].opens_sentence

    @cached_property
    def phrases(self) -> list[range]:
        """From one pause to the next."""
        return self._parted([at for at in range(len(self)) if self.pauses_at(at)])

    @cached_property
    def sentences(self) -> list[range]:
        """Those with no pause between them count as one, since no cut can part them."""
        return self._parted([at for at in range(len(self)) if self.pauses_at(at) and self.opens_at(at)])

    @cached_property
    def openings(self) -> list[int]:
        """The words that follow a pause or open a sentence."""
        return [at for at in range(len(self)) if self.pauses_at(at) or self.opens_at(at)]

    @cached_property
    def takes(self) -> list[range]:
        return self._parted([at for at, word in enumerate(self.words) if word.pause_s == math.inf])

    @cached_property
    def sentence_of(self) -> list[range]:
        return [sentence for sentence in self.sentences for _ in sentence]

    @cached_property
    def take_of(self) -> list[range]:
        return [take for take in self.takes for _ in take]

    def _parted(self, firsts: Sequence[int]) -> list[range]:
        return [range(*ends) for ends in pairwise([*firsts, len(self)])]


def is_filler(word: str, language: str | None) -> bool:
    return spelled(word, language) in (_ENGLISH_FILLERS if language in (None, "en") else _FILLERS)


def overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop
