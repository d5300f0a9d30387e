"""`check`: expectations, waivers, named files and the formats of its report."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

import model_files
from harness import CASES, ROOT, SHAPED, Daemon, ask, shaped, temporary_folder

UNIFY = {"query": "unify", "request": {"types": ["f32[2,3]", "f32[4,3]"]}}
GROWN = {
    "query": "compat",
    "request": {
        "old": {"weights": {"embed": "f32[100,8]", "head": "f32[100,8]", "norm": "f32[8]"}},
        "new": {"weights": {"embed": "f32[128,8]", "head": "f32[128,8]", "norm": "f32[8]"}},
    },
}
UNTOLD = {"query": "compat", "request": {"old": {}, "new": {}}}


def result_of(check, **more):
    return ask("check", {"checks": {"it": check | more}})["results"][0]


class Expectations(unittest.TestCase):
    def test_yes_is_expected_unless_something_else_is(self):
        self.assertEqual([result_of(check)["ok"] for check in (UNIFY, GROWN, UNTOLD)], [True, False, None])
        self.assertTrue(result_of(GROWN, expect={"ok": False})["ok"])
        self.assertTrue(result_of(UNTOLD, expect={"ok": None})["ok"])
        self.assertIsNone(result_of(UNTOLD, expect={"ok": False})["ok"])
        self.assertEqual(result_of(UNIFY, expect={"ok": False})["reason"], "expected no, but the answer is yes")

    def test_types_and_dimensions_compare_in_any_spelling(self):
        self.assertTrue(result_of(UNIFY, expect={"type": "Float(*, 3)"})["ok"])
        self.assertEqual(
            result_of(UNIFY, expect={"type": "f32[2,3]"})["reason"], "/type: expected f32[2,3], found f32[?,3]"
        )
        tensor = {"query": "tensor", "request": {"type": "f32[n:2..8,3]", "memory_format": "contiguous_format"}}
        self.assertTrue(result_of(tensor, expect={"type": "f32[n,3]", "numel": "n*3", "rank": 2})["ok"])
        self.assertFalse(result_of(tensor, expect={"numel": "n*4"})["ok"])

    def test_a_member_that_the_answer_lacks_fails(self):
        self.assertEqual(result_of(UNIFY, expect={"typo": 1})["reason"], "/typo: expected 1, found nothing")

    def test_no_checks_is_not_a_pass(self):
        self.assertIsNone(ask("check", {"checks": []})["ok"])

    def test_a_wrong_check_is_a_problem_that_points_at_it(self):
        for check, pointer in [
            ({"query": "unify", "request": {"types": ["f32[2]", "Tnesor"]}}, "/checks/0/request/types/1"),
            ({"query": "unfiy", "request": {}}, "/checks/0/query"),
            ({"query": "check", "request": {"checks": []}}, "/checks/0/query"),
            ({"query": "array", "request": {}}, "/checks/0/query"),
            (UNIFY | {"expcet": {}}, "/checks/0/expcet"),
            (UNIFY | {"waive": []}, "/checks/0/waive"),
        ]:
            problem = ask("check", {"checks": [{"name": "it", **check}]})
            self.assertEqual((problem["status"], problem["pointer"]), (400, pointer))
        self.assertIn("upgrade", ask("check", {"version": 2, "checks": []})["detail"])


class Waivers(unittest.TestCase):
    def waive(self, *paths, rule="weight-resized"):
        return result_of(GROWN, waive=[{"rule": rule, "path": path, "why": "new tokens"} for path in paths])

    def test_a_break_is_waived_when_all_its_tensors_are(self):
        self.assertTrue(self.waive("/weights/embed", "/weights/head")["ok"])
        self.assertTrue(self.waive("/weights/*")["ok"])
        partly = self.waive("/weights/embed")
        self.assertEqual((partly["ok"], partly["answer"]["breaks"][0]["paths"]), (False, ["/weights/head"]))

    def test_a_waiver_that_matches_nothing_is_reported(self):
        wrong = self.waive("/weights/*", rule="weight-missing")
        self.assertEqual((wrong["ok"], len(wrong["answer"]["unused_waivers"])), (False, 1))
        spare = self.waive("/weights/*", "/weights/norm")
        self.assertEqual([waiver["path"] for waiver in spare["answer"]["unused_waivers"]], ["/weights/norm"])

    def test_what_cannot_be_told_may_be_waived_too(self):
        self.assertIs(result_of(UNTOLD, waive=[{"rule": "nothing-compared", "path": "*"}])["ok"], True)


class FilesAndOutputs(unittest.TestCase):
    HOSTILE = 'a <b> & "c"\n::error::50%, \x1b[31m\uffff'

    def setUp(self):
        self.path = temporary_folder(self) / "checks.json"

    def run_checks(self, checks, *options):
        self.path.write_text(json.dumps({"checks": checks}, indent=1))
        return shaped("check", self.path, *options)

    def test_files_are_found_beside_the_check_file(self):
        shutil.copy(CASES / "models/convnet.pt", self.path.parent)
        file = {"file": "convnet.pt"}
        checks = {
            "same": {"query": "compat", "request": {"old": file, "new": file}},
            "format": {"query": "model", "request": file, "expect": {"format": "torch"}},
        }
        self.assertEqual(self.run_checks(checks).stdout, b"ok      same\nok      format\n2 ok, 0 failed\n")

    def test_a_model_check_may_name_shards(self):
        folder = self.path.parent / "shards"
        folder.mkdir()
        for name in "ab":
            model_files.write(folder / f"{name}.safetensors", model_files.safetensors({name: [2, 3]}))
        index = {"weight_map": {name: f"{name}.safetensors" for name in "ab"}}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
        check = {"query": "model", "request": {"file": "shards"}, "expect": {"parameters": 12}}
        self.assertEqual(self.run_checks({"size": check}).returncode, 0)

    def test_a_daemon_without_a_root_opens_no_named_file(self):
        file = {"file": str(CASES / "models/convnet.pt")}
        with Daemon() as daemon:
            for query, request in [("model", file), ("compat", {"old": file, "new": file})]:
                status, problem = daemon.post("/v1/check", {"checks": {"it": {"query": query, "request": request}}})
                self.assertEqual(status, 400)
                self.assertIn("base64", problem["detail"])
            self.assertEqual(daemon.post("/v1/fits", {"model": file, "inputs": {}})[0], 400)
            self.assertEqual(daemon.post("/v1/batch", {"query": "model", "request": file})[1]["status"], 400)

    def test_a_failure_is_422_and_the_command_prints_the_same(self):
        with Daemon() as daemon:
            self.assertEqual(daemon.post("/v1/check", {"checks": {"it": UNIFY}})[0], 200)
            response = daemon.request("POST", "/v1/check", {"checks": {"it": GROWN}})
        self.assertEqual((response.status, response.data), (422, self.run_checks({"it": GROWN}, "--json").stdout))

    def test_a_problem_names_the_field_and_not_an_option(self):
        check = {"query": "asarray", "request": {"type": "int"}}
        for form in "text", "github":
            self.assertIn(b'"rules" is missing', self.run_checks({"it": check}, "--format", form).stderr)

    def test_exit_codes(self):
        codes = [self.run_checks({"it": check}).returncode for check in (UNIFY, GROWN, {"query": "nope"}, UNTOLD)]
        self.assertEqual(codes, [0, 1, 2, 3])

    def test_junit_keeps_names_as_text(self):
        report = self.run_checks({self.HOSTILE: GROWN, "fine": UNIFY, "untold": UNTOLD}, "--format", "junit")
        suite = ElementTree.fromstring(report.stdout)[0]
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], ["3", "1", "1"])
        self.assertTrue(suite[0].get("name").startswith('a <b> & "c"'))
        self.assertIn("size 100 became 128", suite[0].find("failure").get("message"))

    def test_annotations_have_the_line_and_cannot_be_forged(self):
        lines = self.run_checks({"fine": UNIFY, "grown": GROWN, self.HOSTILE: GROWN}, "--format", "github").stdout
        first, second, summary = lines.decode().splitlines()
        line = self.path.read_text().splitlines().index('  "grown": {') + 1
        self.assertTrue(first.startswith(f"::error file={self.path},line={line},title=grown::[weight-resized] 2 "))
        self.assertEqual(second.count("::"), 2)
        self.assertEqual(summary, "1 ok, 2 failed")

    def test_the_first_version_of_the_format_still_runs(self):
        result = shaped("check", ROOT / "tests/system/fixtures/checks-v1.json")
        self.assertEqual((result.returncode, result.stdout.splitlines()[-1]), (0, b"3 ok, 0 failed"))


class Recipes(unittest.TestCase):
    def setUp(self):
        self.folder = Path(shutil.copytree(ROOT / "docs/examples", temporary_folder(self) / "examples"))

    def succeeds(self, *command):
        environment = {"PATH": f"{SHAPED.parent}:{os.environ['PATH']}"}
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True).returncode == 0

    def edit(self, name, old, new):
        path = self.folder / name
        path.write_text(path.read_text().replace(old, new))

    def test_make_passes_until_the_export_breaks(self):
        self.assertTrue(self.succeeds("make"))
        (self.folder / "shapes.ok").unlink()
        self.edit("export.json", "i64", "i32")
        self.assertFalse(self.succeeds("make"))
        self.assertFalse((self.folder / "shapes.ok").exists())

    def test_curl_passes_until_a_check_fails(self):
        with Daemon() as daemon:
            curl = ["curl", "-sS", "--fail-with-body", f"{daemon.url}/v1/check", "--data-binary", "@inline.json"]
            self.assertTrue(self.succeeds(*curl))
            self.edit("inline.json", "128,768", "128,512")
            self.assertFalse(self.succeeds(*curl))
