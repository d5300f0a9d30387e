"""Every query's example through each interface, with the memo off. File queries are in the rows of their formats."""

import json
import subprocess

from harness import SHAPED, Daemon
from measure import PROGRAMS, Row, daemon, floor, process_time

BATCH_LINES = 20_000


def rows(bench):
    with Daemon() as lister:
        queries = [query for query in json.loads(lister.request("GET", "/v1").data)["queries"] if "example" in query]
    with floor() as fixed:
        fixed_time = fixed.request_time("/", bench.write_lines("request", [queries[0]["example"]]))
    empty_time = process_time(PROGRAMS / "empty", runs=100)

    for query in queries:
        name, request = query["name"], bench.write_lines("request", [query["example"]])
        with daemon("--memo=0") as running:
            yield Row(f"{name}: HTTP", running.request_time(f"/v1/{name}", request, 1), "fixed reply", fixed_time)
        if query["output"] == "json":
            lines = bench.write_lines("lines", [{"query": name, "request": query["example"]}] * BATCH_LINES)
            yield Row(
                f"{name}: batch, one thread", process_time(SHAPED, "batch", "--threads=1", lines, runs=3) / BATCH_LINES
            )
        yield Row(f"{name}: command", process_time(SHAPED, "query", name, request, runs=100), "empty main", empty_time)
        library = subprocess.check_output([PROGRAMS / "query", name], input=request.read_bytes())
        yield Row(f"{name}: library", float(library))
