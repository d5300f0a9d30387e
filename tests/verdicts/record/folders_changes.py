"""Changes to a saved model: those that older releases and the hub show, and faults. Needs torch and transformers.

A change edits a Copy in place, and raises NotApplicable if the model has nothing of the kind. Whether the result loads
is never assumed here.
"""

import copy
import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import folders_files as files
import torch
from folders_all import LAYERS, SIZES, classes_of, numbers
from folders_files import Config, Tensors
from transformers import PreTrainedModel
from transformers.core_model_loading import revert_weight_conversion

T = TypeVar("T")
SWITCHES = re.compile(r"(\w+_)?bias|use_qk_norm|qk_layernorm|multi_query|use_swiglu_ffn|new_decoder_architecture")
SMALL_DEFAULTS = re.compile(
    r"head_dim|num_key_value_heads|num_kv_heads|tie_word_embeddings|n_inner|word_embed_proj_dim|type_vocab_size|d_kv|"
    r"num_decoder_layers|id2label|mlp_ratio|n_shared_experts|relative_attention_num_buckets|patch_size|(\w+_)?bias"
)


class NotApplicable(Exception):
    pass


@dataclass
class Copy:
    model: PreTrainedModel
    config: Config
    tensors: Tensors
    rng: random.Random
    pickled: bool = False
    shards: int = 1
    note: str = ""
    other_files: dict[str, object] = field(default_factory=dict)

    def pick(self, options: list[T]) -> T:
        if not options:
            raise NotApplicable
        return self.rng.choice(options)

    def replace(self, tensors: Tensors) -> None:
        if tensors.keys() == self.tensors.keys():
            raise NotApplicable
        self.tensors = tensors

    def rename(self, pattern: str, replacement: str) -> None:
        self.replace({re.sub(pattern, replacement, name): tensor for name, tensor in self.tensors.items()})

    def edit(self, path: files.KeyPath, value: object) -> None:
        self.note += f"{'.'.join(path)} edited from {files.section(self.config, path).get(path[-1])} to {value}: "
        self.config = files.edited(self.config, path, value)


Change = Callable[[Copy], None]


def pickled(c: Copy) -> None:
    """A .bin file, which has a tied weight under each of its names."""
    c.tensors, c.pickled = revert_weight_conversion(c.model, c.model.state_dict()), True


def sharded(c: Copy) -> None:
    c.shards = c.rng.randint(2, 4)


def trainer_leftovers(c: Copy) -> None:
    c.other_files["optimizer.pt"] = {"state": {0: {"exp_avg": torch.zeros(5, 3)}}, "param_groups": [{"lr": 0.001}]}
    c.other_files["training_args.bin"] = {"learning_rate": 0.001}


def names_as_in_memory(c: Copy) -> None:
    """As torch.save of the state dict writes it: for example, with all experts in one tensor."""
    pickled(c)
    c.replace(dict(c.model.state_dict()))


def defaults_left_out(c: Copy) -> None:
    """Removes every key whose absence gives the same config."""

    def parsed(config: Config) -> Config:
        return c.model.config_class.from_dict(copy.deepcopy(config)).to_dict()

    try:
        whole = parsed(c.config)
    except Exception as error:
        raise NotApplicable from error
    for path, _ in list(files.leaves(c.config)):
        shorter = files.without(c.config, path)
        try:
            if path[-1] != "model_type" and parsed(shorter) == whole:
                c.config = shorter
        except Exception:
            continue


def older_config(c: Copy) -> None:
    """The spellings of transformers 4."""
    for path, value in list(files.leaves(c.config)):
        holder, key = files.section(c.config, path), path[-1]
        if key == "dtype":
            holder["torch_dtype"] = holder.pop(key)
        elif key == "time_step_limit":
            holder[key] = [0.0, math.inf]  # Written as a bare Infinity, which is not JSON.
        elif key == "layer_types":
            del holder[key]
        elif key == "num_local_experts" and holder["model_type"] == "qwen3_moe":
            holder["num_experts"] = holder.pop(key)
        elif key == "rope_parameters" and "rope_theta" in (value or {}):
            rope = holder.pop(key)
            holder["rope_theta"] = rope.pop("rope_theta")
            holder["rope_scaling"] = None if rope == {"rope_type": "default"} else rope
    if c.config["model_type"] == "qwen2_vl":
        c.config = c.config.pop("text_config") | c.config
    c.config["transformers_version"] = "4.44.2"


def other_prefix(c: Copy) -> None:
    """Takes the base model's prefix off the names, or puts it on those of a bare model."""
    prefix = c.model.base_model_prefix
    if c.model.base_model is c.model:
        c.rename("^", f"{prefix}.")
    else:
        c.rename(rf"^{prefix}\.", "")


def gamma_and_beta(c: Copy) -> None:
    c.rename(r"LayerNorm\.weight$", "LayerNorm.gamma")
    c.rename(r"LayerNorm\.bias$", "LayerNorm.beta")


def older_names(c: Copy) -> None:
    if any("parametrizations" in name for name in c.tensors):
        c.rename(r"parametrizations\.weight\.original0", "weight_g")
        c.rename(r"parametrizations\.weight\.original1", "weight_v")
    else:
        c.rename(r"vision_tower\.(?!vision_model)", "vision_tower.vision_model.")


def older_buffers(c: Copy) -> None:
    """Buffers that older releases saved: position_ids, an inv_freq in each layer, and attention masks."""
    buffers = dict(c.model.named_buffers())
    extra = {name: tensor for name, tensor in buffers.items() if name.endswith("position_ids")}
    rotary = [tensor for name, tensor in buffers.items() if name.endswith("rotary_emb.inv_freq")]
    for name in c.tensors:
        if rotary and (found := re.match(r"(.*\.self_att\w+)\.(o_proj|dense)\.weight", name)):
            extra[f"{found[1]}.rotary_emb.inv_freq"] = rotary[0]
        if found := re.match(r"(.*\.attn)\.c_attn\.weight|(.*\.attention)\.query_key_value\.weight", name):
            length = c.model.config.max_position_embeddings
            extra[f"{found[1] or found[2]}.bias"] = torch.zeros(1, 1, length, length, dtype=torch.bool)
    c.replace(c.tensors | extra)


def longer_context(c: Copy) -> None:
    """Harmless unless the positions are learned."""
    path, value = c.pick(numbers(c.config, re.compile("max_position_embeddings|n_positions|max_target_positions")))
    c.edit(path, 4 * value)


def key_left_out(c: Copy) -> None:
    """Harmless only if the default happens to be right."""
    path = c.pick([path for path, _ in files.leaves(c.config) if SMALL_DEFAULTS.fullmatch(path[-1])])
    c.note += f"{'.'.join(path)} left out: "
    c.config = files.without(c.config, path)


def size_edited(c: Copy) -> None:
    path, value = c.pick(numbers(c.config, SIZES))
    c.edit(path, c.pick([value + 1, value + 24, 2 * value]))


def switch_flipped(c: Copy) -> None:
    found = files.leaves(c.config)
    path = c.pick([path for path, value in found if type(value) is bool and SWITCHES.fullmatch(path[-1])])
    c.edit(path, not files.section(c.config, path)[path[-1]])


def one_more_layer(c: Copy) -> None:
    path, value = c.pick(numbers(c.config, LAYERS))
    c.note += f"{'.'.join(path)} edited from {value} to {value + 1}: "
    c.config = files.with_layers(c.config, path, value + 1)


def tensor_missing(c: Copy) -> None:
    name = c.pick([name for name in c.tensors if name.endswith(("weight", "bias"))])
    c.note += f"{name} removed: "
    del c.tensors[name]


def compiled(c: Copy) -> None:
    c.rename("^", "_orig_mod.")


def untied_without_head(c: Copy) -> None:
    if not c.model.all_tied_weights_keys:
        c.replace({name: tensor for name, tensor in c.tensors.items() if not re.search("lm_head|embed_out", name)})
        return
    for path, value in list(files.leaves(c.config)):
        if path[-1] == "tie_word_embeddings" and value:
            c.edit(path, False)


def embedding_resized(c: Copy) -> None:
    """Tokens were added to the weights, and config.json is still the old one."""
    _, size = c.pick(numbers(c.config, re.compile("vocab_size")))
    added = c.rng.randint(1, 8)
    for name, tensor in c.tensors.items():
        if tensor.shape[:1] == (size,):
            c.tensors[name] = tensor.new_zeros(size + added, *tensor.shape[1:])


def other_head(c: Copy) -> None:
    """config.json names a class with a head that was never saved."""
    names = classes_of(c.config["model_type"], ["SEQUENCE_CLASSIFICATION", "IMAGE_CLASSIFICATION"])[:-1]
    c.edit(("architectures",), [c.pick([name for name in names if name != type(c.model).__name__])])
