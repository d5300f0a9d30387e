"""Record dtypes.jsonl: `dtype`, `promote`, `asarray` and `broadcast` as NumPy, JAX and PyTorch answer them.

Where a framework has two ways to give an answer, both are run. A case on which they differ goes to standard error.
"""

import argparse
import collections
import contextlib
import functools
import itertools
import json
import random
import sys
import types
import warnings
from pathlib import Path

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import torch
from jax._src.dtypes import short_dtype_name
from jax._src.lax.lax import _convert_element_type
from jax._src.numpy.util import promote_dtypes
from torch._prims_common import ELEMENTWISE_TYPE_PROMOTION_KIND, elementwise_dtypes
from torch.utils._dtype_abbrs import dtype_abbrs

NO = {"ok": False}
SCALARS = {"bool": True, "int": 1, "float": 1.0, "complex": 1j}
WIDE_UINTS = ["uint16", "uint32", "uint64"]
EVERYWHERE = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
EVERYWHERE += ["complex64", "complex128"]
MIXED_IN = ["bfloat16", "float8_e4m3fn", "float8_e5m2", "int4", "uint2"]
COMMON = {
    "numpy": [*EVERYWHERE, *WIDE_UINTS],
    "jax": [*EVERYWHERE, *WIDE_UINTS, "bfloat16"],
    "torch": [*EVERYWHERE, "bfloat16", "complex32"],
}
NARROW = [name for name in dir(ml_dtypes) if name.startswith(("float", "int", "uint")) and hasattr(jnp, name)]
TORCH_DTYPES = {name: value for name, value in sorted(vars(torch).items()) if isinstance(value, torch.dtype)}
TORCH_EXOTIC = [name for name in TORCH_DTYPES if name.startswith("float8")] + ["qint8", "quint8"]
SHAPES = [(), (), (1,), (2,), (3, 2)]
Tensor = collections.namedtuple("Tensor", "dtype shape weak", defaults=[False])


def case(group, query, request, *verdicts, **extra):
    """A case, or None unless all the verdicts agree. A verdict of None is a crash."""
    if None in verdicts or any(verdict != verdicts[0] for verdict in verdicts):
        print("left out:", query, json.dumps(request), *verdicts, file=sys.stderr)
        return None
    return {"id": group, "query": query, "request": request, "expect": verdicts[0], **extra}


def name_of(dtype):
    return str(dtype).removeprefix("torch.") if isinstance(dtype, torch.dtype) else np.dtype(dtype).name


def as_object(tensor):
    weak = {"weak": True} if tensor.weak else {}
    return {"kind": "tensor", "dtype": tensor.dtype, "shape": list(tensor.shape), **weak}


def spell(operand):
    if isinstance(operand, str):
        return operand
    if operand.weak:
        return as_object(operand)
    return f"{'b8' if operand.dtype == 'bool' else operand.dtype}[{','.join(map(str, operand.shape))}]"


def build(operand, rules):
    if isinstance(operand, str):
        return SCALARS[operand]
    if rules == "torch":
        return torch.empty(operand.shape, dtype=TORCH_DTYPES[operand.dtype])
    array = np.ones(operand.shape, operand.dtype)
    return _convert_element_type(array, array.dtype, weak_type=True) if operand.weak else array


@contextlib.contextmanager
def configured(options):
    """Set the frameworks up as a request's options say."""
    torch.set_default_dtype(TORCH_DTYPES[options.get("default_dtype", "float32")])
    promotion = "strict" if options.get("strict") else "standard"
    with jax.enable_x64(options.get("x64", False)), jax.numpy_dtype_promotion(promotion):
        yield


def meanings():
    """Spelling -> rules -> the dtypes it stands for there."""
    table = collections.defaultdict(lambda: collections.defaultdict(set))
    codes = [kind + str(size) for kind in "biufc" for size in (1, 2, 4, 8, 16, 32)]
    for text in [*sorted(np.sctypeDict), *"?bBhHiIlLqQefdFD", *(order + c for order in ["", *"<=|"] for c in codes)]:
        with contextlib.suppress(TypeError):
            if np.dtype(text).name in COMMON["jax"] + NARROW:
                table[text]["numpy"].add(np.dtype(text).name)
                table[text]["jax"].add(np.dtype(text).name)
    for name in COMMON["jax"] + NARROW:
        if name not in ("int1", "uint1"):  # jnp.dtype() reads their short names, i1 and u1, as one byte
            table[short_dtype_name(np.dtype(name))]["jax"].add(name)
    for text, dtype in [*TORCH_DTYPES.items(), *((text, dtype) for dtype, text in dtype_abbrs.items())]:
        table[text]["torch"].add(name_of(dtype))
        if text in TORCH_DTYPES:
            table[f"torch.{text}"]["torch"].add(name_of(dtype))
    modules = [("np", np, "numpy"), ("numpy", np, "numpy"), ("jnp", jnp, "jax"), ("jax.numpy", jnp, "jax")]
    for prefix, module, rules in [*modules, ("ml_dtypes", ml_dtypes, "jax")]:
        for text in sorted({*np.sctypeDict, "float_", "complex_"} & vars(module).keys()):
            if (name := name_of(getattr(module, text))) in COMMON["jax"] + NARROW:
                table[f"{prefix}.{text}"][rules].add(name)
    return table


def describe(name, options):
    expect = {"ok": True, "dtype": name}
    if name in COMMON["jax"] + NARROW:
        kinds = {"bool": np.bool_, "int": np.signedinteger, "uint": np.unsignedinteger, "float": np.floating}
        expect["category"] = next((k for k, base in kinds.items() if jnp.issubdtype(np.dtype(name), base)), "complex")
        expect["bits"] = jax.dtypes.itemsize_bits(np.dtype(name))
    elif name in ("complex32", "qint8", "quint8", "qint32"):
        expect["bits"] = 8 * TORCH_DTYPES[name].itemsize
    with configured(options):
        match options.get("rules"):
            case "jax":
                expect["canonical"] = jax.dtypes.canonicalize_dtype(np.dtype(name)).name
            case "numpy":
                expect["canonical"] = np.empty(1, name).dtype.name
            case "torch":
                expect["canonical"] = name_of(torch.empty(1, dtype=TORCH_DTYPES[name]).dtype)
    return expect


def bad_dtype(group, request):
    return case(group, "dtype", request, {"status": 400, "pointer": "/dtype"}, status=400)


def dtype_cases(rng):
    table = meanings()
    modes = [{"rules": "numpy"}, {"rules": "torch"}, {"rules": "jax"}, {"rules": "jax", "x64": True}]
    for text, by_rules in table.items():
        names = set().union(*by_rules.values())
        # f16 and c32 are also NumPy's long doubles, and Tensor.byte() is unsigned where NumPy's byte is signed.
        disputed = text in ("f16", "c32", "byte")
        if len(names) > 1:
            yield bad_dtype("dtype/ambiguous", {"dtype": text})
        elif not disputed:
            yield case("dtype/any", "dtype", {"dtype": text}, describe(min(names), {}))
        for options in modes:
            rules = options["rules"]
            own = by_rules.get(rules, set())
            known = TORCH_DTYPES if rules == "torch" else COMMON[rules] + NARROW
            if not own and len(names) == 1 and not disputed and min(names) in known and rng.random() < 0.15:
                own = names  # another framework's spelling
            elif ("." in text and rng.random() < 0.6) or (text, rules) == ("f16", "jax"):
                continue  # rules cannot change a qualified name, so a sample will do
            if own:
                verdicts = [describe(name, options) for name in sorted(own)]
                yield case(f"dtype/{rules}", "dtype", {"dtype": text, **options}, *verdicts)
    for name in rng.sample(COMMON["jax"] + NARROW, 16):
        options = rng.choice([{}, modes[0], *modes[2:]])
        dtype = np.dtype(types.SimpleNamespace(dtype=np.dtype(name)))
        yield case("dtype/object", "dtype", {"dtype": {"dtype": name}, **options}, describe(dtype.name, options))
    for name in rng.choices(COMMON["jax"] + NARROW, k=50):
        at = rng.randrange(2)
        swapped = name[:at] + name[at + 1] + name[at] + name[at + 2 :]
        text = rng.choice([swapped, f"torch.{swapped}", f"jnp.{swapped}", name + "9", name + "q", ""])
        if text.split(".")[-1] not in table:
            yield bad_dtype("dtype/unknown", {"dtype": text, **rng.choice([{}, *modes])})


def outcome(function, *args):
    """A function's dtype, or (dtype, weak) pair, as an answer."""
    try:
        result = function(*args)
    except (TypeError, ValueError, RuntimeError) as error:
        return None if "INTERNAL ASSERT" in str(error) else NO
    if isinstance(result, tuple):
        return {"ok": True, "dtype": name_of(result[0]), "weak": result[1]}
    return {"ok": True, "dtype": name_of(result)}


def numpy_verdicts(values):
    yield outcome(np.result_type, *values)
    yield outcome(np.result_type, *reversed(values))
    if len(values) == 2:
        yield outcome(lambda: np.multiply(*values).dtype)
        yield outcome(lambda: np.add(*values).dtype)


def jax_verdicts(values):
    def traced():
        result = jax.eval_shape(lambda *xs: promote_dtypes(*xs)[0], *values)
        return result.dtype, result.weak_type

    yield outcome(lambda: jax.dtypes.result_type(*values, return_weak_type_flag=True))
    yield outcome(traced)


def torch_staged(values):
    """torch.result_type takes two operands, so join each category, then the categories from the weakest up."""
    tensors = [value for value in values if torch.is_tensor(value)]
    scalars = [scalar for scalar in SCALARS.values() if type(scalar) in map(type, values)]
    low = scalars[-1] if scalars else None
    for shape in (), (1,):
        if group := [tensor.dtype for tensor in tensors if bool(tensor.dim()) == bool(shape)]:
            high = torch.empty(shape, dtype=functools.reduce(torch.promote_types, group))
            low = torch.empty((), dtype=torch.result_type(high, high if low is None else low))
    return torch.result_type(low, low)


def torch_verdicts(values):
    if len(values) == 2:
        yield outcome(torch.result_type, *values)
    else:
        kind = ELEMENTWISE_TYPE_PROMOTION_KIND.DEFAULT
        yield outcome(lambda: elementwise_dtypes(*values, type_promotion_kind=kind)[1])
        yield outcome(torch_staged, values)
    kernel = {2: torch.mul, 3: torch.addcmul}.get(len(values))
    if kernel and not any(getattr(value, "is_quantized", False) for value in values):
        with contextlib.suppress(RuntimeError, TypeError):  # not every dtype has a kernel
            yield {"ok": True, "dtype": name_of(kernel(*values).dtype)}


def promote(rng, operands, rules, **options):
    operands = rng.sample(operands, len(operands))
    request = {"operands": [spell(operand) for operand in operands], "rules": rules}
    request |= {key: value for key, value in options.items() if value}
    with configured(request):
        judge = {"numpy": numpy_verdicts, "jax": jax_verdicts, "torch": torch_verdicts}[rules]
        return case(f"promote/{rules}", "promote", request, *judge([build(operand, rules) for operand in operands]))


def promote_cases(rng):
    def tensors(names, weak=False):
        return [Tensor(name, rng.choice(SHAPES), weak) for name in names]

    def pairs(operands):
        return itertools.combinations_with_replacement(operands, 2)

    def mix(pool):
        return rng.choices(pool, k=rng.choice([1, 3, 3, 3, 3, 4, 4, 5, 6]))

    for pair in pairs([*tensors(COMMON["numpy"]), *SCALARS]):
        yield promote(rng, pair, "numpy")
    for pair in itertools.product(tensors(MIXED_IN), [*tensors(COMMON["numpy"]), *SCALARS]):
        # There np.result_type and the ufuncs disagree in a new process, though not late in this one.
        if not ("int" in pair[0].dtype and pair[1] in ("float", "complex")):
            yield promote(rng, pair, "numpy")
    for _ in range(400):
        yield promote(rng, mix([*tensors(COMMON["numpy"] + ["int8", "uint8", "float16"]), *SCALARS]), "numpy")

    for x64, strict in itertools.product([False, True], repeat=2):
        weak = ["int64", "float64", "complex128"] if x64 else ["int32", "float32", "complex64"]
        for pair in pairs([*tensors(COMMON["jax"]), *tensors(weak, True), *SCALARS]):
            yield promote(rng, pair, "jax", x64=x64, strict=strict)
        for _ in range(70 if strict else 250):
            weaklings = [*tensors([*weak, rng.choice(["int16", "uint8", "bfloat16", "float32"])], True), *SCALARS]
            strong = tensors(rng.sample(COMMON["jax"], 2 if strict else 12))
            yield promote(rng, mix(strong + weaklings), "jax", x64=x64, strict=strict)
        for _ in range(30 if strict else 120):
            narrow = tensors(rng.sample(NARROW, 2))
            others = rng.sample([*tensors(COMMON["jax"]), *narrow, *SCALARS, *SCALARS], rng.choice([1, 1, 2]))
            yield promote(rng, [narrow[0], *others], "jax", x64=x64, strict=strict)

    def categories(names):
        return [Tensor(name, shape) for name in names for shape in [(), rng.choice(SHAPES[2:])]]

    for pair in pairs([*categories(COMMON["torch"] + WIDE_UINTS), *SCALARS]):
        yield promote(rng, pair, "torch")
    defaults = ["float64", "float16", "bfloat16"]
    for default, scalar in itertools.product(defaults, ["float", "complex"]):
        for other in [*tensors(COMMON["torch"]), *SCALARS]:
            yield promote(rng, [scalar, other], "torch", default_dtype=default)
    for _ in range(150):
        exotic = categories([rng.choice(TORCH_EXOTIC)])
        other = rng.choice([*tensors(COMMON["torch"]), *exotic, *SCALARS])
        yield promote(rng, [rng.choice(exotic), other], "torch")
    for _ in range(600):
        # Low dimensioned dtypes let the weaker categories decide.
        pool = [*categories(COMMON["torch"]), *categories(EVERYWHERE[:4]), *SCALARS, *SCALARS]
        yield promote(rng, mix(pool), "torch", default_dtype=rng.choice([None] * 6 + defaults))


def asarray(group, type_, value, options):
    def verdict(convert):
        try:
            result = convert(value)
        except (TypeError, RuntimeError):
            return NO
        tensor = Tensor(name_of(result.dtype), result.shape, getattr(result, "weak_type", False))
        return {"ok": True, "type": as_object(tensor)}

    # jnp.asarray also takes sequences, which are not ArrayLike; jax.typeof takes what a primitive does.
    converters = {"numpy": [np.asarray], "torch": [torch.as_tensor], "jax": [jax.typeof]}[options["rules"]]
    if options["rules"] == "jax" and isinstance(value, jax.typing.ArrayLike):
        converters.append(lambda value: jax.eval_shape(jnp.asarray, value))
    with configured(options):
        verdicts = [verdict(convert) for convert in converters]
    extra = {"ignore": ["strides", "device", "requires_grad"]} if verdicts[0]["ok"] else {}
    return case(group, "asarray", {"type": type_, **options}, *verdicts, **extra)


def asarray_cases(rng):
    others = {"None": None, "str": "a", "dict[str, float]": {"a": 1.0}}
    sequences = {"list[int]": [1], "list[Array]": [jnp.ones(2)], "tuple[float, float]": (1.0, 2.0), "tuple[()]": ()}
    for options in {"rules": "jax"}, {"rules": "jax", "x64": True}, {"rules": "numpy"}, {"rules": "torch"}:
        rules, size = options["rules"], rng.randrange(100)
        values = SCALARS | {"Literal[True]": True, f"Literal[{size}]": size}
        for type_, value in (values | {"jax": others | sequences, "torch": others, "numpy": {}}[rules]).items():
            yield asarray(f"asarray/{rules}", type_, value, options)
        operands = [
            Tensor(name, tuple(rng.choices(range(6), k=rank)))
            for name in COMMON[rules] + rng.sample(NARROW, 6) * (rules == "jax")
            for rank in (0, rng.randint(1, 4))
        ]
        if rules == "jax":
            operands += [Tensor(name, rng.choice(SHAPES), True) for name in ("int32", "float32", "complex64")]
        for operand in operands:
            yield asarray(f"asarray/{rules}", spell(operand), build(operand, rules), options)


def broadcast_verdict(function, shapes, spell_dim=int):
    try:
        return {"ok": True, "shape": [spell_dim(dim) for dim in function(*shapes)]}
    except (ValueError, RuntimeError):
        return NO


def random_shapes(rng, pool, respell=lambda dim: dim):
    """Suffixes of one shape, with some dimensions set to 1 and, now and then, one replaced."""
    full = rng.choices(pool, k=rng.choice([1, 2, 2, 3, 3, 4, 5, 7]))
    starts = [rng.choice([0, rng.randint(0, len(full))]) for _ in range(rng.choice([1, 2, 2, 2, 3, 3, 4, 5]))]
    shapes = [[1 if rng.random() < 0.3 else respell(dim) for dim in full[start:]] for start in starts]
    for shape in shapes:
        if shape and rng.random() < 0.3:
            shape[rng.randrange(len(shape))] = rng.choice(pool)
    return shapes


def broadcast_cases(rng):
    for _ in range(450):
        shapes = random_shapes(rng, [0, 1, 2, 2, 3, 3, 4, 5, 7, 16, 128])
        functions = np.broadcast_shapes, jnp.broadcast_shapes, torch.broadcast_shapes
        verdicts = [broadcast_verdict(function, [tuple(shape) for shape in shapes]) for function in functions]
        yield case("broadcast/static", "broadcast", {"shapes": shapes}, *verdicts)
    names = ["b", "h", "n"]
    scope = {str(dim): dim for dim in jax.export.symbolic_shape(",".join(names))}
    scope |= {"max": jax.core.max_dim, "min": jax.core.min_dim}
    synonyms = {"2*n": "n+n", "h+n": "n+h", "b*n": "n*b", "2*h+2": "2*(h+1)"}
    texts = [*names, *synonyms, "(h+1)//2", "n%4+1", "max(h,n)", "min(n,8)"]
    value = {text: eval(text, scope) for text in [*texts, *synonyms.values()]}
    text_of = {str(value[text]): text for text in texts}
    for _ in range(300):
        pool = [*texts, *names * 3, 0, 2, 2, 3, 3, 4, 8, 8]
        shapes = random_shapes(rng, pool, lambda dim: rng.choice([dim, synonyms.get(dim, dim)]))
        symbolic = [tuple(value.get(dim, dim) for dim in shape) for shape in shapes]
        verdict = broadcast_verdict(jnp.broadcast_shapes, symbolic, lambda dim: text_of.get(str(dim), dim))
        # JAX also refuses what the contract accepts under `requires`, so keep a no only if the sizes alone clash.
        sizes = [[1 if dim in value else dim for dim in shape] for shape in shapes]
        if sizes != shapes and (verdict["ok"] or broadcast_verdict(np.broadcast_shapes, sizes) == NO):
            points = [{name: rng.randint(low, high) for name in names} for low, high in [(1, 1), (2, 9), (10, 99)]]
            extra = {"points": points} if verdict["ok"] else {}
            yield case("broadcast/named", "broadcast", {"shapes": shapes}, verdict, **extra)


def seed_cases():
    """Dtype-likes, array-likes and instance checks, as JAX's own typing tests exercise them."""
    holder = types.SimpleNamespace(dtype=np.dtype("float32"))
    spellings = {"float32": "float32", "np.float32": np.float32, "jnp.float32": jnp.float32, "<f4": holder.dtype}
    for n, (text, value) in enumerate([*spellings.items(), ({"dtype": "float32"}, holder)], 1):
        yield case(f"seed/dtype_like/out{n}", "dtype", {"dtype": text}, describe(name_of(value), {}))
    values = {"int32[4]": jnp.arange(4), "i32[4]": jax.jit(lambda x: x)(jnp.arange(4)), "int64[4]": np.arange(4)}
    values |= SCALARS | {"bool[]": np.bool_(0), "float32[]": np.float32(0)}
    for n, (type_, value) in enumerate(values.items(), 1):
        yield asarray(f"seed/array_like/out{n}", type_, value, {"rules": "jax"})

    def instance(name, transform, value, super_="Array", classes=jax.Array):
        seen = []
        transform(lambda x: seen.append((isinstance(x, classes), type(x), jax.typeof(x))))(value)
        ok, class_, aval = seen[0]
        sub = "float" if class_ is float else spell(Tensor(aval.dtype.name, aval.shape, aval.weak_type))
        return case(f"seed/{name}", "subtype", {"sub": sub, "super": super_}, {"ok": ok})

    yield instance("is_array/float", lambda f: f, 1.0)
    yield instance("is_array/float_under_jit", jax.jit, 1.0)
    yield instance("is_array/vals_plain_and_under_jit", jax.jit, jnp.arange(5))
    yield instance("is_array/under_vmap", jax.vmap, jnp.arange(5))
    yield instance("is_array/mat", lambda f: f, jnp.zeros((2, 5)))
    yield instance("is_array/mask", lambda f: f, jnp.array([True, False, True, False]))
    yield instance("annotations", lambda f: f, jnp.arange(10), "Array | None", jax.Array | None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rng, seen, counts = random.Random(options.seed), set(), collections.Counter()
    makers = dtype_cases, promote_cases, asarray_cases, broadcast_cases
    with (options.out / "dtypes.jsonl").open("w") as out:
        for item in filter(None, itertools.chain(seed_cases(), *(make(rng) for make in makers))):
            if (key := json.dumps([item["query"], item["request"]], sort_keys=True)) not in seen:
                seen.add(key)
                if not item["id"].startswith("seed/"):
                    counts[item["id"]] += 1
                    item["id"] += f"/{counts[item['id']]}"
                print(json.dumps(item, separators=(",", ":")), file=out)


if __name__ == "__main__":
    main()
