#!/usr/bin/env python3
"""Record `verify` cases for ONNX Runtime's own operators, from the small models of microsoft_operators.txt.

Each model is run with named dimensions, and then as mutants with static ones. onnxruntime decides the answer, unless
the line states it because the CPU has no kernel. With a release before 1.32 this writes microsoft_operators.jsonl; with
a later one it writes microsoft_newer.jsonl, from the lines that need it.
"""

import argparse
import ast
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from microsoft_searches import SUBGRAPHS
from onnx import TensorProto, helper, numpy_helper
from onnx_nodes import case, execute, tensor_type, write_cases
from onnx_operators import isolated

DTYPES = {"f": "FLOAT", "h": "FLOAT16", "d": "DOUBLE", "i": "INT64", "j": "INT32", "k": "INT16", "u": "UINT8"}
DTYPES |= {"c": "INT8", "b": "BOOL", "s": "STRING", "w": "UINT32", "q": "UINT4", "e": "FLOAT8E4M3FN"}
STORED = {"q", "e"}  # NumPy cannot feed these, so they are constants
DOMAINS = {"": "com.microsoft", "nchwc": "com.microsoft.nchwc", "onnx": ""}
NEWER, POINTS, MUTANTS = 32, 3, 8
LINE = re.compile(r"(?:(\w+)\.)?([\w,]+)(?:<(.*)>(?= ))?(.*?)(?: ->(\S+))?(?: = (.*?))?( @newer)?")
OPERAND = re.compile(r"(\w)(?:\[(.*)\](?::(.*))?|\{(.*)\}|=(.*)|#(.*))")
# These say nothing about the model: what the CPU lacks, a cache that is not bound to its output's memory, and data.
GAP = re.compile(
    r"NOT_IMPLEMENTED|[Nn]ot implemented|PrecisionFreeCast|in [Aa]ttention (CPU|cpu)|CPU Q?MoE|CPU.* not support"
    r"|DataRaw|seqlens(_k)?\[|must start at 0"
)


# The example of docs/reference/onnx-runtime-operators.md.
EXAMPLE = """<ir_version: 10, opset_import: ["": 17, "com.microsoft": 1]>
g (float[batch,length,64] x, int64[batch,total] mask,
   float[batch,1,past,16] past_key, float[batch,1,past,16] past_value)
=> (float[batch,length,32] y, float[batch,1,total,16] keys, float[batch,1,total,16] values)
<int64[1] one = {1}, int64[2] size = {64,8}> {
    count = ReduceSum(mask, one) last = Sub(count, one) lengths = Cast<to=6>(last)
    shape = Shape(mask) width = Gather(shape, one) all = Cast<to=6>(width) table = ConstantOfShape(size)
    y, keys, values = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1, do_rotary=1>(
        x, "", "", past_key, past_value, lengths, all, table, table)
}"""


@dataclass(frozen=True)
class Node:
    domain: str
    operator: str
    attributes: tuple[tuple[str, object], ...]
    operands: tuple[str, ...]
    outputs: str
    unchecked: frozenset[str | int] = frozenset()


def evaluate(text, point):
    return eval(text, {}, dict(point))  # the expressions of our own list


def element_type(letter):
    return getattr(TensorProto, DTYPES[letter])


def numpy_type(letter):
    return helper.tensor_dtype_to_np_dtype(element_type(letter))


def sizes_in(text):
    return [int(size) if size.isdigit() else size for size in text.split(",") if size]


def read_line(line):
    """The node for each operator that it lists, the answer that it states, and whether it needs a newer release."""
    domain, names, attributes, operands, outputs, stated, newer = LINE.fullmatch(line).groups("")
    pairs = [pair.split("=", 1) for pair in attributes.split()]
    unchecked = {name for name, value in pairs if value.endswith("~")}
    unchecked |= {place for place, word in enumerate(operands.split()) if word.endswith("~")}
    values = [(name, value.rstrip("~")) for name, value in pairs]
    values = [(name, SUBGRAPHS.get(value) or ast.literal_eval(value)) for name, value in values]
    words = tuple(word.rstrip("~") for word in operands.split())
    for name in names.split(","):
        yield Node(DOMAINS[domain], name, tuple(values), words, outputs or "y", frozenset(unchecked)), stated, newer


def build(node):
    inputs, constants, body, names = [], [], [], []
    for place, word in enumerate(node.operands):
        names.append(name := "" if word == "_" else f"x{place}")
        if not name:
            continue
        letter, shape, _, vector, scalar, length = OPERAND.fullmatch(word).groups()
        if letter in STORED:
            constants.append(numpy_helper.from_array(np.ones(sizes_in(shape), numpy_type(letter)), name))
        elif shape is not None:
            inputs.append(helper.make_tensor_value_info(name, element_type(letter), sizes_in(shape)))
        elif length:
            inputs.append(helper.make_tensor_value_info(f"{name}_", TensorProto.FLOAT, sizes_in(length)))
            body.append(helper.make_node("Size", [f"{name}_"], [f"{name}_size"]))
            body.append(helper.make_node("Cast", [f"{name}_size"], [name], to=element_type(letter)))
        else:
            values = np.array(ast.literal_eval(scalar or f"[{vector}]"), numpy_type(letter))
            constants.append(helper.make_tensor(name, element_type(letter), values.shape, values.flatten()))
    outputs = [f"y{place}" if mark != "_" else "" for place, mark in enumerate(node.outputs)]
    body.append(helper.make_node(node.operator, names, outputs, domain=node.domain, **dict(node.attributes)))
    results = [
        helper.make_tensor_value_info(name, element_type(mark), None) if mark != "y" else onnx.ValueInfoProto(name=name)
        for name, mark in zip(outputs, node.outputs)
        if name
    ]
    graph = helper.make_graph(body, "g", inputs, results, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)


def at_point(node, point):
    def fixed(found):
        return str(evaluate(found[0], point))

    words = [word[0] + re.sub(r"[\w*/+-]*[a-z][\w*/+-]*", fixed, word[1:]) for word in node.operands]
    return replace(node, operands=tuple(words))


def draws(node):
    """Feeds of ones and of mixed values, so that sizes which depend on data show it."""
    generator = np.random.default_rng(0)
    for turn, fill in enumerate((np.ones, generator.random, generator.random), 1):
        feeds = {}
        for place, word in enumerate(node.operands):
            letter, shape, value, _, _, length = OPERAND.fullmatch(word).groups() if word != "_" else [None] * 6
            if length:
                feeds[f"x{place}_"] = np.zeros(int(length), np.float32)
            elif shape is not None and letter not in STORED:
                array = np.resize(sizes_in(value), sizes_in(shape)) if value else np.asarray(fill(sizes_in(shape)))
                array = np.full(array.shape, "aabcc" * turn) if letter == "s" else array
                feeds[f"x{place}"] = array.astype(numpy_type(letter))
        yield feeds


def observe(node):
    """The dtype and shape of each output, the text of a refusal, or None if the CPU cannot say."""
    runs = [execute(build(node), feeds) for feeds in draws(node)]
    if all(isinstance(outputs, str) for outputs in runs):
        return None if GAP.search(runs[0]) else runs[0]
    runs = [outputs for outputs in runs if not isinstance(outputs, str)]
    if any(array is None for array in runs[0]):
        return None
    return [
        (arrays[0].dtype, [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*(a.shape for a in arrays))])
        for arrays in zip(*runs)
    ]


def labelled(stated, point):
    if stated == "no":
        return "model-labelled"
    outputs = [OPERAND.fullmatch(word).groups()[:2] for word in stated.split()]
    return [
        (numpy_type(letter), [None if size == "?" else evaluate(str(size), point) for size in sizes_in(shape)])
        for letter, shape in outputs
    ]


def recorded(name, node, points, seen):
    """The case, or None if there is no answer or not the same verdict at every point."""
    model = build(node)
    if all(isinstance(types, str) for types in seen):
        return case(name, model, ok=False) | {"why": " ".join(seen[0].split())[-160:]}
    if not all(isinstance(types, list) for types in seen):
        return None
    outputs = []
    for value, types in zip(model.graph.output, zip(*seen), strict=True):
        columns = zip(*(shape for _, shape in types))
        shape = [None if None in sizes else sizes[0] if len(set(sizes)) == 1 else list(sizes) for sizes in columns]
        outputs.append({"name": value.name, "type": tensor_type(types[0][0], shape)})
    return case(name, model, ok=True, outputs=outputs) | ({"points": points} if points[0] else {})


def changed_operands(word):
    if word == "_":
        return
    letter, shape, value, vector, scalar, length = OPERAND.fullmatch(word).groups()
    yield "absent", "_"
    yield "dtype", ("f" if letter in "ijb" else "i") + word[1:] if letter != "s" else word
    if length or (scalar or vector or "").isdigit():
        number = int(length or scalar or vector)
        for kind, other in (("more", number + 1), ("less", number - 1), ("huge", number + 5000)):
            yield kind, word.replace(str(number), str(max(other, 0)))
    if shape is None:
        return
    sizes = sizes_in(shape)
    shapes = {"deeper": [*sizes, 2], "flatter": sizes[1:]}
    for axis, size in enumerate(sizes):
        shapes[f"wider{axis}"] = [*sizes[:axis], size + 1, *sizes[axis + 1 :]]
        shapes[f"unit{axis}"] = [*sizes[:axis], 1, *sizes[axis + 1 :]]
    for kind, other in shapes.items():
        yield kind, f"{letter}[{','.join(map(str, other))}]" + (f":{value}" if value else "")


def mutants(node):
    """Each copy with one operand or attribute changed, as (what changed, how, the copy)."""
    for place, word in enumerate(node.operands):
        for kind, other in changed_operands(word):
            yield place, kind, replace(node, operands=(*node.operands[:place], other, *node.operands[place + 1 :]))
    for name, value in node.attributes:
        others = tuple(pair for pair in node.attributes if pair[0] != name)
        yield name, "absent", replace(node, attributes=others)
        changes = {"more": value + 1, "twice": 2 * value} if isinstance(value, int) else {}
        changes |= {"short": value[:-1]} if isinstance(value, list) and len(value) > 1 else {}
        changes |= {"unknown": "other"} if isinstance(value, str) else {}
        for kind, other in changes.items():
            yield name, kind, replace(node, attributes=(*others, (name, other)))


def mutant_cases(name, node, rng, count):
    """A mutant that runs is left out if the kernel does not check what changed."""
    candidates = [mutant for mutant in mutants(node) if mutant[2] != node]
    for what, kind, mutant in rng.sample(candidates, min(count, len(candidates))):
        seen = isolated(observe, mutant)
        if seen and (isinstance(seen, str) or what not in node.unchecked):
            yield recorded(f"{name}/{what}-{kind}", mutant, [{}], [seen])


def node_cases(name, node, stated, rng, count):
    names = sorted({name for word in node.operands for name in re.findall(r"[a-z]+", word[1:])})
    columns = {dim: rng.sample(range(2, 10), POINTS) for dim in names}
    points = [{dim: columns[dim][i] for dim in names} for i in range(POINTS if names else 1)]
    seen = [isolated(observe, at_point(node, point)) for point in points]
    if stated:
        assert stated == "no" or not any(isinstance(types, str) for types in seen), f"{name}: {seen}"
        seen = [labelled(stated, point) for point in points]
    found = recorded(f"{name}/model-labelled" if stated else name, node, points, seen)
    assert found, f"{name} has no one answer: {seen}"
    yield found
    if found["expect"]["ok"]:
        yield from mutant_cases(name, at_point(node, points[0]), rng, count)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", default="", help="a regular expression for the operators to record")
    parser.add_argument("--mutants", type=int, default=MUTANTS, help="how many to try of each model")
    options = parser.parse_args()
    is_newer, cases = int(onnxruntime.__version__.split(".")[1]) >= NEWER, []
    for number, line in enumerate(Path(__file__).with_suffix(".txt").read_text().splitlines(), 1):
        for node, stated, newer in read_line(line) if line and not line.startswith("#") else ():
            name = f"{node.domain}::{node.operator}/{number}".removeprefix("::")
            if bool(newer) == is_newer and re.search(options.only, node.operator):
                cases += node_cases(name, node, stated, random.Random(f"{options.seed}:{name}"), options.mutants)
    write_cases(options.out / f"microsoft_{'newer' if is_newer else 'operators'}.jsonl", cases)
    (options.out / "onnx").mkdir(exist_ok=True)
    onnx.save(onnx.parser.parse_model(EXAMPLE), options.out / "onnx/grouped-attention.onnx")


if __name__ == "__main__":
    main()
