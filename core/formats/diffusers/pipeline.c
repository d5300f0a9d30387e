/* formats/diffusers/pipeline.c: the index gives each component as [library, class], with nulls for one that is absent.
 * The components are models of their own, so model/pipeline.c reads their weights. */
#include "formats/diffusers/pipeline.h"

#include <fnmatch.h>

static const char *const weightless_classes[] = {"*Scheduler*", "*Tokenizer*", "*Processor*", "*Extractor*",
                                                 "*Guidance"};

/* NULL unless the value is a component that is present. */
static const char *class_of(const struct tree *value)
{
    bool is_pair = value->kind == TREE_ARRAY && value->count == 2 && tree_string(tree_at(value, 0));
    return is_pair ? tree_string(tree_at(value, 1)) : NULL;
}

static bool has_weights(const char *class)
{
    for (size_t i = 0; i < COUNT(weightless_classes); i++)
        if (!fnmatch(weightless_classes[i], class, 0))
            return false;
    return true;
}

/* A class of such a name may be a network all the same, as a tokenizer of sound is. */
static bool holds_weights(struct context *ctx, struct store *store, const char *folder)
{
    name_vector names = store_names(ctx, store, folder);
    for (size_t i = 0; i < names.count; i++)
        if (!fnmatch("*model*.safetensors*", names.items[i], 0) || !fnmatch("*pytorch_model*.bin*", names.items[i], 0))
            return true;
    return false;
}

static bool recognises(__attribute__((unused)) struct context *ctx, struct model_file *file)
{
    bool named = file->path && !strcmp(path_name(file->path), PIPELINE_INDEX);
    const char *class = tree_string(tree_get(file->json, "_class_name"));
    return file->json && (named || (class && strstr(class, "Pipeline")));
}

name_vector pipeline_networks(struct context *ctx, const struct model_file *file)
{
    if (came_alone(file))
        fail(ctx, "the file is a pipeline's index, and its components did not come with it; give their folder");
    name_vector networks = {0};
    TREE_FOR_EACH (value, file->json) {
        const char *name = value->key, *class = *name == '_' ? NULL : class_of(value);
        if (!class)
            continue;
        if (!*name || *name == '.' || strchr(name, '/'))
            fail(ctx, "the index names the component \"%.120s\", which is no folder beside it", name);
        const char *folder = path_join(ctx, path_folder(ctx, file->path), name);
        if (!store_has_folder(ctx, file->store, folder))
            fail(ctx, "the index promises the component \"%.120s\", whose folder is missing; copy the pipeline again",
                 name);
        if (has_weights(class) || holds_weights(ctx, file->store, folder))
            PUSH(ctx, &networks, name);
    }
    if (!networks.count)
        fail(ctx, "the index names no component that has weights");
    return networks;
}

static void check_weights(struct context *ctx, __attribute__((unused)) struct model_file *file,
                          __attribute__((unused)) const struct interface *interface, finding_vector *findings)
{
    PUSH(ctx, findings,
         {UNKNOWN, "pipeline-configs", .path = "",
          .reason = "the pipeline's files are whole, but its weights were not checked against each config.json",
          .fix = "verify each component's folder"});
}

const struct format format_diffusers = {"diffusers", recognises, .check_weights = check_weights};
