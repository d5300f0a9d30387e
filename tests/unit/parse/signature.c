/* Schemas and `def` lines: what they print as, what they hold, and how a wrong one is refused. */
#include "parse/parse.h"
#include "tests/unit/support.h"

static const struct signature *parsed(struct context *ctx, const char *text)
{
    return parse_signature(ctx, text, strlen(text), RULES_NONE);
}

static void parse(struct context *ctx, void *text)
{
    parsed(ctx, text);
}

/* A row's second text is how the first prints; NULL if it prints as it is. */
static void expect_printed(struct context *ctx, const char *const (*rows)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct signature *signature = parsed(ctx, rows[i][0]);
        const char *text = signature_text(ctx, signature);
        cr_expect_str_eq(text, rows[i][1] ? rows[i][1] : rows[i][0], "%s prints as %s", rows[i][0], text);
        cr_expect_eq(parsed(ctx, text), signature, "%s does not parse back", text);
    }
}

ENGINE_TEST(parse_signature, schemas_print_as_pytorch_prints_them)
{
    static const char *const rows[][2] = {
        {"my::op.out(Tensor(a -> *) x, t[](b!) l, *, Tensor(c!)[] out, t1(d|e)? o=None) -> (Tensor(c!) first, int)"},
        {"f(Dict(str, tVal)(a) d, ...) -> ((str, tVal)[])"},
        {"f(...) -> ..."},
        {"f(float? twice=1, int twice=0) -> ()"},
        {"f(Tensor! out, Tensor($0! -> ) other) -> ()"},
        {"mm(f32[n,k] a, b8[3](a!) b, bool[3] c) -> f32[n]"},
        {" f ( Tensor ( a ! ) x ,\r\n int y = 2 )->( Tensor )\n", "f(Tensor(a!) x, int y=2) -> Tensor"},
        {"f(float a=1, float b=1e-5, Scalar c=2.0, float d=1e30) -> ()",
         "f(float a=1., float b=1.0000000000000001e-05, Scalar c=2., float d=1e+30) -> ()"},
        {"f(int[2] a=[0,0], SymInt[2] b=1, int[1] c=-1, int[] d=[1,1]) -> ()",
         "f(int[2] a=0, SymInt[2] b=[1, 1], int[1] c=[-1], int[] d=[1, 1]) -> ()"},
        {"f(int r=Mean, MemoryFormat m=contiguous_format, ScalarType? d=long, str s='a\"\\n\\1') -> ()",
         "f(int r=1, MemoryFormat m=0, ScalarType? d=4, str s=\"a\\\"\\n\\001\") -> ()"},
        {"f(int[1] r=Mean, Scalar s=1e15, int[2][2] nested=1) -> ()",
         "f(int[1] r=[1], Scalar s=1000000000000000., int[2][2] nested=[1, 1]) -> ()"},
        {"f(Dimname[] names, List[int](a!) l) -> int | None", "f(str[] names, int[](a!) l) -> int?"},
    };
    expect_printed(ctx, rows, COUNT(rows));
}

ENGINE_TEST(parse_signature, def_lines_as_they_are_pasted)
{
    static const char *const rows[][2] = {
        {"def f(a, b=1, /, c: float = -0.5, *rest: int, d='a, b)', **options) -> f32[n,m]"},
        {"def f(a, *, b, c=lambda x, y: {x: y}, d=jnp.float32, e=...)"},
        {"def f(): ...", "def f()"},
        {"# note\r\n@overload\r\n@partial(jit, static_argnums=(1,))\r\nasync def f[T](\r\n  x: 'T',  # one, (\r\n"
         "  y: tuple[int, ...] = (\r\n    1,  # two\r\n    2\r\n  ),\r\n) -> \\\r\n (int):\r\n  return \"(\"\r\n",
         "def f(x: T, y: Tuple[int, ...] = (1, 2)) -> Await[int]"},
        {"def f[Item](x: Item)", "def f(x: TypeVar(\"Item\"))"},
        {"def f(x: Any = '#') -> None", "def f(x='#') -> None"},
    };
    expect_printed(ctx, rows, COUNT(rows));
}

ENGINE_TEST(parse_signature, defaults_have_values)
{
    const struct parameter *all = parsed(ctx, "def f(a=-3, b=.5, c=None, d=True, e='x\\n', f=(1, [2]), g=(4), "
                                              "h=1 + 2, i=99999999999999999999, j=())")
                                      ->parameters;
    static const enum constant_kind kinds[] = {
        CONSTANT_INT,  CONSTANT_FLOAT, CONSTANT_NONE,  CONSTANT_BOOL,  CONSTANT_STRING,
        CONSTANT_LIST, CONSTANT_INT,   CONSTANT_OTHER, CONSTANT_OTHER, CONSTANT_LIST,
    };
    for (size_t i = 0; i < COUNT(kinds); i++)
        cr_assert_eq(all[i].fallback->kind, kinds[i], "%s", all[i].name);
    cr_expect_eq(ctx->fault.kind, 0, "%s", ctx->fault.detail);
    cr_expect_eq(all[0].fallback->integer, -3);
    cr_expect_eq(all[1].fallback->real, 0.5);
    cr_expect_str_eq(all[4].fallback->string, "x\n");
    cr_expect_eq(all[5].fallback->items[1].items[0].integer, 2);
    cr_expect_eq(all[9].fallback->count, 0);

    const struct constant *padding = parsed(ctx, "f(int[2] padding=7) -> ()")->parameters->fallback;
    cr_expect(padding->count == 2 && padding->items[1].integer == 7);
}

ENGINE_TEST(parse_signature, any_difference_makes_another_signature)
{
    static const char *const texts[] = {
        "f(int a) -> ()",    "f.a(int a) -> ()",  "f(int b) -> ()",      "f(int a=1) -> ()",
        "f(int a=2) -> ()",  "f(*, int a) -> ()", "f(int a, ...) -> ()", "f(int a) -> ...",
        "f(int(a) a) -> ()", "f() -> int a",      "f(float a) -> ()",    "f(int a) -> Any",
        "def f(a: int)",     "def f(a: int, /)",  "def f(*a: int)",      "def f(**a: int)",
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        for (size_t j = 0; j < i; j++)
            cr_expect_neq(parsed(ctx, texts[i]), parsed(ctx, texts[j]), "%s and %s", texts[i], texts[j]);
}

ENGINE_TEST(parse_signature, faults_give_the_column_and_the_fix)
{
    static const struct {
        const char *text;
        size_t column;
        const char *words;
    } rows[] = {
        {"", 1, "an ATen schema or a Python \"def\""},
        {"f(Tensr x) -> ()", 3, "did you mean \"Tensor\"?"},
        {"f(Tensor x int y) -> ()", 12, "expected \",\" or \")\", found \"int\""},
        {"f(Tensor) -> ()", 9, "the parameter's name"},
        {"f(Tensor x)", 12, "\"->\""},
        {"f(x: int) -> int", 3, "starts with \"def\""},
        {"f(int a=1, int b) -> ()", 12, "follows a default"},
        {"f(..., int a) -> ()", 8, "nothing may follow"},
        {"f(int a=) -> ()", 9, "expected a value"},
        {"def f(a=1, b)", 12, "follows a default"},
        {"def f(a, *)", 10, "must follow \"*\""},
        {"def f(*, **k)", 7, "must follow \"*\""},
        {"def f(/, a)", 7, "\"/\" may stand once"},
        {"def f(*a, *b)", 11, "only once"},
        {"def f(**k, a)", 12, "nothing may follow"},
        {"def f(a=(1])", 11, "expected \")\""},
        {"def f(a: int b)", 14, "expected \",\" or \")\""},
        {"def f(a, b, *, b)", 16, "two parameters are named \"b\""},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const struct fault *fault = fault_of(ctx, parse, (void *)rows[i].text);
        cr_expect(fault->column == rows[i].column && strstr(fault->detail, rows[i].words), "%s: column %zu: %s",
                  rows[i].text, fault->column, fault->detail);
    }
}
