"""`python -m otio_filmgpt.analysis.speech.conversion MODEL FOLDER` writes Whisper for CTranslate2, in 8 bits.

The library's own converter needs torch. This one reads only JSON and safetensors. A failure leaves its reason
as the last line of standard output.
"""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

Weights = Callable[[str], NDArray[np.float16]]


def convert(name: str, folder: Path) -> None:
    sys.modules["torch"] = None  # type: ignore[assignment]  # the library would load it only to look at types
    from ctranslate2.specs import WhisperSpec

    config = json.loads(_file(name, "config.json").read_bytes())
    if (kind := config.get("model_type")) != "whisper":
        raise ValueError(f"it is a model of type {kind}, not Whisper")
    generation = json.loads(_file(name, "generation_config.json").read_bytes())
    tokenizer = Tokenizer.from_file(str(_file(name, "tokenizer.json")))
    sizes = (
        config[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads")
    )
    spec = WhisperSpec(*sizes)
    _fill(spec, _weights(_file(name, "model.safetensors")))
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
    shutil.copyfile(_file(name, "tokenizer.json"), folder / "tokenizer.json")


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


def _file(name: str, file: str) -> Path:
    if not Path(name).is_absolute():
        return Path(hf_hub_download(name, file))
    if not (path := Path(name, file)).is_file():
        raise FileNotFoundError(f"it has no {file}")
    return path


if __name__ == "__main__":
    try:
        convert(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:  # the hub's client, tokenizers and safetensors share no narrower base
        print(f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:400])
        sys.exit(1)
