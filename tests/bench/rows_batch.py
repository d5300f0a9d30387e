"""`shaped batch`: what all cores gain, and growth with ten times the lines."""

from harness import SHAPED
from inputs import unify_request
from measure import CORES, Row, process_time

LINES = 50_000


def rows(bench):
    def per_line(path, count, *options):
        return process_time(SHAPED, "batch", path, *options) / count

    lines = [{"query": "unify", "request": unify_request(bench.random)} for _ in range(10 * LINES)]
    usual, tenfold = bench.write_lines("usual", lines[:LINES]), bench.write_lines("tenfold", lines)
    alone = per_line(tenfold, 10 * LINES, "--threads=1")
    yield Row(f"batch unify on {len(CORES)} cores, per line", per_line(tenfold, 10 * LINES), "one thread", alone)
    yield Row(
        f"batch of {10 * LINES:,} lines, per line", alone, "a tenth of them", per_line(usual, LINES, "--threads=1"), 0.8
    )
