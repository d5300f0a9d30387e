"""The GitHub action's script, with the variables that a runner gives it."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SHAPED


class Action(unittest.TestCase):
    def run_action(self, command):
        """The exit code, the log, the outputs and the summary."""
        with tempfile.TemporaryDirectory() as folder:
            files = {name: Path(folder, name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
            done = subprocess.run(
                [ROOT / "deploy/action.sh"],
                cwd=ROOT / "docs/examples",
                env=os.environ | files | {"INPUT_COMMAND": command, "INPUT_BINARY": SHAPED, "RUNNER_TEMP": folder},
                capture_output=True,
                text=True,
                check=False,
            )
            outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
            summary = files["GITHUB_STEP_SUMMARY"].read_text()
            self.assertEqual(Path(outputs["report"]).read_text(), summary)
            return done.returncode, done.stdout, outputs["verdict"], summary

    def test_only_a_yes_passes(self):
        for command, code, verdict, words in [
            ("fits exports/net.onnx\n  'image=f32[2, 3, 4, 4]'", 0, "yes", "1 ok, 0 failed"),
            ("verify exports/*.onnx", 1, "no", "2 ok, 1 failed"),
            ("verify folders/own", 3, "cannot-tell", "1 cannot tell"),
            ("verify exports/*.pt2", 2, "problem", "cannot read exports/*.pt2"),
            ("verify '$(echo exports/net.onnx)'", 2, "problem", "cannot read $(echo"),
        ]:
            with self.subTest(command):
                found_code, log, found_verdict, summary = self.run_action(command)
                self.assertEqual((found_code, found_verdict), (code, verdict))
                self.assertIn(words, log)
                self.assertIn(words, summary)
                self.assertEqual("::error " in log, code != 0)

    def test_no_command_is_no_pass(self):
        self.assertEqual(self.run_action("")[::2], (2, "problem"))
