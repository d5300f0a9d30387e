"""Runs Python's syntax trees on formulas. Lists are values here: changing one rebinds the name that holds it."""

import ast
import builtins
import inspect
import operator
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import containers
import formulas as f
from formulas import ABSENT, Formula, Value
from objects import Closure, Objects, Super, Tensor, adopt
from tracing import Ended, Raised, Store, Table, Unsupported

ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"}
BITWISE = {ast.BitOr: operator.or_, ast.BitAnd: operator.and_, ast.LShift: operator.lshift, ast.RShift: operator.rshift}
RETURNED, RESULT, BROKEN, CONTINUED = "$returned", "$result", "$broken", "$continued"
DEEPEST_CALL, MOST_WHILE_ROUNDS = 60, 16

Definition = ast.FunctionDef | ast.Lambda


@cache
def definitions_in(file: str) -> dict[int, Definition]:
    found = [each for each in ast.walk(ast.parse(Path(file).read_text())) if isinstance(each, Definition)]
    return {min(part.lineno for part in [each, *getattr(each, "decorator_list", [])]): each for each in found[::-1]}


@cache
def only_logs(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return all(map(only_logs, statement.body + statement.orelse))
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return ast.unparse(statement.value.func).startswith(("logger.", "warnings.", "print"))
    return isinstance(statement, ast.Pass)


class Frame(Store):
    def __init__(self, function: types.FunctionType, parent: "Frame | None" = None) -> None:
        super().__init__({RETURNED: False, BROKEN: False, CONTINUED: False, RESULT: ABSENT})
        self.function, self.parent = function, parent
        self.receiver: Value = parent.receiver if parent else None

    def rewritten(self, rewriting: f.Rewriting) -> "Frame":
        return self


@dataclass
class Place:
    """Something that can be assigned to, with its owner and its key already worked out."""

    get: Callable[[], Value]
    set: Callable[[Value], None]


class Interpreter(Objects):
    depth = 0

    # ---- Functions ----

    def run_function(self, function: types.FunctionType | Closure, args: tuple[Value, ...], named: Table) -> Value:
        if isinstance(function, Closure):
            definition, frame = function.definition, Frame(function.frame.function, function.frame)
        else:
            definition = definitions_in(function.__code__.co_filename)[function.__code__.co_firstlineno]
            frame = Frame(function)
            frame.receiver = args[0] if args else None
        if self.depth > DEEPEST_CALL:
            raise Unsupported("calls that nest too deeply")
        self.depth += 1
        try:
            self.bind(definition.args, args, named, frame)
            if isinstance(definition, ast.Lambda):
                return self.value(definition.body, frame)
            self.block(definition.body, frame)
        finally:
            self.depth -= 1
        return f.otherwise(frame.get(RESULT), None)

    def bind(self, parameters: ast.arguments, args: tuple[Value, ...], named: Table, frame: Frame) -> None:
        positional = parameters.posonlyargs + parameters.args
        defaults = [None] * (len(positional) - len(parameters.defaults)) + parameters.defaults + parameters.kw_defaults
        for place, (parameter, default) in enumerate(zip(positional + parameters.kwonlyargs, defaults)):
            given = args[place] if place < min(len(args), len(positional)) else named.get(parameter.arg)
            named.slots[parameter.arg] = ABSENT
            if default is not None and f.presence(given) is not True:
                given = f.otherwise(given, self.value(default, frame))
            self.write(frame, parameter.arg, self.present(given, parameter.arg))
        if parameters.vararg:
            frame.slots[parameters.vararg.arg] = args[len(positional) :]
        if parameters.kwarg:
            frame.slots[parameters.kwarg.arg] = named

    def variable(self, name: str, frame: Frame) -> Value:
        scope: Frame | None = frame
        while scope:
            if name in scope.slots:
                return self.present(scope.slots[name], name)
            scope = scope.parent
        function = frame.function
        if function.__closure__ and name in function.__code__.co_freevars:
            return adopt(function.__closure__[function.__code__.co_freevars.index(name)].cell_contents)
        return self.present(adopt(function.__globals__.get(name, getattr(builtins, name, ABSENT))), name)

    # ---- Statements ----

    def block(self, statements: Sequence[ast.stmt], frame: Frame) -> None:
        for place, statement in enumerate(statements):
            left = f.decide(f.either(*(frame.slots[flag] for flag in (RETURNED, BROKEN, CONTINUED))), self.facts)
            if left is not False:
                self.branch(f.negation(left), partial(self.block, statements[place:], frame))
                return
            if not only_logs(statement):
                self.statement(statement, frame)

    def statement(self, statement: ast.stmt, frame: Frame) -> None:
        match statement:
            case ast.Expr(value):
                self.value(value, frame)
            case ast.Assign(targets, value):
                result = self.value(value, frame)
                for target in targets:
                    self.assign(target, result, frame)
            case ast.AnnAssign(target, _, value):
                if value:
                    self.assign(target, self.value(value, frame), frame)
            case ast.AugAssign(target, op, value):
                place = self.place(target, frame)
                place.set(self.binary(op, place.get(), self.value(value, frame)))
            case ast.Delete(targets):
                for target in targets:
                    self.assign(target, ABSENT, frame)
            case ast.If(test, body, other):
                self.branch(self.test(test, frame), lambda: self.block(body, frame), lambda: self.block(other, frame))
            case ast.For(orelse=[]):
                self.for_loop(statement, frame)
            case ast.While(orelse=[]):
                self.while_loop(statement, frame, MOST_WHILE_ROUNDS)
                self.write(frame, BROKEN, False)
            case ast.Return(value):
                self.write(frame, RESULT, self.value(value, frame) if value else None)
                self.write(frame, RETURNED, True)
            case ast.Break() | ast.Continue():
                self.write(frame, BROKEN if isinstance(statement, ast.Break) else CONTINUED, True)
            case ast.Raise():
                raise Raised(f"{frame.function.__qualname__} raises")
            case ast.Assert(test):
                self.branch(f.negation(self.test(test, frame)), lambda: self.statement(ast.Raise(), frame))
            case ast.With(_, body):
                self.block(body, frame)
            case ast.Try([ast.Import() | ast.ImportFrom() as first, *_], [handler]) if self.import_fails(first, frame):
                self.block(handler.body, frame)
            case ast.Try(body, _, other, final):
                self.attempt(body + other + final, frame)
            case ast.FunctionDef(name):
                self.write(frame, name, Closure(statement, frame))
            case ast.Import() | ast.ImportFrom():
                self.run_import(statement, frame)
            case _:
                raise Unsupported(f"the statement {type(statement).__name__}")

    def attempt(self, body: list[ast.stmt], frame: Frame) -> None:
        """Handlers are not followed, so what would raise in the body is merely not known."""
        start = len(self.demands)
        try:
            self.block(body, frame)
        except Raised as error:
            raise Unsupported(str(error)) from error
        finally:
            for place, demand in enumerate(self.demands[start:], start):
                if demand.kind == "require":
                    self.demands[place] = type(demand)("known", demand.condition, demand.detail)

    def run_import(self, statement: ast.stmt, frame: Frame) -> None:
        found: dict[str, Any] = {}
        try:
            exec(compile(ast.Module([statement], []), "import", "exec"), frame.function.__globals__, found)
        except ImportError as error:
            raise Unsupported(str(error)) from error
        for name, value in found.items():
            self.write(frame, name, adopt(value))

    def import_fails(self, statement: ast.stmt, frame: Frame) -> bool:
        try:
            self.run_import(statement, frame)
        except Unsupported:
            return True
        return False

    def place(self, target: ast.expr, frame: Frame) -> Place:
        match target:
            case ast.Name(name):
                return Place(lambda: self.variable(name, frame), lambda value: self.write(frame, name, value))
            case ast.Attribute(owner, name):
                held = self.value(owner, frame)
                return Place(lambda: self.attribute(held, name), lambda value: self.set_attribute(held, name, value))
            case ast.Subscript(owner, index):
                outer, at = self.place(owner, frame), self.value(index, frame)

                def set_item(value: Value) -> None:
                    if (changed := containers.with_item(self, outer.get(), at, value)) is not None:
                        outer.set(changed)

                return Place(lambda: containers.item(self, outer.get(), at), set_item)
        held = self.value(target, frame)
        return Place(lambda: held, lambda value: None)

    def assign(self, target: ast.expr, value: Value, frame: Frame) -> None:
        if not isinstance(target, ast.Tuple | ast.List):
            self.place(target, frame).set(value)
            return
        if any(isinstance(each, ast.Starred) for each in target.elts):
            raise Unsupported("a starred target")
        items = containers.as_list(self, value)
        self.expect(f.apply("==", f.length(items), len(target.elts)), "unpacking a list of another length")
        for place, each in enumerate(target.elts):
            self.assign(each, f.item_at(items, place), frame)

    # ---- Loops ----

    def for_each(self, label: ast.AST, items: Value, body: Callable[[Value], Value]) -> Value:
        """Joins the lists that the body returns for each item."""
        items = f.narrow(items, self.facts)
        if type(items) is tuple:
            return f.join(*[body(item) for item in items])
        if f.is_op(items, "if") and (items.has_objects or any(type(side) is tuple for side in items.args[1:])):
            return self.cases(items, lambda side: self.for_each(label, containers.as_list(self, side), body))
        if f.is_op(items, "join") and items.has_objects:
            return f.join(*[self.for_each(label, part, body) for part in items.args])
        try:
            if f.is_op(items, "each") and items.has_objects and not f.same(f.length(items.args[2]), 1):
                variable, rounds, inner = items.args
                return self.repeat(
                    label, rounds, lambda at: self.for_each(label, f.substitute(inner, variable, at), body)
                )
            return self.repeat(label, f.length(items), lambda place: body(f.item_at(items, place)))
        except (Unsupported, Ended, Raised) as error:
            rounds = self.pin(f.length(items), str(error))
        return f.join(*[body(f.item_at(items, place)) for place in range(rounds)])

    def round(self, loop: ast.For | ast.While, frame: Frame) -> Value:
        self.block(loop.body, frame)
        if frame.slots[CONTINUED] is not False:
            self.write(frame, CONTINUED, False)
        return ()

    def for_loop(self, loop: ast.For, frame: Frame) -> None:
        def assigned_round(item: Value) -> Value:
            self.assign(loop.target, item, frame)
            return self.round(loop, frame)

        def body(item: Value) -> Value:
            if f.is_op(frame.slots[CONTINUED], "carried"):
                self.write(frame, CONTINUED, False)
            left = f.either(f.truth(frame.slots[RETURNED]), f.truth(frame.slots[BROKEN]))
            return self.branch(left, lambda: (), lambda: assigned_round(item))

        self.for_each(loop, containers.as_list(self, self.value(loop.iter, frame)), body)
        for flag in (BROKEN, CONTINUED):
            if frame.slots[flag] is not False:
                self.write(frame, flag, False)

    def while_loop(self, loop: ast.While, frame: Frame, rounds_left: int) -> None:
        def go_on() -> None:
            if not rounds_left:
                raise Unsupported("a while loop that goes on")
            self.round(loop, frame)
            self.while_loop(loop, frame, rounds_left - 1)

        left = f.either(frame.slots[RETURNED], frame.slots[BROKEN])
        self.branch(f.negation(left), lambda: self.branch(self.test(loop.test, frame), go_on))

    def comprehend(self, clauses: list[ast.comprehension], frame: Frame, produce: Callable[[Frame], Value]) -> Value:
        if not clauses:
            return produce(frame)

        def body(item: Value) -> Value:
            inner = Frame(frame.function, frame)
            self.assign(clauses[0].target, item, inner)
            kept = self.test(ast.BoolOp(ast.And(), clauses[0].ifs), inner) if clauses[0].ifs else True
            return self.branch(kept, lambda: self.comprehend(clauses[1:], inner, produce), lambda: ())

        return self.for_each(clauses[0], containers.as_list(self, self.value(clauses[0].iter, frame)), body)

    # ---- Expressions ----

    def test(self, expression: ast.expr, frame: Frame) -> Value:
        match expression:
            case ast.BoolOp(op, [first, _, *_]):
                rest, condition = ast.BoolOp(op, expression.values[1:]), self.test(first, frame)
                if isinstance(op, ast.And):
                    return self.branch(condition, lambda: self.test(rest, frame), lambda: False)
                return self.branch(condition, lambda: True, lambda: self.test(rest, frame))
            case ast.BoolOp(_, [only]):
                return self.test(only, frame)
        return containers.truth(self, self.value(expression, frame))

    def values(self, expressions: list[ast.expr], frame: Frame) -> Value:
        return f.join(
            *[
                containers.as_list(self, self.value(each.value, frame))
                if isinstance(each, ast.Starred)
                else (self.value(each, frame),)
                for each in expressions
            ]
        )

    def value(self, expression: ast.expr, frame: Frame) -> Value:
        match expression:
            case ast.Constant(value):
                return value
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return f.narrow(self.place(expression, frame).get(), self.facts)
            case ast.Call():
                return self.call_expression(expression, frame)
            case ast.Set(items):
                return containers.as_set(self.values(items, frame))
            case ast.SetComp(item, clauses):
                return containers.as_set(self.value(ast.ListComp(item, clauses), frame))
            case ast.List(items) | ast.Tuple(items):
                return self.values(items, frame)
            case ast.Dict(keys, values):
                table = Table()
                for key, value in zip(keys, values):
                    if key:
                        containers.with_item(self, table, self.value(key, frame), self.value(value, frame))
                    else:
                        containers.update(self, table, self.value(value, frame))
                return table
            case ast.Slice(start, stop, step):
                return slice(*(self.value(part, frame) if part else None for part in (start, stop, step)))
            case ast.BinOp(left, op, right):
                return self.binary(op, self.value(left, frame), self.value(right, frame))
            case ast.UnaryOp(ast.Not(), operand):
                return f.negation(self.test(operand, frame))
            case ast.UnaryOp(ast.USub(), operand):
                return self.binary(ast.Sub(), 0, self.value(operand, frame))
            case ast.BoolOp(op, [first, *rest]):
                head = self.value(first, frame)
                if not rest:
                    return head
                sides = [lambda: f.narrow(head, self.facts), lambda: self.value(ast.BoolOp(op, rest), frame)]
                return self.branch(containers.truth(self, head), *(sides if isinstance(op, ast.Or) else sides[::-1]))
            case ast.Compare(left, ops, others):
                sides = [self.value(each, frame) for each in (left, *others)]
                return f.both(*map(self.compare, ops, sides, sides[1:]))
            case ast.IfExp(test, a, b):
                return self.branch(self.test(test, frame), lambda: self.value(a, frame), lambda: self.value(b, frame))
            case ast.ListComp(item, clauses) | ast.GeneratorExp(item, clauses):
                return self.comprehend(clauses, frame, lambda inner: (self.value(item, inner),))
            case ast.DictComp(key, value, clauses):
                pair = ast.Tuple([key, value])
                return containers.table_of(self, self.comprehend(clauses, frame, lambda at: (self.value(pair, at),)))
            case ast.JoinedStr(parts):
                return containers.text_of([self.value(part, frame) for part in parts])
            case ast.FormattedValue(value, _, None):
                return self.value(value, frame)
            case ast.NamedExpr(target, value):
                self.assign(target, result := self.value(value, frame), frame)
                return result
            case ast.Lambda():
                return Closure(expression, frame)
        return f.unknown(f"the expression {type(expression).__name__}")

    def call_expression(self, call: ast.Call, frame: Frame) -> Value:
        args, named = self.values(call.args, frame), Table()
        for keyword in call.keywords:
            if keyword.arg:
                named.slots[keyword.arg] = self.value(keyword.value, frame)
            else:
                containers.update(self, named, self.value(keyword.value, frame))
        if isinstance(call.func, ast.Name) and call.func.id == "super":
            return Super(*(args or (self.variable("__class__", frame), frame.receiver)))
        if not isinstance(call.func, ast.Attribute):
            return self.call(self.value(call.func, frame), args, named)
        place = self.place(call.func.value, frame)
        owner, name = place.get(), call.func.attr
        if (
            name in containers.LIST_CHANGES
            and containers.is_list(owner)
            and (name != "pop" or f.kinds(owner) == f.LIST)
        ):
            changed, result = containers.LIST_CHANGES[name](self, owner, *args)
            place.set(changed)
            return result
        return self.call(self.attribute(owner, name), args, named)

    def operand(self, value: Value) -> Value:
        if "none" in f.kinds(value) and (f.kinds(value) != f.ANY or f.is_op(value, "key") or f.is_op(value, "if")):
            self.expect(f.negation(f.is_kind("none", value)), "null in arithmetic")
        return f.narrow(value, self.facts)

    def binary(self, op: ast.operator, a: Value, b: Value) -> Value:
        for value, with_side in ((a, partial(self.binary, op, b=b)), (b, partial(self.binary, op, a))):
            if f.is_op(value, "if") and value.has_objects and "list" not in value.kinds:
                return self.cases(value, with_side)
        if isinstance(a, Tensor) or isinstance(b, Tensor):
            return Tensor.broadcast(a, b)
        if isinstance(op, ast.BitOr) and isinstance(a, Table):
            containers.update(self, merged := a.copy(), b)
            return merged
        if isinstance(op, ast.BitOr) and containers.is_list(a):
            return containers.as_set(f.join(a, b))
        if isinstance(op, ast.BitOr) and (inspect.isclass(a) or isinstance(a, types.UnionType)):
            return a | b
        if type(op) in BITWISE and type(a) is type(b) is int:
            return BITWISE[type(op)](a, b)
        if isinstance(op, ast.LShift):
            return f.apply("*", a, f.apply("**", 2, b))
        if type(op) not in ARITHMETIC:
            return f.unknown(f"the operator {type(op).__name__}")
        a, b = self.operand(a), self.operand(b)
        if isinstance(op, ast.Div | ast.FloorDiv | ast.Mod):
            self.expect(f.negation(f.apply("==", b, 0)), "division by zero")
        if isinstance(op, ast.Pow) and f.is_plain(b) and f.apply("<", b, 0) is True:
            self.expect(f.negation(f.apply("==", a, 0)), "zero to a negative power")
        return f.apply(ARITHMETIC[type(op)], a, b)

    def compare(self, op: ast.cmpop, a: Value, b: Value) -> Value:
        opposites = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In, ast.GtE: ast.Lt, ast.LtE: ast.Gt}
        if isinstance(a, Tensor) or isinstance(b, Tensor):
            return isinstance(op, ast.IsNot) if isinstance(op, ast.Is | ast.IsNot) else Tensor.broadcast(a, b)
        if type(op) in opposites:
            return f.negation(self.compare(opposites[type(op)](), a, b))
        if isinstance(op, ast.In):
            return containers.contains(self, b, a)
        if isinstance(op, ast.Is) and type(b) is bool and isinstance(a, Formula):
            return f.both(f.is_kind("bool", a), f.truth(a) if b else f.negation(f.truth(a)))
        if isinstance(op, ast.Eq) and (isinstance(a, Table) or isinstance(b, Table)):
            table, other = (a, b) if isinstance(a, Table) else (b, a)
            empty = not table.names() and table.section is None
            return f.negation(containers.truth(self, other)) if empty else f.unknown("a comparison of dicts")
        if isinstance(op, ast.Eq | ast.Is):
            return f.apply("==", a, b)
        return f.apply("<", *(self.operand(side) for side in ((a, b) if isinstance(op, ast.Lt) else (b, a))))
