"""Trimming (the paper's section 5.1): every usable stretch of each take."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.edit import Edit, Marker, Why, with_camera_sound
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Frames, within, without
from otio_filmgpt.footage.capture import ClockOption, clock_option
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.options import FootageOptions, slow_motion_option
from otio_filmgpt.footage.shoot import load_sampled
from otio_filmgpt.footage.talking import warn_of_talk
from otio_filmgpt.jobs import Cut, Job
from otio_filmgpt.jobs.trim.left_out import STILL, LeftOut, picture_faults
from otio_filmgpt.jobs.trim.reels import ReelKind, sorted_into_reels
from otio_filmgpt.jobs.trim.selects import (
    frames_where,
    usable_picture,
    with_handles,
    with_whole_speech,
)
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.options import usual_section
from otio_filmgpt.search.search import search
from otio_filmgpt.search.shot import Shot, picture_edit
from otio_filmgpt.search.state import State
from otio_filmgpt.search.terms import usable_nats
from otio_filmgpt.timeline.footage import chosen_sources, load_footage
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.write import check_output

_REEL_GAP_S = 2
_CONTEXT_S = 2  # the picture is judged among this much on either side


class Trim(FootageOptions, Job):
    """Keep every usable stretch of each take, in order of capture, and drop the junk."""

    arguments = ("sources",)
    reels: ReelKind | None = option(
        None, "Make a reel for each of these, under a marker. Each is also written beside the output."
    )
    handles: float = option(0, "Keep this much more on each side of every select.", "SECONDS", ge=0, le=3600)
    whole_speech: bool = option(True, "Keep sustained speech whole, and mark the bad picture within it.")
    keep_rejected: bool = option(False, "Keep the rejected footage in its place, as disabled clips.")
    clock: list[ClockOption] = clock_option()
    slow_motion: bool = slow_motion_option()
    thorough: bool = option(
        False, "Decode every frame of large footage, to find damage that its packets do not show."
    )

    def cut(self, model: Model, reporter: Reporter) -> Cut:
        collection, trusts_packets = self._footage(model, reporter)
        warn_of_talk(collection, reporter)
        rate, reels = self.rate or collection.commonest_rate, {}
        playing = collection.slowed(rate, reporter) if self.slow_motion else collection
        left_out = LeftOut(playing, reporter)
        for name, numbers in sorted_into_reels(playing, self.reels, self.clock, reporter).items():
            if shots := [s for n in numbers for s in self._selects(playing, n, rate, left_out, reporter)]:
                reels[name] = _as_reel(name, shots) if self.reels else shots
        if not reels:
            raise FilmGPTError("no take has a usable stretch")
        paths = self._reel_paths(self.output, reels) if self.reels and self.output else []
        beside = {
            path: to_otio(_in_a_row([reel], playing), path.stem)
            for path, reel in zip(paths, reels.values(), strict=False)
        }
        edit = replace(_in_a_row(reels.values(), playing), facts={"summary": [left_out.summary()]})
        kept = [shot for shots in reels.values() for shot in shots if not shot.why.rejected]
        return Cut(to_otio(edit, self.timeline_name), () if trusts_packets else kept, collection, beside)

    def _footage(self, model: Model, reporter: Reporter) -> tuple[Collection, bool]:
        """With it, whether the selects go unverified."""
        if self.thorough:
            return load_footage(self, self.rate, model, reporter), False
        if self.query:
            return load_footage(self, self.rate, model, reporter, _matches_and_around), False
        return load_sampled(chosen_sources(self, self.rate, reporter), model, reporter)

    def _reel_paths(self, output: Path, names: Iterable[str]) -> list[Path]:
        paths: list[Path] = []
        for number, name in enumerate(names, 1):
            plain = re.sub(r"[^\w.-]+", "-", name)[-60:]
            paths.append(output.with_stem(f"{output.stem}-{number:02}-{plain}"))
            check_output(paths[-1], self.sources)
        return paths

    def _selects(
        self, collection: Collection, number: int, rate: Fraction, left_out: LeftOut, reporter: Reporter
    ) -> list[Shot]:
        take = collection.takes[number]
        if collection.model.profile.decoding.score == "terms":
            usable = usable_picture(collection, number)
            stills = frames_where(collection, number, picture_faults(take)[STILL])
            spans = with_whole_speech(take, usable, stills) if self.whole_speech else usable
            bad = frames_where(collection, number, take.picture.usable < 0)
        else:
            spans, bad = _likeliest_span(collection, number, rate, self.seed), []
        marks = collection.marks[take]
        spans = within(with_handles(within(spans, marks), round(self.handles * take.info.rate)), marks)
        shots = [_marked(shot, bad) for shot in _shots(collection, number, spans, rate)]
        if not shots:
            reporter.warn(f"nothing usable in {take.info.path}")
        left_out.add(number, spans)
        if self.keep_rejected:
            rejected = _shots(collection, number, without(marks, spans), rate)
            shots += [shot.noting(rejected=True) for shot in rejected]
        return sorted(shots, key=lambda shot: shot.start_frame)


def _matches_and_around(collection: Collection) -> NDArray[np.bool_]:
    return collection.around(collection.within_marks, _CONTEXT_S)


def _likeliest_span(collection: Collection, number: int, rate: Fraction, seed: int) -> list[Frames]:
    """For a model that cannot judge junk, do as the paper does: search this take alone for one shot."""
    state = State.start(collection, rate, collection.model.description.pace_s, seed)
    section = usual_section(state)
    longest = max(section.shortest, math.floor(collection.takes[number].info.duration_s * rate))
    section = replace(section, shots=1, longest=longest, footage=collection.take_of == number)
    return [(shot.start_frame, shot.end_frame) for shot in search(state, [section]).shots]


def _shots(collection: Collection, number: int, spans: list[Frames], rate: Fraction) -> list[Shot]:
    take, shots = collection.takes[number], []
    for start, end in spans:
        if frames := math.floor((end - start) * rate / take.info.rate):
            usable = usable_nats(collection, collection.touching(number, start, end)).mean()
            shots.append(Shot(take, start, frames, rate, why=Why({"usable": float(usable)})))
    return shots


def _marked(shot: Shot, bad: list[Frames]) -> Shot:
    parts = within(bad, [(shot.start_frame, shot.end_frame)])
    return replace(shot, markers=tuple(Marker("Bad picture", shot.range_of(*part), "RED") for part in parts))


def _as_reel(name: str, shots: list[Shot]) -> list[Shot]:
    """A marker on its first frame names it."""
    first, *rest = (shot.noting(reel=name) for shot in shots)
    head = Marker(name, first.range_of(first.start_frame, first.start_frame + 1), "GREEN")
    return [replace(first, markers=(head, *first.markers)), *rest]


def _in_a_row(reels: Iterable[list[Shot]], collection: Collection) -> Edit:
    placed, at_frame = [], 0
    for reel in reels:
        for shot in reel:
            placed.append(replace(shot, at_frame=at_frame))
            at_frame += shot.frames
        at_frame += round(_REEL_GAP_S * reel[0].rate)
    return with_camera_sound(picture_edit(placed, collection))
