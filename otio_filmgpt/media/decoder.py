"""FFmpeg's picture decoders, set up so that none of the damage that they notice goes unreported.

With a thread for each frame, H.264 may hand a picture over before it is marked as damaged, and PyAV drops an
error that comes while a decoder is drained. HEVC and JPEG mark nothing, and raise an error only if told to.
"""

import os
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

import av

from otio_filmgpt.core.errors import PictureError
from otio_filmgpt.media.container import open_media, packets_of, picture_stream
from otio_filmgpt.media.packets import REORDER_PACKETS

QUIET_CODECS = ("hevc", "mjpeg")
_FRAME_THREADED = ("h264", "hevc")  # cameras give these too few slices to share out
_MAX_THREADS = 12
_HABIT_GROUPS, _LEAST_GROUP_PACKETS = 3, 10


class PictureDecoder:
    def __init__(self, stream: av.VideoStream, *, rough: bool, strict: bool, counted: bool) -> None:
        """`rough` leaves out deblocking, and `strict` makes an error of every complaint.

        `counted` says that the caller will notice a missing picture, which a dropped error leaves.
        """
        self._codec = codec = stream.codec_context
        self._start = stream.start_time or 0
        self._last: av.Packet | None = None
        codec.options.update({"skip_loop_filter": "all"} if rough else {})
        codec.options.update({"err_detect": "explode"} if strict else {})
        self._threads = 0
        name = codec.codec.canonical_name
        codec.thread_type = "AUTO" if counted and (codec.codec.intra_only or name == "vp9") else "SLICE"
        if name == "mpeg2video" or (name == "vp9" and not counted):  # their threads for slices lose errors
            codec.thread_count = 1
        if name in _FRAME_THREADED:
            room = max(1, REORDER_PACKETS - codec.reorder_depth)
            codec.thread_type = "FRAME"
            codec.thread_count = self._threads = min((os.cpu_count() or 1) + 1, _MAX_THREADS, room)
            if name == "h264" and codec.has_b_frames and not codec.is_hwaccel:
                # Each picture is then held back until its own thread has finished.
                codec.reorder_depth = min(codec.reorder_depth + self._threads, REORDER_PACKETS)

    def decode(self, packet: av.Packet, *, only_if_referenced: bool = False) -> list[av.VideoFrame]:
        self._last, self._codec.skip_frame = packet, "NONREF" if only_if_referenced else "DEFAULT"
        return self._frames(packet)

    def drain(self) -> Iterator[av.VideoFrame]:
        """The pictures that it still holds. It can then start again from a keyframe."""
        if self._last is None:
            return
        self._codec.skip_frame = "ALL"
        for _ in range(self._threads):  # a packet that is passed over makes each thread finish and report
            yield from self._frames(self._last)
        yield from self._frames(None)
        self._codec.flush_buffers()
        self._last = None

    def _frames(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self._codec.decode(packet)
        except av.FFmpegError as error:
            assert self._last is not None
            time_s = float(
                max(0, (self._last.pts or self._last.dts or 0) - self._start) * (self._last.time_base or 0)
            )
            raise PictureError(time_s) from error


def from_first_keyframe(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """For strict decoding, since a recording may open with pictures that lack what they refer to."""
    return dropwhile(lambda packet: not packet.is_keyframe, packets)


def always_complains(path: Path) -> bool:
    """Whether strict decoding fails at the same place in each of the first three groups of pictures.

    That is how the camera writes its files, and is not damage.
    """
    with open_media(path) as container:
        stream = picture_stream(container)
        codec = stream.codec_context
        codec.options["err_detect"], codec.thread_count = "explode", 1
        groups: list[list[bool]] = []  # for each packet, whether it failed
        for packet in from_first_keyframe(p for p in packets_of(container, [stream]) if p.size):
            if not groups or (packet.is_keyframe and len(groups[-1]) >= _LEAST_GROUP_PACKETS):
                if len(groups) == _HABIT_GROUPS or (groups and not any(groups[-1])):
                    break
                groups.append([])
                codec.flush_buffers()  # a picture that waits after one error would hide the next
            try:
                codec.decode(packet)
                groups[-1].append(False)
            except av.FFmpegError:
                groups[-1].append(True)
        return not groups or (len(groups) == _HABIT_GROUPS and any(map(all, zip(*groups, strict=False))))
