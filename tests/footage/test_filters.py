"""--include and --exclude."""

import os
import re
from datetime import datetime
from pathlib import Path

import opentimelineio as otio
import pytest

from otio_filmgpt import FilmGPTError, Trim
from otio_filmgpt.cli.run.job_file import load_job
from tests.support.footage import make_take
from tests.support.timelines import Quiet, saved

# Each file's tags, and what Resolve knows of it. The first two were shot 300 m apart.
_TAKES = {
    "Day 1/A001 [x].mp4": (
        {"creation_time": "2025-06-01T23:30:00Z", "location": "+51.5000-000.1200/"},
        {"bin": "Shoot/Interviews", "keywords": ["Wide", "good"], "location": "Old Harbour"},
    ),
    "Day 1/cafe\u0301.mp4": (
        {"creation_time": "2025-06-03T08:00:00Z", "location": "+51.5027-000.1200/"},
        {"bin": "Shoot/B-roll", "keywords": ["wider"]},
    ),
    "Day 10/B001.mp4": ({}, {"bin": "Interviews 2", "name": "Sunrise"}),
}


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    folder, clips = tmp_path_factory.mktemp("card"), []
    for place, (name, (tags, details)) in enumerate(_TAKES.items()):
        path = make_take(folder / name, 2, 12, place=place, tags=tags)
        os.utime(path, (datetime(2024, 2, 29, 12).timestamp(),) * 2)
        reference = otio.schema.ExternalReference(str(path))
        clips.append(otio.schema.Clip(path.name, reference, metadata={"filmgpt": {"source": details}}))
    return saved(otio.schema.SerializableCollection("pool", clips), folder / "pool.otio")


def initials(job):
    return "".join(sorted({clip.name[0] for clip in job.run(Quiet()).timeline.find_clips()}))


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        (["name:001"], [], "AB"),
        (["name:a*"], [], "A"),
        (["name:?001"], [], "B"),
        (["name:[x]"], [], "A"),
        (["name:CAF\u00c9"], [], "c"),
        (["name:sunrise"], [], "B"),
        (["folder:day 1"], [], "Ac"),
        (["date:2025-06-01"], [], "A"),
        (["date:2025-06"], [], "Ac"),
        (["date:2025-06-02.."], [], "c"),
        (["date:..2025-06-01"], [], "AB"),
        (["date:2024-02-29"], [], "B"),
        (["location:51.5,-0.12,250m"], [], "A"),
        (["location:51.5, -0.12, 0.35km"], [], "Ac"),
        (["location:harbour"], [], "A"),
        (["bin:Interviews"], [], "A"),
        (["bin:shoot"], [], "Ac"),
        (["keyword:wide"], [], "A"),
        (["name:A0", "name:B0"], [], "AB"),
        (["name:001", "folder:Day 1"], [], "A"),
        (["bin:Shoot"], ["keyword:good"], "c"),
        ([], ["location:51.5,-0.12"], "B"),
    ],
)
def test_filters(pool, include, exclude, expected):
    assert initials(Trim(sources=[pool], include=include, exclude=exclude)) == expected


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (
            ["--include", "folder:Day 1", "--include", "date:2020"],
            "include date:2020 .* 2025-06-01 to 2025-06-03",
        ),
        (["--include", "folder:Day 10", "--include", "name:A0"], "folder:Day 10 leaves no footage"),
        (["--exclude", "name:*"], r"exclude name:\* leaves no footage"),
        (["--include", "bin:Shoot"], "include bin:Shoot .* Media Pool"),
        (["--include", "A001"], "not a filter"),
        (["--include", "date:2025-02-30"], "not a date"),
        (["--include", "date:2025..2024"], "not a date"),
        (["--include", "location:91,0,1km"], "not a position"),
        (["--include", "location:51,0,5 miles"], "not a position"),
    ],
)
def test_the_filter_at_fault_is_named(pool, filmgpt, tmp_path, arguments, said):
    result = filmgpt("assemble", pool.parent, "-o", tmp_path / "cut.otio", *arguments, status=1)
    assert re.search(said, result.stderr), result.stderr


def test_a_file_that_is_filtered_out_is_never_opened(pool, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a movie")
    job = Trim(sources=[pool.parent, tmp_path], include=["date:2025"], exclude=["name:broken"])
    assert job.run(Quiet()).warnings == []


@pytest.mark.parametrize("typed", ["name:A0", "[name: A0]", "{name: [A0, nothing]}"])
def test_a_job_file_takes_filters_in_any_shape(pool, tmp_path, typed):
    (path := Path(tmp_path, "a.filmgpt")).write_text(f"job: trim\nsources: {pool}\ninclude: {typed}\n")
    assert initials(load_job(path)) == "A"
    path.write_text(f"job: trim\nsources: {pool}\ninclude: {{colour: red}}\n")
    with pytest.raises(FilmGPTError, match="not a filter"):
        load_job(path)
