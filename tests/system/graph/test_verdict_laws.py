"""Laws of the one judgement, on models drawn from the `gate` suite at sizes drawn at random."""

import base64
import ctypes
import json
import os
import random
import tarfile
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SANITIZED, SHAPED, Daemon, ask_all, shaped

SEED = int(os.environ.get("SHAPED_TEST_SEED", "1"))
SIZES = (1, 1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 9, 12, 16, 17, 32, 33, 100)


class Answer(ctypes.Structure):
    _fields_ = (
        ("status", ctypes.c_int),
        ("type", ctypes.c_char_p),
        ("body", ctypes.c_char_p),
        ("size", ctypes.c_size_t),
    )


def through_the_library(query, body):
    library = ctypes.CDLL(str(SHAPED.parent / "libshaped.so"))
    library.shaped_context_new.restype = ctypes.c_void_p
    context, answer = ctypes.c_void_p(library.shaped_context_new()), Answer()
    library.shaped_query(context, query.encode(), body, ctypes.c_size_t(len(body)), ctypes.byref(answer))
    found = answer.body
    library.shaped_context_free(context)
    return found


def shapes(answer):
    return [output["type"].get("shape") for output in answer.get("outputs", [])]


def leaves_open(vague, exact):
    """Whether a shape is the other but for what it does not know."""
    if vague is None or exact is None:
        return True
    return len(vague) == len(exact) and all(a == b or not isinstance(a, int) for a, b in zip(vague, exact))


class Laws(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.random = random.Random(SEED)
        with tarfile.open(ROOT / "tests/verdicts/gate.tar.xz") as suite:
            models = [
                (member.name, suite.extractfile(member).read())
                for member in suite
                if member.name.endswith((".onnx", ".pt2"))
            ]
        cls.models = dict(cls.random.sample(models, 40 if SANITIZED else 250))
        cls.files = {name: {"base64": base64.b64encode(data).decode()} for name, data in cls.models.items()}
        cls.saved = dict(zip(cls.files, ask_all(("model", file) for file in cls.files.values())))
        cls.verified = dict(
            zip(cls.files, ask_all(("verify", file | {"values": False}) for file in cls.files.values()))
        )

    def calls(self, count):
        """Each model with sizes for its names, and the inputs that have those sizes."""
        for name, saved in self.saved.items():
            tensors = [
                entry for entry in saved["inputs"] if entry["type"]["kind"] == "tensor" and "shape" in entry["type"]
            ]
            places = self.verified[name]["dimensions"]
            if (
                len(tensors) < len(saved["inputs"])
                or "overridable" in saved
                or not all("axis" in place for place in places)
            ):
                continue
            for _ in range(count):
                common = self.random.choice(SIZES)
                sizes = {
                    place["name"]: self.random.choice((common, common, *SIZES[:: len(places)])) for place in places
                }
                inputs = {}
                for entry in tensors:
                    shape = [dim.get("name") if isinstance(dim, dict) else dim for dim in entry["type"]["shape"]]
                    shape = [
                        dim if isinstance(dim, int) else sizes.get(dim and dim.strip('"') or f"{entry['name']}[{axis}]")
                        for axis, dim in enumerate(shape)
                    ]
                    inputs[entry["name"]] = {"kind": "tensor", "dtype": entry["type"]["dtype"], "shape": shape}
                if not any(None in given["shape"] for given in inputs.values()):
                    yield name, sizes, inputs

    def test_a_model_is_compatible_with_itself(self):
        running = [name for name, answer in self.verified.items() if answer["ok"] is not False]
        sides = (self.files, self.saved)
        pairs = [(name, old[name], new[name]) for name in running for old in sides for new in sides]
        self.assertGreater(len(running), len(self.models) // 2)
        for (name, _, _), answer in zip(
            pairs, ask_all(("compat", {"old": old, "new": new}) for _, old, new in pairs), strict=True
        ):
            self.assertIs(answer["ok"], True, (name, answer))

    def test_a_saved_interface_never_contradicts_its_file(self):
        calls = list(self.calls(6))
        asked = [
            ask_all(("fits", {"model": side[name], "inputs": inputs}) for name, _, inputs in calls)
            for side in (self.files, self.saved)
        ]
        self.assertEqual({answer["ok"] for answer in asked[1]} - {None}, {True, False})
        for call, walked, recalled in zip(calls, *asked, strict=True):
            if None not in (walked["ok"], recalled["ok"]):
                self.assertIs(recalled["ok"], walked["ok"], (call, walked, recalled))
                self.assertTrue(all(map(leaves_open, shapes(recalled), shapes(walked))), (call, walked, recalled))

    def test_a_saved_interface_verifies_as_its_file_does(self):
        saved = [{"base64": base64.b64encode(json.dumps(answer).encode()).decode()} for answer in self.saved.values()]
        for (name, walked), recalled in zip(
            self.verified.items(), ask_all(("verify", file) for file in saved), strict=True
        ):
            self.assertIs(recalled["ok"], walked["ok"], (name, walked, recalled))
        self.assertEqual(ask_all(("model", file) for file in saved), list(self.saved.values()))

    def test_compat_is_never_contradicted_by_a_saved_side(self):
        names = sorted(self.files)
        pairs = [pair for old, new in zip(names, names[1:]) for pair in ((old, new), (new, old))]
        sides = (self.files, self.saved)
        asked = [
            ask_all(("compat", {"old": first[old], "new": second[new]}) for old, new in pairs)
            for first in sides
            for second in sides
        ]
        for pair, *answers in zip(pairs, *asked, strict=True):
            self.assertLess(len({answer["ok"] for answer in answers} - {None}), 2, (pair, answers))

    def test_fits_agrees_with_verify_at_fixed_sizes(self):
        calls = list(self.calls(3))
        fitted = ask_all(("fits", {"model": self.files[name], "inputs": inputs}) for name, _, inputs in calls)
        waivers = ["declared-type", "declared-dynamic", "declared-branch"]
        verified = ask_all(("verify", self.files[name] | {"dim": sizes, "waive": waivers}) for name, sizes, _ in calls)
        for call, fit, report in zip(calls, fitted, verified, strict=True):
            self.assertIs(fit["ok"], report["ok"], (call, fit, report.get("reason")))
            if fit["ok"]:
                self.assertTrue(all(map(leaves_open, shapes(report), shapes(fit))), (call, fit, report["outputs"]))

    def test_every_front_end_gives_the_same_bytes(self):
        calls = self.random.sample(list(self.calls(1)), 12)
        with Daemon() as daemon, tempfile.TemporaryDirectory() as folder:
            path, baseline = Path(folder, "model"), Path(folder, "baseline.json")
            for name, _, inputs in calls:
                path.write_bytes(self.models[name])
                baseline.write_bytes(shaped("model", "--json", path).stdout)
                operands = [f"{key}={json.dumps(value)}" for key, value in inputs.items()]
                for query, request, arguments in [
                    ("verify", self.models[name], [path]),
                    ("fits", {"model": self.files[name], "inputs": inputs}, [path, *operands]),
                    ("fits", {"model": self.saved[name], "inputs": inputs}, [baseline, *operands]),
                    ("compat", {"old": self.saved[name], "new": self.files[name]}, [baseline, path]),
                ]:
                    body = request if isinstance(request, bytes) else json.dumps(request).encode()
                    printed = shaped(query, "--json", *arguments).stdout
                    self.assertEqual(daemon.request("POST", f"/v1/{query}", body).data, printed, name)
                    if not SANITIZED:
                        self.assertEqual(through_the_library(query, body), printed, name)
