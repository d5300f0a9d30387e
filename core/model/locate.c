/* model/locate.c: the names under which loaders look for a model, in the order in which they try them. */
#include "model/locate.h"

#include "base/text.h"
#include "formats/coreml/package.h"
#include "formats/diffusers/pipeline.h"

#include <fnmatch.h>

#define DISTRIBUTED_METADATA ".metadata"

/* Hugging Face's names. A variant goes between the two parts, after a dot. */
static const struct {
    const char *start, *end;
} weight_names[] = {
    {"model", ".safetensors"},
    {"model.safetensors.index", ".json"},
    {"pytorch_model", ".bin"},
    {"pytorch_model.bin.index", ".json"},
    {"diffusion_pytorch_model.safetensors.index", ".json"},
    {"diffusion_pytorch_model.safetensors", ".index.json"},
    {"diffusion_pytorch_model", ".safetensors"},
    {"diffusion_pytorch_model.bin.index", ".json"},
    {"diffusion_pytorch_model", ".bin"},
    {"adapter_model", ".safetensors"},
    {"adapter_model", ".bin"},
};

/* Failing those, the first row that any file matches. */
static const char *const other_names[][14] = {
    {PIPELINE_INDEX},
    {"*.index.json"},
    {"*.index.*.json"},
    {"model.*.safetensors", "diffusion_pytorch_model.*.safetensors"},
    {"pytorch_model.*.bin", "diffusion_pytorch_model.*.bin"},
    {"*-00001-of-[0-9]*.gguf"},
    {"*.safetensors", "*.onnx", "*.pt2", "*.mlmodel", "*.pt", "*.pth", "*.ckpt", "*.bin", "*.npy", "*.gguf", "*.plan",
     "*.tflite", "*.jaxexport"},
    {"*.npz", "*.distcp"},
};

static bool matches_any(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static const char *named_weights(struct context *ctx, struct store *store, const char *folder, const char *middle)
{
    for (size_t i = 0; i < COUNT(weight_names); i++) {
        const char *name = formatted(ctx, "%s%s%s", weight_names[i].start, middle, weight_names[i].end),
                   *path = path_join(ctx, folder, name);
        if (store_has_file(ctx, store, path))
            return path;
    }
    return NULL;
}

const char *locate_variant(struct context *ctx, struct store *store, const char *folder, const char *variant)
{
    return strchr(variant, '/') ? NULL : named_weights(ctx, store, folder, formatted(ctx, ".%s", variant));
}

static const char *other_file(struct context *ctx, struct store *store, const char *folder)
{
    static const char *const shards[] = {"*-[0-9]*-of-[0-9]*.safetensors", "*-[0-9]*-of-[0-9]*.bin", NULL};
    name_vector names = store_names(ctx, store, folder), found = {0};
    for (size_t row = 0; !found.count && row < COUNT(other_names); row++)
        for (size_t i = 0; i < names.count; i++)
            if (matches_any(other_names[row], names.items[i]))
                PUSH(ctx, &found, names.items[i]);
    if (!found.count)
        fail(ctx, "the folder holds no model file, no index of shards and no Manifest.json of an .mlpackage");
    if (matches_any(shards, found.items[0]))
        fail(ctx, "the folder holds shards, such as %s, but their index (*.index.json) is missing", found.items[0]);
    if (!fnmatch("*.distcp", found.items[0], 0))
        fail(ctx,
             "the folder holds shards, such as %s, but " DISTRIBUTED_METADATA " is missing; "
             "the save did not finish, or a copy left out hidden files",
             found.items[0]);
    if (found.count > 1)
        fail(ctx, "the folder holds both %s and %s; name one", found.items[0], found.items[1]);
    return path_join(ctx, folder, found.items[0]);
}

/* Or nothing else at all, if they have been lost. */
static bool has_distributed_shards(struct context *ctx, struct store *store, const char *folder)
{
    name_vector names = store_names(ctx, store, folder);
    for (size_t i = 0; i < names.count; i++)
        if (!fnmatch("*.distcp", names.items[i], 0))
            return true;
    return !names.count;
}

const char *locate_model(struct context *ctx, struct store *store, const char *folder)
{
    const char *path = coreml_package_root(ctx, store, folder);
    if (path)
        return path;
    if (store_has_file(ctx, store, path_join(ctx, folder, "coremldata.bin")))
        fail(ctx, "the folder is a compiled Core ML model; give the .mlpackage or .mlmodel");
    path = named_weights(ctx, store, folder, "");
    if (path)
        return path;
    /* Other tools leave files of that name too. */
    path = path_join(ctx, folder, DISTRIBUTED_METADATA);
    if (store_has_file(ctx, store, path) && has_distributed_shards(ctx, store, folder))
        return path;
    return other_file(ctx, store, folder);
}
