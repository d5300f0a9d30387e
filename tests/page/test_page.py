"""The page, used in Chromium against a real daemon."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from browser import DOWN, ENTER, TAB, Browser
from harness import CASES, ROOT, Daemon, ask, shaped, wait_until

MARKUP = "<img src=x onerror=alert(1)>"
EXAMPLES = ROOT / "docs/examples"


def setUpModule():
    PageTest.daemon = Daemon()
    unittest.addModuleCleanup(PageTest.daemon.stop)
    PageTest.browser = Browser()
    unittest.addModuleCleanup(PageTest.browser.close)


class PageTest(unittest.TestCase):
    view = "ask"

    def setUp(self):
        self.browser.emulate(1280, "light")
        self.open(self.view)

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [], "an exception, or a breach of the Content-Security-Policy")

    def open(self, view, daemon=None):
        self.browser.open(f"{(daemon or self.daemon).url}/#{view}")
        self.settle()

    def settle(self):
        wait_until(lambda: self.browser.texts("[aria-busy=false]") and not self.browser.texts("[aria-busy=true]"))

    def enter(self, selector, text):
        self.browser.paste(selector, text)
        self.settle()

    def click(self, selector):
        self.browser.click(selector)
        self.settle()

    def ask(self, query, request):
        self.browser.paste("#query", query)
        self.enter("#request", request if isinstance(request, str) else json.dumps(request, indent=1))

    def choose(self, slot, *paths):
        self.browser.type(f"#slot-{slot} input", "\n".join(map(str, paths)))
        self.settle()

    def run_curl(self, **environment):
        command = self.browser.text("#curl")
        environment = {**os.environ, "no_proxy": "*", **environment}
        return subprocess.run(command, shell=True, env=environment, capture_output=True, check=True).stdout


class Asking(PageTest):
    def test_every_example_of_every_query_gets_the_answer_that_curl_does(self):
        names = [query["name"] for query in json.loads(self.daemon.request("GET", "/v1").data)["queries"]]
        self.assertCountEqual(self.browser.texts("#query option"), names)
        for name in set(names) - {"array"}:
            self.enter("#query", name)
            self.assertEqual(self.browser.text("#verdict strong"), "Yes", name)
            for index, label in enumerate(self.browser.texts("#examples button")):
                with self.subTest(name, example=label):
                    self.click(f"#examples button:nth-child({index + 1})")
                    self.assertEqual(json.loads(self.browser.text("#answer")), json.loads(self.run_curl()))

    def test_an_array_is_described(self):
        self.ask("array", {"type": "f32[200000000]"})
        self.assertIn("800,000,128 bytes", self.browser.text("#verdict"))
        self.assertIn("'shape': (200000000,)", self.browser.text("#answer"))

    def test_answers_follow_the_keys(self):
        self.ask("type", "")
        self.browser.type("#request", '{"type": "List[int]"}')
        self.settle()
        self.assertEqual(self.browser.texts("#verdict code"), ["List[int]"])

    def test_a_late_answer_is_dropped(self):
        self.ask("type", {"type": "int"})
        self.browser.run("""const send = fetch;
            window.fetch = async (path, { signal, ...options }) => {
                window.fetch = send;
                const text = await (await send(path, options)).text();
                await new Promise((resolve) => { window.release = resolve; });
                return { status: 200, text: async () => text };
            };""")
        self.browser.paste("#request", '{"type": "str"}')
        wait_until(lambda: self.browser.run("return 'release' in window"))
        self.enter("#request", '{"type": "bool"}')
        self.browser.run("release(); return new Promise((resolve) => setTimeout(resolve))")
        self.assertEqual(self.browser.texts("#verdict code"), ["bool"])

    def test_the_part_to_blame_is_marked(self):
        saved = {"inputs": [{"name": "a/b", "type": "f32[2]"}]}
        check = {"name": "c", "query": "subtype", "request": {"sub": "f32[7]", "super": "f32[2]"}}
        for query, request, marks in [
            ("subtype", {"sub": "f32[2]", "super": "f32[?]"}, []),
            ("subtype", {"sub": "Tuple[int, f32[min(a,b), 44]]", "super": "Tuple[int, f32[?,3]]"}, ["44"]),
            ("subtype", {"sub": "Dict[str, List[f32[2]]]", "super": "Dict[str, List[f16[2]]]"}, ["f32"]),
            ("subtype", {"sub": {"kind": "tensor", "shape": [2, 9]}, "super": "any[2,3]"}, ["9"]),
            ("subtype", {"sub": "Float(2, 9)", "super": "f32[2,3]"}, ["Float(2, 9)"]),
            ("subtype", {"sub": "f32[2] | None", "super": "f32[3] | None"}, ["f32[2] | None"]),
            ("broadcast", {"shapes": [[8, 3], [4, 3]]}, ["4"]),
            ("type", {"type": "Dict[str, Tnesor]"}, ["Tnesor"]),
            ("type", {"type": 'Tuple[Literal["é😀"], Tnesor]'}, ["Tnesor"]),
            ("type", '{"type": "Tuple[Literal[\'é😀\'], Tnesor]"}', ["Tnesor"]),
            ("type", '{"typ": "int"}', ['"typ": "int"']),
            ("type", '{"type": "é",\n "rules" 42}', ["42"]),
            ("compat", {"old": saved, "new": {"inputs": {"a/b": "f32[3]"}}}, ["a/b", '"f32[3]"']),
            ("compat", {"old": "def f(x, yy=1)", "new": "def f(x, yy)"}, ["yy", "yy"]),
            ("check", {"checks": [check]}, ["7"]),
            ("check", {"checks": {"c": check}}, ["7"]),
            ("verify", {"base64": "AAAA", "dim": ["x"]}, ['"x"']),
        ]:
            with self.subTest(request):
                self.ask(query, request)
                found = self.browser.texts("#marks mark")
                self.assertEqual([json.loads(m)["name"] if m.startswith("{") else m for m in found], marks)

    def test_numbers_are_kept_as_written(self):
        self.ask("bind", '{"signature": "def f(a, b)", "args": [2.0, 9007199254740993]}')
        self.assertIn("[2.0, 9007199254740993]", self.browser.text("#answer"))
        self.assertIn("[2.0,9007199254740993]", self.browser.text("#curl"))

    def test_the_curl_line_sends_just_what_was_typed(self):
        awkward = 'it\'s $HOME `id` \\ "x" ; !! a  b'
        self.ask("bind", {"signature": "def f(a)", "args": [awkward]})
        self.assertEqual(json.loads(self.run_curl())["args"], [awkward])
        self.ask("type", f"@{EXAMPLES / 'inline.json'}")
        self.assertIn("near '@'", json.loads(self.run_curl())["detail"])

    def test_copying(self):
        self.browser.devtools("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        self.click("#copy")
        self.assertEqual(wait_until(lambda: self.browser.text("#copied")), "Copied")
        self.assertEqual(self.browser.run("return navigator.clipboard.readText()"), self.browser.text("#curl"))

    def test_markup_stays_text(self):
        self.ask("compat", {"old": {"inputs": {MARKUP: "f32[2]"}}, "new": {"inputs": {MARKUP: "f32[3]"}}})
        for selector in ("#verdict", "#answer", "#marks", "#curl"):
            self.assertIn(MARKUP, self.browser.text(selector))
        self.assertEqual(self.browser.texts("img"), [])

    def test_the_keyboard_reaches_the_examples_and_leaves_the_editor(self):
        self.browser.press(TAB * 6 + DOWN + TAB * 2 + ENTER)
        self.settle()
        self.assertEqual(self.browser.text("#examples [aria-pressed=true]"), "Transposed")
        self.browser.press(TAB * 2)
        self.assertEqual(self.browser.run("return document.activeElement.id"), "copy")

    def test_a_token_is_asked_for_and_kept_out_of_the_curl_line(self):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_text("s3cret\n")
            daemon = Daemon("--token-file", file.name)
        with daemon:
            self.open("ask", daemon)
            for token, verdict in [("wrong", "Unauthorized"), ("s3cret", "Yes")]:
                self.browser.press(token + ENTER)
                self.settle()
                self.assertEqual(self.browser.text("#verdict strong"), verdict)
            self.assertNotIn("s3cret", self.browser.text("#curl"))
            self.assertTrue(json.loads(self.run_curl(TOKEN="s3cret"))["ok"])
            self.browser.click("[href='#promotion']")
            wait_until(lambda: self.browser.texts("#tables td"))
        self.browser.click("[href='#ask']")
        wait_until(lambda: self.browser.text("#verdict strong") == "No answer")


class Models(PageTest):
    view = "models"

    def test_one_model_shows_its_interface_and_whether_it_runs(self):
        self.choose(0, CASES / "models/ranges.pt2")
        model = json.loads(shaped("query", "model", CASES / "models/ranges.pt2").stdout)
        entries = [
            entry["text"].partition("{")[0] for part in ("inputs", "outputs", "weights") for entry in model[part]
        ]
        self.assertEqual(self.browser.texts("#model-0 details dd"), entries)
        self.assertEqual(self.browser.text("#model-0 strong"), "The graph can run")
        self.choose(0, CASES / "exports/squeezenet-broken.pt2")
        self.assertIn("has 48 channels", self.browser.text("#model-0 .verdict.no"))

    def test_two_show_the_breaks_that_the_command_does(self):
        for old, new in [
            (CASES / "models/convnet.safetensors", CASES / "models/transformer.pt"),
            (CASES / "models/named.onnx", CASES / "models/subgraph.onnx"),
            (CASES / "models/ranges.pt2", CASES / "models/static.pt2"),
            (EXAMPLES / "baseline.json", EXAMPLES / "export.json"),
        ]:
            self.choose(0, old, new)
            for pair in [(old, new), (new, old)]:
                answer = json.loads(shaped("compat", "--json", *pair).stdout)
                reasons = [found["reason"] for found in answer["breaks"] + answer["unchecked"]]
                self.assertTrue(reasons)
                self.assertEqual(self.browser.texts("#comparison .finding p"), reasons)
                self.click("#swap")

    def test_files_dropped_anywhere_fill_the_slots_in_turn(self):
        self.open("ask")
        data = list((CASES / "models/convnet.safetensors").read_bytes())
        for name in (MARKUP, "new.safetensors"):
            script = """const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([new Uint8Array(arguments[0])], arguments[1]));
                document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));"""
            self.browser.run(script, data, name)
        self.assertEqual(wait_until(lambda: self.browser.text("#comparison strong")), "Yes: nothing broke")
        self.assertEqual(self.browser.text("#model-0 h3"), MARKUP)
        self.click("#slot-1 button")
        self.assertEqual(self.browser.text("#comparison, #model-1"), "")

    def test_a_file_that_cannot_be_read_says_why(self):
        self.choose(0, CASES / "models/cut.safetensors", CASES / "models/convnet.safetensors")
        self.assertIn("cut off", self.browser.text("#model-0"))
        self.assertIn("cut.safetensors could not be read", self.browser.text("#comparison"))

    def test_only_the_limit_on_uploads_applies(self):
        with Daemon("--max-body", "1K") as daemon:
            self.open("models", daemon)
            self.choose(0, *[CASES / "onnx/bert-dynamo.onnx"] * 2)
            self.assertEqual(self.browser.text("#comparison strong"), "Yes: nothing broke")
        with Daemon("--max-upload", "1K") as daemon:
            self.open("models", daemon)
            self.choose(0, CASES / "exports/t5.pt2")
            self.assertIn("Content Too Large", self.browser.text("#model-0"))


class Layout(PageTest):
    view = "layout"

    def test_elements_are_drawn_where_the_strides_put_them(self):
        for tensor, memory_format, offsets, memory in [
            ("f32[2,2]", "", "0 1 2 3", ["0,0", "0,1", "1,0", "1,1"]),
            ("f32[2,2]{strides=[1,2]}", "", "0 2 1 3", ["0,0", "1,0", "0,1", "1,1"]),
            ("f32[1,2,1,2]", "channels_last", "0 2 1 3", ["0,0,0,0", "0,1,0,0", "0,0,0,1", "0,1,0,1"]),
            ("f32[2]{strides=[3]}", "", "0 3", ["0", "2 unused", "1"]),
            ("f32[2,2]{strides=[0,1]}", "", "0 1 0 1", ["0,0", "1,0", "0,1", "1,1"]),
            ("f32[]", "", "0", ["()"]),
            ("f32[0,3]", "", "", []),
            ("f32[n,3]", "", "", []),
            ("Tensor", "", "", []),
        ]:
            with self.subTest(tensor):
                self.browser.paste("#memory-format", memory_format)
                self.enter("#tensor", tensor)
                self.assertEqual(self.browser.texts(".slices td"), offsets.split())
                self.assertEqual(self.browser.texts(".memory span"), memory)
                self.assertEqual(self.browser.texts("#layout-facts .verdict"), [])

    def test_of_a_large_tensor_a_corner_is_drawn(self):
        self.enter("#tensor", "f32[64,512,1024,1024]")
        self.assertIn("Only [:3, :4, :4, :4] is drawn", self.browser.text("#drawing"))

    def test_pointing_lights_an_element_in_both_drawings(self):
        self.click("#layouts button:nth-child(2)")
        self.click(".slices td:nth-child(2)")
        self.assertEqual(self.browser.texts(".lit"), ["3", "0,0,0,1"])


class Promotion(PageTest):
    view = "promotion"

    def cells(self, row, column):
        """Each framework's text and marks."""
        names = self.browser.texts("#left option")
        selector = f"[data-cell='{names.index(row) * len(names) + names.index(column)}']"
        marks = [self.browser.texts(selector + mark) for mark in (".differs", ".alone")]
        return self.browser.texts(selector), *marks

    def test_disagreements_are_marked(self):
        self.assertEqual(self.cells("f32", "f16"), (["f32"] * 3, [], []))
        self.assertEqual(self.cells("i32", "f16"), (["f16", "f16", "f64"], ["f16", "f16", "f64"], ["f64"]))
        self.assertEqual(self.cells("bf16", "f16"), (["f32", "f32", "?"], [], []))
        self.assertEqual(self.cells("u16", "i8"), (["×", "i32", "i32"], ["×", "i32", "i32"], ["×"]))

    def test_the_options_change_the_tables(self):
        self.assertEqual(self.cells("f32", "f64")[0], ["f64", "f32", "f64"])
        self.click("#x64")
        self.click("#zero-dim")
        self.assertEqual(self.cells("f32", "f64")[0], ["f32", "f64", "f64"])

    def test_a_cell_is_explained(self):
        self.click("#table-jax [data-cell='23']")
        answer = ask("promote", {"operands": ["u8[1]", "i8[1]"]})
        self.assertEqual(self.browser.texts("#pair p"), [answer[name]["rule"] for name in ("torch", "jax", "numpy")])


class EveryView(PageTest):
    def test_each_fits_the_window_and_loads_nothing_from_elsewhere(self):
        backgrounds = {}
        for look, width, scheme in [("light", 1280, "light"), ("dark", 1280, "dark"), ("narrow", 360, "light")]:
            self.browser.emulate(width, scheme)
            for view in ("ask", "models", "layout", "promotion"):
                self.open(view)
                if view == "ask":
                    self.click("#examples button:nth-child(2)")
                if view == "models":
                    self.choose(0, CASES / "models/ranges.pt2", CASES / "models/static.pt2")
                if folder := os.environ.get("SCREENSHOTS"):
                    Path(folder).mkdir(parents=True, exist_ok=True)
                    Path(folder, f"{view}-{look}.png").write_bytes(self.browser.screenshot())
                self.assertLessEqual(self.browser.run("return document.documentElement.scrollWidth"), width, view)
                loaded = self.browser.run("return performance.getEntriesByType('resource').map((one) => one.name)")
                self.assertEqual([url for url in loaded if not url.startswith(self.daemon.url)], [])
            backgrounds[look] = self.browser.run("return getComputedStyle(document.body).backgroundColor")
        self.assertNotEqual(backgrounds["light"], backgrounds["dark"])

    def test_every_control_has_a_label(self):
        script = "return [...document.querySelectorAll('input, select, textarea')].map((one) => one.labels.length)"
        self.assertEqual(set(self.browser.run(script)), {1})
