/* tests/fuzz/cpp.c: any text is a C++ spelling or an error, and the text of its type parses back to that type. */
#include "parse/parse.h"
#include "tests/fuzz/support.h"
#include "types/print.h"

static void print_then_parse(struct context *ctx, void *argument)
{
    struct fuzz_input *input = argument;
    const struct type *type = parse_cpp_type(ctx, input->bytes, input->size, input->size % 2);
    const char *text = input->printed = type_text(ctx, type);
    FUZZ_CHECK(parse_type(ctx, text, strlen(text), RULES_NONE) == type, "%s parses back as another type", text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_run(data, size, print_then_parse);
}
