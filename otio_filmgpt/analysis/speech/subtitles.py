"""An SRT or a VTT as a transcript. It says what is said, and the voice detector says exactly when."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from otio_filmgpt.analysis.speech.transcript import UNSPACED, Span, Transcript, Word, in_utterances
from otio_filmgpt.core.errors import FilmGPTError

FORMATS = {".srt": "srt", ".vtt": "webvtt"}
Cue = tuple[Span, str]

# Styles, positions, and sounds that are described and not said.
_UNSPOKEN = re.compile(r"</?[a-zA-Z0-9][^<>]*>|\{\\[^}]*\}|\[[^\]]*\]|^\s*(-|>>)\s|[♪♫]", re.MULTILINE)
_WORD = re.compile(rf"[{UNSPACED}]\W*?(?=\w|\s|$)|[^\s{UNSPACED}]+")
_MOST_SIGNS_HZ = 50  # fast talk has 25 characters a second
_GRAZE_S = 0.3  # a cue that lingers this far into the next voice holds none of its words


class Subtitles(NamedTuple):
    name: str  # for messages
    cues: list[Cue]
    language: str | None = None


def read_cues(path: Path, duration_s: float = np.inf) -> list[Cue]:
    """Those of a recording of this length. Editors export theirs on a clock that starts at a whole hour."""
    try:
        with path.open("rb") as file, av.open(file, "r", format=FORMATS[path.suffix.lower()]) as container:
            cues = [
                ((float(p.pts * p.time_base), float((p.pts + p.duration) * p.time_base)), bytes(p).decode())
                for p in container.demux()
                if p.pts is not None and p.duration and p.time_base
            ]
    except UnicodeDecodeError as error:
        raise FilmGPTError(f"{path} is not UTF-8 text. Save it as UTF-8, or move it away") from error
    except (OSError, av.FFmpegError) as error:
        raise FilmGPTError(f"{path} cannot be read ({error.strerror}). Mend it, or move it away") from error
    if not cues:
        raise FilmGPTError(f"{path} holds no subtitles that can be read. Mend it, or move it away")
    first_s = min(start_s for (start_s, _), _ in cues)
    origin_s = first_s // 3600 * 3600 if first_s > duration_s else 0
    return [
        ((start_s - origin_s, end_s - origin_s), html.unescape(_UNSPOKEN.sub("", text)))
        for (start_s, end_s), text in cues
    ]


def misfit(cues: Sequence[Cue], voiced_s: Sequence[Span]) -> str | None:
    """Why these cannot be what the voices say. Drones keep their flight logs in an SRT, for one."""
    starts_s, ends_s = np.array(voiced_s, float).reshape(-1, 2).T
    said = [span for span, text in cues if _WORD.search(text)]
    voiced = sum(bool(((starts_s < end_s) & (ends_s > start_s)).any()) for start_s, end_s in said)
    if 2 * voiced <= len(said):
        return "nobody speaks at the times that it gives"
    if sum(len(text) for _, text in cues) > _MOST_SIGNS_HZ * np.diff(said).sum():
        return "it holds more text than anybody could say"
    return None


def from_cues(cues: Sequence[Cue], voiced_s: Sequence[Span], language: str | None) -> Transcript:
    """A cue in which no voice is heard is trusted, and becomes an utterance by its own times."""
    spans_s, words = list(voiced_s), list[Word]()
    for (start_s, end_s), text in cues:
        if not (texts := _WORD.findall(text)):
            continue
        near = [(a, b) for a, b in spans_s if a < end_s and b > start_s]
        if not near:
            spans_s += (near := [(start_s, end_s)])
        held = [(a, b) for a, b in near if min(b, end_s) - max(a, start_s) > min(_GRAZE_S, (b - a) / 2)]
        words += _spread(texts, [(max(a, start_s), min(b, end_s)) for a, b in held or near])
    return Transcript(in_utterances(words, sorted(spans_s)), language, is_written=True)


def _spread(texts: Sequence[str], parts_s: Sequence[Span]) -> Iterator[Word]:
    """Words take time by their length, and a pause falls after punctuation where there is some near it."""
    lengths_s = np.diff(parts_s).ravel()
    said = np.cumsum([0, *(len(text) + 1 for text in texts)])
    stops = np.array([False, *(not text[-1].isalnum() for text in texts)])
    due = lengths_s.cumsum()[:-1] / lengths_s.sum() * said[-1]
    breaks = [0, *sorted(int((abs(said - at) - 5 * stops).argmin()) for at in due), len(texts)]
    for part_s, first, last in zip(parts_s, breaks, breaks[1:], strict=False):
        edges_s = np.interp(said[first : last + 1], said[[first, last]], part_s).tolist()
        yield from map(Word, texts[first:last], edges_s, edges_s[1:])
