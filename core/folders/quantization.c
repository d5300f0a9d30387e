/* folders/quantization.c: which layers a method quantizes. What it stores for one is a part in shared.txt. */
#include "folders/quantization.h"

#include "folders/names.h"

enum method_trait {
    ALWAYS_SKIPS_HEAD = 1 << 0, /* and not only when the config lists nothing to skip */
    TAKES_TRANSPOSED = 1 << 1,  /* GPT-2's layers too */
    ONLY_BLOCKS = 1 << 2,       /* the layers inside the repeated blocks, and all of those */
    TAKES_EXPERTS = 1 << 3,     /* a mixture's experts, where they are one tensor */
};

/* Its parts are NAME, which says for which settings it is known, NAME_layer and NAME_experts. */
static const struct method {
    const char *name;
    const char *skip_key;
    unsigned traits;
} methods[] = {
    {"fp8", "modules_to_not_convert", TAKES_EXPERTS},
    {"bitsandbytes", "llm_int8_skip_modules", TAKES_TRANSPOSED},
    {"awq", "modules_to_not_convert", ALWAYS_SKIPS_HEAD},
    {"gptq", NULL, ONLY_BLOCKS},
};

struct quantizer {
    struct context *ctx;
    struct blueprint *blueprint;
    const struct method *method;
    name_vector skipped;
    pattern_vector patterns; /* the same, compiled */
    const char *blocks;      /* the list of repeated blocks, once a layer has shown it */
    size_t quantized;        /* layers */
};

static void give_up(struct blueprint *blueprint, const char *reason)
{
    blueprint_stop(blueprint, (struct finding){UNKNOWN, "quantization-unknown", .path = "/config/quantization_config",
                                               .reason = reason});
}

static void skip(struct quantizer *job, const char *name)
{
    struct pattern *pattern = name ? pattern_compile(job->ctx, name) : NULL;
    if (!pattern) {
        give_up(job->blueprint, formatted(job->ctx, "%s holds what is no pattern of names", job->method->skip_key));
        return;
    }
    PUSH(job->ctx, &job->skipped, name);
    PUSH(job->ctx, &job->patterns, pattern);
}

static void skip_owner(struct quantizer *job, size_t weight)
{
    const char *name = job->blueprint->weights.items[weight].name;
    if (ends_with(name, ".weight"))
        skip(job, scratch_string(job->ctx, name, strlen(name) - strlen(".weight")));
}

/* The head, whatever is tied, and the last weight. */
static void skip_head(struct quantizer *job)
{
    const struct blueprint *blueprint = job->blueprint;
    for (size_t i = 0; i < blueprint->ties.count; i++) {
        skip_owner(job, blueprint->ties.items[i].target);
        skip_owner(job, blueprint->ties.items[i].source);
    }
    if (blueprint->weights.count)
        skip_owner(job, blueprint->weights.count - 1);
    if (blueprint->head)
        skip(job, blueprint->head);
}

static void list_skipped(struct quantizer *job, json_t *settings)
{
    json_t *listed = json_object_get(settings, job->method->skip_key);
    for (size_t i = 0; i < json_array_size(listed); i++)
        skip(job, json_string_value(json_array_get(listed, i)));
    if (!json_is_array(listed) || job->method->traits & ALWAYS_SKIPS_HEAD)
        skip_head(job);
    for (size_t i = 0; i < job->blueprint->unquantized.count; i++)
        skip(job, job->blueprint->unquantized.items[i]);
}

/* The name up to its first step that is a number, or NULL. */
static const char *list_around(struct context *ctx, const char *name)
{
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        if (dot[1] != '.' && dot[1 + strspn(dot + 1, "0123456789")] == '.')
            return scratch_string(ctx, name, (size_t)(dot - name));
    return NULL;
}

/* The loader takes the list that the config names, or else knows a few by their names. */
static bool finds_blocks(const struct quantizer *job)
{
    static const char *const usual[] = {
        "transformer.h", "model.decoder.layers", "gpt_neox.layers", "model.layers", "h", "decoder.layers", "layers"};
    const char *named =
        json_string_value(config_value(job->blueprint->evaluator.config, "quantization_config.block_name_to_quantize"));
    for (size_t i = 0; !named && i < COUNT(usual); i++)
        if (!strcmp(job->blocks, usual[i]))
            return true;
    return named && !strcmp(job->blocks, named);
}

static bool is_quantized(struct quantizer *job, const char *module)
{
    if (job->method->traits & ONLY_BLOCKS) {
        const char *list = list_around(job->ctx, module);
        job->blocks = job->blocks ? job->blocks : list;
        if (list && strcmp(list, job->blocks) != 0)
            give_up(job->blueprint,
                    formatted(job->ctx, "%s may have quantized %s or %s", job->method->name, job->blocks, list));
        return list;
    }
    for (size_t i = 0; i < job->skipped.count; i++)
        if (ends_with(module, job->skipped.items[i]) ||
            pattern_find(job->ctx, job->patterns.items[i], module, PATTERN_START, NULL))
            return false;
    return true;
}

/* Runs a part with the weight's sizes under these names. */
static void add_stored(struct quantizer *job, const char *part, const char *start, size_t place,
                       const char *const *names)
{
    struct wanted_weight origin = job->blueprint->weights.items[place];
    struct formula_variable *sizes = NEW(job->ctx, struct formula_variable, (size_t)origin.shape.rank);
    for (int i = 0; i < origin.shape.rank; i++) {
        struct dim size = origin.shape.dims[i];
        struct datum value = dim_is_static(size) ? datum_int(size.value) : (struct datum){DATUM_OPEN, .formula = size};
        sizes[i] = (struct formula_variable){names[i], value, i ? &sizes[i - 1] : NULL};
    }
    blueprint_add_part(job->blueprint, formatted(job->ctx, "%s_%s", job->method->name, part), start,
                       &sizes[origin.shape.rank - 1], &origin);
}

static void quantize_experts(struct quantizer *job, struct wanted_module experts)
{
    for (size_t place = experts.first; place < experts.end; place++) {
        const struct wanted_weight *weight = &job->blueprint->weights.items[place];
        if (strchr(weight->name + strlen(experts.name) + 1, '.'))
            continue;
        if (job->method->traits & TAKES_EXPERTS && weight->shape.rank == 3 && ends_with(weight->name, "_proj"))
            add_stored(job, "experts", weight->name, place, (const char *const[]){"experts", "outputs", "inputs"});
        else
            give_up(job->blueprint,
                    formatted(job->ctx, "how %s stores %s is not recorded", job->method->name, weight->name));
    }
}

static bool is_tied(const struct blueprint *blueprint, size_t weight)
{
    spend(blueprint->evaluator.ctx, (int64_t)blueprint->ties.count);
    for (size_t i = 0; i < blueprint->ties.count; i++)
        if (blueprint->ties.items[i].target == weight || blueprint->ties.items[i].source == weight)
            return true;
    return false;
}

static void quantize_module(struct quantizer *job, struct wanted_module module)
{
    bool transposed = module.layer == LAYER_TRANSPOSED && job->method->traits & TAKES_TRANSPOSED;
    bool experts = !module.layer && ends_with(module.name, ".experts");
    if ((module.layer != LAYER_LINEAR && !transposed && !experts) || !is_quantized(job, module.name))
        return;
    job->quantized++;
    if (is_tied(job->blueprint, module.first)) {
        give_up(job->blueprint, formatted(job->ctx, "how %s stores %s, which is tied, is not recorded",
                                          job->method->name, module.name));
    } else if (experts) {
        quantize_experts(job, module);
    } else if (job->blueprint->weights.items[module.first].shape.rank == 2) {
        job->blueprint->weights.items[module.first].dropped = true;
        add_stored(job, "layer", formatted(job->ctx, "%s.", module.name), module.first,
                   (const char *const[]){transposed ? "inputs" : "outputs", transposed ? "outputs" : "inputs"});
    }
}

void blueprint_quantize(struct blueprint *blueprint)
{
    struct quantizer job = {blueprint->evaluator.ctx, blueprint};
    json_t *settings = json_object_get(blueprint->evaluator.config, "quantization_config");
    if (!settings || json_is_null(settings))
        settings = config_value(blueprint->evaluator.config, "text_config.quantization_config");
    if (!settings || json_is_null(settings) || blueprint->obstacle.verdict != YES)
        return;
    const char *name = string_in(settings, "quant_method");
    for (size_t i = 0; name && i < COUNT(methods); i++)
        job.method = strcmp(methods[i].name, name) ? job.method : &methods[i];
    if (!job.method || settings != json_object_get(blueprint->evaluator.config, "quantization_config")) {
        give_up(blueprint,
                name ? formatted(job.ctx, "the weights are quantized by \"%.40s\" in a way that is not recorded", name)
                     : "quantization_config has no quant_method");
        return;
    }
    for (size_t i = 0; i < blueprint->conversions.count && !(job.method->traits & TAKES_EXPERTS); i++)
        if (blueprint->conversions.items[i].conversion->steps.count)
            give_up(
                blueprint,
                formatted(job.ctx, "how %s stores weights that are merged or cut on loading is not recorded", name));
    blueprint_add_part(blueprint, job.method->name, "", NULL, NULL);
    if (job.method->skip_key)
        list_skipped(&job, settings);
    for (size_t i = 0, count = blueprint->modules.count; i < count && blueprint->obstacle.verdict == YES; i++)
        quantize_module(&job, *blueprint->modules.items[i]);
    if (!job.quantized || (job.blocks && !finds_blocks(&job)))
        give_up(blueprint, formatted(job.ctx, "how %s finds the layers of this type of model is not recorded", name));
}
