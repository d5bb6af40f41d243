"""What an editor drops from talk: fillers, slates, false starts, and all but the best attempt at a sentence.

Only whole phrases go, so every cut falls in a pause. The set phrases are English; the rest needs no language.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from rapidfuzz import fuzz, process

from otio_filmgpt.analysis.text.speech import Speech

FILLER, SLATE, ASIDE, FALSE_START, RETAKE = "filler", "slate", "aside", "false start", "retake"

_NUMBERS = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\\w+teen|twenty|thirty|forty|fifty|sixty|"
    "seventy|eighty|ninety|hundred|thousand|million"
)
_PADDING = (
    "and|so|okay|ok|all right|alright|right|well|now|oh|yeah|good|great|thanks|thank you|everyone|please"
)
_REGRET = "(?:i am )?sorry|oops|no|nope|wait|hang on|hold on|excuse me|again|one more time|damn|ugh|actually"
_RESTART = (
    "(?:let me|let us|i will|can i|can we|i am going to) (?:just )?(?:start|try|do|say|take|go|read)"
    "(?: that| it| this)?(?: one| bit| line| part)? (?:again|over|one more time|once more)|"
    "(?:let me )?(?:rephrase|redo) that|scratch that|from the top|i messed (?:that |it )?up"
)
_CALL = (
    f"(?:(?:scene|seen|slate|shot)(?: \\w+){{1,4}} )?take(?: (?:{_NUMBERS}|to|too|for))+|action|cut|rolling|"
    "(?:sound|camera) (?:speed|rolling)|quiet on set|that is a wrap|"
    "(?:are we|we are|is it) (?:rolling|recording)"
)


def _made_of(needed: str, allowed: str) -> re.Pattern[str]:
    return re.compile(f"(?:(?:{allowed}) )*(?:{needed}) (?:(?:{needed}|{allowed}) )*")


_SET_PHRASES = {SLATE: _made_of(_CALL, _PADDING), ASIDE: _made_of(_RESTART, f"{_PADDING}|{_REGRET}")}
_REGRETS = _made_of(_REGRET, _PADDING)
_OPENERS = re.compile("^(?:(?:and|so|okay|well|now|but) )+")
_TELLING = re.compile(
    f"{_NUMBERS}|first|second|third|not|no|never|he|she"
)  # a small word that changes the sense
_SLIGHT = re.compile(
    "a|an|the|and|so|but|or|well|now|okay|just|really|very|actually|that|this|it|is|was|are|were|of|in|at|to|for"
)

_LONGEST_FILLER_S = 1.0  # a longer voice with no words may be speech that was missed
_OPENING_LETTERS = 14
_NEAR_S = 90.0  # within one take, a sentence that comes again later than this is a recap
_SAME, _SIMILAR = 75, 62  # the percentage of letters that two attempts share
_SURE = 0.8  # two words that were both heard with this probability are not one word misheard


class _Repeat(NamedTuple):
    worse: range
    better: range
    reason: str
    differs: bool  # in a word that may matter


@dataclass
class Verdicts:
    reasons: dict[int, str] = field(default_factory=dict)  # for each word that goes
    replaced: dict[range, range] = field(default_factory=dict)  # an attempt, and the one that is better
    doubts: list[range] = field(default_factory=list)  # kept, though much like another sentence

    def drop(self, stretch: range, reason: str) -> None:
        self.reasons |= {at: reason for at in stretch if at not in self.reasons}


def judge(speech: Speech) -> Verdicts:
    verdicts = Verdicts()
    for number, phrase in enumerate(speech.phrases):
        if not speech.letters(phrase) and (speech.text(phrase) or speech.seconds(phrase) < _LONGEST_FILLER_S):
            verdicts.drop(phrase, FILLER)
        for last in speech.phrases[number : number + 4]:
            stretch = range(phrase.start, last.stop)
            for reason, pattern in _SET_PHRASES.items():
                if _stands_apart(speech, stretch) and pattern.fullmatch(_words(speech, stretch)):
                    verdicts.drop(stretch, reason)
    repeats = _repeats(speech, verdicts)
    edges = {edge for repeat in repeats if not repeat.differs for edge in _edges(speech, repeat.worse)}
    for repeat in repeats:  # the latest first, so that what lies between two attempts is judged before them
        if repeat.worse.start in verdicts.reasons:
            continue
        first, second = sorted(repeat[:2], key=lambda attempt: attempt.start)
        between = range(first.stop, second.start)
        if _is_retake(speech, repeat, between, verdicts, edges):
            verdicts.drop(repeat.worse, repeat.reason)
            verdicts.replaced[repeat.worse] = repeat.better
            for phrase in _phrases_in(speech, between):
                if _REGRETS.fullmatch(_words(speech, phrase)) and not _kept(
                    speech, range(first.stop, phrase.start), verdicts
                ):
                    verdicts.drop(phrase, ASIDE)
        elif repeat.differs and len(repeat.worse) > 4 and not _kept(speech, between, verdicts):
            verdicts.doubts.append(repeat.worse)
    return verdicts


def stumbles(speech: Speech, stretch: range) -> int:
    """Fillers, and words that are said twice running."""
    words = speech.spelled(stretch)
    doubled = sum(
        words[at : at + n] == words[at + n : at + 2 * n] for n in (1, 2, 3) for at in range(len(words) - n)
    )
    inner = [
        at
        for at in stretch
        if speech.letters(range(stretch.start, at)) and speech.letters(range(at, stretch.stop))
    ]
    return doubled + sum(not speech.words[at].spelled for at in inner)


def _is_retake(
    speech: Speech, repeat: _Repeat, between: range, verdicts: Verdicts, edges: set[tuple[int, int]]
) -> bool:
    """The further apart two attempts are, the more it takes to show that the speaker did not mean both."""
    worse, better, reason, differs = repeat
    count, kept = len(speech.spelled(worse)), _kept(speech, between, verdicts)
    is_regretted = bool(kept and _REGRETS.fullmatch(kept))
    if is_regretted or (not kept and any(verdicts.reasons.get(at) == ASIDE for at in between)):
        return count > 1 + 2 * differs
    if differs or speech.text(worse).endswith("?") > speech.text(better).endswith("?"):
        return False
    if not kept:  # "No. No." is meant, and so is "Yes. Yes, I did."
        return count > 2 or (reason == FALSE_START and (count > 1 or not speech.opens_at(worse.stop)))
    if not (_opens(speech, worse.start, verdicts) and _opens(speech, better.start, verdicts)):
        return False
    (_, start), (_, stop) = _edges(speech, worse)
    is_in_passage = (1, start) in edges or (0, stop) in edges  # the sentence beside it is said again too
    if speech.take_of[worse.start] != speech.take_of[better.start]:
        return is_in_passage and count > 1
    return (
        speech.seconds(between) < _NEAR_S
        and count > 2
        and (is_in_passage or (count > 6 and len(kept.split()) < 30))
    )


def _edges(speech: Speech, stretch: range) -> tuple[tuple[int, int], tuple[int, int]]:
    """Its head (0) and its tail (1), counted in letters so that a filler does not part two neighbours."""
    return (0, speech.offsets[stretch.start]), (1, speech.offsets[stretch.stop])


def _repeats(speech: Speech, verdicts: Verdicts) -> list[_Repeat]:
    """Pairs of attempts that open alike and say the same, the latest first."""
    phrases = [
        phrase for phrase in speech.phrases if speech.letters(phrase) and phrase.start not in verdicts.reasons
    ]
    heads = [_head(speech, phrase) for phrase in phrases]
    found = []
    for number, phrase in reversed(list(enumerate(phrases))):
        alike = process.extract(
            heads[number], heads[number + 1 :], scorer=fuzz.ratio, score_cutoff=65, limit=None
        )
        # A start may be too short to have a head of its own, so the next phrases are always tried.
        later = sorted(
            {*(number + 1 + at for _, _, at in alike), *range(number + 1, min(number + 4, len(phrases)))}
        )
        for again in (phrases[at].start for at in later[:12]):
            first = _attempt(speech, phrase.start, again, verdicts)
            if repeat := _compared(speech, first, again, verdicts):
                found.append(repeat)
                if repeat.worse == first and not repeat.differs:
                    break
    return found


def _head(speech: Speech, phrase: range) -> str:
    words = _words(speech, range(phrase.start, min(phrase.start + _OPENING_LETTERS, len(speech))))
    return _OPENERS.sub("", words).replace(" ", "")[:_OPENING_LETTERS]


def _attempt(speech: Speech, first: int, limit: int, verdicts: Verdicts) -> range:
    """From this word to the end of its sentence, or to where the speaker gives up."""
    stop = first
    for phrase in _phrases_in(speech, range(first, min(limit, speech.sentence_of[first].stop))):
        gives_up = verdicts.reasons.get(phrase.start) in (ASIDE, SLATE) or _REGRETS.fullmatch(
            _words(speech, phrase)
        )
        if stop > first and gives_up:
            break
        stop = phrase.stop if speech.letters(phrase) else stop
    return range(first, stop)


def _compared(speech: Speech, first: range, again: int, verdicts: Verdicts) -> _Repeat | None:
    """Which of two attempts is the worse, if they are attempts at one thing."""
    second = _attempt(speech, again, len(speech), verdicts)
    if echo := _echo(speech, first, range(again, speech.take_of[again].stop)):
        stretch, differs = echo
        if len(speech.letters(range(stretch.stop, max(stretch.stop, second.stop)))) > 2:
            return _Repeat(first, second, FALSE_START, differs)
        is_whole = speech.opens_at(first.stop) and stretch.stop <= second.stop
        if is_whole and stumbles(speech, first) < stumbles(speech, second):
            return _Repeat(second, first, RETAKE, differs)
        if not differs or len(speech.letters(second)) >= len(speech.letters(first)) - 2:
            return _Repeat(first, range(again, max(stretch.stop, second.stop)), RETAKE, differs)
    if len(speech.spelled(second)) > 2 and (echo := _echo(speech, second, first)):
        return _Repeat(second, first, FALSE_START if echo[0].stop < first.stop else RETAKE, echo[1])
    return None


def _echo(speech: Speech, attempt: range, other: range) -> tuple[range, bool] | None:
    """The opening of `other` that says what `attempt` does, and whether a telling word differs."""
    said = speech.letters(attempt)
    stops = range(other.start + 1, min(other.stop, other.start + 2 * len(attempt) + 4) + 1)
    best = process.extractOne(
        said, [speech.letters(range(other.start, stop)) for stop in stops], scorer=fuzz.ratio
    )
    if not best or best[1] < (_SIMILAR if len(said) > _OPENING_LETTERS else _SAME):
        return None
    stretch = range(other.start, stops[best[2]])
    following = range(stretch.start, min(stretch.stop + 1, other.stop))
    return stretch, best[1] < _SAME or all(_differ(speech, attempt, each) for each in (stretch, following))


def _differ(speech: Speech, attempt: range, other: range) -> bool:
    """Whether the attempt holds something that the other lacks, and that was not merely misheard."""
    ours, theirs = (
        [(part, speech.words[at].probability) for at in stretch for part in speech.words[at].spelled.split()]
        for stretch in (attempt, other)
    )
    changes = SequenceMatcher(
        None, [w for w, _ in ours], [w for w, _ in theirs], autojunk=False
    ).get_opcodes()
    for kind, low, high, other_low, other_high in changes:
        lost, gained = ours[low:high], theirs[other_low:other_high]
        lost_letters, gained_letters = ("".join(word for word, _ in side) for side in (lost, gained))
        is_sure = all(probability >= _SURE for _, probability in lost + gained)
        is_broken_off = high == len(ours) and len(lost) == 1 and gained_letters.startswith(lost_letters[:2])
        if (
            kind == "equal"
            or lost_letters == gained_letters
            or (is_broken_off and len(lost_letters) < len(gained_letters))
        ):
            continue
        if is_sure and any(_TELLING.fullmatch(word) for word, _ in lost + gained):
            return True
        is_misheard = fuzz.ratio(lost_letters, gained_letters) >= (78 if is_sure else 45)
        is_doubtful = not is_sure and len(lost) <= 2 and 4 * len(lost) <= len(ours)
        is_stutter = all(word in (w for w, _ in theirs) for word, _ in lost) and not gained
        if not (is_misheard or is_doubtful or is_stutter or all(_SLIGHT.fullmatch(word) for word, _ in lost)):
            return True
    return False


def _stands_apart(speech: Speech, stretch: range) -> bool:
    """It is no part of a sentence, as "take two" is of "Take two eggs"."""
    is_closed = speech.opens_at(stretch.stop) or speech.text(stretch[-1:]).endswith(",")
    return (
        is_closed
        and (speech.opens_at(stretch.start) or speech.words[stretch.start].pause_s > 0.3)
        and (speech.take_of[stretch.start] == speech.take_of[stretch[-1]])
        and (speech.opens_at(stretch.start) or len(stretch) > 2)
        and (speech.opens_at(stretch.stop) or len(stretch) > 2)
    )


def _opens(speech: Speech, at: int, verdicts: Verdicts) -> bool:
    return speech.opens_at(at) or at - 1 in verdicts.reasons


def _words(speech: Speech, stretch: range) -> str:
    return "".join(f"{word} " for word in speech.spelled(stretch))


def _kept(speech: Speech, stretch: range, verdicts: Verdicts) -> str:
    """The words of it that stay."""
    return "".join(
        f"{speech.words[at].spelled} "
        for at in stretch
        if at not in verdicts.reasons and speech.words[at].spelled
    )


def _phrases_in(speech: Speech, stretch: range) -> list[range]:
    low, high = (
        bisect_left(speech.phrases, at, key=lambda phrase: phrase.start)
        for at in (stretch.start, stretch.stop)
    )
    return speech.phrases[low:high]


def in_spoken_order(speech: Speech, verdicts: Verdicts) -> list[int]:
    """The words that stay. Where a later take replaces a sentence, what followed that sentence follows it."""
    places = list(map(float, range(len(speech))))
    for worse, better in sorted(verdicts.replaced.items(), key=lambda pair: -pair[0].start):
        if better.start < speech.take_of[worse.start].stop:
            continue
        rest = range(worse.stop, speech.take_of[worse.start].stop)
        for at in rest:
            if places[at] == at:
                places[at] = places[better[-1]] + (at - worse.start) / (len(speech) + 1) / 2
    return sorted((at for at in range(len(speech)) if at not in verdicts.reasons), key=places.__getitem__)
