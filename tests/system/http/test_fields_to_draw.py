"""The fields that give a client what the command prints or works out: `folded` and `memory`."""

import base64
import json
import re
import unittest

import model_files
from harness import CASES, ask, shaped
from onnx_builder import node


def query(name, path, **parameters):
    words = [word for key, value in parameters.items() for word in ("--parameter", f"{key}={value}")]
    return json.loads(shaped("query", name, path, *words).stdout)


class Folded(unittest.TestCase):
    def test_the_rows_are_those_that_the_command_prints(self):
        for name in ("models/many.safetensors", "models/network-enumerated.mlmodel", "exports/t5.pt2"):
            answer = query("model", CASES / name, folded="true")
            rows = [row for table in answer["folded"].values() for row in table]
            cells = [[row["name"], row["text"], *([row["note"]] if "note" in row else [])] for row in rows]
            lines = shaped("model", CASES / name).stdout.decode().replace("\n      ", "  ").splitlines()
            self.assertEqual(cells, [re.split("  +", line.strip()) for line in lines if line.startswith("  ")])
            self.assertEqual(sum(row["count"] for row in answer["folded"]["weights"]), len(answer["weights"]))

    def test_the_answer_still_serves_as_an_interface(self):
        answer = query("model", CASES / "models/many.pt", folded="true")
        self.assertIs(ask("compat", {"old": answer, "new": answer})["ok"], True)

    def test_a_saved_interface_is_not_folded(self):
        self.assertEqual(query("model", CASES / "models/many.pt", folded="true", saved="true")["pointer"], "/folded")


class Memory(unittest.TestCase):
    def test_each_tensor_counts_from_its_node_to_its_last_use(self):
        nodes = [node("a = Concat(x, x)", axis=0), *map(node, ["b = Relu(a)", "c = ReduceSum(b)", "y = Relu(c)"])]
        parts = model_files.onnx([model_files.onnx_value("x", ["n"])], [model_files.onnx_value("y", [1])], nodes=nodes)
        request = {"base64": base64.b64encode(b"".join(parts)).decode(), "dim": {"n": 10}}
        steps = [(step.get("op"), step["bytes"]) for step in ask("cost", {**request, "memory": True})["memory"]]
        self.assertEqual(steps, [(None, 40), ("Concat", 120), ("Relu", 160), ("ReduceSum", 84), ("Relu", 8)])
        self.assertNotIn("memory", ask("cost", request))

    def test_the_highest_step_is_the_peak(self):
        for name in ("onnx/unet-legacy.onnx", "onnx/resnet18-legacy.onnx", "exports/t5.pt2", "models/program.mlmodel"):
            answer = query("cost", CASES / name, memory="true")
            peak = eval(str(answer["peak_activation_bytes"]), {}, answer["shares_at"])
            self.assertEqual(max(step["bytes"] for step in answer["memory"]), peak, name)
