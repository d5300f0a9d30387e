/* tests/fuzz/signature.c: any text is a signature or an error, and a signature's text parses back to it. */
#include "parse/parse.h"
#include "tests/fuzz/support.h"

static void print_then_parse(struct context *ctx, void *argument)
{
    struct fuzz_input *input = argument;
    input->printed = NULL;
    const struct signature *signature = parse_signature(ctx, input->bytes, input->size, (enum rules)(input->size % 4));
    const char *text = input->printed = signature_text(ctx, signature);
    FUZZ_CHECK(parse_signature(ctx, text, strlen(text), RULES_NONE) == signature, "%s parses back as another", text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_run(data, size, print_then_parse);
}
