"""`shaped check` on Triton model repositories."""

import json
import tempfile
import unittest
from pathlib import Path

import model_files as files
import onnx_builder
from harness import shaped
from model_files import COMPLEX64, INT64, field, onnx_value
from onnx_builder import integers, node, stand_in

BFLOAT16, FLOAT8 = 16, 17
NET = stand_in([onnx_value("x", ["n", 3, "w"])], [onnx_value("y", ["n", "k"])])
CONFIG = """\
name: "net"
platform: "onnxruntime_onnx"
max_batch_size: 8
input [
  {
    name: "x"
    data_type: TYPE_FP32
    dims: [ 3, -1 ]
  }
]
output [
  {
    name: "y"
    data_type: TYPE_FP32
    dims: [ -1 ]
  }
]
"""
ENSEMBLE = """\
platform: "ensemble"
max_batch_size: 8
input { name: "in" data_type: TYPE_FP32 dims: [ 3, 7 ] }
output { name: "out" data_type: TYPE_INT64 dims: [ 1 ] }
ensemble_scheduling {
  step {
    model_name: "net" model_version: 1
    input_map { key: "x" value: "in" }
    output_map { key: "y" value: "mid" }
  }
  step {
    model_name: "top"
    model_version: -1
    input_map { key: "scores" value: "mid" }
    output_map { key: "best" value: "out" }
  }
}
"""


def tensor(kind, name, dims, more="", dtype="FP32"):
    return f'{kind} {{ name: "{name}" data_type: TYPE_{dtype} dims: {dims} {more} }}\n'


class TritonTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.repository = Path(folder.name)

    def add(self, config, model=NET, name="net", file="1/model.onnx"):
        if config is not None:
            files.write(self.repository / name / "config.pbtxt", [config.encode()])
        files.write(self.repository / name / file, model)

    def findings(self, path=""):
        result = shaped("check", self.repository / path, "--format", "json")
        self.exit_code = result.returncode
        return [finding for check in json.loads(result.stdout)["results"] for finding in check.get("findings", ())]

    def rules(self, path=""):
        return [finding["rule"] for finding in self.findings(path)]

    def assert_passes(self):
        self.assertEqual((self.findings(), self.exit_code), ([], 0))

    def assert_finds(self, rule, line=None, fix=None, words="", exit_code=1):
        findings = self.findings()
        self.assertEqual(([finding["rule"] for finding in findings], self.exit_code), ([rule], exit_code), findings)
        self.assertIn(words, findings[0]["reason"])
        for key, value in (("line", line), ("fix", fix)):
            if value is not None:
                self.assertEqual(findings[0][key], value)


class Text(TritonTest):
    def test_spellings(self):
        for config in (
            CONFIG,
            CONFIG.replace("\n", " # note\r\n").replace("  ", "\t").rstrip(),
            CONFIG.replace(":", " :").replace('"', "'").replace("input [", "input: ["),
            CONFIG.replace("dims: [ 3, -1 ]", "dims: 0x3, dims: - 1;").replace('"x"', r'"\170" ""'),
            CONFIG.replace("{", "<").replace("}", ">").replace("TYPE_FP32", "11"),
            CONFIG + 'instance_group [ ] dynamic_batching{} parameters { key: "a" value: { string_value: "${b}" } }',
        ):
            with self.subTest(config):
                self.add(config)
                self.assert_passes()

    def test_bad_text(self):
        for old, new, line, words in (
            ("8", "${size}", 3, "placeholder ${size}"),
            ("max_batch_size", "max_batchsize", 3, 'did you mean "max_batch_size"'),
            ("TYPE_FP32", "TYPE_FP33", 7, "did you mean"),
            ("TYPE_FP32", '"TYPE_FP32"', 7, "without quotes"),
            ("3, -1", "3 -1", 8, "`,` or `]`"),
            ("  }\n", "", 9, "to close the input of line 5"),
            ('"net"', '"net', 1, "not closed"),
            ("input", "max_batch_size: 4 input", 4, "twice, first on line 3"),
            ("input", "dynamic_batching {} sequence_batching {} input", 4, "beside dynamic_batching"),
            ("name", "\ufeffname", 1, "byte order mark"),
        ):
            with self.subTest(new):
                self.add(CONFIG.replace(old, new, 1))
                self.assert_finds("config-syntax", line, words=words)


class AgainstOnnx(TritonTest):
    def test_one_fault_gives_one_finding_whose_fix_works(self):
        for old, new, rule, line, fix in (
            ('name: "net"', 'name: "other"', "name-differs", 1, 'name: "net"'),
            ('name: "x"', 'name: "image"', "tensor-unknown", 6, 'name: "x"'),
            ('name: "y"', 'name: "Y"', "tensor-unknown", 13, 'name: "y"'),
            ("data_type: TYPE_FP32", "data_type: TYPE_FP16", "dtype-differs", 7, "data_type: TYPE_FP32"),
            ("dims: [ 3, -1 ]", "dims: [ -1, 224 ]", "dims-differ", 8, "dims: [ 3, 224 ]"),
            ("dims: [ 3, -1 ]", "dims: [ -1, 3, 5 ]", "rank-differs", 8, "dims: [ 3, 5 ]"),
            ("dims: [ 3, -1 ]", "dims: [ 3, 0 ]", "size-invalid", 8, "dims: [ 3, -1 ]"),
            ("dims: [ -1 ]", "dims: [ 10 ]", "dims-differ", 15, "dims: [ -1 ]"),
        ):
            with self.subTest(new):
                self.add(CONFIG.replace(old, new, 1))
                self.assert_finds(rule, line, fix)
                self.add(CONFIG.replace(old, fix, 1))
                self.assert_passes()

    def test_the_config_alone(self):
        for old, new, rule, line in (
            ("    data_type: TYPE_FP32\n", "", "tensor-incomplete", 5),
            ("[ 3, -1 ]", "[ ]", "tensor-incomplete", 5),
            ("[ 3, -1 ]", "[ 3, -1 ] format: FORMAT_NCHW", "format-rank", 8),
            ("[ 3, -1 ]", "[ -1, 3 ] reshape { shape: [ 3, -1 ] }", "reshape-invalid", 8),
            ("[ 3, -1 ]", "[ 3, 4 ] reshape { shape: [ 3, -1 ] }", "reshape-invalid", 8),
            ("input", "dynamic_batching { preferred_batch_size: [ 4, 16 ] } input", "batch-size", 4),
            ("[ 3, -1 ]", "[ 3, -1 ] is_shape_tensor: true", "tensorrt-only", 8),
            ("onnxruntime_onnx", "onnxruntime", "backend-unknown", 2),
        ):
            with self.subTest(new):
                self.add(CONFIG.replace(old, new, 1))
                self.assert_finds(rule, line)

    def test_reshape_is_what_the_model_sees(self):
        self.add(CONFIG.replace("[ 3, -1 ]", "[ 1, 3, -1 ] reshape: { shape: [ 3, -1 ] }"))
        self.assert_passes()
        model = stand_in([onnx_value("x", ["n"])], [onnx_value("y", [])])
        config = tensor("input", "x", 1, "reshape { shape: [ ] }") + tensor("output", "y", [1, 1])
        self.add("max_batch_size: 1\n" + config, model)
        self.assert_passes()
        self.add(config, model)
        self.assertIn("needs batching", self.findings()[0]["reason"])

    def test_batching(self):
        self.add(CONFIG, stand_in([onnx_value("x", [1, 3, "w"])], [onnx_value("y", ["n", "k"])]))
        self.assert_finds("batch-dimension", 8, words="[ 1, 3, -1 ]")
        self.add(tensor("input", "x", [1, 3, 5]) + tensor("output", "y", [-1, -1]))
        self.assert_passes()

    def test_lists_left_out_are_filled_in(self):
        self.add(None)
        self.assert_passes()
        self.add(tensor("input", "x", [-1, 3, -1]))
        self.assert_finds("rank-differs", fix="dims: [ 3, -1 ]", words="max_batch_size 4")
        self.add("max_batch_size: 2", stand_in([onnx_value("x", ["n"])], [onnx_value("y", [5])]))
        self.assert_finds("batch-dimension", 1)

    def test_inputs_are_all_listed_once(self):
        inputs = [onnx_value("x", ["n", 3, "w"]), onnx_value("ids", ["n"], INT64)]
        self.add(CONFIG, stand_in(inputs, [onnx_value("y", ["n", "k"]), onnx_value("spare", ["n"])]))
        fix = 'input { name: "ids" data_type: TYPE_INT64 dims: [ 1 ] reshape: { shape: [ ] } }'
        self.assert_finds("input-missing", fix=fix)
        self.add(CONFIG + tensor("input", "x", [3, -1]))
        self.assert_finds("input-count")

    def test_optional_inputs(self):
        def model(version):
            inputs = [onnx_value("x", [2]), onnx_value("w", [2])]
            return stand_in(inputs, [onnx_value("y", [2])], [files.onnx_tensor("w", [2])], version=version)

        base = tensor("input", "x", 2) + tensor("output", "y", 2)
        for config in (base, base + tensor("input", "w", 2, "optional: true")):
            self.add(config, model(8))
            self.assert_passes()
        self.add(config, model(3))
        self.assert_finds("tensor-unknown")
        self.add(base + tensor("input", "w", 2), model(8))
        self.assert_finds("optional-input", 3, "optional: true")
        self.add(CONFIG.replace('"x"', '"x" optional: true'))
        self.assert_finds("optional-input", 6, "optional: false")

    def test_inputs_that_triton_supplies(self):
        def model(x=("all",), start=("n", 1)):
            shapes = {"x": x, "counts": ["n"], "start": start, "memory": ["n", 9]}
            outputs = [onnx_value("y", ["all"]), onnx_value("next", ["n", 9])]
            return stand_in([onnx_value(*pair) for pair in shapes.items()], outputs)

        config = CONFIG.replace('"x"', '"x" allow_ragged_batch: true')
        config += """batch_input { target_name: "counts" source_input: "x" data_type: TYPE_FP32 }
            batch_output { target_name: "y" source_input: "x" }
            sequence_batching {
                control_input { name: "start" control { kind: CONTROL_SEQUENCE_START fp32_false_true: [ 0, 1.0 ] } }
                state { input_name: "memory" output_name: "next" data_type: TYPE_FP32 dims: 9 } }"""
        self.add(config, model())
        self.assert_passes()
        self.add(config, model(x=["n", 3]))
        self.assert_finds("ragged-input", 6)
        self.add(config, model(start=["n"]))
        self.assert_finds("control-shape", 21)
        self.add(config.replace("fp32_false_true: [ 0, 1.0 ]", "int32_false_true: [ 0, 1 ]"), model())
        self.assert_finds("dtype-differs", 21)
        self.add(config.replace('"x" data_type: TYPE_FP32', '"x" data_type: TYPE_INT64'), model())
        self.assertEqual(self.rules(), ["batch-input", "dtype-differs"])

    def test_what_triton_cannot_serve(self):
        sequence = field(1, "all") + field(2, field(4, field(1, files.onnx_type([2]))))
        nodes = [node("y = ReduceSum(x, one)", keepdims=0), node("all = SequenceEmpty()")]
        outputs = [onnx_value("y", ["n", "k"]), sequence]
        self.add(CONFIG, files.onnx([onnx_value("x", ["n", 3, "w"])], outputs, [integers("one", 1)], nodes))
        self.assert_finds("not-a-tensor", words='"all"')
        self.add("", stand_in([onnx_value("x", [2], FLOAT8)], [onnx_value("y", [2])], version=9))
        self.assert_finds("dtype-differs", words="float8_e4m3fn")


class Files(TritonTest):
    def test_what_cannot_be_read_is_no_pass(self):
        self.add(CONFIG.replace("onnxruntime_onnx", "tensorrt_plan"), [b"ftrt"], file="1/model.plan")
        self.assert_finds("backend-unreadable", 2, exit_code=3)
        self.add(CONFIG, [b"version https://git-lfs.github.com/spec/v1\n"])
        self.assert_finds("model-file", words="Git LFS", exit_code=3)

    def test_versions(self):
        old = stand_in([onnx_value("x", ["n", 4, "w"])], [onnx_value("y", ["n", "k"])])
        self.add(CONFIG, old, file="9/model.onnx")
        self.add(CONFIG, file="10/model.onnx/model.onnx")
        self.assert_passes()
        for policy in ("all {}", "latest { num_versions: 2 }", "specific { versions: [ 9 ] }"):
            self.add(f"{CONFIG} version_policy {{ {policy} }}", old, file="9/model.onnx")
            self.assert_finds("dims-differ", words="9/model.onnx")
        self.add(CONFIG + "version_policy { specific { versions: 2 } }")
        self.assert_finds("version-missing")

    def test_file_names(self):
        self.add(CONFIG, file="1/net.onnx")
        self.assert_finds("model-file", words="1/model.onnx, is missing")
        self.add(CONFIG + 'default_model_filename: "net.onnx"', file="1/net.onnx")
        self.assert_passes()

    def test_one_model_alone(self):
        self.add(CONFIG.replace("FP32", "FP64", 1))
        self.add("nonsense", name="other")
        for path in ("net", "net/config.pbtxt", "net/1/.."):
            (finding,) = self.findings(path)
            self.assertEqual(Path(finding["file"]), self.repository / "net/config.pbtxt")


def graph(inputs, outputs, *nodes, weights=()):
    values = ([onnx_value(*pair) for pair in side.items()] for side in (inputs, outputs))
    return files.onnx(*values, list(weights), [node(text) for text in nodes])


def batched(x, y, size=8):
    return f"max_batch_size: {size}\n" + tensor("input", "x", x) + tensor("output", "y", y)


PRODUCT = graph(
    {"x": ["n", "k"]}, {"y": ["n", "classes"]}, "y = MatMul(x, w)", weights=[files.onnx_tensor("w", [4, 3])]
)
BAKED = graph({"x": ["n", 4]}, {"y": ["n", 4]}, "t = Reshape(x, s)", "y = Mul(x, t)", weights=[integers("s", 1, 4)])
COMPUTED = graph({"x": ["n", 4]}, {"y": ["n", "k"]}, "s = Shape(x)", "y = ConstantOfShape(s)")
CUSTOM = graph({"x": ["n", 4]}, {"y": ["n", 4]}, "y = Rectify(x)")


class AgainstTheGraph(TritonTest):
    def test_outputs_are_as_onnx_runtime_infers_them(self):
        self.add(batched(4, -1), PRODUCT)
        self.assert_finds("dims-differ", 3, "dims: [ 3 ]", "which declares [ -1, -1 ]")
        self.add(batched(4, 3), PRODUCT)
        self.assert_passes()

    def test_a_size_that_onnx_runtime_may_miss_is_no_pass(self):
        for size in (4, -1):
            self.add(batched(4, size), COMPUTED)
            self.assert_finds("shape-uncertain", 3, words="comes out as [ -1, 4 ]", exit_code=3)
        self.add(batched(4, 5), COMPUTED)
        self.assert_finds("dims-differ", 3)
        self.add("max_batch_size: 8", COMPUTED)
        self.assert_passes()

    def test_scores_after_a_past_are_inferred_for_the_new_keys_alone(self):
        for past, total, rules in (12, 18, []), ("past", -1, ["dims-differ"]):
            shapes = dict.fromkeys("qkv", [2, 3, 6, 8]) | dict.fromkeys(("pk", "pv"), [2, 3, past, 8])
            inputs = [onnx_value(*pair) for pair in shapes.items()]
            scores = onnx_value("s", [2, 3, 6, total if total > 0 else "total"])
            body = onnx_builder.graph(inputs, ["y, a, b, s = Attention(q, k, v, , pk, pv)"], [scores])
            self.add(tensor("output", "s", f"[2, 3, 6, {total}]"), [onnx_builder.model(body, 23)])
            self.assertEqual([found["rule"] for found in self.findings() if not found["ok"]], rules)

    def test_an_output_that_onnx_runtime_infers_wrongly_is_no_pass(self):
        inputs = [onnx_value("x", [2, 3, 4]), onnx_value("g", [3, 4])]
        norm = node("y, s = SimplifiedLayerNormalization(x, g)", axis=1)
        body = onnx_builder.graph(inputs, [norm], [onnx_value("s", [2, 1, 1])])
        self.add(tensor("output", "s", [2, 1, 1]), [onnx_builder.model(body, 16)])
        self.assert_finds("shape-uncertain", exit_code=3)

    def test_the_graph_runs_at_the_dims(self):
        self.add(batched(5, 3), PRODUCT)
        self.assert_finds("dims-fail", 2, words="x=f32[batch, 5]: y (MatMul)")
        self.add(batched(-1, 3), PRODUCT)
        self.assert_finds("request-condition", words="k == 4", exit_code=0)

    def test_the_graph_runs_at_every_batch(self):
        self.add(batched(4, 4), BAKED)
        finding = self.findings()[-1]
        self.assertEqual((finding["rule"], finding["line"], self.exit_code), ("batch-fails", 1, 1))
        self.assertIn("a batch of 2: it needs batch == 1", finding["reason"])

    def test_rows_that_data_decides_are_believed_only_under_the_batch_name(self):
        self.add(CONFIG, stand_in([onnx_value("x", ["n", 3, "w"])], [onnx_value("y", ["boxes", "k"])]))
        self.assert_finds("batch-rows", 15, exit_code=3)

    def test_a_filled_output_must_be_true(self):
        self.add(tensor("input", "x", 7), graph({"x": ["n", "k"]}, {"y": ["n", 6]}, "y = Relu(x)"))
        self.assert_finds("output-differs", words="[ -1, 6 ] as Triton fills it in")

    def test_a_scalar_beside_a_batch(self):
        model = graph({"x": ["n", 4], "rate": []}, {"y": ["n", 4]}, "y = Mul(x, rate)")
        self.add(batched(4, 4) + tensor("input", "rate", 1), model)
        self.assert_finds("request-condition", 4, words="its first item", exit_code=0)

    def test_a_waiver_hides_nothing_else(self):
        self.add('name: "other"\n' + batched(5, 3), PRODUCT)
        self.assertEqual(shaped("check", self.repository, "--waive", "name-differs").returncode, 1)

    def test_instances_choose_the_runtime(self):
        values = [onnx_value(name, ["n", 4, 4], BFLOAT16) for name in "xy"]
        model = files.onnx(values[:1], values[1:], [], [node("y = MatMul(x, x)")])
        self.add("instance_group { kind: KIND_CPU }", model)
        self.assert_finds("runtime-kernel", words="MatMul")
        self.add("", model)
        self.assert_finds("needs-runtime", words="CUDA", exit_code=0)
        self.assertEqual(shaped("check", self.repository, "--runtime", "onnxruntime-cpu").returncode, 1)

    def test_declared_operators(self):
        self.add(batched(4, 4), CUSTOM)
        self.assertEqual((self.rules(), self.exit_code), (["runtime-kernel", "no-rule"], 1))
        files.write(self.repository / "operators.txt", [b"Rectify(f32[n, k] x) -> f32[n, k]"])
        self.assertEqual(
            shaped("check", self.repository, "--operators", self.repository / "operators.txt").returncode, 0
        )


class BeyondTheRecordings(TritonTest):
    """Settings for which a recording would need a GPU or another backend. They are model-labelled."""

    def test_settings(self):
        def accelerator(name, key, value):
            inner = f'name: "{name}" parameters {{ key: "{key}" value: "{value}" }}'
            return f"optimization {{ execution_accelerators {{ gpu_execution_accelerator {{ {inner} }} }} }}"

        random = 'inputs { key: "x" value { data_type: TYPE_FP32 dims: [ 3, 2 ] random_data: true } }'
        for text, rules, exit_code in (
            ("instance_group { kind: KIND_GPU gpus: [ 0, 1 ] }", ["needs-gpu"], 0),
            ("instance_group { kind: KIND_GPU gpus: -1 }", ["instance-group"], 1),
            (accelerator("tensorrt", "precision_mode", "FP16"), ["accelerator-unchecked"], 3),
            (accelerator("tensorrt", "precision_mode", "fp16"), ["accelerator-invalid", "accelerator-unchecked"], 1),
            (accelerator("tensorrt", "precision", "FP16"), ["accelerator-invalid", "accelerator-unchecked"], 1),
            (accelerator("cuda", "cudnn_conv_algo_search", "HEURISTIC"), [], 0),
            (accelerator("cuda", "cudnn_conv_algo_search", "1"), ["accelerator-invalid"], 1),
            (accelerator("cuda", "newer", "1"), ["accelerator-unchecked"], 3),
            (accelerator("gpu_io", "a", "b"), ["accelerator-invalid"], 1),
            ('parameters { key: "arena_extend_strategy" value { string_value: "2" } }', ["parameter-invalid"], 1),
            ('cc_model_filenames { key: "8.0" value: "other.onnx" }', ["model-file"], 3),
            ('cc_model_filenames { key: "8.0" value: "model.onnx" }', [], 0),
            ('model_operations { op_library_filename: "mine.so" }', ["custom-code"], 3),
            ('model_repository_agents { agents { name: "checksum" } }', ["custom-code"], 3),
            ('runtime: "mine.so"', ["custom-code"], 3),
            (f"model_warmup {{ {random} }}", ["warmup-invalid"], 0),
        ):
            with self.subTest(text):
                self.add(CONFIG + text)
                self.assertEqual((self.rules(), self.exit_code), (rules, exit_code))

    def test_random_indices_in_a_warm_up(self):
        model = files.onnx(
            [onnx_value("x", ["n", 2], INT64)], [onnx_value("y", ["n", 2], INT64)], [], [node("y = Neg(x)")]
        )
        sample = 'inputs { key: "x" value { data_type: TYPE_INT64 dims: 2 random_data: true } }'
        self.add(f"model_warmup {{ batch_size: 1 {sample} }}", model)
        self.assert_finds("warmup-data", fix="zero_data: true", exit_code=3)

    def test_what_a_backend_may_fill_in_is_no_failure(self):
        plain = b"class TritonPythonModel:\n    pass\n"
        for backend, file, content, exit_code in (
            ("tensorrt", "model.plan", b"ftrt", 3),
            ("pytorch", "model.pt", b"", 1),
            ("python", "model.py", plain.replace(b"pass", b"def auto_complete_config(config): ..."), 3),
            ("python", "model.py", plain, 1),
        ):
            with self.subTest(backend):
                self.add(f'backend: "{backend}" input {{ name: "x" dims: 2 }}', [content], file=f"1/{file}")
                self.assertEqual(
                    (self.rules(), self.exit_code), (["backend-unreadable", "tensor-incomplete"], exit_code)
                )


class Proposals(TritonTest):
    def propose(self, model, file="1/model.onnx"):
        self.add(None, model, file=file)
        result = shaped("model", self.repository / "net" / file, "--as", "triton")
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        self.add(result.stdout, model, file=file)
        self.findings()
        self.assertEqual(self.exit_code, result.returncode)
        return result

    def test_a_proposal_passes(self):
        odd = stand_in([onnx_value('\u00e9"\\\n', ["n"], INT64)], [onnx_value("y", ["n"])])
        scalar = stand_in([onnx_value("x", ["n", 2]), onnx_value("rate", [])], [onnx_value("y", ["n", 2])])
        for model, present, absent in (
            (PRODUCT, "max_batch_size: 8", "dims: [ -1, 3 ]"),
            (odd, "reshape: { shape: [ ] }", "\u00e9"),
            (scalar, "max_batch_size: 0", "reshape"),
            (COMPUTED, "max_batch_size: 8", "output {"),
            (graph({"x": [1, 4]}, {"y": ["n", 4]}, "y = Relu(x)"), "dims: [ 1, 4 ]", "-1"),
            (graph({"x": ["n", "k"]}, {"y": ["k", "n"]}, "y = Transpose(x)"), "max_batch_size: 0", "#"),
        ):
            with self.subTest(present):
                result = self.propose(model)
                self.assertEqual((result.returncode, result.stderr), (0, ""))
                self.assertIn(present, result.stdout)
                self.assertNotIn(absent, result.stdout)

    def test_a_file_of_another_name(self):
        self.assertIn('default_model_filename: "net.onnx"', self.propose(NET, "1/net.onnx").stdout)
        self.assertEqual(self.exit_code, 0)

    def test_where_none_passes_the_reason_is_said_apart(self):
        result = self.propose(stand_in([onnx_value("x", [2], COMPLEX64)], [onnx_value("y", [2])]))
        self.assertEqual(result.returncode, 1)
        self.assertIn("complex64", result.stderr)

    def test_only_onnx(self):
        files.write(self.repository / "interface.json", [b'{"inputs": [], "outputs": []}'])
        result = shaped("model", self.repository / "interface.json", "--as", "triton")
        self.assertEqual((result.returncode, result.stdout), (2, b""))
        self.assertIn(b"only from an ONNX file", result.stderr)


class Ensembles(TritonTest):
    def pipeline(self, config=ENSEMBLE, top="max_batch_size: 16", scores=("n", 10)):
        self.add(CONFIG)
        self.add(top, stand_in([onnx_value("scores", scores)], [onnx_value("best", ["n", 1], INT64)]), "top")
        self.add(config, [], "all", "1/.keep")

    def test_sound(self):
        self.pipeline()
        self.assert_passes()
        self.pipeline(top=tensor("input", "scores", [-1, 10]) + tensor("output", "best", [-1, 1], dtype="INT64"))
        self.assert_passes()
        self.pipeline(ENSEMBLE.replace("[ 3, 7 ]", "[ 21 ] reshape { shape: [ 3, 7 ] }"))
        self.assert_passes()

    def test_one_fault_gives_one_finding(self):
        for old, new, rule, line, fix in (
            ("[ 3, 7 ]", "[ 4, 7 ]", "edge-dims", 3, "dims: [ 3, -1 ]"),
            ("INT64", "INT32", "edge-dtype", 4, "data_type: TYPE_INT64"),
            ('key: "scores"', 'key: "score"', "step-key", 14, 'key: "scores"'),
            ('key: "y"', 'key: "z"', "step-key", 9, 'key: "y"'),
            ('"top"', '"gone"', "step-model", 12, None),
            ('"top"', '"all"', "step-model", 12, None),
            (" model_version: 1", "", "step-model", 6, "model_version: -1"),
            ("-1", "2", "step-model", 13, "model_version: -1"),
            ("size: 8", "size: 9", "step-batch-size", 2, "max_batch_size: 8"),
            ("input {", "instance_group { count: 1 } input {", "ensemble-setting", 3, "remove instance_group"),
            ("output {", tensor("input", "spare", 1) + "output {", "flow-unused", 4, None),
            ("output {", tensor("output", "more", 1) + "output {", "flow-unproduced", 4, None),
        ):
            with self.subTest(new):
                self.pipeline(ENSEMBLE.replace(old, new, 1))
                self.assert_finds(rule, line, fix)

    def test_an_ensemble_alone_still_needs_its_steps(self):
        self.pipeline(top='name: "other" max_batch_size: 8')
        self.add("nonsense", name="unused")
        self.assertEqual(self.rules("all"), ["name-differs", "name-differs"])
        self.assertEqual(shaped("check", self.repository / "all", "--waive", "name-differs:/top").returncode, 0)

    def test_edges_between_steps(self):
        self.pipeline(scores=["n", 5, 2])
        self.assert_finds("edge-dims", 14, words='[ -1, 5, 2 ] as "scores" of the model "top", but [ -1, -1 ] as "y"')
        self.pipeline(top="")
        self.assert_finds("step-batch-size", fix="max_batch_size: 4", words="fills in")

    def test_flow(self):
        for old, new, rules in (
            ('"scores" value: "mid"', '"scores" value: "mud"', {"flow-unproduced", "flow-unused"}),
            ('"x" value: "in"', '"x" value: "out"', {"flow-unreachable", "flow-unused"}),
            ('"best" value: "out"', '"best" value: "mid"', {"flow-producers", "flow-unproduced"}),
            ('input_map { key: "x" value: "in" }', "", {"step-input-missing", "ensemble-setting"}),
        ):
            with self.subTest(new):
                self.pipeline(ENSEMBLE.replace(old, new))
                self.assertLessEqual(rules, {finding["rule"] for finding in self.findings()})

    def test_a_step_of_another_backend(self):
        files.write(self.repository / "top/1/model.py", [b"from shared import TritonPythonModel"])
        lists = tensor("input", "scores", 10, dtype="FP16") + tensor("output", "best", 1, dtype="INT64")
        self.pipeline(top='backend: "python" max_batch_size: 8\n' + lists)
        self.assertEqual(self.rules(), ["edge-dtype", "backend-unreadable", "backend-unreadable"])
        self.pipeline(top='backend: "python"')
        self.assertEqual(self.rules(), ["step-unknown", "backend-unreadable", "backend-unreadable"])
        self.assertEqual(self.exit_code, 3)
