/* tensor/solve.c: a bounded search that works by substitution.
 *
 * Each step replaces one symbol: by what an equation says it is, by a symbol of narrower range, or, in turn, by each
 * of several cases that together cover it. The algebra then decides what it can. A NO means that every case failed. */
#include "tensor/solve.h"

#include "tensor/group.h"
#include "tensor/range.h"
#include "tensor/sum.h"

enum { FUEL = 6000, DEEPEST = 160, MOST_RESIDUES = 64, MOST_CHAINED = 128 };

struct choice {
    struct dim symbol;
    int64_t size;
};

struct search {
    VECTOR(struct choice) choices;
    int64_t horizon; /* how far above its least size a symbol with no upper bound is followed */
    int fuel, depth;
    int splitting; /* how many splits of a range lie above this case */
};

static int64_t least_size(struct dim symbol)
{
    struct range range = dim_range(symbol);
    return range.min == INT64_MIN ? lesser(0, range.max) : range.min;
}

static struct dim chosen_size(struct context *ctx, struct dim symbol, void *state)
{
    const struct search *search = state;
    spend(ctx, (int64_t)search->choices.count / 8);
    for (size_t i = 0; i < search->choices.count; i++)
        if (dim_same(search->choices.items[i].symbol, symbol))
            return dim_of(search->choices.items[i].size);
    return dim_of(least_size(symbol));
}

static enum truth search_groups(struct context *ctx, struct search *search, condition_vector open);

/* One case: `symbol` is `value`. With no symbol, the conditions are taken as they are. */
struct substitution {
    struct search *search;
    const struct condition *conditions;
    size_t count;
    struct dim symbol, value;
    enum truth outcome;
};

/* Adds a condition unless it is decided. Returns false if it cannot hold. */
static bool add_open(struct context *ctx, condition_vector *open, struct condition condition)
{
    enum truth holds = condition_simplify(ctx, &condition);
    if (holds == UNKNOWN)
        PUSH(ctx, open, condition);
    return holds != NO;
}

static bool add_range(struct context *ctx, condition_vector *open, struct dim value, struct range range)
{
    return add_open(ctx, open, condition_of(value, AT_LEAST, dim_of(range.min))) &&
           add_open(ctx, open, condition_of(value, AT_MOST, dim_of(range.max)));
}

static struct condition replaced(struct context *ctx, struct condition condition, struct dim symbol, struct dim value)
{
    for (int i = 0; i < condition.count; i++) {
        condition.any[i].left = dim_replace(ctx, condition.any[i].left, symbol, value);
        condition.any[i].right = dim_replace(ctx, condition.any[i].right, symbol, value);
    }
    return condition;
}

static void search_case(struct context *ctx, void *argument)
{
    struct substitution *step = argument;
    bool replacing = step->symbol.sum != NULL;
    condition_vector open = {0};
    step->outcome = NO;
    if (replacing && !add_range(ctx, &open, step->value, dim_range(step->symbol)))
        return;
    for (size_t i = 0; i < step->count; i++) {
        struct condition condition = step->conditions[i];
        if (!add_open(ctx, &open, replacing ? replaced(ctx, condition, step->symbol, step->value) : condition))
            return;
    }
    step->outcome = search_groups(ctx, step->search, open);
    if (replacing && step->outcome == YES)
        PUSH(ctx, &step->search->choices,
             {step->symbol, dim_substitute(ctx, step->value, chosen_size, step->search).value});
}

static enum truth try_case(struct context *ctx, struct search *search, condition_vector open, struct dim symbol,
                           struct dim value)
{
    search->fuel -= 1 + (int)lesser((int64_t)open.count / 4, FUEL);
    if (search->fuel < 0 || search->depth >= DEEPEST)
        return UNKNOWN;
    spend(ctx, 60 + 20 * (int64_t)open.count);
    struct substitution step = {search, open.items, open.count, symbol, value};
    size_t chosen = search->choices.count;
    int depth = search->depth++;
    if (!attempt_algebra(ctx, search_case, &step))
        step.outcome = UNKNOWN;
    search->depth = depth;
    if (step.outcome != YES)
        search->choices.count = chosen;
    return step.outcome;
}

static enum truth try_within(struct context *ctx, struct search *search, condition_vector open, struct dim symbol,
                             struct range range)
{
    if (range.min > range.max)
        return NO;
    return try_case(ctx, search, open, symbol, range.min == range.max ? dim_of(range.min) : dim_fresh(ctx, range));
}

/* Finds a symbol that one comparison settles, and the symbol or expression that should take its place. */
static bool forced_by(struct context *ctx, struct comparison comparison, struct dim *symbol, struct dim *value)
{
    if (dim_is_symbol(comparison.left) && !comparison.right.sum) {
        struct range range = dim_range(comparison.left);
        int64_t size = comparison.right.value;
        if (comparison.relation == NOT_EQUAL && size != range.min && size != range.max)
            return false;
        if (comparison.relation == NOT_EQUAL)
            range = size == range.min ? (struct range){size + 1, range.max} : (struct range){range.min, size - 1};
        else
            range = (struct range){comparison.relation == AT_MOST ? range.min : size,
                                   comparison.relation == AT_LEAST ? range.max : size};
        *symbol = comparison.left;
        *value = range.min == range.max ? dim_of(range.min) : dim_fresh(ctx, range);
        return true;
    }
    if (comparison.relation != EQUAL)
        return false;
    struct dim excess = dim_sub(ctx, comparison.left, comparison.right), factor, rest;
    for (int i = 0; i < TERM_COUNT(excess); i++) {
        struct term term = excess.sum->terms[i];
        *symbol = atom_dim(term.product->atoms[0]);
        if (magnitude(term.factor) == 1 && term.product->degree == 1 &&
            dim_linear_in(ctx, excess, *symbol, &factor, &rest) && !factor.sum) {
            *value = dim_mul(ctx, rest, dim_of(-factor.value));
            return true;
        }
    }
    return false;
}

/* A small static divisor of something that holds `symbol`, or 0. */
static int64_t period_of(struct dim dim, struct dim symbol)
{
    for (int i = 0; i < TERM_COUNT(dim); i++) {
        const struct product *product = dim.sum->terms[i].product;
        for (int j = 0; j < product->degree; j++) {
            const struct atom_key *key = &product->atoms[j]->key;
            int64_t inner = greater(period_of(key->a, symbol), period_of(key->b, symbol));
            if (inner)
                return inner;
            bool divides = atom_is_division(product->atoms[j]) && !key->b.sum;
            if (divides && key->b.value <= MOST_RESIDUES && dim_mentions(key->a, symbol))
                return key->b.value;
        }
    }
    return 0;
}

static uint64_t width(struct dim symbol)
{
    struct range range = dim_range(symbol);
    return range.max == INT64_MAX ? UINT64_MAX : (uint64_t)range.max - (uint64_t)range.min;
}

static bool has_operations(struct dim dim)
{
    return dim.sum && dim.sum->summary.depth > 0;
}

/* Finds a symbol whose range is wider than its period, and returns that period; or returns 0. */
static int64_t find_period(struct context *ctx, condition_vector open, dim_vector symbols, struct dim *symbol)
{
    dim_vector sides = {0};
    for (size_t i = 0; i < open.count; i++) {
        struct comparison only = open.items[i].any[0];
        if (has_operations(only.left) || has_operations(only.right)) {
            PUSH(ctx, &sides, only.left);
            PUSH(ctx, &sides, only.right);
        }
    }
    for (size_t i = 0; i < symbols.count; i++) {
        *symbol = symbols.items[i];
        spend(ctx, (int64_t)sides.count);
        for (size_t j = 0; j < sides.count && dim_range(*symbol).min != INT64_MIN; j += 2) {
            int64_t period = greater(period_of(sides.items[j], *symbol), period_of(sides.items[j + 1], *symbol));
            if (period && width(*symbol) > (uint64_t)period)
                return period;
        }
    }
    return 0;
}

/* Within one residue, divisions by the period come out even. */
static enum truth try_residues(struct context *ctx, struct search *search, condition_vector open, struct dim symbol,
                               int64_t period)
{
    struct dim multiple = dim_mul(ctx, dim_fresh(ctx, RANGE_ANY_SIZE), dim_of(period));
    enum truth outcome = NO;
    for (int64_t i = 0; i < period && outcome != YES; i++) {
        struct dim value = dim_add(ctx, multiple, dim_of(checked_add(ctx, dim_range(symbol).min, i)));
        outcome = truth_or(outcome, try_case(ctx, search, open, symbol, value));
    }
    return outcome;
}

/* Splits the range of one symbol. Those without an end go first, so that all get one before any is searched. */
static enum truth try_ranges(struct context *ctx, struct search *search, condition_vector open, dim_vector symbols)
{
    struct dim symbol = symbols.items[0];
    for (size_t i = 1; i < symbols.count; i++) {
        struct dim other = symbols.items[i];
        bool endless = width(other) == UINT64_MAX && width(symbol) == UINT64_MAX;
        if (endless ? least_size(other) < least_size(symbol) : width(other) > width(symbol))
            symbol = other;
    }
    struct range range = dim_range(symbol);
    if (range.min == INT64_MIN || (range.max == INT64_MAX && range.min > search->horizon))
        return UNKNOWN;
    int64_t cut = range.max == INT64_MAX ? 4 * greater(range.min, 2) : range.min + (int64_t)(width(symbol) / 2);
    enum truth outcome = try_within(ctx, search, open, symbol, (struct range){range.min, cut});
    if (outcome == YES)
        return YES;
    return truth_or(outcome, try_within(ctx, search, open, symbol, (struct range){cut + 1, range.max}));
}

static enum truth try_alternatives(struct context *ctx, struct search *search, condition_vector open, size_t at)
{
    struct condition whole = open.items[at];
    enum truth outcome = NO;
    for (int i = 0; i < whole.count && outcome != YES; i++) {
        open.items[at] = (struct condition){1, {whole.any[i]}};
        outcome = truth_or(outcome, try_case(ctx, search, open, dim_of(0), dim_of(0)));
    }
    return outcome;
}

/* Finds one of `symbols` that an inequality bounds below by others, and writes it as that bound and a new slack. */
static bool bounded_below(struct context *ctx, struct condition condition, dim_vector symbols, struct dim *symbol,
                          struct dim *value)
{
    struct comparison only = condition.any[0];
    if (condition.count != 1 || (only.relation != AT_LEAST && only.relation != AT_MOST))
        return false;
    struct dim factor, rest,
        excess = only.relation == AT_LEAST ? dim_sub(ctx, only.left, only.right) : dim_sub(ctx, only.right, only.left);
    for (size_t i = 0; i < symbols.count; i++) {
        *symbol = symbols.items[i];
        if (dim_mentions(excess, *symbol) && dim_linear_in(ctx, excess, *symbol, &factor, &rest) && dim_is(factor, 1) &&
            rest.sum) {
            *value = dim_sub(ctx, dim_fresh(ctx, RANGE_ANY_SIZE), rest);
            return true;
        }
    }
    return false;
}

struct chain {
    condition_vector open;
    dim_vector symbols;
    bool broken;
};

/* No splitting of ranges refutes `a < b, b <= a`. Putting each inequality into the later ones does. */
static void follow_chain(struct context *ctx, void *argument)
{
    struct chain *chain = argument;
    size_t count = chain->open.count;
    struct condition *conditions = scratch_copy(ctx, chain->open.items, count * sizeof *conditions);
    for (size_t i = 0; i + 1 < count; i++) {
        struct dim symbol, value;
        spend(ctx, (int64_t)(count + chain->symbols.count));
        if (!bounded_below(ctx, conditions[i], chain->symbols, &symbol, &value))
            continue;
        for (size_t j = i + 1; j < count; j++) {
            if (!condition_mentions(&conditions[j], symbol))
                continue;
            conditions[j] = replaced(ctx, conditions[j], symbol, value);
            struct condition simplified = conditions[j];
            if ((chain->broken = condition_simplify(ctx, &simplified) == NO))
                return;
        }
    }
}

static bool chain_is_broken(struct context *ctx, condition_vector open, dim_vector symbols)
{
    struct chain chain = {open, symbols, false};
    if (open.count > 1 && open.count <= MOST_CHAINED && symbols.count > 1)
        attempt_algebra(ctx, follow_chain, &chain);
    return chain.broken;
}

/* Searches conditions that hang together by their symbols. */
static enum truth search_group(struct context *ctx, struct search *search, condition_vector open, dim_vector symbols)
{
    if (conditions_hold_with(ctx, &open, chosen_size, search))
        return YES;

    struct dim symbol, value;
    for (size_t i = 0; i < open.count; i++)
        if (open.items[i].count == 1 && forced_by(ctx, open.items[i].any[0], &symbol, &value))
            return try_case(ctx, search, open, symbol, value);
    for (size_t i = 0; i < open.count; i++)
        if (open.items[i].count > 1)
            return try_alternatives(ctx, search, open, i);
    if (!search->splitting && chain_is_broken(ctx, open, symbols))
        return NO;
    search->splitting++;
    int64_t period = find_period(ctx, open, symbols, &symbol);
    enum truth outcome =
        period ? try_residues(ctx, search, open, symbol, period) : try_ranges(ctx, search, open, symbols);
    search->splitting--;
    return outcome;
}

static enum truth search_groups(struct context *ctx, struct search *search, condition_vector open)
{
    enum truth outcome = YES;
    group_vector groups = condition_groups(ctx, open.items, open.count);
    for (size_t i = 0; i < groups.count; i++) {
        const struct condition_group *group = &groups.items[i];
        condition_vector members = {group->conditions, group->count};
        enum truth part = group->symbols.count ? search_group(ctx, search, members, group->symbols) : UNKNOWN;
        if (part == NO)
            return NO;
        outcome = part == YES ? outcome : UNKNOWN;
    }
    return outcome;
}

enum truth solve(struct context *ctx, const struct condition *conditions, size_t count, struct solution *solution)
{
    static const int64_t horizons[] = {32, 4096, (int64_t)1 << 40};
    condition_vector open = {0};
    bool vague = false;
    for (size_t i = 0; i < count; i++) {
        if (!add_open(ctx, &open, conditions[i]))
            return NO;
        if (open.count && condition_is_vague(&open.items[open.count - 1])) {
            open.count--;
            vague = true;
        }
    }

    struct search search = {0};
    enum truth outcome = UNKNOWN;
    for (size_t i = 0; i < COUNT(horizons) && outcome == UNKNOWN && search.fuel >= 0; i++) {
        struct scratch_mark before = scratch_mark(ctx);
        search = (struct search){.horizon = horizons[i], .fuel = FUEL + (int)lesser((int64_t)count, FUEL)};
        outcome = try_case(ctx, &search, open, dim_of(0), dim_of(0));
        if (outcome != YES || !solution)
            scratch_rewind(ctx, before);
    }
    if (outcome != YES || vague)
        return outcome == NO ? NO : UNKNOWN;
    if (solution) {
        *solution = (struct solution){0};
        for (size_t i = 0; i < count; i++)
            condition_collect_symbols(ctx, &conditions[i], &solution->symbols);
        solution->sizes = NEW(ctx, int64_t, solution->symbols.count);
        for (size_t i = 0; i < solution->symbols.count; i++)
            solution->sizes[i] = chosen_size(ctx, solution->symbols.items[i], &search).value;
    }
    return YES;
}

struct dim solution_lookup(struct context *ctx, struct dim symbol, void *solution)
{
    (void)ctx;
    const struct solution *found = solution;
    for (size_t i = 0; i < found->symbols.count; i++)
        if (dim_same(found->symbols.items[i], symbol))
            return dim_of(found->sizes[i]);
    return dim_of(least_size(symbol));
}
