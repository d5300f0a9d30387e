/* tests/fuzz/request.c: any line of a batch gets one line of JSON, and the same one whatever was asked before. */
#include "tests/fuzz/reply_support.h"

static struct reply ask(struct context *ctx, const char *line, size_t size)
{
    return query_run_line(ctx, NULL, (struct file){line, size});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_replies(data, size, ask);
}
