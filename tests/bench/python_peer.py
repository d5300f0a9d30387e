"""Prints, as JSON, the seconds that some calls take from Python: by shaped.query(), and on meta tensors."""

import json
import sys
import timeit

import torch

sys.path.insert(0, sys.argv[1])

import shaped

CALLS = {
    "matmul": [[8, 128, 64], [64, 32]],
    "conv2d": [[2, 3, 32, 32], [16, 3, 3, 3]],
    "add": [[8, 1, 64], [128, 64]],
    "linear": [[8, 128, 64], [32, 64]],
}


def both_times(name, shapes):
    types, tensors = [f"f32{shape}" for shape in shapes], [torch.empty(shape, device="meta") for shape in shapes]
    operator = getattr(torch.ops.aten, name)
    assert shaped.query("infer", op=f"aten.{name}", args=types)
    works = (lambda: shaped.query("infer", op=f"aten.{name}", args=types), lambda: operator(*tensors))
    return [min(timeit.repeat(work, number=200, repeat=5)) / 200 for work in works]


print(json.dumps({name: both_times(name, shapes) for name, shapes in CALLS.items()}))
