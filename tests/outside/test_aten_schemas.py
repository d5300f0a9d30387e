"""The schemas of the ATen operator tables, and of the forms derived from them, against those that PyTorch registers."""

import json
import os
import unittest
from pathlib import Path

from harness import shaped


class Schemas(unittest.TestCase):
    def test_each_is_registered_as_written(self):
        registered = set((Path(os.environ["SHAPED_DATA"]) / "files/aten-schemas.txt").read_text().splitlines())
        details = [operator.get("detail", "") for operator in json.loads(shaped("ops", "--json").stdout)["torch"]]
        listed = [schema for schema in details if schema.startswith("aten::")]
        self.assertGreater(len(listed), 700)
        self.assertEqual([schema for schema in listed if schema not in registered], [])
