"""Attention in the two shapes that FilmGPT needs: whole sequences, and candidates after a shared past."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

_TURN, _MARKS = 1 << 36, 1 << 12  # a whole turn, in the fine and the coarse units of an angle


def angles(clocks: Tensor, pairs: int, longest: float, dtype: torch.dtype) -> Tensor:
    """Rotary angles [..., pairs] for `clocks` [...], from one radian a tick down to one in `longest`."""
    if dtype != torch.float16:
        return clocks[..., None].float() * longest ** -torch.linspace(0, 1, pairs, device=clocks.device)
    # TensorRT may do any float sum in half precision, which cannot count past 2,048. Integers drop the
    # whole turns first.
    speeds = [round(_TURN / math.tau * longest ** -(pair / max(1, pairs - 1))) for pair in range(pairs)]
    phases = clocks[..., None] * torch.tensor(speeds, device=clocks.device) % _TURN
    marks = phases // (_TURN // _MARKS) - _MARKS // 2  # half a turn on both sides of a product cancels
    return marks.float() * (math.tau / _MARKS)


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


def plain_attention(q: Tensor, k: Tensor, v: Tensor, bias: Tensor) -> Tensor:
    """q [H, T, D] over k and v [H, S, D], with `bias` [T, S]."""
    scores = (q[None] * q.shape[-1] ** -0.5) @ k[None].transpose(2, 3)
    return ((scores + bias).softmax(dim=-1) @ v[None])[0]


def fused_attention(q: Tensor, k: Tensor, v: Tensor, bias: Tensor) -> Tensor:
    """The same as ONNX Runtime's own operator, which keeps one copy of the scores. Only for exporting."""
    queries = q.transpose(0, 1).flatten(1)[None]
    mixed = torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        (queries, k[None], v[None], None, None, bias[None, None]),
        {"num_heads": q.shape[0]},
        dtype=q.dtype,
        shape=queries.shape,
        version=1,
    )
    return mixed[0].unflatten(1, (q.shape[0], -1)).transpose(0, 1)
