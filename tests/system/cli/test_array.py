"""The `array` query: .npy files of zeros and ones."""

import ast
import math
import struct
import unittest

from harness import Daemon, ask, shaped

# Each dtype that .npy can name, with its descriptor and the struct format of its parts.
DTYPES = {
    "bool": ("|b1", "?"),
    "int8": ("|i1", "b"),
    "int16": ("<i2", "h"),
    "int32": ("<i4", "i"),
    "int64": ("<i8", "q"),
    "uint8": ("|u1", "B"),
    "uint16": ("<u2", "H"),
    "uint32": ("<u4", "I"),
    "uint64": ("<u8", "Q"),
    "float16": ("<f2", "e"),
    "float32": ("<f4", "f"),
    "float64": ("<f8", "d"),
    "complex64": ("<c8", "ff"),
    "complex128": ("<c16", "dd"),
}


class Array(unittest.TestCase):
    def made(self, **request):
        """The header and the data of the file."""
        result = shaped("query", "array", stdin=request)
        self.assertEqual((result.returncode, result.stdout[:8]), (0, b"\x93NUMPY\1\0"), result.stdout[:300])
        end = 10 + int.from_bytes(result.stdout[8:10], "little")
        self.assertEqual((end % 64, result.stdout[end - 1 : end]), (0, b"\n"))
        return ast.literal_eval(result.stdout[10:end].decode()), result.stdout[end:]

    def test_every_dtype(self):
        for dtype, (descriptor, parts) in DTYPES.items():
            for fill, value in ("zeros", 0), ("ones", 1):
                with self.subTest(dtype=dtype, fill=fill):
                    header, data = self.made(type=f"{dtype}[2,3]", fill=fill)
                    self.assertEqual(header, {"descr": descriptor, "fortran_order": False, "shape": (2, 3)})
                    self.assertEqual(list(struct.iter_unpack(f"<{parts}", data)), [(value, 0)[: len(parts)]] * 6)

    def test_dims_fix_names_expressions_and_runs(self):
        rows = [
            ("u8[]", {}, ()),
            ("u8[n]", {"n": 3, "unused": 9}, (3,)),
            ("u8[*batch, (h+1)//2, h]", {"batch": [2, 1], "h": 5}, (2, 1, 3, 5)),
            ("Optional[u8[n:0..4, 2]{device=cpu}]", {"n": 0}, (0, 2)),
        ]
        for type_, dims, shape in rows:
            header, data = self.made(type=type_, dims=dims)
            self.assertEqual((header["shape"], data), (shape, bytes(math.prod(shape))))

    def test_refusals(self):
        rows = [
            ({"type": "bf16[2]"}, "/type", "no name for bfloat16"),
            ({"type": "float8_e4m3fn[2]"}, "/type", "no name for float8_e4m3fn"),
            ({"type": "string[2]"}, "/type", "string"),
            ({"type": "any[2]"}, "/type", "with a dtype and a shape"),
            ({"type": "int"}, "/type", "found int"),
            ({"type": "f32[2,?]"}, "/type", "dimension 1 is unknown"),
            ({"type": "f32[n-3]", "dims": {"n": 1}}, "/type", "found -2"),
            ({"type": "f32[batch]", "dims": {"bacth": 1}}, "/dims", '"batch"; give it in "dims", which has "bacth"'),
            ({"type": "f32[n:2..8]", "dims": {"n": 9}}, "/dims/n", "expected n to be at most 8, found 9"),
            ({"type": "f32[*b]", "dims": {"b": 2}}, "/dims/b", "expected an array"),
            ({"type": "f32[2]", "fill": "one"}, "/fill", 'did you mean "ones"?'),
        ]
        for request, pointer, words in rows:
            with self.subTest(request):
                problem = ask("array", request)
                self.assertEqual((problem["status"], problem["pointer"]), (400, pointer))
                self.assertIn(words, problem["detail"])

    def test_the_limit(self):
        for type_ in f"u8[{2**30 + 1}]", f"f32[{2**40},{2**40}]", f"f32[0,{2**62}]":
            problem = ask("array", {"type": type_})
            self.assertEqual((problem["status"], problem["limit"]), (413, "array_bytes"))

    def test_the_daemon_streams_the_same_bytes(self):
        request = {"type": "c128[1000,333]", "fill": "ones"}
        with Daemon() as daemon:
            response = daemon.request("POST", "/v1/array", request)
        self.assertEqual(response.getheader("Content-Type"), "application/octet-stream")
        self.assertTrue(response.data == shaped("query", "array", stdin=request).stdout)
        self.assertTrue(response.data[128:] == struct.pack("<dd", 1, 0) * 333000)
