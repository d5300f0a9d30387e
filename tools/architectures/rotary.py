"""Finds the rotary settings that a class of config takes, by building a model with each.

A form is a kind of rotary embedding and then the keys that it needs in this type alone, such as "longrope factor". The
forms "null" and "empty" stand for no settings. core/folders/shared.txt holds a config to the forms.
"""

import copy
import importlib
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from formulas import KeyPath
from samples import Config, Model, build, default_config, put, shallow
from transformers import PreTrainedConfig, PreTrainedModel, modeling_rope_utils

ROPE_KEYS = ("rope_parameters", "rope_scaling")
ROPE_TYPES = tuple(modeling_rope_utils.ROPE_INIT_FUNCTIONS)
BLANKS: dict[str, Config | None] = {"null": None, "empty": {}}
USUAL_FORMS = (*BLANKS, "default", *ROPE_TYPES)
KINDS = ("default", *ROPE_TYPES, "mrope", "axial")
# What each kind needs in every type, and what some types ask for besides.
NEEDED: dict[str, Config] = {
    **dict.fromkeys(["linear", "dynamic", "yarn"], {"factor": 2.0}),
    "llama3": {"factor": 2.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0},
}
EXTRAS = {"factor": 2.0, "long_mscale": 1.0, "original_max_position_embeddings": 16, "short_mscale": 1.0}
EXTRAS |= {"rope_theta": 1e4}
EVEN_HEAD_SIZE = 64

Builder = Callable[[Config], bool]  # Whether a config gives a model.
Place = Callable[[Config | None], Config]  # From settings to the keys of a config that give them.


@dataclass(frozen=True)
class Forms:
    flat: dict[str, tuple[str, ...]]  # By the key that holds them.
    by_layer: tuple[str, ...]  # Where rope_parameters has an entry for each kind of layer.
    labels: tuple[str, ...]  # The names of those entries, unless layer_types gives them.


def entries_of(settings: Config) -> dict[str, Config]:
    return {name: entry for name, entry in settings.items() if isinstance(entry, dict)}


def paths_to(wanted: type[PreTrainedConfig], outer: Any) -> list[KeyPath]:
    nested = getattr(outer, "sub_configs", {}).items()
    return [()] if outer is wanted else [(key, *path) for key, inner in nested for path in paths_to(wanted, inner)]


def hosts_of(cls: type[PreTrainedConfig]) -> list[tuple[Model, KeyPath]]:
    """The models that take it, and where it lies in their configs. Its own come first, and else the whole model."""
    module = importlib.import_module(cls.__module__.replace(".configuration_", ".modeling_"))
    found = [each for each in vars(module).values() if inspect.isclass(each) and issubclass(each, PreTrainedModel)]
    models: list[Model] = [each for each in found if each.__init__ is not PreTrainedModel.__init__]
    hosts = [(model, path) for model in models for path in paths_to(cls, model.config_class)]
    endings = {False: "Model", True: "ForConditionalGeneration"}
    return sorted(
        hosts, key=lambda host: (bool(host[1]), not host[0].__name__.endswith(endings[bool(host[1])]), host[0].__name__)
    )


def smaller_first(config: Config) -> Iterator[Config]:
    """Each has all the kinds of layer that the config has."""
    small, kinds = shallow(config), list(dict.fromkeys(config.get("layer_types") or []))
    if kinds and len(kinds) <= (count := len(small["layer_types"])):
        yield small | {"layer_types": (kinds * count)[:count]}
    elif not kinds:
        yield small
    yield config


def builder(model: Model, path: KeyPath) -> Builder:
    whole = shallow(default_config(model.config_class)) if path else {}

    def builds(config: Config) -> bool:
        if path:
            put(whole, path, config)
        return not isinstance(build(model, whole if path else config), str)

    return builds


class Prober:
    def __init__(self, cls: type[PreTrainedConfig], gives_model: Builder, start: Config) -> None:
        self.gives_model, self.start = gives_model, start
        own = start.get("rope_parameters") or {}
        self.own = next(iter(entries_of(own).values()), own)
        parsed = cls.from_dict(copy.deepcopy(start))
        hidden, heads = (getattr(parsed, name, None) for name in ("hidden_size", "num_attention_heads"))
        given = start.get("head_dim") or (None if start.get("per_layer_config") else getattr(parsed, "head_dim", None))
        divided = hidden // heads if isinstance(hidden, int) and isinstance(heads, int) else None
        self.sizes: list[tuple[Config, int]] = [({}, given or divided or 0)]
        # Whether the size of a head suits a kind is for shared.txt to say, so it must not decide here.
        if divided and not given:
            self.sizes.append(({"head_dim": EVEN_HEAD_SIZE}, EVEN_HEAD_SIZE))

    def builds(self, place: Place, settings: Config | None) -> bool:
        for keys, size in self.sizes:
            if settings and settings["rope_type"] == "longrope":
                factors = [1.0] * (int(size * self.own.get("partial_rotary_factor", 1)) // 2)
                settings = settings | {"short_factor": factors, "long_factor": factors}
            if self.gives_model(self.start | keys | place(settings)):
                return True
        return False

    def form(self, place: Place, kind: str) -> str | None:
        bare = {"rope_type": kind} | NEEDED.get(kind, {})
        if self.builds(place, bare):
            return kind
        extras = {name: value for name, value in (EXTRAS | self.own).items() if name not in (*bare, "type")}
        if not self.builds(place, bare | extras):
            return None
        for name in sorted(extras):
            if self.builds(place, bare | (fewer := {key: value for key, value in extras.items() if key != name})):
                extras = fewer
        return " ".join([kind, *sorted(extras)])

    def forms(self, place: Place) -> tuple[str, ...]:
        blanks = [name for name, settings in BLANKS.items() if self.builds(place, settings)]
        return (*blanks, *filter(None, (self.form(place, kind) for kind in KINDS)))


def under_key(key: str, settings: Config | None) -> Config:
    return {key: settings}


def for_each_layer(names: list[str], settings: Config | None) -> Config:
    return {"rope_parameters": dict.fromkeys(names, settings)}


def as_by_default(own: Config, labels: tuple[str, ...]) -> Forms:
    """Where no model can be built, only the kinds and the keys of the default config are known."""
    entries = entries_of(own)
    forms = {
        " ".join([each["rope_type"], *sorted(set(each) - {"rope_type"})]) for each in entries.values() or [own] if each
    }
    if entries:
        return Forms(dict.fromkeys(ROPE_KEYS, ()), tuple(sorted(forms)), labels)
    return Forms(dict.fromkeys(ROPE_KEYS, (*BLANKS, *forms)), (), ())


@cache
def forms_taken(cls: type[PreTrainedConfig]) -> Forms:
    config = default_config(cls)
    own, layers = config.get("rope_parameters") or {}, config.get("layer_types") or []
    names = list(entries_of(own))
    labels = tuple(names) if set(names).isdisjoint(layers) else ()
    builders = (builder(*host) for host in hosts_of(cls))
    probers = (Prober(cls, builds, start) for builds in builders for start in smaller_first(config) if builds(start))
    if not (prober := next(probers, None)):
        return as_by_default(own, labels)
    flat = {key: prober.forms(partial(under_key, key)) for key in ROPE_KEYS}
    by_layer = prober.forms(partial(for_each_layer, names or layers)) if names or layers else ()
    # A type may merge rope_scaling into the entries of its default, which must then be there.
    if names and "default" in flat["rope_scaling"]:
        return Forms(flat, tuple(form for form in by_layer if form not in BLANKS), tuple(names))
    return Forms(flat, by_layer, labels)


@cache
def is_scaled_by_default(cls: type[PreTrainedConfig]) -> bool:
    own = default_config(cls).get("rope_parameters") or {}
    return any(each.get("rope_type") in ROPE_TYPES for each in entries_of(own).values() or [own])
