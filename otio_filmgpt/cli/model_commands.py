"""The commands that make models. They alone need torch, and import it only when they run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import Options, option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath, Rate
from otio_filmgpt.model.folder import Model


@contextmanager
def train_extra() -> Iterator[None]:
    """Around code that imports `otio_filmgpt_export`, whose libraries are optional."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise FilmGPTError(
            f"this needs {error.name}, which is not installed. In the checkout, run: pip install '.[train]'"
        ) from error


class Train(Options):
    """Teach a model your style, from finished films, timelines or shot tables.

    Tunes the bundled model unless told otherwise. To resume an interrupted run, give the same command again.
    """

    arguments = ("sources",)
    sources: list[AbsolutePath] = option(
        ...,
        "Films, timelines, token files, folders of those, or shot tables.",
        "FILM_OR_TIMELINE",
        min_length=1,
    )
    output: AbsolutePath = option(
        ..., "The folder to write the model to. One that is already there is kept in DIR/versions.", "DIR"
    )
    model: AbsolutePath | None = option(None, "A model folder to tune instead of the bundled one.", "DIR")
    from_scratch: bool = option(False, "Start from random weights.")
    profile: str | None = option(
        None, "compact, paper or a YAML file. A network of another shape starts from scratch.", "NAME_OR_FILE"
    )
    steps: int | None = option(None, "Training steps. By default they grow with the corpus.", "N", ge=1)
    hold_out: float = option(
        0.15,
        "The share of shots kept out of training, to measure on. 0 trains on all.",
        "SHARE",
        ge=0,
        le=0.5,
    )
    transnet: AbsolutePath | None = option(
        None, "Find films' cuts with these TransNet V2 weights instead of PySceneDetect.", "FILE"
    )
    seed: int = option(0, "The same seed gives the same model.", "N", ge=0, lt=2**63)
    rate: Rate | None = option(None, "The frame rate of any EDL that is read.", "FPS")

    def run(self, reporter: Reporter | None = None) -> dict[str, object] | None:
        with train_extra():
            from otio_filmgpt_export.teaching import train

            return train(self, reporter or Reporter())


class Export(Options):
    """Write a model's ONNX graph from its weights, and convert the encoders that it names."""

    model: AbsolutePath | None = option(None, "A model folder to export instead of the bundled one.", "DIR")
    output: AbsolutePath | None = option(
        None, "Write a whole copy of the model here, and leave the original as it is.", "DIR"
    )
    target: Literal["cpu", "tensorrt"] = option(
        "cpu", "tensorrt adds a half-precision graph of standard operators, which CUDA uses too."
    )

    def run(self, reporter: Reporter | None = None) -> dict[str, object] | None:
        with train_extra():
            from otio_filmgpt_export.exporting import export

            return export(Model(self.model), self.output, reporter or Reporter(), self.target == "tensorrt")
