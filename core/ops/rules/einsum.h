/* ops/rules/einsum.h: the shape of an Einstein summation. */
#ifndef SHAPED_OPS_RULES_EINSUM_H
#define SHAPED_OPS_RULES_EINSUM_H

#include "ops/rules/rules.h"

/* The result, and where each operand's axes go. The places are the result's axes, and then those that are summed. */
struct einsum {
    struct tensor result;
    int place_count;
    int **places; /* for each operand, the place of each of its axes */
};

/* `equation` is in NumPy's notation: "bij,bjk->bik", with `...` and spaces, and with or without the arrow. A letter's
 * sizes broadcast between operands, and must be equal within one. The result has the first operand's dtype. */
struct einsum einsum_plan(struct step *step, const char *equation, struct tensors operands);

#endif
