"""`cost`, beyond the counts of the `cost` suite: formulas, subgraphs, budgets and ceilings."""

import json
import zipfile

from harness import CASES, shaped
from model_files import onnx_value, write
from onnx_builder import graph, node

from system.graph.test_judgement import UNET, Judging, X
from system.graph.test_origins import BOOL, scalar, untyped

W = onnx_value("w", [4, 4])


def cost(path, *options, **sizes):
    fixed = [word for name, size in sizes.items() for word in ("--dim", f"{name}={size}")]
    return json.loads(shaped("cost", path, "--json", *options, *fixed).stdout)


class Counts(Judging):
    def test_a_formula_gives_the_number_at_each_size(self):
        formulas = cost(UNET)
        for sizes in ({"batch": 1, "h": 4, "w": 8}, {"batch": 3, "h": 41, "w": 100}):
            fixed = cost(UNET, **sizes)
            for key in ("flops", "peak_activation_bytes"):
                self.assertEqual(eval(formulas[key], {}, sizes), fixed[key])
            for parts in (fixed["by_operator"], fixed["by_module"]):
                self.assertEqual(sum(part["flops"] for part in parts), fixed["flops"])

    def test_a_loop_counts_each_trip(self):
        body = graph(untyped("i", "c", "a"), ["d = Identity(c)", "b = MatMul(a, w)"], ["d", "b"])
        path = self.file("loop", [X, W], [node("y = Loop(k, , x)", body=body)], weights=[scalar("k", 1000)])
        self.assertEqual(cost(path)["flops"], "32000*n")

    def test_data_chooses_the_costlier_branch(self):
        twice = graph([], ["a = MatMul(x, w)", "b = MatMul(a, w)"], ["b"])
        choice = node("y = If(c)", then_branch=graph([], ["e = MatMul(x, w)"], ["e"]), else_branch=twice)
        nodes = [node("m = ReduceMax(x)", keepdims=0), node("c = Cast(m)", to=BOOL), choice]
        answer = cost(self.file("if", [X, W], nodes))
        self.assertEqual((answer["flops"], answer["flops_are_most"]), ("64*n", True))

    def test_einsum_counts_from_the_left(self):
        for equation, flops in (
            ("ab,bc,cd->ad", "64*n"),
            ("ab,bc,bc->abc", 0),
            ("ab,cd,cd->a", "32*n"),
            ("ab,bc,ed->a", "8*n"),
        ):
            path = self.file("einsum", [X, W], [node("y = Einsum(x, w, w)", equation=equation)])
            self.assertEqual(cost(path)["flops"], flops, equation)

    def test_what_is_not_counted_is_never_a_smaller_number(self):
        custom = self.file("custom", [X, W], ["a = MatMul(x, w)", "y = com.example.Op(a)"])
        declared = write(self.folder / "ops.txt", [b"com.example::Op(Tensor x) -> Tensor"])
        masked = self.file(
            "masked", [X, W, onnx_value("c", ["n"], BOOL)], [node("a = Compress(x, c)", axis=0), "y = MatMul(a, w)"]
        )
        for answer in (cost(custom), cost(custom, "--operators", declared), cost(masked)):
            self.assertEqual((answer["ok"], answer["flops"]), (None, None))
        self.assertIsNone(cost(custom, "--waive", "no-rule")["flops"])

    def test_a_cache_is_state(self):
        inputs = [onnx_value("x", ["b", 1, 8]), onnx_value("past", ["b", "p", 8])]
        path = self.file("cache", inputs, [node("present = Concat(past, x)", axis=1)], ["present"])
        self.assertEqual(cost(path, b=2, p=9)["state_bytes"], 640)

    def test_weights_that_share_a_record_are_not_all_tied(self):
        source = CASES / "exports/gpt_neox.pt2"
        weights = json.loads(shaped("model", "--json", source).stdout)["nbytes"]
        unread = 3 * 4  # a spare copy of the rotary frequencies, whose record is empty
        for name, size, step in (("meta", 0, 0), ("flat", 1 << 22, 1 << 13)):
            path = self.folder / f"{name}.pt2"
            with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
                for member in old.namelist():
                    data = bytes(size) if member.endswith("/weight_0") else old.read(member)
                    if member.endswith("weights_config.json"):
                        config = json.loads(data)
                        for at, weight in enumerate(config["config"].values()):
                            weight["path_name"] = "weight_0"
                            weight["tensor_meta"]["storage_offset"] = {"as_int": at * step}
                        data = json.dumps(config)
                    new.writestr(member, data)
            self.assertEqual(
                json.loads(shaped("cost", "--json", path).stdout)["parameter_bytes"], weights - unread, name
            )

    def test_a_file_without_a_graph(self):
        self.assert_exits(2, "cost", self.saved(UNET), says="holds no graph whose cost can be counted")


class Budgets(Judging):
    def test_the_largest_is_the_last_that_runs_within_it(self):
        fixed = {h: cost(UNET, batch=2, w=8, h=h) for h in range(1, 40)}
        needs = {h: each["parameter_bytes"] + each["peak_activation_bytes"] for h, each in fixed.items() if each["ok"]}
        for budget in (needs[4] - 1, needs[4], needs[8] - 1, needs[13], needs[32] + 3000):
            answer = cost(UNET, "--budget", str(budget), batch=2, w=8)
            self.assertEqual(answer.get("largest"), max((h for h in needs if needs[h] <= budget), default=None))
            self.assertIs(answer["ok"], "largest" in answer)

    def test_a_table_bounds_it_before_memory_does(self):
        path = CASES / "onnx/gpt2-legacy.onnx"
        answer = cost(path, "--budget", "1 TB", "--solve", "seq", batch=1)
        self.assert_exits(0, "verify", path, "--runtime", "onnx", "--dim", f"seq={answer['largest']}")
        self.assert_exits(1, "verify", path, "--runtime", "onnx", "--dim", f"seq={answer['largest'] + 1}")

    def test_fixed_sizes_are_within_it_or_not(self):
        sizes = ["--dim", "batch=1", "--dim", "h=8", "--dim", "w=8"]
        self.assert_exits(0, "cost", UNET, *sizes, "--budget", "0.5mib", says="within the budget")
        self.assert_exits(1, "cost", UNET, *sizes, "--budget", "16KB", says="the budget is 16000")

    def test_what_cannot_be_asked(self):
        self.assert_exits(2, "cost", UNET, "--budget", "1GiB", "--solve", "h", says="is open too")
        self.assert_exits(2, "cost", UNET, "--solve", "h", says='for "h", pass --budget too')
        self.assert_exits(2, "cost", UNET, "--budget", "1GiB", "--solve", "h", "--dim", "h=8", says="h is fixed")
        for budget in ("24G", "lots", "-1", "nan", "1e30"):
            self.assert_exits(2, "cost", UNET, f"--budget={budget}", says="a budget is a number of bytes")

    def test_a_ceiling_in_a_check_file(self):
        sizes = {"batch": 1, "h": 8, "w": 8}
        flops = cost(UNET, **sizes)["flops"]
        for code, fixed, most in ((0, sizes, flops), (0, sizes, 1e9), (1, sizes, flops - 1), (1, {}, 1e18)):
            check = {
                "query": "cost",
                "request": {"file": str(UNET), "dim": fixed},
                "expect": {"flops": {"at_most": most}},
            }
            self.assert_exits(
                code, "check", write(self.folder / "c.json", [json.dumps({"checks": {"c": check}}).encode()])
            )
