"""Choosing a device, with a stand-in for the GPUs, and the graphs for GPUs run on the CPU."""

import gc
import shutil
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import onnx
import onnxruntime
import opentimelineio as otio
import pytest
import torch
import yaml
from safetensors.torch import save_file

from otio_filmgpt.core import runtime
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.runtime import PROVIDERS, chosen_device, device_key, open_session
from otio_filmgpt.media import hardware
from otio_filmgpt.media.convert import converter
from otio_filmgpt.media.probe import probe
from otio_filmgpt.model.folder import BUNDLED, DESCRIPTION, GRAPH, WEIGHTS, Description, Model
from otio_filmgpt.model.profile import load_profile
from otio_filmgpt.model.scorer import Scorer
from otio_filmgpt.model.sequence import Sequencer, stack
from otio_filmgpt_export.exporting import export
from otio_filmgpt_export.graphs import Layered
from otio_filmgpt_export.network import FilmGPT
from otio_filmgpt_export.reference import log_probs
from otio_filmgpt_export.versions import HALF_GRAPH, new_version
from tests.support.networks import random_network, random_shots

# As narrow as a large network can be, with windows far shorter than the sequences below.
LARGE = load_profile("compact").changed(
    network={"width": 256, "layers": 1, "window": 24, "sound_every": 1}, sound={"rate_hz": 2, "window": 3}
)
SEQUENCER = Sequencer(LARGE)
DEVICES = {provider: device for device, provider in PROVIDERS.items()}


@pytest.fixture
def machine(monkeypatch):
    """Every device is listed. Those that `work` say so and use the CPU; the rest fail without a word."""
    state = SimpleNamespace(work=set(), refuse_files=set(), opened=[])

    class Session(runtime._Session):
        def __init__(self, graph, options, providers, **named):
            self.started = [name for name, _ in providers if DEVICES[name] in state.work | {"cpu"}]
            if isinstance(graph, Path):
                if DEVICES[self.started[0]] in state.refuse_files:
                    raise RuntimeError("out of memory")
                state.opened.append((graph.name, DEVICES[self.started[0]], providers[0][1]))
            super().__init__(graph, options, [PROVIDERS["cpu"]], **named)

        def get_providers(self):
            return self.started

    monkeypatch.setattr(runtime, "_Session", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: list(DEVICES))
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    runtime.device_fault.cache_clear()
    yield state
    runtime.device_fault.cache_clear()


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """The network, and its folder after `export --target tensorrt`."""
    folder = tmp_path_factory.mktemp("large")
    torch.manual_seed(0)
    network = FilmGPT(LARGE).eval()
    with torch.no_grad():
        network.layers[0].qkv.weight *= 4  # so that it matters which tokens are seen, and where
    save_file(network.state_dict(), folder / WEIGHTS)
    description = Description(profile=LARGE, pace_s=2).model_dump(mode="json")
    (folder / DESCRIPTION).write_text(yaml.safe_dump(description, sort_keys=False))
    for path in BUNDLED.glob("picture*"):
        shutil.copy(path, folder)
    assert export(Model(folder), None, Reporter(), half=True)["graph"] == str(folder / HALF_GRAPH)
    return network, folder


@pytest.mark.parametrize(
    ("work", "chosen"),
    [
        ({"tensorrt", "cuda"}, "tensorrt"),
        ({"cuda"}, "cuda"),
        ({"tensorrt"}, "cpu"),
        ({"coreml"}, "coreml"),
        (set(), "cpu"),
    ],
)
def test_auto_takes_the_fastest_device_that_runs_and_not_one_that_is_only_listed(machine, work, chosen):
    machine.work = work
    assert chosen_device("auto") == chosen


def test_auto_says_nothing_on_this_machine_whatever_it_has():
    script = "from otio_filmgpt.core.runtime import chosen_device; chosen_device('auto')"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert run.stdout + run.stderr == b""


@pytest.mark.usefixtures("machine")
def test_a_named_device_that_fails_is_an_error_in_every_interface(filmgpt, rushes, tmp_path):
    cut, job = tmp_path / "cut.otio", tmp_path / "cut.filmgpt"
    for arguments in (("assemble", rushes, "-o", cut), ("index", rushes), ("search", "a dog", rushes)):
        assert "the device cuda cannot be used" in filmgpt(*arguments, "--device", "cuda", status=1).stderr
    job.write_text(yaml.safe_dump({"job": "trim", "sources": [str(rushes)], "device": "coreml"}))
    with pytest.raises(otio.exceptions.OTIOError, match="It needs a Mac"):
        otio.adapters.read_from_file(str(job))
    assert not cut.exists()

    slot = otio.schema.Clip(
        "filmgpt", source_range=otio.opentime.TimeRange(duration=otio.opentime.RationalTime(25, 25))
    )
    otio.adapters.write_to_file(otio.schema.Timeline(tracks=[otio.schema.Track(children=[slot])]), str(cut))
    linking = {"footage": str(rushes), "device": "tensorrt"}
    with pytest.raises(otio.exceptions.OTIOError, match="the device tensorrt cannot be used"):
        otio.adapters.read_from_file(str(cut), media_linker_name="filmgpt", media_linker_argument_map=linking)


def test_a_device_that_refuses_one_graph_yields_only_under_auto(machine):
    machine.work, machine.refuse_files = {"tensorrt", "cuda"}, {"tensorrt"}
    assert open_session(BUNDLED / GRAPH, device="auto").get_providers()[0] == PROVIDERS["cuda"]
    with pytest.raises(FilmGPTError, match=r"tensorrt cannot load .*out of memory"):
        open_session(BUNDLED / GRAPH, device="tensorrt")


def test_the_bundled_model_stays_on_the_cpu_so_every_machine_shares_its_cache(machine):
    machine.work = {"tensorrt", "cuda"}
    model, plain = Model(device="tensorrt"), Model(device="cpu")
    assert (model.picture.key, model.sound.key) == (plain.picture.key, plain.sound.key)
    model.scorer.start(None)
    assert {device for _, device, _ in machine.opened} == {"cpu"}
    assert len({device_key(device) for device in ("cpu", "cuda", "tensorrt")}) == 3
    assert device_key("auto") == device_key("tensorrt")


def test_each_device_gets_the_graph_that_suits_it(machine, large, tmp_path):
    machine.work, folder = {"tensorrt", "cuda", "coreml"}, shutil.copytree(large[1], tmp_path / "model")

    def opened(device):
        Model(folder, device=device).scorer.start(None)
        return machine.opened[-1][:2]

    assert opened("auto") == (HALF_GRAPH, "tensorrt")
    assert opened("cuda") == (HALF_GRAPH, "cuda")
    assert opened("cpu") == opened("coreml") == (GRAPH, "cpu")
    (folder / HALF_GRAPH).unlink()
    assert opened("auto") == (GRAPH, "cuda")
    with pytest.raises(FilmGPTError, match="export --target tensorrt"):
        opened("tensorrt")


def test_every_run_lies_within_tensorrts_shape_profile(machine, large, monkeypatch):
    machine.work = {"tensorrt", "cuda"}
    scorer = Model(large[1]).scorer
    options = machine.opened[-1][2]
    assert options["trt_fp16_enable"] == options["trt_engine_cache_enable"] == "True"
    least, usual, most = (
        {
            name: np.array(shape.split("x"), int)
            for name, shape in (item.split(":") for item in text.split(","))
        }
        for text in (options[f"trt_profile_{size}_shapes"] for size in ("min", "opt", "max"))
    )
    runs, extend = [usual], scorer.graph.extend

    def watched(batch, past):
        shapes = [*(array.shape for array in batch.values()), *(value.shape() for value in past)]
        runs.append(dict(zip((each.name for each in scorer.graph.session.get_inputs()), shapes, strict=True)))
        return extend(batch, past)

    monkeypatch.setattr(scorer.graph, "_memory", "cpu")
    monkeypatch.setattr(scorer.graph, "extend", watched)
    context = scorer.extend(scorer.start(None), random_shots(SEQUENCER, [1200]))
    scorer.score_shots(context, random_shots(SEQUENCER, [1] * 20))
    assert len(runs) == 7
    for run in runs:
        assert run.keys() == least.keys() == most.keys()
        assert all(
            (least[name] <= shape).all() and (shape <= most[name]).all() for name, shape in run.items()
        )


def test_new_weights_get_a_new_engine_cache(machine, tmp_path, cache):
    machine.work, graph = {"tensorrt", "cuda"}, Path(shutil.copy(BUNDLED / GRAPH, tmp_path))

    def engines():
        open_session(graph, device="tensorrt")
        return Path(machine.opened[-1][2]["trt_engine_cache_path"])

    first = engines()
    assert first == engines() and first.is_dir() and first.is_relative_to(cache)
    shutil.copy(BUNDLED / "picture_usable.onnx", graph)
    assert engines() != first


def test_the_tensorrt_graph_holds_only_standard_operators(large):
    graph = onnx.load(large[1] / HALF_GRAPH)
    onnx.checker.check_model(graph, full_check=True)
    assert {node.domain for node in graph.graph.node} == {""} and not graph.functions
    assert not {node.op_type for node in graph.graph.node} & {"Attention", "If", "Loop", "Scan"}
    assert (large[1] / HALF_GRAPH).stat().st_size < 0.6 * (large[1] / GRAPH).stat().st_size


@pytest.mark.parametrize("run_tokens", [512, 16], ids=["whole", "in parts"])
@pytest.mark.parametrize(("name", "tolerance"), [(GRAPH, 1e-4), (HALF_GRAPH, 2e-2)])
def test_bound_caches_agree_with_uncached_torch_and_survive_rewinding(large, name, tolerance, run_tokens):
    network, scorer = large[0], Scorer(large[1] / name, SEQUENCER)
    scorer.graph.run_tokens = run_tokens
    edit, candidates = random_shots(SEQUENCER, [5, 1, 33, 8]), random_shots(SEQUENCER, [30, 1, 6], seed=1)
    contexts = [scorer.start(2.0)]
    for shot in edit:
        contexts.append(scorer.extend(contexts[-1], [shot]))
        scorer.extend(contexts[-2], candidates[:1])  # a branch that is given up
    gc.collect()
    for count, context in enumerate(contexts):
        rows = [SEQUENCER.segment(context.cursor, shot) for shot in candidates]
        for shot, fast in zip(candidates, list(scorer.log_probs(context, rows)), strict=True):
            slow = log_probs(network, [*edit[:count], shot], 2.0)
            np.testing.assert_allclose(fast, slow[-len(fast) :], atol=tolerance)


@torch.no_grad()
def test_true_half_precision_holds_an_hour_into_an_edit():
    """ONNX Runtime's CPU computes a half graph in full precision. Torch does not."""
    network = random_network(LARGE.changed(network={"width": 32, "layers": 2}))
    row = SEQUENCER.sequence(SEQUENCER.start(2.0), shots := random_shots(SEQUENCER, [9, 30]))
    row = replace(row, clocks=row.clocks + np.array([3_000_000, 1000]))
    graph, past = Layered(deepcopy(network).half(), fused=False), [torch.zeros(4, 0, 8).half()] * 4
    for part in (row[:30], row[30:]):
        late, *past = graph(*map(torch.from_numpy, stack([part]).values()), *past)
    np.testing.assert_allclose(late[0], log_probs(network, shots, 2.0)[30:], atol=0.05)


def test_a_retrained_model_loses_the_half_graph_of_its_old_weights(large, tmp_path):
    folder = shutil.copytree(large[1], tmp_path / "model")
    with new_version(folder, Model(folder)) as (draft, kept):
        for name in (WEIGHTS, GRAPH, DESCRIPTION):
            shutil.copy(BUNDLED / name, draft)
    assert not list(folder.glob(f"{HALF_GRAPH}*")) and (kept / HALF_GRAPH).exists()
    Model(folder).scorer.start(None)


def test_a_graph_of_another_model_is_explained(large, tmp_path):
    with pytest.raises(FilmGPTError, match="does not fit the model's description"):
        Scorer(large[1] / GRAPH, Sequencer(LARGE.changed(network={"layers": 2})))
    scorer = Scorer(large[1] / GRAPH, Sequencer(LARGE.changed(network={"heads": 2})))
    with pytest.raises(FilmGPTError, match="does not fit the model's description"):
        scorer.extend(scorer.start(None), random_shots(SEQUENCER, [2]))


def test_hardware_decodes_only_exact_codecs_on_a_device_that_opens(monkeypatch):
    class Accelerator:
        def __init__(self, kind, **_):
            self.kind = kind

        def create(self, codec):
            if self.kind == "cuda":
                raise av.error.PermissionError(1, "no driver")

    monkeypatch.setattr(hardware, "HWAccel", Accelerator)
    choose = hardware.hardware_decoder.__wrapped__
    assert choose("auto", "h264").kind == choose("coreml", "hevc").kind == "videotoolbox"
    assert choose("cuda", "h264") is choose("cpu", "h264") is choose("auto", "mpeg2video") is None


@pytest.mark.parametrize(("software", "gpu"), [("yuv420p", "nv12"), ("yuv420p10le", "p010le")])
def test_a_gpus_layout_of_a_frame_gives_the_same_small_picture(rushes, software, gpu):
    info = replace(probe(rushes / "take_0.mp4"), width_px=1280, height_px=720)
    noise = np.random.default_rng(0).integers(256, size=(90, 160, 3), dtype=np.uint8)
    frame = av.VideoFrame.from_ndarray(noise).reformat(1280, 720, software)
    assert np.array_equal(converter(info, 128)(frame), converter(info, 128)(frame.reformat(format=gpu)))
