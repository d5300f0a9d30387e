/* Each rule of signature compatibility, its laws, and whole lists. */
#include "call/signature_compat.h"

#include "call/bind.h"
#include "parse/parse.h"
#include "tests/unit/support.h"

static const struct signature *signature_of(struct context *ctx, const char *text)
{
    return parse_signature(ctx, text, strlen(text), RULES_NONE);
}

static finding_vector breaks_of(struct context *ctx, const char *old, const char *new, enum direction direction)
{
    finding_vector breaks = {0};
    compare_signatures(ctx, signature_of(ctx, old), signature_of(ctx, new), direction, &breaks);
    return breaks;
}

/* "RULE PATH, RULE PATH", less the "/parameters/" of each path. */
static const char *summary(struct context *ctx, finding_vector breaks)
{
    struct text text = {.ctx = ctx};
    for (size_t i = 0; i < breaks.count; i++) {
        const char *path = breaks.items[i].path;
        text_printf(&text, "%s%s %s", i ? ", " : "", breaks.items[i].rule,
                    path + (strncmp(path, "/parameters/", 12) ? 0 : 12));
        cr_assert(breaks.items[i].reason && breaks.items[i].fix && (breaks.items[i].old || breaks.items[i].new));
    }
    return text_end(&text);
}

struct row {
    const char *old, *new, *backward, *forward;
};

static void check_rows(struct context *ctx, const char *prefix, const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        const char *old = formatted(ctx, "%s%s", prefix, row->old), *new = formatted(ctx, "%s%s", prefix, row->new);
        const char *backward = summary(ctx, breaks_of(ctx, old, new, BACKWARD));
        const char *forward = summary(ctx, breaks_of(ctx, old, new, FORWARD));
        cr_expect_str_eq(backward, row->backward, "%s to %s, backward: %s", old, new, backward);
        cr_expect_str_eq(forward, row->forward, "%s to %s, forward: %s", old, new, forward);
    }
}

ENGINE_TEST(signature_compat, schemas)
{
    static const struct row rows[] = {
        {"(int a) -> int", "(int a, int b=1) -> int", "", ""},
        {"(int a) -> int", "(SymInt a) -> int", "", ""},
        {"(int a) -> int", ".v2(int a) -> int", "name-changed /name", "name-changed /name"},
        {"(int a) -> int", "(int a, ...) -> int", "variadic-changed /parameters", "variadic-changed /parameters"},
        {"(int a) -> int", "(int a, int b) -> int", "required-parameter-added b", "parameter-added b"},
        {"(int a) -> int", "(int a, *, Tensor(a!) out) -> int", "required-parameter-added out", "parameter-added out"},
        {"(int a) -> int", "(int a, int[] b=[0]) -> int", "", "container-default-added b"},
        {"(int a, int b) -> int", "(int a) -> int", "parameter-removed b", "required-parameter-removed b"},
        {"(int a, int b=1) -> int", "(int a) -> int", "parameter-removed b", ""},
        {"(int b=1, int c=2) -> int", "(int a=0, int b=1, int c=2) -> int", "parameter-inserted a",
         "parameter-added a"},
        {"(int a=0, int b=1) -> int", "(int b=1) -> int", "parameter-removed a", "parameter-dropped a"},
        {"(int a) -> int", "(int b) -> int", "parameter-renamed a", "parameter-renamed a"},
        {"(int a, int b) -> int", "(int b, int a) -> int", "parameter-moved a, parameter-moved b",
         "parameter-moved b, parameter-moved a"},
        {"(int a) -> int", "(*, int a) -> int", "keyword-only-changed a", "keyword-only-changed a"},
        {"(*, Tensor(a!) out) -> int", "(Tensor(a!) out) -> int", "out-parameter-changed out",
         "out-parameter-changed out"},
        {"(*, Tensor(a!) out) -> int", "(*, int a=0, Tensor(a!) out) -> int", "", ""},
        {"(int? a) -> int", "(int a) -> int", "parameter-narrowed a", ""},
        {"(int a) -> int", "(Scalar a) -> int", "", "parameter-widened a"},
        {"(int[2] a) -> int", "(int[3] a) -> int", "length-changed a", "length-changed a"},
        {"(Tensor a) -> int", "(Tensor(a!) a) -> int", "alias-changed a", "alias-changed a"},
        {"(int a=1) -> int", "(int a) -> int", "default-removed a", "default-changed a"},
        {"(int a) -> int", "(int a=1) -> int", "", "default-added a"},
        {"(int a=1) -> int", "(int a=2) -> int", "default-changed a", "default-changed a"},
        {"(int[2] a=1, float b=1e-5) -> int", "(int[2] a=[1, 1], float b=0.00001) -> int", "", ""},
        {"() -> int", "() -> (int, int)", "return-count-changed /returns", "return-count-changed /returns"},
        {"() -> int", "() -> int?", "return-widened /returns/0", ""},
        {"() -> int?", "() -> int", "", "return-narrowed /returns/0"},
        {"() -> (int a)", "() -> (int b)", "return-renamed /returns/0", "return-renamed /returns/0"},
        {"(t[] a, t b) -> t", "(t1[] a, t1 b, int c=0) -> t1", "", ""},
        {"(int a, int? b, int c=1) -> int", "(int x, int b, int c=2, *, int d) -> int?",
         "parameter-renamed a, default-changed c, required-parameter-added d, parameter-narrowed b, "
         "return-widened /returns/0",
         "parameter-renamed a, default-changed c, parameter-added d"},
    };
    check_rows(ctx, "x::f", rows, COUNT(rows));
}

ENGINE_TEST(signature_compat, defs)
{
    static const struct row rows[] = {
        {"(a)", "(a, b=1)", "", "parameter-added b"},
        {"(a, /)", "(b, /)", "", ""},
        {"(a)", "(a, /)", "positional-only-changed a", ""},
        {"(*, a)", "(a)", "", "keyword-only-changed a"},
        {"(*, a, b)", "(*, b, a)", "", ""},
        {"(a, b=1)", "(*args, **kwargs)", "",
         "parameter-added args, parameter-added kwargs, "
         "required-parameter-removed a, parameter-dropped b"},
        {"(a, *rest)", "(a, b=1, *rest)", "parameter-inserted b", "parameter-added b"},
        {"(**options: int)", "(*, a: str = '', **options: int)", "parameter-narrowed options",
         "parameter-widened options"},
        {"(a: int) -> float", "(a: float) -> int", "", "parameter-widened a, return-narrowed /returns/0"},
        {"(a: list[int])", "(a: list[float])", "parameter-narrowed a", "parameter-widened a"},
        {"(a: tuple[int, int])", "(a: list[T] | str)", "parameter-narrowed a", "parameter-widened a"},
        {"(a: f32[n*m]) -> f32[n]", "(a: f32[n*m], /) -> f32[n]", "positional-only-changed a", ""},
        {"(a: f32[n*m]) -> f32[n]", "(a: f32[n*m]) -> f32[m]", "return-widened /returns/0",
         "return-narrowed /returns/0"},
        {"(a: f32[n//2]) -> f32[n]", "(a: f32[h//2]) -> f32[h]", "", ""},
        {"(a: f32[n*m], b: f32[n,m])", "(a: f32[h*w], b: f32[h,w])", "", ""},
        {"(a: f32[n]) -> f32[n]", "(a: f32[?]) -> f32[n]", "return-widened /returns/0", ""},
        {"(a: int = ...)", "(a: int = 3)", "", ""},
        {"(a: f32[n,k], b: f32[k]) -> f32[n]", "(a: f32[k,n], b: f32[n]) -> f32[k]", "", ""},
        {"(a: f32[n], b: f32[m])", "(a: f32[n], b: f32[n])", "parameter-narrowed b", ""},
        {"(a: f32[n,m]) -> f32[n]", "(a: f32[n,m]) -> f32[m]", "return-widened /returns/0",
         "return-narrowed /returns/0"},
        {"(a: f32[n]) -> f32[found]", "(a: f32[n], *, b=0) -> f32[found]", "", "parameter-added b"},
        {"(a: f32[3]) -> f32[3]", "(a: f32[n]) -> f32[n]", "", "parameter-widened a, return-narrowed /returns/0"},
    };
    check_rows(ctx, "def f", rows, COUNT(rows));
}

ENGINE_TEST(signature_compat, a_break_gives_both_sides_and_an_example)
{
    finding_vector breaks = breaks_of(ctx, "x::f(Scalar a) -> ()", "x::f(int a) -> ()", BACKWARD);
    cr_assert_eq(breaks.count, 1);
    cr_expect_str_eq(breaks.items[0].old, "Scalar a");
    cr_expect_str_eq(breaks.items[0].new, "int a");
    cr_expect_str_eq(breaks.items[0].example, "float");
    cr_expect_str_eq(breaks.items[0].reason,
                     "parameter \"a\" no longer takes all that it did: was `Scalar a`, now `int a`");
}

/* ---- No break means that every call still binds ---- */

static const char *const names[] = {"a", "b", "c"};

static const struct signature *random_def(struct context *ctx)
{
    static const struct constant none = {CONSTANT_NONE, "None"};
    static const enum passing order[] = {PASS_POSITIONAL, PASS_EITHER,  PASS_EITHER,
                                         PASS_REST,       PASS_KEYWORD, PASS_REST_KEYWORDS};
    struct parameter *parameters = NEW(ctx, struct parameter, COUNT(order)), result = {.type = type_plain(KIND_ANY)};
    size_t count = 0, named = 0, first = (size_t)random_between(0, 2);
    bool optional = false;
    for (size_t i = 0; i < COUNT(order); i++) {
        struct parameter parameter = {order[i] == PASS_REST ? "rest" : "options", result.type, order[i]};
        if (random_between(0, 1) || (!is_variadic(&parameter) && named == COUNT(names)))
            continue;
        optional = random_between(0, 2) == 0 || (optional && takes_position(&parameter));
        if (!is_variadic(&parameter)) {
            parameter.name = names[(first + named++) % COUNT(names)];
            parameter.fallback = optional ? &none : NULL;
        }
        parameters[count++] = parameter;
    }
    return signature_intern(ctx, &(struct signature){DIALECT_PYTHON, "f", "", count, 1, parameters, &result});
}

static bool every_call_still_binds(struct context *ctx, const struct signature *old, const struct signature *new)
{
    for (size_t positions = 0; positions <= 4; positions++)
        for (unsigned chosen = 0; chosen < 16; chosen++) {
            const char *keywords[4];
            struct call_form form = {positions, 0, keywords};
            for (unsigned i = 0; i < 4; i++)
                if (chosen >> i & 1)
                    keywords[form.keyword_count++] = i < COUNT(names) ? names[i] : "other";
            struct bound_call bound;
            if (bind_call(ctx, old, form, &bound, NULL) && !bind_call(ctx, new, form, &bound, NULL))
                return false;
        }
    return true;
}

ENGINE_TEST(signature_compat, compatible_defs_take_every_old_call)
{
    int compatible = 0;
    for (int round = 0; round < 30000; round++) {
        context_restart(ctx);
        const struct signature *old = random_def(ctx), *new = random_def(ctx);
        finding_vector backward = {0}, mirrored = {0};
        compare_signatures(ctx, old, new, BACKWARD, &backward);
        compare_signatures(ctx, new, old, FORWARD, &mirrored);
        compatible += !backward.count;
        if (backward.count != mirrored.count || (!backward.count && !every_call_still_binds(ctx, old, new)))
            cr_assert_fail("%s to %s", signature_text(ctx, old), signature_text(ctx, new));
    }
    cr_expect_gt(compatible, 500);
}

/* ---- Lists ---- */

static signature_vector list_of(struct context *ctx, const char *text)
{
    return read_signature_list(ctx, text, strlen(text), "ops.txt");
}

ENGINE_TEST(signature_list, a_file_as_saved_reads_like_a_clean_one)
{
    signature_vector clean = list_of(ctx, "x::f(str a=\"# //\") -> ()\ndef g(a: f32[n//2])");
    signature_vector saved =
        list_of(ctx, "\xef\xbb\xbf# it's ours\r\n\r\n  x::f(str a=\"# //\") -> ()  // why\r\n \t\r\n"
                     "@overload\rdef g(a: f32[n//2]): ...  # half\r\n");
    cr_assert_eq(clean.count, 2);
    cr_assert_eq(saved.count, 2);
    cr_expect(clean.items[0] == saved.items[0] && clean.items[1] == saved.items[1]);
}

static void read_list(struct context *ctx, void *text)
{
    list_of(ctx, text);
}

ENGINE_TEST(signature_list, a_fault_names_the_line)
{
    const char *detail = fault_of(ctx, read_list, "# ours\r\n\r\nx::f() -> ()\r\nx::g(Tensr a) -> ()\r\n")->detail;
    cr_expect(!strncmp(detail, "ops.txt:4:6: ", 13) && strstr(detail, "Tensr"), "%s", detail);
    cr_expect(strstr(fault_of(ctx, read_list, "\xff\xfex")->detail, "UTF-16"));
}

ENGINE_TEST(signature_list, every_break_is_reported)
{
    signature_vector old = list_of(ctx, "x::same() -> ()\nx::gone.a() -> ()\nx::grew() -> ()\nx::broke(int a) -> int");
    signature_vector new =
        list_of(ctx, "x::broke(str a) -> str\nx::gone.b() -> ()\nx::grew(int a=0) -> ()\nx::same() -> ()");
    finding_vector breaks = {0};
    struct list_counts counts = compare_signature_lists(ctx, old, new, BACKWARD, &breaks);
    cr_expect_str_eq(summary(ctx, breaks), "operator-removed /x::gone.a, parameter-narrowed /x::broke/parameters/a, "
                                           "return-widened /x::broke/returns/0");
    cr_expect(counts.compared == 3 && counts.changed == 2 && counts.removed == 1 && counts.added == 1);
}

ENGINE_TEST(signature_list, any_overload_of_a_def_may_serve)
{
    signature_vector old = list_of(ctx, "def f(a: int)\ndef f(a: str)");
    signature_vector new = list_of(ctx, "def f(a: str | None)\ndef f(a: int)\ndef g()");
    finding_vector backward = {0}, forward = {0};
    compare_signature_lists(ctx, old, new, BACKWARD, &backward);
    compare_signature_lists(ctx, old, new, FORWARD, &forward);
    cr_expect_eq(backward.count, 0);
    cr_expect_str_eq(summary(ctx, forward), "parameter-widened /f/parameters/a, operator-added /g");
}

/* Quadratic work would pass the budget. */
ENGINE_TEST(signature_list, long_lists_stay_within_the_budget)
{
    enum { LINES = 10000 };
    struct text old = {.ctx = ctx}, new = {.ctx = ctx};
    for (int i = 0; i < LINES; i++) {
        text_printf(&old, "x::f%d(Tensor a, int b=1) -> Tensor\n", i);
        text_printf(&new, "x::f%d(Tensor a, int b=2) -> Tensor\n", LINES - 1 - i);
    }
    finding_vector breaks = {0};
    compare_signature_lists(ctx, list_of(ctx, text_end(&old)), list_of(ctx, text_end(&new)), BACKWARD, &breaks);
    cr_expect_eq(breaks.count, LINES);
}
