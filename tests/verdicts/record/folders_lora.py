"""The group `lora`: PEFT adapters against right and wrong bases. Needs torch, transformers, peft and safetensors."""

import random
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import folders_files as files
import peft
import torch
import transformers
from folders_files import Config, Outcome, Suite, Tensors
from folders_types import CONFIGS, Draw, zeroed
from safetensors.torch import load_file, save_file

CONFIG = "adapter_config.json"
REFUSALS = re.compile("size mismatch|not found in the base model|No modules were targeted|^'base_model|for_generation")


@dataclass
class Adapter:
    name: str
    model_type: str
    class_name: str
    options: Config
    base_options: Config = field(default_factory=dict)


@dataclass
class Saved:
    config: Config
    tensors: Tensors
    rng: random.Random
    pickled: bool = False

    def rename(self, pattern: str, replacement: str) -> None:
        self.tensors = {re.sub(pattern, replacement, name): tensor for name, tensor in self.tensors.items()}


# A change returns False where it does not apply.
Change = Callable[[Saved], bool | None]
BaseEdit = tuple[str, Callable[[int], int]]
QV = ["q_proj", "v_proj"]
UNTIED = {"tie_word_embeddings": False}
ADAPTERS = [
    Adapter("llama-qv", "llama", "LlamaForCausalLM", {"r": 5, "target_modules": QV, "task_type": "CAUSAL_LM"}),
    Adapter("llama-all-linear", "llama", "LlamaForCausalLM", {"r": 7, "target_modules": "all-linear"}),
    Adapter("llama-embeddings", "llama", "LlamaForCausalLM", {"target_modules": ["embed_tokens", "lm_head"]}, UNTIED),
    Adapter("mistral-ranks", "mistral", "MistralForCausalLM", {"target_modules": QV, "rank_pattern": {"v_proj": 3}}),
    Adapter("qwen2-dora", "qwen2", "Qwen2ForCausalLM", {"target_modules": ["k_proj", "up_proj"], "use_dora": True}),
    Adapter("qwen3-head", "qwen3", "Qwen3ForCausalLM", {"target_modules": QV, "modules_to_save": ["lm_head"]}, UNTIED),
    Adapter("gemma2-layer", "gemma2", "Gemma2ForCausalLM", {"target_modules": QV, "layers_to_transform": [0]}),
    Adapter("phi3-regex", "phi3", "Phi3ForCausalLM", {"r": 9, "target_modules": r".*\.(qkv|gate_up)_proj"}),
    Adapter("gpt2-conv1d", "gpt2", "GPT2LMHeadModel", {"target_modules": ["c_attn", "c_fc"], "fan_in_fan_out": True}),
    Adapter(
        "bert-classifier",
        "bert",
        "BertForSequenceClassification",
        {"target_modules": ["query", "value"], "task_type": "SEQ_CLS"},
    ),
    *(
        Adapter(
            f"{name.lower()}-all-biases",
            name.lower(),
            f"{name}ForSequenceClassification",
            {"target_modules": ["query", "value"], "task_type": "SEQ_CLS", "bias": "all"},
        )
        for name in ("Bert", "Roberta")
    ),
    Adapter("t5-qv", "t5", "T5ForConditionalGeneration", {"target_modules": ["q", "v"], "task_type": "SEQ_2_SEQ_LM"}),
    Adapter("llava-qv", "llava", "LlavaForConditionalGeneration", {"r": 3, "target_modules": QV}),
    Adapter(
        "llama-excluded", "llama", "LlamaForCausalLM", {"target_modules": QV, "exclude_modules": r".*\.0\..*q_proj"}
    ),
    Adapter(
        "llama-biases", "llama", "LlamaForCausalLM", {"target_modules": QV, "bias": "all"}, {"attention_bias": True}
    ),
    Adapter("qwen2-lora-bias", "qwen2", "Qwen2ForCausalLM", {"target_modules": QV, "lora_bias": True}),
    Adapter("gemma-norms", "gemma", "GemmaForCausalLM", {"target_modules": QV, "modules_to_save": ["norm"]}),
    Adapter("gpt2-dora", "gpt2", "GPT2LMHeadModel", {"target_modules": ["c_proj", "wte"], "use_dora": True}, UNTIED),
    Adapter("vit-conv", "vit", "ViTModel", {"target_modules": ["projection", "q_proj"], "use_dora": True}),
    Adapter("whisper-conv", "whisper", "WhisperForConditionalGeneration", {"target_modules": ["conv1", "fc1"]}),
    Adapter("mixtral-attention", "mixtral", "MixtralForCausalLM", {"target_modules": ["o_proj", "k_proj"]}),
    Adapter(
        "roberta-layers",
        "roberta",
        "RobertaForQuestionAnswering",
        {
            "target_modules": ["dense"],
            "layers_to_transform": [1],
            "layers_pattern": "layer",
            "task_type": "QUESTION_ANS",
        },
    ),
]
BASE_EDITS: dict[str, BaseEdit] = {
    "wider": ("hidden_size", lambda size: 2 * size),
    "other-kv-heads": ("num_key_value_heads", lambda count: 2 if count == 1 else 1),
    "fewer-layers": ("num_hidden_layers", lambda count: count - 1),
    "more-tokens": ("vocab_size", lambda size: size + 3),
    "other-mlp": ("intermediate_size", lambda size: size + 16),
}


def pickled(saved: Saved) -> None:
    saved.pickled = True


def half_precision(saved: Saved) -> None:
    saved.tensors = {name: tensor.bfloat16() for name, tensor in saved.tensors.items()}


def alpha_edited(saved: Saved) -> None:
    saved.config["lora_alpha"] *= 4


def short_config(saved: Saved) -> None:
    """Only the keys that are not at their default, as older releases knew fewer."""
    default = peft.LoraConfig().to_dict()
    saved.config = {key: value for key, value in saved.config.items() if value != default.get(key)}
    saved.config["peft_type"] = "LORA"


def rank_edited(saved: Saved) -> None:
    saved.config["r"] *= 2


def ranks_forgotten(saved: Saved) -> bool:
    return bool(saved.config.pop("rank_pattern"))


def empty_tensors(saved: Saved) -> None:
    """What a trainer writes when it has not gathered the shards."""
    saved.tensors = {name: torch.zeros(0) if "_B" in name else tensor for name, tensor in saved.tensors.items()}


def wrong_prefix(saved: Saved) -> None:
    saved.rename(r"^base_model\.model\.", saved.rng.choice(["", "base_model.model._orig_mod."]))


def target_forgotten(saved: Saved) -> bool:
    targets = saved.config["target_modules"]
    return isinstance(targets, list) and len(targets) > 1 and bool(targets.pop())


def all_linear(saved: Saved) -> None:
    saved.config["target_modules"] = "all-linear"


def other_names(saved: Saved) -> None:
    """As other libraries name them."""
    saved.rename(r"lora_B\.weight", "lora_up.weight")


def adapter_name_kept(saved: Saved) -> None:
    """As torch.save of the PeftModel's own state dict names them."""
    saved.rename(r"(lora_[AB])\.weight", r"\1.default.weight")


def head_forgotten(saved: Saved) -> bool:
    return bool(saved.config.pop("modules_to_save"))


def head_missing(saved: Saved) -> bool:
    before = len(saved.tensors)
    saved.tensors = {name: tensor for name, tensor in saved.tensors.items() if "lora_" in name}
    return len(saved.tensors) < before


def dora_forgotten(saved: Saved) -> bool:
    return saved.config.pop("use_dora")


def task_mistaken(saved: Saved) -> bool:
    """A model that does not generate text is said to."""
    mistaken = saved.config["task_type"] in ("SEQ_CLS", "QUESTION_ANS")
    saved.config |= {"task_type": "CAUSAL_LM"}
    return mistaken


CHANGES: list[list[Change]] = [
    [pickled],
    [half_precision],
    [alpha_edited],
    [short_config],
    [rank_edited],
    [ranks_forgotten],
    [empty_tensors],
    [wrong_prefix],
    [target_forgotten],
    [all_linear],
    [other_names],
    [adapter_name_kept],
    [head_forgotten],
    [head_missing],
    [dora_forgotten],
    [task_mistaken],
]


def write_adapter(folder: Path, saved: Saved) -> None:
    files.write_config(folder, saved.config, CONFIG)
    if saved.pickled:
        torch.save(saved.tensors, folder / "adapter_model.bin")
    else:
        save_file(saved.tensors, folder / "adapter_model.safetensors", {"format": "pt"})


def load(saved: Saved, base: Path) -> Outcome:
    """Fills each tensor with a number of its own, has PEFT load that, and looks for each number in the model.

    A bias that PEFT saves under two names is one tensor, and has one number."""
    numbers = {name: float(mark) for mark, name in enumerate(saved.tensors, 2)}
    marks = {name: numbers.get(re.sub(r"\.modules_to_save(\.default)?", "", name), numbers[name]) for name in numbers}
    marked = {name: torch.full_like(tensor, marks[name]) for name, tensor in saved.tensors.items()}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        write_adapter(Path(scratch), Saved(saved.config, marked, saved.rng, saved.pickled))
        try:
            model = peft.PeftModel.from_pretrained(files.model_class(base).from_pretrained(base), scratch)
        except Exception as error:
            return Outcome("no" if REFUSALS.search(str(error)) else None, files.gist(error))
    found = {tensor.flatten()[0].item() for tensor in model.state_dict().values()}
    if lost := [name for name, mark in marks.items() if mark not in found]:
        return Outcome("no", f"PEFT passes over {len(lost)} of {len(marks)} tensors, such as {lost[0]}")
    if any("missing adapter keys" in str(warning.message) for warning in caught):
        return Outcome(None, "every tensor loads, but some adapted modules have none")
    return Outcome("yes", f"PEFT loads all {len(marks)} tensors")


def write_base(folder: Path, adapter: Adapter, config: Config) -> None:
    zeroed(getattr(transformers, adapter.class_name), config).save_pretrained(folder)


def train(adapter: Adapter, base: Path) -> tuple[Config, Tensors]:
    """The config and the tensors, zeroed, that PEFT saves."""
    model = peft.get_peft_model(files.model_class(base).from_pretrained(base), peft.LoraConfig(**adapter.options))
    with tempfile.TemporaryDirectory() as scratch:
        model.save_pretrained(scratch)
        config = files.read_config(Path(scratch), CONFIG) | {"base_model_name_or_path": "base"}
        tensors = load_file(Path(scratch, "adapter_model.safetensors"))
        if isinstance(config["target_modules"], list):
            config["target_modules"].sort()
        return config, {name: torch.zeros_like(tensor) for name, tensor in tensors.items()}


def record_adapter(suite: Suite, adapter: Adapter, edits: dict[str, BaseEdit], changes: list[list[Change]]) -> None:
    top, draw = suite.root / "lora" / adapter.name, Draw(f"{suite.seed} lora {adapter.name}")
    cls = getattr(transformers, adapter.class_name)
    arguments = CONFIGS[adapter.model_type](draw) | adapter.base_options
    write_base(top / "base", adapter, arguments)

    def add(name: str, saved: Saved, folder: Path, base: Path) -> bool:
        outcome = load(saved, base)
        if outcome.verdict:
            write_adapter(folder, saved)
            suite.add(f"lora/{adapter.name}/{name}", ["verify", folder, "--base", base], outcome)
        else:
            print(f"left out lora/{adapter.name}/{name}: {outcome.why}", file=sys.stderr)
        return bool(outcome.verdict)

    sound = Saved(*train(adapter, top / "base"), draw.rng)
    add("as-saved", sound, top / "adapter", top / "base")
    for name, (key, change) in edits.items():
        spelled = key if key in arguments else cls.config_class.attribute_map.get(key, key)
        path = ("text_config", spelled) if "text_config" in arguments else (spelled,)
        if spelled in files.section(arguments, path):
            base = top / f"base-{name}"
            write_base(base, adapter, files.edited(arguments, path, change(files.section(arguments, path)[spelled])))
            if not add(base.name, sound, top / "adapter", base):
                files.discard(base)
    for steps in changes:
        name = "+".join(step.__name__.replace("_", "-") for step in steps)
        saved = Saved(files.read_config(top / "adapter", CONFIG), dict(sound.tensors), draw.rng)
        if all(step(saved) is not False for step in steps):
            add(name, saved, top / name, top / "base")
