"""`shaped query` from start to exit."""

from harness import SHAPED
from inputs import unify_request
from measure import PROGRAMS, Row, best_in_turns, process_time


def rows(bench):
    request = bench.write_lines("request.json", [unify_request(bench.random)])
    ours, empty = best_in_turns(
        lambda: process_time(SHAPED, "query", "unify", request, runs=200),
        lambda: process_time(PROGRAMS / "empty", runs=200),
    )
    yield Row("shaped query, whole process", ours, "empty main, libc alone", empty, reach=0.5)
    torch = process_time(bench.peer_python, "-c", "import torch", runs=3) if bench.has_peer("torch") else None
    yield Row("shaped query, whole process", ours, "import torch", torch, reach=1000)
