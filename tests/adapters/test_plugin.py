"""The plugin, through OpenTimelineIO's own entry points."""

import json
import shutil
import subprocess
import sys
import sysconfig
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest

from otio_filmgpt.cli.run.job_file import load_job
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.footage.index import index
from otio_filmgpt.model.folder import Model
from otio_filmgpt.timeline.token_file import read_token_file
from tests.support.footage import NTSC, NTSC_FILM, make_take
from tests.support.timelines import Quiet, clip, dissolve, gap, played, saved, timeline, track


def tool(name, *arguments, cwd=None):
    command = [shutil.which(name, path=sysconfig.get_path("scripts")), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)


def test_otiopluginfo_describes_it_and_other_peoples_work_stays_light(tmp_path):
    described = tool("otiopluginfo", "filmgpt*").stdout
    assert all(words in described for words in ("reads a folder", "as tokens", "fills slots"))
    script = (
        "import sys, opentimelineio as otio\n"
        "otio.adapters.write_to_file(otio.adapters.read_from_file(sys.argv[1]), sys.argv[2])\n"
        "print(sorted({'av', 'numpy', 'onnxruntime', 'pydantic', 'otio_filmgpt'} & set(sys.modules)))"
    )
    paths = [saved(timeline(track(clip("a", 0, 10))), tmp_path / "in.otio"), tmp_path / "out.edl"]
    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True).strip() == "[]"
    assert "FCM" not in paths[1].read_text()


def test_a_folder_is_a_collection_that_jobs_take(filmgpt, rushes, tmp_path):
    pool = otio.adapters.read_from_file(str(rushes), "filmgpt")
    assert [(each.name, each.duration().value) for each in pool] == [(f"take_{n}.mp4", 200) for n in range(6)]
    for name, source in (("a", rushes), ("b", saved(pool, tmp_path / "pool.otio"))):
        filmgpt("assemble", source, "--shots", 3, "-o", tmp_path / f"{name}.otio")
    assert played(tmp_path / "a.otio") == played(tmp_path / "b.otio")


def test_a_job_through_otios_own_writers_is_frame_exact(tmp_path):
    (tmp_path / "job" / "rushes").mkdir(parents=True)
    for place, rate in enumerate((NTSC, NTSC_FILM)):
        make_take(
            tmp_path / "job" / "rushes" / f"{place}.mov",
            3,
            rate,
            place=place,
            timecode="04:00:00:00",
            sound=1,
        )
    (job := tmp_path / "job" / "job.filmgpt").write_text(
        "job: assemble\nsources: rushes\nshots: 2\nrate: 29.97\noutput: unasked.otio\n"
    )
    made = otio.adapters.read_from_file(str(job))
    expected = played(saved(made, tmp_path / "cut.otio"))
    assert {name for name, *_ in expected} == {"0.mov", "1.mov"}
    assert tool("otioconvert", "-i", "job/job.filmgpt", "-o", "cut.edl", cwd=tmp_path).returncode == 0
    for suffix in (".xml", ".aaf"):
        otio.adapters.write_to_file(made, str(tmp_path / f"cut{suffix}"))
    assert [played(tmp_path / f"cut{suffix}") for suffix in (".edl", ".xml", ".aaf")] == [expected] * 3
    assert ";" not in (tmp_path / "cut.edl").read_text()
    assert not (job.parent / "unasked.otio").exists()
    assert len(otio.adapters.read_from_file(str(job), shots=1).video_tracks()[0]) == 1


def test_otioconvert_shows_a_mistake_without_a_traceback(tmp_path):
    (job := tmp_path / "job.filmgpt").write_text("job: assemble\nsources: .\nshotz: 2\n")
    result = tool("otioconvert", "-i", job, "-o", tmp_path / "cut.otio")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "Did you mean shots?" in result.stderr
    with pytest.raises(otio.exceptions.OTIOError, match="Did you mean shots"):
        otio.adapters.read_from_file(str(job))


JOB = "job: assemble\nsources: [007, 01:00:00:00]\nduration: 1:30\n"
JOB += "rate: 23.98\nmin-shot: 2\nafter: ../no.edl\npace:\n"


@pytest.mark.parametrize(
    "data", [JOB.encode(), JOB.replace("\n", "\r\n").encode("utf-8-sig"), JOB.encode("utf-16")]
)
def test_a_job_file_reads_values_as_they_were_typed(tmp_path, data):
    (path := tmp_path / "job.filmgpt").write_bytes(data)
    before, job = Path.cwd(), load_job(path)
    assert job.sources == [tmp_path / "007", tmp_path / "01:00:00:00"]
    assert (job.duration, job.rate, job.min_shot, job.pace) == (90, Fraction(24_000, 1001), 2, None)
    assert job.after == tmp_path.parent / "no.edl"
    assert Path.cwd() == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("job: asemble", "Did you mean assemble"),
        ("sources: a", "needs a line like"),
        ("", "option: value"),
        ("job: trim\nsources: a\nsources: b", "line 3: sources is given twice"),
        ("job: trim\nsources: !!python/name:os.getcwd", "tags are not allowed"),
        ("job: &a trim\nsources: [*a]", "aliases"),
        ("job: " + "[" * 5000, "nested deeper"),
        ("#" * (2 << 20), "larger than"),
        ('job: trim\nsources: "C:\\Users\\me"', "line 2.*single quotes"),
    ],
    ids=range(9),
)
def test_a_bad_job_file_gets_its_cause(tmp_path, text, cause):
    (path := tmp_path / "job.filmgpt").write_text(text)
    with pytest.raises(FilmGPTError, match=cause):
        load_job(path)


def linked(made, folder, footage, **arguments):
    path = saved(made, folder / "in.otio")
    arguments = {"footage": str(footage)} | arguments
    return otio.adapters.read_from_file(
        str(path), media_linker_name="filmgpt", media_linker_argument_map=arguments
    )


def test_the_linker_relinks_fills_and_leaves_the_rest(rushes, tmp_path, capsys):
    marked = clip("anything", 0, 31)
    marked.metadata["filmgpt"] = {"slot": True}
    made = timeline(
        track(
            clip("take_0.mp4", 0, 50),
            clip("filmgpt", 0, 40),
            marked,
            clip("x", 10, 30, r"D:\old\take_1.mp4"),
            clip("lost.mov", 0, 10),
            clip("FilmGPT: a red door", 0, 25),
            clip("filmgpt", 0, 5000),
        )
    )
    result = linked(made, tmp_path, rushes, text_model="no model")
    clips, said = result.find_clips(), capsys.readouterr().err
    assert [each.duration() for each in clips] == [each.duration() for each in made.find_clips()]
    assert [n for n, each in enumerate(clips) if each.media_reference.is_missing_reference] == [4, 6]
    names = [Path(each.media_reference.target_url).name for each in clips[:4]]
    assert (names[0], names[3]) == ("take_0.mp4", "take_1.mp4")
    assert all(names[n] != names[n + 1] for n in range(3))
    assert {"follow", "lead"} <= set(clips[2].metadata["filmgpt"]["terms"])
    assert all(
        words in said for words in ("lost.mov stays offline", "'a red door', were not used", "stays empty")
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_slot_jumps_with_neither_neighbour_and_repeats_no_frame(rushes, tmp_path, seed, capsys):
    (footage := tmp_path / "footage").mkdir()
    for number in range(3):
        shutil.copy2(rushes / f"take_{number}.mp4", footage)
    made = timeline(
        track(
            clip("take_0", 0, 25),
            dissolve(5, 5),
            clip("filmgpt", 0, 50),
            clip("take_1", 0, 25),
            clip("take_2", 0, 125),
        ),
        track(gap(25), dissolve(5, 5), clip("filmgpt", 0, 50), kind="Audio"),
    )
    result = linked(made, tmp_path, footage, seed=seed)
    picture, sound = (each.find_clips() for each in result.tracks)
    used = picture[1].visible_range()
    assert picture[1].name == sound[0].name == "take_2.mp4"
    assert 125 <= used.start_time.value < used.end_time_exclusive().value <= 200
    assert sound[0].source_range == picture[1].source_range
    assert "warning" not in capsys.readouterr().err


def test_a_slots_words_choose_among_the_footage(rushes, tmp_path, monkeypatch, capsys):
    class ByName:
        """Stands in for the text model: a take shows its own name."""

        def __init__(self, collection, *_, hopeful):
            self.names = np.array([take.info.path.stem for take in collection.takes])[collection.take_of]

        def scores(self, words):
            return np.where(self.names == words, 0.01, -0.01)

        def clear(self, scores):
            return scores >= 0

    monkeypatch.setattr("otio_filmgpt_adapters.slot_words.Matcher", ByName)
    made = timeline(
        track(*(clip(f"filmgpt: {words}", 0, 30) for words in ("take_5", "take_0", "take_3", "dog")))
    )
    result = linked(made, tmp_path, rushes)
    names = [each.name for each in result.find_clips()]
    assert names[:3] == ["take_5.mp4", "take_0.mp4", "take_3.mp4"]
    assert names[3].endswith(".mp4")
    said = capsys.readouterr().err
    assert (said.count("clearly shows"), said.count("'dog'")) == (1, 1)


def test_the_linker_names_a_mistyped_argument(rushes, tmp_path):
    with pytest.raises(otio.exceptions.OTIOError, match="Did you mean seed"):
        linked(clip("a", 0, 10), tmp_path, rushes, sead=1)


def test_token_context_reads_back_as_the_takes_own_codes(rushes, tmp_path):
    model, first, second = Model(), rushes / "take_0.mp4", rushes / "take_1.mp4"
    made = timeline(
        track(
            clip("a", 25, 50, first),
            clip("b", 0, 25, second),
            gap(9),
            clip("c", 100, 25, first),
            clip("d", 0, 25),
        )
    )
    otio.adapters.write_to_file(made, str(path := tmp_path / "cut.fgtokens"))
    context, rate_hz = read_token_file(path, model), model.profile.picture.rate_hz
    take = index([first], model, Quiet())[first]
    assert (context.starts / rate_hz).tolist() == [0, 2, 3, 4, 5]
    assert context.codes[: 2 * rate_hz].tolist() == take.picture.codes[rate_hz : 3 * rate_hz].tolist()
    assert (context.codes[4 * rate_hz :] == -1).all()
    assert context.sound[0] == pytest.approx(take.sound[model.profile.sound.rate_hz], abs=1e-4)
    assert (context.related[2, :2, 1].tolist(), context.related[3, 0].tolist()) == ([0, 1], [-1, -1])
    assert context.scenes.tolist() == [0, 2]
    good = json.loads(path.read_text())
    first_release = good["tokenizer"] | {
        "picture": "compact-3-0123456789abcdef",
        "sound": "compact-sound-1-4",
    }
    path.write_text(json.dumps(good | {"filmgpt_tokens": 1, "tokenizer": first_release}))
    assert read_token_file(path, model).codes.tolist() == context.codes.tolist()
    for change, cause in [
        ({"filmgpt_tokens": 2, "shots": None}, "newer"),
        ({"tokenizer": good["tokenizer"] | {"picture": "other"}}, "another tokenizer"),
        ({"shots": [good["shots"][0] | {"codes": [[999] * context.codes.shape[1]]}]}, "codes do not fit"),
        ({"sound": good["sound"][1:]}, "sound does not fit"),
        ({"shots": []}, "not a token file"),
    ]:
        path.write_text(json.dumps(good | change))
        with pytest.raises(FilmGPTError, match=cause):
            read_token_file(path, model)
