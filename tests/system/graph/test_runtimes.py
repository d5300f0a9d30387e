"""Whether ONNX Runtime would load a model. The `deployed` suite has what it really did."""

from harness import Daemon, shaped
from model_files import INT64, field, onnx_value, write
from onnx_builder import Tensor, floats, graph, integers, model, node

from system.graph.test_judgement import Judging, X

BFLOAT16, BOOL, COMPLEX64, DOUBLE, FLOAT, FLOAT16, INT8, INT32 = 16, 9, 14, 11, 1, 10, 3, 6


def external(name, size, **entries):
    pairs = [part for key, value in entries.items() for part in field(13, field(1, key) + field(2, str(value)))]
    return field(1, size) + field(2, 1) + field(8, name) + pairs + field(14, 1)


class Runtimes(Judging):
    def relu(self, **options):
        return write(self.folder / "relu", [model(graph([X], ["y = Relu(x)"]), **options)])

    def test_a_version_that_only_later_releases_take(self):
        for path in self.both(self.relu(opset=24)):
            self.assert_exits(0, "verify", path, says="needs: ONNX Runtime 1.24 or later")
            self.assert_exits(0, "fits", path, "x=f32[2,4]", "--runtime", "onnxruntime-cpu:1.24.4")
            self.assert_exits(1, "verify", path, "--runtime", "onnxruntime-cuda:1.23", says="does not take opset 24")
            self.assert_exits(1, "compat", path, path, "--runtime", "onnxruntime-cpu:1.22", says="runtime-version")

    def test_a_version_that_none_takes(self):
        for path in self.both(self.relu(version=40)):
            self.assert_exits(3, "verify", path, says="does not take IR version 40")
            self.assert_exits(1, "verify", path, "--runtime", "onnxruntime-cpu")
            self.assert_exits(0, "verify", path, "--runtime", "onnx")
            self.assert_exits(0, "verify", path, "--waive", "runtime-version")

    def test_a_kernel_that_only_cuda_has(self):
        for path in self.both(self.file("half", [onnx_value("x", [4, 4], BFLOAT16)], ["y = MatMul(x, x)"])):
            self.assert_exits(0, "verify", path, says="no CPU kernel for MatMul in bfloat16")
            self.assert_exits(0, "verify", path, "--runtime", "onnxruntime-cuda:1.24")
            self.assert_exits(1, "verify", path, "--runtime", "onnxruntime-cpu:1.24", says="no kernel for MatMul")

    def test_a_form_that_only_cuda_runs(self):
        inputs = [onnx_value("x", [1, 2, 8]), onnx_value("w", [8, 24]), onnx_value("m", [1, 1, 4, 4], INT32)]
        for path in self.both(self.file("mask", inputs, [node("y = com.microsoft.Attention(x, w, , m)", num_heads=2)])):
            self.assert_exits(0, "verify", path, "--runtime", "onnxruntime-cuda")
            self.assert_exits(1, "verify", path, "--runtime", "onnxruntime-cpu", says="Attention with rank-4-mask")

    def test_a_function_loads_if_its_body_does(self):
        double = [onnx_value("x", [4], DOUBLE)]
        for operator, opset, code in (("HardSwish", 18, 0), ("HardSwish", 17, 1), ("Gelu", 20, 1)):
            path = write(self.folder / operator, [model(graph(double, [f"y = {operator}(x)"]), opset=opset)])
            self.assert_exits(code, "verify", path, "--runtime", "onnxruntime-cpu:1.24")

    def test_a_misfit_in_a_branch_that_is_never_taken(self):
        branches = {"then_branch": graph([], ["a = Add(k, l)"], ["a"]), "else_branch": graph([], ["b = Neg(k)"], ["b"])}
        weights = [integers("k", 1, 2), integers("l", 1, 2, 3)]
        path = self.file("if", [onnx_value("c", [], BOOL)], [node("y = If(c)", **branches)], weights=weights)
        self.assert_exits(1, "fits", path, "c=false", "--runtime", "onnxruntime-cpu", says="runtime-branch")
        self.assert_exits(0, "fits", path, "c=false", "--runtime", "onnx")

    def test_a_shape_in_external_data_stops_the_load(self):
        write(self.folder / "s.bin", [(-1).to_bytes(8, "little", signed=True)])
        sizes = field(1, 1) + field(2, INT64) + field(8, "s") + field(13, field(1, "location") + field(2, "s.bin"))
        sizes += field(14, 1)
        for nodes, weights in ([], [sizes]), ([node("s = Constant()", value=Tensor(sizes))], []):
            for path in self.both(self.file("model", [X], [*nodes, "y = Reshape(x, s)"], weights=weights)):
                self.assert_exits(3, "verify", path, says="runtime-operand")
                self.assert_exits(1, "verify", path, "--runtime", "onnxruntime-cpu:1.24", says='"s" of Reshape')
                self.assert_exits(0, "verify", path, "--runtime", "onnx", says="f32[4*n]")
        self.assert_exits(0, "verify", self.file("model", [X], ["y = Gather(x, s)"], weights=[sizes]))
        overridable = [X, onnx_value("s", [1], INT64)]
        self.assert_exits(0, "verify", self.file("model", overridable, ["y = Reshape(x, s)"], weights=[sizes]))

    def test_no_release_has_complex_tensors(self):
        weight = field(1, 1) + field(2, COMPLEX64) + field(8, "c") + field(9, [bytes(8)])
        for inputs, nodes, weights, outputs in (
            ([onnx_value("c", [1], COMPLEX64)], [], [], []),
            ([], [], [weight], ["c"]),
            ([], [node("c = Constant()", value=Tensor(weight))], [], ["c"]),
        ):
            file = self.file("model", [X, *inputs], [*nodes, "y = Relu(x)"], ["y", *outputs], weights=weights)
            for path in self.both(file):
                self.assert_exits(3, "verify", path, says="complex64")
                self.assert_exits(1, "verify", path, "--runtime", "onnxruntime-cpu")
                self.assert_exits(0, "verify", path, "--runtime", "onnx")
        self.assert_exits(0, "verify", self.file("unused", [X], ["y = Relu(x)"], weights=[weight]))

    def test_a_long_list_of_elements_is_counted(self):
        count = 200_000
        lists = ((FLOAT16, 5, b"\x80\x78"), (INT8, 5, b"\x81\x01"), (FLOAT, 4, bytes(4)), (DOUBLE, 10, bytes(8)))
        for dtype, number, element in lists:
            for code, size in (0, count), (1, count + 1), (1, count - 1):
                weight = field(1, size) + field(2, dtype) + field(number, [element * count]) + field(8, "w")
                path = self.file("model", [X], ["y = Shape(w)"], weights=[weight])
                self.assert_exits(code, "verify", path, says=f"{count} stored values" * code)

    def test_an_empty_tensor_whose_kernel_departs_from_onnx(self):
        empty = onnx_value("x", [2, 3, 0])
        for code, axis in (0, 1), (3, -2):
            path = self.file("sum", [empty], ["y = ReduceSum(x, a)"], weights=[integers("a", axis)])
            self.assert_exits(code, "verify", path)
        for code, shape in (0, [0, 4]), (3, [2, 0, 4]):
            self.assert_exits(
                code, "verify", self.file("product", [empty, onnx_value("w", shape)], ["y = MatMul(x, w)"])
            )

    def test_a_rotary_table_has_a_row_for_each_position_of_the_input(self):
        inputs = [onnx_value("x", [1, 2, "n", 8]), onnx_value("t", [6, 4]), onnx_value("p", [1, "n"], INT64)]
        file = write(self.folder / "rotary", [model(graph(inputs, ["y = RotaryEmbedding(x, t, t, p)"]), opset=23)])
        for path in self.both(file):
            self.assert_exits(0, "verify", path, "--dim", "n=6")
            self.assert_exits(1, "verify", path, "--dim", "n=7")

    def test_a_form_at_a_dtype_that_only_cuda_has(self):
        for dtype, code in (FLOAT, 0), (FLOAT16, 1):
            inputs = [onnx_value("x", [3, 4], dtype), onnx_value("i", [3, 4], INT64)]
            for path in self.both(self.file("sum", inputs, [node("y = ScatterElements(x, i, x)", reduction="add")])):
                self.assert_exits(code, "verify", path, "--runtime", "onnxruntime-cpu", says="reduction-add" * code)
                self.assert_exits(0, "verify", path, "--runtime", "onnxruntime-cuda")

    def test_forms_that_no_release_runs(self):
        cube, layer = onnx_value("x", [2, 3, 4]), [onnx_value("w", [1, 1, 4]), onnx_value("r", [1, 1, 1])]
        for inputs, step, weights in (
            ([cube], node("y = Einsum(x)", equation="...i->i"), []),
            ([cube], node("y = Resize(x, , s)", mode="cubic"), [floats("s", 1, 1, 2)]),
            ([cube, *layer], node("y = RNN(x, w, r)", hidden_size=1, layout=1), []),
            ([onnx_value("x", [1, 1, 2, 2, 2, 2])], node("y = GlobalMaxPool(x)"), []),
            ([cube], node("y = Cast(x)", to=DOUBLE, saturate=0), []),
        ):
            for path in self.both(self.file("form", inputs, [step], weights=weights)):
                self.assert_exits(3, "verify", path, says="runtime-kernel")
                self.assert_exits(0, "verify", path, "--runtime", "onnx")

    def test_a_kernel_that_is_listed_but_throws(self):
        inputs = [
            onnx_value(name, shape, DOUBLE) for name, shape in dict(x=[2, 3, 4], w=[1, 4, 4], r=[1, 4, 1]).items()
        ]
        path = self.file("lstm", inputs, [node("y = LSTM(x, w, r)", hidden_size=1)])
        self.assert_exits(1, "verify", path, "--runtime", "onnxruntime-cpu", says="LSTM in float64")

    def test_a_form_that_only_older_releases_run(self):
        step = node("y = Pad(x, p)", mode="reflect")
        path = self.file("pad", [onnx_value("x", ["n"])], [step], weights=[integers("p", 4, 4)])
        self.assert_exits(0, "fits", path, "x=f32[5]", "--runtime", "onnxruntime-cpu")
        self.assert_exits(1, "fits", path, "x=f32[4]", "--runtime", "onnxruntime-cpu")
        self.assert_exits(0, "fits", path, "x=f32[4]", "--runtime", "onnxruntime-cpu:1.24")
        for either in self.both(path):
            self.assert_exits(3, "verify", either, "--runtime", "onnxruntime-cpu", says="some sizes")
            self.assert_exits(0, "verify", either, "--runtime", "onnxruntime-cpu:1.24")
            self.assertNotIn(b"needs", shaped("verify", either).stdout)
        self.assert_exits(3, "fits", self.saved(path), "x=f32[4]", "--runtime", "onnxruntime-cpu")

    def test_two_nodes_with_one_name(self):
        for code, name in (0, "other"), (3, "same"):
            nodes = [node("t = Relu(x)") + field(3, "same"), node("y = Neg(t)") + field(3, name)]
            for path in self.both(self.file("named", [X], nodes)):
                self.assert_exits(code, "verify", path, says='both called "same"' * bool(code))

    def test_a_mask_needs_a_row_for_each_query(self):
        for code, rows in (0, "n"), (1, 1):
            inputs = [onnx_value("q", [2, 4, "n", 8]), onnx_value("m", [2, 1, rows, "n"], BOOL)]
            file = write(self.folder / "mask", [model(graph(inputs, ["y = Attention(q, q, q, m)"]), opset=23)])
            for path in self.both(file):
                self.assert_exits(code, "verify", path)
                self.assert_exits(0, "verify", path, "--dim", "n=1")

    def test_conditions_of_pads_and_resizes_reach_the_saved_interface(self):
        rest = ["n = Shape(x)", "r = Mod(n, eight)", "more = Sub(eight, r)", node("p = Concat(zero, more)", axis=0)]
        pad = [*rest, node("y = Pad(x, p)", mode="reflect")]
        resize = ["n = Shape(x)", "small = Resize(x, , half)", "y = Resize(small, , , n)"]
        weights = [integers("eight", 8), integers("zero", 0), floats("half", 0.5)]
        for nodes in pad, resize:
            for path in self.both(self.file("model", [onnx_value("x", ["n"])], nodes, weights=weights)):
                self.assert_exits(1, "fits", path, "x=f32[1]")
                self.assert_exits(0, "fits", path, "x=f32[7]")

    def test_a_false_shape_reaches_later_values(self):
        nodes = ["h = Relu(x)", "t = Neg(h)", "s = Shape(t)", "y = Reshape(t, s)"]
        for path in self.both(self.file("stale", [X], nodes, [onnx_value("h", [1, 4]), "y"])):
            self.assert_exits(0, "fits", path, "x=f32[1,4]")
            self.assert_exits(3, "fits", path, "x=f32[2,4]", says="stale-shape")

    def test_a_false_dtype_on_an_initializer_is_ignored(self):
        for code, shape in (0, [1]), (1, [2]):
            values = [onnx_value("w", shape, FLOAT16)]
            path = self.file("half", [X], ["y = Mul(x, w)"], weights=[floats("w", 2)], values=values)
            self.assert_exits(code, "verify", path)
            self.assert_exits(0, "fits", path, "x=f32[2,4]")

    def test_a_constant_that_must_be_a_scalar(self):
        self.assert_exits(1, "verify", self.file("range", [X], ["y = Range(k, k, k)"], weights=[integers("k", 1)]))
        nodes = [node("k = Constant()", value=integers("", 8)), "y = HannWindow(k)"]
        self.assert_exits(1, "verify", self.file("window", [X], nodes), says="rank 0")

    def test_the_outputs_of_an_embedding_go_with_its_mask_index_type(self):
        shapes = {"w": [7, 4], "p": [5, 4], "g": [4]}
        inputs = [onnx_value("i", [2, 3], INT32), *(onnx_value(*pair) for pair in shapes.items())]
        for code, kind, outputs in (0, 0, "y"), (0, 1, "y, m"), (1, 1, "y"), (3, 0, "y, m"):
            step = node(f"{outputs} = com.microsoft.EmbedLayerNormalization(i, , w, p, , g, g)", mask_index_type=kind)
            self.assert_exits(code, "verify", self.file("embedding", inputs, [step]))

    def test_a_flag_that_is_neither_0_nor_1(self):
        path = self.file("flag", [X], [node("y = Reshape(x, s)", allowzero=2)], weights=[integers("s", 0, -1)])
        self.assert_exits(3, "verify", path, says="allowzero is 2")

    def test_links_to_external_data(self):
        data = self.file("model", [X], ["y = Add(x, w)"], weights=[external("w", 4, location="w.bin")]).read_bytes()
        for folder in "blobs", "blobs2", "inner/sub":
            write(self.folder / folder / "m.onnx", [data])
            write(self.folder / folder / "w.bin", [bytes(16)])
        daemon = Daemon("--root", self.folder, "--threads", 1)
        self.addCleanup(daemon.stop)
        for code, folder, model_link, data_link in [
            (1, "away", None, "../blobs/w.bin"),
            (0, "cached", "../blobs/m.onnx", "../blobs/w.bin"),
            (1, "parted", "../blobs/m.onnx", "../blobs2/w.bin"),
            (0, "inner", None, "sub/w.bin"),
            (0, ".", None, "blobs/w.bin"),
        ]:
            path = write(self.folder / folder / "m.onnx", [data])
            if model_link:
                path.unlink()
                path.symlink_to(model_link)
            path.with_name("w.bin").symlink_to(data_link)
            self.assert_exits(code, "verify", path, says="is a link" * code)
            self.assert_exits(0, "verify", path, "--runtime", "onnxruntime-cpu:1.23")
            _, answer = daemon.post("/v1/verify", {"file": f"{folder}/m.onnx"})
            self.assertIs(answer["ok"], not code, folder)

    def test_external_data(self):
        path = self.file("model", [X], ["y = Add(x, w)"], weights=[external("w", 4, location="w.bin", offset=8)])
        self.assert_exits(1, "verify", path, says='"w.bin" is missing')
        self.assert_exits(0, "verify", self.saved(path), says="the external data lies beside the model")
        write(self.folder / "w.bin", [bytes(23)])
        self.assert_exits(1, "fits", path, "x=f32[1,4]", says="it has 23 bytes, and needs 24")
        write(self.folder / "w.bin", [bytes(24)])
        self.assert_exits(0, "verify", path)
        away = self.file("away", [X], ["y = Add(x, w)"], weights=[external("w", 4, location="../w.bin")])
        self.assert_exits(1, "verify", away, says="outside the model's folder")

    def test_a_runtime_that_is_not_known(self):
        self.assert_exits(2, "verify", self.relu(), "--runtime", "tensorrt", says="expected onnxruntime-cpu")
        self.assert_exits(2, "verify", self.relu(), "--runtime", "onnxruntime-cpu:1.2", says="those from 1.19")


class StaleShapes(Judging):
    def test_a_shape_that_may_be_folded(self):
        parts = [X], ["r = Relu(x)", "s = Shape(r)", "y = Reshape(x, s)"]
        for path in self.both(self.file("stale", *parts, values=[onnx_value("r", [1, 4])])):
            self.assert_exits(0, "fits", path, "x=f32[1,4]")
            self.assert_exits(3, "fits", path, "x=f32[3,4]", says="stale-shape")
            self.assert_exits(3, "compat", self.file("clean", *parts), path)
            self.assert_exits(0, "compat", path, path)
            self.assert_exits(1, "verify", path)

    def test_one_label_on_two_sizes(self):
        nodes = ["a = Relu(x)", node("b = Concat(a, a)", axis=0), "y = Neg(b)"]
        for path in self.both(self.file("label", [X], nodes, values=[onnx_value(name, ["L", 4]) for name in "ab"])):
            self.assert_exits(3, "fits", path, "x=f32[3,4]", says="one buffer")
