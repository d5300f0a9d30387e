/* tests/fuzz/template.c: any template, and after it a folder to hold against it. */
#include "tests/fuzz/folder_support.h"

static void verify(struct context *ctx, void *input)
{
    struct file rest = *(struct file *)input;
    const struct architecture *template = architecture_read(ctx, next_file(&rest));
    verify_folder(ctx, rest, template);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_folder(data, size, verify);
}
