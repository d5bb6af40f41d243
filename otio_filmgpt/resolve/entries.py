"""The menu. A job gets an entry by a row here, and its options come from its description."""

import inspect
from dataclasses import dataclass

from pydantic.fields import FieldInfo

from otio_filmgpt.jobs import catalogue


@dataclass(frozen=True)
class Entry:
    """A job, and the names of those of its fields that Resolve fills in."""

    job: str
    footage: str = "sources"  # gets the chosen clips, as one OTIO collection
    timeline: str | None = None  # gets the current timeline. What the job adds then goes on a copy of it
    playhead: str | None = None  # gets the playhead's timecode
    whole_ranges: bool = False  # a clip that Resolve slows down keeps all its frames, and so gets longer

    @property
    def options(self) -> dict[str, FieldInfo]:
        """The job's options that Resolve does not fill in, which the editor may set."""
        siblings = [entry for entry in ENTRIES.values() if entry.job == self.job]
        filled = {name for entry in siblings for name in (entry.footage, entry.timeline, entry.playhead)}
        filled |= {"output", "rate"} if self.timeline else {"output"}
        fields = catalogue()[self.job].model_fields
        # A job's own fields come last in its class, and matter most.
        owners = map(inspect.get_annotations, catalogue()[self.job].__mro__)
        return {name: fields[name] for owner in owners for name in owner if name in fields.keys() - filled}


ENTRIES = {
    "Assemble": Entry("assemble"),
    "B-Roll": Entry("broll", timeline="aroll"),
    "Continue Timeline": Entry("assemble", timeline="after"),
    "Fill Gaps": Entry("assemble", timeline="keep"),
    "Multicam": Entry("multicam", footage="cameras"),
    "Rough Cut": Entry("roughcut"),
    "Stringouts": Entry("stringouts"),
    "Suggest Next Shot": Entry("suggest", timeline="timeline", playhead="at"),
    "Trim Takes": Entry("trim", whole_ranges=True),
}
SELF_TEST, SETTINGS = "Self-test", "Settings"
