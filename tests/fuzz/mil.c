/* tests/fuzz/mil.c: a Core ML ValueType, as JSON if it starts with a brace and otherwise in binary. */
#include "formats/coreml/mil.h"
#include "api/json/mil_json.h"
#include "parse/parse.h"
#include "tests/fuzz/support.h"
#include "types/print.h"

static void read_either(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    if (reading->size && reading->text[0] == '{') {
        struct request request = {ctx, .root = {json_parse(ctx, reading->text, reading->size, "the type")}};
        reading->value = read_mil_type(&request, request.root);
    } else {
        reading->value = mil_read_type(ctx, (struct proto){reading->text, reading->size});
    }
}

static void read_text(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->value = parse_type(ctx, reading->text, reading->size, reading->rules);
}

static void check_printing(struct context *ctx, struct round_trip *trip)
{
    read_back(ctx, trip, read_text, type_text(ctx, trip->input.value), RULES_NONE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_either, check_printing);
}
