/* server/runtime/triton_repository.c: finding each model's config, backend, versions and file as Triton does. */
#include "server/runtime/triton_repository.h"

#include "formats/model.h"
#include "server/runtime/folder.h"
#include "server/runtime/input.h"
#include "server/runtime/model_file.h"
#include "tensor/scope.h"
#include "triton/triton.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#define CONFIG "config.pbtxt"
#define ONNX_FILE "model.onnx"

/* In the order in which Triton guesses. Only ONNX can be read. */
static const struct backend {
    const char *name, *platform, *file;
} backends[] = {
    {"tensorflow", "tensorflow_savedmodel", "model.savedmodel"},
    {"tensorflow", "tensorflow_graphdef", "model.graphdef"},
    {"tensorrt", "tensorrt_plan", "model.plan"},
    {"onnxruntime", "onnxruntime_onnx", ONNX_FILE},
    {"openvino", NULL, "model.xml"},
    {"pytorch", "pytorch_libtorch", "model.pt"},
    {"pytorch", "torch_aoti", "model.pt2"},
    {"python", NULL, "model.py"},
};

struct repository {
    const char *folder;
    struct table models; /* by name; each is read when first asked for */
};

struct slot {
    struct triton_model model;
    const char *folder;
    bool read;
};

static triton_sizes present_versions(struct context *ctx, const char *folder)
{
    name_vector names = folder_names(ctx, folder);
    triton_sizes versions = {0};
    for (size_t i = 0; i < names.count; i++) {
        int64_t version = strtoll(names.items[i], NULL, 10);
        if (!strcmp(names.items[i], formatted(ctx, "%" PRId64, version)) &&
            is_directory(path_join(ctx, folder, names.items[i])))
            PUSH(ctx, &versions, version);
    }
    return versions;
}

static bool holds(struct context *ctx, const struct slot *slot, const char *file)
{
    for (size_t i = 0; i < slot->model.versions.count; i++) {
        const char *path = formatted(ctx, "%s/%" PRId64 "/%s", slot->folder, slot->model.versions.items[i], file);
        if (is_file(path) || is_directory(path))
            return true;
    }
    return false;
}

/* Returns "" if Triton could not tell. */
static const char *backend_of(struct context *ctx, const struct slot *slot)
{
    const struct pbtxt_value *config = slot->model.config;
    const char *platform = pbtxt_string(config, "platform"), *file = pbtxt_string(config, "default_model_filename");
    if (*pbtxt_string(config, "backend"))
        return pbtxt_string(config, "backend");
    for (const struct backend *backend = backends; backend < backends + COUNT(backends); backend++)
        if ((backend->platform && !strcmp(platform, backend->platform)) || !strcmp(file, backend->file) ||
            (!*platform && !*file && holds(ctx, slot, backend->file)))
            return backend->name;
    /* A folder named NAME.BACKEND chooses its own. */
    const char *dot = strchr(slot->model.name, '.');
    return dot && !*platform && !*file ? dot + 1 : "";
}

struct reading {
    const char *path;
    struct interface interface;
};

static void read_once(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->interface = model_file_interface(ctx, reading->path);
}

static void read_model(struct context *ctx, void *reading)
{
    with_dim_scopes(ctx, read_once, reading);
}

static void check_version(struct context *ctx, struct slot *slot, int64_t version)
{
    struct triton_model *model = &slot->model;
    const char *name = pbtxt_string(model->config, "default_model_filename");
    struct triton_finding finding = {NO, "model-file", pbtxt_line(model->config, "default_model_filename")};
    const char *file = formatted(ctx, "%" PRId64 "/%s", version, *name ? name : ONNX_FILE);
    /* A model with external weights may be a folder. */
    if (is_directory(path_join(ctx, slot->folder, file)))
        file = path_join(ctx, file, ONNX_FILE);
    struct reading reading = {path_join(ctx, slot->folder, file)};
    if (!is_file(reading.path)) {
        triton_report(ctx, model, finding, "the model's file, %s, is missing", file);
    } else if (!attempt(ctx, read_model, &reading)) {
        finding.verdict = UNKNOWN;
        triton_report(ctx, model, finding, "%s cannot be read: %s", file, ctx->fault.detail);
    } else if (strcmp(reading.interface.format, model_format_name(MODEL_ONNX)) != 0) {
        triton_report(ctx, model, finding, "%s is a %s file, not ONNX", file, reading.interface.format);
    } else {
        triton_check_onnx(ctx, model, &reading.interface, file);
    }
}

static void check_backend(struct context *ctx, struct slot *slot)
{
    struct triton_model *model = &slot->model;
    const char *backend = backend_of(ctx, slot), *platform = pbtxt_string(model->config, "platform");
    size_t line = pbtxt_line(model->config, pbtxt_member(model->config, "backend") ? "backend" : "platform");
    struct triton_finding unknown = {NO, "backend-unknown", line, .fix = "for ONNX, platform: \"onnxruntime_onnx\""};
    bool is_onnx = !strcmp(backend, "onnxruntime");
    if (*platform && (is_onnx ? strcmp(platform, "onnxruntime_onnx") != 0 : !*backend))
        triton_report(ctx, model, unknown, "Triton has no platform \"%s\"%s", platform,
                      is_onnx ? " for this backend" : "");
    else if (!*backend)
        triton_report(ctx, model, unknown,
                      "no config names a backend, and no version's folder holds a file that implies one");
    else if (!is_onnx)
        triton_report(ctx, model, (struct triton_finding){UNKNOWN, "backend-unreadable", line},
                      "a model for the %s backend cannot be read, so its config is checked only on its own", backend);
    /* Git keeps no empty folder, so where no file is needed from one, it may well be made at deployment. */
    if (*backend && !model->versions.count)
        triton_report(
            ctx, model,
            (struct triton_finding){is_onnx ? NO : YES, "version-missing", pbtxt_line(model->config, "version_policy")},
            "the model has no folder for a version that it serves, such as 1/");
    for (size_t i = 0; is_onnx && i < model->versions.count; i++)
        check_version(ctx, slot, model->versions.items[i]);
}

static struct triton_model *model_named(struct context *ctx, const char *name, void *argument)
{
    struct slot *slot = table_get_name(ctx, &((struct repository *)argument)->models, name);
    if (!slot || slot->read)
        return slot ? &slot->model : NULL;
    slot->read = true;
    struct triton_model *model = &slot->model;
    const char *config = path_join(ctx, slot->folder, CONFIG);
    if (is_file(config)) {
        struct file file = input_read(ctx, config);
        triton_read_config(ctx, model, file.bytes, file.size);
    }
    triton_choose_versions(ctx, model, present_versions(ctx, slot->folder));
    if (!model->unreadable && !model->is_ensemble)
        check_backend(ctx, slot);
    if (model->is_ensemble && !model->versions.count)
        triton_report(ctx, model, (struct triton_finding){YES, "version-missing"},
                      "Triton needs a version's folder even for an ensemble: an empty 1/ will do");
    return model;
}

static void add_result(struct context *ctx, struct repository *repository, const char *name, check_report *report)
{
    struct triton_model *model = model_named(ctx, name, repository);
    assert(model);
    if (model->is_ensemble)
        triton_check_ensemble(ctx, model, model_named, repository);
    const char *folder = path_join(ctx, repository->folder, name);
    const char *file = model->config || model->unreadable ? path_join(ctx, folder, CONFIG) : folder;
    struct check_result result = {name};
    for (size_t i = 0; i < model->findings.count; i++) {
        const struct triton_finding *found = &model->findings.items[i];
        PUSH(ctx, &result.findings, {found->verdict, found->rule, file, found->line, found->message, found->fix});
    }
    PUSH(ctx, report, result);
}

/* The last step of a folder's path. "." and ".." are resolved, which changes `*folder`. */
static const char *own_name(struct context *ctx, const char **folder)
{
    char *path = scratch_string(ctx, *folder, strlen(*folder));
    for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';)
        path[--size] = '\0';
    if (!strcmp(basename(path), ".") || !strcmp(basename(path), "..")) {
        path = realpath(path, scratch(ctx, PATH_MAX));
        if (!path)
            input_fail(ctx, *folder, errno);
    }
    *folder = path;
    return basename(path);
}

bool is_triton_path(const char *path)
{
    return is_directory(path) || (is_file(path) && !strcmp(basename(path), CONFIG));
}

void triton_check_repository(struct context *ctx, const char *path, check_report *report)
{
    const char *folder = is_directory(path) ? path : path_folder(ctx, path);
    const char *only = is_file(path_join(ctx, folder, CONFIG)) ? own_name(ctx, &folder) : NULL;
    struct repository repository = {only ? path_folder(ctx, folder) : folder};
    name_vector names = folder_names(ctx, repository.folder);
    if (only)
        PUSH(ctx, &names, only);
    for (size_t i = 0; i < names.count; i++) {
        struct slot slot = {.model.name = names.items[i], .folder = path_join(ctx, repository.folder, names.items[i])};
        if (is_directory(slot.folder))
            table_put_name(ctx, &repository.models, names.items[i], scratch_copy(ctx, &slot, sizeof slot));
    }
    if (only)
        add_result(ctx, &repository, only, report);
    /* An ensemble loads only if its steps do, and checking it has read them all. */
    for (size_t i = 0; i < names.count; i++) {
        const struct slot *slot = table_get_name(ctx, &repository.models, names.items[i]);
        if (slot && (!only || (slot->read && strcmp(names.items[i], only) != 0)))
            add_result(ctx, &repository, names.items[i], report);
    }
}
