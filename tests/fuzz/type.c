/* tests/fuzz/type.c: any text is a type or an error, and a type's text and JSON both read back as that type. */
#include "api/type_json.h"
#include "parse/parse.h"
#include "tests/fuzz/support.h"
#include "types/print.h"

static void print_then_parse(struct context *ctx, void *argument)
{
    struct fuzz_input *input = argument;
    input->printed = NULL;
    const struct type *type = parse_type(ctx, input->bytes, input->size, (enum rules)(input->size % 4));
    const char *text = input->printed = type_text(ctx, type);
    for (enum rules rules = RULES_NONE; rules <= RULES_NUMPY; rules++)
        FUZZ_CHECK(parse_type(ctx, text, strlen(text), rules) == type, "%s parses back as another type", text);

    struct text json = {.ctx = ctx};
    put_type(&json, NULL, type);
    input->printed = text_end(&json);
    struct request request = {ctx, .root = {json_parse(ctx, json.data, json.size, "the type")}};
    dim_scope_next(ctx);
    FUZZ_CHECK(read_type(&request, request.root) == type, "%s reads back as another type", json.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_run(data, size, print_then_parse);
}
