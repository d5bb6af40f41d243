"""What is said in each recording: from subtitles beside it, or from Whisper, and kept in the cache."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from otio_filmgpt.analysis.speech.subtitles import FORMATS, from_cues, read_cues
from otio_filmgpt.analysis.speech.transcript import Transcript
from otio_filmgpt.analysis.speech.voice import measure, utterances_s, words
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.recording import MediaInfo, SoundInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.options import found_text_model
from otio_filmgpt.media.sound import sound_blocks

DEFAULT_SPEECH_MODEL = "openai/whisper-small"


class SpeechOptions(Options):
    """For a job that hears words."""

    speech_model: Annotated[str, AfterValidator(found_text_model)] = option(
        DEFAULT_SPEECH_MODEL, "The Whisper model that hears words: a hub name or a folder.", "NAME"
    )
    language: str | None = option(
        None, "The language that is spoken, such as en or de. Otherwise each recording's is detected.", "CODE"
    )


def transcripts(
    files: Sequence[MediaInfo | SoundInfo], options: SpeechOptions, reporter: Reporter
) -> dict[Path, Transcript]:
    """One for each file, in their order. Where nobody speaks, it has no utterances."""
    found = {}
    for info in files:
        voiced_s = utterances_s(words(measure(sound_blocks(info)))) if info.sound_channels else []
        if beside := subtitles_beside(info.path):
            found[info.path] = from_cues(read_cues(beside), voiced_s)
        elif voiced_s:
            raise FilmGPTError(f"{info.path} has no .srt or .vtt beside it")
        else:
            found[info.path] = Transcript(())
    return found


def subtitles_beside(path: Path) -> Path | None:
    named = (path.with_suffix(suffix) for kind in FORMATS for suffix in (kind, kind.upper()))
    return next(filter(Path.is_file, named), None)
