"""`shaped model` on files of 1 GiB and 256 tensors, from start to exit, with a warm cache."""

import model_files as files
from harness import SHAPED
from measure import Row, memory_row, process_time

SHAPES = {f"layers.{i}.weight": [1024, 1024] for i in range(256)}
SAFETENSORS = """import sys, safetensors
with safetensors.safe_open(sys.argv[1], "np") as file:
    print([file.get_slice(name).get_shape() for name in file.keys()])"""
ONNX = "import sys, onnx; print([weight.dims for weight in onnx.load(sys.argv[1]).graph.initializer])"


def rows(bench):
    weights = [files.onnx_tensor(*pair) for pair in SHAPES.items()]
    for name, parts, peer, script, reach in (
        ("safetensors", files.safetensors(SHAPES), "safe_open", SAFETENSORS, 15),
        ("onnx", files.onnx(weights=weights), "onnx.load", ONNX, 250),
    ):
        solid = [bytes(part) for part in parts]
        path = files.write(bench.folder / f"model.{name}", solid)
        theirs = process_time(bench.peer_python, "-c", script, path, runs=3) if bench.has_peer(name) else None
        work = f"shaped model, 1 GiB of {name}"
        yield Row(work, process_time(SHAPED, "model", path, runs=100), peer, theirs, reach)
        yield memory_row(16, "model", path)
        path.unlink()
