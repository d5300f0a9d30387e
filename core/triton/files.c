/* triton/files.c: the files that a config names: labels, data, and code of the user's own. */
#include "triton/rules.h"

#include "base/text.h"
#include "formats/wire/bytes.h"

/* Whether a path, by its spelling, ends up outside the model's folder. */
static bool leaves_folder(const char *path)
{
    int64_t depth = 0;
    for (const char *step = path + strspn(path, "/"); *step && depth >= 0; step += strspn(step, "/")) {
        size_t size = strcspn(step, "/");
        depth += size == 2 && !strncmp(step, "..", 2) ? -1 : size > 1 || *step != '.';
        step += size;
    }
    return depth < 0;
}

static void check_labels(struct context *ctx, struct triton_model *model)
{
    struct table labelled = {0};
    for (size_t i = 0; i < model->listed.outputs.list.count; i++) {
        const struct triton_tensor *output = &model->listed.outputs.list.items[i];
        const char *name = pbtxt_string(output->source, "label_filename");
        struct finding finding = {NO, "label-file", pbtxt_line(output->source, "label_filename"),
                                  .fix = "put the file beside config.pbtxt"};
        if (!*name)
            continue;
        if (leaves_folder(name) || !store_has_file(ctx, model->store, triton_path(ctx, model, name)))
            triton_report(ctx, model, finding, "the labels of \"%s\", %s, are not in the model's folder", output->name,
                          name);
        finding.fix = "list the output once";
        if (table_put_name(ctx, &labelled, output->name, name))
            triton_report(ctx, model, finding, "output \"%s\" has two files of labels", output->name);
    }
}

/* Each string has its length before it, in four bytes. Returns -1 if the last is cut short. */
static int64_t count_strings(struct file file)
{
    int64_t count = 0;
    for (size_t at = 0; at < file.size; count++) {
        uint64_t size = file.size - at < 4 ? 0 : little_endian(file.bytes + at, 4);
        if (size + 4 > file.size - at)
            return -1;
        at += size + 4;
    }
    return count;
}

void triton_check_data_file(struct context *ctx, struct triton_model *model, const char *rule,
                            const struct pbtxt_value *message, const char *folder, const char *field)
{
    if (!pbtxt_member(message, field))
        return;
    const char *file = formatted(ctx, "%s/%s", folder, pbtxt_string(message, field));
    struct finding finding = {NO, rule, pbtxt_line(message, field)};
    if (!store_has_file(ctx, model->store, triton_path(ctx, model, file))) {
        triton_report(ctx, model, finding, "the %s, %s, is missing", field, file);
        return;
    }
    const struct source *source = model->store->open(ctx, model->store, triton_path(ctx, model, file));
    triton_sizes dims = triton_read_sizes(ctx, message, "dims");
    enum dtype dtype = triton_read_dtype(message);
    int64_t needed = dtype == DTYPE_STRING ? 1 : dtype_bits(dtype) / 8;
    for (size_t i = 0; i < dims.count; i++)
        if (__builtin_mul_overflow(needed, dims.items[i] < 0 ? 0 : dims.items[i], &needed))
            needed = INT64_MAX;
    if (dtype != DTYPE_STRING && source->size < (uint64_t)needed)
        triton_report(ctx, model, finding, "%s has %" PRIu64 " bytes, but %s of %s takes %" PRId64, file, source->size,
                      triton_sizes_text(ctx, dims, false), pbtxt_string(message, "data_type"), needed);
    else if (dtype == DTYPE_STRING && count_strings(source_whole(ctx, source)) != needed)
        triton_report(ctx, model, finding,
                      "%s does not hold the %" PRId64 " strings of %s, each after its length in four bytes", file,
                      needed, triton_sizes_text(ctx, dims, false));
}

/* ---- Code of the user's own ---- */

static void note_code(struct context *ctx, struct triton_model *model, size_t line, const char *what, const char *name)
{
    triton_report(ctx, model, (struct finding){UNKNOWN, "custom-code", line},
                  "the %s %s takes part in loading the model, and its code cannot be checked", what, name);
}

/* Triton looks for a library in the version's folder and then the model's, before its own. */
static bool holds_library(struct context *ctx, const struct triton_model *model, const char *name)
{
    bool found = store_has_file(ctx, model->store, triton_path(ctx, model, name));
    for (size_t i = 0; !found && i < model->versions.count; i++)
        found = store_has_file(
            ctx, model->store,
            triton_path(ctx, model, formatted(ctx, "%" PRId64 "/%s", model->versions.items[i].number, name)));
    return found;
}

static void check_runtime(struct context *ctx, struct triton_model *model)
{
    const char *runtime = pbtxt_string(model->config, "runtime");
    const char *usual = formatted(ctx, "libtriton_%s.so", model->backend);
    struct finding finding = {NO, "backend-unknown", pbtxt_line(model->config, "runtime"), .fix = "remove runtime"};
    bool is_onnx = !strcmp(model->backend, TRITON_ONNX_BACKEND);
    if (leaves_folder(runtime))
        triton_report(ctx, model, finding, "the runtime %s lies outside the folders that Triton looks in", runtime);
    else if (is_onnx && !strcmp(runtime, "model.py"))
        triton_report(ctx, model, finding, "the %s backend has no runtime in Python", model->backend);
    else if (is_onnx && ((*runtime && strcmp(runtime, usual) != 0) || holds_library(ctx, model, usual)))
        note_code(ctx, model, finding.line, "runtime", *runtime ? runtime : usual);
}

static void check_batching_library(struct context *ctx, struct triton_model *model)
{
    const struct pbtxt_value *named = triton_parameter(ctx, model, "TRITON_BATCH_STRATEGY_PATH");
    bool has_sequences = pbtxt_member(model->config, "sequence_batching");
    if (named && has_sequences)
        triton_report(ctx, model, (struct finding){NO, "parameter-invalid", named->line, .fix = "remove the parameter"},
                      "TRITON_BATCH_STRATEGY_PATH cannot be set beside sequence_batching");
    else if (named)
        note_code(ctx, model, named->line, "batching library", triton_parameter_text(named));
    else if (!has_sequences && holds_library(ctx, model, "batchstrategy.so"))
        note_code(ctx, model, 0, "batching library", "batchstrategy.so");
}

void triton_check_named_files(struct context *ctx, struct triton_model *model)
{
    const struct pbtxt_value *config = model->config;
    check_labels(ctx, model);
    pbtxt_values agents = pbtxt_members(ctx, pbtxt_member(config, "model_repository_agents"), "agents");
    for (size_t i = 0; i < agents.count; i++)
        note_code(ctx, model, agents.items[i]->line, "repository agent", pbtxt_string(agents.items[i], "name"));
    if (model->is_ensemble)
        return;
    pbtxt_values states = triton_sequence_list(ctx, model, "state");
    for (size_t i = 0; i < states.count; i++)
        triton_check_data_file(ctx, model, "sequence-state", pbtxt_member(states.items[i], "initial_state"),
                               "initial_state", "data_file");
    pbtxt_values libraries = pbtxt_members(ctx, pbtxt_member(config, "model_operations"), "op_library_filename");
    for (size_t i = 0; i < libraries.count; i++)
        note_code(ctx, model, libraries.items[i]->line, "library of operators", libraries.items[i]->string);
    pbtxt_values groups = pbtxt_members(ctx, config, "instance_group");
    for (size_t i = 0; triton_is_tensorrt(model) == NO && i < groups.count; i++)
        if (pbtxt_member(groups.items[i], "profile"))
            triton_report(
                ctx, model,
                (struct finding){NO, "tensorrt-only", pbtxt_line(groups.items[i], "profile"), .fix = "remove profile"},
                "an instance group has a profile, which is for TensorRT alone");
    check_runtime(ctx, model);
    check_batching_library(ctx, model);
}
