#!/usr/bin/env python3
"""Records the `triton` suite: does Triton load every model of a repository, and answer what the configs allow?

Every verdict comes from a real server with its default options: see triton_server.py.
Needs onnx, onnxruntime and numpy.
"""

import argparse
import json
import random
import struct
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
from triton_server import judge

Files = dict[str, str | bytes | onnx.ModelProto]
BACKEND = 'backend: "onnxruntime"\n'
BATCHED = BACKEND + "max_batch_size: 8\n"


def graph(text: str, **constants: np.ndarray) -> onnx.ModelProto:
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> g {text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in constants.items())
    return model


def tensor(side: str, name: str, dims: list[int], more: str = "", dtype: str = "FP32") -> str:
    return f'{side} {{ name: "{name}" data_type: TYPE_{dtype} dims: {dims} {more}}}\n'


def integers(*values: int) -> np.ndarray:
    return np.array(values, "i8")


def weights(*shape: int) -> np.ndarray:
    return np.zeros(shape, "f4")


def step(model: str, inputs: dict[str, str], outputs: dict[str, str], version: str = "model_version: -1") -> str:
    sides = ("input", inputs), ("output", outputs)
    maps = "".join(f'{side}_map {{ key: "{k}" value: "{v}" }} ' for side, pairs in sides for k, v in pairs.items())
    return f'  step {{ model_name: "{model}" {version} {maps}}}\n'


def ensemble(batch: int, lists: str, *steps: str, name: str = "pipeline") -> Files:
    config = f'platform: "ensemble"\nmax_batch_size: {batch}\n{lists}ensemble_scheduling {{\n{"".join(steps)}}}\n'
    return {f"{name}/config.pbtxt": config, f"{name}/1/.keep": ""}


def parameter(key: str, value: str) -> str:
    return f'parameters {{ key: "{key}" value {{ string_value: "{value}" }} }}\n'


class Suite:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.random = folder, random.Random(seed)
        self.width = width = self.random.randrange(6, 17)
        self.cases: list[dict[str, Any]] = []
        self.relu = graph(f"(float[n,{width}] x) => (float[n,{width}] scores) {{ scores = Relu(x) }}")
        self.input = tensor("input", "x", [width])
        self.io = self.input + tensor("output", "scores", [width])

    def net(self, config: str, model: onnx.ModelProto | None = None, name: str = "net") -> Files:
        return {f"{name}/config.pbtxt": config, f"{name}/1/model.onnx": model or self.relu}

    def add(self, name: str, files: Files, mentions: str = "", free: int = 4) -> None:
        """A no must say `mentions`. Requests have `free` for each -1."""
        assert not mentions or mentions not in name, f"{name} would pass by being named"
        for relative, content in files.items():
            path = self.folder / name / relative
            path.parent.mkdir(parents=True, exist_ok=True)
            data = content.SerializeToString() if isinstance(content, onnx.ModelProto) else content
            path.write_bytes(data.encode() if isinstance(data, str) else data)
        works, why = judge(self.folder.resolve() / name, free)
        case = {"id": name, "run": ["check", name], "verdict": "yes" if works else "no", "why": why}
        self.cases.append(case | ({"mentions": mentions} if mentions and not works else {}))

    def settings(self, group: str, rows: dict[str, str], start: str = BATCHED) -> None:
        for name, text in rows.items():
            self.add(f"{group}/{name}", self.net(f"{start}{self.io}{text}\n"))


def ensembles(s: Suite) -> None:
    w, net = s.width, s.net(BATCHED + s.io)
    through = step("net", {"x": "x"}, {"scores": "scores"})
    unstated = ensemble(8, s.io, step("net", {"x": "x"}, {"scores": "scores"}, ""))
    s.add("ensemble/unstated", net | unstated)
    s.add("ensemble/unstated-folder-0", {"net/config.pbtxt": BATCHED + s.io, "net/0/model.onnx": s.relu} | unstated)
    s.add("ensemble/latest", net | ensemble(8, s.io, through))
    for version in (1, 2, -2):
        s.add(f"ensemble/version{version}", net | ensemble(8, s.io, through.replace("-1", str(version))))
    s.add("ensemble/no-folder", net | {"pipeline/config.pbtxt": ensemble(8, s.io, through)["pipeline/config.pbtxt"]})
    s.add("ensemble/larger-batch", net | ensemble(9, s.io, through))
    s.add("ensemble/filled-step", {"net/1/model.onnx": s.relu} | ensemble(4, s.io, through))
    s.add("ensemble/filled-step-larger-batch", {"net/1/model.onnx": s.relu} | ensemble(5, s.io, through))
    s.add(
        "ensemble/output-listed-twice",
        s.net(BATCHED + s.io + tensor("output", "scores", [w])) | ensemble(8, s.io, through),
    )
    again = through.replace("input_map", 'input_map { key: "x" value: "gone" } input_map')
    s.add("ensemble/key-twice", net | ensemble(8, s.io, again))
    s.add("ensemble/input-as-output", net | ensemble(8, s.io + tensor("output", "x", [w]), through))
    s.add("ensemble/spare-input", net | ensemble(8, s.io + tensor("input", "z", [w]), through))
    for name, text in {
        "file": 'default_model_filename: "model.onnx"',
        "cache": "response_cache { enable: true }",
        "parameters": parameter("execution_mode", "9"),
        "optimization": "optimization { }",
    }.items():
        s.add(f"ensemble/with-{name}", net | ensemble(8, f"{s.io}{text}\n", through))
    nested = ensemble(8, s.io, through.replace('"net"', '"pipeline"'), name="outer")
    s.add("ensemble/nested", net | ensemble(8, s.io, through) | nested)

    whole = tensor("input", "x", [-1, w]) + tensor("output", "scores", [-1, w])
    single = whole.replace("-1", "1", 1)
    vector = graph(f"(float[{w}] x) => (float[{w}] scores) {{ scores = Relu(x) }}")
    for batch in (1, 8):
        s.add(f"ensemble/batch-{batch}-into-any-rows", s.net(BACKEND + whole) | ensemble(batch, s.io, through))
        s.add(f"ensemble/batch-{batch}-into-one-row", s.net(BACKEND + single) | ensemble(batch, s.io, through))
        s.add(f"ensemble/batch-{batch}-into-a-vector", s.net(BACKEND + s.io, vector) | ensemble(batch, s.io, through))
    s.add("ensemble/vector-into-batch", net | ensemble(0, s.io, through))
    for rows in (8, 9):
        s.add(f"ensemble/{rows}-rows-into-batch", net | ensemble(0, whole.replace("-1", str(rows)), through))

    free = tensor("input", "x", [-1]) + tensor("output", "scores", [-1])
    doubling = s.net(
        BATCHED + free, graph("(float[n,k] x) => (float[n,m] scores) { scores = Concat<axis=1>(x, x) }"), "twice"
    )
    first, second = step("twice", {"x": "x"}, {"scores": "mid"}), step("net", {"x": "mid"}, {"scores": "scores"})
    wide = s.net(
        BATCHED + s.io.replace(str([w]), str([2 * w])),
        graph(f"(float[n,{2 * w}] x) => (float[n,{2 * w}] scores) {{ scores = Relu(x) }}"),
    )
    product = graph("(float[n,k] x) => (float[n,3] scores) { scores = MatMul(x, w) }", w=weights(2 * w, 3))
    lenient = s.net(BATCHED + tensor("input", "x", [-1]) + tensor("output", "scores", [3]), product)
    for name, size in (("fits", w), ("misfits", w + 1)):
        lists = tensor("input", "x", [size]) + tensor("output", "scores", [-1])
        s.add(f"ensemble/computed-size-{name}", doubling | wide | ensemble(8, lists, first, second), "mid")
        s.add(
            f"ensemble/graph-of-a-step-{name}", doubling | lenient | ensemble(8, lists, first, second), "MatMul", 2 * w
        )
        lists = tensor("input", "x", [size]) + tensor("output", "scores", [2 * w])
        s.add(f"ensemble/output-{name}", doubling | ensemble(8, lists, through.replace('"net"', '"twice"')), "scores")

    decoupled = s.net(BATCHED + s.io + "model_transaction_policy { decoupled: true }\n", name="stream")
    summing = graph(f"(float[n,{w}] x, float[n,{w}] z) => (float[n,{w}] scores) {{ scores = Add(x, z) }}")
    models = decoupled | s.net(BATCHED + s.io + tensor("input", "z", [w]), summing)
    stream = step("stream", {"x": "x"}, {"scores": "mid"})
    for name, other in (("one", "mid"), ("two", "x")):
        joining = step("net", {"x": "mid", "z": other}, {"scores": "scores"})
        s.add(f"ensemble/{name}-streams", models | ensemble(8, s.io, stream, joining))
    lists = s.io + tensor("output", "mid", [w])
    s.add("ensemble/two-streams-out", decoupled | net | ensemble(8, lists, stream, through))
    cached = ensemble(8, s.io + "response_cache { enable: true }\n", through.replace('"net"', '"stream"'))
    s.add("ensemble/cached-stream", decoupled | cached)


def output_shapes(s: Suite) -> None:
    def add(name: str, model: onnx.ModelProto, start: str, dims: list[int]) -> None:
        s.add(f"outputs/{name}", s.net(start + tensor("output", "scores", dims), model), "scores")

    w, start = s.width, BATCHED + s.input
    named = graph(f"(float[n,{w}] x) => (float[n,classes] scores) {{ scores = MatMul(x, w) }}", w=weights(w, 3))
    add("named-as-inferred", named, start, [3])
    add("named-as-declared", named, start, [-1])
    body = "{ c = Conv(x, k)  p = GlobalAveragePool(c)  scores = Flatten(p) }"
    pooled = graph(f"(float[1,3,h,w] x) => (float[batch,{w}] scores) {body}", k=weights(w, 3, 1, 1))
    single = BACKEND + tensor("input", "x", [1, 3, -1, -1])
    add("batch-as-inferred", pooled, single, [1, w])
    add("batch-as-declared", pooled, single, [-1, w])
    bare = graph(f"(float[n,{w}] x) => (float[] scores) {{ scores = Concat<axis=1>(x, x) }}")
    add("undeclared-as-inferred", bare, start, [2 * w])
    add("undeclared-otherwise", bare, start, [w])
    false = graph(f"(float[n,{w}] x) => (float[n,5] scores) {{ scores = MatMul(x, w) }}", w=weights(w, 3))
    add("falsely-declared", false, start, [5])
    free = graph("(float[n,length] x) => (float[n,other] scores) { scores = Relu(x) }")
    add("free-as-free", free, start, [-1])
    add("free-as-the-input-is-fixed", free, start, [w])
    stale = graph(f"(float[n,{w}] x) => (float[n,{w}] scores) <float[1,{w}] t> {{ t = Relu(x)  scores = Exp(t) }}")
    add("stale-inner-batch", stale, start, [w])
    folded = graph(f"(float[2,{w}] x) => (float[a,b] scores) {{ size = Shape(x)  scores = ConstantOfShape(size) }}")
    add("folded-as-inferred", folded, BACKEND + tensor("input", "x", [2, w]), [2, w])
    add("folded-as-declared", folded, BACKEND + tensor("input", "x", [2, w]), [-1, -1])
    stated = graph(f"(float[n,k] x) => (float[n,{2 * w}] scores) {{ scores = Concat<axis=1>(x, x) }}")
    add("declared-and-true", stated, start, [2 * w])
    add("declared-and-untrue", stated, BATCHED + tensor("input", "x", [w + 1]), [2 * w])
    body = "{ scores = MaxPool<ceil_mode=1, kernel_shape=[2], strides=[3]>(x) }"
    rounded = graph(f"(float[n,1,3] x) => (float[n,1,k] scores) {body}")
    add("window-past-the-input", rounded, BATCHED + tensor("input", "x", [1, 3]), [1, 2])
    s.add("outputs/listed-twice", s.net(BATCHED + s.io + tensor("output", "scores", [w])))


def requests(s: Suite) -> None:
    def add(name: str, model: onnx.ModelProto, batch: int, dims: list[int], out: list[int], mentions: str = "") -> None:
        config = f"{BACKEND}max_batch_size: {batch}\n" + tensor("input", "x", dims) + tensor("output", "scores", out)
        s.add(f"requests/{name}", s.net(config, model), mentions, free=w)

    w = s.width
    product = graph("(float[n,k] x) => (float[n,3] scores) { scores = MatMul(x, w) }", w=weights(w, 3))
    for name, size in (("fits", w), ("misfits", w + 1), ("is-free", -1)):
        add(f"width-{name}", product, 8, [size], [3], "MatMul")
    window = graph("(float[n,1,h,h] x) => (float[n,1,a,b] scores) { scores = Conv(x, k) }", k=weights(1, 1, w, w))
    for name, size in (("fits", w), ("is-small", w - 1)):
        add(f"image-{name}", window, 8, [1, size, size], [1, -1, -1], "Conv")
    signature = f"(float[n,{w}] x) => (float[n,{w}] scores)"
    body = "{ t = Reshape(x, size)  u = Mul(x, t)  scores = Relu(u) }"
    baked = graph(f"{signature} {body}", size=integers(1, w))
    body = "{ s = Shape<end=1>(x)  t = Slice(table, zero, s)  scores = Add(x, t) }"
    table = graph(f"{signature} {body}", table=weights(4, w), zero=integers(0))
    for batch in (1, 4, 5):
        add(f"baked-batch-{batch}", baked, batch, [w], [w], "max_batch_size")
        add(f"table-of-4-batch-{batch}", table, batch, [w], [w], "max_batch_size")
    s.add("requests/baked-batch-filled-in", {"net/1/model.onnx": baked}, "max_batch_size")
    rows = graph("(float[n,k,3] x) => (float[m,3] scores) { scores = Reshape(x, size) }", size=integers(-1, 3))
    add("one-row-each", rows, 8, [1, 3], [3])
    add("more-rows-each", rows, 8, [w, 3], [3], "scores")
    add("rows-without-batching", rows, 0, [-1, w, 3], [-1, 3])
    turned = graph("(float[n,k] x) => (float[k,n] scores) { scores = Transpose(x) }")
    add("batch-comes-second", turned, 8, [-1], [-1], "scores")
    total = graph(f"(float[n,{w}] x) => (float scores) {{ scores = ReduceSum<keepdims=0>(x) }}")
    add("scalar-without-batching", total, 0, [-1, w], [1])
    add("scalar-for-a-batch", total, 8, [w], [1], "scores")
    shapeless = graph("(float[] x) => (float[] scores) { scores = Relu(x) }")
    add("shapeless-input", shapeless, 0, [w], [w])
    s.add("requests/input-listed-twice", s.net(BATCHED + s.input + s.io))
    stored = graph(f"(float[1,{w}] x, float[{w}] b) => (float[1,{w}] scores) {{ scores = Add(x, b) }}", b=weights(w))
    lists = BACKEND + tensor("input", "x", [1, w]) + tensor("output", "scores", [1, w])
    for name, more in (("left-out", None), ("optional", "optional: true "), ("required", "")):
        listed = "" if more is None else tensor("input", "b", [w], more)
        s.add(f"requests/stored-input-{name}", s.net(lists + listed, stored))


def model_files(s: Suite) -> None:
    w = s.width
    config, signature = BATCHED + s.io, f"(float[n,{w}] x) => (float[n,{w}] scores)"
    for name, rows in (("product", w), ("product-misfit", w + 1)):
        s.add(f"files/{name}", s.net(config, graph(f"{signature} {{ scores = MatMul(x, w) }}", w=weights(rows, w))))
    for name, dtype, declared in (("index", "INT64", "int64"), ("index-as-float", "FP32", "float")):
        model = graph(f"(float[n,{w}] x) => ({declared}[n,1] best) {{ best = ArgMax<axis=1>(x) }}")
        s.add(f"files/{name}", s.net(BATCHED + s.input + tensor("output", "best", [1], "", dtype), model))
    s.add("files/inner-dtype", s.net(config, graph(f"{signature} <int32[n,{w}] t> {{ t = Relu(x)  scores = Exp(t) }}")))
    s.add("files/unknown-operator", s.net(config, graph(f"{signature} {{ scores = Rectify(x) }}")), "Rectify")
    model = graph(f"{signature} {{ scores = MatMul(x, w) }}", w=weights(w, w))
    data = model.graph.initializer[0].raw_data
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights.bin", 0, len(data))
    model.graph.initializer[0].ClearField("raw_data")
    s.add("files/external", s.net(config, model) | {"net/1/weights.bin": data})
    s.add("files/external-missing", s.net(config, model), "weights.bin")
    s.add("files/external-cut", s.net(config, model) | {"net/1/weights.bin": data[:-8]}, "weights.bin")


def labels(s: Suite) -> None:
    def labelled(file: str) -> Files:
        return s.net(BATCHED + s.input + tensor("output", "scores", [s.width], f'label_filename: "{file}" '))

    files, text = labelled("classes.txt"), "cat\ndog\n"
    s.add("labels/present", files | {"net/classes.txt": text})
    s.add("labels/missing", files, "classes.txt")
    s.add("labels/in-the-version-folder", files | {"net/1/classes.txt": text}, "classes.txt")
    s.add("labels/named-in-the-version-folder", labelled("1/classes.txt") | {"net/1/classes.txt": text})
    s.add("labels/outside", labelled("../classes.txt") | {"classes.txt": text}, "classes.txt")
    s.add("labels/after-a-slash", labelled("/classes.txt") | {"net/classes.txt": text})


def batch_tensors(s: Suite) -> None:
    model = graph("(float[n] x, float[m] z) => (float[n] scores) { t = ReduceSum(z)  scores = Add(x, t) }")
    ragged = [tensor("input", name, [-1], "allow_ragged_batch: true ") for name in "xz"]
    start = BATCHED + ragged[0] + tensor("output", "scores", [-1]) + "dynamic_batching { }\n"

    def scatter(targets: list[str], sources: list[str]) -> str:
        lists = f"target_name: {json.dumps(targets)} source_input: {json.dumps(sources)}"
        return f"batch_output {{ kind: BATCH_SCATTER_WITH_INPUT_SHAPE {lists} }}\n"

    for name, targets, sources, mentions in (
        ("sound", ["scores"], ["x"], ""),
        ("two-sources", ["scores"], ["x", "z"], ""),
        ("no-source", ["scores"], [], ""),
        ("no-target", [], ["x"], ""),
        ("unknown-source", ["scores"], ["lost"], "lost"),
        ("target-twice", ["scores", "scores"], ["x"], "scores"),
    ):
        s.add(f"batch-output/{name}", s.net(start + ragged[1] + scatter(targets, sources), model), mentions)
    start += scatter(["scores"], ["x"])
    for name, kind, dtype, shape in (
        ("counts", "ELEMENT_COUNT", "FP32", "m"),
        ("counts-as-integers", "ELEMENT_COUNT", "INT32", "m"),
        ("counts-as-a-matrix", "ELEMENT_COUNT", "FP32", "m,1"),
        ("offsets", "ACCUMULATED_ELEMENT_COUNT_WITH_ZERO", "FP32", "m"),
        ("longest", "MAX_ELEMENT_COUNT_AS_SHAPE", "FP32", "m"),
        ("shapes", "ITEM_SHAPE", "FP32", "m,1"),
        ("shapes-of-another-rank", "ITEM_SHAPE", "FP32", "m,2"),
        ("shapes-as-a-vector", "ITEM_SHAPE", "FP32", "m"),
        ("flat-shapes", "ITEM_SHAPE_FLATTEN", "FP32", "m"),
    ):
        body = "{ t = ReduceSum<keepdims=0>(z)  scores = Add(x, t) }"
        text = f'batch_input {{ kind: BATCH_{kind} target_name: "z" data_type: TYPE_{dtype} source_input: "x" }}\n'
        s.add(
            f"batch-input/{name}",
            s.net(start + text, graph(f"(float[n] x, float[{shape}] z) => (float[n] scores) {body}")),
        )


def sequences(s: Suite) -> None:
    def controlled(name: str, *controls: tuple[str, str, str, str]) -> None:
        """Each control is a tensor's name, its ONNX type, its kind and its settings."""
        inputs = "".join(dict.fromkeys(f", {dtype}[n,1] {key}" for key, dtype, _, _ in controls))
        model = graph(f"(float[n,{s.width}] x{inputs}) => (float[n,{s.width}] scores) {{ scores = Relu(x) }}")
        text = "".join(
            f'  control_input {{ name: "{key}" control {{ kind: CONTROL_SEQUENCE_{kind} {values} }} }}\n'
            for key, _, kind, values in controls
        )
        s.add(f"sequence/{name}", s.net(f"{BATCHED}{s.io}sequence_batching {{\n{text}}}\n", model))

    floats, whole, flags = "fp32_false_true: [0, 1]", "int32_false_true: [0, 1]", "bool_false_true: [false, true]"
    first = "first", "float", "START", floats
    controlled("three-controls", first, ("last", "int32", "END", whole), ("live", "bool", "READY", flags))
    controlled("no-controls")
    controlled("kind-twice", first, ("again", "float", "START", floats))
    controlled("tensor-twice", first, ("first", "float", "END", floats))
    controlled("one-value", ("first", "float", "START", "fp32_false_true: [1]"))
    controlled("two-pairs", ("first", "float", "START", f"{floats} {whole}"))
    controlled("no-values", ("first", "float", "START", "data_type: TYPE_FP32"))
    controlled("other-dtype", ("first", "float", "START", whole))
    for dtype, declared in (("UINT64", "uint64"), ("STRING", "string"), ("FP32", "float"), ("INT16", "int16")):
        controlled(f"id-{declared}", ("stream", declared, "CORRID", f"data_type: TYPE_{dtype}"))
    controlled("id-with-values", ("stream", "int32", "CORRID", f"data_type: TYPE_INT32 {whole}"))
    strategies = {
        "slots-half-used": "direct { minimum_slot_utilization: 0.5 }",
        "slots-overused": "direct { minimum_slot_utilization: 1.5 }",
        "oldest": "oldest { max_candidate_sequences: 4 preferred_batch_size: 8 }",
        "oldest-prefers-more": "oldest { max_candidate_sequences: 4 preferred_batch_size: 9 }",
        "input-without-control": 'control_input { name: "idle" }',
    }
    s.settings("sequence", {name: f"sequence_batching {{ {text} }}" for name, text in strategies.items()})
    custom = "sequence_batching { }\n" + parameter("TRITON_BATCH_STRATEGY_PATH", "mine.so")
    s.settings("sequence", {"batching-library": custom})


def states(s: Suite) -> None:
    def add(name: str, state: str, model: onnx.ModelProto | None = None, data: bytes | None = None) -> None:
        files = s.net(f"{BATCHED}{s.io}sequence_batching {{ state {{ {state} }} }}\n", model or summing)
        s.add(f"states/{name}", files | ({} if data is None else {"net/initial_state/start.bin": data}))

    def stateful(before: str, after: str, body: str) -> onnx.ModelProto:
        outputs = f"(float[n,{w}] scores, float[n,{after}] after)"
        return graph(f"(float[n,{w}] x, float[n,{before}] before) => {outputs} {{ scores = Relu(x)  {body} }}")

    w = s.width
    summing = stateful(str(w), str(w), "after = Add(x, before)")
    sound = f'input_name: "before" output_name: "after" data_type: TYPE_FP32 dims: [{w}]'
    add("sound", sound)
    add("unknown-output", sound.replace('"after"', '"later"'))
    add("unknown-input", sound.replace('"before"', '"earlier"'))
    add("other-dtype", sound.replace("FP32", "INT32"))
    add("other-size", sound.replace(f"[{w}]", f"[{w + 1}]"))
    add("free-size", sound.replace(f"[{w}]", "[-1]"))
    add("grows", sound.replace(f"[{w}]", "[-1]"), stateful("k", "m", "after = Concat<axis=1>(x, before)"))
    add("outgrows", sound, stateful(str(w), "m", "after = Concat<axis=1>(x, before)"))
    add("growable-memory", f"{sound} use_growable_memory: true")
    zero = f'name: "start" data_type: TYPE_FP32 dims: [{w}] zero_data: true'
    for name, initial in {
        "zero": zero,
        "unnamed": zero.replace('name: "start"', ""),
        "of-another-dtype": zero.replace("FP32", "FP16"),
        "of-another-size": zero.replace(f"[{w}]", f"[{w + 1}]"),
        "of-another-rank": zero.replace(f"[{w}]", f"[1, {w}]"),
        "free": zero.replace(f"[{w}]", "[-1]"),
        "without-data": zero.replace("zero_data: true", ""),
        "twice": f"{zero} }} initial_state {{ {zero}",
    }.items():
        add(f"initial-{name}", f"{sound} initial_state {{ {initial} }}")
    stored = f"{sound} initial_state {{ {zero} }}".replace("zero_data: true", 'data_file: "start.bin"')
    for name, data in (("whole", bytes(4 * w)), ("short", bytes(4 * w - 1)), ("missing", None)):
        add(f"initial-file-{name}", stored, data=data)


def warmups(s: Suite) -> None:
    def given(name: str, dims: list[int], data: str = "zero_data: true", dtype: str = "FP32") -> str:
        return f'inputs {{ key: "{name}" value {{ data_type: TYPE_{dtype} dims: {dims} {data} }} }}'

    def sample(inputs: str, batch: int = 1) -> str:
        return f'model_warmup {{ name: "first" batch_size: {batch} {inputs} }}\n'

    w = s.width
    sound = given("x", [w])
    rows = {
        "zeros": sample(sound),
        "random": sample(given("x", [w], "random_data: true"), 8),
        "too-many": sample(sound, 9),
        "skipped": sample(given("lost", [1]), 0),
        "no-data": sample(given("x", [w], "")),
        "no-inputs": sample(""),
        "stray-input": sample(f"{sound} {given('lost', [1])}"),
        "other-size": sample(given("x", [w + 1])),
        "free-size": sample(given("x", [-1])),
        "with-the-batch": sample(given("x", [1, w])),
        "other-dtype": sample(given("x", [w], dtype="INT32")),
    }
    s.settings("warmup", rows)
    files = s.net(BATCHED + s.io + sample(given("x", [w], 'input_data_file: "x.bin"')))
    s.add("warmup/file-missing", files, "x.bin")
    for name, size in (("whole", 4 * w), ("long", 4 * w + 3), ("short", 4 * w - 1)):
        s.add(f"warmup/file-{name}", files | {"net/warmup/x.bin": bytes(size)}, "x.bin")
    whole = BACKEND + tensor("input", "x", [-1, w]) + tensor("output", "scores", [-1, w])
    for batch in (1, 2):
        s.add(f"warmup/{batch}-without-batching", s.net(whole + sample(given("x", [3, w]), batch)))
    product = graph("(float[n,k] x) => (float[n,3] scores) { scores = MatMul(x, w) }", w=weights(w, 3))
    free = BATCHED + tensor("input", "x", [-1]) + tensor("output", "scores", [3])
    for name, size in (("fits", w), ("misfits", w + 1)):
        s.add(f"warmup/graph-{name}", s.net(free + sample(given("x", [size])), product), "MatMul", w)
    echo = graph("(string[n,2] x) => (string[n,2] scores) { scores = Identity(x) }")
    lists = tensor("input", "x", [2], dtype="STRING") + tensor("output", "scores", [2], dtype="STRING")
    files = s.net(BATCHED + lists + sample(given("x", [2], 'input_data_file: "x.bin"', "STRING")), echo)
    word = struct.pack("<I", 3) + b"cat"
    for name, data in (("two", 2 * word), ("one", word), ("bare", b"cat\ndog\n")):
        s.add(f"warmup/strings-{name}", files | {"net/warmup/x.bin": data}, "x.bin")
    model = graph(f"(float[n,{w}] x, float[n,1] first) => (float[n,{w}] scores) {{ scores = Mul(x, first) }}")
    control = 'control_input { name: "first" control { kind: CONTROL_SEQUENCE_START fp32_false_true: [0, 1] } }'
    start = f"{BATCHED}{s.io}sequence_batching {{ {control} }}\n"
    s.add("warmup/with-control", s.net(start + sample(f"{sound} {given('first', [1])}"), model))
    s.add("warmup/without-control", s.net(start + sample(sound), model), "first")


def settings(s: Suite) -> None:
    on, off = "response_cache { enable: true }\n", "response_cache { enable: false }\n"
    rows = {
        "with-sequences": on + "sequence_batching { }",
        "off-with-sequences": off + "sequence_batching { }",
        "decoupled": on + "model_transaction_policy { decoupled: true }",
        "coupled": on + "model_transaction_policy { decoupled: false }",
    }
    s.settings("cache", rows)
    rows = {
        "its-own": BACKEND + 'platform: "onnxruntime_onnx"',
        "alone": 'platform: "onnxruntime_onnx"',
        "of-pytorch": BACKEND + 'platform: "pytorch_libtorch"',
        "backend-of-tensorrt": 'platform: "onnxruntime_onnx"\nbackend: "tensorrt"',
        "unknown": 'platform: "onnx"',
        "by-the-file": 'default_model_filename: "model.onnx"',
        "usual-runtime": BACKEND + 'runtime: "libtriton_onnxruntime.so"',
        "python-runtime": BACKEND + 'runtime: "model.py"',
    }
    s.settings("platform", rows, "max_batch_size: 8\n")
    s.add("platform/by-the-name", {"net.onnxruntime/1/model.onnxruntime": s.relu})

    two, one = "priority_levels: 2 default_priority_level: 2", "priority_levels: 1 default_priority_level: 1"
    policy = "priority_queue_policy {{ key: {} value {{ max_queue_size: 4 }} }}".format
    delay = "preserve_ordering: true default_queue_policy {{ timeout_action: {} default_timeout_microseconds: {} }}"
    rows = {
        "levels": f"{two} {policy(1)}",
        "no-default-level": "priority_levels: 2",
        "default-level-high": "priority_levels: 2 default_priority_level: 5",
        "default-level-without-levels": "default_priority_level: 5",
        "policy-level-high": f"{two} {policy(3)}",
        "policy-level-zero": f"{two} {policy(0)}",
        "ordered-one-level": f"preserve_ordering: true {one}",
        "ordered-two-levels": f"preserve_ordering: true {two}",
        "ordered-delay": delay.format("DELAY", 500),
        "ordered-delay-without-timeout": delay.format("DELAY", 0),
        "ordered-reject": delay.format("REJECT", 50_000_000),
    }
    s.settings("queues", {name: f"dynamic_batching {{ {text} }}" for name, text in rows.items()})
    rows = {
        "two": "count: 2 kind: KIND_CPU",
        "none": "count: 0 kind: KIND_CPU",
        "placed-by-the-model": "kind: KIND_MODEL",
        "cpu-with-gpus": "kind: KIND_CPU gpus: [0]",
        "model-with-gpus": "kind: KIND_MODEL gpus: [0]",
        "profile": 'kind: KIND_CPU profile: "0"',
        "all-passive": "kind: KIND_CPU passive: true",
        "some-passive": "kind: KIND_CPU passive: true } instance_group { kind: KIND_CPU",
        "rate-limited": 'rate_limiter { resources { name: "r" count: 2 } resources { name: "r" global: true } }',
    }
    s.settings("instances", {name: f"instance_group {{ {text} }}" for name, text in rows.items()})
    family, buckets = 'metric_identifier { family: "nv_inference_first_response_histogram_ms" }', "buckets: [1, 2]"
    control = "model_metrics {{ metric_control {{ {} histogram_options {{ {} }} }} }}".format
    tag = 'metric_tags {{ key: "{}" value: "a" }}'.format
    rows = {"control": control(family, buckets), "no-family": control("", buckets), "no-buckets": control(family, "")}
    rows |= {"tag": tag("9team"), "tag-with-a-dash": tag("my-team"), "tag-after-an-underscore": tag("_team")}
    s.settings("metrics", rows)


def backend_settings(s: Suite) -> None:
    shrinkage, on_cpu = "memory.enable_memory_arena_shrinkage", BATCHED + "instance_group { kind: KIND_CPU }\n"
    pairs = [
        *(("execution_mode", value) for value in ("1", "2", "parallel")),
        *(("intra_op_thread_count", value) for value in ("1", "-1", "1x", "many", "")),
        *(("enable_mem_arena", value) for value in ("ON", "0", "yes")),
        *((shrinkage, value) for value in ("cpu:0", "cpu", "gpu:0", "true")),
        ("cudnn_conv_algo_search", "7"),
        ("unheard_of", "anything"),
    ]
    rows = {f"{key.split('.')[-1]}-{value.replace(':', '') or 'empty'}": parameter(key, value) for key, value in pairs}
    rows["mended-by-a-second"] = parameter("execution_mode", "2") + parameter("execution_mode", "0")
    s.settings("parameters", rows, on_cpu)
    accelerator = 'optimization {{ execution_accelerators {{ {}_execution_accelerator {{ name: "{}" }} }} }}'.format
    rows = {
        "unknown-cpu-accelerator": accelerator("cpu", "turbo"),
        "unused-gpu-accelerator": accelerator("gpu", "turbo"),
        "graph-level": "optimization { graph { level: 7 } cuda { graphs: true } priority: PRIORITY_MAX }",
        "unused-gpu-file": 'cc_model_filenames { key: "8.0" value: "lost.onnx" }',
    }
    s.settings("optimization", rows, on_cpu)


def filled_batches(s: Suite) -> None:
    def vector(size: str) -> onnx.ModelProto:
        return graph(f"(float[{size}] x) => (float[{size}] scores) {{ scores = Relu(x) }}")

    scalar = "reshape { shape: [] } "
    start = BACKEND + tensor("input", "x", [1], scalar)
    s.add("filled/empty-reshape", s.net(start, vector("n")))
    s.add("filled/empty-reshape-all-listed", s.net(start + tensor("output", "scores", [1], scalar), vector("n")))
    s.add("filled/empty-reshape-fixed-batch", s.net(start, vector("1")))
    preferred = "dynamic_batching { preferred_batch_size: [2] }\n"
    s.add("filled/preferred-size", s.net(BACKEND + preferred))
    s.add("filled/preferred-size-stated-batch", s.net(BATCHED + preferred))
    s.add("filled/input-without-dims", s.net(BATCHED + 'input { name: "x" data_type: TYPE_FP32 }'))
    s.add("filled/size-of-zero", s.net(BACKEND, vector("0")))
    s.add("filled/scalars", s.net(BACKEND, graph("(float x) => (float scores) { scores = Relu(x) }")))
    s.add("filled/each-version", s.net(BACKEND + "version_policy { all { } }") | {"net/2/model.onnx": vector("3")})


def folders(s: Suite) -> None:
    files, hidden = s.net(BATCHED + s.io), ".ipynb_checkpoints"
    s.add("folders/dot-folder", files | {f"{hidden}/notes.txt": ""}, hidden)
    s.add("folders/dot-file", files | {".gitattributes": "*.onnx binary\n"})
    inner: Files = {f"net/{hidden}/notes.txt": ""}
    s.add("folders/dot-folder-sorts-first", {"net/1/model.onnx": s.relu} | inner)
    s.add("folders/dot-folder-backend-named", files | inner)
    later: Files = {"net/1/notes.txt": "", "net/2/model.onnx": s.relu}
    s.add("folders/first-version-empty", later)
    s.add("folders/first-version-empty-backend-named", later | {"net/config.pbtxt": BACKEND})
    s.add("folders/ten-sorts-before-nine", {"net/9/notes.txt": "", "net/10/model.onnx": s.relu})
    s.add("folders/suffix-on-latest", files | {"net/2_old/model.onnx": s.relu})
    s.add("folders/suffix-on-a-copy", files | {"net/1_old/model.onnx": s.relu})
    s.add("folders/prefix", files | {"net/old_2/notes.txt": ""})
    s.add("folders/leading-zero", files | {"net/02/notes.txt": ""})
    s.add("folders/huge-number", files | {f"net/{'9' * 20}/notes.txt": ""})
    s.add("folders/file-as-a-folder", {"net/config.pbtxt": BATCHED + s.io, "net/1/model.onnx/model.onnx": s.relu})
    policies = {
        "empty": "",
        "no-latest": "latest { }",
        "some-missing": "specific { versions: [1, 2] }",
        "missing-twice": "specific { versions: [1, 2, 2] }",
        "all-missing": "specific { versions: [2] }",
    }
    s.settings("folders", {f"policy-{name}": f"version_policy {{ {text} }}" for name, text in policies.items()})


def random_net(rng: random.Random, sizes: list[int], name: str) -> tuple[Files, list[int]]:
    """A model for inputs of these sizes after the batch, whose config may be wrong; and its output's sizes."""
    rank, given = len(sizes), list(sizes)
    declared = [str(size) if rng.random() < 0.6 else f"d{axis}" for axis, size in enumerate(sizes)]
    lines, constants, last = [], {}, "x"
    for index in range(rng.randint(1, 3)):
        kind, constant, width = rng.choice(["product", "twice", "turn", "mean", "relu"]), f"c{index}", rng.randint(2, 6)
        if kind == "product":
            constants[constant], call, sizes = (
                weights(sizes[-1], width),
                f"MatMul({last}, {constant})",
                [*sizes[:-1], width],
            )
        elif kind == "twice":
            call, sizes = f"Concat<axis=1>({last}, {last})", [2 * sizes[0], *sizes[1:]]
        elif kind == "turn" and len(sizes) == 2:
            call, sizes = f"Transpose<perm=[0,2,1]>({last})", sizes[::-1]
        elif kind == "mean" and len(sizes) == 2:
            call, sizes = f"ReduceMean<axes=[1],keepdims=0>({last})", sizes[1:]
        else:
            call = f"Relu({last})"
        lines.append(f"{(last := f't{index}')} = {call}")
    stated = [str(size) if rng.random() < 0.6 else f"e{axis}" for axis, size in enumerate(sizes)]
    signature = f"(float[n,{','.join(declared)}] x) => (float[n,{','.join(stated)}] scores)"
    model = graph(f"{signature} {{ {'  '.join(lines)}  scores = Identity({last}) }}", **constants)
    inputs, outputs = given, [size if text.isdigit() or rng.random() < 0.6 else -1 for size, text in zip(sizes, stated)]
    if rng.random() < 0.2:
        inputs[rng.randrange(rank)] += 1
    batch = rng.choice([0, 1, 4, 8])
    start = [] if batch else [-1]
    config = f"{BACKEND}max_batch_size: {batch}\n" + tensor("input", "x", start + inputs)
    config += tensor("output", "scores", start + outputs) if rng.random() < 0.6 else ""
    return {f"{name}/config.pbtxt": config, f"{name}/1/model.onnx": model}, sizes


def random_repositories(s: Suite) -> None:
    rng = s.random
    for index in range(40):
        sizes = [rng.randint(2, 6) for _ in range(rng.randint(1, 2))]
        files, middle = random_net(rng, sizes, "first")
        if index % 2:
            second, last = random_net(rng, middle, "second")
            batch = rng.choice([0, 1, 4])
            start = [] if batch else [rng.choice([1, 3])]
            lists = tensor("input", "x", start + sizes) + tensor("output", "scores", start + last)
            steps = step("first", {"x": "x"}, {"scores": "mid"}), step("second", {"x": "mid"}, {"scores": "scores"})
            files |= second | ensemble(batch, lists, *steps)
        s.add(f"random/{index}", files)


GROUPS = (
    ensembles, output_shapes, requests, model_files, labels, batch_tensors, sequences, states, warmups, settings,
    backend_settings, filled_batches, folders, random_repositories,
)  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True, help="an empty or new folder")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    suite = Suite(options.out, options.seed)
    for record in GROUPS:
        record(suite)
    (options.out / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in suite.cases))


if __name__ == "__main__":
    main()
