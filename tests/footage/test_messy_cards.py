"""Cards as they come back from a shoot. The mess must change nothing in the edit."""

import os
import shutil
import sys
import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import opentimelineio as otio
import pytest
import yaml
from PIL import Image

from otio_filmgpt import Assemble
from otio_filmgpt.media.drawing import Framing, Place
from otio_filmgpt.media.encode import write_video
from tests.support.edits import picture_clips
from tests.support.footage import make_take
from tests.support.timelines import Quiet, clip, played, saved, timeline, track

TAKES = [
    "A/PRIVATE/M4ROOT/CLIP/C0001.MP4",
    "B/PRIVATE/M4ROOT/CLIP/C0001.MP4",
    "Día 2 & 3/100% #1 a%20b.Mov",
    "Día 2 & 3/cafe\u0301 [最終].mp4",
]
PROXY = "A/PRIVATE/M4ROOT/SUB/C0001S03.MP4"
DAMAGED = ["C/empty.MOV", "C/cut short.mp4", "C/half corrupt.mp4", "C/sound only.mp4", "C/text.mts"]


def put(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy2(source, path))


@pytest.fixture(scope="module")
def clean(rushes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shoot") / "clean"
    for number, name in enumerate(TAKES):
        put(folder / name, rushes / f"take_{number}.mp4")
    return folder


@pytest.fixture(scope="module")
def messy(clean, rushes):
    """Its neighbour `clean` holds the same takes, so a link that escapes the card shows in the edit."""
    card, other = shutil.copytree(clean, clean.with_name("messy")), rushes / "take_4.mp4"
    whole, clips = other.read_bytes(), (card / TAKES[0]).parent
    for name in ("._C0002.MP4", ".Trashes/501/a.mp4", "$RECYCLE.BIN/S-1/$R1.MP4", "@eaDir/a.mp4/FILM_M.mp4"):
        put(card / name, other)
    put(card / "copies/C0001 copy.MP4", card / TAKES[0])
    write_video(card / PROXY, Place(0).take(Framing(), np.arange(96) / 12, (128, 72)), Fraction(12))

    (clips / "C0001M01.XML").write_text('<?xml version="1.0"?><NonRealTimeMeta/>')
    for name in ("C0001T01.JPG", "C0001.THM"):
        Image.new("RGB", (64, 36), "teal").save(clips / name, "JPEG")
    with wave.open(str(clips / "ZOOM0001.WAV"), "w") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(32_000))

    (card / "C").mkdir()
    third = len(whole) // 3
    corrupt = whole[:third] + np.random.default_rng(0).bytes(third) + whole[2 * third :]
    for name, content in zip(DAMAGED, (b"", whole[: 2 * third], corrupt, b"", b"export {}"), strict=True):
        (card / name).write_bytes(content)
    with av.open(other) as source, av.open(card / "C/sound only.mp4", "w") as target:
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in filter(lambda packet: packet.size, source.demux(audio=0)):
            packet.stream = stream
            target.mux(packet)

    Assemble(sources=[other], shots=1, preview=card / "first cut.mp4").run(Quiet())
    (card / "A/loop").symlink_to(card)
    (card / "A/above").symlink_to(card.parent)
    (card / "C/itself.mp4").symlink_to("itself.mp4")
    (card / "second drive").symlink_to(card.parent / "unplugged")
    return card


def shots(made, card):
    """Each clip's file within the card, its range and its scores."""
    return [
        (
            Path(each.media_reference.target_url).relative_to(card).as_posix(),
            each.source_range,
            dict(each.metadata["filmgpt"]["terms"]),
        )
        for each in picture_clips(made)
    ]


def state(card):
    paths = (Path(parent, name) for parent, _, names in os.walk(card) for name in ["", *names])
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in paths}


@pytest.mark.parametrize("job", [("trim",), ("assemble", "--shots", 8), ("stringouts", "--count", 2)])
def test_the_edit_is_that_of_the_clean_card_and_the_card_is_untouched(clean, messy, filmgpt, tmp_path, job):
    before = state(messy)
    filmgpt(*job, clean, "-o", tmp_path / "clean.otio")
    said = filmgpt(*job, messy, "-o", tmp_path / "messy.otio").stderr
    assert shots(tmp_path / "messy.otio", messy) == shots(tmp_path / "clean.otio", clean)
    skipped = {line.split(": ")[1] for line in said.splitlines() if line.startswith("warning: skipped")}
    assert skipped == {f"skipped {messy / name}" for name in [*DAMAGED, "C/itself.mp4", "second drive"]}
    assert state(messy) == before


def test_a_job_file_and_the_api_agree_with_that(clean, messy, tmp_path):
    expected = shots(Assemble(sources=[clean], shots=6).run(Quiet()).timeline, clean)
    result = Assemble(sources=[messy], shots=6).run(Quiet())
    assert shots(result.timeline, messy) == expected
    assert all(name in "".join(result.warnings) for name in DAMAGED)
    (job := tmp_path / "job.filmgpt").write_text(f"job: assemble\nshots: 6\nsources: {messy}\n")
    assert shots(otio.adapters.read_from_file(str(job)), messy) == expected


def test_a_collection_of_the_card_makes_the_same_edit(clean, messy, tmp_path):
    pool = otio.adapters.read_from_file(str(messy), "filmgpt")
    assert str(messy / PROXY) not in [each.media_reference.target_url for each in pool]
    sources = ([saved(pool, tmp_path / "pool.otio")], [clean])
    first, second = (Assemble(sources=each, shots=6).run(Quiet()).timeline for each in sources)
    assert shots(first, messy) == shots(second, clean)


def test_a_wildcard_brings_sidecars_and_proxies_that_are_left_out(messy, filmgpt, tmp_path):
    clips = (messy / TAKES[0]).parent
    filmgpt("trim", *sorted(clips.iterdir()), messy / PROXY, "-o", tmp_path / "cut.otio")
    assert [name for name, *_ in shots(tmp_path / "cut.otio", messy)] == TAKES[:1]
    assert (
        "not Final Cut" in filmgpt("trim", clips / "C0001M01.XML", "-o", tmp_path / "a.otio", status=1).stderr
    )


@pytest.mark.parametrize("suffix", [".edl", ".xml", ".aaf"])
def test_awkward_and_repeated_names_find_their_files_in_every_format(clean, filmgpt, tmp_path, suffix):
    filmgpt("trim", clean, "-o", tmp_path / f"cut{suffix}")
    filmgpt("trim", tmp_path / f"cut{suffix}", "-o", tmp_path / "again.otio")
    assert [name for name, *_ in shots(tmp_path / "again.otio", clean)] == TAKES


@pytest.mark.parametrize(
    "url",
    [
        "E:\\Shoot\\{windows}",
        "\\\\?\\E:\\Shoot\\{windows}",
        "\\\\nas\\media\\{windows}",
        "file:///E:/Shoot/{escaped}",
        "file://localhost/E%3a/Shoot/{escaped}",
        "file://nas/media/{escaped}",
        "/Volumes/Unplugged/{plain}",
    ],
)
def test_a_timeline_from_another_machine_is_relinked_to_the_card(messy, tmp_path, url):
    names = [*TAKES, PROXY]
    urls = [
        url.format(windows=name.replace("/", "\\"), escaped=Path("/", name).as_uri()[8:], plain=name)
        for name in names
    ]
    path = saved(timeline(track(*(clip("a", 0, 25, each) for each in urls))), tmp_path / "in.otio")
    linked = otio.adapters.read_from_file(
        str(path), media_linker_name="filmgpt", media_linker_argument_map={"footage": str(messy)}
    )
    continued = Assemble(sources=[messy], after=path, shots=1).run(Quiet()).timeline
    for made in (linked, continued):
        found = [each.media_reference.target_url for each in picture_clips(made)[: len(names)]]
        assert found == [str(messy / name) for name in names]


def test_an_edl_in_a_windows_code_page_says_why_its_clips_are_offline(clean, filmgpt, tmp_path):
    event = "001 AX V C 00:00:01:00 00:00:02:00 00:00:00:00 00:00:01:00\n* FROM CLIP NAME: Caf\xe9.mp4\n"
    (edl := tmp_path / "old.edl").write_text(event, "cp1252")
    for arguments in (("trim", clean, edl), ("order", edl, "--footage", clean)):
        assert "as UTF-8" in filmgpt(*arguments, "--rate", 25, "-o", tmp_path / "cut.otio").stderr


def test_an_unplugged_drive_is_named_though_its_files_are_cached(clean, filmgpt, tmp_path):
    card = shutil.copytree(clean, tmp_path / "card")
    (card / "B").rename(drive := tmp_path / "drive")
    (card / "B").symlink_to(drive)
    filmgpt("trim", card, "-o", selects := tmp_path / "selects.otio")
    drive.rename(tmp_path / "elsewhere")
    for source, said in ((card, "drive plugged in"), (selects, "C0001.MP4: it is offline")):
        assert said in filmgpt("trim", source, "-o", tmp_path / "cut.otio").stderr
        assert [name for name, *_ in shots(tmp_path / "cut.otio", card)] == [TAKES[0], *TAKES[2:]]
    assert "drive plugged in" in filmgpt("trim", card / "B", "-o", tmp_path / "cut.otio", status=1).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows a name that is not Unicode")
def test_a_name_in_an_old_encoding_is_skipped_and_named(clean, filmgpt, tmp_path):
    old = put(tmp_path / "card" / os.fsdecode(b"caf\xe9.mp4"), clean / TAKES[0])
    for source in (old, old.parent):
        assert "caf\\xe9.mp4" in filmgpt("trim", source, clean / "B", "-o", tmp_path / "cut.otio").stderr
        assert len(played(tmp_path / "cut.otio")) == 1


def test_footage_named_from_a_folder_that_then_goes_stays_online(clean, filmgpt, tmp_path, monkeypatch):
    put(tmp_path / "card/a.mp4", clean / TAKES[0])
    (tmp_path / "scratch").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path / "scratch")
        filmgpt("trim", "../card", "-o", "../cut.otio")
    assert picture_clips(tmp_path / "cut.otio")[0].media_reference.target_url == str(tmp_path / "card/a.mp4")


def test_a_copy_on_another_drive_is_not_indexed_again_but_a_changed_file_is(filmgpt, tmp_path):
    def indexes(path):
        result = filmgpt("index", path)
        assert yaml.safe_load(result.stdout)["indexed"] == 1
        return "Indexing" in result.stderr

    first, stamp_ns = make_take(tmp_path / "a.mp4", 1, place=9), 1_700_000_000_123_456_789
    os.utime(first, ns=(stamp_ns, stamp_ns))
    assert indexes(first)
    for drive, tick_ns in {"ext4": 1, "NTFS": 100, "exFAT": 10**7}.items():
        copy = put(tmp_path / drive / "renamed.MOV", first)
        os.utime(copy, ns=(stamp_ns, stamp_ns - stamp_ns % tick_ns))
        assert not indexes(copy), drive
    make_take(first, 1, place=10)
    os.utime(first, ns=(stamp_ns, stamp_ns))
    assert indexes(first)


def test_a_cameras_damaged_last_file_does_not_stop_a_multicam_cut(filmgpt, tmp_path):
    for place, camera in enumerate(("close", "wide")):
        make_take(tmp_path / "event" / camera / "1.mov", 3, place=place, timecode=f"10:10:0{place}:00")
    filmgpt("multicam", tmp_path / "event", "-o", tmp_path / "clean.otio")
    (tmp_path / "event/wide/2.mov").write_bytes((tmp_path / "event/wide/1.mov").read_bytes()[:5000])
    (tmp_path / "event/close/2.mov").touch()
    assert "2.mov" in filmgpt("multicam", tmp_path / "event", "-o", tmp_path / "messy.otio").stderr
    assert played(tmp_path / "messy.otio") == played(tmp_path / "clean.otio")
