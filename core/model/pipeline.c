/* model/pipeline.c: a pipeline's weights, which are its components' under their names. */
#include "formats/diffusers/pipeline.h"

#include "base/text.h"
#include "model/locate.h"
#include "model/model.h"

struct component {
    struct store *store;
    const char *folder, *variant;
    bool has_variant;
    const char *path;
};

/* As in diffusers, one that lacks the variant gives its plain weights. */
static void locate(struct context *ctx, void *argument)
{
    struct component *part = argument;
    part->path = part->variant ? locate_variant(ctx, part->store, part->folder, part->variant) : NULL;
    part->has_variant = part->path;
    if (!part->path)
        part->path = locate_model(ctx, part->store, part->folder);
    if (!strcmp(path_name(part->path), PIPELINE_INDEX))
        fail(ctx, "the component is a pipeline itself; give its folder");
}

struct interface pipeline_read(struct context *ctx, const struct model_file *file, const char *variant)
{
    struct interface whole = {&format_diffusers};
    name_vector names = pipeline_networks(ctx, file);
    bool has_variant = false;
    descend(ctx);
    for (size_t i = 0; i < names.count; i++) {
        struct component part = {file->store, path_join(ctx, path_folder(ctx, file->path), names.items[i]), variant};
        with_path(ctx, names.items[i], locate, &part);
        has_variant |= part.has_variant;
        struct model *model = model_open(ctx, file->store, part.path);
        const struct interface *own = model_weights(ctx, model);
        if (model->written || own->weights_unknown)
            fail(ctx, "the component \"%.120s\" does not list its weights", names.items[i]);
        for (size_t k = 0; k < own->weights.count; k++) {
            struct entry weight = own->weights.items[k];
            weight.name = formatted(ctx, "%s.%s", names.items[i], weight.name);
            PUSH(ctx, &whole.weights, weight);
        }
    }
    ascend(ctx);
    if (variant && !has_variant)
        fail(ctx, "no component has weights of the variant \"%.40s\"", variant);
    interface_finish(ctx, &whole);
    return whole;
}
