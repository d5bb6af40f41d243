"""A Whisper model in the cache, in 8 bits."""

from otio_filmgpt.analysis.pretrained import Pretrained

FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
SPEECH_MODEL = Pretrained(
    extra="speech",
    libraries=("ctranslate2", "huggingface_hub", "tokenizers"),
    purpose="hearing words",
    accepts=f"Whisper with {', '.join(FILES)}",
    converter="otio_filmgpt.analysis.speech.conversion",
    cache_name="speech-models",
    version=1,
    otherwise=". Or put an .srt or a .vtt of the same name beside each recording",
)
