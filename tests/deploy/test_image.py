"""The real Containerfile, built and run by buildah with no engine and no registry.

debootstrap makes the base image, which needs root. $BASE_ROOT may name one that it has already made.
"""

import json
import os
import signal
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

from harness import ROOT, encoded, free_port, shaped, wait_for_port

REQUEST = {"types": ["f32[2,3]", "f32[4,3]"]}


@unittest.skipUnless(os.geteuid() == 0, "debootstrap needs root")
class Image(unittest.TestCase):
    @classmethod
    def buildah(cls, *arguments):
        return subprocess.check_output([*cls.command, *arguments], text=True, cwd=ROOT).strip()

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        os.environ["BUILDAH_ISOLATION"] = "chroot"
        cls.command = ["buildah", "--storage-driver=vfs", f"--root={folder.name}/root", f"--runroot={folder.name}/run"]
        base = os.environ.get("BASE_ROOT")
        if not base:
            base = f"{folder.name}/base"
            subprocess.check_output(["/usr/sbin/debootstrap", "--variant=minbase", "bookworm", base])
        empty = cls.buildah("from", "scratch")
        cls.buildah("copy", "--quiet", empty, base, "/")
        cls.buildah("commit", "--quiet", "--rm", empty, "localhost/base")
        cls.buildah(
            *("build", "--pull-never", "--format=docker", "--build-arg=BASE=localhost/base"),
            *("--file=deploy/Containerfile", "--tag=localhost/shaped", "."),
        )
        cls.config = json.loads(cls.buildah("inspect", "--type=image", "localhost/shaped"))["Docker"]["config"]
        cls.container = cls.buildah("from", "--pull-never", "localhost/shaped")

    def test_it_is_small_and_has_no_shell_and_no_root(self):
        files = [path for path in Path(self.buildah("mount", self.container)).rglob("*") if path.is_file()]
        size = sum(path.stat().st_size for path in files)
        print(f"{size / 1e6:.1f} MB", end=" ", flush=True)
        self.assertLess(size, 25e6)
        self.assertEqual([path.name for path in files if path.parent.name in ("bin", "sbin")], ["shaped"])
        self.assertEqual(self.config["User"], "65532:65532")

    def test_it_serves_and_passes_its_health_check(self):
        port = free_port()
        # The container shares this machine's network, so it is kept to loopback.
        inside = [*self.command, "run", "--env=SHAPED_HOST=127.0.0.1", f"--env=SHAPED_PORT={port}", self.container]
        health_check = [*inside, *self.config["Healthcheck"]["Test"][1:]]
        self.assertEqual(subprocess.run(health_check, capture_output=True, check=False).returncode, 1)
        with subprocess.Popen([*inside, *self.config["Entrypoint"], *self.config["Cmd"]]) as process:
            try:
                wait_for_port(port, process)
                subprocess.check_output(health_check)
                with urllib.request.urlopen(f"http://127.0.0.1:{port}/v1/unify", encoded(REQUEST)) as response:
                    self.assertEqual(response.read(), shaped("query", "unify", stdin=REQUEST).stdout)
            finally:
                os.kill(innermost(process.pid), signal.SIGTERM)
        self.assertEqual(process.returncode, 0)


def innermost(pid):
    """The end of a chain of processes that each started one: under buildah's helpers, the container's."""
    children = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    return innermost(int(children[0])) if children else pid
