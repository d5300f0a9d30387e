/* tensor/solve.h: finding sizes that satisfy several conditions at once. */
#ifndef SHAPED_TENSOR_SOLVE_H
#define SHAPED_TENSOR_SOLVE_H

#include "tensor/condition.h"

/* A size for each symbol, in order of first appearance. */
struct solution {
    dim_vector symbols;
    int64_t *sizes;
};

/* Looks for sizes, within the symbols' ranges, at which every condition holds; smaller ones are tried first.
 * Returns YES and fills `*solution` (which may be NULL), NO if there are provably none, or UNKNOWN if a bounded
 * search settles neither. A condition on an unknown dimension gives UNKNOWN at best.
 *
 * To ask whether a solution is the only one, solve again with `symbol != size` added. To prove a claim under
 * conditions, add its opposite and look for NO. */
enum truth solve(struct context *ctx, const struct condition *conditions, size_t count, struct solution *solution);

/* A dim_lookup over a `struct solution`. A symbol that it lacks gets its least size. */
struct dim solution_lookup(struct context *ctx, struct dim symbol, void *solution);

#endif
