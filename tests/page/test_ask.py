"""The Ask view."""

import json
import os
import subprocess

from browser import DOWN, ENTER, TAB
from harness import Daemon, wait_until
from page_test import EXAMPLES, MARKUP, PageTest, only_in_chromium

KINDS = {True: ["yes", "notable"], False: ["no"], None: ["unknown"]}
SHOWN = """const texts = (selector) => [...document.querySelectorAll(selector)].map((one) => one.textContent);
    const kind = document.querySelector("#verdict .verdict").classList[1];
    return [texts("#answer")[0], kind, texts("#answer-fields dt"), texts("#answer-fields dd")];"""


class Asking(PageTest):
    def run_curl(self, **environment):
        command = self.browser.text("#curl")
        environment = {**os.environ, "no_proxy": "*", **environment}
        return subprocess.run(command, shell=True, env=environment, capture_output=True, check=True).stdout

    def test_every_example_of_every_query_gets_the_answer_that_curl_does_with_its_fields_explained(self):
        names = [query["name"] for query in json.loads(self.daemon.request("GET", "/v1").data)["queries"]]
        self.assertCountEqual(self.browser.texts("#query option"), names)
        for name in set(names) - {"array"}:
            self.enter("#query", name)
            for index, label in enumerate(self.browser.texts("#examples button")):
                with self.subTest(name, example=label):
                    self.browser.run("document.querySelector('#examples').children[arguments[0]].click()", index)
                    self.settle()
                    answer = json.loads(self.run_curl())
                    shown, kind, fields, meanings = self.browser.run(SHOWN)
                    self.assertEqual(json.loads(shown), answer)
                    self.assertIn(kind, KINDS[answer["ok"]] if "ok" in answer else ["problem"])
                    self.assertEqual(fields, [*answer])
                    self.assertNotIn("", meanings)

    def test_an_array_is_described(self):
        self.ask("array", {"type": "f32[200000000]"})
        self.assertIn("800,000,128 bytes", self.browser.text("#verdict"))
        self.assertIn("'shape': (200000000,)", self.browser.text("#answer"))

    def test_answers_follow_the_keys(self):
        self.ask("type", "")
        self.browser.type("#request", '{"type": "List[int]"}')
        self.settle()
        self.assertEqual(self.facts("#verdict dl")["result"], "List[int]")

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

    @only_in_chromium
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

    def test_a_wrong_token_is_called_wrong_and_the_right_one_stays_out_of_the_curl_line(self):
        file = self.scratch() / "token"
        file.write_text("s3cret\n")
        with Daemon("--token-file", file) as daemon:
            self.open("ask", daemon)
            self.assertEqual(self.browser.each("#token-form, #token-wrong", "hidden"), [False, True])
            for token, verdict, hidden in [("wrong", "Unauthorized", False), ("s3cret", "Yes", True)]:
                self.browser.press(token + ENTER)
                self.settle()
                self.assertEqual(self.browser.text("#verdict strong"), verdict)
                self.assertEqual(self.browser.each("#token-form, #token-wrong", "hidden"), [hidden, False])
            self.assertNotIn("s3cret", self.browser.text("#curl") + self.browser.address())
            self.assertTrue(json.loads(self.run_curl(TOKEN="s3cret"))["ok"])
            self.click("[href='#promotion']")
            self.assertTrue(self.browser.texts("#tables td"))

    def test_a_card_gives_the_result_where_a_yes_would_mislead(self):
        interface = {"inputs": {"x": "f32[n]"}, "outputs": {"y": "f32[n,2]"}}
        for query, request, title, facts in [
            ("promote", {"operands": ["i32[3]", "f16[3]"]}, "The frameworks disagree", {"NumPy": "float64"}),
            ("promote", {"operands": ["f32[3]", "f16[3]"]}, "Yes", {"JAX": "float32"}),
            ("dtype", {"dtype": "f64", "rules": "jax"}, "JAX narrows it to float32", {"dtype": "float64"}),
            ("fits", {"model": interface, "inputs": {"x": "f32[3]"}}, "Yes", {"outputs": "y: f32[3,2]"}),
            ("model", interface, "Yes", {"outputs": "y: f32[n,2]"}),
            ("broadcast", {"shapes": [["n"], [8]]}, "Yes, with 1 condition", {"requires": "n == 1 or n == 8"}),
            ("broadcast", {"shapes": [[2**53 + 1], [1]]}, "Yes", {"shape": "[9007199254740993]"}),
            ("tensor", {"type": "u8[9007199254740993]"}, "Yes", {"nbytes": "9007199254740993"}),
            ("bind", {"signature": "def f(a, b)", "args": [2.0, "1.0"]}, "Yes", {"args": '[2.0, "1.0"]'}),
        ]:
            with self.subTest(query, request=request):
                self.ask(query, request)
                self.assertEqual(self.browser.text("#verdict strong"), title)
                self.assertLessEqual(facts.items(), self.facts("#verdict .verdict > dl").items())

    def test_a_fault_in_the_json_of_a_file_query_is_placed_in_what_was_typed(self):
        for text in ('{"base64": "AAAA",\n "dim" 42}', '{"dim": {},\n "base6" 42}'):
            self.ask("verify", text)
            self.assertIn("line 2", self.browser.text("#verdict"))
            self.assertEqual(self.browser.texts("#marks mark"), ["42"])

    def test_the_notation_that_is_explained_can_be_read(self):
        examples = self.browser.texts("#notation dt")
        self.assertGreater(len(examples), 5)
        for text in examples:
            self.assertEqual(self.daemon.post("/v1/type", {"type": text})[0], 200, text)
