"""Laws that every ATen rule obeys, tried on variations of the recorded calls."""

import gzip
import json
import math
import os
import random
import unittest

from harness import CASES, ask_all

SEED = int(os.environ.get("SHAPED_TEST_SEED", "1"))
# One recorded call in this many is tried. 1 tries them all.
SPACING = int(os.environ.get("SHAPED_TEST_SPACING", "6"))

# How many results these give, or of what rank, depends on a size. So `requires` names the sizes for which the answer
# stands, and PyTorch accepts others too.
NARROWED = ("aten.squeeze",)


def recorded_requests():
    for path in sorted(CASES.glob("*ops.jsonl.gz")):
        with gzip.open(path, "rt") as lines:
            yield from [json.loads(line)["request"] for line in lines][SEED % SPACING :: SPACING]


def as_tensor(value):
    """The object form of a tensor, or None for any other value."""
    if isinstance(value, str) and value.endswith("]"):
        dtype, sizes = value[:-1].split("[")
        dtype = {"b8": "bool", "i8": "int8", "u8": "uint8"}.get(dtype, dtype)
        return {"kind": "tensor", "dtype": dtype, "shape": [int(size) for size in sizes.split(",") if size]}
    return value if isinstance(value, dict) and value.get("kind") == "tensor" else None


def change_tensors(value, change, change_other=lambda value: value):
    if tensor := as_tensor(value):
        return change(tensor)
    if isinstance(value, dict):
        return {key: change_tensors(item, change, change_other) for key, item in value.items()}
    if isinstance(value, list):
        return [change_tensors(item, change, change_other) for item in value]
    return change_other(value)


def with_names(request, name_of, integers):
    """The request with names for sizes, and for its `integers` too. Tensors become dense, in their own order."""

    def change_other(value):
        return name_of(value) if integers and type(value) is int and 1 < value < 1000 else value

    def change(tensor):
        shape = [name_of(size) if size > 1 else size for size in tensor["shape"]]
        if "strides" not in tensor:
            return tensor | {"shape": shape}
        order = sorted(range(len(shape)), key=lambda axis: tensor["strides"][axis])
        inner = [[str(shape[other] or 1) for other in order[: order.index(axis)]] for axis in range(len(shape))]
        return tensor | {"shape": shape, "strides": ["*".join(sizes) or 1 for sizes in inner]}

    return change_tensors(request, change, change_other)


def evaluate(text, point):
    text = text.get("name") if isinstance(text, dict) else text
    return eval(text, {"__builtins__": {"min": min, "max": max}}, point) if isinstance(text, str) else text


def at_point(value, point):
    def change(tensor):
        return tensor | {
            key: [evaluate(dim, point) for dim in tensor[key]] for key in ("shape", "strides") if key in tensor
        }

    return change_tensors(value, change, lambda other: point.get(other, other))


def disagreement(general, exact, compare_strides):
    """What a general answer's outputs claim that the exact ones do not bear out, or None."""
    if len(general) != len(exact):
        return "the number of outputs"
    for claimed, found in zip(general, exact):
        if claimed["kind"] != "tensor":
            continue
        claimed = {"shape": [None] * len(found["shape"])} | claimed  # sizes may choose between two ranks
        if claimed.get("dtype") != found.get("dtype") or len(claimed["shape"]) != len(found["shape"]):
            return "a dtype or a rank"
        pairs = zip(claimed["shape"], found["shape"])
        if any(isinstance(size, int) and isinstance(other, int) and size != other for size, other in pairs):
            return "a size"
        if compare_strides and 0 not in found["shape"]:
            strides = zip(found["shape"], claimed.get("strides", ()), found.get("strides", ()))
            if any(size != 1 and isinstance(stride, int) and stride != other for size, stride, other in strides):
                return "a stride"
    return None


def infer_all(requests):
    answers = ask_all(("infer", request) for request in requests)
    assert len(answers) == len(requests), f"no answer to {requests[len(answers)]}"
    return answers


class Names(unittest.TestCase):
    """Inferring with names and then substituting is inferring with sizes."""

    def fault(self, request, general, point, exact):
        if general.get("ok") is None or exact["ok"] is None:
            return None
        met = general["ok"] and all(evaluate(item["condition"], point) for item in general["requires"])
        if met != exact["ok"]:
            return None if exact["ok"] and request["op"].startswith(NARROWED) else "the verdict"
        # Where a name is 1, PyTorch has less to go by in choosing a layout.
        return met and disagreement(at_point(general["outputs"], point), exact["outputs"], 1 not in point.values())

    def check(self, tied, integers=False):
        rng, trials = random.Random(SEED), []
        for request in recorded_requests():
            sizes = {}

            def name_of(size, sizes=sizes):
                name = f"n{size}" if tied else f"n{len(sizes)}"
                if len(sizes) == 6 and name not in sizes or not tied and rng.random() < 0.4:
                    return size
                sizes[name] = size
                return name

            named = with_names(request, name_of, integers)
            if sizes:
                moved = [sizes | {name: rng.randint(1, sizes[name] + 3)} for name in rng.choices([*sizes], k=3)]
                trials.append((named, [sizes, *moved, {name: rng.randint(1, 6) for name in sizes}]))
        generals = infer_all([named for named, _ in trials])
        exacts = iter(infer_all([at_point(named, point) for named, points in trials for point in points]))
        faults = [
            f"{fault} of {json.dumps(named)} at {point}: {json.dumps(general)} against {json.dumps(exact)}"
            for (named, points), general in zip(trials, generals)
            for point, exact in zip(points, exacts)
            if (fault := self.fault(named, general, point, exact))
        ]
        self.assertFalse(faults, "\n".join(faults))
        self.assertLess(
            sum(general.get("ok") is None for general in generals), len(generals) // (8 if integers else 50)
        )
        self.assertGreater(sum(bool(general.get("requires")) for general in generals), len(generals) // 50)

    def test_equal_sizes_share_a_name(self):
        self.check(tied=True)

    def test_each_size_has_its_own_name(self):
        self.check(tied=False)

    def test_integer_arguments_have_names_too(self):
        self.check(tied=True, integers=True)


class Unknowns(unittest.TestCase):
    def test_knowing_less_never_gives_a_no_or_another_result(self):
        rng = random.Random(SEED)

        def forget(tensor):
            match rng.randrange(12):
                case 0 | 1:
                    return {key: value for key, value in tensor.items() if key not in ("shape", "strides")}
                case 2:
                    return {key: value for key, value in tensor.items() if key != "dtype"}
            return tensor | {"shape": [None if size > 1 and rng.random() < 0.5 else size for size in tensor["shape"]]}

        requests = list(recorded_requests())
        vague = [change_tensors(request, forget) for request in requests]
        faults = []
        for request, general, exact in zip(vague, infer_all(vague), infer_all(requests)):
            if exact["ok"] and general["ok"] is not None and not request["op"].startswith(NARROWED):
                fault = disagreement(general["outputs"], exact["outputs"], False) if general["ok"] else "the verdict"
                faults += [f"{fault} of {json.dumps(request)}: {json.dumps(general)}"] if fault else []
        self.assertFalse(faults, "\n".join(faults))


class Oddities(unittest.TestCase):
    INTEGERS = (0, 1, -1, -2, 3, 63, 64, 65, -65, 2**31, 2**32, -(2**31), 2**62, 2**63 - 1, -(2**63), "n", "n-5", "-n")
    SHAPES = ([], [0], [1], [0, 0], [2, 0, 3], [1] * 63, [1] * 64, [2**31] * 2, [2**62], ["n"] * 4, [None] * 3)
    DTYPES = ("bool", "uint8", "int64", "float16", "complex64", "uint16", "float8_e5m2", "int4", "qint8", "string")

    def spoil(self, value, rng):
        if tensor := as_tensor(value):
            rank, bare = len(tensor["shape"]), {key: item for key, item in tensor.items() if key != "strides"}
            sizes = [rng.choice([size, size, 0, 1, None, "n", 2**31]) for size in tensor["shape"]]
            strides = rng.choices([0, 1, 2, 2**62, "n", "m"], k=rank)
            changes = [{"shape": rng.choice(self.SHAPES)}, {"shape": sizes}, {"strides": strides}, {"device": "cuda"}]
            return rng.choice([*(bare | change for change in changes), bare | {"dtype": rng.choice(self.DTYPES)}, 2])
        if isinstance(value, list):
            spoiled = [self.spoil(item, rng) if rng.random() < 0.5 else item for item in value]
            return rng.choice([spoiled, spoiled, spoiled, [], value[1:], value * 2, value * 70, [None, *value]])
        if isinstance(value, bool):
            return not value
        if isinstance(value, float):
            return rng.choice([0.0, -1.0, 1e308, -1e308, 1e-308, math.pi, {"kind": "float"}, "n"])
        if isinstance(value, str):
            return rng.choice(["", value[1:], value * 2, value[::-1], None, rng.choice(self.DTYPES)])
        return rng.choice([*self.INTEGERS, None, {"kind": "int"}])

    def test_every_call_gets_an_answer(self):
        rng, requests = random.Random(SEED), []
        for request in list(recorded_requests()) * 6:
            args, kwargs = list(request["args"]), dict(request.get("kwargs", {}))
            places = [(args, at) for at in range(len(args))] + [(kwargs, key) for key in kwargs]
            for holder, key in rng.sample(places, min(len(places), rng.choice([1, 1, 2, 3]))):
                holder[key] = self.spoil(holder[key], rng)
            requests.append({"op": request["op"], "args": args, "kwargs": kwargs})
        answers = infer_all(requests)
        for request, answer in zip(requests, answers):
            self.assertTrue(answer.get("ok") or answer.get("reason") or answer["status"] in (400, 413), request)
        self.assertGreater(sum(answer.get("ok") is False for answer in answers), len(answers) // 4)
