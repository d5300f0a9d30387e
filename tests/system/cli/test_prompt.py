"""What a new user types: questions about types, a path with no command, several files, and each report format."""

import json
import unittest
from xml.etree import ElementTree

from harness import ROOT, shaped

NET, TRACED, WIDER = (f"exports/{name}.onnx" for name in ("net", "traced", "wider"))


def said(*arguments):
    done = shaped(*arguments, cwd=ROOT / "docs/examples")
    return done.returncode, done.stdout.decode()


class Types(unittest.TestCase):
    def test_answers_are_in_words(self):
        for arguments, code, words in [
            (["unify", "f32[2,3]", "f32[4,3]"], 0, "the common type is f32[?,3]"),
            (["promote", "i32", "f32"], 0, "NumPy: float64"),
            (["subtype", "f32[2]", "f32[3]"], 1, "no: dimension 0: expected 3, found 2"),
            (["subtract", "int | None", "None"], 0, "what is left is int"),
            (["match", "f32[n]", "f32[3]"], 0, "n = 3"),
            (["broadcast", "8,1,3", "4,3"], 0, "[8, 4, 3]"),
            (["infer", "aten.sum", "f32[2,3]", "dim=[1]", "keepdim=True"], 0, "it returns f32[2,1]"),
        ]:
            with self.subTest(arguments):
                found, output = said(*arguments)
                self.assertEqual(found, code)
                self.assertIn(words, output)

    def test_each_thing_is_said_once_and_none_is_left_blank(self):
        for arguments, output in [
            (["call", "def f(a: int)", "str"], 'no: argument "a": expected int, found str\n'),
            (["match", "f32[n]", "f32[?]"], "yes, they match\n  dims: n = ?\n"),
            (["match", "f32[kind,reason]", "f32[a,b]"], "yes, they match\n  dims: kind = a, reason = b\n"),
        ]:
            with self.subTest(arguments):
                self.assertEqual(said(*arguments)[1], output)

    def test_an_operator_takes_lists_as_python_writes_them(self):
        for arguments, result in [
            (["view", "f32[n,8]", "(-1, 4)"], "f32[2*n,4]"),
            (["view", "f32[n,8]", "[n,2,4]"], "f32[n,2,4]"),
            (["view", "f32[n,8]", "(8*n,)"], "f32[8*n]"),
            (["cat", "[f32[2,3], f32[2,n]]", "dim=1"], "f32[2,n + 3]"),
            (["index", "f32[2,3]", "[None, i64[5]]"], "f32[2,5]"),
            (["narrow", "f32[n]", "0", "0", "(n+1)//2"], "f32[(n + 1)//2]"),
            (["narrow", "f32[n]", "0", "0", "(n)"], "f32[n]"),
        ]:
            with self.subTest(arguments):
                self.assertIn(f"it returns {result}", said("infer", *arguments)[1])
        for broken in "[n,8", "[n,8)", "[n,,8]", "[" * 5000:
            self.assertNotEqual(said("infer", "view", "f32[n,8]", broken)[0], 0)

    def test_json_is_the_querys_answer(self):
        types = ["f32[2,3]", "f32[4,3]"]
        self.assertEqual(
            shaped("unify", *types, "--json").stdout, shaped("query", "unify", stdin={"types": types}).stdout
        )


class Messages(unittest.TestCase):
    def test_they_name_what_was_typed_and_what_to_type(self):
        interface = 'Interface[m.I](def "run() -> int")'
        for arguments, words in [
            (["unify", "int", "float"], "fix: pass --default-to-union to"),
            (["unify", "Class[m.A]()", "Class[m.B]()"], "as --hint, or pass --default-to-union"),
            (["unify", "int", "--hint", f"{interface}]"], f'in "{interface}]": column'),
            (["subtype", "f32[3]", "f32[n]"], "use shaped match"),
            (["asarray", "Literal[5000000000]", "--rules", "jax"], "fix: pass --x64"),
            (["asarray", "float"], "shaped: --rules is missing"),
            (["dtype", "float"], "or pass --rules"),
            (["dtype", "f32", "--rules", "tf"], 'shaped: unknown value "tf"'),
            (["cost", NET, "--solve", "batch"], "pass --budget too"),
            (["fits", NET, "image=f32[1,3"], 'in "f32[1,3": column 8'),
            (["verify", NET, "--tensor-parallel", "2"], "shaped: --tensor-parallel is only for weights"),
            (["verify", NET, WIDER, "--tensor-parallel", "2"], "  --tensor-parallel is only for weights"),
            (["verify", NET, "--base", "folders/llama"], "shaped: --base is only for weights"),
            (["verify", NET, "--template", "folders/own.txt"], "shaped: --template is only for weights"),
            (["verify", "folders/llama", "--dim", "n=1"], "shaped: --dim is only for a graph"),
            (["verify", "folders/llama", "--runtime", "onnx"], "shaped: --runtime is only for a graph"),
            (["verify", "folders/llama", "--operators", "onnx/operators.txt"], "shaped: --operators is only for"),
            (["verify", "folders/llama/config.json"], "it is a model's config; give the folder"),
            (["verify", "folders/adapter/adapter_config.json"], "it is an adapter's config"),
            (["verify", "shapes.json"], "run it with shaped check"),
            (["check", NET], "is a model, not a check file"),
            (["check", "old_schemas.txt"], "is not valid JSON at line 1"),
            (["model", NET, "--format", "json"], "see shaped model --help"),
        ]:
            with self.subTest(arguments):
                done = shaped(*arguments, cwd=ROOT / "docs/examples")
                self.assertIn(words, (done.stdout + done.stderr).decode())

    def test_json_names_the_fields(self):
        self.assertIn("set default_to_union", said("unify", "int", "float", "--json")[1])

    def test_verify_writes_types_as_model_does(self):
        for command in "verify", "model":
            self.assertIn("  image  f32[batch,3,4,4]\n", said(command, NET)[1])

    def test_verify_gives_ranges_only_for_the_sizes_left_open(self):
        self.assertIn("ranges\n  3 <= s81 <= 364\nbytes", said("verify", "torch/linear.pt2", "--dim", "batch=8")[1])
        self.assertNotIn("ranges", said("verify", "torch/linear.pt2", "--dim", "batch=8", "--dim", "input[1]=5")[1])


class Paths(unittest.TestCase):
    def test_a_path_alone_gets_the_command_that_suits_it(self):
        for command, paths in {
            "verify": [NET, TRACED, "folders/resized", "contradicted.gguf", "missing.onnx"],
            "model": ["released.safetensors", "training.ckpt"],
            "check": ["shapes.json", "model_repository"],
        }.items():
            for path in paths:
                with self.subTest(path):
                    self.assertEqual(said(path), said(command, path))

    def test_several_files_exit_as_the_worst(self):
        for paths, code in [
            ([NET, WIDER], 0),
            ([NET, "folders/own"], 3),
            ([TRACED, "folders/own", NET], 1),
            (["missing.onnx", TRACED], 2),
        ]:
            with self.subTest(paths):
                found, output = said("verify", *paths, "--json")
                self.assertEqual(found, code)
                alone = [json.loads(said("verify", path, "--json")[1]) for path in paths]
                self.assertEqual([result["answer"] for result in json.loads(output)["results"]], alone)

    def test_options_apply_to_each_file(self):
        self.assertEqual(
            said("verify", NET, TRACED, "--dim", "batch=1"), (0, f"ok      {NET}\nok      {TRACED}\n2 ok, 0 failed\n")
        )


class Formats(unittest.TestCase):
    def test_every_checking_command_gives_its_reason_in_every_format(self):
        for arguments, code, reason in [
            (["verify", TRACED], 1, "is declared dynamic"),
            (["verify", NET, TRACED], 1, "is declared dynamic"),
            (["verify", "folders/resized"], 1, "has 34 rows"),
            (["verify", "missing.onnx"], 2, "No such file"),
            (["fits", NET, "image=f32[1,3,4,5]"], 1, "expected 4, found 5"),
            (["compat", NET, WIDER], 1, "the old model gives 2"),
            (["cost", NET, "--dim", "batch=64", "--budget", "4KiB"], 1, "the budget is 4096"),
            (["check", "model_repository"], 1, "is TYPE_FP16"),
            (["subtype", "f32[2]", "f32[3]"], 1, "expected 3, found 2"),
        ]:
            with self.subTest(arguments):
                outputs = {}
                for form in ("json", "junit", "github", "markdown"):
                    found, outputs[form] = said(*arguments, "--format", form)
                    self.assertEqual(found, code)
                    self.assertIn(reason, outputs[form])
                self.assertIsNot(json.loads(outputs["json"]).get("ok"), True)
                self.assertIn(reason, "".join(item.text for item in ElementTree.XML(outputs["junit"]).iter("failure")))
                self.assertRegex(outputs["github"], f"(?m)^::error .*{reason}")
                self.assertIn("- **FAILED** ", outputs["markdown"])

    def test_users_text_is_no_markup(self):
        _, output = said("fits", NET, "`@all\n# <b>=f32[1]", "--format", "markdown")
        lines = [line for line in output.splitlines() if "@all" in line or "<b>" in line]
        self.assertTrue(lines)
        for line in lines:
            self.assertRegex(line, r"^ +- (Fix: )?` [^`]* `$|^    [^-]")
