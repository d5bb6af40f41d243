"""TiTok's encoder and quantizer (Yu et al., 2024). Parts are named as in its checkpoints."""

from collections import OrderedDict

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from otio_filmgpt_export.encoders.checkpoint import Checkpoint

PREFIXES = ("encoder.", "latent_tokens", "quantize.embedding.")
_HEAD_WIDTH = 64  # at all three of TiTok's sizes


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.ln_1, self.ln_2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attn = nn.MultiheadAttention(width, width // _HEAD_WIDTH)
        self.mlp = nn.Sequential(
            OrderedDict(c_fc=nn.Linear(width, 4 * width), gelu=nn.GELU(), c_proj=nn.Linear(4 * width, width))
        )

    def forward(self, x: Tensor) -> Tensor:
        normed = self.ln_1(x)
        x = x + self.attn(normed, normed, normed, need_weights=False)[0]
        return x + self.mlp(self.ln_2(x))


class TiTok(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        settings = checkpoint.config["model"]["vq_model"]
        self.legacy, self.unit_codes = settings.get("is_legacy", True), settings["use_l2_norm"]
        tensors = {key.removeprefix("encoder."): value for key, value in checkpoint.tensors().items()}
        self.codebook = nn.Parameter(tensors.pop("quantize.embedding.weight"))
        self.latent_tokens = nn.Parameter(tensors["latent_tokens"])
        self.class_embedding = nn.Parameter(tensors["class_embedding"])
        self.positional_embedding = nn.Parameter(tensors["positional_embedding"])
        self.latent_token_positional_embedding = nn.Parameter(tensors["latent_token_positional_embedding"])
        width, patch_px = self.latent_tokens.shape[1], settings["vit_enc_patch_size"]
        self.side_px = patch_px * round((len(self.positional_embedding) - 1) ** 0.5)
        with torch.device("meta"):  # 300 million random weights would only be thrown away
            self.patch_embed = nn.Conv2d(3, width, patch_px, patch_px)
            self.ln_pre, self.ln_post = nn.LayerNorm(width), nn.LayerNorm(width)
            layers = sum(key.endswith(".ln_1.weight") for key in tensors)
            self.transformer = nn.Sequential(*(_Block(width) for _ in range(layers)))
            self.conv_out = nn.Conv2d(width, self.codebook.shape[1], 1)
        self.load_state_dict(tensors | {"codebook": self.codebook}, assign=True)

    def example(self) -> dict[str, Tensor]:
        return {"frame": torch.zeros(self.side_px, self.side_px, 3, dtype=torch.uint8)}

    def forward(self, frame: Tensor) -> Tensor:
        """How near [tokens, codebook] each latent of an RGB `frame` [side, side, 3] is to each code."""
        patches = self.patch_embed(frame.permute(2, 0, 1)[None].float() / 255)[0].flatten(1).T
        picture = torch.cat([self.class_embedding, patches]) + self.positional_embedding
        x = torch.cat([picture, self.latent_tokens + self.latent_token_positional_embedding])
        latents = self.ln_post(self.transformer(self.ln_pre(x))[len(picture) :])  # [tokens, width]
        # The first checkpoints were trained with a reshape where a transpose was meant, and depend on it.
        channels = latents.reshape(-1, len(latents)) if self.legacy else latents.T
        vectors, codes = self.conv_out(channels[None, :, :, None])[0, :, :, 0].T, self.codebook[:]
        if self.unit_codes:
            vectors, codes = F.normalize(vectors, dim=1), F.normalize(codes, dim=1)
        return vectors @ codes.T - codes.square().sum(dim=1) / 2  # greatest where the distance is least
