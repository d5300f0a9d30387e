/* tests/fuzz/dimension.c: any text is a dimension or an error, and a dimension's text parses back to it. */
#include "parse/parse.h"
#include "tests/fuzz/support.h"

static void read_text(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->dim = parse_dim(ctx, reading->text, reading->size);
}

static void check(struct context *ctx, struct round_trip *trip)
{
    struct text out = {.ctx = ctx};
    dim_write(&out, trip->input.dim, DIM_RANGES);
    read_back(ctx, trip, read_text, text_end(&out), RULES_NONE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_text, check);
}
