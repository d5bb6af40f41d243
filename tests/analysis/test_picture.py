"""The bundled picture tokenizer, on footage drawn here."""

import json
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image, ImageFilter

import otio_filmgpt
from otio_filmgpt.analysis.picture.compact import FILES, SETTINGS, CompactTokenizer
from otio_filmgpt.analysis.picture.picture_codes import FEATURES, smooth, steady
from otio_filmgpt.analysis.picture.picture_measures import as_table, measure
from otio_filmgpt.analysis.picture.verdicts import settled
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.media.drawing import Framing, Place, covered_lens
from otio_filmgpt.media.frames import sample_frames
from otio_filmgpt.media.probe import probe
from tests.support.screens import clapperboard

PACKAGE = Path(otio_filmgpt.__file__).parent
SIZE_PX = WIDTH, HEIGHT = 228, 128
SAMPLE_RATE_HZ = 8
place = cache(Place)


@pytest.fixture(scope="module")
def tokenizer():
    return CompactTokenizer(PACKAGE / "bundled", 4)


def take(samples=32, seed=0, start_s=0.0, size_px=SIZE_PX, **framing):
    return list(place(seed).take(Framing(**framing), start_s + np.arange(samples) / SAMPLE_RATE_HZ, size_px))


def moved(frame, right_px=0.0, down_px=0.0, growth=1.0):
    """The picture shifted, and enlarged about its centre."""
    x, y = WIDTH / 2 - (WIDTH / 2 + right_px) / growth, HEIGHT / 2 - (HEIGHT / 2 + down_px) / growth
    matrix = (1 / growth, 0, x, 0, 1 / growth, y)
    return np.asarray(Image.fromarray(frame).transform(SIZE_PX, Image.AFFINE, matrix, Image.BILINEAR))


def named(tokens, feature):
    return {FEATURES[feature][code] for code in tokens.codes[:, list(FEATURES).index(feature)]}


def test_codes_mean_what_the_profile_says():
    features = yaml.safe_load((PACKAGE / "profiles" / "compact.yaml").read_text())["layout"]["features"]
    assert list(features.items()) == [(name, list(values)) for name, values in FEATURES.items()]


@pytest.mark.parametrize("samples", [0, 1, 2, 3, 9])
@pytest.mark.parametrize("size_px", [SIZE_PX, (128, 228), (1024, 128)])
def test_any_length_and_shape_gives_a_row_for_each_step(tokenizer, samples, size_px):
    tokens = tokenizer.encode(iter(take(samples, size_px=size_px)))
    for values in astuple(tokens):
        assert len(values) == (samples + 1) // 2 and np.isfinite(values).all()
    assert ((tokens.codes >= 0) & (tokens.codes < [len(values) for values in FEATURES.values()])).all()


def leaking_cap(frames):
    glow = np.exp(-np.arange(WIDTH) / 30)[:, None] * [120, 45, 15]
    return [(frame + glow).astype(np.uint8) for frame in covered_lens(len(frames), SIZE_PX)]


def noisy_bars(frames):
    bars = 190 * (np.array([7, 6, 3, 2, 5, 4, 1])[np.arange(WIDTH) * 7 // WIDTH, None] >> [2, 1, 0] & 1)
    return [(noise + bars).astype(np.uint8) for noise in covered_lens(len(frames), SIZE_PX)]


JUNK = {
    "lens cap": lambda frames: list(covered_lens(len(frames), SIZE_PX)),
    "light leak": leaking_cap,
    "flat colour": lambda frames: [np.full_like(frame, (20, 160, 60)) for frame in frames],
    "bars": noisy_bars,
    "frozen": lambda frames: frames[:1] * len(frames),
    "whip pan": lambda frames: [np.roll(frame, 45 * n, 1) for n, frame in enumerate(frames, 1)],
    "lost focus": lambda frames: [
        np.asarray(Image.fromarray(f).filter(ImageFilter.BoxBlur(5))) for f in frames
    ],
    "burnt out": lambda frames: [np.minimum(frame * 5.0 + 60, 255).astype(np.uint8) for frame in frames],
}


@pytest.mark.parametrize("kind", JUNK)
def test_junk_is_rejected_whole_and_within_a_take(tokenizer, kind):
    frames = take(48)
    frames[16:32] = JUNK[kind](frames[16:32])
    kept = tokenizer.encode(frames).usable >= 0
    assert kept[:7].all() and not kept[9:15].any() and kept[17:].all()
    assert (tokenizer.encode(frames[16:32]).usable < 0).all()


def test_picture_beside_junk_is_kept_but_doubted(tokenizer):
    usable = tokenizer.encode([*take(48), *covered_lens(16, SIZE_PX)]).usable
    assert 0 < usable[22] <= 2 < usable[10] and (usable[24:] < 0).all()


def test_a_slate_in_a_hand_goes_from_the_middle_of_a_take(tokenizer):
    frames, board = take(48), clapperboard((640, 360))[::3, 23:-23:3][:, 20:-20]
    for sample in range(16, 32):
        frames[sample] = frame = frames[sample].copy()
        frame[4 : 4 + len(board), 30 + sample % 3 :][:, : board.shape[1]] = board
    kept = tokenizer.encode(frames).usable >= 0
    assert kept[:7].all() and not kept[9:15].any() and kept[17:].all()


def test_a_brief_weak_verdict_yields_to_its_neighbours():
    log_odds = np.array([4, 4, -1, -1, 4, 4, -5, -5, 1, 1, -5, 4, 4], np.float32)
    assert (settled(log_odds) >= 0).tolist() == [True] * 6 + [False] * 5 + [True] * 2


def test_graphs_of_format_1_still_judge(tmp_path):
    """Their frame graph has no slate head, and their usable graph takes only the first 62 inputs."""
    onnx = pytest.importorskip("onnx", reason="needs the train or text extra")
    shutil.copy(PACKAGE / "bundled" / SETTINGS, tmp_path)
    graph = onnx.load(PACKAGE / "bundled" / "picture.onnx")
    assert graph.graph.output.pop().name == "slate"
    onnx.save(graph, tmp_path / "picture.onnx")
    # Input 13 is the first of exposure: the log of the middle level.
    by_brightness = """
        <ir_version: 8, opset_import: ["": 17]> judge (float[1, 62, n] inputs) => (float[1, n] odds)
        <int64 row = {13}, float dark = {3.2}>
        { level = Gather <axis = 1> (inputs, row) odds = Sub(level, dark) }
    """
    onnx.save(onnx.parser.parse_model(by_brightness), tmp_path / "picture_usable.onnx")
    usable = CompactTokenizer(tmp_path, 4).encode([*take(16), *covered_lens(15, SIZE_PX)]).usable
    assert (usable >= 0).tolist() == [True] * 8 + [False] * 8


GOOD = {
    "locked off": lambda: take(),
    "pan": lambda: take(pan=0.1),
    "portrait": lambda: take(size_px=(128, 228), zoom=2.5),
    "night": lambda: [(frame * [0.2, 0.24, 0.33]).astype(np.uint8) for frame in take()],
    "flat log": lambda: [frame // 3 + 85 for frame in take()],
    "letterbox": lambda: [np.pad(frame[18:-18], ((18, 18), (0, 0), (0, 0))) for frame in take()],
    "4 fps": lambda: [frame for frame in take()[::2] for _ in range(2)],
}


@pytest.mark.parametrize("kind", GOOD)
def test_good_footage_is_kept(tokenizer, kind):
    assert (tokenizer.encode(GOOD[kind]()).usable >= 0).all()


@pytest.mark.parametrize(("right_px", "down_px", "growth"), [(0.6, 0, 1), (-14, 5, 1), (0, 0, 1.015)])
def test_movement_is_measured_in_short_sides(right_px, down_px, growth):
    frame = take(1)[0]
    pair = [moved(frame, growth=1.3), moved(frame, right_px, down_px, 1.3 * growth)]
    found = as_table(b"".join(row for _, row in measure(pair)))[1]
    expected = right_px / HEIGHT, down_px / HEIGHT, growth - 1
    assert (found["right"], found["down"], found["growth"]) == pytest.approx(expected, rel=0.1, abs=0.0015)


MOVES = {
    "static": lambda n: (0, 0, 1.4),
    "pan": lambda n: (2 * n - 24, 0, 1.4),
    "tilt": lambda n: (0, 12 - n, 1.4),
    "push in": lambda n: (0, 0, 1.01**n),
    "pull out": lambda n: (0, 0, 1.01 ** (24 - n)),
    "loose": lambda n: (2 * np.sin(0.9 * n), 1.5 * np.cos(1.2 * n), 1.4),
}


@pytest.mark.parametrize("move", MOVES)
def test_camera_moves_are_named_and_do_not_flicker(tokenizer, move):
    tokens = tokenizer.encode(moved(frame, *MOVES[move](n)) for n, frame in enumerate(take(24)))
    assert named(tokens, "camera") == {move}


def test_action_is_the_subjects_and_not_the_cameras(tokenizer):
    scene = take(1)[0]
    panned = tokenizer.encode(moved(scene, 3 * n - 24, 0, 1.4) for n in range(16))
    walking = tokenizer.encode(take(16, zoom=2, start_s=-1))
    assert named(panned, "motion") == {"still"} and "still" not in named(walking, "motion")
    assert panned.action.max() < 0.1 < 0.3 < walking.action.min() <= 1


def test_a_set_up_outlasts_its_subject_and_its_light(tokenizer):
    later_and_darker = [(frame * 0.7).astype(np.uint8) for frame in take(8, start_s=4)]
    others = [later_and_darker, take(8, zoom=2.2, x=-0.2), take(8, seed=2)]
    looks = np.array([tokenizer.encode(frames).look[0] for frames in others])
    same_place, same_setup = tokenizer.compare(looks, tokenizer.encode(take(8)).look[0])
    assert same_setup.tolist() == [True, False, False] and same_place[:2].all()


def test_looks_do_not_bleed_across_a_cut(tokenizer):
    shots = take(16), take(16, seed=2, zoom=2)
    joined = tokenizer.encode(shots[0] + shots[1]).look
    assert joined == pytest.approx(np.vstack([tokenizer.encode(shot).look for shot in shots]), abs=0.01)


def test_real_takes_of_one_set_up_match_at_every_step(tokenizer, shared_data):
    names = (
        "bedroom_01",
        "bedroom_05",
        "bedroom_08",
        "bedroom_10",
        "kit_01",
        "face_silent_01",
        "face_silent_02",
    )
    paths = [shared_data / "rushes" / f"{name}.mp4" for name in names]
    takes = [tokenizer.encode(islice(sample_frames(probe(path), 8, 128), 56)) for path in paths]
    looks = np.vstack([tokens.look for tokens in takes])
    shoots = np.repeat([name[:3] for name in names], [len(tokens.look) for tokens in takes])
    for look, shoot in zip(looks, shoots, strict=True):
        same_place, same_setup = tokenizer.compare(looks, look)
        assert not same_place[shoots != shoot].any()
        assert shoot == "kit" or same_setup[shoots == shoot].all()
    assert named(takes[0], "size") <= {"medium long", "long"}
    assert named(takes[-1], "size") <= {"close-up", "shoulder close-up"}


@pytest.mark.parametrize(("name", "size"), [("kit_02", "close-up"), ("gopro_walk_01", "long")])
def test_shots_without_people_have_a_size(tokenizer, shared_data, name, size):
    frames = sample_frames(probe(shared_data / "rushes" / f"{name}.mp4"), SAMPLE_RATE_HZ, HEIGHT)
    sizes = tokenizer.encode(islice(frames, 24)).codes[:, 0]
    assert np.abs(sizes - FEATURES["size"].index(size)).max() <= 1


def test_threads_agree_with_each_other(tokenizer):
    takes = [take(12, seed) for seed in (0, 2)] * 2
    with ThreadPoolExecutor(4) as pool:
        for together, frames in zip(pool.map(tokenizer.encode, takes), takes, strict=True):
            np.testing.assert_equal(astuple(together), astuple(tokenizer.encode(frames)))


def test_frames_are_not_held(tokenizer):
    frames = take(8)
    tokenizer.encode(frames)
    tracemalloc.start()
    tokenizer.encode(frame.copy() for frame in islice(cycle(frames), 160))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 40 * frames[0].nbytes


def test_the_key_follows_the_files_and_faults_are_named(tokenizer, tmp_path):
    with pytest.raises(FilmGPTError, match="no complete picture tokenizer"):
        CompactTokenizer(tmp_path, 4)
    for name in FILES:
        shutil.copy(PACKAGE / "bundled" / name, tmp_path)
    with pytest.raises(FilmGPTError, match="4 steps a second, not 8"):
        CompactTokenizer(tmp_path, 8)
    assert CompactTokenizer(tmp_path, 4).key == tokenizer.key
    settings = json.loads((tmp_path / SETTINGS).read_text())
    (tmp_path / SETTINGS).write_text(json.dumps(settings | {"place_cosine": 0.1}))
    assert CompactTokenizer(tmp_path, 4).key != tokenizer.key
    (tmp_path / SETTINGS).write_text(json.dumps(settings | {"setup_cosine": None}))
    with pytest.raises(FilmGPTError, match="no complete picture tokenizer"):
        CompactTokenizer(tmp_path, 4)


def test_part_of_a_take_is_judged_by_what_is_usual_in_all_of_it(tokenizer):
    sharp = take(64)
    soft = [np.asarray(Image.fromarray(frame).filter(ImageFilter.GaussianBlur(1.2))) for frame in take(32)]
    rest, part = (b"".join(tokenizer.read(frames)) for frames in (sharp, soft))
    whole = tokenizer.tokens(rest + part).usable[-8:]
    alone, among = (tokenizer.tokens(part, others).usable[-8:] for others in (b"", rest + part))
    assert np.abs(among - whole).max() < 0.1 < np.abs(alone - whole).min()


def test_smoothing_stops_at_a_broken_link():
    smoothed = smooth(np.array([[0.0], [3.0], [10.0]]), np.array([1, 0.5, 0]))
    assert smoothed[:, 0] == pytest.approx([1, 2, 10])


def test_a_code_changes_only_when_that_pays():
    costs = np.eye(2)[[1, 1, 0, 1, 1, 0, 0, 0]]
    assert steady(costs, np.full(8, 1.5)).tolist() == [0, 0, 0, 0, 0, 1, 1, 1]
    assert steady(costs, np.full(8, 0.1)).tolist() == costs.argmin(1).tolist()
