"""A script's lines, from plain text or a screenplay."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

from charset_normalizer import from_bytes
from striprtf.striprtf import rtf_to_text

from otio_filmgpt.core.errors import FilmGPTError

_MOST_BYTES = 20 << 20  # of text or of Word's markup, which for a feature's screenplay is about 3 MB
_WRAPPED_LETTERS = 60
_OTHER_FORMATS = (".doc", ".fdx", ".odt", ".pages", ".pdf")
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_SPACES = {f"{_WORD}tab": "\t", f"{_WORD}br": "\n", f"{_WORD}noBreakHyphen": "-"}

_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?\u2026])|(?<=[.!?\u2026][\"'\u201d\u2019]))(?<!\b[A-Z]\.)(?<!\b[DM][rs]\.)"
    r"(?<!\bMrs\.)(?<!\bSt\.)\s+(?![a-z])|(?<=[\u3002\uff01\uff1f])"
)
_DIRECTION = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_BULLET = re.compile(r"^(?:[-*\u2022\u2013\uf0b7]|\d{1,3}[.)])\s+")
_SCENE_HEADING = re.compile(r"(?:\d+\w?\.?\s+)?(?:INT|EXT|I/E)[./ ]")
_HEADING = re.compile(
    rf"#|{_SCENE_HEADING.pattern}|(?:FADE (?:IN|OUT)|THE END|CONTINUED)\W*$"
    r"|[A-Z ]+ TO(?::| BLACK\W*)$"
    r"|(?i:(?:scene|act) \d+\W*$)|(?i:title|author|credit|draft date):"
)
_NAMED = re.compile(  # "Ann: Hello", or as in a play, "ANN. Hello"
    r"(?P<name>[^\W\d][\w.'\u2019-]*(?: [\w.'\u2019-]+){0,2}?)"
    r"(?: ?:\s*|\t\s*|(?<=[A-Z]{3})(?:\.| [-\u2013\u2014]) +)(?P<said>(?!\d\d).*)$"
)
_CUE = re.compile(r"@?(?P<name>[^\W\d][\w.'\u2019-]*(?: [\w.'\u2019#-]+){0,3})(?<!\.) ?\^?$")


@dataclass(frozen=True)
class Line:
    """One sentence that should be said."""

    text: str
    speaker: str | None = None
    rows: tuple[str, ...] = ()  # as it was typed


def read_script(path: Path) -> list[Line]:
    if not (lines := script_lines(_text_of(path))):
        raise FilmGPTError(f"script: {path} holds no lines to say")
    return lines


def script_lines(text: str) -> list[Line]:
    """Headings, directions in brackets and a screenplay's action are not said."""
    rows = [_BULLET.sub("", _DIRECTION.sub("", row).strip()) for row in text.splitlines()]
    # A row that held only a direction does not end a speech, as an empty one does.
    rows = [row for row, typed in zip(rows, text.splitlines(), strict=True) if row or not typed.strip()]
    has_scenes = any(map(_SCENE_HEADING.match, rows))
    return [
        Line(
            " ".join(sentence.split()),
            speaker,
            tuple(filter(None, (" ".join(row.split()) for row in sentence.splitlines()))),
        )
        for speaker, said in _speeches(["" if _HEADING.match(row) else row for row in rows], has_scenes)
        for sentence in _SENTENCE_END.split(_DIRECTION.sub("", said))
        if any(map(str.isalnum, sentence))
    ]


def _speeches(rows: list[str], has_scenes: bool) -> Iterator[tuple[str | None, str]]:
    """Each speaker with their words, where rows that were only wrapped are joined again."""
    cues = [_CUE.match(row) if row.isupper() else None for row in rows]
    named = [_NAMED.match(row) for row in rows]
    named = [
        match if match and match["name"] in (match["name"].upper(), match["name"].title()) else None
        for match in named
    ]
    is_dialogue = _has_cast(named, rows) and sum(map(bool, named)) >= sum(map(bool, cues))
    is_screenplay = not is_dialogue and (_has_cast(cues, rows) or (has_scenes and any(cues)))
    names = cues if is_screenplay else named if is_dialogue else [None] * len(rows)
    speaker, said = None, ""
    for (before, row), name in zip(pairwise(["", *rows]), names, strict=True):
        if name:
            yield speaker, said
            speaker, said = name["name"].upper(), name.groupdict().get("said") or ""
        elif not row and said:
            yield speaker, said
            speaker, said = None if is_screenplay else speaker, ""
        elif row and (speaker or not (is_screenplay or is_dialogue)):
            is_wrapped = speaker or row[0].islower() or len(before) > _WRAPPED_LETTERS
            if said and (not is_wrapped or before.endswith((".", "?", "!"))):
                yield speaker, said
                said = ""
            said = f"{said}\n{row}"
    yield speaker, said


def _has_cast(names: list[re.Match[str] | None], rows: list[str]) -> bool:
    """Prose too may have a title in capitals or a "Note:", but they are few and do not come again."""
    cast = [name["name"].upper() for name in names if name]
    return len(cast) > len(set(cast)) or (len(cast) >= 2 and 4 * len(cast) >= sum(map(bool, rows)))


def _text_of(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise FilmGPTError(f"script: {path} cannot be read in that format. Save it as .docx or plain text")
    try:
        if path.stat().st_size > _MOST_BYTES and suffix != ".docx":
            raise FilmGPTError(f"script: {path} is too large to be a script")
        if suffix == ".docx":
            return _word_text(path)
        decoded = from_bytes(path.read_bytes()).best()
    except OSError as error:
        raise FilmGPTError(f"script: cannot read {path}: {error.strerror or error}") from error
    if decoded is None:
        raise FilmGPTError(f"script: {path} is not text. Save it as .docx or plain text")
    return rtf_to_text(str(decoded), errors="replace") if suffix == ".rtf" else str(decoded)


def _word_text(path: Path) -> str:
    """What is struck through, or deleted as a tracked change, is left out."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("word/document.xml") as markup:
            document = ElementTree.fromstring(markup.read(_MOST_BYTES))
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError) as error:
        raise FilmGPTError(f"script: {path} is damaged, locked or not a Word document") from error
    moved = {run for old in document.iter(f"{_WORD}moveFrom") for run in old}
    rows = [
        "".join(
            (part.text or "") if part.tag == f"{_WORD}t" else _WORD_SPACES.get(part.tag, "")
            for run in paragraph.iter(f"{_WORD}r")
            if run not in moved and not _is_struck(run)
            for part in run
        )
        for paragraph in document.iter(f"{_WORD}p")
    ]
    # Some writers space their paragraphs by a style, and others by leaving empty ones.
    return ("\n" if 5 * rows.count("") > len(rows) else "\n\n").join(rows)


def _is_struck(run: ElementTree.Element) -> bool:
    strike = run.find(f"{_WORD}rPr/{_WORD}strike")
    return strike is not None and strike.get(f"{_WORD}val") not in ("0", "false")
