"""What the editor chose in Resolve, written as the files that a job takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.rates import exact_rate
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage.discover import RAW_SUFFIXES, VIDEO_SUFFIXES
from otio_filmgpt.footage.index import probe_all
from otio_filmgpt.media.sound import SOUND_SUFFIXES
from otio_filmgpt.resolve.channel import Call
from otio_filmgpt.resolve.pool import Pool, PoolClip
from otio_filmgpt.timeline.clock import frame_range
from otio_filmgpt.timeline.from_otio import range_s
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.relink import SLACK_FRAMES
from otio_filmgpt.timeline.to_otio import media_reference
from otio_filmgpt.timeline.urls import url_of

IN_RESOLVE = "filmgpt_in_resolve"  # a metadata key on each item that the exported timeline already has
_MEDIA_SUFFIXES = VIDEO_SUFFIXES | RAW_SUFFIXES | SOUND_SUFFIXES


@dataclass(frozen=True)
class Exported:
    """The current timeline."""

    name: str
    rate: Fraction
    playhead: str | None
    frames: int  # its length as OTIO, where clips at other rates may round otherwise than in Resolve
    spans: Sequence[tuple[str, int, int, int]]  # each item's kind, track, start and end in Resolve


def export_timeline(call: Call, pool: Pool, path: Path) -> Exported:
    facts = call("export", path=str(path))
    rate = exact_rate(facts["rate"])
    timeline = read_timeline(path, rate)
    proxies = {str(clip.path): str(clip.file) for clip in pool.clips.values() if clip.file != clip.path}
    for item in timeline.find_children():
        item.metadata[IN_RESOLVE] = True
        if isinstance(item, otio.schema.Clip) and url_of(item) in proxies:
            item.media_reference.target_url = proxies[url_of(item)]
    otio.adapters.write_to_file(timeline, str(path))
    frames = math.ceil(range_s(timeline.tracks)[1] * rate)
    return Exported(facts["name"], rate, facts["playhead"], frames, facts["spans"])


def chosen_clips(pool: Pool, reporter: Reporter) -> list[PoolClip]:
    clips, others = [], []
    for clip in (clip for clip in pool.clips.values() if clip.chosen):
        if not clip.path or not (clip.proxy or clip.path.suffix.lower() in _MEDIA_SUFFIXES):
            others.append(clip.name)
        elif clip.is_raw and not clip.proxy:
            reporter.warn(
                f"skipped {clip.name}: camera raw is read through its proxy, and it has none. "
                "Right-click it and choose Generate Proxy Media"
            )
        else:
            clips.append(clip)
    if others:
        reporter.warn(f"skipped what is not a video or sound file: {', '.join(others)}")
    if not clips:
        raise FilmGPTError("There is no footage to cut. Select clips in the Media Pool, or open their bin.")
    return clips


def write_collection(pool: Pool, clips: list[PoolClip], path: Path, reporter: Reporter) -> None:
    """Marks can be read only against each file's true rate, so this probes the footage."""
    sounds = dict.fromkeys(c.path for c in clips if c.path and c.path.suffix.lower() in SOUND_SUFFIXES)
    clips = [clip for clip in clips if clip.path not in sounds]
    infos = probe_all((clip.file for clip in clips if clip.file), reporter)
    infos |= probe_all((clip.proxy for clip in clips if clip.proxy and clip.file not in infos), reporter)
    offers = []
    for clip in clips:
        file = clip.file if clip.file in infos else clip.proxy
        if file is None or file not in infos:
            continue
        whole, info = pool.whole(clip), infos[file]
        if is_subclip(whole, info):
            reporter.warn(
                f"skipped {clip.name}: it is a subclip. Import its whole file, {clip.path}, as well"
            )
        else:
            offers.append(_as_otio_clip(clip, whole, info))
    # A recorder's file is offered whole, since any part of it may lie under a take.
    offers += (otio.schema.Clip(sound.name, otio.schema.ExternalReference(str(sound))) for sound in sounds)
    if not offers:
        raise FilmGPTError("None of the clips can be read.")
    otio.adapters.write_to_file(otio.schema.SerializableCollection("Media Pool", offers), str(path))


def is_subclip(clip: PoolClip, info: MediaInfo) -> bool:
    """Whether it starts inside its file. Resolve does not document how it counts such a clip's frames."""
    missing = info.frames * clip.scale(info.rate, info.frames) - clip.frames
    stamps = clip.model_copy(update={"timecode": info.timecode})
    return missing > SLACK_FRAMES and 0 < stamps.frame_at(clip.timecode) <= missing + SLACK_FRAMES


def _as_otio_clip(clip: PoolClip, whole: PoolClip, info: MediaInfo) -> otio.schema.Clip:
    scale = whole.scale(info.rate, info.frames)
    head = 0 if clip is whole else whole.frame_at(clip.timecode)
    start, end = (head + frame for frame in clip.marked)
    start, end = math.ceil(start / scale), min(math.floor(end / scale), info.frames)
    marks = frame_range(info.timecode_frame + start, max(end - start, 0), info.rate)
    markers = [
        {key: marker.get(key, "") for key in ("color", "name", "note")}
        | {
            "start_s": float((head + marker["frame"]) / scale / info.rate),
            "duration_s": float(marker["duration"] / scale / info.rate),
        }
        for marker in clip.markers
    ]
    keywords = str(clip.metadata.get("Keywords", "")).split(",")
    details = {
        "id": whole.id,
        "name": clip.name,
        "bin": clip.bin,
        "keywords": [word.strip() for word in keywords if word.strip()],
        "location": clip.metadata.get("Location", ""),
        "metadata": clip.metadata,
        "flags": clip.flags,
        "markers": markers,
        "fps": str(clip.rate),
        "played_fps": str(clip.rate / scale),  # of the file's own frames: Clip Attributes can change it
    }
    marked = None if (start, end) == (0, info.frames) else marks
    return otio.schema.Clip(info.path.name, media_reference(info), marked, {"filmgpt": {"source": details}})
