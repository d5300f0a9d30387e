"""Large requests through each interface, per item, and the command's growth from a tenth of the size."""

import base64
import json
import subprocess

import model_files
from harness import SHAPED
from measure import PROGRAMS, Row, daemon, process_time
from rows_graph import chain
from rows_onnx import chain as onnx_chain


def tensors(chance, count):
    return [f"f32[{at + 1},{chance.randint(1, 1024)}]" for at in range(count)]


def union(members):
    return {"kind": "union", "members": members}


def wide(elements):
    return {"kind": "tuple", "elements": elements}


def weights(types):
    return {"weights": {f"layers.{at}.weight": type_ for at, type_ in enumerate(types)}}


def inputs(types):
    return {f"x{at}": type_ for at, type_ in enumerate(types)}


def schemas(types, extra=""):
    return [f"x::op{at}(Tensor self, int[2] dims, *, bool keep=False{extra}) -> Tensor" for at in range(len(types))]


def definition(types):
    return f"def f({', '.join(f'x{at}: {type_}' for at, type_ in enumerate(types))}) -> int"


def checkpoint(types):
    return b"".join(model_files.safetensors({f"layers.{at}.weight": [0, at] for at in range(len(types))})[:2])


def unify_check(type_):
    return {"query": "unify", "request": {"types": [type_, "f32[2,3]"]}}


# A query, what is counted, how many, and its request over that many distinct tensor types.
LOADS = [
    ("type", "union members", 16_000, lambda t: {"type": union(t)}),
    ("equal", "tuple elements", 100_000, lambda t: {"types": [wide(t), wide(t)]}),
    ("subtype", "union members", 16_000, lambda t: {"sub": union(t[::2]), "super": union(t)}),
    ("unify", "tuple elements", 100_000, lambda t: {"types": [wide(t), wide(t[::-1])]}),
    ("subtract", "union members", 16_000, lambda t: {"type": union(t), "remove": t[::2]}),
    ("match", "formals", 20_000, lambda t: {"formals": [f"f32[a{i},b{i}]" for i in range(len(t))], "actuals": t}),
    ("promote", "operands", 20_000, lambda t: {"operands": t, "rules": "torch"}),
    ("broadcast", "shapes", 50_000, lambda t: {"shapes": [[1, "n", 3]] * len(t)}),
    ("signature", "parameters", 10_000, lambda t: {"signature": definition(t)}),
    ("call", "arguments", 10_000, lambda t: {"signatures": [definition(t)], "args": t}),
    ("bind", "keywords", 10_000, lambda t: {"signature": definition(t), "args": [], "kwargs": inputs(t)}),
    ("donate", "leaves", 50_000, lambda t: {"args": [t], "donate_argnums": [0], "outputs": t[::-1]}),
    ("infer", "tensors", 50_000, lambda t: {"op": "aten.cat", "args": [[type_.split(",")[0] + "]" for type_ in t]]}),
    ("graph", "nodes", 100_000, lambda t: chain(len(t))),
    ("model", "tensors", 50_000, checkpoint),
    ("verify", "nodes", 100_000, lambda t: onnx_chain(len(t))),
    ("compat", "weights", 50_000, lambda t: {"old": weights(t), "new": weights(t)}),
    ("compat", "schemas", 45_000, lambda t: {"old": schemas(t), "new": schemas(t, ", int more=0")}),
    ("fits", "inputs", 20_000, lambda t: {"model": {"inputs": inputs(t)}, "inputs": inputs(t)}),
    ("check", "checks", 20_000, lambda t: {"checks": inputs(map(unify_check, t))}),
]


def written(bench, request):
    path = bench.folder / "request"
    path.write_bytes(request if isinstance(request, bytes) else json.dumps(request, separators=(",", ":")).encode())
    return path


def posting_time(port, name, path):
    curl = ["curl", "-sf", "-o/dev/null", "-w%{time_total}", f"127.0.0.1:{port}/v1/{name}", "--data-binary", f"@{path}"]
    return min(float(subprocess.check_output(curl)) for _ in range(3))


def rows(bench):
    start = process_time(PROGRAMS / "empty", runs=30)
    for name, counted, count, make in LOADS:
        tenth = process_time(SHAPED, "query", name, written(bench, make(tensors(bench.random, count // 10)))) - start
        request = make(tensors(bench.random, count))
        path = written(bench, request)
        command = process_time(SHAPED, "query", name, path, runs=3) - start
        yield Row(f"{name}, {count:,} {counted}, each: command", command / count, "a tenth", 10 * tenth / count, 0.5)
        with daemon("--memo=0") as running:
            yield Row("  HTTP", posting_time(running.port, name, path) / count)
        inline = {"base64": base64.b64encode(request).decode()} if isinstance(request, bytes) else request
        line = bench.write_lines("line", [{"query": name, "request": inline}])
        yield Row("  batch", (process_time(SHAPED, "batch", line, runs=3) - start) / count)
        yield Row(
            "  library", float(subprocess.check_output([PROGRAMS / "query", name], input=path.read_bytes())) / count
        )
