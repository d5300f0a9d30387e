/* tests/fuzz/mil.c: a Core ML ValueType, as JSON if it starts with a brace and otherwise in binary. */
#include "formats/mil.h"
#include "api/mil_json.h"
#include "tests/fuzz/support.h"

static void read_either(struct context *ctx, void *argument)
{
    const struct fuzz_input *input = argument;
    if (input->size && input->bytes[0] == '{') {
        struct request request = {ctx, .root = {json_parse(ctx, input->bytes, input->size, "the type")}};
        read_mil_type(&request, request.root);
    } else {
        mil_read_type(ctx, (struct proto){input->bytes, input->size});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_run(data, size, read_either);
}
