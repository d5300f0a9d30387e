/* tests/fuzz/coreml.c: the reader of Core ML specifications, and the rules of ML programs. Every path leads to the same
 * bytes, so they are the weight file too. */
#include "model/cost.h"
#include "model/functions.h"
#include "tests/fuzz/model_support.h"

struct one_file {
    struct store store;
    const struct source *source;
};

static enum path_kind look(__attribute__((unused)) struct context *ctx, __attribute__((unused)) struct store *store,
                           __attribute__((unused)) const char *path)
{
    return PATH_FILE;
}

static const struct source *open_any(__attribute__((unused)) struct context *ctx, struct store *store,
                                     __attribute__((unused)) const char *path)
{
    return ((struct one_file *)store)->source;
}

static void read_package(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct one_file files = {{look, open_any}, source_of_bytes(ctx, (struct file){reading->text, reading->size})};
    if (memmem(reading->text, reading->size, "weight_map", strlen("weight_map")))
        fail(ctx, "an index of shards is another target's");
    struct model *model = model_open(ctx, scratch_copy(ctx, &files, sizeof files), "model.mlmodel");
    if (model->interface.format != &format_coreml || model->written)
        fail(ctx, "it is another target's");
    /* What saving reads must fail here, where a fault is allowed. */
    model_weights(ctx, model);
    model_behaviour_to_save(ctx, model);
    for (size_t i = 0; i < model->interface.other_functions.count; i++)
        model_behaviour_to_save(ctx, model_function(ctx, model, model->interface.other_functions.items[i]));
    model_verify(ctx, model, (size_vector){0}, WITH_BYTES);
    model_cost(ctx, model, (struct cost_question){0});
    reading->value = model;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_package, check_saving);
}
