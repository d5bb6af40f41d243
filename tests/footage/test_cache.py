"""`filmgpt cache`, and a cache that is damaged or cannot be written."""

import os
import time

import pytest
import yaml

from otio_filmgpt.analysis.text.converted import TEXT_GRAPH, TEXT_MODEL
from otio_filmgpt.core import stored
from tests.support import text_models
from tests.support.footage import make_take
from tests.support.timelines import Quiet

text_model = text_models.text_model


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("FILMGPT_CACHE", str(folder := tmp_path / "cache"))
    return folder


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    return make_take(tmp_path_factory.mktemp("take") / "a.mp4", 2, rate=10, sound=1)


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def aged(name, days):
    stored.store(entry := stored.entry_path("takes", name), bytes(1000))
    os.utime(entry, (time.time() - days * 86_400,) * 2)
    return entry


def test_clearing_removes_all_that_can_be_made_again_and_nothing_else(take, tmp_path, root, filmgpt):
    theirs = ("notes.txt", "takes/day1.npz", f"media/{'a' * 32}.json", "engines/v8/a.engine", "runs/1/log")
    for name in theirs:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("mine")
    filmgpt("trim", take, "--rate", 50, "-o", tmp_path / "cut.otioz")
    filmgpt("trim", take, "-o", tmp_path / "cut.otioz")
    filmgpt("index", tmp_path / "cut.otioz")
    before = files(root)
    shown = yaml.safe_load(filmgpt("cache").stdout)
    assert files(root) == before
    assert shown["disposable"].keys() >= {"takes", "media"} and shown["kept"].keys() == {
        "replaced",
        "bundles",
        "written",
    }
    shown = yaml.safe_load(filmgpt("cache", "--clear").stdout)
    assert (shown["disposable"], shown["removed"]["entries"]) == ({}, len(before - files(root)))
    left = {path.relative_to(root).as_posix() for path in files(root)} ^ set(theirs)
    assert sorted(name.split("/")[0] for name in left) == ["bundles", "replaced", "written", "written"]


def test_pruning_goes_by_last_use(root, filmgpt):
    new, older, oldest, used_again = aged("a", 1), aged("b", 5), aged("c", 40), aged("d", 50)
    assert stored.fetch(used_again)
    filmgpt("cache", "--older-than", 30)
    assert files(root) == {new, older, used_again} and not oldest.exists()
    filmgpt("cache", "--max-size", "2.5kB")
    assert files(root) == {new, used_again}
    assert "no unit" in filmgpt("cache", "--max-size", 20, status=1).stderr
    assert files(root) == {new, used_again}


def test_a_cache_that_cannot_be_written_costs_only_time(take, tmp_path, root, filmgpt, monkeypatch):
    filmgpt("trim", take, "-o", tmp_path / "a" / "cut.otio")
    monkeypatch.setenv("FILMGPT_CACHE", str(take / "cache"))
    said = filmgpt("trim", take, "-o", output := tmp_path / "b" / "cut.otio").stderr
    assert said.count("cannot write to the cache") == 1
    assert output.read_bytes() == (tmp_path / "a" / "cut.otio").read_bytes()
    output.write_text(mine := output.read_text().replace("Video 1", "My own work"))
    assert "cannot be kept" in filmgpt("trim", take, "-o", output, status=1).stderr
    assert output.read_text() == mine


def test_any_changed_byte_of_an_entry_makes_it_missing():
    stored.store(entry := stored.entry_path("media", 1), b'{"frames": 125}')
    whole = entry.read_bytes()
    assert stored.fetch(entry) == b'{"frames": 125}'
    for at in range(len(whole)):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            entry.write_bytes(data)
            assert stored.fetch(entry) is None


def test_a_damaged_search_model_is_converted_again(text_model):
    whole = (graph := TEXT_MODEL.converted(str(text_model), Quiet()) / TEXT_GRAPH).read_bytes()
    graph.write_bytes(whole[:-8] + bytes(8))
    assert (TEXT_MODEL.converted(str(text_model), Quiet()) / TEXT_GRAPH).read_bytes() == whole


def test_a_converted_model_is_intact_once_copied_but_not_once_changed(root):
    (folder := root / "encoders" / "a").mkdir(parents=True)
    (graph := folder / "encoder.onnx").write_bytes(b"weights")
    assert stored.is_intact(folder)
    os.utime(graph, (1, 1))
    assert stored.is_intact(folder)
    graph.write_bytes(b"weighty")
    os.utime(graph, (2, 2))
    assert not stored.is_intact(folder)
    graph.unlink()
    assert not stored.is_intact(folder)
