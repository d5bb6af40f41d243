"""Resolve's own transcripts, as the subtitles of the files that a job hears."""

from pydantic import BaseModel, Field, ValidationError

from otio_filmgpt.analysis.speech.subtitles import Subtitles
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.recording import File, MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.resolve.channel import Call
from otio_filmgpt.resolve.footage import is_subclip
from otio_filmgpt.resolve.pool import Pool

_SILENCE = "(...)"


class _Timed(BaseModel):
    start: str = Field(min_length=1)  # a timecode of the clip
    end: str = Field(min_length=1)
    text: str = ""
    words: list["_Timed"] = []  # of a segment


class _Transcription(BaseModel):
    language: str | None = None
    segments: list[_Timed] = []


def transcribed(call: Call, pool: Pool, reporter: Reporter, file: File) -> Subtitles | None:
    """None unless the editor had Resolve transcribe the whole file, and its answer makes sense."""
    clip = next((pool.whole(c) for c in pool.clips.values() if file.path in (c.path, c.proxy)), None)
    if not clip or not clip.fps or not (answer := call("transcription", identity=clip.id)):
        return None
    name, rate = f"Resolve's transcript of {clip.name}", clip.rate
    if isinstance(file, MediaInfo):
        if is_subclip(clip, file):
            return None
        rate = clip.scale(file.rate, file.frames) * file.rate
    try:
        found, cues = _Transcription.model_validate(answer), []
        for each in (each for segment in found.segments for each in segment.words or [segment]):
            first, last = clip.frame_at(each.start), clip.frame_at(each.end)
            if not first <= last <= (file.duration_s + 1) * rate:
                raise FilmGPTError("its times lie outside the clip")
            if text := each.text.replace(_SILENCE, "").strip():
                cues.append(((float(first / rate), float(max(last, first + 1) / rate)), text))
    except (ValidationError, FilmGPTError) as error:
        reason = error if isinstance(error, FilmGPTError) else "it is in no known form"
        reporter.warn(f"did without {name}: {reason}")
        return None
    code = (found.language or "").lower().replace("_", "-").partition("-")[0]
    return Subtitles(name, cues, code if len(code) == 2 else None) if cues else None
