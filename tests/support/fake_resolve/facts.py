"""What Resolve reads from a file as it imports it. As a program, for Pythons that have no PyAV."""

import json
import sys

import av


def facts(path):
    with av.open(str(path)) as container:
        found = {"streams": [stream.codec_context.channels for stream in container.streams.audio]}
        if not container.streams.video:
            return dict(found, seconds=container.duration / av.time_base)
        video = container.streams.video[0]
        timecode = video.metadata.get("timecode", "00:00:00:00")
        return dict(found, fps=round(float(video.base_rate), 3), frames=video.frames, timecode=timecode)


if __name__ == "__main__":
    print(json.dumps(facts(sys.argv[1])))
