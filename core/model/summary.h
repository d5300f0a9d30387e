/* model/summary.h: a behaviour's cases as one answer: one list of conditions, and one type for each output. */
#ifndef SHAPED_MODEL_SUMMARY_H
#define SHAPED_MODEL_SUMMARY_H

#include "model/behaviour.h"
#include "tensor/premises.h"

/* It holds if any of its comparisons does. */
struct clause {
    const char *text; /* in Python syntax */
    const char *node;
    dim_vector names;
    struct condition condition; /* its count is 0 if there are too many comparisons */
    bool is_declared;           /* it is needed only for a declared type to be true */
};

typedef VECTOR(struct clause) clause_vector;

/* The outputs in one of several cases. */
struct alternative {
    const char *when;
    const struct type **outputs;
};

/* It lives in scratch. */
struct summary {
    finding_vector findings; /* of the cases that run; if none does, of the leading one */
    clause_vector requires;  /* the graph runs just where all of them hold */
    clause_vector branches;  /* they must hold too if data chooses so */

    const struct type **outputs;             /* they hold in every case that runs */
    VECTOR(struct alternative) alternatives; /* if some case knows them better */

    VECTOR(const struct graph_case *) cases; /* those that run; if none does, the leading one */
    struct premises *premises;               /* of each of those */
};

/* A name of a value that the call leaves unbound is data's to choose. A condition on those alone is assumed. */
struct summary summarise(struct context *ctx, struct model *model, const struct model_call *call,
                         const struct behaviour *behaviour);

/* The type that holds in every case, given the one in each. */
const struct type *summary_join(const struct summary *summary, const struct type *const *types);

/* The sizes whose greatest is the peak of activations in the usual cases; none if it is not known. */
dim_vector summary_peak(const struct summary *summary);

/* What holds wherever a case runs: what chooses it, and what it requires. */
condition_vector case_conditions(struct context *ctx, const struct graph_case *found);
struct premises case_premises(struct context *ctx, const struct graph_case *found, int64_t *allowance);

/* "h >= 4 at pool", or without a node the condition alone. */
const char *condition_at_node(struct context *ctx, const char *condition, const char *node);

/* What to do about a condition that holds a dynamic size to one number, as a trace does; NULL for any other. */
const char *pinned_size_fix(const struct condition *condition);

/* Whether the name is data's to choose. */
bool is_data(const struct context *ctx, const struct opening *opening, const struct model_call *call,
             struct dim symbol);

#endif
