"""What the interchange formats must state about a clip's media, whether or not it is online."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import opentimelineio as otio

from otio_filmgpt.core.rates import fraction
from otio_filmgpt.timeline import resolve_keys
from otio_filmgpt.timeline.clock import clock_rate, seconds
from otio_filmgpt.timeline.from_otio import Segment
from otio_filmgpt.timeline.urls import spellings, url_of


@dataclass(frozen=True)
class Media:
    url: str  # as the timeline gives it, or the file's path; empty where there is none
    name: str
    rate: Fraction
    start_s: Fraction
    duration_s: Fraction
    drop_frame: bool = False
    size_px: tuple[int, int] | None = None  # upright, in stored pixels; None where the file was not read
    pixel_aspect: Fraction = Fraction(1)
    interlaced: bool = False
    sound_channels: tuple[int, ...] | None = None
    rotation_deg: int = field(default=0, repr=False)  # counter-clockwise, to stand the picture upright

    @property
    def start_frame(self) -> int:
        return round(self.start_s * self.rate)

    @property
    def file_url(self) -> str:
        """The URL escaped as XML and AAF require. A path from another system keeps its own form."""
        if not self.url or "://" in self.url:
            return self.url
        if Path(self.url).is_absolute():
            return Path(self.url).as_uri()
        path = quote(self.url.replace("\\", "/"), safe="/:")
        return f"file:{path}" if path.startswith("//") else f"file:///{path}" if path[1:2] == ":" else path


def media_of(part: Segment, timeline_rate: Fraction) -> Media:
    assert part.clip is not None
    reference = part.clip.media_reference
    url = str(part.path or url_of(part.clip))
    if isinstance(reference, otio.schema.ImageSequenceReference):  # editors find the rest from the first
        url = reference.abstract_target_url(f"{reference.start_frame:0{reference.frame_zero_padding}}")
    name = part.path.name if part.path else PurePosixPath(spellings(url)[-1]).name
    name = name or reference.name or part.clip.name
    available = reference.available_range
    if not available or not available.duration.value:
        # Nothing says where the media starts, so source times stay as they are, and it is a day long.
        length_s = Fraction(math.floor(24 * 3600 * round(timeline_rate) * 0.999)) / timeline_rate
        start_s = seconds(available.start_time) if available else Fraction(0)
        drop_frame = bool(part.clip.metadata.get("cmx_3600", {}).get("drop_frame"))
        return Media(url, name, timeline_rate, start_s, length_s - start_s, drop_frame)
    rate = clock_rate(available.duration.rate)
    media = Media(
        url,
        name,
        rate if 1 < rate <= 240 else timeline_rate,
        seconds(available.start_time),
        seconds(available.duration),
    )
    facts = reference.metadata.get("filmgpt", {})
    if "width_px" not in facts:
        return media
    turned = -1 if facts["rotation_deg"] % 180 else 1
    return replace(
        media,
        drop_frame=facts["drop_frame"],
        size_px=(facts["width_px"], facts["height_px"])[::turned],
        pixel_aspect=fraction(facts["pixel_aspect"]) ** turned,
        rotation_deg=facts["rotation_deg"],
        interlaced=facts["interlaced"],
        sound_channels=tuple(facts["sound_channels"]),
    )


def channels_of(clip: otio.schema.Clip, media: Media) -> tuple[int, ...]:
    """The channels that a sound clip plays, from 1, counting through all the file's streams."""
    streams = media.sound_channels or ()
    if routing := resolve_keys.channels(clip):
        return tuple(sum(streams[:stream]) + channel + 1 for stream, channel in routing)
    xml = clip.metadata.get("fcp_xml", {})
    if first := int((xml.get("sourcetrack") or {}).get("trackindex") or 0):
        return (first, first + 1) if xml.get("@premiereChannelType") == "stereo" else (first,)
    return tuple(range(1, 1 + (streams[0] if streams else 1)))
