"""Measure ONNX's shape inference, ONNX Runtime's symbolic inference and shaped on recorded `verify` cases.

It prints the table of docs/reference/onnx.md. It needs onnx, onnxruntime and sympy.
"""

import argparse
import json
import logging
import math
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import onnx
import sympy
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

sys.path.insert(0, str(Path(__file__).parents[1] / "conformance"))
from run import body, difference, read_cases

ROWS = {
    (False, True): "Valid node tests fully right",
    (False, False): "Broken node tests caught",
    (True, True): "Real architectures with every dimension right",
    (True, False): "Broken architectures caught",
}


def loaded(data):
    """The model, with zeros for the weights that its file leaves out."""
    model = onnx.load_from_string(data)
    for tensor in filter(onnx.external_data_helper.uses_external_data, model.graph.initializer):
        itemsize = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
        tensor.ClearField("external_data")
        tensor.data_location, tensor.raw_data = tensor.DEFAULT, bytes(math.prod(tensor.dims) * itemsize)
    return model


def size_of(dim, points):
    """A size, its sizes at the case's points, or None if it is not a function of the inputs' names."""
    if dim.HasField("dim_value"):
        return dim.dim_value
    try:
        expression = sympy.sympify(dim.dim_param, {name: sympy.Symbol(name) for name in points[0]})
        return [int(expression.subs(point)) for point in points]
    except (sympy.SympifyError, TypeError, IndexError):
        return None


def type_of(value, points):
    tensor = value.type.tensor_type
    if not tensor.elem_type or not tensor.HasField("shape"):
        return None
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    shape = [size_of(dim, points) for dim in tensor.shape.dim]
    return {"kind": "tensor", "dtype": "string" if dtype.kind == "O" else dtype.name, "shape": shape}


def peer(infer):
    """Makes a function that answers as `verify` does. A tool catches a fault by raising anything at all."""

    def answer(data, case):
        try:
            graph = infer(loaded(data)).graph
        except Exception:  # noqa: BLE001 - the tools assert, and raise whatever NumPy and SymPy do
            return {"ok": False}
        types = {value.name: type_of(value, case.get("points", [])) for value in (*graph.output, *graph.value_info)}
        outputs = [{"name": v.name, "type": type_of(v, case.get("points", [])) or types[v.name]} for v in graph.output]
        return {"ok": True, "outputs": outputs, "values": types}

    return answer


def symbolic_inference(model):
    # It saves the model in the working folder when it gives up.
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        return SymbolicShapeInference.infer_shapes(model, auto_merge=True)


def tools(binary):
    def shaped(data, _):
        return json.loads(
            subprocess.run(
                [binary, "verify", "-", "--json", "--runtime", "onnx"], input=data, capture_output=True, check=False
            ).stdout
        )

    return {
        "onnx.shape_inference, strict": peer(
            lambda model: onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True, data_prop=True)
        ),
        "ONNX Runtime's symbolic inference": peer(symbolic_inference),
        "shaped": shaped,
    }


def scores(tool, cases):
    """For each row, how many cases were right and how many there are. A tool that refuses a valid model has not
    caught a broken copy of it."""
    answers = {case["id"]: tool(data, case) for case, data in cases}
    counts = {row: [0, 0] for row in ROWS}
    for case, _ in cases:
        original = answers[re.sub(r"[-/]wrong-.*", "", case["id"])]
        right = not difference(case["expect"], answers[case["id"]], case) and original["ok"] is not False
        count = counts["file" in case, case["expect"]["ok"]]
        count[:] = count[0] + right, count[1] + 1
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--binary", default="build/shaped")
    options = parser.parse_args()
    logging.disable()
    cases = [
        (case, body(case, path.parent))
        for path in options.files
        for case in read_cases(path)
        if "bytes" in case or "-dynamo" in case["id"] or "-legacy" in case["id"]
    ]
    columns = {name: scores(tool, cases) for name, tool in tools(options.binary).items()}
    print(f"| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for row, title in ROWS.items():
        print(f"| {title} | {' | '.join('{} of {}'.format(*column[row]) for column in columns.values())} |")


if __name__ == "__main__":
    main()
