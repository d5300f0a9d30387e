"""Each question about files through each interface, on the docs' small examples and on large generated files."""

import json
import os
import shutil
import subprocess
import sys

import model_files
from harness import ROOT, SHAPED
from inputs import expert_weights, write_shards
from measure import PROGRAMS, Row, daemon, process_time
from rows_onnx import chain

BATCH_LINES = 8
FROM_PYTHON = """import json, sys, timeit, shaped
request = json.loads(sys.argv[2])
print(min(timeit.repeat(lambda: shaped.query(sys.argv[1], format="json", **request), number=1, repeat=5)))"""

# The command's arguments.
QUESTIONS = [
    "verify onnx/unet.onnx",
    "fits onnx/unet.onnx image=f32[1,3,64,64]",
    "compat exports/net.onnx exports/net.onnx",
    "cost onnx/unet.onnx",
    "verify torch/t5.pt2",
    "verify coreml/unet.mlmodel",
    "verify tflite/any-batch.tflite",
    "verify jax/mlp.jaxexport",
    "verify folders/llama",
    "verify tiny.gguf",
    "verify long.onnx",
    "fits long.onnx v0=f32[2,8,64] w=f32[64,64]",
    "compat long.onnx long.onnx",
    "cost long.onnx",
    "model shards",
    "compat shards shards",
]


def request_for(query, path, *rest):
    if query == "compat":
        return {"old": {"file": path}, "new": {"file": rest[0]}}
    if query == "fits":
        return {"model": {"file": path}, "inputs": dict(word.split("=") for word in rest)}
    return {"file": path} | ({"saved": True} if query == "model" else {})


def rows(bench):
    root = shutil.copytree(ROOT / "docs/examples", bench.folder / "root")
    model_files.write(root / "long.onnx", [chain(bench.random.randrange(45_000, 55_000))])
    write_shards(root / "shards", expert_weights(bench.random, 50_000), 50)
    with_package = os.environ | {"PYTHONPATH": str(SHAPED.parent / "python")}
    os.chdir(root)
    with daemon("--memo=0", "--root", root) as running:
        for question in QUESTIONS:
            query, *arguments = question.split()
            request = request_for(query, *arguments)
            text = json.dumps(request)
            yield Row(f"{query} {arguments[0]}: command", process_time(SHAPED, query, "--json", *arguments))
            yield Row("  HTTP", running.posting_time(f"/v1/{query}", text.encode()))
            line = json.dumps({"query": query, "request": {k: v for k, v in request.items() if k != "saved"}}) + "\n"
            yield Row("  batch", running.posting_time("/v1/batch", line.encode() * BATCH_LINES) / BATCH_LINES)
            yield Row(
                "  library", float(subprocess.check_output([PROGRAMS / "query", query, "files"], input=text.encode()))
            )
            python = [sys.executable, "-c", FROM_PYTHON, query, text]
            yield Row("  Python", float(subprocess.check_output(python, env=with_package)))
    os.chdir(ROOT)
