/* tests/fuzz/dimension.c: any text is a dimension or an error, and a dimension's text parses back to it. */
#include "parse/parse.h"
#include "tests/fuzz/support.h"

static void print_then_parse(struct context *ctx, void *argument)
{
    struct fuzz_input *input = argument;
    input->printed = NULL;
    struct dim dim = parse_dim(ctx, input->bytes, input->size);
    struct text out = {.ctx = ctx};
    dim_write(&out, dim, DIM_RANGES);
    input->printed = text_end(&out);
    FUZZ_CHECK(dim_same(parse_dim(ctx, out.data, out.size), dim), "%s parses back as another dimension", out.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_run(data, size, print_then_parse);
}
