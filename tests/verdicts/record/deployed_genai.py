"""The `genai` group: decoders with a KV cache, in the layout that onnxruntime-genai's model builder emits.

Needs onnx, onnxruntime and numpy.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from deployed_judge import Recorder, Sizes
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

MICROSOFT = "com.microsoft"
BATCH, NEW, PAST, TOTAL = "batch_size", "sequence_length", "past_sequence_length", "total_sequence_length"


@dataclass
class Llama:
    hidden: int = 64
    heads: int = 4
    kv_heads: int = 2
    head_size: int = 16
    inner: int = 80
    vocabulary: int = 96
    context: int = 64
    layers: int = 2
    dtype: str = "float32"
    bits: int = 0
    block: int = 32
    zero_points: bool = False
    packed: bool = True
    position_ids: bool = False
    keep_axis: bool = True
    nodes: list[NodeProto] = field(default_factory=list)
    weights: dict[str, np.ndarray] = field(default_factory=dict)

    def weight(self, name: str, *shape: int, dtype: str = "") -> str:
        self.weights[name] = np.ones(shape, dtype or self.dtype)
        return name

    def constant(self, value: int | list[int]) -> str:
        name = f"/model/constants/INT64/{value}"
        self.weights[name] = np.array(value, np.int64)
        return name

    def node(self, name: str, kind: str, inputs: list[str], more: tuple[str, ...] = (), **attributes: Any) -> str:
        output = f"/model/{name}/{kind}/output_0"
        self.nodes.append(helper.make_node(kind, inputs, [output, *more], f"/model/{name}/{kind}", **attributes))
        return output

    def linear(self, name: str, x: str, k: int, n: int) -> str:
        if not self.bits:
            return self.node(name, "MatMul", [x, self.weight(f"{name}.weight", k, n)])
        blocks = -(-k // self.block)
        inputs = [x, self.weight(f"{name}.qweight", n, blocks, self.block * self.bits // 8, dtype="uint8")]
        inputs.append(self.weight(f"{name}.scales", n * blocks))
        if self.zero_points:
            inputs.append(self.weight(f"{name}.qzeros", n * -(-blocks * self.bits // 8), dtype="uint8"))
        return self.node(name, "MatMulNBits", inputs, domain=MICROSOFT, K=k, N=n, bits=self.bits, block_size=self.block)

    def embed(self) -> str:
        return self.node("embed", "Gather", [self.weight("embed.weight", self.vocabulary, self.hidden), "input_ids"])

    def norm(self, name: str, stream: str, update: str) -> tuple[str, str]:
        """The normalised sum, and the sum."""
        scale, total = self.weight(f"{name}.weight", self.hidden), f"/model/{name}/output_3"
        if not update:
            return self.node(name, "SimplifiedLayerNormalization", [stream, scale], axis=-1, stash_type=1), stream
        kind = "SkipSimplifiedLayerNormalization"
        return self.node(name, kind, [stream, update, scale], ("", "", total), domain=MICROSOFT, epsilon=1e-5), total

    def prepare(self) -> list[str]:
        """What every layer's attention takes from the mask: each row's length less one, and the total length."""
        one = self.constant([1])
        count = self.node("mask", "ReduceSum", ["attention_mask", one], keepdims=int(self.keep_axis))
        rows = self.node("mask/rows", "Cast", [self.node("mask", "Sub", [count, one])], to=TensorProto.INT32)
        width = self.node("mask", "Gather", [self.node("mask", "Shape", ["attention_mask"]), self.constant(1)], axis=0)
        return [rows, self.node("mask/total", "Cast", [width], to=TensorProto.INT32)]

    def tables(self) -> list[str]:
        return [self.weight(name, self.context, self.head_size // 2) for name in ("cos_cache", "sin_cache")]

    def rotate(self, name: str, x: str, heads: int) -> str:
        return self.node(name, "RotaryEmbedding", [x, "position_ids", *self.tables()], domain=MICROSOFT, interleaved=0)

    def project(self, name: str, x: str) -> list[str]:
        heads = {"q": self.heads, "k": self.kv_heads, "v": self.kv_heads}
        if self.packed:
            return [self.linear(f"{name}.qkv_proj", x, self.hidden, sum(heads.values()) * self.head_size), "", ""]
        parts = {p: self.linear(f"{name}.{p}_proj", x, self.hidden, n * self.head_size) for p, n in heads.items()}
        if self.position_ids:
            parts |= {p: self.rotate(f"{name}.{p}_rotary", parts[p], heads[p]) for p in "qk"}
        return list(parts.values())

    def attend(self, name: str, parts: list[str], past: list[str], present: tuple[str, ...], mask: list[str]) -> str:
        inputs = [*parts, *past, *mask, *([] if self.position_ids else self.tables())]
        return self.node(
            name,
            "GroupQueryAttention",
            inputs,
            present,
            domain=MICROSOFT,
            num_heads=self.heads,
            kv_num_heads=self.kv_heads,
            scale=self.head_size**-0.5,
            do_rotary=int(not self.position_ids),
        )

    def feed(self, name: str, x: str) -> str:
        gate, up = (self.linear(f"{name}.{part}_proj", x, self.hidden, self.inner) for part in ("gate", "up"))
        active = self.node(f"{name}/act", "Mul", [gate, self.node(f"{name}/act", "Sigmoid", [gate])])
        return self.linear(f"{name}.down_proj", self.node(name, "Mul", [active, up]), self.inner, self.hidden)

    def declare(self, name: str, *shape: int | str) -> ValueInfoProto:
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype)), shape)

    def build(self) -> ModelProto:
        integers = {"input_ids": NEW, "attention_mask": TOTAL} | ({"position_ids": NEW} if self.position_ids else {})
        inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, [BATCH, axis]) for n, axis in integers.items()]
        outputs = [self.declare("logits", BATCH, NEW, self.vocabulary)]
        mask, stream, update = self.prepare(), self.embed(), ""
        for layer in range(self.layers):
            name = f"layers.{layer}"
            past = [f"past_key_values.{layer}.{part}" for part in ("key", "value")]
            present = tuple(f"present.{layer}.{part}" for part in ("key", "value"))
            inputs += [self.declare(cache, BATCH, self.kv_heads, PAST, self.head_size) for cache in past]
            outputs += [self.declare(cache, BATCH, self.kv_heads, TOTAL, self.head_size) for cache in present]
            x, stream = self.norm(f"{name}.input_layernorm", stream, update)
            x = self.attend(f"{name}.attn", self.project(f"{name}.attn", x), past, present, mask)
            update = self.linear(f"{name}.attn.o_proj", x, self.heads * self.head_size, self.hidden)
            x, stream = self.norm(f"{name}.post_attention_layernorm", stream, update)
            update = self.feed(f"{name}.mlp", x)
        self.linear("lm_head", self.norm("final_norm", stream, update)[0], self.hidden, self.vocabulary)
        self.nodes[-1].output[0] = "logits"
        weights = [numpy_helper.from_array(array, name) for name, array in self.weights.items()]
        graph = helper.make_graph(self.nodes, "main_graph", inputs, outputs, weights)
        imports = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=imports, ir_version=10)


class PackedEmbedding(Llama):
    """The embedding shares the head's four-bit weights."""

    def embed(self) -> str:
        shape = self.constant([self.vocabulary, self.hidden * self.bits // 8])
        table = self.node("embed", "Reshape", ["lm_head.qweight", shape])
        inputs = [table, "input_ids", self.weight("embed.scales", self.vocabulary, self.hidden // self.block)]
        return self.node(
            "embed",
            "GatherBlockQuantized",
            inputs,
            domain=MICROSOFT,
            bits=self.bits,
            block_size=self.block,
            gather_axis=0,
            quantize_axis=1,
        )


class Experts(Llama):
    def route(self, name: str, x: str) -> str:
        return self.node(name, "Reshape", [self.linear(f"{name}.gate", x, self.hidden, 4), self.constant([-1, 4])])

    def feed(self, name: str, x: str) -> str:
        up = [self.weight(f"{name}.up", 4, 2 * self.inner, self.hidden), self.weight(f"{name}.b1", 4, 2 * self.inner)]
        down = [self.weight(f"{name}.down", 4, self.hidden, self.inner), self.weight(f"{name}.b2", 4, self.hidden)]
        return self.node(
            name,
            "MoE",
            [x, self.route(name, x), *up, *down],
            domain=MICROSOFT,
            k=2,
            activation_type="swiglu",
            swiglu_fusion=1,
            normalize_routing_weights=1,
        )


class MultiHead(Llama):
    def prepare(self) -> list[str]:
        return [self.node("mask", "Cast", ["attention_mask"], to=TensorProto.INT32)]

    def attend(self, name: str, parts: list[str], past: list[str], present: tuple[str, ...], mask: list[str]) -> str:
        inputs = [*parts, "", *mask, "", *past]
        return self.node(name, "MultiHeadAttention", inputs, present, domain=MICROSOFT, num_heads=self.heads)


def step(batch: int, new: int, past: int, total: int | None = None) -> Sizes:
    return {BATCH: batch, NEW: new, PAST: past, TOTAL: past + new if total is None else total}


def record(recorder: Recorder, decoders: dict[str, Llama]) -> None:
    for name, decoder in decoders.items():
        pick = recorder.chance.randrange
        good = [step(2, pick(2, 20), 0), step(3, 1, pick(2, 40)), step(1, pick(2, 9), pick(2, 20))]
        bad = [step(1, decoder.context + 1, 0), step(2, pick(2, 6), pick(2, 20))]
        if isinstance(decoder, MultiHead):
            bad[1] = step(1, 3, 9, total=5)
        elif not decoder.position_ids:
            bad[0] = recorder.chance.choice([bad[0], step(1, 1, decoder.context)])
        recorder.model(f"genai/{name}", decoder.build(), good, bad)


def decoders() -> dict[str, Llama]:
    return {
        "llama-fp32": Llama(),
        "llama-fp16": Llama(dtype="float16", packed=False, keep_axis=False),
        "llama-int4": Llama(bits=4),
        "llama-int4-rotary": Llama(bits=4, block=16, zero_points=True, packed=False, position_ids=True),
        "llama-int4-embedding": PackedEmbedding(bits=4, keep_axis=False),
        "llama-experts": Experts(layers=1),
        "llama-multihead": MultiHead(kv_heads=4, packed=False, position_ids=True),
    }
