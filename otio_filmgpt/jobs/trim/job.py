"""Trimming (the paper's section 5.1): every usable stretch of each take."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import cast

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from otio_filmgpt.analysis.picture.picture_codes import CAMERAS, FEATURES
from otio_filmgpt.analysis.picture.screens import GRAPHICS
from otio_filmgpt.analysis.speech.voice import TICK_HZ
from otio_filmgpt.core.arrays import runs
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.capture import ClockOption, clock_option
from otio_filmgpt.footage.collection import Collection, merged
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.footage.stretches import usable_stretches
from otio_filmgpt.footage.take import Take
from otio_filmgpt.jobs.job import FootageJob, option
from otio_filmgpt.jobs.trim.reels import ReelKind, sorted_into_reels
from otio_filmgpt.jobs.trim.selects import (
    WORD_REACH_S,
    Span,
    frames_in,
    speeches,
    with_handles,
    with_whole_speech,
    within,
    without,
)
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.options import slow_motion_option, slowed
from otio_filmgpt.search.section import Decoder
from otio_filmgpt.search.shot import Shot, Style
from otio_filmgpt.search.terms import usable_term
from otio_filmgpt.timeline.to_otio import MARKERS, build_timeline
from otio_filmgpt.timeline.write import check_output, write_timeline

_REEL_GAP_S = 2
_STILL_ACTION = 0.05
_LEAST_SPEECH_S = 0.5  # less is only the margin around what is said
_STILL, _BLANK, _SPOILED = "frozen picture", "black, bars or a card", "shaken, covered or spoiled picture"


class Trim(FootageJob):
    """Keep every usable stretch of each take, in order of capture, and drop the junk."""

    reels: ReelKind | None = option(
        None, "Make a reel for each of these, under a marker. Each is also written beside the output."
    )
    handles: float = option(0, "Keep this much more on each side of every select.", "SECONDS", ge=0, le=3600)
    whole_speech: bool = option(True, "Keep sustained speech whole, and mark the bad picture within it.")
    keep_rejected: bool = option(False, "Keep the rejected footage in its place, as disabled clips.")
    clock: list[ClockOption] = clock_option()
    slow_motion: bool = slow_motion_option()

    def edit(self, model: Model, reporter: Reporter) -> otio.schema.Timeline:
        collection = self.collection(model, reporter)
        rate, reels = self.timeline_rate(collection), {}
        if self.slow_motion:
            collection = slowed(collection, rate, reporter)
        left_out = _LeftOut(collection, reporter)
        for name, numbers in sorted_into_reels(collection, self.reels, self.clock, reporter).items():
            if shots := [s for n in numbers for s in self._selects(collection, n, rate, left_out, reporter)]:
                reels[name] = shots
        if not reels:
            raise FilmGPTError("no take has a usable stretch")
        kept = (shot for shots in reels.values() for shot in shots if not shot.notes.get("rejected"))
        self.verify_shots(kept, rate, reporter)
        items: list[Shot | int] = []
        for name, shots in reels.items():
            if self.reels:
                _head(name, shots)
            items += [*shots, round(_REEL_GAP_S * rate)]
        if self.reels and self.output:
            for path, shots in zip(self._reel_paths(self.output, reels), reels.values(), strict=True):
                write_timeline(build_timeline(path.stem, shots, rate, collection.details), path, reporter)
        timeline = build_timeline(self.timeline_name, items[:-1], rate, collection.details)
        timeline.metadata.setdefault("filmgpt", {})["summary"] = [left_out.summary()]
        return timeline

    def _reel_paths(self, output: Path, names: Iterable[str]) -> list[Path]:
        paths: list[Path] = []
        for number, name in enumerate(names, 1):
            plain = re.sub(r"[^\w.-]+", "-", name)[-60:]
            paths.append(output.with_stem(f"{output.stem}-{number:02}-{plain}"))
            check_output(paths[-1], self.sources)
        return paths

    def _selects(
        self, collection: Collection, number: int, rate: Fraction, left_out: "_LeftOut", reporter: Reporter
    ) -> list[Shot]:
        take = collection.takes[number]
        if collection.model.profile.decoding.score == "terms":
            usable = _usable_picture(collection, number)
            stills = _where(collection, number, _faults(take)[_STILL])
            spans = with_whole_speech(take, usable, stills) if self.whole_speech else usable
            bad = _where(collection, number, take.picture.usable < 0)
        else:
            spans, bad = self._likeliest_span(collection, number, rate, reporter), []
        marks = collection.marks[take]
        spans = within(with_handles(within(spans, marks), round(self.handles * take.info.rate)), marks)
        shots = _shots(collection, number, spans, rate)
        for shot in shots:
            parts = within(bad, [(shot.start_frame, shot.end_frame(rate))])
            shot.notes[MARKERS] = [("Bad picture", otio.schema.MarkerColor.RED, *part) for part in parts]
        if not shots:
            reporter.warn(f"nothing usable in {take.info.path}")
        left_out.add(number, spans)
        if self.keep_rejected:
            rejected = _shots(collection, number, without(marks, spans), rate)
            shots += [replace(shot, notes={"rejected": True}) for shot in rejected]
        return sorted(shots, key=lambda shot: shot.start_frame)

    def _likeliest_span(
        self, collection: Collection, number: int, rate: Fraction, reporter: Reporter
    ) -> list[Span]:
        """Without a usable head, the paper's way: decode one shot with the take as the whole collection."""
        decoder = Decoder(collection, rate, Style(collection.model.description.pace_s), self.seed, reporter)
        request = decoder.request(longest_s=float(collection.takes[number].info.duration_s))
        shots = decoder.candidates(replace(request, only=collection.take_of == number))
        return [(shot.start_frame, shot.end_frame(rate)) for shot in shots[:1]]


class _LeftOut:
    """Adds up what is dropped from the footage on offer, and names any sustained speech in it."""

    def __init__(self, collection: Collection, reporter: Reporter) -> None:
        self._collection, self._reporter = collection, reporter
        self._offered_s = self._speech_s = 0.0
        self._reasons_s: defaultdict[str, float] = defaultdict(float)

    def add(self, number: int, kept: list[Span]) -> None:
        collection, take = self._collection, self._collection.takes[number]
        marks, rate = collection.marks[take], float(take.info.rate)
        dropped = without(marks, kept)
        offered = merged(
            [source.marked_frames(recorded(take).info) for source in collection.offers[number][1]]
        )
        self._offered_s += frames_in(offered) / rate
        self._reasons_s["damaged"] += frames_in(within(offered, take.damaged)) / rate
        if collection.model.profile.decoding.score == "terms":
            reasons = _faults(take) | {"scraps beside junk": take.picture.usable >= 0}
        else:
            reasons = {"outside the likeliest shot": np.ones(len(take.picture.usable), bool)}
        for reason, steps in reasons.items():
            self._reasons_s[reason] += frames_in(within(dropped, _where(collection, number, steps))) / rate
        if said := [(a, b) for a, b in within(speeches(take), dropped) if b - a >= _LEAST_SPEECH_S * rate]:
            self._speech_s += frames_in(said) / rate
            times = ", ".join(f"{start / rate:.1f} to {end / rate:.1f} s" for start, end in said)
            self._reporter.warn(f"left out speech with no usable picture in {take.info.path}: {times}")

    def summary(self) -> str:
        most_first = sorted(self._reasons_s.items(), key=lambda reason: -reason[1])
        why = "; ".join(f"{seconds:.1f} s {reason}" for reason, seconds in most_first if seconds >= 0.05)
        if not why:
            return f"left out nothing of {self._offered_s:.1f} s"
        speech = f". {self._speech_s:.1f} s of that has speech" if self._speech_s else ""
        return f"left out {sum(self._reasons_s.values()):.1f} s of {self._offered_s:.1f} s: {why}{speech}"


def _faults(take: Take) -> dict[str, NDArray[np.bool_]]:
    """The [steps] of bad picture, by what seems to be wrong with them."""
    picture = take.picture
    bad, graphics = picture.usable < 0, picture.codes[:, list(FEATURES).index("content")] == GRAPHICS
    static = picture.codes[:, list(FEATURES).index("camera")] == CAMERAS.index("static")
    still = ~graphics & static & (picture.action < _STILL_ACTION)
    return {_BLANK: bad & graphics, _STILL: bad & still, _SPOILED: bad & ~graphics & ~still}


def _usable_picture(collection: Collection, number: int) -> list[Span]:
    take = collection.takes[number]
    stretches = usable_stretches(take.picture.usable, collection.rate_hz)
    return [_between_words(take, *_frames_of(collection, number, steps)) for steps in stretches]


def _where(collection: Collection, number: int, steps: NDArray[np.bool_]) -> list[Span]:
    return [_frames_of(collection, number, run) for run in runs(steps)]


def _frames_of(collection: Collection, number: int, steps: tuple[int, int]) -> Span:
    first = collection.first_step[number]
    return int(collection.frame[first + steps[0]]), int(collection.end_frame[first + steps[1] - 1])


def _head(name: str, reel: list[Shot]) -> None:
    """Name a reel by a marker on its first frame."""
    first = reel[0]
    marker = (name, otio.schema.MarkerColor.GREEN, first.start_frame, first.start_frame + 1)
    first.notes[MARKERS] = [marker, *cast(list[object], first.notes.get(MARKERS, []))]
    for shot in reel:
        shot.notes["reel"] = name


def _between_words(take: Take, start: int, end: int) -> Span:
    if not len(take.in_word):
        return start, end
    reach = np.arange(min(round(WORD_REACH_S * take.info.rate), (end - start) // 3) + 1)

    def first_pause(frames: np.ndarray) -> int:
        ticks = np.minimum(frames * float(TICK_HZ / take.info.rate), len(take.in_word) - 1).astype(int)
        return int(frames[take.in_word[ticks].argmin()])

    first = first_pause(start + reach) if start else 0
    return first, first_pause(end - reach) if end < take.info.frames else end


def _shots(collection: Collection, number: int, spans: list[Span], rate: Fraction) -> list[Shot]:
    take, shots = collection.takes[number], []
    for start, end in spans:
        if frames := math.floor((end - start) * rate / take.info.rate):
            usable = usable_term(collection.usable[collection.touching(number, start, end)]).mean()
            shots.append(Shot(take, start, frames, {"usable": float(usable)}))
    return shots
