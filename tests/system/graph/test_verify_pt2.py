"""`verify` on exported programs, whole and tampered with, and the commands `verify` and `ops`."""

import base64
import io
import json
import tempfile
import unittest
import urllib.parse
import zipfile
from pathlib import Path

from harness import CASES, Daemon, ask, ask_all, shaped

EXPORTS = CASES / "exports"


def edited(name, edit):
    """An export's bytes after `edit` has changed its program."""
    result = io.BytesIO()
    with zipfile.ZipFile(EXPORTS / f"{name}.pt2") as source, zipfile.ZipFile(result, "w") as target:
        for member in source.namelist():
            data = source.read(member)
            if member.endswith("models/model.json"):
                program = json.loads(data)
                edit(program["graph_module"]["graph"], program)
                data = json.dumps(program)
            target.writestr(member, data)
    return result.getvalue()


def verify(name, edit=lambda *_: None, **fields):
    return ask_all([("verify", {"base64": base64.b64encode(edited(name, edit)).decode(), **fields})])[0]


def nodes(graph, target):
    return [node for node in graph["nodes"] if target in node["target"]]


def declare_integers(graph, _):
    graph["sym_int_values"] = {name: {"as_int": 1} for name in graph["sym_int_values"]}


def declare(name, axis, size):
    """An edit that changes one declared size. `size` is given the sizes of the input x."""

    def edit(graph, _):
        graph["tensor_values"][name]["sizes"][axis] = size(graph["tensor_values"]["x"]["sizes"])

    return edit


def expression(template):
    return lambda sizes: {
        "as_expr": {"expr_str": template.format(*(size.get("as_expr", {}).get("expr_str") for size in sizes))}
    }


def rename_relu(graph, _):
    for node in nodes(graph, "aten.relu"):
        node["target"] = "torch.ops.mylib.squash.default"


class Programs(unittest.TestCase):
    def test_the_axis_that_pytorch_adds_to_an_lstm_state_is_no_error(self):
        answer = verify("lstm")
        self.assertEqual((answer["ok"], answer["outputs"][0]["type"]["shape"]), (True, [3, 16]))

        def widen(graph, _):
            state = nodes(graph, "aten.lstm")[0]["outputs"][1]["as_tensor"]["name"]
            graph["tensor_values"][state]["sizes"][3] = {"as_int": 17}

        self.assertIs(verify("lstm", widen)["ok"], False)

    def test_subgraphs_and_symbolic_numbers_are_all_checked(self):
        answer = verify("control")
        self.assertEqual((answer["ok"], answer["checked"]), (True, answer["nodes"]))
        self.assertEqual(answer["parameter_bytes"], 4 * (16 + 4 + 24 + 6 + 1) + 8)

    def test_autocast_lasts_as_long_as_its_region_and_scan_stacks_its_rows(self):
        for name in ("regions", "regions-core"):
            briefs = [output["brief"] for output in verify(name, dim={"x[0]": 5})["outputs"]]
            self.assertEqual(briefs, ["bf16[5, 8]", "f32[5, 8]", "f32[8]", "f32[5, 3]"])
            self.assertIs(verify(name)["ok"], True)

    def test_a_branch_that_data_chooses_and_that_fails_is_assumed_not_to_run(self):
        def edit(graph, _):
            branch = nodes(graph, "higher_order.cond")[0]["inputs"][1]["arg"]["as_graph"]["graph"]
            branch["nodes"][0]["target"] = "torch.ops.aten.t.default"

        answer = verify("control", edit)
        self.assertIs(answer["ok"], True)
        self.assertEqual([found["node"] for found in answer["assumed"] if found["rule"] == "data-branch"], ["sin"])

    def test_a_stored_weight_of_another_shape_is_named(self):
        answer = verify("squeezenet-broken")
        self.assertRegex(answer["errors"][0]["reason"], r"^p_\w+ is declared f32\[.*but is f32\[")
        self.assertEqual([error.get("op") for error in answer["errors"]], [None, "aten.conv2d.default"])

    def test_a_name_that_nothing_defines_is_a_no(self):
        answer = verify("squeezenet", lambda graph, _: graph["nodes"].pop(0))
        self.assertIn("reads conv2d, which nothing before it defines", answer["reason"])

    def test_a_pinned_dimension_is_a_no_with_its_node_and_size(self):
        def edit(graph, _):
            flatten = nodes(graph, "aten.flatten")[0]
            flatten["target"] = "torch.ops.aten.reshape.default"
            flatten["inputs"][1:] = [{"name": "shape", "arg": {"as_ints": [3, 1000]}, "kind": 1}]

        answer = verify("squeezenet", edit)
        self.assertEqual((answer["ok"], answer["node"]), (False, "flatten"))
        self.assertIn("is declared dynamic, but this node works only when it is 3", answer["reason"])
        self.assertIs(verify("squeezenet", edit, dim={"x[0]": 3})["ok"], True)

    def test_guards_are_conditions(self):
        def edit(_, program):
            program["guards_code"] = ["L['x'].size()[0] % 3 == 0", "__import__('os').getpid() > 0"]

        answer = verify("squeezenet", edit)
        self.assertRegex(answer["requires"][-1]["condition"], r"^s\d+ % 3 == 0$")
        self.assertIn("getpid", answer["unchecked"][0]["reason"])
        self.assertIs(verify("squeezenet", edit, dim=["x[0]:4"])["ok"], False)

    def test_a_dimension_may_be_fixed_at_one(self):
        answer = verify("squeezenet", dim=["x[0]=1", "x[2]=224", "x[3]=224"])
        self.assertEqual(answer["outputs"][0]["type"]["shape"], [1, 1000])
        self.assertEqual(answer["peak_activation_bytes"], 4 * (64 * 111 * 111 + 64 * 55 * 55))

    def test_the_peak_with_names_is_the_peak_at_each_size(self):
        for name in ("t5", "gpt_neox", "convnext", "squeezenet", "lraspp"):
            named = verify(name)
            for size in (2, 3, 64, 70, 301):
                sizes = {
                    item["name"]: min(max(size * (1 + 7 * (at == size % 3)), item["min"]), item.get("max", 10**6))
                    for at, item in enumerate(named["dimensions"])
                }
                if all(eval(item["condition"], sizes.copy()) for item in named["requires"]):
                    fixed = verify(name, dim=sizes)["peak_activation_bytes"]
                    self.assertEqual(eval(named["peak_activation_bytes"], sizes), fixed, (name, size))

    def test_a_dimension_that_only_follows_a_fixed_one_is_not_pinned(self):
        answer = verify("t5", dim={"inputs_input_ids[0]": 8, "inputs_input_ids[1]": 5})
        self.assertEqual((answer["ok"], answer["outputs"][0]["type"]["shape"][0]), (True, 8))

    def test_a_file_without_a_graph_is_a_problem(self):
        problem = json.loads(shaped("verify", "-", "--json", stdin={"inputs": {"x": "f32[2]"}}).stdout)
        self.assertIn("holds no graph", problem["detail"])


class DeclaredTypes(unittest.TestCase):
    def test_a_false_size_or_dtype_is_one_error(self):
        for edit in (
            declare("conv2d", 1, lambda _: {"as_int": 65}),
            declare("conv2d", 2, expression("{3}")),
            declare("conv2d", 0, expression("Add({0}, Integer(1))")),
            lambda graph, _: graph["tensor_values"]["conv2d"].update(dtype=6),
        ):
            self.assertEqual([error["node"] for error in verify("squeezenet", edit)["errors"]], ["conv2d"])

    def test_a_false_device_or_integer_is_a_no(self):
        answer = verify("squeezenet", lambda graph, _: graph["tensor_values"]["conv2d"]["device"].update(type="cuda"))
        self.assertIn("it is on cpu, not on cuda", answer["reason"])
        answer = verify("t5", declare_integers)
        self.assertRegex(answer["reason"], r"sym_size\w* is declared 1, but is s\d+")

    def test_an_equal_size_in_another_form_passes(self):
        halves = expression("Add(FloorDiv({0}, Integer(2)), FloorDiv(Add({0}, Integer(1)), Integer(2)))")
        plain, answer = verify("squeezenet"), verify("squeezenet", declare("conv2d", 0, halves))
        self.assertEqual((answer["ok"], answer["requires"]), (True, plain["requires"]))

    def test_a_size_that_is_true_only_as_traced_requires_nothing(self):
        answer = verify("squeezenet", declare("conv2d", 0, expression("Min({0}, Integer(8))")))
        self.assertEqual((answer["ok"], answer["requires"]), (True, verify("squeezenet")["requires"]))

    def test_a_new_name_claims_nothing(self):
        self.assertIs(verify("squeezenet", declare("conv2d", 1, expression("Symbol('u7', integer=True)")))["ok"], True)


class Commands(unittest.TestCase):
    SQUASH = "mylib::squash(f32[*all] x) -> f32[*all]"

    def test_the_report_for_people(self):
        result = shaped("verify", EXPORTS / "squeezenet.pt2", "--dim", "x[0]=8")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(
            result.stdout.decode(), r"(?s)outputs\n  flatten  f32\[8, ?1000\].*\nyes: (\d+) of \1 nodes checked\n$"
        )
        result = shaped("verify", EXPORTS / "squeezenet-broken.pt2")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout.decode(), r"errors\n(  .*\n)+no: ")

    def test_operators_come_from_a_file_as_people_save_it(self):
        model = edited("squeezenet", rename_relu)
        self.assertEqual(shaped("verify", "-", stdin=model).returncode, 3)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "ops.txt")
            path.write_text(f"\ufeff# ours (one\r\n\r\n  {self.SQUASH.replace('(', '(' + chr(10))}  \r\n", newline="")
            self.assertEqual(shaped("verify", "-", "--operators", path, stdin=model).returncode, 0)

    def test_http_takes_the_same_options_and_gives_the_same_bytes(self):
        with Daemon() as daemon:
            query = urllib.parse.urlencode({"operators": self.SQUASH, "dim": "x[0]:8", "values": "false"})
            _, answer = daemon.post(f"/v1/verify?{query}", edited("squeezenet", rename_relu))
            self.assertEqual((answer["outputs"][0]["type"]["shape"], "values" in answer), ([8, 1000], False))
            served = daemon.request("POST", "/v1/verify", (EXPORTS / "t5.pt2").read_bytes()).data
            self.assertEqual(served, shaped("verify", EXPORTS / "t5.pt2", "--json").stdout)
            self.assertEqual(daemon.request("GET", "/v1/ops").data, shaped("ops", "--json").stdout)

    def test_every_listed_operator_is_found(self):
        listed = json.loads(shaped("ops", "--json").stdout)["torch"]
        request = {"nodes": [{"op": item["name"]} for item in listed]}
        self.assertEqual(
            [item for item in ask("graph", request).get("unchecked", []) if "no rule" in item["reason"]], []
        )
        self.assertIn(b"aten.conv2d.default", shaped("ops", "CONV").stdout)
        self.assertNotIn(b"aten.relu", shaped("ops", "conv").stdout)
