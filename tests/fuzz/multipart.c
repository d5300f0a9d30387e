/* tests/fuzz/multipart.c: any body, listings and all, gets one answer, whether it is held in memory or on disk. */
#include "tests/fuzz/form_support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const queries[] = {"model", "verify", "compat", "fits", "check"};
    struct context *first = context_new(), *second = context_new();
    struct source held = {size, (const char *)data};
    struct unseen spooled = unseen(held.bytes, size);
    for (size_t i = 0; i < COUNT(queries); i++) {
        struct reply reply = ask_form(first, queries[i], &held), again = ask_form(second, queries[i], &spooled.source);
        check_same(&reply, &again);
        reply.status = reply.status == STATUS_NEEDS_RANGES ? 200 : reply.status;
        bool is_saved_interface = reply.body[1] == '\n';
        if (!is_saved_interface)
            check_json(&reply);
    }
    context_free(first);
    context_free(second);
    return 0;
}
