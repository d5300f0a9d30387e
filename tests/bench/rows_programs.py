"""Graphs of real architectures, from start to exit. The peers make them."""

import json
import re
import zipfile

from harness import SHAPED
from measure import Row, memory_row, process_time


def repeated(path, times):
    """A .pt2 that does all its work so many times, with only the first time's results used; and its count of nodes."""
    larger = path.with_stem(f"times-{times}")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(larger, "w") as target:
        member = next(name for name in source.namelist() if name.endswith("/models/model.json"))
        program = json.loads(source.read(member))
        graph = program["graph_module"]["graph"]
        made = set(re.findall(r'name": "(\w+)"', json.dumps([node["outputs"] for node in graph["nodes"]])))
        tables = {
            key: {name: graph[key][name] for name in made & graph[key].keys()}
            for key in graph
            if key.endswith("_values")
        }
        nodes = json.dumps(graph["nodes"])
        for copy in range(1, times):
            names = {name: f"{name}_{copy}_of" for name in made}
            renamed = re.sub(
                r'("as_name": "|{"name": ")(\w+)(?="})', lambda m, names=names: m[1] + names.get(m[2], m[2]), nodes
            )
            graph["nodes"] += json.loads(renamed)
            for key, table in tables.items():
                graph[key] |= {names[name]: value for name, value in table.items()}
        for name in source.namelist():
            target.writestr(name, json.dumps(program) if name == member else source.read(name))
    return larger, len(graph["nodes"])


def rows(bench):
    if not bench.has_peer("torch", "transformers", "onnxruntime"):
        return
    llama, bert = bench.folder / "llama.pt2", bench.folder / "bert.onnx"
    theirs = bench.peer("models_peer.py", "program", llama, bench.random.random())["seconds"]
    ours = process_time(SHAPED, "verify", llama)
    yield Row("verify, a Llama .pt2 of 80 layers", ours, "torch.export.load, warm", theirs, 150)
    yield memory_row(32, "verify", llama)

    large, nodes = repeated(llama, 25)
    each = process_time(SHAPED, "verify", large, runs=2) / nodes
    yield Row(f"verify, a .pt2 of {nodes:,} nodes, each", each, "the Llama's", 25 * ours / nodes, 0.8)
    yield memory_row(512, "verify", large)

    requests = [{"model": {"file": llama.name}, "inputs": {"ids": f"i64[2,{8 * n}]"}} for n in range(1, 19)]
    checks = bench.folder / "checks.json"
    checks.write_text(json.dumps({"checks": {str(n): {"query": "fits", "request": r} for n, r in enumerate(requests)}}))
    yield Row("a check file that asks 18 times about the Llama", process_time(SHAPED, "check", checks))
    yield memory_row(32, "check", checks)

    run = bench.peer("models_peer.py", "session", bert, bench.random.random())
    ours = process_time(SHAPED, "fits", bert, f"ids=i64{run['shape']}", runs=50)
    yield Row("fits, a BERT of 6 layers", ours, "a session and a run, warm", run["seconds"], 50)
