/* tests/fuzz/mil.c: a Core ML ValueType, as JSON if it starts with a brace and otherwise in binary. */
#include "formats/coreml/mil.h"
#include "api/json/mil_json.h"
#include "tests/fuzz/support.h"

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_either, check_type_text);
}
