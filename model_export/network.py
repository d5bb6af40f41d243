"""FilmGPT: a decoder-only transformer with a sliding window and causal cross-attention to sound.

- Half of each head's rotary pairs turn with the token's number and half with its shot's, so "the shot
  before last" is a fixed offset however long the shots are.
- Editors repeat themselves, and a few thousand shots are too few to learn that token by token. So the
  output can raise the opening tokens of recent shots directly, by gates that all tokens share.
- The sound path has no biases, so a vector of zeros adds nothing. Dropping sound is zeroing it.
"""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from otio_filmgpt.model.profile import Profile
from otio_filmgpt.model.sequence import Sequencer
from otio_filmgpt.model.vocabulary import FIRST_PLAIN
from otio_filmgpt_export.attention import (
    angles,
    block_size,
    rotate,
    shared_past_attention,
    sliding_attention,
    window_bias,
)

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]
_LONGEST_SHOTS = 100.0


def _split_heads(x: Tensor, heads: int) -> Tensor:
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)  # [B, T, W] to [B, H, T, D]


class SoundAttention(nn.Module):
    def __init__(self, width: int, heads: int, window: int) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, sound: Tensor, sound_at: Tensor, block: int | None) -> Tensor:
        if self.window == 1:  # attention to a single vector is that vector's value
            values = self.out(self.key_value(sound).chunk(2, dim=-1)[1])
            return values.gather(1, sound_at[..., None].expand_as(x))
        q = _split_heads(self.query(self.norm(x)), self.heads)
        k, v = (_split_heads(part, self.heads) for part in self.key_value(sound).chunk(2, dim=-1))
        times = torch.arange(sound.shape[1], device=x.device)
        pairs, longest = q.shape[-1] // 2, 4.0 * self.window
        q = rotate(q, angles(sound_at, pairs, longest, q.dtype))
        k = rotate(k, angles(times[None], pairs, longest, k.dtype))

        def attend(queries: Tensor, at: Tensor, heard: slice) -> Tensor:
            bias = window_bias(at, times[heard], self.window)[:, None].to(queries.dtype)
            return F.scaled_dot_product_attention(queries, k[:, :, heard], v[:, :, heard], attn_mask=bias)

        if block is None:
            mixed = attend(q, sound_at, slice(None))
        else:
            parts = []
            for queries, at in zip(q.split(block, dim=2), sound_at.split(block, dim=1), strict=True):
                parts.append(
                    attend(queries, at, slice(max(0, int(at.min()) - self.window), int(at.max()) + 1))
                )
            mixed = torch.cat(parts, dim=2)
        return self.out(mixed.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    def __init__(self, profile: Profile, hears: bool) -> None:
        super().__init__()
        width, self.heads = profile.network.width, profile.network.heads
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.sound = SoundAttention(width, self.heads, profile.sound.window) if hears else None
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.drop = nn.Dropout(profile.network.dropout)

    def forward(
        self, x: Tensor, angle: Tensor, attend: Attend, sound: Tensor, sound_at: Tensor, block: int | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        q, k, v = (_split_heads(part, self.heads) for part in self.qkv(self.norm(x)).chunk(3, dim=-1))
        q, k = rotate(q, angle), rotate(k, angle)
        x = x + self.out(attend(q, k, v).transpose(1, 2).flatten(2))
        if self.sound is not None:
            x = x + self.sound(x, sound, sound_at, block)
        return x + self.drop(self.mlp(x)), k, v


class FilmGPT(nn.Module):
    """Inputs are the batches of `otio_filmgpt.model.sequence.stack`."""

    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self.profile, spec = profile, profile.network
        sequencer = Sequencer(profile)
        self.tokens = nn.Embedding(sequencer.vocabulary.size, spec.width)
        self.cues = nn.Linear(sequencer.cue_size, spec.width, bias=False)
        self.sound_in = nn.Sequential(nn.Linear(profile.sound.width, spec.width, bias=False), nn.GELU())
        self.drop = nn.Dropout(spec.dropout)
        self.layers = nn.ModuleList(
            Layer(profile, index % spec.sound_every == 0) for index in range(spec.layers)
        )
        self.norm = nn.LayerNorm(spec.width)
        self.head = nn.Linear(spec.width, sequencer.vocabulary.size)
        self.opening_cues = (sequencer.opening_blocks, sequencer.vocabulary.opening_size)
        self.copy = nn.Linear(spec.width, sequencer.opening_blocks) if all(self.opening_cues) else None
        nn.init.normal_(self.tokens.weight, std=0.2)
        nn.init.normal_(self.cues.weight, std=0.01)

    def forward(
        self, tokens: Tensor, cues: Tensor, clocks: Tensor, sound_at: Tensor, sound: Tensor
    ) -> Tensor:
        """Next-token logits [B, T, vocabulary] for whole sequences."""
        x, angle, sound = self.embed(tokens, cues, clocks, sound)
        window = self.profile.network.window
        block, reach = block_size(window), min(window - 1, tokens.shape[1])
        at = torch.arange(reach + block, device=x.device)
        attend = partial(sliding_attention, bias=window_bias(at[reach:], at, window))
        for layer in self.layers:
            recompute = self.training and self.profile.training.recompute
            run = partial(checkpoint, layer, use_reentrant=False) if recompute else layer
            x, _, _ = run(x, angle, attend, sound, sound_at, block)
        return self.logits(x, cues)

    def continued(
        self, tokens: Tensor, cues: Tensor, clocks: Tensor, sound_at: Tensor, sound: Tensor, past: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Rows that each continue one `past` [P, layers, 2, heads, head width].

        Returns log-probabilities [B, T, vocabulary] and the rows' keys and values [B, T, layers, 2, H, D].
        """
        x, angle, sound = self.embed(tokens, cues, clocks, sound)
        at = torch.arange(past.shape[0] + tokens.shape[1], device=x.device)
        bias = window_bias(at[past.shape[0] :], at, self.profile.network.window)
        present = []
        for index, layer in enumerate(self.layers):
            attend = partial(shared_past_attention, past=past[:, index], bias=bias)
            x, k, v = layer(x, angle, attend, sound, sound_at, None)
            present.append(torch.stack([k.transpose(1, 2), v.transpose(1, 2)], dim=2))
        return self.logits(x, cues).log_softmax(dim=-1), torch.stack(present, dim=2)

    def logits(self, x: Tensor, cues: Tensor) -> Tensor:
        x = self.norm(x)
        logits = self.head(x)
        if self.copy is None:
            return logits
        blocks, size = self.opening_cues
        copied = (self.copy(x)[..., None] * cues[..., -blocks * size :].unflatten(-1, (blocks, size))).sum(
            dim=2
        )
        return logits + F.pad(copied, (FIRST_PLAIN, self.head.out_features - FIRST_PLAIN - size))

    def embed(
        self, tokens: Tensor, cues: Tensor, clocks: Tensor, sound: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        spec = self.profile.network
        pairs = spec.width // spec.heads // 4
        by_token, by_shot = (
            angles(clocks[..., 0], pairs, spec.window, cues.dtype),
            angles(clocks[..., 1], pairs, _LONGEST_SHOTS, cues.dtype),
        )
        x = self.drop(self.tokens(tokens) + self.cues(cues))
        return x, torch.cat([by_token, by_shot], dim=-1), self.sound_in(sound)
