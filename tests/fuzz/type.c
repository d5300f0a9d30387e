/* tests/fuzz/type.c: any text is a type or an error, and a type's text and JSON both read back as that type. */
#include "api/json/type_json.h"
#include "tests/fuzz/support.h"

static void read_json(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct request request = {ctx, .root = {json_parse(ctx, reading->text, reading->size, "the type")}};
    reading->value = read_type(&request, request.root);
}

static void check(struct context *ctx, struct round_trip *trip)
{
    for (enum rules rules = RULES_NONE; rules <= RULES_NUMPY; rules++)
        read_back(ctx, trip, read_type_text, type_text(ctx, trip->input.value), rules);
    struct text json = {.ctx = ctx};
    put_type(&json, NULL, trip->input.value);
    read_back(ctx, trip, read_json, text_end(&json), RULES_NONE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_type_text, check);
}
