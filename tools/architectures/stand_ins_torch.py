"""Stand-ins for PyTorch: tensors as their shapes, and modules as their members."""

import functools
from collections.abc import Callable

import containers
import formulas as f
import numpy
import torch
from formulas import ABSENT, Formula, Value
from objects import STAND_INS, WHOLE_STAND_INS, Modelled, Module, Objects, Tensor, stands_for
from stand_ins_python import counting, set_attribute
from torch import nn
from tracing import Table, Unsupported

KEEP_SHAPE = """
    abs bfloat16 bool clamp clone contiguous cos cpu cumsum detach double exp expm1 flip float half int log log1p
    long masked_fill mul neg ones_like pow rand_like randn_like sigmoid sin softmax sqrt to tril triu type type_as
    zeros_like empty_like full_like
""".split()  # noqa: SIM905
LISTS = (nn.ModuleList, nn.Sequential, nn.ParameterList)
DICTS = (nn.ModuleDict, nn.ParameterDict)


def on_tensor(
    run: Objects, value: Value, work: Callable[[Value], Value], role: str = "", saved: Value = False
) -> Value:
    """A tensor whose shape `work` makes from the value's."""

    def one(side: Value) -> Value:
        if side is None:
            return None
        if isinstance(side, Tensor):
            return Tensor(work(side.shape), role, saved)
        why = side.args[1] if f.is_op(side, "unknown") else "a tensor that is not followed"
        return Tensor(f.unknown(why), role, saved)

    return run.cases(value, one)


def sizes_in(run: Objects, args: Value) -> Value:
    """A shape that is given as one list, or as several sizes."""
    if type(args) is not tuple or len(args) != 1:
        return args
    if f.is_op(only := args[0], "if"):
        return f.choice(only.args[0], *(sizes_in(run, (side,)) for side in only.args[1:]))
    if f.kinds(only) == f.ANY:
        return only if type(f.value_for(run.sample, only)) is tuple else args
    return f.choice(f.is_kind("list", only), only, args)


# ---- Making tensors ----


@stands_for(torch.empty, torch.zeros, torch.ones, torch.rand, torch.randn, whole=True)
def sized(run: Objects, args: Value, named: Table) -> Tensor:
    return Tensor(f.otherwise(named.get("size"), sizes_in(run, args)))


def gives_integers(data: Value, dtype: Value) -> Value:
    """Without a dtype, a tensor takes that of its data."""
    only = data[0] if type(data) is tuple and len(data) == 1 else data
    return f.is_kind("int", only) if dtype is None and f.is_op(only, "key") else False


@stands_for(numpy.zeros, numpy.ones)
def blank(run: Objects, size: Value, *rest: Value, **options: Value) -> Tensor:
    return Tensor(sizes_in(run, (size,)))


@stands_for(torch.full)
def filled(run: Objects, size: Value, fill_value: Value, dtype: Value = None, **options: Value) -> Tensor:
    return Tensor(sizes_in(run, (size,)), of_integers=gives_integers(fill_value, dtype))


@stands_for(torch.normal)
def normal(run: Objects, *args: Value, size: Value = None, **options: Value) -> Tensor:
    return Tensor(size if size is not None else args[2] if len(args) > 2 else f.unknown("torch.normal"))


def nested_shape(data: Value) -> Value:
    if isinstance(data, Tensor):
        return data.shape
    if f.is_op(data, "unknown"):
        return data
    if f.kinds(data) - {"none"} != f.LIST:
        return ()
    return (0,) if f.same(data, ()) else f.join((f.length(data),), nested_shape(f.item_at(data, 0)))


@stands_for(torch.tensor, torch.as_tensor, torch.from_numpy, numpy.array)
def from_data(run: Objects, data: Value, dtype: Value = None, **options: Value) -> Value:
    return run.cases(data, lambda side: Tensor(nested_shape(side), of_integers=gives_integers(side, dtype)))


@stands_for(torch.Tensor, torch.FloatTensor, torch.LongTensor, whole=True)
def from_sizes_or_data(run: Objects, args: Value, named: Table) -> Value:
    is_data = len(args) == 1 and not f.kinds(args[0]) & f.INT
    return from_data(run, args[0]) if is_data else Tensor(args or (0,))


@stands_for(torch.arange, numpy.arange)
def arange(run: Objects, *bounds: Value, **options: Value) -> Tensor:
    return Tensor(
        (f.apply("int", f.length(counting(run, *bounds))) if bounds else f.unknown("arange with named bounds"),)
    )


@stands_for(torch.linspace, numpy.linspace)
def linspace(run: Objects, start: Value, end: Value, steps: Value, **options: Value) -> Tensor:
    return Tensor((steps,))


@stands_for(torch.eye)
def eye(run: Objects, rows: Value, columns: Value = None, **options: Value) -> Tensor:
    return Tensor((rows, rows if columns is None else columns))


@stands_for(torch.hann_window, torch.hamming_window)
def window(run: Objects, size: Value, *rest: Value, **options: Value) -> Tensor:
    return Tensor((size,))


@stands_for(nn.Parameter)
def parameter(run: Objects, data: Value = None, requires_grad: Value = True) -> Value:
    if isinstance(data, Tensor):
        run.demand("require", f.negation(f.both(data.of_integers, f.truth(requires_grad))))
    return on_tensor(run, Tensor((0,)) if data is None else data, lambda shape: shape, "parameter", True)


@stands_for(nn.Buffer)
def buffer(run: Objects, data: Value = None, persistent: Value = True) -> Value:
    return on_tensor(run, Tensor((0,)) if data is None else data, lambda shape: shape, "buffer", f.truth(persistent))


# ---- Operations on tensors ----


def like(run: Objects, value: Value, *rest: Value, **options: Value) -> Value:
    return on_tensor(run, value, lambda shape: shape)


for name in KEEP_SHAPE:
    if callable(function := getattr(torch, name, None)):
        STAND_INS[function] = like
for name in dir(nn.init):
    if name.endswith("_") and not name.startswith("_"):
        stands_for(getattr(nn.init, name))(like)


def reshaped(shape: tuple[Value, ...], sizes: tuple[Value, ...]) -> Value:
    others = f.apply("prod", tuple(size for size in sizes if not f.same(size, -1)))
    return tuple(f.apply("//", f.apply("prod", shape), others) if f.same(size, -1) else size for size in sizes)


def expanded(shape: tuple[Value, ...], sizes: tuple[Value, ...]) -> Value:
    return tuple(
        old if f.same(size, -1) else size for old, size in zip((1,) * (len(sizes) - len(shape)) + shape, sizes)
    )


def tiled(shape: tuple[Value, ...], sizes: tuple[Value, ...]) -> Value:
    return tuple(f.apply("*", old, size) for old, size in zip((1,) * (len(sizes) - len(shape)) + shape, sizes))


def unsqueezed(shape: tuple[Value, ...], axes: tuple[int, ...]) -> Value:
    axis = axes[0] % (len(shape) + 1)
    return (*shape[:axis], 1, *shape[axis:])


def permuted(shape: tuple[Value, ...], axes: tuple[int, ...]) -> Value:
    return tuple(shape[axis] for axis in axes)


def summed(shape: tuple[Value, ...], axes: tuple[int, ...]) -> Value:
    return tuple(size for axis, size in enumerate(shape) if axis != axes[0] % len(shape))


SHAPE_METHODS = {"view": reshaped, "reshape": reshaped, "expand": expanded, "repeat": tiled, "unsqueeze": unsqueezed}
SHAPE_METHODS |= {"permute": permuted, "sum": summed}


def shapes_of(tensors: Value) -> list[tuple[Value, ...]]:
    """Empty unless their number and their ranks are known."""
    known = type(tensors) is tuple and all(isinstance(each, Tensor) and type(each.shape) is tuple for each in tensors)
    return [each.shape for each in tensors] if known else []


@stands_for(torch.meshgrid)
def grids(run: Objects, *axes: Value, indexing: str = "ij") -> Value:
    shapes = shapes_of(axes[0] if type(axes[0]) is tuple else axes)
    return (Tensor(f.join(*shapes)),) * len(shapes) if shapes and indexing == "ij" else f.unknown("torch.meshgrid")


@stands_for(torch.stack)
def stacked(run: Objects, tensors: Value, dim: int = 0) -> Value:
    if not (shapes := shapes_of(tensors)):
        return f.unknown("torch.stack")
    axis = dim % (len(shapes[0]) + 1)
    return Tensor((*shapes[0][:axis], len(shapes), *shapes[0][axis:]))


@stands_for(torch.cat)
def concatenated(run: Objects, tensors: Value, dim: int = 0) -> Value:
    if not (shapes := shapes_of(tensors)):
        return f.unknown("torch.cat")
    axis = dim % len(shapes[0])
    return Tensor((*shapes[0][:axis], f.apply("sum", tuple(shape[axis] for shape in shapes)), *shapes[0][axis + 1 :]))


@stands_for(torch.where)
def chosen(run: Objects, condition: Value, a: Value, b: Value) -> Value:
    return Tensor.broadcast(Tensor.broadcast(condition, a), b) if isinstance(condition, Tensor) else f.unknown("where")


@stands_for(torch.flatten)
def flattened(run: Objects, tensor: Value, start_dim: int = 0) -> Value:
    shapes = shapes_of((tensor,))
    return Tensor((*shapes[0][:start_dim], f.apply("prod", shapes[0][start_dim:]))) if shapes else f.unknown("flatten")


@stands_for(Tensor)
def tensor_attribute(run: Objects, tensor: Tensor, name: str) -> Value:
    def method(args: tuple[Value, ...], named: Table) -> Value:
        sizes = sizes_in(run, args)
        if name in KEEP_SHAPE or name.endswith("_"):
            return tensor if name == "requires_grad_" else Tensor(tensor.shape)
        if name == "size":
            return f.item_at(tensor.shape, args[0]) if args else tensor.shape
        if name == "tolist":
            return tensor.rows()
        if name == "split" and type(sizes) is not tuple:
            return f.mapped(sizes, lambda size: Tensor((size,)))
        if name in SHAPE_METHODS and type(tensor.shape) is type(sizes) is tuple and sizes:
            return Tensor(SHAPE_METHODS[name](tensor.shape, sizes))
        return f.unknown(f"the tensor method {name}")

    if name in ("shape", "data"):
        return tensor.shape if name == "shape" else tensor
    if not hasattr(torch.Tensor, name):
        return ABSENT
    return Modelled(method) if callable(getattr(torch.Tensor, name)) else f.unknown(f"a tensor's {name}")


@stands_for(torch.Tensor.__getitem__)
def indexed(run: Objects, tensor: Tensor, at: Value) -> Value:
    parts = at if type(at) is tuple else (at,)
    whole = [isinstance(part, slice) and f.same((part.start, part.stop, part.step), (None,) * 3) for part in parts]
    if type(tensor.shape) is not tuple or not all(keep or part is None for keep, part in zip(whole, parts)):
        return f.unknown("a part of a tensor")
    sizes = iter(tensor.shape)
    return Tensor((*(next(sizes) if keep else 1 for keep in whole), *sizes))


# ---- Modules ----


@stands_for(nn.Module.register_buffer)
def register_buffer(run: Objects, module: Module, name: Value, tensor: Value, persistent: Value = True) -> None:
    set_attribute(run, module, name, None if tensor is None else buffer(run, tensor, persistent))


@stands_for(nn.Module.register_parameter)
def register_parameter(run: Objects, module: Module, name: Value, param: Value) -> None:
    set_attribute(run, module, name, param)


def unchanged(run: Objects, args: Value, named: Table) -> Value:
    return args[0]


for name in dir(nn.Module):
    if "_hook" in name and callable(getattr(nn.Module, name)) or name in ("__init__", "apply", "to", "train", "eval"):
        stands_for(getattr(nn.Module, name), whole=True)(unchanged)
stands_for(nn.Module.float, nn.Module.requires_grad_, nn.RNNBase._init_flat_weights, whole=True)(unchanged)


@stands_for(
    nn.Module.parameters,
    nn.Module.named_parameters,
    nn.Module.modules,
    nn.Module.named_modules,
    nn.Module.get_submodule,
    whole=True,
)
def all_members(run: Objects, args: Value, named: Table) -> Value:
    return f.unknown("the members of a module")


@stands_for(nn.utils.parametrizations.weight_norm)
def weight_norm(run: Objects, module: Value, name: str = "weight", dim: Value = 0) -> Value:
    def one(layer: Module) -> None:
        shape = run.attribute(run.attribute(layer, name), "shape")
        parts, holder = Module(nn.Module), Module(nn.Module)
        norms = f.listed(f.length(shape), lambda at: f.choice(f.apply("==", at, dim), f.item_at(shape, at), 1), shape)
        parts.slots |= {"original0": Tensor(norms, "parameter", True), "original1": Tensor(shape, "parameter", True)}
        holder.slots[name] = parts
        run.write(layer, name, Tensor(shape))
        run.write(layer, "parametrizations", holder)

    run.cases(module, one)
    return module


@stands_for(nn.utils.weight_norm, nn.utils.spectral_norm, nn.utils.parametrizations.spectral_norm, whole=True)
def other_parametrization(run: Objects, args: Value, named: Table) -> Value:
    raise Unsupported("a parametrization")


# ---- Containers of modules ----


def extend(run: Objects, container: Module, modules: Value) -> Module:
    added = f.mapped(containers.as_list(run, modules), lambda module: (None, module))
    run.write(container, Module.MEMBERS, f.join(container.get(Module.MEMBERS), added))
    return container


def members(run: Objects, container: Module) -> Value:
    return f.mapped(container.get(Module.MEMBERS), lambda pair: f.item_at(pair, 1))


def update(run: Objects, container: Module, modules: Value) -> None:
    if isinstance(modules, Table):
        modules = containers.entries(modules, lambda name, module: (name, module))
    run.write(container, Module.MEMBERS, f.join(container.get(Module.MEMBERS), modules))


def start(fill: Callable[[Objects, Module, Value], Value], run: Objects, args: Value, named: Table) -> None:
    for given in (*args[1:], *(named.slots[name] for name in named.names())):
        if given is not None:
            fill(run, args[0], given)


@stands_for(nn.Sequential.__init__, whole=True)
def start_sequential(run: Objects, args: Value, named: Table) -> None:
    first, *rest = f.segments(args)
    modules = f.join(*rest)
    if type(modules) is tuple and len(modules) == 1 and isinstance(modules[0], Table):
        update(run, first[0], modules[0])
    else:
        extend(run, first[0], modules)


def member_named(run: Objects, container: Module, name: Value) -> Value:
    pairs = container.get(Module.MEMBERS)
    if isinstance(pairs, Formula) or isinstance(name, Formula):
        return f.unknown("a module whose name is a formula")
    return run.present(next((module for known, module in pairs if f.same(known, name)), ABSENT), name)


for cls in LISTS:
    stands_for(cls.append)(lambda run, container, module: extend(run, container, (module,)))
    stands_for(cls.extend, cls.__iadd__)(extend)
    stands_for(cls.__iter__)(members)
    stands_for(cls.__getitem__)(lambda run, container, at: containers.item(run, members(run, container), at))
for cls in DICTS:
    stands_for(cls.update)(update)
    stands_for(cls.__setitem__)(lambda run, container, name, module: update(run, container, ((name, module),)))
    stands_for(cls.__getitem__)(member_named)
    WHOLE_STAND_INS[cls.__init__] = functools.partial(start, update)
for cls in LISTS + DICTS:
    stands_for(cls.__len__)(lambda run, container: f.length(container.get(Module.MEMBERS)))
for cls in (nn.ModuleList, nn.ParameterList):
    WHOLE_STAND_INS[cls.__init__] = functools.partial(start, extend)
