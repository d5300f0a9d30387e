"""`compat` and `fits` on interfaces and model files: rule ids, reasons and examples, which no recorded case holds."""

import base64
import gzip
import io
import json
import math
import tempfile
import unittest
import zipfile
from pathlib import Path

import model_files
from harness import CASES, ask, ask_all, shaped
from onnx_builder import node

MODELS = CASES / "models"


def compat(old, new, **more):
    return ask("compat", {"old": old, "new": new, **more})


def model(inputs, outputs=None, **more):
    return {"inputs": inputs, "outputs": outputs or {}, **more}


def rules(answer, key="breaks"):
    return [(found["rule"], found["path"]) for found in answer[key]]


class Interfaces(unittest.TestCase):
    def test_a_narrowed_input_has_an_example(self):
        answer = compat(
            model({"x": "f32[b:1..128,8]"}, {"y": "f32[b]"}), model({"x": "f32[n:1..64,8]"}, {"y": "f32[n]"})
        )
        self.assertEqual(
            answer["breaks"],
            [
                {
                    "rule": "input-range",
                    "path": "/inputs/x",
                    "reason": 'input "x", dimension 0: the old model takes b (1 to 128), the new one 1 to 64',
                    "tensor": "x",
                    "old": "f32[b:1..128,8]",
                    "new": "f32[n:1..64,8]",
                    "example": "f32[65,8]",
                    "fix": "export with a range that covers the other",
                }
            ],
        )
        self.assertEqual(answer["compared"], {"inputs": 1, "outputs": 1, "states": 0, "weights": 0})

    def test_all_breaks_come_in_one_run(self):
        old = model({"a": "f32[2]", "b": "f32[2]?", "c": "f32[2]", "d": "f32[n]"}, {"x": "f32[n]", "y": "f32[3]"})
        new = model({"a": "f16[2]", "b": "f32[2]", "c": "f32[2,1]", "d": "f32[n]", "e": "int"}, {"x": "f32[2*n]"})
        self.assertCountEqual(
            rules(compat(old, new)),
            [
                ("input-added", "/inputs/e"),
                ("output-removed", "/outputs/y"),
                ("input-dtype", "/inputs/a"),
                ("input-optional", "/inputs/b"),
                ("input-rank", "/inputs/c"),
                ("output-size", "/outputs/x"),
            ],
        )

    def test_a_pinned_input_does_not_also_break_its_outputs(self):
        answer = compat(model({"x": "f32[b,3]"}, {"y": "f32[b]"}), model({"x": "f32[1,3]"}, {"y": "f32[1]"}))
        self.assertEqual(rules(answer), [("input-size", "/inputs/x")])
        self.assertEqual(answer["breaks"][0]["example"], "f32[2,3]")

    def test_a_new_tie_shows_both_inputs(self):
        (found,) = compat(model({"a": "f32[n]", "b": "f32[?]"}), model({"a": "f32[k]", "b": "f32[k]"}))["breaks"]
        self.assertEqual(found["rule"], "input-tie")
        self.assertIn(found["example"], ("a=f32[1] b=f32[2]", "a=f32[2] b=f32[1]"))

    def test_a_renamed_output_is_one_break(self):
        answer = compat(model({"x": "f32[2]"}, {"y": "f32[2]"}), model({"x": "f32[2]"}, {"logits": "f32[2]"}))
        self.assertEqual(rules(answer), [("output-renamed", "/outputs/y")])

    def test_a_renamed_entry_hides_no_other_break(self):
        old, new = model({"x": "f32[n]"}, {"y": "f32[n]"}), model({"ids": "f32[m]"}, {"z": "f16[m]"})
        answer = compat(old, new)
        self.assertEqual([rule for rule, _ in rules(answer)], ["input-renamed", "output-renamed", "output-dtype"])
        self.assertEqual(answer["unchecked"], [])

    def test_names_that_the_inputs_leave_open_prove_nothing_of_an_output(self):
        old = model({"x": "f32[(a:1..3)*(b:1..4)]"}, {"y": "f32[a]"})
        self.assertIsNone(compat(old, model({"x": "f32[(a:1..6)*(b:1..4)]"}, {"y": "f32[a]"}))["ok"])
        old, new = model({"x": "f32[a+b]"}, {"y": "f32[a]"}), model({"x": "f32[a+b]"}, {"y": "f32[b]"})
        self.assertIsNot(compat(old, new)["ok"], False)
        old, new = model({"x": "f32[(a:0..1)*(b:0..2)]"}, {"y": "f32[b]"}), model({"x": "f32[b:0..2]"}, {"y": "f32[b]"})
        self.assertIsNot(compat(old, new)["ok"], False)

    def test_thousands_of_breaks_stay_within_the_budget(self):
        def wide(size):
            return model(*({f"{name}{i}": f"f32[{size.format(i)}]" for i in range(2000)} for name in "xy"))

        self.assertEqual(len(compat(wide("n{}"), wide("n{}:1..8"))["breaks"]), 2000)
        self.assertIs(compat(wide("n{}"), wide("n"))["ok"], False)

    def test_verdicts(self):
        for verdict, old, new in [
            (True, ("f32[p+s]", "f32[p+s]"), ("f32[a+b]", "f32[b+a]")),
            (True, ("f32[32*k]", "f32[k]"), ("f32[16*j]", "f32[j//2]")),
            (False, ("f32[16*k]", "f32[1]"), ("f32[32*j]", "f32[1]")),
            (True, ("f32[*b,3]", "f32[*b]"), ("f32[*c,3]", "f32[*c]")),
            (True, ("f32[a,b,3]", "f32[a,b]"), ("f32[*c,3]", "f32[*c]")),
            (False, ("f32[*c,3]", "f32[1]"), ("f32[a,3]", "f32[1]")),
            (False, ("Tensor", "f32[1]"), ("f32[2]", "f32[1]")),
            (True, ("f32[?]", "f32[unk_1]"), ("f32[batch]", "f32[?]")),
            (True, ("f32[n]", "f32[?]"), ("f32[n]", "f32[7]")),
            (True, ("List[f32[n]]", "Tuple[f32[n], int]"), ("List[f32[m]]", "Tuple[f32[m], int]")),
            (False, ("List[f32[n]]", "Tuple[f32[n], int]"), ("List[f32[m]]", "Tuple[f32[m], str]")),
            (False, ("f32[n]", "f32[n]"), ("f32[n]", "Optional[f32[n]]")),
            (None, ("f32[n]", "f32[n]"), ("f32[n]", "f32[?]")),
            (None, ("f32[n]", "f32[n]"), ("f32[n]", "f32[u0]")),
            (None, ("f32[n]", "f32[n]"), ("f32[n]", "Tensor")),
            (None, ("f32[n]", "f32[u,u]"), ("f32[n]", "f32[?,?]")),
            (False, ("f32[n]", "f32[3]"), ("f32[n]", "f32[?:4..9]")),
        ]:
            with self.subTest(old=old, new=new):
                answer = compat(*(model({"x": x}, {"y": y}) for x, y in (old, new)))
                self.assertIs(answer["ok"], verdict, answer)
                self.assertEqual(bool(answer["unchecked"]), verdict is None)

    def test_forward_swaps_the_promise_and_keeps_the_labels(self):
        narrow, wide = model({"x": "f32[4]"}), model({"x": "f32[n]"})
        self.assertTrue(compat(narrow, wide)["ok"])
        (found,) = compat(narrow, wide, direction="forward")["breaks"]
        self.assertEqual((found["old"], found["new"]), ("f32[4]", "f32[n]"))
        self.assertIn("the new model takes n", found["reason"])

    def test_layout_counts_only_where_both_state_it(self):
        def tensor(**fields):
            return model({"x": {"kind": "tensor", "dtype": "float32", "shape": [2, 3], **fields}})

        self.assertTrue(compat(tensor(), tensor(device="cuda", strides=[1, 2], requires_grad=True))["ok"])
        self.assertEqual(rules(compat(tensor(device="cpu"), tensor(device="cuda"))), [("input-device", "/inputs/x")])
        self.assertEqual(
            rules(compat(tensor(strides=[3, 1]), tensor(strides=[1, 2]))), [("input-strides", "/inputs/x")]
        )

    def test_enumerated_shapes(self):
        def listing(*sizes):
            return model([{"name": "x", "type": "f32[?,?]", "shapes": [[size, size] for size in sizes]}])

        self.assertTrue(compat(listing(2, 8), listing(2, 4, 8))["ok"])
        self.assertTrue(compat(listing(2, 8), model({"x": "f32[n:2..8,n]"}))["ok"])
        self.assertTrue(compat(model({"x": "f32[n:2..3,n]"}), listing(2, 3))["ok"])
        self.assertEqual(compat(listing(2, 4, 8), listing(2, 8))["breaks"][0]["example"], "f32[4,4]")
        self.assertEqual(compat(model({"x": "f32[n:2..8,n]"}), listing(2, 3, 8))["breaks"][0]["example"], "f32[4,4]")

    def test_every_example_fits_the_old_model_and_not_the_new(self):
        with gzip.open(CASES / "interfaces.jsonl.gz", "rt") as lines:
            requests = [json.loads(line)["request"] for line in lines]
        trials = []
        for request, answer in zip(requests, ask_all(("compat", request) for request in requests)):
            for found in (found for found in answer["breaks"] if "example" in found and "input" in found["rule"]):
                text = found["example"] if "=" in found["example"] else f"{found['tensor']}={found['example']}"
                inputs = dict(part.split("=") for part in text.split())
                for side in ("old", "new"):
                    kept = [entry for entry in request[side]["inputs"] if entry["name"] in inputs]
                    trials.append(("fits", {"model": {"inputs": kept}, "inputs": inputs}))
        self.assertGreater(len(trials), 100)
        self.assertEqual([answer["ok"] for answer in ask_all(trials)], [True, False] * (len(trials) // 2))


def layers(count=4, prefix="", dtype="f32", vocabulary=100):
    weights = {f"layers.{i}.{part}": f"{dtype}[8,8]" for i in range(count) for part in ("q.weight", "k.weight")}
    weights |= {"embed.weight": f"{dtype}[{vocabulary},8]", "head.weight": f"{dtype}[8,{vocabulary}]"}
    return {"weights": {prefix + name: type_ for name, type_ in weights.items()}}


def export(edit):
    """A real export, as a request gives a file, after `edit` has changed its program."""
    result = io.BytesIO()
    with zipfile.ZipFile(MODELS / "no-maximum.pt2") as source, zipfile.ZipFile(result, "w") as target:
        for member in source.namelist():
            data = source.read(member)
            if member.endswith("models/model.json"):
                program = json.loads(data)
                edit(program)
                data = json.dumps(program)
            target.writestr(member, data)
    return {"base64": base64.b64encode(result.getvalue()).decode()}


class Exports(unittest.TestCase):
    @staticmethod
    def returning(*outputs, kind="pt2"):
        entries = [dict(zip(("name", "type", "key"), output, strict=False)) for output in outputs]
        return model({"x": "f32[2]"}, entries, format=kind)

    def test_outputs_pair_by_position_and_not_by_the_last_operation(self):
        old = self.returning(("relu", "f32[2]"), ("sum", "f32[]"))
        self.assertTrue(compat(old, self.returning(("tanh", "f32[2]"), ("mean", "f32[]")))["ok"])
        self.assertTrue(compat(old, self.returning(("hidden", "f32[2]"), ("loss", "f32[]"), kind="onnx"))["ok"])
        swapped = compat(old, self.returning(("sum", "f32[]"), ("relu", "f32[2]")))
        self.assertEqual(rules(swapped), [("output-rank", "/outputs/relu"), ("output-rank", "/outputs/sum")])

    def test_a_dictionary_pairs_by_key(self):
        old = self.returning(("relu", "f32[2]", "hidden"), ("sum", "f32[]", "loss"))
        self.assertTrue(compat(old, self.returning(("mean", "f32[]", "loss"), ("tanh", "f32[2]", "hidden")))["ok"])
        self.assertTrue(compat(old, self.returning(("loss", "f32[]"), ("hidden", "f32[2]"), kind="onnx"))["ok"])
        other = self.returning(("relu", "f32[2]", "hidden"), ("sum", "f32[]", "cost"))
        self.assertEqual(rules(compat(old, other)), [("output-moved", "/outputs/sum")])

    def test_arguments_may_not_change_places(self):
        old, new = (model(dict.fromkeys(names, "f32[2]"), format="pt2") for names in ("ab", "ba"))
        self.assertEqual(rules(compat(old, new)), [("input-moved", "/inputs/a"), ("input-moved", "/inputs/b")])

    def test_keys_are_read_and_saved(self):
        def tree(kind, context, *children):
            return {"type": kind, "context": json.dumps(context), "children_spec": children}

        def edit(program):
            leaf = tree(None, None)
            signature = program["graph_module"]["module_call_graph"][0]["signature"]
            inputs = tree("builtins.tuple", None, tree("builtins.tuple", None), tree("builtins.dict", ["ids"], leaf))
            signature["in_spec"] = json.dumps([1, inputs])
            signature["out_spec"] = json.dumps([1, tree("builtins.dict", ["past"], tree("builtins.list", None, leaf))])

        file = export(edit)
        saved = json.loads(shaped("model", "--json", "-", stdin=base64.b64decode(file["base64"])).stdout)
        self.assertEqual((saved["inputs"][0]["key"], saved["outputs"][0]["key"]), ("ids", "past.0"))
        self.assertTrue(compat(saved, file)["ok"])

    def test_a_guard_narrows_the_inputs(self):
        plain = export(lambda program: None)
        even = export(lambda program: program.update(guards_code=["(L['input'].size()[0] % 2) == 0"]))
        self.assertEqual([compat(*pair)["ok"] for pair in ((even, plain), (even, even))], [True, True])
        answer = compat(plain, even)
        self.assertEqual(rules(answer), [("input-condition", "/inputs/input")])
        for given, verdict in ((answer["breaks"][0]["example"], False), ("f32[4,5,9]", True)):
            self.assertIs(ask("fits", {"model": even, "inputs": {"input": given}})["ok"], verdict)

    def test_a_bare_infinity_is_read(self):
        def edit(program):
            for name, value in (("low: NaN}", -math.inf), ("fill", math.nan)):
                constant = {"constant_input": {"name": name, "value": {"as_float": value}}}
                program["graph_module"]["signature"]["input_specs"].append(constant)
                program["graph_module"]["graph"]["inputs"].append({"as_float": value})

        inputs = ask_all([("model", export(edit))])[0]["inputs"][1:]
        self.assertEqual([(each["name"], each["text"]) for each in inputs], [("low: NaN}", "float"), ("fill", "float")])

    def test_a_constant_is_given_as_itself(self):
        given = [{"model": model({"n": "Literal[2]"}), "inputs": {"n": n}} for n in (2, 3, "int")]
        self.assertEqual([ask("fits", request)["ok"] for request in given], [True, False, None])


class Weights(unittest.TestCase):
    def reasons(self, old, new):
        return [(found["rule"], found["reason"]) for found in compat(old, new)["breaks"]]

    def test_one_cause_is_one_break(self):
        self.assertEqual(
            self.reasons(layers(), layers(vocabulary=128)),
            [("weight-resized", "2 weights (embed.weight, head.weight): size 100 became 128")],
        )
        (found,) = compat(layers(), layers(dtype="bf16"))["breaks"]
        self.assertEqual((found["rule"], len(found["paths"])), ("weight-retyped", 10))
        self.assertEqual(
            self.reasons(layers(), layers(2)),
            [
                (
                    "weight-missing",
                    "4 weights (layers.{2..3}.k.weight, layers.{2..3}.q.weight): missing from the new side",
                )
            ],
        )
        self.assertEqual(rules(compat(layers(3), layers())), [("weight-extra", "/weights/layers.3.k.weight")])

    def test_a_prefix_explains_everything_and_hides_nothing(self):
        ((rule, reason),) = self.reasons(layers(), layers(prefix="_orig_mod."))
        self.assertEqual(rule, "weight-prefix")
        self.assertIn('only the new names have "_orig_mod."', reason)
        found = dict(self.reasons(layers(prefix="bert."), layers(prefix="model.", vocabulary=7)))
        self.assertEqual(set(found), {"weight-prefix", "weight-resized"})
        self.assertIn('the prefix "bert." became "model."', found["weight-prefix"])

    def test_a_lone_twin_may_be_a_tied_weight(self):
        stored = {"embed": "f32[100,8]", "norm": "f32[8]"}
        (found,) = compat({"weights": {**stored, "head": "f32[100,8]"}}, {"weights": stored})["breaks"]
        self.assertEqual(found["rule"], "weight-missing")
        self.assertIn('tied to "embed"', found["fix"])

    def test_nothing_to_compare_is_not_a_pass(self):
        for old, new in [({}, {}), (layers(), model({"x": "f32[2]"})), (model({"x": "f32[2]"}), {})]:
            answer = compat(old, new)
            self.assertEqual((answer["ok"], rules(answer, "unchecked")), (None, [("nothing-compared", "")]))
        self.assertIsNone(compat({"weights": {"w": "f32[2]"}}, {"weights": {"w": "f32[?]"}})["ok"])


class Fits(unittest.TestCase):
    MODEL = model({"x": "f32[b:1..64,s]", "mask": "Optional[bool[b,s]]"}, {"y": "f32[b,2*s-4]", "n": "i64[u0]"})

    def fits(self, **inputs):
        return ask("fits", {"model": self.MODEL, "inputs": inputs})

    def test_outputs_get_their_sizes(self):
        answer = self.fits(x="f32[3,5]")
        self.assertEqual([output["text"] for output in answer["outputs"]], ["f32[3,6]", "i64[?]"])
        self.assertEqual(answer["dims"], {"b": 3, "s": 5})

    def test_refusals_name_the_place_and_both_sides(self):
        self.assertEqual(self.fits(x="f32[65,5]")["reason"], 'input "x", dimension 0: expected 1 to 64, found 65')
        self.assertEqual(
            self.fits(x="f32[3,5]", mask="bool[3,4]")["reason"],
            'input "mask", dimension 1: expected s, found 4; dimension 1 of "x" makes s 5',
        )
        self.assertEqual(
            rules(self.fits(maks="bool[3,4]")), [("input-unexpected", "/inputs/maks"), ("input-missing", "/inputs/x")]
        )
        self.assertEqual(rules(self.fits(x="f32[3,1]")), [("output-size", "/outputs/y")])

    def test_what_depends_on_an_open_size_cannot_be_told(self):
        self.assertIsNone(self.fits(x="f32[?,5]")["ok"])
        self.assertEqual(self.fits(x="f32[n,5]")["unchecked"][0]["example"], "f32[65,5]")
        self.assertTrue(self.fits(x="f32[n:1..8,5]")["ok"])

    def test_names_that_never_stand_alone_are_solved(self):
        request = {"model": model({"x": "f32[a*b,a+b]"}, {"y": "f32[a]"}), "inputs": {"x": "f32[9,6]"}}
        self.assertEqual(ask("fits", request)["outputs"][0]["text"], "f32[3]")
        self.assertFalse(ask("fits", request | {"inputs": {"x": "f32[9,7]"}})["ok"])


class Commands(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_every_model_fits_itself_and_its_saved_interface(self):
        compared = 0
        for path in sorted(MODELS.iterdir()):
            saved = shaped("model", "--json", path)
            # The two with maps pass them through an Identity, which takes none.
            if saved.returncode == 0 and not path.name.startswith(("nothing", "map.", "sequence-of-maps.")):
                runtime = ["--runtime", "onnx"] if path.suffix == ".onnx" else []
                for operands in ((path, path), ("-", path), (path, "-")):
                    result = shaped("compat", *operands, *runtime, stdin=saved.stdout)
                    self.assertEqual(result.returncode, 0, (path, result.stdout))
                compared += 1
        self.assertGreater(compared, 90)

    def test_a_checkpoint_against_other_formats(self):
        shapes = {"a.weight": [3, 2], "a.bias": [3]}
        pickle = model_files.write(self.folder / "a.pt", model_files.checkpoint(shapes))
        safe = model_files.write(self.folder / "a.safetensors", model_files.safetensors(shapes))
        self.assertEqual(shaped("compat", pickle, safe).stdout, b"compatible; compared 2 weights\n")
        result = shaped("compat", MODELS / "convnet.pt", MODELS / "transformer.safetensors")
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"weight-missing", result.stdout)

    def test_an_export_fits_onnx_with_the_same_tensors(self):
        inputs, outputs = (
            [model_files.onnx_value("input", ["a", "b", 9])],
            [model_files.onnx_value("linear", ["a", "b", 2])],
        )
        parts = model_files.onnx(
            inputs, outputs, [model_files.onnx_tensor("w", [9, 2])], [node("linear = MatMul(input, w)")]
        )
        path = model_files.write(self.folder / "m.onnx", parts)
        result = shaped("compat", MODELS / "no-maximum.pt2", path)
        self.assertEqual(result.stdout, b"compatible; compared 1 input, 1 output\n")

    def test_inferred_outputs_stand_in_for_vague_declared_ones(self):
        def written(name, operator, declared):
            node = model_files.field(1, "x") + model_files.field(2, "y") + model_files.field(4, operator)
            inputs, outputs = [model_files.onnx_value("x", ["n", 3])], [model_files.onnx_value("y", declared)]
            return model_files.write(self.folder / name, model_files.onnx(inputs, outputs, nodes=[node]))

        exact, vague = written("a.onnx", "Relu", ["n", 3]), written("b.onnx", "Relu", ["y_dim_0", "y_dim_1"])
        turned = written("c.onnx", "Transpose", ["y_dim_0", "y_dim_1"])
        self.assertEqual([shaped("compat", *pair).returncode for pair in ((exact, vague), (vague, turned))], [0, 1])
        self.assertIn(b"y: f32[3,7]", shaped("fits", turned, "x=f32[7,3]").stdout)

    def test_lists_of_schemas(self):
        (self.folder / "old.txt").write_text("\ufeffx::f(Tensor a) -> Tensor\r\n\r\nx::g(int n) -> int\r\n")
        (self.folder / "new.txt").write_text("x::f(Tensor a, int b) -> Tensor\n")
        result = shaped("compat", self.folder / "old.txt", self.folder / "new.txt", "--json")
        self.assertEqual((result.returncode, len(json.loads(result.stdout)["breaks"])), (1, 2))
        mixed = shaped("compat", self.folder / "old.txt", MODELS / "convnet.pt")
        self.assertEqual(mixed.returncode, 2)
        self.assertIn(b"two of a kind", mixed.stderr)

    def test_fits_reads_an_array_file(self):
        header = "{'descr': '<f4', 'fortran_order': True, 'shape': (4, 5, 9), }"
        path = model_files.write(self.folder / "x.npy", model_files.npy(header, 720))
        result = shaped("fits", MODELS / "no-maximum.pt2", f"input={path}")
        self.assertEqual(result.returncode, 0)
        self.assertIn(b"linear: f32[4,5,2]", result.stdout)
        self.assertEqual(shaped("fits", MODELS / "no-maximum.pt2", "input=f32[4,2,9]").returncode, 1)
        self.assertIn(b"absent.npy", shaped("fits", MODELS / "no-maximum.pt2", "input=absent.npy").stderr)
