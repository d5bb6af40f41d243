"""Attention in the two shapes that FilmGPT needs: whole sequences, and candidates after a shared past."""

import torch
import torch.nn.functional as F
from torch import Tensor


def angles(clocks: Tensor, pairs: int, longest: float) -> Tensor:
    """Rotary angles [..., pairs] for `clocks` [...], from one radian a tick down to one in `longest`."""
    return clocks[..., None].float() * longest ** -torch.linspace(0, 1, pairs, device=clocks.device)


def rotate(x: Tensor, angle: Tensor) -> Tensor:
    """x [B, H, T, D] and angle [B, T, D / 2]."""
    a, b = x.chunk(2, dim=-1)
    cos, sin = angle.cos()[:, None].to(x.dtype), angle.sin()[:, None].to(x.dtype)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


def window_bias(query_at: Tensor, key_at: Tensor, window: int) -> Tensor:
    """[..., T, S]: 0 where the key is the query's own or among the `window` - 1 before it, else -inf."""
    behind = query_at[..., None] - key_at
    return torch.where((behind >= 0) & (behind < window), 0.0, -torch.inf)


def block_size(window: int) -> int:
    return max(1, min(window // 4, 2048))


def sliding_attention(q: Tensor, k: Tensor, v: Tensor, bias: Tensor) -> Tensor:
    """Queries go a block at a time, each against its own window, so memory is linear in length.

    `bias` [block, reach + block] is that of a block with `reach` tokens before it. All use views of it.
    """
    block, reach = bias.shape[0], bias.shape[1] - bias.shape[0]
    out = []
    for index, queries in enumerate(q.split(block, dim=2)):
        start, count = index * block, queries.shape[2]
        keys = slice(max(0, start - reach), start + count)
        mask = bias[:count, reach - (start - keys.start) : reach + count].to(q.dtype)
        out.append(F.scaled_dot_product_attention(queries, k[:, :, keys], v[:, :, keys], attn_mask=mask))
    return torch.cat(out, dim=2)


def shared_past_attention(q: Tensor, k: Tensor, v: Tensor, past: Tensor, bias: Tensor) -> Tensor:
    """Every row of q [B, H, T, D] sees one `past` [P, 2, H, D], then itself. `bias` is [T, P + T]."""
    q = q * q.shape[-1] ** -0.5
    scores = torch.cat([q @ past[:, 0].permute(1, 2, 0), q @ k.transpose(2, 3)], dim=-1)
    weights = (scores + bias).softmax(dim=-1)
    earlier = past.shape[0]
    return weights[..., :earlier] @ past[:, 1].transpose(0, 1) + weights[..., earlier:] @ v
