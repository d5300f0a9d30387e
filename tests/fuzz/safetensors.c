/* tests/fuzz/safetensors.c: the reader of safetensors headers. */
#include "tests/fuzz/model_support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_run(data, size, fuzz_model);
}
