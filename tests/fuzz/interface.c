/* tests/fuzz/interface.c: saved and hand-written interfaces. */
#include "tests/fuzz/model_support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_saved_interface, check_saving);
}
