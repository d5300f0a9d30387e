"""libshaped as it is shipped: what it exports and imports, and the manual's example against each form of it."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SANITIZED, SHAPED

STATIC, SHARED = SHAPED.parent / "libshaped.a", SHAPED.parent / "libshaped.so"
DEPENDENCIES = ["-ljansson", "-lzip", "-lprotobuf-nanopb", "-lyajl", "-lm"]
PROCESS_WIDE = {"json_set_alloc_funcs", "json_object_seed", "setlocale", "signal", "sigaction", "setenv", "mallopt"}
PROCESS_WIDE |= {"atexit", "srand", "exit", "printf", "puts", "fopen", "pthread_create"}


def run(*command):
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def symbols(*options):
    lines = run("nm", "--format=posix", *options).splitlines()
    return {line.split()[0].partition("@")[0] for line in lines if line and not line.endswith(":")}


@unittest.skipIf(SANITIZED, "sanitizers bring symbols and a runtime of their own")
class Library(unittest.TestCase):
    def test_both_export_exactly_what_the_headers_declare(self):
        headers = "".join(path.read_text() for path in (ROOT / "include/shaped").glob("*.h"))
        declared = set(re.findall(r"^SHAPED_API [^(]*\b(shaped_\w+)\(", headers, re.MULTILINE))
        self.assertIn("shaped_subtype", declared)
        self.assertEqual(symbols("--extern-only", "--defined-only", STATIC), declared)
        self.assertEqual(symbols("--dynamic", "--defined-only", SHARED), declared)

    def test_nothing_process_wide_is_set(self):
        imported = symbols("--undefined-only", STATIC)
        self.assertIn("malloc", imported)
        self.assertEqual(imported & PROCESS_WIDE, set())
        self.assertNotIn(".init_array", run("size", "-A", STATIC), "code runs when the library is loaded")

    def test_the_shared_library_has_a_soname(self):
        self.assertRegex(run("readelf", "--dynamic", SHARED), r"SONAME.*\[libshaped\.so\.\d+\]")

    def test_the_manuals_examples(self):
        page = (ROOT / "docs/reference/library.md").read_text()
        types, models = re.findall(r"```c\n(.*?)```\s*```text\n(.*?)```", page, re.DOTALL)
        self.check_example(*types)
        self.check_example(*models)

    def check_example(self, source, output):
        static, shared = [STATIC, *DEPENDENCIES], [f"-L{SHARED.parent}", f"-Wl,-rpath,{SHARED.parent}", "-lshaped"]
        for compiler, standard, name, libraries in (
            ("cc", "c99", "example.c", static),
            ("cc", "c11", "example.c", shared),
            ("c++", "c++11", "example.cpp", shared),
        ):
            with self.subTest(standard), tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, name)).write_text(source)
                flags = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{ROOT / 'include'}"]
                run(compiler, *flags, path, *libraries, "-o", path.with_suffix(""))
                self.assertEqual(run(path.with_suffix("")), output)
