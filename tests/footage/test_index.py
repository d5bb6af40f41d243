import os
import shutil
import tracemalloc

import pytest
import yaml

from otio_filmgpt import Index
from otio_filmgpt.model.folder import BUNDLED
from tests.support.footage import make_take


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("FILMGPT_CACHE", str(tmp_path / "cache"))
    return lambda: sorted((tmp_path / "cache" / "takes").iterdir())


def test_unreadable_files_are_named_and_skipped_and_nothing_is_written_beside_the_footage(tmp_path, filmgpt):
    card = tmp_path / "card"
    whole = make_take(card / "DCIM" / "Ünï 100% #1.MP4", 2).read_bytes()
    for name, content in {
        "empty.mov": b"",
        "text.mp4": b"hello",
        "half.mp4": whole[: len(whole) // 2],
        "a.braw": b"x",
    }.items():
        (card / name).write_bytes(content)
    (card / "._sidecar.mp4").write_bytes(b"x")
    (card / "DCIM" / "loop").symlink_to(card)
    before = sorted(os.walk(card))
    result = filmgpt("index", card)
    assert yaml.safe_load(result.stdout).items() >= {"indexed": 1, "skipped": 4, "seconds": 2.0}.items()
    assert all(name in result.stderr for name in ("empty.mov", "text.mp4", "half.mp4", "a.braw"))
    assert sorted(os.walk(card)) == before


def test_a_file_is_read_again_only_if_it_or_the_tokenizer_changed(tmp_path, filmgpt):
    def indexes(*arguments):
        return "Indexing" in filmgpt("index", *arguments).stderr

    path = make_take(tmp_path / "a.mp4", 1)
    assert indexes(path)
    assert not indexes(path := path.rename(tmp_path / "moved.mp4"))
    assert indexes(make_take(path, 1, place=2))
    other = shutil.copytree(BUNDLED, tmp_path / "model")
    assert not indexes(path, "--model", other)
    with (other / "picture.json").open("a") as file:
        file.write("\n")
    assert indexes(path, "--model", other)


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data[:300] + bytes(200) + data[500:], lambda _: b""],
)
def test_a_damaged_entry_is_made_again(tmp_path, filmgpt, entries, damage):
    filmgpt("index", path := make_take(tmp_path / "a.mp4", 1))
    for entry in entries():
        entry.write_bytes(damage(entry.read_bytes()))
    assert "Indexing" in filmgpt("index", path).stderr
    assert "Indexing" not in filmgpt("index", path).stderr


def test_frames_are_not_kept_while_a_file_is_read(tmp_path):
    def peak_bytes(seconds):
        path = make_take(tmp_path / f"{seconds}.mp4", seconds, 4, sound=1)
        tracemalloc.start()
        Index(sources=[path]).run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    short = peak_bytes(35)
    # Keeping the extra 70 s would take 20 MB as pictures, or 4.5 MB as sound.
    assert peak_bytes(105) - short < 3e6
