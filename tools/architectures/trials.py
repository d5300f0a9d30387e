"""Holds an architecture to transformers: builds models from random configs on the meta device, and asks the command."""

import copy
import json
import random
import struct
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import formulas as f
import torch
from describing import Description
from formulas import KeyPath
from samples import REMOVED, Config, Model, build, leaves, put, section, shallow
from transformers import PreTrainedModel
from transformers.core_model_loading import revert_weight_conversion
from weightless import built_weightless

Tensors = dict[str, torch.Tensor]
Change = tuple[KeyPath, Any]
MOST_TENSORS = 20000
EXAMPLES: dict[str, list[Any]] = {"bool": [True, False], "int": [2, 3, 16, 48], "float": [0.5], "list": [[1], [2, 1]]}
REFUSED = "transformers raises"


# ---- Random configs ----


class Changes:
    """Draws other values for the keys that the architecture reads, and less often for those that it does not."""

    def __init__(self, description: Description, rng: random.Random) -> None:
        self.rng = rng
        self.compared: dict[KeyPath, list[Any]] = defaultdict(list)  # The constants that each key is compared with.
        self.kinds: dict[KeyPath, frozenset[str]] = {}  # Those that each is declared with, or used as.
        self.read: list[KeyPath] = []
        for formula in description.formulas():
            if formula.op == "key" and formula.args[0] != ("config'",):
                self.read.append(formula.args[0])
                if formula.kinds != f.ANY:
                    self.kinds[formula.args[0]] = formula.kinds
            if formula.op == "bool" and f.is_op(formula.args[0], "key"):
                self.kinds.setdefault(formula.args[0].args[0], f.BOOL | f.INT)
            tested: f.Value = formula.args[0] if formula.op in ("==", "in") else None
            tested = tested.args[0] if f.is_op(tested, "index") else tested
            if f.is_op(tested, "key") and f.is_plain(formula.args[1]):
                self.compared[tested.args[0]] += f.leaves(formula.args[1])

    def other(self, path: KeyPath, value: Any) -> Any:
        pick, named = self.rng.choice, self.compared[path]
        if isinstance(value, bool):
            return not value
        if isinstance(value, int):
            small = [value + 1, max(value - 1, 0), 2 * value]
            return pick(small if value < 16 else [2 * value, value // 2, value + 8, 3 * value, value + 1])
        if isinstance(value, float):
            return pick([2 * value, value / 2, 0.0, 0.25])
        if isinstance(value, list) and value:
            place = self.rng.randrange(len(value))
            changed = [*value[:place], self.other(path, value[place]), *value[place + 1 :]]
            return pick([changed, changed, changed, value[:-1], value + value[-1:]])
        if value is None and not named:
            return pick(
                [example for kind in sorted(self.kinds.get(path, f.INT)) for example in EXAMPLES.get(kind, [None])]
            )
        return pick(named) if named else value

    def draw(self, config: Config) -> list[Change]:
        changes = []
        for _ in range(self.rng.choice([1, 2, 3, 5])):
            paths = self.read if self.read and self.rng.random() < 0.7 else [path for path, _ in leaves(config)]
            path = self.rng.choice(paths)
            holder, chance = section(config, path), self.rng.random()
            if (
                holder is not None
                and path[-1] not in ("architectures", "transformers_version")
                and path != ("model_type",)
            ):
                changes.append(
                    (
                        path,
                        REMOVED if chance < 0.15 else None if chance < 0.22 else self.other(path, holder.get(path[-1])),
                    )
                )
        return changes


# ---- Both answers ----


def loads(model: PreTrainedModel, config: Config, tensors: Tensors) -> bool:
    cls = type(model)
    options = {"device_map": "meta", "output_loading_info": True, "ignore_mismatched_sizes": True}
    try:
        parsed = cls.config_class.from_dict(json.loads(json.dumps(config)))
        info = cls.from_pretrained(None, config=parsed, state_dict=dict(tensors), **options)[1]
    except Exception:
        return False
    return not info["missing_keys"] and not info["mismatched_keys"]


def untied(model: PreTrainedModel) -> Tensors:
    """Under the names that they have in memory, with one tensor for each set of tied weights."""
    tied = getattr(model, "all_tied_weights_keys", {})
    return {name: tensor for name, tensor in model.state_dict().items() if name not in tied}


def write_folder(folder: Path, config: Config, tensors: Tensors) -> None:
    """The tensors are bytes, and their data is a hole."""
    entries, offset = {}, 0
    for name, tensor in tensors.items():
        entries[name] = {"dtype": "U8", "shape": list(tensor.shape), "data_offsets": [offset, offset + tensor.numel()]}
        offset += tensor.numel()
    header = json.dumps(entries).encode()
    with open(folder / "model.safetensors", "wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        file.truncate(8 + len(header) + offset)
    (folder / "config.json").write_text(json.dumps(config))


@dataclass
class Score:
    right: int = 0  # Of the configs that give a model.
    undecided: int = 0
    faults: list[str] = field(default_factory=list)
    bounds: list[f.Value] = field(default_factory=list)  # What keeps out the configs that transformers refused.


class Trials:
    def __init__(self, binary: str, description: Description, seed: int) -> None:
        self.binary, self.description = binary, description
        self.rng = random.Random(f"{seed} {description.model_type}")
        self.changes = Changes(description, self.rng)
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.template = self.folder / "template.txt"

    def ask(self, cls: Model, config: Config, tensors: Tensors) -> dict[str, Any]:
        write_folder(self.folder, config | {"architectures": [cls.__name__]}, tensors)
        command = [self.binary, "verify", "--json", str(self.folder), "--template", str(self.template)]
        answer: dict[str, Any] = json.loads(subprocess.run(command, capture_output=True, text=True, timeout=60).stdout)
        return answer

    def fault(self, cls: Model, config: Config, model: PreTrainedModel | str, score: Score) -> str | None:
        """Nothing but the model's own weights must pass, each as itself or through a tie."""
        tensors = {} if isinstance(model, str) else untied(model)
        if len(tensors) > MOST_TENSORS or sum(tensor.numel() for tensor in tensors.values()) > 10**13:
            return None
        answer = self.ask(cls, config, tensors or {"none": torch.empty(0)})
        if "ok" not in answer:
            return f"the command fails: {answer}"
        if isinstance(model, str):
            return f"{REFUSED} {model}" if "weights" in answer else None
        if answer["ok"] is None:
            score.undecided += 1
            return None
        self.description.classes[cls].weightless |= built_weightless(model)
        wanted = {
            "wanted": len(model.state_dict()),
            "loaded": len(tensors),
            "tied": len(model.state_dict()) - len(tensors),
        }
        if answer["ok"] and answer["weights"] == wanted | {"unused": 0}:
            score.right += 1
            return None
        same_count = answer.get("weights", {}).get("wanted") == wanted["wanted"]
        if same_count and not answer["ok"] and not loads(model, config, tensors):
            return None
        return f"expected {wanted}, got {answer.get('weights')} {answer.get('reason', answer.get('assumed'))}"

    def loading_fault(self, cls: Model, config: Config, model: PreTrainedModel) -> str | None:
        """Under the names that it is saved with, and then without one of the tensors."""
        try:
            tensors = revert_weight_conversion(model, untied(model))
        except Exception:
            return None
        left_out = self.rng.choice([name for name in sorted(tensors) if not name.endswith("masked_spec_embed")])
        for some in (tensors, {name: tensor for name, tensor in tensors.items() if name != left_out}):
            answer = self.ask(cls, config, some)
            if answer.get("ok") is not None and answer["ok"] != loads(model, config, some):
                return (
                    f"loading {len(some)} of {len(tensors)} tensors gives the opposite of {answer.get('reason', 'yes')}"
                )
        return None

    def score(self, cls: Model, count: int) -> Score:
        self.template.write_text(self.description.text() + "use transformers\n")
        sample, score = self.description.sample, Score()
        built = ((config, build(cls, config)) for config in (shallow(sample), sample))
        start, model = next(((config, model) for config, model in built if not isinstance(model, str)), (sample, None))
        if model is None:
            return Score(faults=["its default config gives no model"])

        def attempt(changes: list[Change], tally: Score) -> str | None:
            config = copy.deepcopy(start)
            for change in changes:
                put(config, *change)
            return self.fault(cls, config, build(cls, config), tally)

        first_fault = self.fault(cls, start, model, score) or self.loading_fault(cls, start, model)
        found: list[tuple[list[Change], str | None]] = [([], first_fault)]
        for _ in range(count):
            changes = self.changes.draw(start)
            if attempt(changes, score):
                found.append(self.smallest(changes, lambda some: attempt(some, Score())))
        for changes, fault in found:
            if fault and fault.startswith(REFUSED) and changes:
                score.bounds.append(f.either(*(as_recorded(start, change) for change in changes)))
            elif fault:
                score.faults.append(f"with {changes_text(changes)}: {fault}")
        return score

    @staticmethod
    def smallest(changes: list[Change], fault: Callable[[list[Change]], str | None]) -> tuple[list[Change], str | None]:
        for change in list(changes):
            if fault(fewer := [other for other in changes if other is not change]):
                changes = fewer
        return changes, fault(changes)


def as_recorded(start: Config, change: Change) -> f.Value:
    """The condition that a key is not changed in that way."""
    path, value = change
    usual = (section(start, path) or {}).get(path[-1], REMOVED)
    given = f.node("has", path)
    if value is REMOVED:
        return f.either(f.negation(f.node("has", path[:-1])) if path[:-1] else False, given)
    if value is None:
        return f.either(f.negation(given), f.negation(f.is_kind("none", f.key(path))))
    plain = usual is not REMOVED and f.is_plain(f.frozen(usual))
    return f.either(f.negation(given), f.apply("==", f.key(path), f.frozen(usual)) if plain else False)


def changes_text(changes: list[Change]) -> str:
    texts = [f"{'.'.join(path)}={'absent' if value is REMOVED else json.dumps(value)[:40]}" for path, value in changes]
    return ", ".join(texts) or "its defaults"
