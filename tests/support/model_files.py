"""Writing small model files, and huge sparse ones, with the standard library alone."""

import json
import math
import struct
import zipfile

FLOAT, INT64, COMPLEX64 = 1, 7, 14


class Hole(int):
    """That many zero bytes, which take no room on disk."""


def length(parts):
    return sum(part if isinstance(part, Hole) else len(part) for part in parts)


def write(path, parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for part in parts:
            file.seek(part, 1) if isinstance(part, Hole) else file.write(part)
        file.truncate()
    return path


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number, value):
    """A protobuf field as a list of parts. The value is a number, a string, or such a list."""
    if isinstance(value, int):
        return [varint(number << 3), varint(value)]
    parts = [value.encode()] if isinstance(value, str) else value
    return [varint(number << 3 | 2), varint(length(parts)), *parts]


def repeated(number, values):
    return [part for value in values for part in field(number, value)]


def onnx_type(shape, dtype=FLOAT):
    dims = repeated(1, [field(2 if isinstance(size, str) else 1, size) for size in shape or ()])
    return field(1, field(1, dtype) + ([] if shape is None else field(2, dims)))


class Value(list):
    """A ValueInfoProto that remembers what it says."""


def onnx_value(name, shape, dtype=FLOAT):
    value = Value(field(1, name) + field(2, onnx_type(shape, dtype)))
    value.name, value.shape, value.dtype = name, shape, dtype
    return value


def onnx_tensor(name, shape):
    return repeated(1, shape) + field(2, FLOAT) + field(8, name) + field(9, [Hole(4 * math.prod(shape))])


def onnx(inputs=(), outputs=(), weights=(), nodes=(), version=8):
    graph = repeated(1, nodes) + repeated(5, weights) + repeated(11, inputs) + repeated(12, outputs)
    return field(1, version) + field(7, graph) + field(8, field(2, 17))


def safetensors(shapes):
    header, end = {}, 0
    for name, shape in shapes.items():
        start, end = end, end + 4 * math.prod(shape)
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    return [struct.pack("<Q", len(text)), text, Hole(end)]


def npy(header, nbytes):
    return [b"\x93NUMPY\1\0", struct.pack("<H", len(header)), header.encode(), Hole(nbytes)]


def zip64(members):
    """A stored archive of members that are lists of parts. Checksums are left out, as PyTorch may do."""
    parts, directory, offset = [], b"", 0
    for name, content in members.items():
        size = length(content)
        extra = struct.pack("<HH3Q", 1, 24, size, size, offset)
        common = struct.pack(
            "<5H3I2H", 45, 0, zipfile.ZIP_STORED, 0, 33, 0, 2**32 - 1, 2**32 - 1, len(name), len(extra)
        )
        directory += b"PK\1\2-\0" + common + struct.pack("<3H2I", 0, 0, 0, 0, 2**32 - 1) + name.encode() + extra
        member = [b"PK\3\4" + common + name.encode() + extra, *content]
        parts += member
        offset += length(member)
    end = b"PK\6\6" + struct.pack("<Q2H2I4Q", 44, 45, 45, 0, 0, len(members), len(members), len(directory), offset)
    locator = b"PK\6\7" + struct.pack("<IQI", 0, offset + len(directory), 1)
    return [*parts, directory, end, locator, b"PK\5\6\0\0\0\0" + b"\xff" * 12 + b"\0\0"]


def pickled(value):
    """Opcodes that push a string, a number or a tuple; bytes stand for themselves."""
    if isinstance(value, str):
        return b"X" + struct.pack("<I", len(value.encode())) + value.encode()
    if isinstance(value, int):
        return b"\x8a\x08" + struct.pack("<q", value)
    return b"(" + b"".join(map(pickled, value)) + b"t" if isinstance(value, tuple) else value


def pickled_tensor(shape, key="0"):
    storage = pickled(("storage", b"ctorch\nFloatStorage\n", key, "cpu", math.prod(shape))) + b"Q"
    strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return b"ctorch._utils\n_rebuild_tensor_v2\n" + pickled((storage, 0, tuple(shape), strides, b"\x89", b"}")) + b"R"


def checkpoint_of(opcodes, storages=None):
    """By default it has the storage of a pickled_tensor([2])."""
    storages = {"archive/data/0": [Hole(8)]} if storages is None else storages
    return zip64({"archive/data.pkl": [b"\x80\x02", opcodes, b"."], "archive/version": [b"3\n"], **storages})


def checkpoint(shapes):
    items = b"".join(pickled(name) + pickled_tensor(shape, name) for name, shape in shapes.items())
    storages = {f"archive/data/{name}": [Hole(4 * math.prod(shape))] for name, shape in shapes.items()}
    return checkpoint_of(b"}(" + items + b"u", storages)
