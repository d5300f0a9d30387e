/* tensor/promote_rules.h: each framework's promotion, for promote() alone. Every dtype is known and the framework's. */
#ifndef SHAPED_TENSOR_PROMOTE_RULES_H
#define SHAPED_TENSOR_PROMOTE_RULES_H

#include "tensor/promote.h"

typedef enum truth promotion_rules(struct context *ctx, const struct operand *operands, size_t count,
                                   struct promotion_policy policy, struct promotion *result, struct why *why);

promotion_rules promote_as_jax, promote_as_numpy, promote_as_torch;

static inline enum truth promoted(struct promotion *result, enum dtype dtype, bool weak, const char *rule)
{
    *result = (struct promotion){dtype, weak, rule};
    return YES;
}

/* Removes the first member of a set that is not empty, and returns it. */
static inline unsigned set_take(dtype_set *set)
{
    unsigned first = (unsigned)__builtin_ctzll(*set);
    *set &= *set - 1;
    return first;
}

#endif
