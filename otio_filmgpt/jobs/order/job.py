"""Reordering a timeline's shots by likelihood."""

from fractions import Fraction
from statistics import median

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.jobs.order.blocks import Blocks
from otio_filmgpt.jobs.order.shuffle import likeliest_order
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.context import ContextShot
from otio_filmgpt.timeline.context import read_context
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.sources import every_source
from otio_filmgpt.timeline.unsplit import unsplit
from otio_filmgpt.timeline.urls import anchor_urls

MAX_SHOTS, MAX_CLIPS = 3000, 12_000


class Order(Job):
    """Put a timeline's shots in their likeliest order, each with its own sound. No shot is trimmed."""

    arguments = ("timeline",)
    timeline: AbsolutePath = option(..., "The timeline to reorder.", "TIMELINE")
    footage: list[AbsolutePath] = option([], "Where to find offline clips, such as an EDL's.", "SOURCE")

    def cut(self, model: Model, reporter: Reporter) -> Cut:
        timeline, folder = read_timeline(self.timeline, self.rate, reporter), self.timeline.parent
        anchor_urls(timeline, folder)
        if len(timeline.find_clips()) > MAX_CLIPS:
            raise FilmGPTError(
                f"{self.timeline} has more than {MAX_CLIPS} clips, the most that can be ordered"
            )
        if self.footage:
            relink(
                timeline,
                [source.path for source in every_source(self.footage, self.rate, reporter)],
                reporter,
            )
        context = read_context(timeline, folder, model, reporter)
        if not 0 < len(context) <= MAX_SHOTS:
            raise FilmGPTError(
                f"{self.timeline} has {len(context)} shots; from 1 to {MAX_SHOTS} can be ordered"
            )
        if offline := sum(shot.take is None for _, shot in context):
            reporter.warn(
                f"{offline} of {len(context)} shots are offline, so only their lengths count. See --footage"
            )
        rate = timeline_rate(timeline) or Fraction(24)
        blocks = Blocks(unsplit(timeline, rate), folder)
        members: list[list[ContextShot]] = [[] for _ in blocks.starts_s]
        for segment, shot in context:
            members[blocks.block_at(segment.record_s)].append(shot)
        if len(members) < len(context):
            reporter.warn(
                f"transitions, titles or split sound join {len(context)} shots into {len(members)} blocks"
            )
        order = likeliest_order(model, members, median(float(segment.duration_s) for segment, _ in context))
        result = blocks.reordered(order, rate)
        result.name = self.timeline_name
        return Cut(result)
