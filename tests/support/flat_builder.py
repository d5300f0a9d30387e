"""Writing TensorFlow Lite and jax.export files with the standard library alone.

A table is a dict from slots to fields. A field is a table, a string, a list of those, a Number or Numbers.
"""

import collections
import struct
from typing import NamedTuple


class Number(NamedTuple):
    code: str
    value: float


class Numbers(NamedTuple):
    code: str
    values: list


def flat(root, identifier=b""):
    data = bytearray(bytes(4) + identifier)
    waiting = collections.deque([(0, root)])

    def refer(item):
        waiting.append((len(data), item))
        data.extend(bytes(4))

    def put_table(table):
        """Each field takes eight bytes, so that all are aligned."""
        count = max(table, default=-1) + 1
        data.extend(bytes(-(len(data) + 2 * count) % 4))
        offsets = [4 + 8 * slot if slot in table else 0 for slot in range(count)]
        start = len(data) + 4 + 2 * count
        skew = -(start + 4) % 8
        offsets = [offset and offset + skew for offset in offsets]
        data.extend(struct.pack(f"<{count + 2}Hi", 4 + 2 * count, 4 + skew + 8 * count, *offsets, 4 + 2 * count))
        for slot, value in sorted(table.items()):
            data.extend(bytes(start + offsets[slot] - len(data)))
            data.extend(struct.pack("<" + value.code, value.value)) if isinstance(value, Number) else refer(value)
        data.extend(bytes(start + 4 + skew + 8 * count - len(data)))
        return start

    def put_vector(item):
        data.extend(bytes(-(len(data) + 4) % 16))
        start = len(data)
        if isinstance(item, str):
            data.extend(struct.pack("<I", len(item.encode())) + item.encode() + bytes(2 - len(item.encode()) % 2))
        elif isinstance(item, Numbers):
            data.extend(struct.pack(f"<I{len(item.values)}{item.code}", len(item.values), *item.values))
        else:
            data.extend(struct.pack("<I", len(item)))
            for one in item:
                refer(one)
        return start

    while waiting:
        place, item = waiting.popleft()
        data.extend(bytes(len(data) % 2))
        struct.pack_into("<I", data, place, (put_table if isinstance(item, dict) else put_vector)(item) - place)
    return bytes(data)


# ---- TensorFlow Lite ----

FLOAT32, INT32, BOOL, INT8, RESOURCE = 0, 2, 6, 9, 13
CODES = {"ADD": 0, "CONCATENATION": 2, "FULLY_CONNECTED": 9, "LOGISTIC": 14, "RELU": 19, "RESHAPE": 22, "CUSTOM": 32}
CODES |= {"LESS": 58, "IF": 118, "WHILE": 119, "CALL_ONCE": 129, "VAR_HANDLE": 142, "READ_VARIABLE": 143}
CODES |= {"ASSIGN_VARIABLE": 144, "SUM": 74, "STABLEHLO_CASE": 209, "GATHER": 36, "SLICE": 65, "REVERSE_V2": 105}
CODES |= {"MAXIMUM": 55}
OPTIONS = {"CONCATENATION": 10, "IF": 92, "WHILE": 93, "CALL_ONCE": 103}


class Tensor(NamedTuple):
    """A size of -1 is dynamic. `data` is bytes, or the offset and the size of some that lie after the FlatBuffer."""

    shape: list
    dtype: int = FLOAT32
    data: object = None
    scale: tuple = ()  # with the zero point
    is_state: bool = False


class Operator(NamedTuple):
    """`text` is "y = ADD x w", and a name in another letter case is custom. `options` are integers, slot by slot."""

    text: str
    options: tuple = ()
    version: int = 1


class Subgraph(NamedTuple):
    """`inputs` and `outputs` are names in `tensors`, with spaces between them."""

    tensors: dict
    inputs: str
    operators: list
    outputs: str


def integers(*values):
    return Tensor([len(values)], INT32, struct.pack(f"<{len(values)}i", *values))


def tensor_table(name, tensor, buffers):
    sizes = [1 if size == -1 else size for size in tensor.shape]
    table = {0: Numbers("i", sizes), 1: Number("b", tensor.dtype), 3: name, 7: Numbers("i", tensor.shape)}
    if tensor.scale:
        table[4] = {2: Numbers("f", tensor.scale[:1]), 3: Numbers("q", tensor.scale[1:])}
    if tensor.data:
        table[2] = Number("I", len(buffers))
        if isinstance(tensor.data, bytes):
            buffers.append({0: Numbers("B", tensor.data)})
        else:
            buffers.append({1: Number("Q", tensor.data[0]), 2: Number("Q", tensor.data[1])})
    return table | {5: Number("b", tensor.is_state), 8: Number("b", 1)}


def places(subgraph, names):
    return Numbers("i", [list(subgraph.tensors).index(name) for name in names.split()])


def operator_table(subgraph, operator, codes):
    operator = Operator(operator) if isinstance(operator, str) else operator
    outputs, _, call = operator.text.partition("=")
    name, _, inputs = call.strip().partition(" ")
    code = int(name) if name.isdigit() else CODES.get(name, CODES["CUSTOM"])
    codes.append({0: Number("b", min(code, 127)), 2: Number("i", operator.version), 3: Number("i", code)})
    if code == CODES["CUSTOM"]:
        codes[-1][1] = name
    table = {0: Number("I", len(codes) - 1), 1: places(subgraph, inputs), 2: places(subgraph, outputs)}
    if name == "STABLEHLO_CASE":
        table |= {11: Number("B", 23), 12: {0: Numbers("i", operator.options)}}
    elif operator.options:
        table[3] = Number("B", OPTIONS[name])
        table[4] = {slot: Number("i", value) for slot, value in enumerate(operator.options)}
    return table


def signature_table(key, index, subgraph):
    def ports(names):
        return [{0: name, 1: Number("I", *places(subgraph, name).values)} for name in names.split()]

    return {0: ports(subgraph.inputs), 1: ports(subgraph.outputs), 2: key, 4: Number("I", index)}


def tflite(*subgraphs, signatures=("serving_default",), version=3):
    """Each signature is of the subgraph at its place."""
    buffers, codes = [{}], []
    tables = [
        {
            0: [tensor_table(name, tensor, buffers) for name, tensor in subgraph.tensors.items()],
            1: places(subgraph, subgraph.inputs),
            2: places(subgraph, subgraph.outputs),
            3: [operator_table(subgraph, operator, codes) for operator in subgraph.operators],
        }
        for subgraph in subgraphs
    ]
    keys = [signature_table(key, index, subgraphs[index]) for index, key in enumerate(signatures)]
    return flat({0: Number("I", version), 1: codes, 2: tables, 4: buffers, 7: keys}, b"TFL3")


# ---- jax.export ----

VARIABLE_ASSERTED = "Input shapes do not match the polymorphic shapes specification."


def constraint(side):
    """The message that stands for `side >= 0`."""
    return f"Input shapes do not match the symbolic shape constraint c. Expected '{side}' to be greater or equal to 0"


def bytecode(strings):
    def number(value):
        return struct.pack("<H", value << 2 | 2)

    ended = [string.encode() + b"\0" for string in strings]
    section = number(len(ended)) + b"".join(number(len(one)) for one in reversed(ended)) + b"".join(ended)
    return b"ML\xefR" + number(6) + b"test\0" + b"\0" + number(len(section)) + section


class Custom(NamedTuple):
    """A registered class, such as a named tuple."""

    name: str
    members: list


def pytree(tree):
    """An array is `...`."""
    if isinstance(tree, Custom):
        return {0: Number("b", 5), 1: [pytree(member) for member in tree.members], 3: tree.name}
    if isinstance(tree, dict):
        return {0: Number("b", 4), 1: [pytree(member) for member in tree.values()], 2: list(tree)}
    if isinstance(tree, (tuple, list)):
        return {0: Number("b", 2 if isinstance(tree, tuple) else 3), 1: [pytree(member) for member in tree]}
    return {0: Number("b", int(tree is None))}


def sharded(mesh, *spec, explicit=True, unreduced=(), indexed=True):
    """The fields that give one result a sharding: as since version 10, or else as before it."""
    axes = {0: Numbers("I", list(mesh.values())), 1: list(mesh), 2: Numbers("b", [1 + explicit] * len(mesh))}
    named = {1: {0: [{0: [axis] if axis else []} for axis in spec], 2: list(unreduced)}}
    return {20: [axes], 21: [named], 25: Numbers("I", [1])} if indexed else {8: [{2: named | {0: axes}}]}


def jax_export(
    inputs, outputs, strings=(VARIABLE_ASSERTED,), platforms=("cpu",), devices=1, result=None, vjp_order=0, fields=None
):
    """Of a function from float32 arrays to a tuple of them, or to the tree `result`.

    Shapes are such as "n,4", or "host:n,4" in the host's memory.
    """

    def types(shapes):
        return [
            {1: shape.split(":")[-1].split(","), 2: Number("b", 10), 3: Number("b", 1 + (":" in shape))}
            for shape in shapes
        ]

    def gradient(order):
        return {17: {0: Number("H", 9)} | gradient(order - 1)} if order else {}

    return flat(
        {
            0: Number("H", 9),
            2: pytree(((...,) * len(inputs), {})),
            3: types(inputs),
            4: pytree(result or (...,) * len(outputs)),
            5: types(outputs),
            9: list(platforms),
            13: Numbers("B", bytecode(strings)),
            **gradient(vjp_order),
            18: Number("I", devices),
            **(fields or {}),
        }
    )
