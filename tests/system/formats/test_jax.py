"""jax.export files. The `exports` suite has what JAX did with files that it wrote."""

import json

from flat_builder import VARIABLE_ASSERTED, Custom, constraint, jax_export, sharded
from harness import shaped
from model_files import write

from system.graph.test_judgement import Judging


class Exports(Judging):
    def export(self, name, *strings, inputs=("n,4",), outputs=("n,2",), **options):
        return write(self.folder / name, [jax_export(inputs, outputs, (VARIABLE_ASSERTED, *strings), **options)])

    def test_constraints_hold_for_a_file_and_its_saved_interface(self):
        free = self.export("free")
        for path in self.both(self.export("long", constraint("n - 8"))):
            self.assert_exits(0, "verify", path, says="n >= 8")
            self.assert_exits(1, "verify", path, "--dim", "n=7")
            self.assert_exits(0, "fits", path, "0=f32[8,4]", says="f32[8,2]")
            self.assert_exits(1, "fits", path, "0=f32[7,4]", says="n >= 8")
            self.assert_exits(1, "compat", free, path)
            self.assert_exits(0, "compat", path, free)

    def test_constraints_that_cannot_be_read_are_not_taken_for_none(self):
        free = self.export("free")
        for path in (
            write(self.folder / "silent", [jax_export(["n,4"], ["n,2"], ["main"])]),
            self.export("reworded", constraint("n - 8").replace("greater", "larger")),
            self.export("foreign", constraint("m - 8")),
            self.export("nested", constraint("n - 8"), "call_exported_f"),
        ):
            for model in self.both(path):
                self.assert_exits(3, "verify", model, says="guard-unreadable")
                self.assert_exits(3, "fits", model, "0=f32[9,4]")
                self.assert_exits(3, "compat", free, model)
                self.assert_exits(1, "fits", model, "0=f32[9,5]")

    def test_they_can_be_written_into_the_saved_interface(self):
        nested = self.export("nested", constraint("n - 8"), "call_exported_f")
        interface = json.loads(shaped("model", "--json", nested).stdout)
        del interface["unchecked"]
        path = write(self.folder / "stated.json", [json.dumps(interface | {"requires": ["n >= 9"]}).encode()])
        self.assert_exits(0, "fits", path, "0=f32[9,4]")
        self.assert_exits(1, "fits", path, "0=f32[8,4]")

    def test_platforms_and_devices(self):
        one, both = self.export("one"), self.export("both", platforms=("cpu", "tpu"))
        two, four = self.export("two", devices=2), self.export("four", devices=4)
        for old, new, says in (
            (both, one, "platform-removed"),
            (one, two, "devices-changed"),
            (four, two, "devices-changed"),
            (one, both, ""),
            (two, one, ""),
        ):
            for path in self.both(old):
                self.assert_exits(1 if says else 0, "compat", path, new, says=says)

    def test_callers_may_differentiate_as_often_as_before(self):
        plain, once, twice = (self.export(f"order{order}", vjp_order=order) for order in range(3))
        for old, new in (once, plain), (twice, once):
            for path in self.both(old):
                self.assert_exits(1, "compat", path, new, says="gradient-removed")
            self.assert_exits(0, "compat", new, old)

    def test_a_none_among_the_results_is_kept(self):
        for path in self.both(self.export("padded", result=(..., None))):
            self.assert_exits(0, "fits", path, "0=f32[3,4]", says="1: None")
            self.assert_exits(0, "compat", path, self.export("again", result=(..., None)))
            self.assert_exits(1, "compat", path, self.export("short"), says="output-removed")
            self.assert_exits(1, "compat", path, self.export("filled", outputs=("n,2", "n,2")))

    def test_callers_unpack_results_and_look_up_those_without_an_array(self):
        for old, new in (
            ((...,), (..., ())),
            (Custom("Out", [...]), Custom("Out", [..., None])),
            ({"a": ..., "b": []}, {"a": ...}),
            ({"a": ..., "b": []}, {"a": ..., "b": {}}),
            ((..., (Custom("Empty", []), Custom("Empty", []))), (..., (Custom("Empty", []),))),
            ((..., [()] * 400), (..., [()] * 401)),
        ):
            for path in self.both(self.export("old", result=old)):
                self.assert_exits(0, "compat", path, self.export("same", result=old))
                self.assert_exits(1, "compat", path, self.export("new", result=new), says="output-container")
        more = self.export("more", outputs=("n,2", "n,2"), result={"a": ..., "b": ...})
        self.assert_exits(0, "compat", self.export("one", result={"a": ...}), more)

    def test_a_result_lies_where_it_did(self):
        square = {"x": 2, "y": 2}
        for path in self.both(self.export("old", devices=4, fields=sharded(square, "x"))):
            for code, fields in (
                (0, sharded(square, "x", None)),
                (0, sharded(square, "x", indexed=False)),
                (1, sharded(square, "y")),
                (1, sharded(square, "y", indexed=False)),
                (1, sharded(square, None, "x")),
                (1, sharded(square, "x", unreduced="y")),
                (1, sharded({"x": 4}, "x")),
                (1, sharded(square, "x", explicit=False)),
            ):
                new = self.export("new", devices=4, fields=fields)
                self.assert_exits(code, "compat", path, new, says="output-placement" * code)
        automatic = [self.export(axis, devices=4, fields=sharded(square, axis, explicit=False)) for axis in square]
        self.assert_exits(0, "compat", *automatic)
        for path in self.both(self.export("plain")):
            self.assert_exits(1, "compat", path, self.export("gives", outputs=["host:n,2"]), says="host memory")
            self.assert_exits(0, "compat", path, self.export("takes", inputs=["host:n,4"]))

    def test_it_has_no_cost_to_count(self):
        self.assert_exits(2, "cost", self.export("plain"), says="no graph")

    def test_damage(self):
        self.assert_exits(2, "model", self.export("loose", outputs=["m"]), says="no input decides")
        self.assert_exits(2, "model", self.export("garbled", inputs=["n +"]), says="garbled")
        data = jax_export(["n,4"], ["n,2"])
        for size in range(8, len(data) - 4, 29):
            self.assert_exits(2, "model", write(self.folder / "cut", [data[:size]]))
