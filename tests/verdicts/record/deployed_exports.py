"""The `fused` and `quantized` groups: torch models, exported and then put through ONNX Runtime's own tools.

Needs torch, torchvision, transformers, onnx, onnxscript, onnx_ir, onnxruntime and numpy.
"""

import io
import math
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx_ir
import torch
import torchvision
import transformers
from deployed_judge import LEVELS, Feed, Recorder, Sizes, ordinary, session
from onnx import ModelProto
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model
from onnxscript.rewriter.ort_fusions import optimize_for_ort
from torch import Tensor, nn

Input = tuple[torch.dtype, tuple[int | str, ...]]
Step = Callable[[ModelProto, "Source"], ModelProto]


@dataclass
class Source:
    """A torch model, its inputs (a string is a dynamic axis), sizes that run, and sizes that should not."""

    name: str
    build: Callable[[], nn.Module]
    inputs: dict[str, Input]
    good: list[Sizes]
    bad: list[Sizes]
    dynamo: bool = False

    @cached_property
    def exported(self) -> bytes:
        example = tuple(
            torch.ones([self.good[0].get(axis, axis) for axis in axes], dtype=dtype)
            for dtype, axes in self.inputs.values()
        )
        dynamic = {
            name: {place: axis for place, axis in enumerate(axes) if isinstance(axis, str)}
            for name, (_, axes) in self.inputs.items()
        }
        module, names = self.build().eval(), {"input_names": list(self.inputs), "output_names": ["output"]}
        for weight in module.parameters():  # Equal weights would be merged, and zero biases dropped.
            weight.data += 0.01 * torch.randn_like(weight)
        if self.dynamo:
            program = torch.onnx.export(module, example, dynamic_shapes=tuple(dynamic.values()), verbose=False, **names)
            return program.model_proto.SerializeToString()
        file = io.BytesIO()
        dynamic["output"] = {0: "batch"}
        torch.onnx.export(module, example, file, dynamo=False, opset_version=17, dynamic_axes=dynamic, **names)
        model = onnx.load_from_string(file.getvalue())
        self.declare_output(model)
        return model.SerializeToString()

    def declare_output(self, model: ModelProto) -> None:
        """Names each axis of the output that varies, as the author of an export would."""
        loaded = session(model.SerializeToString(), LEVELS.ORT_DISABLE_ALL)
        shapes = [loaded.run(None, ordinary(model, sizes))[0].shape for sizes in self.good]
        names = {tuple(sizes[name] for sizes in self.good): name for name in self.good[0]}
        axes = [seen[0] if len(set(seen)) == 1 else names.get(seen, f"out{i}") for i, seen in enumerate(zip(*shapes))]
        output = model.graph.output[0]
        output.CopyFrom(onnx.helper.make_tensor_value_info(output.name, output.type.tensor_type.elem_type, axes))


def through_files(model: ModelProto, convert: Callable[[Path, str], object]) -> ModelProto:
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(model, Path(scratch, "in.onnx"))
        convert(Path(scratch, "in.onnx"), f"{scratch}/out.onnx")
        return onnx.load(f"{scratch}/out.onnx")


def extended(model: ModelProto, _: Source) -> ModelProto:
    return through_files(model, lambda old, new: session(old, LEVELS.ORT_ENABLE_EXTENDED, new))


def rewritten(model: ModelProto, _: Source) -> ModelProto:
    return onnx_ir.to_proto(optimize_for_ort(onnx_ir.from_proto(model))[0])


def optimizer(kind: str, half: bool = False, **switches: Any) -> Step:
    def step(model: ModelProto, _: Source) -> ModelProto:
        options = FusionOptions(kind)
        vars(options).update(switches)
        fused = optimize_model(model, kind, 4, 32, options, opt_level=0)
        if half:
            fused.convert_float_to_float16(keep_io_types=True)
        return through_files(model, lambda _, new: fused.save_model_to_file(new))

    return step


def dynamic(**options: Any) -> Step:
    options["extra_options"] = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    return lambda model, _: through_files(model, lambda old, new: quantization.quantize_dynamic(old, new, **options))


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feed: Feed) -> None:
        noisy = {name: np.random.randn(*a.shape).astype(a.dtype) for name, a in feed.items() if a.dtype.kind == "f"}
        self.feeds: Iterator[Feed] = iter([feed | noisy])

    def get_next(self) -> Feed | None:
        return next(self.feeds, None)


def static(layout: str, **options: Any) -> Step:
    options = {"quant_format": quantization.QuantFormat[layout], **options}
    if layout == "QOperator":
        options["activation_type"] = quantization.QuantType.QUInt8

    def step(model: ModelProto, source: Source) -> ModelProto:
        reader = Calibration(ordinary(model, source.good[0]))
        return through_files(model, lambda old, new: quantization.quantize_static(old, new, reader, **options))

    return step


def four_bits(**options: Any) -> Step:
    def step(model: ModelProto, _: Source) -> ModelProto:
        quantizer = MatMulNBitsQuantizer(model, **{"block_size": 16, "is_symmetric": True, **options})
        quantizer.process()
        quantizer.model.topological_sort()
        return quantizer.model.model

    return step


Recipe = tuple[Source, str, list[Step]]


def record(recorder: Recorder, group: str, recipes: list[Recipe]) -> None:
    for source, label, steps in recipes:
        name = f"{group}/{source.name}-{label}"
        try:
            model = onnx.load_from_string(source.exported)
            for step in steps:
                model = step(model, source)
        except Exception as error:
            print(f"left out {name}: the tools fail with {error!r:.300}", flush=True)
            continue
        recorder.model(name, model, source.good, source.bad)


class Layer(nn.Module):
    """BERT's layer as transformers 4 wrote it, which is the form whose attention the optimizer recognises."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.dense = (nn.Linear(32, 32) for _ in range(4))
        self.feed = nn.Sequential(nn.Linear(32, 48), nn.GELU(), nn.Linear(48, 32))
        self.first, self.second = nn.LayerNorm(32), nn.LayerNorm(32)

    def attend(self, x: Tensor, mask: Tensor | None) -> Tensor:
        projected = (layer(x) for layer in (self.query, self.key, self.value))
        query, key, value = (p.view(p.size()[:-1] + (4, 8)).permute(0, 2, 1, 3) for p in projected)
        scores = query @ key.transpose(-1, -2) / math.sqrt(8)
        context = ((scores if mask is None else scores + mask).softmax(-1) @ value).permute(0, 2, 1, 3).contiguous()
        return self.dense(context.view(context.size()[:-2] + (32,)))

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        x = self.first(self.attend(x, mask) + x)
        return self.second(self.feed(x) + x)


class ClassicBert(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.places, self.segments = nn.Embedding(96, 32), nn.Embedding(64, 32), nn.Embedding(2, 32)
        self.norm, self.layers = nn.LayerNorm(32), nn.ModuleList([Layer(), Layer()])
        self.head = nn.Sequential(nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 3))
        self.register_buffer("positions", torch.arange(64)[None])

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Tensor:
        mask = (1.0 - attention_mask[:, None, None, :].float()) * -10000.0
        places = self.places(self.positions[:, : input_ids.size(1)])
        x = self.norm(self.words(input_ids) + self.segments(token_type_ids) + places)
        for layer in self.layers:
            x = layer(x, mask)
        return self.head(x[:, 0])


class Text(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask)[0]


class Image(Text):
    def forward(self, x: Tensor) -> Tensor:
        return self.model(x)[0]


SMALL = {
    "vocab_size": 96,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "max_position_embeddings": 64,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "use_cache": False,
}
IDS: Input = (torch.int64, ("batch", "length"))
TOKENS = {"input_ids": IDS, "attention_mask": IDS}
PIXELS: dict[str, Input] = {"x": (torch.float32, ("batch", 3, "height", "width"))}
LENGTHS = [{"batch": 2, "length": 7}, {"batch": 1, "length": 64}]
TOO_LONG = [{"batch": 1, "length": 65}]
PICTURES = [{"batch": 2, "height": 64, "width": 96}, {"batch": 1, "height": 45, "width": 37}]
GREY = [{"x": (1, 1, 64, 64)}]
PRODUCTS = ["MatMul", "Gemm", "Conv"]


def small(kind: str, head: Any = transformers.AutoModel, **changes: Any) -> nn.Module:
    return head.from_config(transformers.AutoConfig.for_model(kind, **(SMALL | changes)), attn_implementation="eager")


def resnet() -> nn.Module:
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1], num_labels=10)
    return Image(transformers.ResNetForImageClassification(config))


def mobilenet() -> nn.Module:
    model = torchvision.models.MobileNetV2(inverted_residual_setting=[[1, 8, 1, 1], [4, 16, 2, 2]])
    model.classifier = nn.Sequential(nn.Linear(1280, 8), nn.ReLU(), nn.Linear(8, 10))
    return model


def flat_resnet() -> nn.Module:
    """A ResNet trunk whose head takes one size of feature map, which several sizes of image give."""
    trunk = [nn.Conv2d(3, 8, 7, 2, 3), nn.ReLU(), nn.MaxPool2d(3, 2, 1), torchvision.models.resnet.BasicBlock(8, 8)]
    return nn.Sequential(*trunk, nn.Flatten(), nn.Linear(8 * 8 * 8, 16), nn.ReLU(), nn.Linear(16, 10))


def recipes() -> dict[str, list[Recipe]]:
    causal, images = transformers.AutoModelForCausalLM, transformers.AutoModelForImageClassification
    classic = Source("classic-bert", ClassicBert, TOKENS | {"token_type_ids": IDS}, LENGTHS, TOO_LONG)
    bert = Source("bert", lambda: Text(small("bert")), TOKENS, LENGTHS, TOO_LONG)
    gpt2 = Source("gpt2", lambda: Text(small("gpt2", causal)), TOKENS, LENGTHS, TOO_LONG)
    grouped = {"num_key_value_heads": 2, "head_dim": 16}
    llama = Source("llama", lambda: Text(small("llama", causal, **grouped)), TOKENS, LENGTHS, [], dynamo=True)
    # The rewriter gives GroupQueryAttention one length for the whole batch. With a batch above 1, ONNX Runtime 1.24
    # reads past it and may crash, and 1.32 refuses it.
    alone = dict.fromkeys(TOKENS, (torch.int64, (1, "length")))
    lone_llama = Source("llama", llama.build, alone, [{"length": 7}, {"length": 64}], [], dynamo=True)
    vit = Source(
        "vit",
        lambda: Image(small("vit", images, image_size=32, patch_size=8)),
        PIXELS,
        [{"batch": 2, "height": 32, "width": 32}, {"batch": 1, "height": 39, "width": 35}],
        [{"batch": 1, "height": 48, "width": 48}],
    )
    flat = Source(
        "flat-resnet",
        flat_resnet,
        PIXELS,
        [{"batch": 2, "height": 32, "width": 32}, {"batch": 1, "height": 16, "width": 61}],
        [{"batch": 1, "height": 33, "width": 32}],
    )
    residual = Source("resnet", resnet, PIXELS, PICTURES, GREY)
    mobile = Source("mobilenet", mobilenet, PIXELS, PICTURES, GREY)
    unsigned = quantization.QuantType.QUInt8
    return {
        "fused": [
            (classic, "optimizer", [optimizer("bert")]),
            (classic, "multihead", [optimizer("bert", use_multi_head_attention=True)]),
            (classic, "half", [optimizer("bert", half=True)]),
            (classic, "extended", [extended]),
            (bert, "optimizer", [optimizer("bert")]),
            (bert, "extended", [extended]),
            (gpt2, "optimizer", [optimizer("gpt2")]),
            (gpt2, "extended", [extended]),
            (lone_llama, "rewritten", [rewritten]),
            (llama, "extended", [optimizer("gpt2"), extended]),
            (vit, "optimizer", [optimizer("vit")]),
            (vit, "extended", [extended]),
            (residual, "extended", [extended]),
            (flat, "extended", [extended]),
            (mobile, "extended", [extended]),
        ],
        "quantized": [
            (classic, "fused-dynamic", [optimizer("bert"), dynamic()]),
            (classic, "operators", [static("QOperator")]),
            (bert, "dynamic", [dynamic(per_channel=True)]),
            (bert, "dynamic-extended", [dynamic(), extended]),
            (bert, "int4-gather", [four_bits(op_types_to_quantize=("MatMul", "Gather"))]),
            (gpt2, "qdq", [static("QDQ", op_types_to_quantize=PRODUCTS)]),
            (llama, "int4", [four_bits(is_symmetric=False, block_size=32)]),
            (llama, "int4-qdq", [four_bits(quant_format=quantization.QuantFormat.QDQ)]),
            (vit, "operators", [static("QOperator")]),
            (vit, "int4", [four_bits(accuracy_level=4)]),
            (residual, "operators", [static("QOperator", per_channel=True)]),
            (residual, "dynamic", [dynamic(weight_type=unsigned)]),
            (flat, "operators", [static("QOperator")]),
            (mobile, "qdq", [static("QDQ", per_channel=True)]),
            (mobile, "qdq-extended", [static("QDQ", activation_type=unsigned), extended]),
        ],
    }
