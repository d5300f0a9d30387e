"""`shaped compat` on the whole list of PyTorch's registered schemas."""

import json
import os
import tempfile
import unittest
from pathlib import Path

from harness import shaped

REGISTERED = Path(os.environ["SHAPED_DATA"], "files/aten-schemas.txt").read_text().splitlines()


def compare(old, new):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old.txt").write_text("\n".join(old))
        Path(folder, "new.txt").write_text("\r\n".join(new), encoding="utf-8-sig")
        return json.loads(shaped("compat", "--json", "old.txt", "new.txt", cwd=folder).stdout)


class SchemaLists(unittest.TestCase):
    def test_the_list_fits_itself_in_any_order(self):
        self.assertIs(compare(REGISTERED, REGISTERED[::-1])["ok"], True)

    def test_a_new_default_breaks_no_operator(self):
        old = [schema for schema in REGISTERED if not any(mark in schema for mark in ("...", "*,", "() -> "))]
        new = [", int added=0) -> ".join(schema.rsplit(") -> ", 1)) for schema in old]
        self.assertGreater(len(old), 2000)
        self.assertIs(compare(old, new)["ok"], True)

    def test_every_break_is_found(self):
        removed = [schema for schema in REGISTERED if schema.startswith("aten::abs")]
        kept = [schema for schema in REGISTERED if schema not in removed]
        new = [schema.replace("bool keepdim=False", "bool keepdim=True") for schema in kept]
        wanted = {("operator-removed", "/" + schema.split("(")[0]) for schema in removed}
        wanted |= {
            ("default-changed", f"/{schema.split('(')[0]}/parameters/keepdim") for schema in set(kept) - set(new)
        }
        self.assertEqual({(item["rule"], item["path"]) for item in compare(REGISTERED, new)["breaks"]}, wanted)
