"""A folder of footage as an OTIO collection."""

from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.discover import video_files
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.timeline.to_otio import FORMAT, media_reference


def footage_collection(folder: Path, reporter: Reporter) -> otio.schema.SerializableCollection:
    """One untrimmed clip for each file that can be read. Nothing is tokenized."""
    clips = []
    for path in video_files(folder, reporter):
        try:
            reference = media_reference(info := media_info(path))
            # Only here: a cut is made to be sent on, and must not say where its takes were shot.
            reference.metadata["filmgpt"]["location_deg"] = info.location_deg and list(info.location_deg)
            clips.append(otio.schema.Clip(path.name, reference))
        except MediaError as error:
            reporter.warn(f"skipped {path}: {error}")
    if not clips:
        raise FilmGPTError(f"{folder} holds no video that can be read")
    return otio.schema.SerializableCollection(folder.name, clips, {"filmgpt": {"format": FORMAT}})
