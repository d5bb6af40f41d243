"""FilmGPT: reads a folder as a collection of footage, and runs a .filmgpt job file to make an edit."""

from pathlib import Path

import opentimelineio as otio

from otio_filmgpt_adapters.messages import as_otio_errors


def read_from_file(filepath: str, **options: object) -> otio.core.SerializableObject:
    """A folder gives one clip for each video file. A job file gives its timeline.

    Adapter arguments replace a job's options, as in `-a seed=3`. Its `output` is not written.
    """
    from otio_filmgpt.cli.run.job_file import load_job
    from otio_filmgpt.core.errors import FilmGPTError
    from otio_filmgpt.core.reporter import Reporter
    from otio_filmgpt.timeline.pool import footage_collection

    path = Path(filepath).absolute()
    with as_otio_errors():
        if path.is_dir():
            if options:
                raise FilmGPTError(f"a folder takes no adapter arguments, but got {', '.join(options)}")
            return footage_collection(path, Reporter())
        timeline = load_job(path, options | {"output": None}).run().timeline
    timeline.name = path.stem
    return timeline
