"""Real configs as JSON: each type's default, changes to one, and the model that transformers builds from it."""

import copy
import json
import re
from collections.abc import Iterator
from typing import Any

import torch
from formulas import KeyPath
from transformers import PreTrainedConfig, PreTrainedModel

Config = dict[str, Any]
Model = type[PreTrainedModel]
LAYERS = re.compile(r"(num_(hidden_|decoder_|encoder_)?layers|n_layers?|(en|de)coder_layers|depth)")
EXPERTS = re.compile(r"(moe_)?(num|n)_(local_|routed_)?experts")
FEW_LAYERS, FEW_EXPERTS = 3, 8
REMOVED = object()
# What some default configs lack to give a model.
COMPLETIONS: dict[str, Config] = {
    **dict.fromkeys(["autoformer", "informer", "time_series_transformer"], {"prediction_length": 24}),
    **dict.fromkeys(["esm", "wav2vec2-bert", "wav2vec2-conformer"], {"vocab_size": 33}),
    **dict.fromkeys(["hunyuan_v1_dense", "hunyuan_v1_moe", "hunyuan_vl_text", "ministral"], {"head_dim": 128}),
    **dict.fromkeys(["idefics3", "smolvlm"], {"text_config": {"model_type": "llama"}}),
    "dots1": {"n_routed_experts": 16, "n_shared_experts": 2, "num_experts_per_tok": 4},
    "lfm2_moe": {"num_hidden_layers": 4, "layer_types": ["conv", "conv", "full_attention", "conv"]},
    "aya_vision": {"vision_config": {"model_type": "siglip_vision_model", "vision_use_head": False}},
    "chameleon": {"vocabulary_map": {"<image>": 8711}},
    "nemotron": {"num_key_value_heads": 8},
    "vision-encoder-decoder": {"encoder": {"model_type": "vit"}, "decoder": {"model_type": "trocr"}},
}


def default_config(cls: type[PreTrainedConfig]) -> Config:
    config: Config = cls(**copy.deepcopy(COMPLETIONS.get(cls.model_type, {}))).to_dict()
    return config


def leaves(config: Config, above: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in config.items():
        if isinstance(value, dict) and (key.endswith("config") or "model_type" in value):
            yield from leaves(value, (*above, key))
        else:
            yield (*above, key), value


def section(config: Config, path: KeyPath) -> Config | None:
    found: object = config
    for key in path[:-1]:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else None


def put(config: Config, path: KeyPath, value: Any) -> None:
    """A new number of layers also cuts or extends the lists that have an entry for each."""
    holder = section(config, path)
    if holder is None:
        return
    before = holder.pop(path[-1], None)
    if value is not REMOVED:
        holder[path[-1]] = value
    for key, items in holder.items() if LAYERS.fullmatch(path[-1]) and type(value) is int else []:
        if isinstance(items, list) and len(items) == before and not re.search("architectures|token|conv", key):
            holder[key] = (items + items[-1:] * value)[:value]


def shallow(config: Config) -> Config:
    config = copy.deepcopy(config)
    for path, value in list(leaves(config)):
        most = FEW_LAYERS if LAYERS.fullmatch(path[-1]) else FEW_EXPERTS if EXPERTS.fullmatch(path[-1]) else None
        if most and type(value) is int and value > most:
            put(config, path, most)
    return config


def build(cls: Model, config: Config) -> PreTrainedModel | str:
    """The model, or why transformers refuses the config."""
    try:
        with torch.device("meta"):
            return cls(cls.config_class.from_dict(json.loads(json.dumps(config))))
    except Exception as error:
        return f"{type(error).__name__}: {' '.join(str(error).split())[:120]}"
