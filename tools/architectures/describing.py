"""Traces the classes of one model type, and writes its architecture."""

import importlib
import inspect
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import formulas as f
import stand_ins_torch  # noqa: F401 (it registers them)
import transformers
from interpreter import Interpreter
from notation import Group, Line, architecture_text, formulas_in, rows_of
from outline import Outliner, demand_lines
from rotary import ROPE_TYPES, USUAL_FORMS
from samples import Model, default_config
from stand_ins_transformers import LAYER_SETTINGS, PLAIN_ACTIVATIONS, TEXT_SECTIONS
from tracing import Demand, Ended, Raised, Section, Store, Table, Unsupported
from transformers import PreTrainedModel, configuration_utils
from transformers.models.auto import modeling_auto
from transformers.models.auto.configuration_auto import model_type_to_module_name
from weightless import traced_weightless


def defines_linears(model_type: str) -> bool:
    folder = Path(transformers.__file__).parent / "models" / model_type_to_module_name(model_type)
    return any(re.search(r"^class \w+\(nn\.Linear\)", file.read_text(), re.M) for file in folder.glob("modeling_*.py"))


# Lists that many architectures share.
LISTS = {
    "plain_activations": PLAIN_ACTIVATIONS,
    "rope_types": ROPE_TYPES,
    "usual_rope_forms": USUAL_FORMS,
    "layer_settings": LAYER_SETTINGS,
    "text_sections": TEXT_SECTIONS,
    "types_with_own_linears": tuple(filter(defines_linears, sorted(transformers.CONFIG_MAPPING.keys()))),
    "layer_kinds": tuple(configuration_utils.ALLOWED_ATTN_LAYER_TYPES),
    "mlp_kinds": tuple(configuration_utils.ALLOWED_MLP_LAYER_TYPES),
}


def classes_of(model_type: str) -> list[Model]:
    """The public classes that take the type's config. That of AutoModel comes first."""
    config_class = transformers.CONFIG_MAPPING[model_type]
    package = importlib.import_module(f"transformers.models.{model_type_to_module_name(model_type)}")
    found = [
        getattr(package, name, None) for name in package.__all__ if "PreTrained" not in name and "Processor" not in name
    ]
    models: list[Model] = [cls for cls in found if inspect.isclass(cls) and issubclass(cls, PreTrainedModel)]
    base = modeling_auto.MODEL_MAPPING_NAMES.get(model_type, "")
    return sorted(
        {cls for cls in models if cls.config_class is config_class and cls.__init__ is not PreTrainedModel.__init__},
        key=lambda cls: (cls.__name__ != (base if isinstance(base, str) else base[0]), cls.__name__),
    )


@dataclass
class Traced:
    lines: list[Any]
    demands: list[Demand]
    weightless: set[str]


class Description:
    """`classes` are those that could be traced, and `problems` says why the others could not."""

    def __init__(self, model_type: str) -> None:
        self.model_type, self.sample = model_type, default_config(transformers.CONFIG_MAPPING[model_type])
        self.run = run = Interpreter(self.sample)
        self.classes: dict[Model, Traced] = {}
        self.problems: dict[str, str] = {}
        self.config = run.call(transformers.CONFIG_MAPPING[model_type], (), Table({Store.SECTION: Section(())}))
        self.heads = Outliner(run).heads(self.config)
        self.demands = run.demands
        for cls in classes_of(model_type):
            try:
                self.classes[cls] = run.aside(True, partial(self.trace, cls))[0]
            except (Ended, Raised, Unsupported) as error:
                self.problems[cls.__name__] = str(error)

    def trace(self, cls: Model) -> Traced:
        self.run.demands = []
        model = self.run.call(cls, (self.config,))
        return Traced(Outliner(self.run).model(model), self.run.demands, traced_weightless(model))

    def confine(self, cls: Model, condition: f.Value) -> None:
        """Leaves the configs of which this is not true undecided."""
        self.classes[cls].demands.append(Demand("known", condition))

    def lines(self) -> tuple[list[Any], list[Line]]:
        """Those for all classes, and each class. Demands that several classes make are grouped."""
        makers: dict[Any, list[Model]] = defaultdict(list)
        demands: dict[Any, Demand] = {}
        for cls, traced in self.classes.items():
            for demand in traced.demands:
                name = demand.kind, demand.condition, demand.detail if demand.kind == "typed" else None
                demands.setdefault(name, demand)
                makers[name] += [] if cls in makers[name] else [cls]
        shared: dict[tuple[Model, ...], list[Demand]] = defaultdict(list)
        for name, classes in makers.items():
            shared[tuple(classes)].append(demands[name])
        common = demand_lines(self.demands + shared.pop(tuple(self.classes), [])) + self.heads
        groups = {classes: Group("Demands", demand_lines(some)) for classes, some in shared.items()}
        return common, [
            Line([f"class {cls.__name__}"], [*(groups[some] for some in groups if cls in some), *traced.lines])
            for cls, traced in self.classes.items()
        ]

    def weightless_text(self) -> str:
        names = sorted(set().union(*(traced.weightless for traced in self.classes.values())))
        return "".join(f"weightless {row}\n" for row in rows_of(names)) or "weightless\n"

    def text(self) -> str:
        return f"{architecture_text(self.model_type, *self.lines(), self.run.names, LISTS)}\n{self.weightless_text()}"

    def formulas(self) -> list[f.Formula]:
        common, classes = self.lines()
        return list(formulas_in(common + classes))
