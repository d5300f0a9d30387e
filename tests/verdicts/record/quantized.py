#!/usr/bin/env python3
"""Records the suite `quantized`: will this folder with a `quantization_config` load and run?

    quantized.py --seed 1 --out DIR

Needs what folders.py does, and bitsandbytes, gptqmodel and optimum. It runs on the CPU.

transformers checks no shapes when it loads quantized weights. So a folder is a yes if its tensors are those that the
quantizer makes of its config, and it loads with nothing missing and runs. It is a no if a weight is missing, or if
loading or running fails. Folders that load and run with other shapes are left out.
"""

import copy
import gc
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import folders
import folders_files as files
import torch
import transformers
from folders_files import Config, Outcome, Suite, Tensors
from folders_types import TOKENS
from safetensors.torch import load_file
from transformers.core_model_loading import revert_weight_conversion
from transformers.quantizers.auto import AutoHfQuantizer

METHODS: dict[str, Config] = {
    "fp8": {"quant_method": "fp8", "weight_block_size": [128, 128]},
    "fp8-skips": {
        "quant_method": "fp8",
        "weight_block_size": [64, 128],
        "modules_to_not_convert": ["lm_head", "o_proj"],
    },
    "gptq": {"quant_method": "gptq", "bits": 4, "group_size": 128},
    "gptq-8": {"quant_method": "gptq", "bits": 8, "group_size": -1},
    "awq": {"quant_method": "awq", "bits": 4, "group_size": 64, "version": "gemm", "zero_point": True},
    "nf4": {
        "quant_method": "bitsandbytes",
        "load_in_4bit": True,
        "bnb_4bit_quant_type": "nf4",
        "bnb_4bit_use_double_quant": True,
    },
    "fp4-wide": {"quant_method": "bitsandbytes", "load_in_4bit": True, "bnb_4bit_quant_storage": "bfloat16"},
    "int8": {"quant_method": "bitsandbytes", "load_in_8bit": True},
}
CLASSES = ["LlamaForCausalLM", "Qwen2ForCausalLM", "Qwen3MoeForCausalLM", "GPT2LMHeadModel", "OPTForCausalLM"]
CLASSES += ["LlamaForSequenceClassification", "BertForMaskedLM"]


def small_config(class_name: str, rng: random.Random) -> Config:
    cls = getattr(transformers, class_name)
    sizes = {"hidden_size": 256, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 32 * rng.randint(2, 4)}
    wanted = {"num_key_value_heads": 2, "num_experts": 3, "num_experts_per_tok": 2, "max_position_embeddings": 16}
    # An expert has two blocks or more each way: transformers squeezes a lone block's scale as it saves it.
    wanted |= dict.fromkeys(["intermediate_size", "moe_intermediate_size", "ffn_dim"], 128 * rng.choice([2, 3]))
    sizes |= {key: value for key, value in wanted.items() if hasattr(cls.config_class(), key)}
    config = cls.config_class(**sizes, **TOKENS, tie_word_embeddings=rng.random() < 0.5, dtype="bfloat16")
    return config.to_dict() | {"architectures": [class_name]}


def stored_tensors(config: Config) -> Tensors:
    """What save_pretrained writes for the config's model once it is quantized, as zeros where any values serve."""
    cls, settings = getattr(transformers, config["architectures"][0]), config.get("quantization_config", {})
    plain = {key: value for key, value in config.items() if key != "quantization_config"}
    model = cls(cls.config_class.from_dict(copy.deepcopy(plain))).to(torch.bfloat16)
    if settings.get("quant_method") == "bitsandbytes":
        for tensor in model.state_dict().values():
            tensor.zero_()
        with tempfile.TemporaryDirectory() as scratch:
            model.save_pretrained(f"{scratch}/plain")
            options = {
                "quantization_config": transformers.BitsAndBytesConfig.from_dict(dict(settings)),
                "device_map": "cpu",
            }
            cls.from_pretrained(f"{scratch}/plain", **options).save_pretrained(f"{scratch}/stored")
            return {name: tensor.clone() for name, tensor in load_file(f"{scratch}/stored/model.safetensors").items()}
    if settings:
        quantizer = AutoHfQuantizer.from_config(dict(settings), pre_quantized=True)
        quantizer.preprocess_model(model=model, device_map={"": "cpu"}, dtype=torch.bfloat16, checkpoint_files=None)
    own = {name: tensor for name, tensor in model.state_dict().items() if name not in model.all_tied_weights_keys}
    return revert_weight_conversion(
        model, {name: torch.zeros(each.shape, dtype=each.dtype) for name, each in own.items()}
    )


def shapes(tensors: Tensors) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items() if "quant_state" not in name}


def load(folder: Path, config: Config, tensors: Tensors) -> Outcome:
    try:
        model, info = files.model_class(folder).from_pretrained(folder, output_loading_info=True, device_map="cpu")
        if (outcome := files.outcome_of(info)).verdict != "yes":
            return outcome
        model(torch.tensor([[3, 4, 5]]))
    except Exception as error:
        return Outcome("no", files.gist(error))
    if shapes(stored_tensors(config)) != shapes(tensors):
        return Outcome(None, "it runs, though with other shapes than its config gives")
    return Outcome("yes", "has the quantizer's tensors, loads with nothing missing, and runs")


def doubled(*keys: str) -> Callable[[Config, Tensors], bool]:
    def change(config: Config, tensors: Tensors) -> bool:
        found = [(holder, key) for holder in (config, config["quantization_config"]) for key in keys if holder.get(key)]
        for holder, key in found:
            holder[key] *= 2
        return any(holder[key] > 0 for holder, key in found)

    return change


def part_missing(config: Config, tensors: Tensors) -> bool:
    parts = [name for name in sorted(tensors) if name.endswith(("scales", "scale_inv", "absmax", "SCB"))]
    return bool(parts) and tensors.pop(parts[0]) is not None


def config_forgotten(config: Config, tensors: Tensors) -> bool:
    return bool(config.pop("quantization_config"))


def never_quantized(config: Config, tensors: Tensors) -> bool:
    tensors.clear()
    tensors |= stored_tensors({key: value for key, value in config.items() if key != "quantization_config"})
    return config["quantization_config"]["quant_method"] in ("gptq", "awq")


CHANGES: dict[str, Callable[[Config, Tensors], bool]] = {
    "as-saved": lambda config, tensors: True,
    "more-layers": doubled("num_hidden_layers", "n_layer"),
    "other-kv-heads": doubled("num_key_value_heads"),
    "other-groups": doubled("group_size"),
    "part-missing": part_missing,
    "config-forgotten": config_forgotten,
    "never-quantized": never_quantized,
}


def record(suite: Suite, method: str, class_name: str) -> None:
    sound = small_config(class_name, random.Random(f"{suite.seed} {method} {class_name}"))
    sound["quantization_config"] = METHODS[method]
    stored = stored_tensors(sound)
    for variant, change in CHANGES.items():
        name, config, tensors = f"{method}/{class_name}/{variant}", copy.deepcopy(sound), dict(stored)
        if not change(config, tensors):
            continue
        files.write_config(suite.root / name, config)
        files.write_weights(suite.root / name, tensors)
        outcome = load(suite.root / name, config, tensors)
        if variant == "as-saved" and outcome.verdict != "yes":
            raise ValueError(outcome.why)
        if outcome.verdict:
            suite.add(name, ["verify", suite.root / name], outcome)
        else:
            files.discard(suite.root / name)
            print(f"left out {name}: {outcome.why}", file=sys.stderr)


def main() -> None:
    suite = folders.start(__doc__)
    gc.freeze()  # The quantizers collect garbage on every load, which takes seconds with all that is imported.
    for method in METHODS:
        for class_name in CLASSES:
            try:
                record(suite, method, class_name)
            except Exception as error:
                files.discard(suite.root / method / class_name)
                print(f"left out {method}/{class_name}: {files.gist(error)}", file=sys.stderr)
    files.punch_holes(suite.root)


if __name__ == "__main__":
    main()
