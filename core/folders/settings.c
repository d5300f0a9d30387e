/* folders/settings.c: the values that are known are parts in shared.txt. */
#include "folders/settings.h"

#include "base/json.h"
#include "folders/files.h"

#define GENERATION_CONFIG "generation_config.json"

static void check_part(struct context *ctx, const struct design *design, json_t *settings, const char *part,
                       const char *reader, finding_vector *findings)
{
    finding_vector obstacles = settings_obstacles(ctx, design->architecture->shared, settings, part, reader);
    FOR_EACH (struct finding, found, &obstacles)
        found->rule = found->verdict == UNKNOWN ? "setting-unknown" : found->rule;
    findings_append(ctx, findings, &obstacles);
}

struct generation_reading {
    struct store *store;
    const char *path;
    json_t *settings;
};

static void read_generation(struct context *ctx, void *argument)
{
    struct generation_reading *reading = argument;
    reading->settings = config_read(ctx, reading->store->open(ctx, reading->store, reading->path), reading->path);
}

/* After those among the config's keys, the settings are read from a file of their own. */
static void check_generation(struct context *ctx, const struct model *model, const struct design *design,
                             finding_vector *findings)
{
    struct generation_reading reading = {model->file.store, file_beside(ctx, model, GENERATION_CONFIG)};
    if (!reading.path)
        return;
    if (attempt(ctx, read_generation, &reading))
        check_part(ctx, design, reading.settings, "generation", GENERATION_CONFIG, findings);
    else if (ctx->fault.kind != FAULT_INVALID)
        fail_again(ctx);
    else
        PUSH(ctx, findings,
             {UNKNOWN, "setting-unknown", .path = "/config", .reason = GENERATION_CONFIG " holds no JSON object",
              .fix = "mend it or delete it"});
}

static bool builds_models(enum dtype dtype)
{
    return dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16 || dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64;
}

/* Unless the config names a dtype, the model takes the index's, or else that of its first tensor of plain floats. */
static bool finds_dtype(const struct model *model, json_t *config)
{
    if (string_in(config, "dtype") || string_in(config, "torch_dtype"))
        return true;
    const struct tree *named = tree_get(tree_get(model->file.json, "metadata"), "dtype");
    const char *name = tree_string(named);
    for (enum dtype dtype = 0; name && dtype < DTYPE_COUNT; dtype++)
        if (builds_models(dtype) && !strcmp(name, dtype_name(dtype)))
            return true;
    for (size_t i = 0; !named && i < model->interface.weights.count; i++)
        if (builds_models(model->interface.weights.items[i].type->tensor.dtype))
            return true;
    return !model->interface.weights.count;
}

void check_settings(struct context *ctx, const struct model *model, const struct design *design,
                    finding_vector *findings)
{
    check_part(ctx, design, design->config, "loader", "from_pretrained()", findings);
    check_part(ctx, design, design->config, "generation", "generation", findings);
    if (!model)
        return;
    check_generation(ctx, model, design, findings);
    if (!finds_dtype(model, design->config))
        PUSH(ctx, findings,
             {UNKNOWN, "setting-unknown", .path = "/config/dtype", .fix = "set dtype in " CONFIG,
              .reason = CONFIG " names no dtype, and the weights give none that a model can be built in"});
}
