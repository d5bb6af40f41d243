"""The phrases of a sentence that might name something to show."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from otio_filmgpt.analysis.speech.transcript import Word, joined
from otio_filmgpt.analysis.text.spelling import COMMON, NUMBER_WORDS, spelled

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
    "herself himself itself ourselves themselves worse worst year years yesterday yet "
    "ate broke built caught chose drank drew drove fell flew forgot grew heard held hid hung led lent lost "
    "met paid ran rang rode sang sat sent slept sold spoke stole stood taught threw understood woke won wore "
    "wrote"
)
# No picture shows whose father a man is, and a stranger in his place would mislead.
_RELATIONS = (
    "aunt boss brother brothers colleague colleagues cousin dad daughter family father friend friends "
    "grandfather grandmother grandparents husband mom mother mum neighbour neighbor parents partner sister "
    "sisters son uncle wife"
)
_UNTELLING = COMMON | frozenset(f"{_PLAIN} {_RELATIONS}".split())
_BEFORE_A_THING = re.compile(
    "an?|the|my|your|his|her|its|our|their|this|th[eo]se|some|any|every|few|many|several|little|new|own|"
    "long|first|last|next|best|other|whole|good|great|same|"
    f"of|with|about|on|in|at|by|from|into|for|under|above|through|across|near|behind|inside|{NUMBER_WORDS}"
)
_BEFORE_A_VERB = re.compile(
    "i|we|you|s?he|they|who|to|will|would|can|could|should|must|might|not|just|also|never|always|often|"
    r"sometimes|still|please|usually|really|actually|finally|simply|hardly|barely"
)
_PLURAL = re.compile(r"\w+[^\Wisu]s")
_MOST_WORDS = 4
_PUNCTUATION = ".,;:?!\u2026\"'\u201c\u201d"


class NamedThing(NamedTuple):
    text: str  # with its article
    start_s: float  # of its first telling word
    is_thing: bool  # it is plural or follows a word such as "the" or "with", so it is hardly an opinion


def phrases(words: Sequence[Word], language: str | None) -> Iterator[NamedThing]:
    """Runs of telling words, up to any punctuation, such as "three red cups".

    Verbs are left out, since "a rabbit moved" is less like a picture of a rabbit than "a rabbit" is.
    """
    bare = ["", *(spelled(word.text, language) for word in words)]
    first, is_foreign = 0, language not in (None, "en")
    plain = [True]
    for before, word, own in zip(bare, words, bare[1:], strict=False):
        is_verb = not is_foreign and word.text.islower() and _is_verb(before.rpartition(" ")[2], own)
        plain.append(is_verb or _UNTELLING.issuperset(own.split()))
    for at, word in enumerate(words, 1):
        is_plural = not is_foreign and bool(_PLURAL.fullmatch(word.text.strip(_PUNCTUATION)))
        if plain[at]:
            first = at
        elif (
            at in (len(words), first + _MOST_WORDS)
            or not word.text[-1].isalnum()
            or plain[at + 1]
            or is_plural
        ):
            text = joined(words[first - (bare[first] in ("a", "an", "the")) : at]).strip(_PUNCTUATION)
            is_thing = is_foreign or is_plural or bool(_BEFORE_A_THING.fullmatch(bare[first]))
            yield NamedThing(text, words[first].start_s, is_thing)
            first = at


def _is_verb(before: str, word: str) -> bool:
    """By the look of two words. After "a" or "with", a word such as "striped" describes a thing."""
    if word.endswith("ed") and len(word) > 4 and not word.endswith("eed"):
        return not _BEFORE_A_THING.fullmatch(before)
    return bool(_BEFORE_A_VERB.fullmatch(before)) and not _PLURAL.fullmatch(word) and not word.endswith("ing")
