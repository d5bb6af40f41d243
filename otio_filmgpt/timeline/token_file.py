"""A timeline's token context as a file, so that training needs neither the timeline nor its media."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from pydantic import BaseModel, FailFast, Field, FiniteFloat, ValidationError

from otio_filmgpt.analysis.picture.tokens import UNKNOWN
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.relations import BAND_SHOTS, compare_shot
from otio_filmgpt.timeline import limits
from otio_filmgpt.timeline.context import read_context

TOKEN_SUFFIX = ".fgtokens"
FORMAT = 1
_Same = Literal[-1, 0, 1]
_Code = Annotated[int, Field(ge=UNKNOWN, lt=1 << 15)]


@dataclass(frozen=True)
class TokenContext:
    name: str
    codes: NDArray[np.int16]  # [steps, columns]; UNKNOWN where a clip was offline
    starts: NDArray[np.int64]  # [shots + 1]: each shot's first step, then the end
    sound: NDArray[np.float32]  # [vectors, sound width] at the profile's rate; no rows for no sound
    related: NDArray[np.int8]  # [shots, BAND_SHOTS, 2]: same place and set-up as the shot 1, 2, ... before
    scenes: NDArray[np.int64]  # the shots that open the timeline or follow a gap


class _Shot(BaseModel):
    clip: str
    after_gap: bool
    codes: list[Annotated[list[_Code], FailFast()]] = Field(min_length=1, fail_fast=True)
    related: list[tuple[_Same, _Same]] = Field(min_length=BAND_SHOTS, max_length=BAND_SHOTS)


class _Header(BaseModel):
    filmgpt_tokens: int  # the format's version


class _File(_Header):
    name: str
    tokenizer: dict[str, object]
    shots: list[_Shot] = Field(min_length=1, max_length=limits.MAX_ITEMS, fail_fast=True)
    # Without fail_fast, a damaged file would give one error for each of its many values.
    sound: list[Annotated[list[FiniteFloat], FailFast()]] = Field(fail_fast=True)


def token_text(timeline: otio.schema.Timeline, folder: Path, model: Model, reporter: Reporter) -> str:
    context = read_context(timeline, folder, model, reporter)
    if not any(shot.take for _, shot in context):
        raise FilmGPTError(
            f"none of the clips of {timeline.name or 'the timeline'} has media that can be read"
        )
    related = related_shots([shot.looks for _, shot in context], model)
    shots, sounds, end_s = [], [], None
    for (segment, shot), same in zip(context, related, strict=True):
        assert segment.clip is not None
        if shot.take:
            codes, sound = shot.take.picture.codes[shot.steps], shot.take.sound
        else:
            reporter.warn(f"{segment.clip.name} is offline, so its tokens give only its length")
            codes, sound = np.full((len(shot.steps), len(_sizes(model))), UNKNOWN), np.zeros(0, np.float32)
        shots.append(
            _Shot(
                clip=segment.clip.name,
                after_gap=segment.record_s != end_s,
                codes=codes.tolist(),
                related=same.tolist(),
            )
        )
        sounds.append(model.sequencer.sound_by_step(sound, shot.steps))
        end_s = segment.end_s
    vectors = np.concatenate(sounds)[:: _steps_per_vector(model)].astype(np.float64).round(5)
    file = _File(
        filmgpt_tokens=FORMAT,
        name=timeline.name,
        tokenizer=_tokenizer(model),
        shots=shots,
        sound=vectors.tolist() if vectors.any() else [],
    )
    return file.model_dump_json() + "\n"


def read_token_file(path: Path, model: Model) -> TokenContext:
    try:
        limits.check_file(path, limits.MAX_FILE_BYTES)
        text = path.read_text("utf-8-sig", errors="replace")
        limits.check_values(text, limits.MAX_TOKEN_VALUES)
        if (version := _Header.model_validate_json(text).filmgpt_tokens) > FORMAT:
            raise FilmGPTError(f"format {version} was written by a newer otio-filmgpt: upgrade this one")
        file = _File.model_validate_json(text)
        if _meaning(file.tokenizer) != _meaning(_tokenizer(model)):
            raise FilmGPTError("it was made with another tokenizer. Write it again with this model")
        return _as_arrays(file, model, file.name or path.stem)
    except OSError as error:
        raise FilmGPTError(f"cannot read {path}: {error.strerror}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise FilmGPTError(
            f"cannot read {path}: it is not a token file ({where}: {problem['msg']})"
        ) from error
    except FilmGPTError as error:
        raise FilmGPTError(f"cannot read {path}: {error}") from error


def related_shots(looks: Sequence[NDArray[np.floating] | None], model: Model) -> NDArray[np.int8]:
    """[shots, BAND_SHOTS, 2] from each shot's [steps, look width], or None, compared as in decoding."""
    related = np.zeros((len(looks), BAND_SHOTS, 2), np.int8)
    for number, own in enumerate(looks if model.profile.layout.relations else ()):
        for lag, theirs in enumerate(reversed(looks[max(0, number - BAND_SHOTS) : number])):
            if own is None or theirs is None:
                related[number, lag] = UNKNOWN
            else:
                related[number, lag] = np.ravel(compare_shot(model.picture, own[:1], theirs))
    return related


def _as_arrays(file: _File, model: Model, name: str) -> TokenContext:
    steps = [step for shot in file.shots for step in shot.codes]
    sizes, width = _sizes(model), model.profile.sound.width
    if {len(step) for step in steps} != {len(sizes)} or (np.array(steps) >= sizes).any():
        raise FilmGPTError("its codes do not fit the tokenizer that it names")
    vectors = len(steps[:: _steps_per_vector(model)])
    if len(file.sound) not in (0, vectors) or any(len(vector) != width for vector in file.sound):
        raise FilmGPTError("its sound does not fit its picture")
    return TokenContext(
        name,
        np.array(steps, np.int16),
        np.cumsum([0, *(len(shot.codes) for shot in file.shots)]),
        np.array(file.sound, np.float32).reshape(-1, width),
        np.array([shot.related for shot in file.shots], np.int8),
        np.flatnonzero([shot.after_gap for shot in file.shots]),
    )


def _tokenizer(model: Model) -> dict[str, object]:
    """Every setting that the codes depend on, so that a file from another tokenizer is recognised."""
    profile = model.profile
    return {
        "picture": model.picture.key,
        "sound": model.sound.key,
        "rates_hz": [profile.picture.rate_hz, profile.sound.rate_hz],
        "features": profile.layout.features,
        "repeats": profile.layout.repeats,
    }


def _meaning(tokenizer: dict[str, object]) -> dict[str, object]:
    """The compact tokenizer's codes are named values, which mean the same whichever release read them."""
    return tokenizer | (
        {"picture": "compact"} if str(tokenizer.get("picture")).startswith("compact-") else {}
    )


def _sizes(model: Model) -> list[int]:
    """How many codes each column has."""
    layout = model.profile.layout
    return [
        values if isinstance(values, int) else len(values) for values in layout.features.values()
    ] * layout.repeats


def _steps_per_vector(model: Model) -> int:
    return model.profile.picture.rate_hz // model.profile.sound.rate_hz
