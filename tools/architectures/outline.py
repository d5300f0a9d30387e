"""From a traced model to the lines of its architecture, with formulas still in them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, cast

import containers
import formulas as f
from formulas import ABSENT, Formula, Value
from notation import Group, Line, Term, quoted, rows_of
from objects import Module, Objects, Tensor
from torch import nn
from tracing import Demand, Ended, Instance, Raised, Table, Unsupported
from transformers import GenerationMixin, PreTrainedModel
from transformers import core_model_loading as loading
from transformers.conversion_mapping import get_checkpoint_conversion_mapping
from transformers.pytorch_utils import Conv1D

# The kind of layer that a class is, and the axis of its weight that its bias follows.
LAYERS = [(nn.Linear, "linear", 0), (nn.Embedding, "embedding", 0), (Conv1D, "transposed", 1)]
LAYERS += [(cls, "conv", 0) for cls in (nn.Conv1d, nn.Conv2d, nn.Conv3d)]
BATCH_NORM = ["weight", "bias", "running_mean", "running_var", "num_batches_tracked"]
SPLIT_AXES = {"colwise": -2, "colwise_gather_output": -2, "rowwise": -1}
PATTERN_LISTS = {
    "optional": "_keys_to_ignore_on_load_missing",
    "ignore": "_keys_to_ignore_on_load_unexpected",
    "unquantized": "_keep_in_fp32_modules",
}
HEADS = {
    "attention heads": ["num_attention_heads", "decoder_attention_heads"],
    "key-value heads": ["num_key_value_heads"],
}


@dataclass(frozen=True)
class Position:
    """Where a module is in the model."""

    path: str = ""  # From the nearest model above, with * for a number.
    plan: dict[str, str] = field(default_factory=dict)  # That model's plan for tensor parallelism.
    converted: frozenset[str] = frozenset()  # The classes and types above whose conversions are in force.
    heard: bool = True  # Only models lie above, so its ties count.


def when(condition: Value, then: list[Any], other: list[Any] | None = None) -> list[Any]:
    if not isinstance(condition, Formula):
        return then if condition else other or []
    if not then:
        return when(f.negation(condition), other) if other else []
    return [Line(["if ", Term(condition, test=True)], then), *([Line(["else"], other)] if other else [])]


def for_each(items: Value, lines_for: Callable[[Value, Value], list[Any]], offset: Value = 0) -> list[Any]:
    """The lines for each item and its position."""
    lines = []
    for part in f.segments(items):
        if type(part) is tuple:
            lines += lines_for(part[0], offset)
        elif part.op == "if":
            lines += when(part.args[0], *(for_each(side, lines_for, offset) for side in part.args[1:]))
        elif part.op == "each":
            variable, rounds, inner = part.args
            before = f.length(f.node("each", variable, variable, inner))
            if body := for_each(inner, lines_for, f.apply("+", before, offset)):
                lines.append(Line(["for ", Term(variable), " in range(", Term(rounds), ")"], body, variable))
        else:
            lines.append(Line(["known ", Term(f.unknown("a list that is not followed"))]))
        offset = f.apply("+", f.length(part), offset)
    return lines


def name_words(name: Value) -> list[Any]:
    if f.is_op(name, "+") and f.kinds(name) & f.STR:
        return name_words(name.args[0]) + name_words(name.args[1])
    return ["{", Term(name.args[0] if name.op == "str" else name), "}"] if isinstance(name, Formula) else [str(name)]


def shape_term(shape: Value) -> Term:
    return Term(shape, shape=True)


def saved_shape(value: Value) -> tuple[Value, Value]:
    """When the value is a tensor of the state dict, and its shape then."""
    if f.is_op(value, "if") and value.has_objects:
        (a, first), (b, second) = map(saved_shape, value.args[1:])
        shape = first if b is False else second if a is False else f.choice(value.args[0], first, second)
        return f.choice(value.args[0], a, b), shape
    return (value.saved, value.shape) if isinstance(value, Tensor) else (False, ())


class Outliner:
    def __init__(self, run: Objects) -> None:
        self.run = run

    def member(self, name: Value, value: Value, at: Position, listed: bool = False) -> list[Any]:
        if f.is_op(value, "if") and value.has_objects:
            return when(value.args[0], *(self.member(name, side, at, listed) for side in value.args[1:]))
        step = "*" if isinstance(name, Formula | int) else name
        at = replace(at, path=f"{at.path}.{step}".lstrip("."))
        if isinstance(value, Tensor):
            line = Line([*name_words(name), ": ", shape_term(value.shape)])
            return when(value.saved, [line, *self.splits(value.shape, at)])
        if isinstance(value, Module):
            return self.module(name, value, at)
        if isinstance(value, Formula) and (
            listed or value.op != "carried" and "list" not in value.kinds and value.has_objects
        ):
            return [Line(["known ", Term(f.unknown("a module that is not followed"))])]
        return []

    def splits(self, shape: Value, at: Position) -> list[Any]:
        axis = SPLIT_AXES.get(at.plan.get(at.path, ""))
        if axis is None or type(shape) is not tuple or len(shape) < 2:
            return []
        return [Line(["split ", Term(shape[axis])])]

    def layer(self, module: Module) -> tuple[list[Any], list[str]]:
        """The words for a module that is a common kind of layer, and the tensors that they stand for."""
        (weighted, weight), (biased, bias) = (saved_shape(module.get(name)) for name in ("weight", "bias"))
        if weighted is not True:
            return [], []
        norms = [(saved, shape) for saved, shape in map(saved_shape, map(module.get, BATCH_NORM))]
        if f.same(tuple(norms), ((True, weight),) * 4 + ((True, ()),)):
            return [" batchnorm ", shape_term(weight)], BATCH_NORM
        kind, axis = next(((kind, axis) for cls, kind, axis in LAYERS if issubclass(module.cls, cls)), ("norm", None))
        if axis is None and not f.same(f.length(weight), 1) and "Norm" not in module.cls.__name__:
            return [], []
        words = [f" {kind} ", shape_term(weight)]
        if biased is False or not f.same(bias, weight if axis is None else (f.item_at(weight, axis),)):
            return words, ["weight"]
        return [*words, ", bias", *([] if biased is True else [" if ", Term(biased, test=True)])], ["weight", "bias"]

    def module(self, name: Value, module: Module, at: Position) -> list[Any]:
        if module.cls is nn.ModuleList and module.names() == ["training"]:
            return prefixed([*name_words(name), "."], self.members(module, replace(at, heard=False)))
        words, covered = self.layer(module)
        body = self.body(module, at, covered)
        if not words and not any(group.holds_weights() for group in body):
            return []
        splits = self.splits(saved_shape(module.get("weight"))[1], at) if words else []
        return [Line([*name_words(name), ":", *words], body), *splits]

    def body(self, module: Module, at: Position, covered: list[str]) -> list[Group]:
        groups: list[Group] = []
        if issubclass(module.cls, PreTrainedModel):
            groups, at = self.model_rules(module, at)
        else:
            at = replace(at, heard=False)
        lines = [
            line for name in module.names() if name not in covered for line in self.member(name, module.slots[name], at)
        ]
        lines += self.members(module, at)
        return [group for group in [*groups, Group(module.cls.__name__, without_repeats(lines))] if group.lines]

    def members(self, module: Module, at: Position) -> list[Any]:
        def lines_for(pair: Value, position: Value) -> list[Any]:
            name = f.item_at(pair, 0)
            return self.member(position if name is None else name, f.item_at(pair, 1), at, listed=True)

        return for_each(module.get(Module.MEMBERS), lines_for)

    # ---- What a model says about loading ----

    def model_rules(self, model: Module, at: Position) -> tuple[list[Group], Position]:
        configs = [side for side in sides_of(model.get("config")) if isinstance(side, Instance)]
        config_class = configs[0].cls if configs else model.cls.config_class
        renamings, converted = conversions(model.cls.__name__, config_class.model_type, at.converted)
        heard = at.heard and "$ties" in model.slots
        rules = self.ties(model.get("$ties")) + self.ignored(model) if heard else []
        is_base = not isinstance(model.get(model.cls.base_model_prefix), Module)
        plan = (config_class.base_model_tp_plan or {} if is_base else {}) | (model.cls._tp_plan or {})
        name = model.cls.__name__
        return [Group(f"{name}Names", renamings), Group(f"{name}Rules", rules)], Position("", plan, converted, heard)

    def ties(self, ties: Value) -> list[Any]:
        if f.is_op(ties, "if"):
            return when(ties.args[0], *map(self.ties, ties.args[1:]))
        if ties is None or ties is ABSENT:
            return []
        pairs = containers.entries(ties, lambda *pair: pair) if isinstance(ties, Table) else f.unknown("ties")
        return for_each(pairs, lambda pair, _: [Line(["tie ", Term(pair[0]), " to ", Term(pair[1])])])

    def ignored(self, model: Module) -> list[Any]:
        lines = []
        for word, name in PATTERN_LISTS.items():
            if f.truth(patterns := self.run.attribute(model, name)) is not False:
                lines.append(Line([f"{word} ", Term(patterns)]))
        return lines

    def model(self, model: Module) -> list[Any]:
        prefix = self.run.attribute(model, "base_model_prefix")
        head = [Line([f"head {quoted(name)}"]) for name in self.head_names(model)]
        generates = [Line(["generates"])] if issubclass(model.cls, GenerationMixin) else []
        return [Line([f"prefix {quoted(prefix)}"]), *head[:1], *generates, *self.body(model, Position(), [])]

    def head_names(self, model: Module) -> list[str]:
        """Where the layer is that gives the logits, if the class has one."""
        demands = list(self.run.demands)
        try:
            head = self.run.aside(True, lambda: self.run.call_method(model, "get_output_embeddings"))[0]
        except (Ended, Raised, Unsupported):
            head = None
        self.run.demands[:] = demands
        return [name for side in sides_of(head) if isinstance(side, Module) for name in names_of(side, model)]

    def heads(self, config: Instance) -> list[Any]:
        """The heads of the text model, or of the only one."""
        text = config.get("text_config") if "text_config" in config.cls.sub_configs else config
        lines = []
        for noun, names in HEADS.items():
            for name in names:
                sides = [side for side in sides_of(text) if isinstance(side, Instance)]
                if sides and all(side.cls.attribute_map.get(name, name) in side.slots for side in sides):
                    count = self.run.attribute_if_any(text, name)
                    if not f.has_objects(count) and not f.has_unknown(count):
                        line = Line(["split ", Term(count), f" as {quoted(noun)}"])
                        lines += when(f.both(f.presence(count), f.is_kind("int", count)), [line])
        return lines


def names_of(wanted: Module, module: Module) -> list[str]:
    children = [(name, side) for name in module.names() for side in sides_of(module.slots[name])]
    return [
        ".".join([name, *rest])
        for name, child in children
        if isinstance(child, Module)
        for rest in ([[]] if child is wanted else [[inner] for inner in names_of(wanted, child)])
    ]


def prefixed(above: list[Any], lines: list[Line]) -> list[Line]:
    for line in lines:
        if line.words[0] in ("if ", "else", "for "):
            prefixed(above, line.body)
        elif line.words[0] not in ("known ", "split "):
            line.words[:0] = above
    return lines


def sides_of(value: Value) -> list[Value]:
    return sides_of(value.args[1]) + sides_of(value.args[2]) if f.is_op(value, "if") else [value]


def without_repeats(lines: list[Line]) -> list[Line]:
    """Several layers of a module are often split along the same size."""
    splits = {f.identity(cast(Term, line.words[1]).value): line for line in lines if line.words[0] == "split "}
    return [line for line in lines if line.words[0] != "split "] + list(splits.values())


def step_words(operation: Any) -> str:
    match operation:
        case loading.MergeModulelist():
            return f"stack {operation.dim}"
        case loading.Concatenate():
            return f"join {operation.dim}"
        case loading.Chunk(num_shards_attribute=None):
            return f"cut {operation.dim}"
        case loading.Transpose():
            return f"{'align' if operation.check_dims else 'transpose'} {operation.dim0} {operation.dim1}"
        case loading.Interleave() | loading.PermuteForRope():
            return "shuffle"
    return "unknown"


def conversion_line(transform: loading.WeightTransform) -> Line:
    sources = " ".join(quoted(pattern.replace("*.", r".*\.")) for pattern in transform.source_patterns)
    words = f"{sources} to {' '.join(map(quoted, transform.target_patterns))}"
    if isinstance(transform, loading.WeightConverter):
        return Line([f"convert {words} by {', '.join(map(step_words, transform.operations))}"])
    if isinstance(transform, loading.GroupWeightRename):
        raise Unsupported("renamings that depend on one another")
    return Line([f"rename {words}"])


def conversions(class_name: str, model_type: str, converted: frozenset[str]) -> tuple[list[Line], frozenset[str]]:
    """A model's conversions go by its class or else by its type, unless a model above it has brought the same."""
    by_class = get_checkpoint_conversion_mapping(class_name)
    if class_name in converted or by_class is None and model_type in converted:
        return [], converted
    found = by_class if by_class is not None else get_checkpoint_conversion_mapping(model_type)
    if found is None:
        return [], converted
    return list(map(conversion_line, found)), converted | {class_name, *([model_type] if by_class is None else [])}


# ---- Demands ----


def annotation_text(allowed: frozenset[str]) -> str:
    items = "|".join(sorted(kind[5:] for kind in allowed if kind.startswith("item ")))
    kinds = (f"list[{items}]" if kind == "list" and items else kind for kind in sorted(allowed & f.ANY))
    return "|".join(kinds).replace("none", "null")


def typed_lines(demands: list[Demand]) -> list[Any]:
    """A key's type matters only where it is given, so conditions that its section is there are left out."""
    paths: dict[Any, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for demand in demands:
        (path, allowed), applies = demand.detail, f.negation(demand.condition)
        conditions = []
        for part in applies.args if f.is_op(applies, "and") else [applies]:
            test = part.args[0] if f.is_op(part, "not") else part
            emptied = f.emptied_section(test) if isinstance(test, Formula) else None
            if not emptied or emptied[0] != path[: len(emptied[0])] or emptied[1] == (test is part):
                conditions.append(part)
        if not f.has_unknown(applies):
            paths[f.both(*conditions)][annotation_text(allowed)].append(".".join(path))
    return [
        line
        for condition, by_type in paths.items()
        for line in when(condition, [line for text, keys in by_type.items() for line in key_lines(text, keys)])
    ]


def key_lines(annotation: str, keys: list[str]) -> list[Line]:
    return [Line([f"typed {annotation}: {row}"]) for row in rows_of(list(dict.fromkeys(keys)))]


def nested(demands: list[tuple[Demand, tuple[Value, ...]]]) -> list[Any]:
    """Each demand comes with its alternatives. One that neighbours share becomes a condition around them."""
    lines = []
    for excuse, some in groupby(demands, lambda pair: pair[1][0] if len(pair[1]) > 1 else None):
        group = list(some)
        if excuse is not None and len(group) > 1 and not f.has_unknown(excuse):
            lines += when(f.negation(excuse), nested([(demand, rest[1:]) for demand, rest in group]))
            continue
        for demand, rest in group:
            word = "require" if demand.kind == "require" else "known"
            lines.append(Line([f"{word} ", Term(f.either(*rest), test=True)]))
    return lines


def demand_lines(demands: list[Demand]) -> list[Any]:
    """What transformers may refuse for a reason that is not followed, such as a tensor's values, is left out."""
    kept: dict[Value, Demand] = {}
    for demand in demands:
        if demand.kind == "known" or demand.kind != "typed" and not f.has_unknown(demand.condition):
            kept.setdefault(demand.condition, demand)
    alternatives = [(demand, whole.args if f.is_op(whole, "or") else (whole,)) for whole, demand in kept.items()]
    return typed_lines([demand for demand in demands if demand.kind == "typed"]) + nested(alternatives)
