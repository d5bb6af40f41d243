"""One self-contained page that shows a cut, and what was made of each take."""

import base64
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import jinja2
import opentimelineio as otio

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.files import atomic
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.time import Frames
from otio_filmgpt.footage.collection import Collection
from otio_filmgpt.footage.conform import recorded
from otio_filmgpt.footage.index import index_where
from otio_filmgpt.footage.readings import Advance
from otio_filmgpt.footage.take import Take
from otio_filmgpt.footage.workers import for_each
from otio_filmgpt.model.folder import Model
from otio_filmgpt.report.explain import explain, scene_name
from otio_filmgpt.report.side_files import check_side_file, writing
from otio_filmgpt.report.stretches import unused_stretches
from otio_filmgpt.report.thumbnails import filmstrip, thumbnails
from otio_filmgpt.timeline.from_otio import Segment, view
from otio_filmgpt.timeline.places import Ruler
from otio_filmgpt.timeline.played import frame_span
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.read import checked_length_s

_MARK = '<meta name="generator" content="FilmGPT report">'


@dataclass
class _Filmstrip:
    """A take, and the frames of it that the page shows."""

    take: Take
    label: str
    marks: list[Frames] | None  # None for a file that was not among the job's footage
    pictures: dict[int, str] = field(default_factory=dict)  # by frame number, as data URLs
    frames: list[int] = field(default_factory=list)  # of its filmstrip

    def request(self, *frames: float) -> list[int]:
        numbers = [min(max(int(frame), 0), self.take.info.frames - 1) for frame in frames]
        self.pictures |= dict.fromkeys(numbers, "")
        return numbers

    def decode(self, advance: Advance) -> None:
        strip = filmstrip(self.take.info, advance)
        self.frames = list(strip)
        others = thumbnails(self.take.info, sorted(self.pictures.keys() - strip.keys()), advance)
        for number, jpeg in (strip | others).items():
            self.pictures[number] = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


@dataclass(frozen=True)
class _RunnerUp:
    strip: _Filmstrip
    frame: int
    start_s: float


@dataclass(frozen=True)
class _Row:
    """A clip on a video track."""

    number: int
    track: int
    part: Segment
    plays: bool
    why: str
    strip: _Filmstrip | None
    span: Frames | None  # the take's frames
    frames: list[int]  # its first, middle and last
    runners_up: list[_RunnerUp]


def check_report(path: Path) -> None:
    check_side_file(path, "report", (".html", ".htm"), _is_report)


def write_report(
    timeline: otio.schema.Timeline, offered: Collection | None, model: Model, path: Path, reporter: Reporter
) -> None:
    """`offered` is the footage that the job could have used."""
    check_report(path)
    parts = _parts(timeline)
    strips = _strips([part.path for _, part, _ in parts if part.path], offered, model, reporter)
    rows = [_row(number, *placed, strips) for number, placed in enumerate(parts, 1)]

    def decode(file: Path, advance: Advance) -> None:
        try:
            strips[file].decode(advance)
        except MediaError as error:
            reporter.warn(f"the report has no pictures of {file}: {error}")

    for_each("Drawing the report of", dict.fromkeys(strips, 1.0), decode, reporter)
    rate = timeline_rate(timeline) or Fraction(24)
    takes = []
    for strip in strips.values():
        own = [row for row in rows if row.strip is strip and row.span]
        used = [row.span for row in own if row.plays and row.span]
        stretches = unused_stretches(strip.take, used, strip.marks, model.profile.picture.rate_hz)
        takes.append({"strip": strip, "rows": own, "stretches": stretches})
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    page = jinja2.Template(
        source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    ).render(
        name=timeline.name,
        rate=float(rate),
        length_s=float(checked_length_s(timeline)),
        rows=rows,
        scenes=_scenes(rows),
        takes=takes,
        warnings=reporter.warnings,
        left_out=timeline.metadata.get("filmgpt", {}).get("left_out", []),
        timecode=Ruler(timeline, rate).label,
    )
    with writing(path), atomic(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")  # a file's name need not be Unicode


def _scenes(rows: list[_Row]) -> list[tuple[str, list[_Row]]]:
    """A clip that names no scene, such as one of the editor's own, goes with the scene that it stands in."""
    scenes: list[tuple[str, list[_Row]]] = []
    for row in rows:
        assert row.part.clip is not None
        name = scene_name(row.part.clip.metadata)
        if not scenes or name not in ("", scenes[-1][0]):
            scenes.append((name, []))
        scenes[-1][1].append(row)
    return scenes


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK.encode() in file.read(512)


def _parts(timeline: otio.schema.Timeline) -> list[tuple[int, Segment, bool]]:
    """Each picture clip's track number, its segment and whether it is enabled, in order of start."""
    copy, parts = timeline.deepcopy(), []
    tracks = copy.video_tracks()
    playing = {clip for track in tracks if track.enabled for clip in track.find_clips() if clip.enabled}
    for clip in copy.find_clips():
        clip.enabled = True
    for number, track in enumerate(tracks, 1):
        for other in tracks:
            other.enabled = other is track
        parts += [(number, part, part.clip in playing) for part in view(copy, Path.cwd()) if part.clip]
    return sorted(parts, key=lambda placed: (placed[1].record_s, placed[0]))


def _strips(
    used: list[Path], offered: Collection | None, model: Model, reporter: Reporter
) -> dict[Path, _Filmstrip]:
    """A filmstrip for each take, with those that the cut uses first."""
    files = list(offered.by_file()) if offered else []
    known, marks = {take.info.path: take for take, _ in files}, {take.info.path: own for take, own in files}
    known |= index_where((path for path in used if path not in known), lambda _: (), model, reporter)
    takes = {path: known[path] for path in (*used, *marks) if path in known}
    names = Counter(path.name for path in takes)
    return {
        path: _Filmstrip(
            recorded(take), "/".join(path.parts[-2 if names[path.name] > 1 else -1 :]), marks.get(path)
        )
        for path, take in takes.items()
    }


def _row(number: int, track: int, part: Segment, plays: bool, strips: Mapping[Path, _Filmstrip]) -> _Row:
    assert part.clip is not None
    strip = strips.get(part.path) if part.path else None
    span = frame_span(part, strip.take.info) if strip else None
    frames = strip.request(span[0], sum(span) / 2, span[1] - 1) if strip and span else []
    ours = part.clip.metadata.get("filmgpt", {})
    runners_up = []
    for other in ours.get("runners_up", []):
        if theirs := strips.get(Path(other["path"])):
            (middle,) = theirs.request((other["start_s"] + other["duration_s"] / 2) * theirs.take.info.rate)
            runners_up.append(_RunnerUp(theirs, middle, other["start_s"]))
    return _Row(number, track, part, plays, explain(part.clip.metadata), strip, span, frames, runners_up)
