"""A profile: everything that differs between the compact model and the paper's, as data."""

import math
from pathlib import Path
from typing import Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.yaml_limits import checked_yaml

PROFILES = Path(__file__).parents[1] / "profiles"
MAX_VOCABULARY = 1 << 17


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(yaml.safe_load(checked_yaml(path, aliases=True)))
        except (OSError, yaml.YAMLError, ValueError, FilmGPTError) as error:
            raise FilmGPTError(f"cannot read {path}: {error}") from error


class PictureSpec(Spec):
    tokenizer: Literal["compact", "titok", "roles"]
    rate_hz: PositiveInt = Field(le=240)  # steps a second
    weights: str | None = None  # a hub name or a folder, for other people's encoders


class SoundSpec(Spec):
    encoder: Literal["compact", "whisper", "audio-flamingo-3", "talk"]
    rate_hz: PositiveInt  # vectors a second
    width: PositiveInt = Field(le=16_384)
    window: PositiveInt = Field(le=1 << 20)  # vectors that a token can hear, the current one included
    weights: str | None = None


class LayoutSpec(Spec):
    features: dict[str, list[str] | PositiveInt]  # each one's value names, or how many it has
    repeats: PositiveInt = Field(1, le=1024)  # a step holds the features this many times, in one vocabulary
    relations: bool = False
    opening: list[str] = Field([], max_length=64)  # features of a shot's first step that get a token each
    step: list[list[str]] = Field(
        min_length=1, max_length=64
    )  # the tokens of every step, each the product of some features
    echo_shots: int = Field(0, ge=0, le=20)  # earlier shots whose opening and length are cues
    mark_cuts: bool = True  # off only to measure what the cut token is worth

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        counts = {name: each if isinstance(each, int) else len(each) for name, each in self.features.items()}
        slots = [*([name] for name in self.opening), *self.step]
        if not all(slot and all(map(counts.get, slot)) for slot in slots):
            raise ValueError("each token of the opening and the step must name features that have values")
        if sum(math.prod(counts[name] for name in slot) for slot in slots) > MAX_VOCABULARY:
            raise ValueError(f"the layout has more than the limit of {MAX_VOCABULARY:,} tokens")
        return self


class NetworkSpec(Spec):
    width: PositiveInt = Field(le=16_384)
    layers: PositiveInt = Field(le=256)
    heads: PositiveInt
    window: PositiveInt = Field(le=1 << 20)  # tokens that a token can see, itself included
    sound_every: PositiveInt  # one layer in this many attends to sound
    dropout: float = Field(0.0, ge=0, lt=1)


class TrainingSpec(Spec):
    context: PositiveInt  # tokens
    batch: PositiveInt
    cut_weight: PositiveInt = Field(le=1 << 20)  # w of equation 3
    learning_rate: PositiveFloat
    weight_decay: float = 0.1
    sound_dropout: float = Field(0.4, ge=0, le=1)
    pace_dropout: float = Field(0.4, ge=0, le=1)
    recompute: bool = False  # trade time for memory: keep only each layer's input for the backward pass


class DecodingSpec(Spec):
    score: Literal["terms", "likelihood"]  # named terms, or Algorithm 1 as printed
    beam: PositiveInt = Field(le=4096)
    choice: Literal["greedy", "sample"]
    anchor_steps: PositiveInt = Field(1, le=4096)  # the beam stops here even if anchors share their tokens


class Profile(Spec):
    name: str
    picture: PictureSpec
    sound: SoundSpec
    layout: LayoutSpec
    network: NetworkSpec
    training: TrainingSpec
    decoding: DecodingSpec

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.picture.rate_hz % self.sound.rate_hz:
            raise ValueError("picture.rate_hz must be a multiple of sound.rate_hz")
        if self.network.width % (4 * self.network.heads):
            raise ValueError("network.width must be a multiple of four times network.heads")
        return self

    def changed(self, **sections: dict[str, object]) -> Self:
        """A copy with some settings replaced, as in `changed(network={"width": 32})`."""
        settings = self.model_dump()
        return self.model_validate(settings | {name: settings[name] | new for name, new in sections.items()})


def load_profile(name_or_path: str | Path) -> Profile:
    builtin = PROFILES / f"{name_or_path}.yaml"
    return Profile.read(builtin if builtin.is_file() else Path(name_or_path))
