"""The options that choose a model."""

from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.runtime import Device, chosen_device
from otio_filmgpt.core.values import AbsolutePath
from otio_filmgpt.model.folder import Model


class ModelOptions(Options):
    """Which model to use, and what to run it on."""

    model: AbsolutePath | None = option(None, "A model folder to use instead of the bundled one.", "DIR")
    device: Device = option(
        "auto", "What runs large networks and decodes video. auto takes the fastest that works."
    )

    def open_model(self) -> Model:
        if self.device != "auto":  # refuse before any work. Only a large network needs to know what auto is
            chosen_device(self.device)
        return Model(self.model, device=self.device)
