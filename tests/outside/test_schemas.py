"""Every schema that PyTorch registers survives parse, print, parse."""

import os
import unittest
from pathlib import Path

from harness import ask_all


class Schemas(unittest.TestCase):
    def test_each_prints_as_pytorch_prints_it(self):
        schemas = Path(os.environ["SHAPED_DATA"], "files/aten-schemas.txt").read_text().splitlines()
        self.assertGreater(len(schemas), 4000)
        answers = ask_all(("signature", {"signature": schema}) for schema in schemas)
        for schema, answer in zip(schemas, answers, strict=True):
            self.assertEqual(answer.get("text"), schema, answer.get("detail"))
        # The space makes each a new text, so that it is parsed and not merely looked up.
        again = ask_all(("signature", {"signature": answer["text"] + " "}) for answer in answers)
        for answer, second in zip(answers, again, strict=True):
            self.assertEqual(second, answer)
