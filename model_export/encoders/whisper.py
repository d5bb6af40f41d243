"""Whisper's encoder and Audio Flamingo 3's, each with its log-mel front end, so that it takes samples."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from otio_filmgpt_export.encoders.checkpoint import Checkpoint

WHISPER_PREFIXES = ("model.encoder.", "encoder.")
FLAMINGO_PREFIXES = ("model.audio_tower.", "audio_tower.")
_RANGE_DECADES = 8.0  # below the loudest bin


class SoundStates(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        import transformers  # slow to import, and only converting needs it
        from transformers.models.whisper.modeling_whisper import WhisperEncoder

        super().__init__()
        self.masks_padding = checkpoint.prefixes == FLAMINGO_PREFIXES  # Whisper learned to hear it as silence
        config: Any
        with torch.device("meta"):
            if self.masks_padding:
                settings = checkpoint.config["audio_config"]
                config = transformers.AudioFlamingo3EncoderConfig.from_dict(
                    settings, attn_implementation="eager"
                )
                self.encoder: nn.Module = transformers.AudioFlamingo3Encoder(config)
            else:
                config = transformers.WhisperConfig.from_dict(checkpoint.config, attn_implementation="eager")
                self.encoder = WhisperEncoder(config)
        tensors = {
            key.removeprefix("model.").partition(".")[2]: value for key, value in checkpoint.tensors().items()
        }
        self.encoder.load_state_dict(tensors, assign=True)

        front = transformers.WhisperFeatureExtractor(feature_size=config.num_mel_bins)
        self.hop, self.samples = front.hop_length, front.n_samples
        # The short-time Fourier transform as one convolution: every runtime has that operator.
        waves = torch.fft.rfft(torch.diag(torch.hann_window(front.n_fft, dtype=torch.float64))).T
        self.waves = nn.Buffer(torch.cat([waves.real, waves.imag])[:, None].float())  # [2 bins, 1, n_fft]
        self.mel_filters = nn.Buffer(torch.from_numpy(front.mel_filters).T.float())  # [mels, bins]

    def example(self) -> dict[str, Tensor]:
        return {"samples": torch.zeros(self.samples), "length": torch.tensor([self.samples])}

    def forward(self, samples: Tensor, length: Tensor) -> Tensor:
        """States [1500 or 750, width] for 30 s of `samples`, of which the first `length` [1] are real."""
        reach = self.waves.shape[-1] // 2
        spectrum = F.conv1d(
            F.pad(samples[None, None], (reach, reach), "reflect"), self.waves, stride=self.hop
        )
        real, imaginary = spectrum[..., :-1].chunk(2, dim=1)
        decades = (self.mel_filters @ (real.square() + imaginary.square())).clamp(min=1e-10).log10()
        mels = torch.maximum(decades, decades.max() - _RANGE_DECADES) / 4 + 1  # [1, mels, 3000]
        heard = (torch.arange(mels.shape[-1]) * self.hop < length[:, None]).long()
        return self.encoder(mels, heard if self.masks_padding else None).last_hidden_state[0]
