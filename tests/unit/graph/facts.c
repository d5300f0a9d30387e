/* The facts of a walk, held against trying every size. */
#include "graph/facts.h"
#include "tests/unit/support.h"

enum { NAMES = 3, LARGEST = 7, POINTS = LARGEST * LARGEST * LARGEST };

static struct dim name_at(struct context *ctx, int64_t index)
{
    return dim_symbol(
        ctx, &"abc" [index], 1, (struct range) { 1, LARGEST });
}

static struct dim random_dim(struct context *ctx, int depth)
{
    static struct dim (*const pairs[])(struct context *, struct dim, struct dim) = {dim_add, dim_sub, dim_mul, dim_min,
                                                                                    dim_max};
    if (depth == 0 || random_between(0, 2) == 0)
        return random_between(0, 3) ? name_at(ctx, random_between(0, NAMES - 1)) : dim_of(random_between(0, 6));
    struct dim left = random_dim(ctx, depth - 1);
    if (random_between(0, 2) == 0)
        return (random_between(0, 1) ? dim_floordiv : dim_mod)(ctx, left, dim_of(random_between(2, 4)));
    return RANDOM_OF(pairs)(ctx, left, random_dim(ctx, depth - 1));
}

static struct condition random_condition(struct context *ctx)
{
    struct condition condition = {random_between(0, 4) ? 1 : 2};
    for (int i = 0; i < condition.count; i++) {
        condition.any[i].left = random_dim(ctx, 2);
        condition.any[i].relation = (enum relation)random_between(EQUAL, AT_MOST);
        condition.any[i].right = random_dim(ctx, 1);
    }
    return condition;
}

static struct dim size_at(struct context *ctx, struct dim symbol, void *point)
{
    (void)ctx;
    int rest = *(int *)point;
    for (char name = 'a'; name < dim_name(symbol)[0]; name++)
        rest /= LARGEST;
    return dim_of(rest % LARGEST + 1);
}

static bool holds_at(struct context *ctx, struct condition condition, int point)
{
    condition = condition_substitute(ctx, condition, size_at, &point);
    return condition_simplify(ctx, &condition) == YES;
}

static bool listed_hold_at(struct context *ctx, const struct facts *facts, int point)
{
    requirement_vector listed = facts_listed(facts, 0, false);
    for (size_t i = 0; i < listed.count; i++) {
        if (!holds_at(ctx, listed.items[i].condition, point))
            return false;
    }
    return true;
}

/* Requires one more condition, and strikes out the points at which it fails. */
static void require_another(struct context *ctx, struct facts *facts, bool *possible)
{
    struct condition condition = random_condition(ctx);
    enum truth known = facts_decide(facts, condition);
    bool accepted = facts_require(facts, condition, "node") == FACT_HOLDS;
    for (int point = 0; point < POINTS; point++) {
        bool holds = possible[point] && holds_at(ctx, condition, point);
        if (possible[point] && (holds ? !accepted || known == NO : known == YES))
            cr_assert_fail("%s is misjudged at point %d", condition_text(ctx, &condition), point);
        possible[point] = accepted ? holds : possible[point];
    }
}

ENGINE_TEST(facts, the_list_allows_exactly_the_sizes_that_meet_every_condition)
{
    for (int round = 0; round < 150; round++) {
        context_restart(ctx);
        struct facts facts = facts_start(ctx);
        bool possible[POINTS], any = false;
        memset(possible, true, sizeof possible);
        for (int i = 0; i < 4; i++) {
            struct fact_mark mark = facts_enter_branch(&facts);
            facts_require(&facts, random_condition(ctx), "branch");
            facts_leave_branch(&facts, mark, true);
            require_another(ctx, &facts, possible);
        }
        struct dim probe = random_dim(ctx, 2), applied = facts_restore(ctx, facts_apply(ctx, probe, &facts), &facts);
        for (int point = 0; point < POINTS; point++) {
            any |= possible[point];
            if (listed_hold_at(ctx, &facts, point) != possible[point])
                cr_assert_fail("round %d: the list is wrong at point %d", round, point);
            if (possible[point] && !holds_at(ctx, condition_of(probe, EQUAL, applied), point))
                cr_assert_fail("%s became %s", dim_text(ctx, probe), dim_text(ctx, applied));
        }
        cr_assert(any, "round %d: conditions that cannot hold together were accepted", round);
    }
}

ENGINE_TEST(facts, open_conditions_that_leave_one_size_pin_the_name)
{
    struct facts facts = facts_start(ctx);
    struct dim n = dim_symbol(ctx, "n", 1, RANGE_DEFAULT);
    facts_require(&facts, condition_of(dim_mod(ctx, n, dim_of(8)), EQUAL, dim_of(0)), "first");
    facts_require(&facts, condition_of(n, AT_MOST, dim_of(15)), "second");
    cr_assert(dim_is(facts_apply(ctx, n, &facts), 8));
    cr_assert_str_eq(facts_record(&facts, n)->node, "second");
}
