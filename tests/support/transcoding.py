"""A take again, in another codec or with other keyframes."""

from itertools import islice

import av


def transcode(source, path, encoder, options=None, *, pixels="yuv420p", size_px=None, frames=None, tags=None):
    """Sound is copied."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        new.metadata.update(tags or {})
        own = old.streams.video[0]
        video = new.add_stream(encoder, own.base_rate, dict(options or {}))
        video.width, video.height = size_px or (own.width, own.height)
        video.pix_fmt, video.thread_count = pixels, 1
        sounds = {sound.index: new.add_stream_from_template(sound) for sound in old.streams.audio}
        for number, frame in enumerate(islice(old.decode(own), frames)):
            frame = frame.reformat(video.width, video.height, pixels)
            frame.pts, frame.time_base, frame.pict_type = number, 1 / own.base_rate, 0
            new.mux(video.encode(frame))
        new.mux(video.encode())
        with av.open(str(source)) as again:
            for packet in again.demux(list(again.streams.audio)) if sounds else ():
                if packet.dts is not None:
                    packet.stream = sounds[packet.stream.index]
                    new.mux(packet)
    return path
