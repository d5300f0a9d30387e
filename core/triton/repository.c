/* triton/repository.c: taking each model of a repository through the stages of its check. */
#include "triton/rules.h"

#include "base/text.h"
#include "base/why.h"

#include <inttypes.h>

#define CONFIG "config.pbtxt"

struct repository {
    struct triton_options options;
    struct table models; /* by name; each is read when first asked for */
};

struct slot {
    struct triton_model model;
    bool read;
};

/* ---- ONNX files ---- */

struct reading {
    struct repository *repository;
    struct triton_model *model;
    struct triton_version *version;
    size_t line;
};

static void read_onnx(struct context *ctx, void *argument)
{
    const struct reading *reading = argument;
    const struct triton_options *options = &reading->repository->options;
    struct triton_model *model = reading->model;
    struct triton_version *version = reading->version;
    const char *path = path_join(ctx, model->folder, version->file);
    struct model *onnx = model_open(ctx, model->store, path);
    if (onnx->interface.format != &format_onnx) {
        triton_report(ctx, model, (struct finding){NO, "model-file", reading->line}, "%s is a %s file, not ONNX",
                      version->file, onnx->written ? "JSON" : onnx->interface.format->name);
        return;
    }
    onnx->options.declared = options->operators;
    onnx->runtime = options->runtime;
    version->onnx = onnx;
    triton_check_onnx(ctx, model, version);
}

/* `if_missing` is the verdict on a file that is not there. */
static void check_onnx_file(struct context *ctx, struct reading reading, const char *name, enum truth if_missing)
{
    struct triton_model *model = reading.model;
    const char *file = formatted(ctx, "%" PRId64 "/%s", reading.version->number, *name ? name : TRITON_ONNX_FILE);
    /* A model with external weights may be a folder. */
    if (store_has_folder(ctx, model->store, path_join(ctx, model->folder, file)))
        file = path_join(ctx, file, TRITON_ONNX_FILE);
    reading.version->file = file;
    if (!store_has_file(ctx, model->store, path_join(ctx, model->folder, file)))
        triton_report(ctx, model, (struct finding){if_missing, "model-file", reading.line},
                      "the model's file, %s, is missing%s", file, if_missing == NO ? "" : ", and some GPUs need it");
    else if (!attempt(ctx, read_onnx, &reading))
        triton_report(ctx, model, (struct finding){UNKNOWN, "model-file", reading.line}, "%s cannot be read: %s", file,
                      ctx->fault.detail);
}

/* An instance on a GPU takes the file that is named for its compute capability, if there is one. */
static void check_onnx_version(struct context *ctx, struct repository *repository, struct triton_model *model,
                               struct triton_version *version)
{
    const struct pbtxt_value *config = model->config;
    pbtxt_values others =
        triton_may_use_gpu(ctx, model) ? triton_read_map(ctx, config, "cc_model_filenames") : (pbtxt_values){0};
    struct triton_version unread = *version;
    check_onnx_file(ctx, (struct reading){repository, model, version, pbtxt_line(config, "default_model_filename")},
                    pbtxt_string(config, "default_model_filename"), others.count ? UNKNOWN : NO);
    for (size_t i = 0; i < others.count; i++) {
        struct triton_version other = unread;
        check_onnx_file(ctx, (struct reading){repository, model, &other, others.items[i]->line},
                        pbtxt_string(others.items[i], "value"), UNKNOWN);
    }
}

/* ---- Models ---- */

static void check_model(struct context *ctx, struct repository *repository, struct triton_model *model)
{
    const char *config = path_join(ctx, model->folder, CONFIG);
    if (store_has_file(ctx, model->store, config))
        triton_read_config(ctx, model, source_whole(ctx, model->store->open(ctx, model->store, config)));
    if (model->unreadable)
        return;
    triton_read_folder(ctx, model);
    triton_check_named_files(ctx, model);
    bool is_onnx = !model->is_ensemble && !strcmp(model->backend, TRITON_ONNX_BACKEND);
    if (is_onnx)
        triton_check_onnx_settings(ctx, model);
    for (size_t at = 0; at < model->versions.count; at++) {
        struct triton_version *version = &model->versions.items[at];
        if (is_onnx)
            check_onnx_version(ctx, repository, model, version);
        if (version->onnx)
            continue;
        triton_check_signature(ctx, model, &version->signature);
        if (!model->is_ensemble)
            triton_check_warmup(ctx, model, version);
    }
    if (!model->versions.count)
        triton_check_signature(ctx, model, &model->listed);
}

static struct triton_model *model_named(struct context *ctx, const char *name, void *repository)
{
    struct slot *slot = table_get_name(ctx, &((struct repository *)repository)->models, name);
    if (slot && !slot->read) {
        slot->read = true;
        check_model(ctx, repository, &slot->model);
    }
    return slot ? &slot->model : NULL;
}

static void add_result(struct context *ctx, struct repository *repository, const char *name,
                       triton_result_vector *results)
{
    struct triton_model *model = model_named(ctx, name, repository);
    if (!model)
        return;
    if (model->is_ensemble)
        triton_check_ensemble(ctx, model, model_named, repository);
    const char *file = model->config || model->unreadable ? path_join(ctx, model->folder, CONFIG) : model->folder;
    for (size_t i = 0; i < model->findings.count; i++) {
        struct finding *found = &model->findings.items[i];
        found->file = file;
        found->path = found->path ? found->path : pointer_step(ctx, name);
    }
    PUSH(ctx, results, {name, model->findings});
}

bool triton_takes_path(struct context *ctx, struct store *store, const char *path)
{
    return store_has_folder(ctx, store, path) || (store_has_file(ctx, store, path) && !strcmp(path_name(path), CONFIG));
}

triton_result_vector triton_check_repository(struct context *ctx, struct store *store, const char *path,
                                             struct triton_options options)
{
    char *folder = formatted(ctx, "%s", store_has_folder(ctx, store, path) ? path : path_folder(ctx, path));
    for (size_t size = strlen(folder); size > 1 && folder[size - 1] == '/';)
        folder[--size] = '\0';
    const char *only = store_has_file(ctx, store, path_join(ctx, folder, CONFIG)) ? path_name(folder) : NULL;
    const char *root = only ? path_folder(ctx, folder) : folder;
    struct repository repository = {options};
    name_vector names = triton_subfolders(ctx, store, root);
    for (size_t i = 0; i < names.count; i++) {
        struct slot slot = {{names.items[i], path_join(ctx, root, names.items[i]), store, .backend = ""}};
        table_put_name(ctx, &repository.models, names.items[i], scratch_copy(ctx, &slot, sizeof slot));
    }
    triton_result_vector results = {0};
    if (only)
        add_result(ctx, &repository, only, &results);
    /* An ensemble loads only if its steps do, and checking it has read them all. */
    for (size_t i = 0; i < names.count; i++) {
        const struct slot *slot = table_get_name(ctx, &repository.models, names.items[i]);
        if (!only || (slot->read && strcmp(names.items[i], only) != 0))
            add_result(ctx, &repository, names.items[i], &results);
    }
    return results;
}
