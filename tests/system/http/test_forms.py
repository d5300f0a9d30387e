"""Files in a multipart form: whole, or as the ranges that the daemon asks for."""

import json
import math
import os
import random
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import model_files
from forms import BOUNDARY, FORM, NEEDS_RANGES, Dropped, form, part_head, send_form, tree
from harness import CASES, ROOT, SANITIZED, Daemon, needs, request_head, shaped, temporary_folder, wait_until

MIB = 1 << 20
FORM_HEADER = f"Content-Type: {FORM['Content-Type']}\r\n"


def flat(parts):
    return b"".join(map(bytes, parts))


def passing_through(*shape):
    return flat(model_files.onnx(*[[model_files.onnx_value("x.0", shape)]] * 2))


def write_shards(folder, count, tensors, shape):
    names = {}
    for number in range(1, count + 1):
        shapes = {f"layers.{number}.experts.{index}.weight": shape for index in range(tensors)}
        shard = model_files.write(
            folder / f"model-{number:05}-of-{count:05}.safetensors", model_files.safetensors(shapes)
        )
        names |= dict.fromkeys(shapes, shard.name)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": names}))


class WithFolder(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = Daemon()
        cls.addClassCleanup(cls.daemon.stop)

    def setUp(self):
        self.folder = temporary_folder(self)

    def command(self, name, *arguments):
        return shaped(name, "--json", *arguments, cwd=self.folder).stdout

    def file(self, name, path, contents=None):
        """A part, whose file the command sees too."""
        if contents is not None:
            model_files.write(self.folder / path, [contents])
        return name, path, b"" if path.endswith("/") else (self.folder / path).read_bytes()

    def assert_problem(self, response, words):
        self.assertEqual(response.status, 400, response.data)
        self.assertIn(words, json.loads(response.data)["detail"])


class WholeFiles(WithFolder):
    def assert_as_command(self, query, parts, *arguments):
        self.assertEqual(send_form(self.daemon, query, parts).data, self.command(query.partition("?")[0], *arguments))

    def test_parts_fill_the_fields_of_their_names(self):
        wide, narrow = (
            self.file("old", "a.onnx", passing_through("n", 3)),
            self.file("new", "b.onnx", passing_through(2, 3)),
        )
        model = ("model", *wide[1:])
        array = self.file("inputs.x.0", "x.npy", (CASES / "models/vector.npy").read_bytes())
        operators = self.file("operators", "ops.txt", b"def my::op(x: f32[n]) -> f32[n]\r\n")
        for query, parts, arguments in [
            ("compat", [wide, narrow], "a.onnx b.onnx"),
            ("compat", [wide, narrow, ("direction", "forward")], "a.onnx b.onnx --direction forward"),
            ("compat?direction=forward", [wide, narrow], "a.onnx b.onnx --direction forward"),
            ("compat", [wide, narrow, ("waive", "a"), ("waive", "b")], "a.onnx b.onnx --waive a --waive b"),
            ("compat", [wide, self.file("new", "cut.onnx", narrow[2][:-9])], "a.onnx cut.onnx"),
            ("compat", [wide, ("new.file", "b.onnx"), ("files", *narrow[1:])], "a.onnx b.onnx"),
            ("fits", [model, ("inputs.x.0", "f32[5,3]")], "a.onnx x.0=f32[5,3]"),
            ("fits", [model, ("inputs.x.0", "7")], "a.onnx x.0=7"),
            ("fits", [model, array], "a.onnx x.0=x.npy"),
            ("fits", [("request", "r.json", {"inputs": {"x.0": "f32[5,4]"}}), model], "a.onnx x.0=f32[5,4]"),
            ("verify", [model, ("dim", "n=4"), operators], "a.onnx --dim n=4 --operators ops.txt"),
            ("cost?dim=n:4", [("file", *wide[1:]), ("budget", "1MiB")], "a.onnx --dim n=4 --budget 1MiB"),
            ("model?saved=true", [model], "a.onnx"),
        ]:
            with self.subTest(query, arguments=arguments):
                self.assert_as_command(query, parts, *arguments.split())
        self.assertEqual(send_form(self.daemon, "compat?fail", [wide, narrow]).status, 422)

    def test_several_parts_make_a_folder(self):
        write_shards(self.folder / "models/llama", 3, 2, [4])
        parts = [self.file("file", path) for path in tree(self.folder, "models/llama")[1:]]
        for sent in (parts, [(name, os.path.basename(path), data) for name, path, data in parts]):
            self.assert_as_command("model?saved=true", sent, "models/llama")
        (self.folder / parts.pop(1)[1]).unlink()
        self.assert_as_command("model", parts, "models/llama")

    def test_two_fields_never_see_each_others_files(self):
        write_shards(self.folder / "old", 2, 2, [4])
        write_shards(self.folder / "new", 2, 2, [5])
        for missing in (None, "new/model-00002-of-00002.safetensors"):
            if missing:
                (self.folder / missing).unlink()
            parts = [(path.parent.name, path.name, path.read_bytes()) for path in sorted(self.folder.glob("*/*"))]
            self.assert_as_command("compat", parts, "old", "new")
        parts = [("old", "model.onnx", passing_through("n")), ("new", "model.onnx", passing_through(2))]
        self.assertIs(json.loads(send_form(self.daemon, "compat", parts).data)["ok"], False)

    def test_a_repository_and_a_check_file(self):
        shutil.copytree(ROOT / "docs/examples", self.folder / "e")
        (self.folder / "e/model_repository/classifier/2").mkdir()
        parts = [self.file("file", path) for path in tree(self.folder, "e/model_repository")]
        self.assert_as_command("check", parts, "e/model_repository")
        named = [self.file("files", f"e/{name}.json") for name in ("export", "baseline", "compiled", "checkpoint")]
        self.assert_as_command("check", [self.file("file", "e/shapes.json"), *named], "e/shapes.json")

    def test_a_form_sees_only_its_own_files(self):
        model_files.write(self.folder / "m.onnx", [passing_through(2)])
        with Daemon("--root", self.folder, cwd=self.folder) as daemon:
            for path in ("m.onnx", "../m.onnx", str(self.folder / "m.onnx")):
                self.assert_problem(send_form(daemon, "model", [("file", path)]), "No such file")

    def test_forms_as_other_clients_write_them(self):
        data = passing_through(2)[:-3]
        for content_type, start, disposition, name in [
            ('Multipart/Form-Data; charset=utf-8; Boundary="a b:c"', "--a b:c", "name=file; filename=m.onnx", "m.onnx"),
            (
                "multipart/form-data;boundary=b",
                "before\r\n--b \t",
                'filename="a;name=%22b%22";name="file"',
                'a;name="b"',
            ),
            ("multipart/form-data; boundary=b", "--b", 'name="file"; filename="é \\"1\\" 5%"', 'é "1" 5%'),
        ]:
            head = (
                f"{start}\r\nContent-Transfer-Encoding: binary\r\ncontent-disposition: form-data; {disposition}\r\n\r\n"
            )
            body = head.encode() + data + f"\r\n{start.splitlines()[-1].strip()}--\r\nafter".encode()
            self.file("file", name, data)
            response = self.daemon.request("POST", "/v1/model", body, {"Content-Type": content_type})
            self.assertEqual(response.data, self.command("model", name))

    def test_a_wrong_form_is_explained(self):
        file = ("file", "m.onnx", passing_through(2))
        whole = form([file])
        for body, words in [
            (b"", "cut off"),
            (whole[:-20], "cut off"),
            (whole[:60], "cut off"),
            (whole[: -len("--\r\n")], "cut off"),
            (whole.replace(b'name="file"; ', b""), "no name"),
            (whole.replace(b'onnx"', b"onnx"), "never closed"),
            (whole.replace(b"m.onnx", b"\xff"), "not UTF-8"),
            (whole.replace(b"\r\n\r\n", b"\r\nContent-Transfer-Encoding: base64\r\n\r\n"), "as they are"),
            (form([("file", "m.onnx", f"\r\n--{BOUNDARY}x\r\n\r\n")]), "holds the boundary"),
            (form([("file", b"\xff")]), "filename"),
            (form([("file", "../m.onnx", b"")]), "relative path"),
            (form([("file", "/m.onnx", b"")]), "relative path"),
            (form([file, file]), "two files"),
            (form([file, ("files", "m.onnx/x", b"")]), "both as a file and as a folder"),
            (form([file, ("file", "other.onnx")]), "twice"),
            (form([file, ("request", {}), ("request", {})]), "twice"),
            (form([file, ("request", [])]), "JSON object"),
            (form([file, ("operator", "x")]), 'did you mean "operators"'),
            (form([]), "missing"),
        ]:
            with self.subTest(words):
                self.assert_problem(self.daemon.request("POST", "/v1/model", body, FORM), words)
        self.assert_problem(
            self.daemon.request("POST", "/v1/model", whole, {"Content-Type": "multipart/form-data"}), "boundary"
        )


class LargeForms(WithFolder):
    def large(self, mebibytes):
        """The blocks of a form with one large file, and then a field."""
        *header, hole = model_files.safetensors({"w": [mebibytes * MIB // 4]})
        model_files.write(self.folder / "m.safetensors", [*header, hole])
        near_misses = f"\r\n--{BOUNDARY[:-1]}".encode().ljust(4096, b"\r") * 256
        contents = [*header, *[near_misses] * mebibytes]
        return [part_head("file", "m.safetensors"), *contents, b"\r\n" + form([("saved", "true")])]

    def send(self, daemon, blocks, chunked=False):
        length = {} if chunked else {"Content-Length": sum(map(len, blocks))}
        connection = daemon.connect()
        self.addCleanup(connection.close)
        connection.request("POST", "/v1/model", iter(blocks), FORM | length)
        response = connection.getresponse()
        response.data = response.read()
        return response

    def test_a_file_past_every_limit_on_memory_is_not_held_in_it(self):
        spool = self.folder / "spool"
        spool.mkdir()
        with Daemon("--max-memory", "20M", "--max-upload", "1M", "--spool", spool) as daemon:
            for mebibytes, chunked in [(100, False), (30, True)]:
                response = self.send(daemon, self.large(mebibytes), chunked)
                self.assertEqual(response.data, self.command("model", "m.safetensors"))
            status = Path(f"/proc/{daemon.process.pid}/status").read_text()
            self.assertTrue(SANITIZED or int(status.split("VmHWM:")[1].split()[0]) < 48 << 10, status)
            self.assertEqual((daemon.metrics()["shaped_spooled_bytes"], os.listdir(spool)), (0, []))

    def test_a_boundary_is_found_across_two_reads_of_the_disk(self):
        # Each read is 256 KiB, and each part moves the next boundary one byte further over that edge.
        parts = [("files", f"{number:03}", bytes((256 << 10) - 200 + number)) for number in range(220)]
        checks = {name: {"query": "model", "request": {"file": name}} for _, name, _ in parts}
        answer = json.loads(send_form(self.daemon, "check", [*parts, ("request", {"checks": checks})]).data)
        self.assertEqual(["no known format" in result["reason"] for result in answer["results"]], [True] * len(parts))

    def test_the_disk_is_bounded_and_given_back(self):
        with Daemon("--max-spool", "40M") as daemon:
            for chunked in (False, True):
                response = self.send(daemon, self.large(41), chunked)
                self.assertEqual((response.status, json.loads(response.data)["limit"]), (413, "max_spool"))
            wait_until(lambda: daemon.metrics()["shaped_spooled_bytes"] == 0)
            with daemon.socket() as holder:
                holder.sendall(request_head("/v1/model", 40 * MIB, FORM_HEADER) + bytes(30 * MIB))
                wait_until(lambda: daemon.metrics()["shaped_spooled_bytes"] > 29 * MIB)
                for chunked in (False, True):
                    response = self.send(daemon, self.large(20), chunked)
                    self.assertEqual((response.status, json.loads(response.data)["limit"]), (503, "max_spool"))
            wait_until(lambda: daemon.metrics()["shaped_spooled_bytes"] == 0, seconds=10)
            self.assertEqual(self.send(daemon, self.large(20)).status, 200)

    def test_without_a_disk_small_forms_still_work(self):
        nowhere = os.environ | {"TMPDIR": str(self.folder / "nowhere")}
        for options, status, words in [([], 503, "--spool"), (["--max-spool", 0], 413, "max_spool")]:
            with Daemon(*options, env=nowhere) as daemon:
                self.assertEqual(self.send(daemon, self.large(15)).status, 200)
                response = self.send(daemon, self.large(17))
                self.assertEqual(response.status, status)
                self.assertIn(words, json.loads(response.data)["detail"])


class Ranges(WithFolder):
    def test_shards_of_any_size_take_three_round_trips_and_no_weights(self):
        write_shards(self.folder / "llama", 40, 100, [8192, 8192])
        (self.folder / "llama/notes.txt").write_text("nobody asks for this")
        dropped = Dropped(self.folder)
        response = dropped.ask(self.daemon, "model", {"file": "llama", "saved": True})
        self.assertEqual(response.data, self.command("model", "llama"))
        self.assertEqual(dropped.rounds, 3)
        weights = 40 * 100 * 4 * 8192**2
        self.assertEqual(len(dropped.bytes()), sum(dropped.sizes.values()) - weights - dropped.sizes["llama/notes.txt"])

    def test_both_sides_of_a_comparison_are_asked_for_together(self):
        for side, size in [("a", 4096), ("b", 4097)]:
            for number in range(1, 9):
                shard = model_files.checkpoint({f"w{number}.{index}": [size, 4096] for index in range(200)})
                model_files.write(self.folder / f"{side}/pytorch_model-{number}-of-8.bin", shard)
            names = {f"w{number}.0": f"pytorch_model-{number}-of-8.bin" for number in range(1, 9)}
            (self.folder / side / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": names}))
        dropped = Dropped(self.folder)
        response = dropped.ask(self.daemon, "compat", {"old": {"file": "a"}, "new": {"file": "b"}})
        self.assertEqual(response.data, self.command("compat", "a", "b"))
        self.assertLessEqual(dropped.rounds, 6)
        self.assertLess(len(dropped.bytes()), 2 * MIB)

    def test_layers_that_repeat_are_read_ahead(self):
        shapes = [[1024, 1024]] * 4 + [[1024, 4096], [4096], [4096, 1024], [1024]]
        weights = [
            model_files.onnx_tensor(f"layers.{index // 8}.w{index}", shape) for index, shape in enumerate(shapes * 48)
        ]
        model_files.write(self.folder / "m.onnx", model_files.onnx(weights=weights))
        dropped = Dropped(self.folder)
        response = dropped.ask(self.daemon, "model", {"file": "m.onnx", "saved": True})
        self.assertEqual(response.data, self.command("model", "m.onnx"))
        self.assertLess(dropped.rounds, 20)
        self.assertLess(len(dropped.bytes()), 48 * 4 * sum(map(math.prod, shapes)) / 1000)

    def test_a_missing_range_is_never_a_verdict(self):
        """A repository and a check file both go on after a file that they cannot read."""
        shutil.copytree(ROOT / "docs/examples/model_repository", self.folder / "repository")
        shutil.copy(CASES / "models/convnet.pt2", self.folder)
        checks = {"checks": {"a": {"query": "verify", "request": {"file": "convnet.pt2"}}}}
        (self.folder / "checks.json").write_text(json.dumps(checks))
        chance, statuses = random.Random(1), set()
        for subject in ("repository", "checks.json"):
            expected = self.command("check", subject)
            for _ in range(40):
                dropped = Dropped(self.folder)
                holed = chance.choice([path for path, size in dropped.sizes.items() if size])
                for path, size in dropped.sizes.items():
                    gap = chance.randrange(size) if path == holed else size
                    for start, end in [(min(gap + 1, size), size), (0, gap), (gap // 3, gap // 2)] * bool(size):
                        dropped.add(path, start, end)
                response = dropped.send(self.daemon, "check?fail", {"file": subject})
                statuses.add(response.status)
                if response.status == NEEDS_RANGES:
                    [[start, end]] = json.loads(response.data)["ranges"][holed]
                    self.assertEqual(end, start + 1)
                else:
                    self.assertEqual(response.data, expected)
        self.assertLessEqual({200, NEEDS_RANGES}, statuses)

    def test_each_round_may_go_to_another_daemon(self):
        shutil.copy(CASES / "models/convnet.pt2", self.folder)
        dropped, request = Dropped(self.folder), {"file": "convnet.pt2"}
        first = dropped.send(self.daemon, "verify", request).data
        final = dropped.ask(self.daemon, "verify", request).data
        with Daemon() as other:
            self.assertEqual(dropped.send(other, "verify", request).data, final)
            self.assertEqual(other.metrics().get('shaped_requests_total{query="verify",outcome="needs_ranges"}', 0), 0)
        self.assertEqual(Dropped(self.folder).send(self.daemon, "verify", request).data, first)
        self.assertGreater(self.daemon.metrics()['shaped_requests_total{query="verify",outcome="needs_ranges"}'], 2)

    @needs("node")
    def test_the_client_in_the_docs(self):
        [client] = re.findall(r"^```js\n(.*?)^```", (ROOT / "docs/reference/api.md").read_text(), re.M | re.S)
        write_shards(self.folder / "llama", 3, 100, [64])
        script = f"""
            import {{ readFileSync }} from "node:fs";
            {client.replace("`v1/", f"`{self.daemon.url}/v1/")}
            const files = new Map(process.argv.slice(1).map((path) => [path, new Blob([readFileSync(path)])]));
            process.stdout.write(await (await ask("model", {{ file: "llama", saved: true }}, files)).text());
        """
        command = ["node", "--input-type=module", "-e", script, *tree(self.folder, "llama")[1:]]
        self.assertEqual(subprocess.check_output(command, cwd=self.folder, timeout=120), self.command("model", "llama"))

    def test_a_wrong_listing_is_explained(self):
        for listing, data, words in [
            ([], b"", "the listing: expected an object"),
            ({"m": {}}, b"", 'at /m/size: "size" is missing'),
            ({"m": {"size": -1}}, b"", "from 0 to 2^53"),
            ({"m": {"size": 4, "range": []}}, b"", 'did you mean "ranges"'),
            ({"m": {"size": 4, "ranges": [[0]]}}, b"", "at /m/ranges/0: expected [START, END]"),
            ({"m": {"size": 4, "ranges": [[0, 5]]}}, bytes(5), "END <= 4"),
            ({"m": {"size": 4, "ranges": [[3, 2]]}}, b"", "START <= END"),
            ({"m": {"size": 4, "ranges": [[0, 4]]}}, bytes(3), "ends before this range"),
            ({"m": {"size": 4, "ranges": [[0, 2]]}}, bytes(3), "1 longer"),
            ({"../m": {"size": 4}}, b"", "relative path"),
            ({"m/": {"size": 4}}, b"", "is a folder"),
            ({"m": {"size": 4}, "./m": {"size": 4}}, b"", "two files"),
        ]:
            with self.subTest(words):
                parts = [("file", "m"), ("listing", listing), ("bytes", data)]
                self.assert_problem(send_form(self.daemon, "model", parts), words)
        self.assert_problem(send_form(self.daemon, "model", [("bytes", b"x")]), '"listing"')
