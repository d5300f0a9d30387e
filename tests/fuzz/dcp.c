/* tests/fuzz/dcp.c: the reader of a distributed checkpoint's metadata. */
#include "tests/fuzz/store_support.h"

static void read_metadata(struct context *ctx, void *reading)
{
    read_model_in_store(ctx, reading, ".metadata");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_metadata, check_saving);
}
