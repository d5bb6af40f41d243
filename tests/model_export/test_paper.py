"""The paper's profile: its loaders on small random checkpoints, and the whole path at a small width."""

import json
import math
import subprocess
import sys

import numpy as np
import opentimelineio as otio
import pytest
import torch
import transformers
import yaml
from huggingface_hub import try_to_load_from_cache
from safetensors.numpy import save_file

from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.model.encoders.registry import picture_tokenizer, sound_encoder
from otio_filmgpt.model.profile import load_profile
from otio_filmgpt_export.encoders.checkpoint import Checkpoint
from otio_filmgpt_export.encoders.convert import convert_encoders
from otio_filmgpt_export.encoders.titok import PREFIXES, TiTok
from otio_filmgpt_export.network import FilmGPT
from tests.support.finished import write_film
from tests.support.footage import make_take, speech

WIDTH, HEADS, LAYERS, SOUND_WIDTH = 128, 2, 2, 16


def titok_tensors():
    """Every key of TiTok-L's encoder and quantizer, an eighth as wide, and one of its decoder's."""
    shapes = {
        "latent_tokens": (32, WIDTH),
        "quantize.embedding.weight": (4096, 12),
        "encoder.class_embedding": (1, WIDTH),
        "encoder.positional_embedding": (257, WIDTH),
        "encoder.latent_token_positional_embedding": (32, WIDTH),
        "decoder.mask_token": (1, 1, WIDTH),
    }
    layers = {
        "patch_embed.": (WIDTH, 3, 16, 16),
        "ln_pre.": (WIDTH,),
        "ln_post.": (WIDTH,),
        "conv_out.": (12, WIDTH, 1, 1),
    }
    block = {
        "ln_1.": (WIDTH,),
        "ln_2.": (WIDTH,),
        "attn.in_proj_": (3 * WIDTH, WIDTH),
        "attn.out_proj.": (WIDTH, WIDTH),
        "mlp.c_fc.": (4 * WIDTH, WIDTH),
        "mlp.c_proj.": (WIDTH, 4 * WIDTH),
    }
    layers |= {f"transformer.{n}.{name}": shape for n in range(LAYERS) for name, shape in block.items()}
    for name, shape in layers.items():
        shapes |= {f"encoder.{name}weight": shape, f"encoder.{name}bias": shape[:1]}
    rng = np.random.default_rng(0)
    return {
        key: rng.normal(float("ln_" in key and "weight" in key), 0.1, shape).astype(np.float32)
        for key, shape in shapes.items()
    }


def write_titok(folder, **settings):
    folder.mkdir()
    save_file(titok_tensors(), folder / "model.safetensors")
    vq_model = {"codebook_size": 4096, "token_size": 12, "use_l2_norm": True, "vit_enc_patch_size": 16}
    (folder / "config.json").write_text(json.dumps({"model": {"vq_model": vq_model | settings}}))
    return folder


def slow_titok(frame, legacy=True):
    """TiTok's tokens for a 256-pixel square, in float64, a patch and a head at a time."""
    tensors = {key.removeprefix("encoder."): value.astype(float) for key, value in titok_tensors().items()}

    def dense(name, x):
        weight = tensors[f"{name}weight"]
        return x @ weight.reshape(len(weight), -1).T + tensors[f"{name}bias"]

    def norm(name, x):
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return standard * tensors[f"{name}weight"] + tensors[f"{name}bias"]

    corners = [(top, left) for top in range(0, 256, 16) for left in range(0, 256, 16)]
    patches = [
        frame[top : top + 16, left : left + 16].transpose(2, 0, 1).ravel() / 255 for top, left in corners
    ]
    x = (
        np.r_[tensors["class_embedding"], dense("patch_embed.", np.array(patches))]
        + tensors["positional_embedding"]
    )
    x = norm("ln_pre.", np.r_[x, tensors["latent_tokens"] + tensors["latent_token_positional_embedding"]])
    for block in (f"transformer.{n}." for n in range(LAYERS)):
        parts, heads = np.hsplit(dense(f"{block}attn.in_proj_", norm(f"{block}ln_1.", x)), 3), []
        for q, k, v in zip(*(np.hsplit(part, HEADS) for part in parts), strict=True):
            weights = np.exp(q @ k.T / math.sqrt(WIDTH / HEADS))
            heads.append(weights @ v / weights.sum(1, keepdims=True))
        x = x + dense(f"{block}attn.out_proj.", np.hstack(heads))
        hidden = dense(f"{block}mlp.c_fc.", norm(f"{block}ln_2.", x))
        x = x + dense(f"{block}mlp.c_proj.", hidden * (1 + np.vectorize(math.erf)(hidden / math.sqrt(2))) / 2)
    latents = norm("ln_post.", x[-32:])
    if legacy:  # read as [width, 32], token t's channel c is the flat array's item 32 c + t
        latents = np.array([latents.ravel()[token::32] for token in range(32)])
    codes = tensors["quantize.embedding.weight"]
    return (dense("conv_out.", latents) @ (codes / np.linalg.norm(codes, axis=1, keepdims=True)).T).argmax(1)


@pytest.fixture(scope="module")
def flamingo():
    """A whole Audio Flamingo 3, language model included."""
    small = {
        "hidden_size": SOUND_WIDTH,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = transformers.AudioFlamingo3Config(
        audio_config=small | {"initializer_range": 0.3},
        text_config=small | {"num_key_value_heads": 2, "vocab_size": 8},
    )
    torch.manual_seed(0)
    return transformers.AudioFlamingo3ForConditionalGeneration(config).eval()


@pytest.fixture(scope="module")
def small_profile(tmp_path_factory, flamingo):
    """A profile file that names the two checkpoints beside it, and the profile with their whole paths."""
    folder = tmp_path_factory.mktemp("paper")
    write_titok(folder / "titok")
    flamingo.save_pretrained(folder / "flamingo", max_shard_size="20KB")
    profile = load_profile("paper").changed(
        picture={"weights": "titok"},
        sound={"weights": "flamingo", "width": SOUND_WIDTH},
        network={"width": 16, "layers": 2, "heads": 2, "window": 128},
        training={"context": 1024, "learning_rate": 0.01},
        decoding={"beam": 2},
    )
    (folder / "small.yaml").write_text(yaml.safe_dump(profile.model_dump(), sort_keys=False))
    located = profile.changed(
        picture={"weights": str(folder / "titok")}, sound={"weights": str(folder / "flamingo")}
    )
    convert_encoders(located, Reporter())
    return folder / "small.yaml", located


def pooled(encoder, samples, mels, states_hz, masked):
    """Each second's mean state, by the transformers library's own front end, a window at a time."""
    vectors = []
    for window in np.split(samples, range(480_000, len(samples), 480_000)):
        front = transformers.WhisperFeatureExtractor(feature_size=mels)
        inputs = front(window, sampling_rate=16_000, return_attention_mask=True, return_tensors="pt")
        with torch.no_grad():
            states = encoder(inputs.input_features, *[inputs.attention_mask][:masked]).last_hidden_state[0]
        real = states[: round(len(window) / 16_000 * states_hz)]
        vectors += [second.mean(0).numpy() for second in real.split(states_hz)]
    return np.array(vectors)


def test_the_profile_has_the_papers_size():
    profile = load_profile("paper")
    with torch.device("meta"):
        parameters = sum(weights.numel() for weights in FilmGPT(profile).parameters())
    assert parameters == pytest.approx(65e6, rel=0.05)


def test_titok_reads_the_middle_of_a_frame_as_a_slow_reading_does(small_profile, tmp_path):
    frames = np.random.default_rng(1).integers(256, size=(2, 256, 456, 3), dtype=np.uint8)
    frames[1, :, :228] //= 4
    tokens = picture_tokenizer(small_profile[1], tmp_path).encode(frames)
    assert np.array_equal(tokens.codes, [slow_titok(frame[:, 100:356]) for frame in frames])
    assert not np.array_equal(*tokens.codes)


def test_later_titok_checkpoints_are_transposed_not_reshaped(tmp_path):
    frame = np.random.default_rng(2).integers(256, size=(256, 256, 3), dtype=np.uint8)
    encoder = TiTok(Checkpoint.find(str(write_titok(tmp_path / "later", is_legacy=False)), PREFIXES))
    tokens = encoder(torch.from_numpy(frame)).argmax(dim=1).numpy()
    assert np.array_equal(tokens, slow_titok(frame, legacy=False))
    assert not np.array_equal(tokens, slow_titok(frame))


def test_audio_flamingo_gives_the_mean_of_each_second_across_windows(small_profile, flamingo, tmp_path):
    samples = speech([(1, 4), (28, 31.5)], 32.4)[0]
    encoder = sound_encoder(small_profile[1], tmp_path)
    vectors = encoder.encode(np.array_split(samples, 33), None)
    assert vectors.shape == (33, SOUND_WIDTH)
    assert vectors == pytest.approx(
        pooled(flamingo.model.audio_tower, samples, 128, 25, masked=True), abs=2e-3
    )
    assert not len(encoder.encode([np.zeros(16_000, np.float32)], None))


def test_whisper_tiny_matches_the_transformers_library(tmp_path):
    name = "openai/whisper-tiny"
    if not isinstance(weights := try_to_load_from_cache(name, "model.safetensors"), str):
        pytest.skip(f"{name} is not in the Hugging Face cache")
    folder = weights.removesuffix("model.safetensors")
    profile = load_profile("compact").changed(
        sound={"encoder": "whisper", "weights": folder, "rate_hz": 1, "width": 384}
    )
    convert_encoders(profile, Reporter())
    samples = speech([(0.5, 2)], 3.4)[0]
    expected = pooled(
        transformers.WhisperModel.from_pretrained(folder).encoder, samples, 80, 50, masked=False
    )
    assert sound_encoder(profile, tmp_path).encode([samples], None) == pytest.approx(expected, abs=5e-3)


def test_checkpoints_that_do_not_fit_are_explained(small_profile, tmp_path):
    profile = small_profile[1]
    with pytest.raises(FilmGPTError, match="is not a checkpoint of titok"):
        convert_encoders(profile.changed(picture={"weights": profile.sound.weights}), Reporter())
    with pytest.raises(FilmGPTError, match=r"cannot fetch .*config\.json"):
        convert_encoders(profile.changed(picture={"weights": str(tmp_path)}), Reporter())
    with pytest.raises(FilmGPTError, match="repeats: 32"):
        picture_tokenizer(profile.changed(layout={"repeats": 64}), tmp_path)
    with pytest.raises(FilmGPTError, match=f"must be {SOUND_WIDTH}"):
        sound_encoder(profile.changed(sound={"width": 1280}), tmp_path)


def test_train_export_and_assemble_without_torch(filmgpt, small_profile, tmp_path, monkeypatch):
    shots = [(place % 3, np.ones(frames)) for place, frames in enumerate((15, 20, 12, 18, 15, 20))]
    film = write_film(tmp_path / "film.mp4", shots, sound=speech([(0.5, 3)], 4))
    takes = [make_take(tmp_path / f"take_{n}.mp4", 1.6, place=n, sound=n or None) for n in range(2)]
    trained, copy, cut = tmp_path / "trained", tmp_path / "copy", tmp_path / "cut.otio"
    run = filmgpt("train", film, "-o", trained, "--profile", small_profile[0], "--steps", 12)
    held = yaml.safe_load(run.stdout)["held_out"]
    assert held["loss_after"] < held["loss_before"] - 1

    with monkeypatch.context() as patch:  # as on another computer
        patch.setenv("FILMGPT_CACHE", str(tmp_path / "empty"))
        refusal = filmgpt("assemble", *takes, "-o", cut, "--model", trained, status=1).stderr
        assert f"filmgpt export --model {trained}" in refusal
    assert len(yaml.safe_load(filmgpt("export", "--model", trained, "-o", copy).stdout)["encoders"]) == 2

    script = "import sys; sys.modules['torch'] = None; from otio_filmgpt.cli.main import main; main()"
    arguments = ["assemble", *takes, "-o", cut, "--model", copy, "--shots", "2"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    clips = list(otio.adapters.read_from_file(str(cut)).video_tracks()[0].find_clips())
    assert len(clips) == 2
    assert all("likelihood" in otio.core.serialize_json_to_string(clip.metadata) for clip in clips)
