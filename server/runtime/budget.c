/* server/runtime/budget.c: one counter. */
#include "server/runtime/budget.h"

#include <stdio.h>

bool budget_take(struct budget *budget, size_t bytes)
{
    size_t used = atomic_load(&budget->used);
    while (bytes <= budget->most - used)
        if (atomic_compare_exchange_weak(&budget->used, &used, used + bytes))
            return true;
    return false;
}

void budget_give(struct budget *budget, size_t bytes)
{
    atomic_fetch_sub(&budget->used, bytes);
}

struct reply budget_refusal(struct context *ctx, const struct budget *budget, size_t bytes)
{
    char detail[200];
    bool never = bytes > budget->most;
    snprintf(detail, sizeof detail, "past the %s limit: at most %zu bytes for all requests in flight; %s",
             budget->limit, budget->most, never ? "this one alone needs more" : "try again shortly");
    return reply_problem(ctx, never ? 413 : 503, detail, budget->limit);
}
