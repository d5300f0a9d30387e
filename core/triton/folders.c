/* triton/folders.c: what Triton makes of a model's folder: its backend and its versions. */
#include "triton/rules.h"

#include "base/sort.h"
#include "base/suggest.h"
#include "base/text.h"
#include "formats/wire/bytes.h"

#include <inttypes.h>
#include <stdlib.h>

name_vector triton_subfolders(struct context *ctx, struct store *store, const char *folder)
{
    name_vector all = store->list(ctx, store, folder), names = {0};
    for (size_t i = 0; i < all.count; i++)
        if (strcmp(all.items[i], ".") != 0 && strcmp(all.items[i], "..") != 0 &&
            store_has_folder(ctx, store, path_join(ctx, folder, all.items[i])))
            PUSH(ctx, &names, all.items[i]);
    sort_names(names.items, names.count);
    return names;
}

const char *triton_path(struct context *ctx, const struct triton_model *model, const char *name)
{
    return formatted(ctx, "%s/%s", model->folder, name);
}

/* ---- The backend ---- */

/* In the order in which Triton guesses. A backend with platforms takes no other's. */
static const struct backend {
    const char *name, *platform, *file;
    enum path_kind kind; /* of that file; PATH_MISSING for either */
} backends[] = {
    {"tensorflow", "tensorflow_savedmodel", "model.savedmodel", PATH_FOLDER},
    {"tensorflow", "tensorflow_graphdef", "model.graphdef", PATH_FILE},
    {"tensorrt", "tensorrt_plan", "model.plan", PATH_FILE},
    {TRITON_ONNX_BACKEND, "onnxruntime_onnx", TRITON_ONNX_FILE},
    {"openvino", NULL, "model.xml"},
    {"pytorch", "pytorch_libtorch", "model.pt", PATH_FILE},
    {"pytorch", "torch_aoti", "model.pt2", PATH_FILE},
    {"python", NULL, "model.py"},
};

/* Only the folder that sorts first is looked in, whether or not it is a version's. Returns "" if nothing tells. */
static const char *implied_backend(struct context *ctx, const struct triton_model *model, name_vector folders)
{
    const char *platform = pbtxt_string(model->config, "platform");
    const char *file = pbtxt_string(model->config, "default_model_filename");
    for (const struct backend *backend = backends; backend < backends + COUNT(backends); backend++) {
        if ((backend->platform && !strcmp(platform, backend->platform)) || !strcmp(file, backend->file))
            return backend->name;
        if (*platform || *file || !folders.count)
            continue;
        const char *path = triton_path(ctx, model, path_join(ctx, folders.items[0], backend->file));
        enum path_kind kind = model->store->look(ctx, model->store, path);
        if (kind != PATH_MISSING && (kind == backend->kind || backend->kind == PATH_MISSING))
            return backend->name;
    }
    return "";
}

/* The platform that the backend needs in place of this one, or NULL. */
static const char *needed_platform(const char *name, const char *platform)
{
    const char *needed = NULL;
    for (const struct backend *backend = backends; backend < backends + COUNT(backends); backend++) {
        if (!backend->platform || strcmp(name, backend->name) != 0)
            continue;
        if (!strcmp(platform, backend->platform))
            return NULL;
        needed = needed ? needed : backend->platform;
    }
    return needed;
}

enum truth triton_is_tensorrt(const struct triton_model *model)
{
    if (!*model->backend && !model->is_ensemble)
        return UNKNOWN;
    return truth_of(!strcmp(model->backend, "tensorrt") ||
                    !strcmp(pbtxt_string(model->config, "platform"), "tensorrt_plan"));
}

static void choose_backend(struct context *ctx, struct triton_model *model, name_vector folders)
{
    const struct pbtxt_value *config = model->config;
    const char *platform = pbtxt_string(config, "platform"), *named = pbtxt_string(config, "backend");
    model->backend = *named ? named : implied_backend(ctx, model, folders);
    if (model->is_ensemble)
        return;
    struct finding finding = {NO, "backend-unknown", pbtxt_line(config, "platform"),
                              .fix = "for ONNX, platform: \"onnxruntime_onnx\""};
    /* A folder named NAME.BACKEND chooses its own, and is given no platform. */
    const char *dot = strchr(model->name, '.');
    bool by_name = !*model->backend && dot && !*platform && !*pbtxt_string(config, "default_model_filename");
    model->backend = by_name ? dot + 1 : model->backend;
    const char *needed = *platform || by_name ? needed_platform(model->backend, platform) : NULL;
    if (needed) {
        finding.fix = formatted(ctx, "platform: \"%s\"", needed);
        triton_report(ctx, model, finding, "the %s backend has no platform \"%s\"", model->backend, platform);
    } else if (!*model->backend && *platform) {
        triton_report(ctx, model, finding, "Triton has no platform \"%s\"", platform);
    } else if (!*model->backend && folders.count && !*pbtxt_string(config, "default_model_filename")) {
        triton_report(ctx, model, finding,
                      "no config names a backend, and the folder that sorts first, %s/, holds no file that implies one",
                      folders.items[0]);
    } else if (!*model->backend) {
        triton_report(ctx, model, finding, "no config names a backend, and no file implies one");
    }
}

/* ---- Versions ---- */

static int descending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

static triton_sizes sorted(triton_sizes numbers)
{
    if (numbers.count)
        qsort(numbers.items, numbers.count, sizeof *numbers.items, descending);
    return numbers;
}

static bool has_number(triton_sizes numbers, int64_t number)
{
    return numbers.count && bsearch(&number, numbers.items, numbers.count, sizeof number, descending);
}

/* A folder is the version that its name starts with, so 2_old is version 2. */
static triton_sizes present_versions(struct context *ctx, struct triton_model *model, name_vector folders)
{
    triton_sizes numbers = {0};
    for (size_t i = 0; i < folders.count; i++) {
        const char *name = folders.items[i];
        int64_t number;
        enum truth is_version = name[0] == '0' && name[1] ? NO : triton_leading_number(name, &number);
        if (is_version == YES)
            PUSH(ctx, &numbers, number);
        else if (is_version == UNKNOWN)
            triton_report(ctx, model, (struct finding){NO, "version-missing", .fix = "rename the folder"},
                          "the folder %s/ is a version whose number passes 64 bits", name);
    }
    return sorted(numbers);
}

static void choose_versions(struct context *ctx, struct triton_model *model, triton_sizes present)
{
    const struct pbtxt_value *policy = pbtxt_member(model->config, "version_policy");
    const struct pbtxt_value *latest = pbtxt_member(policy, "latest"), *specific = pbtxt_member(policy, "specific");
    triton_sizes wanted = sorted(triton_read_sizes(ctx, specific, "versions"));
    size_t most = latest ? (size_t)pbtxt_number(latest, "num_versions") : policy ? present.count : 1;
    for (size_t i = 0; i < present.count && model->versions.count < most; i++)
        if ((!i || present.items[i] != present.items[i - 1]) && (!specific || has_number(wanted, present.items[i])))
            PUSH(ctx, &model->versions, {present.items[i], model->listed});

    struct finding finding = {NO, "version-missing", pbtxt_line(model->config, "version_policy")};
    if (!model->versions.count) {
        finding.fix = *model->name == '.'  ? "move this folder out: Triton takes every folder for a model"
                      : model->is_ensemble ? "add the folder 1/, with a file such as .keep in it so that Git keeps it"
                                           : NULL;
        triton_report(ctx, model, finding, "the model has no folder for a version that it serves, such as 1/");
    }
    /* Triton passes over a version that has no folder, unless it is asked for twice. */
    for (size_t i = 0; model->versions.count && i < wanted.count; i++) {
        bool twice = i + 1 < wanted.count && wanted.items[i + 1] == wanted.items[i];
        finding.verdict = twice ? NO : YES;
        if (!has_number(present, wanted.items[i]))
            triton_report(ctx, model, finding, "version_policy asks for version %" PRId64 ", which has no folder",
                          wanted.items[i]);
    }
}

/* ---- Backends that cannot be read ---- */

static bool mentions(struct file file, const char *word)
{
    return file.size && memmem(file.bytes, file.size, word, strlen(word));
}

/* A Python model fills in its config in one method, which a class without a base has only if its file names it. */
static bool python_may_fill(struct context *ctx, struct triton_model *model, int64_t version)
{
    const char *name = pbtxt_string(model->config, "default_model_filename");
    const char *file = formatted(ctx, "%" PRId64 "/%s", version, *name ? name : "model.py");
    const char *path = triton_path(ctx, model, file);
    if (model->store->look(ctx, model->store, path) == PATH_MISSING && !*pbtxt_string(model->config, "platform"))
        triton_report(ctx, model,
                      (struct finding){NO, "model-file", pbtxt_line(model->config, "default_model_filename")},
                      "the model's file, %s, is missing", file);
    if (!store_has_file(ctx, model->store, path))
        return true;
    struct file code = source_whole(ctx, model->store->open(ctx, model->store, path));
    return !mentions(code, "class TritonPythonModel:") || mentions(code, "auto_complete_config");
}

static void note_other_backend(struct context *ctx, struct triton_model *model)
{
    struct suggestion nearest = suggest_start(model->backend, strlen(model->backend));
    for (size_t i = 0; i < COUNT(backends); i++)
        suggest_offer(&nearest, backends[i].name);
    const char *meant = starts_with(model->backend, "onnx") ? TRITON_ONNX_BACKEND : nearest.best;
    const char *fix =
        meant && strcmp(meant, model->backend) != 0 ? formatted(ctx, "did you mean backend: \"%s\"?", meant) : NULL;
    size_t line = pbtxt_line(model->config, pbtxt_member(model->config, "backend") ? "backend" : "platform");
    triton_report(ctx, model, (struct finding){UNKNOWN, "backend-unreadable", line, .fix = fix},
                  "a model for the %s backend cannot be read, so its config is checked only on its own",
                  model->backend);
    for (size_t i = 0; !strcmp(model->backend, "python") && i < model->versions.count; i++)
        model->versions.items[i].signature.whole = !python_may_fill(ctx, model, model->versions.items[i].number);
}

void triton_read_folder(struct context *ctx, struct triton_model *model)
{
    name_vector folders = triton_subfolders(ctx, model->store, model->folder);
    struct triton_signature *listed = &model->listed;
    choose_backend(ctx, model, folders);
    bool is_onnx = !strcmp(model->backend, TRITON_ONNX_BACKEND);
    bool has_inputs = listed->inputs.list.count || pbtxt_member(model->config, "batch_input");
    listed->whole = model->is_ensemble || (is_onnx && has_inputs && listed->outputs.list.count) ||
                    (!strcmp(model->backend, "pytorch") && !*pbtxt_string(model->config, "runtime"));
    choose_versions(ctx, model, present_versions(ctx, model, folders));
    if (*model->backend && !is_onnx && !model->is_ensemble && (model->versions.count || model->config))
        note_other_backend(ctx, model);
}
