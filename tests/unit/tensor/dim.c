/* The dimension algebra, conditions and the solver, held against plain evaluation. */
#include "tensor/range.h"
#include "tensor/scope.h"
#include "tensor/solve.h"
#include "tests/unit/support.h"

enum { NAMES = 3, POINTS = 24 };

static const struct range ranges[NAMES] = {{1, INT64_MAX}, {0, 9}, {2, 40}};

/* An expression beside its plain values at some points. */
struct sample {
    struct dim dim;
    int64_t values[POINTS];
};

static int64_t points[POINTS][NAMES];

static struct dim name_at(struct context *ctx, int index)
{
    return dim_symbol(ctx, &"abc"[index], 1, ranges[index]);
}

static struct dim named(struct context *ctx, const char *name)
{
    return dim_named(ctx, name, strlen(name));
}

static void choose_points(void)
{
    for (int p = 0; p < POINTS; p++)
        for (int n = 0; n < NAMES; n++)
            points[p][n] = random_between(ranges[n].min, lesser(ranges[n].max, ranges[n].min + (p < 8 ? 2 : 50)));
}

static struct dim size_at(struct context *ctx, struct dim symbol, void *point)
{
    (void)ctx;
    return dim_of(((int64_t *)point)[dim_name(symbol)[0] - 'a']);
}

static int64_t plain_floordiv(int64_t a, int64_t b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static int64_t plain(int operation, int64_t a, int64_t b)
{
    switch (operation) {
    case 0:
        return a + b;
    case 1:
        return a - b;
    case 2:
        return a * b;
    case 3:
        return a < b ? a : b;
    case 4:
        return a > b ? a : b;
    case 5:
        return plain_floordiv(a, b);
    case 6:
        return a - b * plain_floordiv(a, b);
    default:
        return -plain_floordiv(-a, b);
    }
}

static bool never_zero(struct context *ctx, const struct sample *sample)
{
    return dim_equal(ctx, sample->dim, dim_of(0)) == NO;
}

static struct sample random_sample(struct context *ctx, int depth)
{
    static struct dim (*const operations[])(struct context *, struct dim, struct dim) = {
        dim_add, dim_sub, dim_mul, dim_min, dim_max, dim_floordiv, dim_mod, dim_ceildiv};
    struct sample sample;
    if (depth == 0) {
        int name = (int)random_between(-2, NAMES - 1);
        sample.dim = name < 0 ? dim_of(random_between(-2, 8)) : name_at(ctx, name);
        for (int p = 0; p < POINTS; p++)
            sample.values[p] = name < 0 ? sample.dim.value : points[p][name];
        return sample;
    }
    struct sample a = random_sample(ctx, depth - 1), b = random_sample(ctx, (int)random_between(0, depth - 1));
    int operation = (int)random_between(0, never_zero(ctx, &b) ? 7 : 4);
    sample.dim = operations[operation](ctx, a.dim, b.dim);
    for (int p = 0; p < POINTS; p++) {
        cr_assert(operation < 5 || b.values[p] != 0, "%s can be 0", dim_text(ctx, b.dim));
        sample.values[p] = plain(operation, a.values[p], b.values[p]);
    }
    return sample;
}

ENGINE_TEST(dim, expressions_evaluate_as_plain_integers_do)
{
    choose_points();
    for (int round = 0; round < 4000; round++) {
        context_restart(ctx);
        struct sample sample = random_sample(ctx, (int)random_between(1, 3));
        struct range bounds = dim_bounds(ctx, sample.dim);
        for (int p = 0; p < POINTS; p++) {
            struct dim value = dim_substitute(ctx, sample.dim, size_at, points[p]);
            if (!dim_is(value, sample.values[p]) || value.value < bounds.min || value.value > bounds.max)
                cr_assert_fail("%s is wrong or out of bounds at point %d", dim_text(ctx, sample.dim), p);
        }
    }
}

ENGINE_TEST(dim, ring_laws_give_one_form)
{
    choose_points();
    for (int round = 0; round < 500; round++) {
        context_restart(ctx);
        struct dim a = random_sample(ctx, 2).dim, b = random_sample(ctx, 2).dim, c = random_sample(ctx, 1).dim;
        cr_assert(dim_same(dim_mul(ctx, a, b), dim_mul(ctx, b, a)));
        cr_assert(dim_same(dim_sub(ctx, dim_add(ctx, a, b), a), b));
        cr_assert(dim_same(dim_mul(ctx, dim_add(ctx, a, b), c), dim_add(ctx, dim_mul(ctx, c, b), dim_mul(ctx, a, c))));
        if (!dim_is(b, 0))
            cr_assert(dim_same(dim_floordiv(ctx, dim_mul(ctx, a, b), b), a), "%s", dim_text(ctx, b));
    }
}

static bool plainly_holds(enum relation relation, int64_t a, int64_t b)
{
    return relation == EQUAL ? a == b : relation == NOT_EQUAL ? a != b : relation == AT_LEAST ? a >= b : a <= b;
}

static bool holds_at(struct context *ctx, struct condition condition, dim_lookup *lookup, void *state)
{
    condition = condition_substitute(ctx, condition, lookup, state);
    return condition_simplify(ctx, &condition) == YES;
}

ENGINE_TEST(dim, simplifying_a_condition_keeps_its_meaning)
{
    choose_points();
    for (int round = 0; round < 4000; round++) {
        context_restart(ctx);
        struct sample a = random_sample(ctx, (int)random_between(0, 3)), b = random_sample(ctx, round % 2);
        enum relation relation = (enum relation)random_between(EQUAL, AT_MOST);
        struct condition condition = condition_of(a.dim, relation, b.dim);
        enum truth always = condition_simplify(ctx, &condition);
        for (int p = 0; p < POINTS; p++) {
            bool holds = always == UNKNOWN ? holds_at(ctx, condition, size_at, points[p]) : always == YES;
            if (holds != plainly_holds(relation, a.values[p], b.values[p]))
                cr_assert_fail("%s against %s, at point %d", dim_text(ctx, a.dim), dim_text(ctx, b.dim), p);
        }
    }
}

ENGINE_TEST(dim, solutions_hold_and_none_is_missed)
{
    choose_points();
    int settled = 0, rounds = 400;
    for (int round = 0; round < rounds; round++) {
        context_restart(ctx);
        struct condition conditions[2];
        bool some_point[POINTS] = {0};
        for (int i = 0; i < 2; i++) {
            struct sample a = random_sample(ctx, 2), b = random_sample(ctx, i);
            enum relation relation = (enum relation)random_between(EQUAL, AT_MOST);
            conditions[i] = condition_of(a.dim, relation, b.dim);
            for (int p = 0; p < POINTS; p++)
                some_point[p] = (i == 0 || some_point[p]) && plainly_holds(relation, a.values[p], b.values[p]);
        }
        struct solution solution;
        enum truth outcome = solve(ctx, conditions, 2, &solution);
        settled += outcome != UNKNOWN;
        cr_assert(outcome != NO || !memchr(some_point, true, POINTS), "%s and %s", condition_text(ctx, &conditions[0]),
                  condition_text(ctx, &conditions[1]));
        for (int i = 0; outcome == YES && i < 2; i++)
            cr_assert(holds_at(ctx, conditions[i], solution_lookup, &solution), "%s and %s",
                      condition_text(ctx, &conditions[0]), condition_text(ctx, &conditions[1]));
        for (size_t i = 0; outcome == YES && i < solution.symbols.count; i++) {
            struct range range = dim_range(solution.symbols.items[i]);
            cr_assert(solution.sizes[i] >= range.min && solution.sizes[i] <= range.max);
        }
    }
    cr_assert_gt(settled, rounds * 95 / 100);
}

ENGINE_TEST(dim, strided_windows_collapse_into_one_division)
{
    struct dim h = named(ctx, "h");
    for (int i = 0; i < 5; i++)
        h = dim_add(ctx, dim_floordiv(ctx, dim_sub(ctx, h, dim_of(1)), dim_of(2)), dim_of(1));
    cr_assert_str_eq(dim_text(ctx, h), "(h + 31)//32");
    cr_assert_eq(dim_bounds(ctx, h).min, 1);
}

ENGINE_TEST(dim, proofs_see_through_shared_names)
{
    struct dim n = named(ctx, "n"), m = named(ctx, "m"), two = dim_of(2);
    struct dim halves = dim_add(ctx, dim_floordiv(ctx, n, two), dim_ceildiv(ctx, n, two));
    cr_assert_eq(dim_equal(ctx, halves, n), YES);
    cr_assert_eq(dim_at_most(ctx, n, dim_mul(ctx, n, m)), YES);
    cr_assert_eq(dim_at_most(ctx, dim_min(ctx, n, m), dim_max(ctx, m, two)), YES);
    cr_assert_eq(dim_equal(ctx, dim_mul(ctx, n, two), dim_of(7)), NO);
    cr_assert_eq(dim_equal(ctx, n, m), UNKNOWN);
    cr_assert_eq(dim_equal(ctx, dim_unknown(), dim_unknown()), UNKNOWN);
    cr_assert(dim_same(dim_min(ctx, n, dim_of(INT64_MAX)), n));
}

static const char *tidied(struct context *ctx, struct dim left, enum relation relation, struct dim right)
{
    struct condition condition = condition_of(left, relation, right);
    cr_assert_eq(condition_simplify(ctx, &condition), UNKNOWN);
    return condition_text(ctx, &condition);
}

ENGINE_TEST(dim, conditions_read_as_a_person_would_write_them)
{
    struct dim h = named(ctx, "h"), b = named(ctx, "b"), k = dim_of(32);
    cr_assert_str_eq(tidied(ctx, dim_mul(ctx, dim_floordiv(ctx, h, k), k), EQUAL, h), "h % 32 == 0");
    cr_assert_str_eq(tidied(ctx, dim_of(6), AT_MOST, dim_mul(ctx, h, dim_of(2))), "h >= 3");
    cr_assert_str_eq(tidied(ctx, dim_floordiv(ctx, h, k), AT_LEAST, dim_of(1)), "h >= 32");
    cr_assert_str_eq(tidied(ctx, dim_mul(ctx, b, k), EQUAL, dim_mul(ctx, b, h)), "h == 32");
}

ENGINE_TEST(dim, the_solver_factors_and_refutes)
{
    struct dim a = named(ctx, "a"), b = named(ctx, "b");
    struct condition factors[] = {condition_of(dim_mul(ctx, a, b), EQUAL, dim_of(3072)),
                                  condition_of(dim_add(ctx, a, b), EQUAL, dim_of(112)), condition_of(a, AT_MOST, b)};
    struct solution solution;
    cr_assert_eq(solve(ctx, factors, 3, &solution), YES);
    cr_assert(dim_is(solution_lookup(ctx, a, &solution), 48));
    struct condition parities[] = {condition_of(dim_mod(ctx, a, dim_of(4)), EQUAL, dim_of(0)),
                                   condition_of(dim_mod(ctx, a, dim_of(6)), EQUAL, dim_of(3))};
    cr_assert_eq(solve(ctx, parities, 2, NULL), NO);
}

static void square_repeatedly(struct context *ctx, void *start)
{
    for (struct dim dim = *(struct dim *)start;;)
        dim = dim_mul(ctx, dim, dim);
}

ENGINE_TEST(dim, growth_is_refused)
{
    struct dim size = dim_of(3), name = named(ctx, "n");
    struct dim sum = dim_add(ctx, dim_add(ctx, name, named(ctx, "m")), named(ctx, "k"));
    cr_assert_str_eq(fault_of(ctx, square_repeatedly, &size)->detail, "a size does not fit in 64 bits");
    cr_assert_eq(fault_of(ctx, square_repeatedly, &name)->limit, LIMIT_EXPRESSION);
    cr_assert_eq(fault_of(ctx, square_repeatedly, &sum)->kind, FAULT_LIMIT);
}

static void use_then_declare(struct context *ctx, void *result)
{
    struct dim *dims = result;
    dims[0] = dim_max(ctx, named(ctx, "n"), dim_of(1));
    dim_declare(ctx, "n", 1, (struct range){0, 8});
    dim_scope_next(ctx);
    dims[1] = named(ctx, "n");
}

ENGINE_TEST(dim, a_range_holds_for_earlier_uses_in_its_scope_alone)
{
    struct dim dims[2];
    with_dim_scopes(ctx, use_then_declare, dims);
    cr_assert_str_eq(dim_text(ctx, dims[0]), "max(1, n)");
    cr_assert_not(dim_has_ranges(dims[1]));
}
