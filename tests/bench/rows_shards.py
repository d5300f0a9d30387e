"""Checkpoints in shards, from start to exit with a warm cache: a mixture of experts, and a Llama against its config."""

import subprocess

from harness import SHAPED
from inputs import expert_weights, write_shards
from measure import Row, memory_row, process_time


def baseline_time(bench, count):
    folder = write_shards(bench.folder / str(count), expert_weights(bench.random, count), count // 1000)
    baseline = bench.folder / "baseline.json"
    baseline.write_bytes(subprocess.check_output([SHAPED, "model", "--json", folder]))
    return process_time(SHAPED, "compat", baseline, folder, runs=3) / count


def rows(bench):
    shapes = expert_weights(bench.random, 140_000)
    old, new = (write_shards(bench.folder / name, shapes, 200) for name in ("old", "new"))
    theirs = bench.peer("models_peer.py", "shards", old, 0)["seconds"] if bench.has_peer("safetensors") else None
    yield Row("model, 140,000 tensors in 200 shards", process_time(SHAPED, "model", old), "safe_open, warm", theirs, 2)
    yield memory_row(64, "model", old)
    yield Row("compat of two such", process_time(SHAPED, "compat", old, new))
    yield memory_row(128, "compat", old, new)
    large, tenth = baseline_time(bench, 500_000), baseline_time(bench, 50_000)
    yield Row("compat, 500,000 tensors with a baseline, each", large, "of 50,000", tenth, 0.8)
    if bench.has_peer("torch", "transformers"):
        llama = bench.peer("models_peer.py", "folder", bench.folder / "llama", bench.random.random())
        ours = process_time(SHAPED, "verify", write_shards(bench.folder / "llama", llama["shapes"], 4), runs=50)
        yield Row("verify, a folder of Llama 8B", ours, "meta device, warm", llama["seconds"], 20)
