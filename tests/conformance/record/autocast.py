"""Record what eager PyTorch gives under autocast on the CPU: for the recorded operator calls, and for one export."""

import argparse
import collections
import gzip
import itertools
import json
import re
import warnings
from pathlib import Path

import aten_wire as wire
import torch
from exports import saved
from hollow_pt2 import write_hollow
from torch import nn
from torch._higher_order_ops.scan import scan

FLOAT = re.compile(r'"(f32|f64|f16|bf16)\[|"dtype": "(float32|float64|float16|bfloat16)"')
MIXES = [("f32", "f32"), ("bf16", "bf16"), ("bf16", "f32"), ("f32", "bf16"), ("f16", "f32")]


def with_floats(call, first, others):
    dtypes = itertools.chain([first], itertools.repeat(others))

    def spelled(match):
        return f'"{next(dtypes)}[' if match[1] else f'"dtype": "{wire.LONG[next(dtypes)]}"'

    return FLOAT.sub(spelled, json.dumps(call))


def calls(folder):
    """Two calls of each operator, in each mix of floating-point dtypes."""
    taken = collections.Counter()
    for suite in ("ops", "ops_uncommon"):
        with gzip.open(folder / f"{suite}.jsonl.gz", "rt") as lines:
            for case in map(json.loads, lines):
                call = case["request"]
                usable = case["expect"]["ok"] and call["op"].count(".") == 2 and FLOAT.search(json.dumps(call))
                if usable and taken[call["op"]] < 2:
                    taken[call["op"]] += 1
                    yield from map(json.loads, sorted({with_floats(call, *mix) for mix in MIXES}))


def runs(folder):
    for call in calls(folder):
        op, args, kwargs = wire.arguments(call, fill="ones")
        try:
            with torch.autocast("cpu", torch.bfloat16):
                results = wire.flatten(op(*args, **kwargs))
        except (IndexError, RuntimeError):
            continue
        yield {"call": call, "dtypes": [wire.name_of(item.dtype) for item in results if torch.is_tensor(item)]}


class Regions(nn.Module):
    """A region with autocast off inside one with it on; then a scan."""

    def __init__(self):
        super().__init__()
        self.linear, self.norm = nn.Linear(8, 8), nn.LayerNorm(8)

    def forward(self, x):
        with torch.autocast("cpu", torch.bfloat16):
            lower = self.norm(self.linear(x))
            with torch.autocast("cpu", enabled=False):
                full = x @ x.T
            mixed = full @ lower
        return mixed, self.linear(x), *scan(lambda total, row: (total + row, row[:3] * 2), torch.zeros(8), x)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder that holds the operator cases")
    folder = parser.parse_args().out
    warnings.simplefilter("ignore")
    program = torch.export.export(Regions(), (torch.ones(5, 8),), dynamic_shapes=({0: torch.export.Dim.DYNAMIC},))
    write_hollow(saved(program), folder / "exports/regions.pt2")
    write_hollow(saved(program.run_decompositions()), folder / "exports/regions-core.pt2")
    wire.write_cases(folder / "autocast.runs.gz", runs(folder))


if __name__ == "__main__":
    main()
