"""From a multi-camera job's options and footage to its shots."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.listening import listen
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.evidence import Evidence
from otio_filmgpt.jobs.multicam.looking import on_screen, to_check, to_plan
from otio_filmgpt.jobs.multicam.options import MulticamOptions
from otio_filmgpt.jobs.multicam.rig import Entries, gather
from otio_filmgpt.jobs.multicam.soundscape import Soundscape
from otio_filmgpt.jobs.multicam.switching import Directions, Switch, switch
from otio_filmgpt.jobs.multicam.sync import synchronise
from otio_filmgpt.jobs.multicam.words import sentence_ends_s

_LONGEST_S = {"off": 40.0, "low": 40.0, "medium": 20.0, "high": 10.0}  # by wide frequency
_LONGEST_WITHOUT_WIDE_S = 28.0  # relief is then a listener, which takes the speaker off screen
_LONGEST_OTHERWISE_S = 12.0
_MOST_DRAFTS = 4  # where faults keep turning up, decoding everything is quicker


class DraftCut(NamedTuple):
    event: Event
    sound: Soundscape
    evidence: Evidence
    wide: int | None
    directions: Directions
    switches: list[Switch]


class Director:
    """Drafts the cut from sound and glances, then has only its shots decoded.

    It makes another draft only if one of those shots turns out to be faulty.
    """

    def __init__(
        self, job: MulticamOptions, rate: Fraction | None, seed: int, entries: Entries, reporter: Reporter
    ) -> None:
        self._rate, self._seed = rate, seed
        self._job, self._entries, self._reporter = job, entries, reporter
        self._files: list[MediaInfo] = []
        self._drafts, self._trim = 0, (0, 0)
        self._ends_s: list[float] | None = None  # of sentences, kept from one draft to the next
        self.plan: DraftCut | None = None

    def look(self, collection: Collection) -> NDArray[np.bool_]:
        """The [steps] that must be decoded next. Once all of them are, `plan` is final."""
        event = self._event(collection)
        if self.plan and self._allowed(event)[on_screen(event, self.plan.switches)].all():
            self.plan = self.plan._replace(event=event)
            return to_check(event, self.plan.switches)
        event, sound, evidence, wide = self.survey(collection)
        needed = to_plan(event, evidence.watched_closely(wide)) | (self._drafts >= _MOST_DRAFTS)
        if (needed & collection.unread).any():
            self.plan = None
            return needed
        directions = self._directions(event, sound, evidence, wide)
        self.plan = DraftCut(
            event, sound, evidence, wide, directions, switch(event, directions, self._seed, self._reporter)
        )
        self._drafts += 1
        return to_check(event, self.plan.switches)

    def survey(self, collection: Collection) -> tuple[Event, Soundscape, Evidence, int | None]:
        """What sound and glances say of the event, and which camera is the wide one."""
        event = self._event(collection)
        sound = Soundscape(event, self._heard)
        evidence = Evidence(event, sound, self._job)
        wide = evidence.detect_wide() if self._job.wide.lower() == "auto" else self._wide
        if not any(self._trim) and any(trim := evidence.before_and_after(wide)):
            self._trim, self._ends_s = trim, None
            return self.survey(collection)
        return event, sound, evidence, wide

    def _event(self, collection: Collection) -> Event:
        if self._files != (files := [take.info for take in collection.takes]):
            self._files, self.plan, self._drafts, self._trim = files, None, 0, (0, 0)
            self._ends_s = None
            self._listen(collection)
        rate = self._rate or collection.commonest_rate
        return Event(replace(self._rig, collection=collection), self._clocks, rate, self._trim)

    def _listen(self, collection: Collection) -> None:
        job = self._job
        self._rig = rig = gather(self._entries, collection, job.mic, job.master)
        given_s = {rig.file(offset.name, "offset"): offset.start_s for offset in job.offset}
        channels = [(file, None) for file in rig.files if file.sound_channels]
        own = (channel for device in rig.devices for channel in device.channels)
        self._heard = listen([*channels, *own], collection.model, self._reporter)
        self._clocks = synchronise(rig, job.sync, given_s, self._heard, self._reporter)
        named = job.wide.lower() not in ("auto", "none")
        self._wide = rig.cameras.index(rig.camera(job.wide, "wide")) if named else None

    def _directions(
        self, event: Event, sound: Soundscape, evidence: Evidence, wide: int | None
    ) -> Directions:
        job = self._job
        relief_s = _LONGEST_WITHOUT_WIDE_S if wide is None else _LONGEST_S[job.wide_frequency]
        if not evidence.is_talk:  # even the shortest event should show a second camera
            relief_s = min(_LONGEST_OTHERWISE_S, 0.7 * float(event.frames / event.rate))
        longest_s = job.max_shot or max(relief_s, 3 * job.min_shot, 2 * (job.pace or 0))
        shortest = min(max(1, math.ceil(job.min_shot * event.rate - 1e-6)), event.frames)
        longest = min(max(shortest, math.floor(longest_s * event.rate + 1e-6)), event.frames)
        if self._ends_s is None:
            speakers = list(compress(sound.mics, evidence.speakers))
            self._ends_s = (
                sentence_ends_s(event, sound, speakers, job, self._reporter) if evidence.voiced.any() else []
            )
        conversation = evidence.conversation(wide, self._ends_s)
        terms, allowed = evidence.terms(wide, shortest, conversation), self._allowed(event)
        merit = sum(terms.values(), np.zeros(allowed.shape, np.float32))
        doubtful = np.zeros(event.frames, bool)
        if conversation and not evidence.follows_voices:
            is_close = (np.arange(len(merit)) != wide) & ~evidence.is_screen
            doubtful = conversation.speech & ~conversation.speaks[is_close].any(axis=0)
            if wide is not None and (doubtful == conversation.speech).all():
                # With no idea who speaks, even a moment's relief from the wide camera would be a guess.
                allowed[is_close] &= ~(allowed[wide] & evidence.voiced)
        return Directions(
            allowed,
            terms,
            evidence.moments(conversation.moments(merit, shortest, longest, job.pace) if conversation else 0),
            conversation,
            evidence.voiced,
            doubtful,
            job.pace or event.rig.collection.model.description.pace_s,
            sound.vectors(),
            shortest,
            longest,
        )

    def _allowed(self, event: Event) -> NDArray[np.bool_]:
        """[cameras, frames]: the pinned camera, else any usable one, else any that rolls."""
        allowed = np.where(event.usable.any(axis=0), event.usable, event.rolling)
        pinned = np.full(event.frames, -1)
        for pin in self._job.pin:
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
