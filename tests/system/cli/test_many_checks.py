"""A check file reads each model once, and gives back the memory of each question."""

import json
import os
import random
import unittest

from harness import CASES, SANITIZED, shaped, temporary_folder
from model_files import onnx_value
from onnx_builder import graph, model
from peak_memory import peak_memory


class ManyChecks(unittest.TestCase):
    def setUp(self):
        self.folder = temporary_folder(self)

    def check_file(self, questions):
        checks = {str(at): {"query": query, "request": request} for at, (query, request) in enumerate(questions)}
        path = self.folder / "checks.json"
        path.write_text(json.dumps({"checks": checks}))
        return path

    def answers(self, questions):
        report = json.loads(shaped("check", "--json", self.check_file(questions)).stdout)
        return [result["answer"] for result in report["results"]]

    def test_no_answer_depends_on_the_questions_before_it(self):
        chance = random.Random(os.environ.get("SHAPED_TEST_SEED", "1"))
        paths = sorted([*CASES.glob("onnx/*.onnx"), *CASES.glob("exports/*.pt2")])
        for path in [*chance.sample(paths, 10), CASES / "exports/control.pt2"]:
            file = {"file": str(path)}
            inputs = json.loads(shaped("model", "--json", path).stdout)["inputs"]
            questions = [
                ("verify", file),
                ("cost", file),
                ("model", file),
                ("compat", {"old": file, "new": file}),
                ("fits", {"model": file, "inputs": {entry["name"]: entry["type"] for entry in inputs}}),
            ]
            alone = [self.answers([question])[0] for question in questions]
            order = chance.sample([*range(len(questions))] * 3, 3 * len(questions))
            with self.subTest(path.name):
                self.assertEqual(self.answers([questions[at] for at in order]), [alone[at] for at in order])

    @unittest.skipIf(SANITIZED, "the sanitizers keep what is freed")
    def test_forty_questions_take_the_memory_of_one(self):
        nodes = [f"v{at + 1} = Relu(v{at})" for at in range(20_000)]
        (self.folder / "long.onnx").write_bytes(model(graph([onnx_value("v0", ["n", 4])], nodes, ["v20000"])))
        questions = [("fits", {"model": {"file": "long.onnx"}, "inputs": {"v0": f"f32[{n},4]"}}) for n in range(1, 41)]
        one = peak_memory("check", self.check_file(questions[:1]))
        self.assertLess(peak_memory("check", self.check_file(questions)), 1.3 * one)
