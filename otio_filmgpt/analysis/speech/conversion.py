"""`python -m otio_filmgpt.analysis.speech.conversion MODEL FOLDER` writes Whisper for CTranslate2, in 8 bits.

The library's own converter needs torch. This one reads only JSON and safetensors.
"""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from otio_filmgpt.analysis.pretrained import model_file, run_converter

Weights = Callable[[str], NDArray[np.float16]]


def convert(name: str, folder: Path) -> None:
    sys.modules["torch"] = None  # type: ignore[assignment]  # the library would load it only to look at types
    from ctranslate2.specs import WhisperSpec

    config = json.loads(model_file(name, "config.json").read_bytes())
    if (kind := config.get("model_type")) != "whisper":
        raise ValueError(f"it is a model of type {kind}, not Whisper")
    generation = json.loads(model_file(name, "generation_config.json").read_bytes())
    tokenizer = Tokenizer.from_file(str(model_file(name, "tokenizer.json")))
    sizes = (
        config[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads")
    )
    spec = WhisperSpec(*sizes)
    _fill(spec, _weights(model_file(name, "model.safetensors")))
    times = generation["no_timestamps_token_id"] + 1  # older tokenizers leave these out
    spec.register_vocabulary(
        [tokenizer.id_to_token(number) for number in range(times)]
        + [f"<|{number / 50:.2f}|>" for number in range(config["vocab_size"] - times)]
    )
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize("int8")
    folder.mkdir()
    spec.save(str(folder))
    shutil.copyfile(model_file(name, "tokenizer.json"), folder / "tokenizer.json")


def _weights(path: Path) -> Weights:
    def read(key: str) -> NDArray[np.float16]:
        """The file is opened for each tensor, or all of it would stay in memory."""
        with safe_open(path, "numpy") as file:
            return file.get_tensor(f"model.{key}").astype(np.float16)

    return read


def _fill(spec: Any, weights: Weights) -> None:
    def linear(part: Any, *keys: str) -> None:
        """Projections of one input are stacked. A key's has no bias."""
        each = [weights(f"{key}.weight") for key in keys]
        part.weight = np.concatenate(each)
        part.bias = np.concatenate(
            [
                np.zeros(len(weight), np.float16) if key.endswith("k_proj") else weights(f"{key}.bias")
                for key, weight in zip(keys, each, strict=True)
            ]
        )

    def norm(part: Any, key: str) -> None:
        part.gamma, part.beta = weights(f"{key}.weight"), weights(f"{key}.bias")

    def attention(part: Any, key: str, *stacks: str) -> None:
        norm(part.layer_norm, f"{key}_layer_norm")
        for projection, stack in zip(part.linear, (*stacks, "out"), strict=True):
            linear(projection, *(f"{key}.{name}_proj" for name in stack.split()))

    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights("decoder.embed_tokens.weight")
    for name, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        half.position_encodings.encodings = weights(f"{name}.embed_positions.weight")
        norm(half.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(half.layer):
            key = f"{name}.layers.{number}"
            attention(layer.self_attention, f"{key}.self_attn", "q k v")
            if name == "decoder":
                attention(layer.attention, f"{key}.encoder_attn", "q", "k v")
            norm(layer.ffn.layer_norm, f"{key}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{key}.fc1")
            linear(layer.ffn.linear_1, f"{key}.fc2")


if __name__ == "__main__":
    run_converter(convert)
