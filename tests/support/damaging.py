"""Damage that leaves a picture's packet well formed, so that only decoding can find it."""

import os
import random

import av

from benchmarks.campaign_oracle import decoded
from otio_filmgpt.core.errors import MediaError
from otio_filmgpt.media.probe import probe


def places(path):
    """The byte at which each frame starts, and its size."""
    with av.open(str(path)) as container:
        packets = sorted((each.pts, each.pos, each.size) for each in container.demux(video=0) if each.size)
    return [packet[1:] for packet in packets]


def with_noise(data, place, rng):
    at = place[0] + rng.randrange(place[1] // 2, place[1] * 3 // 4)
    return data[:at] + rng.randbytes(4) + data[at + 4 :]


def spoil(path, frame):
    """In place, so that plain PyAV complains of this frame alone and probing does not. The date is kept."""
    data, place, before, rng = path.read_bytes(), places(path)[frame], path.stat(), random.Random(0)
    for _ in range(300):
        path.write_bytes(with_noise(data, place, rng))
        try:
            if probe(path).damaged:
                continue
        except MediaError:
            continue
        if len(decoded(path).faults_s) == 1:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            return path
    raise AssertionError(f"no noise in frame {frame} was noticed")
