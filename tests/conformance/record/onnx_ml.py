#!/usr/bin/env python3
"""Record `verify` cases for `ai.onnx.ml` and the experimental operators, from onnxruntime 1.24.

Each valid node is run with named dimensions, and then as mutants with static ones and one thing changed. A mutant that
is refused, or on which the runtime crashes or hangs, is a no. One that runs is a yes, unless it changes what the kernel
does not check.
"""

import argparse
import copy
import multiprocessing
import random
import re
import resource
from pathlib import Path

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper
from onnx_ml_nodes import FAMILIES, NUMERIC, array, listed
from onnx_nodes import case, execute, tensor_type, write_cases

POINTS, SECONDS, MEMORY = 3, 3, 3 << 30
# These say nothing of the model: a kernel is missing, Python cannot pass the map, or the feed is no category.
NO_ANSWER = re.compile("NOT_IMPLEMENTED|PrecisionFreeCast|cannot be linked|Unexpected input data type|Unknown Category")
# With these changed, a run may have read past a tensor, or be one that later releases refuse.
UNCHECKED = {
    "Crop": "border|scale",
    "FeatureVectorizer": "size|rank",
    "LinearClassifier": "size|rank|coefficients|intercepts|classlabels",
    "LinearRegressor": "size|rank|coefficients|targets",
    "SVMClassifier": "size|rank|coefficients|vectors|classlabels|kernel_params",
    "SVMRegressor": "rank|coefficients|support|rho|kernel_params",
    "TreeEnsemble": "featureids|nodeids|leafs|modes|roots|target|leaf_weights",
    "TreeEnsembleClassifier": "nodes_|class|base_values",
    "TreeEnsembleRegressor": "featureids|truenodeids|target_ids|target_weights|n_targets|base_values",
}
# Attributes that a mutant may gain.
RIVALS = {"_strings": "_int64s", "_ints": "_strings", "_int64s": "_strings", "_floats": "_int64s", "_as_tensor": ""}
LISTS = {int: AttributeProto.INTS, float: AttributeProto.FLOATS, str: AttributeProto.STRINGS}


def element_type(dtype):
    return helper.np_dtype_to_tensor_dtype(array(dtype, []).dtype)


def attribute(name, value):
    """A type stands for an empty list of it."""
    if isinstance(value, type):
        return helper.make_attribute(name, [], attr_type=LISTS[value])
    return helper.make_attribute(name, numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value)


def build(node):
    names, outputs = [f"x{i}" for i in range(len(node.inputs))], [f"y{i}" for i in range(node.outputs)]
    proto = helper.make_node(node.operator, names, outputs, domain=node.domain)
    proto.attribute.extend(attribute(*pair) for pair in node.attributes.items())
    graph = helper.make_graph([proto], "g", [], [onnx.ValueInfoProto(name=name) for name in outputs])
    for name, value in zip(names, node.inputs):
        declared = helper.make_tensor_type_proto(element_type(value.dtype), value.shape)
        if value.values is not None:
            values = np.resize(value.values, value.shape).astype(value.dtype.replace("string", "U")).tolist()
            graph.initializer.append(numpy_helper.from_array(array(value.dtype, values).reshape(value.shape), name))
        elif value.key:
            graph.input.add(name=name, type=helper.make_map_type_proto(element_type(value.key), declared))
        else:
            graph.input.add(name=name, type=declared)
    imports = {"": 9, node.domain: node.opset}
    return helper.make_model(
        graph, ir_version=8, opset_imports=[helper.make_opsetid(*i) for i in imports.items() if i[1]]
    )


def at_point(node, point):
    node = copy.deepcopy(node)
    for value in node.inputs:
        value.shape = [point.get(size, size) for size in value.shape]
    return node


def feeds(node, entries):
    def feed(value):
        first = listed(value.dtype, 1)[0]
        if value.key:
            return dict.fromkeys(listed(value.key.replace("32", "64"), entries), first)
        return np.full(value.shape, first, array(value.dtype, []).dtype)

    return {f"x{i}": feed(value) for i, value in enumerate(node.inputs) if value.values is None}


def type_of(output):
    if isinstance(output, np.ndarray):
        return tensor_type(output.dtype, list(output.shape))
    key = {"kind": type(next(iter(output[0]))).__name__}
    element = {"kind": "dict", "key": key, "value": tensor_type(np.dtype("float32"), [])}
    return {"kind": "list", "element": element, "length": len(output)}


def report(node, entries, pipe):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    outputs = execute(build(node), feeds(node, entries))
    if isinstance(outputs, str):
        pipe.send(None if NO_ANSWER.search(outputs) else False)
    else:
        pipe.send(None if any(isinstance(o, list) and not o for o in outputs) else list(map(type_of, outputs)))


def observe(node, entries):
    """The type of each output, False if the node does not run, or None. Each run has a process of its own to crash."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=report, args=(node, entries, writer))
    process.start()
    process.join()
    if process.exitcode > 0:
        raise RuntimeError(f"the recorder failed on {node}")
    return reader.recv() if process.exitcode == 0 else False


def merged(types, follows_points):
    """One type for those seen at each point. A size that varies is listed, or unknown if no name explains it."""
    first = types[0]
    if first["kind"] == "list":
        return first if all(other == first for other in types) else {k: v for k, v in first.items() if k != "length"}
    columns = zip(*(other["shape"] for other in types))
    return first | {"shape": [s[0] if len(set(s)) == 1 else list(s) if follows_points else None for s in columns]}


def recorded(name, node, points):
    """The node's case, or None if it has no answer. A map is passed with another number of entries each time."""
    turns = points * POINTS if node.inputs[0].key else points
    seen = [observe(at_point(node, point), entries) for entries, point in enumerate(turns, 1)]
    if all(types is False for types in seen):
        return case(name, build(node), ok=False)
    if not all(seen):
        return None
    outputs = [{"name": f"y{i}", "type": merged(types, bool(points[0]))} for i, types in enumerate(zip(*seen))]
    return case(name, build(node), ok=True, outputs=outputs) | ({"points": points} if points[0] else {})


def changed_list(items, rng):
    at, kind = rng.randrange(len(items)), type(items[0])
    shorter, longer = items[:at] + items[at + 1 :] or kind, [*items, items[at]]
    entry = {int: rng.choice([-1, 0, 1, 2, 99, max(items) + 1 if kind is int else 0]), str: "other"}.get(kind)
    other = [[*items[:at], new, *items[at + 1 :]] for new in (entry, rng.choice(items))]
    return rng.choice([kind, shorter, longer, *(other * 2 if kind is not float else [])])


def changed_value(value, rng):
    if isinstance(value, list):
        return changed_list(value, rng)
    if isinstance(value, np.ndarray):
        retyped = np.zeros(value.shape, rng.choice(NUMERIC))
        longer = np.concatenate([value, value[:1]])
        marked = np.concatenate(
            [value[1:], np.full_like(value[:1], rng.choice([6, 9]) if value.dtype != object else "z")]
        )
        return rng.choice([value[1:], value[:-3], longer, value[None], retyped, marked])
    return rng.choice([-1, 0, value - 1, value + 1, 9]) if isinstance(value, int) else "OTHER"


def change_attribute(node, rng):
    name = rng.choice(sorted(node.attributes))
    value, roll = node.attributes[name], rng.random()
    ending = next((ending for ending in RIVALS if name.endswith(ending)), None)
    if roll < 0.15:
        del node.attributes[name]
    elif roll < 0.35 and ending:
        rival = name.removesuffix(ending) + RIVALS[ending]
        rival = rival.replace("int64s", "ints") if node.operator in ("LinearClassifier", "SVMClassifier") else rival
        node.attributes[rival] = listed({"_strings": "string", "": "float32"}.get(RIVALS[ending], "int64"), len(value))
        if rng.random() < 0.5:
            del node.attributes[name]
    else:
        node.attributes[name] = changed_value(value, rng)
    return name


def change_input(node, rng):
    value = rng.choice(node.inputs)
    kinds = ["key", "dtype"] if value.key else ["dtype", "rank", *["size"] * 2 * bool(value.shape)]
    kind = rng.choice(kinds + ["values"] * 2 * bool(value.values))
    if kind == "key":
        value.key = rng.choice(["string", "int64", "int32", None])
    elif kind == "dtype":
        value.dtype = rng.choice([*NUMERIC, "string", "uint8"])
    elif kind == "rank":
        value.shape = rng.choice([value.shape[1:], [*value.shape, 2], [1, *value.shape], []])
    elif kind == "size":
        axis = rng.choice([-1, rng.randrange(len(value.shape))])
        value.shape[axis] = rng.choice([0, 1, value.shape[axis] - 1, value.shape[axis] + 1])
    else:
        value.values[rng.randrange(len(value.values))] = rng.choice([-9, -1, 0, 3, 99])
    return kind


def mutate(node, rng):
    """A copy with one thing changed, and the name of that. An opset of 0 is one that is not imported."""
    node, roll = copy.deepcopy(node), rng.random()
    if roll < 0.06:
        node.opset = rng.randint(0, 5) if node.domain else rng.randint(9, 13)
        return node, "opset"
    return node, (change_attribute if roll < 0.7 and node.attributes else change_input)(node, rng)


def draws(seed, rounds):
    """Each valid node as (name, node, points), and then its mutants, whose names end with what changed."""
    for family in FAMILIES:
        for turn in range(rounds):
            rng = random.Random(f"{seed}:{family.__name__}:{turn}")
            for number, node in enumerate(list(family(rng))):
                name = f"{node.operator}/{turn}.{number}"
                names = sorted({size for value in node.inputs for size in value.shape if isinstance(size, str)})
                columns = {dim: rng.sample(range(5, 14), POINTS) for dim in names}
                points = [{dim: columns[dim][i] for dim in names} for i in range(POINTS if names else 1)]
                yield name, node, points
                for index in range(2 + len(node.attributes)):
                    mutant, what = mutate(at_point(node, points[0]), rng)
                    yield f"{name}/{index}/{what}", mutant, [{}]


def is_evidence(found):
    operator, _, *change = found["id"].split("/")
    return not (change and found["expect"]["ok"] and re.search(UNCHECKED.get(operator, "$^"), change[-1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=8, help="how many nodes of each sort to draw")
    options = parser.parse_args()
    cases = (recorded(*drawn) for drawn in draws(options.seed, options.rounds))
    write_cases(options.out / "onnx_ml.jsonl", [found for found in cases if found and is_evidence(found)])


if __name__ == "__main__":
    main()
