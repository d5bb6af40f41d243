"""AAF, through OTIO's adapter, with true timecode tracks and one master clip for each file."""

import contextlib
import hashlib
import io
import math
import uuid
from fractions import Fraction
from functools import partial
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.timeline import limits
from otio_filmgpt.timeline.clock import relabelled
from otio_filmgpt.timeline.formats.flat import VIDEO, Draft, FlatClip, FlatTimeline, conform, has_effects

_DISSOLVES = {  # the AAF specification's operations
    "Picture": ("Video Dissolve", "0c3bea40-fc05-11d2-8a29-0050040ef7d2"),
    "Sound": ("Mono Audio Dissolve", "0c3bea41-fc05-11d2-8a29-0050040ef7d2"),
}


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
    made = draft(timeline, reporter)
    otio.adapters.from_name("AAF").module().write_to_file(made.timeline, str(path))
    made.finish(path)


def draft(timeline: otio.schema.Timeline, reporter: Reporter) -> Draft:
    flat = conform(timeline)
    flat.drop("disabled clips", lambda event: not event.enabled)
    flat.drop("titles and generators", lambda event: event.is_generator)
    later_channels = "each file's sound channels after the first"
    flat.drop(later_channels, lambda event: event.channels and 1 not in event.channels)
    flat.lose(later_channels, (len(event.channels) > 1 for event in flat.events))
    flat.lose("speed changes (those clips play at normal speed)", (event.speed != 1 for event in flat.events))
    flat.lose("effects", (has_effects(event.clip) for event in flat.events))
    flat.lose("markers", [flat.source.tracks.markers, *(event.clip.markers for event in flat.events)])
    moved = (
        math.floor(e.offset(flat.rate) / flat.rate * e.media.rate) != math.floor(e.offset_s * e.media.rate)
        for e in flat.events
    )
    flat.lose("in points between the timeline's frames (they move by less than one)", moved)
    flat.report("AAF", reporter)
    tracks = [flat.track(lane, partial(_clip, flat)) for lane in flat.lanes if lane.events]
    for track in tracks:
        for end in (0, -1):  # a transition overlaps the items on both its sides, so it needs both
            if isinstance(fade := track[end], otio.schema.Transition):
                gap = otio.schema.Gap(duration=fade.out_offset if end else flat.span(0, 0).duration)
                track.insert(len(track) if end else 0, gap)
        for transition in track.find_children(descended_from_type=otio.schema.Transition):
            transition.metadata["AAF"] = _dissolve(transition, "Picture" if track.kind == VIDEO else "Sound")
    result = otio.schema.Timeline(timeline.name, tracks, flat.span(flat.start, 0).start_time)
    return Draft(result, partial(_finish, flat))


def _clip(flat: FlatTimeline, event: FlatClip) -> otio.schema.Clip:
    """AAF has one rate, so the media is described at the timeline's, starting at the same timecode."""
    media = event.media
    start = relabelled(media.start_frame, media.rate, media.drop_frame, flat.rate, flat.drops(media))
    available = flat.span(start, math.ceil(media.duration_s * flat.rate))
    width_px, height_px = media.size_px or (1920, 1080)
    shape = {
        "StoredWidth": width_px,
        "StoredHeight": height_px,
        "ImageAspectRatio": str(Fraction(width_px, height_px) * media.pixel_aspect),
    }
    reference = otio.schema.ExternalReference(
        media.file_url, available, {"AAF": {"EssenceDescription": {} if event.channels else shape}}
    )
    used = flat.span(start + event.offset(flat.rate), event.frames)
    return otio.schema.Clip(media.name, reference, used, {"AAF": {"SourceID": _mob_id(event)}})


def _mob_id(event: FlatClip) -> str:
    """An Avid clip keeps its own. Any other file gets the same one in every export."""
    import aaf2

    own = event.clip.metadata.get("AAF", {})
    if known := own.get("MobID") or own.get("SourceID"):
        return str(known)
    mob_id = aaf2.mobid.MobID.new()
    mob_id.material = uuid.UUID(bytes=hashlib.sha256(repr(event.media).encode()).digest()[:16])
    return str(mob_id)


def _dissolve(transition: otio.schema.Transition, kind: str) -> dict[str, object]:
    name, identity = _DISSOLVES[kind]
    operation = {
        "Name": name,
        "Description": name,
        "Identification": identity,
        "DataDefinition": {"Name": kind},
        "IsTimeWarp": False,
        "Bypass": 1,
        "NumberInputs": 2,
        "OperationCategory": "OperationCategory_Effect",
    }
    return {
        "PointList": [{"Time": 0.0, "Value": 0.0}, {"Time": 1.0, "Value": 100.0}],
        "OperationGroup": {"Operation": operation},
        "CutPoint": round(transition.in_offset.value),
    }


def _finish(flat: FlatTimeline, path: Path) -> None:
    """The adapter calls every fractional rate drop frame, but never the sequence, and counts 50 as 60."""
    import aaf2

    drops = {_mob_id(event): flat.drops(event.media) for event in flat.events}
    with aaf2.open(str(path), "rw") as file:
        clocks = [(mob, flat.drop_frame) for mob in file.content.toplevel()]
        for master in file.content.mastermobs():
            tape = master.slots[0].segment.mob.slots[0].segment.mob  # by way of the file's own mob
            clocks.append((tape, drops[str(master.mob_id)]))
        for mob, drop_frame in clocks:
            segments = (slot.segment for slot in mob.slots)
            for clock in (each for each in segments if isinstance(each, aaf2.components.Timecode)):
                clock.fps, clock.drop = round(flat.rate), drop_frame
                if isinstance(mob, aaf2.mobs.CompositionMob):
                    clock.length = max((event.end for event in flat.events), default=0)
