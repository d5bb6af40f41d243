"""FilmGPT: writes the picture that a viewer of a timeline sees as tokens, for `filmgpt train`."""

from pathlib import Path

import opentimelineio as otio

from otio_filmgpt_adapters.messages import as_otio_errors


def write_to_string(
    input_otio: otio.core.SerializableObject, model: object = None, folder: object = "."
) -> str:
    """`model` is a model folder to use instead of the bundled one. Relative URLs count from `folder`."""
    from otio_filmgpt.core.reporter import Reporter
    from otio_filmgpt.model.folder import Model
    from otio_filmgpt.timeline.read import as_timeline
    from otio_filmgpt.timeline.token_file import token_text

    with as_otio_errors():
        chosen = Model(None if model is None else Path(str(model)))
        return token_text(as_timeline(input_otio.deepcopy()), Path(str(folder)), chosen, Reporter())


def write_to_file(
    input_otio: otio.core.SerializableObject, filepath: str, model: object = None, folder: object = "."
) -> None:
    """As `write_to_string`. The file appears whole or not at all."""
    from otio_filmgpt.core.files import atomic

    text = write_to_string(input_otio, model, folder)
    with as_otio_errors(), atomic(Path(filepath).resolve()) as draft:
        draft.write_text(text, encoding="utf-8")
