"""Cut one event that several cameras recorded."""

import math
from dataclasses import fields, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from pydantic import model_validator

from otio_filmgpt.editing.job import Job, option
from otio_filmgpt.editing.values import AbsolutePath, Pace, Seconds
from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.discover import video_files
from otio_filmgpt.footage.shoot import load_as_needed
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.model import Model
from otio_filmgpt.multicam.event import Event
from otio_filmgpt.multicam.evidence import Evidence, Habits
from otio_filmgpt.multicam.listening import listen, sound_files
from otio_filmgpt.multicam.looking import on_screen, to_check, to_plan
from otio_filmgpt.multicam.options import Mic, Offset, Pin, SoundFile, Time
from otio_filmgpt.multicam.report import sync_report, warn_of_compromises
from otio_filmgpt.multicam.rig import Device, Entries, Rig, gather, sort_out
from otio_filmgpt.multicam.soundscape import Soundscape
from otio_filmgpt.multicam.switching import Brief, switch
from otio_filmgpt.multicam.sync import Method, synchronise
from otio_filmgpt.multicam.tracks import picture_timeline, sound_tracks
from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline.build import commonest_rate

_LONGEST_S = {"off": 40.0, "low": 40.0, "medium": 20.0, "high": 10.0}  # by wide frequency
_LONGEST_WITHOUT_WIDE_S = 28.0  # relief is then a listener, which takes the speaker off screen
_LONGEST_OTHERWISE_S = 12.0
_MOST_DRAFTS = 4  # where faults keep turning up, decoding everything is quicker
_RESTED_MERITS = (1.5, 4.0)  # in talk, and elsewhere, where two cameras would otherwise share the whole event
# Talk is cut far more slowly than film. Turns set most of its cuts; the pace sets those within a monologue.
_TALK_PACES_S = {"off": 20.0, "low": 20.0, "medium": 12.0, "high": 6.0}


class Multicam(Job):
    """Sync cameras that recorded one event, and switch between them over continuous sound."""

    arguments = ("cameras",)
    cameras: list[AbsolutePath] = option(
        ...,
        "A file or a folder of files for each camera, or one folder that holds them all.",
        "CAMERA",
        min_length=1,
    )
    sync: Method = option("auto", "How to sync. auto takes timecode where it is real, and sound otherwise.")
    offset: list[Offset] = option(
        [], "A camera or file starts this long after the first camera.", "CAMERA=SECONDS"
    )
    mic: list[Mic] = option(
        [],
        "The microphone of a camera's person: a file, FILE:CHANNEL, or a folder of split files.",
        "CAMERA=FILE",
    )
    master: SoundFile | None = option(None, "A finished mix, or a camera, to be the only sound.", "FILE")
    wide: str = option("auto", "The camera that shows everyone: its name, auto or none.", "CAMERA")
    wide_frequency: Literal["off", "low", "medium", "high"] = option(
        "medium", "How often to go wide for relief."
    )
    wide_on_intro: bool = option(True, "Open and close on the wide camera.")
    wide_on_silence: bool = option(True, "Go wide when nobody speaks.")
    wide_on_crosstalk: bool = option(True, "Go wide when people speak at once.")
    min_shot: Seconds = option(1.0, "The shortest shot.", "SECONDS")
    max_shot: Seconds | None = option(
        None, "The longest shot. By default 20 s in talk, and 12 s in music.", "SECONDS"
    )
    change_delay: Time = option(
        0.0, "Cut this long after a new speaker starts. At 0, cut in the pause before.", "SECONDS", ge=0, le=5
    )
    pin: list[Pin] = option(
        [], "Show this camera over a range of the cut, as cam2=1:10-1:25.", "CAMERA=RANGE"
    )
    pace: Pace | None = option(
        None, "The typical shot where nothing calls for a cut: slow, medium, fast or seconds.", "P"
    )
    content: Literal["auto", "speech", "music"] = option(
        "auto", "auto takes any passage with a beat for music."
    )
    follow: Literal["auto", "sound", "picture"] = option(
        "auto", "What shows who is speaking or playing: microphone levels, movement, or auto for both."
    )
    angles: bool = option(False, "Add every camera on a track of its own, disabled where unused.")
    thorough: bool = option(False, "Decode all of every camera of a long event, instead of what is needed.")

    @model_validator(mode="after")
    def _limits_agree(self) -> Self:
        if self.max_shot and self.min_shot > self.max_shot:
            raise ValueError("min-shot is longer than max-shot")
        return self

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        paths = self._entries(reporter)
        entries = sort_out(paths, paths is not self.cameras, self.rate, reporter)
        director = _Director(self, entries, reporter)
        if self.thorough:
            collection = Collection.load(entries.sources, model, reporter)
        else:
            collection = load_as_needed(entries.sources, model, reporter, director.look, with_sound=False)
        if not director.plan or director.plan.event.rig.collection is not collection:
            director.look(collection)
        assert director.plan
        event, sound, evidence, wide, brief, switches = director.plan

        timeline = picture_timeline(self.timeline_name, event, switches, self.angles)
        played = _played(event.rig, sound, evidence)
        timeline.tracks.extend(
            [track for mic in played for track in sound_tracks(event, mic, sound.loudness_db)]
        )
        timeline.metadata["filmgpt"].update(sync_report(event, wide))
        longest = brief.longest if self.max_shot else event.frames
        warn_of_compromises(event, switches, played, brief.shortest, longest, reporter)
        return timeline

    def brief(self, event: Event, sound: Soundscape, evidence: Evidence, wide: int | None) -> Brief:
        relief_s = _LONGEST_WITHOUT_WIDE_S if wide is None else _LONGEST_S[self.wide_frequency]
        if not evidence.is_talk:  # even the shortest event should show a second camera
            relief_s = min(_LONGEST_OTHERWISE_S, 0.7 * float(event.frames / event.rate))
        longest_s = self.max_shot or max(relief_s, 3 * self.min_shot, 2 * (self.pace or 0))
        shortest = min(max(1, math.ceil(self.min_shot * event.rate - 1e-6)), event.frames)
        longest = min(max(shortest, math.floor(longest_s * event.rate + 1e-6)), event.frames)
        talk = evidence.follows_voices & ~evidence.music
        talk_pace_s = np.minimum(self.pace or _TALK_PACES_S[self.wide_frequency], evidence.floor_left_s())
        other_pace_s = self.pace or event.rig.collection.model.description.pace_s
        return Brief(
            self.allowed(event),
            evidence.terms(wide, shortest),
            evidence.moments(),
            np.where(talk, talk_pace_s, other_pace_s),
            np.where(talk, *_RESTED_MERITS),
            sound.vectors(),
            shortest,
            longest,
        )

    def _entries(self, reporter: Reporter) -> list[Path]:
        """A single folder is the whole event. The preview of an earlier run is not one of its cameras."""
        if len(self.cameras) > 1 or not self.cameras[0].is_dir():
            return self.cameras
        files = [*video_files(self.cameras[0], reporter), *sound_files(self.cameras[0])]
        names = {file.relative_to(self.cameras[0]).parts[0] for file in files if file != self.preview}
        return [self.cameras[0] / name for name in sorted(names)]

    def allowed(self, event: Event) -> NDArray[np.bool_]:
        """[cameras, frames]: the pinned camera, else any usable one, else any that rolls."""
        allowed = np.where(event.usable.any(axis=0), event.usable, event.rolling)
        pinned = np.full(event.frames, -1)
        for pin in self.pin:
            camera = event.rig.cameras.index(event.rig.camera(pin.camera, "pin"))
            part = slice(round(pin.start_s * event.rate), round(pin.end_s * event.rate))
            where = f"pin: {pin.camera} from {pin.start_s:g} s to {pin.end_s:g} s"
            if not len(pinned[part]):
                raise FilmGPTError(
                    f"{where} holds no frame of a cut {float(event.frames / event.rate):.1f} s long"
                )
            if not event.rolling[camera, part].all():
                raise FilmGPTError(f"{where}: it is not recording for all of that time")
            if not np.isin(pinned[part], (-1, camera)).all():
                raise FilmGPTError(f"{where} overlaps a range that is pinned to another camera")
            pinned[part] = camera
        return np.where(pinned < 0, allowed, np.arange(len(allowed))[:, None] == pinned)


class _Plan(NamedTuple):
    event: Event
    sound: Soundscape
    evidence: Evidence
    wide: int | None
    brief: Brief
    switches: list[Switch]


class _Director:
    """Cuts by sound and glances, has the shots decoded, and cuts again only if one turns out faulty."""

    def __init__(self, job: Multicam, entries: Entries, reporter: Reporter) -> None:
        self._job, self._entries, self._reporter = job, entries, reporter
        self._files: list[MediaInfo] = []
        self.plan: _Plan | None = None

    def look(self, collection: Collection) -> NDArray[np.bool_]:
        """The [steps] that it needs. Once all of them are decoded, `plan` is final."""
        job = self._job
        if self._files != (files := [take.info for take in collection.takes]):
            self._files, self.plan, self._drafts = files, None, 0
            self._listen(collection)
        rate = job.rate or commonest_rate(files)
        event = Event(replace(self._rig, collection=collection), self._clocks, rate)
        if self.plan and job.allowed(event)[on_screen(event, self.plan.switches)].all():
            self.plan = self.plan._replace(event=event)
            return to_check(event, self.plan.switches)
        sound = Soundscape(event, self._heard)
        evidence = Evidence(event, sound, Habits(*(getattr(job, item.name) for item in fields(Habits))))
        wide = evidence.detect_wide() if job.wide.lower() == "auto" else self._wide
        needed = to_plan(event, evidence.watched(wide)) | (self._drafts >= _MOST_DRAFTS)
        if (needed & collection.unread).any():
            self.plan = None
            return needed
        brief = job.brief(event, sound, evidence, wide)
        self.plan = _Plan(event, sound, evidence, wide, brief, switch(event, brief, job.seed, self._reporter))
        self._drafts += 1
        return to_check(event, self.plan.switches)

    def _listen(self, collection: Collection) -> None:
        job = self._job
        self._rig = rig = gather(self._entries, collection, job.mic, job.master)
        given_s = {rig.file(offset.name, "offset"): offset.start_s for offset in job.offset}
        named = job.wide.lower() not in ("auto", "none")
        self._wide = rig.cameras.index(rig.camera(job.wide, "wide")) if named else None
        channels = [(file, None) for file in rig.files if file.sound_channels]
        own = (channel for device in rig.devices for channel in device.channels)
        self._heard = listen([*channels, *own], collection.model, self._reporter)
        self._clocks = synchronise(rig, job.sync, given_s, self._heard, self._reporter)


def _played(rig: Rig, sound: Soundscape, evidence: Evidence) -> list[Device]:
    """Beside real microphones a camera's own sound is only a guide, unless someone speaks into it."""
    if rig.master:
        return [rig.master]
    owned = any(mic.cameras for mic in rig.mics)
    speaking = [mic for mic, speaks in zip(sound.mics, evidence.speakers, strict=True) if speaks]
    return rig.mics + [
        camera for camera in rig.cameras if camera.channels and (not owned or camera in speaking)
    ]
