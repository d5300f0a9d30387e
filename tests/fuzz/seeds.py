"""Gather the seeds of fuzz targets, one file each: seeds.py FOLDER TARGET..."""

import gzip
import json
import shutil
import sys
from collections import Counter
from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"
CASES = Path(__file__).parent.parent / "conformance" / "cases"
PER_FAMILY = 5


def recorded_requests():
    """The first few cases of each family, as lines of a batch."""
    taken = Counter()
    for path in sorted(CASES.glob("*.jsonl.gz")):
        with gzip.open(path, "rt") as lines:
            for case in map(json.loads, lines):
                family = (path.name, case["query"], *case["id"].split("/")[:2])
                taken[family] += 1
                if "request" in case and taken[family] <= PER_FAMILY:
                    line = json.dumps({"query": case["query"], "request": case["request"]})
                    if len(line) < 4000:
                        yield line.encode()


def seeds(target):
    yield from (path.read_bytes() for path in sorted((CORPUS / target).glob("*")))
    if (lines := CORPUS / f"{target}.txt").exists():
        yield from lines.read_bytes().splitlines()
    if target == "request":
        yield from recorded_requests()
    if (patterns := CORPUS / f"{target}.files").exists():
        for pattern in patterns.read_text().split():
            yield from (path.read_bytes() for path in sorted(CASES.glob(pattern)))


def main():
    for target in sys.argv[2:]:
        folder = Path(sys.argv[1], target)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for number, seed in enumerate(seeds(target)):
            (folder / str(number)).write_bytes(seed)
        if not any(folder.iterdir()):
            sys.exit(f"the fuzz target {target} has no seeds")


if __name__ == "__main__":
    main()
