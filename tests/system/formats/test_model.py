"""`shaped model`: the table, the saved form, folders, refusals and huge files."""

import base64
import json
import os
import pickle
import pty
import re
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

import model_files as files
from harness import CASES, ROOT, SANITIZED, SHAPED, shaped
from model_files import Hole, field, pickled, pickled_tensor, repeated
from peak_memory import peak_memory

MODELS = CASES / "models"
PROGRAM = zipfile.Path(MODELS / "derived.pt2", "derived/models/model.json").read_bytes()
with zipfile.ZipFile(MODELS / "derived.pt2") as archive:
    PACKAGE = {name: [archive.read(name)] for name in archive.namelist()}
BASELINE = ROOT / "tests/system/fixtures/interface-v1.json"
LAYERS = {f"layers.{i}.{name}": shape for i in range(12) for name, shape in (("w", [8, 4]), ("b", [8]))}


class ModelTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, parts, name="model"):
        return files.write(self.folder / name, parts)

    def output(self, *arguments, **options):
        result = shaped("model", *arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.decode()

    def interface(self, path):
        return json.loads(self.output(path, "--json"))

    def names(self, path):
        return [weight.get("name") for weight in self.interface(path)["weights"]]

    def assert_refused(self, path, *words):
        result = shaped("model", path)
        self.assertEqual((result.returncode, result.stdout), (2, b""))
        for word in words:
            self.assertIn(word, result.stderr.decode())


class Table(ModelTest):
    def test_layers_fold_and_totals_do_not(self):
        path = self.write(files.safetensors({**LAYERS, "layers.12.w": [9, 4]}))
        self.assertEqual(
            self.output(path).splitlines(),
            [
                "format: safetensors",
                "weights",
                "  layers.{0..11}.b  f32[8]    x12",
                "  layers.{0..11}.w  f32[8,4]  x12",
                "  layers.12.w       f32[9,4]",
                "total: 25 tensors, 516 parameters, 2,064 bytes (2.0 KiB)",
            ],
        )
        self.assertEqual(self.output(path, "--all").count("layers."), 25)

    def test_inputs_keep_their_order(self):
        inputs = [files.onnx_value(name, ["n"]) for name in ("z", "past.0", "past.1", "a")]
        rows = self.output(self.write(files.onnx(inputs))).splitlines()[2:5]
        self.assertEqual([row.split()[0] for row in rows], ["z", "past.{0..1}", "a"])

    def test_onnx_constants_are_counted_apart(self):
        attributes = [
            field(1, "value") + field(5, files.onnx_tensor("", [2, 3])),
            field(1, "value_ints") + repeated(8, [1, 300, 5]),
            field(1, "value_float") + [b"\x15\0\0\0\0"],
        ]
        nodes = [field(4, "Constant") + field(5, attribute) for attribute in attributes]
        nodes.append(nodes[0] + field(7, "com.example"))
        path = self.write(files.onnx(weights=[files.onnx_tensor("w", [5])], nodes=nodes))
        interface = self.interface(path)
        self.assertEqual(interface["parameters"], 5)
        self.assertEqual(interface["constants"], {"count": 3, "elements": 10, "nbytes": 52})
        self.assertIn("constants: 3 tensors, 10 elements, 52 bytes", self.output(path))

    def test_names_stay_text(self):
        self.assertIn(r"a\x1b[2J\x0ab", self.output(self.write(files.safetensors({"a\x1b[2J\nb": [1]}))))

    def test_colour_is_for_terminals(self):
        def on_terminal(**environment):
            leader, follower = pty.openpty()
            with open(leader, "rb", 0) as screen, open(follower, "wb") as terminal:
                subprocess.run([SHAPED, "model", MODELS / "named.onnx"], stdout=terminal, env=environment, check=True)
                return screen.read(4096)

        self.assertIn(b"\x1b[", on_terminal())
        self.assertNotIn(b"\x1b[", on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b[", self.output(MODELS / "named.onnx"))


class CoreML(ModelTest):
    def test_enumerated_shapes_and_images(self):
        enumerated = self.interface(MODELS / "network-enumerated.mlmodel")["inputs"][0]
        self.assertEqual(sorted(enumerated["shapes"]), [[1, 38], [1, 76], [4, 38]])
        self.assertEqual(enumerated["type"], "f64[?:1..4,?:38..76]")
        image = self.interface(MODELS / "network-image.mlmodel")["inputs"][0]
        self.assertEqual(image["type"], "u8[3,38,46]")
        self.assertIn(image["image"], ("RGB", "BGR"))

    def test_flexible_images(self):
        def input_of(flexibility):
            feature = field(1, "photo") + field(3, field(4, field(3, 40) + flexibility))
            return self.interface(self.write(field(1, 7) + field(2, field(1, feature)) + field(500, [])))["inputs"][0]

        ranged = input_of(field(31, field(1, field(1, 8) + field(2, 64)) + field(2, field(1, 2) + field(2, -1))))
        self.assertEqual((ranged["type"], ranged["image"]), ("f16[1,?:2..,?:8..64]", "GRAYSCALE_FLOAT16"))
        listed = input_of(field(21, repeated(1, [field(1, 640) + field(2, 480), field(1, 320) + field(2, 240)])))
        self.assertEqual(listed["shapes"], [[1, 480, 640], [1, 240, 320]])

    def test_unnamed_weights_give_no_total(self):
        self.assertIsNone(self.interface(MODELS / "classifier-words.mlmodel")["parameters"])

    def test_compressed_weights_count_as_stored(self):
        def stored(dtype, size):
            return field(2, field(1, field(1, dtype) + field(2, 1) + field(3, field(1, field(1, size))))) + field(5, [])

        def entry(key, value):
            return field(1, key) + field(2, value)

        operation = field(1, "constexpr_lut_to_dense") + field(3, field(1, "w"))
        operation += field(2, entry("indices", field(1, field(2, stored(35, 64))))) + field(
            5, entry("lut", stored(10, 16))
        )
        program = field(2, entry("main", field(2, "CoreML8") + field(3, entry("CoreML8", field(3, operation)))))
        path = self.write(field(1, 9) + field(2, []) + field(502, program))
        self.assertEqual((self.names(path), self.interface(path)["nbytes"]), (["w.indices", "w.lut"], 64))

    def test_package(self):
        self.write([(MODELS / "program.mlmodel").read_bytes()], "a.mlpackage/Data/com.apple.CoreML/model.mlmodel")
        self.assertEqual(self.output(self.folder / "a.mlpackage"), self.output(MODELS / "program.mlmodel"))


class Exported(ModelTest):
    def test_other_layouts(self):
        flat = {"serialized_state_dict.pt": [], "serialized_constants.pt": [], "version": [b"8.2"]}
        for members in (
            {"serialized_exported_program.json": [PROGRAM], **flat},
            {re.sub(r"/model\b|/model(?=_)", "/encoder", name): data for name, data in PACKAGE.items()},
        ):
            self.assertEqual(self.interface(self.write(files.zip64(members))), self.interface(MODELS / "derived.pt2"))

    def test_refusals(self):
        later = PROGRAM.replace(b'"major": 8', b'"major": 9')
        for members, words in (
            ({"a/data/aotinductor/model/x.so": []}, "AOTInductor"),
            ({"a/models/x.json": [], "a/models/y.json": []}, "several programs"),
            ({"a/models/model.json": [later]}, "schema version 9"),
        ):
            self.assert_refused(self.write(files.zip64({**members, "a/archive_format": [b"pt2"]})), words)


class Saved(ModelTest):
    def test_every_model_reads_back_the_same(self):
        for path in sorted(MODELS.iterdir()):
            if path.stem != "cut":
                with self.subTest(path.name):
                    saved = self.output(path, "--json")
                    self.assertEqual(self.output("-", "--json", stdin=saved), saved)
                    self.assertEqual(self.output("-", "--json", stdin=shaped("query", "model", path).stdout), saved)

    def test_version_1_keeps_opening(self):
        self.assertEqual(self.interface(BASELINE), json.loads(BASELINE.read_text()))

    def test_a_changed_tensor_changes_its_line_and_the_totals(self):
        old, new = (
            self.output(self.write(files.safetensors(shapes)), "--json").splitlines()
            for shapes in (LAYERS, {**dict(reversed(LAYERS.items())), "layers.3.b": [9]})
        )
        changed = [line.strip() for line, before in zip(new, old, strict=True) if line != before]
        self.assertEqual(changed, ['{"name": "layers.3.b", "type": "f32[9]"},', '"parameters": 481,', '"nbytes": 1924'])

    def test_as_editors_save_it(self):
        text = b"\xef\xbb\xbf\r\n " + BASELINE.read_bytes().replace(b"\n", b"\r\n")
        self.assertEqual(self.interface(self.write([text])), self.interface(BASELINE))
        self.assert_refused(self.write([BASELINE.read_text().encode("utf-16")]), "UTF-16")

    def test_written_by_hand(self):
        written = self.write([b'{"inputs": {"x": "f32[n,3]"}, "weights": [{"name": "w", "type": "f32[n]"}]}'])
        self.assertEqual(self.interface(written)["inputs"], [{"name": "x", "type": "f32[n,3]"}])
        self.assertIsNone(self.interface(written)["parameters"])

    def test_faults_name_the_place(self):
        for text, words in (
            ('{"version": 3, "novelty": 1}', ["version 3", "upgrade"]),
            ('{"format": "ONNX"}', ["/format", '"onnx"']),
            ('{"input": []}', ["/input", '"inputs"']),
            ('{"inputs": [{"name": "x", "type": "f33[2]"}]}', ["/inputs/0/type"]),
            ('{"inputs": [{"name": "x", "type": "int"}, {"name": "x", "type": "str"}]}', ['two inputs are named "x"']),
        ):
            self.assert_refused(self.write([text.encode()], "saved.json"), "saved.json", *words)


class Shards(ModelTest):
    def shards(self, weight_map, writer=files.safetensors, index="model.safetensors.index.json"):
        self.write(writer({"b": [2], "a": [3]}), "net/one")
        self.write(writer({"c": [4]}), "net/two")
        self.write([json.dumps({"metadata": {}, "weight_map": weight_map}).encode()], f"net/{index}")
        return self.folder / "net"

    def test_folder_or_index(self):
        folder = self.shards({"a": "one", "c": "two", "b": "one"}, files.checkpoint, "pytorch_model.bin.index.json")
        for path in (folder, folder / "pytorch_model.bin.index.json"):
            self.assertEqual((self.names(path), self.interface(path)["parameters"]), (["a", "b", "c"], 9))

    def test_a_tensor_that_the_index_forgets_is_still_there(self):
        self.assertEqual(self.names(self.shards({"a": "one", "c": "two"})), ["a", "b", "c"])

    def test_links_as_in_a_download_cache(self):
        (self.folder / "snapshot").mkdir()
        for number, path in enumerate(sorted(self.shards({"a": "one", "b": "one", "c": "two"}).iterdir())):
            path.rename(self.folder / f"blob{number}")
            (self.folder / "snapshot" / path.name).symlink_to(f"../blob{number}")
        for path in ("snapshot", "snapshot/model.safetensors.index.json"):
            self.assertEqual(self.names(self.folder / path), ["a", "b", "c"])

    def test_broken_promises(self):
        self.assert_refused(self.shards({"a": "one", "c": "three"}), 'shard "three"', "missing")
        self.assert_refused(self.shards({"a": "one", "c": "one"}), 'tensor "c"', 'missing from "one"')
        folder = self.shards({"a": "one", "c": "two"})
        (folder / "two").write_text("version https://git-lfs.github.com/spec/v1\n")
        self.assert_refused(folder, "two: ", "Git LFS")

    def test_an_index_stays_in_its_folder(self):
        outside = self.write(files.safetensors({"a": [1]}), "outside")
        for name in ("../outside", "x/../../outside", str(outside)):
            self.assert_refused(self.shards({"a": name}), "outside its folder")

    def test_folders_without_an_index(self):
        self.assert_refused(self.folder, "no model file")
        self.write(files.safetensors({"a": [1]}), "adapter.safetensors")
        self.assertEqual(self.names(self.folder), ["a"])
        self.write([], "other.onnx")
        self.assert_refused(self.folder, "name one")
        self.write(files.safetensors({"a": [1]}), "part/model-00001-of-00002.safetensors")
        self.assert_refused(self.folder / "part", "index", "missing")


class Variants(ModelTest):
    def pipeline(self, **components):
        index = {"_class_name": "DDPMPipeline", "scheduler": ["diffusers", "DDPMScheduler"], "checker": [None, None]}
        index |= {"unet": ["diffusers", "UNet2DModel"], "text": ["transformers", "CLIPTextModel"]} | components
        self.write([b"\xef\xbb\xbf", json.dumps(index).encode()], "pipe/model_index.json")
        self.write([b"{}"], "pipe/scheduler/scheduler_config.json")
        self.write(files.safetensors({"full": [2]}), "pipe/unet/diffusion_pytorch_model.safetensors")
        self.write(files.safetensors({"half": [2]}), "pipe/unet/diffusion_pytorch_model.fp16.safetensors")
        self.write(files.checkpoint({"w": [3]}), "pipe/text/pytorch_model.bin")
        return self.folder / "pipe"

    def test_components_go_under_their_names(self):
        folder = self.pipeline()
        self.assertEqual((self.names(folder), self.interface(folder)["format"]), (["text.w", "unet.full"], "diffusers"))
        self.assertEqual(shaped("verify", folder).returncode, 3)

    def test_a_tokenizer_may_have_weights(self):
        self.write(files.safetensors({"w": [2]}), "pipe/sound/diffusion_pytorch_model.safetensors")
        self.assertIn("sound.w", self.names(self.pipeline(sound=["diffusers", "SoundTokenizer"])))

    def test_a_variant_is_chosen_where_there_is_one(self):
        folder = self.pipeline()
        self.assertEqual(self.names(f"{folder}@fp16"), ["text.w", "unet.half"])
        self.assertEqual(self.names(f"{folder}@fp16#unet"), ["half"])
        self.assertEqual(self.names(f"{folder}/unet@fp16"), ["half"])
        self.assertEqual(shaped("compat", folder, f"{folder}@fp16").returncode, 1)
        for path in (f"{folder}@bf16", f"{folder}/unet@bf16", f"{folder}/text/pytorch_model.bin@bf16"):
            self.assert_refused(path, "variant", '"bf16"')

    def test_a_lone_variant_needs_no_choosing(self):
        unet = self.pipeline() / "unet"
        (unet / "diffusion_pytorch_model.safetensors").unlink()
        self.assertEqual(self.names(unet), ["half"])
        self.write(files.safetensors({"ema": [2]}), "pipe/unet/diffusion_pytorch_model.non_ema.safetensors")
        self.assert_refused(unet, "name one")

    def test_broken_pipelines(self):
        self.assert_refused(self.pipeline(vae=["diffusers", "AutoencoderKL"]), '"vae"', "missing")
        self.assert_refused(self.pipeline(**{"..": ["diffusers", "AutoencoderKL"]}), "no folder beside it")
        (self.folder / "pipe/again").symlink_to(".")
        self.assert_refused(self.pipeline(again=["diffusers", "Model"]), "pipeline itself")
        (self.pipeline() / "text/pytorch_model.bin").unlink()
        self.assert_refused(self.folder / "pipe", "text: ", "no model file")
        alone = shaped("model", "-", stdin=(self.folder / "pipe/model_index.json").read_bytes())
        self.assertEqual(alone.returncode, 2)


class Selecting(ModelTest):
    def setUp(self):
        super().setUp()
        shapes = {"state_dict.w": [2], "state_dict_ema.w": [3], "optimizer.0.moment": [2]}
        self.training = self.write(files.checkpoint(shapes), "last.ckpt")
        self.released = self.write(files.safetensors({"w": [2]}), "net.safetensors")

    def test_either_side_of_compat(self):
        for part in (f"{self.training}#state_dict", f"{self.training}#state_dict."):
            self.assertEqual(shaped("compat", self.released, part).returncode, 0)
            self.assertEqual(shaped("compat", part, self.released).returncode, 0)
        self.assertEqual(
            shaped("compat", f"{self.training}#state_dict", f"{self.training}#state_dict_ema").returncode, 1
        )

    def test_in_requests(self):
        old, new = ({"base64": base64.b64encode(path.read_bytes()).decode()} for path in (self.released, self.training))
        for side, code in ((new, 1), (new | {"select": "state_dict"}, 0)):
            self.assertEqual(shaped("query", "compat", stdin=json.dumps({"old": old, "new": side})).returncode, code)
        sides = {"file": "last.ckpt#state_dict"}, {"file": "last.ckpt", "select": "state_dict"}
        request = {"old": sides[0], "new": sides[1]}
        checks = {"version": 1, "checks": [{"name": "same", "query": "compat", "request": request}]}
        result = shaped("check", self.write([json.dumps(checks).encode()], "checks.json"))
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_saved_interface_and_a_pipe(self):
        saved = self.write([self.output(self.training, "--json").encode()], "saved.json")
        self.assertEqual(self.names(f"{saved}#optimizer.0"), ["moment"])
        self.assertIn("1 tensor,", self.output("--", "-#state_dict", stdin=self.training.read_bytes()))

    def test_a_file_of_that_name_comes_first(self):
        self.assertEqual(self.names(self.write(files.safetensors({"own": [1]}), "last.ckpt#state_dict")), ["own"])
        self.assertEqual(self.names(f"{self.write(files.safetensors({'a.b': [1]}), 'run#2@x/net')}#a"), ["b"])

    def test_refusals(self):
        self.assert_refused(f"{self.training}#model", '"model."', '"optimizer", "state_dict", "state_dict_ema"')
        self.assert_refused(f"{MODELS}/weights.onnx#a", "inputs and outputs")
        self.assert_refused(self.folder / "absent#a", "absent#a", "No such file")


class Wholeness(ModelTest):
    def test_no_command_passes_a_damaged_file(self):
        sound = self.write(files.safetensors({"w": [2]}), "sound")
        tensor = b"}" + pickled("w") + pickled_tensor([2]) + b"s"
        for parts, words in (
            ([*files.safetensors({"w": [2]}), b"\0"], "follow its last tensor"),
            (files.checkpoint_of(tensor, {}), 'storage "data/0" is missing'),
            (files.checkpoint_of(tensor, {"archive/data/0": [Hole(4)]}), "has 4 bytes, and should have 8"),
            ([(CASES / "checkpoints/meta.pt").read_bytes()], '"w" has no data'),
            (
                files.zip64({"w.npy": files.npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}", 7)}),
                "w.npy: ",
            ),
        ):
            path = self.write(parts)
            for arguments in (("model", path), ("verify", path), ("compat", sound, path), ("compat", path, sound)):
                result = shaped(*arguments)
                self.assertEqual(result.returncode, 2)
                self.assertIn(words, result.stderr.decode())

    def test_json_that_safetensors_refuses(self):
        def file(name="a", shape="0", tail=""):
            text = f'{{"{name}": {{"dtype": "U8", "shape": [{shape}], "data_offsets": [0, 0]}}}}{tail}'.encode()
            return self.write([len(text).to_bytes(8, "little"), text])

        self.assertEqual(self.names(file(r"\ud83d\uDE00\\ud800", tail=" \r\n")), ["\U0001f600\\ud800"])
        for half in (r"\ud800", r"\uD800\u0041", r"\ud800\n0041", r"\\\udbffx", r"\udc00"):
            self.assert_refused(file(half), "at line 1")
        # The reader takes 32 KiB at a time, and each of these escapes lies across that edge.
        for size in range(2**15 - 14, 2**15 - 2):
            self.assert_refused(file(tail=" " * size + '"x'), "not valid JSON")
            metadata = '"__metadata__": {"a": "'.rjust(size)
            for escape, code in ((r"\ud83d\ude00", 0), (r"\ud83d\u0041", 2)):
                text = f'{{{metadata}{escape}"}}}}'.encode()
                self.assertEqual(shaped("model", self.write([len(text).to_bytes(8, "little"), text])).returncode, code)
        self.assert_refused(file(shape="-0"), "not a list of sizes")
        self.assert_refused(file(shape=f"{2**32}, {2**32}, 0"), "64 bits")

    def test_headers_that_numpy_refuses(self):
        header = "{'descr': '|u1', 'fortran_order': False, 'shape': (3,)}"
        for sound in (header + " # note\n", header.replace("3", "3L"), header.replace("u1", "S2")):
            self.output(self.write(files.npy(sound, 8)))
        for old, new in (
            ("}", "}x"),
            ("}", "}\0"),
            ("{", "\n {"),
            ("3,", "3"),
            ("3", "03"),
            ("u1", "S1x"),
            ("u1", f"S{2**32}"),
        ):
            self.assert_refused(self.write(files.npy(header.replace(old, new), 8)), "header is damaged")
        self.assert_refused(self.write([b"\x93NUMPY\1\1", *files.npy(header, 8)[1:]]), "version 1.1")

    def test_records_that_pytorch_refuses(self):
        for record, content, words in (
            ("archive/version", b"11\n", "version 11"),
            ("archive/.storage_alignment", b"x", "holds no size"),
            ("__MACOSX/archive", b"", "one folder"),
        ):
            records = {"archive/data/0": [Hole(8)], record: [content]}
            self.assert_refused(self.write(files.checkpoint_of(pickled_tensor([2]), records)), words)

        def legacy(version=1001, keys=("0",), length=b"\2"):
            values = (
                b"\x8a\x0a" + 0x1950A86A20F9469CFC6C.to_bytes(10, "little"),
                version,
                b"}",
                pickled_tensor([2]),
                keys,
            )
            return self.write([*(b"\x80\x02" + pickled(value) + b"." for value in values), length, Hole(15)])

        self.output(legacy())
        self.assert_refused(legacy(version=1000), "version is not 1001")
        self.assert_refused(legacy(length=b"\3"), "another length")
        self.assert_refused(legacy(keys=()), '"0" is missing')
        self.assert_refused(legacy(keys=("0", "1")), "belongs to no tensor")

    def test_a_shard_of_a_distributed_checkpoint(self):
        one = files.checkpoint_of(pickled_tensor([2]))
        self.assert_refused(self.write(one, "run/__0_0.distcp"), "one shard")
        self.assert_refused(self.write(one + one, "renamed.pt"), "one shard")
        self.assert_refused(self.folder / "run", ".metadata is missing")

    def test_the_metadata_of_one_without_its_shards(self):
        metadata = (ROOT / "tests/fuzz/corpus/dcp/dcp-sharded").read_bytes()
        self.assertIn(b"did not come with it", shaped("model", "-", stdin=metadata).stderr)
        self.write([metadata], "run/.metadata")
        self.assert_refused(self.folder / "run", ".distcp", "missing")

    def test_names_of_nested_tensors_and_arrays(self):
        corpus = ROOT / "tests/fuzz/corpus"
        for name in ("jagged.pt", "nested.pt"):
            self.assertEqual(self.names(corpus / "checkpoint" / name), ["bias", "rows.values"])
        for name in ("arrays-2.pt", "arrays-5.pt"):
            types = [
                weight["type"].partition("{")[0] for weight in self.interface(corpus / "checkpoint" / name)["weights"]
            ]
            self.assertEqual(types[:2], ["f16[2,3,4]", "f16[3,2,4]"])
        self.assertEqual(self.names(corpus / "npz/paths.npz"), ["a", "params/bias", "params/kernel", "params/step"])


class Refusals(ModelTest):
    def test_other_files_are_named(self):
        for parts, words in (
            ([b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"], "Git LFS pointer"),
            ([b"tjgg\3\0\0\0", Hole(64)], "before GGUF"),
            ([b"ftrt", Hole(64)], "TensorRT plan"),
            ([b"<!DOCTYPE html>"], "web page"),
            ([pickle.dumps({})], "plain Python pickle"),
            (files.zip64({"a.txt": []}), "zip archive"),
            (files.npy("{'descr': '|O', 'fortran_order': False, 'shape': ()}", 8), "Python objects"),
            (files.npy("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}", 4), "records"),
            ([], "empty"),
            ([b"hello, world"], "no known format"),
        ):
            self.assert_refused(self.write(parts, "net.onnx"), "net.onnx", words)

    def test_cut_off_anywhere(self):
        names = ["convnet.safetensors", "convnet.pt", "convnet.pt2", "weights.onnx", "vector.npy", "program.mlmodel"]
        for path in [*(MODELS / name for name in names), CASES / "checkpoints/legacy-training.pt"]:
            content = path.read_bytes()
            for size in (20, len(content) // 2, len(content) - 1):
                with self.subTest(path.name, size=size):
                    self.assert_refused(self.write([content[:size]]), "cut off")

    def test_a_pickle_is_never_run(self):
        mark = self.folder / "mark"
        call = b"cos\nmkdir\n" + pickled((str(mark),)) + b"R"
        self.assertEqual(self.names(self.write(files.checkpoint_of(pickled((call, pickled_tensor([2])))))), ["1"])
        self.assertFalse(mark.exists())

    def test_shared_and_cyclic_pickles(self):
        doubled = b"2\x86" * 100
        self.assertEqual(
            self.names(self.write(files.checkpoint_of(pickled((b"N" + doubled, pickled_tensor([2])))))), ["1"]
        )
        self.assert_refused(self.write(files.checkpoint_of(pickled_tensor([2]) + doubled)), "work limit")
        cyclic = b"}q\0(" + pickled("self") + b"h\0" + pickled("w") + pickled_tensor([2]) + b"u"
        self.assertEqual(self.names(self.write(files.checkpoint_of(cyclic))), ["w"])

    def test_a_quantized_layer_saved_whole(self):
        packed = b"ctorch\nScriptObject\n)\x81" + pickled((pickled_tensor([2]),)) + b"b"
        state = pickled(("_parameters", b"}", "_modules", b"}", "packed", packed))[:-1] + b"d"
        self.assertEqual(
            self.names(self.write(files.checkpoint_of(b"cnet\nLinear\n)\x81" + state + b"b"))), ["packed.0"]
        )

    def test_an_ordered_dict_of_python_2(self):
        opcodes = b"ccollections\nOrderedDict\n" + pickled(((("w", pickled_tensor([2])),),)) + b"R"
        self.assertEqual(self.names(self.write(files.checkpoint_of(opcodes))), ["w"])


class Size(ModelTest):
    def check_huge(self, parts, nbytes):
        path = self.write(parts)
        self.assertGreater(path.stat().st_size, 20 * 10**9)
        with path.open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        if not SANITIZED:
            self.assertLess(peak_memory("model", path), 16 << 20)
        self.assertEqual(self.interface(path)["nbytes"], nbytes)

    @unittest.skipIf(SANITIZED, "the sanitizers take more memory than the limit")
    def test_a_cached_file_is_not_kept_in_memory(self):
        path = self.write(files.onnx(weights=[files.onnx_tensor(f"w{i}", [2**15]) for i in range(400)]))
        path.read_bytes()
        self.assertLess(peak_memory("model", path), 16 << 20)

    @unittest.skipIf(SANITIZED, "the sanitizers take more memory than the limit")
    def test_a_file_or_a_pipe_may_be_larger_than_the_address_space(self):
        path = self.write(files.onnx(weights=[files.onnx_tensor(f"w{i}", [3 << 22]) for i in range(6)]))
        for command in ('"$0" model --json "$1"', 'cat "$1" | "$0" model --json -'):
            done = subprocess.run(["sh", "-c", f"ulimit -v 100000; {command}", SHAPED, path], capture_output=True)
            self.assertEqual(json.loads(done.stdout)["nbytes"], 6 * 4 * (3 << 22), done.stderr)

    def test_only_headers_are_touched(self):
        shapes = {"embedding": [2**20, 2**11], **{f"layers.{i}.w": [2**11, 2**11] for i in range(768)}}
        nbytes = 20 * 2**30
        self.check_huge(files.safetensors(shapes), nbytes)
        self.check_huge(files.checkpoint(shapes), nbytes)
        self.check_huge(files.onnx(weights=[files.onnx_tensor(*pair) for pair in shapes.items()]), nbytes)
        self.check_huge(files.npy(f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({nbytes},)}}", nbytes), nbytes)
        self.check_huge(field(1, 4) + field(2, []) + field(500, [Hole(nbytes)]), None)
        self.check_huge(files.zip64({**PACKAGE, "derived/data/weights/w": [Hole(nbytes)]}), 0)

    def test_arrays_are_passed_over(self):
        nbytes = 20 * 2**30
        array = files.npy(f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({nbytes},)}}", nbytes)
        self.check_huge(files.zip64({"table.npy": array}), nbytes)
        start = b"\x80\x05cnumpy._core.numeric\n_frombuffer\n(\x96" + nbytes.to_bytes(8, "little")
        end = b"cnumpy\ndtype\n" + pickled(("u1",)) + b"R" + pickled((nbytes,)) + pickled("C") + b"tR."
        self.check_huge(files.zip64({"a/data.pkl": [start, Hole(nbytes), end], "a/version": [b"3"]}), nbytes)

    def test_many_tensors(self):
        shapes = {f"layers.{i}.experts.{k}.w": [2] for i in range(100) for k in range(1000)}
        rows = self.output(self.write(files.safetensors(shapes))).splitlines()
        self.assertEqual(rows[2].split(), ["layers.{0..99}.experts.{0..999}.w", "f32[2]", "x100000"])
