"""libshaped's relations beside libtorch's, on freshly recorded cases if PyTorch is at hand."""

import gzip
import json
import subprocess

from harness import CASES, ROOT, ask_all
from measure import PROGRAMS, Row

RECORDER = ROOT / "tests/conformance/record/torch_types.py"


def pairs(relations, query):
    """A line for each request of two types, as tests/bench/library.c reads it."""
    requests = [case["request"] for case in relations if case["query"] == query]
    requests = [one for one in requests if len(one.get("types", "ab")) == 2 and "merge_sizes" not in one]
    operands = [[*(one.get("types") or (one["sub"], one["super"])), one.get("hint", "None")] for one in requests]
    texts = iter(answer["text"] for answer in ask_all(("type", {"type": type_}) for row in operands for type_ in row))
    for request, first, second, hint in zip(requests, texts, texts, texts):
        yield "\t".join([first, second, hint * ("hint" in request), "union" * request.get("default_to_union", False)])


def libtorch_times(bench):
    """Records a fresh suite into the bench's folder, and times libtorch on it."""
    recorder = [bench.peer_python, "-B", RECORDER, "--out", bench.folder]
    subprocess.run([*recorder, "--seed", str(bench.random.getrandbits(31))], capture_output=True, check=True)
    (schemas := bench.folder / "one-schema.txt").write_text("aten::relu(Tensor self) -> Tensor\n")
    report = subprocess.check_output([*recorder, "--time", "--schemas", schemas])
    return {line["operation"]: line["cpu_ns"] / 1e9 for line in map(json.loads, report.splitlines())}


def rows(bench):
    theirs = libtorch_times(bench) if bench.has_peer("torch") else {}
    with open(bench.folder / "relations.jsonl") if theirs else gzip.open(CASES / "relations.jsonl.gz") as lines:
        relations = [json.loads(line) for line in lines]
    for query, operation, reach in ("unify", "unifyTypes", 5), ("subtype", "isSubtypeOf", 4):
        (path := bench.folder / f"{query}.tsv").write_text("".join(f"{line}\n" for line in pairs(relations, query)))
        ours = float(subprocess.check_output([PROGRAMS / "library", query, path])) / 1e9
        yield Row(f"library: {query}", ours, f"libtorch {operation}", theirs.get(operation), reach)
