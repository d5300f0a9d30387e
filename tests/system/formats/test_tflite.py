"""TensorFlow Lite models. The `exports`, `tflite_operators` and `tflite_converted` suites have what LiteRT did."""

import json
import struct
import tarfile

from flat_builder import BOOL, INT8, INT32, RESOURCE, Operator, Subgraph, Tensor, integers, tflite
from harness import ROOT, shaped
from model_files import Hole, write
from peak_memory import peak_memory

from system.graph.test_judgement import Judging

ROWS = Tensor([-1, 4])
COUNT = Tensor([], INT32)


def on_rows(*operators, **tensors):
    return Subgraph({"x": ROWS, "y": Tensor([-1, -1])} | tensors, "x", operators, "y")


def scalar(value):
    return Tensor([], INT32, struct.pack("<i", value))


class TensorFlowLite(Judging):
    def model(self, name, *subgraphs, **options):
        return write(self.folder / name, [tflite(*subgraphs, **options)])

    def answer(self, *arguments):
        return json.loads(shaped(*arguments, "--json").stdout)


class Operators(TensorFlowLite):
    def test_every_operator_has_a_run_that_was_recorded(self):
        with tarfile.open(ROOT / "tests/verdicts/tflite_operators.tar.xz") as suite:
            listed = next(member for member in suite if member.name.endswith("cases.jsonl"))
            cases = [json.loads(line) for line in suite.extractfile(listed)]
        ran = {case["id"].split("/")[1].partition(".")[0] for case in cases if case["verdict"] == "yes"}
        lines = (ROOT / "tests/verdicts/record/tflite_operators.txt").read_text().splitlines()
        numbers = {int(case["id"].split("/")[1].partition(".")[2]) for case in cases if case["verdict"] == "yes"}
        ran |= {word for number in numbers for word in lines[number - 1].split()[1:]}
        names = [row["name"] for row in self.answer("ops")["tflite"]]
        self.assertGreater(len(names), 150)
        self.assertEqual([name for name in names if name not in ran], [])

    def test_a_custom_operator_can_be_declared(self):
        for name in "Fold", "FlexFold":
            path = self.model(name, on_rows(f"y = {name} x"))
            for model in self.both(path):
                self.assert_exits(3, "verify", model, says=f"no rule for custom::{name}")
                self.assert_exits(3, "fits", model, "x=f32[3,4]")
            declared = write(self.folder / "ops.txt", [f"custom::{name}(f32[n,4] x) -> f32[2*n,2]".encode()])
            self.assert_exits(0, "fits", path, "x=f32[3,4]", "--operators", declared, says="f32[6,2]")

    def test_a_custom_operator_does_not_borrow_a_rule(self):
        data = tflite(on_rows("y = Relu x")).replace(b"Relu", b"RELU")
        self.assert_exits(3, "verify", write(self.folder / "own", [data]), says="custom::RELU")

    def test_what_is_newer_than_the_rules_is_not_guessed(self):
        self.assert_exits(3, "verify", self.model("code", on_rows("y = 900 x")), says="BUILTIN_900")
        later = self.model("version", on_rows(Operator("y = RELU x", version=40)))
        self.assert_exits(3, "verify", later, says="RELU_VERSION_40")

    def test_a_frozen_batch(self):
        free = self.model("free", on_rows("y = RESHAPE x k", k=integers(-1, 4)))
        for path in self.both(self.model("frozen", on_rows("y = RESHAPE x k", k=integers(1, 4)))):
            self.assert_exits(1, "verify", path, says="x[0] is declared dynamic")
            self.assert_exits(0, "fits", path, "x=f32[1,4]")
            self.assert_exits(1, "compat", free, path)
            self.assert_exits(0, "compat", path, free)

    def test_a_scale_that_the_kernel_refuses(self):
        for scale, code in ((1 / 256, -128), 0), ((1 / 8, 0), 1):
            tensors = {"x": Tensor([1, 4], INT8, scale=(0.5, 0)), "y": Tensor([1, 4], INT8, scale=scale)}
            path = self.model("gate", on_rows("y = LOGISTIC x", **tensors))
            self.assert_exits(code, "fits", path, "x=i8[1,4]", says="must have scale 0.0039" if code else "i8[1,4]")

    def test_bytes_without_a_scale(self):
        for operator, result, code in ("LESS", BOOL, 1), ("ADD", INT8, 1), ("MAXIMUM", INT8, 0):
            for scale in None, (0.5, 0):
                own = scale if result == INT8 else None
                tensors = {"x": Tensor([1, 4], INT8, scale=scale), "y": Tensor([1, 4], result, scale=own)}
                path = self.model("bytes", on_rows(f"y = {operator} x x", **tensors))
                self.assert_exits(0 if scale else code, "verify", path, says="" if scale else "no scale" * code)

    def test_products_are_counted(self):
        path = self.model("dense", on_rows("y = FULLY_CONNECTED x w", w=Tensor([5, 4], data=bytes(80))))
        self.assertEqual(self.answer("cost", path, "--dim", "x[0]=3")["flops"], 2 * 3 * 4 * 5)


class Subgraphs(TensorFlowLite):
    def loop(self, trips, step):
        carried = {"i": COUNT, "x": Tensor([-1, -1])}
        main = on_rows(Operator("n y = WHILE i x", (1, 2)), i=scalar(0), n=COUNT)
        cond = Subgraph(carried | {"end": scalar(trips), "go": Tensor([], BOOL)}, "i x", ["go = LESS i end"], "go")
        body = Subgraph(carried | {"one": scalar(1), "j": COUNT, "y": ROWS}, "i x", ["j = ADD i one", step], "j y")
        return self.model("loop", main, cond, body)

    def test_a_loop_is_followed_for_as_many_trips_as_it_makes(self):
        for path in self.both(self.loop(3, Operator("y = CONCATENATION x x", (0,)))):
            self.assert_exits(0, "fits", path, "x=f32[5,4]", says="f32[40,4]")
        self.assert_exits(0, "fits", self.loop(10**9, "y = RELU x"), "x=f32[5,4]", says="f32[5,4]")

    def test_the_products_of_a_condition_count_each_time(self):
        carried = {"i": COUNT, "x": ROWS}
        main = on_rows(Operator("n y = WHILE i x", (1, 2)), i=scalar(0), n=COUNT)
        own = {"w": Tensor([5, 4], data=bytes(80)), "p": ROWS, "end": scalar(3), "go": Tensor([], BOOL)}
        cond = Subgraph(carried | own, "i x", ["p = FULLY_CONNECTED x w", "go = LESS i end"], "go")
        body = Subgraph(carried | {"one": scalar(1), "j": COUNT}, "i x", ["j = ADD i one"], "j x")
        self.assertEqual(self.answer("cost", self.model("loop", main, cond, body))["flops"], "160*x[0]")

    def test_of_several_branches_the_costliest_counts(self):
        dense = [
            on_rows("y = FULLY_CONNECTED x w", w=Tensor([units, 4], data=bytes(16 * units))) for units in (2, 5, 3)
        ]
        tensors = {"k": Tensor([100], INT32), "axis": integers(0), "i": COUNT, "x": ROWS, "y": Tensor([-1, -1])}
        main = Subgraph(tensors, "k x", ["i = SUM k axis", Operator("y = STABLEHLO_CASE i x", (1, 2, 3))], "y")
        cost = self.answer("cost", self.model("case", main, *dense))
        self.assertEqual((cost["flops"], cost["flops_are_most"]), ("40*x[0]", True))

    def test_a_state_takes_memory(self):
        path = self.model("kept", on_rows("y = ADD x s", s=Tensor([1, 4], is_state=True)))
        cost = self.answer("cost", path, "--dim", "x[0]=1")
        self.assertEqual((cost["state_bytes"], cost["peak_activation_bytes"]), (16, 48))
        self.assert_exits(1, "cost", path, "--dim", "x[0]=1", "--budget", "47")

    def test_a_subgraph_that_runs_itself(self):
        choice = Subgraph({"c": Tensor([], BOOL), "y": ROWS}, "c", [Operator("y = IF c c", (0, 0))], "y")
        self.assert_exits(1, "verify", self.model("endless", choice), says="runs itself")

    def test_a_variable_has_the_type_of_its_first_value(self):
        handle = {"h": Tensor([], RESOURCE)}
        first = Subgraph(
            handle | {"v": Tensor([1, 4], data=bytes(16))}, "", ["h = VAR_HANDLE", "= ASSIGN_VARIABLE h v"], ""
        )
        steps = [Operator("= CALL_ONCE", (1,)), "h = VAR_HANDLE", "v = READ_VARIABLE h", "y = ADD x v"]
        reads = self.model("reads", on_rows(*steps, v=ROWS, **handle), first)
        self.assert_exits(0, "fits", reads, "x=f32[3,4]", says="f32[3,4]")
        self.assertEqual(self.answer("cost", reads)["state_bytes"], 16)
        writes = self.model("writes", on_rows(*steps, "= ASSIGN_VARIABLE h y", v=ROWS, **handle), first)
        self.assert_exits(0, "fits", writes, "x=f32[1,4]")
        self.assert_exits(3, "fits", writes, "x=f32[3,4]", says="later reads")
        self.assert_exits(1, "verify", self.model("unset", on_rows(*steps[1:], v=ROWS, **handle)), says="nothing ever")


class Signatures(TensorFlowLite):
    RELU, HALVES = on_rows("y = RELU x"), on_rows("y = RESHAPE x k", k=integers(-1, 2))

    def test_the_default_is_serving_default_or_else_the_first(self):
        for second, says in ("serving_default", "f32[6,2]"), ("halves", "f32[3,4]"):
            for path in self.both(self.model("two", self.RELU, self.HALVES, signatures=("relu", second))):
                self.assert_exits(0, "fits", path, "x=f32[3,4]", says=says)
                self.assert_exits(0, "fits", path, "x=f32[3,4]", "--function", second, says="f32[6,2]")

    def test_every_signature_is_verified_and_compared(self):
        frozen = on_rows("y = RESHAPE x k", k=integers(2, 2))
        old = self.model("old", self.RELU, self.HALVES, signatures=("a", "b"))
        for path in self.both(self.model("new", self.RELU, frozen, signatures=("a", "b"))):
            self.assert_exits(1, "verify", path, says="/functions/b")
            self.assert_exits(1, "compat", old, path, says="/functions/b")
        self.assert_exits(1, "compat", old, self.model("one", self.RELU, signatures=("a",)), says="function-removed")

    def test_callers_may_go_by_index(self):
        def ordered(name, inputs, outputs, **options):
            tensors = dict.fromkeys("abyz", ROWS)
            return self.model(name, Subgraph(tensors, inputs, ["y = RELU a", "z = RELU b"], outputs), **options)

        for code, options in (1, {"signatures": ()}), (3, {}):
            for path in self.both(ordered("old", "a b", "y z", **options)):
                self.assert_exits(code, "compat", path, ordered("new", "b a", "y z", **options), says="input-moved")
                self.assert_exits(code, "compat", path, ordered("new", "a b", "z y", **options), says="output-moved")
                self.assert_exits(0, "compat", path, ordered("new", "a b", "y z a", **options))

    def test_callers_may_name_no_signature(self):
        last = self.model("last", self.RELU, self.HALVES, signatures=("serving_default", "halves"))
        first = self.model("first", self.HALVES, self.RELU, signatures=("halves", "serving_default"))
        for path in self.both(self.model("one", self.RELU)):
            self.assert_exits(0, "compat", path, last, says='callers name the signature "serving_default"')
            self.assert_exits(3, "compat", path, first, says="outside the first subgraph")

    def test_scales_are_compared(self):
        def scaled(name, *scale):
            rows = Tensor([1, 4], INT8, scale=scale)
            return self.model(name, on_rows("y = RESHAPE x k", k=integers(1, 4), x=rows, y=rows))

        for path in self.both(scaled("old", 0.5, 0)):
            self.assertNotIn("quantisation", str(self.answer("compat", path, scaled("same", 0.5, 0))))
            for scale in (0.25, 0), (0.5, 3):
                new = scaled("new", *scale)
                self.assert_exits(3, "compat", path, new, says="input-quantisation")
                self.assert_exits(3, "compat", path, new, "--waive", "input-quantisation", says="output-quantisation")
                self.assert_exits(0, "compat", path, new, "--waive=input-quantisation", "--waive=output-quantisation")
            self.assert_exits(1, "compat", path, scaled("plain"), says="input-quantisation")
            self.assert_exits(1, "compat", scaled("plain"), path, says="output-quantisation")

    def test_without_one_the_tensors_give_the_names(self):
        self.assert_exits(0, "fits", self.model("bare", self.RELU, signatures=()), "x=f32[3,4]", says="y: f32[3,4]")


class Files(TensorFlowLite):
    def test_weights_are_not_read(self):
        weight = Tensor([1 << 28, 4], data=(4096, 1 << 32))
        head = tflite(on_rows("y = FULLY_CONNECTED x w", w=weight))
        path = write(self.folder / "huge.tflite", [head, Hole(4096 - len(head) + (1 << 32))])
        self.assertEqual(self.answer("model", path)["nbytes"], 1 << 32)
        self.assertLess(peak_memory("verify", path), 64 << 20)
        self.assert_exits(2, "verify", write(path, [head, Hole(1 << 31)]), says="cut off")

    def test_what_the_interpreter_would_not_load(self):
        for tensor, says in (
            (Tensor([5, 4], data=bytes(79)), "has only 79 bytes"),
            (Tensor([-2]), "negative size"),
            (Tensor([4], INT8, scale=(0.5, 0, 0)), "1 scales, but 2 zero points"),
        ):
            for path in self.both(self.model("unused", on_rows("y = RELU x", w=tensor))):
                self.assert_exits(1, "fits", path, "x=f32[3,4]", says=says)
        self.assert_exits(1, "verify", self.model("lost", on_rows("y = RELU z", z=ROWS)), says='"z", which has no data')
        self.assert_exits(2, "model", self.model("early", on_rows("y = RELU x"), version=2), says="schema version 2")

    def test_a_file_that_is_cut_anywhere_is_an_error(self):
        data = tflite(on_rows("y = RESHAPE x k", k=integers(-1, 2)), signatures=())
        for size in range(8, len(data) - 4, 29):
            self.assert_exits(2, "verify", write(self.folder / "cut", [data[:size]]), says="TensorFlow Lite")

    def test_a_folder_stands_for_its_model(self):
        self.model("app/net.tflite", on_rows("y = RELU x"))
        self.assertEqual(self.answer("model", self.folder / "app")["format"], "tflite")
