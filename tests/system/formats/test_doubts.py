"""Models that look sound where the question is asked, and may still fail."""

from coreml_builder import functions, op
from model_files import Hole, field, onnx_value, repeated, write
from onnx_builder import graph

from system.graph.test_coreml import RELU, CoreML, on_rows
from system.graph.test_judgement import Judging

SIZES = repeated(1, [2]) + field(2, 7) + field(8, "sizes") + repeated(7, [1, 4])


def as_model(body):
    return field(1, 10) + field(7, body) + field(8, field(2, 21))


class OtherFunctions(CoreML):
    def test_one_that_cannot_run_may_stop_the_load(self):
        sound = self.model("sound", functions("a", a=on_rows(RELU)))
        for broken in op("y", "relu", x="%z"), op("y", "reshape", x="%x", shape=[7]):
            for default, chosen in ("a", ()), ("b", ("--function", "a")):
                file = self.model("two", functions(default, a=on_rows(RELU), b=on_rows(broken)))
                self.assert_exits(3, "cost", file, *chosen, says="function-broken")
                for path in self.both(file):
                    self.assert_exits(3, "fits", path, "x=f32[3,4]", *chosen, says="function-broken /functions/b")
                    self.assert_exits(0, "fits", path, "x=f32[3,4]", *chosen, "--waive", "function-broken")
                    self.assert_exits(1 if chosen else 3, "compat", sound, path)


class Advice(Judging):
    def test_a_traced_size_is_not_padded_to(self):
        flat = graph([onnx_value("x", ["n", 4])], ["y = Flatten(x)"])
        traced = graph([onnx_value("x", ["n", 4])], ["y = Reshape(x, sizes)"], weights=[SIZES])
        old, new = (write(self.folder / name, as_model(body)) for name, body in (("old", flat), ("new", traced)))
        self.assert_exits(1, "compat", old, new, says="export it again")


class Digests(Judging):
    def with_table(self, name, last):
        count = (1 << 24) + 1
        raw = [Hole(8 * count - 8), last.to_bytes(8, "little")]
        table = repeated(1, [count]) + field(2, 7) + field(8, "table") + field(9, raw)
        body = graph([onnx_value("x", [4])], ["y = Gather(x, table)"], weights=[table])
        return write(self.folder / name, as_model(body))

    def test_a_table_that_is_too_long_to_hold_still_counts(self):
        within, beyond = self.with_table("within", 3), self.with_table("beyond", 4)
        for path in self.both(within):
            self.assert_exits(0, "compat", path, within)
            self.assert_exits(3, "compat", path, beyond)
