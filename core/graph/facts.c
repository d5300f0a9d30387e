/* graph/facts.c: replacing names by what is required of them, and listing it. */
#include "graph/facts.h"

#include "graph/facts_solve.h"
#include "tensor/interval.h"

enum { MOST_PINNABLE = 4 }; /* names in one condition that are each tried for having a single size */

struct record_change {
    struct name_record *record;
    struct name_record before;
};

struct facts facts_start(struct context *ctx)
{
    return (struct facts){.ctx = ctx, .stamp = 1};
}

/* ---- Names ---- */

static struct name_record *known_record(const struct facts *facts, struct dim symbol)
{
    return table_get(facts->ctx, &facts->records, &symbol, sizeof symbol);
}

struct name_record *facts_record(struct facts *facts, struct dim symbol)
{
    struct name_record *record = known_record(facts, symbol);
    if (!record) {
        record = NEW(facts->ctx, struct name_record, 1);
        *record = (struct name_record){.original = symbol, .current = symbol, .order = facts->records.count};
        table_put(facts->ctx, &facts->records, &record->original, sizeof symbol, record);
    }
    return record;
}

static void change(struct facts *facts, struct name_record *record, struct dim current, const char *node)
{
    PUSH(facts->ctx, &facts->changes, {record, *record});
    record->current = current;
    record->node = node;
    facts->revision = ++facts->stamp;
}

void facts_fix(struct facts *facts, struct dim symbol, int64_t size)
{
    change(facts, facts_record(facts, symbol), dim_of(size), NULL);
}

static void narrow(struct facts *facts, struct name_record *record, struct range range, const char *node)
{
    struct context *ctx = facts->ctx;
    struct dim narrower = dim_of(range.min);
    if (range.min != range.max) {
        const char *name = dim_name(record->original);
        narrower = dim_has_fresh(record->original) ? dim_fresh(ctx, range) : dim_symbol(ctx, name, strlen(name), range);
        table_put(ctx, &facts->records, scratch_copy(ctx, &narrower, sizeof narrower), sizeof narrower, record);
    }
    change(facts, record, narrower, node);
}

static struct dim current_name(struct context *ctx, struct dim symbol, void *facts)
{
    const struct name_record *record = known_record(facts, symbol);
    while (record && dim_is_symbol(record->current)) {
        const struct name_record *next = known_record(facts, symbol = record->current);
        record = next == record ? NULL : next;
        spend(ctx, 1);
    }
    if (!record)
        return symbol;
    descend(ctx);
    struct dim current = facts_apply(ctx, record->current, facts);
    ascend(ctx);
    return current;
}

static struct dim original_name(struct context *ctx, struct dim symbol, void *facts)
{
    (void)ctx;
    const struct name_record *record = known_record(facts, symbol);
    return record ? record->original : symbol;
}

struct substitution {
    struct dim from, to;
    size_t revision;
};

static struct dim substitute(struct facts *facts, struct table *memo, struct dim dim, dim_lookup *lookup)
{
    if (!facts->revision || dim_is_static(dim))
        return dim;
    struct substitution *known = table_get(facts->ctx, memo, &dim, sizeof dim);
    if (!known) {
        known = NEW(facts->ctx, struct substitution, 1);
        known->from = dim;
        table_put(facts->ctx, memo, &known->from, sizeof dim, known);
    }
    if (known->revision != facts->revision) {
        known->to = dim_substitute(facts->ctx, dim, lookup, facts);
        known->revision = facts->revision;
    }
    return known->to;
}

struct dim facts_apply(struct context *ctx, struct dim dim, void *facts)
{
    (void)ctx;
    return substitute(facts, &((struct facts *)facts)->applied, dim, current_name);
}

struct dim facts_restore(struct context *ctx, struct dim dim, void *facts)
{
    (void)ctx;
    return substitute(facts, &((struct facts *)facts)->restored, dim, original_name);
}

struct condition facts_applied(struct facts *facts, struct condition condition)
{
    return facts->revision ? condition_substitute(facts->ctx, condition, facts_apply, facts) : condition;
}

/* ---- Requiring ---- */

static bool absorb(struct facts *facts, struct condition condition, const char *node);

/* Higher for the name that an equation should rather remove: one without a name, one that leaves no subtraction
 * behind, a later one. 0 if it may not go, since a name must never come to stand for a size that has none. */
static uint64_t removal_rank(struct facts *facts, struct dim symbol, struct dim replacement)
{
    bool fresh = dim_has_fresh(symbol);
    if (!fresh && dim_has_fresh(replacement))
        return 0;
    return (uint64_t)fresh << 62 | (uint64_t)(dim_range(replacement).min >= 0) << 61 |
           (facts_record(facts, symbol)->order + 1);
}

/* Finds the name to remove by `left == right`, and what it equals. */
static bool choose_removal(struct facts *facts, struct comparison equation, struct dim *symbol, struct dim *replacement)
{
    struct context *ctx = facts->ctx;
    struct dim excess = dim_sub(ctx, equation.left, equation.right), factor, rest;
    dim_vector symbols = {0};
    dim_collect_symbols(ctx, excess, &symbols);
    uint64_t best = 0;
    for (size_t i = 0; i < symbols.count; i++) {
        if (!dim_linear_in(ctx, excess, symbols.items[i], &factor, &rest) || !(dim_is(factor, 1) || dim_is(factor, -1)))
            continue;
        rest = dim_mul(ctx, rest, dim_of(-factor.value));
        uint64_t rank = removal_rank(facts, symbols.items[i], rest);
        if (rank > best) {
            best = rank;
            *symbol = symbols.items[i];
            *replacement = rest;
        }
    }
    return best > 0;
}

/* The removed name's range must now hold of its replacement. */
static bool remove_name(struct facts *facts, struct dim symbol, struct dim replacement, const char *node)
{
    struct range range = dim_range(symbol);
    change(facts, facts_record(facts, symbol), replacement, node);
    struct condition bounds[] = {condition_of(replacement, AT_LEAST, dim_of(range.min)),
                                 condition_of(replacement, AT_MOST, dim_of(range.max))};
    for (size_t i = 0; i < COUNT(bounds); i++) {
        if (i == 0 ? range.min == INT64_MIN : range.max == INT64_MAX)
            continue;
        bounds[i] = facts_applied(facts, bounds[i]);
        enum truth truth = condition_simplify(facts->ctx, &bounds[i]);
        if (truth == NO || (truth == UNKNOWN && !absorb(facts, bounds[i], node)))
            return false;
    }
    return true;
}

static bool has_one_name(struct context *ctx, const struct condition *condition)
{
    dim_vector symbols = {0};
    condition_collect_symbols(ctx, condition, &symbols);
    return symbols.count == 1;
}

/* Takes in a simplified condition that is undecided. Returns false if that shows that it cannot hold. */
static bool absorb(struct facts *facts, struct condition condition, const char *node)
{
    struct dim symbol, replacement;
    struct range range;
    if (condition_as_interval(facts->ctx, &condition, &symbol, &range)) {
        narrow(facts, facts_record(facts, symbol), range, node);
        return true;
    }
    if (condition.count == 1 && condition.any[0].relation == EQUAL &&
        choose_removal(facts, condition.any[0], &symbol, &replacement))
        return remove_name(facts, symbol, replacement, node);
    if (condition_has_fresh(&condition) && !has_one_name(facts->ctx, &condition))
        return facts_assume(facts, condition);
    if (facts_solve(facts, &condition, 1, NULL) == NO)
        return false;
    PUSH(facts->ctx, &facts->open, condition);
    facts->stamp++;
    return true;
}

/* Replaces each name that the open conditions around a new one leave only one size. */
static void pin_names(struct facts *facts, const struct condition *condition, const char *node)
{
    struct solution found = {0};
    if (facts_solve_with_open(facts, condition, &found) != YES)
        return;
    for (size_t i = 0; i < found.symbols.count && i < MOST_PINNABLE; i++) {
        struct condition other = condition_of(found.symbols.items[i], NOT_EQUAL, dim_of(found.sizes[i]));
        if (facts_solve(facts, &other, 1, NULL) == NO)
            change(facts, facts_record(facts, found.symbols.items[i]), dim_of(found.sizes[i]), node);
    }
}

static size_t list(struct facts *facts, struct condition condition, const char *node)
{
    condition = condition_substitute(facts->ctx, condition, facts_restore, facts);
    PUSH(facts->ctx, &facts->entries, {{condition, node}, .in_branch = facts->branches > 0});
    return facts->entries.count;
}

static void list_bound(struct facts *facts, size_t *entry, struct condition bound, const char *node)
{
    *entry = list(facts, bound, node);
    facts->entries.items[*entry - 1].bound = entry;
}

/* Whether a tighter bound has taken the entry's place. */
static bool is_superseded(const struct facts *facts, size_t entry)
{
    const struct fact_entry *listed = &facts->entries.items[entry];
    return listed->bound && !listed->in_branch && *listed->bound != entry + 1;
}

/* Lists a condition that has been taken in; as bounds, if all it did was to narrow one name. */
static void list_absorbed(struct facts *facts, struct fact_mark before, struct condition condition, const char *node)
{
    bool one_change = facts->changes.count == before.changes + 1 && facts->open.count == before.open;
    struct name_record *record = one_change ? facts->changes.items[before.changes].record : NULL;
    if (record && dim_is_static(record->current)) {
        list(facts, condition_of(record->original, EQUAL, record->current), node);
    } else if (record && known_record(facts, record->current) == record) {
        struct range now = dim_range(record->current),
                     was = dim_range(facts->changes.items[before.changes].before.current);
        if (now.min > was.min)
            list_bound(facts, &record->lower, condition_of(record->original, AT_LEAST, dim_of(now.min)), node);
        if (now.max < was.max)
            list_bound(facts, &record->upper, condition_of(record->original, AT_MOST, dim_of(now.max)), node);
    } else {
        list(facts, condition, node);
    }
}

static void undo(struct facts *facts, struct fact_mark mark)
{
    if (facts->open.count > mark.open || facts->assumed.count > mark.assumed)
        facts->stamp++;
    facts->assumed.count = mark.assumed;
    facts->open.count = mark.open;
    while (facts->changes.count > mark.changes) {
        struct record_change last = facts->changes.items[--facts->changes.count];
        *last.record = last.before;
        facts->revision = ++facts->stamp;
    }
}

/* A bound that only matters at the smallest sizes, as in `max(1, h//2)`, goes once the condition has ruled those out.
 * Returns whether it has. */
static bool raise_least_size(struct facts *facts, const struct condition *condition, const char *node)
{
    dim_vector symbols = {0};
    bool bounded = false;
    for (int i = 0; i < condition->count; i++)
        bounded |= dim_has_extremes(condition->any[i].left) || dim_has_extremes(condition->any[i].right);
    if (bounded)
        condition_collect_symbols(facts->ctx, condition, &symbols);
    if (symbols.count != 1 || condition_has_fresh(condition))
        return false;
    int64_t least = condition_least_size(facts->ctx, condition, symbols.items[0]);
    return least > dim_range(symbols.items[0]).min &&
           facts_require(facts, condition_of(symbols.items[0], AT_LEAST, dim_of(least)), node) == FACT_HOLDS;
}

enum fact_outcome facts_require(struct facts *facts, struct condition condition, const char *node)
{
    struct decision *decision = facts_decision(facts, condition);
    if (decision->truth == UNKNOWN && raise_least_size(facts, &decision->simplified, node))
        decision = facts_decision(facts, condition);
    if (decision->truth != UNKNOWN)
        return decision->truth == YES ? FACT_HOLDS : decision->conflicts ? FACT_CONFLICTS : FACT_FALSE;
    condition = decision->simplified;
    if (condition_is_vague(&condition))
        return FACT_ASSUMED;
    if (facts_contradict_assumed(facts, condition))
        return FACT_CONFLICTS;
    struct fact_mark before = facts_mark(facts);
    if (!absorb(facts, condition, node)) {
        undo(facts, before);
        return FACT_FALSE;
    }
    bool fresh = condition_has_fresh(&condition);
    if (!fresh)
        list_absorbed(facts, before, condition, node);
    pin_names(facts, &condition, node);
    decision->truth = YES;
    decision->stamp = facts->stamp;
    return fresh ? FACT_ASSUMED : FACT_HOLDS;
}

enum fact_outcome facts_suppose(struct facts *facts, struct condition condition)
{
    size_t listed = facts->entries.count;
    enum fact_outcome outcome = facts_require(facts, condition, NULL);
    facts->entries.count = listed;
    return outcome;
}

requirement_vector facts_listed(const struct facts *facts, size_t first, bool in_branch)
{
    requirement_vector listed = {0};
    for (size_t i = first; i < facts->entries.count; i++) {
        const struct fact_entry *entry = &facts->entries.items[i];
        if (entry->in_branch == in_branch && !is_superseded(facts, i))
            PUSH(facts->ctx, &listed, entry->requirement);
    }
    return listed;
}

void facts_retract(struct facts *facts, struct fact_mark mark)
{
    undo(facts, mark);
    facts->entries.count = mark.entries;
}

struct fact_mark facts_enter_branch(struct facts *facts)
{
    facts->branches++;
    return facts_mark(facts);
}

void facts_leave_branch(struct facts *facts, struct fact_mark mark, bool keep_listed)
{
    facts->branches--;
    undo(facts, mark);
    if (!keep_listed)
        facts->entries.count = mark.entries;
}
