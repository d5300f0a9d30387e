"""`verify` on the ONNX project's test models, and on the cases recorded from them."""

import os
import subprocess
import sys
import tarfile
import unittest
from pathlib import Path

from harness import ROOT, SHAPED, ask_all
from onnx_builder import request

DATA = Path(os.environ["SHAPED_DATA"])


class OnnxVerify(unittest.TestCase):
    def test_recorded_cases(self):
        command = [
            sys.executable,
            ROOT / "tests/conformance/run.py",
            "--binary",
            SHAPED,
            DATA / "cases/onnx_nodes.jsonl",
        ]
        replay = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(replay.returncode, 0, replay.stdout)

    def test_no_model_gets_a_no(self):
        with tarfile.open(DATA / "files/onnx-tests.tar.xz") as archive:
            models = {item.name: archive.extractfile(item).read() for item in archive if item.name.endswith(".onnx")}
        answers = dict(
            zip(models, ask_all(("verify", request(data, runtime="onnx")) for data in models.values()), strict=True)
        )
        self.assertEqual({name: answer for name, answer in answers.items() if answer.get("ok", False) is False}, {})
        self.assertGreater(sum(answer["ok"] is True for answer in answers.values()), 0.98 * len(models))
