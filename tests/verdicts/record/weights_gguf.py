"""The `gguf` group of the `weights` suite: tiny models written with the gguf package and judged by llama.cpp.

Needs gguf and numpy, and llama.cpp's llama-bench, llama-quantize and llama-gguf-split on PATH (recorded with b9222).
Shapes are in ggml's order, the row first. The totals are llama.cpp's, over all the files of a split model.
"""

import json
import math
import os
import random
import re
import struct
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Block
from gguf import GGUFValueType as Value
from weights_suite import BOTH, Group, Refused, Totals, Unclear

Shapes = dict[str, list[int]]
VALUE_TYPES = {bool: Value.BOOL, int: Value.UINT32, float: Value.FLOAT32, str: Value.STRING, list: Value.ARRAY}


@dataclass(frozen=True)
class Sizes:
    width: int = 64
    hidden: int = 96
    heads: int = 4
    kv_heads: int = 2
    head: int = 16
    blocks: int = 2
    vocabulary: int = 160
    context: int = 128


QUANTISABLE = Sizes(width=256, hidden=512, head=64)


@dataclass(frozen=True)
class Model:
    """A key that starts with a dot is the architecture's. A value is a Python value, or a (value, type) pair."""

    architecture: str
    keys: dict[str, Any]
    tensors: Shapes
    types: dict[str, Block] = field(default_factory=dict)

    def stating(self, keys: dict[str, Any]) -> "Model":
        return replace(self, keys=self.keys | keys)

    def holding(self, tensors: Shapes) -> "Model":
        return replace(self, tensors=self.tensors | tensors)

    def without(self, *names: str) -> "Model":
        assert all(name in self.keys or name in self.tensors for name in names), names
        keys = {key: value for key, value in self.keys.items() if key not in names}
        return replace(self, keys=keys, tensors={k: shape for k, shape in self.tensors.items() if k not in names})

    def write(self, path: Path) -> Path:
        writer = gguf.GGUFWriter(path, self.architecture)
        for key, value in self.keys.items():
            value, kind = value if isinstance(value, tuple) else (value, VALUE_TYPES[type(value)])
            writer.add_key_value(self.architecture + key if key.startswith(".") else key, value, kind)
        writer.data_alignment = self.keys.get("general.alignment", gguf.GGUF_DEFAULT_ALIGNMENT)
        for name, shape in self.tensors.items():
            block = self.types.get(name, Block.F32 if len(shape) == 1 else Block.F16)
            elements, size = gguf.GGML_QUANT_SIZES[block]
            zeros = np.zeros(math.prod(shape) * size // elements, np.int8)
            writer.add_tensor(name, zeros, raw_shape=shape[::-1], raw_dtype=block)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path


Builder = Callable[[Sizes], Model]


def tokens(count: int) -> dict[str, Any]:
    words = ["<unk>", "<s>", "</s>", "\n"] + [f"w{number}" for number in range(4, count)]
    kinds = [2, 3, 3] + [1] * (count - 3)
    return {"tokenizer.ggml.tokens": words, "tokenizer.ggml.scores": [0.0] * count, "tokenizer.ggml.token_type": kinds}


def per_block(s: Sizes, tensors: Shapes) -> Shapes:
    return {f"blk.{block}.{name}": shape for block in range(s.blocks) for name, shape in tensors.items()}


def in_every_block(s: Sizes, *names: str) -> list[str]:
    return list(per_block(s, dict.fromkeys(names, [])))


def llama(s: Sizes) -> Model:
    keys = {
        ".context_length": s.context,
        ".embedding_length": s.width,
        ".block_count": s.blocks,
        ".feed_forward_length": s.hidden,
        ".attention.head_count": s.heads,
        ".attention.head_count_kv": s.kv_heads,
        ".attention.layer_norm_rms_epsilon": 1e-5,
        "tokenizer.ggml.model": "llama",
    }
    if s.head * s.heads != s.width:
        keys |= {".attention.key_length": s.head, ".attention.value_length": s.head}
    ends = {"token_embd.weight": [s.width, s.vocabulary], "output_norm.weight": [s.width]}
    block = {
        "attn_norm.weight": [s.width],
        "attn_q.weight": [s.width, s.head * s.heads],
        "attn_k.weight": [s.width, s.head * s.kv_heads],
        "attn_v.weight": [s.width, s.head * s.kv_heads],
        "attn_output.weight": [s.head * s.heads, s.width],
        "ffn_norm.weight": [s.width],
        "ffn_gate.weight": [s.width, s.hidden],
        "ffn_up.weight": [s.width, s.hidden],
        "ffn_down.weight": [s.hidden, s.width],
    }
    tensors = ends | {"output.weight": [s.width, s.vocabulary]} | per_block(s, block)
    return Model("llama", keys | tokens(s.vocabulary), tensors)


def attention_biases(s: Sizes) -> Shapes:
    narrow = [s.head * s.kv_heads]
    return per_block(s, {"attn_q.bias": [s.head * s.heads], "attn_k.bias": narrow, "attn_v.bias": narrow})


def qwen2(s: Sizes) -> Model:
    return replace(llama(s), architecture="qwen2").holding(attention_biases(s))


def gemma2(s: Sizes) -> Model:
    model = replace(llama(replace(s, head=2 * s.head)), architecture="gemma2").without("output.weight")
    keys = {".attn_logit_softcapping": 50.0, ".final_logit_softcapping": 30.0, ".attention.sliding_window": 64}
    norms = {"post_attention_norm.weight": [s.width], "post_ffw_norm.weight": [s.width]}
    return model.stating(keys).holding(per_block(s, norms))


def phi3(s: Sizes) -> Model:
    apart = in_every_block(s, "attn_q.weight", "attn_k.weight", "attn_v.weight", "ffn_gate.weight")
    together = s.head * (s.heads + 2 * s.kv_heads)
    fused = {"attn_qkv.weight": [s.width, together], "ffn_up.weight": [s.width, 2 * s.hidden]}
    model = replace(llama(s), architecture="phi3").without(*apart).holding(per_block(s, fused))
    return model.stating({".attention.sliding_window": 0, ".rope.dimension_count": s.head})


def tool(*command: str | Path, cwd: str | None = None) -> subprocess.CompletedProcess[str]:
    quiet = os.environ | {"GGML_NO_BACKTRACE": "1"}
    return subprocess.run(command, cwd=cwd, env=quiet, capture_output=True, text=True, errors="replace", timeout=300)


def load(path: Path) -> Totals:
    """Loads the model and runs it on two tokens."""
    done = tool(
        "llama-bench", "-m", path, "-v", "-p", "2", "-n", "0", "-r", "1", "-t", "1", "--no-warmup", "-o", "json"
    )
    if done.returncode == 0:
        (result,) = json.loads(done.stdout)
        return {"parameters": result["model_n_params"], "nbytes": result["model_size"]}
    faults = re.findall(r"^(?:gguf_\w+: .*|.*error.*|.*GGML_ASSERT.*)$", done.stderr, re.MULTILINE)
    reason = faults[0] if faults else f"exit {done.returncode}"
    if "llama_context:" in done.stderr:
        raise Unclear(f"it loads, and then does not run: {reason}")
    raise Refused(reason)


def judge(group: Group, path: Path, mentions: str = "", counted: tuple[str, ...] = ()) -> None:
    group.verify(path, "llama.cpp", load, mentions, counted)


def record(group: Group, name: str, model: Model, mentions: str = "", counted: tuple[str, ...] = ()) -> None:
    judge(group, model.write(group.path(f"{model.architecture}-{name}.gguf")), mentions, counted)


def record_bytes(group: Group, name: str, model: Model, edit: Callable[[bytes], bytes]) -> None:
    path = model.write(group.path(f"{model.architecture}-{name}.gguf"))
    path.write_bytes(edit(path.read_bytes()))
    judge(group, path)


def record_contradictions(group: Group, build: Builder, s: Sizes, rng: random.Random, prefix: str = "") -> None:
    """The sound model, and the same with one number or one tensor changed."""
    model = build(s)
    record(group, f"{prefix}sound", model, counted=BOTH)
    assert group.cases[-1]["verdict"] == "yes", group.cases[-1]
    stated = {
        "head-count": {".attention.head_count": 2 * s.heads},
        "kv-head-count": {".attention.head_count_kv": rng.choice([n for n in (1, 2, s.heads) if n != s.kv_heads])},
        "embedding-length": {".embedding_length": 2 * s.width},
        "feed-forward-length": {".feed_forward_length": s.hidden + rng.choice([-32, 32, 64])},
        "block-count-high": {".block_count": s.blocks + 1},
        "block-count-low": {".block_count": s.blocks - 1},
        "token-list": tokens(s.vocabulary + rng.choice([-8, 1, 3])),
    }
    for name, keys in stated.items():
        record(group, prefix + name, model.stating(keys))
    lost = rng.choice([name for name, shape in model.tensors.items() if name.startswith("blk.") and len(shape) > 1])
    record(group, f"{prefix}missing-tensor", model.without(lost), mentions=lost.split(".")[2])


def write_importance(path: Path, model: Model) -> None:
    """An importance matrix of ones, without which llama-quantize refuses the smallest types."""
    rows = {name: shape[0] * math.prod(shape[2:]) for name, shape in model.tensors.items() if len(shape) > 1}
    data = struct.pack("<i", len(rows))
    for name, count in rows.items():
        data += struct.pack("<i", len(name)) + name.encode() + struct.pack(f"<ii{count}f", 1, count, *[1.0] * count)
    path.write_bytes(data)


def quantised(path: Path, model: Model, kind: str, *options: str) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        model.write(Path(scratch, "source.gguf"))
        if kind.startswith("IQ") or kind == "Q2_K_S":
            write_importance(Path(scratch, "importance.dat"), model)
            options += ("--imatrix", "importance.dat")
        done = tool("llama-quantize", *options, "source.gguf", path.absolute(), kind, "1", cwd=scratch)
    assert done.returncode == 0, done.stderr[-2000:]
    return path


def record_quantised(group: Group, model: Model, kind: str, *options: str, cut: int = 0, name: str = "") -> None:
    path = quantised(group.path(f"{model.architecture}-{name}{kind.lower()}.gguf"), model, kind, *options)
    if cut:
        path.write_bytes(path.read_bytes()[:-cut])
    judge(group, path, counted=BOTH)


def split(group: Group, name: str, model: Model, each: int, *options: str) -> list[Path]:
    prefix = group.path(f"{model.architecture}-{name}/model")
    with tempfile.TemporaryDirectory() as scratch:
        whole = model.write(Path(scratch, "whole.gguf"))
        tool("llama-gguf-split", "--split-max-tensors", str(each), *options, whole, prefix).check_returncode()
    return sorted(prefix.parent.iterdir())


def record_variants(group: Group, s: Sizes) -> None:
    """What may be left out or added, and what may not."""
    base = llama(s)
    record(group, "tied", base.without("output.weight"), counted=BOTH)
    record(group, "no-kv-head-count", llama(replace(s, kv_heads=s.heads)).without(".attention.head_count_kv"))
    record(group, "grouped-no-kv-head-count", base.without(".attention.head_count_kv"))
    record(group, "biases", base.holding(attention_biases(s)))
    record(group, "rope-factors", base.holding({"rope_freqs.weight": [s.head // 2]}))
    record(group, "rope-factors-short", base.holding({"rope_freqs.weight": [s.head // 4]}), mentions="rope_freqs")
    record(group, "wide-heads", llama(replace(s, head=2 * s.head)))
    record(group, "rope-dimension-count", base.stating({".rope.dimension_count": s.head // 2}))
    record(group, "stale-vocab-size", base.stating({".vocab_size": s.vocabulary + 8}))
    bare = base.without(*tokens(s.vocabulary)).stating({"tokenizer.ggml.model": "none"})
    record(group, "no-tokens", bare.stating({".vocab_size": s.vocabulary}))
    record(group, "no-tokens-vocab-size", bare.stating({".vocab_size": s.vocabulary + 8}))
    record(group, "lengths-by-block", base.stating({".feed_forward_length": [s.hidden] * s.blocks}))
    record(group, "no-epsilon", base.without(".attention.layer_norm_rms_epsilon"), mentions="layer_norm_rms_epsilon")
    record(group, "count-as-u64", base.stating({".block_count": (s.blocks, Value.UINT64)}), mentions="block_count")
    words = tokens(s.vocabulary)["tokenizer.ggml.tokens"]
    record(group, "repeated-token", base.stating({"tokenizer.ggml.tokens": [*words[:-1], "w9"]}), mentions="w9")
    record(group, "few-kinds", base.stating({"tokenizer.ggml.token_type": [1] * 8}), mentions="token_type")
    pairs = base.stating({"tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": "llama-bpe"})
    record(group, "pairs", pairs.stating({"tokenizer.ggml.merges": ["w 4"]}))
    record(group, "pairs-alone", pairs, mentions="merges")
    record(group, "scaling-misspelt", base.stating({".rope.scaling.type": "llama3"}), mentions="rope.scaling.type")
    record(group, "unknown-keys", base.stating({"general.name": "tiny", "notes.tags": ["a", "b"], "notes.ok": True}))
    record(group, "stray-tensor", base.holding({"blk.0.extra.weight": [s.width]}))
    record(group, "transposed", base.holding({"blk.1.ffn_down.weight": [s.width, s.hidden]}), mentions="ffn_down")
    record(group, "aligned-64", base.stating({"general.alignment": 64}), counted=BOTH)
    record(group, "tied", qwen2(s).without("output.weight"))
    record(group, "one-kv-head", qwen2(replace(s, kv_heads=1, blocks=3)))
    record(group, "bias-length", qwen2(s).holding({"blk.0.attn_k.bias": [s.width]}), mentions="attn_k")
    record(group, "no-window", gemma2(s).without(".attention.sliding_window"))
    record(group, "no-head-length", gemma2(s).without(".attention.key_length", ".attention.value_length"))
    record(group, "no-post-norm", gemma2(s).without("blk.1.post_ffw_norm.weight"), mentions="post_ffw_norm")
    factors = {f"rope_factors_{kind}.weight": [s.head // 2] for kind in ("long", "short")}
    record(group, "long-rope", phi3(s).holding(factors))
    record(group, "all-kv-heads", phi3(replace(s, kv_heads=s.heads)))
    record(group, "unfused-up", phi3(s).holding({"blk.0.ffn_up.weight": [s.width, s.hidden]}), mentions="ffn_up")


def record_containers(group: Group, s: Sizes) -> None:
    """Faults of the file rather than of the model."""
    record_bytes(group, "cut-in-data", llama(s), lambda data: data[: len(data) * 2 // 3])
    record_bytes(group, "cut-by-a-byte", qwen2(s), lambda data: data[:-1])
    record_bytes(group, "cut-in-header", phi3(s), lambda data: data[:900])
    record_bytes(group, "trailing-bytes", gemma2(s), lambda data: data + bytes(100))
    for version in (1, 2, 4):
        record_bytes(group, f"version-{version}", llama(s), lambda data, v=version: b"GGUF" + bytes([v]) + data[5:])
    name = "blk.0.ffn_down.weight"
    record(group, "rows-of-blocks", replace(llama(s), types={name: Block.Q8_0}), counted=BOTH)
    for block in (Block.MXFP4, Block.NVFP4):
        record(group, block.name.lower(), replace(llama(s), types={"blk.0.attn_q.weight": block}), counted=BOTH)
    record(group, "row-80-q8_0", replace(llama(replace(s, hidden=80)), types={name: Block.Q8_0}), mentions="ffn_down")
    record(group, "row-128-q4_k", replace(qwen2(replace(s, hidden=128)), types={name: Block.Q4_K}), mentions="ffn_down")

    judge(group, split(group, "split", llama(s), 8)[0], counted=BOTH)
    judge(group, split(group, "split-bare-first", gemma2(s), 12, "--no-tensor-first-split")[0], counted=BOTH)
    for place, model in ((1, qwen2(s)), (-1, phi3(s))):
        parts = split(group, "split-missing", model, 6)
        parts[place].unlink()
        judge(group, parts[0], mentions=parts[place].name)
    judge(group, split(group, "split-second", llama(s), 8)[1], mentions="00001-of")
    parts = split(group, "split-cut", llama(s), 8)
    parts[1].write_bytes(parts[1].read_bytes()[:-500])
    judge(group, parts[0])
    parts = split(group, "split-contradicted", llama(s).holding({"blk.1.ffn_up.weight": [s.width, 32]}), 8)
    judge(group, parts[0], mentions="ffn_up")


def record_gguf(rng: random.Random) -> Group:
    group = Group("gguf")
    s = Sizes(hidden=rng.choice([96, 160, 192]), vocabulary=rng.choice([144, 176, 208]))
    builders = [llama, qwen2, gemma2, phi3]
    for build in builders:
        record_contradictions(group, build, s, rng)
    record_variants(group, s)
    record_containers(group, s)
    kinds = "BF16 Q1_0 Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 Q2_K Q3_K_M Q4_K_M Q5_K_M Q6_K"
    kinds += " IQ1_S IQ2_XXS IQ2_XS IQ3_XXS IQ3_S IQ4_NL IQ4_XS TQ1_0 TQ2_0 IQ1_M IQ2_M"
    for place, kind in enumerate(kinds.split()):
        record_quantised(group, builders[place % len(builders)](QUANTISABLE), kind)
    record_quantised(group, llama(replace(QUANTISABLE, hidden=352)), "Q4_K_M", name="fallback-")
    record_quantised(group, llama(QUANTISABLE), "Q4_K_S", "--pure", cut=144, name="cut-")
    record_quantised(group, qwen2(QUANTISABLE), "IQ4_XS", cut=64, name="cut-")
    return group
