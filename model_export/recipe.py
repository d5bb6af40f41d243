"""What a training run starts from, and how hard it trains."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.model.folder import WEIGHTS, Description, Model
from otio_filmgpt.model.profile import Profile, load_profile
from otio_filmgpt_export.corpus.reel import Reel
from otio_filmgpt_export.folder import load_network
from otio_filmgpt_export.network import FilmGPT

# A hundred shots can be learned by heart within a minute, at the cost of grammar that took hours of film to
# learn. At three times this rate, 20 steps on them fit the rest of their film no better and others 6% worse.
_TUNING_RATE_SHARE = 0.03
_PASSES = 4
_TUNING_STEPS = (20, 600)
_FEWEST_SCRATCH_STEPS = 500


@dataclass(frozen=True)
class Recipe:
    model: Model  # the profile to train, in the folder that holds its tokenizer
    tunes: bool

    @classmethod
    def choose(cls, folder: Path | None, profile_name: str | None, from_scratch: bool) -> "Recipe":
        """Tune the model in `folder` unless told not to, or unless the profile describes another network."""
        base = Model(folder)
        profile = (
            _located(load_profile(profile_name), Path(profile_name).parent) if profile_name else base.profile
        )
        if profile.picture.tokenizer == "roles":
            raise FilmGPTError("conversation weights are part of a model, and are tuned with the rest of it")
        fits = all(
            getattr(profile, part) == getattr(base.profile, part)
            for part in ("picture", "sound", "layout", "network")
        )
        if folder and not fits and not from_scratch:
            raise FilmGPTError(
                f"the weights in {folder} do not fit the profile {profile_name}. "
                "Leave out --profile to tune them, or add --from-scratch"
            )
        description = Description(
            profile=profile, pace_s=base.description.pace_s, weights=base.description.weights
        )
        return cls(Model(folder, description), fits and not from_scratch)

    def network(self, seed: int) -> FilmGPT:
        """The network before its first step. Its profile holds the learning rate to train at."""
        profile = self.model.profile
        if not self.tunes:
            torch.manual_seed(seed)
            return FilmGPT(profile)
        network = load_network(self.model)
        rate = profile.training.learning_rate * _TUNING_RATE_SHARE
        network.profile = profile.changed(training={"learning_rate": rate, "weight_decay": 0.0})
        return network

    def steps(self, reels: Sequence[Reel], processes: int) -> int:
        spec, vocabulary = self.model.profile.training, self.model.sequencer.vocabulary
        tokens = sum(
            len(reel.codes) * vocabulary.step_length + len(reel) * (vocabulary.opening_length + 1)
            for reel in reels
        )
        steps = math.ceil(_PASSES * tokens / (spec.context * spec.batch * processes))
        fewest, most = _TUNING_STEPS if self.tunes else (_FEWEST_SCRATCH_STEPS, steps)
        return max(fewest, min(steps, most))

    @property
    def origin(self) -> str:
        """Names the first weights exactly, without saying where on this computer they lie."""
        if not self.tunes:
            return "random weights"
        return f"weights {hashlib.sha256((self.model.folder / WEIGHTS).read_bytes()).hexdigest()[:16]}"


def _located(profile: Profile, folder: Path) -> Profile:
    """A profile names folders of weights from where it lies, and a model must find them from anywhere."""
    for part, name in (("picture", profile.picture.weights), ("sound", profile.sound.weights)):
        if name and (path := folder / Path(name).expanduser()).is_dir():
            located: dict[str, object] = {"weights": str(path.resolve())}
            profile = profile.changed(**{part: located})
    return profile
