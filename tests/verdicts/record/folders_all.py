"""The group `all`: every model type at about its default size, with few layers, as sparse safetensors files.

Needs torch, transformers and accelerate. A verdict is the comparison of two models on the meta device. It is kept only
if from_pretrained, given the same tensors on the meta device, agrees.
"""

import copy
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path

import folders_files as files
import torch
import transformers
from folders_files import Config, KeyPath, Outcome, Suite, Tensors
from transformers import PreTrainedModel
from transformers.models.auto import modeling_auto

MAIN_TASKS = """
    IMAGE_TEXT_TO_TEXT SEQ_TO_SEQ_CAUSAL_LM SPEECH_SEQ_2_SEQ MASKED_LM CAUSAL_LM CTC ZERO_SHOT_IMAGE_CLASSIFICATION
    IMAGE_CLASSIFICATION OBJECT_DETECTION SEMANTIC_SEGMENTATION DEPTH_ESTIMATION
""".split()  # noqa: SIM905
LAYERS = re.compile(r"(num_(hidden_|decoder_|encoder_)?layers|n_layers?|(en|de)coder_layers|depth)")
EXPERTS = re.compile(r"(moe_)?(num|n)_(local_|routed_)?experts")
FREE_SIZES = re.compile(r"vocab_size|.*intermediate_size|.*ffn_dim|ffn_hidden_size|d_ff|n_inner|projection_dim")
SIZES = re.compile(r".*(_size|_dim|_rank|_channels|_heads?|_embd|_positions|_embeddings|_experts)|d_\w+|dim")
# What some default configs lack to give a model.
COMPLETIONS: dict[str, Config] = {
    **dict.fromkeys(["autoformer", "informer", "time_series_transformer"], {"prediction_length": 24}),
    **dict.fromkeys(["esm", "wav2vec2-bert", "wav2vec2-conformer"], {"vocab_size": 33}),
    **dict.fromkeys(["hunyuan_v1_dense", "hunyuan_v1_moe", "hunyuan_vl_text", "ministral"], {"head_dim": 128}),
    **dict.fromkeys(["idefics3", "smolvlm"], {"text_config": {"model_type": "llama"}}),
    "dots1": {"n_routed_experts": 16, "n_shared_experts": 2, "num_experts_per_tok": 4},
    "lfm2_moe": {"num_hidden_layers": 4, "layer_types": ["conv", "conv", "full_attention", "conv"]},
    "nemotron": {"num_key_value_heads": 8},
}
LARGEST_FILE = 100 * 10**9
TRIES = 24

Choose = Callable[[str, random.Random], str]


def classes_of(model_type: str, tasks: list[str]) -> list[str]:
    """The type's classes for these tasks, and last its bare model."""
    tables = [getattr(modeling_auto, f"MODEL_FOR_{task}_MAPPING_NAMES") for task in tasks]
    found = [table[model_type] for table in [*tables, modeling_auto.MODEL_MAPPING_NAMES] if model_type in table]
    return list(dict.fromkeys(name if isinstance(name, str) else name[0] for name in found))


def main_class(model_type: str, rng: random.Random) -> str:
    return classes_of(model_type, MAIN_TASKS)[0]


def model_types() -> list[str]:
    return [name for name in sorted(transformers.CONFIG_MAPPING.keys()) if classes_of(name, MAIN_TASKS)]


def numbers(config: Config, pattern: re.Pattern[str]) -> list[tuple[KeyPath, int]]:
    found = files.leaves(config)
    return [(path, value) for path, value in found if type(value) is int and value > 0 and pattern.fullmatch(path[-1])]


def shallow(config: Config, rng: random.Random) -> Config:
    """Few layers and few experts, so that the header stays short."""
    counts: dict[int, int] = {}
    for path, value in numbers(config, LAYERS):
        if value > 6:
            config = files.with_layers(config, path, counts.setdefault(value, rng.randint(4, 6)))
    for path, value in numbers(config, EXPERTS):
        config = files.edited(config, path, min(value, 16))
    return config


def other_size(key: str, value: int, rng: random.Random) -> int:
    return value + 8 * rng.randint(1, 40) if FREE_SIZES.fullmatch(key) else 2 * value


def resized(config: Config, count: int, rng: random.Random) -> Config:
    sizes = numbers(config, SIZES)
    for path, value in rng.sample(sizes, min(count, len(sizes))):
        config = files.edited(config, path, other_size(path[-1], value, rng))
    return config


def build(cls: type[PreTrainedModel], config: Config, dtype: torch.dtype = torch.float32) -> PreTrainedModel:
    with torch.device("meta"):
        return cls._from_config(cls.config_class.from_dict(copy.deepcopy(config)), dtype=dtype)


def build_saved(folder: Path) -> PreTrainedModel:
    cls = files.model_class(folder)
    with torch.device("meta"):
        return cls(cls.config_class.from_pretrained(folder))


def load_on_meta(folder: Path, tensors: Tensors) -> Outcome:
    cls = files.model_class(folder)
    options = {"device_map": "meta", "output_loading_info": True, "ignore_mismatched_sizes": True}
    config = cls.config_class.from_pretrained(folder)
    return files.outcome_of(cls.from_pretrained(None, config=config, state_dict=dict(tensors), **options)[1])


def write_sound(folder: Path, cls: type[PreTrainedModel], rng: random.Random) -> tuple[PreTrainedModel, Tensors]:
    """Tries fewer and fewer changes to the default config, until one gives a model that loads again."""
    default = cls.config_class(**copy.deepcopy(COMPLETIONS.get(cls.config_class.model_type, {}))).to_dict()
    problem = ""
    for few_layers, changes in [(True, 4), (True, 3), (True, 1), (True, 0), (False, 2), (False, 0)]:
        dtype = rng.choice([torch.float32, torch.bfloat16])
        try:
            model = build(cls, resized(shallow(default, rng) if few_layers else default, changes, rng), dtype)
            tensors = files.saved_tensors(model)
            header, size = files.safetensors_header(tensors)
            if size >= LARGEST_FILE or not 0 < len(tensors) < 4000:
                raise ValueError(f"{size} bytes in {len(tensors)} tensors")
            model.config.dtype, model.config.architectures = dtype, [cls.__name__]
            model.config.save_pretrained(folder)
            outcome = load_on_meta(folder, tensors)
            if outcome.verdict != "yes":
                raise ValueError(f"what it saves does not load: {outcome.why}")
        except Exception as error:
            problem = files.gist(error)
            continue
        with open(folder / "model.safetensors", "wb") as file:
            file.write(header)
            file.truncate(size)
        return model, tensors
    raise ValueError(problem)


def write_edited(sound: Path, folder: Path, model: PreTrainedModel, tensors: Tensors, rng: random.Random) -> Outcome:
    """Edits one size after another, until the model wants a weight that the file does not have in that shape."""
    config, before = files.read_config(sound), files.shapes(model)
    sizes = numbers(config, SIZES)
    for path, value in rng.sample(sizes, len(sizes))[:TRIES]:
        size = other_size(path[-1], value, rng)
        try:
            files.write_config(folder, files.edited(config, path, size))
            if files.shapes(build_saved(folder)).items() <= before.items():
                continue
            outcome = load_on_meta(folder, tensors)
        except Exception:
            continue
        if outcome.verdict == "no":
            files.link_weights(sound, folder)
            return Outcome("no", f"{'.'.join(path)} edited from {value} to {size}: {outcome.why}")
    raise ValueError("no edit of a size changes a weight")


def record_type(suite: Suite, model_type: str, choose: Choose = main_class) -> None:
    rng = random.Random(f"{suite.seed} all {model_type}")
    top = suite.root / "all" / model_type
    sound, broken = top / "sound", top / "edited"
    try:
        cls = getattr(transformers, choose(model_type, rng))
        if cls.config_class.model_type != model_type:
            raise ValueError(f"{cls.__name__} belongs to {cls.config_class.model_type}")
        model, tensors = write_sound(sound, cls, rng)
        outcome = write_edited(sound, broken, model, tensors, rng)
    except Exception as error:
        files.discard(top)
        print(f"left out all/{model_type}: {files.gist(error)}", file=sys.stderr)
        return
    why = f"{cls.__name__} on the meta device wants exactly these {len(tensors)} tensors"
    suite.add(f"all/{model_type}/sound", ["verify", sound], Outcome("yes", why))
    suite.add(f"all/{model_type}/edited", ["verify", broken], outcome)


def record(suite: Suite, choose: Choose = main_class) -> None:
    for model_type in model_types():
        record_type(suite, model_type, choose)
