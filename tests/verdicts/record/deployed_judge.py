"""Turns ONNX models into cases by running them on ONNX Runtime's CPU provider, and plants faults in copies of them.

Needs onnx, onnxruntime and numpy.
"""

import multiprocessing
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import AttributeProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

Sizes = dict[str, Any]  # A dimension's name ("" for the unnamed) to its size, or an input's name to its whole shape.
Feed = dict[str, np.ndarray]
Outcome = dict[str, tuple[np.dtype, list[int]]] | str  # The tensors that came out, or the error.

RUNTIME = ["--runtime", "onnxruntime-cpu:1.24"]
LEVELS = ort.GraphOptimizationLevel
TYPES = {
    "float32": "f32",
    "float16": "f16",
    "float64": "f64",
    "int64": "i64",
    "int32": "i32",
    "int8": "i8",
    "uint8": "u8",
    "bool": "b8",
    "object": "string",
}
QUANTIZED = {"DequantizeLinear", "QLinearConv", "QLinearMatMul", "MatMulInteger", "ConvInteger"}
# The runtime does not check these lists' lengths, so an error that follows from a short one is luck or the data's.
UNCHECKED = re.compile(r"_(treeids|nodeids|ids|modes)$|Classifier-classlabels|vectors_per_class")
COUNTS = {"num_heads", "kv_num_heads", "group", "N"}
WIDTHS = {"K", "block_size", "bits"}


def ordinary(model: ModelProto, sizes: Sizes) -> Feed:
    feed = {}
    for value in model.graph.input:
        declared = value.type.tensor_type
        shape = sizes.get(value.name) or [dim.dim_value or sizes[dim.dim_param] for dim in declared.shape.dim]
        dtype = helper.tensor_dtype_to_np_dtype(declared.elem_type)
        feed[value.name] = np.full(shape, "red apple" if declared.elem_type == TensorProto.STRING else 1, dtype)
    return feed


def session(model: Path | bytes, level: Any, save_to: str = "") -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.graph_optimization_level, options.optimized_model_filepath = level, save_to
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def plain(error: Exception) -> str:
    """The message without source locations and folders."""
    text = re.sub(r"\S+\.(cc|h|cpp):\d+ .*?\)( const)?( \[with .*?\])? ", "", " ".join(str(error).split()))
    return re.sub(r"(?<![\w.])/\S*/", "", text).removeprefix("[ONNXRuntimeError] : ")[:400]


def outcomes(model: Path | bytes, level: Any, feeds: Sequence[Feed]) -> list[Outcome]:
    try:
        loaded = session(model, level)
    except Exception as error:
        return [f"does not load: {plain(error)}"] * len(feeds)
    results: list[Outcome] = []
    for feed in feeds:
        try:
            pairs = zip(loaded.get_outputs(), loaded.run(None, feed))
            results.append({o.name: (v.dtype, list(v.shape)) for o, v in pairs if isinstance(v, np.ndarray)})
        except Exception as error:
            results.append(f"does not run: {plain(error)}")
    return results


def run(model: Path | bytes, feeds: Sequence[Feed]) -> list[Outcome] | None:
    """What happens to each feed, or None if the runtime crashes or its optimised and unoptimised runs disagree."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    levels = LEVELS.ORT_DISABLE_ALL, LEVELS.ORT_ENABLE_ALL
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=lambda: writer.send([outcomes(model, level, feeds) for level in levels]))
    child.start()
    writer.close()
    try:
        slow, fast = reader.recv()
    except EOFError:
        return None
    finally:
        child.join()
    agree = all(a == b or (isinstance(a, str) and isinstance(b, str)) for a, b in zip(slow, fast))
    return slow if agree else None


def false_declarations(model: ModelProto, feeds: Sequence[Feed]) -> set[str]:
    """The tensors whose declared dtype, rank or numbers are false, or that give a name a second size."""
    exposed = ModelProto()
    exposed.CopyFrom(model)
    inner = {name for node in model.graph.node for name in node.output} - {v.name for v in model.graph.output}
    declared = [*model.graph.input, *model.graph.output, *(v for v in model.graph.value_info if v.name in inner)]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=v.name) for v in declared if v.name in inner)
    false = set()
    for feed, outcome in zip(feeds, outcomes(exposed.SerializeToString(), LEVELS.ORT_DISABLE_ALL, feeds)):
        if isinstance(outcome, str):
            return {value.name for value in model.graph.value_info}
        real = outcome | {name: (array.dtype, list(array.shape)) for name, array in feed.items()}
        named: dict[str, int] = {}
        for value in (value for value in declared if value.name in real):
            (dtype, shape), tensor = real[value.name], value.type.tensor_type
            claimed = [
                dim.dim_value
                if dim.HasField("dim_value")
                else named.setdefault(dim.dim_param, size)
                if dim.dim_param
                else size
                for dim, size in zip(tensor.shape.dim, shape)
            ]
            wrong_shape = tensor.HasField("shape") and (len(tensor.shape.dim) != len(shape) or claimed != shape)
            if wrong_shape or (tensor.elem_type and helper.tensor_dtype_to_np_dtype(tensor.elem_type) != dtype):
                false.add(value.name)
    return false


def false_numbers(model: ModelProto, results: Sequence[Outcome]) -> dict[str, str]:
    """The outputs that declare a size which a run contradicts."""
    wrong = {}
    for output in model.graph.output:
        declared = [dim.dim_value or "?" for dim in output.type.tensor_type.shape.dim]
        for shape in (r[output.name][1] for r in results if not isinstance(r, str) and output.name in r):
            if any(claim not in ("?", size) for claim, size in zip(declared, shape)):
                wrong[output.name] = f"{output.name} is declared {declared} and is {shape}"
    return wrong


def forget(model: ModelProto, names: set[str]) -> None:
    kept = [value for value in model.graph.value_info if value.name not in names]
    del model.graph.value_info[:]
    model.graph.value_info.extend(kept)


def tidy(model: ModelProto) -> None:
    """Removes stack traces and zeroes the weight matrices."""
    graph = model.graph
    for item in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        item.ClearField("doc_string")
        item.ClearField("metadata_props")
    for tensor in graph.initializer:
        structural = tensor.data_type in (TensorProto.INT64, TensorProto.INT32, TensorProto.BOOL)
        if len(tensor.dims) > 1 and tensor.raw_data and not structural:
            tensor.raw_data = bytes(len(tensor.raw_data))


def spoiled_arrays(array: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if array.size == 1:
        yield "long", np.resize(array, 7)
    else:
        yield "wide", np.resize(array, (*array.shape[:-1], array.shape[-1] + 1))
    if array.ndim > 1 and array.shape[0] > 1:
        yield "tall", np.resize(array, (array.shape[0] + 1, *array.shape[1:]))
    other = {"float32": "float16", "float16": "float32", "uint8": "int32", "int8": "int32", "int32": "float32"}
    if array.dtype.name in other:
        yield "dtype", array.astype(other[array.dtype.name])


def spoiled_attribute(attribute: AttributeProto) -> AttributeProto | None:
    value = helper.get_attribute_value(attribute)
    if attribute.name in COUNTS:
        return helper.make_attribute(attribute.name, value + 1)
    if attribute.name in WIDTHS:
        return helper.make_attribute(attribute.name, value * 2)
    if attribute.name == "nodes_featureids":
        return helper.make_attribute(attribute.name, [feature + 40 for feature in value])
    if isinstance(value, list) and len(value) > 2:
        return helper.make_attribute(attribute.name, value[:-1])
    return None


@dataclass
class Fault:
    """One constant input (by position) or one attribute of a node, and what it becomes."""

    kind: str
    node: int
    position: int
    value: np.ndarray | AttributeProto

    def planted(self, model: ModelProto) -> ModelProto:
        copy = ModelProto()
        copy.CopyFrom(model)
        node = copy.graph.node[self.node]
        if isinstance(self.value, AttributeProto):
            node.attribute[self.position].CopyFrom(self.value)
            return copy
        name = node.input[self.position]
        if sum(list(other.input).count(name) for other in copy.graph.node) > 1:
            node.input[self.position] = name = f"{name}_1st"
            copy.graph.initializer.add(name=name)
        next(t for t in copy.graph.initializer if t.name == name).CopyFrom(numpy_helper.from_array(self.value, name))
        forget(copy, {name})
        return copy


def is_special(node: NodeProto) -> bool:
    return bool(node.domain) or node.op_type in QUANTIZED or not onnx.defs.has(node.op_type)


def faults(model: ModelProto) -> Iterator[Fault]:
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for index, node in enumerate(model.graph.node):
        if not is_special(node):
            continue
        for position, name in enumerate(node.input):
            if name in constants:
                for how, array in spoiled_arrays(numpy_helper.to_array(constants[name])):
                    yield Fault(f"{node.op_type}-input{position}-{how}", index, position, array)
        for position, attribute in enumerate(node.attribute):
            kind = f"{node.op_type}-{attribute.name}"
            if not UNCHECKED.search(kind) and (spoiled := spoiled_attribute(attribute)):
                yield Fault(kind, index, position, spoiled)


@dataclass
class Recorder:
    out: Path
    chance: random.Random
    cases: list[dict[str, Any]] = field(default_factory=list)
    planted: Counter[str] = field(default_factory=Counter)

    def save(self, name: str, model: ModelProto) -> Path:
        path = self.out / f"{name}.onnx"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(model.SerializeToString())
        return path

    def add(self, name: str, arguments: list[str], outcome: Outcome, **more: Any) -> None:
        case: dict[str, Any] = {"id": name, "run": arguments, "verdict": "no", "why": outcome, **more}
        if not isinstance(outcome, str):
            case = {"id": name, "run": arguments, "verdict": "yes", "why": "ONNX Runtime runs it"}
            if arguments[0] == "fits":
                case["outputs"] = {output: shape for output, (_, shape) in outcome.items()}
        self.cases.append(case)

    def fits(self, name: str, label: str, feed: Feed, outcome: Outcome, options: Sequence[str] = ()) -> None:
        types = [f"{key}={TYPES[array.dtype.name]}[{','.join(map(str, array.shape))}]" for key, array in feed.items()]
        self.add(f"{name}/{label}", ["fits", f"{name}.onnx", *types, *options], outcome)

    def model(
        self, name: str, model: ModelProto, good: list[Sizes], bad: Sequence[Sizes] = (), more: Sequence[Sizes] = ()
    ) -> None:
        """Records a model that should run at the `good` sizes, which vary every dynamic axis, and its faulty copies.

        Those must fail at the `more` sizes too.
        """
        tidy(model)
        feeds = [ordinary(model, sizes) for sizes in (*good, *bad)]
        working = feeds[: len(good)]
        results = run(model.SerializeToString(), feeds)
        if results is None or any(isinstance(result, str) for result in results[: len(good)]):
            print(f"left out {name}: {results and next(r for r in results if isinstance(r, str))}", flush=True)
            return
        if wrong := false_numbers(model, results[: len(good)]):
            self.save(name, model)
            mentions = {"mentions": next(iter(wrong))} if len(wrong) == 1 else {}
            why = f"it runs, but {'; '.join(wrong.values())}"
            self.add(f"{name}/verify", ["verify", f"{name}.onnx"], why, **mentions)
            return
        false = false_declarations(model, working)
        if false & {value.name for value in (*model.graph.input, *model.graph.output)}:
            print(f"left out {name}: it declares {sorted(false)[:4]} falsely", flush=True)
            return
        forget(model, false)
        results = run(self.save(name, model), feeds)
        assert results is not None
        self.add(f"{name}/verify", ["verify", f"{name}.onnx"], results[0])
        for place, (feed, result) in enumerate(zip(feeds, results)):
            if place < len(good) or isinstance(result, str):
                self.fits(name, f"fits{place}", feed, result)
        special = sorted({node.op_type for node in model.graph.node if is_special(node)})
        self.plant(name, model, working + [ordinary(model, sizes) for sizes in more], 3 if len(special) > 3 else 2)
        print(f"{name}: {' '.join(special)}; {len(false)} false declarations removed", flush=True)

    def plant(self, name: str, model: ModelProto, feeds: list[Feed], count: int) -> None:
        """Keeps faults that give an error at every size: new kinds first, and at most one wrong dtype."""
        candidates = list(faults(model))
        self.chance.shuffle(candidates)
        kinds = {fault.kind: fault for fault in candidates if self.planted[fault.kind] < 2}
        while kinds and count:
            kind = min(kinds, key=lambda k: (self.planted[k], self.planted[k.split("-")[0]], "heads" not in k))
            copy, operator = kinds.pop(kind).planted(model), kind.split("-")[0]
            results = run(copy.SerializeToString(), feeds) or [{}]
            # A missing kernel is one runtime's lack, not a fault of the model.
            if not all(isinstance(result, str) and "NOT_IMPLEMENTED" not in result for result in results):
                continue
            blamed = re.search(rf"(running |Op \(|Optype \(|operator \(){operator}\b", str(results[0]))
            mentions = {"mentions": operator} if blamed else {}
            self.save(f"{name}.{kind}", copy)
            self.add(f"{name}/{kind}", ["verify", f"{name}.{kind}.onnx"], results[0], **mentions)
            self.planted.update([kind, operator])
            kinds = {k: f for k, f in kinds.items() if not (k.endswith("dtype") and kind.endswith("dtype"))}
            count -= 1
