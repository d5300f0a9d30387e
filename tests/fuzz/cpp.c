/* tests/fuzz/cpp.c: any text is a C++ spelling or an error, and the text of its type parses back to that type. */
#include "parse/parse.h"
#include "tests/fuzz/support.h"
#include "types/print.h"

static void read_text(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->value = parse_cpp_type(ctx, reading->text, reading->size, reading->size % 2);
}

static void read_printed(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->value = parse_type(ctx, reading->text, reading->size, reading->rules);
}

static void check(struct context *ctx, struct round_trip *trip)
{
    read_back(ctx, trip, read_printed, type_text(ctx, trip->input.value), RULES_NONE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_text, check);
}
