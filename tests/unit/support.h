/* tests/unit/support.h: what the unit tests share. Each test runs in a process of its own. */
#ifndef SHAPED_TESTS_SUPPORT_H
#define SHAPED_TESTS_SUPPORT_H

#include "base/context.h"

#include <criterion/criterion.h>

/* Declares a test whose body has a fresh `ctx`, inside attempt(). A fault fails the test with its message. */
#define ENGINE_TEST(suite, name)                                                                                       \
    static void suite##_##name##_body(struct context *ctx, void *unused);                                              \
    Test(suite, name)                                                                                                  \
    {                                                                                                                  \
        run_engine_test(suite##_##name##_body);                                                                        \
    }                                                                                                                  \
    static void suite##_##name##_body(struct context *ctx, __attribute__((unused)) void *unused)

void run_engine_test(void (*body)(struct context *, void *));

/* Runs `work`, which must fail, and returns the fault. */
const struct fault *fault_of(struct context *ctx, void (*work)(struct context *, void *), void *argument);

/* A number from `low` to `high`, both included. The sequence is fixed, unless SHAPED_TEST_SEED names another. */
int64_t random_between(int64_t low, int64_t high);

#define RANDOM_OF(array) ((array)[random_between(0, (int64_t)COUNT(array) - 1)])

#endif
