/* tests/fuzz/triton.c: a repository in one input: configs and ONNX files in turn, with "\f\f" between them. The models
 * are named "a", "b" and so on. Each has the versions 1 and 3, and any other file of a model holds its config. */
#include "triton/triton.h"
#include "tests/fuzz/support.h"

enum { MODELS = 4 };

#define ROOT "models"

struct repository {
    struct store store;
    struct file configs[MODELS], graphs[MODELS];
};

static struct file next_part(struct file *rest)
{
    size_t size = 0;
    while (size < rest->size && (size + 1 == rest->size || memcmp(rest->bytes + size, "\f\f", 2) != 0))
        size++;
    struct file part = {rest->bytes, size};
    size_t taken = size < rest->size ? size + 2 : size;
    *rest = (struct file){rest->bytes + taken, rest->size - taken};
    return part;
}

/* NULL for a folder. */
static const struct file *file_at(struct store *store, const char *path)
{
    const struct repository *repository = (const struct repository *)store;
    if (strlen(path) <= strlen(ROOT "/a/1"))
        return NULL;
    size_t model = (unsigned char)(path[strlen(ROOT "/")] - 'a') % MODELS;
    return strstr(path, ".onnx") ? &repository->graphs[model] : &repository->configs[model];
}

static enum path_kind look(__attribute__((unused)) struct context *ctx, struct store *store, const char *path)
{
    const struct file *file = file_at(store, path);
    if (!file)
        return PATH_FOLDER;
    bool implies_backend = !strncmp(path_name(path), "model.", strlen("model.")) && !strstr(path, ".onnx");
    return file->size && !implies_backend && !strstr(path, ".so") && strcmp(path, ROOT "/config.pbtxt") != 0
               ? PATH_FILE
               : PATH_MISSING;
}

static const struct source *open_file(struct context *ctx, struct store *store, const char *path)
{
    return source_of_bytes(ctx, *file_at(store, path));
}

static name_vector list(__attribute__((unused)) struct context *ctx, __attribute__((unused)) struct store *store,
                        const char *folder)
{
    static const char *models[MODELS] = {"a", "b", "c", "d"}, *versions[] = {"1", "3"};
    return !strcmp(folder, ROOT) ? (name_vector){models, COUNT(models)} : (name_vector){versions, COUNT(versions)};
}

static void check_repository(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct file rest = {reading->text, reading->size};
    struct repository repository = {{look, open_file, list}};
    for (size_t i = 0; i < MODELS; i++) {
        repository.configs[i] = next_part(&rest);
        repository.graphs[i] = next_part(&rest);
    }
    triton_result_vector results = triton_check_repository(ctx, &repository.store, ROOT, (struct triton_options){0});
    reading->value = scratch_copy(ctx, &results, sizeof results);
    if (repository.graphs[0].size)
        triton_propose_config(ctx, model_of_source(ctx, source_of_bytes(ctx, repository.graphs[0])));
}

static void check_findings(__attribute__((unused)) struct context *ctx, struct round_trip *trip)
{
    const triton_result_vector *results = trip->input.value;
    FUZZ_CHECK(results->count == MODELS, "%zu models were checked", results->count);
    for (const struct triton_result *model = results->items; model < results->items + MODELS; model++) {
        for (size_t i = 0; i < model->findings.count; i++) {
            const struct finding *finding = &model->findings.items[i];
            FUZZ_CHECK(finding->rule && *finding->reason && finding->line <= trip->input.size + 1,
                       "a faulty finding: %s", finding->reason);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, check_repository, check_findings);
}
