/* tests/fuzz/folder_support.h: a folder in one input, whose files have "\f" between them, and `verify` on it. */
#ifndef SHAPED_TESTS_FUZZ_FOLDER_SUPPORT_H
#define SHAPED_TESTS_FUZZ_FOLDER_SUPPORT_H

#include "api/report/weights_report.h"
#include "tests/fuzz/support.h"

struct fuzzed_folder {
    struct store store;
    struct file config, adapter_config;
};

static inline struct file next_file(struct file *rest)
{
    const char *end = rest->size ? memchr(rest->bytes, '\f', rest->size) : NULL;
    struct file file = {rest->bytes, end ? (size_t)(end - rest->bytes) : rest->size};
    size_t taken = file.size + (end != NULL);
    *rest = (struct file){rest->bytes + taken, rest->size - taken};
    return file;
}

static inline struct file file_called(const struct store *store, const char *path)
{
    const struct fuzzed_folder *folder = (const struct fuzzed_folder *)store;
    const char *name = path_name(path);
    return !strcmp(name, "config.json")           ? folder->config
           : !strcmp(name, "adapter_config.json") ? folder->adapter_config
                                                  : (struct file){0};
}

static inline enum path_kind look_in_folder(__attribute__((unused)) struct context *ctx, struct store *store,
                                            const char *path)
{
    return !strcmp(path, ".") ? PATH_FOLDER : file_called(store, path).size ? PATH_FILE : PATH_MISSING;
}

static inline const struct source *open_in_folder(struct context *ctx, struct store *store, const char *path)
{
    return source_of_bytes(ctx, file_called(store, path));
}

static inline name_vector list_folder(struct context *ctx, __attribute__((unused)) struct store *store,
                                      __attribute__((unused)) const char *folder)
{
    name_vector names = {0};
    PUSH(ctx, &names, "config.json");
    return names;
}

/* One to a line: a name, and its sizes after blanks. */
static inline entry_vector listed_tensors(struct context *ctx, struct file list)
{
    entry_vector tensors = {0};
    for (char *at = scratch_string(ctx, list.bytes, list.size); *at; at += *at != '\0') {
        const char *name = scratch_string(ctx, at, strcspn(at, " \n"));
        dim_vector sizes = {0};
        for (at += strlen(name); *at == ' ';)
            PUSH(ctx, &sizes, dim_of((int64_t)(strtoull(at + 1, &at, 10) % (1ULL << 62))));
        if (sizes.count <= MAX_RANK)
            PUSH(ctx, &tensors,
                 {name, type_tensor(ctx, &(struct tensor){.rank = (int)sizes.count, .shape = sizes.items})});
    }
    return tensors;
}

/* `rest` has config.json, the tensors, and for an adapter its adapter_config.json. */
static inline void verify_folder(struct context *ctx, struct file rest, const struct architecture *template)
{
    struct fuzzed_folder folder = {{look_in_folder, open_in_folder, list_folder}, next_file(&rest)};
    struct model model = {.interface = {&format_safetensors, .weights = listed_tensors(ctx, next_file(&rest))}};
    folder.adapter_config = next_file(&rest);
    model.path = folder.adapter_config.size ? "adapter_model.safetensors" : "model.safetensors";
    model.file.store = &folder.store;
    interface_finish(ctx, &model.interface);
    struct weights_question question = {template, .devices = 2};
    if (!weights_can_be_verified(&model, &question))
        return;
    const struct report *report = weights_report(ctx, weights_verify(ctx, &model, &question));
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *found = &report->findings.items[i];
        FUZZ_CHECK(found->rule && found->path && found->reason, "a finding lacks its rule, its path or its reason");
    }
    report->put(&(struct text){.ctx = ctx}, report);
    report->say(&(struct lines){{.ctx = ctx}}, report);
}

static inline int fuzz_folder(const uint8_t *data, size_t size, void (*work)(struct context *, void *))
{
    struct context *ctx = context_new();
    attempt(ctx, work, &(struct file){size ? (const char *)data : "", size});
    context_free(ctx);
    return 0;
}

#endif
