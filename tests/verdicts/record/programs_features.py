"""Quantised, distributed and training programs, and operators that write in place, for the `programs` suite."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
import torch.distributed._functional_collectives as collectives
import torchao.quantization as ao
from programs_truth import Builders, Subject, calling
from torch import Tensor, nn
from torch.nn import functional as F
from torch.testing._internal.distributed.fake_pg import FakeStore
from torchao.quantization.pt2e import move_exported_model_to_eval, quantize_pt2e
from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86
from torchao.testing.pt2e import _xnnpack_quantizer as xnnpack

aten = torch.ops.aten
ROWS = [{"b": 2, "s": 24, "w": 64}, {"b": 1, "s": 1}, {"b": 3, "s": 17}, {"w": 32}]


def applied(net: nn.Module, x: Tensor) -> Any:
    return net(x)


def perceptron() -> nn.Module:
    return nn.Sequential(nn.Linear(64, 128), nn.GELU(), nn.Linear(128, 32, bias=False))


# ---- Quantisation ----


def with_torchao(config: Callable[[], Any]) -> Subject:
    net = perceptron().bfloat16()
    ao.quantize_(net, config())
    return calling(net, {"x": "bf16[b,s,w]"}, applied, ROWS)


def int4_for_cpu() -> Any:
    from torchao.prototype.quantization.int4 import PrototypeInt4WeightOnlyConfig

    return PrototypeInt4WeightOnlyConfig(group_size=32)


TORCHAO = {
    "int8-weights": ao.Int8WeightOnlyConfig,
    "int8-dynamic": ao.Int8DynamicActivationInt8WeightConfig,
    "int4-cpu": int4_for_cpu,
    "intx-weights": lambda: ao.IntxWeightOnlyConfig(torch.int4, ao.PerGroup(32)),
    "intx-dynamic": ao.Int8DynamicActivationIntxWeightConfig,
    "float8-weights": ao.Float8WeightOnlyConfig,
}


def with_pt2e(quantizer: Callable[[], Any], trains: bool = False, converts: bool = True) -> Subject:
    layers = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.AdaptiveAvgPool2d(4), nn.Flatten(), perceptron()
    sizes = [{"b": 2, "h": 10}, {"b": 1}, {"h": 18}, {"h": 2}]
    subject = calling(nn.Sequential(*layers), {"x": "f32[b,3,h,10]"}, applied, sizes)
    prepare = quantize_pt2e.prepare_qat_pt2e if trains else quantize_pt2e.prepare_pt2e
    module = prepare(subject.export().module(), quantizer())
    module(torch.randn(2, 3, 10, 10))
    module = quantize_pt2e.convert_pt2e(module) if converts else module
    move_exported_model_to_eval(module)
    module.train = lambda mode=True: module
    module.eval = lambda: module
    return replace(subject, module=module, decomposes=converts)


def for_x86(**options: bool) -> Any:
    return x86.X86InductorQuantizer().set_global(x86.get_default_x86_inductor_quantization_config(**options))


def for_xnnpack(**options: bool) -> Any:
    return xnnpack.XNNPACKQuantizer().set_global(xnnpack.get_symmetric_quantization_config(**options))


PT2E = {
    "x86": partial(with_pt2e, for_x86),
    "x86-dynamic": partial(with_pt2e, partial(for_x86, is_dynamic=True)),
    "xnnpack": partial(with_pt2e, for_xnnpack),
    "xnnpack-dynamic": partial(with_pt2e, partial(for_xnnpack, is_dynamic=True, is_per_channel=True)),
    "qat": partial(with_pt2e, partial(for_x86, is_qat=True), True),
    "qat-prepared": partial(with_pt2e, partial(for_x86, is_qat=True), True, False),
}


def packed() -> Subject:
    def products(net: None, x: Tensor) -> Any:
        weight, scale = torch.ones(32, 64, dtype=torch.int8), torch.ones(())
        nibbles = aten._convert_weight_to_int4pack_for_cpu(weight.int(), 1)
        float8 = x.to(torch.float8_e4m3fn), weight.to(torch.float8_e4m3fn).T
        return (
            aten._weight_int8pack_mm(x, weight, x.new_ones(32)),
            aten._weight_int4pack_mm_for_cpu(x, nibbles, 32, x.new_ones(2, 32, 2)),
            torch._int_mm(x.to(torch.int8), weight.T),
            torch._scaled_mm(*float8, scale, scale, out_dtype=x.dtype),
        )

    return calling(None, {"x": "bf16[s,w]"}, products, ROWS[:3])


def new_dtypes() -> Subject:
    def convert(net: None, x: Tensor) -> Any:
        return x.view(torch.uint32), x.to(torch.uint64).T, x.to(torch.float8_e8m0fnu).float()

    return calling(None, {"x": "f32[s,w]"}, convert, ROWS)


# ---- Operators that write in place ----


@torch.library.custom_op("demo::store", mutates_args=("cache",))
def store(rows: Tensor, cache: Tensor) -> None:
    cache.view(rows.shape).copy_(rows)


@torch.library.custom_op("demo::accumulate", mutates_args=("totals", "count"))
def accumulate(rows: Tensor, totals: list[Tensor], count: Tensor | None, scale: float) -> Tensor:
    for total in totals:
        total += rows.sum(0).view(total.shape)
    return rows * scale


accumulate.register_fake(lambda rows, totals, count, scale: torch.empty_like(rows))
DECLARED = """demo::store(f32[n,w] rows, f32[n,w](a!) cache) -> ()
demo::accumulate(f32[n,w] rows, f32[w](a!)[] totals, Tensor(b!)? count, float scale) -> f32[n,w]
"""


def writing(version: int) -> Subject:
    def write(net: None, x: Tensor, cache: Tensor) -> Any:
        whole, table, totals = x.clone(), x.new_zeros(3, x.shape[1]), x.new_zeros(x.shape[1])
        store(x, whole)
        store(x, cache[1:])
        return whole, cache * 2, accumulate(x, [totals, table[1]], None, 2.0), totals, table

    torch._export.config.enable_auto_functionalized_v2_for_export = version == 2
    sizes = [{"s": 4, "w": 6, "extra": 0}, {"s": 7, "w": 3}, {"extra": 1}]
    subject = calling(None, {"x": "f32[s,w]", "cache": "f32[s+1+extra,w]"}, write, sizes)
    return replace(subject, operators=DECLARED, counted=False)


# ---- Collectives ----


def distributed() -> Subject:
    """The group has four ranks, of which only this one exists."""

    def exchange(net: nn.Module, x: Tensor) -> Any:
        group = torch.distributed.group.WORLD
        gathered = collectives.all_gather_tensor(net(x), 0, group)
        return (
            collectives.reduce_scatter_tensor(gathered, "sum", 0, group) + collectives.all_reduce(net(x), "avg", group),
            collectives.all_gather_tensor(x, 2, group) * 2,
            collectives.all_to_all_single(gathered, None, None, group) * 2,
            collectives.broadcast(x, 0, group) * 2,
            [part * 2 for part in collectives.all_reduce_coalesced([x, gathered], "max", group)],
        )

    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("fake", rank=0, world_size=4, store=FakeStore())
    return calling(perceptron(), {"x": "f32[b,s,w]"}, exchange, ROWS)


# ---- Attention, and training ----


def fused_attention() -> Subject:
    def attend(net: None, query: Tensor, key: Tensor) -> Any:
        output, _ = aten._scaled_dot_product_flash_attention_for_cpu(query, key, key)
        backward = aten._scaled_dot_product_flash_attention_for_cpu_backward
        return output, backward(output, query, key, key, output, query.sum(3), 0.0, False)

    inputs = {"query": "f32[b,2,s,8]", "key": "f32[b,2,t,8]"}
    return calling(None, inputs, attend, [{"b": 2, "s": 5, "t": 7}, {"b": 1, "s": 1}, {"t": 1}])


def training(net: nn.Module, shape: str) -> Subject:
    """The forward and the backward pass as one graph."""
    return replace(calling(net, {"x": shape}, lambda net, x: net(x).square().mean(), [{}]), trains=True)


class Attending(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.norm, self.project = nn.Embedding(9, 16), nn.LayerNorm(16), nn.Linear(16, 48)

    def forward(self, tokens: Tensor) -> Tensor:
        heads = self.project(self.norm(self.embed(tokens))).unflatten(2, (3, 2, 8)).permute(2, 0, 3, 1, 4)
        return F.gelu(F.scaled_dot_product_attention(*heads, is_causal=True))


# ---- Layers of torch.nn that the libraries' architectures leave out ----


def unpooled(net: nn.Module, x: Tensor) -> Tensor:
    return net(*F.max_pool2d(x[:, None], 2, return_indices=True))


def contractions(net: nn.Module, x: Tensor) -> Any:
    square, kernel = x @ x.mT, x.new_ones(1, 1, 1, x.shape[2])
    masks = [[False, False, True], [False, True, False], [True, True, True]]
    options = [1], [1, 1], [0, 0], [1, 1], False, [0, 0], 1
    gradients = [aten.convolution_backward(x[:, None, :, :1], x[:, None], kernel, *options, mask) for mask in masks]
    summed = torch.tensordot(x, x, ([0, 2], [0, 2]))
    return torch.baddbmm(square, x, x.mT), summed, gradients[0][2], gradients[1][1], gradients[2]


# Each with how it is called on f32[b,s,64].
LAYERS: dict[str, tuple[Callable[[], nn.Module], Callable[..., Any]]] = {
    "transformer": (partial(nn.Transformer, 64, 2, 1, 1, 32, batch_first=True), lambda net, x: net(x, x)),
    "lstm-cell": (partial(nn.LSTMCell, 64, 8), lambda net, x: net(x[:, 0])),
    "gru-cell": (partial(nn.GRUCell, 64, 8), lambda net, x: net(x[:, 0])),
    "rnn-cell": (partial(nn.RNNCell, 64, 8), lambda net, x: net(x[:, 0])),
    "lstm": (
        partial(nn.LSTM, 64, 8, bidirectional=True),
        lambda net, x: net(x[:, :1].expand(-1, 3, -1).transpose(0, 1))[0],
    ),
    "bilinear": (partial(nn.Bilinear, 64, 64, 3), lambda net, x: net(x, x)),
    "weight-norm": (lambda: nn.utils.parametrizations.weight_norm(nn.Linear(64, 3)), applied),
    "spectral-norm": (lambda: nn.utils.parametrizations.spectral_norm(nn.Linear(64, 3)), applied),
    "norms": (lambda: nn.Sequential(nn.RMSNorm(64), nn.LocalResponseNorm(2), nn.LPPool1d(2, 2), nn.RReLU()), applied),
    "group-norm": (partial(nn.GroupNorm, 2, 64), lambda net, x: net(x.mT[..., None].expand(-1, -1, -1, 2)).flatten(1)),
    "unpool": (partial(nn.MaxUnpool2d, 2), unpooled),
    "gru": (partial(nn.GRU, 64, 8, 2), lambda net, x: net(x[:, :1].expand(-1, 2, -1).transpose(0, 1))[0]),
    "contractions": (nn.Identity, contractions),
    "distances": (nn.PairwiseDistance, lambda net, x: (net(x, x), torch.cdist(x, x), torch.inner(x, x))),
}


def layer(name: str) -> Subject:
    build, call = LAYERS[name]
    # The counter leaves out products with a vector, which the spectral norm has.
    return replace(calling(build(), {"x": "f32[b,s,w]"}, call, ROWS), counted=name != "spectral-norm")


def builders() -> Builders:
    convolutional = nn.Conv2d(3, 4, 3), nn.GroupNorm(2, 4), nn.SiLU(), nn.MaxPool2d(2), nn.Conv2d(4, 4, 1), nn.ReLU()
    features = {
        "packed": packed,
        "new-dtypes": new_dtypes,
        "writing-v1": partial(writing, 1),
        "writing-v2": partial(writing, 2),
        "collectives": distributed,
        "fused-attention": fused_attention,
        "train-attention": lambda: training(Attending(), "i64[2,5]"),
        "train-convolutions": lambda: training(nn.Sequential(*convolutional), "f32[2,3,8,8]"),
    }
    return (
        {f"torchao/{name}": partial(with_torchao, config) for name, config in TORCHAO.items()}
        | {f"pt2e/{name}": build for name, build in PT2E.items()}
        | {f"layers/{name}": partial(layer, name) for name in LAYERS}
        | {f"features/{name}": build for name, build in features.items()}
    )
