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

    def test_json_is_the_querys_answer(self):
        types = ["f32[2,3]", "f32[4,3]"]
        self.assertEqual(
            shaped("unify", *types, "--json").stdout, shaped("query", "unify", stdin={"types": types}).stdout
        )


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
