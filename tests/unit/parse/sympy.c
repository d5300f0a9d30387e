/* tests/unit/parse/sympy.c: both forms of SymPy's text. */
#include "parse/parse.h"
#include "tests/unit/support.h"

#define S "Symbol('s0', positive=True, integer=True)"

ENGINE_TEST(sympy, reads_as_python_would)
{
    static const char *const pairs[][2] = {
        {"Add(Mul(Integer(2), " S "), Integer(-1))", "2*s0 - 1"},
        {"Max(Integer(3), FloorDiv(" S ", Integer(2)), s1)", "max(3, max(s0//2, s1))"},
        {"Pow(" S ", Integer(2))", "s0*s0"},
        {"PythonMod(" S ", Integer(4))", "s0 % 4"},
        {"-s0**2 + 3*(((s0 - 1)//2)) - 1 - s1", "3*((s0 - 1)//2) - s0*s0 - s1 - 1"},
        {"CeilDiv(s0, 2)", "(s0 + 1)//2"},
    };
    for (size_t i = 0; i < COUNT(pairs); i++)
        cr_assert(dim_same(parse_sympy(ctx, pairs[i][0]), parse_dim(ctx, pairs[i][1], strlen(pairs[i][1]))), "%s",
                  pairs[i][0]);
}

ENGINE_TEST(sympy, the_inexpressible_is_unknown)
{
    static const char *const texts[] = {"Add(TruncToInt(Mul(Float('1.5', precision=53), ToFloat(" S "))), Integer(1))",
                                        "Pow(Integer(2), " S ")", "s0/2", "1.5*s0"};
    for (size_t i = 0; i < COUNT(texts); i++)
        cr_assert(dim_is_unknown(parse_sympy(ctx, texts[i])), "%s", texts[i]);
}

static void read_text(struct context *ctx, void *text)
{
    parse_sympy(ctx, text);
}

ENGINE_TEST(sympy, bad_syntax_fails)
{
    static char *const texts[] = {"", "Add(s0", "Symbol('s0", "Floor(s0", "s0 s1", "s0 +"};
    for (size_t i = 0; i < COUNT(texts); i++)
        cr_assert_eq(fault_of(ctx, read_text, texts[i])->kind, FAULT_INVALID, "%s", texts[i]);
}
