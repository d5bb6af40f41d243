"""The time of day at which each file starts: by timecode, in a track or in its sound, or by a BWF's count."""

from collections.abc import Iterable
from fractions import Fraction

from otio_filmgpt.core.rates import NTSC
from otio_filmgpt.core.recording import File, MediaInfo, Stamp


def spelled_starts_s(files: Iterable[File]) -> tuple[dict[File, Fraction], Fraction]:
    """The time that each stamp spells, so that cameras at any rate agree, and how long its seconds last.

    At 23.976 and at 29.97 non-drop, a second of timecode lasts 1.001 s. Recorders then count to match.
    """
    stamps = {file: _stamp(file) for file in files}
    is_slow = {stamp.is_slow for stamp in stamps.values() if stamp} == {True}
    second_s, spelled_s = 1 / NTSC if is_slow else Fraction(1), {}
    for file, stamp in stamps.items():
        if stamp:
            spelled_s[file] = stamp.spelled_s
        elif not isinstance(file, MediaInfo) and file.time_reference_s:
            spelled_s[file] = file.time_reference_s / second_s % Stamp.DAY_S
    return spelled_s, second_s


def _stamp(file: File) -> Stamp | None:
    """A crew feeds timecode into the sound just where the file's own is of no use."""
    if file.ltc:
        return file.ltc.stamp
    if not isinstance(file, MediaInfo) or not file.timecode:
        return None
    if (
        file.drop_frame
    ):  # which keeps to the time of day. All other timecode counts whole frames to its second
        return Stamp(file.timecode_frame / file.rate, False)
    nominal = max(1, round(file.rate))
    return Stamp(Fraction(file.timecode_frame, nominal), file.rate == nominal * NTSC)
