/* graph/facts.h: what a walk has required so far, and the use of it.
 *
 * An equation replaces a name by what it equals, and a bound replaces it by the same name with a narrower range, so the
 * algebra of dimensions sees both by itself. What is left, such as `h % 4 == 0`, goes to the solver, which has an
 * allowance of work for the whole walk. */
#ifndef SHAPED_GRAPH_FACTS_H
#define SHAPED_GRAPH_FACTS_H

#include "tensor/solve.h"

/* What a name has become. */
struct name_record {
    struct dim original, current;
    size_t order;        /* of first appearance: of two equal names, the earlier stays */
    const char *node;    /* the last to change it */
    size_t lower, upper; /* the entries that bound it, from 1; 0 if none does */
};

struct fact_entry {
    struct requirement requirement; /* over the original names */
    bool in_branch;                 /* only if a subgraph runs that may not */
    const size_t *bound;            /* for a bound, its name's `lower` or `upper` */
};

/* Start one with facts_start(). */
struct facts {
    struct context *ctx;
    size_t revision; /* 0 until a name changes, then different after each change */
    VECTOR(struct fact_entry) entries;
    int64_t spent;  /* of the allowance; setting it to 0 gives a new one */
    bool overdrawn; /* the allowance ran out, so some conditions were not checked together */

    condition_vector open; /* those that no replacement expresses */

    /* Those that tie a size without a name to other sizes. They can refute a condition, but never prove one, which
     * would keep it from being listed. They have an allowance of their own. */
    condition_vector assumed;
    int64_t spent_on_assumed;

    VECTOR(struct record_change) changes;
    struct table records, applied, restored, decided;
    size_t stamp; /* different after each change of any kind */
    int branches;
};

struct facts facts_start(struct context *ctx);

/* The name's record, which the first call starts. */
struct name_record *facts_record(struct facts *facts, struct dim symbol);

/* Makes a name stand for one size, whatever its range. */
void facts_fix(struct facts *facts, struct dim symbol, int64_t size);

/* Two dim_lookups over a `struct facts` that take whole dimensions. The first puts in what each name has become; the
 * second gives narrowed names their own ranges back, for showing. */
struct dim facts_apply(struct context *ctx, struct dim dim, void *facts);
struct dim facts_restore(struct context *ctx, struct dim dim, void *facts);

/* Whether the condition follows from the facts, or contradicts them. */
enum truth facts_decide(struct facts *facts, struct condition condition);

enum fact_outcome {
    FACT_HOLDS,     /* it does already, or it is now listed */
    FACT_ASSUMED,   /* it depends on a size without a name, so it cannot be listed */
    FACT_FALSE,     /* nothing is changed by this outcome or the next */
    FACT_CONFLICTS, /* it could hold, but not together with the others */
};

enum fact_outcome facts_require(struct facts *facts, struct condition condition, const char *node);

/* The same, but the condition is not listed. */
enum fact_outcome facts_suppose(struct facts *facts, struct condition condition);

/* The condition in its plainest form under the facts, over the original names. */
struct condition facts_simplified(struct facts *facts, struct condition condition);

/* Looks for sizes at which the conditions hold together with the facts that bear on them. */
enum truth facts_solve(struct facts *facts, const struct condition *conditions, size_t count,
                       struct solution *solution);

/* Whether what was assumed of sizes that depend on data is found to contradict itself. */
bool facts_assumptions_refuted(struct facts *facts);

/* What has been listed from the entry `first` on, outside branches or inside them, less the bounds that tighter ones
 * have replaced. */
requirement_vector facts_listed(const struct facts *facts, size_t first, bool in_branch);

/* ---- Going back. What is required inside a branch is forgotten when it ends. ---- */

struct fact_mark {
    size_t open, assumed, changes, entries;
};

static inline struct fact_mark facts_mark(const struct facts *facts)
{
    return (struct fact_mark){facts->open.count, facts->assumed.count, facts->changes.count, facts->entries.count};
}

/* Forgets all that was required since the mark. */
void facts_retract(struct facts *facts, struct fact_mark mark);

struct fact_mark facts_enter_branch(struct facts *facts);

/* With `keep_listed`, the branch's entries stay. */
void facts_leave_branch(struct facts *facts, struct fact_mark mark, bool keep_listed);

#endif
