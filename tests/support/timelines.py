"""Timelines and takes that the timeline, format and plugin tests share."""

from fractions import Fraction
from functools import cache

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.media.probe import probe
from otio_filmgpt.timeline.clock import origin_s
from otio_filmgpt.timeline.from_otio import view
from otio_filmgpt.timeline.read import read_timeline

info_of = cache(probe)


class Quiet(Reporter):
    def show(self, warning):
        pass

    @property
    def said(self):
        return "\n".join(self.warnings)


def span(start, frames, rate=25):
    return TimeRange(RationalTime(start, float(rate)), RationalTime(frames, float(rate)))


def clip(name, start, frames, url=None, available=None, rate=25, speed=None, enabled=True):
    reference = None if url is None else otio.schema.ExternalReference(str(url), available)
    made = otio.schema.Clip(name, reference, span(start, frames, rate))
    made.enabled = enabled
    if speed is not None:
        made.effects.append(otio.schema.LinearTimeWarp(time_scalar=speed))
    return made


def gap(frames, rate=25):
    return otio.schema.Gap(source_range=span(0, frames, rate))


def dissolve(before, after, rate=25):
    offsets = RationalTime(before, rate), RationalTime(after, rate)
    return otio.schema.Transition("", otio.schema.TransitionTypes.SMPTE_Dissolve, *offsets)


def track(*items, kind="Video", trim=None):
    return otio.schema.Track("", list(items), trim, kind)


def timeline(*tracks):
    return otio.schema.Timeline("edit", list(tracks))


def saved(made, path):
    otio.core.serialize_json_to_file(made, str(path))
    return path


def shown(made, folder, rate=25):
    """Clip name, record frame, length and source frame of all that a viewer sees."""
    return [
        (part.clip and part.clip.name, part.record_s * rate, part.duration_s * rate, part.source_s * rate)
        for part in view(made, folder)
    ]


def played(path, rate=None):
    """File name, record time, length and the file's first frame shown, for each shot of a timeline file."""
    shots = []
    for part in view(read_timeline(path, rate and Fraction(rate)), path.parent):
        if part.clip is not None:
            info = info_of(part.path)
            frame = (part.source_s - origin_s(part.clip, info)) * info.rate // 1
            shots.append((part.path.name, part.record_s, part.duration_s, frame))
    return shots
