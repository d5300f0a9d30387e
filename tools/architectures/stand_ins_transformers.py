"""Stand-ins for the machinery of transformers: configs, the base of all models, and the Auto classes."""

import copy
import dataclasses
import types
import typing
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import containers
import formulas as f
import torch
import transformers
from formulas import ABSENT, Formula, Value
from objects import LOOKUPS, STAND_INS, Module, Objects, adopt, class_attribute, is_config, stands_for
from rotary import ROPE_KEYS, ROPE_TYPES, forms_taken, is_scaled_by_default
from stand_ins_python import deep_copy, nothing
from tracing import Instance, Store, Table, Trace, Unsupported, section_value
from transformers import PreTrainedConfig, PreTrainedModel, activations, backbone_utils, modeling_rope_utils
from transformers.integrations.heterogeneity.configuration_utils import _PerLayerConfigView
from transformers.models.auto import auto_factory
from transformers.utils.output_capturing import maybe_install_capturing_hooks

DECODERS = ["llama", "mistral", "qwen2", "gemma", "gemma2", "phi3"]
ENCODERS = ["clip_vision_model", "siglip_vision_model"]
# The types of nested configs that published models have, besides each one's default.
NESTED_TYPES: dict[str, dict[str, list[str]]] = {
    **dict.fromkeys(["llava", "llava_next"], {"text_config": DECODERS, "vision_config": [*ENCODERS, "pixtral"]}),
    **dict.fromkeys(["llava_onevision", "llava_next_video", "vipllava"], {"text_config": DECODERS[:3]}),
    **dict.fromkeys(["blip-2", "instructblip"], {"text_config": ["opt", "t5", "llama"]}),
    "maskformer": {"backbone_config": ["maskformer-swin", "resnet"]},
    "paligemma": {"text_config": ["gemma2"]},
    "internvl": {"text_config": ["qwen3", "llama"]},
    "mistral3": {"text_config": ["ministral3"]},
    "vision-encoder-decoder": {"encoder": ["vit", "deit", "donut-swin"], "decoder": ["trocr", "gpt2", "mbart"]},
}
# The key that some types have in place of partial_rotary_factor, and its default.
ROTARY_SHARES = {"gpt_neox": ("rotary_pct", 0.25), "gpt_neox_japanese": ("rotary_pct", 1.0)}
LAYER_SETTINGS = ("head_dim", "num_key_value_heads", "sliding_window")
TEXT_SECTIONS = ("text_encoder", "decoder", "generator", "text_config")
GENERIC_FIELDS = {field.name for field in dataclasses.fields(PreTrainedConfig)}


def has_weights(activation: str) -> bool:
    with torch.device("meta"):
        return bool(activations.ACT2FN[activation].state_dict())


PLAIN_ACTIVATIONS = tuple(name for name in sorted(activations.ACT2CLS) if not has_weights(name))


# ---- Annotations ----


def kinds_of(annotation: Any) -> frozenset[str]:
    """The kinds of JSON that it allows, with "item int" for a list of those."""
    origin, args = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        return frozenset().union(*map(kinds_of, args))
    if origin is typing.Literal:
        return frozenset().union(*map(f.kinds, args))
    if origin in (list, Sequence) and args:
        return f.LIST | {f"item {kind}" for kind in kinds_of(args[0]) & f.ANY}
    if annotation is None or annotation in f.SCALARS:
        return frozenset([f.SCALARS.get(annotation, "none")])
    if (origin or annotation) in (list, dict) or typing.is_typeddict(annotation):
        return f.LIST if (origin or annotation) is list else frozenset(["dict"])
    return frozenset() if isinstance(origin or annotation, type) and annotation is not Any else f.ANY


def choices_of(annotation: Any) -> tuple[Any, ...] | None:
    """All that it allows, if that can be listed."""
    origin, args = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        parts = [choices_of(arg) for arg in args]
        return None if None in parts else tuple(choice for part in parts for choice in part or ())
    return args if origin is typing.Literal else (None,) if annotation is type(None) else None


def typed(run: Objects, value: Value, annotation: Any, checked: bool) -> Value:
    """The value, with the keys that it comes from held to the annotation."""
    if f.is_op(value, "if"):
        return f.choice(value.args[0], *(typed(run, side, annotation, checked) for side in value.args[1:]))
    allowed = kinds_of(annotation)
    if not f.is_op(value, "key") or not allowed or allowed >= f.ANY or not checked:
        return value
    path, default, _ = value.args
    run.demand("typed", False, (path, allowed))
    value = f.key(path, typed(run, default, annotation, checked), allowed)
    if choices := choices_of(annotation):
        run.demand("require", f.either(f.negation(f.presence(value)), f.apply("in", value, choices)))
    return value


# ---- Configs ----


@stands_for(dataclasses.dataclass)
def start_dataclass(run: Objects, made: Instance, args: tuple[Value, ...], named: Table) -> None:
    validators = getattr(made.cls, "__validators__", {})
    for place, field in enumerate(dataclasses.fields(made.cls)):
        given = args[place] if place < len(args) else named.get(field.name)
        named.slots[field.name] = ABSENT
        default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        given = typed(run, given, field.type, field.name in validators and field.name not in GENERIC_FIELDS)
        value = run.present(
            f.otherwise(given, ABSENT if default is dataclasses.MISSING else adopt(default)), field.name
        )
        for validator in validators.get(field.name, [])[1:]:
            run.call(validator, (value,))
        run.set_attribute(made, field.name, value)
    if hasattr(made.cls, "__post_init__"):
        run.call(run.attribute(made, "__post_init__"), (), named)


def count_labels(config: PreTrainedConfig, given: dict[str, Any]) -> None:
    """This is traced, like the code that it stands for."""
    if config.id2label is None:
        config.num_labels = given.get("num_labels", 2 if config.num_labels is None else config.num_labels)


@stands_for(PreTrainedConfig.num_labels.fset)
def set_label_count(run: Objects, config: Instance, count: Value) -> None:
    run.write(config, "id2label", f.listed(count, lambda at: at))


def has_rope(config: Instance) -> bool:
    return "rope_parameters" in config.slots or hasattr(config.cls, "rope_parameters")


def rope_keys(config: Instance, named: Table) -> list[f.KeyPath]:
    paths = keys_in(config.get("rope_parameters")) | keys_in(named.get("rope_scaling"))
    return sorted(path for path in paths if path[-1] in ROPE_KEYS)


def setting(run: Objects, config: Instance, named: Table, name: str) -> Value:
    """What the attribute will be, once the keys that are no fields are set."""
    return f.otherwise(named.get(name), run.attribute_if_any(config, name))


def check_rope(run: Objects, config: Instance, named: Table) -> None:
    """Rotary embeddings have no weights, so their settings mostly have to be ones that transformers takes."""
    hidden, heads = (run.attribute_if_any(config, name) for name in ("hidden_size", "num_attention_heads"))
    head_size = f.otherwise(named.get("head_dim"), f.otherwise(run.attribute_if_any(config, "head_dim"), None))
    if f.presence(hidden) is True and f.presence(heads) is True:
        head_size = f.choice(f.is_kind("none", head_size), f.apply("//", hidden, heads), head_size)
    name, usual = ROTARY_SHARES.get(config.cls.model_type, ("partial_rotary_factor", None))
    share = f.otherwise(setting(run, config, named, name), usual)
    for path in rope_keys(config, named):
        run.demand("known", f.node("call", "rope", f.key(path, None), head_size, share), "the rotary settings")


def check_rope_forms(run: Objects, config: Instance, named: Table) -> None:
    """They must have a form that the type was seen to take."""
    cls: type = config.cls
    taken = forms_taken(cls)
    in_section = (path for name in ROPE_KEYS for path in keys_in(section_value(named.section, name)))
    paths = sorted({*rope_keys(config, named), *in_section})
    run.write(config, "$rope", tuple(f.key(path, None) for path in paths))
    for path in paths:
        given, forms = f.key(path, None), taken.flat[path[-1]]
        fits = f.node("call", "rope_among", given, forms)
        if path[-1] == "rope_parameters" and taken.by_layer:
            layers = taken.labels or f.otherwise(run.attribute_if_any(config, "layer_types"), None)
            fits = f.either(fits, f.node("call", "rope_by_layer", given, taken.by_layer, layers))
        run.demand("known", fits if "null" in forms else f.either(f.negation(f.node("has", path)), fits))


@stands_for(PreTrainedConfig.validate_rope)
def check_rope_size(run: Objects, config: Instance) -> None:
    """Some kinds read head_dim as the finished config has it, even if it is null. The others then read hidden_size."""
    if (settings := config.slots.get("$rope", ABSENT)) is ABSENT:
        return
    run.write(config, "$rope", ABSENT)
    head_size = run.attribute_if_any(config, "head_dim")
    sized = f.either(f.negation(f.presence(head_size)), f.negation(f.is_kind("none", f.otherwise(head_size, None))))
    cls: type = config.cls
    may_do_without = f.presence(run.attribute_if_any(config, "hidden_size")) is True
    for given in settings:
        needless = may_do_without and not is_scaled_by_default(cls) and f.node("call", "rope_needs_no_size", given)
        run.demand("known", f.either(sized, needless))


@cache
def rope_type_of(cls: type[PreTrainedConfig], given: str | None) -> str | None:
    """The kind of rotary embedding that a config has if it names this one. None if that goes by the kind of layer."""
    try:
        settings = {"rope_scaling": {"type": given}} if given else {}
        kind: str | None = cls(**settings).rope_parameters["rope_type"]
        return kind
    except Exception:
        return None


def rope_settings(config: Instance, named: Table) -> Value:
    """Only their kind is followed."""
    given = [f.key(path, None) for path in rope_keys(config, named)]
    cls: type = config.cls
    if len(given) not in (0, 2) or not (usual := rope_type_of(cls, None)):
        return f.unknown("the rotary settings")
    plain = tuple(name for name in ("default", "mrope") if rope_type_of(cls, name) == config.cls.default_rope_type)
    kind = f.node("call", "rope_type", *(given or [None, None]), usual, plain, config.cls.default_rope_type)
    return Table({"rope_type": kind, Store.PAIRS: f.unknown("the rotary settings")})


def rope_function(run: Objects, name: Value) -> Value:
    run.expect(f.apply("in", name, ROPE_TYPES), "a kind of rotary embedding that is not known")
    return f.unknown("the rotary settings")


def layer_config(config: PreTrainedConfig, settings: dict[Any, dict[str, Any]], index: int) -> PreTrainedConfig:
    """This is traced."""
    layer = copy.copy(config)
    for name in LAYER_SETTINGS:
        if hasattr(config, name):
            usual = getattr(config, name)
            own = [given.get(name, usual) for at, given in settings.items() if int(at) == index]
            setattr(layer, name, [*own, usual][0])
    return layer


@stands_for(_PerLayerConfigView.__getitem__)
def config_of_layer(run: Objects, view: Instance, index: Value) -> Value:
    config = view.get("_config")
    if f.kinds(index) != f.INT:
        for path in keys_in(config.slots.get("$layers")):
            run.demand("known", f.node("call", "kinds_alike", f.key(path, None), run.attribute(config, "layer_types")))
        return f.unknown("the settings of a kind of layer")
    return run.call(layer_config, (config, config.slots.get("$layers", Table()), index))


def check_common_keys(run: Objects, config: Instance, named: Table) -> None:
    """Those of every config. Settings for each layer are followed only for the types that make their own."""
    own_sections = tuple(name for name in TEXT_SECTIONS if name in config.slots)
    own_sections += ("rope_parameters",) if has_rope(config) else ()
    is_own = "per_layer_config" in named.slots
    if is_own:
        run.write(config, "$layers", named.get("per_layer_config"))
    for path in sorted(keys_in(section_value(named.section, "per_layer_config"))):
        layers = run.attribute(config, "num_hidden_layers") if is_own else 0
        section = f.key(path[:-1], None) if path[:-1] else f.key(("config'",))
        run.demand("known", f.node("call", "plain_config", section, layers, own_sections))
    named.slots["per_layer_config"] = ABSENT


@stands_for(backbone_utils.BackboneConfigMixin.verify_out_features_out_indices)
def check_stages(run: Objects, config: Instance) -> None:
    given = (run.attribute(config, name) for name in ("stage_names", "_out_features", "_out_indices"))
    run.demand("known", f.node("call", "stages_agree", *given), "the stages of a backbone")


def keys_in(value: Value) -> set[f.KeyPath]:
    if f.is_op(value, "if"):
        return keys_in(value.args[1]) | keys_in(value.args[2])
    return {value.args[0], *keys_in(value.args[1])} if f.is_op(value, "key") else set()


@stands_for(PreTrainedConfig.__post_init__, whole=True)
def finish_config(run: Objects, args: Value, named: Table) -> None:
    """Every key that is no field becomes an attribute, in place of any that is set already."""
    config = args[0]
    run.call(count_labels, (config, named))
    if has_rope(config):
        check_rope(run, config, named)
    check_common_keys(run, config, named)
    if has_rope(config):
        check_rope_forms(run, config, named)
        run.write(config, "rope_parameters", rope_settings(config, named))
        named.slots["rope_scaling"] = ABSENT
    for name in transformers.GenerationConfig._get_default_generation_params():
        named.slots[name] = ABSENT
    settable = [
        name
        for name in dir(config.cls)
        if isinstance(found := class_attribute(config.cls.__mro__, name), property) and found.fset
        if name == "num_labels" or not hasattr(PreTrainedConfig, name)
    ]
    indirect = {name: named.get(name) for name in [*config.cls.attribute_map, *settable]}
    named.slots |= dict.fromkeys(indirect, ABSENT)
    containers.update(run, config, named)
    for name, value in indirect.items():
        given = f.where_present(value)
        run.branch(f.presence(value), partial(run.set_attribute, config, name, given))


@stands_for(PreTrainedConfig.validate_layer_type)
def check_layer_types(run: Objects, config: Instance) -> None:
    layers = run.attribute_if_any(config, "num_hidden_layers")
    if f.presence(layers) is True:
        lists = [f.otherwise(run.attribute_if_any(config, name), None) for name in ("layer_types", "mlp_layer_types")]
        run.demand("require", f.node("call", "layers_agree", *lists, layers))


@stands_for(PreTrainedConfig.validate_architecture, whole=True)
def check_heads(run: Objects, args: Value, named: Table) -> None:
    """It only concerns configs that have these."""
    if (
        sum(f.presence(run.attribute_if_any(args[0], name)) is True for name in ("head_dim", "num_heads", "embed_dim"))
        > 1
    ):
        run.run_function(PreTrainedConfig.validate_architecture, args, named)


@stands_for(backbone_utils.consolidate_backbone_kwargs_to_config, whole=True)
def consolidate_backbone(run: Objects, args: Value, named: Table) -> Value:
    """Its other parameters are the caller's to give, and no keys of a config."""
    for name in ("default_backbone", "default_config_type", "default_config_kwargs", "timm_default_kwargs"):
        given = named.slots.get(name, ABSENT)
        named.slots[name] = given.args[2] if f.is_op(given, "if") else given.args[1] if f.is_op(given, "key") else given
    return run.run_function(backbone_utils.consolidate_backbone_kwargs_to_config, args, named)


@stands_for(PreTrainedConfig._attn_implementation.fget, PreTrainedConfig._experts_implementation.fget)
def implementation(run: Objects, config: Instance) -> str:
    return "eager"


stands_for(
    PreTrainedConfig._attn_implementation.fset,
    PreTrainedConfig._experts_implementation.fset,
    PreTrainedConfig.validate_output_attentions,
    PreTrainedConfig.validate_token_ids,
    PreTrainedConfig.standardize_rope_params,
    maybe_install_capturing_hooks,
    transformers.GenerationConfig.from_model_config,
    whole=True,
)(nothing)


@stands_for(PreTrainedConfig.from_dict)
def from_dict(run: Objects, cls: type, settings: Value, **options: Value) -> Value:
    containers.update(run, named := Table(), settings)
    return run.call(cls, (), named)


@stands_for(PreTrainedConfig.to_dict)
def to_dict(run: Objects, config: Instance) -> Table:
    slots = {name: deep_copy(run, value) for name, value in config.slots.items()}
    for name, value in slots.items():
        if "object" in f.kinds(value):
            slots[name] = run.cases(value, lambda side: to_dict(run, side) if is_config(side) else side)
    return Table(slots | {"model_type": config.cls.model_type})


@stands_for(PreTrainedConfig.get_text_config, whole=True)
def text_config(run: Objects, args: Value, named: Table) -> Value:
    """check_common_keys() has ruled out stray ones."""
    for name in TEXT_SECTIONS:
        if name not in args[0].slots:
            run.write(args[0], name, ABSENT)
    return run.run_function(PreTrainedConfig.get_text_config, args, named)


@stands_for(PreTrainedConfig.update)
def update_config(run: Objects, config: Instance, settings: Value) -> None:
    containers.update(run, config, settings)


# ---- Tables by name ----


def one_of(run: Objects, name: Value, options: list[Any], why: str) -> Value:
    """The name as a choice among the options, to which the trace is confined."""
    if not isinstance(name, Formula) or f.is_choice_of_constants(name):
        return name
    options = list(dict.fromkeys(option for option in options if isinstance(option, str)))
    if not options:
        raise Unsupported(why)
    run.demand("known", f.apply("in", name, tuple(options)), why)
    chosen: Value = options[-1]
    for option in reversed(options[:-1]):
        chosen = f.choice(f.apply("==", name, option), option, chosen)
    return chosen


def config_class(run: Objects, name: Value) -> Value:
    def named(side: Value) -> Value:
        if side not in transformers.CONFIG_MAPPING or side.startswith("timm_"):
            raise Unsupported(f"the type {side}")
        return transformers.CONFIG_MAPPING[side]

    nested = NESTED_TYPES.get(run.sample["model_type"], {})
    options = [f.value_for(run.sample, name), f.value_for({}, name)]
    options += [option for path in sorted(keys_in(name)) if len(path) == 2 for option in nested.get(path[0], [])]
    return run.cases(one_of(run, name, options, "the type of a nested config"), named)


def activation(run: Objects, name: Value) -> Value:
    """One that has weights is followed only where it is the type's default."""
    usual = f.value_for(run.sample, name)
    weighted = isinstance(usual, str) and usual in activations.ACT2CLS and usual not in PLAIN_ACTIVATIONS
    is_usual = f.apply("==", name, usual) if weighted else False
    return run.call(run.branch(is_usual, lambda: activation_class(run, usual), lambda: activation_class(run, name)))


def activation_class(run: Objects, name: Value) -> Value:
    if isinstance(name, str) and name not in PLAIN_ACTIVATIONS:
        return activations.ACT2CLS[name]
    run.expect(f.apply("in", name, PLAIN_ACTIVATIONS), "an activation that is not known")
    return torch.nn.Identity


LOOKUPS[id(transformers.CONFIG_MAPPING)] = config_class
LOOKUPS[id(activations.ACT2FN)] = activation
LOOKUPS[id(activations.ACT2CLS)] = activation_class
LOOKUPS[id(modeling_rope_utils.ROPE_INIT_FUNCTIONS)] = rope_function
STAND_INS[activations.get_activation] = activation


@stands_for(transformers.AutoConfig.for_model, whole=True)
def config_for(run: Objects, args: Value, named: Table) -> Value:
    name = args[1] if len(args) > 1 else containers.pop(run, named, "model_type")
    return run.call(config_class(run, name), (), named)


# ---- Models ----


@stands_for(auto_factory._BaseAutoModelClass.from_config, whole=True)
def auto_model(run: Objects, args: Value, named: Table) -> Value:
    def build(config: Value) -> Value:
        if not is_config(config) or config.cls not in args[0]._model_mapping:
            raise Unsupported("a nested model of no known class")
        found = args[0]._model_mapping[config.cls]
        return run.call(found[0] if isinstance(found, tuple | list) else found, (config,))

    return run.cases(args[1] if len(args) > 1 else named.get("config"), build)


@stands_for(PreTrainedModel._from_config, whole=True)
def from_config(run: Objects, args: Value, named: Table) -> Value:
    config = args[1] if len(args) > 1 else containers.pop(run, named, "config")
    for name in ("dtype", "torch_dtype", "attn_implementation", "experts_implementation"):
        named.slots[name] = ABSENT
    return run.call(args[0], (config,), named)


@stands_for(PreTrainedModel.__init__, whole=True)
def start_model(run: Objects, args: Value, named: Table) -> None:
    run.write(args[0], "config", args[1] if len(args) > 1 else named.get("config"))


@stands_for(PreTrainedModel.post_init)
def finish_model(run: Objects, model: Module) -> None:
    """Keeps what decides the ties as it is now."""
    tied = f.otherwise(run.attribute_if_any(run.attribute(model, "config"), "tie_word_embeddings"), False)
    ties = run.attribute(model, "_tied_weights_keys")
    run.write(model, "$ties", f.choice(f.truth(tied), deep_copy(run, ties), None))


@stands_for("replace_batch_norm")
def freeze_batch_norms(run: Objects, value: Value) -> None:
    """The detectors' frozen ones count no batches."""
    for part in f.leaves(value):
        if isinstance(part, Formula) and part.has_objects:
            freeze_batch_norms(run, part.args)
        elif isinstance(part, Module) and issubclass(part.cls, torch.nn.BatchNorm2d):
            Trace.write(run, part, "num_batches_tracked", None)
        elif isinstance(part, Module):
            freeze_batch_norms(run, tuple(part.slots.values()))


@stands_for(PreTrainedModel.get_output_embeddings)
def output_embeddings(run: Objects, model: Module) -> Value:
    return f.otherwise(model.get("lm_head"), None)


@stands_for(PreTrainedModel.dtype.fget, PreTrainedModel.device.fget, whole=True)
def of_parameters(run: Objects, args: Value, named: Store) -> Value:
    return f.unknown("a model's dtype or device")
