#!/usr/bin/env python3
"""Record `verify` cases for whole ONNX graphs: exported architectures, and small graphs that checkers get wrong.

Every expected type is what onnxruntime produced at the case's points. A dimension is an integer if it was the
same at all of them, else the list of its sizes. A broken graph failed at every point. Large weights are written
as references to a data file that does not exist, since no verdict needs them.
"""

import argparse
import io
import math
import random
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import torch
import torchvision
import transformers
from onnx import helper, numpy_helper
from onnx_nodes import IGNORE, clone, execute, refusal, session, strip, tensor_type, write_cases
from torch import nn

POINTS, VOCABULARY = 4, 50
SIZES = {"batch": range(2, 7), "seq": range(7, 30), "past": range(31, 60), "h": range(33, 200), "w": range(33, 200)}
SIZES["pinned"] = range(2, 62)  # reshape-pins-dimension declares it dynamic, yet runs only at 62


@dataclass
class Architecture:
    build: Callable[[], nn.Module]
    inputs: dict  # name to (dtype, dimensions); a dimension is a size, a name or a sum of names
    call: Callable = lambda module, *inputs: module(*inputs)
    sizes: dict = field(default_factory=dict)  # overrides SIZES
    exporters: tuple = ("dynamo", "legacy")


class Caller(nn.Module):
    def __init__(self, architecture):
        super().__init__()
        self.net, self.call = architecture.build(), architecture.call

    def forward(self, *inputs):
        return self.call(self.net, *inputs)


class UNet(nn.Module):
    """Resizes once by a factor, which needs h//2 and w//2 to be even, and once to a skip connection's size."""

    def __init__(self):
        super().__init__()
        widths = [(3, 4), (4, 8), (8, 16), (24, 8), (12, 4)]
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv2d(i, o, 3, padding=1), nn.GroupNorm(2, o), nn.SiLU()) for i, o in widths
        )
        self.head, self.pool = nn.ConvTranspose2d(4, 2, 3, stride=2, padding=1), nn.MaxPool2d(2)

    def forward(self, x):
        top = self.blocks[0](x)
        middle = self.blocks[1](self.pool(top))
        x = nn.functional.interpolate(self.blocks[2](self.pool(middle)), scale_factor=2.0)
        x = self.blocks[3](torch.cat([x, middle], 1))
        x = nn.functional.interpolate(x, size=top.shape[2:], mode="bilinear")
        return self.head(self.blocks[4](torch.cat([x, top], 1)))


def transformer(name, config, **options):
    """A builder for a two-layer model of the transformers library."""
    options = {"vocab_size": VOCABULARY, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, **options}
    return lambda: getattr(transformers, name)(getattr(transformers, config)(**options))


def decode_step(module, ids, mask, *past):
    cache = transformers.DynamicCache(config=module.config)
    for layer in range(len(past) // 2):
        cache.update(past[2 * layer], past[2 * layer + 1], layer)
    logits = module(input_ids=ids, attention_mask=mask, past_key_values=cache, use_cache=True).logits
    return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))


IMAGE = {"image": ("float32", ["batch", 3, "h", "w"])}
TOKENS = dict.fromkeys(("input_ids", "attention_mask"), ("int64", ["batch", "seq"]))
CACHE = {f"past.{i}.{part}": ("float32", ["batch", 2, "past", 8]) for i in (0, 1) for part in ("key", "value")}
ARCHITECTURES = {
    "resnet18": Architecture(lambda: torchvision.models.resnet18(num_classes=10), IMAGE),
    "mobilenet": Architecture(lambda: torchvision.models.mobilenet_v3_small(num_classes=10), IMAGE),
    "bert": Architecture(
        transformer("BertModel", "BertConfig", intermediate_size=48),
        TOKENS,
        lambda module, ids, mask: module(input_ids=ids, attention_mask=mask).to_tuple(),
    ),
    "gpt2": Architecture(
        transformer("GPT2LMHeadModel", "GPT2Config", bos_token_id=0, eos_token_id=0),
        TOKENS,
        lambda module, ids, mask: module(input_ids=ids, attention_mask=mask, use_cache=False).logits,
    ),
    "llama": Architecture(
        transformer("LlamaForCausalLM", "LlamaConfig", intermediate_size=48, num_key_value_heads=2),
        {**TOKENS, "attention_mask": ("int64", ["batch", "past + seq"]), **CACHE},
        decode_step,
    ),
    "unet": Architecture(UNet, IMAGE, sizes={dim: [n for n in range(16, 70) if n // 2 % 2 == 0] for dim in "hw"}),
}

# Small graphs in ONNX's text syntax: inputs, declared output, body. Execution decides which are valid.
RESHAPE = "s = Constant<value=int64[{}] {{{}}}>() y = Reshape(x, s)"
SPLIT_HEADS = "d = Shape<end=2>(x) t = Constant<value=int64[2] {{-1,{}}}>() s = Concat<axis=0>(d, t) y = Reshape(x, s)"
UPSCALE = 'c = Conv(x, k) s = Constant<value=float[4] {1,1,2,2}>() y = Resize(c, "", s)'
SMALL = {
    "reshape-count-differs": ("float[12,7,512] x", "", RESHAPE.format(3, "18,36,128")),
    "reshape-count-agrees": ("float[12,7,512] x", "", RESHAPE.format(3, "12,28,128")),
    "reshape-fixed-61": ("float[61,1,512] x", "", RESHAPE.format(3, "62,8,64")),
    "reshape-fixed-62": ("float[62,1,512] x", "", RESHAPE.format(3, "62,8,64")),
    "reshape-pins-dimension": ("float[pinned,1,512] x", "", RESHAPE.format(3, "62,8,64")),
    "conv-channels-differ": ("float[1,4,8,8] x, float[6,3,3,3] k", "", "y = Conv(x, k)"),
    "conv-channels-agree": ("float[batch,6,h,w] x, float[6,3,3,3] k", "", "y = Conv<group=2>(x, k)"),
    "convtranspose-group-3": ("float[1,32,8,8] x, float[32,4,3,3] k", "", "y = ConvTranspose<group=3>(x, k)"),
    "convtranspose-group-4": ("float[1,32,h,w] x, float[32,4,3,3] k", "", "y = ConvTranspose<group=4>(x, k)"),
    "declared-size-false": ("float[1,3,256,256] x, float[3,3,37,37] k", "float[1,3,256,256]", UPSCALE),
    "declared-size-true": ("float[1,3,256,256] x, float[3,3,37,37] k", "float[1,3,440,440]", UPSCALE),
    "declared-name-false": ("float[1,3,h,w] x, float[3,3,1,1] k", "float[1,3,h,w]", UPSCALE),
    "declared-name-fresh": ("float[1,3,h,w] x, float[3,3,1,1] k", "float[1,3,out_h,out_w]", UPSCALE),
    "matmul-dtypes-differ": ("float16[2,3] a, float[3,4] b", "", "y = MatMul(a, b)"),
    "matmul-dtypes-agree": ("float16[batch,3] a, float[3,4] b", "", "c = Cast<to=1>(a) y = MatMul(c, b)"),
    "concat-sum": ("float[5,2] a, float[seq,2] b", "", "y = Concat<axis=0>(a, b)"),
    "concat-other-axis-differs": ("float[5,2] a, float[seq,3] b", "", "y = Concat<axis=0>(a, b)"),
    "split-heads-by-zeros": ("float[batch,seq,2048] x", "", RESHAPE.format(4, "0,0,-1,64")),
    "split-heads-by-shape": ("float[batch,seq,2048] x", "", SPLIT_HEADS.format(64)),
    "split-heads-indivisible": ("float[batch,seq,2048] x", "", SPLIT_HEADS.format(60)),
}


def dims(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def size(dim, point):
    return dim if isinstance(dim, int) else sum(point[name] for name in dim.split(" + "))


def draw_points(shapes, sizes, rng):
    """Sizes for the named dimensions, drawn without repeats. The first point has a batch of 1."""
    names = sorted({name for shape in shapes for dim in shape if isinstance(dim, str) for name in dim.split(" + ")})
    columns = {name: rng.sample(sizes[name], POINTS) for name in names}
    if "batch" in columns:
        columns["batch"][0] = 1
    return [{name: column[i] for name, column in columns.items()} for i in range(POINTS if names else 1)]


def draw_array(dtype, shape, point, generator):
    """Integers are 0 or 1, which suits both token ids and masks."""
    return (2 * generator.random([size(dim, point) for dim in shape])).astype(dtype)


def draw_feeds(model, point, seed=0):
    generator, feeds = np.random.default_rng(seed), {}
    for value in model.graph.input:
        dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        feeds[value.name] = draw_array(dtype, dims(value), point, generator)
    return feeds


def export(architecture, point, dynamo):
    generator, shapes = np.random.default_rng(0), {name: shape for name, (_, shape) in architecture.inputs.items()}
    example = tuple(torch.from_numpy(draw_array(*spec, point, generator)) for spec in architecture.inputs.values())
    axes = {name: {i: dim for i, dim in enumerate(shape) if isinstance(dim, str)} for name, shape in shapes.items()}
    module, options = Caller(architecture).eval(), {"input_names": list(shapes), "dynamo": dynamo, "verbose": False}
    if dynamo:  # The names are put back below, so that both exporters give the same inputs.
        dynamic = (tuple(dict.fromkeys(named, torch.export.Dim.DYNAMIC) for named in axes.values()),)
        model = torch.onnx.export(module, example, dynamic_shapes=dynamic, **options).model_proto
    else:
        torch.onnx.export(module, example, file := io.BytesIO(), dynamic_axes=axes, opset_version=17, **options)
        model = onnx.load_from_string(file.getvalue())
    for value in model.graph.input:
        for axis, name in axes[value.name].items():
            value.type.tensor_type.shape.dim[axis].dim_param = name
    strip(model)
    return model


def observe(model, points):
    """The type of every tensor that a node of the main graph produces, where no size varies with the data."""
    exposed, outputs = clone(model), {value.name for value in model.graph.output}
    names = [name for node in model.graph.node for name in node.output if name]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in outputs)
    runner, types = session(exposed), {}
    runs = [runner.run(names, draw_feeds(model, point, seed)) for seed in (0, 1) for point in points]
    for name, arrays in zip(names, zip(*runs)):
        shapes = [array.shape for array in arrays if isinstance(array, np.ndarray)]
        if len(set(map(len, shapes))) == 1 and shapes[: len(points)] == shapes[len(points) :]:
            shape = [s[0] if len(set(s)) == 1 else list(s) for s in zip(*shapes[: len(points)])]
            types[name] = tensor_type(arrays[0].dtype, shape)
    return types


def declared_truly(model, points):
    """Whether each declared output size, or name taken from the inputs, is what execution gives."""
    for point in points:
        for value, array in zip(model.graph.output, execute(model, draw_feeds(model, point))):
            declared = [point.get(dim, dim) for dim in dims(value)]
            if any(isinstance(dim, int) and dim != real for dim, real in zip(declared, array.shape)):
                return False
    return True


def fails_everywhere(model, points):
    """Sizes of 1 are tried too, since they broadcast with anything."""
    ones = [{**points[-1], name: 1} for name in points[-1]]
    return all(refusal(model, draw_feeds(model, point)) for point in (*points, *ones))


def constants(model):
    """Initializers and the values of Constant nodes, in a fixed order."""
    held = [a.t for node in model.graph.node if node.op_type == "Constant" for a in node.attribute if a.HasField("t")]
    return [*model.graph.initializer, *held]


def with_constant(model, index, array):
    model = clone(model)
    tensor = constants(model)[index]
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    return model


def wrong_weight(model, points, rng):
    """A copy in which a weight first used in the second half has two rows or columns too many."""
    early = {name for node in model.graph.node[: len(model.graph.node) // 2] for name in node.input}
    for index, tensor in rng.sample(list(enumerate(model.graph.initializer)), len(model.graph.initializer)):
        if tensor.name not in early and tensor.data_type == tensor.FLOAT and len(tensor.dims) >= 2:
            shape = list(tensor.dims)
            shape[rng.randrange(2)] += 2
            if fails_everywhere(broken := with_constant(model, index, np.zeros(shape, np.float32)), points):
                return broken
    return None


def wrong_reshape(model, points, rng):
    """A copy in which a constant that reaches a Reshape is one too large, if there is such a constant."""
    for index, tensor in rng.sample(list(enumerate(constants(model))), len(constants(model))):
        array = numpy_helper.to_array(tensor).copy()
        if array.dtype == np.int64 and 0 < array.size <= 8 and 4 <= array.max() <= 1024:
            array.flat[array.argmax()] += 1
            broken = with_constant(model, index, array)
            divisible = {**points[0], "batch": int(array.max())}  # Such a batch could make a -1 come out whole.
            text = refusal(broken, draw_feeds(broken, points[-1])) or ""
            # A divisor that is one too large can give the right quotient at small sizes.
            small = [dict.fromkeys(points[0], size) for size in range(2, 3 * min(int(array.max()), 12))]
            if "Reshape" in text and fails_everywhere(broken, [divisible, *points, *small]):
                return broken
    return None


def save(model, out, name, points, **expect):
    """Write the model without its large weights, and return its case."""
    model, offset = clone(model), 0
    for tensor in model.graph.initializer:
        if math.prod(tensor.dims) > (8 if tensor.data_type == tensor.FLOAT else 64):
            length = len(tensor.raw_data)
            onnx.external_data_helper.set_external_data(tensor, "weights.bin", offset, length)
            tensor.ClearField("raw_data")
            offset += length
    (out / "onnx").mkdir(parents=True, exist_ok=True)
    (out / "onnx" / f"{name}.onnx").write_bytes(model.SerializeToString())
    (out / "onnx/weights.bin").write_bytes(bytes(16384))  # enough for the U-Nets, which the docs show
    case = {"id": name, "query": "verify", "file": f"onnx/{name}.onnx", "expect": expect, "ignore": IGNORE}
    return {**case, "points": points} if points[0] else case


def valid_case(model, out, name, points):
    values = observe(model, points)
    outputs = [{"name": value.name, "type": values[value.name]} for value in model.graph.output]
    return save(model, out, name, points, ok=True, outputs=outputs, values=values)


def architecture_cases(architectures, seed, out):
    for stem, architecture in architectures.items():
        for exporter in architecture.exporters:
            name = f"{stem}-{exporter}"
            rng = random.Random(f"{seed}:{name}")
            torch.manual_seed(seed)
            points = draw_points([shape for _, shape in architecture.inputs.values()], SIZES | architecture.sizes, rng)
            model = export(architecture, points[-1], exporter == "dynamo")
            yield valid_case(model, out, name, points)
            for fault in (wrong_weight, wrong_reshape):
                if broken := fault(model, points, rng):
                    yield save(broken, out, f"{name}-{fault.__name__.replace('_', '-')}", points, ok=False)


def small_cases(seed, out):
    for name, (inputs, declared, body) in SMALL.items():
        model = onnx.parser.parse_model(
            f'<ir_version: 10, opset_import: ["": 20]> g ({inputs}) => ({declared} y) {{ {body} }}'
        )
        points = draw_points(map(dims, model.graph.input), SIZES, random.Random(f"{seed}:{name}"))
        if fails_everywhere(model, points) or not declared_truly(model, points):
            yield save(model, out, name, points, ok=False)
        else:
            yield valid_case(model, out, name, points)


def main(suite, architectures, small):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    cases = list(small_cases(options.seed, options.out)) if small else []
    cases += architecture_cases(architectures, options.seed, options.out)
    write_cases(options.out / f"{suite}.jsonl", cases)


if __name__ == "__main__":
    main("onnx_graphs", ARCHITECTURES, small=True)
