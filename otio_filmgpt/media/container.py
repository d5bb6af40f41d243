"""Opening media files, and nothing that they might point to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from otio_filmgpt.errors import MediaError

# FFmpeg picks a reader by content, and its playlist readers open other files and URLs.
_SAFE_OPTIONS = {
    "format_whitelist": "mov,mxf,matroska,mpegts,mpeg,avi,asf,flv,dv,ogg,wav,w64,aiff,flac,mp3,aac,caf",
    "protocol_whitelist": "file",
}


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open a file for reading. Any fault in FFmpeg, now or inside the block, becomes a `MediaError`."""
    try:
        with av.open(f"file:{path}", container_options=_SAFE_OPTIONS, metadata_errors="replace") as container:
            yield container
    except (av.FFmpegError, OSError) as error:
        raise MediaError(f"cannot be read ({error.strerror})") from error


def picture_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if Disposition.attached_pic not in stream.disposition:
            if stream.codec_context is None:
                raise MediaError("its picture is in a format that FFmpeg cannot decode")
            return stream
    raise MediaError("has no picture")
