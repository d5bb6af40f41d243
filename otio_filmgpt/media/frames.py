"""Decoding chosen frames, by timestamp, as small upright RGB arrays."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard
from numpy.typing import NDArray

from otio_filmgpt.core.errors import MediaError, PictureError
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.core.runtime import Device
from otio_filmgpt.media.container import open_media, packets_of, picture_stream, ratio
from otio_filmgpt.media.convert import converter
from otio_filmgpt.media.damage import DOUBT_FRAMES, decodes, lost_frames, time_of
from otio_filmgpt.media.decoder import QUIET_CODECS, PictureDecoder, always_complains, from_first_keyframe
from otio_filmgpt.media.hardware import hardware_decoder
from otio_filmgpt.media.in_order import pictures_in_order
from otio_filmgpt.media.packets import REORDER_PACKETS, Planned, groups_of, mark_shown, without_unused_groups
from otio_filmgpt.media.probe import numbering

_SEEK_MARGIN_S = 2  # landing early leaves room for reordered pictures
_SEEK_GAP_S = 10
_SEEKING = ("mov", "matroska", "mxf")
_SETTLED_PACKETS = 64  # a fault sooner after decoding began may be a false keyframe's
_HARDWARE_FRAMES = 64  # fewer are decoded sooner than a GPU decoder opens


class _SkippingError(Exception):
    """Skipping packets went wrong, since the keyframes or timestamps are not what the container says."""


class DamageError(MediaError):
    """Some of the frames asked for are lost. The rest can be read with `info.with_damage([frames])`."""

    def __init__(self, info: MediaInfo, frames: tuple[int, int]) -> None:
        start_s, end_s = (float(frame / info.rate) for frame in frames)
        super().__init__(f"is damaged from {start_s:.2f} s to {end_s:.2f} s")
        self.frames = frames


class _DecodingMode(NamedTuple):
    skips: bool
    device: Device
    rough: bool
    strict: bool = False


def sample_numbers(info: MediaInfo, rate_hz: int) -> NDArray[np.int64]:
    """The frame on screen at each tick of a `rate_hz` clock that starts with the file."""
    over, under = info.rate.denominator * rate_hz, info.rate.numerator
    return np.arange(-(-info.frames * over // under), dtype=np.int64) * under // over


def sample_frames(info: MediaInfo, rate_hz: int, short_side_px: int) -> Iterator[NDArray[np.uint8]]:
    return read_frames(info, sample_numbers(info, rate_hz).tolist(), short_side_px)


def chapters(info: MediaInfo) -> list[tuple[int, MediaInfo]]:
    """Each file of a recording, after the recording's number for its first frame."""
    files = [(part.at_s, part.file) for part in info.files if isinstance(part.file, MediaInfo)]
    return [(int(at_s * file.rate), file) for at_s, file in files]


def keyframe_numbers(info: MediaInfo) -> list[int] | None:
    """The frames that decoding can start from. None if it has to start from the first."""
    if info.parts:
        return [head + key for head, file in chapters(info) for key in keyframe_numbers(file) or [0]]
    with open_media(info.path) as container:
        stream = picture_stream(container)
        if stream.codec.intra_only:
            return list(range(info.frames))
        if not _can_skip(container, stream, info):
            return None
        packets = packets_of(container, [stream])
        if not stream.codec_context.has_b_frames:  # with them, passing over packets gives wrong timestamps
            stream.discard = Discard.nonkey
        number = numbering(info, stream)
        keys = {number(p.pts) for p in packets if p.is_keyframe and p.pts is not None}
        return sorted(key for key in keys if 0 <= key < info.frames) or None


def read_frames(
    info: MediaInfo,
    numbers: Sequence[int],
    short_side_px: int,
    *,
    among: Sequence[int] | None = None,
    rough: bool = False,
    skip_unused: bool = True,
    device: Device = "cpu",
) -> Iterator[NDArray[np.uint8]]:
    """Yield one [height, width, 3] array for each of the ascending frame `numbers`.

    `among` holds those and others, which are decoded only so that damage to them shows. `rough` leaves out
    the deblocking of H.264 and HEVC. With `skip_unused`, pictures that are neither asked for nor needed by
    others are not decoded, and the result is the same. The picture before a stretch of `info.damaged` is held
    through it.
    """
    if info.damaged:
        numbers, among = _held_frames(info, numbers), among and _held_frames(info, among)
    for head, file in chapters(info) if info.parts else ():
        if own := [number - head for number in numbers if head <= number < head + file.frames]:
            yield from read_frames(file, own, short_side_px, rough=rough, device=device)
    if info.parts:
        return
    convert, among, done = converter(info, short_side_px), numbers if among is None else among, 0
    device = device if len(numbers) >= _HARDWARE_FRAMES else "cpu"
    for frame, last in _with_retries(info, among, _DecodingMode(skip_unused, device, rough)):
        if times := bisect_right(numbers, last) - done:
            yield from [convert(frame)] * times
            done += times


def checked_frames(info: MediaInfo, numbers: Sequence[int]) -> Iterator[int]:
    """Decode the ascending `numbers` on the CPU, which reports damage. Yields the one that it has reached."""
    mode = _DecodingMode(skips=True, device="cpu", rough=True)
    for frames in info.damaged:
        _refuse_if_within(info, numbers, frames)
    return (last for _, last in _with_retries(info, numbers, mode))


def _held_frames(info: MediaInfo, numbers: Sequence[int]) -> list[int]:
    shown = np.array(numbers)
    for start, end in info.damaged:
        shown[(start <= shown) & (shown < end)] = start - 1 if start else end
    return [*shown.tolist()]


def _refuse_if_within(info: MediaInfo, numbers: Sequence[int], frames: tuple[int, int]) -> None:
    if bisect_left(numbers, frames[0]) < bisect_left(numbers, frames[1]):
        raise DamageError(info, frames)


def _damage_near(info: MediaInfo, near_s: float, strict: bool) -> tuple[int, int] | None:
    """The frames lost to the first newly found bad group of pictures near this time, if there is one.

    Groups are decoded on one thread, so that an error is raised by the group that caused it.
    """
    near = round(near_s * info.rate)
    with open_media(info.path) as container:
        stream = picture_stream(container)
        codec, number = stream.codec_context, numbering(info, stream)
        codec.thread_count = 1
        codec.options.update({"err_detect": "explode"} if strict else {})
        if container.format.name.startswith(_SEEKING) and near - DOUBT_FRAMES > _SEEK_MARGIN_S * info.rate:
            _seek_before(container, stream, info, near - DOUBT_FRAMES)
        before: list[av.Packet] = []  # the last group, if it was sound: an open one leans on it
        for group, following in pairwise(chain(groups_of(_packets(container, stream, info)), [[]])):
            key, end = time_of(group[0]), time_of(following[0]) if following else math.inf
            if key == math.inf or number(int(key)) > near + DOUBT_FRAMES:
                break
            own = [packet for packet in group if time_of(packet) >= key]
            is_early = end < math.inf and number(int(end)) <= near - DOUBT_FRAMES
            if is_early or info.is_damaged(number(int(key))):
                own = []
            elif not decodes(codec, before + group if before and len(own) < len(group) else own):
                lost = lost_frames(stream, min(map(time_of, group)), end, number, info.frames)
                return lost if number(int(key)) in range(*lost) else None  # its timestamps are damaged too
            before = own
    return None


def _with_retries(
    info: MediaInfo, numbers: Sequence[int], mode: _DecodingMode
) -> Iterator[tuple[av.VideoFrame, int]]:
    """Each picture to show, with the last of `numbers` that it is on screen for.

    After a failure, decoding goes on in a safer mode, or around the damage that was found.
    """
    done, mode = 0, mode._replace(strict=info.codec in QUIET_CODECS)
    while done < len(numbers):
        try:
            for frame, times in _pictures(info, numbers[done:], mode):
                done += times
                yield frame, numbers[done - 1]
        except (_SkippingError, MediaError) as error:
            if hardware_decoder(mode.device, info.codec):  # only the CPU is trusted to report damage
                mode = mode._replace(device="cpu")
            elif mode.strict and always_complains(info.path):
                mode = mode._replace(strict=False)
            elif isinstance(error, _SkippingError):
                mode = mode._replace(skips=False)
            elif isinstance(error, PictureError) and (lost := _damage_near(info, error.near_s, mode.strict)):
                # Whether damage elsewhere is met depends on where decoding began, and so on the cache.
                _refuse_if_within(info, numbers, lost)
                info = info.with_damage([lost])
            elif mode.skips and info.damaged:  # a very long group is decoded even if it is not wanted
                mode = mode._replace(skips=False)
            else:
                raise


def _pictures(
    info: MediaInfo, numbers: Sequence[int], mode: _DecodingMode
) -> Iterator[tuple[av.VideoFrame, int]]:
    """Each picture to show, with how many of `numbers` it is on screen for."""
    with open_media(info.path, hardware_decoder(mode.device, info.codec)) as container:
        stream = picture_stream(container)
        skips = mode.skips and _can_skip(container, stream, info)
        decoder = PictureDecoder(stream, rough=mode.rough, strict=mode.strict, counted=skips)
        if not skips:
            packets = _packets(container, stream, info)
            packets = from_first_keyframe(packets) if mode.strict else packets
            frames = pictures_in_order(decoder, packets, stream, info)
            yield from _on_screen(frames, _slots(stream, info, numbers), len(numbers))
            deque(islice(frames, REORDER_PACKETS), maxlen=0)  # the last may be drawn from a later one
            return
        seeks = container.format.name.startswith(_SEEKING)
        gaps = np.flatnonzero(seeks & (np.diff(numbers) > float(_SEEK_GAP_S * info.rate))) + 1
        try:
            for first, end in pairwise([0, *gaps, len(numbers)]):
                if seeks and numbers[first] > _SEEK_GAP_S * info.rate:
                    _seek_before(container, stream, info, numbers[first])
                yield from _skipping(container, stream, decoder, info, numbers[first:end])
        except av.FFmpegError as error:  # decoding it all will tell whether it is damaged
            raise _SkippingError from error


def _seek_before(container: InputContainer, stream: av.VideoStream, info: MediaInfo, frame: int) -> None:
    early_s = info.start_s + frame / info.rate - _SEEK_MARGIN_S
    container.seek(int(early_s / ratio(stream.time_base)), stream=stream)


def _skipping(
    container: InputContainer,
    stream: av.VideoStream,
    decoder: PictureDecoder,
    info: MediaInfo,
    numbers: Sequence[int],
) -> Iterator[tuple[av.VideoFrame, int]]:
    """Like `_pictures`, but decodes only the packets needed, and checks that each gives what was planned."""
    slot, codec = _slots(stream, info, numbers), stream.codec_context
    drops_unreferenced = _can_drop_unreferenced(stream)
    shown: set[int | None] = set()
    start: int | None = None  # the keyframe that decoding last began from
    sent, is_key_damaged = 0, False  # packets since then

    def frames(plan: Iterable[Planned]) -> Iterator[av.VideoFrame]:
        nonlocal start, sent
        is_settled = False  # no picture waits in the decoder to be reordered or referred to
        for each in plan:
            packet = each.packet
            if each.after_gap and not is_settled:
                yield from decoder.drain()
            if each.after_gap and not stream.codec.intra_only:
                start, sent = packet.pts, 0
            sent += 1
            if each.shown:
                shown.add(packet.pts)
            yield from decoder.decode(packet, only_if_referenced=drops_unreferenced and not each.shown)
            is_settled = packet.is_keyframe and not codec.has_b_frames
        yield from decoder.drain()

    def checked(decoded: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        nonlocal is_key_damaged
        for frame in decoded:
            leads = start is not None and (frame.pts or 0) < start  # it may lack what it refers to
            if frame.is_corrupt and not leads:
                is_key_damaged = frame.key_frame
                raise PictureError((frame.time or 0) - float(info.start_s))
            if frame.pts == start and not frame.key_frame:
                raise _SkippingError
            if frame.pts in shown:
                shown.remove(frame.pts)
                if frame.is_corrupt or any(pts is None or pts < (frame.pts or 0) for pts in shown):
                    raise _SkippingError
                yield frame
        if shown:
            raise _SkippingError

    marked = mark_shown(_packets(container, stream, info), slot, len(numbers))
    done = 0
    try:
        for frame, times in _on_screen(checked(frames(without_unused_groups(marked))), slot, len(numbers)):
            if slot(frame.pts or 0) > done and numbers[done]:  # a seek landed late
                raise _SkippingError
            yield frame, times
            done += times
    except MediaError as error:
        if is_key_damaged or sent > (0 if stream.codec.intra_only else _SETTLED_PACKETS):
            raise
        raise _SkippingError from error


def _on_screen(
    frames: Iterable[av.VideoFrame], slot: Callable[[int], int], slots: int
) -> Iterator[tuple[av.VideoFrame, int]]:
    done, last = 0, None
    for frame in frames:
        if last is not None and (due := slot(frame.pts or 0) - done) > 0:
            yield last, due
            done += due
        if done == slots:
            return
        last = frame
    if last is None:
        raise MediaError("has no picture that can be decoded")
    yield last, slots - done


def _packets(container: InputContainer, stream: av.VideoStream, info: MediaInfo) -> Iterator[av.Packet]:
    """Avid pads intra-only essence with a packet that is no picture."""
    end = (info.start_s + info.duration_s) / (stream.time_base or 1) if stream.codec.intra_only else math.inf
    return (p for p in packets_of(container, [stream]) if p.size and (p.pts is None or p.pts < end))


def _can_skip(container: InputContainer, stream: av.VideoStream, info: MediaInfo) -> bool:
    """Whether a packet is one picture, and carries that picture's timestamp. Fields come in pairs."""
    name = container.format.name
    timed = name.startswith(("mov", "matroska", "mpegts")) or (
        name == "mxf" and not stream.codec_context.has_b_frames
    )
    return stream.codec.intra_only or (timed and not (info.interlaced and info.codec in ("h264", "hevc")))


def _can_drop_unreferenced(stream: av.VideoStream) -> bool:
    """Whether nothing refers to a "non-reference" picture. In HEVC, higher temporal layers may."""
    name, header = stream.codec_context.codec.canonical_name, stream.codec_context.extradata or b""
    return name == "h264" or (name == "hevc" and len(header) > 21 and header[0] == header[21] >> 3 & 7 == 1)


def _slots(stream: av.VideoStream, info: MediaInfo, numbers: Sequence[int]) -> Callable[[int], int]:
    """From a picture's timestamp to the index in `numbers` of the first frame that could show it."""
    number = numbering(info, stream)
    return lambda timestamp: bisect_left(numbers, number(timestamp))
