"""`infer` and `graph`: what the recorded cases leave unchecked."""

import gzip
import json
import unittest

from harness import CASES, ask, ask_all


def ref(name):
    return {"ref": name}


def node(output, op, *args, **kwargs):
    """A node whose arguments that start with % are references."""

    def encode(value):
        if isinstance(value, list):
            return [encode(item) for item in value]
        return ref(value[1:]) if isinstance(value, str) and value.startswith("%") else value

    outputs = output.split()
    return {"op": op if op.count(".") and op[0] in "om" else f"aten.{op}", "args": encode(list(args))} | {
        "kwargs": kwargs,
        "outputs": outputs,
    }


def graph(inputs, *nodes, **fields):
    return ask("graph", {"inputs": inputs, "nodes": nodes, "outputs": nodes[-1]["outputs"], **fields})


def infer(op, *args, **fields):
    return ask("infer", {"op": op, "args": args, **fields})


def conditions(answer):
    return [(item["condition"], item.get("node")) for item in answer["requires"]]


def shape(answer, name):
    return answer["values"][name]["shape"]


def evaluate(text, sizes):
    text = text["name"] if isinstance(text, dict) else text
    return eval(str(text), {"__builtins__": {"min": min, "max": max}}, sizes)


class Arguments(unittest.TestCase):
    def test_a_bare_name_chooses_its_overload(self):
        self.assertEqual(infer("aten::max", "f32[2,3]", 1)["op"], "aten.max.dim")
        self.assertEqual(infer("aten::max", "f32[2,3]", "f32[3]")["op"], "aten.max.other")

    def test_a_name_with_no_namespace_is_atens_unless_declared(self):
        self.assertEqual(infer("matmul", "f32[2,3]", "f32[3]")["op"], "aten.matmul.default")
        self.assertIs(infer("matmul", "f32[2,3]", "f32[4]")["ok"], False)
        self.assertIsNone(infer("mylib::matmul", "f32[2,3]", "f32[3]")["ok"])
        call = {"op": "relu", "args": [ref("x")], "outputs": ["y"]}
        self.assertEqual(shape(graph({"x": "f32[3]"}, call), "y"), [3])
        self.assertEqual(shape(graph({"x": "f32[3]"}, call, operators=["relu(f32[n] x) -> f32[n,n]"]), "y"), [3, 3])

    def test_text_is_read_as_the_parameter_directs(self):
        answer = infer("aten.zeros", ["n", "2*n + 1"], kwargs={"dtype": "torch.bfloat16", "device": "cuda:0"})
        output = answer["outputs"][0]
        self.assertEqual((output["dtype"], output["shape"], output["device"]), ("bfloat16", ["n", "2*n + 1"], "cuda:0"))

    def test_two_differs_from_two_point_zero(self):
        dtypes = [infer("aten.add.Tensor", "i8[2]", number)["outputs"][0]["dtype"] for number in (2, 2.0, True)]
        self.assertEqual(dtypes, ["int8", "float32", "int8"])

    def test_a_refusal_names_the_argument_and_both_sizes(self):
        answer = infer("aten.mm.default", "f32[2,3]", "f32[4,5]")
        self.assertEqual(answer["reason"], "aten.mm.default: self has size 3 at axis 1, but mat2 has 4 at axis 0")
        self.assertEqual(answer["path"], "/args/0")

    def test_an_argument_of_the_wrong_kind_is_a_no(self):
        answer = infer("aten.softmax.int", "f32[2]", kwargs={"dim": 1.5})
        self.assertEqual((answer["ok"], answer["path"]), (False, "/kwargs/dim"))
        self.assertIs(infer("aten.relu.default")["ok"], False)

    def test_text_that_cannot_be_read_is_a_problem_that_points_at_it(self):
        self.assertEqual(infer("aten.add", "f32[2]", "f33[2]")["pointer"], "/args/1")
        answer = graph({"x": "f32[2]"}, node("y", "relu", "%x"), node("z", "sum.default", "%y", dtype="float33"))
        self.assertEqual((answer["status"], answer["pointer"]), (400, "/nodes/1/kwargs/dtype"))

    def test_names_are_defined_once_and_before_use(self):
        self.assertEqual(graph({"x": "f32[2]"}, node("y", "relu", "%z"))["pointer"], "/nodes/0/args/0/ref")
        self.assertEqual(graph({"x": "f32[2]"}, node("x", "relu", "%x"))["pointer"], "/nodes/0/outputs/0")

    def test_outputs_are_named_one_by_one_or_as_a_list(self):
        self.assertIs(graph({"x": "f32[6]"}, node("a b", "split.Tensor", "%x", 2))["ok"], False)
        answer = graph({"x": "f32[5]"}, node("s", "split.Tensor", "%x", 2), node("y", "operator.getitem", "%s", -1))
        self.assertEqual(shape(answer, "y"), [1])


class Report(unittest.TestCase):
    def test_every_independent_error_and_no_other(self):
        answer = graph(
            {"x": "f32[2,3]", "w": "f32[4,5]"},
            node("a", "mm", "%x", "%w"),
            node("b", "relu", "%a"),
            node("c", "mm", "%b", "%w"),
            node("d", "view", "%x", [7]),
            node("e", "relu", "%x"),
        )
        self.assertEqual([error["node"] for error in answer["errors"]], ["a", "d"])
        self.assertEqual((answer["node"], answer["path"]), ("a", "/nodes/0/args/0"))
        self.assertEqual((answer["nodes"], answer["checked"], answer["skipped"]), (5, 1, 2))

    def test_an_unknown_operator_does_not_stop_the_walk(self):
        nodes = [node("a", "mylib.fused", "%x"), node("b", "relu", "%a"), node("c", "t", "%x")]
        answer = graph({"x": "f32[2,3]"}, *nodes)
        self.assertIsNone(answer["ok"])
        self.assertEqual([(item["node"], item["op"]) for item in answer["unchecked"]], [("a", "mylib.fused")])
        self.assertEqual((answer["values"]["b"], shape(answer, "c")), ({"kind": "any"}, [3, 2]))
        self.assertIs(graph({"x": "f32[2,3]"}, *nodes, node("d", "view", "%x", [7]))["ok"], False)

    def test_an_input_of_unknown_type_is_no_yes(self):
        for type_ in ("Any", "Tensor", "f32[*batch,3]"):
            self.assertIsNone(graph({"x": type_}, node("y", "mm", "%x", "%x"))["ok"], type_)

    def test_an_expression_past_a_limit_costs_only_its_node(self):
        nodes = [node("p0", "sym_size.int", "%x", 0)]
        nodes += [node(f"p{i + 1}", "operator.mul", f"%p{i}", f"%p{i}") for i in range(6)]
        answer = graph({"x": "f32[a+b+c+d+e]"}, *nodes, node("y", "relu", "%x"))
        self.assertEqual((answer["ok"], len(answer["unchecked"])), (None, 1))
        self.assertEqual(answer["values"]["y"]["dtype"], "float32")

    def test_a_size_that_depends_on_data_is_null_but_tied_to_itself(self):
        nodes = [node("i", "nonzero", "%x"), node("j", "add.Tensor", "%i", "%i")]
        answer = graph({"x": "f32[5]"}, *nodes)
        self.assertEqual((answer["ok"], shape(answer, "j"), answer.get("assumed")), (True, [None, 1], None))
        answer = graph({"x": "f32[5]"}, *nodes, node("y", "view", "%j", [2]))
        self.assertEqual((answer["ok"], answer["assumed"][0]["node"]), (True, "y"))

    def test_values_can_be_left_out(self):
        self.assertNotIn("values", graph({"x": "f32[2]"}, node("y", "relu", "%x"), values=False))

    def test_bytes_follow_lifetimes_and_views(self):
        nodes = [node("h", "linear", "%x", "%w"), node("v", "t", "%h"), node("r", "relu", "%v"), node("y", "sum", "%r")]
        answer = graph({"x": "f32[n,4]"}, *nodes, weights={"w": "f32[8,4]"})
        self.assertEqual((answer["parameter_bytes"], answer["peak_activation_bytes"]), (128, "64*n"))
        answer = graph({"x": "f32[n,4]"}, *nodes, weights={"w": "f32[8,4]"}, dim={"n": 3})
        self.assertEqual(answer["peak_activation_bytes"], 192)

    def test_the_peak_is_a_maximum_where_sizes_decide(self):
        nodes = [node("s", "sum", "%x"), node("y", "new_zeros", "%s", [100])]
        peak = graph({"x": "f32[n]"}, *nodes)["peak_activation_bytes"]
        self.assertEqual([evaluate(peak, {"n": n}) for n in (1, 1000)], [404, 4004])


class Requirements(unittest.TestCase):
    def test_equal_names_become_one(self):
        answer = graph(
            {"a": "f32[2,n]", "b": "f32[m,3]"},
            node("y", "mm", "%a", "%b"),
            node("z", "mm", "%a", "%b"),
            node("t", "t", "%b"),
        )
        self.assertEqual((conditions(answer), shape(answer, "t")), ([("m == n", "y")], [3, "n"]))

    def test_only_the_tightest_bound_is_listed(self):
        answer = graph({"x": "f32[n]"}, node("a", "select.int", "%x", 0, 2), node("b", "select.int", "%x", 0, 6))
        self.assertEqual(conditions(answer), [("n >= 7", "b")])

    def test_a_condition_that_follows_is_not_listed(self):
        answer = graph({"x": "f32[n]"}, node("a", "view", "%x", [-1, 4]), node("b", "view", "%x", [-1, 2]))
        self.assertEqual(conditions(answer), [("n % 4 == 0", "a")])

    def test_conditions_that_cannot_hold_together_are_a_no(self):
        inputs = {"x": "f32[n]", "z": "f32[n+1]"}
        for first, second in (([4], [6]), ([-1, 2], [-1, 4]), ([-1, 4], [7])):
            answer = graph(inputs, node("a", "view", "%x", first), node("b", "view", "%z", second))
            self.assertEqual((answer["ok"], answer["node"]), (False, "b"), (first, second))

    def test_a_node_that_fails_requires_nothing(self):
        inputs = {"a": "f32[n,2,3]", "b": "f32[4,5,3]"}
        answer = graph(inputs, node("c", "cat", ["%a", "%b"], 2), node("y", "view", "%a", [5, 6]))
        self.assertEqual(
            ([error["node"] for error in answer["errors"]], conditions(answer)), (["c"], [("n == 5", "y")])
        )

    def test_dim_fixes_a_name(self):
        nodes = [node("y", "view", "%x", [-1, 4])]
        self.assertEqual(shape(graph({"x": "f32[n]"}, *nodes, dim={"n": 8}), "y"), [2, 4])
        self.assertEqual(shape(graph({"x": "f32[?]"}, *nodes, dim={"x[0]": 12}), "y"), [3, 4])
        self.assertIs(graph({"x": "f32[n]"}, *nodes, dim={"n": 9})["ok"], False)
        self.assertIs(graph({"x": "f32[n:1..4]"}, *nodes, dim={"n": 8})["ok"], False)
        problem = graph({"x": "f32[batch]"}, *nodes, dim={"bacth": 8})
        self.assertEqual(problem["pointer"], "/dim")
        self.assertIn('did you mean "batch"', problem["detail"])

    def test_padding_up_to_a_window_needs_no_condition(self):
        nodes = [node("p", "constant_pad_nd", "%x", [0, "(7 - n % 7) % 7"]), node("y", "view", "%p", [-1, 7])]
        answer = graph({"x": "f32[n]"}, *nodes)
        self.assertEqual((conditions(answer), shape(answer, "y")), ([], ["(n + 6)//7", 7]))

    def test_assertions_are_conditions(self):
        nodes = [node("s", "sym_size.int", "%x", 0), node("c", "operator.lt", "%s", 10)]
        answer = graph({"x": "f32[n]"}, *nodes, node("", "_assert_scalar", "%c", "short"))
        self.assertEqual([text for text, _ in conditions(answer)], ["n <= 9"])

    def test_requires_holds_exactly_where_pytorch_runs(self):
        with gzip.open(CASES / "requires.runs.gz", "rt") as lines:
            cases = [json.loads(line) for line in lines]
        for case, answer in zip(cases, ask_all(("graph", case["request"]) for case in cases), strict=True):
            with self.subTest(case["id"]):
                self.check_runs(case, answer)

    def check_runs(self, case, answer):
        self.assertTrue(answer["ok"] and answer["requires"], answer.get("reason"))
        broken = set()
        fixed = ask_all(("graph", case["request"] | {"dim": run["sizes"], "values": False}) for run in case["runs"])
        for run, at_sizes in zip(case["runs"], fixed, strict=True):
            sizes = run["sizes"]
            unmet = {text for text, _ in conditions(answer) if not evaluate(text, sizes)}
            broken |= unmet
            self.assertEqual(not unmet, run["shapes"] is not None, (sizes, conditions(answer)))
            self.assertEqual(at_sizes["ok"], not unmet, sizes)
            if not unmet:
                shapes = [[evaluate(dim, sizes) for dim in item["type"]["shape"]] for item in answer["outputs"]]
                self.assertEqual(shapes, run["shapes"], sizes)
        self.assertEqual(broken, {text for text, _ in conditions(answer)})


class Suggestions(unittest.TestCase):
    def test_a_mistyped_operator_gets_the_nearest(self):
        for op, nearest in {
            "aten.matmull": "aten.matmul",
            "reluu": "aten.relu",
            "aten.add.tensor": "aten.add.Tensor",
        }.items():
            self.assertIn(f'did you mean "{nearest}"?', infer(op)["reason"])


class InPlace(unittest.TestCase):
    def test_a_new_shape_shows_under_every_name_of_the_tensor(self):
        nodes = [node("same", "relu_", "%x"), node("turned", "t_", "%same"), node("y", "mm", "%x", "%w")]
        self.assertIs(graph({"x": "f32[2,3]", "w": "f32[3,4]"}, *nodes)["ok"], False)
        answer = graph({"x": "f32[2,3]", "w": "f32[2,4]"}, *nodes, outputs=["same"])
        self.assertEqual((shape(answer, "y"), answer["outputs"][0]["type"]["shape"]), ([3, 4], [3, 2]))
        self.assertEqual(shape(answer, "same"), [2, 3])

    def test_a_view_keeps_its_shape_and_the_result_needs_no_name(self):
        nodes = [node("view", "alias", "%x"), node("", "unsqueeze_", "%x", 0)]
        answer = graph({"x": "f32[3]"}, *nodes, node("a", "relu", "%x"), node("b", "relu", "%view"))
        self.assertEqual((shape(answer, "a"), shape(answer, "b")), ([1, 3], [3]))

    def test_an_out_argument_is_resized(self):
        nodes = [node("", "atan2.out", "%x", "%x", out=ref("out")), node("y", "relu", "%out")]
        self.assertEqual(shape(graph({"x": "f32[3]", "out": "f32[0]"}, *nodes), "y"), [3])


class UnnamedSizes(unittest.TestCase):
    def test_what_is_assumed_names_both_arguments(self):
        reason = infer("aten.mm", "f32[?,3]", "f32[?,2]")["assumed"][0]["reason"]
        self.assertIn("self has size 3 at axis 1, but mat2 has ? at axis 0", reason)

    def test_assumptions_that_contradict_each_other_are_a_no(self):
        even, longer = node("a", "view", "%x", [-1, 2]), node("b", "constant_pad_nd", "%x", [0, 1])
        self.assertEqual(graph({"x": "f32[?]"}, even, longer, node("c", "view", "%b", [-1, 2]))["node"], "c")

    def test_assumptions_about_several_sizes_are_held_together(self):
        def fits(name, inner, outer, start):
            return [
                node(f"{name}_size", "sym_size.int", inner, 0),
                node(name, "narrow", outer, 0, start, f"%{name}_size"),
            ]

        inputs = {"x": "f32[?]", "y": "f32[?]", "z": "f32[?]", "two": "f32[2]"}
        chain = fits("a", "%x", "%y", 1) + fits("b", "%y", "%z", 1)
        self.assertIs(graph(inputs, *chain, *fits("c", "%x", "%z", 2))["ok"], True)
        self.assertEqual(graph(inputs, *chain, *fits("c", "%z", "%x", 0))["node"], "c")
        self.assertEqual(graph(inputs, *chain, *fits("c", "%z", "%two", 1))["node"], "c")
        named = {name: f"f32[{name}]" for name in "xyz"}
        self.assertEqual(graph(named, *chain, *fits("c", "%z", "%x", 0))["node"], "c")
        others = {f"other{i}": "f32[?]" for i in range(40)}
        between = [step for name in others for step in fits(f"in_{name}", "%x", f"%{name}", 0)]
        self.assertIs(graph(inputs | others, *chain, *between)["ok"], True)
        self.assertIs(graph(inputs | others, *chain, *between, *fits("c", "%z", "%x", 0))["ok"], False)

    def test_an_assumption_hides_no_condition(self):
        nodes = [node("size", "sym_size.int", "%x", 0), node("a", "narrow", "%y", 0, 3, "%size")]
        answer = graph(
            {"mask": "b8[9]", "y": "f32[n]"}, node("x", "nonzero", "%mask"), *nodes, node("c", "narrow", "%y", 0, 0, 2)
        )
        self.assertTrue({"n >= 2", "n >= 3"} & {condition for condition, _ in conditions(answer)}, answer)

    def test_a_sequence_gives_its_element(self):
        answer = graph({"x": "Sequence[f32[3]]"}, node("y", "operator.getitem", "%x", 0))
        self.assertEqual((shape(answer, "y"), answer["peak_activation_bytes"]), ([3], None))


class Autocast(unittest.TestCase):
    def test_dtypes_are_those_of_eager_execution(self):
        with gzip.open(CASES / "autocast.runs.gz", "rt") as lines:
            runs = [json.loads(line) for line in lines]
        answers = ask_all(("infer", run["call"] | {"autocast": "bfloat16"}) for run in runs)
        told = [(run, answer) for run, answer in zip(runs, answers, strict=True) if answer["ok"] is not None]
        self.assertGreater(len(told), 0.98 * len(runs))
        for run, answer in told:
            self.assertTrue(answer["ok"], (run, answer))
            self.assertEqual([item["dtype"] for item in answer["outputs"] if "dtype" in item], run["dtypes"], run)

    def test_only_the_cpu_and_sixteen_bits(self):
        tensor = {"kind": "tensor", "dtype": "float32", "shape": [2, 2], "device": "cuda"}
        self.assertEqual(infer("aten.mm", tensor, tensor, autocast="f16")["outputs"][0]["dtype"], "float32")
        self.assertEqual(infer("aten.relu", tensor, autocast="f32")["pointer"], "/autocast")


class Declarations(unittest.TestCase):
    FUSED = "mylib::fused(f32[b,n] x, f32[n,m] w, int k=1) -> (f32[b,m], i64[b,k])"

    def test_a_declared_operator_is_checked(self):
        call = {"op": "torch.ops.mylib.fused.default", "operators": [self.FUSED]}
        answer = ask("infer", call | {"args": ["f32[m,4]", "f32[4,b]", 3]})
        self.assertEqual([output["shape"] for output in answer["outputs"]], [["m", "b"], ["m", 3]])
        self.assertEqual(conditions(ask("infer", call | {"args": ["f32[2,p]", "f32[4,5]"]})), [("p == 4", None)])
        self.assertIs(ask("infer", call | {"args": ["f32[2,3]", "f32[4,5]"]})["ok"], False)
        self.assertIs(ask("infer", call | {"args": ["f16[2,4]", "f32[4,5]"]})["ok"], False)

    def test_a_def_line_with_a_run_and_a_free_name(self):
        operators = ["def pick(x: f32[*rest, n]) -> f32[*rest, kept]"]
        answer = infer("mylib::pick", "f32[2,a,7]", operators=operators)
        self.assertEqual((answer["ok"], answer["outputs"][0]["shape"]), (True, [2, "a", None]))

    def test_a_bad_declaration_names_its_line(self):
        problem = infer("a::b", operators=["# mine\n\na::b(Tensr x) -> Tensor"])
        self.assertEqual(problem["pointer"], "/operators/0")
        self.assertIn("line 3", problem["detail"])


class Scale(unittest.TestCase):
    """The engine refuses work beyond what a request's size earns, so a yes shows that the cost is linear."""

    def test_a_long_chain(self):
        nodes = [node(f"v{i + 1}", "add.Tensor", f"%v{i}", "%v0") for i in range(20000)]
        self.assertEqual(graph({"v0": "f32[n,3]"}, *nodes, values=False)["checked"], 20000)

    def test_a_new_condition_at_every_node(self):
        nodes = [node(f"v{i}", "select.int", "%x", 0, i) for i in range(5000)]
        self.assertEqual(conditions(graph({"x": "f32[n]"}, *nodes, values=False)), [("n >= 5000", "v4999")])

    def test_a_contradiction_far_from_its_cause(self):
        inputs = {"even": "f32[n]", "odd": "f32[n+1]"} | {f"x{i}": f"f32[m{i}]" for i in range(100)}
        nodes = [node(f"v_{name}", "view", f"%{name}", [-1, 2]) for name in ["even", *list(inputs)[2:], "odd"]]
        self.assertEqual([graph(inputs, *nodes[:count])["ok"] for count in (101, 102)], [True, False])

    def test_a_long_chain_of_equal_names(self):
        inputs = {f"x{i}": f"f32[n{i}]" for i in range(5000)}
        nodes = [node(f"v{i}", "dot", f"%x{i}", f"%x{i - 1}") for i in range(4999, 0, -1)]
        self.assertEqual(shape(graph(inputs, *nodes, node("y", "relu", "%x4999")), "y"), ["n0"])
