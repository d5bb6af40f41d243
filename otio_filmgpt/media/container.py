"""Opening media files, and nothing that they might point to."""

import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from otio_filmgpt.core.errors import MediaError

MAX_PIXELS = 100_000_000  # in a picture; 12K has 80 million
# FFmpeg picks a reader by content, and its playlist readers open other files and URLs.
_SAFE_OPTIONS = {
    "format_whitelist": "mov,mxf,matroska,mpegts,mpeg,avi,asf,flv,dv,ogg,wav,w64,aiff,flac,mp3,aac,caf",
    "protocol_whitelist": "file",
}
# Cameras write tags that are not UTF-8. PyAV 18 must be told to bear with them, and 19 has no such argument.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


@contextmanager
def open_media(path: Path, hwaccel: HWAccel | None = None) -> Iterator[InputContainer]:
    """Open a file for reading. Any fault in FFmpeg, now or inside the block, becomes a `MediaError`."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # a pipe or a device may never end
            raise MediaError("is not a file")
        with av.open(
            f"file:{path}",
            options={"max_pixels": str(MAX_PIXELS)},  # for the pictures that opening decodes
            container_options=_SAFE_OPTIONS,
            hwaccel=hwaccel,
            **LENIENT_TAGS,
        ) as container:
            yield container
    except (av.FFmpegError, OSError) as error:
        raise MediaError(f"cannot be read ({error.strerror})") from error


def ratio(value: Any, unset: Fraction | int = 1) -> Fraction:
    """A rate, time base or aspect from PyAV. Version 19 has a type of its own, which is not a full number."""
    return Fraction(value.numerator, value.denominator) if value else Fraction(unset)


def picture_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if Disposition.attached_pic not in stream.disposition:
            if stream.codec_context is None:
                raise MediaError("its picture is in a format that FFmpeg cannot decode")
            # FFmpeg forgets a size past the limit. A stream with no header may only give its size later.
            area_px = stream.codec_context.width * stream.codec_context.height
            is_unsized = not area_px and not container.format.name.startswith(("mpeg", "flv"))
            if is_unsized or area_px > MAX_PIXELS:
                raise MediaError(f"its picture has no size, or one past {MAX_PIXELS // 10**6} megapixels")
            stream.codec_context.options["max_pixels"] = str(MAX_PIXELS)
            return stream
    raise MediaError("has no picture")


def packets_of(container: InputContainer, streams: Sequence[Stream]) -> Iterator[av.Packet]:
    """Where the file has an index, the other streams' data is not read from the disk."""
    for stream in container.streams:
        stream.discard = Discard.default if stream in streams else Discard.all
    return demuxed(container, streams)


def demuxed(container: InputContainer, streams: Sequence[Stream]) -> Iterator[av.Packet]:
    """Their packets, and then an empty one for each."""
    with suppress(IndexError):  # after those, PyAV may look for a stream that began part-way through the file
        yield from container.demux(list(streams)) if streams else ()
