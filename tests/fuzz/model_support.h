/* tests/fuzz/model_support.h: what the targets of the model readers share. Each format has a target of its own, so
 * that it has its own seeds and corpus. */
#ifndef SHAPED_TESTS_FUZZ_MODEL_SUPPORT_H
#define SHAPED_TESTS_FUZZ_MODEL_SUPPORT_H

#include "api/json/interface_json.h"
#include "model/judge.h"
#include "tests/fuzz/support.h"

static inline void read_model_file(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct model *model = model_of_source(ctx, source_of_bytes(ctx, (struct file){reading->text, reading->size}));
    if (model->written)
        fail(ctx, "JSON is another target's");
    /* What saving reads must fail here, where a fault is allowed. */
    model_weights(ctx, model);
    model_behaviour_to_save(ctx, model);
    reading->value = model;
}

static inline void read_saved_interface(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct request request = {ctx, .root = {json_parse(ctx, reading->text, reading->size, "the interface")}};
    struct model *model = NEW(ctx, struct model, 1);
    if (!try_interface(&request, request.root, model))
        fail_again(ctx);
    reading->value = model;
}

/* Whatever was read can be answered with, and saved in a form that reads back and saves the same. */
static inline void check_saving(struct context *ctx, struct round_trip *trip)
{
    struct text answer = {.ctx = ctx}, saved = {.ctx = ctx}, again = {.ctx = ctx};
    put_interface(&answer, (struct model *)trip->input.value);
    write_saved_interface(&saved, (struct model *)trip->input.value);
    /* Bytes that are not UTF-8 are replaced, which may make two names one. */
    if (strstr(text_end(&saved), "\\ufffd"))
        return;
    trip->printed = saved.data;
    struct reading reread = {saved.data, saved.size};
    with_dim_scopes(ctx, read_saved_interface, &reread);
    write_saved_interface(&again, (struct model *)reread.value);
    FUZZ_CHECK(!strcmp(saved.data, text_end(&again)), "%s is saved again as %s", saved.data, again.data);
}

#endif
