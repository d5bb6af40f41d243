"""The media linker's work over one read."""

from collections.abc import Sequence
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.options import option
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.values import AbsolutePath
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.options import DEFAULT_TEXT_MODEL, found_text_model, thorough_option, verify_option
from otio_filmgpt.footage.shoot import load_as_needed
from otio_filmgpt.model.folder import Model
from otio_filmgpt.model.options import ModelOptions
from otio_filmgpt.search.shot import Shot
from otio_filmgpt.search.verifying import until_verified
from otio_filmgpt.timeline.read import as_timeline
from otio_filmgpt.timeline.relink import Relinker, is_offline
from otio_filmgpt.timeline.sources import every_source, read_sources, with_folders_sound
from otio_filmgpt_adapters.slot_words import SlotWords
from otio_filmgpt_adapters.slots import fill_slots, is_slot, worth_decoding


class Link(ModelOptions):
    footage: AbsolutePath | None = option(None, "A folder, or an OTIO collection or timeline.", "FOLDER")
    text_model: str = option(DEFAULT_TEXT_MODEL, "The model that matches a slot's words.", "NAME")
    verify: bool = verify_option()
    thorough: bool = thorough_option()
    seed: int = option(0, "The same seed gives the same shots; another gives others.", "N", ge=0)


class Linking:
    """Footage is read only once a clip needs it, and tokenized only for a slot."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        # otioconvert makes a number of a folder named 2024.
        self._options = Link.parse({name: str(value) for name, value in arguments.items()})
        self._reporter = Reporter()
        self._done: set[otio.core.Item] = set()

    def link_around(self, clip: otio.schema.Clip) -> None:
        """Link every clip that shares a timeline with this one, unless that is done."""
        root = clip
        while root.parent() is not None:
            root = root.parent()
        if root in self._done:
            return
        self._done.add(root)
        clips = [clip] if root is clip else list(root.find_clips())
        for each in clips:
            if is_offline(each) and not is_slot(each):
                self._relinker.link(each)
        if any(map(is_slot, clips)):
            timeline, _ = until_verified(lambda: self._filled(root), itemgetter(1), self._reporter)
            for own, filled in zip(clips, timeline.find_clips(), strict=True):
                if is_slot(own):
                    own.name, own.source_range = filled.name, filled.source_range
                    own.media_reference = filled.media_reference
                    own.markers[:] = list(filled.markers)
                    own.metadata.clear()
                    own.metadata.update(filled.metadata)

    def _filled(self, root: otio.core.Item) -> tuple[otio.schema.Timeline, Sequence[Shot]]:
        """The linker is never shown the Timeline, so it works on a copy inside one of its own."""
        timeline, options, reporter = as_timeline(root.deepcopy()), self._options, self._reporter
        words = partial(SlotWords, text_model=found_text_model(options.text_model), reporter=reporter)

        def choose(collection: Collection) -> NDArray[np.bool_]:
            return worth_decoding(timeline, collection, words(collection, hopeful=True), reporter)

        sources = with_folders_sound(read_sources(self._footage, None, reporter), self._footage, reporter)
        if options.thorough:
            collection = Collection.load(sources, self._model, reporter)
        else:
            collection = load_as_needed(sources, self._model, reporter, choose, with_sound=True)
        shots = fill_slots(timeline, collection, words(collection), options.seed, reporter)
        return timeline, shots if options.verify else ()

    @cached_property
    def _model(self) -> Model:
        return self._options.open_model()

    @property
    def _footage(self) -> list[Path]:
        if self._options.footage is None:
            raise FilmGPTError("the filmgpt linker needs to know where the footage is: -M footage=FOLDER")
        return [self._options.footage]

    @cached_property
    def _relinker(self) -> Relinker:
        sources = every_source(self._footage, None, self._reporter)  # a timeline may be cut from proxies
        sources = with_folders_sound(sources, self._footage, self._reporter)
        return Relinker([source.path for source in sources], self._reporter)
