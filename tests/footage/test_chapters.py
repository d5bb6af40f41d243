"""A recording that a camera or a recorder split into files is one recording."""

from contextlib import suppress
from itertools import pairwise

import av
import numpy as np
import pytest

from otio_filmgpt import Assemble, Multicam, Trim
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.footage import index
from tests.support.footage import NTSC, make_take, stamp_at
from tests.support.multicam_events import film, items, recorded, staged, write_wave
from tests.support.transcoding import transcode


@pytest.fixture(scope="module")
def sound():
    return staged(14, [(0, 0.3, 13.7)], 1).microphone(np.random.default_rng(1), 0)


@pytest.fixture(scope="module")
def gopro(tmp_path_factory, sound):
    """Recording 7 has two chapters, and by name recording 8 lies between them."""
    card = tmp_path_factory.mktemp("event") / "gopro"
    film(card / "GH010007.MP4", 0, 4.2, sound)
    film(card / "GH020007.MP4", 4.2, 6.2, sound)
    film(card / "GH010008.MP4", 9, 13, sound, place=1)
    return card


def takes_in(folder):
    job = Trim(sources=[folder])
    return len(job.cut(job.open_model(), Reporter()).footage.takes)


def pictures(path):
    """What a player shows of this file alone, by each frame's timestamp."""
    found = {}
    with av.open(str(path)) as container:
        for packet in container.demux(video=0):
            with suppress(av.FFmpegError):
                found |= {
                    round(frame.time * 25): hash(frame.to_ndarray().tobytes()) for frame in packet.decode()
                }
    return found


def names(track):
    return [item.path.stem for item in items(track)]


def test_a_shot_across_chapters_is_abutting_clips_with_their_sound(gopro, tmp_path):
    timeline = Trim(sources=[gopro], report=tmp_path / "cut.html").run().timeline
    picture, sound = (items(track) for track in timeline.tracks)
    assert names(timeline.tracks[0]) == ["GH010007", "GH020007", "GH010008"]
    assert [(item.start_s, item.end_s, item.source_s) for item in picture[:2]] == [(0, 4.2, 0), (4.2, 6.2, 0)]
    assert [(i.path, i.start_s, i.end_s) for i in sound] == [(i.path, i.start_s, i.end_s) for i in picture]
    links = [
        [item.clip.metadata["Resolve_OTIO"]["Link Group ID"] for item in own] for own in (picture, sound)
    ]
    assert links[0] == links[1] and len(set(links[0])) == 3
    assert "GH020007" in (tmp_path / "cut.html").read_text()


def test_at_another_rate_each_frame_still_lies_in_its_file(gopro):
    clips = items(Trim(sources=[gopro], rate=NTSC).run().timeline.tracks[0])
    assert len(clips) == 3 and all(one.end_s == other.start_s for one, other in pairwise(clips))
    for item in clips:
        last_s = item.source_s + item.end_s - item.start_s - 1 / NTSC
        assert last_s < item.clip.available_range().duration.to_seconds()


@pytest.mark.parametrize("small_cost_s", [40, 0])
def test_a_moment_is_found_in_a_later_chapter_and_is_not_used_again(
    gopro, tmp_path, monkeypatch, small_cost_s
):
    monkeypatch.setattr(index, "SMALL_COST_S", small_cost_s)
    first = Assemble(
        sources=[gopro], must=["GH020007.MP4@0.4-1.6"], shots=1, output=tmp_path / "a.otio"
    ).run()
    (item,) = items(first.timeline.tracks[0])
    assert (item.path.stem, stamp_at(item.path, item.source_s)) == ("GH020007", 460)
    later = items(
        Assemble(sources=[gopro], after=tmp_path / "a.otio", shots=3, pace=1).run().timeline.tracks[0]
    )
    for other in (other for other in later[1:] if other.path == item.path):
        assert other.source_s >= 1.6 or other.source_s + other.end_s - other.start_s <= 0.4 + 1e-6


@pytest.mark.parametrize(("began", "takes"), [("10:00:02", 1), ("10:07:00", 2)])
def test_timecode_that_counts_on_joins_files_only_if_the_date_does_too(tmp_path, began, takes):
    for name, timecode, time in (("C1", "05:00:10:00", "10:00:00"), ("C2", "05:00:12:00", began)):
        make_take(
            tmp_path / f"{name}.mov", 2, timecode=timecode, tags={"creation_time": f"2025-06-01T{time}Z"}
        )
    assert takes_in(tmp_path) == takes


@pytest.mark.parametrize(("place", "takes"), [(0, 1), (1, 2)])
def test_without_dates_the_picture_must_run_on(tmp_path, place, takes):
    film(tmp_path / "A_01.mov", 0, 2, timecode="05:00:10:00")
    film(tmp_path / "A_02.mov", 2, 4, timecode="05:00:12:00", place=place)
    assert takes_in(tmp_path) == takes


@pytest.mark.parametrize("coding", [{}, {"flags": "+ildct+ilme", "x264-params": "open-gop=1"}])
def test_avchd_split_in_mid_packet_loses_only_the_frames_around_the_join(tmp_path, coding):
    whole = transcode(
        make_take(tmp_path / "a.mp4", 6, sound=2), tmp_path / "a.m2ts", "libx264", {"g": "12"} | coding
    )
    data, card = whole.read_bytes(), tmp_path / "STREAM"
    card.mkdir()
    for percent in (37, 61):
        at = len(data) // 192 * percent // 100 * 192
        (card / "00000.MTS").write_bytes(data[:at])
        (card / "00001.MTS").write_bytes(data[at:])
        result = Trim(sources=[card]).run()
        assert not any("skipped" in warning for warning in result.warnings)
        assert takes_in(card) == 1
        assert names(result.timeline.tracks[0]) == ["00000", "00001"]
        # Each frame that a file can play by itself is kept, but for a few beside those that it cannot.
        whole_frames, kept = pictures(whole), []
        for item in items(result.timeline.tracks[0]):
            own = pictures(item.path)
            first = min(time for time in own if own[time] == whole_frames[time]) + round(item.source_s * 25)
            kept += [
                own.get(first + n) == whole_frames[first + n] for n in range(int(item.clip.duration().value))
            ]
        playable = sum(whole_frames[t] == p for file in card.iterdir() for t, p in pictures(file).items())
        assert all(kept) and len(kept) >= playable - 3
        assert any("join the files" in warning for warning in result.warnings)


def test_multicam_joins_chapters_and_split_sound_and_sets_a_stray_clip_aside(gopro, sound, tmp_path):
    film(tmp_path / "wide/C0001.MP4", 1, 13, sound, place=2, rate=5)
    film(tmp_path / "wide/C0002.MP4", 0, 3, staged(3, [(0, 0, 3)], 5).dry[0], place=3, rate=5)
    for number, span_s in enumerate([(0, 12.51), (12.51, 13.5)]):  # the second is too short to match
        write_wave(tmp_path / f"rec/ZOOM000{number}.WAV", [recorded(sound, *span_s)], 36_000 + span_s[0])
    cameras = [gopro, tmp_path / "wide", tmp_path / "rec"]
    result = Multicam(cameras=cameras, angles=True, rate=25).run()
    assert (
        [w for w in result.warnings if "cannot sync" in w]
        == [w for w in result.warnings if "C0002" in w]
        != []
    )
    angle = items(result.timeline.video_tracks()[1])
    assert list(dict.fromkeys(item.path.stem for item in angle)) == ["GH010007", "GH020007", "GH010008"]
    for item in angle:
        assert stamp_at(item.path, item.source_s) / 100 == pytest.approx(item.start_s, abs=0.04)
    assert names(result.timeline.audio_tracks()[0]) == ["ZOOM0000", "ZOOM0001"]
    filtered = Multicam(cameras=cameras, exclude=["name:C0002"], rate=25).run()
    assert not any("cannot sync" in warning for warning in filtered.warnings)


def test_multicam_takes_loose_chapters_for_one_camera_and_one_recorder(gopro, sound, tmp_path):
    wide = film(tmp_path / "wide.mp4", 1, 6, sound, place=2, rate=5)
    halves = [
        write_wave(tmp_path / f"{n}.wav", [recorded(sound, 4 * n, 4 * n + 4)], 36_000 + 4 * n) for n in (0, 1)
    ]
    timeline = Multicam(cameras=[*sorted(gopro.glob("*7.MP4")), wide, *halves]).run().timeline
    assert [row["name"] for row in timeline.metadata["filmgpt"]["sync"]] == ["GH010007", "wide", "0.wav"]
    assert names(timeline.audio_tracks()[0]) == ["0", "1"]
