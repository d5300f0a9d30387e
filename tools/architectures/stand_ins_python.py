"""Stand-ins for Python's own functions."""

import collections
import collections.abc
import copy
import functools
import itertools
import math
import typing
from typing import Any

import containers
import formulas as f
import numpy
import torch
from containers import as_list
from formulas import ABSENT, Formula, Value
from objects import STAND_INS, Modelled, Module, Objects, Tensor, stands_for
from tracing import Instance, Store, Table

EXAMPLES: dict[str, object] = {"none": None, "bool": True, "int": 1, "float": 1.0, "str": "", "list": [], "dict": {}}
OF_NUMBERS = {
    **{function: function.__name__ for function in (int, float, round, abs, math.ceil, math.floor, math.sqrt)},
    **{math.log2: "log2", numpy.log2: "log2", numpy.sqrt: "sqrt", numpy.ceil: "ceil", numpy.floor: "floor"},
}


def of_number(op: str, run: Objects, value: Value = 0, *more: Value) -> Value:
    return f.unknown(f"{op} of an object") if more or "object" in f.kinds(value) else f.apply(op, run.operand(value))


def of_list(op: str, run: Objects, *values: Value, **options: Value) -> Value:
    items = as_list(run, values[0]) if len(values) == 1 or op == "sum" else values
    if options or op == "sum" and len(values) > 1 or f.has_objects(items) and op != "reversed":
        return f.unknown(f"{op} with options")
    return f.apply(op, items)


for original, name in OF_NUMBERS.items():
    STAND_INS[original] = functools.partial(of_number, name)
for original in (min, max, sum, sorted, reversed, math.prod, numpy.prod):
    stands_for(original)(functools.partial(of_list, original.__name__))


@stands_for(math.log)
def logarithm(run: Objects, value: Value, base: Value = None) -> Value:
    natural = of_number("log", run, value)
    return natural if base is None else f.apply("/", natural, of_number("log", run, base))


@stands_for(pow, math.pow)
def power(run: Objects, base: Value, exponent: Value) -> Value:
    return f.apply("**", base, exponent)


@stands_for(divmod)
def quotient_and_remainder(run: Objects, a: Value, b: Value) -> Value:
    return f.apply("//", a, b), f.apply("%", a, b)


@stands_for(bool)
def boolean(run: Objects, value: Value = False) -> Value:
    return containers.truth(run, value)


@stands_for(str)
def text(run: Objects, value: Value = "") -> Value:
    return containers.text_of([value])


@stands_for(list, tuple, iter, torch.Size)
def to_list(run: Objects, items: Value = ()) -> Value:
    return as_list(run, items)


@stands_for(set, frozenset)
def to_set(run: Objects, items: Value = ()) -> Value:
    return containers.as_set(as_list(run, items))


@stands_for(dict, collections.OrderedDict, whole=True)
def to_dict(run: Objects, args: Value, named: Table) -> Table:
    table = Table()
    for part in (*args, named):
        containers.update(run, table, part)
    return table


@stands_for(len)
def size(run: Objects, value: Value) -> Value:
    if f.is_choice_of_objects(value):
        return run.cases(value, lambda side: size(run, side))
    if containers.has_method(value, "__len__"):
        return run.call_method(value, "__len__")
    return f.length(as_list(run, value) if isinstance(value, f.Rewritable) else run.operand(value))


@stands_for(range)
def counting(run: Objects, *bounds: Value) -> Value:
    start, stop, step = (*((0,) if len(bounds) == 1 else ()), *map(run.operand, bounds), 1)[:3]
    span = f.apply("-", start, stop) if f.same(step, -1) else f.apply("-", stop, start)
    if not f.same(step, 1) and not f.same(step, -1):
        span = f.apply("-", 0, f.apply("//", f.apply("-", start, stop), step))
    return f.listed(span, lambda at: f.apply("+", f.apply("*", at, step), start), bounds)


def rows_of(lists: list[Value], row: collections.abc.Callable[[Value], Value]) -> Value:
    lengths = tuple({f.identity(size): size for size in map(f.length, lists)}.values())
    if all(type(items) is tuple for items in lists):
        return tuple(map(row, range(min(lengths, default=0))))
    return f.listed(lengths[0] if len(lengths) == 1 else f.apply("min", lengths), row, *lists)


@stands_for(zip)
def zipped(run: Objects, *values: Value, strict: Value = False) -> Value:
    lists = [as_list(run, value) for value in values]
    for other in lists[1:] if strict else []:
        run.expect(f.apply("==", f.length(lists[0]), f.length(other)), "lists of different lengths")
    return rows_of(lists, lambda at: tuple(f.item_at(items, at) for items in lists))


@stands_for(enumerate)
def numbered(run: Objects, value: Value, start: Value = 0) -> Value:
    items = as_list(run, value)
    return rows_of([items], lambda at: (f.apply("+", at, start), f.item_at(items, at)))


@stands_for(map)
def mapped(run: Objects, function: Value, value: Value) -> Value:
    items = as_list(run, value)
    return rows_of([items], lambda at: run.call(function, (f.item_at(items, at),)))


@stands_for(itertools.repeat)
def repeated(run: Objects, value: Value, times: Value) -> Value:
    return f.apply("*", (value,), times)


@stands_for(itertools.chain)
def chained(run: Objects, *values: Value) -> Value:
    return f.join(*(as_list(run, value) for value in values))


@stands_for(itertools.accumulate, numpy.cumsum)
def running_sums(run: Objects, value: Value) -> Value:
    items = as_list(run, value)
    return rows_of([items], lambda at: f.apply("sum", f.apply("slice", items, None, f.apply("+", at, 1))))


def all_are(wanted: bool, items: Value) -> Value:
    return f.apply("all", f.mapped(items, lambda item: f.truth(item) if wanted else f.negation(f.truth(item))))


@stands_for(all)
def every(run: Objects, items: Value) -> Value:
    return all_are(True, as_list(run, items))


@stands_for(any)
def some(run: Objects, items: Value) -> Value:
    return f.negation(all_are(False, as_list(run, items)))


@stands_for(isinstance)
def is_instance(run: Objects, value: Value, classes: Any) -> Value:
    value = f.narrow(value, run.facts)
    if f.is_op(value, "if"):
        return f.choice(value.args[0], *(is_instance(run, side, classes) for side in value.args[1:]))
    if isinstance(classes, Formula):
        return f.unknown("a class that is a formula")
    if isinstance(value, Tensor):
        return issubclass(torch.nn.Parameter if value.role == "parameter" else torch.Tensor, classes)
    if isinstance(value, Instance | Table):
        return issubclass(value.cls if isinstance(value, Instance) else dict, classes)
    if not isinstance(value, Formula | tuple):
        return isinstance(value, classes)
    # A list from config.json is never a tuple, but other lists here may have been either.
    given = f.node("has", value.args[0]) if isinstance(value, Formula) and value.op == "key" else False
    as_tuple = f.both(f.negation(given), f.is_kind("list", value)) if isinstance((), classes) else False
    matching = [f.is_kind(kind, value) for kind, example in EXAMPLES.items() if isinstance(example, classes)]
    return f.either(*matching, False if isinstance([], classes) else as_tuple)


@stands_for(type)
def class_of(run: Objects, value: Value) -> Value:
    def one(side: Value) -> Value:
        if isinstance(side, Formula | tuple):
            found: Value = type(None)
            for kind in sorted(f.kinds(side) - {"none"}):
                found = f.choice(f.is_kind(kind, side), type(EXAMPLES[kind]), found)
            return found
        return side.cls if isinstance(side, Instance) else dict if isinstance(side, Table) else type(side)

    return run.cases(value, one)


@stands_for(callable)
def is_callable(run: Objects, value: Value) -> Value:
    return run.cases(value, lambda side: isinstance(side, Module) or not isinstance(side, Formula) and callable(side))


@stands_for(getattr)
def get_attribute(run: Objects, owner: Value, name: Value, default: Value = ABSENT) -> Value:
    if f.is_choice_of_constants(name):
        return run.cases(name, lambda side: get_attribute(run, owner, side, default))
    if isinstance(name, Formula):
        return f.unknown("an attribute whose name is a formula")
    return run.present(f.otherwise(run.attribute_if_any(owner, name), default), name)


@stands_for(hasattr)
def has_attribute(run: Objects, owner: Value, name: Value) -> Value:
    if isinstance(name, Formula) or f.is_op(owner, "unknown"):
        return f.unknown("an attribute whose name is a formula")
    if isinstance(owner, Formula) and "object" not in owner.kinds:
        return f.either(*(f.is_kind(kind, owner) for kind, example in EXAMPLES.items() if hasattr(example, name)))
    return f.presence(run.attribute_if_any(owner, name))


@stands_for(setattr, object.__setattr__, torch.nn.Module.__setattr__, torch.nn.Module.add_module)
def set_attribute(run: Objects, owner: Value, name: Value, value: Value) -> None:
    if not isinstance(name, Formula):
        run.set_attribute(owner, name, value)
    elif isinstance(owner, Module):
        if f.has_objects(value):
            run.write(owner, Module.MEMBERS, f.join(owner.get(Module.MEMBERS), ((name, value),)))
    else:
        run.set_attribute(owner, run.pin(name, "an attribute whose name is a formula"), value)


@stands_for(delattr)
def delete_attribute(run: Objects, owner: Value, name: str) -> None:
    run.set_attribute(owner, name, ABSENT)


@stands_for(object.__init__, whole=True)
def nothing(run: Objects, args: Value, named: Table) -> None:
    return None


@stands_for(copy.copy)
def shallow_copy(run: Objects, value: Value) -> Value:
    return (
        run.cases(value, lambda side: side.copy() if isinstance(side, Store) else side)
        if f.has_objects(value)
        else value
    )


@stands_for(copy.deepcopy)
def deep_copy(run: Objects, value: Value) -> Value:
    if type(value) is tuple:
        return tuple(deep_copy(run, item) for item in value)
    if f.is_op(value, "if") and value.has_objects:
        return f.choice(value.args[0], *(deep_copy(run, side) for side in value.args[1:]))
    if not isinstance(value, Store):
        return value
    twin = value.copy()
    twin.slots = {name: deep_copy(run, slot) for name, slot in twin.slots.items()}
    return twin


@stands_for(functools.partial, whole=True)
def partially(run: Objects, args: Value, named: Table) -> Modelled:
    def work(more: tuple[Value, ...], more_named: Table) -> Value:
        containers.update(run, merged := named.copy(), more_named)
        return run.call(args[0], args[1:] + more, merged)

    return Modelled(work)


@stands_for(typing.cast)
def cast(run: Objects, annotation: Value, value: Value) -> Value:
    return value
