/* tests/fuzz/jax.c: the reader of jax.export files. */
#include "tests/fuzz/model_support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_model_file, check_saving);
}
