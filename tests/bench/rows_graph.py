"""`graph` through HTTP on one core, per node: beside FakeTensorProp, and at a hundred times the size."""

import gzip
import json

from harness import CASES
from measure import Row, best_in_turns, daemon

MODELS = ("resnet18", "llama")


def recorded(model):
    with gzip.open(CASES / "graphs.jsonl.gz", "rt") as lines:
        return next(case["request"] for case in map(json.loads, lines) if case["id"] == f"graph/{model}/exported")


def chain(length):
    """Blocks of a linear layer, a view and a residual sum."""
    nodes = []
    for at in range(length // 4):
        steps = [
            ("aten.linear.default", [{"ref": f"v{at}"}, {"ref": "w"}], f"a{at}"),
            ("aten.gelu.default", [{"ref": f"a{at}"}], f"b{at}"),
            ("aten.view.default", [{"ref": f"b{at}"}, ["batch", -1, 64]], f"c{at}"),
            ("aten.add.Tensor", [{"ref": f"c{at}"}, {"ref": f"v{at}"}], f"v{at + 1}"),
        ]
        nodes += [{"op": op, "args": args, "outputs": [output]} for op, args, output in steps]
    return {"inputs": {"v0": "f32[batch,seq,64]", "w": "f32[64,64]"}, "nodes": nodes, "outputs": nodes[-1]["outputs"]}


def node_time(bench, request):
    path = bench.write_lines("graphs", [request])

    def timing():
        with daemon("--memo=0") as running:
            return running.request_time("/v1/graph", path, connections=1) / len(request["nodes"])

    return best_in_turns(timing)[0]


def rows(bench):
    for model in MODELS:
        request = recorded(model)
        theirs = (
            bench.peer("fake_tensor_peer.py", bench.write_lines("graph", [request]))
            if bench.has_peer("torch")
            else None
        )
        yield Row(f"HTTP graph, {model}, per node", node_time(bench, request), "FakeTensorProp, warm", theirs, reach=30)
    large, small = node_time(bench, chain(100_000)), node_time(bench, chain(1_000))
    yield Row("HTTP graph of 100,000 nodes, per node", large, "of 1,000 nodes", small, reach=0.8)
