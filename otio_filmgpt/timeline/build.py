"""Shots as an OTIO timeline, in the shape of Resolve's own exports."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.decoding.shot import Shot
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.media.rates import STANDARD_RATES, nearest_standard, timecode_frames

FORMAT = 1
_TIMELINE_RATES = [rate for rate in STANDARD_RATES if rate <= 60]


def commonest_rate(infos: Iterable[MediaInfo]) -> Fraction:
    """The rate of most takes, among those that editors allow a timeline."""
    rates = [info.rate for info in infos]
    # Fast and slow takes vote only if there are no others, each for a rate that fits it evenly.
    votes = [rate for rate in rates if rate in _TIMELINE_RATES] or [
        next(
            (fit for fit in _TIMELINE_RATES if 1 in ((rate / fit).denominator, (fit / rate).denominator)),
            min(nearest_standard(rate), Fraction(60)),
        )
        for rate in rates
    ]
    return Counter(sorted(votes)).most_common(1)[0][0]


def media_reference(info: MediaInfo) -> otio.schema.ExternalReference:
    """Resolve wants a bare path, and ranges that count from the file's timecode."""
    rate = float(info.rate)
    facts = {
        "rate": str(info.rate),
        "average_rate": str(info.average_rate),
        "pictures": info.pictures,
        "start_s": float(info.start_s),
        "timecode": info.timecode,
        "drop_frame": info.drop_frame,
        "codec": info.codec,
        "width_px": info.width_px,
        "height_px": info.height_px,
        "rotation_deg": info.rotation_deg,
        "pixel_aspect": str(info.pixel_aspect),
        "interlaced": info.interlaced,
        "sound_channels": list(info.sound_channels),
        "created": info.created and info.created.isoformat(),
        "location_deg": info.location_deg and list(info.location_deg),
    }
    available = TimeRange(RationalTime(info.timecode_frame, rate), RationalTime(info.frames, rate))
    reference = otio.schema.ExternalReference(str(info.path), available, {"filmgpt": facts})
    reference.name = info.path.name
    return reference


def source_range(shot: Shot, rate: Fraction) -> TimeRange:
    """The start is a whole frame of the take and the length whole frames of the timeline, so neither rounds."""
    info = shot.take.info
    return TimeRange(
        RationalTime(info.timecode_frame + shot.start_frame, float(info.rate)),
        RationalTime(shot.frames, float(rate)),
    )


def shot_metadata(shot: Shot) -> dict[str, object]:
    return {"terms": {name: round(value, 4) + 0.0 for name, value in shot.terms.items()}, **shot.notes}


def gap(frames: int, rate: Fraction) -> otio.schema.Gap:
    return otio.schema.Gap(duration=RationalTime(frames, float(rate)))


def build_timeline(
    name: str, items: Sequence[Shot | int], rate: Fraction, details: Mapping[Take, Mapping[str, object]]
) -> otio.schema.Timeline:
    """One video track, and a linked sound track for each sound stream. An int is a gap of so many frames."""
    shots = [item for item in items if isinstance(item, Shot)]
    infos = [shot.take.info for shot in shots]
    drop_frame = any(info.drop_frame and info.rate == rate for info in infos)
    start = timecode_frames("01:00:00;00" if drop_frame else "01:00:00:00", rate)
    metadata = {
        "Resolve_OTIO": {"Resolve OTIO Meta Version": "1.0"},
        "filmgpt": {"format": FORMAT, "drop_frame": drop_frame},
    }
    timeline = otio.schema.Timeline(
        name, global_start_time=RationalTime(start, float(rate)), metadata=metadata
    )
    video = otio.schema.Track("Video 1", kind=otio.schema.TrackKind.Video)
    sounds = []
    for stream in range(max((len(info.sound_channels) for info in infos), default=0)):
        mono = all(info.sound_channels[stream : stream + 1] in ((), (1,)) for info in infos)
        kind = {"Resolve_OTIO": {"Audio Type": "Mono" if mono else "Stereo"}}
        sounds.append(
            otio.schema.Track(f"Audio {stream + 1}", kind=otio.schema.TrackKind.Audio, metadata=kind)
        )
    timeline.tracks.extend([video, *sounds])
    for link, item in enumerate(items, 1):
        if not isinstance(item, Shot):
            for track in timeline.tracks:
                track.append(gap(item, rate))
            continue
        channels = item.take.info.sound_channels
        host = {"source": dict(details[item.take])} if details.get(item.take) else {}
        linked = {"Link Group ID": link} if channels else {}
        video.append(_clip(item, rate, {"Resolve_OTIO": linked, "filmgpt": shot_metadata(item) | host}))
        for stream, track in enumerate(sounds):
            if stream >= len(channels):
                track.append(gap(item.frames, rate))
                continue
            routing = [
                {"Source Channel ID": channel, "Source Track ID": stream}
                for channel in range(channels[stream])
            ]
            track.append(_clip(item, rate, {"Resolve_OTIO": linked | {"Channels": routing}}))
    return timeline


def _clip(shot: Shot, rate: Fraction, metadata: dict[str, object]) -> otio.schema.Clip:
    info = shot.take.info
    clip = otio.schema.Clip(info.path.name, media_reference(info), source_range(shot, rate), metadata)
    clip.enabled = not shot.notes.get("rejected")
    return clip
