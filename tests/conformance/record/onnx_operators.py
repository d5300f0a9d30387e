#!/usr/bin/env python3
"""Record `verify` cases for every ONNX operator, from the small models of onnx_operators.txt.

Each model is run at every opset where one of its operators changed, with named dimensions, and then as mutants with
static ones. onnxruntime decides the answer; where it lacks the kernel, ONNX's reference evaluator gives the shapes.
A mutant is kept only if both agree on whether it runs.
"""

import argparse
import random
import re
import warnings
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import helper
from onnx.reference import ReferenceEvaluator
from onnx_nodes import KERNEL_GAP, case, clone, execute, mutate, onnx_accepts, tensor_type, worker, write_cases

DTYPES = {"f": "float", "i": "int64", "j": "int32", "u": "uint8", "b": "bool", "s": "string"}
NEWEST, POINTS, MUTANTS = 26, 3, 2
NO_KERNEL = re.compile(f"{KERNEL_GAP.pattern}|under development|not a registered|allocat")
# Their kernels overlook a size that the specification lays down, or fail on a dtype that it allows.
UNSOUND = {"AffineGrid", "Conv", "ConvTranspose", "MeanVarianceNormalization", "NegativeLogLikelihoodLoss"}
UNSOUND |= {"SoftmaxCrossEntropyLoss"}
IMAGES = [b"P6 1 2 255 abcdef", b"P6 2 1 255 abcdef"]
NODE = re.compile(r"([\w,]+)(<.*>(?= |$))? ?(.*)")


def expand(line):
    """The line for each operator that it lists, as (nodes, first opset, last opset)."""
    line, _, opsets = line.partition(" @")
    first, _, last = opsets.partition("..")
    names = NODE.match(line)[1]
    for name in names.split(","):
        yield (name + line.removeprefix(names)).split(" ; "), int(first or 1), int(last or NEWEST)


def build(nodes, opset):
    inputs, constants, body = [], [], []
    for number, node in enumerate(nodes, 1):
        operator, attributes, words = NODE.match(node).groups("")
        words, _, count = words.partition("->")
        names = []
        for word in words.split():
            name = f"x{len(inputs) + len(constants) + 1}"
            if word[0] not in DTYPES:
                name = {"_": '""'}.get(word, word.replace("$", "y").replace(".", "_"))
            elif word[1] == "[":
                inputs.append(f"{DTYPES[word[0]]}{word[1:].replace('[]', '')} {name}")
            else:
                values = word[1:].strip("={}")
                shape = f"[{values.count(',') + bool(values)}]" * (word[1] == "{")
                constants.append(f"{DTYPES[word[0]]}{shape} {name} = {{{values}}}")
            names.append(name)
        outputs = ", ".join([f"y{number}", *(f"y{number}_{i}" for i in range(2, int(count or 1) + 1))])
        body.append(f"{outputs} = {operator}{attributes}({', '.join(names)})")
    graph = f"g ({', '.join(inputs)}) => ({outputs}) <{', '.join(constants)}> {{ {' '.join(body)} }}"
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {graph}')


def opsets_of(nodes, first, last):
    """The first opset that has every operator, and those where one of them changed."""
    names = [NODE.match(node)[1] for node in nodes]
    history = [s for s in onnx.defs.get_all_schemas_with_history() if s.name in names and not s.domain]
    first = max(first, *(min(s.since_version for s in history if s.name == name) for name in names))
    return sorted({first, *(s.since_version for s in history if first < s.since_version <= last)})


def at_point(model, point):
    model = clone(model)
    for dim in (dim for value in model.graph.input for dim in value.type.tensor_type.shape.dim):
        dim.dim_value = point.get(dim.dim_param, dim.dim_value)
    return model


def draws(model):
    """Feeds of zeros, of ones and of mixed values, so that sizes which depend on data show it."""
    generator = np.random.default_rng(0)
    for turn, fill in enumerate((np.zeros, np.ones, generator.random, generator.random)):
        feeds = {}
        for value in model.graph.input:
            dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
            array = np.asarray(fill([dim.dim_value for dim in value.type.tensor_type.shape.dim]))
            if model.graph.node[0].op_type == "ImageDecoder":
                array = np.resize(list(IMAGES[turn % 2]), array.shape)
            elif dtype.kind != "f":
                array = np.where(array < 0.5, *(("a", "b c") if dtype.kind == "O" else (0, 1)))
            feeds[value.name] = array.astype(dtype)
        yield feeds


def run(model, feeds):
    """The outputs, the text of a refusal, or None if nothing here can run the model."""
    outputs = execute(model, feeds)
    if not isinstance(outputs, str) or not NO_KERNEL.search(outputs):
        return outputs
    return ReferenceEvaluator(model).run(None, feeds) if onnx_accepts(model, feeds) else None


def observe(model):
    """The dtype and shape of each output, False if it never runs, or None."""
    runs = [run(model, feeds) for feeds in draws(model)]
    if all(isinstance(outputs, str) for outputs in runs):
        return False
    runs = [outputs for outputs in runs if outputs is not None and not isinstance(outputs, str)]
    return [
        (arrays[0].dtype, [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*(a.shape for a in arrays))])
        for arrays in zip(*runs)
    ] or None


def isolated(function, *arguments):
    """Calls it in another process, since onnxruntime aborts on some malformed nodes. Those give None."""
    try:
        return worker().submit(function, *arguments).result()
    except BrokenProcessPool:
        worker.cache_clear()
        return None


def recorded(name, model, points):
    """The model's case, or None if it has no answer or not the same verdict at every point."""
    seen = [isolated(observe, at_point(model, point)) for point in points]
    if all(types is False for types in seen):
        return case(name, model, ok=False)
    if not all(seen):
        return None
    outputs = []
    for value, types in zip(model.graph.output, zip(*seen)):
        columns = zip(*(shape for _, shape in types))
        shape = [None if None in sizes else sizes[0] if len(set(sizes)) == 1 else list(sizes) for sizes in columns]
        outputs.append({"name": value.name, "type": tensor_type(types[0][0], shape)})
    return case(name, model, ok=True, outputs=outputs) | ({"points": points} if points[0] else {})


def is_settled(mutant, runs):
    """Whether onnxruntime has a kernel for it, and ONNX's own tools agree with that."""
    feeds = list(draws(mutant))[1]
    outputs = execute(mutant, feeds)
    return not (isinstance(outputs, str) and NO_KERNEL.search(outputs)) and runs == onnx_accepts(mutant, feeds)


def mutant_cases(name, model, rng):
    for number in range(MUTANTS):
        kind, mutant, _ = mutate(model, next(draws(model)), rng)
        found = mutant != model and recorded(f"{name}/{kind}-{number}", mutant, [{}])
        if not found or (model.graph.node[0].op_type in UNSOUND and found["expect"]["ok"] != (kind == "dtype")):
            continue
        if isolated(is_settled, mutant, found["expect"]["ok"]):
            yield found


def line_cases(number, line, seed):
    for nodes, first, last in expand(line):
        for opset in opsets_of(nodes, first, last):
            name = f"{'+'.join(NODE.match(node)[1] for node in nodes)}/{number}/opset-{opset}"
            rng, model = random.Random(f"{seed}:{name}"), build(nodes, opset)
            names = sorted({d.dim_param for v in model.graph.input for d in v.type.tensor_type.shape.dim} - {""})
            columns = {dim: rng.sample(range(5, 14), POINTS) for dim in names}
            points = [{dim: columns[dim][i] for dim in names} for i in range(POINTS if names else 1)]
            if found := recorded(name, model, points):
                yield found
            if found and found["expect"]["ok"]:
                yield from mutant_cases(name, at_point(model, points[0]), rng)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    lines = enumerate(Path(__file__).with_suffix(".txt").read_text().splitlines(), 1)
    models = [(number, line) for number, line in lines if line and not line.startswith("#")]
    cases = [found for number, line in models for found in line_cases(number, line, options.seed)]
    write_cases(options.out / "onnx_operators.jsonl", cases)


if __name__ == "__main__":
    main()
