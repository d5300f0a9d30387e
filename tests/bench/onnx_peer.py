"""Print the seconds that onnx.shape_inference takes on a model's bytes, as a mean."""

import sys
import timeit
from pathlib import Path

from onnx.onnx_cpp2py_export.shape_inference import infer_shapes

model = Path(sys.argv[1]).read_bytes()
# The compiled function, since the public one also parses its result in Python. It checks types, strictly.
calls, seconds = timeit.Timer(lambda: infer_shapes(model, True, True, False)).autorange()
print(seconds / calls)
