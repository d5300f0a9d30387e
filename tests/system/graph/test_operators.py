"""What the recorded ATen cases leave out: spellings, devices, messages, conditions and derived forms."""

import json
import unittest

from harness import ROOT, ask, ask_all, shaped


def infer(op, *args, **kwargs):
    return ask("infer", {"op": op if "aten" in op else f"aten.{op}", "args": args, "kwargs": kwargs})


def tensor(shape, dtype="float32", **fields):
    return {"kind": "tensor", "dtype": dtype, "shape": shape, **fields}


def on(device, *shape, dtype="float32"):
    return tensor(list(shape), dtype, device=device)


class Case(unittest.TestCase):
    def result(self, op, *args, **kwargs):
        answer = infer(op, *args, **kwargs)
        self.assertIs(answer.get("ok"), True, answer)
        return answer["outputs"][0]

    def conditions(self, op, *args):
        return [item["condition"] for item in infer(op, *args)["requires"]]

    def assert_refused(self, answer, *phrases):
        self.assertIs(answer.get("ok"), False, answer)
        for phrase in phrases:
            self.assertIn(phrase, answer["reason"])


class Finding(Case):
    def test_every_required_overload_is_listed(self):
        required = {line.split()[0] for line in (ROOT / "tests/conformance/operators.txt").read_text().splitlines()}
        listed = {item["name"] for item in json.loads(shaped("ops", "--json").stdout)["torch"]}
        self.assertEqual(len(required), 352)
        self.assertEqual(required - listed, set())

    def test_every_listed_overload_is_found_and_its_schema_parses(self):
        names = [
            item["name"] for item in json.loads(shaped("ops", "--json").stdout)["torch"] if "aten." in item["name"]
        ]
        self.assertEqual(len(names), len(set(names)))
        for name, answer in zip(names, ask_all(("infer", {"op": name, "args": []}) for name in names), strict=True):
            self.assertIs(answer.get("ok"), False, (name, answer))

    def test_spellings(self):
        for op in ("aten.add.Tensor", "aten::add.Tensor", "aten::add", "aten.add", "torch.ops.aten.add.Tensor"):
            self.assertEqual(self.result(op, "f32[2,1]", "f32[3]")["shape"], [2, 3], op)
        for op in ("aten.relu.default", "aten::relu", "torch.ops.aten.relu.default"):
            self.assertEqual(self.result(op, "f32[2]")["shape"], [2], op)

    def test_a_bare_name_chooses_its_overload(self):
        self.assertEqual(self.result("max", "f32[2,3]")["shape"], [])
        self.assertEqual(self.result("max", "f32[2,3]", 1)["shape"], [2])
        self.assertEqual(self.result("max", "f32[2,3]", "f32[3]")["shape"], [2, 3])
        self.assertEqual(self.result("sum", "f32[2,3]", [0])["shape"], [3])
        self.assertEqual(self.result("view", "f32[2,3]", "float16")["shape"], [2, 6])
        self.assertEqual(self.result("div", "i64[2]", 2, rounding_mode="floor")["dtype"], "int64")
        self.assertEqual(self.result("conv1d", "f32[1,2,9]", "f32[4,2,3]", padding="same")["shape"], [1, 4, 9])

    def test_a_form_that_pytorch_lacks_has_no_rule(self):
        for op in ("matmul_", "isnan_", "relu_copy", "add.Nothing", "ad", "", "add.Tensor.x"):
            self.assertIsNone(infer(op, "f32[2]", "f32[2]")["ok"], op)


class Forms(Case):
    def test_in_place_keeps_the_target(self):
        target = tensor([2, 3], "float16", strides=[1, 4])
        self.assertEqual(self.result("mul_", target, "f64[3]"), target)
        self.assertEqual(self.result("lt_", target, 0), target)
        self.assertEqual(self.result("__iand__", "i32[2]", "i64[2]")["dtype"], "int32")

    def test_in_place_refuses_what_does_not_fit(self):
        self.assert_refused(infer("sqrt_", "i64[2]"), "float32", "self", "int64")
        self.assert_refused(infer("add_", "f32[1,3]", "f32[4,3]"), "size 4", "self", "size 1")
        self.assert_refused(infer("add_", tensor([4, 3], strides=[0, 1]), 1), "share their memory")
        self.assertEqual(self.result("fill_", tensor([4, 3], strides=[0, 1]), 1)["strides"], [0, 1])

    def test_out_takes_the_result(self):
        target = tensor([2, 3], "float64", strides=[1, 2])
        self.assertEqual(self.result("add", "f32[2,3]", "f32[3]", out=target), target)
        self.assertEqual(self.result("mm", "f32[n,3]", "f32[3,4]", out="f32[0]")["shape"], ["n", 4])
        self.assertEqual(infer("sum", "f32[2,3]", [0], out="f32[3]")["op"], "aten.sum.IntList_out")
        self.assertEqual(infer("eq.Scalar_out", "f32[2]", 1, out="bool[2]")["op"], "aten.eq.Scalar_out")
        self.assert_refused(infer("sqrt", "i64[2]", out="i64[2]"), "float32", "out", "int64")
        self.assert_refused(infer("mm", "f32[2,3]", "f32[5,4]", out="f32[2,4]"), "mat2")
        self.assertIsNone(infer("sum", "f32[2,3]", [0], out="i64[3]")["ok"])
        self.assertIsNone(infer("zeros", [2], out="f32[2]")["ok"])

    def test_an_in_place_view_changes_the_shape(self):
        self.assertEqual(self.result("unsqueeze_", "f32[2]", 0)["shape"], [1, 2])

    def test_a_copying_view_is_contiguous(self):
        self.assertEqual(self.result("permute", "f32[2,3]", [1, 0])["strides"], [1, 3])
        self.assertEqual(self.result("permute_copy", "f32[2,3]", [1, 0])["strides"], [2, 1])


class Devices(Case):
    def test_a_result_is_where_its_operands_are(self):
        self.assertEqual(self.result("mm", on("cuda:1", 2, 3), on("cuda:1", 3, 4))["device"], "cuda:1")
        self.assertEqual(self.result("add", "f32[2]", on("cuda:0", 2))["device"], "cuda:0")
        self.assertEqual(self.result("add", on("cuda:0", 2), 1)["device"], "cuda:0")
        self.assertEqual([item["device"] for item in infer("sort", on("mps", 2))["outputs"]], ["mps", "mps"])
        self.assertNotIn("device", self.result("relu", "f32[2]"))
        self.assertNotIn("device", self.result("add", "f32[2]", on("cpu")))

    def test_mixed_devices_are_refused(self):
        self.assert_refused(infer("add", on("cpu", 2), on("cuda:0", 2)), "self is on cpu", "other is on cuda:0")
        self.assert_refused(infer("cat", [on("cuda:0", 2), on("cuda:1", 2)]), "cuda:0", "tensors[1] is on cuda:1")
        self.assert_refused(infer("embedding", on("cuda:0", 9, 2), on("cpu", 3, dtype="int64")), "indices is on cpu")
        self.assert_refused(infer("index", on("cpu", 9), [on("cuda:0", 3, dtype="int64")]), "cuda:0")
        self.assert_refused(infer("add_", on("cpu"), on("cuda:0")), "self is on cpu")

    def test_what_may_stay_on_the_cpu(self):
        self.assertEqual(self.result("mul", on("cpu"), on("cuda:0", 2))["device"], "cuda:0")
        self.assertEqual(self.result("index", on("cuda:0", 9), [on("cpu", 3, dtype="int64")])["device"], "cuda:0")
        self.assertEqual(self.result("copy_", on("cuda:0", 2), on("cpu", 2))["device"], "cuda:0")
        self.assertEqual(self.result("expand_as", on("cuda:0", 1), on("cpu", 2))["device"], "cuda:0")

    def test_an_argument_chooses_the_device(self):
        self.assertEqual(self.result("zeros", [2])["device"], "cpu")
        self.assertEqual(self.result("zeros", [2], device="cuda:0")["device"], "cuda:0")
        self.assertEqual(self.result("new_ones", on("cuda:0", 2), [3])["device"], "cuda:0")
        self.assertEqual(self.result("_to_copy", on("cpu", 2), device="cuda:1")["device"], "cuda:1")
        self.assertEqual(self.result("type_as", on("cpu", 2), on("cuda:1", 5))["device"], "cuda:1")

    def test_a_device_by_position_chooses_its_overload(self):
        self.assertEqual(self.result("to", on("cpu", 2), "cuda")["device"], "cuda")
        self.assertEqual(infer("to", "f32[2]", "cuda:1")["op"], "aten.to.prim_Device")
        self.assertEqual(infer("to", "f32[2]", "cuda", "float16")["op"], "aten.to.device")
        self.assertEqual(infer("to", "f32[2]", "float16")["op"], "aten.to.dtype")
        self.assertIn("flaot16", infer("to", "f32[2]", "cuda", "flaot16")["detail"])

    def test_an_assertion_about_a_tensor(self):
        self.assertTrue(infer("_assert_tensor_metadata", on("cpu", 2), [2], [1], "float32", device="cpu")["ok"])
        self.assert_refused(infer("_assert_tensor_metadata", on("cpu", 2), device="cuda:0"), "cuda:0", "cpu")
        self.assert_refused(infer("_assert_tensor_metadata", "f32[2]", dtype="float16"), "float16", "float32")


class Messages(Case):
    def test_a_refusal_names_the_argument_and_both_sides(self):
        for call, phrases in [
            (("mm", "f32[2,3]", "f32[5,7]"), ("self", "3", "mat2", "5")),
            (("matmul", "f16[2,3]", "f32[3,4]"), ("self", "float16", "other", "float32")),
            (("linear", "f32[2,8]", "f32[4,9]"), ("input", "8", "weight", "9")),
            (("conv2d", "f32[1,3,8,8]", "f32[4,5,3,3]"), ("input has 3 channels", "weight", "takes 5")),
            (("conv2d", "f32[1,3,8,8]", "f32[4,3,3,3]", "f32[6]"), ("bias", "4", "6")),
            (("layer_norm", "f32[2,8]", [9]), ("input has size 8", "normalized_shape has 9")),
            (("cat", ["f32[2,3]", "f32[2,4]"]), ("tensors[0]", "3", "tensors[1]", "4")),
            (("softmax", "i64[2]", 0), ("self must be floating-point, but is int64",)),
            (("sum", "f32[2]", [3]), ("dim is 3", "-1 to 0")),
            (("gelu", "i32[2]"), ("self", "int32")),
            (("pad", "f32[1,4]", [1, 1], "mirror"), ("mode must be", '"reflect"', "mirror")),
            (("view", tensor([2, 3], strides=[1, 2]), [6]), ("axes 0 and 1 of self", "use reshape")),
            (("scaled_dot_product_attention", "f32[2,3,8]", "f32[2,5,9]", "f32[2,5,8]"), ("query", "8", "key", "9")),
            (("scaled_dot_product_attention", "f32[2,3,8]", "f32[4,5,8]", "f32[4,5,8]"), ("query", "2", "key", "4")),
            (("unflatten", "f32[3,12]", 1, [5, 2]), ("self", "12", "10")),
            (("native_batch_norm", "f32[2,5]", "f32[4]", None, None, None, True, 0.1, 0.1), ("weight", "5 channels")),
        ]:
            with self.subTest(call[0]):
                self.assert_refused(infer(*call), *phrases)


class NamesAndUnknowns(Case):
    def test_conditions(self):
        self.assertEqual(self.conditions("mm", "f32[a,k]", "f32[8,b]"), ["k == 8"])
        self.assertEqual(self.conditions("conv1d", "f32[b,2,n]", "f32[4,2,5]"), ["n >= 5"])
        self.assertEqual(self.conditions("pixel_unshuffle", "f32[3,h,8]", 4), ["h % 4 == 0"])
        self.assertEqual(self.conditions("relu", "f32[b,n]"), [])

    def test_a_view_across_a_transposition_needs_a_single_step(self):
        heads = tensor(["b", "s", 4, 8], strides=["32*s", 8, "8*s", 1])
        self.assertEqual(self.conditions("view", heads, ["b", "s", 32]), ["s == 1"])
        self.assertEqual(self.conditions("reshape", heads, ["b", "s", 32]), [])

    def test_channels_last_survives_names(self):
        image = tensor(["b", 3, "h", "w"], strides=["3*h*w", 1, "3*w", 3])
        self.assertEqual(self.result("conv2d", image, "f32[8,3,1,1]")["strides"], ["8*h*w", 1, "8*w", 8])

    def test_strides_that_cannot_be_ordered_are_left_out(self):
        self.assertNotIn("strides", self.result("relu", tensor([2, 3], strides=["p", "q"])))

    def test_what_cannot_be_told(self):
        for call in [("unbind", "f32[n]"), ("relu", "Tensor"), ("exp", tensor([2], "float8_e5m2"))]:
            self.assertIsNone(infer(*call)["ok"], call)
        self.assertIsNone(infer("zeros", [2], layout="sparse_coo")["ok"])
        self.assertEqual(self.result("t", tensor([2, 3], "float8_e5m2"))["shape"], [3, 2])

    def test_a_pointwise_result_keeps_what_is_known(self):
        shapeless, untyped = {"kind": "tensor", "dtype": "int64"}, {"kind": "tensor", "shape": [2, 1]}
        for call, known in [
            (("sqrt", shapeless), {"dtype": "float32"}),
            (("add", shapeless, 1), {"dtype": "int64"}),
            (("add", untyped, "f32[3]"), {"shape": [2, 3]}),
            (("lt", untyped, 0), {"dtype": "bool", "shape": [2, 1]}),
        ]:
            answer = infer(*call)
            self.assertEqual((answer["ok"], answer["outputs"]), (None, [{"kind": "tensor", **known}]), call)
        self.assertEqual(infer("add", shapeless, "i32[2]")["outputs"], [])
        self.assert_refused(infer("add", untyped, "f32[3,1]"), "2", "3")

    def test_too_many_pieces_pass_a_limit(self):
        self.assertEqual(infer("unbind", f"f32[{2**40}]")["status"], 413)


class DtypeCorners(Case):
    def test_refusals(self):
        transposed = tensor([3, 2], "int64", strides=[1, 3])
        for call, phrase in [
            (("index_fill_", "f32[2]", 0, "i64[1]", {"kind": "complex"}), "value is complex, but self is float32"),
            (("index_fill", "f32[2]", 0, "i64[1]", "c64[]"), "value is complex"),
            (("scatter_reduce", "c64[2]", 0, "i64[1]", "c64[2]", "amax"), "complex64"),
            (("scatter_reduce", "bool[2]", 0, "i64[1]", "bool[2]", "mean"), "bool"),
            (("take_along_dim", transposed, "i64[2]"), "of self cannot merge"),
            (("take_along_dim", "f32[9]", transposed), "of indices cannot merge"),
            (("clamp", "bool[2]", "bool[2]", "bool[2]"), "bool"),
            (("median", "c64[]", 0), "complex64"),
            (("histc", "i8[5]"), "int8"),
        ]:
            self.assert_refused(infer(*call), phrase)
        self.assert_refused(infer("nansum", "f32[3]", dtype="int32"), "float32", "int32")

    def test_rank_0_counts_in_a_cosine_similarity(self):
        self.assertEqual(self.result("cosine_similarity", "f16[]", "bf16[2,3]", -1)["dtype"], "float32")

    def test_wide_unsigned_and_float8(self):
        for call, dtype in [
            (("mul", "u16[2]", 3), "uint16"),
            (("bitwise_xor", "u64[2]", "u64[2]"), "uint64"),
            (("div", "u32[2]", "u32[2]"), "float32"),
            (("abs", tensor([2], "float8_e5m2")), "float8_e5m2"),
        ]:
            self.assertEqual(self.result(*call)["dtype"], dtype, call)
        self.assert_refused(infer("sqrt_", "u16[2]"), "float32", "uint16")
        self.assert_refused(infer("mul", "u16[2]", "i32[2]"), "uint16", "int32")
        for call in [("add", "u16[2]", 1), ("where", "bool[2]", "u16[2]", "u16[2]")]:
            self.assertIsNone(infer(*call)["ok"], call)


class LayoutCorners(Case):
    def test_running_statistics_that_overlap(self):
        shared = tensor([3], strides=[0])
        for training in (True, False):
            for statistics in ((shared, "f32[3]"), ("f32[3]", shared)):
                answer = infer("instance_norm", "f32[2,3,4]", None, None, *statistics, training, 0.1, 1e-5, False)
                self.assert_refused(answer, "running_", "share their memory")
        self.result("instance_norm", "f32[2,3,4]", shared, shared, "f32[3]", "f32[3]", True, 0.1, 1e-5, False)

    def test_channels_last_max_pooling_of_narrow_integers(self):
        def image(dtype, width):
            return tensor([1, 2, 1, width], dtype, strides=[2 * width, 1, 2 * width, 2])

        for dtype, most in (("uint8", 127), ("int8", 127), ("int16", 32767)):
            self.result("max_pool2d", image(dtype, most), 1)
            self.assert_refused(infer("max_pool2d", image(dtype, most + 1), 1), f"{most + 1} positions", str(most))
        self.assert_refused(infer("max_pool3d", tensor([1, 2, 4, 4, 8], "uint8", strides=[256, 1, 64, 16, 2]), 1))
        self.result("max_pool3d", "u8[1,2,4,4,8]", 1)

    def test_max_pool3d_keeps_a_single_image_channels_last(self):
        shape, strides = [2, 4, 4, 8], [1, 64, 16, 2]
        self.assertEqual(self.result("max_pool3d", tensor(shape, strides=strides), 1)["strides"], strides)
        self.assert_refused(infer("max_pool3d", tensor(shape, "uint8", strides=strides), 1), "128 positions")
        self.assert_refused(infer("max_pool3d", tensor([1, 6, 6, 2], strides=[72, 1, 12, 6]), 1), "channels_last")

    def test_batch_norm_keeps_a_dense_format(self):
        def strides(weight):
            dense = tensor([1, 3, 2, 2], strides=[1, 1, 6, 3])
            return self.result("batch_norm", dense, weight, None, None, None, True, 0.1, 1e-5, False)["strides"]

        self.assertEqual(strides("f32[3]"), [12, 1, 6, 3])
        self.assertEqual(strides(tensor([3], strides=[2])), [12, 4, 2, 1])


class GroupedProducts(Case):
    def test_results(self):
        columns = tensor([2, 16, 5], strides=[80, 1, 16])
        for args, shape, strides in [
            (("f32[n,16]", columns, "i32[2]"), ["n", 5], [8, 1]),
            (("f32[8,16]", "f32[16,4]", "i32[g]"), ["g", 8, 4], [32, 4, 1]),
            (("bf16[2,3,16]", "bf16[16,8]", "i32[2]"), [3, 8], [8, 1]),
            (("f16[2,3,16]", "f16[2,16,8]"), [2, 3, 8], [24, 8, 1]),
        ]:
            result = self.result("_grouped_mm", *args)
            self.assertEqual((result["shape"], result["strides"]), (shape, strides), args)
        self.assertEqual(self.conditions("_grouped_mm", "f32[n,8]", "f32[2,8,m]", "i32[2]"), ["m % 4 == 0"])

    def test_refusals(self):
        for args, phrase in [
            (("f32[8,16]", "f32[2,16,5]", "i32[2]"), "multiple of 4"),
            (("f32[8,16]", "f32[3,16,8]", "i32[2]"), "offs has 2"),
            (("f32[8,16]", "f32[2,12,8]", "i32[2]"), "mat2 has 12"),
            (("f32[8,16]", "f32[2,16,8]", "i64[2]"), "int32"),
            (("f32[8,16]", "f32[2,16,8]"), "offs is needed"),
            ((tensor([8, 16], strides=[32, 2]), "f32[2,16,8]", "i32[2]"), "packed"),
        ]:
            self.assert_refused(infer("_grouped_mm", *args), phrase)


class Squeezing(Case):
    def graph(self, *others, **fields):
        nodes = [
            {"op": "aten.squeeze", "args": [{"ref": "x"}, 0], "outputs": ["row"]},
            {"op": "aten.mv", "args": ["f32[3,4]", {"ref": "row"}], "outputs": ["y"]},
            *others,
        ]
        return ask("graph", {"inputs": {"x": "f32[n,4]"}, "nodes": nodes, "outputs": ["y"], **fields})

    def test_a_name_is_presumed_not_to_be_1(self):
        self.assertEqual(self.conditions("squeeze", "f32[n,4]"), ["n >= 2"])

    def test_a_graph_that_runs_only_if_it_is_1_is_not_dynamic(self):
        self.assertIn("works only when it is 1", self.graph()["reason"])
        self.assertIs(self.graph(dim={"n": 1})["ok"], True)
        self.assertIs(self.graph(dim={"n": 2})["ok"], False)

    def test_an_error_elsewhere_stands(self):
        answer = self.graph({"op": "aten.mm", "args": [{"ref": "x"}, "f32[5,2]"], "outputs": ["z"]})
        self.assertEqual([error["node"] for error in answer["errors"]], ["z"])


class Recurrent(Case):
    def test_a_two_way_lstm(self):
        weights = ["f32[64,8]", "f32[64,16]", "f32[64]", "f32[64]"] * 2
        rest = [True, 1, 0.0, False, True, True]
        outputs = infer("lstm", "f32[b,t,8]", ["f32[2,b,16]"] * 2, weights, *rest)["outputs"]
        self.assertEqual([item["shape"] for item in outputs], [["b", "t", 32], [2, "b", 16], [2, "b", 16]])
        self.assertEqual(outputs[0]["strides"], [32, "32*b", 1])
        self.assert_refused(infer("lstm", "f32[b,t,9]", ["f32[2,b,16]"] * 2, weights, *rest), "params[0]", "9", "8")


class Unrecorded(Case):
    """Operators for which the recorder finds no calls."""

    def test_results(self):
        for call, shape, strides in [
            (("linalg_norm", "f32[2,3,4]", 1, [0, 2], True), [1, 3, 1], [3, 1, 1]),
            (("linalg_inv", "f32[2,3,3]"), [2, 3, 3], [9, 1, 3]),
            (("affine_grid_generator", "f32[2,2,3]", [2, 3, 4, 5], False), [2, 4, 5, 2], [40, 10, 2, 1]),
            (("multinomial", "f32[2,5]", 3), [2, 3], [3, 1]),
            (("_weight_norm", "f32[4,3,2]", "f32[1,1,2]", 2), [4, 3, 2], [6, 2, 1]),
            (("view.dtype", "f32[2,4]", "float64"), [2, 2], [2, 1]),
            (("transpose_", "f32[2,4]", 0, 1), [4, 2], [1, 4]),
            (("einsum", "bnij,jbnd->ibnd", ["f32[2,3,4,5]", "f32[5,2,3,6]"]), [4, 2, 3, 6], [6, 72, 24, 1]),
        ]:
            result = self.result(*call)
            self.assertEqual((result["shape"], result["strides"]), (shape, strides), call)

    def test_refusals(self):
        self.assert_refused(infer("linalg_norm", "f32[2,3]", 3), "ord is 3")
        self.assert_refused(infer("linalg_inv", "f32[2,3]"), "2", "3")
        self.assert_refused(infer("affine_grid_generator", "f32[2,3,3]", [2, 3, 4, 5], False), "theta")
        self.assert_refused(infer("multinomial", "f32[5]", 7), "7", "5")
        self.assert_refused(infer("view.dtype", "f32[2,3]", "float64"), "multiple of 2")
