/* server/runtime/budget.h: a bound on the memory or disk that requests in flight hold together. Any thread may use one.
 */
#ifndef SHAPED_SERVER_RUNTIME_BUDGET_H
#define SHAPED_SERVER_RUNTIME_BUDGET_H

#include "api/query.h"

#include <stdatomic.h>

/* A body or an answer of at most this size is never charged, so small requests go on when large ones have taken
 * everything. The limit on connections bounds what they hold. */
enum { SMALL_REQUEST = 8 << 10 };

struct budget {
    atomic_size_t used;
    size_t most;
    const char *limit; /* its name in a problem */
};

/* Returns false, taking nothing, if there is no room. */
bool budget_take(struct budget *budget, size_t bytes);
void budget_give(struct budget *budget, size_t bytes);

/* The problem for a request that needs `bytes` in all and cannot have them: a 413 if it never could, else a 503. */
struct reply budget_refusal(struct context *ctx, const struct budget *budget, size_t bytes);

#endif
