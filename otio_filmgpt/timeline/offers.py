"""The record of which frames FilmGPT has put in a timeline.

A deleted clip leaves no trace and editors drop metadata, so the record is written in markers.
"""

import re
from collections.abc import Iterator
from fractions import Fraction

from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.collection import Collection, Stretch
from otio_filmgpt.footage.take import Take
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.timeline.existing import Existing
from otio_filmgpt.timeline.places import notes

_OFFERED = re.compile(r"offers frames (\d{1,9}) to (\d{1,9}) of .*? \(file ([0-9a-f]{8})\)", re.DOTALL)


def offer(who: str, shot: Shot) -> str:
    name, file = shot.take.info.path.name, _file_id(shot.take)
    return f"{who} offers frames {shot.start_frame} to {shot.end_frame} of {name} (file {file})"


def offered(existing: Existing, collection: Collection) -> Iterator[tuple[Stretch, Fraction]]:
    """Each stretch of the footage that a marker names, with the marker's time."""
    numbers = {_file_id(take): number for number, take in enumerate(collection.takes)}
    for note in notes(existing.timeline, existing.folder):
        for start, end, file in _OFFERED.findall(note.text):
            if file in numbers:
                yield Stretch(numbers[file], int(start), int(end)), note.start_s


def _file_id(take: Take) -> str:
    """Two cards may each hold a C0001.MP4, and a file may be moved or renamed between rounds."""
    return identify(take.info.path).content[:8]
