/* tests/fuzz/interface.c: saved and hand-written interfaces. */
#include "tests/fuzz/model_support.h"

static void read_then_save(struct context *ctx, void *argument)
{
    struct fuzz_input *input = argument;
    input->printed = NULL;
    struct request request = {ctx, .root = {json_parse(ctx, input->bytes, input->size, "the interface")}};
    struct interface interface = read_interface(&request, request.root);
    fuzz_save(ctx, input, &interface);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_run(data, size, read_then_save);
}
