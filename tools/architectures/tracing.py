"""A run of Python code on all configs at once: objects, both sides of each branch, and loops of any length.

Where a side raises, or does what is not modelled, the trace gains a demand that the config does not lead there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, NoReturn, TypeVar

import formulas as f
from formulas import ABSENT, Formula, KeyPath, Value

clock = count()
Location = tuple["Store", Any]
SameStore = TypeVar("SameStore", bound="Store")


class Unsupported(Exception):
    """The code does something that is not modelled."""


class Raised(Exception):
    """The code raises."""


class Ended(Exception):
    """Every side has raised or is unsupported, and the demands already say so."""


@dataclass(frozen=True, eq=False)
class Section:
    """An object in config.json, over what serves for the keys that it lacks."""

    path: KeyPath
    below: Value = None


def section_value(section: Value, name: Any) -> Value:
    if f.is_op(section, "if"):
        return f.choice(section.args[0], section_value(section.args[1], name), section_value(section.args[2], name))
    if section is None or not isinstance(name, str) or not name.isidentifier():
        return ABSENT
    return f.key((*section.path, name), section_value(section.below, name))


class Store(f.Rewritable):
    """Named values that code may change.

    The slot SECTION gives all those that were never written, and PAIRS lists those whose names are formulas.
    """

    SECTION, PAIRS = "$section", "$pairs"

    def __init__(self, slots: dict[Any, Value] | None = None) -> None:
        self.slots = slots or {}
        self.born = next(clock)

    @property
    def section(self) -> Value:
        return self.slots.get(self.SECTION)

    @property
    def pairs(self) -> Value:
        return self.slots.get(self.PAIRS, ())

    @property
    def has_pairs(self) -> bool:
        return not f.same(self.pairs, ())

    def get(self, name: Any) -> Value:
        if name in self.slots or name == self.SECTION:
            return self.slots.get(name)
        if name == self.PAIRS:
            return ()
        return section_value(self.section, name)

    def names(self) -> list[Any]:
        return [name for name, value in self.slots.items() if value is not ABSENT and not str(name).startswith("$")]

    def copy(self: SameStore) -> SameStore:
        twin = object.__new__(type(self))
        twin.__dict__ |= self.__dict__ | {"slots": dict(self.slots), "born": next(clock)}
        return twin

    def rewritten(self, rewriting: f.Rewriting) -> "Store":
        if id(self) not in rewriting.done:
            rewriting.done[id(self)] = self
            slots = {name: rewriting(value) for name, value in self.slots.items()}
            if not f.same(tuple(slots.values()), tuple(self.slots.values())):
                rewriting.done[id(self)] = self.copy()
                rewriting.done[id(self)].slots = slots
        result: Store = rewriting.done[id(self)]
        return result


class Table(Store):
    """A dict."""


class Instance(Store):
    def __init__(self, cls: type[Any]) -> None:
        super().__init__()
        self.cls = cls


@dataclass(frozen=True, eq=False)
class Demand:
    """`require` is what transformers insists on, `known` what the trace holds for, and `typed` a key's annotation."""

    kind: str
    condition: Value
    detail: Any = None


@dataclass(frozen=True, eq=False)
class Loop:
    variable: Formula
    rounds: Value


class Trace:
    def __init__(self, sample: dict[str, Any]) -> None:
        self.sample = sample
        self.facts: f.Facts = {}
        self.context: list[Value] = []  # Conditions and loops, outermost first.
        self.demands: list[Demand] = []
        self.names: dict[Formula, str] = {}  # What the code first called each formula.
        self.journal: dict[Location, Any] = {}
        self.journal_start = -1
        self.sections: dict[KeyPath, Table] = {}

    def table_at(self, path: KeyPath) -> Table:
        if path not in self.sections:
            self.sections[path] = Table({Store.SECTION: Section(path)})
            self.sections[path].born = -1
        return self.sections[path]

    # ---- Writing and taking back ----

    def write(self, store: Store, name: Any, value: Value) -> None:
        if store.born < self.journal_start:
            self.journal.setdefault((store, name), [store.slots[name]] if name in store.slots else [])
        store.slots[name] = value
        if isinstance(value, Formula) and isinstance(name, str) and name.isidentifier():
            self.names.setdefault(value, name)

    def aside(self, place: Value, work: Callable[[], Value]) -> tuple[Value, dict[Location, Value]]:
        """Runs `work` under a condition or in a loop. Returns its result and what it wrote, which is taken back."""
        outer = self.journal, self.journal_start, self.facts
        self.journal, self.journal_start, self.facts = {}, next(clock), dict(self.facts)
        self.context.append(place)
        f.assume(f.apply("<", place.variable, place.rounds) if isinstance(place, Loop) else place, True, self.facts)
        try:
            return work(), {(store, name): store.slots[name] for store, name in self.journal}
        finally:
            for (store, name), old in self.journal.items():
                if old:
                    store.slots[name] = old[0]
                else:
                    del store.slots[name]
            self.context.pop()
            self.journal, self.journal_start, self.facts = outer

    # ---- Demands ----

    def demand(self, kind: str, condition: Value, detail: Any = None) -> None:
        whole = condition = f.decide(condition, self.facts)
        for place in reversed(self.context):
            if not isinstance(place, Loop):
                whole = whole if f.holds_anyway(whole, place) else f.either(f.negation(place), whole)
            elif place.variable in f.variables_in(whole):
                whole = f.apply("all", f.each(place.variable, place.rounds, (whole,)))
            elif kind == "require":
                whole = f.either(f.apply("<", place.rounds, 1), whole)
        if whole is not True:
            self.demands.append(Demand(kind, whole, detail))
        if not f.has_unknown(condition):
            f.assume(condition, True, self.facts)

    def expect(self, condition: Value, why: str) -> None:
        """Python raises unless this holds."""
        if f.decide(condition, self.facts) is False:
            raise Unsupported(why)
        if not f.has_unknown(condition):
            self.demand("expect", condition, why)

    def pin(self, value: Value, why: str) -> Value:
        """The value in the sample config, to which the trace is confined from here on."""
        if f.is_plain(value):
            return value
        if not f.is_plain(pinned := f.value_for(self.sample, value)):
            raise Unsupported(why)
        self.demand("known", f.apply("==", value, pinned), why)
        return pinned

    def end(self, error: Exception) -> NoReturn:
        if not isinstance(error, Ended):
            self.demand("require" if isinstance(error, Raised) else "known", False, str(error))
        raise Ended(str(error)) from error

    # ---- Branches ----

    def side(self, condition: Formula, work: Callable[[], Value]) -> tuple[Value, dict[Location, Value]] | Ended:
        def guarded() -> Value:
            try:
                return work()
            except (Raised, Unsupported) as error:
                self.end(error)

        try:
            return self.aside(condition, guarded)
        except Ended as ended:
            return ended

    def branch(self, condition: Value, then: Callable[[], Value], other: Callable[[], Value] = lambda: None) -> Value:
        condition = f.decide(condition, self.facts)
        if not isinstance(condition, Formula):
            return then() if condition else other()
        start = next(clock)
        first, second = self.side(condition, then), self.side(f.negation(condition), other)
        if isinstance(first, Ended) or isinstance(second, Ended):
            survivor = second if isinstance(first, Ended) else first
            if isinstance(survivor, Ended):
                raise Ended(f"{first}; {second}")
            f.assume(condition, survivor is first, self.facts)
            for location, value in survivor[1].items():
                self.write(*location, value)
            return survivor[0]
        merged: dict[tuple[int, int], Store] = {}
        values = {
            (store, name): [side[1].get((store, name), store.get(name)) for side in (first, second)]
            for store, name in first[1] | second[1]
        }
        for location, (a, b) in values.items():
            self.write(*location, self.merge(condition, a, b, start, merged))
        return self.merge(condition, first[0], second[0], start, merged)

    def merge(self, condition: Formula, a: Value, b: Value, start: int, merged: dict[tuple[int, int], Store]) -> Value:
        """A choice, but two dicts or two configs of one class that the sides made become one."""
        alike = type(a) is type(b) in (Table, Instance) and getattr(a, "cls", None) is getattr(b, "cls", None)
        if type(a) is type(b) is tuple and len(a) == len(b):
            return tuple(self.merge(condition, x, y, start, merged) for x, y in zip(a, b))
        if not alike or a is b or min(a.born, b.born) < start:
            return f.choice(condition, a, b)
        if (id(a), id(b)) not in merged:
            store = merged[id(a), id(b)] = a.copy()
            for name in a.slots | b.slots:
                self.write(store, name, self.merge(condition, a.get(name), b.get(name), start, merged))
        return merged[id(a), id(b)]

    def cases(self, value: Value, work: Callable[[Value], Value]) -> Value:
        """Runs `work` on each thing that a choice may be."""
        value = f.narrow(value, self.facts)
        if not f.is_op(value, "if"):
            return work(value)
        condition, then, other = value.args
        return self.branch(condition, lambda: self.cases(then, work), lambda: self.cases(other, work))

    # ---- Loops ----

    def repeat(self, label: Any, rounds: Value, body: Callable[[Formula], Value]) -> Value:
        """Runs the body once for all rounds, and joins the lists that it returns."""
        outer = tuple(place.variable for place in self.context if isinstance(place, Loop))
        variable = f.node("variable", (label, len(outer)))
        carried: dict[Location, Formula] = {}

        def one_round() -> Value:
            for location, before in carried.items():
                self.write(*location, before)
            return body(variable)

        # Each pass finds what the body writes, and the next one takes that to have been written by an earlier round.
        for _ in range(4):
            demanded = len(self.demands)
            try:
                result, written = self.aside(Loop(variable, rounds), one_round)
            except (Raised, Unsupported, Ended):
                del self.demands[demanded:]
                raise
            if written.keys() <= carried.keys():
                break
            del self.demands[demanded:]
            for location in written:
                recurrence = f.Recurrence(str(location[1]), (*outer, variable))
                carried.setdefault(location, f.node("carried", recurrence, *outer, variable))
        else:
            raise Unsupported("a loop that writes ever more")
        for (store, name), before in carried.items():
            self.write(store, name, after_loop(store.get(name), before, written[store, name], variable, rounds))
        return f.each(variable, rounds, result)


def after_loop(initial: Value, before: Formula, after: Value, variable: Formula, rounds: Value) -> Value:
    """Defines `before`, which a round turns into `after`, and returns what the last round leaves."""
    recurrence = before.args[0]
    if after is before:
        recurrence.body = initial
        return initial
    first, *added = f.segments(after) or [None]
    if first is before:
        recurrence.body = f.join(initial, f.each(variable, variable, f.join(*added)))
        return f.join(initial, f.each(variable, rounds, f.join(*added)))
    earlier = f.substitute(after, variable, f.apply("-", variable, 1))
    recurrence.body = earlier if initial is ABSENT else f.choice(f.apply("<", variable, 1), initial, earlier)
    return f.substitute(recurrence.body, variable, rounds)
