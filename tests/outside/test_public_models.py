"""Public ONNX files, with what ONNX Runtime did."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import ROOT, SHAPED

SUITE = Path(os.environ["SHAPED_DATA"]).parent / "verdicts/public.tar.xz"


class PublicModels(unittest.TestCase):
    @unittest.skipUnless(SUITE.exists(), f"{SUITE} is not there")
    def test_none_is_wrong(self):
        command = [sys.executable, ROOT / "tests/verdicts/run.py", SUITE, "--binary", SHAPED, "--least", "99"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout)
