"""What the recorded cases leave unchecked in sharded types."""

import unittest

from harness import ask


def shard(text, **mesh):
    return ask("tensor", {"type": text, "mesh": mesh})


class Sharding(unittest.TestCase):
    def test_text_and_object_say_the_same(self):
        for text in "f32[8@data,4]", "f32<host>[n@(x,y),2*m@z]", "f32[8]{V:(x,y), U:z}", "f32[]{R:x}":
            answer = ask("type", {"type": text})
            self.assertEqual(answer["text"], text)
            self.assertEqual(ask("type", {"type": answer["type"]})["text"], text)

    def test_the_order_of_axes_counts_only_where_they_split_a_dimension(self):
        self.assertIs(ask("equal", {"types": ["f32[8]{V:(x,y)}", "f32[8]{V:(y,x)}"]})["ok"], True)
        self.assertIs(ask("equal", {"types": ["f32[8@(x,y)]", "f32[8@(y,x)]"]})["ok"], False)

    def test_an_axis_is_used_once(self):
        for text in "f32[8@x,4@x]", "f32[8@(x,x)]", "f32[8@x]{U:x}":
            self.assertIn("used twice", ask("type", {"type": text})["detail"])

    def test_a_type_without_one_leaves_it_open(self):
        for wanted, passed, ok in ("n", "8@x", True), ("n@x", "8@x", True), ("n@x", "8@y", False), ("n@x", "8", None):
            answer = ask("call", {"signatures": [f"def f(a: f32[{wanted}])"], "args": [f"f32[{passed}]"]})
            self.assertIs(answer["ok"], ok, answer)

    def test_named_sizes_against_a_mesh(self):
        answer = shard("f32[4*n@data,4]", data=4)
        self.assertEqual((answer["ok"], answer["shard"], answer["shard_nbytes"]), (True, "f32[n,4]", "16*n"))
        answer = shard("f32[n@data,4]", data=4)
        self.assertEqual((answer["ok"], answer["requires"]), (None, [{"condition": "n % 4 == 0"}]))
        self.assertIs(shard("f32[2*n + 1@data]", data=2)["ok"], False)
        self.assertIsNone(shard("f32[?@data]", data=2)["ok"])

    def test_a_bad_mesh(self):
        self.assertIn('no axis "data"', shard("f32[8@data]", model=2)["reason"])
        self.assertIs(shard("f32[8]{V:data}", model=2)["ok"], False)
        self.assertEqual(shard("f32[8@data]", data=0)["pointer"], "/mesh/data")

    def test_keys_are_not_numbers(self):
        for passed, ok in ("key<fry>[3]", True), ("key<rbg>[3]", False), ("u32[3]", False):
            answer = ask("call", {"signatures": ["def f(k: key<fry>[n]) -> f32[n]"], "args": [passed]})
            self.assertIs(answer["ok"], ok, answer)
        self.assertIs(ask("subtype", {"sub": "key<fry>[]", "super": "u32[]"})["ok"], False)

    def test_keys_are_arrays_and_no_tuples(self):
        for wanted in "Array", "ArrayLike", "tuple[Array]", "tuple[u32[n]]", "tuple", "Sequence[Array]", "list[T]":
            answer = ask("call", {"signatures": [f"def f(k: {wanted})"], "args": ["key<fry>[3]"]})
            self.assertIs(answer["ok"], wanted.startswith("Array"), wanted)

    def test_reuse_across_shardings_depends_on_the_mesh(self):
        for given, output, ok in (
            ("f32[4@x,4]", "f32[4@x,4]", True),
            ("f32[4@x,4]", "f32[3]", True),
            ("f32[4@x,4]", "f32[4,4]", None),
            ("f32[4@x,4]", "f32[4@y,4]", None),
            ("f32[4@x,4]", "bf16[4,4]", None),
        ):
            self.assertIs(ask("donate", {"args": [given], "donate_argnums": 0, "outputs": [output]})["ok"], ok, output)
