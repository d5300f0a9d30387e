/* tests/fuzz/verify.c: `verify` on any bytes: the graph readers, the walker and every rule. */
#include "tests/fuzz/reply_support.h"

extern const struct query query_verify;

static struct reply verify(struct context *ctx, const char *bytes, size_t size)
{
    return query_run(ctx, &query_verify, bytes, size, NULL, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_replies(data, size, verify);
}
