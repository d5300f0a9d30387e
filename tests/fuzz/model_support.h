/* tests/fuzz/model_support.h: what the targets of the model readers share. */
#ifndef SHAPED_TESTS_FUZZ_MODEL_SUPPORT_H
#define SHAPED_TESTS_FUZZ_MODEL_SUPPORT_H

#include "api/interface_json.h"
#include "formats/model.h"
#include "tests/fuzz/support.h"

/* Whatever was read can be answered with, and saved in a form that reads back and saves the same. */
static inline void fuzz_save(struct context *ctx, struct fuzz_input *input, const struct interface *interface)
{
    struct text answer = {.ctx = ctx}, saved = {.ctx = ctx}, again = {.ctx = ctx};
    put_interface(&answer, interface);
    write_saved_interface(&saved, interface);
    /* Bytes that are not UTF-8 are replaced, which may make two names one. */
    if (strstr(text_end(&saved), "\\ufffd"))
        return;
    input->printed = saved.data;
    struct request request = {ctx, .root = {json_parse(ctx, saved.data, saved.size, "the interface")}};
    dim_scope_next(ctx);
    struct interface reread = read_interface(&request, request.root);
    write_saved_interface(&again, &reread);
    FUZZ_CHECK(!strcmp(saved.data, text_end(&again)), "%s is saved again as %s", saved.data, again.data);
}

/* Each format has a target of its own so that it has its own seeds and corpus. */
static inline void fuzz_model(struct context *ctx, void *argument)
{
    struct fuzz_input *input = argument;
    input->printed = NULL;
    struct interface interface = model_read(ctx, input->bytes, input->size);
    fuzz_save(ctx, input, &interface);
}

#endif
