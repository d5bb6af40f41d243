"""Shots as an OTIO timeline, in the shape of Resolve's own exports."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import cast

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from otio_filmgpt.core.rates import STANDARD_RATES, nearest_standard, timecode_frames
from otio_filmgpt.footage.conform import Conformed, keeps_sound
from otio_filmgpt.footage.take import Take
from otio_filmgpt.media.probe import MediaInfo
from otio_filmgpt.search.shot import Shot

FORMAT = 1
MARKERS = "markers"  # a note on a shot: (name, colour, start frame, end frame) of each, in the take's frames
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
    }
    available = TimeRange(RationalTime(info.timecode_frame, rate), RationalTime(info.frames, rate))
    reference = otio.schema.ExternalReference(str(info.path), available, {"filmgpt": facts})
    reference.name = info.path.name
    return reference


def source_range(shot: Shot, rate: Fraction) -> TimeRange:
    """The start is a frame of the take and the length is frames of the timeline, so neither rounds."""
    info = _written(shot.take)
    return TimeRange(
        RationalTime(info.timecode_frame + shot.start_frame, float(info.rate)),
        RationalTime(shot.frames, float(rate)),
    )


def shot_metadata(shot: Shot) -> dict[str, object]:
    notes = {name: note for name, note in shot.notes.items() if name != MARKERS}
    return {"terms": {name: round(value, 4) + 0.0 for name, value in shot.terms.items()}, **notes}


def gap(frames: int, rate: Fraction) -> otio.schema.Gap:
    return otio.schema.Gap(duration=RationalTime(frames, float(rate)))


def sound_track(number: int, mono: bool) -> otio.schema.Track:
    kind = {"Resolve_OTIO": {"Audio Type": "Mono" if mono else "Stereo"}}
    return otio.schema.Track(f"Audio {number}", kind=otio.schema.TrackKind.Audio, metadata=kind)


def routing(stream: int, channels: int) -> dict[str, object]:
    return {"Channels": [{"Source Channel ID": each, "Source Track ID": stream} for each in range(channels)]}


def build_timeline(
    name: str,
    items: Sequence[Shot | int],
    rate: Fraction,
    details: Mapping[Take, Mapping[str, object]],
    camera_sound: bool = True,
) -> otio.schema.Timeline:
    """One video track, and a linked sound track for each sound stream. An int is a gap of so many frames.

    Sound that should not play is there but disabled, so that an editor can bring it back.
    """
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
    # On a stereo track a mono clip would play on one side, so mixed takes get a track of each kind.
    kinds = sorted(
        {(stream, count == 1) for info in infos for stream, count in enumerate(info.sound_channels)}
    )
    sounds = [sound_track(number, mono) for number, (_, mono) in enumerate(kinds, 1)]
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
        video[-1].markers.extend(_markers(item))
        for (stream, mono), track in zip(kinds, sounds, strict=True):
            if stream >= len(channels) or mono != (channels[stream] == 1):
                track.append(gap(item.frames, rate))
                continue
            track.append(_clip(item, rate, {"Resolve_OTIO": linked | routing(stream, channels[stream])}))
            track[-1].enabled &= camera_sound and keeps_sound(item.take)
    return timeline


def _written(take: Take) -> MediaInfo:
    """Resolve describes a clip whose rate it overrides by the new rate. Any other goes by its file's."""
    return take.original.info if isinstance(take, Conformed) and not take.by_host else take.info


def _clip(shot: Shot, rate: Fraction, metadata: dict[str, object]) -> otio.schema.Clip:
    info = _written(shot.take)
    clip = otio.schema.Clip(info.path.name, media_reference(info), source_range(shot, rate), metadata)
    clip.enabled = not shot.notes.get("rejected")
    if (speed := shot.take.info.rate / info.rate) != 1:
        clip.effects.append(otio.schema.LinearTimeWarp("Slow motion", float(speed)))
    return clip


def _markers(shot: Shot) -> Iterator[otio.schema.Marker]:
    info = _written(shot.take)
    for name, colour, start, end in cast(list[tuple[str, str, int, int]], shot.notes.get(MARKERS, [])):
        times = (
            RationalTime(frames, float(info.rate)) for frames in (info.timecode_frame + start, end - start)
        )
        yield otio.schema.Marker(name, TimeRange(*times), colour)
