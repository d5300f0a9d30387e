"""`verify` on ONNX, from bytes to answer, per node: beside onnx.shape_inference, and at ten times the size."""

import subprocess

from harness import CASES, ask
from measure import PROGRAMS, Row, best_in_turns, daemon
from model_files import onnx_value
from onnx_builder import graph, integers, model

MODELS = ("resnet18-legacy", "bert-dynamo", "llama-legacy")


def node_time(data):
    seconds = best_in_turns(lambda: float(subprocess.check_output([PROGRAMS / "query", "verify"], input=data)))[0]
    return seconds / ask("verify", data)["nodes"]


def chain(length):
    """Blocks of a matrix product, a reshape to sizes that are worked out, and a residual sum."""
    block = ["a{0} = MatMul(v{0}, w)", "s{0} = Shape(a{0})", "t{0} = Mul(s{0}, k)", "b{0} = Reshape(a{0}, t{0})"]
    nodes = [text.format(at, at + 1) for at in range(length // 5) for text in (*block, "v{1} = Add(b{0}, v{0})")]
    inputs = [onnx_value("v0", ["batch", "seq", 64]), onnx_value("w", [64, 64])]
    return model(graph(inputs, nodes, [f"v{length // 5}"], [integers("k", 1, 1, 1)]))


def rows(bench):
    for name in MODELS:
        path = CASES / "onnx" / f"{name}.onnx"
        data = path.read_bytes()
        theirs = bench.peer("onnx_peer.py", path) / ask("verify", data)["nodes"] if bench.has_peer("onnx") else None
        yield Row(f"verify {name}, per node: library", node_time(data), "onnx.shape_inference", theirs)
        with daemon("--memo=0") as running:
            posted = running.posting_time("/v1/verify", data) / ask("verify", data)["nodes"]
        yield Row("  HTTP", posted, "onnx.shape_inference", theirs, reach=6)
    yield Row(
        "verify 100,000 ONNX nodes, per node",
        node_time(chain(100_000)),
        "of 10,000 nodes",
        node_time(chain(10_000)),
        0.8,
    )
