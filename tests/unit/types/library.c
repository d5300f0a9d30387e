/* libshaped, through its public header. Only the test of memory looks inside a context. */
#include "api/library/library.h"

#include <criterion/criterion.h>
#include <string.h>

static shaped_context *context;

static void start(void)
{
    context = shaped_context_new();
}

static void finish(void)
{
    shaped_context_free(context);
}

TestSuite(library, .init = start, .fini = finish);

#define TYPES(...) ((const shaped_type *const[]){__VA_ARGS__})
#define NAMES(...) ((const char *const[]){__VA_ARGS__})

static const shaped_type *type(const char *text)
{
    const shaped_type *parsed = shaped_parse_type(context, text);
    cr_assert_not_null(parsed, "%s: %s", text, shaped_error(context).message);
    return parsed;
}

static void expect_type(const shaped_type *found, const char *text)
{
    cr_assert_not_null(found, "%s: %s", text, shaped_error(context).message);
    cr_expect_eq(found, type(text), "expected %s, found %s", text, shaped_text(context, found));
}

static void expect_failure(const void *result, const char *words)
{
    cr_expect_null(result);
    cr_expect_not_null(strstr(shaped_error(context).message, words), "%s", shaped_error(context).message);
}

Test(library, every_kind_has_a_constructor)
{
    const shaped_type *integer = shaped_plain(SHAPED_KIND_INT), *tensor = shaped_plain(SHAPED_KIND_TENSOR);
    const shaped_signature *run = shaped_parse_signature(context, "run(int n) -> int");
    shaped_body body = {1, NAMES("w"), &tensor, 1, &run, true}, methods = {.method_count = 1, .methods = &run};
    for (shaped_kind kind = SHAPED_KIND_ANY; kind < SHAPED_KIND_OPTIONAL; kind++)
        cr_expect_eq(shaped_kind_of(shaped_plain(kind)), kind);
    cr_expect_str_eq(shaped_kind_name(SHAPED_KIND_SCALAR_TYPE), "scalar_type");
    cr_expect_null(shaped_plain(SHAPED_KIND_LIST));
    expect_type(shaped_wrap(context, SHAPED_KIND_OPTIONAL, integer), "int?");
    expect_type(shaped_wrap(context, SHAPED_KIND_RREF, integer), "RRef[int]");
    expect_type(shaped_wrap(context, SHAPED_KIND_LIST, integer), "int[]");
    expect_type(shaped_list(context, integer, 2), "int[2]");
    expect_type(shaped_dict(context, integer, shaped_var(context, "V")), "Dict[int, V]");
    expect_type(shaped_tuple(context, NULL, 0), "Tuple[()]");
    expect_type(shaped_open_tuple(context, tensor), "Tuple[Tensor, ...]");
    expect_type(shaped_named_tuple(context, "m.P", NAMES("x"), &integer, 1), "NamedTuple[m.P](x: int)");
    expect_type(shaped_union(context,
                             TYPES(shaped_literal_bool(context, true), shaped_literal_int(context, -1),
                                   shaped_literal_str(context, "a")),
                             3),
                "Literal['a'] | Literal[-1] | Literal[True]");
    expect_type(shaped_enum(context, "m.E", integer, NAMES("A"), 1), "Enum[m.E, int](A)");
    expect_type(shaped_class(context, "m.C", &body), "Class[m.C, module](w: Tensor, def 'run(int n) -> int')");
    expect_type(shaped_interface(context, "m.I", &methods), "Interface[m.I](def 'run(int n) -> int')");
    expect_type(shaped_function(context, "m.f", run), "Function[m.f](def 'run(int n) -> int')");
    expect_type(shaped_tensor(context, "f32", (int64_t[]){2, -1}, 2), "f32[2,?]");
    expect_type(shaped_tensor(context, NULL, NULL, -1), "Tensor");
    expect_type(shaped_with_parts(context, type("List[str]"), &integer), "List[int]");
    expect_type(shaped_unshaped(context, type("List[f32[2]]")), "List[Tensor]");
    expect_type(shaped_parse_cpp_type(context, "std::vector<c10::SymInt>", true), "List[int]");
}

Test(library, accessors)
{
    const shaped_type *class = type("Class[m.C, module](w: Tuple[T, Literal[7]], def 'run(int n) -> int')");
    const shaped_type *tuple = shaped_part(class, 0);
    cr_expect_str_eq(shaped_name(class), "m.C");
    cr_expect(shaped_is_module(class) && shaped_label_count(class) == 1 && shaped_method_count(class) == 1);
    cr_expect_str_eq(shaped_label(class, 0), "w");
    cr_expect_str_eq(shaped_signature_name(shaped_method(class, 0)), "run");
    cr_expect(!shaped_part(class, 1) && !shaped_label(class, 1) && !shaped_method(class, 1));
    cr_expect(shaped_part_count(tuple) == 2 && shaped_length(tuple) == 2 && shaped_length(class) == -1);
    cr_expect(shaped_has_free_variables(tuple) && !shaped_contains_any(tuple));
    cr_expect_eq(shaped_literal_of(shaped_part(tuple, 1)).number, 7);
    cr_expect_str_eq(shaped_annotation(context, type("f32[2][]")), "List[Tensor]");
    cr_expect_str_eq(shaped_schema_text(context, type("List[number]")), "Scalar[]");
}

Test(library, tensors_are_described)
{
    const shaped_type *tensor = type("f32[2,3]{strides=[1,4], device=cpu}");
    shaped_tensor_info info;
    cr_assert_eq(shaped_describe_tensor(context, tensor, &info), SHAPED_YES);
    cr_expect(info.rank == 2 && info.numel == 6 && info.nbytes == 24 && info.storage_nbytes == 40);
    cr_expect(info.dense == SHAPED_NO && info.requires_grad == SHAPED_UNKNOWN && info.complete && info.summarized);
    cr_expect(shaped_size(tensor, 1) == 3 && shaped_stride(tensor, 1) == 4 && shaped_size(tensor, 2) == -1);
    shaped_stride_property properties[2];
    cr_assert_eq(shaped_stride_properties(context, tensor, properties), SHAPED_YES);
    cr_expect(properties[1].index == 1 && properties[1].stride == 4 && properties[1].contiguous == SHAPED_NO);
    expect_type(shaped_with_stride_properties(context, type("f32[2,3]{device=cpu}"), properties),
                "f32[2,3]{strides=[1,4], device=cpu}");
    cr_expect_str_eq(shaped_dim_text(context, type("f32[n:2..8]"), 0), "n:2..8");
    cr_expect_eq(shaped_describe_tensor(context, type("int"), &info), SHAPED_FAILED);
}

Test(library, tensors_are_edited)
{
    const shaped_type *tensor = type("f32[2,3]"), *laid = shaped_with_memory_format(context, tensor, SHAPED_CONTIGUOUS);
    expect_type(laid, "f32[2,3]{strides=[3,1]}");
    expect_type(shaped_with_dtype(context, tensor, NULL), "any[2,3]");
    expect_type(shaped_with_device(context, tensor, "cuda:1"), "f32[2,3]{device=cuda:1}");
    expect_type(shaped_with_requires_grad(context, tensor, SHAPED_NO), "f32[2,3]{requires_grad=False}");
    expect_type(shaped_with_undefined(context, tensor, SHAPED_UNKNOWN), "f32[2,3]{undefined=None}");
    expect_type(shaped_with_weak(context, tensor, true), "f32[2,3]{weak=True}");
    expect_type(shaped_with_rank(context, laid, 3), "f32[?,?,?]");
    expect_type(shaped_dimensioned_only(context, laid), "f32[?,?]");
    expect_type(shaped_with_sizes(context, tensor, (int64_t[]){4, 5}, 2), "f32[4,5]{strides=[5,1]}");
    expect_type(shaped_with_sizes_strides(context, tensor, (int64_t[]){4}, (int64_t[]){2}, 1), "f32[4]{strides=[2]}");
    expect_type(shaped_with_symbolic_shape(context, laid, NAMES("n", "3"), 2),
                "f32[n,3]{stride_properties=[(1,True,1),(0,True,3)]}");
    expect_type(shaped_with_symbolic_shape(context, laid, NAMES("*b", "n", "n:2..4"), 3), "f32[*b,n:2..4,n]");
}

Test(library, relations_say_why_not)
{
    shaped_why why;
    const shaped_type *result;
    cr_expect_eq(shaped_equal(context, type("int?"), type("None | int"), &why), SHAPED_YES);
    cr_assert_eq(shaped_subtype(context, type("(int, f32[4])"), type("(int, f32[3])"), &why), SHAPED_NO);
    cr_expect_eq(shaped_unify(context, TYPES(type("f32[2]"), type("f32[4]")), 2, NULL, &result, &why), SHAPED_YES);
    expect_type(result, "f32[?]");
    cr_expect_str_eq(why.reason, "element 1, dimension 0: expected 3, found 4", "the words outlive later calls");
    cr_expect_str_eq(why.path, "/elements/1/shape/0");

    const shaped_type *const pair[] = {type("int"), type("str")};
    cr_expect_eq(shaped_unify(context, pair, 2, NULL, &result, &why), SHAPED_NO);
    cr_expect(!result && !strcmp(why.path, "/1"));
    shaped_unify(context, pair, 2, &(shaped_unify_options){.default_to_union = true}, &result, NULL);
    cr_expect_eq(shaped_subtract(context, result, pair, 2, NULL), SHAPED_NO);
    cr_expect_eq(shaped_subtract(context, result, pair, 1, &result), SHAPED_YES);
    expect_type(result, "str");
}

Test(library, match)
{
    const shaped_type *const formals[] = {type("T"), type("f32[*b,n,n]")};
    shaped_matched matched;
    shaped_why why;
    cr_assert_eq(
        shaped_match(context, formals, TYPES(type("int"), type("f32[5,3,m]")), 2, type("(T, f32[n])"), &matched, &why),
        SHAPED_UNKNOWN);
    expect_type(matched.result, "(int, f32[3])");
    cr_assert(matched.binding_count == 3 && matched.condition_count == 1);
    cr_expect(matched.bindings[0].type == type("int") && matched.bindings[2].size == 3);
    cr_expect_str_eq(matched.bindings[1].text, "[5]");
    cr_expect_str_eq(matched.conditions[0], "m == 3");
    cr_expect_str_eq(why.path, "/1/shape/2");
}

Test(library, repeated_calls_take_no_more_memory)
{
    size_t early = 0;
    for (int round = 0; round < 2000; round++) {
        const shaped_type *formal = shaped_parse_type(context, "f32[a*a, (h + 1)//2]");
        const shaped_type *actual = shaped_parse_type(context, "f32[49, 5]");
        shaped_matched matched;
        shaped_why why;
        cr_assert_eq(shaped_match(context, &formal, &actual, 1, formal, &matched, &why), SHAPED_YES);
        cr_assert_eq(shaped_subtype(context, actual, formal, &why), SHAPED_NO);
        cr_assert_str_eq(shaped_dim_text(context, formal, 0), "a*a");
        cr_assert_null(shaped_parse_type(context, "List[Tnesor]"));
        early = round == 10 ? context->engine->lasting.held : early;
    }
    cr_assert_eq(context->engine->lasting.held, early);
}

Test(library, signatures)
{
    static const char text[] = "aten::add.out(Tensor self, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)";
    const shaped_signature *add = shaped_parse_signature(context, text);
    cr_expect_str_eq(shaped_signature_text(context, add), text);
    cr_expect_str_eq(shaped_signature_overload(add), "out");
    cr_expect_str_eq(shaped_parameter_at(add, 1).default_text, "1");
    cr_expect(shaped_parameter_at(add, 2).keyword_only && shaped_return_at(add, 0).writes);
    cr_expect(!shaped_parameter_at(add, 3).type && !shaped_return_at(add, 1).type);
}

Test(library, failures_are_return_values_and_pass_through_nested_calls)
{
    cr_expect_eq(shaped_error(context).code, SHAPED_ERROR_NONE);
    expect_failure(shaped_list(context, NULL, -1), "NULL");
    expect_failure(shaped_list(context, shaped_parse_type(context, "List[Tnesor]"), -1), "Tensor");
    cr_expect_eq(shaped_error(context).column, 6);
    cr_expect_eq(shaped_subtype(context, NULL, type("int"), NULL), SHAPED_FAILED);
    expect_failure(shaped_dict(context, type("int[]"), type("int")), "key");
    expect_failure(shaped_wrap(context, SHAPED_KIND_DICT, type("int")), "one element");
    expect_failure(shaped_tensor(context, "f32", (int64_t[]){-2}, 1), "negative");
    expect_failure(shaped_with_rank(context, type("int"), 1), "tensor");
    expect_failure(shaped_var(context, NULL), "NULL");
    cr_expect_null(shaped_parse_type(NULL, "int"));

    const shaped_type *deep = type("int");
    for (int i = 0; i < 1000; i++)
        deep = shaped_list(context, deep, -1);
    cr_expect(!deep && shaped_error(context).code == SHAPED_ERROR_LIMIT);
    shaped_context_clear(context);
    cr_expect_eq(shaped_error(context).code, SHAPED_ERROR_NONE);
    expect_type(shaped_open_tuple(context, type("f32[2]")), "Tuple[f32[2], ...]");
}

static shaped_verdict ask(const char *name, const char *body, shaped_answer *answer)
{
    return shaped_query(context, name, body, strlen(body), answer);
}

Test(library, any_query_runs_and_leaves_the_types_alone)
{
    static char large[300000];
    const shaped_type *kept = type("f32[2,n]");
    shaped_answer answer;
    cr_expect_eq(ask("subtype", "{\"sub\":\"int\",\"super\":\"number\"}", &answer), SHAPED_YES);
    cr_expect_str_eq(answer.body, "{\"ok\":true}\n");
    cr_expect_eq(ask("subtype", "{\"sub\":\"int\",\"super\":\"str\"}", &answer), SHAPED_NO);
    cr_expect_eq(ask("array", "{\"type\":\"u8[1000]\",\"fill\":\"ones\"}", &answer), SHAPED_YES);
    cr_expect(answer.size > 1000 && answer.body[answer.size - 1000] == 1 && answer.body[answer.size - 1] == 1);

    cr_expect_eq(ask("subtpye", "{}", &answer), SHAPED_FAILED);
    cr_expect(answer.status == 400 && strstr(answer.body, "subtype") &&
              strstr(shaped_error(context).message, "subtype"));
    cr_expect_eq(ask("type?dim=n:2", "{}", &answer), SHAPED_FAILED);
    cr_expect_not_null(strstr(answer.body, "dim"));
    memset(large, ' ', sizeof large - 1);
    cr_expect_eq(ask("type", large, &answer), SHAPED_FAILED);
    expect_type(kept, "f32[2,n]");
}
