/* folders/files.c: a file that the user chose may be called anything, but one that stands for a folder must be one that
 * loaders find. They tell its format by its name. */
#include "folders/files.h"

#include "base/json.h"
#include "folders/names.h"

#include <fnmatch.h>

enum { MOST_NAMES = 4 };

/* In the order in which they are tried. */
static const struct loader_files {
    const char *config, *names[MOST_NAMES + 1], *variants[MOST_NAMES + 1];
} model_files = {CONFIG,
                 {"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin",
                  "pytorch_model.bin.index.json"},
                 {"model.*.safetensors", "model.safetensors.index.*.json", "pytorch_model.*.bin",
                  "pytorch_model.bin.index.*.json"}},
  adapter_files = {ADAPTER_CONFIG, {"adapter_model.safetensors", "adapter_model.bin"}},
  diffusers_files = {CONFIG, {"diffusion_pytorch_model.*"}};

static bool is_among(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static bool holds_only_weights(const struct model *model)
{
    const struct format *format = model->interface.format;
    return (format == &format_safetensors || format == &format_torch) && !model->interface.forward;
}

static const char *any_file_beside(struct context *ctx, const struct model *model, const char *name)
{
    if (!model->file.store || model->written || !strcmp(model->path, "-"))
        return NULL;
    const char *path = path_join(ctx, path_folder(ctx, model->path), name);
    return store_has_file(ctx, model->file.store, path) ? path : NULL;
}

const char *file_beside(struct context *ctx, const struct model *model, const char *name)
{
    return holds_only_weights(model) ? any_file_beside(ctx, model, name) : NULL;
}

bool is_adapter(struct context *ctx, const struct model *model)
{
    return file_beside(ctx, model, ADAPTER_CONFIG) &&
           (starts_with(path_name(model->path), "adapter_") || !file_beside(ctx, model, CONFIG));
}

const char *usual_weights(struct context *ctx, struct store *store, const char *folder, bool of_adapter)
{
    for (const char *const *name = of_adapter ? adapter_files.names : model_files.names; *name; name++)
        if (store_has_file(ctx, store, path_join(ctx, folder, *name)))
            return path_join(ctx, folder, *name);
    return NULL;
}

bool has_some_weights(struct context *ctx, struct store *store, const char *folder)
{
    static const char *const patterns[] = {"model*.safetensors*", "pytorch_model*.bin*", NULL};
    name_vector names = store_names(ctx, store, folder);
    for (size_t i = 0; i < names.count; i++)
        if (is_among(patterns, names.items[i]))
            return true;
    return false;
}

/* ---- Weights with a config ---- */

static void check_name(struct context *ctx, const struct model *model, json_t *config, finding_vector *findings)
{
    const struct loader_files *files = is_adapter(ctx, model) ? &adapter_files : &model_files;
    const char *name = path_name(model->path), *chosen = string_in(config, "transformers_weights");
    if (!model->is_folder || (chosen ? !strcmp(chosen, name) : is_among(files->names, name)))
        return;
    if (!chosen && is_among(files->variants, name))
        PUSH(ctx, findings,
             {YES, "file-variant", .path = "",
              .reason = formatted(ctx, "from_pretrained() is given the variant of %s", name)});
    else
        PUSH(ctx, findings,
             {chosen ? UNKNOWN : NO, "file-name", .path = "", .old = chosen ? chosen : files->names[0], .new = name,
              .reason = formatted(ctx, "the weights are in %s, where from_pretrained() does not look", name),
              .fix = chosen ? "verify that file by its name"
                            : "rename it; or if it is loaded by its name, verify it by its name"});
}

static struct finding wrong_format(struct context *ctx, const struct model *model)
{
    const char *name = path_name(model->path);
    return (struct finding){
        NO, "file-format", .path = "", .fix = "save it again with save_pretrained()",
        .reason = formatted(ctx, "%.120s is in the format \"%s\", but by its name a loader takes it for %s", name,
                            model->interface.forward ? "TorchScript" : model->interface.format->name,
                            ends_with(name, ".safetensors") ? "safetensors" : "a pickled dict of tensors")};
}

void check_files(struct context *ctx, const struct model *model, json_t *config, finding_vector *findings)
{
    const char *name = path_name(model->path);
    const struct finding *flaw = model->interface.flaw;
    check_name(ctx, model, config, findings);
    if (model->is_bare_index)
        PUSH(ctx, findings,
             {NO, "file-index", .path = "", .fix = "add \"metadata\": {} to it",
              .reason = formatted(ctx, "%s has no \"metadata\", which from_pretrained() reads", name)});
    if (ends_with(name, model->interface.format == &format_safetensors ? ".bin" : ".safetensors"))
        PUSH(ctx, findings, wrong_format(ctx, model));
    else if (flaw)
        PUSH(ctx, findings,
             {flaw->verdict, "file-format", .path = "", .fix = flaw->fix,
              .reason = formatted(ctx, "%s%s %s", ends_with(name, ".json") ? "a shard of " : "", name, flaw->reason)});
}

/* ---- Weights without one ---- */

void check_lone_file(struct context *ctx, const struct model *model, finding_vector *findings)
{
    static const struct loader_files *const loaders[] = {&model_files, &adapter_files, &diffusers_files};
    for (size_t i = 0; model->is_folder && i < COUNT(loaders); i++) {
        const char *name = path_name(model->path), *config = loaders[i]->config;
        if (!is_among(loaders[i]->names, name) && !is_among(loaders[i]->variants, name))
            continue;
        if (any_file_beside(ctx, model, config))
            PUSH(ctx, findings, wrong_format(ctx, model));
        else
            PUSH(ctx, findings,
                 {NO, "config-missing", .path = "/config",
                  .reason = formatted(ctx, "the folder has %s but no %s, which from_pretrained() needs", name, config),
                  .fix = formatted(ctx, "copy %s into it; or to check only that the weights are whole, verify %s",
                                   config, name)});
        return;
    }
    if (model->interface.format->check_weights)
        return;
    if (model->is_folder && any_file_beside(ctx, model, CONFIG))
        PUSH(ctx, findings,
             {UNKNOWN, "file-format", .path = "",
              .reason = formatted(
                  ctx, "the folder has " CONFIG ", but its weights are in %s, which from_pretrained() does not read",
                  path_name(model->path)),
              .fix = "save them with save_pretrained(); or to check only that they are whole, verify that file"});
    else
        PUSH(ctx, findings,
             {YES, "only-wholeness", .path = "/config",
              .reason = "these are the weights that the model wants; no config describes them, so only the wholeness "
                        "of their file was checked"});
}
