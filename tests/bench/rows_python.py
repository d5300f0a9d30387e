"""The Python package: importing it, and one call."""

import subprocess

from harness import SHAPED
from measure import Row

PACKAGE = SHAPED.parent / "python"
IMPORTING = (
    "import sys, time; sys.path.insert(0, '{}'); t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
)


def rows(bench):
    def import_time(name):
        return min(
            float(subprocess.check_output([bench.peer_python, "-c", IMPORTING.format(PACKAGE, name)])) for _ in range(3)
        )

    has_torch = bench.has_peer("torch")
    yield Row("import shaped", import_time("shaped"), "import torch", import_time("torch") if has_torch else None, 50)
    for name, (ours, theirs) in (bench.peer("python_peer.py", PACKAGE) if has_torch else {}).items():
        yield Row(f"infer {name} from Python", ours, "meta tensors", theirs, 3)
