"""The footage that a job may cut from, with every take's steps laid end to end."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import commonest_rate, exact_rate
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Frames, merged, within, without
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.conform import conformed, recorded
from otio_filmgpt.footage.index import index
from otio_filmgpt.footage.joining import Joined, whole_takes
from otio_filmgpt.footage.pauses import Pauses
from otio_filmgpt.footage.recordings import with_sound_files
from otio_filmgpt.footage.source import Source
from otio_filmgpt.footage.stretches import usable_stretches
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.frames import chapters, sample_numbers
from otio_filmgpt.model.folder import Model

_LOOKS = 5  # that stand for a take
_SLOW_MOTION_RATIO = Fraction(3, 2)  # 30 fps on a timeline at 24 was not shot to be slowed


class Stretch(NamedTuple):
    take_number: int
    start_frame: int
    end_frame: int  # exclusive


class TakeFile(NamedTuple):
    """One file of a take."""

    take_number: int
    first_frame: int  # the take's number for it
    info: MediaInfo


class Collection:
    """Arrays have a row for each step. A step covers its take's frames from `frame` up to `end_frame`."""

    def __init__(
        self, offers: Sequence[tuple[Take, Sequence[Source]]], model: Model, *, glanced: bool = False
    ) -> None:
        """`glanced` says that the footage is large, and is decoded only where a job asks."""
        self.model, self.glanced = model, glanced
        self.rate_hz = model.profile.picture.rate_hz
        self.offers, self._pauses = list(offers), dict[float, Pauses]()
        self.takes = [take for take, _ in offers]
        self.details = {take: sources[0].details for take, sources in offers}
        self.marks = {
            take: within(marks, without([(0, take.info.frames)], take.damaged))
            for take, sources in offers
            for marks in [merged(source.marked_frames(recorded(take).info) for source in sources)]
        }
        frames = [sample_numbers(take.info, self.rate_hz) for take in self.takes]
        self.first_step = np.cumsum([0, *map(len, frames)])  # [takes + 1]
        self.take_of = np.repeat(np.arange(len(frames)), np.diff(self.first_step))
        self.frame = np.concatenate(frames)
        ends = [np.append(f[1:], take.info.frames) for f, take in zip(frames, self.takes, strict=True)]
        # Slow takes hold a frame over several steps.
        self.end_frame = np.maximum(np.concatenate(ends), self.frame + 1)
        self.frame_s = np.array([float(1 / take.info.rate) for take in self.takes])[self.take_of]

    @classmethod
    def load(cls, sources: Sequence[Source], model: Model, reporter: Reporter) -> "Collection":
        """A take for each recording."""
        takes = index((source.path for source in sources if not source.is_sound), model, reporter)
        return cls.of_files(takes, sources, model, reporter)

    @classmethod
    def of_files(
        cls, takes: Mapping[Path, Take], sources: Sequence[Source], model: Model, reporter: Reporter
    ) -> "Collection":
        recordings = with_sound_files((take.info for take in takes.values()), sources, reporter)
        return cls.of(whole_takes(recordings, takes, model, reporter), sources, model)

    @classmethod
    def of(
        cls, takes: Mapping[Path, Take], sources: Sequence[Source], model: Model, *, glanced: bool = False
    ) -> "Collection":
        """The sources that have a take. Copies of one file are one take, so that no frame can come twice."""
        offers: dict[str, tuple[Take, list[Source]]] = {}
        for source in sources:
            if source.path in takes:
                offers.setdefault(identify(source.path).content, (takes[source.path], []))[1].append(source)
        if not offers:
            raise FilmGPTError("none of the sources holds video that can be read")
        hosted = [(_as_hosted(take, own[0], model), own) for take, own in offers.values()]
        return cls(hosted, model, glanced=glanced)

    def slowed(self, rate: Fraction, reporter: Reporter) -> "Collection":
        """With each high-rate take playing a frame to each of the timeline's, unless its host set a rate."""
        offers = []
        for take, sources in self.offers:
            slows = recorded(take) is take and take.info.rate > _SLOW_MOTION_RATIO * rate
            offers.append((conformed(take, rate, self.rate_hz, by_host=False) if slows else take, sources))
        if offers == self.offers:
            reporter.warn(f"no take is fast enough to slow down on a timeline at {float(rate):.5g} fps")
        return Collection(offers, self.model, glanced=self.glanced)

    @property
    def commonest_rate(self) -> Fraction:
        return commonest_rate([take.info.rate for take in self.takes])

    def __len__(self) -> int:
        return len(self.frame)

    def number_of(self, path: Path) -> int | None:
        """Which take this file, or a copy of it, is or is part of."""
        found = self.file_of(path)
        return None if found is None else found.take_number

    def file_of(self, path: Path) -> "TakeFile | None":
        return self._files.get(identify(path).content)

    @cached_property
    def _files(self) -> dict[str, "TakeFile"]:
        return {
            identify(info.path).content: TakeFile(number, head, info)
            for number, take in enumerate(self.takes)
            for head, info in chapters(recorded(take).info)
        }

    def by_file(self) -> Iterator[tuple[Take, list[Frames]]]:
        """The take of each file, with its marks."""
        for take in self.takes:
            if not isinstance(whole := recorded(take), Joined):
                yield take, self.marks[take]
                continue
            for (head, info), own in zip(chapters(whole.info), whole.chapters, strict=True):
                marks = within(self.marks[take], [(head, head + info.frames)])
                yield own, [(start - head, end - head) for start, end in marks]

    def steps_of(self, take_number: int) -> slice:
        return slice(self.first_step[take_number], self.first_step[take_number + 1])

    def touching(self, take_number: int, start_frame: int, end_frame: int) -> slice:
        """The steps that cover any of these frames."""
        steps = self.steps_of(take_number)
        first = np.searchsorted(self.end_frame[steps], start_frame, side="right")
        return slice(steps.start + first, steps.start + np.searchsorted(self.frame[steps], end_frame))

    def steps_within(self, stretches: Iterable[Stretch]) -> NDArray[np.bool_]:
        steps = np.zeros(len(self), bool)
        for stretch in stretches:
            steps[self.touching(*stretch)] = True
        return steps

    @cached_property
    def offered(self) -> NDArray[np.bool_]:
        """The usable steps within the marks."""
        return self.promising & ~self.unread

    @cached_property
    def promising(self) -> NDArray[np.bool_]:
        """Those, and the steps that seem usable at a glance."""
        return self.clear_of_junk([take.picture.usable for take in self.takes]) & self.within_marks

    def around(self, steps: NDArray[np.bool_], reach_s: float) -> NDArray[np.bool_]:
        """These [steps], and those of the same take within reach of them."""
        near, reach = steps.copy(), round(reach_s * self.rate_hz)
        for shift in range(1, reach + 1):
            same_take = self.take_of[shift:] == self.take_of[:-shift]
            near[shift:] |= steps[:-shift] & same_take
            near[:-shift] |= steps[shift:] & same_take
        return near

    def clear_of_junk(self, log_odds: Sequence[NDArray[np.floating]]) -> NDArray[np.bool_]:
        """From each take's judgements. The edge of junk is never exact, so the step beside it goes too."""
        usable = np.zeros(len(self), bool)
        for first, own in zip(self.first_step, log_odds, strict=False):
            for start, end in usable_stretches(own, self.rate_hz):
                usable[first + start + (start > 0) : first + end - (end < len(own))] = True
        return usable

    @cached_property
    def middle_looks(self) -> NDArray[np.float32]:
        """[takes, look width]"""
        return self.looks_at((self.first_step[:-1] + self.first_step[1:]) // 2)

    def retakes_of(self, take_number: int) -> NDArray[np.bool_]:
        """[takes] that go over the same ground as this one, as two takes of one walk do.

        A moving camera's first frame need not be like the other's last, so looks from all along both count.
        """
        place, setup = self.model.picture.compare(
            self._sampled_looks, self._sampled_looks[take_number * _LOOKS :][:_LOOKS]
        )
        place, setup = (same.reshape(_LOOKS, -1, _LOOKS) for same in (place, setup))  # [own, takes, theirs]
        both_ways = np.minimum(setup.any(axis=0).mean(axis=1), setup.any(axis=2).mean(axis=0))
        return (both_ways > 0.5) | (self._walks & self._walks[take_number] & (place.mean(axis=(0, 2)) > 0.5))

    @cached_property
    def _sampled_looks(self) -> NDArray[np.float32]:
        shares = (np.arange(_LOOKS) + 0.5) / _LOOKS
        return self.looks_at(
            (self.first_step[:-1, None] + np.diff(self.first_step)[:, None] * shares).astype(int).ravel()
        )

    @cached_property
    def _walks(self) -> NDArray[np.bool_]:
        """[takes] whose camera mostly travels forwards."""
        return (
            np.add.reduceat(self.named("camera", {"push in": 1}), self.first_step[:-1])
            > np.diff(self.first_step) / 2
        )

    def named(self, feature: str, values: Mapping[str, float]) -> NDArray[np.float64]:
        """[steps]: the value given for the name of each one's code, or 0. Some tokenizers name none."""
        features = self.model.profile.layout.features
        if not isinstance(names := features.get(feature), list):
            return np.zeros(len(self))
        return np.array([values.get(name, 0.0) for name in names])[
            self.codes[:, list(features).index(feature)]
        ]

    @cached_property
    def marked(self) -> NDArray[np.bool_]:
        """The steps that are within the marks and have been decoded."""
        return self.within_marks & ~self.unread

    @cached_property
    def unread(self) -> NDArray[np.bool_]:
        return np.concatenate([take.unread for take in self.takes])

    @cached_property
    def within_marks(self) -> NDArray[np.bool_]:
        """The steps that lie wholly within the user's marks."""
        marked = np.zeros(len(self), bool)
        for number, take in enumerate(self.takes):
            steps = self.steps_of(number)
            for start, end in self.marks[take]:
                marked[steps] |= (self.frame[steps] >= start) & (self.end_frame[steps] <= end)
        return marked

    @cached_property
    def codes(self) -> NDArray[np.int16]:
        return np.concatenate([take.picture.codes for take in self.takes])

    @cached_property
    def step_tokens(self) -> NDArray[np.int64]:
        return self.model.sequencer.vocabulary.steps(self.codes)

    @cached_property
    def look(self) -> NDArray[np.float32]:
        return np.concatenate([take.picture.look for take in self.takes], dtype=np.float32)

    def looks_at(self, steps: NDArray[np.int64]) -> NDArray[np.float32]:
        """`look[steps]` for ascending steps, without the memory that all of `look` takes."""
        groups = np.split(steps, steps.searchsorted(self.first_step[1:-1]))
        own = zip(self.takes, groups, self.first_step, strict=False)
        return np.concatenate([take.picture.look[at - first] for take, at, first in own], dtype=np.float32)

    @cached_property
    def usable(self) -> NDArray[np.float32]:
        return np.concatenate([take.picture.usable for take in self.takes])

    @cached_property
    def action(self) -> NDArray[np.float32]:
        return np.concatenate([take.picture.action for take in self.takes])

    def pauses(self, least_s: float = 0) -> Pauses:
        """Where the sound can be cut, if only breaks in speech of at least this length count."""
        if least_s not in self._pauses:
            self._pauses[least_s] = Pauses(self.takes, self.take_of, self.frame * self.frame_s, least_s)
        return self._pauses[least_s]


def _as_hosted(take: Take, source: Source, model: Model) -> Take:
    played = source.details.get("played_fps")
    if not played or (rate := exact_rate(str(played))) == exact_rate(take.info.rate):
        return take
    return conformed(take, rate, model.profile.picture.rate_hz, by_host=True)
