#!/usr/bin/env python3
"""Records the suite `folders`: will this Hugging Face folder, or this adapter on this base, load?

    folders.py --seed 1 --out DIR

Needs torch 2.10, transformers 5.17, safetensors, accelerate and peft 0.18, and no network. Some files in DIR are sparse
and many gigabytes long, and some are hard links: pack and copy them with `tar -S`.

A folder is a yes if from_pretrained of the class in `architectures` finds no weight missing or mismatched. Left out are
folders whose only oddity is tensors that transformers reports as unexpected, and configs that it refuses outright.
"""

import argparse
import os
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

os.environ["HF_HUB_OFFLINE"] = "1"

import folders_all
import folders_changes as changes
import folders_files as files
import folders_lora as lora
import torch
import transformers
from folders_changes import Change, Copy, NotApplicable
from folders_files import Outcome, Suite
from folders_types import CONFIGS, Draw, small_model, zeroed
from safetensors.torch import load_file
from transformers import PreTrainedModel
from transformers.core_model_loading import revert_weight_conversion

TRIES = 6


@dataclass
class Variant:
    """Changes made one after another. A fault is drawn again while it does no harm, and left out if it never does."""

    steps: list[Change]
    fault: bool = False

    @property
    def name(self) -> str:
        return "+".join(step.__name__.replace("_", "-") for step in self.steps) or "as-saved"


HARMLESS: list[Change] = [
    changes.pickled,
    changes.sharded,
    changes.trainer_leftovers,
    changes.names_as_in_memory,
    changes.defaults_left_out,
    changes.older_config,
    changes.other_prefix,
    changes.gamma_and_beta,
    changes.older_names,
    changes.older_buffers,
]
EITHER: list[Change] = [changes.longer_context, changes.key_left_out]
FAULTS: list[Change] = [
    changes.size_edited,
    changes.switch_flipped,
    changes.one_more_layer,
    changes.tensor_missing,
    changes.compiled,
    changes.untied_without_head,
    changes.embedding_resized,
    changes.other_head,
]
COMPAT_TYPES = ["llama", "qwen2", "gemma2", "mixtral", "gpt2", "opt", "bert", "t5", "bart", "whisper"]

Heads = Callable[[str, random.Random], list[str]]
Variants = Callable[[random.Random], list[Variant]]


def usual_heads(model_type: str, rng: random.Random) -> list[str]:
    """The main class, and a classifier or the bare model."""
    main = folders_all.main_class(model_type, rng)
    others = folders_all.classes_of(model_type, ["SEQUENCE_CLASSIFICATION"])
    return [main, rng.choice(others)]


def single_changes(rng: random.Random) -> list[Variant]:
    return [Variant([step]) for step in HARMLESS + EITHER] + [Variant([step], fault=True) for step in FAULTS]


def check_header(model: PreTrainedModel, folder: Path) -> None:
    """The group `all` writes headers by hand: they must be, byte for byte, what save_pretrained writes."""
    on_meta = folders_all.build_saved(folder).to(model.dtype)
    header, size = files.safetensors_header(files.saved_tensors(on_meta))
    real = (folder / "model.safetensors").read_bytes()
    assert real.startswith(header) and len(real) == size, f"the header for {type(model).__name__} is not the real one"


def write_copy(c: Copy, folder: Path, source: Path, original: files.Tensors) -> None:
    files.write_config(folder, c.config)
    same = c.tensors.keys() == original.keys() and all(c.tensors[name] is original[name] for name in original)
    if same and not c.pickled and c.shards == 1:
        files.link_weights(source, folder)
    else:
        files.write_weights(folder, c.tensors, c.pickled, c.shards)
    for name, content in c.other_files.items():
        torch.save(content, folder / name)


def culprit(model: PreTrainedModel, outcome: Outcome) -> str:
    """The module of the one tensor at fault, if the file and the model have the same name for it."""
    if len(outcome.at_fault) != 1 or not (name := outcome.at_fault[0]).endswith((".weight", ".bias")):
        return ""
    if name in model.all_tied_weights_keys.values() or name not in revert_weight_conversion(model, model.state_dict()):
        return ""
    return name.removeprefix(f"{model.base_model_prefix}.").rpartition(".")[0]


def record_variant(suite: Suite, model: PreTrainedModel, source: Path, variant: Variant) -> None:
    folder = source.with_name(variant.name)
    name = folder.relative_to(suite.root).as_posix()
    rng = random.Random(f"{suite.seed} {name}")
    original = {key: tensor.clone() for key, tensor in load_file(source / "model.safetensors").items()}
    for _ in range(TRIES if variant.fault else 1):
        c = Copy(model, files.read_config(source), dict(original), rng)
        try:
            for step in variant.steps:
                step(c)
        except NotApplicable:
            return
        write_copy(c, folder, source, original)
        outcome = files.load(folder)
        if outcome.verdict == "no" or (outcome.verdict and not variant.fault):
            suite.add(name, ["verify", folder], Outcome(outcome.verdict, c.note + outcome.why), culprit(model, outcome))
            return
        files.discard(folder)
    print(f"left out {name}: {c.note}{outcome.why}", file=sys.stderr)


def record_popular(suite: Suite, model_type: str, heads: Heads, variants: Variants) -> None:
    rng = random.Random(f"{suite.seed} popular {model_type}")
    for place, class_name in enumerate(heads(model_type, rng)):
        model, _ = small_model(model_type, class_name, Draw(f"{suite.seed} {model_type}", flip=place % 2 == 1))
        source = suite.root / "popular" / model_type / f"{place}-{class_name}" / "as-saved"
        model.save_pretrained(source)
        check_header(model, source)
        outcome = files.load(source)
        if outcome.verdict != "yes":
            print(f"left out popular/{model_type}/{place}-{class_name}: {outcome.why}", file=sys.stderr)
            files.discard(source.parent)
            continue
        suite.add(source.relative_to(suite.root).as_posix(), ["verify", source], outcome)
        for variant in variants(rng):
            record_variant(suite, model, source, variant)


def compare(old: Path, new: Path) -> Outcome:
    """Loads both folders, and then the weights of the new one into the model of the old one."""
    assert files.load(old).verdict == files.load(new).verdict == "yes"
    before, after = (files.model_class(folder).from_pretrained(folder) for folder in (old, new))
    try:
        before.load_state_dict(after.state_dict())
    except RuntimeError as error:
        return Outcome("no", files.gist(error))
    return Outcome("yes", "both load as models with the same weights, shapes and dtypes")


def record_compat(suite: Suite, model_type: str, pairs: list[tuple[str, str]], key: str = "vocab_size") -> None:
    """Saves a model with tied weights, and one with a larger `key`, in four forms each, and compares the pairs."""
    top, draw = suite.root / "compat" / model_type, Draw(f"{suite.seed} compat {model_type}")
    cls = getattr(transformers, folders_all.main_class(model_type, draw.rng))
    config = CONFIGS[model_type](draw) | {"tie_word_embeddings": True}
    wanted = {name.removeprefix("baseline:") for pair in pairs for name in pair}
    for prefix, arguments in [("", config), ("resized-", config | {key: config[key] + draw.rng.randint(1, 8)})]:
        model = zeroed(cls, arguments)
        model.save_pretrained(top / f"{prefix}safetensors")
        model.save_pretrained(top / f"{prefix}safetensors-shards", max_shard_size=model.num_parameters() * 2)
        for form, shards in [("bin", 1), ("bin-shards", 3)]:
            c = Copy(model, files.read_config(top / f"{prefix}safetensors"), {}, draw.rng, shards=shards)
            changes.pickled(c)
            write_copy(c, top / f"{prefix}{form}", top, {})
    for folder in top.iterdir():
        if folder.name not in wanted:
            files.discard(folder)
    for old, new in pairs:
        form = old.removeprefix("baseline:")
        argument = f"{old.removesuffix(form)}compat/{model_type}/{form}"
        name = f"compat/{model_type}/{old.replace(':', '-')}-to-{new}"
        suite.add(name, ["compat", argument, top / new], compare(top / form, top / new))


def start(description: str | None) -> Suite:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True, help="an empty folder")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    return Suite(options.out, options.seed)


def main() -> None:
    suite = start(__doc__)
    for adapter in lora.ADAPTERS:
        lora.record_adapter(suite, adapter, lora.BASE_EDITS, lora.CHANGES)
    pairs = [("bin", "safetensors"), ("safetensors", "bin"), ("baseline:bin", "safetensors-shards")]
    pairs += [("safetensors-shards", "bin-shards"), ("bin", "resized-safetensors"), ("resized-bin", "safetensors")]
    pairs += [("safetensors", "resized-safetensors-shards"), ("baseline:safetensors", "resized-bin-shards")]
    for model_type in COMPAT_TYPES:
        record_compat(suite, model_type, pairs)
    for model_type in CONFIGS:
        record_popular(suite, model_type, usual_heads, single_changes)
    files.punch_holes(suite.root)
    folders_all.record(suite)


if __name__ == "__main__":
    main()
