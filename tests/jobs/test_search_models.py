"""The converter's graphs against transformers' own SigLIP and CLIP, on small random checkpoints."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from otio_filmgpt.analysis.text.converted import PICTURE_GRAPH, TEXT_MODEL
from otio_filmgpt.analysis.text.encoder import Encoder
from otio_filmgpt.core.errors import FilmGPTError
from otio_filmgpt.core.reporter import Reporter
from otio_filmgpt.core.runtime import open_session
from otio_filmgpt.media.drawing import Framing, Place
from tests.support import text_models

text_model = text_models.text_model


@pytest.mark.parametrize("kind", ["Siglip", "CLIP"])
def test_vectors_equal_those_of_transformers(kind, tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    shape = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
    words = {
        "vocab_size": 5,
        "max_position_embeddings": 8,
        "eos_token_id": 4,
        "bos_token_id": 0,
        "pad_token_id": 4,
    }
    config = getattr(transformers, f"{kind}Config")(
        text_config=shape | words, vision_config=shape | {"image_size": 32, "patch_size": 8}
    )
    torch.manual_seed(0)
    model = getattr(transformers, f"{kind}Model")(config).eval()
    for parameter in model.parameters():  # fresh biases are 0, which would hide a missing one
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(tmp_path)
    text_models.save_tokenizer(tmp_path, ["a", "red", "boat"])
    mean, deviation = [0.48, 0.46, 0.41], [0.27, 0.26, 0.28]
    (tmp_path / "preprocessor_config.json").write_text(
        json.dumps({"image_mean": mean, "image_std": deviation})
    )

    encoder = Encoder(TEXT_MODEL.converted(str(tmp_path), Reporter()))
    frame = next(Place(0).take(Framing(), np.zeros(1), (64, 32)))
    square = frame[:, 16:48] if kind == "CLIP" else np.asarray(Image.fromarray(frame).resize((32, 32)))
    pixels = torch.tensor((square / 255 - mean) / deviation).float().permute(2, 0, 1)[None]
    with torch.no_grad():
        expected = model(input_ids=torch.tensor([[1, 2, 3, 4, 4, 4, 4, 4]]), pixel_values=pixels)
    (exact,) = open_session(encoder.folder / PICTURE_GRAPH).run(None, {"pixels": square})
    np.testing.assert_allclose(exact, expected.image_embeds[0], atol=2e-3)
    assert 0.999 < encoder.picture(frame) @ exact < 1  # the CPU's graph, in eight bits
    np.testing.assert_allclose(encoder.text("A red boat"), expected.text_embeds[0], atol=1e-5)
    assert encoder.settings.logit_scale == pytest.approx(model.logit_scale.exp().item())
    assert encoder.text("boat " * 99).shape == encoder.text("boat").shape


def test_a_pickle_is_never_loaded(text_model, tmp_path, cache):
    folder = shutil.copytree(text_model, tmp_path / "old")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(FilmGPTError, match=r"it has no model\.safetensors"):
        TEXT_MODEL.converted(str(folder), Reporter())
    assert not list(cache.glob("image-text/.filmgpt-*"))


@pytest.mark.parametrize("name", ["no model", "/no/such/folder", "--help", "../up/out"])
def test_a_wrong_name_is_refused_before_any_download(text_model, name):
    with pytest.raises(FilmGPTError, match="neither a folder nor a hub name"):
        TEXT_MODEL.converted(name, Reporter())
