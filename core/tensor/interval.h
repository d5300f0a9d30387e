/* tensor/interval.h: seeing that a condition on one name only bounds it, as `min(n, 512) == n` does. */
#ifndef SHAPED_TENSOR_INTERVAL_H
#define SHAPED_TENSOR_INTERVAL_H

#include "tensor/condition.h"

/* Returns true, and sets both, if the condition has one name in it and provably holds just within `*range`. */
bool condition_as_interval(struct context *ctx, const struct condition *condition, struct dim *symbol,
                           struct range *range);

/* A size below which a condition on this one name never holds. It is the least that does, if that is small. */
int64_t condition_least_size(struct context *ctx, const struct condition *condition, struct dim symbol);

#endif
