"""Core ML models. The `coreml` and `exports` suites have what coremltools inferred and what the source models did."""

import json
import tarfile

from coreml_builder import (
    INT32,
    Function,
    block,
    feature,
    functions,
    image_feature,
    network,
    op,
    program,
    sequence_feature,
    state,
    state_feature,
    stored,
    tensor,
    weight_file,
)
from harness import ROOT, shaped
from model_files import field, write

from system.graph.test_judgement import Judging

ROWS, OPEN = feature("x", [2, 4], [(1, 8), 4]), {"x": tensor([None, 4])}
RELU = op("y", "relu", x="%x")


def on_rows(*operations, **options):
    return Function([ROWS], OPEN, operations, **options)


def on_listed(shapes, *operations):
    return Function([feature("x", shapes[0], shapes=shapes)], {"x": tensor([None, None])}, operations)


class CoreML(Judging):
    def model(self, name, content):
        return write(self.folder / name, program(content) if isinstance(content, Function) else content)

    def answer(self, *arguments):
        return json.loads(shaped(*arguments, "--json").stdout)


class Rows(CoreML):
    def test_every_operator_has_a_recorded_case(self):
        with tarfile.open(ROOT / "tests/verdicts/coreml.tar.xz") as suite:
            files = {member.name: suite.extractfile(member).read() for member in suite if member.isfile()}
        recorded = b"".join(data for name, data in files.items() if "operators/" in name)
        names = [row["name"] for row in self.answer("ops")["coreml"]]
        self.assertGreater(len(names), 150)
        self.assertEqual([name for name in names if b"".join(field(1, name)) not in recorded], [])

    def test_an_unknown_operator_can_be_declared(self):
        path = self.model("own", on_rows(op("y", "fold", x="%x")))
        self.assert_exits(3, "verify", path, says="no rule for fold")
        declared = write(self.folder / "ops.txt", [b"fold(f32[n,4] x) -> f32[2*n,2]"])
        self.assert_exits(0, "fits", path, "x=f32[3,4]", "--operators", declared, says="f32[6,2]")

    def test_an_unknown_parameter_is_not_overlooked(self):
        for path in self.both(self.model("later", on_rows(op("y", "relu", x="%x", halve=True)))):
            self.assert_exits(3, "fits", path, "x=f32[2,4]", says="its halve is no parameter")

    def test_an_operator_of_a_later_opset(self):
        path = self.model("early", on_rows(op("y", "fill_like", ref_tensor="%x"), opset="CoreML5"))
        self.assert_exits(1, "verify", path, says="fill_like came with opset 6")

    def test_a_name_that_nothing_defines(self):
        self.assert_exits(1, "verify", self.model("lost", on_rows(op("y", "relu", x="%z"))), says='"z"')

    def test_a_negative_index_is_refused_from_ios_17_on(self):
        for opset, code in ("CoreML6", 0), ("CoreML7", 1):
            last = on_rows(op("y", "gather", x="%x", indices=[-1], axis=0), opset=opset)
            self.assert_exits(code, "fits", self.model(opset, last), "x=f32[2,4]")

    def test_a_size_is_followed_through_16_bits_while_it_fits(self):
        operations = [op("s", "shape", x="%x"), op("n", "cast", x="%s", dtype="int16")]
        operations += [op("w", "cast", x="%n", dtype="int32"), op("y", "reshape", x="%x", shape="%w")]
        samples = Function([feature("x", [8], [(1, 100_000)])], {"x": tensor([None])}, operations)
        for path in self.both(self.model("narrowed", samples)):
            self.assert_exits(0, "fits", path, "x=f32[32767]", says="f32[32767]")
            self.assert_exits(3, "fits", path, "x=f32[32768]")

    def test_sizes_choose_a_branch(self):
        branches = [block([op("a", "reshape", x="%x", shape=[-1, 8])], ["a"]), block([], ["x"])]
        operations = [op("s", "shape", x="%x"), op("n", "gather", x="%s", indices=0)]
        operations += [op("t", "greater", x="%n", y=4), op("y", "cond", branches, pred="%t")]
        for path in self.both(self.model("branch", on_rows(*operations))):
            self.assert_exits(0, "fits", path, "x=f32[3,4]", says="f32[3,4]")
            self.assert_exits(0, "fits", path, "x=f32[6,4]", says="f32[3,8]")
            self.assert_exits(1, "fits", path, "x=f32[5,4]")

    def test_a_loop_counts_its_products_for_each_trip(self):
        test = block([op("t", "less", x="%i", y=3)], ["t"], ["i", "h"])
        step = [op("j", "add", x="%i", y=1), op("g", "linear", x="%h", weight="%w")]
        loop = op("n y", "while_loop", [test, block(step, ["j", "g"], ["i", "h"])], loop_vars=(0, "%x"))
        path = self.model("loop", on_rows(stored("w", [4, 4]), loop))
        self.assertEqual(self.answer("cost", path)["flops"], "96*x[0]")

    def test_a_list_does_not_pass_for_taking_no_memory(self):
        made = op("empty", "make_list", init_length=1000, elem_shape=[2, 4])
        steps = [
            made,
            op("full", "list_write", ls="%empty", index=9, value="%x"),
            op("y", "list_read", ls="%full", index=9),
        ]
        self.assert_exits(
            3, "cost", self.model("list", on_rows(*steps)), "--dim", "x[0]=2", "--budget", "2000", says="a list"
        )

    def test_so_do_those_of_its_test(self):
        test = block([op("p", "linear", x="%h", weight="%w"), op("go", "less", x="%i", y=3)], ["go"], ["i", "h"])
        body = block([op("j", "add", x="%i", y=1)], ["j", "h"], ["i", "h"])
        path = self.model(
            "loop", on_rows(stored("w", [4, 4]), op("n y", "while_loop", [test, body], loop_vars=(0, "%x")))
        )
        self.assertEqual(self.answer("cost", path)["flops"], "128*x[0]")


class Features(CoreML):
    def test_a_range_that_the_function_does_not_have(self):
        for path in self.both(self.model("edited", Function([ROWS], {"x": tensor([2, 4])}, [RELU]))):
            self.assert_exits(1, "verify", path, says="works only when it is 2")
            self.assert_exits(1, "fits", path, "x=f32[3,4]")

    def test_an_input_that_only_one_side_has(self):
        self.assert_exits(
            1, "verify", self.model("more", Function([ROWS], OPEN | {"z": tensor([1])}, [RELU])), says='"z"'
        )
        self.assert_exits(
            1, "verify", self.model("less", Function([ROWS, feature("z", [1])], OPEN, [RELU])), says='"z"'
        )

    def test_an_output_that_leaves_its_range(self):
        self.assert_exits(0, "verify", self.model("wide", on_rows(RELU, output=feature("y", [2, 4], [(1, 8), 4]))))
        for path in self.both(self.model("narrow", on_rows(RELU, output=feature("y", [2, 4], [(2, 4), 4])))):
            self.assert_exits(3, "verify", path, says="outside the range")
            for size, code in (1, 3), (4, 0), (5, 3):
                self.assert_exits(code, "fits", path, f"x=f32[{size},4]")

    def test_no_tensor_has_six_axes(self):
        for rank, code in (5, 0), (6, 1):
            result = field(3, field(1, "y") + field(2, tensor([1] * (rank - 2) + [None, 4])))
            widen = op("", "expand_dims", x="%x", axes=list(range(rank - 2))) + result
            self.assert_exits(code, "verify", self.model("deep", on_rows(widen)), says="more than 5 axes" * code)

    def test_a_described_output_is_held_to_the_graph(self):
        path = self.model("stale", on_rows(RELU, output=feature("y", [2, 4])))
        self.assert_exits(1, "verify", path, says="y is declared f32[2, 4]")

    def test_a_scalar_comes_out_as_one_element(self):
        self.assert_exits(
            0, "fits", self.model("sum", on_rows(op("y", "reduce_sum", x="%x"))), "x=f32[2,4]", says="y: f32[1]"
        )

    def test_images_have_no_batch(self):
        larger = op("y", "upsample_nearest_neighbor", x="%x", scale_factor_height=2, scale_factor_width=2)
        function = Function(
            [image_feature("x", 4, 6)], {"x": tensor([1, 3, 4, 6])}, [larger], image_feature("y", 8, 12)
        )
        for path in self.both(self.model("image", function)):
            self.assert_exits(0, "verify", path)
            self.assert_exits(0, "fits", path, "x=u8[3,4,6]", says="y: u8[3,8,12]")

    def test_an_input_that_is_left_out_has_its_default_shape(self):
        inputs = [ROWS, feature("z", [3, 4], [(1, 8), 4], optional=True)]
        function = Function(inputs, OPEN | {"z": tensor([None, 4])}, [op("y", "concat", values=("%x", "%z"), axis=0)])
        for path in self.both(self.model("optional", function)):
            self.assert_exits(0, "fits", path, "x=f32[2,4]", says="f32[5,4]")
            self.assert_exits(0, "fits", path, "x=f32[2,4]", "z=f32[8,4]", says="f32[10,4]")

    def test_a_default_outside_its_range_is_a_no_everywhere(self):
        good = self.model("good", on_rows(RELU))
        for path in self.both(self.model("bad", Function([feature("x", [9, 4], [(1, 8), 4])], OPEN, [RELU]))):
            for command in ["verify", path], ["fits", path, "x=f32[2,4]"], ["compat", good, path]:
                self.assert_exits(1, *command, says='the default shape of "x", [9, 4], is outside its range')

    def test_a_default_at_which_it_cannot_run(self):
        for path in self.both(self.model("threes", on_rows(op("y", "reshape", x="%x", shape=[3, -1])))):
            self.assert_exits(1, "verify", path, says="cannot run at the default shape x=[2, 4]")
            self.assert_exits(3, "fits", path, "x=f32[3,4]", says="may not load")
            self.assert_exits(3, "compat", path, path, says="may not load")

    def test_a_sequence_has_lengths(self):
        def scorer(name, taken, given):
            return self.model(name, network([sequence_feature("x", *taken)], [sequence_feature("y", *given)]))

        for path in self.both(scorer("old", (1, 10), (1, 5))):
            self.assert_exits(0, "fits", path, "x=List[int,length=10]")
            self.assert_exits(1, "fits", path, "x=List[int,length=11]", says="expected 1 to 10 items")
            self.assert_exits(3, "fits", path, "x=List[int]")
            self.assert_exits(0, "compat", path, scorer("wider", (0, -1), (2, 4)))
            self.assert_exits(1, "compat", path, scorer("narrower", (2, 10), (1, 5)), says="input-range")
            self.assert_exits(1, "compat", path, scorer("longer", (1, 10), (1, 6)), says="output-range")

    def test_a_state_is_part_of_the_peak(self):
        def keeper(name, rows):
            operations = [op("c", "read_state", input="%cache"), op("s", "add", x="%c", y="%x")]
            operations += [op("", "write_state", input="%cache", data="%s"), op("y", "tile", x="%x", reps=[100, 1])]
            takes = OPEN | {"cache": state([rows, 4])}
            return self.model(name, Function([ROWS], takes, operations, states=[state_feature("cache", [rows, 4])]))

        cost = self.answer("cost", keeper("two", 2), "--dim", "x[0]=2")
        self.assertEqual((cost["state_bytes"], cost["peak_activation_bytes"]), (32, 32 + 32 + 3200))
        self.assert_exits(1, "fits", keeper("one", 1), "x=f32[2,4]")
        self.assert_exits(1, "compat", self.folder / "two", self.folder / "one", says="state-size")


class Enumerated(CoreML):
    PAIRS = op("y", "reshape", x="%x", shape=[-1, 8])

    def test_only_the_shapes_that_are_listed_count(self):
        even, pairs = self.model("even", on_listed([[2, 4], [6, 4]], self.PAIRS)), on_rows(self.PAIRS)
        for path in self.both(even):
            self.assert_exits(0, "verify", path)
            self.assert_exits(0, "compat", path, self.model("ranged", pairs))
            self.assert_exits(1, "verify", path, "--dim", "x[0]=4", says="no enumerated shapes")
            self.assert_exits(1, "compat", self.folder / "ranged", path, says="example f32[4,4]")

    def test_sizes_at_which_the_old_model_fails_need_not_be_listed(self):
        listed = self.model("listed", on_listed([[2, 4], [4, 4], [6, 4], [8, 4]], self.PAIRS))
        for path in self.both(self.model("ranged", on_rows(self.PAIRS))):
            self.assert_exits(0, "compat", path, listed)

    def test_each_must_run(self):
        for path in self.both(self.model("odd", on_listed([[2, 4], [3, 4], [6, 4]], self.PAIRS))):
            self.assert_exits(1, "verify", path, says="cannot run at the enumerated shape x=[3, 4]")
            self.assert_exits(0, "verify", path, "--dim", "x[0]=6")

    def test_outputs_are_compared_at_each(self):
        shapes = [[2, 4], [6, 4]]
        clipped = op("y", "slice_by_index", x="%x", begin=[0, 0], end=[5, 4])
        for path in self.both(self.model("old", on_listed(shapes, RELU))):
            self.assert_exits(0, "compat", path, self.model("same", on_listed(shapes, op("y", "tanh", x="%x"))))
            self.assert_exits(1, "compat", path, self.model("clipped", on_listed(shapes, clipped)), says="output-size")

    def test_lists_of_different_lengths_cannot_pair(self):
        inputs = [feature("x", [1], shapes=[[1], [2]]), feature("z", [1], shapes=[[1], [2], [3]])]
        path = self.model("uneven", Function(inputs, {"x": tensor([None]), "z": tensor([None])}, [RELU]))
        self.assert_exits(1, "verify", path, says="pair by index")

    def test_a_list_and_a_range_do_not_go_together(self):
        listed, takes = feature("z", [1], shapes=[[1], [2]]), OPEN | {"z": tensor([None])}
        good = self.model("fixed", Function([feature("x", [2, 4]), listed], takes, [RELU]))
        self.assert_exits(0, "verify", good)
        for path in self.both(self.model("mixed", Function([ROWS, listed], takes, [RELU]))):
            self.assert_exits(1, "verify", path, says="no program with both")
            self.assert_exits(1, "fits", path, "x=f32[2,4]", "z=f32[1]")
            self.assert_exits(1, "compat", good, path)

    def test_several_lists_need_ios_18(self):
        inputs = [feature(name, [1], shapes=[[1], [2]]) for name in "xz"]
        function = Function(inputs, dict.fromkeys("xz", tensor([None])), [RELU], opset="CoreML7")
        self.assert_exits(0, "verify", self.model("early", program(function) + field(1, 8)), says="iOS 18")

    def test_the_system_that_is_needed(self):
        model = program(Function([feature("x", [3, 4], [(1, 8), 4])], OPEN, [RELU]))
        self.assert_exits(0, "verify", self.model("older", model + field(1, 6)), says="iOS 18")
        self.assert_exits(3, "verify", self.model("newer", model + field(1, 99)), says="no known system")

    def test_no_cost_passes_if_the_default_shape_does_not_run(self):
        path = self.model(
            "odd", Function([feature("x", [3, 4], [(1, 8), 4])], OPEN, [op("y", "reshape", x="%x", shape=[-1, 8])])
        )
        self.assert_exits(3, "cost", path, "--dim", "x[0]=4", says="may not load")

    def test_a_budget_is_met_by_a_listed_size(self):
        path = self.model("long", on_listed([[8, 4], [128, 4], [1024, 4]], RELU))
        self.assert_exits(0, "cost", path, "--budget", "20000", says="128")


class Functions(CoreML):
    FROZEN = on_rows(op("y", "reshape", x="%x", shape=[8]))

    def test_each_is_verified(self):
        for path in self.both(self.model("two", functions("a", a=on_rows(RELU), b=self.FROZEN))):
            self.assert_exits(1, "verify", path, says='in the function "b"')
            self.assert_exits(0, "verify", path, "--function", "a")
            self.assert_exits(0, "verify", path, "--waive", "declared-dynamic:/functions/b/*")
            self.assert_exits(0, "fits", path, "x=f32[3,4]")
            self.assert_exits(1, "fits", path, "x=f32[3,4]", "--function", "b")
            self.assert_exits(2, "fits", path, "--function", "c", says="it has a, b")
        self.assert_exits(2, "cost", self.model("one", on_rows(RELU)), "--function", "a", says="no named functions")

    def test_each_is_compared_by_name_and_the_default_as_such(self):
        good = on_rows(RELU)
        for path in self.both(self.model("old", functions("a", a=good, b=good))):
            for code, new, says in (
                (0, functions("b", a=good, b=good, c=self.FROZEN), ""),
                (1, functions("a", a=good, b=self.FROZEN), "/functions/b/"),
                (1, functions("c", a=good, b=good, c=self.FROZEN), "input-condition /inputs/x"),
                (1, functions("b", b=good), "function-removed /functions/a"),
                (1, program(good), "function-removed /functions/b"),
            ):
                for other in self.both(self.model("new", new)):
                    self.assert_exits(code, "compat", path, other, says=says)
                    self.assert_exits(code, "compat", other, path, "--direction", "forward", says=says)


class OlderNetworks(CoreML):
    OUTPUT = feature("y", [3])

    def test_only_the_default_shape_is_known(self):
        old = self.model("old", network([ROWS], [self.OUTPUT]))
        for path in self.both(old):
            self.assert_exits(0, "fits", path, "x=f32[2,4]", says="f32[3]")
            self.assert_exits(3, "fits", path, "x=f32[3,4]", says="away from the default shape")
            self.assert_exits(1, "fits", path, "x=f32[9,4]")
            self.assert_exits(3, "verify", path, says="not walked")
            self.assert_exits(0, "compat", path, old)
            self.assert_exits(3, "compat", path, self.model("other", network([ROWS], [self.OUTPUT], "pool")))
        self.assertIsNone(self.answer("cost", old)["flops"])

    def test_fixed_shapes_are_taken_at_their_word(self):
        def fixed(name, output):
            return self.model(name, network([feature("x", [4])], [output], name))

        for path in self.both(fixed("old", self.OUTPUT)):
            self.assert_exits(0, "compat", path, fixed("retrained", self.OUTPUT))
            self.assert_exits(1, "compat", path, fixed("wider", feature("y", [5])))
        self.assert_exits(3, "compat", fixed("shapeless", feature("y", [])), fixed("too", feature("y", [])))

    def test_leading_axes(self):
        inputs = [feature("x", [4])]
        exact = self.model("exact", network(inputs, [self.OUTPUT]))
        self.assert_exits(1, "fits", exact, "x=f32[1,4]")
        for path in self.both(self.model("mapped", network(inputs, [self.OUTPUT], exact=False))):
            for code, shape in (0, "1,4"), (0, "1,1,4"), (3, "5,2,4"), (1, "1,1,5"), (1, "1,1,1,4"):
                self.assert_exits(code, "fits", path, f"x=f32[{shape}]")
            self.assert_exits(1, "compat", path, exact, says="input-leading-axes")
            self.assert_exits(0, "compat", exact, path)
            self.assert_exits(3, "compat", self.model("batched", network([feature("x", [1, 4])], [self.OUTPUT])), path)

    def test_the_first_specifications_ignore_flexible_shapes(self):
        self.assert_exits(1, "fits", self.model("first", network([ROWS], [self.OUTPUT], version=2)), "x=f32[3,4]")


class Packages(CoreML):
    SPLIT = on_rows(stored("to", [2], INT32), op("y", "reshape", x="%x", shape="%to"))

    def package(self, name, weights, root="com.apple.CoreML/Net.mlmodel"):
        manifest = {"rootModelIdentifier": "r", "itemInfoEntries": {"r": {"path": root}}}
        write(self.folder / name / "Manifest.json", [b"\xef\xbb\xbf", json.dumps(manifest).encode()])
        self.model(f"{name}/Data/com.apple.CoreML/Net.mlmodel", self.SPLIT)
        self.model(f"{name}/Data/com.apple.CoreML/model.mlmodel", on_rows(RELU))
        if weights:
            write(self.folder / name / "Data/com.apple.CoreML/weights/weight.bin", weights)
        return self.folder / name

    def test_sizes_are_read_from_the_weight_file(self):
        for path in self.both(self.package("pairs", weight_file([-1, 2]))):
            self.assert_exits(0, "fits", path, "x=f32[3,4]", says="f32[6,2]")
            self.assert_exits(1, "compat", path, self.package("fours", weight_file([-1, 4])))

    def test_a_table_too_long_to_read_is_no_data(self):
        gathering = on_rows(stored("t", [70000], INT32), op("y", "gather", x="%x", indices="%t", axis=1))
        paths = [self.package(str(last), weight_file([0] * 69999 + [last])) for last in (3, 4)]
        for path in paths:
            self.model(f"{path.name}/Data/com.apple.CoreML/Net.mlmodel", gathering)
        self.assert_exits(3, "verify", paths[1], says="not followed")
        self.assert_exits(0, "compat", paths[0], paths[0])
        self.assert_exits(3, "compat", *paths)

    def test_weights_that_are_missing_or_short(self):
        whole = self.package("whole", weight_file([-1, 2]))
        for path, says in (
            (self.package("none", []), "is missing"),
            (self.package("cut", weight_file([-1])), "is cut off"),
        ):
            for command in ["verify", path], ["fits", path, "x=f32[2,4]"], ["compat", whole, path]:
                self.assert_exits(1, *command, says=f'the weight file "weights/weight.bin" {says}')

    def test_a_specification_by_itself(self):
        self.assert_exits(3, "fits", self.model("sizes", self.SPLIT), "x=f32[3,4]")
        dense = self.model("dense", on_rows(stored("w", [3, 4]), op("y", "linear", x="%x", weight="%w")))
        self.assert_exits(0, "verify", dense, says="the weight file lies beside the model")
        self.assert_exits(2, "verify", dense, "--runtime", "onnxruntime-cpu", says="only about an ONNX file")

    def test_a_root_that_is_missing_or_outside(self):
        self.assert_exits(
            2, "model", self.package("lost", [], "gone.mlmodel"), says='"Data/gone.mlmodel", which is missing'
        )
        self.assert_exits(2, "model", self.package("out", [], "../../x.mlmodel"), says="outside the package")
