"""A .pt2 that torch.export.load refuses passes no command."""

import io
import json
import tarfile
import tempfile
import unittest
import zipfile
from pathlib import Path

from harness import CASES, ROOT, shaped

WHOLE = CASES / "models/convnet.pt2"


def members_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def zipped(members, folder="model/"):
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(folder + name, data)
    return result.getvalue()


def from_suite(suite, name):
    with tarfile.open(ROOT / f"tests/verdicts/{suite}.tar.xz") as archive:
        return members_of(io.BytesIO(archive.extractfile(f"./{name}.pt2").read()))


class Records(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path, self.members = Path(folder.name, "model.pt2"), members_of(WHOLE)

    def assert_refused(self, members, words, folder="model/"):
        self.path.write_bytes(zipped(members, folder))
        for command in ["model"], ["verify"], ["cost"], ["fits"], ["compat", WHOLE], ["compat", self.path]:
            result = shaped(*command, self.path)
            self.assertEqual(result.returncode, 2, (command, words))
            self.assertIn(words, " ".join(result.stderr.decode().split()))

    def test_each_record_that_pytorch_reads_must_be_there(self):
        unread = ("byteorder", ".data/serialization_id", "archive_format", "models/model.json")
        for name in self.members.keys() - unread:
            self.assert_refused(self.members | {name: None}, f'"{name}" is missing')

    def test_a_record_must_hold_its_tensor(self):
        whole = self.members["data/weights/weight_0"]
        for data in whole[:-4], whole + b"\0":
            self.assert_refused(self.members | {"data/weights/weight_0": data}, f"has {len(data)} bytes")

    def test_a_tensor_may_not_start_too_far_in(self):
        name = "data/weights/model_weights_config.json"
        config = json.loads(self.members[name])
        next(iter(config["config"].values()))["tensor_meta"]["storage_offset"] = {"as_int": 1}
        self.assert_refused(self.members | {name: json.dumps(config)}, "do not hold")

    def test_an_empty_record_and_a_long_one_load(self):
        for data in b"", self.members["data/weights/weight_0"] * 2:
            self.path.write_bytes(zipped(self.members | {"data/weights/weight_0": data}))
            self.assertEqual(shaped("verify", self.path).returncode, 0)

    def test_another_version_of_the_archive_is_refused(self):
        self.assert_refused(self.members | {"archive_version": b"1"}, "too new")

    def test_a_quantised_weight_must_be_a_whole_checkpoint(self):
        members = from_suite("programs", "torchao/int8-weights")
        name = next(name for name, data in members.items() if data.startswith(b"PK"))
        cut = zipped(members_of(io.BytesIO(members[name])) | {"data/0": b"\0"})
        self.assert_refused(members | {name: cut}, '"data/0" has 1 bytes')

    def test_the_flat_layout_needs_its_weights(self):
        program = self.members["models/model.json"]
        flat = {"serialized_exported_program.json": program, "serialized_constants.pt": b"", "version": b"8.2"}
        self.assert_refused(flat, '"serialized_state_dict.pt" is missing', "")


class Buffers(unittest.TestCase):
    def ask(self, command, *files):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{at}.pt2") for at in range(len(files))]
            for path, members in zip(paths, files):
                path.write_bytes(zipped(members))
            return json.loads(shaped(command, "--json", *paths).stdout)

    def test_one_that_the_program_changes_is_pointed_out(self):
        for name in "advancing-in-place", "advanced-decomposed":
            answer = self.ask("verify", from_suite("programs_named", f"decided/{name}"))
            self.assertEqual([found["rule"] for found in answer["assumed"]], ["first-call"], name)

    def test_another_graph_that_changes_one_may_allow_fewer_calls(self):
        old = from_suite("programs_named", "decided/advancing-in-place")
        self.assertTrue(self.ask("compat", old, old)["ok"])
        program = old["models/model.json"].replace(b"aten.add_.", b"aten.mul_.")
        answer = self.ask("compat", old, old | {"models/model.json": program})
        self.assertEqual((answer["ok"], [found["rule"] for found in answer["unchecked"]]), (None, ["first-call"]))

    def test_floats_are_part_of_the_graph_only_where_they_become_integers(self):
        near, far = (from_suite("programs_named", f"unfollowed/float-places-{name}") for name in ("near", "far"))
        self.assertIsNone(self.ask("compat", near, far)["ok"])
        table = next(name for name, data in near.items() if data == bytes(8 * 4 * 4))
        self.assertTrue(self.ask("compat", near, near | {table: b"\1" * len(near[table])})["ok"])


class Conventions(unittest.TestCase):
    def test_to_waive_an_added_argument_hides_no_change_of_container(self):
        def interface(call, *names):
            inputs = [{"name": name, "type": "f32[2]"} for name in names]
            return {"version": 2, "format": "pt2", "inputs": inputs, "outputs": [], "call": call}

        with tempfile.TemporaryDirectory() as folder:
            old, new = Path(folder, "old.json"), Path(folder, "new.json")
            old.write_text(json.dumps(interface("(list(_))", "x")))
            for call, code in ("(list(_), k=_)", 0), ("(tuple(_), k=_)", 1):
                new.write_text(json.dumps(interface(call, "x", "k")))
                self.assertEqual(shaped("compat", old, new, "--waive", "input-added").returncode, code, call)
