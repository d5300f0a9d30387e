"""Count the ONNX files for which each tool works out every output dimension from the inputs alone.

Declared shapes are removed, and each open input dimension gets a plain name. A file counts if ONNX Runtime runs it at
some sizes. An answer is wrong if one of those runs contradicts it. It prints the table of docs/reference/onnx.md, and
needs onnx, onnxruntime, sympy and onnx-shape-inference.
"""

import argparse
import json
import logging
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import chdir
from pathlib import Path

import numpy
import onnx
import onnx_ir
import onnxruntime
import sympy
from onnx_shape_inference import infer_symbolic_shapes
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

# The size of a first axis, and of the others.
POINTS = [(1, 32), (2, 64), (1, 1), (3, 3), (1, 224), (1, 512), (2, 2)]
OUTCOMES = {"resolved": "Every output dimension resolved", "unresolved": "Unresolved", "wrong": "Wrong"}


def stripped(path):
    """The model, and whether each name first stands at a first axis."""
    model, names, firsts = onnx.load(path), {}, {}
    del model.graph.value_info[:]
    for value in model.graph.output:
        if value.type.HasField("tensor_type"):
            value.type.tensor_type.ClearField("shape")
    for value in model.graph.input:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if not dim.HasField("dim_value") or dim.dim_value < 0:
                label = dim.dim_param if dim.dim_param not in ("", "None", "?") else (value.name, axis)
                dim.dim_param = names.setdefault(label, f"size{len(names)}")
                firsts.setdefault(dim.dim_param, axis == 0)
    return model, firsts


def runs_of(model, firsts):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session, runs = onnxruntime.InferenceSession(model.SerializeToString(), options), []
    types = {value.name: value.type.tensor_type for value in model.graph.input}
    for first, other in POINTS if firsts else POINTS[:1]:
        sizes = {name: first if is_first else other for name, is_first in firsts.items()}
        shapes = {
            value.name: [sizes.get(dim.dim_param, dim.dim_value) for dim in types[value.name].shape.dim]
            for value in session.get_inputs()
        }
        if len(runs) == 3 or any(numpy.prod(shape) > 1e7 for shape in shapes.values()):
            continue
        feed = {
            name: numpy.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(types[name].elem_type))
            for name, shape in shapes.items()
        }
        try:
            runs.append((sizes, [getattr(result, "shape", None) for result in session.run(None, feed)]))
        except Exception:  # noqa: BLE001, S112 - these sizes do not suit it
            continue
    return runs


def declared(model):
    types = [value.type.tensor_type for value in model.graph.output]
    return [
        [dim.dim_value if dim.HasField("dim_value") else dim.dim_param for dim in each.shape.dim]
        if each.HasField("shape")
        else None
        for each in types
    ]


def by_shaped(model, binary):
    done = subprocess.run(
        [binary, "verify", "-", "--json", "--runtime", "onnx"],
        input=model.SerializeToString(),
        capture_output=True,
        check=False,
    )
    return [output["type"].get("shape") for output in json.loads(done.stdout)["outputs"]]


TOOLS = {
    "onnx.shape_inference": lambda model, _: declared(onnx.shape_inference.infer_shapes(model, data_prop=True)),
    "ONNX Runtime's symbolic inference": lambda model, _: declared(
        SymbolicShapeInference.infer_shapes(model, auto_merge=True)
    ),
    "onnx-shape-inference": lambda model, _: declared(
        onnx_ir.to_proto(infer_symbolic_shapes(onnx_ir.from_proto(model)))
    ),
    "shaped": by_shaped,
}


def size_at(dim, sizes):
    """None unless it is a number, or a formula in the inputs' names."""
    dim = dim.get("name", dim.get("expression")) if isinstance(dim, dict) else dim
    try:
        return int(sympy.sympify(dim, {"min": sympy.Min, "max": sympy.Max}).subs(sizes))
    except (sympy.SympifyError, TypeError, AttributeError, SyntaxError):
        return None


def outcome(shapes, runs):
    resolved = True
    for sizes, truths in runs:
        for shape, truth in zip(shapes, truths, strict=True):
            found = None if shape is None else [size_at(dim, sizes) for dim in shape]
            if (
                truth is not None
                and found is not None
                and (
                    len(found) != len(truth)
                    or any(size not in (None, real) for size, real in zip(found, truth, strict=True))
                )
            ):
                return "wrong"
            resolved &= truth is None or (found is not None and None not in found)
    return "resolved" if resolved else "unresolved"


def judge(path, binary):
    logging.disable()
    try:
        model, firsts = stripped(path)
        runs = runs_of(model, firsts)
    except Exception:  # noqa: BLE001 - it does not load
        return {}
    outcomes = {}
    for name, tool in TOOLS.items() if runs else ():
        try:
            # ONNX Runtime's tool saves the model in the working folder when it gives up.
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                outcomes[name] = outcome(tool(onnx.load_from_string(model.SerializeToString()), binary), runs)
        except Exception:  # noqa: BLE001 - the tools assert, and raise whatever NumPy and SymPy do
            outcomes[name] = "unresolved"
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--binary", type=Path, default=Path("build/shaped"))
    options = parser.parse_args()
    counts, pool = Counter(), ProcessPoolExecutor(1)
    for path in sorted(path.resolve() for folder in options.folders for path in folder.rglob("*.onnx")):
        try:
            outcomes = pool.submit(judge, path, options.binary.resolve()).result()
        except BrokenProcessPool:  # a run crashed
            outcomes, pool = {}, ProcessPoolExecutor(1)
        counts.update(outcomes.items())
        if outcomes.get("shaped", "resolved") != "resolved":
            print(path, *outcomes.values(), flush=True)
    print(f"| Files | {' | '.join(TOOLS)} |\n|{' --- |' * (len(TOOLS) + 1)}")
    for key, title in OUTCOMES.items():
        print(f"| {title} | {' | '.join(str(counts[name, key]) for name in TOOLS)} |")


if __name__ == "__main__":
    main()
