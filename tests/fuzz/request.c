/* tests/fuzz/request.c: any line of a batch gets one line of JSON, and the same one whatever was asked before. */
#include "tests/fuzz/reply_support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_replies(data, size, query_run_line);
}
