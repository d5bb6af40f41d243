"""The footage that a job's options name. It is here because a source may be a timeline."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from otio_filmgpt.core.errors import FilmGPTError, MediaError
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.filters import Filter, filtered
from otio_filmgpt.footage.options import FileOptions, FilterOptions, FootageOptions, SourceOptions
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.footage.shoot import Chooser, load_as_needed
from otio_filmgpt.footage.source import Source
from otio_filmgpt.model.folder import Model
from otio_filmgpt.search.shortlist import needs_all_s
from otio_filmgpt.timeline.sources import every_source, read_sources, with_folders_sound


def chosen_sources(options: FileOptions, rate: Fraction | None, reporter: Reporter) -> list[Source]:
    """The takes that pass the filters, and the sound files. `rate` is for an EDL that states none."""
    sources = with_folders_sound(read_sources(options.sources, rate, reporter), options.sources, reporter)
    return passing(sources, options, reporter)


def passing(sources: Sequence[Source], options: FilterOptions, reporter: Reporter) -> list[Source]:
    """Beside takes, a sound file may be the recorder of any, so only its name or folder can exclude it."""

    @cache
    def info_of(path: Path) -> MediaInfo | None:
        try:
            return media_info(path)
        except MediaError as error:
            reporter.warn(f"skipped {path}: {error}")
            return None

    takes = [source for source in sources if not source.is_sound]
    passed = filtered(takes or sources, options.include, options.exclude, info_of)
    if not takes:
        return passed
    unwanted = [each for each in map(Filter.parse, options.exclude) if each.kind in ("name", "folder")]
    kept = set(map(id, passed))
    return [
        source
        for source in sources
        if id(source) in kept
        or (source.is_sound and not any(each.holds(source, info_of) for each in unwanted))
    ]


def all_files(options: SourceOptions, rate: Fraction | None, reporter: Reporter) -> Iterator[Path]:
    """For relinking a timeline, whose clips a filter or a query must not put offline."""
    sources = every_source(options.sources, rate, reporter)
    yield from (source.path for source in with_folders_sound(sources, options.sources, reporter))


def load_footage(
    options: FootageOptions,
    rate: Fraction | None,
    model: Model,
    reporter: Reporter,
    choose: Chooser | None = None,
    edit_s: float = 0,
    with_recorders: bool = True,
) -> Collection:
    """A job that cuts only about `edit_s` may `choose` which parts of large footage are decoded."""
    sources = [
        each for each in chosen_sources(options, rate, reporter) if with_recorders or not each.is_sound
    ]

    def matching(collection: Collection) -> Collection:
        if not options.query:
            return collection
        from otio_filmgpt.footage.matching import Matcher, no_match

        matcher = Matcher(collection, options.text_model, reporter, hopeful=True)
        if not (matches := matcher.search(options.query)):
            raise FilmGPTError(f"the query leaves no footage: {no_match(options.query)}")
        return matcher.narrowed(matches)

    if not choose:
        return matching(Collection.load(sources, model, reporter))

    def among_matches(collection: Collection) -> NDArray[np.bool_]:
        matched, wanted = matching(collection), np.zeros(len(collection), bool)
        takes = set(matched.takes)
        wanted[np.array([take in takes for take in collection.takes])[collection.take_of]] = choose(matched)
        return wanted

    whole_s = 0 if options.query else needs_all_s(edit_s)
    return matching(load_as_needed(sources, model, reporter, among_matches, with_sound=True, whole_s=whole_s))
