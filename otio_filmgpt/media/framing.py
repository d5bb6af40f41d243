"""Whether a packet's own lengths and markers add up, for each codec that has any."""

import re
import struct
from collections.abc import Callable

import numpy as np

_START_CODE = re.compile(rb"\0{2,}\x01")
_ANY_OPENING = re.compile(rb"\0{0,7}[^\0]")
_JPEG_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")  # in coded data, 0xFF is escaped or starts a restart
_HUFFMAN, _QUANTISER, _FRAME, _SCAN, _END = 0xC4, 0xDB, 0xC0, 0xDA, 0xD9


def length_bytes(codec: str, extradata: bytes) -> int:
    """The size of the length before each NAL unit, from avcC or hvcC. 0 for start codes, or another codec."""
    at = {"h264": 4, "hevc": 21}.get(codec, len(extradata))
    return (extradata[at] & 3) + 1 if at < len(extradata) and extradata[0] == 1 else 0


def nal_units(data: memoryview, prefix_bytes: int) -> list[tuple[int, int]]:
    """The start and end of each NAL unit, or an empty list if their lengths do not add up to the packet's."""
    units, end = [], 0
    while (at := end + prefix_bytes) < len(data):
        end = at + int.from_bytes(data[end:at])
        if not at < end <= len(data) or data[at] & 0x80:
            return []
        units.append((at, end))
    return units


def is_well_formed(codec: str, data: memoryview) -> bool:
    try:
        return bool(_CHECKS.get(codec, _ANY_OPENING.match)(data))
    except (IndexError, ValueError, struct.error):  # a length points outside the packet
        return False


def _prores(data: memoryview) -> bool:
    """Each field has a table of slice sizes, and each slice opens with the sizes of its planes."""
    size, tag, header = struct.unpack_from(">I4sH", data)
    values, at = np.frombuffer(data, np.uint8), 8 + header
    for _ in range(2 if data[20] & 0x0C else 1):  # interlaced
        bits, picture_bytes, slices = struct.unpack_from(">BIH", data, at)
        table = at + bits // 8
        sizes = np.frombuffer(data, ">u2", slices, table).astype(np.int64)
        starts = table + 2 * slices + sizes.cumsum() - sizes
        opening = values[starts[:, None] + np.arange(6)].astype(np.int64)
        claimed = opening[:, 0] // 8 + opening[:, 2::2].sum(1) * 256 + opening[:, 3::2].sum(1)
        at += picture_bytes
        if (
            starts[-1] + sizes[-1] > at
            or (claimed > sizes).any()
            or not np.isin(opening[:, 0], (48, 64)).all()
        ):
            return False
    return tag == b"icpf" and at <= size <= len(data)


def _jpeg(data: memoryview) -> bool:
    """Its segments must lead to a scan, and the scan to the end marker."""
    at, kinds = 2, set[int]()
    while _SCAN not in kinds:
        mark, kind, size = struct.unpack_from(">BBH", data, at)
        if mark != 0xFF or (kind == _HUFFMAN and not _huffman(data[at + 4 : at + 2 + size])):
            return False
        kinds.add(kind)
        at += 2 + size
    ending = _JPEG_MARKER.search(data, at)
    is_ended = ending is not None and data[ending.end() - 1] == _END
    return data[:2] == b"\xff\xd8" and kinds >= {_QUANTISER, _FRAME} and is_ended


def _huffman(tables: memoryview) -> bool:
    """Each is its number, how many codes it has of each of 16 lengths, and their values."""
    at = 0
    while at < len(tables) and not tables[at] & 0xEC:
        at += 17 + sum(tables[at + 1 : at + 17])
    return at == len(tables)


_CHECKS: dict[str, Callable[[memoryview], object]] = {
    **dict.fromkeys(("h264", "hevc", "mpeg2video", "mpeg4"), _START_CODE.match),
    "dnxhd": re.compile(rb"\0\0[\x02\x03]").match,
    "mjpeg": _jpeg,
    "prores": _prores,
}
