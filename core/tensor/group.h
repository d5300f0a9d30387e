/* tensor/group.h: parting conditions into groups that can be solved apart. */
#ifndef SHAPED_TENSOR_GROUP_H
#define SHAPED_TENSOR_GROUP_H

#include "tensor/condition.h"

/* Conditions that share symbols, at any remove. It lives in scratch. */
struct condition_group {
    size_t count;
    struct condition *conditions; /* copies, in the order given, with room for one more */
    size_t *positions;            /* where each was */
    dim_vector symbols;           /* in order of first appearance */
};

typedef VECTOR(struct condition_group) group_vector;

/* The groups are in the order of their first conditions. */
group_vector condition_groups(struct context *ctx, const struct condition *conditions, size_t count);

#endif
