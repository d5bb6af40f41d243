"""Other people's files run no code, reach no server and read nothing of the user's."""

import shutil
import socket
import zipfile

import numpy as np
import pytest

from otio_filmgpt.cli.run.job_file import load_job
from otio_filmgpt.core.checksums import write_checksums
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.runtime import open_session
from otio_filmgpt.model.folder import BUNDLED
from otio_filmgpt.timeline.read import read_timeline
from otio_filmgpt.timeline.write import write_timeline
from tests.support.footage import make_take
from tests.support.timelines import Quiet, clip, saved, timeline, track


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    return make_take(tmp_path_factory.mktemp("take") / "a.mp4", 2, rate=10)


@pytest.fixture
def address(monkeypatch):
    """A server of the test's own, which also stands for the model hub. Nothing may connect to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        monkeypatch.setenv("HF_ENDPOINT", url := f"http://127.0.0.1:{server.getsockname()[1]}")
        yield url
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(BUNDLED, tmp_path / "model")


def edited(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def test_playlists_in_disguise_are_skipped(take, tmp_path, address, filmgpt):
    playlists = {
        "hls.mp4": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}/a.ts\n#EXT-X-ENDLIST\n",
        "concat.mov": f"ffconcat version 1.0\nfile {address}/a.mp4\n",
        "dash.mp4": f'<MPD profiles="urn:mpeg:dash:profile:full:2011"><BaseURL>{address}/</BaseURL></MPD>',
    }
    for name, text in playlists.items():
        (tmp_path / name).write_text(text)
    said = filmgpt("trim", take, tmp_path, "-o", tmp_path / "cut.otio").stderr
    assert all(f"skipped {tmp_path / name}" in said for name in playlists)


@pytest.mark.parametrize("suffix", [".otio", ".otioz", ".edl", ".xml", ".aaf"])
def test_a_url_in_a_timeline_is_not_followed(take, tmp_path, address, filmgpt, suffix):
    theirs = timeline(track(clip("far", 0, 25, f"{address}/a.mp4")))
    write_timeline(theirs, path := tmp_path / f"theirs{suffix}", Quiet())
    said = filmgpt("trim", take, path, "-o", tmp_path / "cut.otio").stderr
    assert "offline" in said


def test_notes_of_the_wrong_shape_are_dropped_and_the_others_kept(take, tmp_path, filmgpt):
    filmgpt("assemble", take, "-o", path := tmp_path / "cut.otio", "--shots", 1)
    (shot,) = (made := read_timeline(path, None)).find_clips()
    assert shot.metadata["filmgpt"]["terms"] and shot.media_reference.metadata["filmgpt"]["width_px"]
    shot.metadata["filmgpt"].update({"terms": {"cut": None}, "runners_up": [{"path": True}]})
    shot.media_reference.metadata["filmgpt"]["sound_channels"] = [10**12]
    filmgpt("order", saved(made, path), "-o", tmp_path / "a.xml", "--report", tmp_path / "a.html")
    (shot,) = read_timeline(path, None).find_clips()
    assert "opening" in shot.metadata["filmgpt"] and "terms" not in shot.metadata["filmgpt"]


def test_xml_fetches_no_definitions(take, tmp_path, address, filmgpt):
    doctype = f'<!DOCTYPE xmeml SYSTEM "{address}/a.dtd" [<!ENTITY e SYSTEM "{address}/e">]>'
    (path := tmp_path / "a.xml").write_text(f"{doctype}<xmeml>&e;</xmeml>")
    assert "undefined entity" in filmgpt("order", path, "-o", tmp_path / "cut.otio", status=1).stderr


def test_a_bundle_that_is_sent_on_holds_only_media(take, tmp_path):
    (secret := tmp_path / "id_key").write_text("private")
    (disguised := tmp_path / "b.mov").symlink_to(secret)
    theirs = timeline(track(*(clip("a", 0, 10, path) for path in (take, secret, disguised))))
    write_timeline(theirs, tmp_path / "out.otioz", reporter := Quiet())
    with zipfile.ZipFile(tmp_path / "out.otioz") as bundle:
        assert [name for name in bundle.namelist() if name.startswith("media/")] == ["media/a.mp4"]
    assert "not media" in reporter.said


def test_a_job_file_cannot_choose_a_download(tmp_path, address, filmgpt, take):
    (job := tmp_path / "a.filmgpt").write_text(f"job: trim\nsources: {take}\nquery: x\ntext-model: who/what")
    assert "cannot start a download" in filmgpt("run", job, status=1).stdout
    assert load_job(job, {"text-model": "who/what"}).text_model == "who/what"


def test_a_model_cannot_choose_a_download(take, model, tmp_path, address, filmgpt):
    edited(model / "model.yaml", "encoder: compact", "encoder: whisper")
    edited(model / "model.yaml", "window: 16, weights: null", "window: 16, weights: who/what")
    said = filmgpt("trim", take, "--model", model, "-o", tmp_path / "cut.otio", status=1).stderr
    assert "needs who/what" in said


def test_yaml_runs_no_code(take, model, tmp_path, filmgpt):
    call = f"!!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']"
    edited(model / "model.yaml", "format: 2", f"format: {call}")
    (job := tmp_path / "a.filmgpt").write_text(f"job: {call}")
    assert "tags" in filmgpt("trim", take, "--model", model, "-o", tmp_path / "a.otio", status=1).stderr
    assert "tags" in filmgpt("run", job, status=1).stdout
    assert not (tmp_path / "ran").exists()


def test_a_changed_weight_or_a_misplaced_graph_is_refused(take, model, tmp_path, filmgpt):
    def said():
        return filmgpt("assemble", take, "--model", model, "-o", tmp_path / "cut.otio", status=1).stderr

    shutil.copy(model / "picture_usable.onnx", graph := model / "filmgpt.onnx")
    assert str(graph) in said()
    write_checksums([shutil.copy(BUNDLED / "filmgpt.onnx", graph)])
    data = bytearray(graph.read_bytes())
    data[len(data) // 2] ^= 1
    graph.write_bytes(data)
    assert "is damaged" in said()


@pytest.mark.parametrize("location", ["inside", "../private", "absolute", "link"])
def test_a_graph_takes_weights_only_from_its_own_folder(tmp_path, location):
    onnx = pytest.importorskip("onnx")
    (folder := tmp_path / "model").mkdir()
    for path in (tmp_path / "private", folder / "inside"):
        path.write_bytes(bytes(range(256)) * 16)
    (folder / "link").symlink_to(tmp_path / "private")
    weights = onnx.numpy_helper.from_array(np.zeros(4096, np.uint8), "w")
    onnx.external_data_helper.set_external_data(
        weights, str(tmp_path / "private") if location == "absolute" else location
    )
    weights.ClearField("raw_data")
    output = onnx.helper.make_tensor_value_info("y", onnx.TensorProto.UINT8, [4096])
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Identity", ["w"], ["y"])], "g", [], [output], [weights]
    )
    made = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
    (path := folder / "a.onnx").write_bytes(made.SerializeToString())
    if location == "inside":
        assert open_session(path).run(None, {})[0][5] == 5
    else:
        with pytest.raises(FilmGPTError, match="not a usable"):
            open_session(path)
