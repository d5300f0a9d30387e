"""`shaped serve --root`: what a request may name, and that nothing else can be reached."""

import json
import os
import shutil
import socket
import threading
import unittest

import model_files
from harness import ROOT, Daemon, shaped, temporary_folder
from samples import line

EXAMPLES = ROOT / "docs/examples"


def weights(path, name="inside"):
    return model_files.write(path, model_files.safetensors({name: [2]}))


class Root(unittest.TestCase):
    def setUp(self):
        folder = temporary_folder(self)
        self.root, self.outside = folder / "root", folder / "outside"
        weights(self.root / "net/model.safetensors")
        weights(self.outside / "model.safetensors", "secret")
        self.daemon = Daemon("--root", self.root, "--threads", 1)
        self.addCleanup(self.daemon.stop)

    def model(self, path):
        return self.daemon.post("/v1/model", {"file": str(path)})

    def assert_refused(self, response, why="leads outside"):
        status, problem = response
        self.assertEqual(status, 400, problem)
        self.assertIn(why, problem["detail"])
        self.assertNotIn("secret", json.dumps(problem))

    def test_it_is_off_by_default(self):
        with Daemon(cwd=self.root) as daemon:
            for query, request in [("model", {"file": "net"}), ("check", {"file": "net"})]:
                self.assert_refused(daemon.post(f"/v1/{query}", request), "--root")

    def test_a_root_that_is_no_folder_stops_the_start(self):
        for path in (self.root / "nothing", self.root / "net/model.safetensors"):
            result = shaped("serve", "--port", 0, "--root", path)
            self.assertEqual(result.returncode, 2)
            self.assertIn(b"--root needs a folder", result.stderr)

    def test_every_way_that_stays_within_is_followed(self):
        (self.root / "latest").symlink_to("net")
        (self.root / "snapshots/a").mkdir(parents=True)
        (self.root / "snapshots/a/model.safetensors").symlink_to("../../latest/model.safetensors")
        (self.root / "deep").symlink_to("snapshots/a/")
        weights(self.root / "-")
        for path in ("net", "net/", "./net//.", "latest", "snapshots/a", "deep/../../net", "net/../latest/", "-"):
            self.assertEqual(self.model(path)[1]["weights"][0]["name"], "inside", path)

    def test_what_cannot_be_read_is_explained_as_by_the_command(self):
        (self.root / "loop").symlink_to("loop")
        (self.root / "dangling").symlink_to("nowhere")
        (self.root / "empty").touch()
        (self.root / "bare").mkdir()
        for path in (
            "loop",
            "dangling",
            "empty",
            "bare",
            "",
            "gone/..",
            "net/model.safetensors/",
            "x" * 300,
            "x/" * 3000,
        ):
            answer = self.daemon.request("POST", "/v1/model", {"file": path}).data
            self.assertEqual(answer, shaped("model", "--json", path, cwd=self.root).stdout, path[:20])

    def test_no_path_or_link_leads_out(self):
        links = {
            "up": "..",
            "relative": "../outside",
            "absolute": self.outside,
            "absolute-within": self.root / "net",
            "chain": "relative",
            "file": "../outside/model.safetensors",
            "out-and-in": "../root/net",
        }
        for name, target in links.items():
            (self.root / name).symlink_to(target)
        (self.root / "net/self").symlink_to("..")
        spelt = ["..", "../outside", "net/../../outside", "../root/net", self.outside, self.root / "net", "/"]
        for path in [*links, *spelt, "up/outside", "relative/model.safetensors", "net/self/../outside"]:
            with self.subTest(path):
                self.assert_refused(self.model(path))
                self.assert_refused(self.daemon.post("/v1/check", {"file": str(path)}))
                self.assert_refused(
                    self.daemon.post("/v1/compat", {"old": {"file": "net"}, "new": {"file": str(path)}})
                )
                self.assert_refused((400, self.daemon.post("/v1/batch", line("verify", {"file": str(path)}))[1]))

    def test_a_refusal_does_not_tell_what_is_outside(self):
        there, absent = (self.model(f"../outside/{name}.safetensors")[1]["detail"] for name in ("model", "other"))
        self.assertEqual(there.replace("model", "other"), absent)

    def test_no_file_leads_out(self):
        index = {"weight_map": {"secret": "shard.safetensors"}}
        (self.root / "shards").mkdir()
        (self.root / "shards/model.safetensors.index.json").write_text(json.dumps(index))
        (self.root / "shards/shard.safetensors").symlink_to("../../outside/model.safetensors")
        self.assert_refused(self.model("shards"))

        check = {"query": "model", "request": {"file": "../outside"}}
        (self.root / "checks.json").write_text(json.dumps({"checks": {"a": check}}))
        self.assert_refused(self.daemon.post("/v1/check", {"file": "checks.json"}))

    def test_a_model_that_is_out_of_reach_is_not_passed_over(self):
        ends = [model_files.onnx_value("x", ["n", 3])]
        model_files.write(self.root / "repository/net/1/model.onnx", model_files.onnx(ends, ends))
        self.assertEqual(self.daemon.post("/v1/check", {"file": "repository"})[0], 200)
        (self.root / "repository/linked").symlink_to("../../outside")
        self.assert_refused(self.daemon.post("/v1/check", {"file": "repository"}))

    def test_a_folder_that_keeps_turning_into_a_link_never_leads_out(self):
        weights(self.root / "real/model.safetensors")
        (self.root / "link").symlink_to("../outside")
        finished = threading.Event()

        def swap():
            while not finished.is_set():
                for name in ("real", "link"):
                    (self.root / name).rename(self.root / "moving")
                    (self.root / "moving").rename(self.root / name)

        swapper = threading.Thread(target=swap)
        swapper.start()
        self.addCleanup(swapper.join)
        self.addCleanup(finished.set)
        answers = self.daemon.request("POST", "/v1/batch", line("model", {"file": "moving/model.safetensors"}) * 3000)
        self.assertEqual(answers.data.count(b"\n"), 3000)
        self.assertNotIn(b"secret", answers.data)

    def test_pipes_sockets_and_devices_hold_no_worker(self):
        os.mkfifo(self.root / "pipe")
        (self.root / "to-pipe").symlink_to("pipe")
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self.root / "socket"))
        names = ["pipe", "to-pipe", "socket"]
        try:
            os.mknod(self.root / "zeros", 0o020600, os.makedev(1, 5))
            names.append("zeros")
        except PermissionError:
            pass
        for name in names:
            for query in ("model", "check"):
                self.assert_refused(self.daemon.post(f"/v1/{query}", {"file": name}), "only regular files")
        self.assert_refused(self.model("pipe/model.onnx"), "Not a directory")
        (self.root / "piped").mkdir()
        os.mkfifo(self.root / "piped/model.safetensors")
        self.assert_refused(self.model("piped"), "only regular files")

    def test_an_answer_about_a_file_is_never_remembered(self):
        weights(self.root / "other/model.safetensors")
        bodies = [
            '{"old":{"file":"net"},"new":{"file":"other"}}',
            '{"old":{"\\u0066ile":"net"},"new":{"\\u0066ile":"other"}}',
        ]
        for name, verdict in [("inside", True), ("renamed", False), ("inside", True)]:
            weights(self.root / "other/model.safetensors", name)
            for body in bodies * 3:
                self.assertIs(self.daemon.post("/v1/compat", body)[1]["ok"], verdict)
        self.assertEqual(self.daemon.metrics()['shaped_memo_hits_total{query="compat"}'], 0)
        for _ in range(3):
            self.daemon.post("/v1/compat", {"old": "def f() -> int", "new": "def f() -> int"})
        self.assertEqual(self.daemon.metrics()['shaped_memo_hits_total{query="compat"}'], 1)

    def test_checks_are_those_of_the_command(self):
        shutil.copytree(EXAMPLES, self.root / "examples")
        (self.root / "broken.json").write_text('{"checks":\n[}')
        (self.root / "wrong.json").write_text('{"checks":[{"name":"a","query":"typ"}]}')
        model = "examples/model_repository/classifier"
        for path in (
            "examples/shapes.json",
            "examples/model_repository/",
            model,
            f"{model}/config.pbtxt",
            "broken.json",
            "wrong.json",
            "gone",
        ):
            answer = self.daemon.request("POST", "/v1/check", {"file": path}).data
            self.assertEqual(answer, shaped("check", "--json", path, cwd=self.root).stdout, path)
        self.assert_refused(self.daemon.post("/v1/check", {"file": f"{model}/1/.."}), "after its folder")

    def test_a_saved_interface_is_that_of_the_command_and_stands_alone(self):
        request = {"file": "net", "saved": True}
        saved = self.daemon.request("POST", "/v1/model", request).data
        self.assertEqual(saved, self.daemon.request("POST", "/v1/model?saved=true", {"file": "net"}).data)
        self.assert_refused(self.daemon.post("/v1/model?saved=true", request), "give it once")
        self.assertEqual(saved, shaped("model", "--json", self.root / "net").stdout)
        self.assertEqual(self.daemon.post("/v1/model", saved)[1]["weights"][0]["name"], "inside")
        self.assertIn("ask for it alone", self.daemon.post("/v1/batch", line("model", request))[1]["detail"])

    def test_no_descriptor_is_left_open(self):
        (self.root / "net/out").symlink_to("../..")
        os.mkfifo(self.root / "net/pipe")
        lines = "".join(line("model", {"file": f"net/{name}"}) for name in ("", "out/x", "pipe", "gone", "../net"))
        self.daemon.request("POST", "/v1/batch", lines * 100)
        self.assertLess(len(os.listdir(f"/proc/{self.daemon.process.pid}/fd")), 40)
