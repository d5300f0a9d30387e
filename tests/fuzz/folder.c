/* tests/fuzz/folder.c: any config and tensors against the built-in architectures, and any adapter against such a base.
 */
#include "tests/fuzz/folder_support.h"

static void verify(struct context *ctx, void *input)
{
    verify_folder(ctx, *(struct file *)input, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_folder(data, size, verify);
}
