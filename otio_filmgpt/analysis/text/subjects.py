"""The phrases of a sentence that might name something to show."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from otio_filmgpt.analysis.speech.transcript import Word, joined
from otio_filmgpt.analysis.text.spelling import COMMON, spelled

# More English words that name nothing. Each phrase costs a pass of the text model, and may match by accident.
_PLAIN = (
    "above across actually after again against ago almost along already always among another anyone anything "
    "anyway around ask asked away back bad basically became because become before began behind being believe "
    "below beside best better between both bought brought call called came come comes coming day days done "
    "down during each either else end enough even ever every everybody everyone everything far feel felt few "
    "finally find first found gave get gets getting give go goes going gone good got great happen happened "
    "having here him honestly hour hours idea inside instead into keep kept kind knew last later least left "
    "less let life little long look looked looking looks lot lots made make makes making many matter may "
    "maybe mean meant might minute minutes moment month months more most much must myself near nearly need "
    "needed never new next nobody none nothing now off often oh okay once one only onto other others out "
    "outside over own part past perhaps point probably put quite rather reason remember right said same saw "
    "see seem seemed seen several should simply since somebody someone something sometimes soon sort spent "
    "start started still such suddenly sure take taken takes tell than these thing things think those though "
    "thought through time times today together told tomorrow too took towards tried try trying twice uh um "
    "under until up upon use used usually want wanted way week weeks went whether while whole within without "
    "herself himself itself ourselves themselves worse worst year years yesterday yet"
)
_UNTELLING = COMMON | frozenset(_PLAIN.split())
_BEFORE_A_THING = re.compile(
    "an?|the|my|your|his|her|its|our|their|this|th[eo]se|some|any|every|one|few|many|several|little|new|own|"
    "of|with|about|on|in|at|by|from|into|for"
)
_MOST_WORDS = 4
_PUNCTUATION = ".,;:?!\u2026\"'\u201c\u201d"


class NamedThing(NamedTuple):
    text: str  # with its article
    start_s: float  # of its first telling word
    is_thing: bool  # it follows a word such as "the" or "with", so it is hardly a verb or an opinion


def phrases(words: Sequence[Word], language: str | None) -> Iterator[NamedThing]:
    """Runs of telling words, up to any punctuation, such as "three red cups"."""
    bare = ["", *(spelled(word.text, language) for word in words)]
    first, is_foreign = 0, language not in (None, "en")
    for at, word in enumerate(words, 1):
        if _is_plain(bare[at]):
            first = at
        elif (
            at in (len(words), first + _MOST_WORDS) or not word.text[-1].isalnum() or _is_plain(bare[at + 1])
        ):
            text = joined(words[first - (bare[first] in ("a", "an", "the")) : at]).strip(_PUNCTUATION)
            yield NamedThing(
                text, words[first].start_s, is_foreign or bool(_BEFORE_A_THING.fullmatch(bare[first]))
            )
            first = at


def _is_plain(bare: str) -> bool:
    return _UNTELLING.issuperset(bare.split())
