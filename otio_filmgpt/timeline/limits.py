"""How large a timeline may be. Files come from other people, and OTIO's parsers set no limits."""

import stat
from pathlib import Path

import numpy as np

from otio_filmgpt.core.errors import FilmGPTError

MAX_FILE_BYTES = 256 << 20  # Resolve writes about 17 kB a clip
MAX_TEXT_BYTES = 16 << 20  # of an EDL
MAX_DEPTH = 200  # of JSON values or XML elements; one level of nested timelines takes four or five
MAX_ITEMS = 50_000
MAX_TRACKS = 500  # in one stack
MAX_ELEMENTS = 3_000_000  # of XML, with each reference written out; Premiere uses about 100 a clip
MAX_VALUES = 10_000_000  # of JSON; Resolve writes about 300 a clip
MAX_TOKEN_VALUES = 60_000_000  # a token file is nothing but numbers
MAX_LENGTH_S = 48 * 3600
_NOT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_PART_BYTES = 1 << 20


def check_file(path: Path, limit_bytes: int) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # a pipe or a device may never end
        raise FilmGPTError("it is not a file")
    check_size(status.st_size, limit_bytes)


def check_size(size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise FilmGPTError(f"it is larger than the limit of {limit_bytes >> 20} MB")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise FilmGPTError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")


def check_count(items: int) -> None:
    if items > MAX_ITEMS:
        raise FilmGPTError(f"it holds more than the limit of {MAX_ITEMS:,} clips, gaps and tracks")


def check_elements(elements: int) -> None:
    if elements > MAX_ELEMENTS:
        raise FilmGPTError(f"it holds more than the limit of {MAX_ELEMENTS:,} XML elements")


def check_values(text: str, limit: int) -> None:
    """A value that takes two bytes in the file takes dozens in memory."""
    if text.count(",") > limit:
        raise FilmGPTError(f"it holds more than the limit of {limit:,} values")


def check_json(text: str) -> None:
    """OTIO's parser recurses, and deep nesting would crash the process."""
    check_values(text, MAX_VALUES)
    check_count(sum(text.count(f'"{schema}.') for schema in ("Clip", "Gap", "Track", "Stack")))
    marks = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_MARKS)
    depth = quotes = 0
    for first in range(0, len(marks), _PART_BYTES):
        part = np.frombuffer(marks[first : first + _PART_BYTES], np.uint8)
        quoted = quotes + np.cumsum(part == ord('"'))
        steps = np.isin(part, list(b"[{")).astype(int) - np.isin(part, list(b"]}"))
        depths = depth + np.cumsum(steps * (quoted % 2 == 0))
        check_depth(depths.max())
        depth, quotes = depths[-1], quoted[-1]
