"""libshaped's relations and schema parser beside libtorch's, on freshly recorded cases if PyTorch is at hand."""

import gzip
import json
import subprocess

from harness import CASES, ROOT, ask_all
from measure import PROGRAMS, Row

RECORDER = ROOT / "tests/conformance/record/torch_types.py"


def cases(bench, suite):
    fresh = bench.folder / f"{suite}.jsonl"
    text = fresh.read_bytes() if fresh.exists() else gzip.decompress((CASES / f"{suite}.jsonl.gz").read_bytes())
    return [json.loads(line) for line in text.splitlines()]


def pairs(relations, query):
    """A line for each request of two types, as tests/bench/library.c reads it."""
    requests = [case["request"] for case in relations if case["query"] == query]
    requests = [one for one in requests if len(one.get("types", "ab")) == 2 and "merge_sizes" not in one]
    operands = [[*(one.get("types") or (one["sub"], one["super"])), one.get("hint", "None")] for one in requests]
    texts = iter(answer["text"] for answer in ask_all(("type", {"type": type_}) for row in operands for type_ in row))
    for request, first, second, hint in zip(requests, texts, texts, texts):
        yield "\t".join([first, second, hint * ("hint" in request), "union" * request.get("default_to_union", False)])


def rows(bench):
    recorder = [bench.peer_python, "-B", RECORDER, "--out", bench.folder] if bench.has_peer("torch") else None
    if recorder:
        subprocess.run([*recorder, "--seed", str(bench.random.getrandbits(31))], capture_output=True, check=True)
    relations = cases(bench, "relations")
    schemas = {case["request"]["signature"] for case in cases(bench, "signatures") if case["query"] == "signature"}
    inputs = {"unify": pairs(relations, "unify"), "subtype": pairs(relations, "subtype"), "signature": sorted(schemas)}
    for name, lines in inputs.items():
        (bench.folder / name).write_text("".join(f"{line}\n" for line in lines))

    report = (
        subprocess.check_output([*recorder, "--time", "--schemas", bench.folder / "signature"]) if recorder else b""
    )
    theirs = {line["operation"]: line["cpu_ns"] / 1e9 for line in map(json.loads, report.splitlines())}
    for name, work, operation, reach in (
        ("unify", "unify", "unifyTypes", 5),
        ("subtype", "subtype", "isSubtypeOf", 4),
        ("signature", "parse a schema", "parseSchema", 4),
    ):
        ours = float(subprocess.check_output([PROGRAMS / "library", name, bench.folder / name])) / 1e9
        yield Row(f"library: {work}", ours, f"libtorch {operation}", theirs.get(operation), reach)
