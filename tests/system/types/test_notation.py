"""Types as JSON: what reads back, and where a bad request is blamed."""

import unittest

from harness import ask, ask_all


def tensor(**fields):
    return {"kind": "tensor", **fields}


class ObjectForm(unittest.TestCase):
    def test_object_and_text_both_read_back(self):
        texts = [
            "f32[n:2..8, 2*n + 1, ?:1..4, ?, *rest]",
            "f32[2*(n:2..8) + m, (n + (k:0..))//2]",
            "f32[n, 3]{strides=[3*(s:2..), s], device=cuda:0, requires_grad=True, undefined=None, weak=True}",
            'f32["batch size", "a+b", "None", 2*"a b", *"c d"]',
            "any[2, ?]{stride_properties=[(1, True, 1), (?, ?, ?)]}",
            'Class[m.C, module](w: f32[2], def "run(Tensor x) -> Tensor")',
            'Interface[m.I](def "def size(dim: int = 0) -> int")',
            'Function[m.f](def "f(int n) -> int")',
            "Tuple[NamedTuple[m.P](x: Enum[m.E, str](A, B)), Tuple[State[f16[2]], ...], List[T, length=0]]",
            "Literal[True, -3, 'a\\n', None]",
        ]
        for text, first in zip(texts, ask_all(("type", {"type": text}) for text in texts), strict=True):
            with self.subTest(text):
                self.assertTrue(first.get("ok"), first)
                self.assertEqual(ask_all(("type", {"type": first[key]}) for key in ("type", "text")), [first, first])

    def test_a_range_is_stated_once_where_a_name_stands_only_in_expressions(self):
        ranged = {"name": "n", "min": 2, "max": 8}
        hidden = ask("type", {"type": "f32[2*(n:2..8), n + 1]"})["type"]["shape"]
        self.assertEqual(hidden, [{"name": "2*n", "where": [ranged]}, "n + 1"])
        self.assertEqual(ask("type", {"type": "f32[2*n, n:2..8]"})["type"]["shape"], ["2*n", ranged])

    def test_pasted_shapes_and_dtypes(self):
        answer = ask("type", {"type": tensor(dtype={"dtype": "torch.float32"}, shape="torch.Size([2, 3])")})
        self.assertEqual(answer["text"], "f32[2,3]")


class BadRequests(unittest.TestCase):
    def test_the_pointer_and_the_nearest_name(self):
        rows = [
            ({"kind": "tensro"}, "/kind", 'did you mean "tensor"?'),
            ({"knid": "int"}, "/knid", 'did you mean "kind"?'),
            ({"dtype": "f32", "shape": [2]}, "/kind", '"kind" is missing'),
            ({"kind": "int", "element": "int"}, "/element", "unknown field"),
            ({"kind": "list", "elements": "int"}, "/elements", 'did you mean "element"?'),
            ({"kind": "list"}, "/element", "is missing"),
            ({"kind": "list", "element": "int", "length": -1}, "/length", "0 or more"),
            ({"kind": "dict", "key": "int[]", "value": "int"}, "/key", "key"),
            ({"kind": "tuple", "elements": ["int", "List[Intt]"]}, "/elements/1", "column 6: unknown type"),
            ({"kind": "tuple", "elements": ["int"], "name": "P", "fields": []}, "/fields", "each of the 1"),
            ({"kind": "tuple", "elements": [], "rest": "int"}, "/rest", "has no"),
            ({"kind": "union", "members": []}, "/members", "at least one"),
            ({"kind": "literal", "value": 0.5}, "/value", "found a real number"),
            ({"kind": "class", "name": "C", "attributes": {"a/b": 3}}, "/attributes/a~1b", "expected a type"),
            ({"kind": "interface", "name": "I", "methods": ["f("]}, "/methods/0", "column 3"),
            (tensor(dtype="flaot32"), "/dtype", '"float32"'),
            (tensor(shape=[2, "h+"]), "/shape/1", "column 3"),
            (tensor(shape=[2, -2]), "/shape/1", "0 or more"),
            (tensor(shape=[2.0]), "/shape/0", "found a real number"),
            (tensor(shape=[{"name": "n", "mim": 2}]), "/shape/0/mim", 'did you mean "min"?'),
            (tensor(shape=[{"name": "n", "min": 3, "max": 2}]), "/shape/0", "3"),
            (tensor(shape=[2, 3], strides=[1]), "/strides", "each of the 2 dimensions"),
            (tensor(strides=[1]), "/strides", 'needs a "shape"'),
            (tensor(shape=[2], stride_properties=[{"index": 1}]), "/stride_properties/0/index", "from 0 to 0"),
            (tensor(device="cdua"), "/device", '"cuda"'),
            ({"value": {"a": [1, "x"]}}, "/value/a/1", "this is str and those before it are int"),
            ({"value": [[]]}, "/value/0", "an empty array"),
            ({"value": 1, "fake": True}, "/fake", "unknown field"),
            ({"cpp": "std::vector<int>"}, "/cpp", 'column 13: libtorch has no type for "int"'),
        ]
        answers = ask_all(("type", {"type": type_}) for type_, _, _ in rows)
        for (type_, pointer, words), answer in zip(rows, answers, strict=True):
            with self.subTest(type_):
                self.assertEqual((answer.get("status"), answer.get("pointer")), (400, f"/request/type{pointer}"))
                self.assertIn(words, answer["detail"])


class Signatures(unittest.TestCase):
    def test_a_schema(self):
        answer = ask("signature", {"signature": "my::op(int n=2, *, Tensor(a!) out, ...) -> Tensor(a!) result"})
        n, out = answer["parameters"]
        self.assertEqual((n["default"], n["writes"], out["writes"], out["alias"]), ("2", False, True, "(a!)"))
        self.assertEqual(answer["returns"], [{"name": "result", "type": tensor(), "alias": "(a!)"}])
        self.assertTrue(answer["open_parameters"])
        self.assertNotIn("overload", answer)

    def test_a_def_line(self):
        answer = ask("signature", {"signature": "def f(a, /, b: bool[], *c, d=1, **e)", "rules": "jax"})
        self.assertEqual(
            [parameter["passing"] for parameter in answer["parameters"]],
            ["positional_only", "positional_or_keyword", "var_positional", "keyword_only", "var_keyword"],
        )
        self.assertEqual(answer["parameters"][1]["type"], tensor(dtype="bool", shape=[]))
        self.assertEqual(answer["returns"], [{"type": {"kind": "any"}}])
