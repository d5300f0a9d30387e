"""Print the seconds per node that a warm FakeTensorProp takes on a `graph` request, with its names as dynamic sizes."""

import json
import sys
import timeit
from pathlib import Path

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, StatelessSymbolicContext
from torch.fx.passes.fake_tensor_prop import FakeTensorProp

sys.path.insert(0, str(Path(__file__).parents[1] / "conformance/record"))

import aten_wire as wire
from aten_graphs import ARITHMETIC, EXAMPLE


def module_of(request):
    graph = torch.fx.Graph()
    values = {name: graph.placeholder(name) for name in request["inputs"]}
    for node in request["nodes"]:
        if node["op"] in ARITHMETIC:
            op, args, kwargs = (
                ARITHMETIC[node["op"]],
                wire.decode(node["args"], "int", point=EXAMPLE, values=values),
                {},
            )
        else:
            op, args, kwargs = wire.arguments(node, point=EXAMPLE, values=values)
        result = torch.fx.Proxy(graph.call_function(op, tuple(args), kwargs))
        many = node["outputs"][0].endswith("_out0")
        values |= {name: (result[at] if many else result).node for at, name in enumerate(node["outputs"])}
    graph.output([values[name] for name in request["outputs"]])
    return torch.fx.GraphModule(torch.nn.Module(), graph)


def fake(mode, type_):
    tensor = wire.make_tensor(type_, point=EXAMPLE)
    shape = type_["shape"] if isinstance(type_, dict) else tensor.shape
    sizes = [DimDynamic.STATIC if isinstance(size, int) else DimDynamic.DUCK for size in shape]
    return mode.from_tensor(tensor, symbolic_context=StatelessSymbolicContext(dynamic_sizes=sizes))


def main():
    request = json.loads(Path(sys.argv[1]).read_text())
    mode = FakeTensorMode(shape_env=ShapeEnv())
    inputs = [fake(mode, type_) for type_ in request["inputs"].values()]
    propagation = FakeTensorProp(module_of(request), mode)
    with enable_python_dispatcher():
        times = timeit.repeat(lambda: propagation.propagate_dont_convert_inputs(*inputs), number=1, repeat=5)
    print(min(times) / len(request["nodes"]))


if __name__ == "__main__":
    main()
