"""Small random configs of the widely used model types. Needs torch and transformers."""

import copy
import random
from collections.abc import Callable
from typing import Any

import torch
import transformers
from folders_files import Config
from transformers import PreTrainedModel

TOKENS = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}


class Draw:
    """Sizes that all differ from each other, and switches. Two draws that differ in `flip` have opposite switches."""

    def __init__(self, name: str, flip: bool = False) -> None:
        self.name, self.flip = name, flip
        self.rng = random.Random(f"{name} {flip}")
        self.heads, self.kv_heads = self.rng.choice([(4, 2), (4, 1), (6, 2), (6, 3), (8, 2), (8, 4)])
        per_head, self.head_dim = self.rng.sample([12, 16, 20], 2)
        self.hidden = self.heads * per_head
        self.layers = 3 if self.kv_heads == 2 else 2
        self.used = {self.hidden * times for times in (1, 2, 3, 4)}
        self.used |= {count * size for count in (1, self.heads, self.kv_heads) for size in (per_head, self.head_dim)}

    def size(self, low: int = 22, high: int = 120, step: int = 1) -> int:
        size = self.rng.choice([size for size in range(low, high, step) if size not in self.used])
        self.used.add(size)
        return size

    def coin(self, key: str) -> bool:
        return (random.Random(f"{self.name} {key}").random() < 0.5) != self.flip

    def switches(self, keys: str) -> Config:
        return {key: self.coin(key) for key in keys.split()}

    def sizes(self, keys: str) -> Config:
        return {key: self.size() for key in keys.split()}

    def maybe(self, key: str, value: Any) -> Config:
        return {key: value} if self.coin(key) else {}

    def part(self, name: str) -> "Draw":
        """A draw for a nested config, with another width."""
        parts = (Draw(f"{self.name} {name} {attempt}", self.flip) for attempt in range(100))
        part = next(part for part in parts if part.hidden != self.hidden)
        self.used |= part.used
        part.used = self.used
        return part


def stack(d: Draw) -> Config:
    return {"hidden_size": d.hidden, "num_attention_heads": d.heads, "num_hidden_layers": d.layers}


def text(d: Draw, switches: str = "", sizes: str = "intermediate_size max_position_embeddings") -> Config:
    return stack(d) | TOKENS | d.sizes(f"vocab_size {sizes}") | d.switches(f"tie_word_embeddings {switches}")


def decoder(d: Draw, switches: str = "") -> Config:
    kv_heads = d.kv_heads if d.coin("grouped") or d.coin("head_dim") else d.heads
    return text(d, switches) | {"num_key_value_heads": kv_heads} | d.maybe("head_dim", d.head_dim)


def wide_heads(d: Draw, switches: str = "") -> Config:
    """For the types whose head_dim has a fixed default."""
    return decoder(d, f"attention_bias {switches}") | {"head_dim": d.head_dim}


def experts(d: Draw, key: str) -> Config:
    return {key: d.rng.choice([5, 7]), "num_experts_per_tok": 2}


def qwen_experts(d: Draw) -> Config:
    dense = {"mlp_only_layers": [0]} if d.coin("dense") else {"decoder_sparse_step": d.rng.choice([1, 2])}
    return experts(d, "num_experts") | d.sizes("moe_intermediate_size") | dense


def deepseek(d: Draw) -> Config:
    config = text(d, "attention_bias") | experts(d, "n_routed_experts") | {"num_key_value_heads": d.heads}
    config |= d.sizes("moe_intermediate_size kv_lora_rank qk_nope_head_dim v_head_dim")
    config |= {"q_lora_rank": d.size() if d.coin("q") else None, "qk_rope_head_dim": d.head_dim}
    config |= {"first_k_dense_replace": 1, "n_shared_experts": 1 + d.coin("shared"), "n_group": 1, "topk_group": 1}
    return config


def gpt2(d: Draw) -> Config:
    config = {"n_embd": d.hidden, "n_head": d.heads, "n_layer": d.layers} | d.maybe("n_inner", d.size())
    return config | TOKENS | d.sizes("vocab_size n_positions") | d.switches("tie_word_embeddings")


def opt(d: Draw) -> Config:
    config = text(d, "enable_bias do_layer_norm_before", "ffn_dim max_position_embeddings")
    return config | d.maybe("word_embed_proj_dim", d.size())


def falcon(d: Draw) -> Config:
    config = text(d, "bias multi_query", "") | d.maybe("ffn_hidden_size", d.size())
    if d.coin("new"):
        return config | {"new_decoder_architecture": True, "num_kv_heads": d.kv_heads}
    return config | d.switches("parallel_attn")


def mamba2(d: Draw) -> Config:
    config = {"hidden_size": d.hidden, "num_hidden_layers": d.layers, "n_groups": d.kv_heads}
    config |= {"num_heads": 2 * d.heads, "head_dim": d.hidden // d.heads} | d.sizes("vocab_size state_size")
    return config | d.switches("tie_word_embeddings use_bias use_conv_bias")


def bert(d: Draw) -> Config:
    return text(d) | {"type_vocab_size": d.rng.choice([1, 2])}


def distilbert(d: Draw) -> Config:
    config = {"dim": d.hidden, "n_heads": d.heads, "n_layers": d.layers} | d.switches("tie_word_embeddings")
    return config | d.sizes("vocab_size hidden_dim max_position_embeddings")


def deberta(d: Draw) -> Config:
    config = text(d, "position_biased_input") | d.maybe("type_vocab_size", 2) | d.maybe("conv_kernel_size", 5)
    if d.coin("relative"):
        config |= {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "norm_rel_ebd": "layer_norm"}
        config |= d.switches("share_att_key") | d.maybe("position_buckets", d.size())
    return config


def t5(d: Draw) -> Config:
    config = {"d_model": d.hidden, "num_heads": d.heads, "d_kv": d.head_dim, "num_layers": d.layers}
    config |= d.maybe("num_decoder_layers", 5 - d.layers) | d.maybe("feed_forward_proj", "gated-gelu")
    return config | d.sizes("vocab_size d_ff relative_attention_num_buckets") | {"decoder_start_token_id": 0}


def two_stacks(d: Draw, sizes: str) -> Config:
    config = {"d_model": d.hidden, "encoder_layers": d.layers, "decoder_layers": 5 - d.layers}
    config |= {"encoder_attention_heads": d.heads, "decoder_attention_heads": d.kv_heads, "decoder_start_token_id": 1}
    config |= d.sizes(f"vocab_size encoder_ffn_dim decoder_ffn_dim {sizes}")
    return config | TOKENS | d.switches("tie_word_embeddings")


def whisper(d: Draw) -> Config:
    sizes = "num_mel_bins max_source_positions max_target_positions classifier_proj_size"
    return two_stacks(d, sizes) | {"begin_suppress_tokens": None}


def wav2vec2(d: Draw) -> Config:
    config = stack(d) | d.sizes("vocab_size intermediate_size classifier_proj_size xvector_output_dim")
    config |= {"conv_dim": [d.size(), d.size(), d.size()], "conv_kernel": [7, 5, 3], "conv_stride": [5, 2, 2]}
    config |= {"num_conv_pos_embeddings": 9, "num_conv_pos_embedding_groups": 4}
    config |= {"tdnn_dim": [d.size() for _ in range(5)]} | d.switches("conv_bias do_stable_layer_norm")
    return config | d.maybe("feat_extract_norm", "layer") | d.maybe("mask_time_prob", 0.0)


def image(d: Draw, sizes: str = "intermediate_size") -> Config:
    patch = d.rng.choice([5, 7])
    return stack(d) | d.sizes(sizes) | {"patch_size": patch, "image_size": patch * d.rng.choice([4, 6])}


def towers(d: Draw) -> Config:
    words = stack(d) | TOKENS | d.sizes("vocab_size intermediate_size max_position_embeddings")
    return {"text_config": words, "vision_config": image(d.part("vision"))}


def siglip(d: Draw) -> Config:
    config = towers(d)
    config["text_config"]["projection_size"] = config["vision_config"]["hidden_size"]
    return config


def resnet(d: Draw) -> Config:
    config = {"hidden_sizes": [d.size(16, 100, 4) for _ in range(3)], "depths": d.rng.sample([1, 2, 3], 3)}
    return config | d.sizes("embedding_size") | d.maybe("layer_type", "basic")


def gemma3(d: Draw) -> Config:
    config = {"text_config": wide_heads(d), "vision_config": image(d.part("vision")), "mm_tokens_per_image": 4}
    config["vision_config"] |= d.maybe("vision_use_head", False)
    return config | d.switches("tie_word_embeddings")


def llava(d: Draw) -> Config:
    config: Config = {"text_config": decoder(d) | {"model_type": "llama"}, "image_token_index": 3}
    config["vision_config"] = image(d.part("vision")) | {"model_type": "clip_vision_model"}
    return config | d.switches("tie_word_embeddings multimodal_projector_bias")


def qwen2_vl(d: Draw) -> Config:
    vision, half = d.part("vision"), d.hidden // d.heads // 2
    rope = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [half - 4, 2, 2]}
    words = text(d) | {"num_key_value_heads": d.kv_heads, "rope_parameters": rope}
    eyes = {"embed_dim": vision.hidden, "num_heads": vision.heads, "depth": vision.layers, "hidden_size": d.hidden}
    eyes |= {"patch_size": 5, "mlp_ratio": d.rng.choice([2, 3])}
    return {"text_config": words, "vision_config": eyes} | d.switches("tie_word_embeddings")


CONFIGS: dict[str, Callable[[Draw], Config]] = {
    "llama": lambda d: decoder(d, "attention_bias mlp_bias"),
    "mistral": decoder,
    "mixtral": lambda d: decoder(d) | experts(d, "num_local_experts"),
    "qwen2": decoder,
    "qwen2_moe": lambda d: decoder(d, "qkv_bias") | qwen_experts(d) | d.sizes("shared_expert_intermediate_size"),
    "qwen3": wide_heads,
    "qwen3_moe": lambda d: decoder(d, "attention_bias") | qwen_experts(d),
    "gemma": wide_heads,
    "gemma2": wide_heads,
    "gemma3_text": wide_heads,
    "gemma3": gemma3,
    "phi": lambda d: text(d, "qk_layernorm") | d.maybe("num_key_value_heads", d.kv_heads),
    "phi3": decoder,
    "gpt2": gpt2,
    "gptj": lambda d: gpt2(d) | {"rotary_dim": 4},
    "gpt_neox": lambda d: text(d, "attention_bias"),
    "opt": opt,
    "falcon": falcon,
    "bloom": lambda d: text(d, sizes=""),
    "deepseek_v3": deepseek,
    "gpt_oss": lambda d: wide_heads(d) | experts(d, "num_local_experts"),
    "olmo2": lambda d: decoder(d, "attention_bias"),
    "granite": lambda d: decoder(d, "attention_bias mlp_bias"),
    "cohere": lambda d: decoder(d, "attention_bias use_qk_norm"),
    "starcoder2": lambda d: decoder(d, "use_bias"),
    "mamba2": mamba2,
    "bert": bert,
    "roberta": bert,
    "xlm-roberta": bert,
    "distilbert": distilbert,
    "deberta-v2": deberta,
    "modernbert": lambda d: text(d, "norm_bias attention_bias mlp_bias decoder_bias classifier_bias"),
    "mpnet": lambda d: text(d) | {"relative_attention_num_buckets": d.size(32)},
    "t5": t5,
    "bart": lambda d: two_stacks(d, "max_position_embeddings"),
    "whisper": whisper,
    "wav2vec2": wav2vec2,
    "vit": lambda d: image(d) | d.switches("qkv_bias") | {"encoder_stride": 4},
    "dinov2": lambda d: image(d, "") | d.switches("qkv_bias use_swiglu_ffn") | d.maybe("mlp_ratio", 3),
    "clip": lambda d: towers(d) | d.sizes("projection_dim"),
    "siglip": siglip,
    "resnet": resnet,
    "llava": llava,
    "qwen2_vl": qwen2_vl,
}


def zeroed(cls: type[PreTrainedModel], config: Config) -> PreTrainedModel:
    model = cls(cls.config_class(**copy.deepcopy(config)))
    for tensor in model.state_dict().values():
        tensor.zero_()
    return model


def small_model(model_type: str, class_name: str, d: Draw) -> tuple[PreTrainedModel, Config]:
    """A model whose weights are all zero, and the arguments of its config."""
    config = CONFIGS[model_type](d)
    if "Classification" in class_name:
        config |= d.maybe("num_labels", d.rng.choice([1, 9, 11]))
    model = zeroed(getattr(transformers, class_name), config)
    return model.to(d.rng.choice([torch.float32, torch.float32, torch.bfloat16, torch.float16])), config
