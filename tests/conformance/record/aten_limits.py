"""Record `infer` cases for what eager PyTorch's CPU kernels take: which dtypes, and how large a number.

Each ATen overload that shaped lists gets a few valid calls. They are run again in every dtype, and with numbers on both
sides of each dtype's limits. A case expects only the verdict. `--all` keeps every call, and not a sample.
"""

import argparse
import collections
import contextlib
import copy
import gc
import gzip
import itertools
import json
import math
import multiprocessing
import random
import re
import subprocess
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

import aten_ops
import aten_wire as wire
from aten_ops import named, tensors

INTEGERS = [127, 128, -128, -129, 255, 256, -255, -256, 32768, 65504, 65505, 2**31 - 1, 2**31, -(2**31) - 1]
FLOATS = [-0.5, -1.0, 127.5, 255.5, 65504.0, 65505.0, -1e9, 3.4e38, -1e39, 1e19]
NOT_FINITE = ["inf", "-inf", "nan"]  # a request cannot give these for a tensor
RARE = ["uint16", "uint32", "uint64", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "complex32"]
MISSING_KERNEL = re.compile(
    r"not implemented for|[Uu]nsupported dtype|(not|n't) support|Low precision|(from|- 1) is out of bounds"
)
# These read out of bounds, or divide by zero, on sizes that they do not check.
FRAGILE = re.compile(r"lstm|gru|rnn|backward|flash|_weight_norm|_trilinear|bincount|fused_moving")
OTHER_LIMIT = re.compile(
    r"without overflow|is out of bounds for [^d]|must be (in range|finite)|to-from|dynamic_casting|ZeroDivision"
)
# These take the rare dtypes.
FILLS = ("fill", "full", "full_like", "new_full", "scalar_tensor", "constant_pad_nd")
# On some paths these happen to run in other dtypes, or resize their target, but shaped refuses them.
FLOATS_ONLY = r"lstm|gru|rnn|_aa$|affine_grid|pairwise_distance"
UNSETTLED = r"addbmm_|fused_moving|linalg_norm"

CALLS = {}  # by operator; child processes inherit it

# Calls that PyTorch's tests do not make, or not in the form that picks each kernel.
STATE, WEIGHTS = "f32[1,2,4]", ["f32[{0},3]", "f32[{0},4]"]
LAYER = [False, 1, 0.0, False, False, False]
EXTRA = {
    "_upsample_bicubic2d_aa.default": [["f32[1,2,4,4]", [3, 3], False]],
    "_upsample_bicubic2d_aa.vec": [["f32[1,2,4,4]", [3, 3], False, None], ["f32[1,2,4,4]", [4, 4], False, None]],
    "_upsample_bilinear2d_aa.default": [["f32[1,2,4,4]", size, False] for size in ([3, 3], [4, 4], [4, 6], [6, 4])],
    "_upsample_bilinear2d_aa.vec": [["f32[1,2,4,4]", None, False, [scale, scale]] for scale in (0.5, 1.0, 1.1)],
    "_weight_norm.default": [["f32[3,4]", "f32[3,1]", 0], ["f32[3,4]", "f32[1,4]", 1], ["f32[2,3,4]", "f32[1,3,1]", 1]],
    "_convolution.default": [
        ["f32[1,2,8]", "f32[2,2,3]", None, [1], [0], [dilation], transposed, [0], 1, False, False, True, True]
        for dilation in (1, 2)
        for transposed in (False, True)
    ],
    "affine_grid_generator.default": [["f32[1,2,3]", [1, 1, 4, 4], False], ["f32[1,3,4]", [1, 1, 2, 2, 2], True]],
    "clip.Tensor": [["f32[2]", "f32[2]", high] for high in (None, "f32[2]")],
    "gru_cell.default": [["f32[2,3]", "f32[2,4]", *(weight.format(12) for weight in WEIGHTS)]],
    "lstm_cell.default": [["f32[2,3]", ["f32[2,4]"] * 2, *(weight.format(16) for weight in WEIGHTS)]],
    "linspace.default": [[0, 1, steps] for steps in (0, 1, 5)],
    "logspace.default": [[0, 1, steps] for steps in (0, 1, 5)],
    "pad.default": [["f32[2,3]", amounts, "constant", 1.0] for amounts in ([1, 1], [0, -1], [1, -3])],
    "constant_pad_nd.default": [["f32[1]", amounts, 1] for amounts in ([1, 1], [0, 0], [1, -1])],
    "randint.default": [[high, [2]] for high in (2, 3, 128, 129, 256, 257, 65505, 65506, 2**31, 2**31 + 1)],
    "randint.low": [[low, 1, [2]] for low in (-1, -128, -129, -65504, -65505)],
    "tril_indices.default": [[3, 4, offset] for offset in (-5, 0)],
    "triu_indices.default": [[3, 4, offset] for offset in (5, 0)],
    "randperm.default": [[length] for length in (128, 129, 256, 257, 258, 2049, 2050)],
    "cdist.default": [
        [f"f32[{rows},3]", "f32[2,3]", p, mode] for rows in (25, 26) for p in (1.0, 2.0) for mode in (None, 0, 1, 2)
    ],
    "_cdist_forward.default": [
        ["f32[2,2,3]", f"f32[{rows},3]", p, mode] for rows in (25, 26) for p in (1.0, 2.0) for mode in (None, 1, 2)
    ],
    "adaptive_avg_pool3d.default": [["f32[1,2,4,4,4]", [size] * 3] for size in (1, 2)],
    "adaptive_avg_pool2d.default": [["f32[1,2,4,4]", [size] * 2] for size in (1, 2)],
    "lstm.input": [["f32[5,2,3]", [STATE, STATE], [weight.format(16) for weight in WEIGHTS], *LAYER]],
    "gru.input": [["f32[5,2,3]", STATE, [weight.format(12) for weight in WEIGHTS], *LAYER]],
    "rnn_tanh.input": [["f32[5,2,3]", STATE, [weight.format(4) for weight in WEIGHTS], *LAYER]],
    "rnn_relu.input": [["f32[5,2,3]", STATE, [weight.format(4) for weight in WEIGHTS], *LAYER]],
    "rrelu.default": [["f32[2,3]", 0.1, 0.3, training] for training in (False, True)],
    "linalg_inv.default": [["f32[1,1]"]],
}


def spelled_out(value):
    """The reverse of `wire.shorten`."""
    if isinstance(value, str) and (match := re.fullmatch(r"(\w+)\[([\d,]*)\]", value)) and match[1] in wire.LONG:
        return wire.tensor_type(wire.LONG[match[1]], json.loads(f"[{match[2]}]"))
    if isinstance(value, dict):
        return {key: spelled_out(item) for key, item in value.items()}
    return [spelled_out(item) for item in value] if isinstance(value, list) else value


def guessed(op):
    """Calls made from the schema alone, which suit most pointwise operators."""
    for dtype in ("float32", "int64"):
        plain = {"Tensor": wire.tensor_type(dtype, [2, 2]), "number": 1, "int": 1, "float": 0.5, "bool": False}
        formals = [formal for formal in wire.resolve(op)._schema.arguments if not formal.has_default_value()]
        values = [(formal, copy.deepcopy(plain.get(str(formal.real_type)))) for formal in formals]
        args = [value for formal, value in values if not formal.kwarg_only]
        yield {"op": op, "args": args, "kwargs": {formal.name: value for formal, value in values if formal.kwarg_only}}


def valid_calls(op, calls, rng):
    own, borrowed = aten_ops.sources(op, calls, rng)
    small = [call for call in own or borrowed if all(0 < math.prod(type_["shape"]) < 3000 for type_ in tensors(call))]
    plain = [call for call in small if not re.search(r'"kind":"(float|complex)"', wire.dumps(call))]
    seen, found = collections.Counter(), []
    extra = [{"op": op, "args": spelled_out(args)} for args in EXTRA.get(op.removeprefix("aten."), [])]
    for call in aten_ops.diverse(aten_ops.some(rng, plain, 60) or ([] if extra else guessed(op)), seen):
        if len(found) < 16 and not aten_ops.fails(call):
            found.append(json.loads(wire.dumps(call)))
            seen.update(aten_ops.traits(call))
    return extra + (found or [call for call in guessed(op) if not extra and not aten_ops.fails(call)])


def with_argument(call, name, value):
    call, formals = copy.deepcopy(call), [formal.name for formal in wire.resolve(call["op"])._schema.arguments]
    if formals.index(name) < len(call["args"]):
        call["args"][formals.index(name)] = value
    else:
        call.setdefault("kwargs", {})[name] = value
    return call


def in_dtype(call, dtype):
    """The call with another dtype for its first tensor, and for those like it that hold no indices and no mask."""
    call = copy.deepcopy(call)
    data = {key: item for key, item in named(call).items() if not re.search("^(ind|mask|cond|offsets|repeats)", key)}
    operands = [leaf for leaf in wire.flatten([*data.values()]) if wire.is_tensor(leaf)]
    for type_ in [type_ for type_ in operands if type_["dtype"] == operands[0]["dtype"]]:
        type_["dtype"] = dtype
    takes_dtype = any(formal.name == "dtype" for formal in wire.resolve(call["op"])._schema.arguments)
    return with_argument(call, "dtype", dtype) if takes_dtype and (not operands or data.get("dtype")) else call


def shrunk(call, size):
    """The call with this size in place of every other."""
    call = copy.deepcopy(call)
    for type_ in tensors(call):
        type_["shape"] = [size] * len(type_["shape"])
        type_.pop("strides", None)
    sizes = named(call).get("size")
    return with_argument(call, "size", [size] * len(sizes)) if isinstance(sizes, list) else call


def without_batch(call):
    """The call with size 0 at the first axis of its first tensor."""
    call = copy.deepcopy(call)
    for type_ in tensors(call)[:1]:
        type_["shape"][:1] = [0]
        type_.pop("strides", None)
    return call


def number_parameters(op):
    formals = wire.resolve(op)._schema.arguments
    floats = op.split(".")[1].removesuffix("_") in ("pad", "nan_to_num", "uniform")  # these store a `float`
    return [
        formal.name
        for formal in formals
        if "number" in str(formal.real_type) or formal.name == "other" or (floats and "float" in str(formal.real_type))
    ]


def error_of(call):
    """Empty if it runs with some filling of its tensors."""
    errors = []
    for fill in wire.FILLS:
        result = aten_ops.run(call, fill)
        if not isinstance(result, Exception):
            return ""
        errors.append(result)
    return next((str(error) for error in errors if MISSING_KERNEL.search(str(error))), str(errors[0])).split("\n")[0]


def trials(op, calls, rng):
    """Each is a topic, a call, and its error. A call with a large number must run with a small one."""
    valid = valid_calls(op, calls, rng)
    small = [shrunk(call, size) for call in valid[:2] for size in (1, 0)] + [without_batch(call) for call in valid[:2]]
    small = [call for call in small if not FRAGILE.search(op) and not error_of(call)]
    for call, dtype in itertools.product(valid + small, [*wire.SHORT, "complex32"]):
        yield "dtype", (typed := in_dtype(call, dtype)), error_of(typed)
    if op.startswith("aten.arange"):  # its numbers decide how much memory it takes
        return
    schema = str(wire.resolve(op)._schema)
    for name, call, dtype in itertools.product(number_parameters(op), valid[:4] + small, [*wire.SHORT, *RARE]):
        typed = in_dtype(call, dtype)
        if not error_of(with_argument(typed, name, 1)):
            for number in INTEGERS + FLOATS + (NOT_FINITE if f"Tensor {name}" not in schema else []):
                yield name, (changed := with_argument(typed, name, number)), error_of(changed)


def is_settled(call, error):
    """Whether shaped promises this answer. See "Where the answers differ from a run" in adding-operators.md."""
    name, types = call["op"].split(".")[1].removesuffix("_"), tensors(call)
    dtypes = {type_["dtype"] for type_ in types} | {named(call).get("dtype")} - {None}
    if "complex32" in dtypes or (dtypes & {*RARE} and name not in FILLS) or re.search(UNSETTLED, call["op"]):
        return False
    if "bool" in dtypes and name == "tensordot" or (name == "logspace" and named(call)["steps"] == 1):
        return False
    if error:
        return bool(MISSING_KERNEL.search(error) or OTHER_LIMIT.search(error))
    empty = any(0 in type_["shape"] for type_ in types) or 0 in wire.flatten(named(call).get("size"))
    if all("float" in dtype for dtype in dtypes):
        return not (empty and FRAGILE.search(name))
    return not empty and not re.search(FLOATS_ONLY, name)


def record(op, seed, everything):
    rng, groups = random.Random(seed), collections.defaultdict(dict)
    for topic, call, error in trials(op, CALLS, rng):
        if everything or is_settled(call, error):
            case = {"query": "infer", "request": wire.shorten(call), "expect": {"ok": not error}}
            groups[topic, bool(error)][wire.dumps(case)] = case | ({"why": error[:100]} if error else {})
    cases = []
    for (topic, refused), group in groups.items():
        kept = len(group) if everything else 10 if refused or (topic, True) in groups else 3
        label = f"infer/{op.removeprefix('aten.')}/{topic}/{'no' if refused else 'yes'}"
        cases += [{"id": f"{label}-{at}"} | case for at, case in enumerate(aten_ops.some(rng, group.values(), kept))]
    return cases


def record_apart(op, seed, everything):
    """In a child process, since some kernels crash on what they do not check."""
    for attempt in range(4):
        with (
            contextlib.suppress(BrokenProcessPool),
            ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool,
        ):
            return pool.submit(record, op, f"{seed}/{op}/{attempt}", everything).result()
    print(f"{op} crashed on every attempt")
    return []


def listed_operators(binary):
    listing = json.loads(subprocess.run([binary, "ops", "--json"], capture_output=True, check=True).stdout)
    for item in listing["torch"]:
        if item["name"].startswith("aten.") and "detail" in item and "Tensor(a!) out)" not in item["detail"]:
            with contextlib.suppress(AttributeError):  # it is from a later release
                yield str(wire.resolve(item["name"]))


def add_recorded_calls():
    """For the operators that PyTorch's tests do not call."""
    called = set(CALLS)
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*ops*.jsonl.gz")):
        for case in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
            call = case["request"]
            if case["expect"]["ok"] and call["op"].startswith("aten.") and call["op"] not in called:
                with contextlib.suppress(AttributeError):
                    if all(isinstance(size, int) for type_ in tensors(spelled_out(call)) for size in type_["shape"]):
                        CALLS.setdefault(str(wire.resolve(call["op"])), []).append(spelled_out(call))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--binary", default="build/shaped", help="the shaped whose operators are recorded")
    parser.add_argument("--only", default="", help="record the operators whose name matches this pattern")
    parser.add_argument("--all", action="store_true", help="keep every call, whatever it fails for")
    options = parser.parse_args()
    wire.prepare_torch()
    CALLS.update(aten_ops.capture(options.seed))
    add_recorded_calls()
    gc.freeze()
    names = [op for op in listed_operators(options.binary) if re.search(options.only, op)]
    cases = (case for op in names for case in record_apart(op, options.seed, options.all))
    wire.write_cases(options.out / "kernel_limits.jsonl", cases)


if __name__ == "__main__":
    main()
