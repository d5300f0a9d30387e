"""The modules of a model that may have no weights, which PEFT refuses to adapt.

Each is named by the last step of its parent's name and its own, with * for a number: mlp.act_fn, *.dropout.
"""

from collections.abc import Iterator

import formulas as f
from formulas import Formula, Value
from objects import Module, Tensor
from outline import saved_shape, sides_of
from torch import nn


def step_of(name: Value) -> str:
    return name if isinstance(name, str) and not name.isdigit() else "*"


def listed_members(pairs: Value) -> Iterator[tuple[Value, Value]]:
    """Of every round of a loop, and of both sides of a choice."""
    for part in f.segments(pairs):
        if type(part) is tuple:
            yield f.item_at(part[0], 0), f.item_at(part[0], 1)
        elif part.op in ("if", "each"):
            for inner in part.args[1 if part.op == "if" else 2 :]:
                yield from listed_members(inner)


def members_of(module: Module) -> list[tuple[Value, Value]]:
    return [(name, module.slots[name]) for name in module.names()] + list(listed_members(module.get(Module.MEMBERS)))


def surely_holds_weights(value: Value) -> bool:
    if isinstance(value, Module):
        return any(surely_holds_weights(member) for _, member in members_of(value))
    if isinstance(value, Formula):
        return value.op == "if" and all(map(surely_holds_weights, value.args[1:]))
    return isinstance(value, Tensor) and saved_shape(value)[0] is True


def traced_weightless(module: Module, own_step: str = "") -> set[str]:
    found = set()
    for name, member in members_of(module):
        for child in sides_of(member):
            if isinstance(child, Module):
                found |= traced_weightless(child, step_of(name))
                if not surely_holds_weights(child):
                    found.add(f"{own_step}.{step_of(name)}".lstrip("."))
    return found


def built_weightless(model: nn.Module) -> set[str]:
    """What a parametrization adds lies within a module that PEFT cannot adapt anyway."""
    holders = {name[:end] for name in model.state_dict() for end, letter in enumerate(name) if letter == "."}
    return {
        ".".join(map(step_of, name.split(".")[-2:]))
        for name, _ in model.named_modules(remove_duplicate=False)
        if name and name not in holders and ".parametrizations." not in name
    }
