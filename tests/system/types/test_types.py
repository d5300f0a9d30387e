"""What the recorded cases leave unchecked in the seven type queries: words, paths, names, and growth."""

import unittest

from harness import ask, ask_all, shaped


def match(formals, actuals, result=None):
    return "match", {"formals": formals, "actuals": actuals, "result": result}


def subtype(sub, super_):
    return "subtype", {"sub": sub, "super": super_}


def unify(*types, **options):
    return "unify", {"types": types, **options}


def tensor(type_, **options):
    return "tensor", {"type": type_, **options}


def union(members):
    return {"kind": "union", "members": members}


class Table(unittest.TestCase):
    def check(self, *rows):
        """Each row is a query with its request, and fields that the answer must have."""
        for (line, fields), answer in zip(rows, ask_all(line for line, _ in rows), strict=True):
            with self.subTest(line=str(line)[:300]):
                self.assertEqual({key: answer.get(key, "(absent)") for key in fields}, fields, str(answer)[:500])


def no(path, reason):
    return {"ok": False, "path": path, "reason": reason}


class Diagnostics(Table):
    def test_a_no_has_its_place_and_both_sides(self):
        self.assertEqual(
            ask(*subtype("Tuple[int, f32[4]]", "Tuple[int, f32[3]]")),
            no("/sub/elements/1/shape/0", "element 1, dimension 0: expected 3, found 4")
            | {"expected": "3", "found": "4"},
        )

    def test_paths_and_reasons(self):
        point, runs = "NamedTuple[m.P](x: int, y: str)", "Interface[m.I](def 'run(int n) -> int')"
        self.check(
            (subtype("f16[2]", "f32[2]"), no("/sub/dtype", "dtype: expected float32, found float16")),
            (subtype("f32[2]", "f32[2,3]"), no("/sub/shape", "shape: expected [2, 3] (rank 2), found [2] (rank 1)")),
            (subtype("f32[5,2,3]", "f32[...,4]"), no("/sub/shape/2", "dimension 2: expected 4, found 3")),
            (subtype("f32[2]", "f32[2]{device=cpu}"), no("/sub/device", "device: expected cpu, found unknown")),
            (
                subtype("f32[2]{strides=[2]}", "f32[2]{strides=[1]}"),
                no("/sub/strides/0", "stride 0: expected 1, found 2"),
            ),
            (subtype("f32[2]", "int | f32[3]"), no("/sub/shape/0", "dimension 0: expected 3, found 2")),
            (subtype("f32[2] | None", "f32[3] | None"), no("/sub/element/shape/0", "dimension 0: expected 3, found 2")),
            (subtype("int | None", "int"), no("/sub", "expected int, found Optional[int]; it may be None")),
            (subtype("Dict[str, int]", "Dict[str, str]"), no("/sub/value", "value: expected str, found int")),
            (subtype(point, "Tuple[int, int]"), no("/sub/elements/1", "field y: expected int, found str")),
            (subtype(point, point.replace("y:", "z:")), no("/sub/fields/1", "name of field 1: expected z, found y")),
            (subtype("Tuple[int]", "Tuple[()]"), no("/sub/elements", "expected 0 elements, found 1 element")),
            (
                subtype("Class[m.C]()", runs),
                no("/sub/methods", "method run: expected run(int n) -> int, found no such method"),
            ),
            (
                ("equal", {"types": ["f32[2]", "f32[2]", "f32[?]"]}),
                no("/types/2/shape/0", "type 2, dimension 0: expected 2, found ?"),
            ),
            (
                unify("Tuple[int, str]", "Tuple[int, float]"),
                no(
                    "/types/1/elements/1",
                    "type 1, element 1: expected str, found float; the types have no common supertype",
                ),
            ),
            (("subtract", {"type": "int?", "remove": ["Any"]}), no("/remove", "nothing is left of Optional[int]")),
            (
                match(["f32[n+1]", "f32[n]"], ["f32[4]", "f32[2]"]),
                no("/actuals/0/shape/0", "actual 0, dimension 0: expected 3, found 4; it is n + 1 with n = 2"),
            ),
            (
                match(["f32[*b,n]", "List[f32[*b]]"], ["f32[2,3]", "List[f32[5]]"]),
                no(
                    "/actuals/1/element/shape/0",
                    "actual 1, element, dimension 0: expected 2, found 5; it is part of *b",
                ),
            ),
            (
                match(["T", "T"], ["int", "str"]),
                no("/actuals/1", "actual 1: expected int, found str; T is already int"),
            ),
            (match(["T"], []), no("/actuals", "number of actuals: expected 1, found 0")),
        )

    def test_surprises_come_with_a_fix(self):
        for line, words in (
            (subtype("List[int]", "List[number]"), "use a tuple"),
            (subtype("int", "float"), "float()"),
            (subtype("f32[3]", "f32[n]"), "match"),
            (subtype("int | None", "int"), "None"),
            (unify("int", "str"), "default_to_union"),
        ):
            self.assertIn(words, ask(*line)["fix"])

    def test_what_cannot_exist_is_refused_where_it_stands(self):
        def refused(pointer):
            return {"status": 400, "pointer": f"/request{pointer}"}

        self.check(
            (tensor("int"), refused("/type")),
            (tensor("f32[4611686018427387904]"), refused("/type")),
            (tensor("f32[2,3]", memory_format="channels_last"), refused("/memory_format")),
            (tensor("Tensor", memory_format="contiguous_format"), refused("/memory_format")),
            (tensor("f32[2]{device=cuda:200}"), refused("/type")),
            (tensor("f32[2]{strides=[-2]}"), refused("/type")),
            (tensor("f32[2,3]{stride_properties=[(0,?,?),(0,?,?)]}"), refused("/type")),
            (tensor("f32[2]{strides=[1], stride_properties=[(0,?,2)]}"), refused("/type")),
            (subtype("int", "NamedTuple[m.P](x: int, x: int)"), refused("/super")),
            (unify(), refused("/types")),
            (unify("Tensor", "int", merge_sizes=False), refused("/types/1")),
            (match(["f32[n]"], ["f32[2]"], "f32[n-5]"), refused("/result")),
        )
        for negative in "f32[2-3]", "f32[n-n-1]", "Float(2-3)", 'Float32[Array, "2-3"]':
            self.check((tensor(negative), refused("/type")))
        self.check((tensor({"kind": "tensor", "shape": ["2-3"]}), refused("/type/shape/0")))
        self.assertIn('"cuda"', ask(*tensor("f32[2]{device=cdua}"))["detail"])


class BeyondTorchScript(Table):
    def test_subtypes(self):
        yes = [
            ("f32[n,3]", "f32[?,3]"),
            ("f32[n:2..4]", "f32[?:1..8]"),
            ("f32[*b,3]", "f32[...,3]"),
            ("f32[n+n]", "f32[2*n]"),
            ("f32[]{weak=True}", "f32[]"),
            ("int[2]", "int[]"),
            ("Tuple[int, float]", "Tuple[number, ...]"),
            ("Literal[3]", "number"),
            ("bool", "Literal[True] | Literal[False]"),
        ]
        self.check(*((subtype(*pair), {"ok": True}) for pair in yes))
        self.check(*((subtype(*pair[::-1]), {"ok": False}) for pair in yes[:3] + yes[4:8]))
        self.check((subtype("f32[(n:2..4) - n//2]", "f32[?:1..2]"), {"ok": True}))
        self.check((subtype("T", "K"), {"ok": False}), (subtype("f32[n]", "f32[m]"), {"ok": False}))

    def test_canonical_forms(self):
        forms = {
            "Union[f32[2], i64[2,3]]": "Union[f32[2], i64[2,3]]",
            "Union[T, K, int]": "Union[int, K, T]",
            "f32[2, 3][3, 1]cpu": "f32[2,3]{strides=[3,1], device=cpu}",
            "f32[2][1]cuda:0": "f32[2]{strides=[1], device=cuda:0}",
            "f32[2][]": "List[f32[2]]",
            "~float32[]": "f32[]{weak=True}",
            "ShapedArray(float32[2,3])": "f32[2,3]",
            "ShapedArray(int32[], weak_type=True)": "i32[]{weak=True}",
            "Optional[Any]": "Any",
            "Union[int, int]": "int",
            "Optional[None]": "None",
            "Union[str, None, int]": "Optional[Union[int, str]]",
            "int | float | complex | Tensor": "Union[Tensor, number]",
            "f32[2]{device=CUDA:01}": "f32[2]{device=cuda:1}",
        }
        self.check(*((("type", {"type": text}), {"text": form}) for text, form in forms.items()))

    def test_awkward_dimensions_read_back(self):
        for size in (
            "c*(a - 4611686018427387904 - 4611686018427387904)",
            "max(a - b, -9223372036854775807 - 1)//2 - 9223372036854775807 - 1",
            "a*a - max(9223372036854775807 - c, max(c, b), 9223372036854775806)",
            "max(max(a, (a + b)//2), b)",
        ):
            answer = ask("type", {"type": f"f32[{size}]"})
            self.assertIs(answer["ok"], True)
            self.assertEqual(ask("type", {"type": answer["text"]}), answer)

    def test_unify_and_subtract(self):
        self.check(
            (unify("f32[n,3]", "f32[n,4]"), {"text": "f32[n,?]"}),
            (unify("f32[*b,3]", "f32[*b,4]"), {"text": "f32[*b,?]"}),
            (unify("f32[?:2..4]", "f32[8]"), {"text": "f32[?:2..8]"}),
            (unify("Tuple[int]", "Tuple[float]", "Tuple[number]"), {"text": "Tuple[number]"}),
            (unify("Literal[1]", "Literal[2]"), {"text": "int"}),
            (unify("int[2]", "int[3]"), {"text": "List[int]"}),
            (unify("List[NamedTuple[m.P](x: f32[2])]", "List[NamedTuple[m.P](x: Tensor)]"), {"ok": False}),
            (
                ("subtract", {"type": "Optional[number]", "remove": ["int"]}),
                {"text": "Optional[Union[float, complex]]"},
            ),
        )

    def test_sizes_and_layout(self):
        self.check(
            (tensor("int4[3]{strides=[1]}"), {"itemsize": 1, "nbytes": 2, "storage_nbytes": 2}),
            (tensor("f32[n,3]"), {"numel": "3*n", "nbytes": "12*n", "contiguous": None, "channels_last": False}),
            (tensor("f32[*b,3]"), {"rank": None, "numel": None}),
            (tensor("f32[n,m]{strides=[1,n]}"), {"dense": True, "contiguous": None}),
            (tensor("f32[n:2..,3]{strides=[6,1]}"), {"dense": False, "contiguous": False}),
            (tensor("f32[2,0,3]", memory_format="contiguous_format"), {"strides": [3, 3, 1]}),
            (tensor("f32[n,3,h,8]", memory_format="channels_last"), {"strides": ["24*h", 1, 24, 3]}),
            (tensor("f32[?,?]", memory_format="contiguous_format"), {"strides": None, "contiguous": True}),
        )


class Match(Table):
    def test_names_are_solved_in_any_order(self):
        self.check(
            (match(["f32[2*n+1]"], ["f32[7]"], "f32[n]"), {"dims": {"n": 3}, "text": "f32[3]"}),
            (match(["f32[a+b,a-b]"], ["f32[10,4]"]), {"dims": {"a": 7, "b": 3}}),
            (match(["f32[n*n]"], ["f32[49]"]), {"dims": {"n": 7}}),
            (match(["f32[n*k]", "f32[k]"], ["f32[a*b]", "f32[b]"]), {"dims": {"k": "b", "n": "a"}}),
            (match(["f32[*a,*b]", "f32[*b]"], ["f32[1,2,3]", "f32[3]"], "f32[*b,*a]"), {"text": "f32[3,1,2]"}),
            (match(["f32[*a,*a]"], ["f32[2,3,2,3]"]), {"dims": {"*a": [2, 3]}}),
            (match(["f32[n,m]{strides=[k,1]}"], ["f32[2,3]{strides=[4,1]}"]), {"dims": {"n": 2, "m": 3, "k": 4}}),
        )

    def test_a_name_with_several_solutions_stays_free(self):
        self.check((match(["f32[a*b]"], ["f32[6]"], "f32[a]"), {"ok": True, "dims": {}, "text": "f32[?]"}))

    def test_an_expression_keeps_its_size_though_its_names_are_free(self):
        self.check(
            (match(["f32[a*b]"], ["f32[6]"], "f32[a*b,a*b+1]"), {"ok": True, "text": "f32[6,7]"}),
            (match(["f32[(h+1)//2]"], ["f32[(y+1)//2]"], "f32[(h+1)//2,h]"), {"ok": True, "text": "f32[(y + 1)//2,?]"}),
            (match(["f32[a*b]"], ["f32[a*b]"]), {"ok": True, "dims": {}}),
            (match(["f32[h//2,h//3]"], ["f32[y//2,z//3]"]), {"ok": None}),
            (match(["f32[h//2,h//2]"], ["f32[y//2,3]"]), {"ok": None}),
            (match(["f32[(h:1..8)//2]"], ["f32[y//2]"]), {"ok": None}),
        )

    def test_every_doubt_is_listed(self):
        answer = ask(*match(["f32[n]", "Tuple[i64[n]]"], ["any[2]", "Tuple[i64[?]]"]))
        paths = [doubt["path"] for doubt in answer["unchecked"]]
        self.assertEqual(paths, ["/actuals/0/dtype", "/actuals/1/elements/0/shape/0"])
        self.assertEqual(answer["reason"], answer["unchecked"][0]["reason"])

    def test_actuals_names_are_fixed_even_when_spelt_alike(self):
        self.check(
            (match(["f32[n,m]"], ["f32[m,n]"], "f32[n,2*m]"), {"ok": True, "text": "f32[m,2*n]"}),
            (match(["f32[n+1]"], ["f32[n+2]"], "f32[n]"), {"ok": True, "text": "f32[n + 1]"}),
            (match(["f32[b,6//(a-b)]"], ["f32[a,2]"]), {"ok": None}),
            (match(["f32[*b]"], ["f32[*b,3]"], "f32[2,*b]"), {"ok": True, "text": "f32[2,*b,3]"}),
            (match(["T", "K"], ["List[K]", "int"], "T"), {"ok": True, "text": "List[K]"}),
        )

    def test_unions(self):
        self.check(
            (match(["Union[T, int]"], ["int | str | bool"], "T"), {"text": "Union[str, bool]"}),
            (match(["f32[n,k] | f32[k,n]", "f32[n]"], ["f32[2,3]", "f32[3]"]), {"dims": {"k": 2, "n": 3}}),
            (match(["f32[n,k] | f32[k,n]", "f32[n]"], ["f32[2,3]", "f32[4]"]), {"ok": False}),
            (match(["List[Union[T, int]]"], ["List[str]"]), {"ok": False}),
            (match(["List[Union[T, int]]"], ["List[int | str]"], "T"), {"text": "str"}),
        )

    def test_no(self):
        pairs = [
            ("f32[2*n]", "f32[7]"),
            ("f32[n*n]", "f32[50]"),
            ("f32[n+3]", "f32[3]"),
            ("f32[n]", "f32[0]"),
            ("f32[n:2..8]", "f32[9]"),
            ("f32[3,4]", "f32[m,m]"),
            ("f32[n,n]", "f32[m,m+1]"),
            ("f32[n]", "f32[*b,2,3]"),
            ("f32[*b,n,3]", "f32[*c,4]"),
            ("f32[2,3]", "f32[...,4]"),
            ("f32[2,*a,*b]", "f32[3,4]"),
            ("f32[a,b,a//(b-1)]", "f32[4,1,2]"),
            ("f32[b,c+4%(b-1)]", "f32[1,2]"),
            ("f32[b,c*d//(b-1)]", "f32[1,2]"),
            ("int", "str"),
            ("Tuple[T, T]", "Tuple[int, int?]"),
            ("List[f32[n]]", "Tuple[f32[2], f32[3]]"),
        ]
        self.check(*((match([formal], [actual]), {"ok": False}) for formal, actual in pairs))

    def test_what_is_not_known_is_never_a_yes(self):
        def unless(*conditions):
            return {"ok": None, "requires": [{"condition": condition} for condition in conditions]}

        self.check(
            (match(["f32[n,n]"], ["f32[a,b]"], "f32[n]"), unless("a == b") | {"text": "f32[a]"}),
            (match(["f32[2*n]"], ["f32[m]"]), unless("m >= 2", "m % 2 == 0")),
            (match(["f32[n:1..8]"], ["f32[m]"]), unless("m <= 8")),
            (match(["f32[3]"], ["f32[m]"]), unless("m == 3")),
            (match(["f32[(n:0..)+5]"], ["f32[m]"]), unless("m >= 5")),
            (match(["f32[n,n]"], ["f32[?,?]"]), unless()),
            (match(["f32[n]"], ["any[2]"]), unless()),
            (match(["f32[n]"], ["f32[...]"]), unless()),
            (match(["f32[*b]", "f32[*b]"], ["f32[...]", "f32[...]"]), unless()),
            (match(["f32[*a,*b]"], ["f32[1,2]"]), unless()),
        )
        self.assertEqual(shaped("query", "match", stdin=match(["f32[3]"], ["f32[m]"])[1]).returncode, 3)


class Growth(Table):
    """Quadratic work on these would pass the limit on work or on memory."""

    def test_large_unions(self):
        forms = ["Literal[%d]", "f32[%d,?]", "__torch__.C%d", "Tuple[int, f32[%d] | None]", "Tuple[Literal[%d], ...]"]
        members = [form % index for index in range(3200) for form in forms]
        whole, most = union(members), union(members[1:])
        self.check(
            (subtype(most, whole), {"ok": True}),
            (subtype(whole, most), {"ok": False}),
            (("subtract", {"type": whole, "remove": members[1:]}), {"text": "Literal[0]"}),
            (match([union([*members[1:], "T"])], [whole], "T"), {"text": "Literal[0]"}),
            (unify(*(f"Tuple[Literal[{index}]]" for index in range(16000)), default_to_union=True), {"ok": True}),
        )

    def test_many_uses_of_one_union(self):
        members = [f"f32[{index}]" for index in range(16000)]
        elements = {"kind": "tuple", "elements": members}
        self.check(
            (subtype(elements, {"kind": "tuple", "rest": union(members)}), {"ok": True}),
            (match([{"kind": "tuple", "rest": union(["T", *members])}], [elements]), {"ok": True}),
        )

    def test_independent_equations(self):
        indices = range(1000)
        self.check(
            (match([f"f32[a{i}*a{i}]" for i in indices], ["f32[36]"] * 1000, "f32[a999]"), {"text": "f32[6]"}),
            (match([f"f32[n{i},n{i}]" for i in indices], [f"f32[a{i},b{i}+1]" for i in indices]), {"ok": None}),
        )

    def test_earlier_requests_do_not_pay_for_later_ones(self):
        texts = [" | ".join(f"f32[?:{i}..{i + width}]" for i in range(1, 1200)) for width in (5, 6)]
        both = subtype(*texts)
        *each, answer = ask_all([*(subtype(text, "Any") for text in texts), both])
        self.assertEqual(each, [{"ok": True}] * 2)
        self.assertEqual(answer, *ask_all([both]))

    def test_wide_tuples(self):
        forms = "f32[%d]", "f32[n%d]"
        sizes, names = ({"kind": "tuple", "elements": [form % i for i in range(1, 100001)]} for form in forms)
        self.check(
            (subtype(sizes, "Tuple[f32[?], ...]"), {"ok": True}),
            (unify(sizes, names), {"text": f"Tuple[{', '.join(['f32[?]'] * 100000)}]"}),
            (match([names], [sizes], "f32[n77777]"), {"text": "f32[77777]"}),
        )
