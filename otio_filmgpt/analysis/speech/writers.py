"""Timed sentences as a script, as subtitles or as data. Their clock may be a recording's or a cut's."""

import html
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from otio_filmgpt.analysis.speech.transcript import Spoken, Word, ends_sentence, joined
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic

_LINE = 42  # characters, and a caption has two lines at most
_CAPTION_S = 7.0


def as_script(sentences: Sequence[Spoken]) -> str:
    return "".join(f"{sentence.text}\n" for sentence in sentences)


def as_srt(sentences: Sequence[Spoken]) -> str:
    return "".join(
        f"{number}\n{_times(caption, ',')}\n{_lines(caption)}\n\n"
        for number, caption in enumerate(_captions(sentences), 1)
    )


def as_vtt(sentences: Sequence[Spoken]) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_times(caption, '.')}\n{html.escape(_lines(caption), quote=False)}\n\n"
        for caption in _captions(sentences)
    )


def as_data(sentences: Sequence[Spoken]) -> list[dict[str, object]]:
    return [{"text": sentence.text} | asdict(sentence) for sentence in sentences]


def as_json(sentences: Sequence[Spoken]) -> str:
    return json.dumps(as_data(sentences), indent=1, ensure_ascii=False) + "\n"


WRITERS: dict[str, Callable[[Sequence[Spoken]], str]] = {
    ".txt": as_script,
    ".srt": as_srt,
    ".vtt": as_vtt,
    ".json": as_json,
}


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise FilmGPTError(f"cannot write {path}: its name must end in one of {', '.join(WRITERS)}")


def write_sentences(sentences: Sequence[Spoken], path: Path) -> None:
    """The suffix picks the format."""
    check_suffix(path)
    write_text(WRITERS[path.suffix.lower()](sentences), path)


def write_text(text: str, path: Path) -> None:
    try:
        with atomic(path.resolve()) as draft:
            draft.write_text(text, "utf-8")
    except OSError as error:
        raise FilmGPTError(f"cannot write {path}: {error.strerror or error}") from error


def _captions(sentences: Sequence[Spoken]) -> Iterator[Spoken]:
    for sentence in (each for each in sentences if each.words):
        parts = list(_readable(sentence.words))
        edges_s = [sentence.start_s, *(part[0].start_s for part in parts[1:]), sentence.end_s]
        yield from map(Spoken, edges_s, edges_s[1:], parts)


def _readable(words: tuple[Word, ...]) -> Iterator[tuple[Word, ...]]:
    """Parts that each fit one caption. They break after a full stop or a comma where one is near."""
    length = len(joined(words))
    count = math.ceil(max(length / (2 * _LINE - 6), (words[-1].end_s - words[0].start_s) / _CAPTION_S))
    if count < 2 or len(words) < 2:
        yield words
        return
    at = _break_near(words, length * (count // 2) / count, 20)
    yield from _readable(words[:at])
    yield from _readable(words[at:])


def _break_near(words: tuple[Word, ...], characters: float, stop_worth: int) -> int:
    def cost(at: int) -> float:
        stop = 1 if ends_sentence(words[at - 1]) else 0.6 * (not words[at - 1].text[-1].isalnum())
        return abs(len(joined(words[:at])) - characters) - stop_worth * stop

    return min(range(1, len(words)), key=cost)


def _lines(caption: Spoken) -> str:
    if len(caption.text) <= _LINE or len(caption.words) < 2:
        return caption.text
    at = _break_near(caption.words, len(caption.text) / 2, 3)
    return f"{joined(caption.words[:at])}\n{joined(caption.words[at:])}"


def _times(caption: Spoken, mark: str) -> str:
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{mark}{ms % 1000:03}"
        for ms in (round(1000 * caption.start_s), round(1000 * caption.end_s))
    )
