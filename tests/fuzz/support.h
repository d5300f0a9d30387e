/* tests/fuzz/support.h: what the fuzz targets share. */
#ifndef SHAPED_TESTS_FUZZ_SUPPORT_H
#define SHAPED_TESTS_FUZZ_SUPPORT_H

#include "tensor/scope.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the run, so that libFuzzer keeps the input. */
#define FUZZ_CHECK(fact, ...)                                                                                          \
    do {                                                                                                               \
        if (!(fact)) {                                                                                                 \
            fprintf(stderr, __VA_ARGS__);                                                                              \
            fputc('\n', stderr);                                                                                       \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

struct fuzz_input {
    const char *bytes;
    size_t size;
    void (*work)(struct context *, void *);
    const char *printed; /* set by `work` once the input has proved valid */
};

static inline void fuzz_in_scope(struct context *ctx, void *input)
{
    with_dim_scopes(ctx, ((struct fuzz_input *)input)->work, input);
}

/* Runs `work` on a struct fuzz_input in a new context. Bad input may fail it, but only a limit may after `printed`
 * is set. */
static inline int fuzz_run(const uint8_t *data, size_t size, void (*work)(struct context *, void *))
{
    struct context *ctx = context_new();
    struct fuzz_input input = {(const char *)data, size, work};
    if (!attempt(ctx, fuzz_in_scope, &input))
        FUZZ_CHECK(!input.printed || ctx->fault.kind != FAULT_INVALID, "%s does not parse back: column %zu: %s",
                   input.printed, ctx->fault.column, ctx->fault.detail);
    context_free(ctx);
    return 0;
}

#endif
