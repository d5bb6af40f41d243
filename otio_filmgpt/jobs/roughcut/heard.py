"""From a job's sources to the words in them. No picture is decoded."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.analysis.speech.transcript import Transcript, Utterance, Word, ends_sentence
from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.analysis.text.speech import Said, Speech
from otio_filmgpt.analysis.text.spelling import COMMON
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import exact_rate
from otio_filmgpt.core.recording import MediaInfo, Recording, SoundInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.core.time import Range, merged
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.capture import has_date
from otio_filmgpt.footage.reader import readable_info
from otio_filmgpt.footage.recordings import as_recordings
from otio_filmgpt.footage.source import Source
from otio_filmgpt.footage.transcripts import SpeechOptions, transcripts
from otio_filmgpt.footage.verified import Verified
from otio_filmgpt.footage.workers import for_each
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, SOUND_SUFFIXES, probe_sound, sound_blocks

Files = dict[Path, MediaInfo | SoundInfo]
_LAST_SOUND_S = 0.3
_LONG_PAUSE_S = 2.0  # it ends a sentence, whatever the punctuation says
_LONG_SENTENCE_S = 30.0  # after this, so does any pause


@dataclass(frozen=True)
class Roll:
    """What a word calls its take: a recording, or one stretch of it that the user marked."""

    recording: Recording
    marks: Range
    stretch: float  # how much longer it plays than it was recorded, where an editor has set another rate

    @property
    def path(self) -> Path:
        return self.recording.file.path

    def power(self) -> NDArray[np.float32]:
        """[ticks] of its sound."""
        hop = SAMPLE_RATE_HZ // TICK_HZ
        blocks = sound_blocks(self.recording.file)
        power = np.concatenate([np.add.reduceat(block**2, range(0, len(block), hop)) for block in blocks])
        return power.take((np.arange(len(power)) / self.stretch).astype(int), mode="clip")

    def of(self, file: MediaInfo | SoundInfo) -> "Roll":
        """It keeps its recorder."""
        file = replace(file, separate=self.recording.file.separate)
        return replace(self, recording=replace(self.recording, file=file))


def probed(sources: Sequence[Source], thorough: bool, reporter: Reporter) -> Files:
    """The recordings, with the damage that their packets show, or if `thorough` all that decoding finds."""

    def work(path: Path, advance: Advance) -> MediaInfo | SoundInfo:
        if path.suffix.lower() in SOUND_SUFFIXES:
            return probe_sound(path)
        info = readable_info(path, advance)
        return Verified(info, reporter).check(np.ones(info.frames, bool), advance) if thorough else info

    files = for_each("Checking", {source.path: 1.0 for source in sources}, work, reporter)
    return as_recordings(files.values(), sources, reporter, cuts_sound=True)


def hear(
    sources: Sequence[Source], files: Files, options: SpeechOptions, reporter: Reporter
) -> tuple[list[Roll], Speech]:
    """The rolls in which someone speaks, in order of capture if all are dated, and their words."""
    offers: dict[str, list[Source]] = {}  # copies of a file are one recording
    for source in (source for source in sources if source.path in files):
        offers.setdefault(identify(source.path).content, []).append(source)
    if not offers:
        raise FilmGPTError("none of the sources holds a recording that can be read")
    own = {files[same[0].path]: same for same in offers.values()}
    shot = {i: i.created.timestamp() for i in own if isinstance(i, MediaInfo) and i.created and has_date(i)}
    infos = sorted(shot, key=shot.__getitem__) if len(shot) == len(own) else list(own)
    heard, rolls, words, silent = transcripts(infos, options, reporter), list[Roll](), list[Said](), []
    for info in (info for info in infos if info.path in heard):
        before = len(rolls)
        for roll in _rolls(info, own[info]):
            said = list(_words(heard[info.path], len(rolls), roll.marks, roll.stretch))
            if any(word.text for word in said):
                rolls, words = [*rolls, roll], words + said
        if len(rolls) == before:
            silent.append(f"{info.path} {'holds no speech' if info.has_sound else 'has no sound'}")
    if not rolls:
        more = f", and so on for {len(silent) - 3} more" * (len(silent) > 3)
        raise FilmGPTError(
            f"there are no words to cut by: {'; '.join(silent[:3])}{more}. "
            "`assemble` and `trim` cut by the picture"
        )
    for fault in silent:
        reporter.warn(f"{fault}, so it is left out")
    return rolls, Speech(words)


def _rolls(info: MediaInfo | SoundInfo, sources: Sequence[Source]) -> Iterator[Roll]:
    played, fps = info, sources[0].details.get("played_fps")
    if isinstance(info, MediaInfo) and fps and exact_rate(str(fps)) != exact_rate(info.rate):
        played = replace(info, rate=exact_rate(str(fps)))
    stretch = played.duration_s / info.duration_s
    for start_s, end_s in merged(source.marks_s or (Fraction(0), info.duration_s) for source in sources):
        marks = Range(max(start_s * stretch, Fraction(0)), min(end_s * stretch, played.duration_s))
        yield Roll(Recording(played, sources[0].details), marks, float(stretch))


def _with_last_sounds(utterances: Sequence[Utterance]) -> list[Utterance]:
    """The voice detector may part a word from its last consonant, which then has no words of its own."""
    whole: list[Utterance] = []
    for each in utterances:
        if whole and whole[-1].words and not each.words and each.end_s - whole[-1].end_s < _LAST_SOUND_S:
            whole[-1] = replace(whole[-1], end_s=each.end_s)
        else:
            whole.append(each)
    return whole


def _words(transcript: Transcript, take: int, marks: Range, stretch: float) -> Iterator[Said]:
    """Those whose middle is within the marks. `stretch` scales the times, for a clip at another rate."""
    last_end_s = worded_s = opened_s = -math.inf
    is_closed = True  # the last word ended its sentence
    # After a pause, a capital on a word that is no name shows that the last sentence was given up.
    plain = (COMMON | {word.text for word in transcript.words if word.text.islower()}) - {"i"}
    for utterance in _with_last_sounds(transcript.utterances):
        words = utterance.words or (
            Word("", utterance.start_s, utterance.end_s, float(transcript.is_written)),
        )
        for number, word in enumerate(words):
            start_s = stretch * (word.start_s if number else utterance.start_s)
            end_s = stretch * (word.end_s if number + 1 < len(words) else utterance.end_s)
            if not marks.start_s <= (start_s + end_s) / 2 <= marks.end_s:
                continue
            pause_s = 0.0 if number and last_end_s >= 0 else max(start_s - last_end_s, 0.0)
            is_late = start_s - worded_s > _LONG_PAUSE_S or start_s - opened_s > _LONG_SENTENCE_S
            is_new = word.text.istitle() and word.text.lower() in plain
            opens = is_closed or (pause_s > 0 and (is_late or is_new))
            yield Said(take, word.text, start_s, end_s, pause_s, opens, word.probability, transcript.language)
            last_end_s, opened_s = end_s, start_s if opens else opened_s
            if word.text:
                is_closed, worded_s = ends_sentence(word), end_s
