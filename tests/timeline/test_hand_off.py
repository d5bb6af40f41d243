"""Other people's EDLs and XML with their oddities, and ours in other people's editors."""

from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import aaf2
import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt.core.edit import Clip, Edit
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.time import Range
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.relink import relink
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.write import write_timeline
from tests.support.footage import NTSC
from tests.support.timelines import Quiet, clip, dissolve, gap, info_of, played, shown, span, timeline, track

PLAIN = "001 A001 V C 01:00:00:00 01:00:02:00 10:00:00:00 10:00:02:00\n"
LAST = "003 A003 V C 03:00:00:00 03:00:01:00 10:00:04:00 10:00:05:00\n"


def read(folder, text, name="in.edl"):
    (path := folder / name).write_text(text, "utf-8")
    return read_timeline(path, Fraction(24), reporter := Quiet()), reporter.said


def written(made, path):
    write_timeline(made, path, reporter := Quiet())
    return reporter.said


def lines(path):
    return [" ".join(line.split()) for line in path.read_text("utf-8").splitlines()]


def take(path, size_px=(64, 36), rate=25, timecode=None):
    frames = [np.full((*size_px[::-1], 3), 90, np.uint8)] * 120
    return info_of(write_video(path, frames, Fraction(rate), tags={"timecode": timecode} if timecode else {}))


def in_a_row(*shots):
    rate = shots[0][0].rate
    clips = (
        Clip(Recording(info), Range(start / rate, (start + 30) / rate), 30 * number / rate)
        for number, (info, start) in enumerate(shots)
    )
    return to_otio(Edit(rate, tuple(clips), drop_frame=shots[0][0].drop_frame), "cut")


@pytest.mark.parametrize(
    ("event", "frames", "warning"),
    [
        ("A C 00:00:00:00 00:00:00:00 10:00:02:00 10:00:04:00", [48], "lasts 0 frames and the record 48"),
        ("V C 11:00:00:00 11:00:01:01 10:00:02:00 10:00:02:13", [13], "lasts 25 frames and the record 13"),
        ("V C 11:00:00:47 11:00:01:47 10:00:02:00 10:00:03:00", [24], "no timecode 11:00:00:47"),
        ("V C 11:00:00:00 11:00:02:00 10:00:01:00 10:00:03:00", [48], "goes on another track"),
        ("V C 11:00:00:00 11:00:01:00 10:00:03:00 10:00:02:00", [], "ends before it starts"),
        ("V C 11:00:00:00 10:00:02:00 10:00:03:00", [], "not an event with four timecodes"),
    ],
)
def test_one_odd_event_is_named_and_the_rest_is_read(tmp_path, event, frames, warning):
    made, said = read(tmp_path, f"{PLAIN}002 ODD {event}\n* FROM CLIP NAME: odd\n{LAST}")
    lengths = {each.name: each.duration().value for each in made.find_clips()}
    assert lengths == {"A001": 48, "A003": 24} | dict(zip(["odd"], frames, strict=False))
    assert shown(made, tmp_path, 24)[-1] == ("A003", 96, 24, 3 * 86_400)
    assert said.startswith("in.edl, line 2: ") and warning in said


def test_events_that_all_fit_another_rate_are_not_merely_odd(tmp_path):
    events = (f"00{n} AX V C 00:00:00:20 00:00:01:05 00:00:0{n}:00 00:00:0{n}:10\n" for n in (1, 2))
    with pytest.raises(FilmGPTError, match="own rate"):
        read(tmp_path, "".join(events) + LAST)


FULL = """TITLE: Reel one
001 A001 V C 01:00:00:00 01:00:02:00 10:00:00:00 10:00:02:00
001 A001 AA C 01:00:00:00 01:00:02:00 10:00:00:00 10:00:02:00
001 A001 NONE C 01:00:00:00 01:00:02:00 10:00:00:00 10:00:02:00
AUD 3 4
* FROM CLIP NAME: day one.mov
* LOC: 10:00:01:02 GREEN fix the sky
* LOC: 10:00:02:12 RED music in
002 A002 V C 02:00:00:00 02:00:01:00 10:00:03:00 10:00:04:00
M2 A002 047.6 02:00:00:00
003 A003 V C 03:00:00:00 03:00:00:01 10:00:04:00 10:00:05:00
* FREEZE FRAME
"""


@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_later_channels_locators_and_a_speed_events_out_point_go_there_and_back(tmp_path, space):
    first, said = read(tmp_path, FULL.replace(" ", space))
    written(first, path := tmp_path / "out.edl")
    for made in (first, read_timeline(path, None)):
        assert [(each.name, each[0].name) for each in made.tracks] == [
            (name, "day one.mov") for name in ("V", "A1", "A2", "A3", "A4")
        ]
        markers = [*(each for item in made.find_clips() for each in item.markers), *made.tracks.markers]
        assert [(each.name, each.color, each.marked_range.start_time.value) for each in markers] == [
            ("fix the sky", "GREEN", 86_426),
            ("music in", "RED", 60),
        ]
    assert not said
    assert "002 A002 V C 02:00:00:00 02:00:01:00 10:00:03:00 10:00:04:00" in lines(path)


def test_a_generator_of_premieres_stays_when_shots_are_added(rushes, tmp_path, filmgpt):
    film, video = (f"<rate><timebase>{fps}</timebase><ntsc>TRUE</ntsc></rate>" for fps in (24, 30))
    clock = f"<timecode>{video}<string>00;00;00;00</string><displayformat>DF</displayformat></timecode>"
    file = f'<file id="f"><name>Black Video</name><mediaSource>Slug</mediaSource>{video}{clock}</file>'
    times = "<start>0</start><end>48</end><in>86313</in><out>86361</out>"
    tracks = f"<video><track><clipitem><name>Black Video</name>{film}{times}{file}</clipitem></track></video>"
    read(
        tmp_path, f"<xmeml><sequence><name>s</name>{film}<media>{tracks}</media></sequence></xmeml>", "in.xml"
    )
    filmgpt("assemble", rushes, "--after", tmp_path / "in.xml", "--shots", 1, "-o", tmp_path / "out.xml")
    black, shot = read_timeline(tmp_path / "out.xml", None).video_tracks()[0]
    assert (black.media_reference.generator_kind, round(black.duration().value)) == ("Slug", 48)
    assert shot.name.startswith("take_")


def test_different_files_get_different_reels(tmp_path):
    names = ["DJI_20250301_0001.MP4", "DJI_20250301_0002.MP4", "a/C1.MP4", "b/c1.MP4", "海.mov", "山.mov"]
    names += ["DJI20001.mov", "own.mov"]
    made = timeline(track(*(clip("", 0, 10, f"/card/{name}") for name in [*names, names[0]])))
    written(made, path := tmp_path / "cut.edl")
    *reels, again = [line.split()[1].upper() for line in lines(path) if line[:1].isdigit()]
    assert len(set(reels)) == len(names) and max(map(len, reels)) <= 8
    assert (again, reels[-2:]) == (reels[0], ["DJI20001", "OWN"])


@pytest.mark.parametrize(("rate", "timecode"), [(25, "23:59:58:00"), (NTSC, "23:59:58;10")])
@pytest.mark.parametrize("suffix", [".edl", ".xml", ".aaf"])
def test_a_take_and_a_timeline_that_run_through_midnight(tmp_path, suffix, rate, timecode):
    info = take(tmp_path / "late.mov", rate=rate, timecode=timecode)
    made = in_a_row((info, 0), (info, 35), (info, 80))
    made.global_start_time = otio.opentime.RationalTime(info.timecode_frame + 10, float(rate))
    written(made, path := tmp_path / f"cut{suffix}")
    assert [shot[3] for shot in played(path)] == [0, 35, 80]
    stock = otio.adapters.read_from_file(str(path), **({"rate": float(rate)} if suffix == ".edl" else {}))
    assert [round(each.duration().value) for each in stock.video_tracks()[0]] == [30] * 3
    moved, reporter = read_timeline(path, None), Quiet()
    relink(moved, [info.path.rename(tmp_path / "late.mp4")], reporter)
    starts = [each.source_range.start_time.value - info.timecode_frame for each in moved.find_clips()]
    assert (starts, reporter.said) == (pytest.approx([0, 35, 80]), "")


def test_each_aaf_sequence_has_its_length_and_each_file_is_described_once(tmp_path):
    shots = [clip("a", 10 + number, 20, "/card/a.mov", span(0, 100)) for number in range(5)]
    made = timeline(track(gap(5), shots[0], dissolve(4, 4), *shots[1:4]), track(shots[4], kind="Audio"))
    written(made, path := tmp_path / "cut.aaf")
    with aaf2.open(str(path)) as file:
        (top,) = file.content.toplevel()
        assert [slot.segment.length for slot in top.slots] == [85, 20, 85]
        assert len(list(file.content.sourcemobs())) == 3  # its tape, its picture and its sound


def test_only_xml_for_premiere_scales_and_turns_takes(tmp_path):
    big, small = take(tmp_path / "big.mov", (128, 72)), take(tmp_path / "small.mov")
    upright = replace(take(tmp_path / "phone.mov", (128, 72)), rotation_deg=270)
    made = in_a_row((big, 0), (big, 40), (small, 0), (upright, 0))

    def motions(path):
        return [
            {each.findtext("parameterid"): float(each.findtext("value")) for each in item.iter("parameter")}
            for item in ElementTree.parse(path).iter("clipitem")
        ]

    assert ".premiere.xml" in written(made, plain := tmp_path / "cut.xml")
    assert motions(plain) == [{}] * 4
    path = tmp_path / "cut.premiere.xml"
    assert not written(made, path)
    assert motions(path) == [{}, {}, {"scale": 200, "rotation": 0}, {"scale": 56.25, "rotation": 90}]
    written(read_timeline(path, None), again := tmp_path / "again.premiere.xml")
    assert motions(again) == motions(path)
    written(in_a_row((upright, 0)), path)
    sizes = [
        (each.findtext("width"), each.findtext("height"))
        for each in ElementTree.parse(path).iter("samplecharacteristics")
    ]
    assert (sizes, motions(path)) == ([("72", "128"), ("128", "72")], [{"scale": 100, "rotation": 90}])


def test_sound_events_of_an_edl_are_written_back_on_their_channels(tmp_path):
    events = [("PIC", "V", 1), ("BOOM", "A", 5), ("LAV", "A2", 7)]
    lines = (
        f"00{n} {reel} {code} C 0{hour}:00:00:00 0{hour}:00:02:00 01:00:00:00 01:00:02:00\n"
        for n, (reel, code, hour) in enumerate(events, 1)
    )
    made, _ = read(tmp_path, "".join(lines))
    said = written(made, path := tmp_path / "again.edl")
    assert "sound" not in said
    found = [line.split() for line in path.read_text().splitlines() if line[:1].isdigit()]
    assert [(reel, code, int(start[:2])) for _, reel, code, _, start, *_ in found] == events


def test_a_job_does_not_repeat_what_the_last_one_said_of_the_timeline(rushes, tmp_path, filmgpt):
    first = tmp_path / "a.otio"
    assert "left out" in filmgpt("trim", rushes / "take_0.mp4", "-o", first).stdout
    assert "left out" not in filmgpt("suggest", first, rushes, "--count", 1, "-o", tmp_path / "b.otio").stdout
