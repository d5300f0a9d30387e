"""`verify` on ONNX graphs: what the recorded cases do not check."""

import base64
import gzip
import json
import random
import tempfile
import unittest
from pathlib import Path

from harness import CASES, ask, ask_all, shaped
from model_files import INT64, field, onnx_tensor, onnx_value, varint, write
from onnx_builder import Reference, floats, function, graph, integers, model, node, request, scalar

X = onnx_value("x", ["n", 3])
BOOL = 9
FLAG = onnx_value("c", [], BOOL)


def verify(*parts, fields=None, weights=(), values=(), **options):
    data = model(graph(*parts, weights=weights, values=values), **options)
    return ask_all([("verify", request(data, **{"runtime": "onnx"} | (fields or {})))])[0]


def operator_cases():
    names = ("onnx_operators", "onnx_ml", "microsoft_operators", "microsoft_newer")
    suites = (CASES / f"{name}.jsonl.gz" for name in names)
    return [json.loads(line) for suite in suites for line in gzip.decompress(suite.read_bytes()).splitlines()]


class OnnxTest(unittest.TestCase):
    def assert_gives(self, answer, *shapes):
        self.assertIs(answer.get("ok"), True, answer)
        self.assertEqual([output["type"].get("shape") for output in answer["outputs"]], list(shapes))

    def assert_says(self, answer, verdict, words, at=None):
        self.assertIs(answer["ok"], verdict, answer)
        self.assertIn(words, answer["reason"])
        if at:
            self.assertEqual(answer["node"], at)


class Validity(OnnxTest):
    def test_names(self):
        for nodes, words in [
            (["y = Relu(z)"], 'reads "z", which nothing defines'),
            (["y = Relu(z)", "z = Relu(y)"], "it is in a cycle: it reads node y"),
            (["y = Relu(y)"], "it is in a cycle"),
            (["y = Relu(x)", "y = Neg(x)"], '"y" is defined twice'),
            (["x = Relu(x)", "y = Neg(x)"], '"x" is defined twice'),
            (["z = Relu(x)"], 'nothing defines the output "y"'),
        ]:
            with self.subTest(nodes):
                self.assert_says(verify([X], nodes), False, words)
        self.assert_says(verify([X, X], ["y = Relu(x)"]), False, 'two inputs are called "x"')

    def test_nodes_out_of_order_are_sorted(self):
        branch = graph([], ["b = Relu(a)", "a = Transpose(z)"], ["b"])
        answer = verify([X, FLAG], [node("y = If(c)", then_branch=branch, else_branch=branch), "z = Relu(x)"])
        self.assert_gives(answer, [3, "n"])
        self.assertIn('"a" is read before it is defined', answer["assumed"][0]["reason"])
        backwards = [f"v{i} = Relu(v{i + 1})" for i in range(20_000)]
        self.assert_gives(verify([onnx_value("v20000", [2])], backwards, ["v0"]), [2])

    def test_a_name_is_text(self):
        self.assert_gives(verify([X], ["é = Relu(x)"], ["é"]), ["n", 3])
        damaged = model(graph([X], ["é = Relu(x)"], ["é"])).replace("é".encode(), b"a\xff")
        self.assertIn('the name that starts "a" is not text', ask("verify", damaged)["detail"])

    def test_schema(self):
        for item, opset, words in [
            ("y = Add(x)", 21, "input B is missing"),
            ("y = Add(, x)", 21, "input A is missing"),
            ("y = Relu(x, x)", 21, "it has 2 inputs, but opset 21 allows at most 1"),
            ("y, z = Relu(x)", 21, "it has 2 outputs"),
            ("y = Not(x)", 21, "input 0 (x) is float32, but opset 21 allows bool"),
            ("y = Concat(x)", 21, "attribute axis is missing"),
            (node("y = Softmax(x)", axes=1), 21, 'no attribute axes at opset 21; did you mean "axis"?'),
            (node("y = Softmax(x)", axis="1"), 21, "attribute axis must be of type int"),
            (node("y = Gelu(x)", approximate="erf"), 21, "must be one of none|tanh"),
            (node("y = Cast(x)", to=17), 18, "output 0 would be float8_e4m3fn, but opset 18 allows"),
            ("y = Gelu(x)", 17, "Gelu came with opset 20, but the model imports opset 17"),
            ("y = Upsample(x, x)", 10, "withdrawn after opset 9"),
            ("y = Relu(x)", None, "imports no opset of the default domain"),
        ]:
            with self.subTest(words):
                self.assert_says(verify([X], [item], opset=opset), False, words, at="y")

    def test_what_onnx_runtime_refuses_of_attributes_and_constants(self):
        weights = [integers("sizes", 1, 3, 8, 8), floats("twice", 1, 2, 2, 2), scalar("ratio", 1.5)]
        weights.append(integers("pads", 0, 0, 0, -3, 0, 0, 0, 2))
        for item, words in [
            (node("y = LRN(x)", size=4), "needs an odd one"),
            (node("y = LpNormalization(x)", p=3), "must be 1 or 2"),
            (node("y = Mod(x, x)", fmod=2), "must be 0 or 1"),
            ("y = Dropout(x, ratio)", "must be at least 0 and below 1"),
            (node("y = Pad(x, pads)", mode="reflect"), "has 1 to copy from at axis 3, but mode reflect needs 2"),
            (node("y = Resize(x, , twice)", mode="linear"), "mode linear cannot resize axis 1"),
            (node("y = Resize(x, , , sizes)", mode="cubic"), "works only when it is 1"),
            (node("y = Resize(x, , twice)", antialias=1), "antialias needs mode linear or cubic"),
            (node("y = Resize(x, , twice)", coordinate_transformation_mode="align_corner"), "must be one of"),
        ]:
            with self.subTest(words):
                self.assert_says(verify([onnx_value("x", ["n", 3, 4, 4])], [item], weights=weights), False, words)

    def test_a_recurrent_layer_needs_its_hidden_size(self):
        for name, gates in [("RNN", 1), ("GRU", 3), ("LSTM", 4)]:
            inputs = [
                onnx_value("x", [5, 1, 2]),
                onnx_value("w", [1, 3 * gates, 2]),
                onnx_value("r", [1, 3 * gates, 3]),
            ]
            self.assert_says(verify(inputs, [f"y = {name}(x, w, r)"]), False, "attribute hidden_size is missing")

    def test_activations(self):
        def run(*names):
            inputs = [onnx_value("x", ["n", 1, 4]), onnx_value("w", [1, 6, 4]), onnx_value("r", [1, 6, 2])]
            return verify(inputs, [node("y = GRU(x, w, r)", hidden_size=2, activations=list(names))])

        self.assert_gives(run("Sigmoid", "tanh"), ["n", 1, 1, 2])
        self.assert_says(run("Tanh"), False, "activations has 1 entries, but needs 2")
        self.assert_says(run("Tanh", "Gelu"), False, 'holds "Gelu"')

    def test_the_default_domain_has_two_names(self):
        self.assert_gives(verify([X], ["y = ai.onnx.Relu(x)"]), ["n", 3])

    def test_the_oldest_files_import_nothing(self):
        self.assert_gives(verify([X], ["y = Relu(x)"], opset=None, version=2), ["n", 3])

    def test_what_is_not_known_is_not_refused(self):
        self.assert_says(verify([X], ["y = com.example.Relu(x)"]), None, "no rule")
        self.assert_says(verify([X], ["y = Future(x)"], opset=30), None, "no rule")
        self.assert_says(verify([X], [node("y = Relu(x)", slope=1)], opset=30), None, "no attribute slope")
        self.assert_says(verify([onnx_value("x", None)], ["y = Transpose(x)"]), None, "rank of input 0 (x)")
        self.assert_gives(verify([X], ["y = Relu(x)"], opset=30), ["n", 3])

    def test_every_independent_error_is_reported(self):
        answer = verify([X], ["a = Not(x)", "b = Relu(a)", "y = Det(x, x)"])
        self.assertEqual([error["node"] for error in answer["errors"]], ["a", "y"])

    def test_a_bias_must_fit_though_onnx_runtime_does_not_look(self):
        inputs = [onnx_value("x", [1, 2, 9]), onnx_value("w", [4, 2, 3]), onnx_value("b", [7])]
        self.assert_says(
            verify(inputs, ["y = Conv(x, w, b)"]), False, "input 2 (b) has size 7 at axis 0, but must have 4"
        )


class Sizes(OnnxTest):
    def test_a_chain_of_sizes_is_exact(self):
        nodes = ["s = Shape(x)", "t = Add(s, k)", "y = ConstantOfShape(t)"]
        self.assert_gives(verify([X], nodes, weights=[integers("k", 5, 0)]), ["n + 5", 3])

    def test_conditions_name_their_node(self):
        answer = verify([X], [node("y, z = Split(x)")], opset=13)
        self.assertEqual(answer["requires"], [{"condition": "n % 2 == 0", "node": "y"}])

    def test_positions_must_lie_within_their_table(self):
        def run(*sizes):
            nodes = ["s = Size(x)", "r = Range(zero, s, one)", "u = Unsqueeze(r, axes)", "p = Add(u, one)"]
            weights = [scalar("zero", 0), scalar("one", 1), integers("axes", 0)]
            inputs = [onnx_value("x", sizes), onnx_value("table", [512, 8])]
            return verify(inputs, [*nodes, "y = Gather(table, p)"], weights=weights)

        self.assertEqual(run("n")["requires"], [{"condition": "n <= 511", "node": "y"}])
        self.assert_gives(run(511), [1, 511, 8])
        self.assert_says(run(512), False, "holds 512, but must be from -512 to 511", at="y")

    def test_positions_are_followed_beyond_small_tensors(self):
        count = ["s = Shape(x)", "n = Size(x)", "r = Range(zero, n, one)"]
        weights = [scalar("zero", 0), scalar("one", 1), integers("two", 2), integers("long", *range(300))]
        for nodes, condition in [
            (["p = Identity(long)"], "rows >= 300"),
            (["p = Mul(r, two)"], "rows >= 399"),
            ([node("p = ConstantOfShape(s)", value=integers("", 7))], "rows >= 8"),
        ]:
            with self.subTest(nodes):
                inputs = [onnx_value("x", [200]), onnx_value("table", ["rows", 8])]
                answer = verify(inputs, [*count, *nodes, "y = Gather(table, p)"], weights=weights)
                self.assertEqual(answer["requires"], [{"condition": condition, "node": "y"}])
                self.assertNotIn("assumed", answer)

    def test_positions_that_are_not_known_are_assumed_to_fit(self):
        answer = verify([X, onnx_value("p", [2], INT64)], ["y = Gather(x, p)"])
        self.assertIs(answer["ok"], True)
        self.assertIn("in range", answer["assumed"][0]["reason"])
        answer = verify([X, onnx_value("p", [], INT64)], ["s = SequenceConstruct(x, x)", "y = SequenceAt(s, p)"])
        self.assertEqual(
            {found["reason"] for found in answer["assumed"]},
            {"the values passed meet p <= 1", "the values passed meet p >= -2"},
        )

    def test_a_scalar_input_has_its_name_in_conditions(self):
        answer = verify([X, onnx_value("p", [], INT64)], ["y = Gather(x, p)"])
        self.assertEqual([found["condition"] for found in answer["requires"]], ["n >= p + 1", "n + p >= 0"])

    def test_lengths_and_labels_are_positions_too(self):
        def run(item):
            return verify([onnx_value("x", [3, 3])], [item], weights=[integers("k", 1, 2, 4)])

        self.assert_says(run("y = ReverseSequence(x, k)"), False, "holds 4, but must be from 0 to 3")
        self.assert_says(run("y = SoftmaxCrossEntropyLoss(x, k)"), False, "index 4 is out of range")
        self.assert_gives(run(node("y = SoftmaxCrossEntropyLoss(x, k)", ignore_index=4)), [])

    def test_sizes_pass_through_padding_sums_and_scatters(self):
        weights = [integers("zero", 0), integers("last", -1), integers("five", 5), integers("pads", -1, 2)]
        for nodes, shape in [
            (["t = Pad(s, pads, five)"], [3, 5, 5]),
            (["t = CumSum(s, zero)"], ["n", "n + 3"]),
            ([node("t = CumSum(s, zero)", exclusive=1, reverse=1)], [3, 0]),
            (["t = ScatterElements(s, last, five)"], ["n", 5]),
            ([node("t = ScatterElements(s, last, five)", reduction="add")], [None, None]),
            (["at = Unsqueeze(zero, zero)", "t = ScatterND(s, at, five)"], [5, 3]),
        ]:
            with self.subTest(nodes):
                self.assert_gives(
                    verify([X], ["s = Shape(x)", *nodes, "y = ConstantOfShape(t)"], weights=weights), shape
                )

    def test_a_scale_has_no_formula_where_float32_breaks_it(self):
        def run(size, scale):
            return verify([onnx_value("x", [size])], ["y = Resize(x, , k)"], weights=[floats("k", scale)])

        self.assert_gives(run("n", 0.7), ["(7*n)//10"])
        self.assert_gives(run(100, 0.53), [52])
        self.assert_gives(run("n", 0.53), [None])

    def test_rounding_and_signs_are_followed(self):
        nodes = [
            "r = Round(k)",
            "s = Sign(k)",
            "t = Add(r, s)",
            node("i = Cast(t)", to=INT64),
            "y = ConstantOfShape(i)",
        ]
        self.assert_gives(verify([], nodes, weights=[floats("k", 2.5, 3.5, 0)]), [3, 5, 0])

    def test_a_pinned_dimension(self):
        answer = verify([X], ["y = Reshape(x, k)"], weights=[integers("k", 12)])
        self.assert_says(answer, False, "only when it is 4", at="y")

    def test_a_fixed_dimension_may_be_zero(self):
        self.assert_gives(verify([X], [node("y = Concat(x, x)", axis=0)], fields={"dim": {"n": 0}}), [0, 3])

    def test_a_false_shape_inside_the_graph(self):
        answer = verify([X], ["a = Transpose(x)", "y = Relu(a)"], values=[onnx_value("a", [4, "n"])])
        self.assert_says(answer, False, "a is declared f32[4, n], but is f32[3, n]", at="a")

    def test_an_input_that_is_also_an_output_is_held_to_both_types(self):
        self.assert_gives(verify([X], [], [X]), ["n", 3])
        self.assert_says(verify([X], [], [onnx_value("x", ["n", 4])]), False, "x is declared f32[n, 4]")

    def test_sizes_from_data_are_unknown(self):
        sizes = onnx_value("k", [2], INT64)
        for text in ("y = Reshape(x, k)", "y = Tile(x, k)", "y = Slice(x, k, k, k)", "y = ConstantOfShape(k)"):
            with self.subTest(text):
                self.assert_gives(verify([X, sizes], [text]), [None, None])

    def test_an_initializer_among_the_inputs_has_its_default(self):
        parts = [X, onnx_value("k", [2], INT64)], ["y = Reshape(x, k)"]
        self.assert_gives(verify(*parts, weights=[integers("k", 3, -1)]), [3, "n"])
        self.assert_gives(verify(*parts, weights=[integers("k", 3, -1)], version=3), [3, "n"])

    def test_bytes_that_do_not_fit_a_shape(self):
        short = field(1, 3) + field(2, INT64) + field(8, "k") + field(9, [bytes(8)])
        self.assert_says(verify([X], ["y = Relu(x)"], weights=[short]), False, 'initializer "k" is i64[3], which its 8')

    def test_weights_are_not_read(self):
        body = graph([onnx_value("x", ["n", 2**18])], ["y = MatMul(x, w)"], weights=[onnx_tensor("w", [2**18, 2**18])])
        with tempfile.TemporaryDirectory() as folder:
            path = write(Path(folder, "huge.onnx"), field(1, 10) + field(7, body) + field(8, field(2, 21)))
            self.assertEqual(json.loads(shaped("verify", "--json", path).stdout)["parameter_bytes"], 2**38)


class Subgraphs(OnnxTest):
    def branches(self, then, otherwise, condition="c"):
        return node(f"y = If({condition})", then_branch=graph([], then, ["a"]), else_branch=graph([], otherwise, ["b"]))

    def test_an_error_is_reported_at_its_own_node(self):
        self.assert_says(verify([X, FLAG], [self.branches(["a = Relu(x)"], ["b = Not(x)"])]), False, "bool", at="b")

    def test_a_branch_pins_nothing(self):
        choice = self.branches(["a = Reshape(x, k)"], ["b = Relu(x)"])
        self.assert_gives(verify([X, FLAG], [choice], weights=[integers("k", 4, 3)]), ["n", 3])

    def test_a_branch_not_taken_need_not_fit_but_must_be_whole(self):
        def run(otherwise):
            nodes = ["t = Equal(k, k)", self.branches(["a = Relu(x)"], [otherwise], "t")]
            return verify([X], nodes, weights=[integers("k", 7)])

        self.assert_gives(run("b = Reshape(x, k)"), ["n", 3])
        self.assert_says(run("b = Relu(z)"), False, 'reads "z", which nothing defines')

    def test_a_branch_not_taken_must_have_the_right_dtypes(self):
        for otherwise, words in [
            ("b = Add(x, k)", "input 0 (x) is float32, but input 1 (k) is int64"),
            ("b = Shape(x)", "output 0 is f32[n, 3] in then_branch, but i64[2] in else_branch"),
            ("b = Swish(x)", "Swish came with opset 24"),
        ]:
            with self.subTest(otherwise):
                nodes = ["t = Equal(k, k)", self.branches(["a = Relu(x)"], [otherwise], "t")]
                self.assert_says(verify([X], nodes, weights=[integers("k", 7)]), False, words)

    def test_a_branch_that_sizes_choose_gives_exact_sizes(self):
        choice = self.branches(["a = Slice(x, zero, k)"], [node("b = Concat(x, x)", axis=0)], "t")
        nodes = [node("s = Shape(x)", end=1), "t = Greater(s, k)", choice]
        answer = verify([X], nodes, weights=[integers("k", 7), integers("zero", 0)])
        rows = answer["outputs"][0]["type"]["shape"][0]
        self.assertEqual([eval(rows, {"n": n}) for n in (1, 7, 8, 20)], [2, 14, 7, 7])

    def test_dtypes_count_at_any_depth_of_a_branch_not_taken(self):
        wrong, right = graph([], ["p = Not(x)"], ["p"]), graph([], ["q = Relu(x)"], ["q"])
        negate = function("r = local.Negate(v)", ["r = Not(v)"])
        for otherwise in (
            node("b = If(c)", then_branch=wrong, else_branch=right),
            node("b = If(t)", then_branch=right, else_branch=wrong),
            "b = local.Negate(x)",
        ):
            nodes = ["t = Equal(k, k)", self.branches(["a = Relu(x)"], [otherwise], "t")]
            answer = verify([X, FLAG], nodes, weights=[integers("k", 7)], functions=[negate])
            self.assert_says(answer, False, "is float32, but opset 21 allows bool")

    def test_sizes_must_avoid_a_branch_that_fails_at_them(self):
        def run(then, otherwise):
            nodes = [node("s = Shape(x)", end=1), "t = Greater(s, k)", self.branches([then], [otherwise], "t")]
            return verify([X], nodes, weights=[integers("k", 7), integers("few", 4, 3), integers("many", 9, 3)])

        self.assertEqual(run("a = Reshape(x, few)", "b = Relu(x)")["requires"], [{"condition": "n <= 7", "node": "a"}])
        self.assertEqual(run("a = Relu(x)", "b = Reshape(x, many)")["requires"], [{"condition": "n >= 8", "node": "b"}])
        either = [found["condition"] for found in run("a = Reshape(x, many)", "b = Reshape(x, few)")["requires"]]
        self.assertEqual(either, ["n == 9 or n <= 7", "n == 4 or n >= 8"])
        self.assert_says(run("a = Reshape(x, few)", "b = Reshape(x, many)"), False, "Reshape", at="a")

    def test_a_branch_that_fails_at_every_size_is_a_no(self):
        choice = self.branches(["a = Relu(x)"], ["b = MatMul(w, w)"], "t")
        nodes = [node("s = Shape(x)", end=1), "t = Greater(s, k)", choice]
        self.assert_says(
            verify([X, onnx_value("w", [2, 3])], nodes, weights=[integers("k", 7)]), False, "MatMul", at="b"
        )

    def test_a_dynamic_axis_that_may_be_squeezed_gives_two_cases(self):
        choice = self.branches(["a = Squeeze(x, zero)"], ["b = Identity(x)"], "t")
        nodes = [node("s = Shape(x)", end=1), "t = Equal(s, one)", choice]
        answer = verify([X], nodes, weights=[integers("zero", 0), integers("one", 1)])
        self.assert_gives(answer, None)
        cases = [(case["when"], case["outputs"][0]["text"]) for case in answer["cases"]]
        self.assertEqual((cases, answer["requires"]), ([("n >= 2", "f32[n,3]"), ("n <= 1", "f32[3]")], []))

    def loop(self, trips, nodes, carried=False):
        """The body makes `b` from its counter `i`, and from `a`, which starts as `x`, if that is carried."""
        inputs = [onnx_value("i", [], INT64), onnx_value("on", [], BOOL), *[field(1, "a")] * carried]
        body = graph(inputs, ["more = Identity(on)", *nodes], ["more", "b"])
        count = "Shape(x)" if trips == "n" else "Identity(count)"
        nodes = [f"s = {count}", "trips = Gather(s, zero)", node(f"y = Loop(trips, {', x' * carried})", body=body)]
        weights = [integers("zero", 0), integers("one", 1), integers("count", 0 if trips == "n" else trips)]
        return verify([X, onnx_value("table", [50, 8])], nodes, weights=weights)

    def test_a_counter_must_lie_within_what_it_indexes(self):
        self.assertEqual(self.loop("n", ["b = Gather(table, i)"])["requires"], [{"condition": "n <= 50", "node": "b"}])
        self.assert_gives(self.loop(50, ["b = Gather(table, i)"]), [50, 8])
        for trips in (51, 1000):
            self.assert_says(self.loop(trips, ["b = Gather(table, i)"]), False, "is out of range", at="b")

    def test_a_slice_by_the_counter_is_exact(self):
        start = "from = Unsqueeze(i, zero)"
        self.assert_gives(self.loop("n", [start, "to = Add(from, one)", "b = Slice(x, from, to)"]), ["n", 1, 3])
        self.assert_says(self.loop(3, [start, "b = Slice(table, zero, from)"]), False, "cannot be stacked", at="y")

    def test_the_last_trip_of_a_long_loop_that_grows(self):
        nodes = ["size = Shape(a)", "rows = Gather(size, zero)", "row = Gather(table, rows)", "e = Slice(x, zero, one)"]
        nodes.append(node("b = Concat(a, e)", axis=0))
        self.assert_says(self.loop(100, nodes, carried=True), False, "is out of range", at="row")
        answer = self.loop("n", nodes, carried=True)
        self.assertEqual(answer["requires"], [{"condition": "n <= 25", "node": "row"}])
        self.assert_says(answer, None, "not every trip was followed")

    def test_a_loop_names_both_of_its_controls(self):
        body = graph([field(1, name) for name in "ic"], ["d = Identity(c)", "w = Relu(x)"], ["d", "w"])
        answer = verify([X], [node("y = Loop(k)", body=body)], weights=[integers("k", 2)])
        self.assert_says(answer, False, "it needs inputs M and cond")

    def test_scopes(self):
        shadowing = self.branches(["x = Relu(x)", "a = Relu(x)"], ["b = Relu(x)"])
        self.assert_says(verify([X, FLAG], [shadowing]), False, '"x" is defined twice')
        leaking = [self.branches(["a = Relu(x)"], ["b = Relu(x)"]), "z = Relu(a)"]
        self.assert_says(verify([X, FLAG], leaking), False, 'reads "a", which nothing defines')

    def test_a_loop_may_not_change_a_dtype(self):
        body = graph([field(1, name) for name in "icv"], ["d = Identity(c)", node("w = Cast(v)", to=7)], ["d", "w"])
        answer = verify([X, FLAG], [node("y = Loop(, c, x)", body=body)])
        self.assert_says(answer, False, "enters the body as f32[n, 3], but leaves it as i64[n, 3]")

    def test_a_loop_that_surely_runs_may_pin_a_dimension(self):
        def run(condition):
            controls = [onnx_value("i", [], INT64), onnx_value("on", [], BOOL)]
            body = graph(controls, ["more = Identity(on)", "b = Reshape(x, k)"], ["more", "b"])
            nodes = [node(f"y = Loop(trips, {condition})", body=body)]
            return verify([X, FLAG], nodes, weights=[integers("k", 4, 3), integers("trips", 2)])

        self.assert_says(run(""), False, "works only when it is 4", at="b")
        self.assert_gives(run("c"), [None, 4, 3])

    def test_each_of_a_few_trips_has_its_conditions(self):
        inputs = [onnx_value("i", [], INT64), onnx_value("on", [], BOOL), field(1, "a")]
        body = graph(inputs, ["more = Identity(on)", "b = Reshape(a, k)", "e = Slice(b, one, far)"], ["more", "e"])
        weights = [integers("k", -1, 2), integers("trips", 2), integers("one", 1), integers("far", 2**63 - 1)]
        answer = verify([X], [node("y = Loop(trips, , x)", body=body)], weights=weights)
        self.assertIn({"condition": "n % 2 == 0", "node": "b"}, answer["requires"])

    def test_a_loop_that_fills_a_sequence(self):
        body = graph([field(1, name) for name in "icv"], ["d = Identity(c)", "w = SequenceInsert(v, x)"], ["d", "w"])
        nodes = ["e = SequenceEmpty()", node("s = Loop(, c, e)", body=body), "y = SequenceAt(s, k)"]
        self.assert_gives(verify([X, FLAG], nodes, weights=[integers("k", 0)]), ["n", 3])


class Functions(OnnxTest):
    JOIN = function("y = local.Join(a, b)", [node("y = Concat(a, b)", axis=Reference("along"))], along=0)

    def test_each_call_has_its_own_sizes_and_attributes(self):
        nodes = ["a = local.Join(x, x)", node("y = local.Join(a, a)", along=1)]
        self.assert_gives(verify([X], nodes, ["a", "y"], functions=[self.JOIN]), ["2*n", 3], ["2*n", 6])

    def test_an_attribute_passes_through_or_is_left_out(self):
        outer = function("y = local.Twice(a)", [node("y = local.Join(a, a)", along=Reference("by"))], ["by"])
        nodes = ["a = local.Twice(x)", node("y = local.Twice(x)", by=1)]
        self.assert_gives(verify([X], nodes, ["a", "y"], functions=[outer, self.JOIN]), ["2*n", 3], ["n", 6])

    def test_an_input_may_be_left_out(self):
        total = function("y = local.Total(a, axes)", ["y = ReduceSum(a, axes)"])
        self.assert_gives(verify([X], ["y = local.Total(x)"], functions=[total]), [1, 1])

    def test_errors(self):
        self.assert_says(verify([X, FLAG], ["y = local.Join(x, c)"], functions=[self.JOIN]), False, "bool")
        self.assert_says(verify([X], ["y = local.Join(x, x, x)"], functions=[self.JOIN]), False, "function takes 2")

    def test_recursion_is_refused(self):
        pair = [function(f"y = local.{a}(x)", [f"y = local.{b}(x)"]) for a, b in ("FG", "GF")]
        self.assert_says(verify([X], ["y = local.F(x)"], functions=pair), False, "calls itself")

    def test_calls_that_double_at_each_level_reach_a_limit(self):
        levels = [
            function(f"y = local.F{i}(x)", [f"z = local.F{i + 1}(x)", f"y = local.F{i + 1}(z)"]) for i in range(60)
        ]
        levels.append(function("y = local.F60(x)", ["y = Relu(x)"]))
        self.assertEqual(verify([X], ["y = local.F0(x)"], functions=levels)["status"], 413)


ODD_NUMBERS = [0, 1, 2, -1, -2, 63, 64, 65, 257, 2**31 - 1, 2**31, 2**32, 2**62, 2**63 - 1, -(2**63), -(2**63) + 1]
# For each message, the fields that hold other messages; and those that hold numbers, packed or not.
NESTING = {
    "model": {7: "graph", 8: "import"},
    "graph": {1: "node", 5: "tensor", 11: "value"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
    "value": {2: "type"},
    "type": {1: "tensor type"},
    "tensor type": {2: "shape"},
    "shape": {1: "dim"},
}
NUMBERS = {("attribute", 3), ("attribute", 8), ("tensor", 7), ("dim", 1), ("import", 2)}


def varints(stream):
    number = shift = 0
    for byte in stream:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield number
            number = shift = 0


def with_odd_numbers(message, kind, rng):
    """A copy in which some sizes, constants and attributes are extreme."""
    stream, parts = iter(message), []
    numbers = varints(stream)

    def odd(number):
        return rng.choice(ODD_NUMBERS) if rng.random() < (0.05 if kind == "import" else 0.25) else number

    for tag in numbers:
        is_number = (kind, tag >> 3) in NUMBERS
        if tag & 7 == 0:
            parts += field(tag >> 3, odd(next(numbers)) if is_number else next(numbers))
            continue
        data = bytes(next(stream) for _ in range({1: 8, 5: 4}.get(tag & 7) or next(numbers)))
        if inner := NESTING.get(kind, {}).get(tag >> 3):
            data = with_odd_numbers(data, inner, rng)
        elif is_number:
            data = b"".join(varint(odd(number)) for number in varints(data))
        parts += field(tag >> 3, [data]) if tag & 7 == 2 else [varint(tag), data]
    return b"".join(parts)


class Operators(unittest.TestCase):
    def test_every_operator_has_a_recorded_case_that_runs(self):
        listed = {
            row["name"].removeprefix("ai.onnx.ml::") for row in json.loads(shaped("ops", "--json").stdout)["onnx"]
        }
        valid = [case["id"] for case in operator_cases() if case["expect"]["ok"]]
        self.assertGreater(len(listed), 190)
        self.assertEqual(listed, {name for case in valid for name in case.split("/")[0].split("+")})

    def test_no_number_is_too_odd(self):
        rng = random.Random(1)
        models = [base64.b64decode(case["bytes"]) for case in operator_cases() if case["expect"]["ok"]]
        odd = [with_odd_numbers(data, "model", rng) for data in models for _ in range(3)]
        answers = ask_all(("verify", request(data)) for data in odd)
        self.assertEqual(len(answers), len(odd))
        self.assertEqual([answer for answer in answers if "ok" not in answer], [])

    def test_a_declared_operator_stands_in_for_another_domain(self):
        data = model(graph([X], ["y = com.example.Pool(x)"]))
        answer = ask("verify", data)
        self.assertEqual([finding["node"] for finding in answer["unchecked"]], ["y"])
        declared = request(data, operators=["def Pool(x: f32[a, b]) -> f32[a]"])
        self.assertEqual(ask_all([("verify", declared)])[0]["outputs"][0]["type"]["shape"], ["n"])
