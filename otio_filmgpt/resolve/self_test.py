"""The Self-test entry: known frames at mixed rates, placed in the open project and exported again."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import opentimelineio as otio
from numpy.typing import NDArray

from otio_filmgpt.core.edit import Clip, Edit, Marker, with_camera_sound
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.files import atomic, cache_folder
from otio_filmgpt.core.rates import NTSC, exact_rate
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.time import Range
from otio_filmgpt.footage.probing import media_info
from otio_filmgpt.resolve.channel import Call, ResolveReporter
from otio_filmgpt.resolve.layout import WITHIN_A_FRAME
from otio_filmgpt.resolve.plan import deliver
from otio_filmgpt.resolve.pool import Pool
from otio_filmgpt.resolve.saving import save
from otio_filmgpt.timeline.clock import has_drop_frame, seconds
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.urls import url_of

# Each file's rate and timecode, and the frame that its shot starts on. The drop-frame ones cross a minute.
_FILES = {
    "counter_23.976.mov": (24 * NTSC, "00:00:00:00", 7),
    "counter_25.mov": (Fraction(25), "10:20:30:12", 0),
    "counter_29.97DF.mov": (30 * NTSC, "04:18:59;25", 13),
    "counter_59.94DF.mov": (60 * NTSC, "13:00:59;50", 31),
}
_FILE_S, _SHOT_S, _SOUND_HZ = 2, Fraction(11, 10), 48_000
# Three cells by five, a row to each octal digit.
_DIGITS = (0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717)
_CELL_PX = 16


def self_test(call: Call, work: Path, saved: Path, reporter: ResolveReporter) -> str:
    reporter.status("Drawing test clips")
    paths = [cache_folder().absolute() / "resolve-self-test" / name for name in _FILES]
    for path in paths:
        if not path.exists():
            _write_counter(path, *_FILES[path.name][:2])
    pool, names = Pool(call), []
    for rate in dict.fromkeys([exact_rate(call("project_rate")), 30 * NTSC]):
        timeline = to_otio(_counters(paths, rate), "FilmGPT Self-test")
        reporter.status("Making a test timeline")
        made = deliver(timeline, call, pool, reporter, file=save(timeline, saved, call, pool, reporter))
        if made.doubts:
            raise FilmGPTError(
                f"The self-test failed. The fuchsia markers of {made.name} say what is in doubt."
            )
        names.append(made.name)
        call("export", path=str(work / "test.otio"))
        _compare(read_timeline(work / "test.otio", rate), made.name, rate)
    return (
        f"The self-test passed: every clip reads back and exports on the right frames.\n"
        f"To see for yourself, step through the markers of {' and '.join(names)}. "
        "Each names the number that its frame should show. The timelines and their clips can then be deleted."
    )


def _counters(paths: list[Path], rate: Fraction) -> Edit:
    """A shot of each file, under a marker that names its first frame."""
    clips, length_s = [], round(_SHOT_S * rate) / rate
    for number, info in enumerate(map(media_info, paths)):
        start_s = (first := _FILES[info.path.name][2]) / info.rate
        marker = Marker(f"The picture should read {first:03}", Range(start_s, start_s), "RED")
        clips.append(
            Clip(Recording(info), Range(start_s, start_s + length_s), number * length_s, markers=(marker,))
        )
    return with_camera_sound(Edit(rate, tuple(clips), drop_frame=has_drop_frame(rate)))


def _compare(exported: otio.schema.Timeline, name: str, rate: Fraction) -> None:
    """Check Resolve's export too, since Continue Timeline relies on it. It rounds to timeline frames."""
    clips = list(exported.video_tracks()[0].find_clips())
    if (files := [Path(url_of(clip)).name for clip in clips]) != list(_FILES):
        raise FilmGPTError(f"The self-test failed. The export of {name} holds {files}, not {list(_FILES)}.")
    for clip, (file, (file_rate, _, first)) in zip(clips, _FILES.items(), strict=True):
        start_s = seconds(clip.source_range.start_time) - seconds(clip.available_range().start_time)
        if abs(start_s - first / file_rate) * rate > WITHIN_A_FRAME:
            raise FilmGPTError(
                f"The self-test failed. The export of {name} starts {file} "
                f"on frame {float(start_s * file_rate):.1f}, not {first}."
            )


def _write_counter(path: Path, rate: Fraction, timecode: str) -> None:
    """ProRes and PCM, since the free edition on Linux decodes neither H.264 nor AAC."""
    with atomic(path) as draft, av.open(f"file:{draft}", "w") as container:
        container.metadata["timecode"] = timecode
        video = container.add_stream("prores", rate)
        assert isinstance(video, av.VideoStream)
        video.pix_fmt, (video.height, video.width) = "yuv422p10le", _counter(0).shape
        sound = container.add_stream("pcm_s16le", _SOUND_HZ, layout="stereo")
        frames = round(_FILE_S * rate)
        for number in range(frames):
            picture = av.VideoFrame.from_ndarray(_counter(number), "gray")
            picture.pts = number
            container.mux(video.encode(picture))
        silence = np.zeros((1, 2 * round(frames / rate * _SOUND_HZ)), np.int16)  # channels interleaved
        block = av.AudioFrame.from_ndarray(silence, "s16", "stereo")
        block.sample_rate, block.pts = _SOUND_HZ, 0
        container.mux([*video.encode(), *sound.encode(block), *sound.encode()])


def _counter(number: int) -> NDArray[np.uint8]:
    cells = np.zeros((9, 16), np.uint8)
    for place, digit in enumerate(f"{number:03}"):
        bits = (_DIGITS[int(digit)] >> np.arange(14, -1, -1)) & 1
        cells[2:7, 2 + 4 * place : 5 + 4 * place] = 255 * bits.reshape(5, 3)
    return cells.repeat(_CELL_PX, 0).repeat(_CELL_PX, 1)
