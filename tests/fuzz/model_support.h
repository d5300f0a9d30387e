/* tests/fuzz/model_support.h: what the targets of the model readers share. Each format has a target of its own, so
 * that it has its own seeds and corpus. */
#ifndef SHAPED_TESTS_FUZZ_MODEL_SUPPORT_H
#define SHAPED_TESTS_FUZZ_MODEL_SUPPORT_H

#include "api/json/interface_json.h"
#include "formats/model.h"
#include "tests/fuzz/support.h"

static inline void read_model_file(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct interface interface = model_read(ctx, reading->text, reading->size);
    reading->value = scratch_copy(ctx, &interface, sizeof interface);
}

static inline void read_saved_interface(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct request request = {ctx, .root = {json_parse(ctx, reading->text, reading->size, "the interface")}};
    struct interface interface = read_interface(&request, request.root);
    reading->value = scratch_copy(ctx, &interface, sizeof interface);
}

/* Whatever was read can be answered with, and saved in a form that reads back and saves the same. */
static inline void check_saving(struct context *ctx, struct round_trip *trip)
{
    struct text answer = {.ctx = ctx}, saved = {.ctx = ctx}, again = {.ctx = ctx};
    put_interface(&answer, trip->input.value);
    write_saved_interface(&saved, trip->input.value);
    /* Bytes that are not UTF-8 are replaced, which may make two names one. */
    if (strstr(text_end(&saved), "\\ufffd"))
        return;
    trip->printed = saved.data;
    struct reading reread = {saved.data, saved.size};
    with_dim_scopes(ctx, read_saved_interface, &reread);
    write_saved_interface(&again, reread.value);
    FUZZ_CHECK(!strcmp(saved.data, text_end(&again)), "%s is saved again as %s", saved.data, again.data);
}

#endif
