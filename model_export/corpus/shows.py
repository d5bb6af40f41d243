"""A technical director's multi-camera timelines, with who spoke when found again from their microphones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.discover import sound_files
from otio_filmgpt.footage.shoot import load_as_needed
from otio_filmgpt.jobs.multicam.director import Director
from otio_filmgpt.jobs.multicam.event import Event
from otio_filmgpt.jobs.multicam.evidence import Evidence
from otio_filmgpt.jobs.multicam.options import MulticamOptions
from otio_filmgpt.jobs.multicam.rig import sort_out
from otio_filmgpt.jobs.multicam.values import Mic, Offset
from otio_filmgpt.media.probe import probe
from otio_filmgpt.media.sound import probe_sound
from otio_filmgpt.model.folder import Model, Style
from otio_filmgpt.model.talk import Phrase, Talk
from otio_filmgpt.search.conversation import Conversation
from otio_filmgpt.search.switching import Shown
from otio_filmgpt.timeline.clock import origin_s, seconds
from otio_filmgpt.timeline.from_otio import Segment, uses, view
from otio_filmgpt_export.corpus.conversations import role_reel, timing_reel
from otio_filmgpt_export.corpus.reel import Reel

_IN_SYNC_S = 0.1


@dataclass(frozen=True)
class Show:
    name: str
    conversation: Conversation
    shots: list[Shown]  # from frame 0
    rate: Fraction

    def reels(self) -> list[Reel]:
        talk, cuts_s = (
            self.conversation.talk,
            np.array([shot.first for shot in self.shots]) / float(self.rate),
        )
        roles = role_reel(self.name, talk, [self.conversation.codes(shot) for shot in self.shots])
        return [roles, timing_reel(self.name, talk, cuts_s)]


def style_of(shows: Sequence[Show]) -> Style:
    rows = [
        (
            float((end - first) / show.rate),
            talk.several[angle],
            talk.speaks[angle, first:end].sum(),
            talk.speech[first:end].sum(),
        )
        for show in shows
        for talk in [show.conversation]
        for angle, first, end in show.shots
    ]
    lengths_s, several, speaks, speech = np.array(rows, float).T
    return Style(
        wide_share=round(float(np.average(several, weights=lengths_s)), 3),
        listener_share=round(float(1 - speaks.sum() / max(speech.sum(), 1)), 3),
        pace_s=round(float(np.median(lengths_s)), 2),
    )


def read_show(path: Path, timeline: otio.schema.Timeline, model: Model, reporter: Reporter) -> Show | None:
    """None unless the timeline switches among cameras that keep in sync."""
    segments = [each for each in view(timeline, path.parent) if each.path and each.path.is_file()]
    cameras = _in_sync(segments)
    if len(cameras) < 2 or 2 * sum(each.path in cameras for each in segments) < len(segments):
        return None
    sounds = [each for each in uses(timeline.tracks, path.parent) if each.path and sound_files(each.path)]
    origins_s = {file: origin_s(first.clip, probe(file)) or 0 for file, first in cameras.items()}
    recorders = {each.path: each for each in reversed(sounds) if each.path}
    for file, first in recorders.items():
        available = first.clip and first.clip.media_reference.available_range
        origins_s[file] = seconds(available.start_time) if available else 0
    starts_s = {f: s.record_s - s.source_s + origins_s[f] for f, s in (cameras | recorders).items()}
    channels = [
        Mic(path=file, channel=1 + channel)
        for file in recorders
        for channel in range(sum(probe_sound(file).sound_channels))
    ]
    # The cameras' own sound comes first, since a timeline's sound files may be a finished mix.
    for mics in ([], channels)[: 1 + bool(channels)]:
        files = [*cameras, *(recorders if mics else ())]
        offsets = [Offset(name=str(file), start_s=float(starts_s[file])) for file in files]
        job = MulticamOptions(
            cameras=list(cameras), sync="start", offset=offsets, mic=mics, reactions="natural"
        )
        event, evidence, wide = _surveyed(job, model, reporter)
        if evidence.speakers.sum() > (not mics and bool(channels)):
            break
    else:
        raise FilmGPTError("its microphones do not tell who speaks")
    shots = []
    for each in segments:
        if each.path in cameras:
            camera = event.rig.cameras[angle := list(cameras).index(each.path)]
            at_s = event.clocks[camera.files[0]].event_s(float(each.source_s - origins_s[each.path]))
            shots.append(
                Shown(angle, first := round(at_s * event.rate), first + round(each.duration_s * event.rate))
            )
    return _show(path.stem, list(_joined(shots, event.frames)), event, evidence, wide, bool(mics))


def _in_sync(segments: Sequence[Segment]) -> dict[Path, Segment]:
    """The first use of each file that mostly comes back as far on as the timeline has run meanwhile."""
    by_file = defaultdict(list)
    for each in segments:
        if each.path and each.speed == 1:
            by_file[each.path].append(each)
    slips_s = {file: np.diff([float(s.source_s - s.record_s) for s in own]) for file, own in by_file.items()}
    return {
        file: by_file[file][0] for file, s in slips_s.items() if 2 * (np.abs(s) < _IN_SYNC_S).sum() > len(s)
    }


def _surveyed(job: MulticamOptions, model: Model, reporter: Reporter) -> tuple[Event, Evidence, int | None]:
    entries = sort_out(job.cameras, False, None, job, reporter)
    glanced = load_as_needed(
        entries.sources, model, reporter, lambda c: np.zeros(len(c), bool), with_sound=False
    )
    event, _, evidence, wide = Director(job, None, 0, entries, reporter).survey(glanced)
    return event, evidence, wide


def _joined(shots: list[Shown], frames: int) -> Iterator[Shown]:
    """In the event's order, with each held until another camera takes over."""
    shots = sorted((shot for shot in shots if 0 <= shot.first < frames), key=lambda shot: shot.first)
    firsts = [
        shot
        for before, shot in zip([None, *shots], shots, strict=False)
        if not before or before.angle != shot.angle
    ]
    ends = [*(shot.first for shot in firsts[1:]), min(shots[-1].end, frames)]
    return (shot._replace(end=end) for shot, end in zip(firsts, ends, strict=True) if end > shot.first)


def _show(
    name: str, shots: list[Shown], event: Event, evidence: Evidence, wide: int | None, recorded: bool
) -> Show:
    first, model, rate = shots[0].first, event.rig.collection.model, float(event.rate)
    shots = [Shown(angle, start - first, end - first) for angle, start, end in shots]
    whole, shows = evidence.talk(wide, by_sound=True)
    phrases = [Phrase(who, a - first / rate, b - first / rate) for who, a, b in whole.phrases]
    talk = Talk([phrase for phrase in phrases if phrase.end_s > 0], shots[-1].end / rate)
    if recorded:
        # Nothing says whose a recorder's channel is, but for the camera that its voice brings on screen.
        speaking = Conversation(model, event.rate, talk, shows, "natural").speaking
        seen = np.zeros((len(shows), len(speaking)))
        for angle, start, end in shots:
            seen[angle] += speaking[:, start:end].sum(axis=1)
        drawn = seen - seen.sum(axis=1, keepdims=True) * seen.sum(axis=0) / seen.sum()
        owners = np.where(seen.any(axis=0), drawn.argmax(axis=0), -1)
        shows = [set(np.flatnonzero(owners == angle).tolist()) or None for angle in range(len(shows))]
    return Show(name, Conversation(model, event.rate, talk, shows, "natural"), shots, event.rate)
