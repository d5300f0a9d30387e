"""Writes an architecture as text. A formula that is long or recurs gets a name, and so do lines that recur."""

import json
import math
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import formulas as f
from formulas import ABSENT, Formula, KeyPath, Recurrence, Value

CONDITIONAL, OR, AND, NOT, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(9)
INFIX = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "//": PRODUCT, "%": PRODUCT, "**": POWER}
COMPARISONS = {"==": ("==", "!="), "<": ("<", ">="), "in": ("in", "not in")}
RESERVED = {"if", "else", "for", "in", "is", "and", "or", "not", "as", "true", "false", "null"}
LONGEST_REPEATED, LONGEST_UNNAMED, FEWEST_SHARED_LINES = 36, 100, 3

Scope = dict[Formula, str]


@dataclass(frozen=True, eq=False)
class Term:
    value: Value
    test: bool = False  # Only its truth matters.
    shape: bool = False


@dataclass(eq=False)
class Line:
    words: list[str | Term]
    body: list[Any] = field(default_factory=list)  # Lines and groups.
    variable: Formula | None = None

    def holds_weights(self) -> bool:
        if self.words[0] in ("if ", "else", "for "):
            return any(each.holds_weights() for each in self.body)
        return self.words[0] == "known " or ":" in self.words or ": " in self.words


@dataclass(eq=False)
class Group:
    """Lines that become a part if they recur."""

    name: str
    lines: list[Any]

    def holds_weights(self) -> bool:
        return any(line.holds_weights() for line in self.lines)


def quoted(text: str) -> str:
    """Backslashes stand for themselves, as patterns are full of them."""
    return f"'{text}'" if '"' in text else f'"{text}"'


def constant_text(value: Value) -> str:
    if isinstance(value, str):
        return quoted(value) if value.isprintable() and not {"'", '"'} <= set(value) else "?"
    if isinstance(value, float) and not math.isfinite(value):
        return "?" if math.isnan(value) else "1e999" if value > 0 else "-1e999"
    return json.dumps(value) if type(value) in f.SCALARS else "?"


def terms_in(lines: list[Any]) -> Iterator[Term]:
    for line in lines:
        if isinstance(line, Line):
            yield from (word for word in line.words if isinstance(word, Term))
        yield from terms_in(line.body if isinstance(line, Line) else line.lines)


def formulas_in(lines: list[Any]) -> Counter[Formula]:
    """How often each formula is used, by the lines and by other formulas."""
    uses: Counter[Formula] = Counter()
    pending = [term.value for term in terms_in(lines)][::-1]
    while pending:
        for formula in f.leaves(pending.pop()):
            if isinstance(formula, Formula):
                uses[formula] += 1
                if uses[formula] == 1:
                    pending.append(f.operands_of(formula))
                    pending += [formula.args[0].body] if formula.op == "carried" else []
    return uses


class Writer:
    def __init__(self, lines: list[Any], hints: dict[Formula, str], lists: dict[str, tuple[Any, ...]]) -> None:
        self.uses, self.hints = formulas_in(lines), hints
        self.lists = {f.identity(items): name for name, items in lists.items()}
        self.defaults: dict[KeyPath, Value] = {}
        for formula, _ in self.uses.most_common():
            if formula.op == "key" and formula.args[1] is not ABSENT and not formula.variables:
                self.defaults.setdefault(formula.args[0], formula.args[1])
        taken = {formula.args[0][0] for formula in self.uses if formula.op in ("key", "has")}
        self.letters = [letter for letter in "ijklmnpqrstuvwxyz" if letter not in taken]
        self.keys: dict[str, list[str]] = defaultdict(list)  # By their default.
        self.definitions: list[str] = []
        self.names: dict[Recurrence | str, str] = {}  # By recurrence or text of a definition.
        self.calls: dict[Formula, tuple[str, list[Formula]] | None] = {}  # A name and its arguments, if it has one.
        self.spelt: Counter[str] = Counter()
        self.declared: set[KeyPath] = set()

    # ---- Formulas ----

    def inner(self, scope: Scope, variable: Formula) -> Scope:
        return scope | {variable: next(letter for letter in self.letters if letter not in scope.values())}

    def text(self, value: Value, scope: Scope, level: int = CONDITIONAL, test: bool = False) -> str:
        if test and f.is_op(value, "bool"):
            value = value.args[0]
        text, own = self.named(value, scope) if isinstance(value, Formula) else self.plain(value, scope)
        return f"({text})" if own < level else text

    def plain(self, value: Value, scope: Scope) -> tuple[str, int]:
        if type(value) is tuple:
            return self.lists.get(f.identity(value)) or self.list_text(value, scope), ATOM
        text = constant_text(value)
        return text, PRODUCT if text.startswith("-") else ATOM

    def list_text(self, items: Value, scope: Scope) -> str:
        parts = [
            self.text(part[0], scope) if type(part) is tuple else f"*{self.text(part, scope, ATOM)}"
            for part in f.segments(items)
        ]
        return f"[{', '.join(parts)}]"

    def new_name(self, hint: str) -> str:
        stem = hint.strip("_$") if re.fullmatch(r"[_$]*[a-zA-Z]\w*", hint, re.ASCII) else "value"
        self.spelt[stem] += 1
        return f"{stem}'{self.spelt[stem] if self.spelt[stem] > 1 else ''}"

    def named(self, formula: Formula, scope: Scope) -> tuple[str, int]:
        if formula.op in ("variable", "unknown") or not formula.variables <= scope.keys():
            return scope.get(formula, "?"), ATOM
        if formula not in self.calls:
            free = [variable for variable in scope if variable in formula.variables]
            own = dict(zip(free, self.letters))
            text, _ = self.spelt_out(formula, own)
            recurs = self.uses[formula] > 1 or formula in self.hints
            self.calls[formula] = None
            if len(text) > (LONGEST_REPEATED if recurs else LONGEST_UNNAMED) and " " in text:
                self.calls[formula] = self.define(self.hints.get(formula, "value"), list(own.values()), text), free
        if (call := self.calls[formula]) is None:
            return self.spelt_out(formula, scope)
        name, free = call
        return (f"{name}({', '.join(scope[variable] for variable in free)})" if free else name), ATOM

    def define(self, hint: str, parameters: list[str], text: str) -> str:
        rest = f"({', '.join(parameters)}) = {text}" if parameters else f" = {text}"
        if rest not in self.names:
            self.names[rest] = self.new_name(hint)
            self.definitions.append(f"let {self.names[rest]}{rest}")
        return self.names[rest]

    def recurrence_name(self, recurrence: Recurrence) -> str:
        if recurrence not in self.names:
            self.names[recurrence] = name = self.new_name(recurrence.name)
            own = dict(zip(recurrence.variables, self.letters))
            self.definitions.append(f"let {name}({', '.join(own.values())}) = {self.text(recurrence.body, own)}")
        return self.names[recurrence]

    def key_text(self, path: KeyPath, default: Value, scope: Scope) -> str:
        name = ".".join(path)
        if name in RESERVED or not name.isascii():
            return "?"
        if default is not ABSENT and not f.same(default, self.defaults.get(path, ABSENT)):
            return f"get({name}, {self.text(default, scope)})"
        if default is not ABSENT and path not in self.declared:
            self.declared.add(path)
            self.keys[self.text(default, {})].append(name)
        return name

    def comparison(self, formula: Formula, scope: Scope, negated: bool) -> str:
        if formula.op == "is":
            kind = formula.args[0].replace("none", "null")
            return f"{self.text(formula.args[1], scope, SUM)} is {'not ' if negated else ''}{kind}"
        a, b = (self.text(side, scope, SUM) for side in formula.args)
        if formula.op == "<" and f.is_plain(formula.args[0]):
            return f"{b} {'<=' if negated else '>'} {a}"
        return f"{a} {COMPARISONS[formula.op][negated]} {b}"

    def comprehension(self, formula: Formula, scope: Scope) -> str:
        variable, rounds, items = formula.args
        inner, condition = self.inner(scope, variable), ""
        if f.is_op(items, "if") and any(f.same(side, ()) for side in items.args[1:]):
            test, items = (
                (items.args[0], items.args[1])
                if f.same(items.args[2], ())
                else (f.negation(items.args[0]), items.args[2])
            )
            condition = f" if {self.text(test, inner, OR, test=True)}"
        single = type(items) is tuple and len(items) == 1
        item = self.text(items[0], inner) if single else f"*{self.text(items, inner, ATOM)}"
        return f"[{item} for {inner[variable]} in range({self.text(rounds, scope)}){condition}]"

    def spelt_out(self, formula: Formula, scope: Scope) -> tuple[str, int]:
        op, args = formula.op, formula.args
        if op in INFIX:
            level, space = INFIX[op], " " if INFIX[op] == SUM else ""
            left, right = self.text(args[0], scope, level + (op == "**")), self.text(args[1], scope, level + 1)
            return f"{left}{space}{op}{space}{right}", level
        if op in COMPARISONS or op == "is":
            return self.comparison(formula, scope, False), COMPARISON
        if op == "not" and (args[0].op in COMPARISONS or args[0].op == "is"):
            return self.comparison(args[0], scope, True), COMPARISON
        match op:
            case "key":
                return self.key_text(args[0], args[1], scope), ATOM
            case "has":
                return f"has({'.'.join(args[0])})", ATOM
            case "if":
                test = self.text(args[0], scope, OR, test=True)
                return f"{self.text(args[1], scope, OR)} if {test} else {self.text(args[2], scope)}", CONDITIONAL
            case "and" | "or":
                level = AND if op == "and" else OR
                return f" {op} ".join(self.text(arg, scope, level + 1, test=True) for arg in args), level
            case "not":
                return f"not {self.text(args[0], scope, NOT, test=True)}", NOT
            case "join":
                return self.list_text(formula, scope), ATOM
            case "each":
                return self.comprehension(formula, scope), ATOM
            case "index":
                return f"{self.text(args[0], scope, ATOM)}[{self.text(args[1], scope)}]", ATOM
            case "slice":
                start, stop = ("" if end is None else self.text(end, scope) for end in args[1:])
                return f"{self.text(args[0], scope, ATOM)}[{start}:{stop}]", ATOM
            case "call":
                op, args = args[0], args[1:]
            case "carried":
                op, args = self.recurrence_name(args[0]), args[1:]
            case "min" | "max" if type(args[0]) is tuple and len(args[0]) > 1:
                args = args[0]
        return f"{op}({', '.join(self.text(arg, scope) for arg in args)})", ATOM

    # ---- Lines ----

    def word(self, word: str | Term, scope: Scope) -> str:
        if isinstance(word, str):
            return word
        return self.list_text(word.value, scope) if word.shape else self.text(word.value, scope, test=word.test)

    def rendered(self, lines: list[Any], scope: Scope) -> tuple[Any, ...]:
        """Each line as its text and its body, and each group as its name after None and its lines."""
        made: list[tuple[str | tuple[None, str], tuple[Any, ...]]] = []
        for line in lines:
            if isinstance(line, Group):
                made.append(((None, line.name), self.rendered(line.lines, scope)))
            else:
                inner = self.inner(scope, line.variable) if line.variable is not None else scope
                made.append(("".join(self.word(word, inner) for word in line.words), self.rendered(line.body, inner)))
        return tuple(made)


class Parts:
    """Lays rendered lines out, with the groups that recur written once."""

    def __init__(self, lines: tuple[Any, ...]) -> None:
        self.uses: Counter[tuple[Any, ...]] = Counter()
        self.names: dict[tuple[Any, ...], str] = {}
        self.spelt: Counter[str] = Counter()
        self.text: list[str] = []
        self.count(lines)

    def count(self, lines: tuple[Any, ...]) -> None:
        for head, body in lines:
            self.uses[body] += isinstance(head, tuple)
            if not isinstance(head, tuple) or self.uses[body] == 1:
                self.count(body)

    def group(self, stem: str, body: tuple[Any, ...]) -> list[str]:
        if body not in self.names:
            lines = self.laid_out(body)
            if self.uses[body] < 2 or len(lines) < FEWEST_SHARED_LINES:
                return lines
            stem = stem.strip("_")
            self.spelt[stem] += 1
            self.names[body] = f"{stem}{f'_{self.spelt[stem]}' if self.spelt[stem] > 1 else ''}"
            self.text += ["", f"part {self.names[body]}", *indented(lines)]
        return [f"use {self.names[body]}"]

    def laid_out(self, lines: tuple[Any, ...]) -> list[str]:
        made = []
        for head, body in lines:
            if isinstance(head, tuple):
                made += self.group(head[1], body)
                continue
            inner = self.laid_out(body)
            if head.endswith(":") and len(inner) == 1 and inner[0].startswith("use "):
                made.append(f"{head} {inner[0]}")
            elif head.endswith(":") and len(inner) == 1 and re.match(r"[\w.{}]+:", inner[0]):
                made.append(f"{head[:-1]}.{inner[0]}")
            else:
                made += [*([""] if head.startswith("class ") else []), head, *indented(inner)]
        return made


def rows_of(words: list[str]) -> list[str]:
    return textwrap.wrap(" ".join(words), 96, break_long_words=False)


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def architecture_text(
    model_type: str,
    common: list[Any],
    classes: list[Line],
    hints: dict[Formula, str],
    lists: dict[str, tuple[Any, ...]],
) -> str:
    writer = Writer(common + classes, hints, lists)
    top, rest = writer.rendered(common, {}), writer.rendered(classes, {})
    parts = Parts(top + rest)
    head, tail = parts.laid_out(top), parts.laid_out(rest)
    keys = [f"key {row} = {default}" for default, names in writer.keys.items() for row in rows_of(sorted(names))]
    return "\n".join([f"type {model_type}", *sorted(keys), *writer.definitions, *head, *parts.text, *tail, ""])
