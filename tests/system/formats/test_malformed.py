"""Files that parse, and that their runtime still refuses."""

import json

from harness import CASES
from model_files import FLOAT, field, onnx_value, repeated, write
from onnx_builder import floats, graph, integers, node

from system.formats.test_pt2_records import members_of, zipped
from system.graph.test_judgement import Judging

X = onnx_value("x", [2])
OPSET = field(8, field(2, 21))


class Onnx(Judging):
    def test_the_parts_that_every_model_needs(self):
        body = graph([X], ["y = Relu(x)"])
        self.assert_exits(1, "verify", write(self.folder / "m", field(7, body) + OPSET), says="no ir_version")
        self.assert_exits(1, "verify", self.file("m", [X], ["y = Relu(x)"], outputs=()), says="no outputs")
        self.assert_exits(1, "verify", self.file("m", [X, field(1, "unused")], ["y = Relu(x)"]), says="has no type")

    def test_an_attribute_gives_its_type_from_version_2(self):
        body = graph([X], [node("y = Softmax(x)") + field(5, field(1, "axis") + field(3, 0))])
        for code, version in (0, 1), (1, 2), (1, 10):
            path = write(self.folder / "m", field(1, version) + field(7, body) + OPSET)
            self.assert_exits(code, "verify", path, "--runtime", "onnx", says="does not give its type" * code)

    def test_declared_types(self):
        for declared, says in [
            (field(1, field(1, 0)), "without an element type"),
            (field(4, []), "without an element type"),
            (field(9, []), "without an element type"),
            (field(8, field(1, FLOAT)), "is declared sparse"),
            (field(7, []), "is declared opaque"),
        ]:
            x, t, y = (field(1, name) + field(2, declared) for name in "xty")
            nodes = ["t = Relu(x)", "y = Relu(t)"]
            self.assert_exits(1, "verify", self.file("m", [x], nodes), says=says)
            self.assert_exits(1, "verify", self.file("m", [X], nodes, [y]), says=says)
            self.assert_exits(1, "verify", self.file("m", [X], nodes, values=[t]), says=says)

    def test_only_the_declarations_that_count_are_held_to_that(self):
        for name in "stale", "x":
            ignored = field(1, name) + field(2, field(1, field(1, 0)))
            self.assert_exits(0, "verify", self.file("m", [X], ["y = Relu(x)"], values=[ignored]))

    def test_an_initializer_has_as_many_elements_as_its_shape(self):
        for count in 2, 100_000:
            for dtype, number, width in (FLOAT, 4, 4), (11, 10, 8):
                for code, held in (1, 0), (1, count - 1), (0, count), (1, count + 1):
                    w = repeated(1, [count]) + field(2, dtype) + field(8, "w") + field(number, [bytes(width * held)])
                    self.assert_exits(code, "verify", self.file("m", [X], ["y = Identity(w)"], weights=[w]))
        for code, held in (1, [300]), (0, [300, 1]), (1, [300, 1, 2]):
            w = repeated(1, [2]) + field(2, 7) + field(8, "w") + repeated(7, held)
            self.assert_exits(code, "verify", self.file("m", [X], ["y = Identity(w)"], weights=[w]))

    def test_a_sparse_initializer_has_a_place_for_each_value(self):
        for code, places in (0, [0, 3]), (1, [0, 4]), (1, [-1, 3]), (1, [0]), (1, [0, 1, 2]):
            sparse = field(1, floats("w", 1, 2)) + field(2, integers("i", *places)) + repeated(3, [2, 2])
            body = graph([X], ["y = Add(x, w)"]) + field(15, sparse)
            self.assert_exits(code, "verify", write(self.folder / "m", field(1, 10) + field(7, body) + OPSET))

    def test_a_pad_that_copies_may_not_crop_all(self):
        for mode in "edge", "reflect", "wrap", "constant":
            for crop, code in (-1, 0), (-2, int(mode != "constant")):
                path = self.file("m", [X], [node("y = Pad(x, pads)", mode=mode)], weights=[integers("pads", crop, 0)])
                self.assert_exits(code, "verify", path)

    def test_an_empty_axis_is_not_padded_by_copying_nor_made_by_resizing(self):
        rows = [onnx_value("x", [1, "n"])]
        padded = self.file("p", rows, [node("y = Pad(x, pads)", mode="edge")], weights=[integers("pads", 0, 1, 0, 0)])
        nodes = ["s = Shape(x)", "half = Div(s, by)", "y = Resize(x, , , half)"]
        resized = self.file("r", rows, nodes, weights=[integers("by", 1, 2)])
        for code, path, size in (0, padded, 1), (1, padded, 0), (0, resized, 2), (1, resized, 1):
            self.assert_exits(code, "fits", path, f"x=f32[1,{size}]")


class Programs(Judging):
    def test_a_block_that_returns_nothing_loads_from_2_16(self):
        members = members_of(next(CASES.glob("*/regions.pt2")))
        program = json.loads(members["models/model.json"])
        nodes = program["graph_module"]["graph"]["nodes"]
        block = json.loads(json.dumps(next(each for each in nodes if "higher_order.wrap" in each["target"])))
        block["outputs"] = []
        next(each["arg"] for each in block["inputs"] if "as_graph" in each["arg"])["as_graph"]["graph"]["outputs"] = []
        nodes.append(block)
        for code, version in (1, "2.9.1"), (1, "2.15.0+cpu"), (0, "2.16.0"), (0, "3.0.0"):
            members["models/model.json"] = json.dumps(program | {"torch_version": version})
            path = write(self.folder / "m.pt2", [zipped(members)])
            self.assert_exits(code, "verify", path, says="returns nothing" * code)
