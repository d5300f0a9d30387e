"""What the recorded cases leave unchecked in `dtype`, `promote`, `asarray` and `broadcast`."""

import unittest

from harness import ask, ask_all


class Dtype(unittest.TestCase):
    def test_every_dtype_like_gives_the_dtype(self):
        spellings = ["float32", "np.float32", "jnp.float32", "np.dtype('float32')", {"dtype": "float32"}]
        answers = ask_all(("dtype", {"dtype": spelling, "rules": "jax"}) for spelling in spellings)
        self.assertEqual([answer["dtype"] for answer in answers], ["float32"] * 5)

    def test_class_and_enumerator_names(self):
        for text in ["torch.HalfTensor", "torch.cuda.HalfTensor", "np.dtypes.Float16DType", "c10::ScalarType::Half"]:
            self.assertEqual(ask("dtype", {"dtype": text}).get("dtype"), "float16", text)

    def test_names_per_framework(self):
        names = {"short": "bf16", "numpy": None, "typestr": None, "jax": "bfloat16", "torch": "bfloat16"}
        names |= {"torchscript": "BFloat16", "onnx": "BFLOAT16", "coreml": "BFLOAT16", "safetensors": "BF16"}
        self.assertEqual(ask("dtype", {"dtype": "TYPE_BF16"})["names"], names | {"triton": "TYPE_BF16"})

    def test_an_ambiguous_spelling_names_both_meanings(self):
        for text, meanings in {"float": "float64.*float32", "i8": "int64.*int8", "byte": "int8.*uint8"}.items():
            self.assertRegex(ask("dtype", {"dtype": text})["detail"], meanings + '.*"rules"')
        self.assertIn("long double", ask("dtype", {"dtype": "f16", "rules": "numpy"})["detail"])

    def test_a_typo_gets_the_nearest_name(self):
        self.assertIn('did you mean "bfloat16"', ask("dtype", {"dtype": "torch.bflaot16"})["detail"])

    def test_a_dtype_that_the_framework_lacks_is_a_no(self):
        answer = ask("dtype", {"dtype": "qint8", "rules": "jax"})
        self.assertEqual((answer["ok"], answer["reason"]), (False, "JAX has no dtype qint8"))


class Promote(unittest.TestCase):
    def test_side_by_side(self):
        answer = ask("promote", {"operands": ["i32[3]", "f16[3]"]})
        dtypes = {rules: answer[rules]["dtype"] for rules in ("torch", "jax", "numpy")}
        self.assertEqual(dtypes, {"torch": "float16", "jax": "float16", "numpy": "float64"})
        self.assertEqual((answer["ok"], answer["agree"], answer.get("dtype")), (True, False, None))
        answer = ask("promote", {"operands": ["f32[3]", 2.0]})
        self.assertEqual((answer["agree"], answer["dtype"]), (True, "float32"))

    def test_one_refusal_is_a_no_and_the_others_still_answer(self):
        answer = ask("promote", {"operands": ["u16[3]", "i32[3]"]})
        self.assertEqual((answer["ok"], answer["reason"]), (False, "PyTorch does not promote uint16 with int32"))
        self.assertEqual((answer["torch"]["ok"], answer["jax"]["dtype"]), (False, "int32"))

    def test_the_rule_that_decided(self):
        rows = [
            (["i8[2]", "i64[]"], {"rules": "torch"}, "tensors with dimensions decide"),
            (["i8[2]", "f64[]"], {"rules": "torch"}, "0-dim tensor of a higher category"),
            (["i8[2]", "float"], {"rules": "torch"}, "Python scalar of a higher category"),
            (["f16[2]", "complex"], {"rules": "torch"}, "precision of the stronger float"),
            (["i8[2]", "int"], {"rules": "jax"}, "weak operands take the dtype"),
            (["i8[2]", "float"], {"rules": "jax"}, "weak operand of a higher category"),
            (["u32[2]", "i8[2]"], {"rules": "jax"}, "without x64"),
            (["u64[2]", "i8[2]"], {"rules": "jax", "x64": True}, "no integer holds both"),
            (["i8[2]", "u8[2]"], {"rules": "numpy"}, "casts safely"),
        ]
        answers = ask_all(("promote", {"operands": operands, **options}) for operands, options, _ in rows)
        for (_, _, words), answer in zip(rows, answers, strict=True):
            self.assertIn(words, answer["rule"])

    def test_cannot_tell(self):
        unranked = {"kind": "tensor", "dtype": "float64"}
        for operands, rules, path in [
            (["f32[2]", "Tensor"], "jax", "/operands/1"),
            (["i8[2]", "Scalar"], "torch", "/operands/1"),
            (["f32[2]", unranked], "torch", "/operands"),
            (["float8_e5m2[2]", "float8_e4m3fn[2]"], "numpy", "/operands"),
        ]:
            answer = ask("promote", {"operands": operands, "rules": rules})
            self.assertEqual((answer["ok"], answer["unchecked"][0]["path"]), (None, path))

    def test_numpy_with_ml_dtypes(self):
        for operands, wanted in [
            (["float8_e5m2[2]", "f16[2]"], "float32"),
            (["u32[2]", "float8_e5m2[2]"], "float64"),
            (["bf16[2]", "float"], "bfloat16"),
            (["float", "float8_e4m3fn[2]"], "float8_e4m3fn"),
            (["bf16[2]", "complex"], "complex64"),
            (["bf16[2]", "f16[2]"], "float32"),
            (["bf16[2]", "float8_e5m2[2]"], "bfloat16"),
            (["int4[2]", "int"], "int4"),
            (["int4[2]", "u8[2]"], "int16"),
            (["uint2[2]", "i8[2]"], "int8"),
            (["uint2[2]", "float"], None),
        ]:
            self.assertEqual(ask("promote", {"operands": operands, "rules": "numpy"}).get("dtype"), wanted, operands)

    def test_refusals(self):
        answer = ask("promote", {"operands": ["f32[2]", "i32[2]"], "rules": "jax", "strict": True})
        self.assertRegex(answer["reason"], "int32 and float32: strict")
        self.assertEqual(ask("promote", {"operands": ["f32[2]", "str"]})["path"], "/operands/1")
        self.assertEqual(ask("promote", {"operands": []})["pointer"], "/operands")
        self.assertEqual(ask("promote", {"operands": ["int"], "default_dtype": "int32"})["pointer"], "/default_dtype")


class Asarray(unittest.TestCase):
    def test_every_array_like_gives_an_array(self):
        rows = [("i32[4]", "int32", [4], False), ("i64[4]", "int32", [4], False), ("Literal[True]", "bool", [], False)]
        rows += [("int", "int32", [], True), ("float", "float32", [], True), ("complex", "complex64", [], True)]
        rows += [("bool[]", "bool", [], False), ("float32[]", "float32", [], False)]
        answers = ask_all(("asarray", {"type": row[0], "rules": "jax"}) for row in rows)
        found = [(a["type"]["dtype"], a["type"]["shape"], a["type"].get("weak", False)) for a in answers]
        self.assertEqual(found, [row[1:] for row in rows])

    def test_an_array_is_unchanged_by_tracing_again(self):
        once = ask("asarray", {"type": "i32[4]", "rules": "jax"})
        self.assertEqual(ask("asarray", {"type": once["type"], "rules": "jax"}), once)

    def test_instances_of_array(self):
        traced = ask("asarray", {"type": "float", "rules": "jax"})["type"]
        rows = [("float", "Array", False), (traced, "Array", True), ("i32[5]", "Array", True), ("i32[]", "Array", True)]
        rows += [("f32[2,5]", "Array", True), ("b8[4]", "Array", True), ("i32[10]", "Array | None", True)]
        answers = ask_all(("subtype", {"sub": sub, "super": super_}) for sub, super_, _ in rows)
        self.assertEqual([answer["ok"] for answer in answers], [row[2] for row in rows])

    def test_sequences_and_unions(self):
        rows = [
            ("tuple[int, float]", "numpy", "f64[2]"),
            ("tuple[int, float]", "torch", "f32[2]"),
            ("tuple[()]", "numpy", "f64[0]"),
            ("list[f16[n,3]]", "numpy", "f16[?,n,3]"),
            ("list[tuple[int, bool]]", "torch", "i64[?,2]"),
            ("tuple[f16[1], i8[]]", "torch", "f16[2]"),
            ("ArrayLike", "jax", "Tensor"),
        ]
        answers = ask_all(("asarray", {"type": type_, "rules": rules}) for type_, rules, _ in rows)
        wanted = ask_all(("type", {"type": row[2]}) for row in rows)
        self.assertEqual([answer["type"] for answer in answers], [answer["type"] for answer in wanted])

    def test_what_is_not_array_like(self):
        rows = [
            ("list[int]", "jax", False, "no lists"),
            ("Literal[4294967296]", "jax", False, "int32"),
            ("f32[2] | None", "torch", False, "None"),
            ("tuple[f32[2], f32[3]]", "numpy", False, "one shape"),
            ("list[f32[2]]", "torch", False, "one number"),
            ("tuple[f32[n], f32[m]]", "numpy", None, "one shape"),
            ("Any", "jax", None, "anything"),
        ]
        for type_, rules, ok, words in rows:
            answer = ask("asarray", {"type": type_, "rules": rules})
            self.assertIs(answer["ok"], ok, type_)
            self.assertIn(words, answer["reason"])
        self.assertEqual(ask("asarray", {"type": "int"})["pointer"], "/rules")


class Broadcast(unittest.TestCase):
    def test_conditions(self):
        rows = [
            ([["n"], ["m"]], ["max(m, n)"], ["m == 1 or m == n or n == 1"]),
            ([["n"], ["m"], [3]], [3], ["n == 1 or n == 3", "m == 1 or m == 3"]),
            ([["n"], [0]], [0], ["n == 1"]),
            ([[{"name": "n", "min": 2}], [4]], [4], ["n == 4"]),
            ([["b", 1], [1, "n"], ["b", "n"]], ["b", "n"], []),
            ([[None, None], [3, 1]], [3, None], []),
            ([["*batch", 1], ["*batch", 4], [4]], ["*batch", 4], []),
            ([], [], []),
        ]
        answers = ask_all(("broadcast", {"shapes": shapes}) for shapes, _, _ in rows)
        found = [(a["ok"], a["shape"], [item["condition"] for item in a["requires"]]) for a in answers]
        self.assertEqual(found, [(True, *row[1:]) for row in rows])

    def test_a_clash_names_the_axis_and_both_shapes(self):
        answer = ask("broadcast", {"shapes": [[8, 3], [1], [5, 4, 3]]})
        self.assertEqual((answer["path"], answer["expected"], answer["found"]), ("/shapes/2/1", "8 or 1", "4"))
        self.assertIn("[5, 4, 3] does not broadcast with [8, 3]", answer["reason"])

    def test_conditions_that_exclude_each_other(self):
        answer = ask("broadcast", {"shapes": [["n+1", "n+1"], [2, 3]]})
        self.assertEqual((answer["ok"], answer["reason"]), (False, "no sizes satisfy (n == 2) and (n == 1)"))

    def test_a_run_that_cannot_be_aligned(self):
        answer = ask("broadcast", {"shapes": [["*batch", 1], [2, 4]]})
        self.assertEqual((answer["ok"], answer["shape"]), (None, ["*", 4]))
