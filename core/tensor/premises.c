/* tensor/premises.c: each question goes to the solver with the premises that share names with it. */
#include "tensor/premises.h"

#include "tensor/range.h"
#include "tensor/sum.h"

enum { FEW = 64, PROBES = 400 };

struct premise {
    struct condition condition;
    size_t visit; /* the last search that met it */
};

struct mentions {
    struct dim name;
    VECTOR(struct premise *) premises;
};

static bool is_premise(const struct premises *premises, const struct condition *condition)
{
    struct condition_key key = condition_key_of(condition);
    return table_get(premises->ctx, &premises->keys, key.parts, key.size);
}

void premises_add(struct premises *premises, struct condition condition)
{
    struct context *ctx = premises->ctx;
    enum truth holds = condition_simplify(ctx, &condition);
    premises->contradictory |= holds == NO;
    if (holds != UNKNOWN || is_premise(premises, &condition))
        return;
    struct premise *premise = scratch_copy(ctx, &(struct premise){condition}, sizeof *premise);
    struct condition_key key = condition_key_of(&condition);
    table_put(ctx, &premises->keys, scratch_copy(ctx, key.parts, key.size), key.size, premise);
    PUSH(ctx, &premises->list, condition);

    dim_vector names = {0};
    condition_collect_symbols(ctx, &condition, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct mentions *mentions = table_get(ctx, &premises->mentions, &names.items[i], sizeof(struct dim));
        if (!mentions) {
            mentions = scratch_copy(ctx, &(struct mentions){names.items[i]}, sizeof *mentions);
            table_put(ctx, &premises->mentions, &mentions->name, sizeof mentions->name, mentions);
        }
        PUSH(ctx, &mentions->premises, premise);
    }
}

void premises_add_all(struct premises *premises, const requirement_vector *requirements)
{
    for (size_t i = 0; i < requirements->count; i++)
        premises_add(premises, requirements->items[i].condition);
}

struct premises premises_copy(const struct premises *premises)
{
    struct premises copy = {premises->ctx, premises->allowance, .contradictory = premises->contradictory};
    for (size_t i = 0; i < premises->list.count; i++)
        premises_add(&copy, premises->list.items[i]);
    return copy;
}

/* Adds the premises that share a name with the conditions, directly or not. Returns false past `most` in all. */
static bool add_related(struct premises *premises, condition_vector *conditions, size_t most)
{
    struct context *ctx = premises->ctx;
    dim_vector names = {0};
    premises->searches++;
    for (size_t next = 0, followed = 0; next < conditions->count; next++) {
        spend(ctx, 1 + (int64_t)names.count);
        condition_collect_symbols(ctx, &conditions->items[next], &names);
        for (; followed < names.count; followed++) {
            struct mentions *mentions = table_get(ctx, &premises->mentions, &names.items[followed], sizeof(struct dim));
            for (size_t i = 0; mentions && i < mentions->premises.count; i++) {
                struct premise *premise = mentions->premises.items[i];
                if (premise->visit == premises->searches)
                    continue;
                if (conditions->count == most)
                    return false;
                premise->visit = premises->searches;
                PUSH(ctx, conditions, premise->condition);
            }
        }
    }
    return true;
}

void solution_scatter(struct solution *point, uint64_t round)
{
    static const int64_t spreads[] = {4, 12, 12, 40, 300}, steps[] = {1, 1, 1, 2, 8, 32};
    uint64_t state = round * 0x9e3779b97f4a7c15 + 1;
    int64_t step = steps[round / COUNT(spreads) % COUNT(steps)];
    for (size_t i = 0; i < point->symbols.count; i++) {
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + 1;
        struct range range = dim_range(point->symbols.items[i]);
        int64_t offset = (int64_t)(state >> 33) % spreads[round % COUNT(spreads)];
        int64_t start = floor_quotient(lesser(greater(range.min, 0), INT32_MAX) + step - 1, step);
        point->sizes[i] = greater(range.min, lesser((start + offset) * step, range.max));
    }
}

bool conditions_hold_at(struct context *ctx, const condition_vector *conditions, const struct solution *point)
{
    return conditions_hold_with(ctx, conditions, solution_lookup, (void *)point);
}

/* The solver goes deep first, and may spend all it has in one corner. Scattered points find what it missed. */
static enum truth solve_or_probe(struct premises *premises, const condition_vector *conditions,
                                 struct solution *witness)
{
    struct context *ctx = premises->ctx;
    int64_t before = ctx->work_left;
    if (premises->allowance && *premises->allowance < 0)
        return UNKNOWN;
    enum truth solvable = solve(ctx, conditions->items, conditions->count, witness);
    struct solution point = {0};
    for (size_t i = 0; solvable == UNKNOWN && i < conditions->count; i++)
        condition_collect_symbols(ctx, &conditions->items[i], &point.symbols);
    point.sizes = NEW(ctx, int64_t, point.symbols.count);
    for (uint64_t round = 0; solvable == UNKNOWN && round < PROBES; round++) {
        solution_scatter(&point, round);
        if (conditions_hold_at(ctx, conditions, &point))
            solvable = YES;
        if (solvable == YES && witness)
            *witness = point;
    }
    if (premises->allowance)
        *premises->allowance -= before - ctx->work_left;
    return solvable;
}

static enum truth all_possible(struct premises *premises, condition_vector conditions, struct solution *witness)
{
    if (premises->contradictory)
        return NO;
    condition_vector related = {0};
    for (size_t i = 0; i < conditions.count; i++)
        PUSH(premises->ctx, &related, conditions.items[i]);
    add_related(premises, &related, SIZE_MAX);
    enum truth solvable = solve_or_probe(premises, &related, witness);
    /* A witness is shown, so it should meet the other premises too. */
    if (solvable == YES && witness && premises->list.count <= FEW &&
        related.count < conditions.count + premises->list.count) {
        for (size_t i = 0; i < premises->list.count; i++)
            PUSH(premises->ctx, &conditions, premises->list.items[i]);
        solve(premises->ctx, conditions.items, conditions.count, witness);
    }
    return solvable;
}

enum truth premises_consistent(struct premises *premises, struct solution *witness)
{
    return premises->contradictory ? NO : solve_or_probe(premises, &premises->list, witness);
}

enum truth premises_allow(struct premises *premises, struct condition condition, struct solution *witness)
{
    return all_possible(premises, (condition_vector){&condition, 1, 1}, witness);
}

enum truth premises_can_all_fail(struct premises *premises, const struct comparison *comparisons, size_t count,
                                 struct solution *witness)
{
    condition_vector opposites = {0};
    for (size_t i = 0; i < count; i++)
        PUSH(premises->ctx, &opposites, {1, {comparison_opposite(premises->ctx, comparisons[i])}});
    return all_possible(premises, opposites, witness);
}

enum truth premises_can_fail(struct premises *premises, struct condition condition, struct solution *witness)
{
    struct context *ctx = premises->ctx;
    struct condition simplified = condition;
    if (condition_simplify(ctx, &simplified) == YES ||
        (!condition_is_vague(&simplified) && is_premise(premises, &simplified)))
        return NO;
    return premises_can_all_fail(premises, condition.any, (size_t)condition.count, witness);
}

void premises_add_if_allowed(struct premises *premises, struct condition condition, size_t most_tied)
{
    condition_vector related = {&condition, 1, 1};
    if (add_related(premises, &related, most_tied) && solve_or_probe(premises, &related, NULL) == YES)
        premises_add(premises, condition);
}
