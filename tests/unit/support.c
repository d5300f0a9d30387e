/* tests/unit/support.c: contexts and seeded random numbers for tests. */
#include "tests/unit/support.h"

#include <stdlib.h>

void run_engine_test(void (*body)(struct context *, void *))
{
    struct context *ctx = context_new();
    cr_assert_not_null(ctx);
    bool finished = attempt(ctx, body, NULL);
    struct fault fault = ctx->fault;
    context_free(ctx);
    cr_assert(finished, "unexpected fault: %s", fault.detail);
}

const struct fault *fault_of(struct context *ctx, void (*work)(struct context *, void *), void *argument)
{
    cr_assert_not(attempt(ctx, work, argument), "expected a fault");
    return &ctx->fault;
}

int64_t random_between(int64_t low, int64_t high)
{
    static unsigned short state[3];
    static bool seeded;
    if (!seeded) {
        const char *seed = getenv("SHAPED_TEST_SEED");
        unsigned long number = seed ? strtoul(seed, NULL, 10) : 1;
        state[1] = (unsigned short)number;
        state[2] = (unsigned short)(number >> 16);
        seeded = true;
    }
    uint64_t bits = (uint64_t)nrand48(state) << 31 | (uint64_t)nrand48(state);
    return low + (int64_t)(bits % (uint64_t)(high - low + 1));
}
