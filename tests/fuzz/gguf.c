/* tests/fuzz/gguf.c: the reader of GGUF headers, and the check of their tensors against their metadata. */
#include "tests/fuzz/store_support.h"

static void read_first_split(struct context *ctx, void *reading)
{
    read_model_in_store(ctx, reading, "model-00001-of-00002.gguf");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_first_split, check_saving);
}
