"""Integers that a file stores, or that sizes decide, are not taken for data. The frameworks gave each verdict."""

import json
import struct
import unittest

from flat_builder import INT32, Subgraph, Tensor, tflite
from flat_builder import integers as flat_integers
from harness import shaped
from model_files import INT64, field, onnx_value, repeated, write
from onnx_builder import floats, node

from system.formats.test_tflite import TensorFlowLite
from system.graph import test_graph
from system.graph.test_judgement import Judging

ONNX_INT32 = 6
X = onnx_value("x", [4])


def indices(count, last):
    return [0] * (count - 1) + [last]


def packed(dtype, values):
    return struct.pack(f"<{len(values)}{'q' if dtype == INT64 else 'i'}", *values)


class OnnxTables(Judging):
    def gathering(self, name, dtype, values, external=False):
        table = repeated(1, [len(values)]) + field(2, dtype) + field(8, "t")
        if external:
            write(self.folder / f"{name}.data", [packed(dtype, values)])
            table += field(13, field(1, "location") + field(2, f"{name}.data")) + field(14, 1)
        else:
            table += field(9, [packed(dtype, values)])
        # With a large weight, the file is not read whole.
        return self.file(name, [X], ["y = Gather(x, t)"], weights=[table, floats("w", *[0] * 100_000)])

    def test_a_table_is_read_or_doubted_wherever_it_lies(self):
        for dtype in INT64, ONNX_INT32:
            for external in False, True:
                for count, sound, broken in (3, 0, 1), (5000, 0, 1), (70_000, 3, 3), (200_000, 3, 3):
                    with self.subTest(dtype=dtype, external=external, count=count):
                        old = self.gathering("old", dtype, indices(count, 3), external)
                        new = self.gathering("new", dtype, indices(count, 4), external)
                        self.assert_exits(sound, "verify", old)
                        self.assert_exits(broken, "verify", new)
                        self.assert_exits(0, "compat", old, old)
                        self.assert_exits(broken, "compat", old, new)

    def test_an_external_table_that_was_not_sent_is_assumed(self):
        done = shaped("verify", "--json", "-", stdin=self.gathering("m", INT64, [0, 4], external=True).read_bytes())
        self.assertIn("data-decides", [entry["rule"] for entry in json.loads(done.stdout)["assumed"]])

    def test_a_list_in_a_constant_node(self):
        for count in 300, 70_000:
            for code, last in (0, 3), (1, 4):
                nodes = [node("t = Constant()", value_ints=tuple(indices(count, last))), "y = Gather(x, t)"]
                self.assert_exits(code, "verify", self.file("m", [X], nodes))


class TensorFlowLiteTables(TensorFlowLite):
    def gathering(self, name, values, *operators, **tensors):
        tensors = {"x": Tensor([10, 4]), "y": Tensor([-1, 4]), "t": flat_integers(*values)} | tensors
        return write(self.folder / name, [tflite(Subgraph(tensors, "x", operators, "y"))])

    def test_a_reversed_table_no_longer_rises(self):
        tensors = {"zero": flat_integers(0), "ten": flat_integers(10), "r": Tensor([1000], INT32)}
        operators = "r = REVERSE_V2 t zero", "i = SLICE r zero ten", "y = GATHER x i"
        path = self.gathering("m", range(1000), *operators, i=Tensor([10], INT32), **tensors)
        self.assert_exits(3, "verify", path, says="not followed")

    def test_a_table_too_long_to_read_is_no_data(self):
        old, new = (self.gathering(str(last), indices(70_000, last), "y = GATHER x t") for last in (9, 10))
        self.assert_exits(3, "verify", new, says="not followed")
        self.assert_exits(0, "compat", old, old)
        self.assert_exits(3, "compat", old, new)


class AtenOperands(unittest.TestCase):
    def verdict(self, bounds, op, *args, **kwargs):
        """`i` is a range with those bounds."""
        inputs = {"x": "f32[4,3]", "k": "i64[4]", "image": "f32[1,2,2]"}
        nodes = [test_graph.node("i", "arange.start_step", *bounds)]
        nodes += [test_graph.node("places", "view", "%i", [1, 2, 2])] if "%places" in args else []
        outputs = "y a b c" if "bag" in op else "y"
        return test_graph.graph(inputs, *nodes, test_graph.node(outputs, op, *args, **kwargs))["ok"]

    def test_divisors(self):
        for op in "floor_divide", "remainder.Tensor", "fmod.Tensor":
            for verdict, bounds in (True, (1, 5, 1)), (False, (0, 4, 1)), (False, (-1, 3, 1)), (None, (2, -2, -1)):
                self.assertIs(self.verdict(bounds, op, "%k", "%i"), verdict, (op, bounds))
        self.assertIs(self.verdict((0, 4, 1), "div.Tensor", "%k", "%i"), True)
        self.assertIs(self.verdict((0, 4, 1), "div.Tensor_mode", "%k", "%i", rounding_mode="floor"), False)
        self.assertIs(self.verdict((0, 4, 1), "remainder.Scalar", "%i", 0), False)

    def test_a_divisor_that_a_cast_may_wrap_to_zero(self):
        nodes = [
            test_graph.node("i", "arange.start_step", 254, 258, 1),
            test_graph.node("byte", "_to_copy", "%i", dtype="uint8"),
            test_graph.node("y", "floor_divide", "%k", "%byte"),
        ]
        self.assertIsNone(test_graph.graph({"k": "i64[4]"}, *nodes)["ok"])

    def test_python_raises_for_a_float_divisor_too(self):
        for op, args in ("operator.mod", [2.5, "%f"]), ("operator.pow", ["%m", -0.5]):
            for verdict, size in (True, 4), (False, 3):
                nodes = [
                    test_graph.node("n", "sym_size.int", "%x", 0),
                    test_graph.node("m", "operator.sub", "%n", 3),
                    test_graph.node("f", "operator.mul", "%m", 1.0),
                    test_graph.node("y", op, *args),
                ]
                self.assertIs(test_graph.graph({"x": f"f32[{size}]"}, *nodes)["ok"], verdict, op)

    def test_counts(self):
        for verdict, bounds in (True, (0, 4, 1)), (False, (-1, 3, 1)):
            self.assertIs(self.verdict(bounds, "bincount", "%i"), verdict)
            self.assertIs(self.verdict(bounds, "repeat_interleave.self_Tensor", "%x", "%i", 0, output_size=6), verdict)
        for verdict, bounds, size in (False, (0, 4, 1), 5), (True, (2, 3, 1), 8), (False, (2, 3, 1), 2):
            found = self.verdict(bounds, "repeat_interleave.self_Tensor", "%x", "%i", 0, output_size=size)
            self.assertIs(found, verdict, (bounds, size))
        for verdict, size in (True, 44850), (False, 44851):
            self.assertIs(self.verdict((0, 300, 1), "repeat_interleave.Tensor", "%i", output_size=size), verdict)

    def test_offsets_and_places(self):
        for verdict, bounds in (True, (0, 5, 2)), (False, (1, 3, 1)), (False, (0, 6, 5)), (None, (2, -1, -1)):
            self.assertIs(self.verdict(bounds, "_embedding_bag", "%x", "%k", "%i"), verdict, bounds)
        for verdict, start in (True, 8), (False, 9):
            self.assertIs(self.verdict((start, start + 4, 1), "take_along_dim", "%x", "%i"), verdict)
            self.assertIs(self.verdict((start, start + 4, 1), "max_unpool2d", "%image", "%places", [4, 3]), verdict)
