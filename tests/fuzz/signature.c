/* tests/fuzz/signature.c: any text is a signature or an error, and a signature's text parses back to it. */
#include "parse/parse.h"
#include "tests/fuzz/support.h"

static void read_text(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->value = parse_signature(ctx, reading->text, reading->size, reading->rules);
}

static void check(struct context *ctx, struct round_trip *trip)
{
    read_back(ctx, trip, read_text, signature_text(ctx, trip->input.value), RULES_NONE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_text, check);
}
