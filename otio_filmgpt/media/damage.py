"""Finding damage in a picture's packets without decoding them, since a job may decode only part of a file."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import av
import numpy as np

from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.media.framing import is_well_formed, length_bytes, nal_units
from otio_filmgpt.media.packets import REORDER_PACKETS

_SECTOR_BYTES = 512  # the least that a card or a disk loses
_STRIDE_WORDS = _SECTOR_BYTES // 16  # of eight bytes: two looks at each sector
_HOLE = re.compile(rb"\0{256}[^\0]")
_ROUNDING_S = 0.005
_SHORTFALL_S = 1  # a whole file's header may be this far out
_FLAG_LEAD = 2  # packets; a parser holds some back
_HARMLESS_AFTER = {"flag": 2, "zeros": 2, "shape": 16}  # clean decodes that prove an oddity normal
_MAX_GROUP_BYTES = 256 << 20
DOUBT_FRAMES = 3 * REORDER_PACKETS  # how far from a picture reordering and threads may carry its fault


class DamageCheck:
    """Finds damaged groups of pictures among the packets of one stream.

    Cameras bend the standards, so a group with an odd packet counts as damaged only if it fails to decode.
    """

    def __init__(self, stream: av.VideoStream) -> None:
        self._decoder = stream.codec_context
        self._codec = self._decoder.codec.canonical_name
        self._length_bytes = length_bytes(self._codec, self._decoder.extradata or b"")
        self._is_split_anywhere = stream.container.format.name == "mpegts"
        self._group: list[av.Packet] = []  # since the last keyframe
        self._group_bytes = 0
        self._oddities: set[str] = set()  # in the group
        self._excused: Counter[str] = Counter()
        self._due = math.inf  # the next packet's timestamp
        self._since_flag = math.inf  # packets
        self._earliest = math.inf  # timestamp in the group
        self._is_damaged = False  # the group
        # Each damaged group's earliest timestamp, and the next keyframe's or infinity.
        self.stretches: list[tuple[float, float]] = []

    def mark_damaged(self) -> None:
        """The present group is damaged, or packets were lost after it."""
        self._is_damaged = True

    def add(self, packet: av.Packet, decoder_is_free: bool) -> None:
        """Give it every packet in turn, the empty last one too. Damage may show only at its group's end."""
        if packet.size and self._skips_time(packet):
            self.mark_damaged()
        time = time_of(packet)
        if decoder_is_free and (packet.is_keyframe or (not packet.size and packet.dts is None)):
            if self._is_damaged or (self._oddities and not decodes(self._decoder, self._group)):
                # A camera that splits a recording may cut the file's last packet short, and that one alone.
                may_be_cut = self._is_split_anywhere and not (packet.size or self._is_damaged)
                is_cut = may_be_cut and self._group and decodes(self._decoder, self._group[:-1])
                self.stretches.append((time_of(self._group[-1]) if is_cut else self._earliest, time))
            else:
                self._excused.update(self._oddities)
            self._group, self._group_bytes, self._oddities = [], 0, set()
            self._earliest, self._is_damaged = math.inf, False
        if not packet.size:
            return
        self._earliest = min(self._earliest, time)
        data = memoryview(packet)
        has_zeros = packet.size >= _SECTOR_BYTES and not _sampled(data).all()
        units = nal_units(data, self._length_bytes) if self._length_bytes else []
        # No slice may hold a run of zeros, and HEVC's decoder draws nonsense from one without a word.
        if has_zeros and any(self._is_slice(data[at]) and _HOLE.search(data, at, end) for at, end in units):
            self.mark_damaged()
        self._group_bytes += packet.size
        if self._group_bytes <= _MAX_GROUP_BYTES and (self._group or packet.is_keyframe):
            self._group.append(packet)
            is_formed = units if self._length_bytes else is_well_formed(self._codec, data)
            for oddity, seen in (
                ("flag", packet.is_corrupt),
                ("shape", not is_formed),
                ("zeros", has_zeros),
            ):
                if seen and self._excused[oddity] < _HARMLESS_AFTER[oddity]:
                    self._oddities.add(oddity)

    def _skips_time(self, packet: av.Packet) -> bool:
        """Whether data was lost here. A transport stream flags the packet before, but decoders report
        nothing.
        """
        is_off = bool(
            packet.dts and packet.duration and packet.duration / 2 < abs(packet.dts - self._due) < math.inf
        )
        follows_flag = self._since_flag <= _FLAG_LEAD
        if is_off and follows_flag and (packet.dts or 0) < self._due:
            raise MediaError("is damaged: its timestamps run backwards")
        self._since_flag = 0 if packet.is_corrupt else self._since_flag + 1
        self._due = math.inf if packet.dts is None else packet.dts + (packet.duration or 0)
        return is_off and follows_flag

    def _is_slice(self, header: int) -> bool:
        return header >> 1 < 32 if self._codec == "hevc" else 1 <= header & 31 <= 5


def decodes(decoder: av.VideoCodecContext, packets: Iterable[av.Packet]) -> bool:
    """Whether these packets, which start at a keyframe, decode without an error."""
    decoder.flush_buffers()
    try:
        return not any(frame.is_corrupt for packet in (*packets, None) for frame in decoder.decode(packet))
    except av.FFmpegError:
        return False
    finally:
        decoder.flush_buffers()


def time_of(packet: av.Packet) -> float:
    """Its timestamp, or infinity if it has none."""
    return next((time for time in (packet.pts, packet.dts) if time is not None), math.inf)


def lost_frames(
    stream: av.VideoStream, start: float, end: float, number: Callable[[int], int], frames: int
) -> tuple[int, int]:
    """The frames lost to damage between two timestamps. Without reliable timestamps, all later ones are."""
    first, following = (number(int(time)) if time < math.inf else frames for time in (start, end))
    if start == math.inf or following <= 0 or first >= min(following, frames):
        raise MediaError("is damaged, and its frames cannot be numbered")
    if not keeps_time(stream):
        return max(0, first - DOUBT_FRAMES), frames
    return max(0, first), min(following, frames)


def keeps_time(stream: av.VideoStream) -> bool:
    """Whether each packet says when its picture plays, so that those after damage keep their numbers."""
    name, codec = stream.container.format.name, stream.codec_context
    if name == "mxf":
        return not (codec.has_b_frames and codec.codec.canonical_name in ("h264", "hevc"))
    return stream.codec.intra_only or name.startswith(("mov", "matroska", "mpegts"))


def without_holes(
    packets: Iterator[av.Packet], promised_s: float, on_hole: Callable[[], object]
) -> Iterator[av.Packet]:
    """Pass on a Matroska file's packets, and call `on_hole` wherever some are missing.

    FFmpeg's reader skips silently from damage to the next cluster.
    """
    end_byte, end_s = math.inf, 0.0
    for packet in packets:
        if packet.pos is not None and packet.pts is not None:
            time_s = float(packet.pts * packet.time_base)
            if packet.pos - end_byte > _SECTOR_BYTES and time_s - end_s > _ROUNDING_S:
                on_hole()
            is_laced = packet.pos < end_byte < math.inf  # several packets in one block
            end_byte = (end_byte if is_laced else packet.pos) + packet.size
            end_byte += sum(extra.data_size for extra in packet.iter_sidedata())  # such as an alpha channel
            end_s = max(end_s, time_s + float((packet.duration or 0) * packet.time_base))
        yield packet
    check_length(end_s, promised_s)


def check_length(found_s: float, promised_s: float) -> None:
    if promised_s - found_s > _SHORTFALL_S:
        raise MediaError(f"is cut short: only {found_s:.1f} s of it are there")


def _sampled(data: memoryview) -> np.ndarray:
    return np.frombuffer(data, np.uint64, len(data) // 8)[::_STRIDE_WORDS]
