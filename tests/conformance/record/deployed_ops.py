"""Record `infer` cases for the operators of quantised, distributed and fused programs, on arguments drawn at random.

Needs torchao, torchvision and transformers. Cases whose id starts with `infer/` are eager runs on the CPU, the
collectives' in a group of two processes on loopback. Those that start with `meta/` have no kernel for the CPU, and are
what the meta kernel gives for fake tensors on CUDA.

Each drawn call is then spoiled in one place. Many of these kernels check less than they assume, so a spoiled call is a
case only if it is refused, or if its kernel checks all and its meta kernel agrees.
"""

import argparse
import collections
import contextlib
import importlib
import math
import multiprocessing
import os
import random
import re
import tempfile
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from datetime import timedelta
from pathlib import Path

import aten_ops
import aten_wire as wire
import torch
from torch._subclasses import FakeTensorMode

LIBRARIES = """torch.ao.quantization.fx._decomposed torch.distributed._functional_collectives torchao.quantization
torchvision transformers.integrations.moe"""
VALID, SPOILED = 10, 14  # for each operator
RANKS = 2
FLOATS = ["float32", "float16", "bfloat16"]
E4M3, E8M0, FLOAT4 = "float8_e4m3fn", "float8_e8m0fnu", "float4_e2m1fn_x2"
# Failures for want of a kernel, in the CPU or in Gloo, or in the Python binding.
ACCIDENTS = re.compile(
    "not implemented for|INTERNAL ASSERT|Expected a value|view size is not compatible|Invalid scalar type"
    "|Gloo::allgather"
)


def tensor(dtype, *shape):
    return wire.tensor_type(dtype, shape)


def columns(dtype, *shape):
    """A tensor whose matrices are column-major."""
    strides = [math.prod(shape[at + 1 :]) for at in range(len(shape) - 2)]
    return wire.tensor_type(dtype, shape, [*strides, 1, shape[-2]])


def sizes(rng, count, unit=1):
    return [unit * rng.randint(2, 6) for _ in range(count)]


def tiled(rows, depth, block):
    return math.ceil(rows / 128) * 128 * math.ceil(depth / block / 4) * 4


# ---- Each family yields an operator, its arguments, and perhaps its keywords ----


def packed(rng):
    dtype, (m, k, n) = rng.choice(FLOATS), sizes(rng, 3, 16)
    yield "aten._int_mm", [tensor(rng.choice(["int8", "uint8"]), m - 15, k + 1), tensor("int8", k + 1, n - 1)]
    yield "aten._weight_int8pack_mm", [tensor(dtype, m, k), tensor("int8", n - 1, k), tensor(dtype, n - 1)]
    yield "aten._convert_weight_to_int4pack_for_cpu", [tensor("int32", n, k), 1]
    group, count = rng.choice([16, 32, 32, 64, 128]), rng.randint(1, 3)
    x, nibbles = tensor(dtype, m, group * count), tensor("uint8", n, group * count // 2)
    yield "aten._weight_int4pack_mm_for_cpu", [x, nibbles, group, tensor(dtype, count, n, 2)]
    weights = tensor("float32", n * 32 * count + n * 2 * count)
    yield "aten._dyn_quant_matmul_4bit", [tensor("float32", m, 64 * count), weights, 32, 64 * count, n]


def packed_on_gpu(rng):
    (m, n), count, tiles = sizes(rng, 2, 8), rng.randint(1, 3), rng.choice([2, 4, 8])
    x, weight = tensor("bfloat16", m, 128 * count), tensor("int32", n // 8, 8 * count // tiles, 32, tiles // 2)
    scales = tensor("bfloat16", 2 * count, n)
    yield "aten._convert_weight_to_int4pack", [tensor("uint8", n, 64 * count), tiles]
    yield "aten._weight_int4pack_mm", [x, weight, 64, tensor("bfloat16", 2 * count, n, 2)]
    rest = [tensor("int32", n, 16 * count), 64, scales, tensor("int8", 2 * count, n)]
    yield "aten._weight_int4pack_mm_with_scales_and_zeros", [x, *rest]


def scaled(rng):
    (m, k, n), recipe, out = sizes(rng, 3), rng.randrange(2), rng.choice([None, *FLOATS])
    factors = [tensor(E4M3, m, k), tensor(rng.choice([E4M3, "float8_e5m2"]), k, n)]
    a, b = (tensor("float32", m, 1), tensor("float32", 1, n)) if recipe else (tensor("float32"), tensor("float32", 1))
    bias = rng.choice([None, tensor("float32", n)])
    yield "aten._scaled_mm", [*factors, a, b, bias, rng.choice([None, tensor("float32")]), out]
    yield "aten._scaled_mm_v2", [*factors, [a], [recipe], [0], [b], [recipe], [0], bias, out]


def scaled_on_gpu(rng):
    (m, k, n), dtype, out = sizes(rng, 3, 128), rng.choice([E4M3, FLOAT4]), "bfloat16"
    block = 32 if dtype == E4M3 else rng.choice([16, 32])
    scales = [tensor(E4M3 if block == 16 else E8M0, tiled(rows, k * (1 + (dtype == FLOAT4)), block)) for rows in (m, n)]
    factors, recipe = [tensor(dtype, m, k), columns(dtype, k, n)], [2 if block == 16 else 3]
    yield "aten._scaled_mm", [*factors, *scales, None, None, out]
    yield "aten._scaled_mm_v2", [*factors, scales[:1], recipe, [1], scales[1:], recipe, [1], None, out]
    factors, a = [tensor(E4M3, m, k), columns(E4M3, k, n)], columns("float32", m, k // 128)
    yield "aten._scaled_mm", [*factors, a, tensor("float32", k // 128, rng.choice([n, n // 128])), None, None, out]
    b = columns("float32", math.ceil(k / 512) * 4, n // 128)
    yield "aten._scaled_mm_v2", [*factors, [a], [4], [0], [b], [5], [0], None, out]


def groups(rng, dtype):
    """Two factors, their offsets, and the shapes of scales for their rows."""
    (m, k, n), count = sizes(rng, 3, 16), rng.randint(2, 4)
    left, right = [[count] * rng.randrange(2) for _ in range(2)]
    offsets = None if left and right else tensor("int32", count)
    each = 1 if left or right else count
    return [tensor(dtype, *left, m, k), columns(dtype, *right, k, n)], offsets, [[*left, m * each], [*right, n * each]]


def grouped(rng):
    factors, offsets, _ = groups(rng, rng.choice(FLOATS))
    yield "aten._grouped_mm", [*factors, offsets]
    dtype, (m, k, n, count) = rng.choice(FLOATS), sizes(rng, 4)
    experts = [tensor(dtype, m, k), tensor(dtype, count, k, n), tensor(rng.choice(["int32", "int64"]), count)]
    yield "transformers.grouped_mm_fallback", experts
    yield "transformers.grouped_mm_fallback_backward", [*experts, tensor(dtype, m, n)]


def grouped_on_gpu(rng):
    factors, offsets, shapes = groups(rng, E4M3)
    a, b = (tensor("float32", *shape) for shape in shapes)
    yield "aten._scaled_grouped_mm", [*factors, a, b, offsets]
    yield "aten._scaled_grouped_mm_v2", [*factors, [a], [1], [0], [b], [1], [0], offsets]
    m, k, n = sizes(rng, 3, 32)
    a, b = (tensor(E8M0, 3, tiled(rows, k, 32)) for rows in (m, n))
    yield "aten._scaled_grouped_mm", [tensor(E4M3, 3, n, k), columns(E4M3, 3, k, n), b, b]
    yield "aten._scaled_grouped_mm_v2", [tensor(E4M3, 3, m, k), columns(E4M3, 3, k, n), [a], [3], [1], [b], [3], [1]]


def attention_inputs(rng, dtype):
    """The query, key and value, a mask, and the sums of the rows."""
    batch, heads, length, keys = sizes(rng, 4)
    shared, width = rng.choice([1, heads, heads]), rng.choice([8, 16])
    query = tensor(dtype, batch, heads, length, width)
    if rng.random() < 0.4:
        query["strides"] = [heads * length * width, width, heads * width, 1]
    inputs = [query, *(tensor(dtype, batch, shared, keys, width) for _ in range(2))]
    sums = tensor("float64" if dtype == "float64" else "float32", batch, heads, length)
    return inputs, rng.choice([None, tensor(dtype, batch, heads, length, keys)]), sums


def attention(rng):
    inputs, mask, sums = attention_inputs(rng, rng.choice([*FLOATS, "float64"]))
    name, output = "aten._scaled_dot_product_flash_attention_for_cpu", dict(inputs[0])
    yield name, [*inputs, rng.choice([0.0, 0.0, 0.0, 0.5]), rng.random() < 0.5], {"attn_mask": mask}
    yield f"{name}_backward", [output, *inputs, output, sums, 0.0, False], {"attn_mask": mask}
    yield "aten._scaled_dot_product_attention_math", [*inputs, mask, 0.0, rng.random() < 0.2], {"enable_gqa": True}


def attention_on_gpu(rng):
    inputs, mask, sums = attention_inputs(rng, rng.choice(FLOATS[1:]))
    name, output, seeds = "aten._scaled_dot_product", dict(inputs[0]), [tensor("int64"), tensor("int64")]
    lengths, wanted = [None, None, inputs[0]["shape"][2], inputs[1]["shape"][2]], [True] * 3 + [rng.random() < 0.5]
    yield f"{name}_flash_attention", inputs
    yield f"{name}_efficient_attention", [*inputs, mask, rng.random() < 0.5]
    yield f"{name}_cudnn_attention", [*inputs, mask, True]
    yield f"{name}_fused_attention_overrideable", [*inputs, mask]
    yield f"{name}_flash_attention_backward", [output, *inputs, output, sums, *lengths, 0.0, False, *seeds]
    yield f"{name}_efficient_attention_backward", [output, *inputs, mask, output, sums, *seeds, 0.0, wanted]
    yield f"{name}_cudnn_attention_backward", [output, *inputs, output, sums, *seeds, mask, *lengths, 0.0, False]
    rest = [mask, wanted, output, sums, *lengths, 0.0, False, *seeds]
    yield f"{name}_fused_attention_overrideable_backward", [output, *inputs, *rest]


def pt2e(rng):
    shape, stored, name = sizes(rng, rng.randint(1, 3)), rng.choice(["int8", "uint8", "int16"]), "quantized_decomposed"
    span, out = [rng.choice([0, 0, 0, -128]), rng.choice([127, 127, 255]), stored], rng.choice(FLOATS)
    axis, group = rng.randrange(-len(shape), len(shape)), rng.choice([2, 4, 4, 16])
    for verb, dtype in ("quantize", rng.choice(FLOATS)), ("dequantize", stored):
        x, last = tensor(dtype, *shape), [out] * (verb == "dequantize")
        keywords = {"out_dtype": out} if last and rng.random() < 0.5 else {}
        pair, ends = [tensor("float64", 1), tensor("int64")], [tensor("int64"), tensor("int64", 1), stored]
        yield f"{name}.{verb}_per_tensor", [x, 0.5, 0, *span], keywords
        yield f"{name}.{verb}_per_tensor.tensor", [x, *pair, *span], keywords
        yield f"{name}.{verb}_per_tensor.tensor2", [x, *pair, *ends], keywords
        pair = [tensor("float32", shape[axis]), tensor("int64", shape[axis])]
        yield f"{name}.{verb}_per_channel", [x, *pair, axis, *span], keywords
        pair = [tensor("float32", *shape[:-1], 1), tensor("int64", *shape[:-1], 1)]
        yield f"{name}.{verb}_per_token", [x, *pair, *span, *last]
        pair = [tensor(kind, shape[0], max(8 // group, 1)) for kind in ("float32", "int8")]
        yield f"{name}.{verb}_per_channel_group", [tensor(dtype, shape[0], 8), *pair, *span, group, *last]
    for choice in "choose_qparams.tensor", "choose_qparams_symmetric.tensor":
        yield f"{name}.{choice}", [tensor(out, *shape), *span[:2], 0.001, stored]
    for choice in "choose_qparams_per_token_asymmetric", "_choose_qparams_per_token_asymmetric_impl":
        yield f"{name}.{choice}", [tensor(out, *shape), "int8"]


def torchao(rng):
    dtype, stored, rank = rng.choice(FLOATS), rng.choice(["int8", "uint8", "int32"]), rng.randint(1, 3)
    block, counts = ([rng.choice([1, 1, 2, 3]) for _ in range(rank)] for _ in range(2))
    shape, span = [size * count for size, count in zip(block, counts)], rng.choice([[None, None], [0, 15], [-8, 7]])
    x, scales, zeros = tensor(dtype, *shape), tensor(dtype, *counts), rng.choice([None, *[tensor("int8", *counts)] * 3])
    yield "torchao.quantize_affine", [x, block, scales, zeros, stored, *span]
    yield "torchao.dequantize_affine", [tensor(stored, *shape), block, scales, zeros, stored, *span, dtype]
    rest = [None, rng.choice([None, "float32"]), rng.choice([None, "int8"]), rng.random() < 0.5]
    yield "torchao.choose_qparams_affine", [x, rng.choice(["SYMMETRIC", "ASYMMETRIC"]), block, stored, *span, *rest]
    yield "torchao.choose_scale_float8", [x, block]
    yield "torchao.quantize_affine_float8_non_decomposed", [x, scales, *rng.choice([[], ["float8_e5m2"]])]
    yield "torchao.dequantize_affine_float8_non_decomposed", [tensor(E4M3, *shape), scales, *rng.choice([[], [dtype]])]


def fake_quantization(rng):
    shape = sizes(rng, rng.randint(1, 3))
    x, axis, name = tensor(rng.choice(FLOATS), *shape), rng.randrange(len(shape)), "aten.fake_quantize_per"
    scale, zero, on = tensor("float32", 1), tensor("int32", 1), tensor("int64", 1)
    channels = [tensor("float32", shape[axis]), tensor("int32", shape[axis])]
    for suffix in "", "_cachemask":
        yield f"{name}_tensor_affine{suffix}", [x, 0.5, rng.choice([0, 3, 300]), 0, 255]
        yield f"{name}_channel_affine{suffix}", [x, *channels, axis, 0, 255]
    yield f"{name}_tensor_affine.tensor_qparams", [x, scale, zero, 0, 255]
    yield "aten._fake_quantize_per_tensor_affine_cachemask_tensor_qparams", [x, scale, zero, on, 0, 255]
    by_channel = rng.random() < 0.5
    state = [channels[0], channels[0], *channels] if by_channel else [scale, scale, scale, zero]
    yield (
        "aten.fused_moving_avg_obs_fake_quant",
        [tensor("float32", *shape), on, on, *state, 0.5, 0, 255, axis, by_channel],
    )


def regions(rng):
    dtype, (batch, channels, side, count) = rng.choice(["float32", "float64"]), sizes(rng, 4)
    pooled = [tensor(dtype, batch, 4 * channels, side, 7), tensor(dtype, count, 5), 1.0, 2, rng.choice([1, 2, 3])]
    yield "torchvision.roi_align", [*pooled, -1, True]
    yield "torchvision.roi_pool", pooled
    yield "torchvision.ps_roi_align", [*pooled, 2]
    yield "torchvision.ps_roi_pool", pooled
    yield "torchvision.nms", [tensor(dtype, count, 4), tensor(dtype, count), 0.5]
    stride, split = rng.randint(1, 2), rng.randint(1, 2)
    plane = [(side - 1) // stride + 1, 5]
    filters = [tensor(dtype, batch, 4, side, 7), tensor(dtype, 6, 4 // split, 3, 3)]
    shifts = [tensor(dtype, batch, 18 * split, *plane), tensor(dtype, batch, 9 * split, *plane), tensor(dtype, 6)]
    yield "torchvision.deform_conv2d", [*filters, *shifts, stride, 1, 1, 0, 1, 1, split, split, rng.random() < 0.7]


def layers(rng):
    dtype, (batch, width, hidden) = rng.choice(["float32", "float64"]), sizes(rng, 3)
    x, state = tensor(dtype, batch, width), tensor(dtype, batch, hidden)
    for name, gates in ("lstm", 4), ("gru", 3), ("rnn_tanh", 1), ("rnn_relu", 1):
        weights = [tensor(dtype, gates * hidden, size) for size in (width, hidden)]
        biases = [tensor(dtype, gates * hidden) for _ in range(rng.choice([0, 2]))]
        yield f"aten.{name}_cell", [x, [state, dict(state)] if name == "lstm" else state, *weights, *biases]
    yield "aten._trilinear", [x, tensor(dtype, 3, width, hidden), state, [1, 3], [0], [1, 2], [2, 3]]
    other = tensor(dtype, *rng.choice([[], [width], [hidden, 1, width]]))
    yield "aten.inner", [x, other]
    yield "aten.pairwise_distance", [x, other, 2.0, 0.5, rng.random() < 0.5]
    matrices, left = tensor(dtype, *rng.choice([[], [1], [3, 1]]), width, width), rng.random() < 0.5
    sides = tensor(dtype, batch, *[width, hidden][:: 1 if left else -1])
    yield "aten.linalg_solve_triangular", [matrices, sides], {"upper": False, "left": left}
    yield "aten.rrelu", [x, 0.25, rng.choice([0.125, 0.5, 0.5]), rng.random() < 0.5]
    yield "aten.rrelu_with_noise_functional", [x, dict(x), 0.25, 0.5, rng.random() < 0.5]
    for count, rest in (2, []), (3, [[2] * 3, [0] * 3]):
        shape = sizes(rng, count + rng.randint(1, 2))
        yield f"aten.max_unpool{count}d", [tensor(dtype, *shape), tensor("int64", *shape), sizes(rng, count, 2), *rest]


def collectives(rng):
    rows, *rest = sizes(rng, rng.randint(1, 3), RANKS)
    x, other = tensor(rng.choice(FLOATS), rows, *rest), tensor("float32", RANKS, 3)
    how, halves, group = rng.choice(["sum", "sum", "max", "median"]), [rows // RANKS] * RANKS, "0"
    yield "_c10d_functional.all_reduce", [x, how, group]
    yield "_c10d_functional.all_reduce_", [x, how, group]
    yield "_c10d_functional.all_reduce_coalesced", [[x, other | {"dtype": x["dtype"]}], how, group]
    yield "_c10d_functional.all_gather_into_tensor_coalesced", [[x, other], RANKS, group]
    yield "_c10d_functional.reduce_scatter_tensor_coalesced", [[x, other], how, RANKS, group]
    yield "_c10d_functional.broadcast", [x, 0, group]
    yield "_c10d_functional.broadcast_", [x, 1, group]
    yield "_c10d_functional.wait_tensor", [x]
    yield "_c10d_functional.wait_tensors", [[x, other]]
    for space in "_c10d_functional", "_c10d_functional_autograd":
        yield f"{space}.all_gather_into_tensor", [x, RANKS, group]
        yield f"{space}.reduce_scatter_tensor", [x, how, RANKS, group]
        yield f"{space}.all_to_all_single", [x, halves, halves, group]


CHECKED = [pt2e, torchao]
ON_GPU = [packed_on_gpu, scaled_on_gpu, grouped_on_gpu, attention_on_gpu]
ON_CPU = [packed, scaled, grouped, attention, fake_quantization, regions, layers]


# ---- Running ----


def run(call, device):
    """The results, or the exception. Tensors on CUDA are fake."""
    try:
        with FakeTensorMode() if device == "cuda" else contextlib.nullcontext():
            op, args, kwargs = wire.arguments(call, fill="ones", device=device)
            results = wire.flatten(op(*args, **kwargs))
        return [torch.ops._c10d_functional.wait_tensor(item) for item in results] if "c10d" in call["op"] else results
    except Exception as error:  # noqa: BLE001 - the caller judges it
        return error


def type_of(result):
    if isinstance(result, torch.Tensor):
        return wire.type_of(result)
    return {"kind": "none"} if result is None else {"kind": "literal", "value": result}


def without_strides(type_):
    return type_ | {"strides": None}


def expectation(call, device, trusted):
    """None if the run does not settle it."""
    results = run(call, device)
    if isinstance(results, Exception):
        return None if ACCIDENTS.search(str(results)) else {"expect": {"ok": False}, "why": str(results)[:60]}
    outputs, fake = [*map(type_of, results)], aten_ops.run_fake(call) if device == "cpu" else None
    if not trusted and (not fake or [*map(without_strides, fake)] != [*map(without_strides, outputs)]):
        return None
    if "nms" in call["op"]:
        outputs = [wire.tensor_type("int64", [None])]
    plain = fake == outputs and not any("strides" in type_ for type_ in aten_ops.tensors(call))
    strided = plain or (fake == outputs and "flash" in call["op"])
    return {"expect": {"ok": True, "outputs": outputs}, "ignore": wire.IGNORE + ["strides"] * (not strided)}


def apart(*arguments):
    """The same in a child process, since some kernels crash on what they do not check."""
    with contextlib.suppress(BrokenProcessPool), ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(expectation, *arguments).result()


def as_rank(rank, store, *arguments):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", f"file://{store}", timedelta(seconds=30), RANKS, rank)
    found = expectation(*arguments)
    with contextlib.suppress(RuntimeError):
        torch.distributed.barrier()
    return found


def together(*arguments):
    """The same in a new group whose ranks all make the call. Gloo refuses some calls by ending the process."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(RANKS, multiprocessing.get_context("fork")) as pool,
    ):
        try:
            runs = [pool.submit(as_rank, rank, f"{folder}/store", *arguments) for rank in range(RANKS)]
            return runs[0].result()
        except BrokenProcessPool:
            return {"expect": {"ok": False}, "why": "the process ends"}


def on_cuda(value):
    if wire.is_tensor(value):
        return value | {"device": "cuda"}
    if isinstance(value, dict):
        return {key: on_cuda(item) for key, item in value.items()}
    return [*map(on_cuda, value)] if isinstance(value, list) else value


def cases_of(family, rng, judge):
    device, drawn = "cuda" if family in ON_GPU else "cpu", collections.defaultdict(list)
    for _ in range(VALID):
        for name, args, *kwargs in family(rng):
            op = name if name.count(".") == 2 else f"{name}.default"
            drawn[op].append({"op": op, "args": args, "kwargs": dict(*kwargs)})
    for op, calls in drawn.items():
        # Only a run knows the size of its group, and a block of less than one element has no meaning.
        changes = ["shape", "shape", "rank", "dtype", "layout"] + ["dim"] * (family not in (collectives, torchao))
        spoiled = [aten_ops.vary(rng.choice(calls), rng.choice(changes), rng) for _ in range(SPOILED)]
        for at, call in enumerate({wire.dumps(call): call for call in calls + spoiled}.values()):
            found = judge(call, device, call in calls)
            if found and (call in calls or family in CHECKED or not found["expect"]["ok"]):
                label, request = ("meta", on_cuda(call)) if device == "cuda" else ("infer", wire.shorten(call))
                yield {"id": f"{label}/{op}/{at}", "query": "infer", "request": request} | found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", default="", help="a regular expression for the families to record")
    options = parser.parse_args()
    wire.prepare_torch()
    for library in LIBRARIES.split():
        importlib.import_module(library)
    aten_ops.run_fake({"op": "aten.abs.default", "args": ["f32[2]"]})  # children inherit what this loads
    judges = dict.fromkeys(ON_CPU, apart) | {collectives: together} | dict.fromkeys(CHECKED + ON_GPU, expectation)
    families = [family for family in judges if re.match(options.only, family.__name__)]
    cases = [case for family in families for case in cases_of(family, random.Random(options.seed), judges[family])]
    wire.write_cases(options.out / "deployed_ops.jsonl", cases)


if __name__ == "__main__":
    main()
