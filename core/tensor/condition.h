/* tensor/condition.h: what must hold of named dimensions for an answer to stand. */
#ifndef SHAPED_TENSOR_CONDITION_H
#define SHAPED_TENSOR_CONDITION_H

#include "tensor/dim.h"

enum relation { EQUAL, NOT_EQUAL, AT_LEAST, AT_MOST };

struct comparison {
    struct dim left;
    enum relation relation;
    struct dim right;
};

/* It holds when any of its comparisons does. */
struct condition {
    int count;
    struct comparison any[3];
};

static inline struct condition condition_of(struct dim left, enum relation relation, struct dim right)
{
    return (struct condition){1, {{left, relation, right}}};
}

enum truth comparison_holds(struct context *ctx, struct comparison comparison);

/* The comparison that holds exactly when this one does not. */
struct comparison comparison_opposite(struct context *ctx, struct comparison comparison);

/* Decides the condition if it can. If not, it drops the comparisons that never hold and tidies the others, so that
 * `2*n - 6 >= 0` and `3 <= n` both become `n >= 3`. */
enum truth condition_simplify(struct context *ctx, struct condition *condition);

struct condition condition_substitute(struct context *ctx, struct condition condition, dim_lookup *lookup, void *state);

typedef VECTOR(struct condition) condition_vector;

/* Whether all surely hold once their symbols are replaced. Sizes that overflow or divide by zero do not meet them. */
bool conditions_hold_with(struct context *ctx, const condition_vector *conditions, dim_lookup *lookup, void *state);

/* Whether it compares an unknown dimension, so that no choice of sizes decides it. */
bool condition_is_vague(const struct condition *condition);

/* These three are their namesakes in tensor/dim.h, over every side. */
bool condition_has_fresh(const struct condition *condition);
bool condition_mentions(const struct condition *condition, struct dim symbol);
void condition_collect_symbols(struct context *ctx, const struct condition *condition, dim_vector *symbols);

/* Whether the two have the same form. */
bool condition_same(const struct condition *a, const struct condition *b);

/* A condition as a table's key: the first `size` bytes of `parts`. */
struct condition_key {
    struct dim parts[3][3];
    size_t size;
};

struct condition_key condition_key_of(const struct condition *condition);

/* In Python syntax: "h % 32 == 0", "n == 1 or n == 3". The string is in scratch. */
const char *condition_text(struct context *ctx, const struct condition *condition);

struct requirement {
    struct condition condition; /* simplified */
    const char *node;           /* the first to impose it, or NULL */
};

typedef VECTOR(struct requirement) requirement_vector;

/* "h >= 4 and w >= 4". */
const char *requirements_text(struct context *ctx, const requirement_vector *requirements);

/* All zero is an empty list. */
struct requirements {
    requirement_vector list; /* in order of arrival, without repeats */
    struct table seen;
    const char *node; /* who imposes what comes next */
    size_t assumed;   /* conditions let pass and not listed, because they involve an unknown or fresh size */
};

/* Returns false if the condition never holds. Otherwise lists it, unless it always holds, and returns true. */
bool require(struct context *ctx, struct requirements *requirements, struct condition condition);

#endif
