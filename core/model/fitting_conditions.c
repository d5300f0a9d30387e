/* model/fitting_conditions.c: what a fitting may assume of the actuals' names, and what the formals require of them. */
#include "model/fitting_parts.h"

/* Up to FEW premises go to the solver together, so that a witness respects them all. Past that, only those that share
 * names with the question do. */
enum { FEW = 64, MOST_TIED = 4 };

struct premise {
    struct condition condition;
    size_t visit; /* the last search that met it */
};

typedef VECTOR(struct premise *) premise_vector;

struct mentions {
    struct dim name;
    premise_vector premises;
};

static bool is_assumed(struct fitting *fitting, const struct condition *condition)
{
    struct condition_key key = condition_key_of(condition);
    return table_get(fitting->ctx, &fitting->premise_keys, key.parts, key.size);
}

void add_premise(struct fitting *fitting, struct condition condition)
{
    struct context *ctx = fitting->ctx;
    if (condition_simplify(ctx, &condition) == YES || is_assumed(fitting, &condition))
        return;
    struct premise *premise = scratch_copy(ctx, &(struct premise){condition}, sizeof *premise);
    struct condition_key key = condition_key_of(&condition);
    table_put(ctx, &fitting->premise_keys, scratch_copy(ctx, key.parts, key.size), key.size, premise);
    PUSH(ctx, &fitting->premises, condition);

    dim_vector names = {0};
    condition_collect_symbols(ctx, &condition, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct mentions *mentions = table_get(ctx, &fitting->mentions, &names.items[i], sizeof(struct dim));
        if (!mentions) {
            mentions = scratch_copy(ctx, &(struct mentions){names.items[i]}, sizeof *mentions);
            table_put(ctx, &fitting->mentions, &mentions->name, sizeof mentions->name, mentions);
        }
        PUSH(ctx, &mentions->premises, premise);
    }
}

/* Adds the premises that share a name with the conditions, directly or not. Returns false past `most` in all. */
static bool add_related(struct fitting *fitting, condition_vector *conditions, size_t most)
{
    struct context *ctx = fitting->ctx;
    dim_vector names = {0};
    fitting->searches++;
    for (size_t next = 0, followed = 0; next < conditions->count; next++) {
        spend(ctx, 1 + (int64_t)names.count);
        condition_collect_symbols(ctx, &conditions->items[next], &names);
        for (; followed < names.count; followed++) {
            struct mentions *mentions = table_get(ctx, &fitting->mentions, &names.items[followed], sizeof(struct dim));
            for (size_t i = 0; mentions && i < mentions->premises.count; i++) {
                struct premise *premise = mentions->premises.items[i];
                if (premise->visit == fitting->searches)
                    continue;
                if (conditions->count == most)
                    return false;
                premise->visit = fitting->searches;
                PUSH(ctx, conditions, premise->condition);
            }
        }
    }
    return true;
}

/* Whether the premises and these conditions can hold together. */
static enum truth all_possible(struct fitting *fitting, condition_vector conditions, struct solution *witness)
{
    if (fitting->premises.count > FEW)
        add_related(fitting, &conditions, SIZE_MAX);
    else
        for (size_t i = 0; i < fitting->premises.count; i++)
            PUSH(fitting->ctx, &conditions, fitting->premises.items[i]);
    return solve(fitting->ctx, conditions.items, conditions.count, witness);
}

static enum truth possible(struct fitting *fitting, struct condition condition, struct solution *witness)
{
    return all_possible(fitting, (condition_vector){&condition, 1, 1}, witness);
}

bool can_fail(struct fitting *fitting, struct condition condition, enum frequency *frequency, struct solution *witness)
{
    struct context *ctx = fitting->ctx;
    condition_vector opposites = {0};
    for (int i = 0; i < condition.count; i++)
        PUSH(ctx, &opposites, {1, {comparison_opposite(ctx, condition.any[i])}});
    enum truth fails = all_possible(fitting, opposites, witness);
    if (fails == NO)
        return false;
    if (possible(fitting, condition, NULL) == NO)
        *frequency = ALWAYS;
    else if (condition_has_fresh(&condition))
        *frequency = IF_UNLUCKY;
    else
        *frequency = fails == YES ? AT_SOME_SIZES : UNDECIDED;
    return true;
}

/* What the origin's formals accept only spares the report breaks that follow from others, so a long chain is cut. */
void inherit_premises(struct fitting *fitting)
{
    const struct fitting *origin = fitting->origin;
    for (size_t i = 0; i < origin->premises.count; i++)
        add_premise(fitting, origin->premises.items[i]);
    size_t most = origin->accepted.count > FEW ? MOST_TIED : SIZE_MAX;
    for (size_t i = 0; i < origin->accepted.count; i++) {
        condition_vector related = {&origin->accepted.items[i], 1, 1};
        if (add_related(fitting, &related, most) && solve(fitting->ctx, related.items, related.count, NULL) == YES)
            add_premise(fitting, origin->accepted.items[i]);
    }
}

/* Whether each name has a size from a pair that has not clashed already. A requirement says nothing of a 0 that its
 * name's range leaves out. */
static bool settled_names(const struct fitting *fitting, const dim_vector *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const struct size_binding *binding = size_binding_of(fitting, names->items[i]);
        if (!binding || !binding->source || fitting->pairs.items[binding->pair].clashed)
            return false;
        if (dim_is(binding->size, 0) && dim_range(binding->symbol).min > 0)
            return false;
    }
    return names->count;
}

void check_required(struct fitting *fitting, const struct requirement *required)
{
    struct context *ctx = fitting->ctx;
    dim_vector names = {0};
    condition_collect_symbols(ctx, &required->condition, &names);
    if (!settled_names(fitting, &names))
        return;
    struct condition condition = condition_substitute(ctx, required->condition, bound_size, fitting);
    enum truth holds = condition_simplify(ctx, &condition);
    enum frequency frequency = ALWAYS;
    struct solution witness = {0};
    if (holds == YES ||
        (holds == UNKNOWN && (is_assumed(fitting, &condition) || !can_fail(fitting, condition, &frequency, &witness))))
        return;

    struct why why = {.detail = formatted(ctx, "the graph needs %s%s%s; %s", condition_text(ctx, &required->condition),
                                          required->node ? " at " : "", required->node ? required->node : "",
                                          bindings_text(fitting, &names, NULL))};
    size_t first = SIZE_MAX, last = 0;
    for (size_t i = 0; i < names.count; i++) {
        size_t pair = size_binding_of(fitting, names.items[i])->pair;
        first = pair < first ? pair : first;
        last = pair > last ? pair : last;
    }
    struct clash *clash = clash_add(fitting, last, NULL, CLASH_CONDITION, frequency, why);
    clash->witness = witness;
    clash->other_pair = first;
    if (frequency == AT_SOME_SIZES)
        PUSH(ctx, &fitting->accepted, condition);
}
