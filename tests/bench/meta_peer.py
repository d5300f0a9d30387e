"""Print the seconds that each `infer` request of a batch file takes on meta tensors, or null where they refuse it."""

import json
import sys
import timeit
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "conformance/record"))

import aten_wire as wire


def seconds(request):
    try:
        op, args, kwargs = wire.arguments(request, device="meta")
        return min(timeit.repeat(lambda: op(*args, **kwargs), number=1, repeat=4))
    except Exception:
        return None


warnings.simplefilter("ignore")
print(json.dumps([seconds(json.loads(line)["request"]) for line in Path(sys.argv[1]).read_text().splitlines()]))
