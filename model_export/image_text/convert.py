"""`python -m otio_filmgpt_export.image_text.convert MODEL FOLDER`, which the engine runs on first use.

Only JSON and safetensors are read.
"""

import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from safetensors import safe_open
from tokenizers import Tokenizer

from otio_filmgpt.analysis.pretrained import model_file, run_converter
from otio_filmgpt.analysis.text.converted import (
    CPU_PICTURE_GRAPH,
    PICTURE_GRAPH,
    SETTINGS,
    TEXT_GRAPH,
    TOKENIZER,
    Settings,
)
from otio_filmgpt_export.image_text.towers import picture_tower, text_tower

# A config leaves out the values that equal these.
_SHARED = {"num_hidden_layers": 12, "hidden_size": 768, "num_attention_heads": 12, "image_size": 224}
_SIGLIP = _SHARED | {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6}
_CLIP = _SHARED | {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5}
_DEFAULTS = {
    "siglip": (_SIGLIP | {"patch_size": 16}, _SIGLIP | {"max_position_embeddings": 64}),
    "clip": (
        _CLIP | {"patch_size": 32},
        _CLIP | {"max_position_embeddings": 77, "hidden_size": 512, "num_attention_heads": 8},
    ),
}


def convert(name: str, folder: Path) -> None:
    config = _json(name, "config.json")
    if (kind := config.get("model_type")) not in _DEFAULTS:
        raise ValueError(f"it is a model of type {kind}, not SigLIP or CLIP")
    picture, text = (
        defaults | config.get(key, {}) | (config.get(f"{key}_dict") or {})
        for defaults, key in zip(_DEFAULTS[kind], ("vision_config", "text_config"), strict=True)
    )
    is_clip, preparing = kind == "clip", _json(name, "preprocessor_config.json")
    tokenizer = Tokenizer.from_file(str(model_file(name, TOKENIZER)))
    # What follows the end of a text cannot reach CLIP's result. SigLIP learned with its own padding.
    padding = None if is_clip else _json(name, "tokenizer_config.json")["pad_token"]
    padding = padding["content"] if isinstance(padding, dict) else padding
    length = text["max_position_embeddings"]
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(padding) if padding else 0)
    checkpoint = model_file(name, "model.safetensors")

    def weights(key: str) -> np.ndarray:
        with safe_open(checkpoint, "numpy") as file:  # what an open one has read stays in memory
            return file.get_tensor(key).astype(np.float32, copy=False)

    folder.mkdir()
    mean, deviation = preparing["image_mean"], preparing["image_std"]
    tower = partial(picture_tower, weights, picture, is_clip, mean, deviation)
    _save(tower, folder / PICTURE_GRAPH)
    _save(partial(tower, in_bytes=True), folder / CPU_PICTURE_GRAPH)
    _save(partial(text_tower, weights, text, is_clip), folder / TEXT_GRAPH)
    scale = math.exp(weights("logit_scale").item())
    tokenizer.save(str(folder / TOKENIZER))
    settings = Settings(kind=kind, side_px=picture["image_size"], logit_scale=scale)
    (folder / SETTINGS).write_text(settings.model_dump_json())


def _save(tower: Callable[[BinaryIO], onnx.ModelProto], path: Path) -> None:
    """The weights go in a second file, since a graph may not pass 2 GB."""
    with path.with_suffix(".weights").open("wb") as store:
        path.write_bytes(tower(store).SerializeToString())


def _json(name: str, file: str) -> Any:
    return json.loads(model_file(name, file).read_bytes())


if __name__ == "__main__":
    run_converter(convert)
