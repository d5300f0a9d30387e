/* Symbolic floats, and joining values. */
#include "graph/value.h"
#include "parse/parse.h"
#include "tests/unit/support.h"
#include "types/print.h"

#include <math.h>

ENGINE_TEST(real, rounding_a_name_agrees_with_rounding_each_size)
{
    static const double scales[] = {0.5, 2, 1.5, 0.125, -0.25, 1.75};
    struct dim n = dim_symbol(ctx, "n", 1, RANGE_DEFAULT);
    for (size_t i = 0; i < COUNT(scales); i++) {
        struct real scaled = real_mul(ctx, real_of_dim(n), real_of(scales[i]));
        struct real shifted = real_add(ctx, scaled, real_of(0.5));
        for (int size = 1; size < 40; size++) {
            double exact = size * scales[i];
            cr_assert(
                dim_is(dim_replace(ctx, real_round(ctx, scaled, ROUND_TO_ZERO), n, dim_of(size)), (int64_t)exact));
            cr_assert(
                dim_is(dim_replace(ctx, real_round(ctx, scaled, ROUND_UP), n, dim_of(size)), (int64_t)ceil(exact)));
            cr_assert(dim_is(dim_replace(ctx, real_round(ctx, shifted, ROUND_DOWN), n, dim_of(size)),
                             (int64_t)floor(exact + 0.5)));
        }
    }
    cr_assert(dim_is_unknown(real_round(ctx, real_of(NAN), ROUND_DOWN)));
    cr_assert(dim_is_unknown(real_round(ctx, real_div(ctx, real_of(1), real_of_dim(n)), ROUND_DOWN)));
}

static const struct value *value_in(struct context *ctx, const char *text)
{
    return value_of_type(ctx, parse_type(ctx, text, strlen(text), RULES_TORCH));
}

ENGINE_TEST(value, a_join_covers_both_and_then_settles)
{
    static const char *const rows[][3] = {
        {"f32[n,2]", "f32[n,3]", "f32[n,?]"},
        {"f32[2]", "f32[2,2]", "f32[...]"},
        {"Tuple[f32[2]]", "Tuple[f32[2], f32[3]]", "List[f32[?]]"},
        {"Literal[1]", "Literal[2]", "SymInt"},
        {"Optional[i8[1]]", "Optional[i8[2]]", "Optional[i8[?]]"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const struct value *a = value_in(ctx, rows[i][0]), *b = value_in(ctx, rows[i][1]),
                           *both = value_join(ctx, a, b);
        cr_assert_str_eq(type_text(ctx, value_type(ctx, both)),
                         type_text(ctx, value_type(ctx, value_in(ctx, rows[i][2]))));
        cr_assert(value_join(ctx, both, a) == both && value_join(ctx, both, b) == both, "%s", rows[i][2]);
    }
    cr_assert_null(value_join(ctx, value_in(ctx, "f32[2]"), value_in(ctx, "f16[2]")));
}
