"""Option values as people type them."""

import os
from fractions import Fraction
from pathlib import Path
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    WithJsonSchema,
)

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import absolute
from otio_filmgpt.core.rates import exact_rate

PACES_S = {"slow": 6.0, "medium": 3.2, "fast": 1.6}


def parse_seconds(value: object) -> object:
    """Take 1:30 and 1:02:03 beside plain seconds."""
    if not isinstance(value, str):
        return value
    try:
        parts = [float(part) for part in value.strip().removesuffix("s").split(":")]
    except ValueError:
        parts = []
    if not 1 <= len(parts) <= 3 or not all(0 <= part < 60 for part in parts[1:]):
        raise ValueError(
            f"{value!r} is not a length of time. Write seconds (90) or minutes and seconds (1:30)"
        )
    return sum(part * 60**power for power, part in enumerate(reversed(parts)))


def _pace(value: object) -> object:
    if isinstance(value, str) and value.strip().isalpha():
        if value.strip().lower() not in PACES_S:
            raise ValueError(f"{value!r} is not a pace. Write slow, medium, fast or a number of seconds")
        return PACES_S[value.strip().lower()]
    return parse_seconds(value)


def _rate(value: str | float | Fraction) -> Fraction:
    try:
        return exact_rate(value)
    except FilmGPTError as error:
        raise ValueError(str(error)) from error


def _path(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold a null character. On Windows, put it in single quotes")
    return absolute(Path(os.path.expanduser(path)))  # noqa: PTH111 (Path's raises for an unknown user)


AbsolutePath = Annotated[Path, AfterValidator(_path)]
Seconds = Annotated[float, BeforeValidator(parse_seconds), Field(gt=0, le=24 * 3600)]
Pace = Annotated[float, BeforeValidator(_pace), Field(ge=0.25, le=60)]
Rate = Annotated[Fraction, PlainValidator(_rate), PlainSerializer(str), WithJsonSchema({"type": "string"})]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
