"""MobileNetV3-Small with its ImageNet weights, batch normalisation folded into each convolution."""

from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from otio_filmgpt_export.picture.footage import LABELS, read_table

REPOSITORY = "timm/mobilenetv3_small_100.lamb_in1k"
Weights = dict[str, Tensor]


def _convolution(weights: Weights, name: str, norm: str | None, stride: int = 1) -> nn.Conv2d:
    kernel = weights[f"{name}.weight"]
    if norm:
        gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        bias = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
        kernel = kernel * gain[:, None, None, None]
    else:
        bias = weights[f"{name}.bias"]
    outputs, inputs, side, _ = kernel.shape
    groups = outputs if inputs == 1 else 1
    layer = nn.Conv2d(inputs * groups, outputs, side, stride, side // 2, groups=groups)
    layer.load_state_dict({"weight": kernel, "bias": bias})
    return layer


class _Excite(nn.Module):
    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        self.reduce = _convolution(weights, f"{name}.conv_reduce", None)
        self.expand = _convolution(weights, f"{name}.conv_expand", None)

    def forward(self, x: Tensor) -> Tensor:
        return x * functional.hardsigmoid(self.expand(self.reduce(x.mean((2, 3), keepdim=True)).relu()))


class _Block(nn.Module):
    def __init__(self, weights: Weights, stage: int, index: int) -> None:
        super().__init__()
        name, stride = f"blocks.{stage}.{index}", 2 if index == 0 and stage != 3 else 1
        activation = nn.ReLU if stage < 2 else nn.Hardswish
        parts = ["conv_pw", "conv_dw", "conv_pwl"] if stage else ["conv_dw", "conv_pw"]
        self.layers = nn.Sequential()
        for number, part in enumerate(parts, 1):
            depthwise = part == "conv_dw"
            self.layers.append(
                _convolution(weights, f"{name}.{part}", f"{name}.bn{number}", stride if depthwise else 1)
            )
            if number < len(parts):
                self.layers.append(activation())
            if depthwise and stage != 1:
                self.layers.append(_Excite(weights, f"{name}.se"))
        self.residual = index > 0

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x) if self.residual else self.layers(x)


class Features(NamedTuple):
    early: Tensor  # [batch, 24, height / 8, width / 8]
    middle: Tensor  # [batch, 48, height / 16, width / 16]
    wide: Tensor  # [batch, 576, height / 32, width / 32]
    summary: Tensor  # [batch, 15] the mean logit of each group in concepts.tsv, and the log of each colour
    sizes: Tensor  # [batch, 8] the mean logit of each group in class_sizes.tsv


class Backbone(nn.Module):
    """Frozen. Reads RGB bytes [batch, height, width, 3]."""

    MIDDLE, WIDE, SUMMARY = 48, 576, 15

    def __init__(self) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
        stages = [[_Block(weights, s, i) for i in range(count)] for s, count in enumerate((1, 2, 3, 2, 3))]
        stem = _convolution(weights, "conv_stem", "bn1", 2)
        widen = _convolution(weights, "blocks.5.0.conv", "blocks.5.0.bn1")
        self.early = nn.Sequential(stem, nn.Hardswish(), *stages[0], *stages[1])
        self.middle = nn.Sequential(*stages[2], *stages[3])
        self.wide = nn.Sequential(*stages[4], widen, nn.Hardswish())
        self.head = nn.Sequential(_convolution(weights, "conv_head", None), nn.Hardswish(), nn.Flatten())
        # ImageNet's classes know of many more things and places than the training footage shows.
        self.concepts = _group_logits(weights, "concepts.tsv")
        self.sizes = _group_logits(weights, "class_sizes.tsv")
        self.mean = nn.Buffer(255 * torch.tensor([0.485, 0.456, 0.406])[:, None, None])
        self.spread = nn.Buffer(255 * torch.tensor([0.229, 0.224, 0.225])[:, None, None])
        self.requires_grad_(False)

    def forward(self, frames: Tensor) -> Features:
        pixels = frames.permute(0, 3, 1, 2).float()
        early = self.early((pixels - self.mean) / self.spread)
        middle = self.middle(early)
        wide = self.wide(middle)
        top = self.head(wide.mean((2, 3), keepdim=True))
        summary = torch.cat([self.concepts(top), (pixels.mean((2, 3)) + 4).log()], 1)
        return Features(early, middle, wide, summary, self.sizes(top))


def _group_logits(weights: Weights, table: str) -> nn.Linear:
    """ImageNet's classifier, with the classes in each row of `table` averaged into one output."""
    groups = [indices(row["classes"]) for row in read_table(LABELS / table)]
    layer = nn.Linear(weights["classifier.weight"].shape[1], len(groups))
    layer.load_state_dict(
        {
            name: torch.stack([weights[f"classifier.{name}"][g].mean(0) for g in groups])
            for name in ("weight", "bias")
        }
    )
    return layer


def indices(text: str) -> list[int]:
    spans = [span.split("-") for span in text.split()]
    return [index for span in spans for index in range(int(span[0]), int(span[-1]) + 1)]
