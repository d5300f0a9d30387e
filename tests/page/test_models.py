"""The Models view, held to the command."""

import json
import re
import shutil
import signal
import subprocess

import model_files
from harness import CASES, ROOT, Daemon, shaped
from page_test import EXAMPLES, MARKUP, PageTest, only_in_chromium

KINDS = {0: "yes", 1: "no", 2: "problem", 3: "unknown"}


def command(name, *paths, options=()):
    """The kind of its verdict and its answer, when it is run beside the first path."""
    folder = paths[0].parent
    names = [path.name if path.parent == folder else path for path in paths]
    done = shaped(name, "--json", *names, *options, cwd=folder)
    return KINDS[done.returncode], json.loads(done.stdout)


def told(answer):
    """All that a card must say of an answer."""
    findings = [one for key in ("breaks", "errors", "unchecked", "assumed") for one in answer.get(key, [])]
    findings += [one for result in answer.get("results", []) for one in result["findings"]]
    findings += answer.get("requires", []) + answer.get("branches", {}).get("requires", [])
    findings += [answer, *answer.get("outputs", [])]
    keys = ("condition", "node", "old", "new", "example", "fix", "brief", "detail", "needs")
    texts = [one[key] for one in findings for key in keys if key in one]
    return texts + [one["reason"] for one in findings if "rule" in one]


def write_shards(folder, count, layers=1):
    """Each layer is 1 GiB, and a hole."""
    names = {}
    for shard in range(count):
        shapes = {f"layers.{shard * layers + layer}.weight": [16384, 16384] for layer in range(layers)}
        name = f"model-{shard + 1:05}-of-{count:05}.safetensors"
        model_files.write(folder / name, model_files.safetensors(shapes))
        names.update(dict.fromkeys(shapes, name))
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": names}))


class ModelsTest(PageTest):
    view = "models"

    def assert_card(self, region, kind, answer):
        self.assertEqual(self.browser.each(f"{region} > .verdict", "className"), [f"verdict {kind}"])
        text = self.browser.text(region)
        self.assertEqual([part for part in told(answer) if part not in text], [])

    def rows(self, slot=0):
        return [*zip(self.browser.texts(f"#tensors-{slot} dt"), self.browser.texts(f"#tensors-{slot} dd"))]


class Verdicts(ModelsTest):
    def test_one_model_gets_what_verify_says(self):
        names = "models/ranges.pt2 models/branch.pt2 models/data-dependent.pt2 exports/squeezenet-broken.pt2"
        names += " exports/control.pt2 models/external.onnx onnx/unet-legacy.onnx models/cut.safetensors"
        paths = [CASES / name for name in names.split()]
        paths += [EXAMPLES / name for name in ("coreml/unet.mlmodel", "contradicted.gguf", "exports/baseline.json")]
        paths += [EXAMPLES / f"folders/{name}" for name in ("llama", "resized", "adapter")]
        kinds = set()
        for path in paths:
            with self.subTest(path.name):
                alone = self.scratch() / path.name
                (shutil.copytree if path.is_dir() else shutil.copy)(path, alone)
                self.choose(0, alone)
                kind, answer = command("verify", alone)
                self.assert_card("#model-0 .verification", kind, answer)
                kinds.add(kind)
        self.assertEqual(kinds, set(KINDS.values()))

    def test_a_triton_repository_gets_what_check_says(self):
        self.choose(0, EXAMPLES / "model_repository")
        self.assert_card("#model-0 .verification", *command("check", EXAMPLES / "model_repository"))

    def test_two_get_what_compat_says_either_way_round(self):
        for old, new in [
            (CASES / "models/convnet.safetensors", CASES / "models/transformer.pt"),
            (EXAMPLES / "exports/baseline.json", EXAMPLES / "exports/wider.onnx"),
            (EXAMPLES / "folders/llama", EXAMPLES / "folders/resized"),
            (CASES / "models/cut.safetensors", CASES / "models/convnet.safetensors"),
        ]:
            self.choose(0, old)
            self.choose(1, new)
            for pair in [(old, new), (new, old)]:
                self.assert_card("#comparison", *command("compat", *pair))
                self.click("#swap")

    def test_a_pt2_that_declares_the_same_and_adds_a_condition(self):
        folder = self.scratch()
        names = [f"./named-pt2/guard-multiple-{name}.pt2" for name in ("any", "by4")]
        subprocess.run(["tar", "xf", ROOT / "tests/verdicts/gate.tar.xz", "-C", folder, *names], check=True)
        for slot, name in enumerate(names):
            self.choose(slot, folder / name)
        self.assert_card("#comparison", "no", command("compat", *(folder / name for name in names))[1])
        self.assertIn("input-condition", self.browser.text("#comparison"))
        self.click("#swap")
        self.assertEqual(self.browser.text("#comparison strong"), "Yes: nothing broke")

    def test_two_of_one_name(self):
        for slot, name in enumerate(["ranges.pt2", "static.pt2"]):
            self.choose(slot, shutil.copy(CASES / "models" / name, self.scratch() / "m.pt2"))
        self.assert_card("#comparison", *command("compat", CASES / "models/ranges.pt2", CASES / "models/static.pt2"))

    def test_json_is_read(self):
        path = self.scratch() / "config.json"
        path.write_text('{"hidden_size": 8}')
        self.choose(0, path)
        self.assertEqual(len(self.browser.texts("#view-models .verdict")), 1)
        self.assert_card("#model-0 .verification", *command("verify", path))


class Choosing(ModelsTest):
    def test_a_folder_of_any_size_is_listed_without_its_weights(self):
        folder = self.scratch() / "big"
        write_shards(folder, 20, layers=150)
        with Daemon("--max-upload", "1M", "--max-spool", "4M") as daemon:
            self.open("models", daemon)
            self.choose(0, folder)
        self.assertEqual(self.browser.text(".totals"), "safetensors · 805,306,368,000 parameters · 2.9 TiB")
        self.assertEqual(self.rows(), [("layers.{0..2999}.weight", "f32[16384,16384] x3000")])
        self.enter("#search", "S.2999 f32")
        self.assertEqual(self.rows(), [("layers.2999.weight", "f32[16384,16384]")])
        self.enter("#search", "weight")
        while self.browser.texts("#tensors-0 .more"):
            self.click("#tensors-0 .more")
        self.assertEqual(len(set(self.rows())), 3000)

    def test_the_rows_are_those_of_the_command(self):
        path = CASES / "models/transformer.pt"
        self.choose(0, path)
        lines = [line.split() for line in shaped("model", path).stdout.decode().splitlines() if line.startswith("  ")]
        self.assertEqual([" ".join(row).split() for row in self.rows()], lines)

    def test_a_large_checkpoint(self):
        path = self.scratch() / "big.pt"
        model_files.write(path, model_files.checkpoint({MARKUP: [16384, 16384]}))
        self.choose(0, path)
        self.assertEqual(self.rows(), [(MARKUP, "f32[16384,16384]")])
        self.assertEqual(self.browser.texts("img"), [])

    def test_shards_chosen_together_are_one_model(self):
        folder = self.scratch()
        write_shards(folder, 2)
        self.choose(0, *folder.iterdir())
        self.assertEqual(self.rows(), [("layers.{0..1}.weight", "f32[16384,16384] x2")])
        self.assertEqual(self.browser.text("#comparison"), "")
        self.choose(0, *folder.glob("*.safetensors"))
        self.assertIn("their index (*.index.json) is missing", self.browser.text("#model-0"))

    def test_of_two_models_chosen_together_one_can_be_named_or_both_compared(self):
        paths = EXAMPLES / "exports/net.onnx", EXAMPLES / "exports/wider.onnx"
        self.choose(0, *paths)
        self.assertIn("name one", self.browser.text("#model-0"))
        self.enter("#slot-0 .path", "chosen/wider.onnx")
        self.assert_card("#model-0 .verification", *command("verify", paths[1]))
        self.click("#slot-0 .split")
        self.assert_card("#comparison", *command("compat", *paths))
        self.click("#slot-1 .remove")
        self.assertEqual(self.browser.text("#comparison, #model-1, #tensors-1").strip(), "")

    @only_in_chromium
    def test_folders_dropped_anywhere_fill_the_slots_in_turn(self):
        self.open("ask")
        folders = self.scratch() / "a", self.scratch() / "b"
        for slot, folder in enumerate(folders):
            write_shards(folder, 110 + slot)
            self.browser.drop(folder)
            self.wait_for(f"#model-{slot} .name", folder.name)
        self.settle()
        self.assert_card("#comparison", *command("compat", *folders))

    def test_a_file_that_changes_is_not_judged_by_its_old_bytes(self):
        path = self.scratch() / "net.onnx"
        shutil.copy(EXAMPLES / "exports/net.onnx", path)
        self.choose(0, path)
        shutil.copy(EXAMPLES / "exports/wider.onnx", path)
        self.choose(1, EXAMPLES / "exports/net.onnx")
        for region in ("#model-0", "#comparison"):
            self.assertIn("net.onnx has changed or gone since it was chosen", self.browser.text(region))
            self.assertNotIn("Yes", self.browser.text(region))
        self.choose(0, path)
        self.assert_card("#model-0 .verification", *command("verify", path))

    def test_progress_takes_the_place_of_the_last_verdict(self):
        with Daemon() as daemon:
            self.open("models", daemon)
            self.choose(0, CASES / "models/ranges.pt2")
            daemon.process.send_signal(signal.SIGSTOP)
            try:
                self.browser.type("#slot-0 .files", str(CASES / "exports/squeezenet-broken.pt2"))
                self.wait_for("#model-0", "Read 0 bytes of")
                self.assertEqual(self.browser.each("#view-models .verdict", "className"), ["verdict waiting"])
            finally:
                daemon.process.send_signal(signal.SIGCONT)
            self.wait_for("#model-0 .verdict.no", "has 48 channels")


class Sizes(ModelsTest):
    UNET = CASES / "onnx/unet-legacy.onnx"

    def choose_unet(self):
        self.choose(0, self.UNET, CASES / "onnx/weights.bin")
        self.enter("#slot-0 .path", f"chosen/{self.UNET.name}")

    def type_sizes(self, **sizes):
        for name, size in sizes.items():
            self.enter(f"#sizes [name={name}]", str(size))
        return [f"--dim={name}={size}" for name, size in sizes.items()]

    def test_sizes_give_the_outputs_and_the_cost_of_the_command(self):
        self.choose_unet()
        _, formulas = command("cost", self.UNET)
        self.assertEqual(self.facts("#model-0 .amounts")["operations"], formulas["flops"])
        self.assertIn("batch = 1, h = 256, w = 256", self.browser.text("#model-0 .cost"))
        options = self.type_sizes(batch=2**24, h=1004, w=1012)
        self.assert_card("#model-0 .cost", *command("verify", self.UNET, options=options))
        _, cost = command("cost", self.UNET, options=options)
        self.assertGreater(cost["flops"], 2**53)
        amounts = [re.sub(r"\D", "", text.split()[0]) for text in self.browser.texts("#model-0 .amounts dd")]
        self.assertEqual(amounts, [str(cost[key]) for key in ("flops", "parameter_bytes", "peak_activation_bytes")])
        self.assertIn(
            f"{cost['peak_activation_bytes']:,} bytes at {cost['peak_node']}", self.browser.text("figcaption")
        )

    def test_the_chart_has_a_bar_for_each_step(self):
        self.choose_unet()
        steps = self.daemon.post("/v1/cost?memory=true", self.UNET.read_bytes())[1]["memory"]
        script = (
            "return [...document.querySelectorAll('.bars span')].map((bar) => bar.style.getPropertyValue('--height'))"
        )
        heights = [round(float(height.removesuffix("%"))) for height in self.browser.run(script)]
        peak = max(step["bytes"] for step in steps)
        self.assertEqual(heights, [round(100 * step["bytes"] / peak) for step in steps])
        self.click(".bars span:nth-child(2)")
        self.assertIn(steps[1]["node"], self.browser.text("figcaption"))

    def test_a_size_that_does_not_run_or_is_no_number_has_no_cost(self):
        self.choose_unet()
        for size, kind in [(6, "no"), ("six", "problem")]:
            options = self.type_sizes(h=size)
            self.assert_card("#model-0 .cost", kind, command("verify", self.UNET, options=options)[1])
            self.assertEqual(self.browser.texts(".amounts, .chart"), [])

    def test_sizes_and_the_search_outlast_a_reload(self):
        self.choose_unet()
        self.type_sizes(batch=3)
        self.enter("#search", "bias")
        before = self.browser.text("#view-models")
        self.browser.reload()
        self.settle()
        self.choose_unet()
        self.assertEqual(self.browser.text("#view-models"), before)
        self.assertEqual(self.browser.each("#sizes input, #search", "value"), ["3", "", "", "bias"])
