"""The runner of recorded verdicts fails a "no" that was given for another reason than the framework's."""

import json
import subprocess
import sys
import unittest

from harness import ROOT, SHAPED, temporary_folder
from model_files import onnx_value
from onnx_builder import graph, model


class RecordedRefusals(unittest.TestCase):
    def replay(self, why):
        folder = temporary_folder(self)
        (folder / "m.onnx").write_bytes(model(graph([onnx_value("x", [2, 3])], ["y = Relu(x)"])))
        case = {"id": "made/0", "run": ["fits", "m.onnx", "x=f32[2,4]"], "verdict": "no", "why": why}
        (folder / "cases.jsonl").write_text(json.dumps(case))
        command = [sys.executable, ROOT / "tests/verdicts/run.py", "--binary", SHAPED, folder]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_the_rule_and_the_place_must_fit_the_cause(self):
        for why, code, words in [
            ("Got invalid dimensions for input: x", 0, "1 right"),
            ("Invalid rank for input: x", 1, "expected input-rank about x, got input-size"),
            ("Got invalid dimensions for input: mask", 1, "expected input-size about mask"),
            ("an error of a new kind", 1, "no row of causes.py matches"),
        ]:
            with self.subTest(why):
                done = self.replay(why)
                self.assertEqual(done.returncode, code, done.stdout + done.stderr)
                self.assertIn(words, done.stdout)
