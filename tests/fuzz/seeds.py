"""Gather the seeds of fuzz targets, one file each: seeds.py FOLDER TARGET..."""

import base64
import gzip
import json
import shutil
import sys
import tarfile
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"
CASES = Path(__file__).parent.parent / "conformance" / "cases"
VERDICTS = Path(__file__).parent.parent / "verdicts"
PER_FAMILY = 5
LARGEST_IN_TAR = 16_000


def sample(path):
    """The first few cases of each family in a suite."""
    taken = Counter()
    with gzip.open(path, "rt") as lines:
        for case in map(json.loads, lines):
            family = (case["query"], *case["id"].split("/")[:2])
            taken[family] += 1
            if taken[family] <= PER_FAMILY:
                yield case


def recorded_requests():
    """Short requests, as lines of a batch."""
    for path in sorted(CASES.glob("*.jsonl.gz")):
        for case in sample(path):
            line = json.dumps({"query": case["query"], "request": case.get("request")})
            if "request" in case and len(line) < 4000:
                yield line.encode()


def recorded_files(path):
    """The file, or the files that a suite holds."""
    if path.name.endswith(".jsonl.gz"):
        return [base64.b64decode(case["bytes"]) for case in sample(path) if "bytes" in case]
    if path.name.endswith(".tar.xz"):
        with tarfile.open(path) as suite:
            return [suite.extractfile(file).read() for file in suite if file.isfile() and file.size < LARGEST_IN_TAR]
    return [path.read_bytes()]


def suite_files(suite, pattern):
    """The files of a suite of whole models."""
    with tarfile.open(VERDICTS / suite) as tar:
        return [tar.extractfile(member).read() for member in tar if member.isfile() and fnmatch(member.name, pattern)]


def seeds(target):
    yield from (path.read_bytes() for path in sorted((CORPUS / target).glob("*")))
    if (lines := CORPUS / f"{target}.txt").exists():
        yield from lines.read_bytes().splitlines()
    if target == "request":
        yield from recorded_requests()
    if (patterns := CORPUS / f"{target}.files").exists():
        for pattern in patterns.read_text().split():
            if ".tar.xz:" in pattern:
                yield from suite_files(*pattern.split(":"))
            yield from (seed for path in sorted(CASES.glob(pattern)) for seed in recorded_files(path))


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
