"""FilmGPT's own metadata in a timeline that was read. Other programs and people may have changed it."""

from collections.abc import Mapping, MutableMapping
from typing import Annotated, Any

import opentimelineio as otio
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictBool, StrictInt, ValidationError

_Number = Annotated[FiniteFloat, Field(strict=True, ge=-1e12, le=1e12)]
_Count = Annotated[StrictInt, Field(ge=0, le=1 << 16)]
_Channels = list[Annotated[StrictInt, Field(ge=0, le=1024)]]


class _Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)  # most runs read no timeline


class _RunnerUp(_Shape):
    path: str
    start_s: _Number
    duration_s: _Number
    score: _Number


class _LeftOut(_Shape):
    path: str
    start_s: _Number
    end_s: _Number
    reason: str
    words: str


class _Notes(_Shape):
    """The metadata of a clip or a timeline that FilmGPT reads back."""

    terms: dict[str, Annotated[float, Field(strict=True)]] = {}
    opening: dict[str, str] = {}
    runners_up: list[_RunnerUp] = []
    source: Mapping[str, Any] = {}
    drop_frame: StrictBool = False
    summary: list[str] = []
    left_out: list[_LeftOut] = []
    sync: list[dict[str, Any]] = []


class _Facts(_Shape):
    """The metadata of a media reference. If one field is damaged, all of them are dropped."""

    width_px: _Count
    height_px: _Count
    rotation_deg: StrictInt
    pixel_aspect: str = Field(pattern=r"^[1-9]\d{0,9}(/[1-9]\d{0,9})?$")
    drop_frame: StrictBool
    interlaced: StrictBool
    sound_channels: _Channels


class _SoundFacts(_Shape):
    sound_channels: _Channels = []


def drop_damaged_notes(timeline: otio.schema.Timeline) -> None:
    """Remove our metadata where it has the wrong shape. That is safe, as no edit depends on it."""
    clips = timeline.find_clips()
    for item in (timeline, *clips):
        if not isinstance(ours := item.metadata.get("filmgpt", {}), Mapping):
            item.metadata["filmgpt"] = {"slot": ours}  # a bare value is a slot's mark
        else:
            for name in _faults(_Notes, ours):
                del item.metadata["filmgpt"][name]
    for metadata in (clip.media_reference.metadata for clip in clips):
        facts = metadata.get("filmgpt", {})
        if not isinstance(facts, Mapping) or _faults(_Facts if "width_px" in facts else _SoundFacts, facts):
            del metadata["filmgpt"]


def drop_positions(timeline: otio.schema.Timeline) -> None:
    """Remove the GPS position that a clip may carry, so that a cut never says where it was shot."""
    for clip in timeline.find_clips():
        for reference in clip.media_references().values():
            facts = reference and reference.metadata.get("filmgpt")
            if isinstance(facts, MutableMapping):
                facts.pop("location_deg", None)


def _faults(shape: type[BaseModel], values: Mapping[str, Any]) -> set[int | str]:
    try:
        shape.model_validate(dict(values))
    except ValidationError as error:
        return {problem["loc"][0] for problem in error.errors()}
    return set()
