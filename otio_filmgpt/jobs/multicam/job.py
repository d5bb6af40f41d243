"""Cut one event that several cameras recorded."""

from dataclasses import replace
from pathlib import Path

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.discover import sound_files, video_files
from otio_filmgpt.footage.shoot import load_as_needed
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.jobs.multicam.director import Director
from otio_filmgpt.jobs.multicam.evidence import Evidence
from otio_filmgpt.jobs.multicam.options import MulticamOptions
from otio_filmgpt.jobs.multicam.report import sync_report, warn_of_compromises
from otio_filmgpt.jobs.multicam.rig import Device, Rig, sort_out
from otio_filmgpt.jobs.multicam.soundscape import Soundscape
from otio_filmgpt.jobs.multicam.tighten import dead_air, rejoined, tightened
from otio_filmgpt.jobs.multicam.tracks import (
    angle_clips,
    camera_shots,
    sound_clips,
)
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.shot import picture_edit
from otio_filmgpt.timeline.levels import LevelOptions, levelled_event
from otio_filmgpt.timeline.to_otio import to_otio


class Multicam(LevelOptions, MulticamOptions, Job):
    """Sync cameras that recorded one event, and switch between them over continuous sound."""

    arguments = ("cameras",)

    def cut(self, model: Model, reporter: Reporter) -> Cut:
        paths = self._entries(reporter)
        entries = sort_out(paths, paths is not self.cameras, self.rate, self, reporter)
        director = Director(self, self.rate, self.seed, entries, reporter)
        if self.thorough:
            collection = Collection.load(entries.sources, model, reporter)
        else:
            collection = load_as_needed(entries.sources, model, reporter, director.look, with_sound=False)
        if not director.plan or director.plan.event.rig.collection is not collection:
            director.look(collection)
        assert director.plan
        event, sound, evidence, wide, directions, switches = director.plan
        if dead := dead_air(event, sound, self.pin, directions.shortest) if self.tighten else []:
            switches = rejoined(event, switches, dead, directions.allowed, wide, directions.shortest)
        shots, played = camera_shots(event, switches), _played(event.rig, sound, evidence)
        edit = replace(picture_edit(shots, collection), facts=sync_report(event, wide))
        edit = edit.adding(angle_clips(event, switches) if self.angles else ())
        edit = edit.adding(sound_clips(event, played, sound))
        edit = tightened(edit, dead, event.frames) if self.tighten else edit
        longest = directions.longest if self.max_shot else event.frames
        warn_of_compromises(
            event, switches, played, directions.shortest, longest, directions.doubtful, reporter
        )
        edit = levelled_event(edit, evidence.is_talk, reporter) if self.levels else edit
        return Cut(to_otio(edit, self.timeline_name), shots)

    def _entries(self, reporter: Reporter) -> list[Path]:
        """A single folder is the whole event."""
        if len(self.cameras) > 1 or not self.cameras[0].is_dir():
            return self.cameras
        files = [*video_files(self.cameras[0], reporter), *sound_files(self.cameras[0])]
        names = {file.relative_to(self.cameras[0]).parts[0] for file in files}
        return [self.cameras[0] / name for name in sorted(names)]


def _played(rig: Rig, sound: Soundscape, evidence: Evidence) -> list[Device]:
    """Beside real microphones a camera's own sound is only a guide, unless someone speaks into it."""
    if rig.master:
        return [rig.master]
    speaking = [mic for mic, speaks in zip(sound.mics, evidence.speakers, strict=True) if speaks]
    return rig.mics + [
        camera
        for camera in rig.cameras
        if camera.channels and (not rig.mics or rig.recorders or camera in speaking)
    ]
