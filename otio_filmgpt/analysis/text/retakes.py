"""False starts, and all but the best attempt at a sentence. In doubt, both attempts stay."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from rapidfuzz import fuzz, process

from otio_filmgpt.analysis.text.asides import ASIDE, LONGEST_FILLER_S, SLATE, is_regret, unmeant
from otio_filmgpt.analysis.text.speech import Speech, overlap
from otio_filmgpt.analysis.text.spelling import NUMBER_WORDS

FALSE_START, RETAKE = "false start", "retake"

# In English: small words that change the sense, those that do not, and those that only open a sentence.
_TELLING = re.compile(f"{NUMBER_WORDS}|first|second|third|not|no|never|he|she")
_SLIGHT = re.compile("a|an|the|and|so|but|or|well|now|okay|just|really|very|actually|that|this|it|is|of|to")
_OPENERS = re.compile("^(?:(?:and|so|okay|well|now|but) )+")

_HEAD_LETTERS = 14
_MOST_TRIED = 12  # later phrases for each phrase
_NEAR_S = 90.0  # within one take, a sentence that comes again later than this is a recap
_SAME, _SIMILAR = 75, 62  # the percentage of letters that two attempts share
_RUN_UP_PHRASES, _RUN_UP_WORDS = 30, 8  # the most of a run-up, and the least that shows one by itself
_GUESS = 0.45  # the probability of a word that may be any other
_UNSURE = 0.65  # the same, in a run-up
_SURE = 0.8  # two words that were both heard with this probability are not one word misheard


class _Repeat(NamedTuple):
    worse: range
    better: range
    reason: str
    differs: bool  # in a word that may matter

    @property
    def between(self) -> range:
        return range(min(self.worse.stop, self.better.stop), max(self.worse.start, self.better.start))


@dataclass
class Verdicts:
    reasons: dict[int, str]  # for each word that goes
    replaced: dict[range, range] = field(default_factory=dict)  # an attempt, and the one that is better
    doubts: list[range] = field(default_factory=list)  # kept, though much like the next sentence

    def drop(self, stretch: range, reason: str) -> None:
        self.reasons |= {at: reason for at in stretch if at not in self.reasons}

    def leans_on(self, attempt: range, other: range) -> bool:
        """Whether it went because `other` says the same, or what replaced it did. Both must not go."""
        if attempt.start in self.reasons and attempt.start < other.start:
            return True
        return any(
            overlap(better, other) or (attempt.start in worse and self.leans_on(better, other))
            for worse, better in self.replaced.items()
            if overlap(worse, attempt)
        )


def judge(speech: Speech) -> Verdicts:
    verdicts = Verdicts(unmeant(speech))
    repeats = _repeats(speech, verdicts)
    # Counted in letters, so that a filler does not part two neighbours.
    heads = {speech.offsets[each.worse.start] for each in repeats if not each.differs}
    tails = {speech.offsets[each.worse.stop] for each in repeats if not each.differs}
    for repeat in repeats:  # the latest first, so that what lies between two attempts is judged before them
        worse, better = repeat[:2]
        if worse.start in verdicts.reasons or verdicts.leans_on(better, worse):
            continue
        regret = _regret(speech, worse, verdicts) if worse.start < better.start else range(0)
        kept = [at for at in repeat.between if at not in verdicts.reasons and at not in regret]
        in_passage = speech.offsets[worse.start] in tails or speech.offsets[worse.stop] in heads
        if _is_retake(speech, repeat, len(speech.text(kept).split()), bool(regret), in_passage, verdicts):
            verdicts.drop(worse, repeat.reason)
            verdicts.drop(regret, ASIDE)
            verdicts.replaced[worse] = better
        elif repeat.differs and len(worse) > 4 and not kept:
            verdicts.doubts.append(worse)
    _drop_run_ups(speech, verdicts)
    return verdicts


def in_spoken_order(speech: Speech, verdicts: Verdicts) -> list[int]:
    """The words that stay. Where a later take replaces a sentence, what followed that sentence follows it."""
    places: list[tuple[int, ...]] = [(at,) for at in range(len(speech))]
    for worse, better in sorted(verdicts.replaced.items(), key=lambda pair: -pair[0].start):
        rest = range(worse.stop, speech.take_of[worse.start].stop)
        for at in takewhile(lambda at: len(places[at]) == 1, rest if better.start >= rest.stop else ()):
            places[at] = (*places[better[-1]], at)
    return sorted((at for at in range(len(speech)) if at not in verdicts.reasons), key=places.__getitem__)


def stumbles(speech: Speech, stretch: range) -> int:
    """Fillers between its words, and words that are said twice running within a sentence."""
    first, last = speech.offsets[stretch.start], speech.offsets[stretch.stop]
    edges = [
        stretch.start,
        *(at for at in stretch[1:] if speech.words[at - 1].text.endswith((".", "?", "!"))),
        stretch.stop,
    ]
    doubled = [
        words[at : at + n] == words[at + n : at + 2 * n]
        for words in map(speech.spelled, map(range, edges, edges[1:]))
        for n in (1, 2, 3)
        for at in range(len(words) - n)
    ]
    return sum(doubled) + sum(
        speech.words[at].is_filler and first < speech.offsets[at] < last for at in stretch
    )


def _is_retake(
    speech: Speech,
    repeat: _Repeat,
    words_between: int,
    is_regretted: bool,
    in_passage: bool,
    verdicts: Verdicts,
) -> bool:
    """The further apart two attempts are, the more it takes to show that the speaker did not mean both.

    It is `in_passage` if the sentence beside it is said again too.
    """
    worse, better, reason, differs = repeat
    count = len(speech.spelled(worse))
    if is_regretted and (not words_between or (in_passage and speech.seconds(repeat.between) < _NEAR_S)):
        return count > 1 + differs
    is_answered = speech.text(worse).endswith("?") and not speech.text(better).endswith("?") and count < 6
    if differs or is_answered:  # "You went to Paris?" "You went to Paris."
        return False
    if not words_between:  # "No. No." is meant, and so is "Yes. Yes, I did."
        is_stutter = not speech.opens_at(worse.stop) and speech.letters(better).startswith(
            speech.letters(worse)
        )
        return count > 2 or (reason == FALSE_START and (count > 1 or is_stutter))
    if not all(speech.opens_at(each.start) or each.start - 1 in verdicts.reasons for each in (worse, better)):
        return False
    if speech.take_of[worse.start] != speech.take_of[better.start]:
        return in_passage and count > 1
    is_near = speech.seconds(repeat.between) < _NEAR_S
    return is_near and ((in_passage and count > 2) or (count > 6 and words_between < 30))


def _drop_run_ups(speech: Speech, verdicts: Verdicts) -> None:
    """Where a speaker goes back and says it all again, it all goes, wherever Whisper put the full stops."""
    firsts = [phrase.start for phrase in speech.phrases if speech.letters(phrase)]
    heads = [_head(speech, first) for first in firsts]
    for number, first in enumerate(firsts):
        take, later = speech.take_of[first], heads[number + 1 : number + _RUN_UP_PHRASES]
        for _, _, ahead in process.extract(heads[number], later, scorer=fuzz.ratio, score_cutoff=70):
            run_up = range(first, again := firsts[number + 1 + ahead])
            reasons = {verdicts.reasons.get(at) for at in run_up}
            is_sign = reasons & {FALSE_START, RETAKE} or len(speech.spelled(run_up)) >= _RUN_UP_WORDS
            # An "Okay" before it may be somebody's answer.
            opens_alike = (
                first in verdicts.reasons or speech.words[first].spelled == speech.words[again].spelled
            )
            is_near = again in take and speech.seconds(run_up) < _NEAR_S
            if not (is_sign and opens_alike and is_near and None in reasons):
                continue
            echo, differs = _echo(speech, run_up, range(again, take.stop), _UNSURE) or (range(0), True)
            if not differs and not verdicts.leans_on(echo, run_up):
                for phrase in speech.phrases_in(run_up):  # a long voice with no words may be something else
                    if speech.text(phrase) or speech.seconds(phrase) < LONGEST_FILLER_S:
                        verdicts.drop(phrase, FALSE_START if FALSE_START in reasons else RETAKE)
                verdicts.replaced[run_up] = echo


def _regret(speech: Speech, attempt: range, verdicts: Verdicts) -> range:
    """The apology that comes straight after an attempt, if one does."""
    stop = attempt.stop
    for phrase in speech.phrases_in(range(stop, min(stop + 20, speech.take_of[attempt.start].stop))):
        if verdicts.reasons.get(phrase.start) == ASIDE or is_regret(speech, phrase):
            stop = phrase.stop
        elif speech.letters(phrase):
            break
    # "I'm sorry, we are closed" may be the very sentence that is said twice.
    said = speech.letters(regret := range(attempt.stop, stop))
    return (
        regret[:0] if said and speech.letters(speech.sentence_of[attempt.start]).startswith(said) else regret
    )


def _repeats(speech: Speech, verdicts: Verdicts) -> list[_Repeat]:
    """Pairs of attempts that open alike and say much the same, the latest first."""
    phrases = [each for each in speech.phrases if speech.letters(each) and each.start not in verdicts.reasons]
    heads, found = [_head(speech, phrase.start) for phrase in phrases], []
    for number in reversed(range(len(phrases))):
        later = heads[number + 1 :]
        alike = process.extract(heads[number], later, scorer=fuzz.ratio, score_cutoff=70, limit=None)
        # A false start may be too short to have a head of its own, so the next few phrases are always tried.
        for ahead in sorted({*(at for _, _, at in alike), *range(min(4, len(later)))})[:_MOST_TRIED]:
            again, likeness = phrases[number + 1 + ahead].start, partial(fuzz.ratio, heads[number])
            if (
                len(phrases[number + 1 + ahead]) < 3
                and max(later[ahead : ahead + 2], key=likeness) != later[ahead]
            ):
                continue  # these are the last words of the first attempt, and not the first of the next
            first = _attempt(speech, phrases[number].start, again, verdicts)
            if repeat := _compared(speech, first, _attempt(speech, again, len(speech), verdicts), verdicts):
                found.append(repeat)
                if repeat.worse == first and not repeat.differs:
                    break
    return found


def _head(speech: Speech, first: int) -> str:
    words = " ".join(speech.spelled(range(first, min(first + _HEAD_LETTERS, len(speech)))))
    return _OPENERS.sub("", words).replace(" ", "")[:_HEAD_LETTERS]


def _attempt(speech: Speech, first: int, limit: int, verdicts: Verdicts) -> range:
    """From this word to the end of its sentence, or to where the speaker gives up."""
    stop = first
    for phrase in speech.phrases_in(range(first, min(limit, speech.sentence_of[first].stop))):
        if stop > first and (
            verdicts.reasons.get(phrase.start) in (ASIDE, SLATE) or is_regret(speech, phrase)
        ):
            break
        stop = phrase.stop if speech.letters(phrase) else stop
    return range(first, stop)


def _compared(speech: Speech, first: range, second: range, verdicts: Verdicts) -> _Repeat | None:
    """Which of two attempts is the worse, if they are attempts at one thing."""
    is_regretted = bool(_regret(speech, first, verdicts))
    if echo := _echo(speech, first, range(second.start, speech.take_of[second.start].stop)):
        stretch, differs = echo
        if len(speech.letters(range(stretch.stop, max(stretch.stop, second.stop)))) > 2:
            return _Repeat(first, second, FALSE_START, differs)
        is_whole = speech.opens_at(first.stop) and stretch.stop <= second.stop and not is_regretted
        if is_whole and stumbles(speech, first) < stumbles(speech, second):
            return _Repeat(second, first, RETAKE, differs)
        goes_on = len(speech.letters(range(second.stop, max(stretch.stop, second.stop)))) > _HEAD_LETTERS
        if (
            is_regretted
            or goes_on
            or not differs
            or len(speech.letters(second)) >= len(speech.letters(first)) - 2
        ):
            return _Repeat(first, range(second.start, max(stretch.stop, second.stop)), RETAKE, differs)
    # If neither opens a sentence, the second is the end of a later attempt, and not a new one.
    is_new = len(speech.spelled(second)) > 2 and (
        speech.opens_at(first.start) or speech.opens_at(second.start)
    )
    if not is_regretted and is_new and (echo := _echo(speech, second, first)):
        return _Repeat(second, first, FALSE_START if echo[0].stop < first.stop else RETAKE, echo[1])
    return None


def _echo(speech: Speech, attempt: range, other: range, guess: float = _GUESS) -> tuple[range, bool] | None:
    """The opening of `other` that says what `attempt` does, and whether a telling word differs."""
    said = speech.letters(attempt)
    stops = range(other.start + 1, min(other.stop, other.start + 2 * len(attempt) + 4) + 1)
    openings = [speech.letters(range(other.start, stop)) for stop in stops]
    best = process.extractOne(said, openings, scorer=fuzz.ratio)
    if not best or best[1] < (_SIMILAR if len(said) > _HEAD_LETTERS else _SAME):
        return None
    stretch = range(other.start, stops[best[2]])
    longer = range(stretch.start, min(stretch.stop + 1, other.stop))  # with a word that was broken off
    return stretch, best[1] < _SAME or all(
        _differ(speech, attempt, each, guess) for each in (stretch, longer)
    )


def _differ(speech: Speech, attempt: range, other: range, guess: float) -> bool:
    """Whether the attempt holds something that the other lacks, and that was not merely misheard."""
    ours, theirs = speech.spelled(attempt), speech.spelled(other)
    our_odds, their_odds = (
        [speech.words[at].probability for at in each for _ in speech.words[at].spelled.split()]
        for each in (attempt, other)
    )
    for _, low, high, other_low, other_high in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        lost, gained = ours[low:high], theirs[other_low:other_high]
        was, now = "".join(lost), "".join(gained)
        is_sure = (odds := min(our_odds[low:high] + their_odds[other_low:other_high])) >= _SURE
        is_broken_off = (
            high == len(ours) and len(lost) == 1 and len(was) < len(now) and was[:2] == now[: len(was[:2])]
        )
        if was == now or is_broken_off:
            continue
        if is_sure and any(map(_TELLING.fullmatch, lost + gained)):
            return True
        is_misheard = fuzz.ratio(was, now) >= (78 if is_sure else 45)
        # A word that was broken off is heard as almost anything, and so is one that Whisper only guessed at.
        stops_short = high == len(ours) and not speech.opens_at(other.stop)
        is_doubtful = odds < (_SURE if stops_short else guess) and len(lost) <= min(2, len(ours) / 4)
        is_stutter = not gained and set(lost) <= set(theirs)
        if not (is_misheard or is_doubtful or is_stutter or all(map(_SLIGHT.fullmatch, lost))):
            return True
    return False
