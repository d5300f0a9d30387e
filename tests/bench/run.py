"""Print the rows of each tests/bench/rows_NAME.py, whose `rows(bench)` yields measure.Row objects."""

import argparse
import importlib
import random
import sys
import tempfile
from pathlib import Path

from measure import CORES, HERE, Bench

SCALES = {"s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")], "B": [(2**20, "MiB"), (2**10, "KiB")]}
LAYOUT = "{:<46} {:>9}  {:<26} {:>9} {:>7} {:>6} {}"


def amount(value, unit):
    scale, name = next((step for step in SCALES[unit] if value >= step[0]), SCALES[unit][-1])
    return f"{value / scale:.{3 if value < 999 * scale else 4}g} {name}"


def cells(row):
    ours, reach = amount(row.ours, row.unit), f"{row.reach:.3g}" if row.reach else ""
    if row.theirs is None:
        return row.work, ours, row.beside, "", "", reach, "no peer" if row.beside else ""
    ratio = row.theirs / row.ours
    verdict = "" if not row.reach else "reached" if ratio >= row.reach else "SHORT"
    return row.work, ours, row.beside, amount(row.theirs, row.unit), f"{ratio:.2f}", reach, verdict


def main():
    names = sorted(path.stem.removeprefix("rows_") for path in HERE.glob("rows_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(names)}")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--peer-python", default=sys.executable)
    options = parser.parse_args()
    print(f"seed {options.seed}, {len(CORES)} cores; the ratio is theirs over ours")
    print(LAYOUT.format("work", "shaped", "beside", "theirs", "ratio", "reach", ""))
    for name in options.names or names:
        print()
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(random.Random(options.seed), Path(folder), options.peer_python)
            for row in importlib.import_module(f"rows_{name}").rows(bench):
                print(LAYOUT.format(*cells(row)).rstrip(), flush=True)


if __name__ == "__main__":
    main()
