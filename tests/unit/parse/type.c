/* Types in every notation: what they mean, and where and how a wrong one is refused. */
#include "parse/parse.h"
#include "tensor/scope.h"
#include "tests/unit/support.h"
#include "types/print.h"

struct parsing {
    const char *text;
    enum rules rules;
    const struct type *type;
};

static void parse_here(struct context *ctx, void *argument)
{
    struct parsing *parsing = argument;
    parsing->type = parse_type(ctx, parsing->text, strlen(parsing->text), parsing->rules);
}

static void parse_in_scope(struct context *ctx, void *parsing)
{
    with_dim_scopes(ctx, parse_here, parsing);
}

static const struct type *parsed(struct context *ctx, const char *text, enum rules rules)
{
    struct parsing parsing = {text, rules};
    parse_in_scope(ctx, &parsing);
    return parsing.type;
}

static void expect_meanings(struct context *ctx, const char *const (*rows)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct type *type = parsed(ctx, rows[i][0], RULES_NONE);
        cr_expect_str_eq(type_text(ctx, type), rows[i][1], "%s is %s", rows[i][0], type_text(ctx, type));
        cr_expect_eq(parsed(ctx, rows[i][1], RULES_JAX), type, "%s does not parse back", rows[i][1]);
    }
}

ENGINE_TEST(parse_type, names_from_stubs)
{
    static const char *const rows[][2] = {
        {"collections.abc.Sequence[int] | list[int]", "Sequence[int]"},
        {"Sequence", "Sequence[Any]"},
        {"dict", "Dict[Any, Any]"},
        {"jax.typing.DTypeLike", "Union[str, ScalarType]"},
        {"np.dtype", "ScalarType"},
        {"npt.NDArray[np.float32]", "f32[...]"},
        {"NDArray[Any]", "Tensor"},
        {"Optional[_int]", "Optional[int]"},
        {"Callable[..., Any]", "Class[typing.Callable]()"},
    };
    expect_meanings(ctx, rows, COUNT(rows));
}

ENGINE_TEST(parse_type, annotations)
{
    static const char *const rows[][2] = {
        {"typing.Optional[ torch.Tensor ]", "Optional[Tensor]"},
        {"dict[str, jax.Array] | None", "Optional[Dict[str, Tensor]]"},
        {"tuple[np.ndarray, ...]", "Tuple[Tensor, ...]"},
        {"Tuple[()]", "Tuple[()]"},
        {"Tuple[(), int,]", "Tuple[Tuple[()], int]"},
        {"(int | None)", "Optional[int]"},
        {"List['torch.LongTensor']", "List[Tensor]"},
        {"Annotated[int, Field(gt=0), ']']", "int"},
        {"Literal['\\x41\\101\\u00e9\\ud83d\\ude00\\q']", "Literal[\"AAé😀\\\\q\"]"},
        {"Literal[-9223372036854775808]", "Literal[-9223372036854775808]"},
        {"torch.dtype", "ScalarType"},
        {"torch.Size", "List[int]"},
        {"\xef\xbb\xbf List[\r\n\tT1 ]\r\n", "List[T1]"},
    };
    expect_meanings(ctx, rows, COUNT(rows));
    cr_expect_eq(parsed(ctx, "jax.typing.ArrayLike", RULES_NONE),
                 parsed(ctx, "Array | bool | int | float | complex", RULES_NONE));
}

ENGINE_TEST(parse_type, schemas)
{
    static const char *const rows[][2] = {
        {"SymInt[2]?", "Optional[List[SymInt, length=2]]"},
        {"Dict(str, t)[]", "List[Dict[str, t]]"},
        {"(Scalar)", "Tuple[number]"},
        {"Tensor(a!)[]", "List[Tensor]"},
        {"list[]", "List[list]"},
        {"list[int][]", "List[List[int]]"},
        {"__torch__.m.C?", "Optional[__torch__.m.C]"},
    };
    expect_meanings(ctx, rows, COUNT(rows));
}

ENGINE_TEST(parse_type, tensors)
{
    static const char *const rows[][2] = {
        {"FLOAT32[batch, 3, -1, None, _]", "f32[batch,3,?,?,?]"},
        {"jnp.int8[4,]", "i8[4]"},
        {"f32[n, n:2..8]", "f32[n:2..8,n:2..8]"},
        {"f32[*batch, 'a b', ?:..4]", "f32[*batch,\"a b\",?:1..4]"},
        {"f32[n**2 - n*n + 7 % 4, -7//2 + 5, Max(1, 2, 5)]", "f32[3,1,5]"},
        {"f32[...]", "f32[...]"},
        {"Float(2, *, SS(-3), device=cuda:1)", "f32[2,?,SS3]{device=cuda:1}"},
        {"Long(requires_grad=0)", "i64[]{requires_grad=False}"},
        {"Tensor(*, 3)", "any[?,3]"},
        {"torch.Size([2, 3])", "any[2,3]"},
        {"torch.Size([])", "any[]"},
        {"Float32[Array, \"batch 3\"]", "f32[batch,3]"},
        {"Shaped[torch.Tensor, ' *b rows=3 n+1 _ _x ']", "any[*b,3,n + 1,?,?]"},
        {"Bool[Array, '... n']", "b8[...,n]"},
        {"Int8[Array, '']", "i8[]"},
        {"Complex[Array, 'n']", "Union[c128[n], c64[n]]"},
        {"f32[Array, \"a b\"]", "f32[Array,\"a b\"]"},
    };
    expect_meanings(ctx, rows, COUNT(rows));
}

ENGINE_TEST(parse_type, bool_depends_on_the_rules_whatever_was_cached)
{
    for (int round = 0; round < 2; round++) {
        cr_expect_eq(parsed(ctx, "bool[]", RULES_NONE)->kind, KIND_LIST);
        cr_expect_eq(parsed(ctx, "bool[]", RULES_JAX)->kind, KIND_TENSOR);
        cr_expect_eq(parsed(ctx, "bool[]", RULES_TORCH)->kind, KIND_LIST);
        cr_expect_eq(parsed(ctx, "bool[]", RULES_NUMPY)->kind, KIND_TENSOR);
        cr_expect_eq(parsed(ctx, "bool[3]", RULES_TORCH)->kind, KIND_TENSOR);
    }
}

static void parse_where_n_is_large(struct context *ctx, void *parsing)
{
    dim_declare(ctx, "n", 1, (struct range){8, 9});
    parse_here(ctx, parsing);
}

ENGINE_TEST(parse_type, a_name_that_cancels_is_not_cached)
{
    struct parsing parsing = {"f32[min(n, 4)]"};
    with_dim_scopes(ctx, parse_where_n_is_large, &parsing);
    cr_expect_str_eq(type_text(ctx, parsing.type), "f32[4]");
    cr_expect(parsed(ctx, parsing.text, RULES_NONE)->traits & HAS_NAMED_DIMS);
}

ENGINE_TEST(parse_type, faults_give_the_column_and_the_fix)
{
    static const struct {
        const char *text;
        size_t column;
        const char *words;
    } rows[] = {
        {"", 1, "expected a type, found the end of the text"},
        {"List[Tnesor]", 6, "unknown type \"Tnesor\"; did you mean \"Tensor\"?"},
        {"flaot32[2]", 1, "did you mean \"float32\"?"},
        {"Flaot(2)", 1, "did you mean \"Float\"?"},
        {"tensr", 1, "did you mean \"Tensor\"?"},
        {"f32", 1, "write f32[] for a scalar tensor"},
        {"float[2,3]", 6, "a tensor starts with its dtype"},
        {"List[int, str]", 11, "List takes one type"},
        {"Dict[str]", 9, "the type of the values"},
        {"Tuple[int, Dict[List[int], int]]", 17, "key"},
        {"int str", 5, "expected the end of the text, found \"str\""},
        {"f32[é, 2 3]", 10, "expected \",\" or \"]\", found \"3\""},
        {"f32[2, -3]", 8, "expected a size of 0 or more, found -3"},
        {"f32[n/2]", 6, "divide with \"//\""},
        {"f32[n//0]", 6, "zero"},
        {"f32[log(n)]", 5, "unknown function \"log\""},
        {"f32[n:2]", 8, "as in n:2..8"},
        {"f32[99999999999999999999]", 5, "64 bits"},
        {"f32[2]{devcie=cpu}", 8, "did you mean \"device\"?"},
        {"f32[2]{weak=True, weak=True}", 19, "given twice"},
        {"Float(2, 3, strides=[1])", 21, "each of the 2 dimensions, found 1"},
        {"Flaot[Array, 'n']", 1, "did you mean \"Float\"?"},
        {"Float[Array, 'a #b']", 17, "broadcastable"},
        {"Literal['a", 9, "no closing quote"},
        {"Literal['\\0']", 10, "no character"},
        {"Function[f](def \"f(Tensr x) -> int\")", 17, "at column 3 of this signature: unknown type \"Tensr\""},
        {"f32[2,\u00a0n]", 7, "(U+00A0) is not the ASCII character"},
        {"f32[n\u22121]", 6, "(U+2212)"},
        {"f32[2\u00d73]", 6, "(U+00D7)"},
        {"f32[\xff]", 5, "not UTF-8"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const struct fault *fault = fault_of(ctx, parse_in_scope, &(struct parsing){rows[i].text});
        cr_expect(fault->kind == FAULT_INVALID && fault->column == rows[i].column &&
                      strstr(fault->detail, rows[i].words),
                  "%s: column %zu: %s", rows[i].text, fault->column, fault->detail);
    }
}

ENGINE_TEST(parse_type, runaway_text_passes_a_limit)
{
    static const struct {
        const char *start, *repeated;
        enum limit limit;
    } rows[] = {
        {"", "List[", LIMIT_NESTING},   {"", "(", LIMIT_NESTING},
        {"", "'", LIMIT_NESTING},       {"int", "[]", LIMIT_NESTING},
        {"f32[", "(", LIMIT_NESTING},   {"f32[", "-", LIMIT_NESTING},
        {"f32[", "n**", LIMIT_NESTING}, {"f32[", "1,", LIMIT_RANK},
        {"f32[", "n", LIMIT_NAME},      {"Annotated[int, ", "{", LIMIT_NESTING},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        struct text text = {.ctx = ctx};
        text_put(&text, rows[i].start);
        for (int n = 0; n < 100000; n++)
            text_put(&text, rows[i].repeated);
        const struct fault *fault = fault_of(ctx, parse_in_scope, &(struct parsing){text_end(&text)});
        cr_expect(fault->kind == FAULT_LIMIT && fault->limit == rows[i].limit, "%s: %s", rows[i].repeated,
                  fault->detail);
    }
}

ENGINE_TEST(parse_dim, shapes_as_python_prints_them)
{
    static const char *const rows[][2] = {
        {"torch.Size([2, 3])", "[2, 3]"},     {"(2,)", "[2]"},       {"()", "[]"},
        {"TensorShape([None, 3])", "[?, 3]"}, {"[n, -1]", "[n, ?]"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        dim_vector shape = parse_shape(ctx, rows[i][0], strlen(rows[i][0]));
        cr_expect_str_eq(shape_text(ctx, shape.items, (int)shape.count), rows[i][1]);
    }
}

static void parse_cpp(struct context *ctx, void *text)
{
    parse_cpp_type(ctx, text, strlen(text), false);
}

ENGINE_TEST(parse_cpp, spellings_as_they_stand_in_a_header)
{
    const char *text = "const ::std::optional<at::SymIntArrayRef> &";
    cr_expect_str_eq(type_text(ctx, parse_cpp_type(ctx, text, strlen(text), false)), "Optional[List[SymInt]]");
    cr_expect_str_eq(type_text(ctx, parse_cpp_type(ctx, text, strlen(text), true)), "Optional[List[int]]");
    const struct fault *fault = fault_of(ctx, parse_cpp, "std::vector<float>");
    cr_expect_eq(fault->column, 13);
    cr_expect_str_eq(fault->detail, "libtorch has no type for \"float\"; use \"double\"");
    cr_expect(strstr(fault_of(ctx, parse_cpp, "at::Tenser")->detail, "did you mean \"Tensor\"?"));
}
