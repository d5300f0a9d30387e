"""Attributes and calls. Code of transformers and of torch.nn is followed; for other functions there are stand-ins."""

import dataclasses
import functools
import inspect
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import containers
import formulas as f
import torch
import transformers
from formulas import ABSENT, Formula, Value
from tracing import Instance, Store, Table, Trace, Unsupported

FOLLOWED = ("transformers.", "torch.nn.modules.", "stand_ins")
PURE: tuple[str, ...] = ("builtins", "math", "re", "inspect", "os", "dataclasses", "packaging", "enum", "typing")
PURE += (
    "posixpath",
    "transformers.utils.import_utils",
    "transformers.integrations.deepspeed",
    "transformers.utils.logging",
)

# By the function or class that each stands for, or by a name that many functions share.
# It is called with the run, then that one's own arguments.
STAND_INS: dict[Any, Callable[..., Value]] = {}
# These get the arguments as one list, of a length that may be a formula, and a Table.
WHOLE_STAND_INS: dict[Any, Callable[["Objects", Value, Table], Value]] = {}
# By the id of a mapping that cannot be read as a dict.
LOOKUPS: dict[int, Callable[["Objects", Value], Value]] = {}


def stands_for(*originals: Any, whole: bool = False) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    def register(function: Callable[..., Value]) -> Callable[..., Value]:
        for original in originals:
            (WHOLE_STAND_INS if whole else STAND_INS)[plain_function(original)] = function
        return function

    return register


def plain_function(callee: Any) -> Any:
    inner = callee if inspect.isclass(callee) else inspect.unwrap(getattr(callee, "__func__", callee))
    return callee if inner is callee else plain_function(inner)


@dataclass(frozen=True, eq=False)
class Bound:
    function: Value
    receiver: Value


@dataclass(frozen=True, eq=False)
class Closure:
    definition: Any
    frame: Any


@dataclass(frozen=True, eq=False)
class Modelled:
    """A function of the arguments and a Table of the named ones."""

    work: Callable[[tuple[Value, ...], Table], Value]


@dataclass(frozen=True, eq=False)
class Super:
    after: type
    receiver: Value


@dataclass(frozen=True, eq=False)
class Tensor(f.Rewritable):
    shape: Value
    role: str = ""  # "parameter", "buffer" or nothing.
    saved: Value = False
    of_integers: Value = False  # When a key of the config makes it so.

    def rewritten(self, rewriting: f.Rewriting) -> "Tensor":
        shape, of_integers = rewriting(self.shape), rewriting(self.of_integers)
        unchanged = f.same((shape, of_integers), (self.shape, self.of_integers))
        return self if unchanged else dataclasses.replace(self, shape=shape, of_integers=of_integers)

    def rows(self) -> Value:
        return f.listed(f.item_at(self.shape, 0), lambda _: f.unknown("an element of a tensor"))

    @staticmethod
    def broadcast(a: Value, b: Value) -> "Tensor":
        shapes = [side.shape for side in (a, b) if isinstance(side, Tensor)]
        if len(shapes) == 1 or f.same(*shapes):
            return Tensor(shapes[0])
        if not all(type(shape) is tuple for shape in shapes):
            return Tensor(f.unknown("a broadcast"))
        first, second = ((1,) * (max(map(len, shapes)) - len(shape)) + shape for shape in shapes)
        return Tensor(tuple(x if f.same(y, 1) else y for x, y in zip(first, second)))


class Module(Instance):
    """Children whose names or number are formulas are in the slot MEMBERS, as pairs; the name None is a position."""

    MEMBERS = "$members"

    def __init__(self, cls: type) -> None:
        super().__init__(cls)
        self.slots |= {self.MEMBERS: (), "training": True}
        self.is_one_of_many = False

    def rewritten(self, rewriting: f.Rewriting) -> "Module":
        """What a loop made is one module for all rounds, so a single round's cannot be changed."""
        if id(self) not in rewriting.done:
            rewriting.done[id(self)] = twin = self.copy()
            twin.is_one_of_many = True
            twin.slots = {name: rewriting(value) for name, value in self.slots.items()}
        result: Module = rewriting.done[id(self)]
        return result


def adopt(value: Any) -> Value:
    """A Python object as a value."""
    if type(value) in (list, tuple, range, torch.Size) or isinstance(value, type({}.keys())):
        return tuple(map(adopt, value))
    if type(value) in (set, frozenset):
        return tuple(sorted(map(adopt, value), key=str))
    if type(value) in (dict, types.MappingProxyType) and id(value) not in LOOKUPS:
        return Table({name: adopt(item) for name, item in value.items()})
    return value


def is_concrete(value: Value) -> bool:
    return not any(isinstance(part, Formula | f.Rewritable | Bound | Closure) for part in f.leaves(value))


def class_attribute(classes: tuple[type, ...], name: str) -> Any:
    return next((vars(cls)[name] for cls in classes if name in vars(cls)), ABSENT)


def is_config(value: Value) -> bool:
    return isinstance(value, Instance) and issubclass(value.cls, transformers.PreTrainedConfig)


class Objects(Trace):
    adopt = staticmethod(adopt)

    def run_function(self, function: types.FunctionType | Closure, args: tuple[Value, ...], named: Table) -> Value:
        raise NotImplementedError

    def operand(self, value: Value) -> Value:
        raise NotImplementedError

    def write(self, store: Store, name: Any, value: Value) -> None:
        if isinstance(store, Module) and store.is_one_of_many and f.has_objects((value, store.slots.get(name))):
            raise Unsupported("a change to one of the modules that a loop made")
        super().write(store, name, value)

    def present(self, value: Value, name: str) -> Value:
        value = f.narrow(value, self.facts)
        if (presence := f.presence(value)) is not True:
            self.expect(presence, f"{name} is not set")
        return f.where_present(value)

    # ---- Attributes ----

    def attribute(self, owner: Value, name: str) -> Value:
        return self.present(self.attribute_if_any(owner, name), name)

    def attribute_if_any(self, owner: Value, name: str) -> Value:
        owner = f.narrow(owner, self.facts)
        if f.is_choice_of_objects(owner):
            return self.cases(owner, lambda side: self.attribute_if_any(side, name))
        if isinstance(owner, Instance):
            return self.instance_attribute(owner, name)
        if isinstance(owner, Super):
            cls: Value = getattr(owner.receiver, "cls", owner.receiver)
            order = cls.__mro__
            return self.bound(class_attribute(order[order.index(owner.after) + 1 :], name), owner.receiver)
        if isinstance(owner, Tensor):
            return STAND_INS[Tensor](self, owner, name)
        if isinstance(owner, Formula | Table | tuple | str) or id(owner) in LOOKUPS:
            return self.data_method(owner, name)
        return adopt(getattr(owner, name, ABSENT))

    def instance_attribute(self, owner: Instance, name: str) -> Value:
        if name in ("__class__", "__dict__"):
            return owner.cls if name == "__class__" else Table(dict(owner.slots))
        if name == "_modules" and isinstance(owner, Module):
            return Table({child: owner.slots[child] for child in owner.names()})
        name = owner.cls.attribute_map.get(name, name) if is_config(owner) else name
        inherited = class_attribute(owner.cls.__mro__, name)
        fixed = name.startswith("_") or name == "model_type" or not f.is_plain(inherited) and inherited is not ABSENT
        if isinstance(inherited, property) or name not in owner.slots and fixed:
            return self.bound(inherited, owner)
        own = f.narrow(owner.get(name), self.facts)
        return own if inherited is ABSENT or f.presence(own) is True else f.otherwise(own, self.bound(inherited, owner))

    def bound(self, found: Any, receiver: Value) -> Value:
        if isinstance(found, property | functools.cached_property):
            return self.call(found.fget if isinstance(found, property) else found.func, (receiver,))
        if isinstance(found, classmethod):
            return Bound(found.__func__, getattr(receiver, "cls", receiver))
        if isinstance(found, staticmethod):
            return found.__func__
        if isinstance(found, types.FunctionType | types.WrapperDescriptorType):
            return Bound(found, receiver)
        return adopt(found)

    def data_method(self, owner: Value, name: str) -> Value:
        def dict_method(args: tuple[Value, ...], named: Table) -> Value:
            if name == "get" and isinstance(owner, Formula) and owner.op == "index" and not owner.has_unknown:
                return f.choice(f.apply("in", args[0], owner), f.item_at(owner, args[0]), (*args, None)[1])
            args = (named,) if name == "update" and not args else args
            return containers.with_table(self, owner, lambda table: containers.DICT_METHODS[name](self, table, *args))

        def other_method(args: tuple[Value, ...], named: Table) -> Value:
            if f.is_plain((owner, args)) and not named.slots and hasattr(owner, name):
                return adopt(getattr(owner, name)(*args))
            if name in containers.STRING_METHODS and len(args) == (name not in ("lower", "strip")):
                return f.apply(name, owner, *args)
            if f.is_choice_of_constants(owner):
                return self.cases(owner, lambda side: self.call(self.attribute(side, name), args, named))
            if name == "format" and isinstance(owner, str) and owner.count("{") == owner.count("{}") == len(args):
                return containers.text_of([word for pair in zip(owner.split("{}"), (*args, "")) for word in pair])
            if name == "count":
                return f.apply("sum", f.listed(f.length(owner), lambda at: counted(at, args[0]), owner, args))
            if name == "index":
                self.expect(f.apply("in", args[0], owner), "an item that the list lacks")
                return f.apply("position", owner, args[0])
            return owner if name in ("copy", "tolist") else f.unknown(f"the method {name}")

        def counted(at: Formula, wanted: Value) -> Value:
            return f.choice(f.apply("==", f.item_at(owner, at), wanted), 1, 0)

        possible = f.kinds(owner)
        if id(owner) in LOOKUPS and name == "get":
            return Modelled(lambda args, named: LOOKUPS[id(owner)](self, args[0]))
        if name in containers.DICT_METHODS and possible & {"dict", "object"}:
            return Modelled(dict_method)
        if hasattr(str, name) or hasattr(list, name) or hasattr(set, name) or name == "tolist":
            return Modelled(other_method)
        return f.unknown(f"the attribute {name}") if f.has_unknown(owner) or f.is_op(owner, "carried") else ABSENT

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        def one(target: Value) -> None:
            if (
                isinstance(target, Formula)
                and any(isinstance(part, Module | Tensor) for part in f.leaves(value))
                and name != "data"
            ):
                raise Unsupported("a change to a module that is not followed")
            if not isinstance(target, Instance):
                return
            spelt = target.cls.attribute_map.get(name, name) if is_config(target) else name
            inherited = class_attribute(target.cls.__mro__, spelt)
            if not isinstance(inherited, property):
                self.write(target, spelt, kept_as_buffer(target.slots.get(spelt), value))
            elif inherited.fset:
                self.call(inherited.fset, (target, value))
            else:
                raise Unsupported(f"{spelt} cannot be set")

        self.cases(owner, one)

    def foreign_item(self, owner: Any, at: Value) -> Value:
        if id(owner) in LOOKUPS:
            return LOOKUPS[id(owner)](self, at)
        if isinstance(owner, Tensor):
            return STAND_INS[torch.Tensor.__getitem__](self, owner, at)
        if isinstance(owner, Mapping) and is_concrete(at):
            return self.present(adopt(owner[at]) if at in owner else ABSENT, str(at))
        if isinstance(owner, Mapping):
            return containers.with_table(self, owner, lambda table: containers.item(self, table, at))
        if owner is None:
            raise Unsupported("an item of null")
        return f.unknown(f"an item of {type(owner).__name__}")

    # ---- Calls ----

    def call_method(self, owner: Value, name: str, *args: Value) -> Value:
        return self.call(self.attribute(owner, name), args)

    def call(self, callee: Value, args: Value = (), named: Table | None = None) -> Value:
        named = named or Table()
        callee = f.narrow(callee, self.facts)
        if f.is_op(callee, "if"):
            return self.cases(callee, lambda side: self.call(side, args, named.copy()))
        if isinstance(callee, Formula | Instance):
            takes_config = any(map(is_config, f.leaves((args, tuple(named.slots.values())))))
            if (
                takes_config
                and isinstance(callee, Formula)
                and not f.is_op(callee, "unknown")
                or f.has_objects(callee)
                and isinstance(callee, Formula)
            ):
                raise Unsupported("a call that may make a module")
            return f.unknown("a call of what is not followed")
        if isinstance(callee, Bound | types.MethodType):
            method = callee if isinstance(callee, Bound) else Bound(callee.__func__, callee.__self__)
            return self.call(method.function, f.join((method.receiver,), args), named)
        function = callee if isinstance(callee, Closure | Modelled) else plain_function(callee)
        if isinstance(function, types.FunctionType) and function.__name__ in STAND_INS:
            function = function.__name__
        if function in WHOLE_STAND_INS:
            return WHOLE_STAND_INS[function](self, args, named)
        if inspect.isclass(function) and function not in STAND_INS and self.is_followed(function):
            return self.construct(function, args, named)
        if type(args) is not tuple:
            args = tuple(f.item_at(args, at) for at in range(self.pin(f.length(args), "a list of arguments")))
        if isinstance(function, Modelled):
            return function.work(args, named)
        if function in STAND_INS:
            return STAND_INS[function](self, *args, **{name: named.slots[name] for name in named.names()})
        if isinstance(function, Closure) or self.is_followed(function):
            return self.follow(function, args, named)
        return self.call_foreign(callee, args, named)

    def is_followed(self, function: Any) -> bool:
        home = getattr(function, "__module__", None) or ""
        if inspect.isclass(function):
            return home.startswith(FOLLOWED) and not issubclass(function, Exception | str)
        return isinstance(function, types.FunctionType) and home.startswith(FOLLOWED) and not home.startswith(PURE)

    def follow(self, function: types.FunctionType | Closure, args: tuple[Value, ...], named: Table) -> Value:
        if isinstance(function, Closure):
            return self.run_function(function, args, named)
        if function.__code__.co_filename.startswith("<"):
            return STAND_INS[dataclass](self, args[0], args[1:], named)
        # These fill tensors in, and change no shape.
        if function.__name__.strip("_") in ("reset_parameters", "init_weights", "reset_running_stats"):
            return None
        return self.run_function(function, args, named)

    def construct(self, cls: type, args: Value, named: Table) -> Instance:
        made = Module(cls) if issubclass(cls, torch.nn.Module) else Instance(cls)
        self.call(self.attribute(made, "__init__"), args, named)
        for validator in getattr(cls, "__class_validators__", []) if is_config(made) else []:
            self.call(validator, (made,))
        return made

    def call_foreign(self, callee: Any, args: tuple[Value, ...], named: Store) -> Value:
        home = getattr(callee, "__module__", None) or type(getattr(callee, "__self__", callee)).__module__
        pure = home in PURE or home.partition(".")[0] in PURE
        if not callable(callee) or inspect.isclass(callee) and issubclass(callee, torch.nn.Module):
            raise Unsupported(f"a call of {callee}")
        if not pure or not is_concrete((args, tuple(named.slots.values()))):
            return f.unknown(f"a call of {getattr(callee, '__name__', 'an object')}")
        try:
            return adopt(callee(*args, **{name: named.slots[name] for name in named.names()}))
        except Exception as error:
            raise Unsupported(f"{callee}: {error}") from error


def kept_as_buffer(old: Value, new: Value) -> Value:
    if isinstance(old, Tensor) and old.role == "buffer" and isinstance(new, Tensor) and not new.role:
        return dataclasses.replace(old, shape=new.shape)
    return new
