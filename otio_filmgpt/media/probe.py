"""What a media file holds, measured from its packets rather than trusted from its header."""

import math
import re
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.core.rates import MAX_RATE, NTSC, is_drop_frame, nearest_standard, timecode_frames
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.media.container import demuxed, open_media, picture_stream, ratio
from otio_filmgpt.media.damage import DamageCheck, check_length, lost_frames, without_holes
from otio_filmgpt.media.ltc import find_ltc

MAX_DURATION_S = 24 * 3600
_SLACK_S = Fraction(1, 1000)  # Matroska rounds timestamps to the millisecond
MAX_HOLD_S = 60  # for each picture, on average. A few bytes must not stand for hours of work
_MOST_REORDERED = 48  # packets that may follow the picture which plays last
_DATE_TAGS = ("com.apple.quicktime.creationdate", "date", "creation_time", "modification_date")
_PLACE_TAGS = ("com.apple.quicktime.location.ISO6709", "location")


class _Scan(NamedTuple):
    first: av.VideoFrame
    pictures: int
    start_s: Fraction
    duration_s: Fraction
    all_intra: bool
    checksum: int
    damaged: list[tuple[float, float]]  # timestamps


def numbering(info: MediaInfo, stream: av.VideoStream) -> Callable[[int], int]:
    """The picture with timestamp t is on screen from frame number ceil(t * per_tick - offset) on."""
    per_tick, offset = ratio(stream.time_base) * info.rate, (info.start_s + _SLACK_S) * info.rate
    scale, shift = per_tick.numerator * offset.denominator, offset.numerator * per_tick.denominator
    divisor = per_tick.denominator * offset.denominator
    return lambda timestamp: -((shift - timestamp * scale) // divisor)


def probe(path: Path) -> MediaInfo:
    with open_media(path) as container:
        stream = picture_stream(container)
        first, pictures, start_s, duration_s, all_intra, checksum, damaged = _scan(container, stream)
        timecode = _timecode(container)
        average_rate = pictures / duration_s
        rate = _editing_rate(stream, average_rate, first.interlaced_frame)
        if timecode and is_drop_frame(timecode):
            if round(rate) % 30:
                timecode = timecode.replace(";", ":")  # no such count exists at this rate
            else:
                rate = round(rate) * NTSC  # some phones measure a flat 30 yet count drop-frame
        if timecode and rate > 30:
            timecode = _at_picture_rate(path, timecode, rate)
        info = MediaInfo(
            path=path,
            rate=rate,
            frames=max(1, math.floor(duration_s * rate + Fraction(3, 5))),
            pictures=pictures,
            average_rate=ratio(stream.average_rate, average_rate),
            start_s=start_s,
            width_px=first.width,
            height_px=first.height,
            rotation_deg=round(first.rotation / 90) * 90,
            pixel_aspect=ratio(stream.sample_aspect_ratio),
            interlaced=bool(first.interlaced_frame),
            codec=stream.codec_context.codec.canonical_name,
            timecode=timecode,
            sound_channels=tuple(c.channels for s in container.streams.audio if (c := s.codec_context)),
            created=_created(container.metadata),
            location_deg=_location(container.metadata),
            all_intra=all_intra,
            checksum=checksum,
            ltc=find_ltc(container, start_s, duration_s),
        )
        number = numbering(info, stream)
        return info.with_damage(lost_frames(stream, *each, number, info.frames) for each in damaged)


def _scan(container: InputContainer, stream: av.VideoStream) -> _Scan:
    """Read every packet and decode one."""
    tick_s = ratio(stream.time_base)
    promised_end = (stream.start_time or 0) + stream.duration if stream.duration else None
    indexed = container.format.name.startswith(("mov", "mxf"))  # others only estimate their length
    decoded: list[av.VideoFrame] = []
    packets, last, last_duration, covered = 0, -math.inf, 0, 0
    all_intra, checksum, last_at = True, 0, 0
    damage, is_mxf = DamageCheck(stream), container.format.name == "mxf"
    for packet in _picture_packets(container, stream, damage):
        time = packet.dts if packet.pts is None else packet.pts
        if is_mxf and promised_end and time is not None and time >= promised_end:
            continue  # Avid pads the essence with a packet that is no picture
        decoded = decoded or stream.codec_context.decode(packet)
        damage.add(packet, decoder_is_free=bool(decoded))
        checksum = _checksum(packet, checksum)
        if time is None or not packet.size or packet.is_discard:
            continue
        packets += 1
        all_intra &= packet.is_keyframe
        covered += packet.duration or 0
        if time > last:
            last, last_duration, last_at = time, packet.duration or 0, packets
    if not decoded or not packets or decoded[0].best_effort_timestamp is None:
        raise MediaError("has no picture that can be decoded")
    if packets - last_at > _MOST_REORDERED:
        raise MediaError("is damaged: its timestamps run backwards")
    start = decoded[0].best_effort_timestamp
    end = int(last) + (last_duration or max(1, (int(last) - start) // max(1, packets - 1)))
    if indexed and promised_end:
        check_length(float(max(end, start + covered) * tick_s), float(promised_end * tick_s))
    if container.format.name == "avi" and stream.duration:  # FFmpeg scales it by the share of bytes found
        check_length(float(stream.duration * tick_s), float(stream.frames * tick_s))
        if damage.stretches and end - start < stream.frames:  # its reader counts only the pictures it finds
            damage.stretches = [(damage.stretches[0][0], math.inf)]
    if is_mxf and end - start - covered > last_duration > 0:  # its reader passes over what it cannot parse
        raise MediaError("is damaged: some of its pictures are missing")
    duration_s = (end - start) * tick_s
    if not 0 < duration_s <= MAX_DURATION_S:
        raise MediaError(f"has timestamps that span {float(duration_s):.0f} s; the limit is 24 hours")
    if not 1 / MAX_HOLD_S <= packets / duration_s <= 2 * MAX_RATE:
        raise MediaError(
            f"has {packets} pictures in {float(duration_s):.3g} s; "
            f"the limits are one a minute and {2 * MAX_RATE} a second"
        )
    # AVCHD stores each field of an interlaced picture as its own packet.
    two_fields = decoded[0].interlaced_frame and packets > 1.5 * duration_s * (
        ratio(stream.guessed_rate, 0) or math.inf
    )
    pictures = packets // 2 if two_fields else packets
    return _Scan(decoded[0], pictures, start * tick_s, duration_s, all_intra, checksum, damage.stretches)


def _checksum(packet: av.Packet, before: int) -> int:
    """Words are summed, which is ten times as fast as a CRC of them all."""
    data = memoryview(packet)
    total = np.frombuffer(data, np.uint64, packet.size // 8).sum()
    return zlib.crc32(total.tobytes() + data[-8:] + str(packet.pts).encode(), before)


def _picture_packets(
    container: InputContainer, stream: av.VideoStream, damage: DamageCheck
) -> Iterator[av.Packet]:
    if container.format.name.startswith("matroska"):
        # A recording that was never closed has no such tag, and its length is only a guess.
        promised_s = (container.duration or 0) / av.time_base if "DURATION" in stream.metadata else 0
        return (
            packet
            for packet in without_holes(
                demuxed(container, list(container.streams)), promised_s, damage.mark_damaged
            )
            if packet.stream is stream
        )
    return demuxed(container, [stream])  # this reads the sound too, where a damaged index may end the file


def _editing_rate(stream: av.VideoStream, average_rate: Fraction, interlaced: bool) -> Fraction:
    """The file's own rate where it is constant, else the rate that its camera was aiming for."""
    base_rate = ratio(stream.base_rate, 0)
    if base_rate and base_rate == ratio(stream.average_rate, 0) and not interlaced:
        return base_rate
    for rate in (ratio(stream.guessed_rate, 0), average_rate):
        # A rate far above the average is the clock's resolution, not a frame rate.
        if rate and rate < 4 * average_rate:
            standard = nearest_standard(rate)
            if abs(rate / standard - 1) < 0.01:
                return standard
            if rate.denominator == 1:
                return rate
    return Fraction(math.ceil(average_rate))


def _timecode(container: InputContainer) -> str | None:
    for tags in (*(stream.metadata for stream in container.streams), container.metadata):
        value = tags.get("timecode") or tags.get("TIMECODE") or ""
        if re.fullmatch(r"\d\d:\d\d:\d\d[:;]\d{2,3}", value):
            return value
    return None


def _at_picture_rate(path: Path, timecode: str, rate: Fraction) -> str:
    """A fast take's timecode track may count every second or fourth frame. Its own counter shows which."""
    with open_media(path) as container:
        tracks = [stream for stream in container.streams.data if "timecode" in stream.metadata]
        sample = bytes(next(demuxed(container, tracks[:1]))) if tracks else b""
    for factor in (2, 4):
        counted = timecode_frames(timecode, rate / factor)
        if len(sample) == 4 and counted == int.from_bytes(sample) != timecode_frames(timecode, rate):
            return f"{timecode[:9]}{int(timecode[9:]) * factor:02}"
    return timecode


def _created(tags: dict[str, str]) -> datetime | None:
    """Tags with the local offset come first: `creation_time` is UTC, and changes on export."""
    for tag in _DATE_TAGS:
        try:
            return datetime.fromisoformat(tags.get(tag, ""))
        except ValueError:
            continue
    return None


def _location(tags: dict[str, str]) -> tuple[float, float] | None:
    for tag in _PLACE_TAGS:
        if match := re.match(r"([+-]\d+\.?\d*)([+-]\d+\.?\d*)", tags.get(tag, "")):
            place = (float(match[1]), float(match[2]))
            return place if any(place) else None  # zeros are a receiver without a fix
    return None
