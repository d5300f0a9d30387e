"""Lists, dicts and strings whose contents are formulas."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import formulas as f
from formulas import ABSENT, Formula, Value
from tracing import Instance, Section, Store, Table, Unsupported, section_value

if TYPE_CHECKING:
    from objects import Objects

STRING_METHODS = ("split", "lower", "strip", "startswith", "endswith")
MOST_KEYS_TRIED = 24


def is_list(value: Value) -> bool:
    return "list" in f.kinds(value) and "object" not in f.kinds(value)


def has_method(value: Value, name: str) -> bool:
    return isinstance(value, Instance) and hasattr(value.cls, name)


def truth(run: "Objects", value: Value) -> Value:
    value = f.narrow(value, run.facts)
    if f.is_op(value, "if") and value.has_objects:
        return run.cases(value, lambda side: truth(run, side))
    if isinstance(value, Table):
        return f.either(
            *(f.presence(value.slots[name]) for name in value.names()),
            section_truth(value.section),
            f.truth(value.pairs),
        )
    if has_method(value, "__len__"):
        return f.truth(run.call_method(value, "__len__"))
    return (
        f.unknown("the truth of a tensor")
        if isinstance(value, f.Rewritable) and not isinstance(value, Store)
        else f.truth(value)
    )


def section_truth(section: Value) -> Value:
    if f.is_op(section, "if"):
        return f.choice(section.args[0], *map(section_truth, section.args[1:]))
    if section is None or not section.path:
        return section is not None
    return f.either(f.truth(f.key(section.path, None)), section_truth(section.below))


def text_of(parts: list[Value]) -> Value:
    text: Value = ""
    for part in parts:
        text = f.apply("+", text, f.unknown("an object as text") if f.has_objects(part) else f.apply("str", part))
    return text


# ---- Lists ----


def as_list(run: "Objects", value: Value) -> Value:
    value = f.narrow(value, run.facts)
    if f.is_choice_of_objects(value):
        return run.cases(value, lambda side: as_list(run, side))
    if isinstance(value, Table):
        return entries(value, lambda name, _: name)
    if has_method(value, "__iter__"):
        return as_list(run, run.call_method(value, "__iter__"))
    if isinstance(value, f.Rewritable):
        return value.rows() if hasattr(value, "rows") else f.unknown("the items of an object")
    if isinstance(value, str | Mapping):
        return tuple(value)
    if not isinstance(value, Formula | tuple):
        raise Unsupported(f"a loop over {type(value).__name__}")
    if f.kinds(value) != f.ANY and not f.kinds(value) & {"str", "dict"}:
        run.expect(f.is_kind("list", value), "a loop over what is no list")
    return f.narrow(value, run.facts)


def as_set(items: Value) -> Value:
    """A set is a sorted list, so that equal sets are equal lists."""
    mixed = type(items) is tuple and len(f.item_kinds(items)) > 1
    return items if mixed or f.has_objects(items) else f.apply("sorted", f.apply("distinct", items))


def sliced(run: "Objects", items: Value, part: slice) -> Value:
    if part.step is None:
        if f.has_objects(items) and isinstance(items, Formula):
            places = f.apply("slice", f.listed(f.length(items), lambda at: at, items), part.start, part.stop)
            return f.listed(f.length(places), lambda at: f.item_at(items, f.item_at(places, at)), items, places)
        return f.apply("slice", items, part.start, part.stop)
    if type(items) in (tuple, str) and f.is_plain((part.start, part.stop, part.step)):
        return items[part]
    if f.same((part.start, part.stop, part.step), (None, None, -1)):
        return f.apply("reversed", items)
    return f.unknown("a slice with a step")


def without_item(run: "Objects", items: Value, place: Value = -1) -> tuple[Value, Value]:
    after = () if f.same(place, -1) else f.apply("slice", items, f.apply("+", place, 1), None)
    return f.join(f.apply("slice", items, None, place), after), item(run, items, place)


def inserted(run: "Objects", items: Value, place: Value, new: Value) -> tuple[Value, None]:
    if f.same(place, 0):
        return f.join((new,), items), None
    return f.join(sliced(run, items, slice(None, place)), (new,), sliced(run, items, slice(place, None))), None


# Each returns the changed list and the method's result.
LIST_CHANGES: dict[str, Callable[..., tuple[Value, Value]]] = {
    "append": lambda run, items, new: (f.join(items, (new,)), None),
    "add": lambda run, items, new: (as_set(f.join(items, (new,))), None),
    "extend": lambda run, items, more: (f.join(items, as_list(run, more)), None),
    "reverse": lambda run, items: (f.apply("reversed", items), None),
    "sort": lambda run, items: (f.apply("sorted", items), None),
    "remove": lambda run, items, old: (without_item(run, items, f.apply("position", items, old))[0], None),
    "insert": inserted,
    "pop": without_item,
}


# ---- Dicts ----


def with_table(run: "Objects", value: Value, work: Callable[[Table], Value]) -> Value:
    """Runs `work` on each dict that the value may be. The result is unknown for a dict that is not followed."""

    def one(side: Value) -> Value:
        if isinstance(side, Table):
            return work(side)
        if isinstance(side, Mapping):
            return work(Table({name: run.adopt(entry) for name, entry in side.items()}))
        if not isinstance(side, Formula):
            raise Unsupported(f"{type(side).__name__} used as a dict")
        if side.op != "key":
            return f.unknown("a dict that is not followed")
        path, default, _ = side.args
        if side.kinds != f.ANY:
            run.expect(f.is_kind("dict", side), "what is no dict used as one")
        if "dict" not in f.kinds(default) and not f.has_objects(default):
            return work(run.table_at(path))
        return run.branch(f.node("has", path), lambda: work(run.table_at(path)), lambda: with_table(run, default, work))

    return run.cases(value, one)


def entries(table: Store, make: Callable[[Any, Value], Value]) -> Value:
    known = [
        f.choice(f.presence(table.slots[name]), (make(name, f.where_present(table.slots[name])),), ())
        for name in table.names()
    ]
    if table.section is None:
        return f.join(*known, f.mapped(table.pairs, lambda pair: make(f.item_at(pair, 0), f.item_at(pair, 1))))
    if isinstance(table.section, Section) and table.section.below is None and len(table.slots) == 1:
        given = f.key(table.section.path)
        return f.mapped(f.apply("keys", given), lambda name: make(name, f.item_at(given, name)))
    return f.listed(f.unknown("the size of a dict"), lambda _: make(f.unknown("a key"), f.unknown("a dict's value")))


def lookup(run: "Objects", table: Table, name: Value) -> Value:
    """ABSENT where the dict lacks the key."""
    if f.is_op(table.pairs, "unknown") and isinstance(name, str):
        return f.otherwise(table.slots.get(name, ABSENT), f.unknown("a dict whose keys are not known"))
    if table.has_pairs:
        if table.names() or table.section is not None:
            return f.unknown("a dict whose keys are not known")
        found = f.flat_mapped(
            table.pairs, lambda pair: f.choice(f.apply("==", f.item_at(pair, 0), name), (f.item_at(pair, 1),), ())
        )
        if f.has_objects(found):
            return f.unknown("a dict whose keys are not known")
        return f.choice(f.apply("<", 0, f.length(found)), f.item_at(f.apply("reversed", found), 0), ABSENT)
    if not isinstance(name, Formula):
        return table.get(name)
    if f.is_choice_of_constants(name):
        return run.cases(name, lambda side: lookup(run, table, side))
    if table.section is not None or len(table.names()) > MOST_KEYS_TRIED:
        return table.get(run.pin(name, "a key that may be anything")) if not name.has_unknown else f.unknown("a key")
    chosen: Value = ABSENT
    for known in reversed(table.names()):
        chosen = f.choice(f.apply("==", name, known), table.slots[known], chosen)
    return chosen


def stacked(upper: Value, lower: Value) -> Value:
    if f.is_op(upper, "if"):
        return f.choice(upper.args[0], stacked(upper.args[1], lower), stacked(upper.args[2], lower))
    return lower if upper is None else upper if lower is None else Section(upper.path, stacked(upper.below, lower))


def add_pairs(run: "Objects", store: Store, pairs: Value) -> None:
    run.write(store, Store.PAIRS, f.join(store.pairs, pairs))


def update(run: "Objects", store: Store, other: Value) -> None:
    def copy(table: Table) -> None:
        for name in list(store.slots | table.slots):
            if name not in (Store.SECTION, Store.PAIRS):
                given = table.slots[name] if name in table.slots else section_value(table.section, name)
                if given is not ABSENT or table.section is not None:
                    run.write(store, name, f.otherwise(given, store.get(name)))
        if table.has_pairs:
            add_pairs(run, store, table.pairs)
        if table.section is not None:
            run.write(store, Store.SECTION, stacked(table.section, store.section))

    if f.kinds(other) == f.LIST:
        other = table_of(run, other)
    if f.has_unknown(with_table(run, other, copy)):
        add_pairs(run, store, f.unknown("a dict that is not followed"))


def table_of(run: "Objects", pairs: Value) -> Table:
    table = Table()

    def add(items: Value) -> None:
        for part in f.segments(items):
            if type(part) is tuple:
                with_item(run, table, f.item_at(part[0], 0), f.item_at(part[0], 1))
            elif f.is_op(part, "if"):
                run.cases(part, add)
            else:
                add_pairs(run, table, part)

    add(pairs)
    return table


def pop(run: "Objects", table: Table, name: Value, default: Value = ABSENT) -> Value:
    found = run.present(f.otherwise(lookup(run, table, name), default), str(name))
    with_item(run, table, name, ABSENT)
    return found


def set_default(run: "Objects", table: Table, name: Value, default: Value = None) -> Value:
    with_item(run, table, name, value := f.otherwise(lookup(run, table, name), default))
    return value


DICT_METHODS: dict[str, Callable[..., Value]] = {
    "get": lambda run, table, name, default=None: f.otherwise(lookup(run, table, name), default),
    "pop": pop,
    "setdefault": set_default,
    "update": update,
    "keys": lambda run, table: table,
    "values": lambda run, table: entries(table, lambda _, value: value),
    "items": lambda run, table: entries(table, lambda name, value: (name, value)),
    "copy": lambda run, table: table.copy(),
}


# ---- Either ----


def is_keyed(owner: Value, at: Value) -> bool:
    return isinstance(owner, Table) or isinstance(owner, Formula) and (f.kinds(at) == f.STR or not is_list(owner))


def item(run: "Objects", owner: Value, at: Value) -> Value:
    owner = f.narrow(owner, run.facts)
    if f.is_choice_of_objects(owner):
        return run.cases(owner, lambda side: item(run, side, at))
    if has_method(owner, "__getitem__"):
        return run.call_method(owner, "__getitem__", at)
    if "str" not in f.kinds(owner) - f.kinds(at) and is_keyed(owner, at) or isinstance(owner, Table):
        return with_table(run, owner, lambda table: run.present(lookup(run, table, at), "a key"))
    if not isinstance(owner, Formula | tuple | str):
        return run.foreign_item(owner, at)
    if isinstance(at, slice):
        return sliced(run, run.operand(owner), at)
    if type(at) is tuple or f.kinds(at) == f.STR:
        return f.unknown("an index of several parts")
    size = f.length(run.operand(owner))
    run.expect(f.apply("<", -at - 1 if type(at) is int and at < 0 else at, size), "an index past the end")
    return f.item_at(f.narrow(owner, run.facts), at)


def with_item(run: "Objects", owner: Value, at: Value, value: Value) -> Value | None:
    """Changes a dict or an object in place, and returns None; or returns a changed list."""

    def put(table: Table) -> None:
        if f.is_choice_of_constants(at):
            run.cases(at, lambda name: run.write(table, name, value))
        elif isinstance(at, Formula):
            add_pairs(run, table, ((at, value),))
        else:
            run.write(table, at, value)

    if f.is_choice_of_objects(owner) and "list" not in owner.kinds or f.is_op(owner, "if") and type(at) is tuple:
        run.cases(
            owner,
            lambda side: None if isinstance(side, Formula) and type(at) is tuple else with_item(run, side, at, value),
        )
    elif has_method(owner, "__setitem__"):
        run.call_method(owner, "__setitem__", at, value)
    elif is_keyed(owner, at):
        with_table(run, owner, put)
    elif isinstance(at, slice) or type(at) is tuple:
        return f.unknown("an assignment to a slice") if is_list(owner) else None
    elif is_list(owner):
        return (
            inserted(run, without_item(run, owner, at)[0], at, value)[0]
            if not f.same(at, -1)
            else f.join(without_item(run, owner)[0], (value,))
        )
    return None


def contains(run: "Objects", owner: Value, wanted: Value) -> Value:
    owner = f.narrow(owner, run.facts)
    if f.is_choice_of_objects(owner):
        return run.cases(owner, lambda side: contains(run, side, wanted))
    if has_method(owner, "__iter__") and isinstance(wanted, str) and owner.section is not None:
        return f.presence(owner.get(wanted))
    if isinstance(owner, Table) and (owner.section is not None or not isinstance(wanted, Formula)):
        return f.unknown("a key") if f.is_op(found := lookup(run, owner, wanted), "unknown") else f.presence(found)
    if isinstance(owner, Mapping) and not isinstance(wanted, Formula):
        return wanted in owner
    if f.is_op(owner, "key") and owner.kinds - {"none"} == {"dict"}:
        return with_table(run, owner, lambda table: contains(run, table, wanted))
    if f.is_op(owner, "each") and f.same(owner.args[2], (owner.args[0],)):
        return f.both(f.negation(f.apply("<", wanted, 0)), f.apply("<", wanted, owner.args[1]))
    return f.apply("in", wanted, run.operand(owner) if isinstance(owner, Formula | str) else as_list(run, owner))
