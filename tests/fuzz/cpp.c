/* tests/fuzz/cpp.c: any text is a C++ spelling or an error, and the text of its type parses back to that type. */
#include "tests/fuzz/support.h"

static void read_text(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->value = parse_cpp_type(ctx, reading->text, reading->size, reading->size % 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_text, check_type_text);
}
