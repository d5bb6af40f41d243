"""The tokenizer and sound encoder that a profile names."""

from pathlib import Path

from otio_filmgpt.analysis.picture.compact import CompactTokenizer
from otio_filmgpt.analysis.picture.tokens import PictureTokenizer, SoundEncoder
from otio_filmgpt.analysis.speech.features import CompactSound
from otio_filmgpt.core.runtime import Device
from otio_filmgpt.model.encoders.titok import TiTokTokenizer
from otio_filmgpt.model.encoders.whisper import WhisperSound
from otio_filmgpt.model.profile import Profile


def picture_tokenizer(profile: Profile, folder: Path, device: Device = "cpu") -> PictureTokenizer:
    if profile.picture.tokenizer == "titok":
        return TiTokTokenizer(profile, folder, device)
    # Always on the CPU: it costs less than decoding does, and so every machine gives the same tokens.
    return CompactTokenizer(folder, profile.picture.rate_hz)


def sound_encoder(profile: Profile, folder: Path, device: Device = "cpu") -> SoundEncoder:
    if profile.sound.encoder == "compact":
        return CompactSound(profile.sound.rate_hz)
    return WhisperSound(profile.sound, folder, device)
