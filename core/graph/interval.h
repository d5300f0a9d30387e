/* graph/interval.h: seeing that a condition on one name only bounds it, as `min(n, 512) == n` does. */
#ifndef SHAPED_GRAPH_INTERVAL_H
#define SHAPED_GRAPH_INTERVAL_H

#include "tensor/condition.h"

/* Returns true, and sets both, if the condition has one name in it and provably holds just within `*range`. */
bool condition_as_interval(struct context *ctx, const struct condition *condition, struct dim *symbol,
                           struct range *range);

#endif
