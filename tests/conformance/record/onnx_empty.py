#!/usr/bin/env python3
"""Record `verify` cases for ONNX operators on empty inputs.

It takes the sound models of the suites `onnx_operators` and `microsoft_operators`, and sets each named size to 0 in
turn. Many kernels end the process on such input, and that counts as a refusal.
"""

import argparse
import base64
import gzip
import json
import warnings
from pathlib import Path

import onnx
from onnx_nodes import case, execute, tensor_type, write_cases
from onnx_operators import at_point, draws, isolated

SUITES = [Path(__file__).parents[1] / f"cases/{name}_operators.jsonl.gz" for name in ("onnx", "microsoft")]
# ONNX Runtime reduces other axes than ONNX lays down, so shaped cannot tell.
UNSETTLED = ("Reduce",)
# These run on nothing, but shaped says no. docs/reference/onnx.md lists them.
STRICTER = ("MaxUnpool/", "com.microsoft::QLinearGlobalAveragePool/", "Scan/257/")


def sound_models():
    """The last case of each line of the suites' sources, if it has named sizes."""
    found = {}
    for suite in SUITES:
        for recorded in map(json.loads, gzip.decompress(suite.read_bytes()).splitlines()):
            if recorded["expect"]["ok"] and recorded.get("points") and "why" not in recorded:
                found["/".join(recorded["id"].split("/")[:2])] = recorded
    return found


def outputs_of(model):
    """The dtype and shape of each output in each run that ends well. What is no tensor is None."""
    runs = (execute(model, feeds) for feeds in draws(model))
    return [
        [(output.dtype, output.shape) if hasattr(output, "shape") else None for output in outputs]
        for outputs in runs
        if not isinstance(outputs, str)
    ]


def empty_cases(name, recorded):
    model, point = onnx.load_from_string(base64.b64decode(recorded["bytes"])), recorded["points"][0]
    if name.startswith(UNSETTLED) or not isolated(outputs_of, at_point(model, point)):
        return
    for size in point:
        emptied = at_point(model, point | {size: 0})
        runs = isolated(outputs_of, emptied)
        if not runs:
            yield case(f"{name}/empty-{size}", emptied, ok=False)
        elif not f"{name}/".startswith(STRICTER):
            yield case(f"{name}/empty-{size}", emptied, ok=True) | checked_shapes(recorded, runs[0])


def checked_shapes(recorded, outputs):
    """The expectation with the outputs' types, if sizes alone decide them."""
    # A loop that makes no trip has no row to take sizes from.
    stated = [] if "Loop" in recorded["id"] else recorded["expect"].get("outputs", [])
    if None in outputs or len(stated) != len(outputs) or any(None in s["type"].get("shape", [None]) for s in stated):
        return {}
    types = [{"name": s["name"], "type": tensor_type(dtype, list(shape))} for s, (dtype, shape) in zip(stated, outputs)]
    return {"expect": {"ok": True, "outputs": types}}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, help="not used, since the suites fix the sizes")
    parser.add_argument("--out", type=Path, required=True)
    warnings.simplefilter("ignore")
    cases = [found for name, recorded in sound_models().items() for found in empty_cases(name, recorded)]
    write_cases(parser.parse_args().out / "onnx_empty.jsonl", cases)


if __name__ == "__main__":
    main()
