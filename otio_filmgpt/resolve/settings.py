"""The entries' options as text: in the dialog, and in a file that also remembers the dialog's answers."""

import configparser
import difflib
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_origin

from pydantic.fields import FieldInfo

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic
from otio_filmgpt.core.options import choices
from otio_filmgpt.resolve.entries import ENTRIES, Entry

FILE = "settings.txt"  # every system opens this suffix in a text editor
_HEADER = """\
# Options for Workspace > Scripts > FilmGPT. Write a value after its = sign, without quotes.
# An empty value means the default. FilmGPT rewrites this file, keeping the values but not added comments.
"""

Texts = dict[str, str]  # by field name


def read(path: Path) -> dict[str, Texts]:
    """What is set for each entry."""
    parser = configparser.ConfigParser(interpolation=None, delimiters=("=",), default_section="")
    data = path.read_bytes() if path.exists() else b""
    try:
        parser.read_string("\n".join(data.decode(json.detect_encoding(data)).splitlines()), path.name)
    except UnicodeError as error:
        raise FilmGPTError(f"{path} is not Unicode text. Save it as UTF-8") from error
    except configparser.Error as error:
        raise FilmGPTError(f"{path} cannot be read. {error}") from error
    settings = {}
    for label in parser.sections():
        _check_known(label, ENTRIES, f"{path}: there is no entry")
        texts = {
            key.replace("-", "_"): _unquoted(text) for key, text in parser[label].items() if text.strip()
        }
        for name in texts:
            _check_known(
                _spelled(name), map(_spelled, ENTRIES[label].options), f"{path}: {label} has no option"
            )
        settings[label] = texts
    return settings


def write(path: Path, settings: Mapping[str, Texts]) -> None:
    """Write the file with every option of every entry, whether or not it is set."""
    with atomic(path) as draft:
        draft.write_text("\n".join([_HEADER, *_lines(settings)]), encoding="utf-8")


def dialog_fields(entry: Entry, texts: Texts) -> list[dict[str, object]]:
    fields: list[dict[str, object]] = []
    for name, field in entry.options.items():
        kind, text, words = _kind(field), texts.get(name, ""), ["", *choices(field.annotation).split("|")]
        if kind == "switch":
            text = (
                "yes" if configparser.ConfigParser.BOOLEAN_STATES.get(text.lower(), field.default) else "no"
            )
        shown = {"name": name, "label": name.replace("_", " ").capitalize(), "help": _help(field)}
        fields.append(shown | {"kind": kind, "text": text, "choices": list(dict.fromkeys([*words, text]))})
    return fields


def values(entry: Entry, texts: Texts) -> dict[str, Any]:
    """The options for `Job.parse`, which reads text just as it does on the command line."""
    return {
        name: _listed(text) if _kind(entry.options[name]) == "lines" else text.strip()
        for name, text in texts.items()
        if text.strip()
    }


def _lines(settings: Mapping[str, Texts]) -> Iterator[str]:
    hints = {"switch": " Write yes or no.", "lines": " Write one to a line, and indent all but the first."}
    for label, entry in ENTRIES.items():
        yield f"[{label}]"
        for name, field in entry.options.items():
            words = choices(field.annotation).replace("|", " or ")
            hint = f" Write {words}." if _kind(field) == "choice" else hints.get(_kind(field), "")
            yield from textwrap.wrap(_help(field) + hint, 100, initial_indent="# ", subsequent_indent="# ")
            yield f"{_spelled(name)} = " + "\n    ".join(_listed(settings.get(label, {}).get(name, "")))
        yield ""


def _kind(field: FieldInfo) -> str:
    if field.annotation is bool:
        return "switch"
    if get_origin(field.annotation) is list:
        return "lines"
    return "choice" if choices(field.annotation) else "text"


def _help(field: FieldInfo) -> str:
    default = field.default
    if field.is_required() or default in (None, [], "") or default is False:
        return field.description or ""
    return f"{field.description} By default {'yes' if default is True else default}."


def _listed(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _unquoted(text: str) -> str:
    """Windows puts quotes round a copied path."""
    return "\n".join(re.sub(r'^"([^"]*)"$', r"\1", line) for line in _listed(text))


def _spelled(name: str) -> str:
    return name.replace("_", "-")


def _check_known(word: str, known: Iterable[str], complaint: str) -> None:
    nearest = difflib.get_close_matches(word, list(known), n=1, cutoff=0)[0]
    if word != nearest:
        raise FilmGPTError(f"{complaint} {word}. Did you mean {nearest}?")
