"""What sizes, constants and given values decide is never assumed as data is: in loops, sequences and comparisons."""

from model_files import INT64, field, onnx_value
from onnx_builder import floats, graph, integers, node, scalar

from system.graph.test_judgement import Judging, X

BOOL, UINT8 = 9, 2
TABLE = floats("table", *[0] * 8)


def untyped(*names):
    return [field(1, name) for name in names]


class Loops(Judging):
    def counting(self, name, stride, lookup):
        """`while j < n`, from 0."""
        body = graph(untyped("i", "c", "j"), [lookup, "k = Add(j, by)", "d = Less(k, n)"], ["d", "k", "r"])
        nodes = [
            "s = Shape(x)",
            "n = Gather(s, zero)",
            "go = Less(zero, n)",
            node("e, y = Loop(, go, zero)", body=body),
        ]
        return self.file(name, [X], nodes, weights=[TABLE, scalar("zero", 0), scalar("by", stride)])

    def test_trips_have_a_formula(self):
        every, other = self.counting("1", 1, "r = Gather(x, j)"), self.counting("2", 2, "r = Identity(table)")
        self.assert_exits(0, "verify", every, says="y f32[n,4]")
        for path in self.both(other):
            self.assert_exits(0, "fits", path, "x=f32[100001,4]", says="f32[50001,8]")
        self.assert_exits(1, "compat", self.counting("3", 1, "r = Identity(table)"), other, says="output-size")

    def test_a_declaration_that_only_data_makes_false(self):
        body = graph(untyped("i", "c"), ["d = Identity(c)", "r = Identity(table)"], ["d", "r"])
        inputs, nodes = [onnx_value("go", [], BOOL)], [node("y = Loop(five, go)", body=body)]
        for code, shape in (0, [5, 8]), (1, [5, 9]), (1, [4, 8]):
            path = self.file(str(shape), inputs, nodes, [onnx_value("y", shape)], weights=[TABLE, scalar("five", 5)])
            self.assert_exits(code, "verify", path)

    def test_a_counter_overruns_a_table(self):
        path = self.counting("while", 1, "r = Gather(table, j)")
        self.assert_exits(0, "fits", path, "x=f32[8,4]")
        self.assert_exits(3, "verify", path, says="not every trip was followed")
        self.assert_exits(1, "fits", path, "x=f32[9,4]", says="index 8 is out of range")
        self.assert_exits(3, "fits", path, "x=f32[100000,4]")
        self.assert_exits(3, "fits", self.saved(path), "x=f32[9,4]")

    def test_a_scan_counts_too(self):
        body = graph(untyped("j", "e"), ["r = Gather(table, j)", "k = Add(j, one)"], ["k", "r"])
        nodes = [node("last, y = Scan(zero, x)", body=body, num_scan_inputs=1)]
        path = self.file("scan", [X], nodes, weights=[TABLE, scalar("zero", 0), scalar("one", 1)])
        self.assert_exits(0, "fits", path, "x=f32[8,4]")
        self.assert_exits(1, "fits", path, "x=f32[9,4]")
        self.assert_exits(1, "fits", path, "x=f32[0,4]", says="nothing to scan")

    def test_trips_without_a_formula_are_counted_one_by_one(self):
        nodes = [node("b = Concat(a, a)", axis=0), "n = Size(b)", "d = Less(n, limit)"]
        loop = node("y = Loop(, , x)", body=graph(untyped("i", "c", "a"), nodes, ["d", "b"]))
        path = self.file("doubling", [X], [loop], weights=[scalar("limit", 100)])
        self.assert_exits(0, "fits", path, "x=f32[3,4]", says="f32[48,4]")


class Sequences(Judging):
    def split(self, name, size, last):
        return self.file(name, [X], ["q = SplitToSequence(x, k)", last], weights=[scalar("k", size), scalar("i", 0)])

    def test_a_last_piece_that_is_smaller(self):
        for path in self.both(self.split("stack", 3, node("y = ConcatFromSequence(q)", axis=0, new_axis=1))):
            self.assert_exits(0, "fits", path, "x=f32[999,4]", says="f32[333,3,4]")
            self.assert_exits(0, "fits", path, "x=f32[2,4]", says="f32[1,2,4]")
            self.assert_exits(1, "fits", path, "x=f32[1000,4]")
        self.assert_exits(
            0, "verify", self.split("join", 3, node("y = ConcatFromSequence(q)", axis=0)), says="y f32[n,4]"
        )
        self.assert_exits(1, "compat", *(self.split(str(size), size, "y = SequenceAt(q, i)") for size in (3, 5)))


class Values(Judging):
    def test_a_value_of_any_dtype_counts(self):
        nodes = [node("i = Cast(k)", to=INT64), "y = Gather(x, i)"]
        for dtype, code in ((UINT8, 1), (1, 3)):
            for path in self.both(self.file(str(dtype), [X, onnx_value("k", [], dtype)], nodes)):
                self.assert_exits(code, "fits", path, "x=f32[5,4]", "k=9")

    def test_a_value_in_place_of_a_default(self):
        path = self.file("top", [X, onnx_value("k", [1], INT64)], ["y, at = TopK(x, k)"], weights=[integers("k", 2)])
        self.assert_exits(1, "fits", path, "x=f32[5,4]", "k=9", says="k is 9")
        self.assert_exits(3, "fits", self.saved(path), "x=f32[5,4]", "k=9")

    def test_an_integer_divisor_of_zero(self):
        for path in self.both(self.file("div", [X, onnx_value("k", [], INT64)], ["n = Size(x)", "y = Div(n, k)"])):
            self.assert_exits(1, "fits", path, "x=f32[5,4]", "k=0", says="k != 0")


class Floats(Judging):
    def test_positions_that_pass_through_them_are_no_data(self):
        nodes = ["s = Shape(x)", "n = Gather(s, zero)", "p = Range(zero, n, one)", node("f = Cast(p)", to=1)]
        nodes += ["g = Mul(f, by)", node("i = Cast(g)", to=INT64), "y = Gather(table, i)"]
        path = self.file("scaled", [X], nodes, weights=[TABLE, floats("by", 1.5), scalar("zero", 0), scalar("one", 1)])
        self.assert_exits(3, "verify", path, says="not followed")
        self.assert_exits(3, "fits", path, "x=f32[40,4]")


class Comparisons(Judging):
    def test_a_long_table_is_part_of_the_graph(self):
        nodes = ["s = Gather(t, i)", "y = ConstantOfShape(s)"]
        tables = [integers("t", 1, first, 7 - first, *[5] * 300) for first in (3, 4)]
        paths = [self.file(str(at), [X], nodes, weights=[table, integers("i", 1)]) for at, table in enumerate(tables)]
        self.assert_exits(3, "compat", *paths, says="no formula")

    def test_a_table_too_long_to_read_is_no_data(self):
        nodes = ["n = Shape(x)", "r = Gather(n, zero)", "i = Gather(t, r)", "y = Gather(table, i)"]
        path = self.file("long", [X], nodes, weights=[integers("t", *range(70000)), TABLE, scalar("zero", 0)])
        self.assert_exits(3, "fits", path, "x=f32[9,4]", says="not followed")
        other = self.file("other", [X], nodes, weights=[integers("t", *range(1, 70001)), TABLE, scalar("zero", 0)])
        self.assert_exits(0, "compat", path, path)
        self.assert_exits(3, "compat", path, other)

    def test_a_size_that_data_decides_is_shown_as_assumed(self):
        twice = self.file("twice", [X], ["k = NonZero(x)", node("y = Concat(k, k)", axis=1)])
        self.assert_exits(
            0, "compat", self.file("once", [X], ["y = NonZero(x)"]), twice, says="a size that data decides"
        )

    def test_a_waiver_hides_nothing_else(self):
        old = self.file("old", [X], ["y = Relu(x)"])
        for odd, waiver in (("u = com.example.Op(x)", "no-rule"), ("u = MatMul(x, table)", "node-refused")):
            new = self.file(waiver, [X], [odd, node("y = Concat(x, x)", axis=0)], ["y", "u"], weights=[TABLE])
            self.assert_exits(1, "compat", old, new, "--waive", waiver, says="output-size")
