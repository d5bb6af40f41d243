"""What is said in a take but not meant for the cut: fillers, slates, and words to the crew. All are English
but the fillers.
"""

import re

from otio_filmgpt.analysis.text.speech import Speech, is_filler
from otio_filmgpt.analysis.text.spelling import NUMBER_WORDS, spelled

FILLER, SLATE, ASIDE = "filler", "slate", "aside"

_PADDING = "and|so|okay|all right|alright|right|well|now|oh|yeah|good|great|thanks|thank you|everyone|please"
_REGRET = "(?:i am )?sorry|oops|no|nope|wait|hang on|hold on|excuse me|again|one more time|damn|ugh|actually"
_RESTART = (
    "(?:let me|let us|i will|can i|can we|i am going to) (?:just )?(?:start|try|do|say|take|go|read)"
    "(?: that| it| this)?(?: one| bit| line| part)? (?:again|over|one more time|once more)|"
    "(?:let me )?(?:rephrase|redo) that|scratch that|from the top|i messed (?:that |it )?up"
)
_CALL = (
    f"(?:(?:scene|seen|slate|shot)(?: \\w+){{1,4}} )?take(?: (?:{NUMBER_WORDS}|to|too|for))+|"
    f"(?:scene|slate)(?: (?:{NUMBER_WORDS}))+|action|cut|rolling|(?:sound|camera) (?:speed|rolling)|"
    "quiet on set|that is a wrap|(?:are we|we are|is it) (?:rolling|recording)"
)
_HUM = re.compile(
    "oh|ooh|huh|how|ha|hum|am|arm|are|or|her|him|home|earn|urn|a|i|i am"
)  # as a filler is misheard
_HUM_PROBABILITY = 0.6
LONGEST_FILLER_S = 1.0  # a longer voice with no words may be speech that was missed
_LEAST_APART_S = 0.2  # a sound that is nearer to a word may be a part of it
_SHORTEST_WORD_S, _ALONE_S = 0.15, 1.0
_MOST_PHRASES = 4


def _made_of(needed: str, allowed: str) -> re.Pattern[str]:
    return re.compile(f"(?:(?:{allowed}) )*(?:{needed}) (?:(?:{needed}|{allowed}) )*")


_SET_PHRASES = {SLATE: _made_of(_CALL, _PADDING), ASIDE: _made_of(_RESTART, f"{_PADDING}|{_REGRET}")}
_REGRETS = _made_of(_REGRET, _PADDING)


def unmeant(speech: Speech) -> dict[int, str]:
    """The reason for each word that goes. Only whole phrases do, so every cut falls in a pause."""
    reasons: dict[int, str] = {}
    for number, phrase in enumerate(speech.phrases):
        if _is_hesitation(speech, phrase):
            reasons |= dict.fromkeys(phrase, FILLER)
        for last in speech.phrases[number : number + _MOST_PHRASES]:
            stretch = range(phrase.start, last.stop)
            for reason, pattern in _SET_PHRASES.items():
                if _stands_apart(speech, stretch) and pattern.fullmatch(_words(speech, stretch)):
                    reasons |= dict.fromkeys(stretch, reason)
    return reasons


def is_regret(speech: Speech, phrase: range) -> bool:
    """Such as "Sorry", which is an aside only between two attempts."""
    return bool(_REGRETS.fullmatch(_words(speech, phrase)))


def may_be_filler(word: str, language: str | None) -> bool:
    return is_filler(word, language) or bool(_HUM.fullmatch(spelled(word, language)))


def _is_hesitation(speech: Speech, phrase: range) -> bool:
    first, is_brief = speech.words[phrase.start], speech.seconds(phrase) < LONGEST_FILLER_S
    if not speech.text(phrase):
        # Whisper is asked for fillers, so what it leaves unwritten near other words is more often a word.
        is_missed = first.probability < 1 and speech.seconds(phrase) >= _SHORTEST_WORD_S
        apart_s = min(first.pause_s, speech.pause_before(phrase.stop))
        return is_brief and apart_s >= (_ALONE_S if is_missed else _LEAST_APART_S)
    is_alone = is_brief and len(phrase) == 1 and first.opens_sentence and not first.text[-1].isalnum()
    is_hum = is_alone and first.probability < _HUM_PROBABILITY and bool(_HUM.fullmatch(first.spelled))
    return is_hum or not speech.letters(phrase)


def _stands_apart(speech: Speech, stretch: range) -> bool:
    """It is no part of a sentence, as "take two" is of "Take two eggs". A longer one may end in a comma."""
    if speech.take_of[stretch.start] != speech.take_of[stretch[-1]]:
        return False
    is_long = len(stretch) > 2
    opens = speech.opens_at(stretch.start) or (is_long and speech.pause_before(stretch.start) > 0.3)
    return opens and (speech.opens_at(stretch.stop) or (is_long and speech.text(stretch).endswith(",")))


def _words(speech: Speech, stretch: range) -> str:
    return "".join(f"{word} " for word in speech.spelled(stretch))
