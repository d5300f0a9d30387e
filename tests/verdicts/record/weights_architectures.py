"""The `architectures` group of the `weights` suite: a model of each GGUF architecture that shaped knows, at random
sizes, and the same with one key or one tensor changed.

It needs what weights_gguf.py does, and writes shapes in the same order.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gguf import GGMLQuantizationType as Block
from weights_gguf import Builder, Model, Shapes, Sizes, gemma2, in_every_block, llama, per_block, phi3, qwen2, record
from weights_suite import Group

CHANGES_EACH = 8
RMS, EPSILON = ".attention.layer_norm_rms_epsilon", ".attention.layer_norm_epsilon"
GATED = "ffn_gate.weight", "ffn_up.weight", "ffn_down.weight"
APART = "attn_q.weight", "attn_k.weight", "attn_v.weight"
EXPERTS, EXPERT_HIDDEN = 4, 40


def named(name: str, model: Model) -> Model:
    return replace(model, architecture=name)


def wide(s: Sizes) -> Sizes:
    """With heads that do not add up to the width."""
    return replace(s, head=2 * s.head)


def in_blocks(blocks: range | list[int], tensors: Shapes) -> Shapes:
    return {f"blk.{block}.{name}": shape for block in blocks for name, shape in tensors.items()}


def vectors(size: int, names: str) -> Shapes:
    return {name: [size] for name in names.split()}


def plain(model: Model, *endings: str) -> Model:
    """With float32 for the tensors that are no vectors, and yet are not multiplied by."""
    return replace(model, types=model.types | {name: Block.F32 for name in model.tensors if name.endswith(endings)})


def expert_tensors(s: Sizes, hidden: int = EXPERT_HIDDEN) -> Shapes:
    inward = [s.width, hidden, EXPERTS]
    matrices = {"gate_inp": [s.width, EXPERTS], "gate_exps": inward, "up_exps": inward}
    matrices["down_exps"] = [hidden, s.width, EXPERTS]
    return {f"ffn_{name}.weight": shape for name, shape in matrices.items()}


def shared_tensors(s: Sizes, hidden: int) -> Shapes:
    matrices = {"gate": [s.width, hidden], "up": [s.width, hidden], "down": [hidden, s.width]}
    return {f"ffn_{name}_shexp.weight": shape for name, shape in matrices.items()}


def routed(model: Model, s: Sizes, hidden: int = EXPERT_HIDDEN, first: int = 0) -> Model:
    blocks = range(first, s.blocks)
    keys = {".expert_count": EXPERTS, ".expert_used_count": 2, ".expert_feed_forward_length": hidden}
    dense = in_blocks(blocks, dict.fromkeys(GATED, []))
    return model.without(*dense).stating(keys).holding(in_blocks(blocks, expert_tensors(s, hidden)))


def gated_shared(model: Model, s: Sizes) -> Model:
    tensors = shared_tensors(s, 56) | {"ffn_gate_inp_shexp.weight": [s.width]}
    return routed(model, s).stating({".expert_shared_feed_forward_length": 56}).holding(per_block(s, tensors))


def sectioned(model: Model, rotated: int) -> Model:
    return model.stating({".rope.dimension_sections": [rotated // 4, rotated // 8, rotated // 8, 0]})


def head_norms(s: Sizes) -> Shapes:
    return vectors(s.head, "attn_q_norm.weight attn_k_norm.weight")


def post_norms(s: Sizes) -> Shapes:
    return per_block(s, vectors(s.width, "post_attention_norm.weight post_ffw_norm.weight"))


def qwen3(s: Sizes) -> Model:
    return named("qwen3", llama(wide(s))).holding(per_block(s, head_norms(wide(s))))


def gemma3(s: Sizes) -> Model:
    model = named("gemma3", gemma2(s)).stating({".attention.sliding_window_pattern": 2})
    return model.holding(per_block(s, head_norms(wide(s))))


def granite(s: Sizes) -> Model:
    return named("granite", llama(s)).stating({".logit_scale": 8.0, ".residual_scale": 0.2})


def granite_moe(s: Sizes) -> Model:
    model = routed(named("granitemoe", granite(s)), s, s.hidden).stating({".expert_shared_feed_forward_length": 56})
    return model.holding(per_block(s, shared_tensors(s, 56)))


def without_ffn_norm(s: Sizes) -> Model:
    model = llama(s).without(*in_every_block(s, "ffn_norm.weight"))
    return model.holding(per_block(s, {"post_attention_norm.weight": [s.width]}))


def qwen35(s: Sizes) -> Model:
    s = replace(wide(s), blocks=5)
    state, groups, steps = 16, 2, 4
    mixed, inner, recurrent = state * (2 * groups + steps), state * steps, [0, 2]
    keys = {".ssm.conv_kernel": 4, ".ssm.inner_size": inner, ".ssm.state_size": state, ".ssm.time_step_rank": steps}
    keys |= {".ssm.group_count": groups, ".full_attention_interval": 2, ".nextn_predict_layers": 1}
    delta = {"attn_qkv.weight": [s.width, mixed], "attn_gate.weight": [s.width, inner], "ssm_norm.weight": [state]}
    delta |= {"ssm_conv1d.weight": [4, mixed], "ssm_out.weight": [inner, s.width]} | vectors(steps, "ssm_dt.bias ssm_a")
    delta |= {"ssm_alpha.weight": [s.width, steps], "ssm_beta.weight": [s.width, steps]}
    softmax = head_norms(s) | {"attn_q.weight": [s.width, 2 * s.heads * s.head]}
    further = {"nextn.eh_proj.weight": [2 * s.width, s.width]} | vectors(
        s.width, "nextn.enorm.weight nextn.hnorm.weight"
    )
    model = without_ffn_norm(s).without(*in_blocks(recurrent, dict.fromkeys([*APART, "attn_output.weight"], [])))
    model = model.holding(in_blocks(recurrent, delta) | in_blocks([1, 3, 4], softmax) | in_blocks([4], further))
    model = sectioned(model.stating(keys | {".rope.dimension_count": s.head // 2}), s.head // 2)
    return plain(named("qwen35", model), "conv1d.weight")


def gemma4(s: Sizes, experts: bool = False) -> Model:
    s = replace(s, blocks=4)
    windowed, hidden, own = [True, False, True, False], [s.hidden, s.hidden, 2 * s.hidden, 2 * s.hidden], 8
    keys: dict[str, Any] = {".attention.sliding_window": 32, ".attention.sliding_window_pattern": windowed}
    keys |= {".attention.key_length_swa": s.head, ".attention.value_length_swa": s.head}
    keys |= {".rope.dimension_count_swa": s.head, ".attention.shared_kv_layers": 2}
    keys |= {".embedding_length_per_layer_input": own, ".feed_forward_length": hidden}
    tensors = post_norms(s) | {"rope_freqs.weight": [s.head], "per_layer_proj_norm.weight": [own]}
    tensors["per_layer_token_embd.weight"] = [own * s.blocks, s.vocabulary]
    tensors["per_layer_model_proj.weight"] = [s.width, own * s.blocks]
    for block in range(s.blocks):
        sizes = replace(s if windowed[block] else wide(s), hidden=hidden[block])
        layer = {name[6:]: shape for name, shape in llama(sizes).tensors.items() if name.startswith("blk.0.")}
        layer |= head_norms(sizes) | {"inp_gate.weight": [s.width, own], "proj.weight": [own, s.width]}
        tensors |= in_blocks([block], layer | {"post_norm.weight": [s.width], "layer_output_scale.weight": [1]})
    if experts:
        keys |= {".expert_count": EXPERTS, ".expert_used_count": 2, ".expert_feed_forward_length": EXPERT_HIDDEN}
        norms = "ffn_gate_inp.scale pre_ffw_norm_2.weight post_ffw_norm_1.weight post_ffw_norm_2.weight"
        tensors |= per_block(s, expert_tensors(s) | vectors(s.width, norms) | {"ffn_down_exps.scale": [EXPERTS]})
    return named("gemma4", llama(wide(s))).stating(keys).holding(tensors)


def gpt_oss(s: Sizes) -> Model:
    s = wide(s)
    tensors = {"attn_sinks.weight": [s.heads], "attn_output.bias": [s.width], "ffn_gate_inp.bias": [EXPERTS]}
    tensors |= {f"ffn_{name}_exps.bias": [EXPERT_HIDDEN, EXPERTS] for name in ("gate", "up")}
    model = routed(without_ffn_norm(s), s).holding(per_block(s, tensors | {"ffn_down_exps.bias": [s.width, EXPERTS]}))
    return plain(named("gpt-oss", model).stating({".attention.sliding_window": 32}), ".bias")


def deepseek2(s: Sizes, absorbed: bool = True) -> Model:
    rope, key, value, rank, query_rank = 8, 24, 16, 32, 48
    keys = {".attention.kv_lora_rank": rank, ".attention.q_lora_rank": query_rank, ".rope.dimension_count": rope}
    keys |= {".leading_dense_block_count": 1, ".expert_shared_count": 2}
    layer = {"attn_q_a_norm.weight": [query_rank], "attn_q_a.weight": [s.width, query_rank]}
    layer |= {"attn_q_b.weight": [query_rank, s.heads * key], "attn_kv_a_norm.weight": [rank]}
    layer |= {"attn_kv_a_mqa.weight": [s.width, rank + rope], "attn_output.weight": [s.heads * value, s.width]}
    if absorbed:
        keys |= {".attention.key_length": rank + rope, ".attention.value_length": rank, ".attention.head_count_kv": 1}
        keys |= {".attention.key_length_mla": key, ".attention.value_length_mla": value}
        layer |= {"attn_k_b.weight": [key - rope, rank, s.heads], "attn_v_b.weight": [rank, value, s.heads]}
    else:
        keys |= {".attention.key_length": key, ".attention.value_length": value, ".attention.head_count_kv": s.heads}
        layer["attn_kv_b.weight"] = [rank, s.heads * (key - rope + value)]
    shared = in_blocks(range(1, s.blocks), shared_tensors(s, 2 * EXPERT_HIDDEN) | {"exp_probs_b.bias": [EXPERTS]})
    model = routed(llama(s), s, first=1).without(*in_every_block(s, *APART))
    return named("deepseek2", model).stating(keys).holding(per_block(s, layer) | shared)


def glm4(s: Sizes) -> Model:
    model = named("glm4", llama(wide(s))).without(*in_every_block(s, "ffn_gate.weight"))
    return model.holding(post_norms(s) | per_block(s, {"ffn_up.weight": [s.width, 2 * s.hidden]}))


def starcoder2(s: Sizes) -> Model:
    model = llama(s).without(RMS, *in_every_block(s, "ffn_gate.weight")).stating({EPSILON: 1e-5})
    biases = vectors(s.width, "attn_norm.bias ffn_norm.bias attn_output.bias ffn_down.bias") | {
        "ffn_up.bias": [s.hidden]
    }
    return named("starcoder2", model).holding(per_block(s, biases) | {"output_norm.bias": [s.width]})


def gptneox(s: Sizes) -> Model:
    together = s.head * (s.heads + 2 * s.kv_heads)
    model = (
        named("gptneox", starcoder2(s)).without(*in_every_block(s, *APART)).stating({".use_parallel_residual": True})
    )
    return model.holding(per_block(s, {"attn_qkv.weight": [s.width, together], "attn_qkv.bias": [together]}))


def falcon(s: Sizes) -> Model:
    absent = "attn_qkv.bias attn_output.bias ffn_up.bias ffn_down.bias ffn_norm.weight ffn_norm.bias"
    model = named("falcon", gptneox(s)).without(*in_every_block(s, *absent.split()))
    return model.holding(per_block(s, vectors(s.width, "attn_norm_2.weight attn_norm_2.bias")))


def phi2(s: Sizes) -> Model:
    model = named("phi2", starcoder2(s)).without(*in_every_block(s, "ffn_norm.weight", "ffn_norm.bias"))
    return model.stating({".rope.dimension_count": s.head // 2}).holding({"output.bias": [s.vocabulary]})


def command_r(s: Sizes) -> Model:
    model = llama(s).without(RMS, "output.weight", *in_every_block(s, "ffn_norm.weight"))
    return named("command-r", model).stating({EPSILON: 1e-5, ".logit_scale": 0.5})


def olmo2(s: Sizes) -> Model:
    model = named("olmo2", llama(s)).without(*in_every_block(s, "attn_norm.weight", "ffn_norm.weight"))
    norms = {"attn_q_norm.weight": [s.width], "attn_k_norm.weight": [s.kv_heads * s.head]}
    return model.holding(post_norms(s) | per_block(s, norms))


def bert(s: Sizes) -> Model:
    model = starcoder2(replace(s, kv_heads=s.heads)).without("output.weight")
    model = named("bert", model).without(*(name for name in model.tensors if "_norm." in name))
    norms = "attn_output_norm.weight attn_output_norm.bias layer_output_norm.weight layer_output_norm.bias"
    ends = {"position_embd.weight": [s.width, s.context], "token_types.weight": [s.width, 2]}
    ends |= vectors(s.width, "token_embd_norm.weight token_embd_norm.bias")
    model = model.stating({"tokenizer.ggml.token_type_count": 2, ".attention.causal": False})
    return plain(model.holding(ends | per_block(s, vectors(s.width, norms))), "token_types.weight")


def mamba(s: Sizes) -> Model:
    inner, state, steps = 2 * s.width, 16, 8
    keys = {".ssm.conv_kernel": 4, ".ssm.inner_size": inner, ".ssm.state_size": state, ".ssm.time_step_rank": steps}
    layer = {"ssm_in.weight": [s.width, 2 * inner], "ssm_conv1d.weight": [4, inner], "ssm_a": [state, inner]}
    layer |= {"ssm_x.weight": [inner, steps + 2 * state], "ssm_dt.weight": [steps, inner]}
    layer |= {"ssm_out.weight": [inner, s.width]} | vectors(inner, "ssm_conv1d.bias ssm_dt.bias ssm_d")
    absent = in_every_block(s, *APART, *GATED, "attn_output.weight", "ffn_norm.weight")
    model = named("mamba", llama(s)).without(".attention.head_count_kv", *absent)
    model = model.stating(keys | {".attention.head_count": 0, ".feed_forward_length": 0})
    return plain(model.holding(per_block(s, layer)), "conv1d.weight", "ssm_a")


BUILDERS: dict[str, Builder] = {
    "bert": bert,
    "command-r": command_r,
    "deepseek2": deepseek2,
    "deepseek2-unabsorbed": lambda s: deepseek2(s, absorbed=False),
    "falcon": falcon,
    "gemma": lambda s: named("gemma", llama(wide(s))).without("output.weight"),
    "gemma2": gemma2,
    "gemma3": gemma3,
    "gemma4": gemma4,
    "gemma4-experts": lambda s: gemma4(s, experts=True),
    "glm4": glm4,
    "gpt-oss": gpt_oss,
    "gpt2": lambda s: named("gpt2", gptneox(s)).holding({"position_embd.weight": [s.width, s.context]}),
    "gptneox": gptneox,
    "granite": granite,
    "granitemoe": granite_moe,
    "llama": lambda s: llama(s).holding(per_block(s, vectors(1, "ffn_up.scale attn_q.input_scale"))),
    "llama-experts": lambda s: routed(llama(s), s, s.hidden),
    "mamba": mamba,
    "mistral3": lambda s: named("mistral3", llama(wide(s))),
    "olmo2": olmo2,
    "phi2": phi2,
    "phi3": phi3,
    "qwen2": qwen2,
    "qwen2moe": lambda s: gated_shared(named("qwen2moe", qwen2(s)), s),
    "qwen2vl": lambda s: sectioned(named("qwen2vl", qwen2(s)), s.head),
    "qwen3": qwen3,
    "qwen35": qwen35,
    "qwen35moe": lambda s: gated_shared(named("qwen35moe", qwen35(s)), replace(s, blocks=5)),
    "qwen3moe": lambda s: routed(named("qwen3moe", qwen3(s)), s),
    "qwen3vl": lambda s: sectioned(named("qwen3vl", qwen3(s)), 2 * s.head),
    "qwen3vlmoe": lambda s: sectioned(routed(named("qwen3vlmoe", qwen3(s)), s), 2 * s.head),
    "smollm3": lambda s: named("smollm3", llama(s)),
    "starcoder2": starcoder2,
}


def changes(model: Model, rng: random.Random) -> Iterator[tuple[str, Model]]:
    """Each key without it, doubled and retyped; and each kind of tensor without it, resized, and given a bias."""
    for key, value in model.keys.items():
        yield f"no{key}", model.without(key)
        if type(value) is int:
            yield f"twice{key}", model.stating({key: 2 * value})
            yield f"real{key}", model.stating({key: float(value)})
    names = rng.sample(list(model.tensors), len(model.tensors))
    for name in {name.split(".", 2)[-1] if name.startswith("blk.") else name: name for name in names}.values():
        shape = list(model.tensors[name])
        shape[rng.randrange(len(shape))] *= 2
        yield f"no.{name}", model.without(name)
        yield f"twice.{name}", model.holding({name: shape})
        if name.endswith(".weight") and (bias := name.replace(".weight", ".bias")) not in model.tensors:
            yield f"with.{bias}", model.holding({bias: model.tensors[name][-1:]})


def random_sizes(rng: random.Random) -> Sizes:
    heads, head = rng.choice([4, 6]), rng.choice([16, 32])
    hidden, vocabulary = rng.choice([80, 112]), rng.choice([136, 152])
    return Sizes(heads * head, hidden, heads, rng.choice([1, 2]), head, rng.choice([2, 3]), vocabulary, 144)


def record_architectures(rng: random.Random) -> Group:
    group = Group("architectures")
    for number, (label, build) in enumerate(BUILDERS.items()):
        model = build(random_sizes(rng))
        record(group, f"{number}-sound", model)
        assert group.cases[-1]["id"].endswith(f"{number}-sound") and group.cases[-1]["verdict"] == "yes", label
        for name, changed in rng.sample(list(changes(model, rng)), CHANGES_EACH):
            record(group, f"{number}-{name}", changed)
    return group
