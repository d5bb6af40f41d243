"""AAF, with true timecode tracks and one master clip for each file.

It is read by OTIO's adapter, and written here with the library beneath that. The adapter describes a file
again for each clip of it, and takes time that grows with the square of the number of clips.
"""

import contextlib
import hashlib
import io
import math
import uuid
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import opentimelineio as otio

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.timeline import limits
from otio_filmgpt.timeline.clock import relabelled
from otio_filmgpt.timeline.formats.flat import (
    VIDEO,
    Draft,
    FlatClip,
    FlatTimeline,
    Lane,
    conform,
    has_effects,
)
from otio_filmgpt.timeline.formats.media import Media

_DISSOLVES = {  # the AAF specification's operations
    "picture": ("Video Dissolve", "0c3bea40-fc05-11d2-8a29-0050040ef7d2"),
    "sound": ("Mono Audio Dissolve", "0c3bea41-fc05-11d2-8a29-0050040ef7d2"),
}
_SLOTS = {"picture": 1, "sound": 2}  # of a master clip
_SOUND_HZ = 48_000  # editors read the true rate from the file


def read(path: Path) -> otio.core.SerializableObject:
    import aaf2  # slow to import, and most runs never need it

    with aaf2.open(str(path)) as file:
        limits.check_count(len(file.content.mobs))
    # The adapter prints notes, and standard output is kept for results.
    with contextlib.redirect_stdout(io.StringIO()):
        result = otio.adapters.from_name("AAF").module().read_from_file(str(path))
    limits.check_count(len(result.find_children()))
    for track in result.find_children(descended_from_type=otio.schema.Track):
        if track.kind not in (otio.schema.TrackKind.Video, otio.schema.TrackKind.Audio):  # timecode, data
            track.parent().remove(track)
    return result


def write(timeline: otio.schema.Timeline, path: Path, reporter: Reporter) -> None:
    draft(timeline, reporter).finish(path)


def draft(timeline: otio.schema.Timeline, reporter: Reporter) -> Draft:
    """OTIO's adapter cannot be skipped, so it gets an empty timeline and `finish` replaces its file."""
    flat = conform(timeline)
    flat.drop("disabled clips", lambda event: not event.enabled)
    flat.drop("titles and generators", lambda event: event.is_generator)
    later_channels = "each file's sound channels after the first"
    flat.drop(later_channels, lambda event: event.channels and 1 not in event.channels)
    flat.lose(later_channels, (len(event.channels) > 1 for event in flat.events))
    flat.lose("speed changes (those clips play at normal speed)", (event.speed != 1 for event in flat.events))
    flat.lose_levels()
    flat.lose("effects", (has_effects(event.clip) for event in flat.events))
    flat.lose("markers", [flat.source.tracks.markers, *(event.clip.markers for event in flat.events)])
    moved = (
        math.floor(e.offset(flat.rate) / flat.rate * e.media.rate) != math.floor(e.offset_s * e.media.rate)
        for e in flat.events
    )
    flat.lose("in points between the timeline's frames (they move by less than one)", moved)
    flat.report("AAF", reporter)
    return Draft(otio.schema.Timeline(timeline.name), partial(_write, flat))


def _write(flat: FlatTimeline, path: Path) -> None:
    import aaf2

    with aaf2.open(str(path), "w") as file:
        _Writer(file, flat).write()


class _Writer:
    """AAF has one rate, so all media is described at the timeline's, starting at the same timecode."""

    def __init__(self, file: Any, flat: FlatTimeline) -> None:
        self._file, self._create, self._flat, self._rate = file, file.create, flat, str(flat.rate)
        self._mobs: dict[str, tuple[Any, Any]] = {}  # each file's master clip and tape
        self._described: set[tuple[str, str]] = set()  # the master clips' slots
        self._dissolves: dict[str, Any] = {}

    def write(self) -> None:
        flat, top = self._flat, self._create.CompositionMob(self._flat.source.name)
        top.usage = "Usage_TopLevel"
        for kind in _SLOTS:
            lanes = [lane for lane in flat.lanes if lane.events and _kind(lane) == kind]
            for number, lane in enumerate(lanes, 1):
                self._slot(top, self._sequence(lane), number).name = lane.track.name
        length = max((event.end for event in flat.events), default=0)
        self._slot(top, self._clock(flat.start, length, flat.drop_frame), 1).name = "TC"
        # It joins the file whole, since each addition to an object in the file walks all the earlier ones.
        self._file.content.mobs.append(top)

    def _slot(self, mob: Any, segment: Any, track: int, slot_id: int | None = None) -> Any:
        slot = mob.create_timeline_slot(self._rate, slot_id)
        slot.segment, slot["PhysicalTrackNumber"].value = segment, track
        return slot

    def _clock(self, start: int, length: int, drop_frame: bool) -> Any:
        clock = self._create.Timecode(round(self._flat.rate), drop_frame, length)
        clock.start = start
        return clock

    def _sequence(self, lane: Lane) -> Any:
        """A transition overlaps the items on both its sides, so they run on beneath it."""
        flat, kind, events = self._flat, _kind(lane), iter(lane.events)
        items = list(flat.track(lane, lambda event: otio.schema.Clip("", None, flat.span(0, event.frames))))
        if isinstance(items[0], otio.schema.Transition):
            items.insert(0, otio.schema.Gap())
        if isinstance(items[-1], otio.schema.Transition):
            items.append(otio.schema.Gap(duration=items[-1].out_offset))
        parts = []
        for before, item, after in zip([None, *items], items, [*items[1:], None], strict=False):
            if isinstance(item, otio.schema.Transition):
                parts.append(self._dissolve(item, kind))
                continue
            early, late = (
                round(getattr(other, side).value) if isinstance(other, otio.schema.Transition) else 0
                for other, side in ((before, "in_offset"), (after, "out_offset"))
            )
            length = early + round(item.duration().value) + late
            if isinstance(item, otio.schema.Gap):
                parts.append(self._create.Filler(kind, length))
            else:
                # The library's factory remembers one class name, so no call to it may lie inside another.
                master = self._master(event := next(events), kind)
                start = event.offset(flat.rate) - early
                parts.append(self._create.SourceClip(start, length, master, _SLOTS[kind], kind))
        frames = sum(item.duration().value for item in items if isinstance(item, otio.core.Item))
        sequence = self._create.Sequence(kind, round(frames))
        sequence.components.value = parts
        return sequence

    def _dissolve(self, transition: otio.schema.Transition, kind: str) -> Any:
        if kind not in self._dissolves:
            name, identity = _DISSOLVES[kind]
            operation = self._dissolves[kind] = self._create.OperationDef(identity, name, name)
            operation.media_kind, operation["NumberInputs"].value = kind, 2
            operation["IsTimeWarp"].value = False
            self._file.dictionary.register_def(operation)
        made = self._create.Transition(kind, length := round(transition.duration().value))
        made["OperationGroup"].value = self._create.OperationGroup(self._dissolves[kind], length, kind)
        made["CutPoint"].value = round(transition.in_offset.value)
        return made

    def _master(self, event: FlatClip, kind: str) -> Any:
        """The id of the file's master clip, whose slot leads to the file, and on to a timecoded tape."""
        import aaf2

        flat, media, identity = self._flat, event.media, _mob_id(event)
        if (identity, kind) not in self._described:
            self._described.add((identity, kind))
            length = math.ceil(media.duration_s * flat.rate)
            if identity not in self._mobs:
                master, tape = self._create.MasterMob(media.name), self._create.SourceMob(media.name)
                master.mob_id = aaf2.mobid.MobID(identity)
                tape.descriptor = self._located(self._create.ImportDescriptor(), media)
                drops = flat.drops(media)
                start = relabelled(media.start_frame, media.rate, media.drop_frame, flat.rate, drops)
                self._slot(tape, self._clock(start, length, drops), 1, len(_SLOTS) + 1)
                self._file.content.mobs.extend([master, tape])
                self._mobs[identity] = master, tape
            (master, tape), own, slot = self._mobs[identity], self._create.SourceMob(), _SLOTS[kind]
            own.descriptor = self._located(self._descriptor(media, kind, length), media)
            for mob, source in ((tape, None), (own, tape.mob_id), (master, own.mob_id)):
                clip = self._create.SourceClip(0, length, source, slot if source else 0, kind)
                self._slot(mob, clip, 1, slot)
            self._file.content.mobs.append(own)
        return self._mobs[identity][0].mob_id

    def _descriptor(self, media: Media, kind: str, length: int) -> Any:
        width_px, height_px = media.size_px or (1920, 1080)
        if kind == "picture":
            made = self._create.CDCIDescriptor()
            values = {"SampleRate": self._rate, "Length": length, "FrameLayout": "FullFrame"}
            values |= {"StoredWidth": width_px, "StoredHeight": height_px, "VideoLineMap": [42, 0]}
            values |= {"ImageAspectRatio": str(Fraction(width_px, height_px) * media.pixel_aspect)}
            values |= {"ComponentWidth": 8, "HorizontalSubsampling": 2}
        else:
            made = self._create.PCMDescriptor()
            values = {"SampleRate": _SOUND_HZ, "Length": round(length / self._flat.rate * _SOUND_HZ)}
            values |= {"AudioSamplingRate": _SOUND_HZ, "Channels": 1, "QuantizationBits": 16}
            values |= {"BlockAlign": 2, "AverageBPS": 2 * _SOUND_HZ}
        for key, value in values.items():
            made[key].value = value
        return made

    def _located(self, descriptor: Any, media: Media) -> Any:
        if media.url:
            locator = self._create.NetworkLocator()
            locator["URLString"].value = media.file_url
            descriptor["Locator"].append(locator)
        return descriptor


def _kind(lane: Lane) -> str:
    return "picture" if lane.track.kind == VIDEO else "sound"


def _mob_id(event: FlatClip) -> str:
    """An Avid clip keeps its own. Any other file gets the same one in every export."""
    import aaf2

    own = event.clip.metadata.get("AAF", {})
    if known := own.get("MobID") or own.get("SourceID"):
        return str(known)
    mob_id = aaf2.mobid.MobID.new()
    mob_id.material = uuid.UUID(bytes=hashlib.sha256(repr(event.media).encode()).digest()[:16])
    return str(mob_id)
