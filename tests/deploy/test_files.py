"""Each deployment file, checked by its own validator. A test is skipped where its validator is not installed."""

import contextlib
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SHAPED, free_port, needs, shaped, wait_until

DEPLOY = ROOT / "deploy"


def run(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, check=False, **options)


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def api_server(folder):
    """A Kubernetes API server with no nodes, on loopback. Yields the kubectl command that reaches it."""
    store, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    key, tokens = folder / "key.pem", folder / "tokens.csv"
    key.write_bytes(subprocess.check_output(["openssl", "genrsa", "2048"]))
    tokens.write_text("test,test,test,system:masters\n")
    etcd = [f"--data-dir={folder}/etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    etcd += [f"--listen-peer-urls={peer}"]
    server = [f"--etcd-servers={store}", f"--cert-dir={folder}", f"--token-auth-file={tokens}"]
    server += ["--bind-address=127.0.0.1", f"--secure-port={port}", "--advertise-address=127.0.0.1"]
    server += ["--endpoint-reconciler-type=none", "--service-account-issuer=test"]
    server += [f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"]
    kubectl = ["kubectl", f"--kubeconfig={os.devnull}", f"--cache-dir={folder}/cache", "--token=test"]
    kubectl += [f"--server=https://127.0.0.1:{port}", f"--certificate-authority={folder}/apiserver.crt"]
    with running("etcd", *etcd), running("kube-apiserver", *server):
        wait_until(lambda: run(*kubectl, "get", "namespace", "default").returncode == 0, seconds=180)
        yield kubectl


class Files(unittest.TestCase):
    def accepted(self, *command, **options):
        """The output of a command that must pass with no warning."""
        result = run(*command, **options)
        self.assertEqual((result.returncode, result.stderr.decode()), (0, ""), result.stdout.decode())
        return result.stdout

    @needs("/usr/sbin/haproxy")
    def test_haproxy(self):
        files = DEPLOY / "haproxy"
        self.accepted("/usr/sbin/haproxy", "-c", "-f", files / "haproxy.cfg", "-f", files / "replicas.cfg")

    @needs("docker-compose")
    def test_compose(self):
        config = json.loads(self.accepted("docker-compose", "-f", DEPLOY / "compose.yaml", "config", "--format=json"))
        build = config["services"]["shaped"]["build"]
        self.assertTrue(Path(build["context"], build["dockerfile"]).is_file())

    @needs("kube-apiserver", "etcd", "kubectl", "openssl")
    def test_kubernetes_under_the_restricted_pod_standard(self):
        with tempfile.TemporaryDirectory() as folder, api_server(Path(folder)) as kubectl:
            self.accepted(*kubectl, "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
            created = self.accepted(*kubectl, "apply", "--validate=strict", "-f", DEPLOY / "kubernetes.yaml")
        self.assertEqual(created.count(b"created"), 4)

    @needs("systemd-analyze")
    def test_systemd(self):
        with tempfile.TemporaryDirectory() as folder:
            unit = Path(folder, "shaped.service")
            unit.write_text((DEPLOY / unit.name).read_text().replace("ExecStart=shaped", f"ExecStart={SHAPED}"))
            self.accepted("systemd-analyze", "verify", "--man=no", unit)
            self.accepted("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)

    @needs("mandoc")
    def test_manual_page(self):
        self.accepted("mandoc", "-Tlint", "-Werror", input=shaped("manual").stdout)

    @needs("zsh")
    def test_zsh_completion(self):
        script = shaped("completion", "zsh").stdout.decode()
        setting = "compadd() { print -l -- $@ }; words=(shaped query un); CURRENT=3"
        self.assertIn(b"\nunify\n", self.accepted("zsh", "-fc", f"{setting}\n{script}"))

    @needs("shellcheck")
    def test_scripts(self):
        self.accepted("shellcheck", *DEPLOY.glob("*.sh"))
