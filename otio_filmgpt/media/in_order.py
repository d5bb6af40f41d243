"""Every picture of a stream in turn, each with a timestamp that can be trusted."""

import math
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice, pairwise

import av

from otio_filmgpt.core.errors import MediaError, PictureError, damaged_near
from otio_filmgpt.core.recording import MediaInfo
from otio_filmgpt.media.damage import keeps_time, time_of
from otio_filmgpt.media.decoder import PictureDecoder
from otio_filmgpt.media.probe import numbering

_SAMPLE_PACKETS = 64
_JITTER_S = 1  # a camera's clock may step back this far


def pictures_in_order(
    decoder: PictureDecoder, packets: Iterator[av.Packet], stream: av.VideoStream, info: MediaInfo
) -> Iterator[av.VideoFrame]:
    """With `pts` set. A picture that is damaged, far out of place or missing at the end is an error.
    Those in `info.damaged` are passed over.

    AVI, program streams and some MXF do not say when a reordered picture of H.264 or HEVC plays. FFmpeg
    guesses the time of the packet that pushed it out, which is frames late, so those are counted instead.
    """
    tick_s, head = stream.time_base or Fraction(1), list(islice(packets, _SAMPLE_PACKETS))
    frame_ticks, time = 1 / (info.rate * tick_s), info.start_s / tick_s
    is_program_stream = stream.container.format.name == "mpeg"
    reorders = info.codec in ("h264", "hevc") and stream.codec_context.has_b_frames
    counts = reorders and (is_program_stream or not _show_reordering(head))
    # Gaps between packets are kept, unless their times are guesses or each may be one field.
    keeps_gaps = counts and not (is_program_stream or info.interlaced)
    sent: deque[int] = deque()  # decoding times, from that of the last picture on
    latest, number_of, passes_over = time, numbering(info, stream), info.damaged and keeps_time(stream)

    def decoded() -> Iterator[av.VideoFrame]:
        nonlocal latest
        is_lost = False
        for packet in chain(head, packets):
            if passes_over and (at := time_of(packet)) < math.inf:  # a second field goes with its first
                is_lost = info.is_damaged(number_of(int(at)))
            if is_lost:
                yield from decoder.drain() if packet.is_keyframe else ()
                continue
            if not packet.is_discard:
                latest = max(latest, Fraction(packet.pts or 0))
                if keeps_gaps and packet.dts is not None:
                    sent.append(packet.dts)
            yield from decoder.decode(packet)
        yield from decoder.drain()

    for number, frame in enumerate(decoded()):
        before, stamp = time, frame.pts if reorders else frame.best_effort_timestamp
        if stamp is not None and not counts:
            time = Fraction(stamp)
        elif number:
            time += sent[1] - sent.popleft() if len(sent) > 1 else frame_ticks
        if frame.is_corrupt:
            raise PictureError(float(time * tick_s - info.start_s))
        if (before - time) * tick_s > _JITTER_S:
            raise MediaError(damaged_near(float(time * tick_s - info.start_s)))
        frame.pts = round(time)
        yield frame
    if reorders and not counts and latest - time > 1.5 * frame_ticks:
        raise PictureError(float(latest * tick_s - info.start_s))


def _show_reordering(packets: list[av.Packet]) -> bool:
    return any(after < before for before, after in pairwise(p.pts for p in packets if p.pts is not None))
