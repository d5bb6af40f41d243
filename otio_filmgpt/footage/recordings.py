"""From files to recordings: split files are joined, and a recorder goes with the takes that it covers."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from otio_filmgpt.core.rates import exact_rate
from otio_filmgpt.core.recording import File, MediaInfo, SoundInfo
from otio_filmgpt.core.reporter import Advance, Reporter
from otio_filmgpt.core.time import merged, within
from otio_filmgpt.footage.cache import identify
from otio_filmgpt.footage.chapters import joined, lost_between
from otio_filmgpt.footage.probing import sound_info
from otio_filmgpt.footage.source import Source
from otio_filmgpt.footage.workers import for_each

_RUN_UP_S = 30  # a recorder always rolls for a little longer than the camera


def as_recordings(
    files: Iterable[File], sources: Sequence[Source], reporter: Reporter, *, cuts_sound: bool = False
) -> dict[Path, File]:
    """Each recording under the path of its first file, in their order. Copies of a file count once.

    Sound that matches no take is a recording of its own if the job `cuts_sound`, and the user named it or
    gave no takes. Otherwise it is named and left out.
    """
    files = list(files)
    first: dict[str, File] = {}
    for file in files:
        first.setdefault(identify(file.path).content, file)
    own: dict[Path, list[Source]] = {file.path: [] for file in first.values()}
    for source in sources:
        if source.path in own:
            own[source.path].append(source)
    whole = [file for file in first.values() if all(_is_whole(source, file) for source in own[file.path])]
    details = {path: its[0].details for path, its in own.items() if its}
    found: dict[Path, File] = {file.path: file for file in files}
    for file in joined(whole, details):
        later = {identify(part.file.path).content for part in file.parts[1:]}
        if later:
            found = {path: each for path, each in found.items() if identify(path).content not in later}
        found[file.path] = file
        _report_holes(file, reporter)
    unique = [file for path, file in found.items() if path in own]
    sounds = [file for file in unique if isinstance(file, SoundInfo)]
    takes = [f for f in unique if isinstance(f, MediaInfo) and all(_keeps_rate(s, f) for s in own[f.path])]
    if not sounds or not any(isinstance(file, MediaInfo) for file in unique):
        return found
    from otio_filmgpt.footage.recorders import listed, with_recorders  # most jobs have no recorder

    takes = with_recorders(takes, sounds, reporter)
    used = {part.file for take in takes for part in take.separate}
    spare = [
        s for s in sounds if s not in used and not (cuts_sound and any(not e.found for e in own[s.path]))
    ]
    if spare:
        advice = ". Name any that should be cut by itself" * cuts_sound
        reporter.warn(f"no take was matched to {listed(spare)}, so that sound is not used{advice}")
    for sound in (sound for sound in sounds if cuts_sound and sound in used):
        filmed = merged(
            (-part.at_s, take.duration_s - part.at_s)
            for take in takes
            for part in take.separate
            if part.file == sound
        )
        filmed_s = sum(
            end_s - start_s for start_s, end_s in within(filmed, [(Fraction(0), sound.duration_s)])
        )
        if (unseen_s := float(sound.duration_s - filmed_s)) > _RUN_UP_S:
            reporter.warn(
                f"no take covers {unseen_s:.0f} s of {sound.path}. For those words, give it by itself"
            )
    kept = {sound.path for sound in sounds if sound not in used and sound not in spare}
    found |= {take.path: take for take in takes}
    return {path: file for path, file in found.items() if isinstance(file, MediaInfo) or path in kept}


def with_sound_files(
    takes: Iterable[MediaInfo], sources: Sequence[Source], reporter: Reporter
) -> Mapping[Path, MediaInfo]:
    """The recordings of a job that cuts pictures. The sound files among its `sources` are read here."""

    def work(path: Path, advance: Advance) -> SoundInfo:
        return sound_info(path, lambda: advance(0))

    takes = list(takes)
    weights = {source.path: 1.0 for source in sources if source.is_sound and takes}
    found = as_recordings(
        [*takes, *for_each("Checking", weights, work, reporter).values()], sources, reporter
    )
    return {path: file for path, file in found.items() if isinstance(file, MediaInfo)}


def _is_whole(source: Source, file: File) -> bool:
    """A file in which the user has marked something stays a take of its own, as the marks count within it."""
    is_marked = source.marks_s or source.details.get("markers") or source.details.get("flags")
    return not is_marked and _keeps_rate(source, file)


def _keeps_rate(source: Source, file: File) -> bool:
    played = source.details.get("played_fps")
    return not played or not isinstance(file, MediaInfo) or exact_rate(str(played)) == exact_rate(file.rate)


def _report_holes(file: File, reporter: Reporter) -> None:
    for one, other in pairwise(file.parts):
        if isinstance(file, MediaInfo) and (hole := lost_between(one, other)):
            lost_s = float((hole[1] - hole[0]) / file.rate)
            reporter.warn(
                f"left out {lost_s:.2f} s between {one.file.path} and {other.file.path.name}: the camera "
                "split its recording there, and neither file can play those frames alone. To keep them and "
                "their sound, join the files end to end, with cat or copy /b"
            )
