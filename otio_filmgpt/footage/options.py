"""The options that say which footage a job looks at, and how."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, field_validator

from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.values import AbsolutePath, Words
from otio_filmgpt.footage.filters import Filter

DEFAULT_TEXT_MODEL = "google/siglip-base-patch16-224"


def verify_option() -> Any:
    return option(True, "Decode each frame of the cut once, and cut again without any damaged stretch.")


def thorough_option() -> Any:
    return option(False, "Decode all of large footage, instead of the stretches that look best at a glance.")


def slow_motion_option() -> Any:
    return option(False, "Slow high-rate takes down to the timeline's rate, frame for frame, without sound.")


def found_text_model(name: str) -> str:
    """A folder as its absolute path, and anything else as a hub name."""
    folder = os.path.expanduser(name)  # noqa: PTH111 (Path's raises for an unknown user)
    return str(Path(folder).absolute()) if os.path.isdir(folder) else name  # noqa: PTH112 (and on a long name)


class FilterOptions(Options):
    """Which of the files to use."""

    include: list[str] = option(
        [],
        "Use only the files that pass: name:A001*, folder:day2, date:2025-06-01..2025-06-03, "
        "location:51.5,-0.12,500m, or from Resolve location:Harbour, bin:Interviews, keyword:wide.",
        "KIND:VALUE",
    )
    exclude: list[str] = option([], "Leave out the files that pass. Written like include.", "KIND:VALUE")

    @field_validator("include", "exclude", mode="before")
    @classmethod
    def _read_filters(cls, value: object) -> list[str]:
        """YAML makes a mapping of `name: A001*`, alone or in a list."""
        typed: list[str] = []
        for item in value if isinstance(value, list | tuple) else [value]:
            for kind, values in item.items() if isinstance(item, dict) else [(None, item)]:
                each = values if isinstance(values, list) else [values]
                typed += (f"{kind}:{one}" if kind else str(one) for one in each)
        return [str(Filter.parse(text)) for text in typed]


class _Sources(Options):
    sources: list[AbsolutePath] = option(
        ..., "Files, folders, or OTIO collections or timelines.", "SOURCE", min_length=1
    )


class FileOptions(FilterOptions, _Sources):
    """Which files to use."""


class SourceOptions(FileOptions):
    """Which footage to look at."""

    text_model: Annotated[str, AfterValidator(found_text_model)] = option(
        DEFAULT_TEXT_MODEL, "The SigLIP or CLIP model that matches words: a hub name or a folder.", "NAME"
    )


class FootageOptions(SourceOptions):
    """For a job that cuts from the footage."""

    query: Words | None = option(None, "Use only the footage that shows this.", "TEXT")
    verify: bool = verify_option()
