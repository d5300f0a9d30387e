"""What verify, fits, compat and check share: one verdict, saved interfaces, waivers and reports."""

import json
import os
import shutil
import subprocess
import unittest
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from harness import CASES, ROOT, SHAPED, shaped, temporary_folder
from model_files import INT64, onnx_value, write
from onnx_builder import floats, graph, integers, model, node

UNET = CASES / "onnx/unet-dynamo.onnx"
FIXTURES = ROOT / "tests/system/fixtures"
X = onnx_value("x", ["n", 4])


class Judging(unittest.TestCase):
    def setUp(self):
        self.folder = temporary_folder(self)

    def file(self, name, *parts, **options):
        return write(self.folder / name, [model(graph(*parts, **options))])

    def saved(self, path, *options):
        return write(self.folder / f"{path.name}.json", [shaped("model", "--json", path, *options).stdout])

    def both(self, path):
        return path, self.saved(path)

    def assert_exits(self, code, *arguments, says=""):
        result = shaped(*arguments)
        said = " ".join((result.stdout + result.stderr).decode().split())
        self.assertEqual(result.returncode, code, said)
        self.assertIn(says, said)


class OneVerdict(Judging):
    def test_conditions_count_for_a_file_and_its_saved_interface(self):
        for path in self.both(UNET):
            self.assert_exits(1, "fits", path, "image=f32[1,3,6,6]", says='dimension 2 of "image" makes h 6')
            self.assert_exits(0, "fits", path, "image=f32[1,3,8,12]", says="f32[1,2,15,23]")
            self.assert_exits(3, "fits", path, "image=f32[1,3,h,8]", says="(h//2) % 2 == 0")
            self.assert_exits(0, "fits", path, "image=f32[b,3,4*k,8]", says="f32[b,2,8*k - 1,15]")
            self.assert_exits(0, "verify", path, "--dim", "h=8")
            self.assert_exits(1, "verify", path, "--dim", "h=6")

    def test_a_graph_that_cannot_run_is_a_no_everywhere(self):
        good = self.file("good", [X], ["y = MatMul(x, w)"], weights=[floats("w", 0, 0, 0, 0)])
        for path in self.both(self.file("bad", [X], ["y = MatMul(x, w)"], weights=[floats("w", 0, 0, 0)])):
            for command in (
                ["verify", path],
                ["fits", path, "x=f32[2,4]"],
                ["compat", good, path],
                ["compat", path, path],
            ):
                self.assert_exits(1, *command, says="MatMul")
        write(self.folder / "models/net/1/model.onnx", [(self.folder / "bad").read_bytes()])
        self.assert_exits(1, "check", self.folder / "models", says="MatMul")

    def test_a_frozen_axis_fails_verify_and_fits_where_it_runs(self):
        good = self.file("good", [X], ["y = Relu(x)"])
        for path in self.both(self.file("frozen", [X], ["y = Reshape(x, k)"], weights=[integers("k", 1, 4)])):
            self.assert_exits(1, "verify", path, says="n is declared dynamic")
            self.assert_exits(0, "fits", path, "x=f32[1,4]")
            self.assert_exits(1, "compat", self.saved(good), path, says="example f32[2,4]")
            self.assert_exits(0, "compat", path, good)

    def test_a_false_dtype_stops_a_model_from_loading(self):
        path = self.file("wrong", [X], ["y = Relu(x)"], [onnx_value("y", ["n", 4], INT64)])
        self.assert_exits(1, "fits", path, "x=f32[1,4]", says="the dtypes differ")

    def test_a_size_without_a_name_is_called_by_its_place(self):
        for path in self.both(
            self.file("rows", [onnx_value("x", [-1, -1])], ["y = Reshape(x, k)"], weights=[integers("k", -1, 4)])
        ):
            self.assert_exits(0, "verify", path, says="(x[0]*x[1]) % 4 == 0")
            self.assert_exits(1, "fits", path, "x=f32[3,3]")

    def test_a_value_chooses_a_branch(self):
        then, otherwise = graph([], ["a = Reshape(x, k)"], ["a"]), graph([], ["b = Relu(x)"], ["b"])
        nodes = ["t = Equal(sr, fast)", node("y = If(t)", then_branch=then, else_branch=otherwise)]
        weights = [integers("k", -1, 8), integers("fast", 16000)]
        for path in self.both(self.file("vad", [X, onnx_value("sr", [], INT64)], nodes, weights=weights)):
            self.assert_exits(0, "fits", path, "x=f32[2,4]", "sr=16000", says="f32[1,8]")
            self.assert_exits(1, "fits", path, "x=f32[3,4]", "sr=16000")
            self.assert_exits(0, "fits", path, "x=f32[3,4]", "sr=8000", says="f32[3,4]")
            self.assert_exits(0, "fits", path, "x=f32[3,4]", "sr=i64[]", says="assumed")
            self.assert_exits(1, "fits", path, "x=f32[2,4]", "sr=0.5")

    def test_a_cache_may_start_empty(self):
        inputs = [X, onnx_value("past", ["p", 4])]
        good = self.file("good", inputs, [node("y = Concat(past, x)", axis=0)])
        peeking = self.file(
            "peeking",
            inputs,
            ["last = Gather(past, k)", node("y = Concat(past, x)", axis=0)],
            weights=[integers("k", -1)],
        )
        for path in self.both(good):
            self.assert_exits(0, "fits", path, "x=f32[3,4]", "past=f32[0,4]", says="f32[3,4]")
            self.assert_exits(1, "compat", path, peeking, says="f32[0,4]")

    def test_a_saved_interface_cannot_tell_below_its_formulas(self):
        path, saved = self.both(self.file("plain", [X], ["y = Relu(x)"]))
        self.assert_exits(0, "fits", path, "x=f32[0,4]")
        self.assert_exits(3, "fits", saved, "x=f32[0,4]", says='dimension 0 of "x" below 1')


class Unchecked(Judging):
    def custom(self, name, gain, last="y = Relu(h)"):
        return self.file(
            name, [X], ["s = Mul(x, gain)", "h = com.example.Fused(s)", last], weights=[floats("gain", gain)]
        )

    def test_it_is_cannot_tell_until_it_is_declared_or_waived(self):
        path, other = self.custom("a", 1), self.custom("b", 1, "y = Neg(h)")
        operators = write(self.folder / "ops.txt", [b"com.example::Fused(f32[n,4] x) -> f32[n,2]\n"])
        for command in (["verify", path], ["fits", path, "x=f32[3,4]"], ["compat", path, other]):
            self.assert_exits(3, *command, says="h (com.example::Fused)")
            self.assert_exits(0, *command, "--operators", operators)
            self.assert_exits(0, *command, "--waive", "no-rule:/operators/com.example::*", says="waived")
            self.assert_exits(3, *command, "--waive", "no-rule:/operators/other", says="matches nothing")
        self.assert_exits(3, "fits", self.saved(path), "x=f32[3,4]")
        self.assert_exits(0, "fits", self.saved(path, "--operators", operators), "x=f32[3,4]", says="f32[3,2]")

    def test_training_again_changes_nothing(self):
        self.assert_exits(0, "compat", self.saved(self.custom("a", 1)), self.custom("b", 0.25))

    def test_a_float_that_decides_a_size_is_no_training(self):
        twice, thrice = (
            self.file(str(scale), [X], ["y = Resize(x, , scales)"], weights=[floats("scales", scale, 1)])
            for scale in (2, 3)
        )
        self.assert_exits(1, "compat", self.saved(twice), thrice, says="output-size")


class Versions(Judging):
    def test_version_1_cannot_tell_what_it_does_not_hold(self):
        old = FIXTURES / "unet-v1.json"
        for command in (["fits", old, "image=f32[1,3,6,6]"], ["compat", old, UNET], ["compat", UNET, old]):
            self.assert_exits(3, *command, says="shaped model --json MODEL >")
        self.assert_exits(1, "fits", old, "image=f64[1,3,8,8]")
        self.assert_exits(0, "compat", old, UNET, "--waive", "interface-outdated")
        self.assertEqual(shaped("model", "--json", old).stdout, old.read_bytes())

    def test_version_2_keeps_opening(self):
        saved = FIXTURES / "unet-v2.json"
        self.assertEqual(shaped("model", "--json", saved).stdout, saved.read_bytes())
        self.assert_exits(0, "compat", saved, UNET)
        self.assert_exits(1, "fits", saved, "image=f32[1,3,6,6]")

    def test_one_written_by_hand_is_taken_at_its_word(self):
        interface = {"inputs": {"image": "f32[n,3,h,w]"}, "outputs": {"convolution": "f32[n,2,2*h-1,2*w-1]"}}
        path = write(self.folder / "hand.json", [json.dumps(interface).encode()])
        self.assert_exits(0, "fits", path, "image=f32[1,3,6,6]")
        self.assert_exits(1, "compat", path, UNET, says="input-condition")
        write(path, [json.dumps(interface | {"requires": ["h % 4 == 0", "w % 4 == 0"]}).encode()])
        self.assert_exits(1, "fits", path, "image=f32[1,3,6,6]")
        self.assert_exits(0, "compat", path, UNET)


class Reports(Judging):
    def test_an_unreadable_file_fails_only_its_own_check(self):
        write(self.folder / "cut.onnx", [UNET.read_bytes()[:100]])
        checks = {name: {"query": "verify", "request": {"file": name}} for name in ("gone.onnx", "cut.onnx", str(UNET))}
        path = write(self.folder / "checks.json", [json.dumps({"checks": checks}).encode()])
        self.assert_exits(1, "check", path, says="1 ok, 2 failed")

    def test_every_form_shows_what_is_assumed(self):
        path = self.file("table", [X, onnx_value("ids", ["k"], INT64)], ["y = Gather(x, ids)"])
        checks = {"checks": {"c": {"query": "verify", "request": {"file": "table"}}}}
        checked = write(self.folder / "checks.json", [json.dumps(checks).encode()])
        for command in (
            ["verify", path],
            ["fits", path, "x=f32[2,4]", "ids=i64[3]"],
            ["compat", path, path],
            ["check", checked],
        ):
            for form in ("text", "json", "junit", "github", "markdown"):
                self.assert_exits(0, *command, "--format", form, says="which data decides")
            ElementTree.fromstring(shaped(*command, "--format", "junit").stdout)

    def test_repeats_are_folded_and_lines_are_short(self):
        names = [f"present.{i}.{'key' * 30}" for i in range(12)]
        fine = self.file("fine", [X], [f"{name} = Relu(x)" for name in names], names)
        self.assert_exits(0, "verify", fine, says="present.{0..11}")
        broken = self.file("broken", [X], [f"{name} = MatMul(x, w)" for name in names], names, weights=[floats("w", 0)])
        self.assert_exits(1, "verify", broken, says="(and 11 more like it)")
        self.assertEqual(len(json.loads(shaped("verify", broken, "--json").stdout)["errors"][0]["paths"]), 12)
        for command in (["verify", broken], ["fits", broken, "x=f32[1,4]"], ["compat", fine, broken], ["model", fine]):
            self.assertLess(max(map(len, shaped(*command).stdout.decode().splitlines())), 120)

    def test_a_name_stays_text(self):
        for name in ("::error::x", "a\u202eb", "\n::error::x", "##[error]x", "y" * 113 + " ::error::x"):
            path = self.file("odd", [onnx_value(name, [2])], [node(f"y = Identity({name})")], ["y"])
            for command in (["model", path], ["verify", path], ["fits", path], ["compat", UNET, path]):
                for form in (
                    [[]] if command[0] == "model" else [["--format", form] for form in ("text", "junit", "markdown")]
                ):
                    printed = shaped(*command, *form).stdout.decode()
                    self.assertNotRegex(printed, "(?m)^\\s*::|\u202e|##\\[")

    def test_bytes_in_subgraphs_and_constants_count(self):
        branch = graph([], ["a = Identity(inner)"], ["a"], weights=[floats("inner", 1, 2, 3)])
        nodes = [
            node("c = Constant()", value=floats("", 1, 2)),
            node("y = If(flag)", then_branch=branch, else_branch=graph([], ["b = Identity(c)"], ["b"])),
        ]
        answer = json.loads(shaped("verify", "--json", self.file("m", [onnx_value("flag", [], 9)], nodes)).stdout)
        self.assertEqual(answer["parameter_bytes"], 20)

    def test_a_file_that_shrinks_is_a_problem(self):
        path, pipe = Path(shutil.copy(UNET, self.folder)), self.folder / "pipe"
        os.mkfifo(pipe)
        with subprocess.Popen([SHAPED, "compat", path, pipe], stderr=subprocess.PIPE) as process:
            with pipe.open("wb") as writer:  # which returns once the command has opened the first file
                os.truncate(path, 100)
                writer.write(UNET.read_bytes())
            self.assertIn(b"changed while it was being read", process.stderr.read())
        self.assertEqual(process.returncode, 2)
