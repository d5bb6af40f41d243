"""What the user says must be in the edit: typed, or flagged and marked in the host."""

import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, PlainSerializer, PlainValidator, WithJsonSchema

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import timecode_frames
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.footage.source import Source

_TIMECODE = r"\d+:\d\d:\d\d[:;]\d+"
_TIME = rf"({_TIMECODE}|(?:\d+:){{0,2}}\d+(?:\.\d+)?)s?"
_TYPED_SLACK = Fraction(1, 20)  # of a frame: 1.001 and 0.0333 are meant as the frames that they are nearest
_REACH_S = 10  # that a shot may run on either side of its moment
_NOTHING = (Fraction(0), Fraction(0))


@dataclass(frozen=True)
class Must:
    path: Path
    times: tuple[str, ...]  # none, a point, or a start and an end

    def __str__(self) -> str:
        return f"{self.path}{'@' * bool(self.times)}{'-'.join(self.times)}"


def _must(value: object) -> Must:
    if isinstance(value, Must):
        return value
    text = str(value).strip()
    name, at, times = text.rpartition("@")
    if not at or os.path.exists(text):  # noqa: PTH110 (Path.exists raises on an overlong name)
        return Must(Path(text).expanduser().absolute(), ())
    if not (match := re.fullmatch(rf"{_TIME}(?:\s*-\s*{_TIME})?", times.strip())):
        raise ValueError(f"{times!r} is not a time or a range. Write it like 12.5, 1:02-1:10 or as timecodes")
    return Must(Path(name).expanduser().absolute(), tuple(filter(None, match.groups())))


MustOption = Annotated[Must, PlainValidator(_must), PlainSerializer(str), WithJsonSchema({"type": "string"})]


MarkColour = Annotated[
    Literal[
        "any", "none", "blue", "cyan", "green", "yellow", "red", "pink", "purple", "fuchsia", "rose",
        "lavender", "sky", "mint", "lemon", "sand", "cocoa", "cream",
    ],
    BeforeValidator(lambda name: str(name).lower()),
]  # fmt: skip


@dataclass(frozen=True)
class Pick:
    """A take's frames, end exclusive. Unless it is `exact`, the job chooses a shot around or within them."""

    take_number: int
    span: tuple[int, int] | None  # None for any part of the take
    exact: bool
    typed: bool = False


def located(
    musts: Sequence[Must], collection: Collection, sources: Callable[[], Sequence[Source]]
) -> list[Must]:
    """A bare name will do for a file among the footage, or for a source that a query or a filter left out."""
    found = []
    for must in musts:
        if os.path.isfile(must.path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            found.append(must)
            continue
        name = must.path.name
        named = {take.info.path for take in collection.takes if take.info.path.name == name}
        named = named or {source.path for source in sources() if source.path.name == name}
        if len(named) > 1:
            raise FilmGPTError(f"must: {len(named)} files are named {name}. Give the path of one")
        if not named:
            raise FilmGPTError(f"must: there is no file {must.path}, and none of that name among the footage")
        found.append(Must(named.pop(), must.times))
    return found


def with_files(collection: Collection, musts: Sequence[Must], reporter: Reporter) -> Collection:
    """A file that is not among the footage joins it, for its moment alone."""
    extra = [
        Source(must.path, _NOTHING if must.times else None)
        for must in musts
        if collection.number_of(must.path) is None
    ]
    if not extra:
        return collection
    try:
        added = Collection.load(extra, collection.model, reporter)
    except FilmGPTError as error:
        raise FilmGPTError(f"must: {extra[0].path} cannot be read") from error
    return Collection(collection.offers + added.offers, collection.model)


def picks(collection: Collection, musts: Sequence[Must], colour: str, reporter: Reporter) -> list[Pick]:
    """Those typed come first. `colour` is that of the flags and markers that count, or any, or none."""
    found = []
    for must in musts:
        if (file := collection.file_of(must.path)) is None:
            raise FilmGPTError(f"must: {must.path} cannot be read")
        if span := _span(must, file.info):
            span = (file.first_frame + span[0], file.first_frame + span[1])
        found.append(Pick(file.take_number, span, len(must.times) == 2, True))
    return [*found, *_from_host(collection, colour, reporter)]


def steps_around(collection: Collection, picked: Sequence[Pick]) -> NDArray[np.bool_]:
    """[steps] that the shots for these picks may show."""
    steps = np.zeros(len(collection), bool)
    for pick in picked:
        info = collection.takes[pick.take_number].info
        (start, end), reach = pick.span or (0, info.frames), math.ceil(_REACH_S * info.rate)
        steps[collection.touching(pick.take_number, start - reach, end + reach)] = True
    return steps


def _span(must: Must, info: MediaInfo) -> tuple[int, int] | None:
    if not must.times:
        return None
    start = math.floor(_frame(must.times[0], info) + _TYPED_SLACK)
    end = math.ceil(_frame(must.times[1], info) - _TYPED_SLACK) if must.times[1:] else start + 1
    if end <= start:
        raise FilmGPTError(f"must: {must} does not end after it starts")
    if start < 0 or end > info.frames:
        stamp = f" from {info.timecode}" * bool(info.timecode)
        raise FilmGPTError(
            f"must: {must} is not within the file, which lasts {float(info.duration_s):.2f} s{stamp}"
        )
    return start, end


def _frame(time: str, info: MediaInfo) -> Fraction:
    if not re.fullmatch(_TIMECODE, time):
        return sum(Fraction(part) * 60**power for power, part in enumerate(time.split(":")[::-1])) * info.rate
    # The file's own way of counting decides, however the last separator was typed.
    separator = ";" if info.drop_frame else ":"
    frame = timecode_frames(re.sub(r"[:;](?=\d+$)", separator, time), info.rate) - info.timecode_frame
    return Fraction(frame % timecode_frames(f"24:00:00{separator}00", info.rate))


def _from_host(collection: Collection, colour: str, reporter: Reporter) -> Iterator[Pick]:
    for number, (take, sources) in enumerate(collection.offers):
        info = recorded(take).info
        for source in sources:
            details: dict[str, Any] = source.details
            if any(colour in ("any", str(flag).lower()) for flag in details.get("flags", [])):
                yield Pick(number, None, False)
            for marker in details.get("markers", []):
                if colour not in ("any", marker["color"].lower()):
                    continue
                start, frames = (round(marker[key] * info.rate) for key in ("start_s", "duration_s"))
                pick = Pick(number, (start, min(start + max(frames, 1), info.frames)), frames > 1)
                if any(low <= start < high for low, high in collection.marks[take]):
                    yield pick
                else:
                    reporter.warn(
                        f"left out a marker of {info.path.name} that is outside its in and out marks"
                    )
