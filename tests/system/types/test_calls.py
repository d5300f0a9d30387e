"""What the recorded cases leave unchecked in `call`, `bind` and `donate`."""

import itertools
import unittest

from harness import ask, ask_all, shaped

MM = "def mm(a: f32[n,k], b: f32[k,m]) -> f32[n,m]"


def call(signatures, *args, **kwargs):
    return ask("call", {"signatures": signatures, "args": args, "kwargs": kwargs})


class Call(unittest.TestCase):
    def assert_returns(self, answer, text, ok=True):
        self.assertIs(answer.get("ok"), ok, answer)
        self.assertEqual(answer["returns"], [ask("type", {"type": text})["type"]])

    def test_named_dimensions_give_the_result(self):
        self.assert_returns(call([MM], "f32[2,3]", "f32[3,5]"), "f32[2,5]")
        self.assert_returns(call([MM], b="f32[n,2*k]", a="f32[m,n]"), "f32[m,2*k]")
        self.assert_returns(
            call(["def cat(a: f32[*b,n], c: f32[*b,m]) -> f32[*b,n+m]"], "f32[2,3]", "f32[2,4]"), "f32[2,7]"
        )

    def test_a_clash_names_the_argument_and_the_axis(self):
        answer = call([MM], "f32[2,3]", b="f32[4,5]")
        self.assertEqual((answer["ok"], answer["path"], answer["found"]), (False, "/kwargs/b/shape/0", "4"))
        self.assertIn('argument "b", dimension 0', answer["reason"])

    def test_a_fit_under_a_condition_is_cannot_tell(self):
        answer = call([MM], "f32[a,b]", "f32[c,d]")
        self.assert_returns(answer, "f32[a,d]", ok=None)
        self.assertEqual(answer["requires"], [{"condition": "b == c"}])
        self.assertIsNone(call([MM], "Tensor", "f32[3,5]")["ok"])
        self.assertIsNone(call(["def f(x: int) -> int"], "Any")["ok"])
        self.assertIsNone(call(["def f(x: list[int] | None) -> int"], "list[Any]")["ok"])
        self.assertIs(call(["def f(x: tuple[int, int]) -> int"], "tuple[Any, str]")["ok"], False)

    def test_object_takes_anything_but_keeps_lists_invariant(self):
        self.assertIs(call(["def f(x: object, y: tuple[object, ...])"], "int | str", "tuple[int]")["ok"], True)
        self.assertIs(call(["def f(x: list[object])"], "list[int]")["ok"], False)

    def test_type_variables(self):
        self.assert_returns(call(["def first(x: list[T], y: T) -> T | None"], "list[int]", 3), "int | None")
        self.assert_returns(call(["def same(x: T) -> T"], True), "bool")
        self.assert_returns(call(["def make() -> list[T]"]), "list[Any]")
        self.assertIs(call(["def first(x: list[T]) -> T"], "tuple[int, int]")["ok"], False)
        self.assertIs(call(["def f(x: tuple[int, list[T] | str])"], "tuple[int, tuple[int]]")["ok"], False)
        self.assertIs(call(["x::unwrap(t? a) -> t"], None)["ok"], False)

    def test_a_variable_takes_the_widest_argument_in_any_order(self):
        for arguments, wanted in [
            (["int", "float"], "float"),
            ([True, 2, "complex"], "complex"),
            (["int", None, "float"], "float | None"),
            (["f32[2]", "Tensor"], "Tensor"),
        ]:
            for order in itertools.permutations(arguments):
                self.assert_returns(call(["def pick(*x: T) -> T"], *order), wanted)
        self.assert_returns(call(["def f(x: T, y: list[T]) -> T"], "int", "list[float]"), "float")
        self.assert_returns(call(["def f(x: str | tuple[T, ...], y: T) -> T"], "str | tuple[bool]", 1.5), "float")
        self.assert_returns(call(["def f(x: Sequence[T]) -> T"], "list[int] | tuple[float, ...]"), "float")
        self.assertIs(call(["def f(x: T, y: list[T]) -> T"], "float", "list[int]")["ok"], False)
        self.assertIs(call(["def pick(*x: T) -> T"], "f32[2]", "f32[3]")["ok"], False)
        self.assertIs(call(["x::pick(t a, t b) -> t"], "int", "float")["ok"], False)

    def test_declared_variables(self):
        self.assert_returns(call(["def f[Item](x: list[Item]) -> Item"], "list[str]"), "str")
        self.assertIn("bound", call(["def f[T: int](x: T) -> T"], "str")["detail"])

    def test_sequences(self):
        for formal, actual, fits in [
            ("Sequence[ArrayLike]", "list[f32[2]]", True),
            ("int | Sequence[float] | None", "list[int]", True),
            ("Sequence[float]", "tuple[bool, int]", True),
            ("Sequence[int]", "torch.Size", True),
            ("Sequence[int]", "tuple[()]", True),
            ("Sequence[str]", "str", True),
            ("Sequence[int]", "list[Any]", None),
            ("Sequence[int]", "tuple[int, str]", False),
            ("Sequence[int]", "str", False),
            ("Sequence[f32[n]]", "tuple[f32[2], f32[3]]", False),
            ("list[int] | tuple[int, ...]", "Sequence[int]", False),
        ]:
            self.assertIs(call([f"def f(x: {formal})"], actual)["ok"], fits, (formal, actual))
        self.assert_returns(call(["def first(x: Sequence[T]) -> T"], "tuple[int, float]"), "float")
        self.assert_returns(call(["def f(x: Sequence[f32[n]]) -> f32[n]"], "list[f32[3]]"), "f32[3]")
        narrow, wide = "def f(x: list[int])", "def f(x: Sequence[float])"
        self.assertIs(ask("compat", {"old": narrow, "new": wide})["ok"], True)
        self.assertIs(ask("compat", {"old": wide, "new": narrow})["ok"], False)

    def test_a_function_is_callable(self):
        self.assertIs(call(["def jit(f: Callable)"], 'Function[m.f](def "f(int n) -> int")')["ok"], True)
        self.assertIs(call(["def jit(f: Callable)"], "int")["ok"], False)

    def test_becoming_async_breaks_callers(self):
        self.assertIs(ask("compat", {"old": "def f() -> int", "new": "async def f() -> int"})["ok"], False)

    def test_containers_take_what_says_more(self):
        self.assert_returns(
            call(["def f(x: list[Array], y: dict[str, Any]) -> int"], "list[f32[2]]", "dict[str, int]"), "int"
        )
        self.assert_returns(call(["aten::cat(Tensor[] tensors) -> Tensor"], "list[f32[2]]"), "Tensor")

    def test_a_reason_for_each_overload(self):
        lists = ["", "x, y", "x, *, axes=0", "x: str, axis", "axis", "x, axis, y", "x, axis=0, /"]
        answer = call([f"def f({parameters})" for parameters in lists], 1, axis=0)
        wanted = [
            ("/args/0", "at most 0 positional"),
            ("/kwargs/axis", 'no parameter takes the keyword "axis"'),
            ("/kwargs/axis", 'did you mean "axes"'),
            ("/args/0", 'argument "x": expected str'),
            ("/kwargs/axis", "given twice"),
            ("/args/2", 'no argument for "y"'),
            ("/kwargs/axis", "positional-only"),
        ]
        for (path, words), overload in zip(wanted, answer["overloads"], strict=True):
            self.assertEqual(overload["path"], path)
            self.assertIn(words, overload["reason"])
            self.assertIn(words, answer["reason"])

    def test_a_union_is_split_across_overloads(self):
        overloads = ["def f(x: int) -> str", "def f(x: None) -> None", "def f(x: str) -> int"]
        answer = call(overloads, "int | None")
        self.assert_returns(answer, "str | None")
        self.assertEqual((answer["index"], answer["indices"]), (None, [0, 1]))
        self.assertIs(call(overloads, "int | Tensor")["ok"], False)
        self.assertIs(call(["def f(*x: int)", "def f(*x: str)"], *["int | None"] * 200)["ok"], False)

    def test_large_unions(self):
        evens, odds = (f"Literal[{', '.join(map(str, range(start, 16000, 2)))}]" for start in (0, 1))
        self.assertIs(call([f"def f(x: {evens})"], odds)["ok"], False)

    def test_the_overloads_of_jax_numpy(self):
        pair, many = "tuple[Array, Array]", "tuple[Array, ...]"

        def flagged(parameters, flag, other):
            return [
                f"def f({parameters}, {flag}: Literal[False] = False) -> Array",
                f"def f({parameters}, *, {flag}: Literal[True]) -> {other}",
            ]

        for overloads, args, flag, other in [
            (flagged("start: ArrayLike, stop: ArrayLike", "retstep", pair), [0, 10], "retstep", pair),
            (flagged("dimensions: list[int]", "sparse", many), ["list[int]"], "sparse", many),
            (flagged("a: ArrayLike", "returned", pair), ["i32[5]"], "returned", pair),
        ]:
            self.assert_returns(call(overloads, *args), "Array")
            self.assert_returns(call(overloads, *args, **{flag: False}), "Array")
            self.assert_returns(call(overloads, *args, **{flag: True}), other)
        where = [f"def f(c: ArrayLike) -> {many}", "def f(c: ArrayLike, x: ArrayLike, y: ArrayLike) -> Array"]
        self.assert_returns(call(where, "b8[4]", 0, 1), "Array")
        self.assert_returns(call(where, "b8[4]"), many)
        einsum = ["def f(s: str, *xs: ArrayLike) -> Array", "def f(x: ArrayLike, axes: tuple[int, ...]) -> Array"]
        for index, args in (
            (0, ["str", "f32[2,5]"]),
            (0, ["str", "f32[2,5]", "i32[5]"]),
            (1, ["f32[2,5]", "(int, int)"]),
        ):
            self.assert_returns(answer := call(einsum, *args), "Array")
            self.assertEqual(answer["index"], index)


def bind(signature, *args, **kwargs):
    return ask("bind", {"signature": signature, "args": args, "kwargs": kwargs})


class Protocols(unittest.TestCase):
    def test_text_and_object_say_the_same(self):
        for text in "Iterable[f32[n]]", "Mapping[str, int]", "Callable[[int, str], None]", "Callable[..., int]":
            answer = ask("type", {"type": text})
            self.assertEqual(answer["text"], text)
            self.assertEqual(ask("type", {"type": answer["type"]})["text"], text)

    def test_shapes_pass_through_them(self):
        for signature, args, result in (
            ("def f(xs: Iterable[f32[n]]) -> f32[?,n]", ["list[f32[3]]"], "f32[?,3]"),
            ("def f(xs: Iterable[f32[n]]) -> f32[?,n]", ["f32[5,3]"], "f32[?,3]"),
            ("def f(d: Mapping[str, f32[n,k]]) -> f32[k]", ["dict[str, f32[2,3]]"], "f32[3]"),
            (
                "def f(g: Callable[[int], f32[n]]) -> f32[2*n]",
                ['Function[m.g](def "def g(i: int) -> f32[4]")'],
                "f32[8]",
            ),
        ):
            answer = call([signature], *args)
            self.assertEqual((answer.get("ok"), answer.get("texts")), (True, [result]), answer)

    def test_a_callable_must_take_what_it_will_be_given(self):
        signature = "def f(g: Callable[[f32[4]], int])"
        self.assertIs(call([signature], "Callable[[Tensor], bool]")["ok"], True)
        self.assertIs(call([signature], "Callable[[f32[5]], int]")["ok"], False)
        self.assertIs(call([signature], "Callable[[], int]")["ok"], False)

    def test_a_function_with_names_of_its_own_is_solved(self):
        function = 'Function[m.g](def "def g(a: f32[n], b: f32[n]) -> f32[2*n]")'
        for wanted, ok in (
            ("[f32[3], f32[3]], f32[6]", True),
            ("[f32[k], f32[k]], f32[k]", None),
            ("[f32[3], f32[3]], f32[5]", False),
            ("[f32[3], f32[4]], Any", False),
            ("[str, str], Any", False),
        ):
            self.assertIs(call([f"def f(g: Callable[{wanted}])"], function)["ok"], ok, wanted)

    def test_to_list_a_callables_parameters_narrows_it(self):
        for loose in "Callable[..., int]", "Callable[..., int] | None":
            old, new = (f"def f(g: {one})" for one in (loose, loose.replace("...", "[int]")))
            self.assertIs(ask("compat", {"old": old, "new": new})["ok"], False)
            self.assertIs(ask("compat", {"old": new, "new": old})["ok"], True)

    def test_a_scalar_has_no_rows(self):
        self.assertIs(call(["def f(xs: Iterable[Tensor])"], "f32[]")["ok"], False)


class Bind(unittest.TestCase):
    def test_keywords_become_positions(self):
        self.assertEqual(bind("def f(x, y, z=3)", 1, y=2)["args"], [1, 2, 3])
        self.assertEqual(bind("def f(x, y, z=3)", 1, 2, z=3)["args"], [1, 2, 3])
        self.assertEqual(bind("def f(x, y, z=3)", x=1, y=2, z=3)["args"], [1, 2, 3])

    def test_a_keyword_only_parameter_has_no_position(self):
        self.assertEqual(bind("def f(x, y, z, *, kw=True)", 1, 2, z=3)["args"], [1, 2, 3])
        answer = bind("def f(x, y, z, *, kw=True)", 1, 2, z=3, kw=False)
        self.assertEqual((answer["ok"], answer["path"]), (False, "/kwargs/kw"))
        self.assertIn("keyword-only", answer["reason"])

    def test_values_come_back_as_written(self):
        request = {"signature": "def f(x, y=1e-5, z=2.0, t=jnp.float32)", "args": [{"b": [0.1, "é\n"], "a": None}]}
        wanted = '{"ok":true,"args":[{"b":[0.1,"é\\n"],"a":null},1e-05,2.0,{"expression":"jnp.float32"}]}\n'
        self.assertEqual(shaped("query", "bind", stdin=request).stdout.decode(), wanted)

    def test_a_schema(self):
        self.assertEqual(
            bind("x::pool(Tensor self, int[2] stride=1, *, bool ceil=False) -> Tensor", self="x")["args"], ["x", [1, 1]]
        )

    def test_many_parameters(self):
        names = [f"p{i}" for i in range(5000)]
        answer = bind(f"def f({', '.join(names)})", **{name: name for name in reversed(names)})
        self.assertEqual(answer["args"], names)


class Donate(unittest.TestCase):
    def test_the_donation_vector(self):
        args = [{"a": "f32[]", "b": "f32[]"}, {"c": "f32[]", "d": "f32[]"}, "f32[]"]
        choices = [numbers for size in range(4) for numbers in itertools.permutations(range(3), size)]
        rows = list(itertools.product(choices, [{}, {"a": "f32[]"}]))
        answers = ask_all(("donate", {"args": args, "kwargs": kw, "donate_argnums": numbers}) for numbers, kw in rows)
        for (numbers, kwargs), answer in zip(rows, answers, strict=True):
            self.assertEqual(answer["donated"], [i in numbers for i in (0, 0, 1, 1, 2)] + [False] * len(kwargs))

    def test_overlap_is_refused(self):
        for donated, static, at in ([0], [0], 0), ([0, 1], [1, 2], 1), ([0, 1, 2], [0, 1, 2], 0):
            answer = ask("donate", {"args": [1, 2, 3], "donate_argnums": donated, "static_argnums": static})
            self.assertEqual((answer["ok"], answer["path"]), (False, f"/donate_argnums/{at}"))
            self.assertIn("both static and donated", answer["reason"])

    def test_rebasing(self):
        rows = [
            ([], [], []),
            ([], [1, 2, 3], []),
            ([0], [2, 3], [0]),
            ([0, 1], [2, 3], [0, 1]),
            ([2, 3], [0, 1], [0, 1]),
        ]
        rows += [
            ([3, 2], [1, 0], [0, 1]),
            ([3], [0, 1], [1]),
            ([3, 3, 3], [0, 1], [1]),
            ([3, -1], [-4, 0], [2]),
            (2, 0, [1]),
        ]
        answers = ask_all(("donate", {"args": [1] * 4, "donate_argnums": d, "static_argnums": s}) for d, s, _ in rows)
        self.assertEqual([answer["rebased_argnums"] for answer in answers], [row[2] for row in rows])

    def test_paths(self):
        request = {
            "signature": "def step(state, mode, *, key)",
            "args": [{"w/x": ["f32[2]", None, 1], "b": {"kind": {"kind": "tensor"}}}],
            "kwargs": {"mode": "train", "key": "u32[2]"},
            "donate_argnames": "state",
            "static_argnames": ["mode"],
        }
        answer = ask("donate", request)
        self.assertEqual(answer["paths"], ["/args/0/b/kind", "/args/0/w~1x/0", "/args/0/w~1x/2", "/kwargs/key"])
        self.assertEqual(answer["donated"], [True, True, True, False])
        self.assertEqual(ask("donate", request | {"donate_argnames": ["stat"]})["path"], "/donate_argnames/0")

    def test_unusable_buffers_and_their_bytes(self):
        request = {"args": [{"w": "f32[8,4]", "m": "f64[8,4]", "b": "bf16[5]"}], "donate_argnums": [0]}
        answer = ask("donate", request | {"outputs": {"w": "f32[8,4]"}, "x64": True})
        self.assertEqual(answer["unusable"], ["/args/0/b", "/args/0/m"])
        self.assertEqual([buffer["nbytes"] for buffer in answer["unusable_buffers"]], [10, 256])
        self.assertEqual(answer["unusable_nbytes"], 266)
        self.assertEqual(ask("donate", request | {"outputs": []})["unusable_nbytes"], 266)

    def test_a_buffer_may_be_of_no_use_without_a_warning(self):
        answer = ask(
            "donate", {"args": ["f32[8]", "f32[3]"], "donate_argnums": [0, 1], "outputs": ["bf16[8]", "i32[3]"]}
        )
        self.assertEqual(answer["reused"], {"/args/1": "/outputs/1"})
        self.assertEqual([(one["path"], one["warned"]) for one in answer["unusable_buffers"]], [("/args/0", False)])

    def test_named_sizes(self):
        request = {"args": ["f32[n,2]"], "donate_argnums": [0]}
        for output, ok, unusable in (
            ("i32[2*n]", True, 0),
            ("f32[1]", True, 1),
            ("f32[m]", None, 1),
            ("Tensor", None, 1),
        ):
            answer = ask("donate", request | {"outputs": [output]})
            self.assertEqual((answer["ok"], len(answer["unusable"])), (ok, unusable))

    def test_a_leaf_that_is_no_array(self):
        answer = ask("donate", {"args": [{"w": "str"}], "donate_argnums": [0], "outputs": []})
        self.assertEqual((answer["status"], answer["pointer"]), (400, "/args/0/w"))

    def test_many_leaves(self):
        leaves = ["f32[2]"] * 50000
        answer = ask("donate", {"args": [leaves], "donate_argnums": [0], "outputs": leaves[1:]})
        self.assertEqual(answer["unusable"], ["/args/0/49999"])
