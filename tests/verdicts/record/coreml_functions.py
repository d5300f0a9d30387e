"""PyTorch's functions, each with flexible sizes, to see the operators and the arithmetic on sizes that they become."""

import re
from collections.abc import Callable
from typing import Any

import coremltools as ct
import torch
from coreml_networks import Called, Network
from torch import nn
from torch.nn import functional as F

SIZES, RANGES = (
    {"b": 2, "n": 6, "m": 6, "h": 8, "w": 12},
    {"b": (1, 4), "n": (1, 14), "m": (1, 14), "h": (1, 18), "w": (1, 18)},
)
ROWS, STEPS, IMAGES = "f32[b,n]", "f32[b,n,8]", "f32[b,4,h,w]"
TARGETS = ct.target.iOS16, ct.target.iOS17, ct.target.iOS18


def windows(x: Any) -> Any:
    b, c, h, w = x.shape
    return x.view(b * c, h // 4, 4, w // 4, 4).permute(0, 1, 3, 2, 4).reshape(b, -1, 16)


def padded_to_multiple(x: Any) -> Any:
    return F.pad(x, (0, (4 - x.shape[0] % 4) % 4)).view(-1, 4)


def rotated(x: Any) -> Any:
    half = x.shape[-1] // 2
    return torch.cat([-x[..., half:], x[..., :half]], -1)


def causal(x: Any) -> Any:
    steps = torch.arange(x.shape[1])
    return (x @ x.transpose(1, 2)).masked_fill(steps[None] > steps[:, None], -1e4).softmax(-1) @ x


def overwritten(x: Any) -> Any:
    y = x.clone()
    y[:, 1:3] = 0
    return y


def relative(x: Any) -> Any:
    steps = torch.arange(x.shape[1])
    return F.embedding(steps[:, None] - steps[None] + 7, torch.ones(15, 2)) + x.sum()


FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "windows": (windows, IMAGES),
    "padded-to-multiple": (padded_to_multiple, "f32[n]"),
    "rotated": (rotated, ROWS),
    "causal": (causal, STEPS),
    "overwritten": (overwritten, "f32[2,6]"),
    "relative": (relative, ROWS),
    "positions": (lambda x: x + F.embedding(torch.arange(x.shape[1]) + 2, torch.ones(12, 8)), STEPS),
    "table": (lambda x: x + torch.ones(1, 10, 8)[:, : x.shape[1]], STEPS),
    "flatten": (lambda x: x.flatten(2).transpose(1, 2), IMAGES),
    "heads": (lambda x: x.reshape(x.shape[0], -1, 3), ROWS),
    "expand": (lambda x: torch.cat([torch.ones(1, 1, 8).expand(x.shape[0], -1, -1), x], 1), STEPS),
    "repeat": (lambda x, y: x.repeat(1, y.shape[0]), ROWS, "f32[m]"),
    "last": (lambda x: x[:, -1] + x[:, 2], STEPS),
    "strided": (lambda x: x[:, 1::2] + x[:, ::2], STEPS),
    "shifted": (lambda x: x[:, 1:] - x[:, :-1], STEPS),
    "split": (lambda x: x.split([3, 5], -1), STEPS),
    "chunk": (lambda x: x.chunk(2, -1), STEPS),
    "unbind": (lambda x: x.unbind(1)[2], IMAGES),
    "stack": (lambda x, y: torch.stack([x, y], 1), ROWS, "f32[b,m]"),
    "where": (lambda x, y: torch.where(y > 0, x, 0.0), ROWS, "f32[m]"),
    "zeros": (lambda x: x.new_zeros(x.shape[0], 2 * x.shape[1] + 1) + x.sum(), ROWS),
    "triangle": (lambda x: x.tril(), ROWS),
    "flip": (lambda x: x.flip(1).cumsum(1), ROWS),
    "roll": (lambda x: x.roll(2, -1), STEPS),
    "topk": (lambda x: x.topk(4)[0], ROWS),
    "sort": (lambda x: x.sort(1)[0], ROWS),
    "argmax": (lambda x: x.gather(1, x.argmax(1, keepdim=True)), ROWS),
    "index": (lambda x: x[:, torch.tensor([0, 4])], STEPS),
    "variance": (lambda x: (x - x.mean(-1, True)) * torch.rsqrt(x.var(-1, keepdim=True)), STEPS),
    "normalize": (lambda x: F.normalize(x, dim=-1).log_softmax(1), STEPS),
    "einsum": (lambda x, y: torch.einsum("bid,bjd->bij", x, y), STEPS, "f32[b,m,8]"),
    "attention": (lambda x, y: F.scaled_dot_product_attention(x, y, y), "f32[2,n,8]", "f32[2,m,8]"),
    "reflect": (lambda x: F.pad(x, (3, 1, 0, 2), "reflect"), IMAGES),
    "replicate": (lambda x: F.pad(x, (1, 1, 1, 1), "replicate"), IMAGES),
    "max-pool": (lambda x: F.max_pool2d(x, 3, 2, 1, ceil_mode=True), IMAGES),
    "avg-pool": (lambda x: F.avg_pool2d(x, 3, 2), IMAGES),
    "global-pool": (lambda x: F.adaptive_avg_pool2d(x, 1), IMAGES),
    "nearest": (lambda x: F.interpolate(x, scale_factor=2), IMAGES),
    "bilinear": (lambda x: F.interpolate(x, (5, 7), mode="bilinear"), "f32[b,4,8,12]"),
    "shuffle": (lambda x: F.pixel_shuffle(x, 2), IMAGES),
    "unshuffle": (lambda x: F.pixel_unshuffle(x, 2), IMAGES),
    "grid": (lambda x, y: F.grid_sample(x, y, align_corners=False), IMAGES, "f32[b,n,3,2]"),
    "conv1d": (lambda x: F.conv1d(x.transpose(1, 2), torch.ones(4, 8, 3), stride=2, dilation=2), STEPS),
    "conv3d": (lambda x: F.conv3d(x[:, None], torch.ones(2, 1, 2, 3, 3)), IMAGES),
    "deconv": (lambda x: F.conv_transpose2d(x, torch.ones(4, 2, 4, 4), stride=2, padding=1), IMAGES),
    "group-norm": (lambda x: F.group_norm(x, 2), "f32[2,4,6,6]"),
    "glu": (lambda x: F.glu(x), STEPS),
    "halved": (
        lambda x: x[:, : (x.shape[1] / 2).ceil().int()] if torch.jit.is_tracing() else x[:, : -(-x.shape[1] // 2)],
        ROWS,
    ),
    "sum": (lambda x: x.sum().reshape(1), ROWS),
}


def network(name: str, function: Callable[..., Any], *types: str, target: Any) -> Network:
    used = [size for size in SIZES if any(re.search(rf"\b{size}\b", text) for text in types)]
    return Network(
        name,
        lambda: Called(nn.Identity(), lambda _, *inputs: function(*inputs)),
        dict(zip("xy", types)),
        {size: SIZES[size] for size in used},
        {size: RANGES[size] for size in used},
        target=target,
    )


def networks() -> list[Network]:
    return [network(name, *row, target=TARGETS[place % 3]) for place, (name, row) in enumerate(FUNCTIONS.items())]
