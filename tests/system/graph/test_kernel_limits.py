"""Overflowing numbers and missing kernels, beyond the recorded cases: devices, named sizes, graphs and costs."""

import base64
import itertools

from harness import ask, ask_all

from system.graph.test_operators import Case, infer, on
from system.graph.test_verify_pt2 import edited


class Numbers(Case):
    def test_the_message_gives_the_range(self):
        answer = infer("masked_fill", "f16[2]", "b8[2]", -1e9)
        self.assert_refused(answer, "value is -1e+09", "float16", "between -65504 and 65504")
        self.assert_refused(infer("sub", "i8[2]", "i8[2]", alpha=-128), "between -127 and 128")

    def test_one_narrow_element_is_filled_unchecked(self):
        self.assertEqual(self.conditions("full_like", "f16[n]", -1e9), ["n == 1"])
        self.assert_refused(infer("full_like", "f16[n,4]", -1e9), "overflows")
        self.assert_refused(infer("full_like", "u8[n]", 300), "overflows")

    def test_index_add_converts_alpha_for_an_empty_vector(self):
        self.assert_refused(infer("index_add", "f16[0]", 0, "i64[0]", "f16[0]", alpha=1e9), "overflows")
        self.result("index_add", "f16[0,2]", 0, "i64[0]", "f16[0,2]", alpha=1e9)

    def test_a_size_as_the_number(self):
        self.assertEqual(self.conditions("full_like", "u8[3]", "n"), ["n <= 255"])
        self.assertEqual(self.conditions("full_like", "i32[3]", "n"), [])

    def test_a_number_in_a_wider_tensor_is_assumed_to_fit(self):
        self.assertIn("assumed", infer("masked_fill", "f16[2]", "b8[2]", "f32[]"))
        self.assertNotIn("assumed", infer("masked_fill", "f16[2]", "b8[2]", "f16[]"))

    def test_other_devices(self):
        self.assert_refused(infer("full_like", on("cuda:0", 2, dtype="float16"), -1e9), "overflows")
        for op, device, size, assumed in (
            ("full_like", "meta", 2, False),
            ("full_like", "cuda", 1, True),
            ("full_like", "mps", 2, True),
            ("clamp_min", "cuda", 2, True),
        ):
            answer = infer(op, on(device, size, dtype="float16"), -1e9)
            self.assertEqual((answer["ok"], "assumed" in answer), (True, assumed), (op, device))


class Kernels(Case):
    def test_only_the_cpu_lacks_them(self):
        for op, *args in (("avg_pool3d", [2, 2, 2]), ("fft_rfft",)):
            self.assert_refused(infer(op, on("cpu", 1, 4, 4, 4, dtype="float16"), *args), "the CPU has no kernel")
            for device in ("cuda:0", "meta"):
                self.result(op, on(device, 1, 4, 4, 4, dtype="float16"), *args)

    def test_autocast_converts_first(self):
        request = {"op": "aten.avg_pool3d", "args": ["bf16[1,4,4,4]", [2, 2, 2]], "autocast": "bfloat16"}
        self.assertIs(ask("infer", request)["ok"], True)

    def test_sizes_may_choose_a_path_that_has_one(self):
        self.assertEqual(self.conditions("cdist", "f16[n,3]", "f16[4,3]"), ["n >= 26"])

    def test_complex32(self):
        pairs = on("cpu", 2, dtype="complex32")
        self.result("mul", pairs, pairs)
        self.assertIsNone(infer("exp", pairs)["ok"])
        self.result("exp", on("cuda", 2, dtype="complex32"))


class Distances(Case):
    def flops(self, *options, rows):
        """Of an export whose one node measures between the rows of its input, which is f32[n, 8]."""

        def edit(graph, program):
            x, size = {"as_tensor": {"name": "x"}}, graph["tensor_values"]["x"]["sizes"][0]
            inputs = zip(("x1", "x2", "p", "compute_mode"), (x, x, *options))
            graph["outputs"] = [{"as_tensor": {"name": "distances"}}]
            node = {"target": "torch.ops.aten.cdist.default", "outputs": graph["outputs"], "metadata": {}}
            graph["nodes"] = [node | {"inputs": [{"name": name, "arg": arg} for name, arg in inputs]}]
            graph["tensor_values"]["distances"] = graph["tensor_values"]["x"] | {"sizes": [size, size]}
            program["graph_module"]["signature"]["output_specs"] = [{"user_output": {"arg": graph["outputs"][0]}}]

        file = base64.b64encode(edited("regions", edit)).decode()
        return ask_all([("cost", {"base64": file, "dim": {"x[0]": rows}})])[0]["flops"]

    def test_they_count_where_a_matrix_product_computes_them(self):
        euclidean = {"as_float": 2.0}
        self.assertEqual([self.flops(rows=rows) for rows in (25, 26)], [0, 2 * 26 * 26 * 10])
        self.assertEqual(self.flops({"as_float": 1.0}, rows=30), 0)
        self.assertEqual(self.flops(euclidean, {"as_int": 1}, rows=3), 2 * 3 * 3 * 10)
        self.assertEqual(self.flops(euclidean, {"as_int": 2}, rows=30), 0)


class Triangles(Case):
    def test_the_count_is_that_of_the_places(self):
        calls = list(itertools.product(("tril", "triu"), range(5), range(5), range(-6, 7)))
        answers = ask_all(("infer", {"op": f"aten.{name}_indices", "args": args}) for name, *args in calls)
        for (name, rows, columns, offset), answer in zip(calls, answers, strict=True):
            diagonals = [column - row for row in range(rows) for column in range(columns)]
            count = sum(at <= offset if name == "tril" else at >= offset for at in diagonals)
            self.assertEqual(answer["outputs"][0]["shape"], [2, count], (name, rows, columns, offset))
