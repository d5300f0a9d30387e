/* The laws of promotion, over every pair and triple of dtypes. */
#include "tensor/promote.h"

#include "tests/unit/support.h"

static const struct promotion_policy policies[] = {
    {RULES_TORCH, .default_dtype = DTYPE_FLOAT32},
    {RULES_NUMPY},
    {RULES_JAX},
    {RULES_JAX, .x64 = true},
    {RULES_JAX, .strict = true},
    {RULES_JAX, .x64 = true, .strict = true},
};

/* The framework's next dtype, or DTYPE_UNKNOWN after its last. */
static enum dtype after(enum dtype dtype, enum rules rules)
{
    while (++dtype < DTYPE_COUNT)
        if (dtype_exists_in(dtype, rules))
            return dtype;
    return DTYPE_UNKNOWN;
}

static struct operand array_of(enum dtype dtype)
{
    return (struct operand){dtype, OPERAND_DIMENSIONED};
}

/* The result as an operand; its dtype is unknown if there is none. */
static struct operand joined(struct context *ctx, struct promotion_policy policy, size_t count, struct operand a,
                             struct operand b, struct operand c)
{
    struct promotion result;
    promote(ctx, (struct operand[]){a, b, c}, count, policy, &result, NULL);
    return (struct operand){result.dtype, OPERAND_DIMENSIONED, result.weak};
}

static struct operand pair(struct context *ctx, struct promotion_policy policy, struct operand a, struct operand b)
{
    return joined(ctx, policy, 2, a, b, b);
}

/* Signed and unsigned integers are one category here. */
static int level(enum dtype dtype)
{
    return dtype_category(dtype) == CATEGORY_UINT ? CATEGORY_INT : (int)dtype_category(dtype);
}

ENGINE_TEST(promote, pairs_commute_absorb_and_never_lower_the_category)
{
    for (size_t i = 0; i < COUNT(policies); i++)
        for (enum dtype a = DTYPE_BOOL; a; a = after(a, policies[i].rules))
            for (enum dtype b = DTYPE_BOOL; b; b = after(b, policies[i].rules)) {
                struct operand result = pair(ctx, policies[i], array_of(a), array_of(b));
                bool holds = result.dtype == pair(ctx, policies[i], array_of(b), array_of(a)).dtype &&
                             (a != b || result.dtype == dtype_canonical(a, policies[i]));
                if (result.dtype)
                    holds &= level(result.dtype) >= level(a) &&
                             pair(ctx, policies[i], result, array_of(a)).dtype == result.dtype;
                if (!holds)
                    cr_assert_fail("policy %zu: %s, %s", i, dtype_name(a), dtype_name(b));
            }
}

static bool triple_is_lawful(struct context *ctx, struct promotion_policy policy, struct operand a, struct operand b,
                             struct operand c)
{
    enum dtype together = joined(ctx, policy, 3, a, b, c).dtype, rotated = joined(ctx, policy, 3, b, c, a).dtype;
    enum dtype left = pair(ctx, policy, pair(ctx, policy, a, b), c).dtype;
    enum dtype right = pair(ctx, policy, a, pair(ctx, policy, b, c)).dtype;
    /* JAX has a lattice. */
    if (policy.rules == RULES_JAX)
        return together == rotated && together == left && together == right;
    /* PyTorch folds, and may refuse in one order what it takes in another, but never gives two answers. */
    if (policy.rules == RULES_TORCH)
        return together == left && (!left || !right || left == right);
    /* NumPy looks at all operands at once, and may so find a narrower dtype than a fold does. */
    return together == rotated &&
           (!together || !left || (level(together) == level(left) && dtype_bits(together) <= dtype_bits(left)));
}

ENGINE_TEST(promote, every_triple_obeys_its_frameworks_laws)
{
    for (size_t i = 0; i < COUNT(policies); i++)
        for (enum dtype a = DTYPE_BOOL; a; a = after(a, policies[i].rules))
            for (enum dtype b = DTYPE_BOOL; b; b = after(b, policies[i].rules))
                for (enum dtype c = DTYPE_BOOL; c; c = after(c, policies[i].rules))
                    if (!triple_is_lawful(ctx, policies[i], array_of(a), array_of(b), array_of(c)))
                        cr_assert_fail("policy %zu: %s, %s, %s", i, dtype_name(a), dtype_name(b), dtype_name(c));
}

ENGINE_TEST(promote, a_scalar_of_no_higher_category_changes_nothing)
{
    static const enum dtype scalars[] = {DTYPE_INT64, DTYPE_FLOAT64, DTYPE_COMPLEX128};
    for (size_t i = 0; i < COUNT(policies); i++)
        for (enum dtype dtype = DTYPE_BOOL; dtype; dtype = after(dtype, policies[i].rules))
            for (size_t j = 0; j < COUNT(scalars); j++) {
                enum dtype result = pair(ctx, policies[i], array_of(dtype), operand_of_scalar(scalars[j])).dtype;
                if (result && level(scalars[j]) <= level(dtype) && level(dtype) <= CATEGORY_COMPLEX)
                    cr_assert_eq(result, dtype_canonical(dtype, policies[i]), "policy %zu: %s", i, dtype_name(dtype));
            }
}

Test(promote, torch_can_cast_to_whatever_it_promotes_to)
{
    for (enum dtype a = DTYPE_BOOL; a; a = after(a, RULES_TORCH))
        for (enum dtype b = DTYPE_BOOL; b; b = after(b, RULES_TORCH))
            cr_assert(torch_can_cast(a, torch_promote_types(a, b)));
    cr_expect(torch_can_cast(DTYPE_FLOAT64, DTYPE_FLOAT16));
    cr_expect(torch_can_cast(DTYPE_INT64, DTYPE_UINT8));
    cr_expect_not(torch_can_cast(DTYPE_FLOAT16, DTYPE_INT64));
    cr_expect_not(torch_can_cast(DTYPE_COMPLEX64, DTYPE_FLOAT64));
    cr_expect_not(torch_can_cast(DTYPE_UINT8, DTYPE_BOOL));
}

ENGINE_TEST(promote, an_unknown_rank_matters_only_within_a_category)
{
    struct operand half = array_of(DTYPE_FLOAT16);
    cr_expect_eq(pair(ctx, TORCH_PROMOTION, half, (struct operand){DTYPE_INT64, OPERAND_ANY_RANK}).dtype,
                 DTYPE_FLOAT16);
    cr_expect_eq(pair(ctx, TORCH_PROMOTION, half, (struct operand){DTYPE_FLOAT64, OPERAND_ANY_RANK}).dtype,
                 DTYPE_UNKNOWN);
}
