"""The tokenizer and sound encoder that a profile names."""

from pathlib import Path

from otio_filmgpt.profile import Profile
from otio_filmgpt.runtime import Device
from otio_filmgpt.tokens.compact import CompactTokenizer
from otio_filmgpt.tokens.interface import PictureTokenizer, SoundEncoder
from otio_filmgpt.tokens.sound import CompactSound
from otio_filmgpt.tokens.titok import TiTokTokenizer
from otio_filmgpt.tokens.whisper import WhisperSound


def picture_tokenizer(profile: Profile, folder: Path, device: Device = "cpu") -> PictureTokenizer:
    if profile.picture.tokenizer == "titok":
        return TiTokTokenizer(profile, folder, device)
    # Always on the CPU: it costs less than decoding does, and so every machine gives the same tokens.
    return CompactTokenizer(folder, profile.picture.rate_hz)


def sound_encoder(profile: Profile, folder: Path, device: Device = "cpu") -> SoundEncoder:
    if profile.sound.encoder == "compact":
        return CompactSound(profile.sound.rate_hz)
    return WhisperSound(profile.sound, folder, device)
