"""The tokenizer and sound encoder that a profile names."""

from pathlib import Path

from otio_filmgpt.profile import Profile
from otio_filmgpt.tokens.interface import PictureTokenizer, SoundEncoder
from otio_filmgpt.tokens.sound import CompactSound


def picture_tokenizer(profile: Profile, folder: Path) -> PictureTokenizer:
    from otio_filmgpt.tokens.compact import CompactTokenizer

    return CompactTokenizer(folder, profile.picture.rate_hz)


def sound_encoder(profile: Profile, folder: Path) -> SoundEncoder:
    return CompactSound(profile.sound.rate_hz)
