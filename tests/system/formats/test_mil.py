"""The `mil` wrapper where coremltools, and so the recorded cases, stop: tuples, variadic dimensions, list lengths."""

import base64
import unittest

from harness import ask
from model_files import field, repeated

SCALAR = {"tensorType": {"dataType": "BFLOAT16"}}, field(1, field(1, 13))


def answer(mil):
    return ask("type", {"type": {"mil": mil if isinstance(mil, dict) else base64.b64encode(b"".join(mil)).decode()}})


class Mil(unittest.TestCase):
    def assert_both(self, forms, expected):
        for form in forms:
            self.assertEqual(answer(form)["type"], ask("type", {"type": expected})["type"])

    def test_tuple(self):
        self.assert_both(
            ({"tupleType": {"types": [SCALAR[0]] * 2}}, field(3, repeated(1, [SCALAR[1]] * 2))), "tuple[bf16[], bf16[]]"
        )
        self.assert_both(({"tupleType": {}}, field(3, [])), "Tuple[()]")

    def test_constant_length(self):
        for length in (0, 3):
            as_json = {"listType": {"type": SCALAR[0], "length": {"constant": {"size": str(length)}}}}
            binary = field(2, field(1, SCALAR[1]) + field(2, field(1, field(1, length))))
            self.assert_both((as_json, binary), {"kind": "list", "element": "bf16[]", "length": length})

    def test_variadic(self):
        dimensions = [{"unknown": {"variadic": True}}, {"constant": {"size": 4}}]
        as_json = {"tensorType": {"dataType": "FLOAT32", "rank": 2, "dimensions": dimensions}}
        binary = field(1, field(1, 11) + field(2, 2) + repeated(3, [field(2, field(1, 1)), field(1, field(1, 4))]))
        self.assert_both((as_json, binary), {"kind": "tensor", "dtype": "float32", "shape": ["*", 4]})
        for actual, fits in (("f32[4]", True), ("f32[2,3,4]", True), ("f32[4,2]", False)):
            self.assertIs(ask("subtype", {"sub": actual, "super": {"mil": as_json}})["ok"], fits)

    def test_a_fault_points_inside(self):
        problem = answer({"stateType": {"wrappedType": {"tensorType": {"dataType": "INT8", "rank": 1}}}})
        self.assertEqual(problem["pointer"], "/type/mil/stateType/wrappedType/tensorType")
        self.assertIn("rank 1", problem["detail"])

    def test_nesting_is_limited(self):
        deep = SCALAR[1]
        for _ in range(200):
            deep = field(5, field(1, deep))
        self.assertEqual(answer(deep)["status"], 413)
