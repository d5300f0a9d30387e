"""The Layout and Promotion views."""

from harness import ask
from page_test import PageTest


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
            ("f32[3,4]{strides=[4,-1]}", "", "", []),
            ("f32[3,4]{strides=[1,?]}", "", "", []),
            ("f32[3]{strides=[?]}", "", "", []),
            ("f32[2]{strides=[9007199254740993]}", "", "", []),
        ]:
            with self.subTest(tensor):
                self.browser.paste("#memory-format", memory_format)
                self.enter("#tensor", tensor)
                self.assertEqual(self.browser.texts(".slices td"), offsets.split())
                self.assertEqual(self.browser.texts(".memory span"), memory)
                self.assertEqual(self.browser.texts("#layout-facts .problem"), [])

    def test_strides_that_are_not_the_typed_ones_are_remarked_on(self):
        for tensor, memory_format, remark in [
            ("f32[3,4]{strides=[1,3]}", "contiguous_format", "The strides that you typed are replaced"),
            ("f32[3,4]{strides=[4,-1]}", "", "Not all strides are known"),
            ("f32[3,4]", "", "No strides were given"),
        ]:
            self.browser.paste("#memory-format", memory_format)
            self.enter("#tensor", tensor)
            self.assertIn(remark, self.browser.text("#layout-facts p"))

    def test_a_large_size_is_not_rounded(self):
        self.enter("#tensor", "u8[9007199254740993]")
        self.assertEqual(self.facts("#layout-facts dl")["data"], "9,007,199,254,740,993 bytes")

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
        self.assertEqual(self.cells("bf16", "f16"), (["f32"] * 3, [], []))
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
