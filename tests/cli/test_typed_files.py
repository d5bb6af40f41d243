"""Job files, settings and EDLs as people type them, and as Windows saves them."""

from fractions import Fraction

import pytest

from otio_filmgpt.cli.run.job_file import load_job
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.resolve import settings
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.write import write_timeline
from tests.support.footage import NTSC_FILM, make_take
from tests.support.timelines import Quiet, clip, played, timeline, track

EDL = "TITLE: A\n001  A001 V C 01:00:00:00 01:00:02:00 10:00:00:00 10:00:02:00\n* FROM CLIP NAME: café.mov\n"


def job(folder, line, encoding="utf-8"):
    (path := folder / "a.filmgpt").write_text(f"job: assemble\n{line}\nsources: rushes\n", encoding)
    return load_job(path)


@pytest.mark.parametrize("typed", ["23.98", "23.976 fps", "23.976FPS", "24000/1001"])
def test_a_rate_as_it_is_typed(tmp_path, typed):
    assert job(tmp_path, f"rate: {typed}").rate == NTSC_FILM


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("duration: 1:90", "not a length of time"),
        ("duration: 1:-30", "not a length of time"),
        ("duration: 1,5", "not a length of time"),
        ("duration: 00:01:30:00", "not a length of time"),
        ("rate: 23,976", "not a frame rate"),
        ("rate: 0.000001", "above 0"),
        ("duration:\xa090", "plain space"),
        ("duration:90", "plain space"),
        ("must:\n\t- a.mov", "not tabs"),
        ('after: "C:\\Users\\cut.edl"', "single quotes"),
        ('after: "C:\\0001.edl"', "single quotes"),
    ],
)
def test_a_slip_in_a_job_file_is_named(tmp_path, line, cause):
    with pytest.raises(FilmGPTError, match=cause):
        job(tmp_path, line)


def test_a_job_file_in_a_windows_code_page_is_not_misread(tmp_path):
    with pytest.raises(FilmGPTError, match="UTF-8"):
        job(tmp_path, "after: café.edl", "cp1252")


@pytest.mark.parametrize(
    "data", [EDL.replace("\n", "\r\n").encode("utf-16"), EDL.replace(" ", "\xa0").encode("utf-8-sig")]
)
def test_an_edl_from_notepad_or_a_mail(tmp_path, data):
    (path := tmp_path / "a.edl").write_bytes(data)
    (only,) = read_timeline(path, Fraction(25)).find_clips()
    assert (only.name, only.source_range.start_time.value, only.duration().value) == ("café.mov", 90_000, 50)


def test_a_copied_path_keeps_its_quotes_out_of_the_settings(tmp_path):
    (path := tmp_path / "settings.txt").write_text('[Assemble]\nmusic = "C:\\My Songs\\a.wav"\n')
    assert settings.read(path) == {"Assemble": {"music": "C:\\My Songs\\a.wav"}}


@pytest.mark.parametrize(("name", "suffix"), [("a\x01b.mp4", ".xml"), ("a\nb.mp4", ".edl")])
def test_a_control_character_in_a_name_keeps_its_link(tmp_path, name, suffix):
    path = make_take(tmp_path / name, 0.4)
    write_timeline(timeline(track(clip(name, 2, 5, path))), output := tmp_path / f"cut{suffix}", Quiet())
    assert played(output) == [(name, 0, Fraction(1, 5), 2)]
