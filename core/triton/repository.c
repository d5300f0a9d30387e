/* triton/repository.c: finding each model's config, backend, versions and file as Triton does. */
#include "triton/triton.h"

#include "base/text.h"
#include "base/why.h"
#include "model/behaviour.h"

#include <assert.h>
#include <inttypes.h>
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
    struct store *store;
    const char *folder;
    struct table models; /* by name; each is read when first asked for */
};

struct slot {
    struct triton_model model;
    struct store *store;
    const char *folder;
    bool read;
};

static triton_sizes present_versions(struct context *ctx, struct store *store, const char *folder)
{
    name_vector names = store_names(ctx, store, folder);
    triton_sizes versions = {0};
    for (size_t i = 0; i < names.count; i++) {
        int64_t version = strtoll(names.items[i], NULL, 10);
        if (!strcmp(names.items[i], formatted(ctx, "%" PRId64, version)) &&
            store_has_folder(ctx, store, path_join(ctx, folder, names.items[i])))
            PUSH(ctx, &versions, version);
    }
    return versions;
}

static bool holds(struct context *ctx, const struct slot *slot, const char *file)
{
    for (size_t i = 0; i < slot->model.versions.count; i++) {
        const char *path = formatted(ctx, "%s/%" PRId64 "/%s", slot->folder, slot->model.versions.items[i], file);
        if (slot->store->look(ctx, slot->store, path) != PATH_MISSING)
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
    struct store *store;
    const char *path;
    struct model *model;
    struct behaviour behaviour;
};

static void read_model(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->model = model_of_source(ctx, reading->store->open(ctx, reading->store, reading->path));
    if (reading->model->interface.format == &format_onnx)
        reading->behaviour = behaviour_when_open(ctx, reading->model, 0);
}

/* What stops the graph from running, or was not checked. */
static void check_graph(struct context *ctx, struct triton_model *model, const struct behaviour *behaviour,
                        const char *file)
{
    enum truth runs = behaviour_runs(behaviour);
    const struct graph_case *found = leading_case(behaviour);
    while (found->runs != runs)
        found++;
    finding_vector findings = findings_folded(ctx, &found->findings);
    for (size_t i = 0; runs != YES && i < findings.count; i++) {
        struct finding finding = findings.items[i];
        const char *text = finding_text(ctx, &finding);
        finding.node = finding.op = NULL;
        if (finding.verdict == runs && !finding_is_about_declarations(&finding))
            triton_report(ctx, model, finding, "in %s, %s", file, text);
    }
}

static void check_version(struct context *ctx, struct slot *slot, int64_t version)
{
    struct triton_model *model = &slot->model;
    const char *name = pbtxt_string(model->config, "default_model_filename");
    struct finding finding = {NO, "model-file", pbtxt_line(model->config, "default_model_filename")};
    const char *file = formatted(ctx, "%" PRId64 "/%s", version, *name ? name : ONNX_FILE);
    /* A model with external weights may be a folder. */
    if (store_has_folder(ctx, slot->store, path_join(ctx, slot->folder, file)))
        file = path_join(ctx, file, ONNX_FILE);
    struct reading reading = {slot->store, path_join(ctx, slot->folder, file)};
    if (!store_has_file(ctx, slot->store, reading.path)) {
        triton_report(ctx, model, finding, "the model's file, %s, is missing", file);
    } else if (!attempt(ctx, read_model, &reading)) {
        finding.verdict = UNKNOWN;
        triton_report(ctx, model, finding, "%s cannot be read: %s", file, ctx->fault.detail);
    } else if (reading.model->interface.format != &format_onnx) {
        triton_report(ctx, model, finding, "%s is a %s file, not ONNX", file,
                      reading.model->written ? "JSON" : reading.model->interface.format->name);
    } else {
        triton_check_onnx(ctx, model, &reading.model->interface, file);
        check_graph(ctx, model, &reading.behaviour, file);
    }
}

static void check_backend(struct context *ctx, struct slot *slot)
{
    struct triton_model *model = &slot->model;
    const char *backend = backend_of(ctx, slot), *platform = pbtxt_string(model->config, "platform");
    size_t line = pbtxt_line(model->config, pbtxt_member(model->config, "backend") ? "backend" : "platform");
    struct finding unknown = {NO, "backend-unknown", line, .fix = "for ONNX, platform: \"onnxruntime_onnx\""};
    bool is_onnx = !strcmp(backend, "onnxruntime");
    if (*platform && (is_onnx ? strcmp(platform, "onnxruntime_onnx") != 0 : !*backend))
        triton_report(ctx, model, unknown, "Triton has no platform \"%s\"%s", platform,
                      is_onnx ? " for this backend" : "");
    else if (!*backend)
        triton_report(ctx, model, unknown,
                      "no config names a backend, and no version's folder holds a file that implies one");
    else if (!is_onnx)
        triton_report(ctx, model, (struct finding){UNKNOWN, "backend-unreadable", line},
                      "a model for the %s backend cannot be read, so its config is checked only on its own", backend);
    /* Git keeps no empty folder, so where no file is needed from one, it may well be made at deployment. */
    if (*backend && !model->versions.count)
        triton_report(
            ctx, model,
            (struct finding){is_onnx ? NO : YES, "version-missing", pbtxt_line(model->config, "version_policy")},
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
    if (store_has_file(ctx, slot->store, config)) {
        struct file file = source_whole(ctx, slot->store->open(ctx, slot->store, config));
        triton_read_config(ctx, model, file.bytes, file.size);
    }
    triton_choose_versions(ctx, model, present_versions(ctx, slot->store, slot->folder));
    if (!model->unreadable && !model->is_ensemble)
        check_backend(ctx, slot);
    if (model->is_ensemble && !model->versions.count)
        triton_report(ctx, model, (struct finding){YES, "version-missing"},
                      "Triton needs a version's folder even for an ensemble: an empty 1/ will do");
    return model;
}

static void add_result(struct context *ctx, struct repository *repository, const char *name,
                       triton_model_vector *checked)
{
    struct triton_model *model = model_named(ctx, name, repository);
    assert(model);
    if (model->is_ensemble)
        triton_check_ensemble(ctx, model, model_named, repository);
    const char *folder = path_join(ctx, repository->folder, name);
    const char *file = model->config || model->unreadable ? path_join(ctx, folder, CONFIG) : folder;
    for (size_t i = 0; i < model->findings.count; i++) {
        struct finding *found = &model->findings.items[i];
        found->file = file;
        found->path = found->path ? found->path : pointer_step(ctx, name);
    }
    PUSH(ctx, checked, model);
}

bool triton_takes_path(struct context *ctx, struct store *store, const char *path)
{
    return store_has_folder(ctx, store, path) || (store_has_file(ctx, store, path) && !strcmp(path_name(path), CONFIG));
}

triton_model_vector triton_check_repository(struct context *ctx, struct store *store, const char *path)
{
    char *folder = formatted(ctx, "%s", store_has_folder(ctx, store, path) ? path : path_folder(ctx, path));
    for (size_t size = strlen(folder); size > 1 && folder[size - 1] == '/';)
        folder[--size] = '\0';
    const char *only = store_has_file(ctx, store, path_join(ctx, folder, CONFIG)) ? path_name(folder) : NULL;
    struct repository repository = {store, only ? path_folder(ctx, folder) : folder};
    name_vector names = store_names(ctx, store, repository.folder);
    triton_model_vector checked = {0};
    if (only)
        PUSH(ctx, &names, only);
    for (size_t i = 0; i < names.count; i++) {
        struct slot slot = {
            .model.name = names.items[i], .store = store, .folder = path_join(ctx, repository.folder, names.items[i])};
        if (store_has_folder(ctx, store, slot.folder))
            table_put_name(ctx, &repository.models, names.items[i], scratch_copy(ctx, &slot, sizeof slot));
    }
    if (only)
        add_result(ctx, &repository, only, &checked);
    /* An ensemble loads only if its steps do, and checking it has read them all. */
    for (size_t i = 0; i < names.count; i++) {
        const struct slot *slot = table_get_name(ctx, &repository.models, names.items[i]);
        if (slot && (!only || (slot->read && strcmp(names.items[i], only) != 0)))
            add_result(ctx, &repository, names.items[i], &checked);
    }
    return checked;
}
