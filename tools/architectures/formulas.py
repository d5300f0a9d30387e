"""Formulas over the keys of config.json. They are interned and simplified as they are made, so `is` compares them.

A value is a Formula, a tuple of values (for any list), or any other Python object, which stands for itself.
"""

import math
import operator
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from typing import Any

Value = Any
KeyPath = tuple[str, ...]
Facts = dict["Formula", bool]


class Absent:
    """What a key, an attribute or a variable holds where it was never set."""


ABSENT = Absent()
SCALARS = {type(None): "none", bool: "bool", int: "int", float: "float", str: "str"}
ANY = frozenset([*SCALARS.values(), "list", "dict"])
BOOL, INT, FLOAT, STR, LIST = (frozenset([kind]) for kind in ("bool", "int", "float", "str", "list"))

# The operations that fold when their operands are plain, and the kinds that they give. None means a number.
OPERATIONS: dict[str, tuple[Callable[..., Value], frozenset[str] | None]] = {
    "+": (operator.add, None),
    "-": (operator.sub, None),
    "*": (operator.mul, None),
    "/": (operator.truediv, FLOAT),
    "//": (operator.floordiv, None),
    "%": (operator.mod, None),
    "**": (operator.pow, INT | FLOAT),
    "==": (operator.eq, BOOL),
    "<": (operator.lt, BOOL),
    "in": (lambda item, items: item in items, BOOL),
    "bool": (bool, BOOL),
    "int": (int, INT),
    "float": (float, FLOAT),
    "str": (str, STR),
    "round": (round, INT),
    "ceil": (math.ceil, INT),
    "floor": (math.floor, INT),
    "sqrt": (math.sqrt, FLOAT),
    "log": (math.log, FLOAT),
    "log2": (math.log2, FLOAT),
    "abs": (abs, None),
    "min": (min, INT | FLOAT),
    "max": (max, INT | FLOAT),
    "sum": (sum, INT | FLOAT),
    "prod": (math.prod, INT | FLOAT),
    "all": (all, BOOL),
    "len": (len, INT),
    "index": (operator.getitem, ANY),
    "slice": (lambda items, start, stop: items[start:stop], LIST | STR),
    "reversed": (lambda items: items[::-1], LIST),
    "keys": (tuple, LIST),
    "sorted": (lambda items: tuple(sorted(items)), LIST),
    "distinct": (lambda items: tuple(dict.fromkeys(items)), LIST),
    "position": (lambda items, item: items.index(item), INT),
    "split": (lambda text, mark: tuple(text.split(mark)), LIST),
    "lower": (str.lower, STR),
    "strip": (str.strip, STR),
    "startswith": (str.startswith, BOOL),
    "endswith": (str.endswith, BOOL),
}
LONGEST_UNROLLED = 4


class Formula:
    """Besides OPERATIONS, `op` is one of:

    key      path, default, kinds   the value in config.json
    has      path
    is       kind, value
    if       condition, then, otherwise
    and, or  conditions;  not  condition
    join     lists, one after another
    each     variable, count, list: that list for each value of the variable, joined
    variable label
    carried  recurrence, variables: what a variable holds after some rounds of a loop
    call     name, arguments: a function that all architectures share
    unknown  number, why
    """

    __slots__ = ("op", "args", "variables", "has_objects", "has_unknown", "kinds")
    variables: frozenset["Formula"]
    has_unknown: bool

    def __init__(self, op: str, args: tuple[Value, ...]) -> None:
        self.op, self.args = op, args
        operands = list(leaves(operands_of(self)))
        inner = [part for part in operands if isinstance(part, Formula)]
        self.variables = frozenset([self] if op == "variable" else []).union(*(part.variables for part in inner))
        if op == "each":
            self.variables = variables_in(args[1]) | variables_in(args[2]) - {args[0]}
        self.has_objects = any(has_objects(part) for part in operands)
        self.has_unknown = op == "unknown" or any(part.has_unknown for part in inner)
        self.kinds = result_kinds(op, args)

    def __bool__(self) -> bool:
        raise TypeError("a formula has no truth of its own")


class Recurrence:
    """A variable that a loop carries. `body` gives it after as many rounds as the last of `variables` counts."""

    def __init__(self, name: str, variables: tuple[Formula, ...]) -> None:
        self.name, self.variables = name, variables
        self.body: Value = unknown(f"{name}, which a loop carries")


interned: dict[Any, Formula] = {}
unknowns = count()


def operands_of(formula: Formula) -> tuple[Value, ...]:
    first = {"key": 1, "has": 1, "is": 1, "variable": 1, "carried": 1, "call": 1, "unknown": 2}.get(formula.op, 0)
    return formula.args[1:2] if formula.op == "key" else formula.args[first:]


def leaves(value: Value) -> Iterator[Value]:
    if type(value) is tuple:
        for item in value:
            yield from leaves(item)
    else:
        yield value


def identity(value: Value) -> Any:
    if type(value) is tuple:
        return tuple(map(identity, value))
    return (type(value), value) if type(value) in SCALARS or type(value) is frozenset else id(value)


def same(a: Value, b: Value) -> bool:
    return a is b or identity(a) == identity(b)


def node(op: str, *args: Value) -> Formula:
    name = (op, identity(args))
    if name not in interned:
        interned[name] = Formula(op, args)
    return interned[name]


def is_op(value: Value, op: str) -> bool:
    return isinstance(value, Formula) and value.op == op


def is_choice_of_objects(value: Value) -> bool:
    return is_op(value, "if") and "object" in value.kinds


def is_plain(value: Value) -> bool:
    return all(type(part) in SCALARS for part in leaves(value))


def has_objects(value: Value) -> bool:
    return any(
        part.has_objects if isinstance(part, Formula) else type(part) not in SCALARS and part is not ABSENT
        for part in leaves(value)
    )


def has_unknown(value: Value) -> bool:
    return any(isinstance(part, Formula) and part.has_unknown for part in leaves(value))


def variables_in(value: Value) -> frozenset[Formula]:
    return frozenset().union(*(part.variables for part in leaves(value) if isinstance(part, Formula)))


def unknown(why: str) -> Formula:
    return node("unknown", next(unknowns), why)


# ---- Kinds ----


def kinds(value: Value) -> frozenset[str]:
    if isinstance(value, Formula):
        return value.kinds
    if value is ABSENT:
        return frozenset()
    return frozenset([SCALARS.get(type(value)) or ("list" if type(value) is tuple else "object")])


def item_kinds(items: Value) -> frozenset[str]:
    if type(items) is tuple:
        return frozenset().union(*map(kinds, items))
    if is_op(items, "key"):
        return (frozenset(kind[5:] for kind in items.args[2] if kind.startswith("item ")) or ANY) | (
            item_kinds(items.args[1]) if "list" in kinds(items.args[1]) else frozenset()
        )
    parts = {"if": slice(1, 3), "join": slice(None), "each": slice(2, 3), "slice": slice(1), "reversed": slice(1)}
    if isinstance(items, Formula) and items.op in parts:
        return frozenset().union(*(item_kinds(part) for part in items.args[parts[items.op]] if "list" in kinds(part)))
    return ANY


def result_kinds(op: str, args: tuple[Value, ...]) -> frozenset[str]:
    if op == "key":
        declared: frozenset[str] = args[2]
        return declared & ANY | kinds(args[1])
    if op == "if":
        return kinds(args[1]) | kinds(args[2])
    if op == "index":
        return item_kinds(args[0]) if "str" not in kinds(args[0]) else ANY
    if op == "slice":
        return kinds(args[0]) & (LIST | STR)
    if op not in OPERATIONS:
        fixed = {"join": LIST, "each": LIST, "variable": INT, "carried": ANY, "call": ANY, "unknown": ANY}
        return fixed.get(op, BOOL)
    operands = frozenset().union(*map(kinds, args))
    sequences = kinds(args[0]) & kinds(args[1]) if op == "+" else operands if op == "*" else frozenset()
    return OPERATIONS[op][1] or INT | operands & FLOAT | sequences & (LIST | STR)


def is_kind(kind: str, value: Value) -> Value:
    possible = kinds(value)
    if kind not in possible or len(possible) == 1:
        return kind in possible
    if is_op(value, "if"):
        return choice(value.args[0], is_kind(kind, value.args[1]), is_kind(kind, value.args[2]))
    if kind != "none" and possible == {kind, "none"}:
        return negation(is_kind("none", value))
    return node("is", kind, value)


# ---- Keys ----


def key(path: KeyPath, default: Value = ABSENT, allowed: frozenset[str] = ANY) -> Value:
    if is_op(default, "key") and default.args[0] == path:
        default = default.args[1]
    if has_objects(default):
        return node("if", node("has", path), node("key", path, ABSENT, allowed), default)
    return node("key", path, default, allowed)


def presence(value: Value) -> Value:
    """The condition under which it is not ABSENT."""
    if is_op(value, "if"):
        return choice(value.args[0], presence(value.args[1]), presence(value.args[2]))
    if is_op(value, "key"):
        return either(node("has", value.args[0]), presence(value.args[1]))
    return value is not ABSENT


def otherwise(value: Value, default: Value) -> Value:
    """The value, with the default where it is ABSENT."""
    if presence(value) is True:
        return value
    if is_op(value, "if"):
        return choice(value.args[0], otherwise(value.args[1], default), otherwise(value.args[2], default))
    return key(value.args[0], otherwise(value.args[1], default), value.args[2]) if is_op(value, "key") else default


def where_present(value: Value) -> Value:
    if not is_op(value, "if") or presence(value) is True:
        return value
    then, other = (where_present(part) for part in value.args[1:])
    return other if then is ABSENT else then if other is ABSENT else choice(value.args[0], then, other)


# ---- Conditions ----


def truth(value: Value) -> Value:
    if not isinstance(value, Formula):
        return value is not ABSENT and (bool(value) if type(value) in SCALARS or type(value) is tuple else True)
    if value.kinds == BOOL:
        return value
    if value.op == "if":
        return choice(value.args[0], truth(value.args[1]), truth(value.args[2]))
    return apply("<", 0, length(value)) if value.op in ("join", "each") else node("bool", value)


def negation(condition: Value) -> Value:
    if not isinstance(condition, Formula):
        return not condition
    if condition.op in ("and", "or"):
        return connect("or" if condition.op == "and" else "and", tuple(map(negation, condition.args)))
    return condition.args[0] if condition.op == "not" else node("not", condition)


def connect(op: str, conditions: tuple[Value, ...]) -> Value:
    neutral, kept = op == "and", []
    facts: Facts = {}
    for condition in conditions:
        condition = decide(condition, facts)
        for part in condition.args if is_op(condition, op) else [condition]:
            if not isinstance(part, Formula):
                if part != neutral:
                    return not neutral
            elif facts.get(part) is None:
                kept.append(part)
                assume(part, neutral, facts)
    return neutral if not kept else kept[0] if len(kept) == 1 else node(op, *kept)


def both(*conditions: Value) -> Value:
    return connect("and", conditions)


def either(*conditions: Value) -> Value:
    return connect("or", conditions)


def assume(condition: Value, holds: bool, facts: Facts) -> None:
    if not isinstance(condition, Formula):
        return
    facts[condition] = holds
    if condition.op == "not":
        assume(condition.args[0], not holds, facts)
    elif condition.op == ("and" if holds else "or"):
        for part in condition.args:
            assume(part, holds, facts)
    elif condition.op in ("and", "or"):
        facts[negation(condition)] = not holds
    elif holds and condition.op == "is":
        for kind in ANY - {condition.args[0]}:
            facts[node("is", kind, condition.args[1])] = False
    elif holds and condition.op == "bool":
        facts[node("is", "none", condition.args[0])] = False
    if condition.op in ("is", "bool") and is_op(tested := condition.args[-1], "key") and is_plain(tested.args[1]):
        by_default = is_kind(condition.args[0], tested.args[1]) if condition.op == "is" else truth(tested.args[1])
        if by_default != holds:
            facts[node("has", tested.args[0])] = True


def decide(condition: Value, facts: Facts) -> Value:
    """The condition, simplified by what is known."""
    if not isinstance(condition, Formula) or not facts:
        return condition
    if condition in facts:
        return facts[condition]
    if condition.op in ("and", "or", "not"):
        parts = tuple(decide(part, facts) for part in condition.args)
        if not same(parts, condition.args):
            return negation(parts[0]) if condition.op == "not" else connect(condition.op, parts)
    return narrow(condition, facts)


def narrow(value: Value, facts: Facts) -> Value:
    """The value, without the outer choices that the facts settle."""
    while is_op(value, "if") and not isinstance(settled := decide(value.args[0], facts), Formula):
        value = value.args[1 if settled else 2]
    return value


# ---- Choices ----


def emptied_section(condition: Formula) -> tuple[KeyPath, bool] | None:
    """The section of the config that has no keys when the condition has the truth that is returned with it."""
    if condition.op == "has":
        return condition.args[0], False
    tests_section = condition.op == "bool" or condition.op == "is" and condition.args[0] in ("none", "dict")
    if tests_section and is_op(section := condition.args[-1], "key") and section.args[1] is None:
        return section.args[0], condition.args[0] == "none"
    return None


@cache
def emptying(section: KeyPath) -> "Rewriting":
    def replace(formula: Formula) -> Value:
        inside = formula.op in ("key", "has") and formula.args[0][:-1][: len(section)] == section
        return formula if not inside else False if formula.op == "has" else formula.args[1]

    return Rewriting(replace)


def holds_anyway(claim: Value, condition: Value) -> bool:
    """Whether the claim holds where the condition does not, because a section of the config is empty there."""
    test = condition.args[0] if is_op(condition, "not") else condition
    emptied = emptied_section(test) if isinstance(test, Formula) else None
    return emptied is not None and emptied[1] != (test is condition) and emptying(emptied[0])(claim) is True


def choice(condition: Value, then: Value, other: Value) -> Value:
    if not isinstance(condition, Formula):
        return then if condition else other
    if condition.op == "not":
        return choice(condition.args[0], other, then)
    sides = []
    for side, holds in ((then, True), (other, False)):
        facts: Facts = {}
        if isinstance(side, Formula):
            assume(condition, holds, facts)
        sides.append(narrow(side, facts))
    then, other = sides
    if same(then, other):
        return then
    if (emptied := emptied_section(condition)) and not has_objects((then, other)):
        empty, full = (then, other) if emptied[1] else (other, then)
        if same(emptying(emptied[0])(full), empty):
            return full
    if condition.op == "has" and is_op(then, "key") and then.args[0] == condition.args[0]:
        return key(then.args[0], other, then.args[2])
    if kinds(then) == kinds(other) == BOOL and (type(then) is bool or type(other) is bool):
        if type(then) is bool:
            return either(condition, other) if then else both(negation(condition), other)
        return either(negation(condition), then) if other else both(condition, then)
    if type(then) is type(other) is tuple and len(then) == len(other):
        return tuple(choice(condition, a, b) for a, b in zip(then, other))
    if any(type(side) is tuple or is_op(side, "join") for side in sides):
        first, second = segments(then), segments(other)
        if first and second and same(first[0], second[0]):
            return join(first[0], choice(condition, join(*first[1:]), join(*second[1:])))
    if is_op(other, "if") and same(other.args[1], then):
        return choice(either(condition, other.args[0]), then, other.args[2])
    if is_op(then, "if") and same(then.args[2], other):
        return choice(both(condition, then.args[0]), then.args[1], other)
    return node("if", condition, then, other)


# ---- Lists ----


def segments(items: Value) -> list[Value]:
    """The lists that are joined in it, with each known item as a list of its own."""
    if type(items) is tuple:
        return [(item,) for item in items]
    return [part for each in items.args for part in segments(each)] if is_op(items, "join") else [items]


def join(*lists: Value) -> Value:
    parts: list[Value] = []
    for part in (part for items in lists for part in segments(items)):
        if parts and type(part) is type(parts[-1]) is tuple:
            parts[-1] += part
        else:
            parts.append(part)
    return () if not parts else parts[0] if len(parts) == 1 else node("join", *parts)


def each(variable: Formula, rounds: Value, items: Value) -> Value:
    if same(items, ()):
        return ()
    if type(rounds) is int and rounds <= LONGEST_UNROLLED and not has_objects(items):
        return join(*(substitute(items, variable, place) for place in range(rounds)))
    return node("each", variable, rounds, items)


def fresh_variable(*values: Value) -> Formula:
    taken = variables_in(values)
    return next(variable for label in count() if (variable := node("variable", label)) not in taken)


def listed(rounds: Value, item: Callable[[Formula], Value], *inputs: Value) -> Value:
    """[item(i) for i in range(rounds)], where `inputs` are all that `item` reads."""
    variable = fresh_variable(rounds, *inputs)
    return each(variable, rounds, (item(variable),))


def length(items: Value) -> Value:
    if type(items) in (tuple, str):
        return len(items)
    if not isinstance(items, Formula):
        return unknown("the length of what is no list")
    if items.op == "if":
        return choice(items.args[0], length(items.args[1]), length(items.args[2]))
    if items.op == "join":
        return apply("sum", tuple(map(length, items.args)))
    if items.op == "each":
        variable, rounds, inner = items.args[0], items.args[1], length(items.args[2])
        if variable in variables_in(inner):
            return apply("sum", each(variable, rounds, (inner,)))
        return apply("*", apply("max", (rounds, 0)) if is_op(rounds, "-") else rounds, inner)
    return node("len", items)


def flat_mapped(items: Value, change: Callable[[Value], Value]) -> Value:
    """The lists that `change` makes of each item, joined."""
    if type(items) is tuple:
        return join(*map(change, items))
    if items.op == "join":
        return join(*(flat_mapped(part, change) for part in items.args))
    if items.op == "if":
        return choice(items.args[0], *(flat_mapped(side, change) for side in items.args[1:]))
    if items.op == "each":
        variable, rounds, inner = items.args
        if variable in (read := variables_in(change(unknown("any item")))):
            variable = fresh_variable(items.args, *read)
            inner = substitute(inner, items.args[0], variable)
        return each(variable, rounds, flat_mapped(inner, change))
    variable = fresh_variable(items, change(unknown("any item")))
    return each(variable, length(items), change(item_at(items, variable)))


def mapped(items: Value, change: Callable[[Value], Value]) -> Value:
    return flat_mapped(items, lambda item: (change(item),))


def is_natural(value: Value) -> bool:
    if is_op(value, "+") or is_op(value, "*"):
        return all(map(is_natural, value.args))
    return is_op(value, "variable") or is_op(value, "len") or type(value) is int and value >= 0


def item_at(items: Value, place: Value) -> Value:
    if type(items) is tuple and type(place) is int:
        return items[place] if -len(items) <= place < len(items) else unknown("an index past the end")
    if is_op(items, "if") and (type(place) is int or items.has_objects):
        return choice(items.args[0], item_at(items.args[1], place), item_at(items.args[2], place))
    if is_op(items, "each") and type(items.args[2]) is tuple and len(items.args[2]) == 1:
        if type(place) is int and place < 0:
            return substitute(items.args[2][0], items.args[0], apply("+", items.args[1], place))
        if is_natural(place) or items.has_objects:
            return substitute(items.args[2][0], items.args[0], place)
    if is_op(items, "each") and items.has_objects and same(place, -1) and type(items.args[2]) is tuple:
        return substitute(items.args[2][-1], items.args[0], apply("-", items.args[1], 1))
    if is_op(items, "join") and type(place) is int:
        end = items.args[0 if place >= 0 else -1]
        if type(end) is tuple and -len(end) <= place < len(end):
            return end[place]
    if has_objects(items) and (type(items) is tuple or is_op(items, "join")) and not same(items, ()):
        first, *rest = segments(items)
        if type(place) is int and place < 0:
            place = apply("+", length(items), place)
        later = item_at(join(*rest), apply("-", place, length(first))) if rest else None
        here = first[0] if type(first) is tuple else item_at(first, place)
        return choice(apply("<", place, length(first)), here, later) if rest else here
    return folded("index", items, place)


# ---- Operations ----


def folded(op: str, *args: Value) -> Value:
    if not is_plain(args):
        return node(op, *args)
    try:
        return OPERATIONS[op][0](*args)
    except (TypeError, ValueError, LookupError, ArithmeticError) as error:
        return unknown(str(error))


def is_choice_of_constants(value: Value) -> bool:
    return is_op(value, "if") and all(is_plain(part) or is_choice_of_constants(part) for part in value.args[1:])


def arithmetic(op: str, a: Value, b: Value) -> Value:
    if op == "+" and LIST in (kinds(a) - {"none"}, kinds(b) - {"none"}):
        return join(a, b)
    if op == "*" and kinds(b) - {"none"} == LIST:
        a, b = b, a
    if op == "*" and kinds(a) - {"none"} == LIST:
        return join(*[a] * b) if type(b) is int and b <= 64 else each(fresh_variable(a, b), b, a)
    if same(b, 1 if op == "*" else 0) or op == "+" and same(b, ""):
        return a
    if op != "-" and same(a, 1 if op == "*" else 0) or op == "+" and same(a, ""):
        return b
    if op != "*" and type(b) is int:
        total = b if op == "+" else -b
        if (is_op(a, "+") or is_op(a, "-")) and type(a.args[1]) is int:
            a, total = a.args[0], total + (a.args[1] if a.op == "+" else -a.args[1])
        return folded("+" if total > 0 else "-", a, abs(total)) if total else a
    return folded(op, a, b)


def equality(a: Value, b: Value) -> Value:
    numbers = BOOL | INT | FLOAT
    if same(a, b):
        return True
    if a is None or b is None:
        return is_kind("none", b if a is None else a)
    if not kinds(a) & kinds(b) and not (kinds(a) & numbers and kinds(b) & numbers):
        return False
    if type(a) is type(b) is tuple:
        return len(a) == len(b) and both(*map(equality, a, b))
    if not isinstance(a, Formula) and not isinstance(b, Formula):
        return bool(a == b)
    for side, other in ((a, b), (b, a)):
        if is_op(side, "if") and side.has_objects:
            return choice(side.args[0], equality(side.args[1], other), equality(side.args[2], other))
    return node("==", *((a, b) if isinstance(a, Formula) else (b, a)))


def apply(op: str, *args: Value) -> Value:
    """An operation of OPERATIONS, simplified."""
    first = args[0]
    for place, arg in enumerate(args):
        if is_choice_of_constants(arg) and is_plain(args[:place] + args[place + 1 :]):
            sides = (apply(op, *args[:place], side, *args[place + 1 :]) for side in arg.args[1:])
            return choice(arg.args[0], *sides)
    if op in ("+", "-", "*"):
        return arithmetic(op, *args)
    if op in ("//", "**") and same(args[1], 1) and kinds(first) == INT:
        return first
    if op == "%" and same(args[1], 1) and kinds(first) == INT:
        return 0
    if op in ("int", "round", "ceil", "floor") and kinds(first) == INT or op == "str" and kinds(first) == STR:
        return first
    if op == "<" and (same(args[1], -math.inf) or same(first, math.inf)):
        return False
    if op == "<" and (same(*args) or is_natural(first) and same(args[1], 0)):
        return False
    if op == "in" and type(args[1]) is tuple and (len(args[1]) < 2 or has_objects(args)):
        return either(*(equality(first, item) for item in args[1]))
    if op == "sum" and type(first) is tuple:
        return apply("+", apply("sum", first[:-1]), first[-1]) if first else 0
    if op == "prod" and type(first) is tuple:
        return apply("*", apply("prod", first[:-1]), first[-1]) if first else 1
    if op == "all" and type(first) is tuple:
        return both(*map(truth, first))
    if op == "all" and is_op(first, "each") and same(first.args[2], (True,)):
        return True
    if op == "slice" and type(first) is tuple and is_plain(args[1:]):
        return first[args[1] : args[2]]
    if op == "reversed" and type(first) is tuple:
        return first[::-1]
    special: dict[str, Callable[..., Value]] = {"==": equality, "bool": truth, "len": length, "index": item_at}
    return special[op](*args) if op in special else folded(op, *args)


def rebuild(op: str, args: tuple[Value, ...]) -> Value:
    if op in OPERATIONS:
        return apply(op, *args)
    if op in ("and", "or"):
        return connect(op, tuple(map(truth, args)))
    makers: dict[str, Callable[..., Value]] = {"key": key, "is": is_kind, "if": choice, "not": negation}
    makers |= {"join": join, "each": each}
    return makers[op](*args) if op in makers else node(op, *args)


class Rewriting:
    """Applies `replace` to each formula in a value, outermost first. With a `variable`, it enters Rewritables too."""

    def __init__(self, replace: Callable[[Formula], Value], variable: Formula | None = None) -> None:
        self.replace, self.variable = replace, variable
        self.done: dict[int, Value] = {}

    def __call__(self, value: Value) -> Value:
        if type(value) is tuple:
            return tuple(map(self, value))
        if not isinstance(value, Formula):
            return value.rewritten(self) if self.variable is not None and isinstance(value, Rewritable) else value
        if self.variable is not None and self.variable not in value.variables and not value.has_objects:
            return value
        if id(value) not in self.done:
            self.done[id(value)] = self.rewrite(value)
        return self.done[id(value)]

    def rewrite(self, formula: Formula) -> Value:
        if (replaced := self.replace(formula)) is not formula:
            return self(replaced) if self.variable is None else replaced
        if formula.op == "each" and self.variable is not None and formula.args[0] is self.variable:
            return each(self.variable, self(formula.args[1]), formula.args[2])
        args = self(formula.args)
        return formula if same(args, formula.args) else rebuild(formula.op, args)


class Rewritable:
    """An object that may mention the variable of the loop that made it."""

    def rewritten(self, rewriting: Rewriting) -> "Rewritable":
        raise NotImplementedError


def substitute(value: Value, variable: Formula, replacement: Value) -> Value:
    def replace(formula: Formula) -> Value:
        if formula.op == "each" and formula.args[0] in variables_in(replacement) - {variable}:
            renamed = fresh_variable(formula.args, replacement, variable)
            inner = substitute(substitute(formula.args[2], formula.args[0], renamed), variable, replacement)
            return each(renamed, substitute(formula.args[1], variable, replacement), inner)
        return replacement if formula is variable else formula

    return value if replacement is variable and not has_objects(value) else Rewriting(replace, variable)(value)


def frozen(value: Any) -> Value:
    """A value of JSON with its lists as tuples."""
    return tuple(map(frozen, value)) if type(value) in (list, tuple) else value


def value_for(config: dict[str, Any], value: Value) -> Value:
    """What the value is for one config, as far as the simplifier gets."""

    def replace(formula: Formula) -> Value:
        if formula.op not in ("key", "has"):
            return formula
        found: Any = config
        for step in formula.args[0]:
            found = found.get(step, ABSENT) if isinstance(found, dict) else ABSENT
        if formula.op == "has":
            return found is not ABSENT
        return formula.args[1] if found is ABSENT else frozen(found)

    return Rewriting(replace)(value)
