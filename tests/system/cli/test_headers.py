"""Names that headers share do not collide."""

import os
import subprocess
import unittest

from harness import ROOT, SANITIZED


class Headers(unittest.TestCase):
    @unittest.skipIf(SANITIZED, "it does not run the command")
    def test_all_of_them_compile_together(self):
        headers = sorted(path for top in ("core", "api", "server", "include") for path in (ROOT / top).rglob("*.h"))
        source = "".join(f'#include "{path}"\n' for path in headers if not path.is_relative_to(ROOT / "api/python"))
        command = [
            os.environ.get("CC", "cc"),
            "-D_GNU_SOURCE",
            "-I.",
            "-Icore",
            "-Iinclude",
            "-Werror",
            "-fsyntax-only",
            "-xc",
            "-",
        ]
        done = subprocess.run(command, cwd=ROOT, input=source, capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
