"""Architectures of transformers, on tiny configs, for the `programs` suite."""

import inspect
import re
from dataclasses import replace
from functools import partial
from typing import Any

import torch
import transformers
from programs_truth import Builders, Subject, calling
from torch import nn

POSITIONS, CACHE = 40, 12
SMALL = {
    1: """num_layers num_decoder_layers encoder_layers decoder_layers n_layer n_layers n_group topk_group n_groups
        first_k_dense_replace num_dense_layers mamba_n_groups n_shared_experts num_shared_experts""",
    2: """num_hidden_layers num_attention_heads num_key_value_heads num_heads n_head n_heads encoder_attention_heads
        decoder_attention_heads num_experts_per_tok moe_k moe_topk top_k_experts linear_num_key_heads index_n_heads
        linear_num_value_heads full_attention_interval attn_layer_period expert_layer_period o_groups
        num_conv_pos_embedding_groups swa_num_attention_heads swa_num_key_value_heads linear_num_heads""",
    4: "num_local_experts num_experts n_routed_experts moe_num_experts mamba_n_heads mamba_num_heads zero_expert_num",
    8: """rotary_dim qk_rope_head_dim qk_nope_head_dim sliding_window mamba_d_state ssm_state_size state_size
        mamba_chunk_size chunk_size index_topk num_conv_pos_embeddings num_queries attention_window""",
    16: """head_dim d_kv v_head_dim kv_lora_rank q_lora_rank o_lora_rank linear_key_head_dim linear_value_head_dim
        mamba_d_head mamba_head_dim index_head_dim global_head_dim hidden_size_per_layer_input linear_head_dim
        d_head""",
    32: """hidden_size intermediate_size d_model d_ff d_inner encoder_ffn_dim decoder_ffn_dim n_embd embedding_size
        ffn_dim word_embed_proj_dim dim hidden_dim pooler_hidden_size moe_intermediate_size ffn_hidden_size emb_dim
        shared_expert_intermediate_size shared_intermediate_size dense_intermediate_size expert_ffn_hidden_size
        moe_shared_expert_intermediate_size intermediate_size_mlp projection_dim lru_width attention_hidden_size""",
    POSITIONS: "max_position_embeddings n_positions max_target_positions max_source_positions",
    100: "vocab_size vocab_size_per_layer_input decoder_vocab_size",
    0: "pad_token_id bos_token_id eos_token_id decoder_start_token_id num_kv_shared_layers",
}
SIZES = {key: size for size, keys in SMALL.items() for key in keys.split()}
SIZES |= {"attn_layer_offset": 1, "expert_layer_offset": 1}

# What the sizes above do not suit.
SETTINGS: dict[str, dict[str, Any]] = {
    "bamba": {"attn_layer_indices": [1]},
    "gpt_neo": {"attention_types": [[["local"], 1]], "window_size": 8},
    "codegen": {"n_head": 4},
    "bailing_hybrid": {"num_experts_per_token": 2, "num_expert_group": 1, "layer_group_size": 2},
    "hunyuan_v1_moe": {"head_dim": 16},
    "kimi_linear": {"num_experts_per_token": 2},
    "mimo_v2_flash": {"num_attention_heads": 4, "head_dim": 24},
    "zaya": {"num_experts_per_tok": 1},
    "granitemoehybrid": {"layer_types": ["mamba", "attention"]},
    "lfm2_moe": {"layer_types": ["conv", "full_attention"]},
    "mamba2": {"num_heads": 4},
    "recurrent_gemma": {"num_hidden_layers": 3},
    "whisper": {"num_mel_bins": 8},
}

# Padding takes no position in these, so data decides whether a long input overruns their tables.
PADDED = ("opt", "roberta", "mpnet", "biogpt", "m2m_100")

MIXTURES = """afmoe axk1 axk2 bailing_hybrid beam cohere2_moe deepseek_v2 deepseek_v3 deepseek_v32 deepseek_v4 dots1
    dots3_note_text ergo ernie4_5_moe exaone_moe flex_olmo flint glm4_moe glm4_moe_lite glm_moe_dsa gpt_oss granitemoe
    granitemoe_swa granitemoehybrid granitemoeshared hunyuan_v1_moe hy_v3 hy_v4 jamba jetmoe kimi_linear kolibri1 laguna
    lara_mini lfm2_moe llama4_text longcat_flash mellum mimo_v2_flash minicpm5_moe minimax minimax_m2 mistral4 mixtral
    nemotron_h olmoe phimoe qwen2_moe qwen3_5_moe_text qwen3_moe qwen3_next qwen4_moe_text solar_open zaya aria_text
    minimax_m3_vl_text qwen3_vl_moe_text inkling_text"""
TEXT = """albert apertus bamba bart bert big_bird biogpt bitnet bloom canine codegen cohere2 convbert ctrl deberta
    deberta-v2 diffllama distilbert doge falcon falcon_mamba fnet gemma2 gemma3_text gemma4_text gpt2
    gpt_bigcode gpt_neo gpt_neox gptj layoutlm lfm2 llama longt5 m2m_100 mamba mamba2 mobilebert modernbert
    mpnet mpt nystromformer olmo2 opt pegasus phi3 recurrent_gemma roberta roformer rwkv squeezebert switch_transformers
    t5 umt5 xglm xlm xlnet"""
DECODERS = "bloom falcon gemma2 gpt2 gpt_neox gptj llama mistral mixtral opt phi3 qwen3 qwen3_moe"
VISION = """beit bit clip_vision_model convnextv2 deit detr dinov2 dinov3_vit focalnet hiera mobilenet_v2 poolformer
    segformer siglip_vision_model swinv2 vit vit_mae vitdet yolos"""
AUDIO = "hubert sew-d wav2vec2 wav2vec2-conformer wavlm dac"


def tiny_config(kind: str) -> Any:
    default = transformers.AutoConfig.for_model(kind)
    stored = default.to_dict()
    unset = [key for key in stored if stored[key] is None and re.search("heads|experts|group|vocab_size$", key)]
    sizes = {key: size for key, size in SIZES.items() if type(stored.get(key)) is int or key in unset}
    if "qk_rope_head_dim" in stored:
        sizes["head_dim"] = SIZES["qk_rope_head_dim"]
    return transformers.AutoConfig.for_model(kind, **sizes | SETTINGS.get(kind, {}))


def network(config: Any, auto: Any = transformers.AutoModel) -> nn.Module:
    with torch.device("meta"):
        count = auto.from_config(config).num_parameters()
    if count > 10**8:
        raise ValueError(f"it has {count} parameters")
    return auto.from_config(config)


def first_output(net: nn.Module, **inputs: torch.Tensor) -> torch.Tensor:
    uncached = {"use_cache": False} if "use_cache" in inspect.signature(net.forward).parameters else {}
    return net(**inputs, **uncached)[0]


def text(kind: str, dtype: torch.dtype = torch.float32) -> Subject:
    config = tiny_config(kind)
    inputs = {"input_ids": "i64[b,s]", "attention_mask": "i64[b,s]"}
    sizes = [{"b": 2, "s": 7, "t": 5}, {"b": 1}, {"s": 1}, {"b": 3, "s": 13}, {"s": POSITIONS}, {"s": POSITIONS + 3}]
    if kind in PADDED:
        sizes = sizes[:-2]
    if config.is_encoder_decoder:
        inputs["decoder_input_ids"] = "i64[b,t]"
        sizes += [{"t": 1}, {"t": POSITIONS + 3}]
    return replace(calling(network(config).to(dtype), inputs, first_output, sizes), decomposes=kind != "gpt2")


def growing_cache(kind: str) -> Subject:
    """One step of a decoder whose layers share the past that is passed in."""

    def step(net: nn.Module, key: torch.Tensor, value: torch.Tensor, **inputs: torch.Tensor) -> Any:
        cache = transformers.DynamicCache()
        for layer in range(net.config.num_hidden_layers):
            cache.update(key, value, layer)
        return net(**inputs, past_key_values=cache, use_cache=True).logits, cache.layers[0].keys

    net = network(tiny_config(kind), transformers.AutoModelForCausalLM)
    _, heads, _, width = net(torch.ones(1, 2, dtype=torch.int64), use_cache=True).past_key_values.layers[0].keys.shape
    past = f"f32[b,{heads},p,{width}]"
    inputs = {"input_ids": "i64[b,s]", "attention_mask": "i64[b,p+s+extra]", "key": past, "value": past}
    sizes = [{"b": 2, "s": 3, "p": 4, "extra": 0}, {"b": 1, "s": 1}, {"p": 1}, {"p": 0}, {"extra": -1}, {"extra": 1}]
    sizes += [{"p": POSITIONS - 3}, {"p": POSITIONS - 2}]
    return replace(calling(net, inputs, step, sizes), decomposes=kind != "gpt2")


def static_cache(kind: str) -> Subject:
    """A prompt that fills a cache of a fixed length from its start."""

    def fill(net: nn.Module, input_ids: torch.Tensor) -> Any:
        cache = transformers.StaticCache(config=net.config, max_cache_len=CACHE)
        return net(input_ids=input_ids, past_key_values=cache, use_cache=True).logits, cache.layers[-1].keys

    net = network(tiny_config(kind), transformers.AutoModelForCausalLM)
    return calling(net, {"input_ids": "i64[1,s]"}, fill, [{"s": size} for size in (3, 1, 7, CACHE, CACHE + 1)])


def vision(kind: str) -> Subject:
    config = transformers.AutoConfig.for_model(kind)
    if not {"depths", "hidden_sizes", "backbone_config", "depth"} & config.to_dict().keys():
        config = tiny_config(kind)
    if hasattr(config, "depths"):
        config.depths = [min(depth, 2) for depth in config.depths]
    side = getattr(config, "image_size", 224)
    side = side if isinstance(side, int) and side <= 384 else 224
    sizes = [{"b": 2, "h": side}, {"b": 1}, {"h": side + 32}, {"h": side - 3}, {"h": 8}]
    return calling(network(config), {"pixel_values": f"f32[b,3,h,{side}]"}, first_output, sizes)


def audio(kind: str) -> Subject:
    codec = kind == "dac"
    config = transformers.AutoConfig.for_model(kind) if codec else tiny_config(kind)
    sizes = [{"b": 2, "s": 4000}, {"b": 1}, {"s": 5003}, {"s": 400}, {"s": 399}, {"s": 1}]
    return calling(network(config), {"input_values": "f32[b,1,s]" if codec else "f32[b,s]"}, first_output, sizes)


def whisper() -> Subject:
    inputs = {"input_features": "f32[b,8,f]", "decoder_input_ids": "i64[b,t]"}
    sizes = [{"b": 2, "f": 2 * POSITIONS, "t": 5}, {"b": 1, "t": 1}, {"f": 50}, {"t": POSITIONS}, {"t": POSITIONS + 1}]
    return calling(network(tiny_config("whisper")), inputs, first_output, sizes)


def builders() -> Builders:
    groups = {
        "mixture": (text, MIXTURES),
        "mixture-bf16": (partial(text, dtype=torch.bfloat16), "deepseek_v3 gpt_oss mixtral qwen3_moe"),
        "text": (text, TEXT),
        "growing-cache": (growing_cache, DECODERS),
        "static-cache": (static_cache, "gemma2 gpt2 llama mixtral qwen3"),
        "vision": (vision, VISION),
        "audio": (audio, AUDIO),
    }
    found = {
        f"{group}/{kind}": partial(build, kind) for group, (build, kinds) in groups.items() for kind in kinds.split()
    }
    return found | {"audio/whisper": whisper}
