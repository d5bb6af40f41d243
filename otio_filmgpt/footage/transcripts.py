"""What is said in each recording: from subtitles, or from Whisper, and kept in the cache."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, StringConstraints, TypeAdapter

from otio_filmgpt.analysis.speech.model import SPEECH_MODEL
from otio_filmgpt.analysis.speech.passages import cut_out, passages_s
from otio_filmgpt.analysis.speech.subtitles import FORMATS, Subtitles, from_cues, misfit, read_cues
from otio_filmgpt.analysis.speech.transcript import Span, Transcript, in_utterances
from otio_filmgpt.analysis.speech.voice import measure, utterances_s, words
from otio_filmgpt.core import stored
from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.recording import File
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.footage.cache import key_of
from otio_filmgpt.footage.options import found_text_model
from otio_filmgpt.footage.workers import outcomes
from otio_filmgpt.media.sound import SAMPLE_RATE_HZ, sound_blocks

DEFAULT_SPEECH_MODEL = "openai/whisper-small"
_VERSION = 4  # raise it when the finding of voices or the hearing of words changes its results


class SpeechOptions(Options):
    """For a job that hears words."""

    speech_model: Annotated[str, AfterValidator(found_text_model)] = option(
        DEFAULT_SPEECH_MODEL, "The Whisper model that hears words: a hub name or a folder.", "NAME"
    )
    language: Annotated[str, StringConstraints(to_lower=True, min_length=1)] | None = option(
        None, "The language that is spoken, such as en or de. Otherwise each recording's is detected.", "CODE"
    )
    _ask_host: Callable[[File], Subtitles | None] | None = None

    def with_transcripts(self, ask_host: Callable[[File], Subtitles | None]) -> Self:
        """For a host that may have transcribed a file already. It is asked only of those that are heard."""
        (job := self.model_copy())._ask_host = ask_host
        return job

    def subtitles_of(self, file: File, recording_s: float) -> Subtitles | None:
        """Those beside it come before the host's, since they are how a transcript is corrected."""
        if path := subtitles_beside(file.path):
            return Subtitles(str(path), read_cues(path, recording_s))
        return self._ask_host(file) if self._ask_host else None


@dataclass(frozen=True)
class _Voices:
    utterances_s: list[Span]
    passages_s: list[Span]  # what Whisper is to hear


_VOICES = TypeAdapter(_Voices)
_HEARD = TypeAdapter(tuple[Transcript, float])  # with the chance that its language is right


def transcripts(files: Sequence[File], options: SpeechOptions, reporter: Reporter) -> dict[Path, Transcript]:
    """One for each file, in their order. Where nobody speaks, it has no words."""
    found: dict[Path, Transcript] = {}
    unheard: dict[File, _Voices] = {}
    for info, voices in _voices_of(files, reporter).items():
        if written := _from_subtitles(info, voices, options, reporter):
            found[info.path] = written
        elif not voices.passages_s:
            found[info.path] = Transcript(in_utterances((), voices.utterances_s))
        else:
            unheard[info] = voices
    for info, (transcript, chance) in _from_whisper(unheard, options, reporter).items():
        found[info.path] = transcript
        if chance < 0.6 and transcript.words:
            reporter.warn(
                f"took {info.path} to be in the language {transcript.language}. If not, give language"
            )
    return {info.path: found[info.path] for info in files}


def subtitles_beside(path: Path) -> Path | None:
    named = (path.with_suffix(suffix) for kind in FORMATS for suffix in (kind, kind.upper()))
    return next(filter(Path.is_file, named), None)


def _entry(info: File, *settings: object) -> Path:
    return stored.entry_path("words", (_VERSION, key_of(info), info.start_s, info.duration_s, settings))


def _voices_of(files: Sequence[File], reporter: Reporter) -> dict[File, _Voices]:
    def work(info: File, advance: Advance) -> _Voices:
        def blocks() -> Iterator[NDArray[np.float32]]:
            for block in sound_blocks(info):
                advance(len(block) / SAMPLE_RATE_HZ / max(1.0, float(info.duration_s)))
                yield block

        if not info.has_sound:
            return _Voices([], [])
        if kept := stored.fetch(entry := _entry(info)):
            return _VOICES.validate_json(kept)
        advance(0)
        in_word = words(contour := measure(blocks()))
        voices = _Voices(utterances_s(in_word), passages_s(contour, in_word))
        stored.store(entry, _VOICES.dump_json(voices), reporter)
        return voices

    found = {}
    weights = {info: float(info.duration_s) for info in files}
    for info, result in outcomes("Finding voices in", weights, work, reporter).items():
        if isinstance(result, MediaError):
            raise FilmGPTError(f"{info.path} {result}") from result
        found[info] = result
    return {info: found[info] for info in files}


def _subtitles(info: File, options: SpeechOptions) -> Subtitles | None:
    """Those of its own files, or else those of a recorder that covers all of it, on its clock."""
    whole_s = float(info.duration_s)
    own = [(part, found) for part in info.files if (found := options.subtitles_of(part.file, whole_s))]
    cues = [
        ((start_s + float(part.at_s), end_s + float(part.at_s)), text)
        for part, found in own
        for (start_s, end_s), text in found.cues
    ]
    # Those of the first file may be the whole recording's. Otherwise every file needs its own.
    if len(own) == len(info.files) or (cues and max(cues)[0][1] > info.files[-1].at_s > own[0][0].at_s == 0):
        return Subtitles(", ".join(found.name for _, found in own), cues, own[0][1].language)
    for part in (part for part in info.separate if part.at_s < 1 and part.end_s > whole_s - 1):
        if not (found := _subtitles(part.file, options)):
            continue
        at_s, stretch = float(part.at_s), float(part.stretch)
        placed = (((at_s + stretch * a, at_s + stretch * b), text) for (a, b), text in found.cues)
        if cues := [(span, text) for span, text in placed if 0 <= sum(span) / 2 <= whole_s]:
            return found._replace(cues=[((max(a, 0.0), min(b, whole_s)), text) for (a, b), text in cues])
    return None


def _from_subtitles(
    info: File, voices: _Voices, options: SpeechOptions, reporter: Reporter
) -> Transcript | None:
    if not (found := _subtitles(info, options)):
        return None
    if reason := misfit(found.cues, voices.utterances_s):
        reporter.warn(f"did without {found.name}: {reason}")
        return None
    return from_cues(found.cues, voices.utterances_s, options.language or found.language)


def _from_whisper(
    files: dict[File, _Voices], options: SpeechOptions, reporter: Reporter
) -> dict[File, tuple[Transcript, float]]:
    entries = {info: _entry(info, SPEECH_MODEL.key(options.speech_model), options.language) for info in files}
    found = {info: _HEARD.validate_json(kept) for info in files if (kept := stored.fetch(entries[info]))}
    if not (missing := [info for info in files if info not in found]):
        return found
    folder = SPEECH_MODEL.converted(options.speech_model, reporter)
    from otio_filmgpt.analysis.speech.recognition import Listener  # these need the extra
    from otio_filmgpt.analysis.speech.whisper import Whisper

    whisper = Whisper(folder)
    if options.language:
        whisper.check_language(options.language)
    total_s = sum(end_s - start_s for info in missing for start_s, end_s in files[info].passages_s)
    with reporter.progress(
        f"Transcribing {len(missing)} file{'s' * (len(missing) != 1)}", total_s
    ) as advance:
        for info in missing:
            listener = Listener(whisper, options.language)
            said = listener.words(cut_out(sound_blocks(info), files[info].passages_s), advance)
            utterances = in_utterances(said, files[info].utterances_s)
            found[info] = (
                Transcript(utterances, listener.language if said else None),
                listener.language_chance,
            )
            stored.store(entries[info], _HEARD.dump_json(found[info]), reporter)
    return found
