"""The Python package, with nothing else installed. tests/python has what needs frameworks or fsspec."""

import doctest
import os
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import harness
from flat_builder import Operator, Subgraph, Tensor, tflite
from harness import ROOT, SANITIZED, SHAPED

if SANITIZED:
    raise unittest.SkipTest("Python cannot load a sanitized extension")

PACKAGE = SHAPED.parent / "python"
sys.path.insert(0, str(PACKAGE))
import shaped  # noqa: E402

EXAMPLES = ROOT / "docs/examples"
NET, TRACED, WIDER = (EXAMPLES / f"exports/{name}.onnx" for name in ("net", "traced", "wider"))
LLAMA, ADAPTER, OWN, TEMPLATE = (EXAMPLES / "folders" / name for name in ("llama", "adapter", "own", "own.txt"))


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(PACKAGE)}
    return subprocess.run([sys.executable, "-S", *arguments], env=environment, capture_output=True, check=False)


class FolderStore:
    """The examples, as if they were elsewhere. Call number `failing` raises."""

    def __init__(self, failing=None):
        self.calls, self.failing = 0, failing

    def place(self, path):
        self.calls += 1
        if self.calls == self.failing:
            raise ConnectionResetError("gone")
        return EXAMPLES / path

    def size(self, path):
        return place.stat().st_size if (place := self.place(path)).is_file() else None

    def names(self, path):
        return os.listdir(place) if (place := self.place(path)).is_dir() else None

    def read(self, path, offset, size):
        return self.place(path).read_bytes()[offset : offset + size]


class Answers(unittest.TestCase):
    def test_they_are_the_commands(self):
        functions, checkpoint = EXAMPLES / "coreml/two-functions.mlmodel", f"{EXAMPLES}/training.ckpt#state_dict"
        released = EXAMPLES / "released.safetensors"
        for ask, arguments, request, command in [
            (shaped.verify, [TRACED], {}, [TRACED]),
            (shaped.verify, [TRACED], {"dim": {"batch": 1}}, [TRACED, "--dim", "batch=1"]),
            (shaped.verify, [LLAMA], {"tensor_parallel": 3}, [LLAMA, "--tensor-parallel", 3]),
            (shaped.verify, [ADAPTER], {"base": str(LLAMA)}, [ADAPTER, "--base", LLAMA]),
            (shaped.verify, [OWN], {}, [OWN]),
            (shaped.verify, [OWN], {"template": str(TEMPLATE)}, [OWN, "--template", TEMPLATE]),
            (shaped.verify, [functions], {"function": "extend"}, [functions, "--function", "extend"]),
            (shaped.fits, [NET, {"image": "f32[1,3,4,5]"}], {}, [NET, "image=f32[1,3,4,5]"]),
            (shaped.compat, [str(NET), WIDER], {}, [NET, WIDER]),
            (shaped.compat, [checkpoint, released], {}, [checkpoint, released]),
            (shaped.cost, [NET], {"budget": "1KiB", "solve": "batch"}, [NET, "--budget", "1KiB", "--solve", "batch"]),
        ]:
            for form in ("text", "junit", "github", "markdown"):
                with self.subTest(command=command, form=form):
                    result = ask(*arguments, **request, format=form)
                    done = harness.shaped(ask.__name__, *command, "--format", form)
                    self.assertEqual(result.text, done.stdout.decode())
                    self.assertIs(result.ok, {0: True, 1: False, 3: None}[done.returncode])
                    self.assertEqual(bool(result), not result.findings)

    def test_a_query_gives_the_daemons_bytes(self):
        request = {"types": ["f32[2,3]", "f32[4,3]"]}
        self.assertEqual(shaped.query("unify", **request).data, harness.shaped("query", "unify", stdin=request).stdout)

    def test_a_finding_has_the_place_both_sides_and_the_fix(self):
        (found,) = shaped.compat(NET.read_bytes(), bytearray(WIDER.read_bytes())).findings
        self.assertEqual((found.ok, found.rule, found.path), (False, "output-size", "/outputs/scores"))
        self.assertEqual((found.expected, found.found), ("f32[batch,2]", "f32[batch,3]"))
        self.assertIn("keep the size", found.fix)

    def test_a_part_and_a_variant_can_be_chosen(self):
        answer = shaped.query("model", file=EXAMPLES / "training.ckpt", select="ema")
        self.assertEqual([weight["name"] for weight in answer["weights"]], ["bias", "weight"])
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model.fp16.safetensors").symlink_to(EXAMPLES / "released.safetensors")
            Path(folder, "model.safetensors").symlink_to(LLAMA / "model.safetensors")
            self.assertEqual(len(shaped.query("model", file=folder, variant="fp16")["weights"]), 2)
            self.assertTrue(shaped.compat(f"{folder}@fp16", EXAMPLES / "released.safetensors"))

    def test_tensorflow_lite(self):
        tensors = {"x": Tensor([1, 4]), "y": Tensor([1, 4])}
        model = tflite(Subgraph(tensors, "x", [Operator("y = RELU x")], "y"))
        self.assertIs(shaped.fits(model, {"x": "f32[1,4]"}).ok, True)
        self.assertIs(shaped.fits(model, {"x": "i32[1,4]"}).ok, False)

    def test_anything_with_a_shape_and_a_dtype_is_an_array(self):
        result = shaped.fits(NET, {"image": SimpleNamespace(shape=(7, 3, 4, 4), dtype="float32")})
        self.assertEqual(result["outputs"][0]["text"], "f32[7,2]")

    def test_assert_ok_raises_the_report(self):
        self.assertTrue(shaped.assert_ok(shaped.verify(NET)))
        for path, words in (TRACED, "(?s)verify: no\n.*declared dynamic"), (OWN, "verify: cannot tell"):
            with self.assertRaisesRegex(AssertionError, words):
                shaped.assert_ok(shaped.verify(path))

    def test_threads_share_nothing(self):
        with ThreadPoolExecutor(8) as pool:
            results = pool.map(lambda size: shaped.cost(NET, dim={"batch": size})["flops"], range(1, 200))
        self.assertEqual(list(results), [192 * size for size in range(1, 200)])

    def test_the_modules_own_example(self):
        self.assertEqual(tuple(doctest.testmod(shaped)), (0, 2))


class Mistakes(unittest.TestCase):
    def test_each_is_named(self):
        endless = []
        endless.append(endless)
        for request, kind, words in [
            ({"type": "Tnesor"}, shaped.Error, "at /type"),
            ({"type": "int\0"}, shaped.Error, ""),
            ({"tpye": "int"}, shaped.Error, "tpye"),
            ({"type": {1, 2}}, TypeError, "of type set"),
            ({"type": {1: 2}}, TypeError, "keys in a request are strings"),
            ({"type": endless}, ValueError, "holds itself"),
            ({"type": "int", "format": "xml"}, ValueError, "must be one of"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                shaped.query("type", **request)
        with self.assertRaisesRegex(shaped.Error, "cannot read missing.onnx"):
            shaped.verify("missing.onnx")

    def test_a_stores_exception_is_raised_from_any_call(self):
        store = FolderStore()
        self.assertIs(shaped.verify("folders/resized", store=store).ok, False)
        for failing in range(1, store.calls + 1):
            with self.assertRaises(ConnectionResetError):
                shaped.verify("folders/resized", store=FolderStore(failing))


class Process(unittest.TestCase):
    def test_importing_loads_nothing_heavy(self):
        done = python("-c", "import os, sys; old = set(sys.modules); import shaped; print(*set(sys.modules) - old)")
        self.assertEqual({name.split(b".")[0] for name in done.stdout.split()}, {b"shaped", b"__future__"})

    def test_the_module_is_the_command(self):
        done, direct = python("-m", "shaped", "verify", TRACED), harness.shaped("verify", TRACED)
        self.assertEqual((done.returncode, done.stdout), (1, direct.stdout))

    def test_a_url_names_the_extra_that_it_needs(self):
        for done in (
            python("-m", "shaped", "verify", "memory://net.onnx"),
            harness.shaped("verify", "memory://net.onnx"),
        ):
            self.assertEqual(done.returncode, 2)
            self.assertIn(b'extra "remote"', done.stderr)
