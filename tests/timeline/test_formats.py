"""Each format, written and read back, on real files with timecode."""

import re
import shutil
import zipfile
from fractions import Fraction
from itertools import product
from xml.etree import ElementTree

import aaf2
import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt.core.edit import Clip, Edit, Why, with_camera_sound
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.recording import Recording
from otio_filmgpt.core.time import Range
from otio_filmgpt.media.encode import write_video
from otio_filmgpt.timeline.from_otio import uses, view
from otio_filmgpt.timeline.rate import timeline_rate
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.to_otio import to_otio
from otio_filmgpt.timeline.write import check_output, write_timeline
from tests.support.footage import NTSC, NTSC_FILM
from tests.support.timelines import (
    Quiet,
    clip,
    dissolve,
    gap,
    info_of,
    played,
    saved,
    shown,
    span,
    timeline,
    track,
)

TAKES = {  # rate, timecode, sound channels
    "film é #1 & 50%.mov": (NTSC_FILM, "01:00:00:00", 2),
    "pal.mov": (25, "10:00:59:20", 1),
    "drop.mov": (NTSC, "04:18:59;10", 2),
    "nondrop.mov": (NTSC, "04:18:59:10", 0),
    "fifty.mov": (50, "14:30:00:41", 2),
    "fast_drop.mov": (2 * NTSC, "00:15:59;28", 1),
    "webcam.mov": (15, None, 0),
}
FILM, PAL, DROP, NONDROP, FIFTY, FAST_DROP, WEBCAM = TAKES
EDITS = {
    "23.976": (NTSC_FILM, [FILM]),
    "25": (Fraction(25), [PAL]),
    "29.97 DF": (NTSC, [DROP, NONDROP]),
    "29.97 NDF": (NTSC, [NONDROP]),
    "50": (Fraction(50), [FIFTY]),
    "59.94 DF": (2 * NTSC, [FAST_DROP]),
    "mixed at 25": (Fraction(25), list(TAKES)),
    "mixed at 29.97": (NTSC, list(TAKES)),
}


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    for name, (rate, timecode, channels) in TAKES.items():
        frames = [np.full((36, 64, 3), 90, np.uint8)] * round(4 * rate)
        sound = np.zeros((channels, 64_000), np.float32) if channels else None
        tags = {"timecode": timecode} if timecode else {}
        write_video(folder / name, frames, Fraction(rate), sound=sound, tags=tags)
    return folder


def edit_of(media, rate, names):
    """Two shots of each take with a gap among them, and what `played` should make of it."""
    clips, expected, at = [], [], 0
    for number, (name, (start, frames)) in enumerate(product(names, ((7, 31), (33, 20)))):
        at += 5 * (number == 1)
        info = info_of(media / name)
        clips.append(
            Clip(
                Recording(info),
                Range(start / info.rate, start / info.rate + frames / rate),
                at / rate,
                why=Why(),
            )
        )
        expected.append((name, at / rate, frames / rate, start))
        at += frames
    drop_frame = any(clip.recording.file.drop_frame and clip.recording.file.rate == rate for clip in clips)
    return to_otio(with_camera_sound(Edit(rate, tuple(clips), drop_frame=drop_frame)), "cut"), expected


def written(made, path):
    write_timeline(made, path, reporter := Quiet())
    return reporter.said


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("suffix", [".otio", ".otioz", ".edl", ".xml", ".aaf"])
def test_every_frame_comes_back(media, tmp_path, suffix, edit):
    rate, names = EDITS[edit]
    made, expected = edit_of(media, rate, names)
    said = written(made, path := tmp_path / f"cut{suffix}")
    back = read_timeline(path, None)
    assert timeline_rate(back) == rate
    assert back.global_start_time.value == made.global_start_time.value
    if suffix == ".aaf" and "mixed" in edit:  # it cannot start between two of the timeline's frames
        assert "in points between" in said
        for got, wanted in zip(played(path), expected, strict=True):
            assert got[:3] == wanted[:3]
            assert 0 <= got[3] - wanted[3] <= max(0, np.ceil(TAKES[got[0]][0] / rate - 1))
    else:
        assert played(path) == expected
    heard = {(use.path.name, use.record_s) for each in back.audio_tracks() for use in uses(each, tmp_path)}
    assert heard == {(name, at_s) for name, at_s, _, _ in expected if TAKES[name][2]}


@pytest.mark.parametrize("edit", ["23.976", "25", "29.97 DF", "29.97 NDF"])
@pytest.mark.parametrize("suffix", [".edl", ".xml", ".aaf"])
def test_the_stock_adapters_read_the_same_ranges(media, tmp_path, suffix, edit):
    rate, names = EDITS[edit]
    made, _ = edit_of(media, rate, names)
    written(made, path := tmp_path / f"cut{suffix}")
    back = otio.adapters.read_from_file(str(path), **({"rate": float(rate)} if suffix == ".edl" else {}))
    ranges = [
        [(round(c.source_range.start_time.value, 3), round(c.duration().value, 3)) for c in clips]
        for clips in (each.video_tracks()[0].find_clips() for each in (back, made))
    ]
    assert ranges[0] == ranges[1]


def test_an_edl_labels_each_source_as_its_camera_did(media, tmp_path):
    written(edit_of(media, NTSC, [DROP, NONDROP, PAL])[0], path := tmp_path / "cut.edl")
    lines = [" ".join(line.split()) for line in path.read_text("utf-8").splitlines()]
    assert [line for line in lines if re.match(r"\d|FCM", line)] == [
        "FCM: DROP FRAME",
        "001 drop AA/V C 04:18:59;17 04:19:00;20 01:00:00;00 01:00:01;01",
        "002 drop AA/V C 04:19:00;15 04:19:01;05 01:00:01;06 01:00:01;26",
        "FCM: NON-DROP FRAME",
        "003 nondrop V C 04:18:59:17 04:19:00:18 01:00:01;26 01:00:02;27",
        "004 nondrop V C 04:19:00:13 04:19:01:03 01:00:02;27 01:00:03;17",
        "005 pal B C 10:01:00:03 10:01:01:04 01:00:03;17 01:00:04;18",
        "006 pal B C 10:01:01:04 10:01:01:24 01:00:04;18 01:00:05;08",
    ]


def test_xml_states_its_format_rates_timecode_and_links(media, tmp_path):
    written(edit_of(media, NTSC, [DROP, FILM])[0], path := tmp_path / "cut.xml")
    sequence = ElementTree.parse(path).find(".//sequence")

    def texts(element, *paths):
        return [element.findtext(each) for each in paths]

    shape = sequence.find("media/video/format/samplecharacteristics")
    assert texts(shape, "width", "height", "rate/timebase", "rate/ntsc") == ["64", "36", "30", "TRUE"]
    assert texts(sequence, "timecode/string", "timecode/displayformat") == ["01:00:00;00", "DF"]
    first, _, third, _ = sequence.findall("media/video/track/clipitem")
    assert texts(first, "start", "in", "file/timecode/string") == ["0", "7", "04:18:59;10"]
    assert texts(third, "file/rate/timebase", "file/rate/ntsc", "file/timecode/string") == [
        "24",
        "TRUE",
        "01:00:00:00",
    ]
    assert third.findtext("file/pathurl").endswith("/film%20%C3%A9%20%231%20%26%2050%25.mov")
    items = {item.get("id"): item for item in sequence.iter("clipitem")}
    linked = [items[link.text] for link in first.iterfind("link/linkclipref")]
    assert [texts(item, "start", "sourcetrack/trackindex") for item in linked] == [
        ["0", None],
        ["0", "1"],
        ["0", "2"],
    ]


@pytest.mark.parametrize(
    ("names", "tracks"), [([PAL], ["Mono"]), ([PAL, FILM], ["Stereo", "Stereo", "Mono"])]
)
def test_xml_never_points_at_a_second_channel_of_a_mono_file(media, tmp_path, names, tracks):
    written(edit_of(media, Fraction(25), names)[0], path := tmp_path / "cut.xml")
    sound = ElementTree.parse(path).find(".//sequence/media/audio")
    assert [each.get("premiereTrackType") for each in sound.iter("track")] == tracks
    mono = [item for item in sound.iter("clipitem") if item.findtext("name") == PAL]
    assert [(i.get("premiereChannelType"), i.findtext("sourcetrack/trackindex")) for i in mono] == [
        ("mono", "1")
    ] * 2


@pytest.mark.parametrize(
    ("edit", "fps", "drop"), [("23.976", 24, False), ("29.97 DF", 30, True), ("50", 50, False)]
)
def test_aaf_has_true_timecode_tracks_and_one_master_clip_a_file(media, tmp_path, edit, fps, drop):
    rate, names = EDITS[edit]
    made, _ = edit_of(media, rate, names[:1])
    written(made, path := tmp_path / "cut.aaf")
    with aaf2.open(str(path)) as file:
        assert len(list(file.content.mastermobs())) == 1
        clocks = {
            type(mob).__name__: (Fraction(slot.edit_rate), clock.start, clock.fps, clock.drop)
            for mob in file.content.mobs
            for slot in mob.slots
            if isinstance(clock := slot.segment, aaf2.components.Timecode)
        }
    assert clocks == {
        "CompositionMob": (rate, made.global_start_time.value, fps, drop),
        "SourceMob": (rate, info_of(media / names[0]).timecode_frame, fps, drop),
    }


def test_a_flat_30_with_drop_frame_timecode_is_exported_at_29_97(tmp_path):
    frames = [np.zeros((36, 64, 3), np.uint8)] * 90
    write_video(tmp_path / "phone.mov", frames, Fraction(30), tags={"timecode": "09:00:00;00"})
    rate = info_of(tmp_path / "phone.mov").rate
    written(edit_of(tmp_path, rate, ["phone.mov"])[0], path := tmp_path / "cut.xml")
    root = ElementTree.parse(path)
    assert {each.text for each in root.iter("ntsc")} == {"TRUE"}
    assert {each.text for each in root.iter("displayformat")} == {"DF"}


@pytest.mark.parametrize("suffix", [".edl", ".xml", ".aaf"])
def test_someone_elses_nested_and_stacked_timeline_shows_the_same(media, tmp_path, suffix):
    pal = media / PAL  # ranges count from 0, though the file has timecode
    nested = otio.schema.Stack("", [track(clip("b", 0, 10, pal), clip("c", 50, 20, pal))], span(4, 16))
    made = timeline(
        track(clip("a", 20, 30, pal), nested, clip("a", 20, 30, pal)),
        track(gap(10), clip("over", 70, 5, pal), clip("off", 0, 9, pal, enabled=False)),
    )
    said = written(made, path := tmp_path / f"cut{suffix}")
    frames = [(at_s * 25, length_s * 25, frame) for _, at_s, length_s, frame in played(path)]
    assert frames == [(0, 10, 20), (10, 5, 70), (15, 15, 35), (30, 6, 4), (36, 10, 50), (46, 30, 20)]
    assert "nesting" in said
    assert ("stacked picture" in said) == (suffix == ".edl")


@pytest.mark.parametrize("suffix", [".edl", ".xml", ".aaf"])
def test_dissolves_and_fades_keep_their_frames(media, tmp_path, suffix):
    first, second = clip("a", 10, 30, media / PAL), clip("b", 20, 30, media / WEBCAM)
    made = timeline(track(dissolve(0, 4), first, dissolve(5, 5), second, dissolve(6, 0)))
    written(made, path := tmp_path / f"cut{suffix}")
    back = read_timeline(path, None)
    assert [t.duration().value for t in back.find_children(otio.schema.Transition)] == [4, 10, 6]
    heads = [(use.path.name, use.record_s * 25, use.end_s * 25) for use in uses(back.tracks, tmp_path)]
    assert heads == [(PAL, 0, 35), (WEBCAM, 25, 60)]
    assert uses(back.tracks, tmp_path)[1].source_s * 25 == 15
    if suffix == ".xml":  # Premiere reads the ticks rather than the frames
        item = ElementTree.parse(path).findall(".//clipitem")[1]
        assert int(item.findtext("pproTicksIn")) * 25 == int(item.findtext("in")) * 254_016_000_000


@pytest.mark.parametrize("suffix", [".edl", ".xml"])
@pytest.mark.parametrize("speed", [2, 0.5, -1])
def test_speeds_come_back(media, tmp_path, suffix, speed):
    written(timeline(track(clip("a", 40, 20, media / PAL, speed=speed))), path := tmp_path / f"cut{suffix}")
    assert played(path) == [(PAL, 0, Fraction(20, 25), 40)]
    assert view(read_timeline(path, None), tmp_path)[0].speed == speed


@pytest.mark.parametrize("suffix", [".edl", ".xml", ".aaf"])
def test_offline_clips_keep_their_source_times(tmp_path, suffix):
    made = timeline(track(gap(5), clip("a.mov", 90_010, 20, r"D:\Card 1\a.mov"), clip("b", 500, 20)))
    written(made, path := tmp_path / f"cut{suffix}")
    assert shown(read_timeline(path, None), tmp_path)[1:] == [("a.mov", 5, 20, 90_010), ("b", 25, 20, 500)]


@pytest.mark.parametrize(
    ("suffix", "losses"),
    [
        (".edl", ["disabled clips", "that other sound is using", "effects", "generators"]),
        (".xml", ["effects", "generators"]),
        (".aaf", ["disabled clips", "markers", "speed changes", "effects", "generators", "channels"]),
    ],
)
def test_what_a_format_cannot_carry_is_said(media, tmp_path, suffix, losses):
    graded = clip("a", 0, 10, media / PAL, speed=2)
    graded.effects.append(otio.schema.Effect("blur"))
    graded.markers.append(otio.schema.Marker("look", span(3, 1)))
    title = otio.schema.Clip("title", otio.schema.GeneratorReference("", "Text"), span(0, 5))
    made = timeline(
        track(graded, clip("off", 30, 10, media / PAL, enabled=False), title),
        track(clip("music", 0, 25, media / FIFTY), kind="Audio"),
        track(clip("voice", 5, 10, media / FIFTY), kind="Audio"),
    )
    said = written(made, path := tmp_path / f"cut{suffix}")
    assert [loss for loss in losses if loss not in said] == []
    if suffix == ".xml":
        back = read_timeline(path, None).find_clips()
        assert [each.enabled for each in back] == [True, False, True, True]
        assert back[0].markers[0].name == "look"


def test_a_bundle_holds_two_files_of_one_name_and_works_without_them(media, tmp_path):
    for card, name in (("a", PAL), ("b", WEBCAM)):
        (tmp_path / card).mkdir()
        shutil.copy(media / name, tmp_path / card / "C0001.mov")
    made = timeline(track(*(clip(card, 5, 10, tmp_path / card / "C0001.mov") for card in "ab")))
    written(made, path := tmp_path / "cut.otioz")
    for card in "ab":
        shutil.rmtree(tmp_path / card)
    with zipfile.ZipFile(path) as bundle:
        bundle.extractall(tmp_path / "cut.otiod")
    assert len(otio.adapters.read_from_file(str(path)).find_clips()) == 2
    for each in (path, tmp_path / "cut.otiod"):
        files = [part.path.read_bytes() for part in view(read_timeline(each, None), tmp_path)]
        assert files == [(media / name).read_bytes() for name in (PAL, WEBCAM)]


def test_a_replaced_timeline_is_kept(tmp_path):
    path = tmp_path / "cut.otio"
    work = saved(timeline(track(gap(10))), path).read_text()
    made = timeline(track(clip("a", 0, 10)))
    kept = re.search("kept as (.*)", written(made, path))[1]
    assert (tmp_path / kept).read_text() == work
    assert written(made, path) == ""


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    (path := tmp_path / "cut.edl").write_text("TITLE: old")
    with pytest.raises(FilmGPTError, match="at least one enabled picture clip"):
        written(timeline(track(gap(10))), path)
    damaged = clip("a", 0, 10)
    damaged.metadata["cmx_3600"] = 7
    with pytest.raises(FilmGPTError, match="metadata are damaged"):
        written(timeline(track(damaged)), path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("cut.edl", "TITLE: old")]


def test_an_output_never_replaces_an_input_or_media(tmp_path):
    (source := tmp_path / "in.otio").write_text("{}")
    (tmp_path / "link.otio").hardlink_to(source)
    (tmp_path / "folder.otio").mkdir()
    for name, cause in [
        ("link.otio", "one of the inputs"),
        ("folder.otio", "folder"),
        ("cut.mp4", "must end in"),
        ("in.otio/cut.otio", "not a folder"),
    ]:
        with pytest.raises(FilmGPTError, match=cause):
            check_output(tmp_path / name, [source])
    with pytest.raises(FilmGPTError, match="one of the inputs"):
        written(timeline(track(clip("a", 0, 10, source))), source)
