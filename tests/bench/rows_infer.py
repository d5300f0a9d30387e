"""`infer` through a batch on one thread, JSON included, beside the same calls on meta tensors."""

import gzip
import json
import statistics

from harness import CASES, SHAPED
from measure import Row, process_time

SAMPLE, REPEATS = 2000, 25


def rows(bench):
    with gzip.open(CASES / "ops.jsonl.gz", "rt") as lines:
        cases = [case for case in map(json.loads, lines) if case["expect"]["ok"]]
    sample = [{"query": "infer", "request": case["request"]} for case in bench.random.sample(cases, SAMPLE)]
    median = mean = None
    if bench.has_peer("torch"):
        times = [time for time in bench.peer("meta_peer.py", bench.write_lines("sample", sample)) if time]
        median, mean = statistics.median(times), statistics.mean(times)
    ours = process_time(SHAPED, "batch", "--threads=1", bench.write_lines("lines", sample * REPEATS)) / SAMPLE / REPEATS
    yield Row("batch infer, one thread, mean per line", ours, "meta tensors, median", median, reach=6)
    yield Row("batch infer, one thread, mean per line", ours, "meta tensors, mean", mean)
