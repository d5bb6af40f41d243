"""The values of the options that name a camera, as people type them."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from otio_filmgpt.core.values import AbsolutePath, parse_seconds


def _signed_seconds(value: object) -> object:
    if isinstance(value, str) and value.strip().startswith("-"):
        return -float(str(parse_seconds(value.strip()[1:])))
    return parse_seconds(value)


Time = Annotated[float, BeforeValidator(_signed_seconds), Field(ge=-24 * 3600, le=24 * 3600)]


class _Typed(BaseModel):
    """A value with parts, given either as one text or part by part."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return cls._parts(str(value).strip()) if isinstance(value, str | Path) else value

    @classmethod
    def _parts(cls, text: str) -> dict[str, object]:
        raise NotImplementedError


class SoundFile(_Typed):
    """FILE, or FILE:CHANNEL. A folder stands for the files that a recorder split one recording into."""

    path: AbsolutePath
    channel: int | None = Field(default=None, ge=1)

    @classmethod
    def _parts(cls, text: str) -> dict[str, object]:
        match = re.fullmatch(r"(.+)[:@#](\d+)", text)
        if match and not Path(text).exists():
            return {"path": match[1], "channel": match[2]}
        if not text:
            raise ValueError("name a file")
        return {"path": text}


class Mic(SoundFile):
    """CAMERA=FILE, or FILE alone for a microphone whose owner has no camera."""

    camera: str | None = None

    @classmethod
    def _parts(cls, text: str) -> dict[str, object]:
        camera, equals, file = text.partition("=")
        if not equals or Path(text).exists():
            return super()._parts(text)
        return {"camera": camera.strip(), **super()._parts(file.strip())}


class Offset(_Typed):
    """NAME=SECONDS: how long after the first camera this camera or file starts."""

    name: str
    start_s: Time

    @classmethod
    def _parts(cls, text: str) -> dict[str, object]:
        name, _, start_s = text.rpartition("=")
        if not name:
            raise ValueError(f"{text!r} is not an offset. Write it like cam2=3.5, or cam2=-1:04")
        return {"name": name.strip(), "start_s": start_s}


class Pin(_Typed):
    """CAMERA=START-END, counted from the start of the cut."""

    camera: str
    start_s: Time
    end_s: Time

    @classmethod
    def _parts(cls, text: str) -> dict[str, object]:
        if not (match := re.fullmatch(r"(.+)[=@]([^-=@]+)-([^-=@]+)", text)):
            raise ValueError(f"{text!r} is not a pinned range. Write it like cam2=1:10-1:25")
        return {"camera": match[1].strip(), "start_s": match[2], "end_s": match[3]}

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if not 0 <= self.start_s < self.end_s:
            raise ValueError(f"the range pinned to {self.camera} must end after it starts")
        return self
