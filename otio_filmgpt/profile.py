"""A profile: everything that differs between the compact model and the paper's, as data."""

from pathlib import Path
from typing import Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from otio_filmgpt.errors import FilmGPTError

PROFILES = Path(__file__).parent / "profiles"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(yaml.safe_load(path.read_bytes()))
        except (OSError, yaml.YAMLError, ValidationError) as error:
            raise FilmGPTError(f"cannot read {path}: {error}") from error


class PictureSpec(Section):
    tokenizer: Literal["compact", "titok"]
    rate_hz: PositiveInt  # steps a second
    weights: str | None = None  # a hub name or a folder, for other people's encoders


class SoundSpec(Section):
    encoder: Literal["compact", "whisper", "audio-flamingo-3"]
    rate_hz: PositiveInt  # vectors a second
    width: PositiveInt
    window: PositiveInt  # vectors that a token can hear, the current one included
    weights: str | None = None


class LayoutSpec(Section):
    features: dict[str, list[str] | PositiveInt]  # each one's value names, or how many it has
    repeats: PositiveInt = 1  # a step holds the features this many times, in one vocabulary
    relations: bool = False
    opening: list[str] = []  # features of a shot's first step that get a token each
    step: list[list[str]]  # the tokens of every step, each the product of some features
    echo_shots: int = 0  # earlier shots whose opening and length are cues
    mark_cuts: bool = True  # off only to measure what the cut token is worth


class NetworkSpec(Section):
    width: PositiveInt
    layers: PositiveInt
    heads: PositiveInt
    window: PositiveInt  # tokens that a token can see, itself included
    sound_every: PositiveInt  # one layer in this many attends to sound
    dropout: float = Field(0.0, ge=0, lt=1)


class TrainingSpec(Section):
    context: PositiveInt  # tokens
    batch: PositiveInt
    cut_weight: PositiveInt  # w of equation 3
    learning_rate: PositiveFloat
    weight_decay: float = 0.1
    sound_dropout: float = Field(0.4, ge=0, le=1)
    recompute: bool = False  # trade time for memory: keep only each layer's input for the backward pass


class DecodingSpec(Section):
    score: Literal["terms", "likelihood"]  # named terms, or Algorithm 1 as printed
    beam: PositiveInt
    choice: Literal["greedy", "sample"]
    anchor_steps: PositiveInt = 1  # the beam search stops here even if anchors still share their tokens


class Profile(Section):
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
