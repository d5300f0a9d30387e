"""Writing ONNX graphs for tests, with the standard library alone."""

import base64
import struct

from model_files import INT64, field, onnx, repeated


class Graph(list):
    """A GraphProto's parts."""


class Tensor(list):
    """A TensorProto's parts."""


class Reference(str):
    """An integer attribute that takes its value from the enclosing function's attribute of this name."""


def integers(name, *values):
    data = [struct.pack(f"<{len(values)}q", *values)]
    return Tensor(field(1, len(values)) + field(2, INT64) + field(8, name) + field(9, data))


def scalar(name, value):
    dtype, code = (1, "<f") if isinstance(value, float) else (INT64, "<q")
    return Tensor(field(2, dtype) + field(8, name) + field(9, [struct.pack(code, value)]))


def floats(name, *values):
    data = [struct.pack(f"<{len(values)}f", *values)]
    return Tensor(field(1, len(values)) + field(2, 1) + field(8, name) + field(9, data))


def attribute(name, value):
    if isinstance(value, Reference):
        return field(1, name) + field(20, 2) + field(21, value)
    if type(value) is list:
        return field(1, name) + field(20, 8) + repeated(9, value)
    kind, number = {int: (2, 3), str: (3, 4), Tensor: (4, 5), Graph: (5, 6), tuple: (7, 8)}[type(value)]
    return field(1, name) + field(20, kind) + repeated(number, value if isinstance(value, tuple) else [value])


def node(text, **attributes):
    """From "y, z = domain.Operator(a, b)"."""
    outputs, call = text.split(" = ")
    name, inputs = call.removesuffix(")").split("(")
    domain, _, operator = name.rpartition(".")
    names = repeated(1, inputs.split(", ") if inputs else []) + repeated(2, outputs.split(", "))
    return names + field(4, operator) + field(7, domain) + repeated(5, [attribute(*a) for a in attributes.items()])


def graph(inputs, nodes, outputs=("y",), weights=(), values=()):
    """A node may be its text alone, and an output its name."""
    nodes = [node(item) if isinstance(item, str) else item for item in nodes]
    outputs = [field(1, item) if isinstance(item, str) else item for item in outputs]
    parts = ((1, nodes), (5, weights), (11, inputs), (12, outputs), (13, values))
    return Graph(part for number, items in parts for part in repeated(number, items))


def function(signature, nodes, attributes=(), **defaults):
    """From "y = local.Name(a, b)"."""
    outputs, call = signature.split(" = ")
    name, inputs = call.removeprefix("local.").removesuffix(")").split("(")
    parts = field(1, name) + field(10, "local") + repeated(4, inputs.split(", ")) + repeated(5, outputs.split(", "))
    parts += repeated(6, attributes) + repeated(11, [attribute(*pair) for pair in defaults.items()])
    return parts + repeated(7, [node(item) if isinstance(item, str) else item for item in nodes])


def model(body, opset=21, functions=(), version=10):
    imports = field(8, field(2, opset)) if opset else []
    return b"".join(field(1, version) + field(7, body) + imports + repeated(25, functions))


def request(data, **fields):
    return {"base64": base64.b64encode(data).decode(), **fields}


def stand_in(inputs, outputs, weights=(), version=8):
    """A model, as parts, that runs and gives what it declares. Data decides each size that is not a number."""
    nodes, constants = [], []
    for name, shape, dtype in ((value.name, value.shape or (), value.dtype) for value in outputs):
        constants.append(integers(f"{name}.none"))
        for axis, size in enumerate(shape):
            if isinstance(size, int):
                constants.append(integers(f"{name}.{axis}", size))
            else:
                nodes.append(node(f"{name}.{axis}.real = RandomUniform()", shape=(1,)))
                nodes.append(node(f"{name}.{axis} = Cast({name}.{axis}.real)", to=INT64))
        sizes = ", ".join(f"{name}.{axis}" for axis in ("none", *range(len(shape))))
        nodes += [
            node(f"{name}.shape = Concat({sizes})", axis=0),
            node(f"{name}.zeros = ConstantOfShape({name}.shape)"),
        ]
        nodes.append(node(f"{name} = Cast({name}.zeros)", to=dtype))
    return onnx(inputs, outputs, [*weights, *constants], nodes, version)
