"""ONNX Runtime's own operators: the conditions, costs and excuses that the recorded cases do not show."""

import base64
import gzip
import json

from harness import CASES, shaped
from model_files import INT64, field, onnx_value, write
from onnx_builder import Tensor, graph, integers, node

from system.graph.test_cost import cost
from system.graph.test_judgement import Judging

UINT8, INT32, BOOL = 2, 6, 9
GROUPED = CASES / "onnx/grouped-attention.onnx"
X = onnx_value("x", ["n", "m", 32])


def own(text, **attributes):
    return node(text.replace("= ", "= com.microsoft."), **attributes)


def values(**shapes):
    return [onnx_value(name, shape) for name, shape in shapes.items()]


def conditions(path):
    answer = json.loads(shaped("verify", "--json", path).stdout)
    assert answer["ok"], answer
    return [entry["condition"] for entry in answer["requires"]]


def step(batch, length, past, total):
    caches = [f"{name}=f32[{batch},1,{past},16]" for name in ("past_key", "past_value")]
    return [f"x=f32[{batch},{length},64]", f"mask=i64[{batch},{total}]", *caches]


class Conditions(Judging):
    def test_a_cache_grows_or_is_shared(self):
        for path in self.both(GROUPED):
            self.assert_exits(0, "verify", path, says="f32[batch,1,max(past, total),16]")
            self.assert_exits(0, "fits", path, *step(2, 7, 0, 7), says="f32[2,1,7,16]")
            self.assert_exits(0, "fits", path, *step(3, 1, 9, 10), says="f32[3,1,10,16]")
            self.assert_exits(0, "fits", path, *step(1, 4, 50, 9), says="f32[1,1,50,16]")
            for sizes in ((2, 4, 5, 9), (1, 1, 64, 65), (1, 1, 5, 9), (1, 4, 5, 3)):
                self.assert_exits(1, "fits", path, *step(*sizes))

    def test_a_table_bounds_the_length(self):
        positions = onnx_value("p", ["n", "m"], INT64)
        rotary = self.file("rotary", [X, positions, *values(t=[48, 8])], [own("y = RotaryEmbedding(x, p, t, t)")])
        self.assertEqual(conditions(rotary), ["m <= 48"])
        inputs = [onnx_value("i", ["n", "m"], INT32), *values(w=[9, 4], p=[20, 4], g=[4])]
        embedding = self.file(
            "embed", inputs, [own("y = EmbedLayerNormalization(i, , w, p, , g, g)", mask_index_type=0)]
        )
        self.assertEqual(conditions(embedding), ["m <= 20"])

    def test_a_mask_covers_the_past(self):
        inputs = [X, onnx_value("k", ["n", "t"], INT32), *values(c=["n", 2, "p", 16])]
        path = self.file("mask", inputs, [own("y = MultiHeadAttention(x, x, x, , k, , c, c)", num_heads=2)])
        for each in self.both(path):
            given = ["x=f32[2,3,32]", "c=f32[2,2,4,16]"]
            self.assert_exits(0, "fits", each, *given, "k=i32[2,7]")
            self.assert_exits(1, "fits", each, *given, "k=i32[2,3]")

    def test_lengths_that_sizes_decide_are_followed(self):
        """As onnxscript's rewriter computes them: one for the whole batch."""
        nodes = [
            node("m = Shape(x)", start=1, end=2),
            "r = Range(zero, m, one)",
            "last = ReduceMax(r)",
            node("k = Cast(last)", to=INT32),
            node("t = Cast(m)", to=INT32),
            own("y, a, b = GroupQueryAttention(x, , , , , k, t)", num_heads=2, kv_num_heads=1),
        ]
        path = self.file("rewritten", [X], nodes, weights=[integers("zero", 0), integers("one", 1)])
        self.assert_exits(0, "verify", path, "--dim", "n=1", says="yes: 6 of 6")
        self.assert_exits(1, "fits", path, "x=f32[2,5,32]", says="the graph needs n == 1")

    def test_statistics_that_no_kernel_writes(self):
        norm = own("a, mean = SkipLayerNormalization(x, x, g)")
        self.assert_exits(0, "verify", self.file("unread", [X, *values(g=[32])], [norm, "y = Relu(a)"]))
        self.assert_exits(3, "verify", self.file("read", [X, *values(g=[32])], [norm, "y = Relu(mean)"]))

    def test_a_search_needs_room_after_its_prompt(self):
        lines = gzip.decompress((CASES / "microsoft_operators.jsonl.gz").read_bytes()).splitlines()
        cases = (json.loads(line) for line in lines)
        case = next(case for case in cases if "::BeamSearch/" in case["id"] and "points" in case)
        path = write(self.folder / "search", [base64.b64decode(case["bytes"])])
        self.assertEqual(conditions(path), ["m <= 11"])

    def test_sizes_that_data_decides_stay_assumed(self):
        """As in Piper: a constant is spread over the selected rows, and selections of one mask are broadcast."""
        nodes = [node("s0 = NonZero(x)"), "size = Shape(s0)", "e = Expand(one, size)", "a0 = Identity(e)"]
        for i in range(1, 40):
            nodes += [f"s{i} = NonZero(x)", f"a{i} = Add(a{i - 1}, s{i})"]
        self.assert_exits(0, "verify", self.file("selected", [X], nodes, ["a39"], weights=[integers("one", 1)]))


class Costs(Judging):
    def flops(self, inputs, item):
        return cost(self.file("costly", [X, *inputs], [item]), n=3, m=5)["flops"]

    def test_packed_weights_count_as_whole_ones(self):
        inputs = [onnx_value("w", [7, 2, 8], UINT8), *values(s=[14])]
        self.assertEqual(self.flops(inputs, own("y = MatMulNBits(x, w, s)", K=32, N=7, block_size=16)), 2 * 15 * 32 * 7)

    def test_attention_counts_its_projections_and_all_its_scores(self):
        item = own("y = Attention(x, w, b)", num_heads=2, unidirectional=1)
        self.assertEqual(self.flops(values(w=[32, 24], b=[24]), item), 2 * (15 * 32 * 24 + 2 * 3 * 5 * 5 * 8))
        self.assertEqual(cost(GROUPED, batch=3, length=1, past=9, total=10)["flops"], 2 * 2 * 3 * 2 * 10 * 16)

    def test_a_token_pays_for_the_experts_that_it_uses(self):
        item = own("y = MoE(x, r, up, , down)", k=2, activation_type="swiglu", swiglu_fusion=1)
        inputs = values(r=[15, 8], up=[8, 20, 32], down=[8, 32, 10])
        self.assertEqual(self.flops(inputs, item), 2 * 15 * 2 * (20 * 32 + 32 * 10))


class Releases(Judging):
    def test_an_attribute_that_came_later(self):
        inputs = [X, onnx_value("w", [7, 2, 8], UINT8), *values(s=[14])]
        item = own("y = MatMulNBits(x, w, s)", K=32, N=7, block_size=16, weight_prepacked=0)
        for path in self.both(self.file("later", inputs, [item])):
            self.assert_exits(0, "verify", path, says="needs: ONNX Runtime 1.28 or later")
            self.assert_exits(1, "verify", path, "--runtime", "onnxruntime-cpu:1.24", says="with weight_prepacked")

    def test_a_form_that_only_cuda_runs(self):
        packed = self.file("packed", values(q=["n", "m", 2, 3, 8]), [own("y = MultiHeadAttention(q)", num_heads=2)])
        self.assert_exits(0, "verify", packed, "--runtime", "onnxruntime-cuda")
        self.assert_exits(1, "verify", packed, "--runtime", "onnxruntime-cpu")
        for rotary in (0, 1):
            item = own("y = Attention(x, w, b)", num_heads=2, do_rotary=rotary)
            path = self.file("rotary", [X, *values(w=[32, 24], b=[24])], [item])
            self.assert_exits(rotary, "verify", path, "--runtime", "onnxruntime-cpu")


class Exporters(Judging):
    def test_a_constant_of_genai_may_be_declared_a_scalar(self):
        def file(name, width):
            nodes = [node(f"{name} = Constant()", value=integers("", -1, 32)), f"y = Reshape(x, {name})"]
            declared = [onnx_value(name, [], INT64)]
            return self.file("constant", [X], nodes, [onnx_value("y", ["rows", width])], values=declared)

        self.assert_exits(0, "verify", file("/model/constants/INT64/shape", 32))
        self.assert_exits(1, "verify", file("/model/constants/INT64/shape", 16), says="y is declared")
        self.assert_exits(1, "verify", file("shape", 32), says="the ranks differ")

    def test_a_merged_decoder_may_give_an_empty_cache(self):
        empty = Tensor(field(1, 0) + field(1, 1) + field(1, 32) + field(2, 1))
        branches = {
            "then_branch": graph([], [node("a = Constant()", value=empty)], ["a"]),
            "else_branch": graph([], ["b = Relu(x)"], ["b"]),
        }
        for name, code in (("present.0.encoder.key", 0), ("present.0.decoder.key", 1)):
            inputs, outputs = [X, onnx_value("cached", [1], BOOL)], [onnx_value(name, ["n", "m", 32])]
            path = self.file("merged", inputs, [node(f"{name} = If(cached)", **branches)], outputs)
            self.assert_exits(code, "verify", path)

    def test_a_name_for_a_fixed_size(self):
        for name, code in (("kv_cache_dim", 0), ("width", 1)):
            path = self.file("named", values(x=["n", name], b=[8]), [own("y = BiasGelu(x, b)")])
            self.assert_exits(code, "verify", path, says=f"{name} == 8")
