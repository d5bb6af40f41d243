"""The engine's errors, as OTIO's callers expect them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError


class PluginError(otio.exceptions.OTIOError, FilmGPTError):
    """Callers may catch it as either."""


@contextmanager
def as_otio_errors() -> Iterator[None]:
    try:
        yield
    except (FilmGPTError, OSError) as error:
        if Path(sys.argv[0]).stem in ("otioconvert", "otiocat", "otiotool"):  # they would show a traceback
            raise SystemExit(f"error: {error}") from error
        raise PluginError(str(error)) from error
