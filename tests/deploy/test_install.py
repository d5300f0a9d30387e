"""Installed from a git URL, from the source archive and from the Debian package, it works outside the checkout."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SHAPED

PROGRAM = """
#include <shaped/array.h>
#include <shaped/shaped.h>
#include <stdio.h>
int main(void) { return puts(shaped_version()) < 0; }
"""


def run(*command, **options):
    return subprocess.check_output([*map(str, command)], text=True, **options)


class Install(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.version = run(SHAPED, "--version").split()[1]

    def make(self, source, *arguments):
        alone = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
        run("make", "-C", source, *arguments, env=alone)

    def assert_works(self, root, prefix):
        """`root` is where a tree that was installed for `prefix` now lies."""
        tree = Path(f"{root}{prefix}")
        answer = run(tree / "bin/shaped", "query", "unify", input='{"types":["f32[2,3]","f32[4,3]"]}', cwd="/")
        self.assertEqual(json.loads(answer)["type"]["shape"], [None, 3])
        for pattern in ("man/man1/shaped.1*", "bash-completion/completions/shaped", "zsh/*/_shaped"):
            self.assertTrue(list(tree.glob(f"share/{pattern}")), pattern)

        libraries = next(tree.rglob("shaped.pc")).parents[1]
        environment = os.environ | {"PKG_CONFIG_PATH": f"{libraries}/pkgconfig", "PKG_CONFIG_SYSROOT_DIR": str(root)}
        shared = run("pkg-config", "--cflags", "--libs", "shaped", env=environment)
        static = run("pkg-config", "--cflags", "--libs", "--static", "shaped", env=environment)
        for flags in (f"{shared} -Wl,-rpath,{libraries}", static.replace("-lshaped", "-l:libshaped.a")):
            run("cc", "-xc", "-", "-o", self.folder / "program", *flags.split(), input=PROGRAM)
            self.assertEqual(run(self.folder / "program").strip(), self.version)

    def install_and_remove(self, source):
        self.make(source, "install", "PREFIX=/opt/shaped", f"DESTDIR={self.folder}/root")
        shutil.rmtree(source)
        self.assert_works(self.folder / "root", "/opt/shaped")

    def test_from_a_git_url(self):
        run("git", "clone", "--quiet", ROOT.as_uri(), self.folder / "clone")
        self.install_and_remove(self.folder / "clone")

    def test_from_the_source_archive(self):
        self.make(ROOT, "dist")
        run("tar", "-xf", ROOT / f"build/shaped-{self.version}.tar.gz", "-C", self.folder)
        self.install_and_remove(self.folder / f"shaped-{self.version}")

    def test_from_the_debian_package(self):
        self.make(ROOT, "deb")
        package = next(ROOT.glob(f"build/shaped_{self.version}_*.deb"))
        self.assertIn("libmicrohttpd", run("dpkg-deb", "--field", package, "Depends"))
        run("dpkg-deb", "--extract", package, self.folder / "root")
        self.assert_works(self.folder / "root", "/usr")
