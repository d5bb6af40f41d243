"""An image-text model as ONNX graphs in the cache."""

from typing import Literal

from pydantic import BaseModel

from otio_filmgpt.analysis.pretrained import Pretrained

PICTURE_GRAPH, TEXT_GRAPH, TOKENIZER, SETTINGS = (
    "picture.onnx",
    "text.onnx",
    "tokenizer.json",
    "settings.json",
)
CPU_PICTURE_GRAPH = "picture_8_bits.onnx"
TEXT_MODEL = Pretrained(
    extra="text",
    libraries=("huggingface_hub", "onnx", "safetensors", "tokenizers"),
    purpose="matching words to pictures",
    accepts="SigLIP or CLIP, with model.safetensors",
    converter="otio_filmgpt_export.image_text.convert",
    cache_name="image-text",
    version=2,
)


class Settings(BaseModel):
    kind: Literal["siglip", "clip"]
    side_px: int
    logit_scale: float  # nats for a cosine of 1
