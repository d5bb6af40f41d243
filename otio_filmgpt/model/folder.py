"""A model folder: a description, FilmGPT as ONNX and as safetensors, and the tokenizer's own files."""

from functools import cached_property
from pathlib import Path

from pydantic import Field, field_validator

from otio_filmgpt.analysis.picture.tokens import PictureTokenizer, SoundEncoder
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.runtime import Device
from otio_filmgpt.model.encoders.registry import picture_tokenizer, sound_encoder
from otio_filmgpt.model.profile import Profile, Spec
from otio_filmgpt.model.scorer import Scorer
from otio_filmgpt.model.sequence import Sequencer
from otio_filmgpt.model.weights import Weights

FORMAT = 2  # format 1 has no weights
BUNDLED = Path(__file__).parents[1] / "bundled"
DESCRIPTION, GRAPH, WEIGHTS = "model.yaml", "filmgpt.onnx", "filmgpt.safetensors"
CONVERSATION = "conversation"  # the model folder within a model's own that holds its weights for talk


class Style(Spec):
    """How the editors that conversation weights learned from share out the picture."""

    wide_share: float = Field(ge=0, le=1)  # of the time, for shots of several people
    listener_share: float = Field(ge=0, le=1)  # of speech, for shots without its speaker
    pace_s: float | None = Field(default=None, gt=0)  # the median shot, if the style is that of one show


class Description(Spec):
    format: int = FORMAT
    profile: Profile
    pace_s: float = Field(ge=0.01, le=3600)  # the median shot that it cuts to unless asked for another
    weights: Weights = Field(default_factory=Weights)
    style: Style | None = None  # of conversation weights only
    training: dict[str, object] = Field(default_factory=dict)  # a record for people; nothing reads it

    @field_validator("format")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version > FORMAT:
            raise ValueError(f"format {version} was written by a newer otio-filmgpt: upgrade this one")
        return version


class Model:
    """Each part loads when first used, so a job pays only for what it needs."""

    def __init__(
        self, folder: Path | None = None, description: Description | None = None, device: Device = "auto"
    ) -> None:
        """A `description` stands in for the folder's own, which a model in training does not have yet."""
        self.folder, self.device = folder or BUNDLED, device
        if not description and not (self.folder / DESCRIPTION).is_file():
            raise FilmGPTError(f"{self.folder} is not a model folder: it has no {DESCRIPTION}")
        self.description = description or Description.read(self.folder / DESCRIPTION)
        self.profile = self.description.profile
        self.sequencer = Sequencer(self.profile)

    @cached_property
    def picture(self) -> PictureTokenizer:
        return picture_tokenizer(self.profile, self.folder, self.device)

    @cached_property
    def sound(self) -> SoundEncoder:
        return sound_encoder(self.profile, self.folder, self.device)

    @cached_property
    def conversation(self) -> "Model":
        """A model that has no weights of its own for talk uses the bundled ones."""
        own = self.folder / CONVERSATION
        return Model(own if (own / DESCRIPTION).exists() else BUNDLED / CONVERSATION, device=self.device)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.folder / GRAPH, self.sequencer, self.device)
