"""Every model of the ONNX project's tests, against a reading of its protobuf that shares nothing with the product."""

import base64
import collections
import math
import os
import tarfile
import unittest
from pathlib import Path

from harness import ask_all

DTYPES = """- float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64 complex128
    bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz uint4 int4 float4_e2m1fn float8_e8m0fnu
    uint2 int2"""


def varint(stream):
    number = 0
    for position, byte in enumerate(stream):
        number |= (byte & 127) << 7 * position
        if byte < 128:
            return number
    return None


def fields(message):
    """Each field's values by its number."""
    found, stream = collections.defaultdict(list), iter(message)
    while tag := varint(stream):
        value = {1: 8, 5: 4}.get(tag & 7) or varint(stream)
        found[tag >> 3].append(bytes(next(stream) for _ in range(value)) if tag & 7 else value)
    return found


def dimension(message):
    dim = fields(message)
    if dim[1]:
        return dim[1][0] if dim[1][0] < 2**63 else None
    return dim[2][0].decode() or None if dim[2] else None


def type_of(message):
    members = fields(message)
    number = next(number for number in (1, 4, 5, 9) if members[number])
    body = fields(members[number][0])
    if number == 1:
        shape = {"shape": [dimension(dim) for dim in fields(body[2][0])[1]]} if body[2] else {}
        return {"kind": "tensor", "dtype": DTYPES.split()[body[1][0]], **shape}
    if number == 5:
        return {"kind": "dict", "key": {"kind": "str" if body[1] == [8] else "int"}, "value": type_of(body[2][0])}
    return {"kind": "list" if number == 4 else "optional", "element": type_of(body[1][0])}


def expected(model):
    graph = fields(fields(model)[7][0])
    weights = {
        tensor[8][0]: {"kind": "tensor", "dtype": DTYPES.split()[tensor[2][0]], "shape": tensor[1]}
        for tensor in map(fields, graph[5])
    }
    inputs, outputs = ([(value[1][0], type_of(value[2][0])) for value in map(fields, graph[n])] for n in (11, 12))
    return {
        "inputs": [pair for pair in inputs if pair[0] not in weights],
        "outputs": outputs,
        "weights": sorted(weights.items()),
        "parameters": sum(math.prod(weight["shape"]) for weight in weights.values()),
    }


def found(answer):
    lists = {key: answer[key] for key in ("inputs", "outputs", "weights")}
    pairs = {key: [(entry["name"].encode(), entry["type"]) for entry in entries] for key, entries in lists.items()}
    return {**pairs, "parameters": answer["parameters"]}


class OnnxModels(unittest.TestCase):
    def test_every_model(self):
        with tarfile.open(Path(os.environ["SHAPED_DATA"], "files/onnx-tests.tar.xz")) as archive:
            models = {item.name: archive.extractfile(item).read() for item in archive if item.name.endswith(".onnx")}
        self.assertGreater(len(models), 1000)
        answers = ask_all(("model", {"base64": base64.b64encode(model).decode()}) for model in models.values())
        for (name, model), answer in zip(models.items(), answers, strict=True):
            with self.subTest(name):
                self.assertTrue(answer.get("ok"), answer)
                self.assertEqual(found(answer), expected(model))
