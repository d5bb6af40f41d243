"""Cut one event that several cameras recorded."""

import math
from dataclasses import fields
from pathlib import Path
from typing import Literal, Self

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray
from pydantic import model_validator

from otio_filmgpt.editing.job import Job, option
from otio_filmgpt.editing.values import AbsolutePath, Pace, Seconds
from otio_filmgpt.errors import FilmGPTError
from otio_filmgpt.footage.discover import video_files
from otio_filmgpt.model import Model
from otio_filmgpt.multicam.event import Event
from otio_filmgpt.multicam.evidence import Evidence, Habits
from otio_filmgpt.multicam.listening import listen, sound_files
from otio_filmgpt.multicam.options import Mic, Offset, Pin, SoundFile, Time
from otio_filmgpt.multicam.report import sync_report, warn_of_compromises
from otio_filmgpt.multicam.rig import Device, Rig, gather
from otio_filmgpt.multicam.soundscape import Soundscape
from otio_filmgpt.multicam.switching import Brief, switch
from otio_filmgpt.multicam.sync import Method, synchronise
from otio_filmgpt.multicam.tracks import picture_timeline, sound_tracks
from otio_filmgpt.reporter import Reporter
from otio_filmgpt.timeline.build import commonest_rate

_LONGEST_S = {"off": 40.0, "low": 40.0, "medium": 20.0, "high": 10.0}  # by wide frequency
_LONGEST_WITHOUT_WIDE_S = 28.0  # relief is then a listener, which takes the speaker off screen
_LONGEST_OTHERWISE_S = 12.0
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

    @model_validator(mode="after")
    def _limits_agree(self) -> Self:
        if self.max_shot and self.min_shot > self.max_shot:
            raise ValueError("min-shot is longer than max-shot")
        return self

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        rig = gather(self._entries(reporter), self.mic, self.master, self.rate, model, reporter)
        given_s = {rig.file(offset.name, "offset"): offset.start_s for offset in self.offset}
        named_wide = None if self.wide.lower() in ("auto", "none") else rig.camera(self.wide, "wide")
        channels = [(file, None) for file in rig.files if file.sound_channels]
        heard = listen([*channels, *(c for device in rig.devices for c in device.channels)], model, reporter)
        rate = self.rate or commonest_rate(take.info for take in rig.collection.takes)
        event = Event(rig, synchronise(rig, self.sync, given_s, heard, reporter), rate)
        sound = Soundscape(event, heard)
        evidence = Evidence(event, sound, Habits(*(getattr(self, item.name) for item in fields(Habits))))
        wide = rig.cameras.index(named_wide) if named_wide else None
        wide = evidence.detect_wide() if self.wide.lower() == "auto" else wide
        brief = self._brief(event, sound, evidence, wide)
        switches = switch(event, brief, self.seed, reporter)

        timeline = picture_timeline(self.timeline_name, event, switches, self.angles)
        played = _played(rig, sound, evidence)
        timeline.tracks.extend(
            [track for mic in played for track in sound_tracks(event, mic, sound.loudness_db)]
        )
        timeline.metadata["filmgpt"].update(sync_report(event, wide))
        longest = brief.longest if self.max_shot else event.frames
        warn_of_compromises(event, switches, played, brief.shortest, longest, reporter)
        return timeline

    def _brief(self, event: Event, sound: Soundscape, evidence: Evidence, wide: int | None) -> Brief:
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
            self._allowed(event),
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

    def _allowed(self, event: Event) -> NDArray[np.bool_]:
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


def _played(rig: Rig, sound: Soundscape, evidence: Evidence) -> list[Device]:
    """Beside real microphones a camera's own sound is only a guide, unless someone speaks into it."""
    if rig.master:
        return [rig.master]
    owned = any(mic.cameras for mic in rig.mics)
    speaking = [mic for mic, speaks in zip(sound.mics, evidence.speakers, strict=True) if speaks]
    return rig.mics + [
        camera for camera in rig.cameras if camera.channels and (not owned or camera in speaking)
    ]
