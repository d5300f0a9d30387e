"""Parsing ATen schemas through the library."""

import gzip
import json
import subprocess

from harness import CASES
from measure import PROGRAMS, Row

RECORDER = CASES.parent / "record/torch_types.py"


def recorded_schemas():
    with gzip.open(CASES / "signatures.jsonl.gz", "rt") as lines:
        cases = [json.loads(line) for line in lines]
    return "".join(case["request"]["signature"] + "\n" for case in cases if "signature/registered" in case["id"])


def libtorch_time(bench, schemas):
    (bench.folder / "relations.jsonl").touch()
    command = [bench.peer_python, RECORDER, "--time", "--out", bench.folder, "--schemas", schemas]
    line = subprocess.check_output(command, text=True).splitlines()[-1]
    return json.loads(line)["cpu_ns"] / 1e9


def rows(bench):
    schemas = bench.folder / "schemas.txt"
    schemas.write_text(recorded_schemas())
    ours = json.loads(subprocess.check_output([PROGRAMS / "schemas"], input=schemas.read_bytes()))
    theirs = libtorch_time(bench, schemas) if bench.has_peer("torch") else None
    yield Row("library: parse a schema", ours["first"], "libtorch", theirs, reach=4)
    yield Row("library: parse a schema, repeated", ours["again"], "libtorch", theirs)
