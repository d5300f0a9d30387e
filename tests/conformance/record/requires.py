"""Record where graphs with named dimensions really run, to hold `requires` against.

Each line has a `graph` request and a grid of sizes, each with the output shapes of eager execution, or null where it
fails. The grids reach both sides of every condition.
"""

import argparse
import itertools
import warnings
from pathlib import Path

import aten_wire as wire
import torch
from aten_graphs import MODELS, Translation, execute, export


def chain(inputs, *calls):
    """A request from (output, operator, arguments...) rows. A string that names a value refers to it."""
    names = {*inputs, *(call[0] for call in calls)}

    def encode(value):
        if isinstance(value, list):
            return [encode(item) for item in value]
        return {"ref": value} if isinstance(value, str) and value in names else value

    nodes = [
        {"op": op if op.startswith("operator.") else f"aten.{op}", "args": encode(args), "outputs": [name]}
        for name, op, *args in calls
    ]
    return {"inputs": inputs, "nodes": nodes, "outputs": [calls[-1][0]]}


SMALL = range(1, 14)
GRAPHS = {
    "product": (chain({"a": "f32[2,n]", "b": "f32[m,3]"}, ("y", "mm.default", "a", "b")), {"n": SMALL, "m": SMALL}),
    "broadcast": (
        chain(
            {"a": "f32[n]", "b": "f32[m]", "c": "f32[4]"}, ("s", "add.Tensor", "a", "b"), ("y", "mul.Tensor", "s", "c")
        ),
        {"n": range(1, 7), "m": range(1, 7)},
    ),
    "heads": (chain({"x": "f32[n,m]"}, ("y", "view.default", "x", [-1, 4])), {"n": SMALL, "m": SMALL}),
    "two_divisors": (
        chain({"x": "f32[n]"}, ("a", "view.default", "x", [-1, 4]), ("y", "view.default", "a", [3, -1, 4])),
        {"n": range(1, 50)},
    ),
    "windows": (
        chain(
            {"x": "f32[1,3,h,w]", "k": "f32[4,3,5,3]"},
            ("c", "conv2d.default", "x", "k", None, [2, 1]),
            ("p", "max_pool2d.default", "c", [3, 3], [2, 2], [0, 0], [1, 1], True),
            ("y", "avg_pool2d.default", "p", [2, 2]),
        ),
        {"h": range(1, 20), "w": range(1, 12)},
    ),
    "positions": (
        chain(
            {"x": "f32[seq,2]", "table": "f32[8,2]"},
            ("size", "sym_size.int", "x", 0),
            ("rows", "slice.Tensor", "table", 0, 0, "size"),
            ("y", "add.Tensor", "x", "rows"),
        ),
        {"seq": SMALL},
    ),
    "cache": (
        chain(
            {"old": "f32[past,2]", "new": "f32[seq,2]", "mask": "f32[3,total]"},
            ("keys", "cat.default", ["old", "new"]),
            ("y", "mm.default", "mask", "keys"),
        ),
        {"past": range(1, 5), "seq": range(1, 5), "total": range(1, 9)},
    ),
    "select": (
        chain({"x": "f32[n,m]"}, ("a", "select.int", "x", 0, 4), ("y", "narrow.default", "a", 0, 2, 5)),
        {"n": range(1, 8), "m": range(1, 10)},
    ),
    "shuffle": (
        chain({"x": "f32[1,c,h,4]"}, ("a", "pixel_unshuffle.default", "x", 2), ("y", "pixel_shuffle.default", "a", 4)),
        {"c": range(1, 10), "h": range(1, 8)},
    ),
    "reflect": (chain({"x": "f32[1,2,n]"}, ("y", "reflection_pad1d.default", "x", [3, 1])), {"n": SMALL}),
    "top": (
        chain(
            {"x": "f32[n]", "z": "f32[m]"},
            ("size", "sym_size.int", "z", 0),
            ("half", "operator.floordiv", "size", 2),
            ("y", "narrow.default", "x", 0, 1, "half"),
        ),
        {"n": range(1, 8), "m": SMALL},
    ),
}
EXPORTED = {
    "unet": {"batch": [2], "h": range(1, 14), "w": range(1, 11)},
    "bert": {"batch": [2], "seq": [1, 2, 511, 512, 513, 514]},
}


def record(name, request, grid):
    runs = []
    for sizes in itertools.product(*grid.values()):
        point = dict(zip(grid, sizes))
        types, failed = execute(request, point)
        runs.append({"sizes": point, "shapes": None if failed else [types[key]["shape"] for key in request["outputs"]]})
    return {"id": f"requires/{name}", "request": wire.shorten(request), "runs": runs}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="unused: the grids are exhaustive")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    cases = [record(name, *row) for name, row in GRAPHS.items()]
    for model in MODELS:
        if model.name in EXPORTED:
            request = Translation(export(model), model).request
            for type_ in request["inputs"].values():
                type_["shape"] = [dim["name"] if isinstance(dim, dict) else dim for dim in type_["shape"]]
            cases.append(record(model.name, request, EXPORTED[model.name]))
    wire.write_cases(options.out / "requires.runs.gz", cases)


if __name__ == "__main__":
    main()
