/* graph/facts_solve.c: putting questions to the solver, with the open conditions that bear on them. */
#include "graph/facts_solve.h"
#include "tensor/interval.h"

enum {
    ALLOWANCE = 10000000, /* steps of solving */
    MOST_PER_SOLVE = 1000000,
    ASSUMED_ALLOWANCE = 1000000,
    MOST_PER_ASSUMED = 50000,
    MOST_RELATED = 32, /* how many of the newest open conditions a question is held against */
};

/* ---- The solver ---- */

struct problem {
    struct facts *facts;
    condition_vector conditions;
    size_t asked; /* how many of them are the question's own */
    struct solution *solution;
    bool only_with_facts; /* do not search if no fact bears on the question */
    bool with_assumed;
    enum truth outcome;
};

static bool shares_a_name(const struct condition *condition, const dim_vector *symbols)
{
    for (size_t i = 0; i < symbols->count; i++)
        if (condition_mentions(condition, symbols->items[i]))
            return true;
    return false;
}

/* Writes up to MOST_RELATED conditions as they now stand, and returns how many. */
static size_t newest(struct facts *facts, const condition_vector *list, struct condition *out)
{
    size_t count = list->count < MOST_RELATED ? list->count : MOST_RELATED;
    for (size_t i = 0; i < count; i++)
        out[i] = facts_applied(facts, list->items[list->count - 1 - i]);
    return count;
}

/* Adds the newest conditions that share a name with the problem, at any remove. */
static void add_related(struct context *ctx, struct problem *problem)
{
    struct facts *facts = problem->facts;
    struct condition others[2 * MOST_RELATED];
    size_t count = newest(facts, &facts->open, others);
    if (problem->with_assumed)
        count += newest(facts, &facts->assumed, others + count);
    dim_vector symbols = {0};
    for (size_t next = 0; next < problem->conditions.count; next++) {
        condition_collect_symbols(ctx, &problem->conditions.items[next], &symbols);
        spend(ctx, (int64_t)(count * symbols.count) + 8);
        for (size_t i = count; i-- > 0;)
            if (shares_a_name(&others[i], &symbols)) {
                PUSH(ctx, &problem->conditions, others[i]);
                others[i] = others[--count];
            }
    }
}

static void solve_related(struct context *ctx, void *argument)
{
    struct problem *problem = argument;
    if (problem->asked)
        add_related(ctx, problem);
    if (problem->only_with_facts && problem->conditions.count == problem->asked)
        return;
    spend(ctx, 256);
    problem->outcome = solve(ctx, problem->conditions.items, problem->conditions.count, problem->solution);
}

/* Solves with a budget of its own, so that a hard problem is UNKNOWN and not a fault. Returns the steps taken. */
static int64_t solve_within(struct context *ctx, struct problem *problem, int64_t budget)
{
    int64_t outer = ctx->work_left;
    ctx->work_left = budget;
    bool finished = attempt(ctx, solve_related, problem);
    int64_t taken = budget - ctx->work_left;
    ctx->work_left = outer;
    if (!finished &&
        (ctx->fault.kind == FAULT_MEMORY || (ctx->fault.kind == FAULT_LIMIT && ctx->fault.limit == LIMIT_MEMORY)))
        fail_again(ctx);
    return taken;
}

static enum truth ask(struct problem problem, const struct condition *conditions, size_t count)
{
    struct facts *facts = problem.facts;
    if (problem.only_with_facts && !facts->open.count)
        return UNKNOWN;
    if (facts->spent >= ALLOWANCE) {
        facts->overdrawn = true;
        return UNKNOWN;
    }
    for (; problem.asked < count; problem.asked++)
        PUSH(facts->ctx, &problem.conditions, facts_applied(facts, conditions[problem.asked]));
    facts->spent += solve_within(facts->ctx, &problem, MOST_PER_SOLVE);
    return problem.outcome;
}

enum truth facts_solve(struct facts *facts, const struct condition *conditions, size_t count, struct solution *solution)
{
    return ask((struct problem){.facts = facts, .solution = solution}, conditions, count);
}

enum truth facts_solve_with_open(struct facts *facts, const struct condition *condition, struct solution *solution)
{
    return ask((struct problem){.facts = facts, .solution = solution, .only_with_facts = true}, condition, 1);
}

static bool ruled_out(struct facts *facts, const struct condition *conditions, size_t count)
{
    return ask((struct problem){.facts = facts, .only_with_facts = true}, conditions, count) == NO;
}

/* ---- Assumptions ---- */

static bool refuted_with_assumed(struct facts *facts, struct condition condition, bool only_with_facts)
{
    if (facts->spent_on_assumed >= ASSUMED_ALLOWANCE)
        return false;
    struct problem problem = {.facts = facts, .asked = 1, .only_with_facts = only_with_facts, .with_assumed = true};
    PUSH(facts->ctx, &problem.conditions, condition);
    facts->spent_on_assumed += solve_within(facts->ctx, &problem, MOST_PER_ASSUMED);
    return problem.outcome == NO;
}

bool facts_contradict_assumed(struct facts *facts, struct condition condition)
{
    return facts->assumed.count && refuted_with_assumed(facts, condition, true);
}

bool facts_assume(struct facts *facts, struct condition condition)
{
    if (refuted_with_assumed(facts, condition, false))
        return false;
    PUSH(facts->ctx, &facts->assumed, condition);
    return true;
}

/* ---- All together ---- */

/* It looks for what the questions so far may have missed. */
bool facts_assumptions_refuted(struct facts *facts)
{
    if (facts->open.count <= MOST_RELATED && facts->assumed.count <= MOST_RELATED && !facts->overdrawn &&
        facts->spent_on_assumed < ASSUMED_ALLOWANCE)
        return false;
    struct problem problem = {.facts = facts};
    const condition_vector *lists[] = {&facts->open, &facts->assumed};
    for (size_t list = 0; list < COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (condition_has_fresh(&lists[list]->items[i]))
                PUSH(facts->ctx, &problem.conditions, facts_applied(facts, lists[list]->items[i]));
    if (problem.conditions.count)
        solve_within(facts->ctx, &problem, MOST_PER_SOLVE);
    return problem.outcome == NO;
}

/* ---- Deciding ---- */

static bool is_open(struct facts *facts, const struct condition *condition)
{
    for (size_t i = 0; i < facts->open.count && i < MOST_RELATED; i++) {
        struct condition open = facts_applied(facts, facts->open.items[facts->open.count - 1 - i]);
        if (condition_same(&open, condition))
            return true;
    }
    return false;
}

static bool follows(struct facts *facts, const struct condition *condition)
{
    struct condition opposites[COUNT(condition->any)];
    for (int i = 0; i < condition->count; i++)
        opposites[i] = (struct condition){1, {comparison_opposite(facts->ctx, condition->any[i])}};
    return is_open(facts, condition) || ruled_out(facts, opposites, (size_t)condition->count);
}

struct decision *facts_decision(struct facts *facts, struct condition condition)
{
    struct context *ctx = facts->ctx;
    struct condition_key key = condition_key_of(&condition);
    struct decision *decision = table_get(ctx, &facts->decided, key.parts, key.size);
    if (!decision) {
        decision = NEW(ctx, struct decision, 1);
        decision->key = key;
        table_put(ctx, &facts->decided, decision->key.parts, key.size, decision);
    }
    if (decision->stamp == facts->stamp)
        return decision;
    decision->simplified = facts_applied(facts, condition);
    decision->truth = condition_simplify(ctx, &decision->simplified);
    decision->conflicts = false;
    if (decision->truth == UNKNOWN && !condition_is_vague(&decision->simplified)) {
        if (follows(facts, &decision->simplified))
            decision->truth = YES;
        else if ((decision->conflicts = ruled_out(facts, &decision->simplified, 1)))
            decision->truth = NO;
    }
    decision->stamp = facts->stamp;
    return decision;
}

enum truth facts_decide(struct facts *facts, struct condition condition)
{
    return facts_decision(facts, condition)->truth;
}

struct condition facts_simplified(struct facts *facts, struct condition condition)
{
    struct dim symbol;
    struct range range;
    condition = facts_decision(facts, condition)->simplified;
    if (condition_as_interval(facts->ctx, &condition, &symbol, &range)) {
        struct range whole = dim_range(symbol);
        if (range.min == range.max || range.min == whole.min || range.max == whole.max)
            condition = range.max == whole.max
                            ? condition_of(symbol, AT_LEAST, dim_of(range.min))
                            : condition_of(symbol, range.min == range.max ? EQUAL : AT_MOST, dim_of(range.max));
    }
    return condition_substitute(facts->ctx, condition, facts_restore, facts);
}
