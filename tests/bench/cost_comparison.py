"""Sets `shaped cost` beside onnx-tool and PyTorch's counter, on a suite that tests/verdicts/record/cost.py made.

usage: cost_comparison.py SHAPED SUITE_FOLDER. Needs torch, onnx, onnx-tool and numpy.

onnx-tool also counts pointwise work and biases, so only its nodes of products are summed, and within 5% is right.
"""

import contextlib
import io
import json
import statistics
import subprocess
import sys
import time
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import onnx
import onnx_tool
import torch
from torch.utils.flop_counter import FlopCounterMode

PRODUCTS = {"MatMul", "Gemm", "Conv", "ConvTranspose", "Einsum", "Attention"}


def answer(folder, *arguments):
    return json.loads(subprocess.run([sys.argv[1], *arguments, "--json"], cwd=folder, capture_output=True).stdout)


def arrays(folder, case):
    """Inputs of the sizes that the case fixes."""
    inputs = answer(folder, "verify", *case["run"][1:])["inputs"]
    return {entry["name"]: np.ones(entry["type"]["shape"], entry["type"]["dtype"]) for entry in inputs}


def by_onnx_tool(path, inputs):
    graph = onnx_tool.Model(onnx.load(path)).graph
    graph.shape_infer(inputs)
    graph.profile()
    return 2 * sum(node.macs[0] for node in graph.nodemap.values() if node.op_type in PRODUCTS)


def by_counter(path, inputs):
    module = torch.export.load(path).module()
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        module(*map(torch.from_numpy, inputs.values()))
    return counter.get_total_flops()


def main():
    warnings.simplefilter("ignore")
    folder, outcomes, times = Path(sys.argv[2]), defaultdict(Counter), defaultdict(list)
    for case in map(json.loads, (folder / "cases.jsonl").read_text().splitlines()):
        path, truth, inputs = folder / case["run"][1], case["fields"]["flops"], arrays(folder, case)
        peer, slack = (by_onnx_tool, 0.05) if path.suffix == ".onnx" else (by_counter, 0)
        for name, count, margin in (
            (f"shaped, {path.suffix}", lambda *_, run=case["run"]: answer(folder, *run)["flops"], 0),
            (peer.__name__, peer, slack),
        ):
            start = time.perf_counter()
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    outcome = "right" if abs(count(path, inputs) - truth) <= margin * truth else "wrong"
            except Exception:
                outcome = "no answer"
            outcomes[name][outcome] += 1
            times[name].append(time.perf_counter() - start)
    for name, counts in outcomes.items():
        print(f"{name}: {dict(counts)}, median {1000 * statistics.median(times[name]):.1f} ms")


if __name__ == "__main__":
    main()
