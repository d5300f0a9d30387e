"""What recorded runs cannot show of fused, quantised and distributed operators, and of those that write in place."""

import base64
import io
import json
import tarfile
import unittest
import zipfile

from harness import ROOT, ask_all

E4M3 = "float8_e4m3fn"
WRITERS = "demo::store(f32[n,w] rows, f32[n,w](a!) cache) -> ()"


def ask(query, request):
    return ask_all([(query, request)])[0]


def infer(op, *args, **kwargs):
    return ask("infer", {"op": op, "args": args, "kwargs": kwargs})


def cuda(dtype, *shape, **fields):
    return {"kind": "tensor", "dtype": dtype, "shape": shape, "device": "cuda", **fields}


class Case(unittest.TestCase):
    def assert_answer(self, answer, verdict, *phrases):
        self.assertIs(answer.get("ok", "a problem"), verdict, answer)
        for phrase in phrases:
            self.assertIn(phrase, answer["reason"])

    def assert_gives(self, answer, shape, *conditions):
        self.assert_answer(answer, True)
        self.assertEqual(answer["outputs"][0]["shape"], shape)
        self.assertEqual([item["condition"] for item in answer["requires"]], [*conditions])


class Namespaces(Case):
    def test_each_spelling_is_found(self):
        for op in ("torchvision::nms", "torchvision.nms.default", "torch.ops.torchvision.nms"):
            self.assertEqual(infer(op, "f32[n,4]", "f32[n]", 0.5)["op"], "torchvision.nms.default")

    def test_a_name_is_found_only_in_its_own(self):
        for op in ("aten.nms", "torchvision.relu", "torchvisionary.nms", "_c10d_functional_autograd.wait_tensor"):
            self.assert_answer(infer(op, "f32[2]"), None, "no rule")


class Conversion(Case):
    def test_none_by_position_is_taken_for_a_tensor(self):
        for rest in ([None], [None, None]):
            self.assert_answer(infer("aten.to", "f32[2]", *rest), False, "device is None")

    def test_none_passes_where_pytorch_takes_it(self):
        self.assert_gives(infer("aten.to.prim_Device", "f32[2]", None), [2])
        self.assert_gives(infer("aten.to", "f32[2]", None, "float16"), [2])
        self.assert_gives(infer("aten.to", "f32[2]", device=None), [2])
        self.assert_gives(infer("aten.to", "f32[2]", dtype=None), [2])


class UncheckedByMetaKernels(Case):
    """A trace lets these through, and a run fails or reads out of bounds."""

    def test_attention(self):
        query = cuda("bfloat16", 2, 8, "s", 64)
        for kernel in ("flash_attention", "fused_attention_overrideable"):
            op = f"aten._scaled_dot_product_{kernel}"
            key = cuda("bfloat16", 2, 2, "t", 64)
            self.assert_gives(infer(op, query, key, key), [2, 8, "s", 64])
            self.assert_gives(infer(op, query, key, cuda("bfloat16", 2, 2, 7, 64)), [2, 8, "s", 64], "t == 7")
            for shape, phrase in ((1, 8, 5, 64), "axis 0"), ((2, 3, 5, 64), "multiple of 3"), ((2, 8, 5, 32), "axis 3"):
                self.assert_answer(infer(op, query, *[cuda("bfloat16", *shape)] * 2), False, phrase)
        flash = "aten._scaled_dot_product_flash_attention"
        self.assert_answer(infer(flash, *[cuda("float32", 2, 8, 5, 64)] * 3), False, "float16 or bfloat16")
        self.assert_answer(infer(flash, *[cuda("float16", 2, 8, 5, 264)] * 3), False, "at most 256")

    def test_the_gradient_of_attention_has_the_shape_of_its_output(self):
        op, x = "aten._scaled_dot_product_flash_attention_for_cpu_backward", "f32[2,4,5,8]"
        self.assert_answer(infer(op, "f32[2,4,6,8]", x, x, x, x, "f32[2,4,5]", 0.0, False), False, "grad_out")
        self.assert_answer(infer(op, x, x, x, x, x, "f32[2,4,3]", 0.0, False), False, "logsumexp")

    def test_int4_weights(self):
        op, weight, scales = "aten._weight_int4pack_mm", cuda("int32", 4, 2, 32, 4), cuda("bfloat16", 8, 32, 2)
        self.assert_gives(infer(op, cuda("bfloat16", "m", 256), weight, 32, scales), ["m", 32])
        self.assert_answer(infer(op, cuda("bfloat16", "m", 128), weight, 32, scales), False, "128", "rows of 256")
        self.assert_answer(infer(op, cuda("bfloat16", "m", 256), weight, 64, scales), False, "qScaleAndZeros")

    def test_an_int8_product_on_cuda_needs_more_than_16_rows(self):
        self.assert_gives(infer("aten._int_mm", cuda("int8", "m", 16), cuda("int8", 16, 8)), ["m", 8], "m >= 17")
        self.assert_gives(infer("aten._int_mm", "i8[m,16]", "i8[16,8]"), ["m", 8])

    def test_scales_for_rows(self):
        factors = cuda(E4M3, "m", 32), cuda(E4M3, 32, 16, strides=[1, 32])
        rows, columns = cuda("float32", "m", 1), cuda("float32", 1, 16)
        self.assert_gives(infer("aten._scaled_mm", *factors, rows, columns), ["m", 16])
        self.assert_answer(infer("aten._scaled_mm", *factors, rows, cuda("float32", 1, 8)), False, "[1, 16]")
        self.assert_answer(
            infer("aten._scaled_mm", factors[0], cuda(E4M3, 32, 16), rows, columns), False, "column-major"
        )

    def test_the_depth_of_the_experts(self):
        op = "transformers.grouped_mm_fallback"
        self.assert_gives(infer(op, "f32[n,d]", "f32[4,8,6]", "i32[4]"), ["n", 6], "d == 8")

    def test_rows_must_divide_among_the_ranks(self):
        answer = infer("_c10d_functional.reduce_scatter_tensor", "f32[n,3]", "sum", 4, "0")
        self.assert_gives(answer, ["n//4", 3], "n % 4 == 0")
        self.assertIn("other ranks", answer["assumed"][0]["reason"])


def program(name, edit=lambda nodes: None, record=lambda member, data: data):
    """A file of the `programs` suite, as a request, after `edit` has changed its nodes and `record` its members."""
    result = io.BytesIO()
    with tarfile.open(ROOT / "tests/verdicts/programs.tar.xz") as suite:
        file = io.BytesIO(suite.extractfile(f"./{name}.pt2").read())
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(result, "w") as target:
        for member in source.namelist():
            data = source.read(member)
            if member.endswith("models/model.json"):
                content = json.loads(data)
                edit(content["graph_module"]["graph"]["nodes"])
                data = json.dumps(content)
            if (data := record(member, data)) is not None:
                target.writestr(member, data)
    return {"base64": base64.b64encode(result.getvalue()).decode()}


class Functionalized(Case):
    def test_it_is_the_operator_inside_that_lacks_a_rule(self):
        for version in (1, 2):
            answer = ask("verify", program(f"features/writing-v{version}-core"))
            self.assert_answer(answer, None)
            self.assertEqual(answer["unchecked"][0]["path"], "/operators/demo.store.default")

    def test_the_operator_inside_is_checked(self):
        for version in (1, 2):
            request = program(f"features/writing-v{version}-core") | {"operators": [WRITERS.replace("f32", "f16")]}
            self.assert_answer(ask("verify", request), False, "demo.store.default", "rows (x)")

    def test_the_first_version_needs_to_be_told_what_is_written(self):
        request = program("features/writing-v1-core") | {"operators": [WRITERS.replace("(a!)", "")]}
        self.assert_answer(ask("verify", request), None, "(a!)")

    def test_a_base_that_does_not_exist_is_a_no(self):
        def edit(nodes):
            for argument in (argument for node in nodes for argument in node["inputs"]):
                if argument["name"] == "_cache_base_index":
                    argument["arg"] = {"as_int": 1}

        self.assert_answer(ask("verify", program("features/writing-v2-core", edit)), False, "_cache_base_index")

    def test_an_out_argument_is_made_from_its_description(self):
        made = {"_out_size": ["n", 3], "_out_stride": [3, 1], "_out_dtype": "float32", "_out_device": "cpu"}
        node = {"op": "higher_order.auto_functionalized_v2", "args": ["demo.twice.default"], "outputs": ["y"]}
        request = {
            "inputs": {"x": "f32[n,w]"},
            "nodes": [node | {"kwargs": {"x": {"ref": "x"}, **made}}],
            "outputs": ["y"],
            "operators": ["demo::twice(f32[a,b] x, *, f32[a,b](a!) out) -> f32[a,b]"],
        }
        self.assertEqual([item["condition"] for item in ask("graph", request)["requires"]], ["w == 3"])


class StoredTensors(Case):
    def test_a_quantised_weight_has_the_bytes_of_its_inner_tensors(self):
        weights, scales, bias = 128 * 64 + 32 * 128, 4 * (128 + 32), 2 * 128
        self.assertEqual(ask("verify", program("torchao/int8-weights"))["parameter_bytes"], weights + scales + bias)

    def test_an_inner_tensor_is_what_the_archive_stores(self):
        def swap(nodes):
            fetch = next(node for node in nodes if "inner_tensor" in node["target"])
            fetch["inputs"][1]["arg"] = {"as_string": "scale"}

        self.assert_answer(ask("verify", program("torchao/int8-weights", swap)), False, "f32[128, 1]")

    def test_an_inner_tensor_that_the_archive_lacks_cannot_be_told(self):
        def swap(nodes):
            next(node for node in nodes if "inner_tensor" in node["target"])["inputs"][1]["arg"] = {"as_string": "no"}

        self.assert_answer(ask("verify", program("torchao/int8-weights", swap)), None)

    def test_a_literal_says_where_a_cache_starts(self):
        answer = ask("verify", program("static-cache/llama"))
        self.assertRegex(" ".join(item["condition"] for item in answer["requires"]), r"<= 12\b")

    def test_a_literal_that_the_archive_lacks_is_data(self):
        answer = ask(
            "verify", program("static-cache/llama", record=lambda name, data: b"" if "/tensor_" in name else data)
        )
        self.assertIn("index_copy_", " ".join(item["path"] for item in answer["assumed"]))


class Promotion(Case):
    def test_an_export_may_ask_for_the_common_dtype(self):
        float32, float16, float8 = 7, 6, 29
        for other, verdict in (float16, True), (float8, False):
            pair = {"type1": float32, "type2": other}
            inputs = [{"name": name, "arg": {"as_scalar_type": dtype}, "kind": 1} for name, dtype in pair.items()]
            node = {"target": "torch.ops.aten.promote_types.default", "inputs": inputs, "outputs": [{"as_none": True}]}
            request = program("layers/norms", lambda nodes, node=node: nodes.append(node))
            self.assert_answer(ask("verify", request), verdict)


class Schemas(Case):
    def test_one_that_is_too_old_or_too_new_is_named(self):
        versions = [
            (1, "version 1,"),
            ({"major": 3, "minor": 1}, "version 3.1,"),
            ({"major": 9, "minor": 2}, "version 9.2;"),
        ]
        for version, phrase in versions:
            file = io.BytesIO()
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr("serialized_exported_program.json", json.dumps({"schema_version": version}))
            self.assertIn(phrase, ask("model", {"base64": base64.b64encode(file.getvalue()).decode()})["detail"])
