"""A tiny SigLIP for tests: a random picture tower, and a word fitted to each drawn place."""

import json

import numpy as np
import pytest

from otio_filmgpt.analysis.text.converted import CPU_PICTURE_GRAPH, SETTINGS, Settings
from otio_filmgpt.analysis.text.encoder import Encoder
from otio_filmgpt.media.drawing import Framing, Place, covered_lens
from tests.support.footage import SIZE_PX, stamped

WORDS = {"harbour": 0, "market": 1, "castle": 2, "meadow": 3, "canyon": 4}  # the place that each names
HEAD_PLACE, HEAD_WORDS = 5, ("talking", "speaking", "webcam")
_PLACES, _WIDTH, _SIDE_PX, _PATCH_PX = 7, 64, 32, 8
_made = []


@pytest.fixture(scope="session")
def text_model(tmp_path_factory):
    """The folder of a checkpoint that knows `WORDS`, and "darkness" for a covered lens."""
    for library in ("onnx", "safetensors", "tokenizers", "huggingface_hub"):
        pytest.importorskip(library, reason="the text extra is not installed")
    if not _made:  # each test module that imports this fixture has its own copy of it
        _made.append(_fitted(tmp_path_factory.mktemp("siglip"), tmp_path_factory.mktemp("tower")))
    return _made[0]


def save_tokenizer(folder, words):
    """Id 0 is any other word, and the last id ends a text and pads it."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    vocabulary = {word: number for number, word in enumerate(["<unk>", *words, "</s>"])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", len(words) + 1)]
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"pad_token": "</s>"}))


def _fitted(folder, scratch):
    from safetensors.numpy import save_file

    from otio_filmgpt_export.image_text.towers import picture_tower

    shared = {"hidden_size": _WIDTH, "num_attention_heads": 1, "hidden_act": "gelu", "layer_norm_eps": 1e-6}
    picture = shared | {"num_hidden_layers": 0, "image_size": _SIDE_PX, "patch_size": _PATCH_PX}
    text = shared | {"num_hidden_layers": 1, "max_position_embeddings": 16}
    weights = _weights()
    with (scratch / "picture.weights").open("wb") as store:
        tower = picture_tower(weights.__getitem__, picture, False, [0.5] * 3, [0.5] * 3, store)
    (scratch / CPU_PICTURE_GRAPH).write_bytes(tower.SerializeToString())
    (scratch / SETTINGS).write_text(
        Settings(kind="siglip", side_px=_SIDE_PX, logit_scale=1).model_dump_json()
    )
    encoder, times_s = Encoder(scratch), np.arange(0, 8, 0.4)
    takes = [Place(place).take(Framing(), times_s, SIZE_PX) for place in range(_PLACES)]
    takes = [[stamped(frame, 37 * n) for n, frame in enumerate(take)] for take in takes]
    takes.append(covered_lens(len(times_s), SIZE_PX))
    vectors = np.array([encoder.picture(frame) for take in takes for frame in take], np.float64)
    vectors -= vectors.mean(axis=1, keepdims=True)  # a layer norm takes the mean out of every text
    places = WORDS | dict.fromkeys(HEAD_WORDS, HEAD_PLACE) | {"darkness": _PLACES}
    wanted = np.where(np.arange(len(takes)).repeat(len(times_s))[:, None] == list(places.values()), 1, -0.5)
    words = np.linalg.solve(vectors.T @ vectors + 1e-3 * np.eye(_WIDTH), vectors.T @ wanted).T
    # Texts become unit vectors, so words score alike only if all are as long. No picture sees this direction.
    unseen, lengths = np.linalg.svd(vectors)[2][-2], np.linalg.norm(words, axis=1)
    words += np.sqrt(lengths.max() ** 2 - lengths**2)[:, None] * unseen
    weights["text_model.embeddings.token_embedding.weight"] = np.pad(words, ((1, 1), (0, 0)))
    weights["logit_scale"] = np.log([16 * lengths.max()])
    save_file(
        {key: np.ascontiguousarray(value, np.float32) for key, value in weights.items()},
        folder / "model.safetensors",
    )
    config = {"model_type": "siglip", "vision_config": picture, "text_config": text}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3})
    )
    save_tokenizer(folder, list(places))
    return folder


def _weights():
    """The text tower only adds up its words. The picture tower is a random function of the mean patch."""
    rng, one, zero = np.random.default_rng(0), np.eye(_WIDTH), np.zeros((_WIDTH, _WIDTH))
    layer, head = "text_model.encoder.layers.0", "vision_model.head"
    matrices = {
        f"{layer}.{name}": zero for name in ("self_attn.q_proj", "self_attn.k_proj", "mlp.fc1", "mlp.fc2")
    }
    matrices |= dict.fromkeys(
        (
            f"{layer}.self_attn.v_proj",
            f"{layer}.self_attn.out_proj",
            "text_model.head",
            f"{head}.attention.out_proj",
        ),
        one,
    )
    matrices |= {f"{head}.mlp.{name}": rng.normal(0, 0.3, one.shape) for name in ("fc1", "fc2")}
    matrices["vision_model.embeddings.patch_embedding"] = rng.normal(0, 0.05, (_WIDTH, 3, 1, 1)) * np.ones(
        (_PATCH_PX, _PATCH_PX)
    )
    norms = (f"{layer}.layer_norm1", f"{layer}.layer_norm2", "text_model.final_layer_norm")
    matrices |= dict.fromkeys((*norms, "vision_model.post_layernorm", f"{head}.layernorm"), np.ones(_WIDTH))
    weights = {f"{key}.weight": value for key, value in matrices.items()}
    return (
        weights
        | {f"{key}.bias": np.zeros(_WIDTH) for key in matrices}
        | {
            "text_model.embeddings.position_embedding.weight": np.zeros((16, _WIDTH)),
            "vision_model.embeddings.position_embedding.weight": rng.normal(
                0, 1, ((_SIDE_PX // _PATCH_PX) ** 2, _WIDTH)
            ),
            f"{head}.probe": np.zeros((1, 1, _WIDTH)),
            f"{head}.attention.in_proj_weight": np.concatenate([zero, zero, one]),
            f"{head}.attention.in_proj_bias": np.zeros(3 * _WIDTH),
        }
    )
