/* triton/config.c: reading a config.pbtxt, and the rules for its settings that need no other file. */
#include "triton/rules.h"

#include "base/text.h"
#include "triton/schema.h"

#include <inttypes.h>

static void check_name_and_batch(struct context *ctx, struct triton_model *model)
{
    const struct pbtxt_value *config = model->config;
    const char *name = pbtxt_string(config, "name"), *fix = formatted(ctx, "name: \"%s\"", model->name);
    if (*name && strcmp(name, model->name) != 0)
        triton_report(ctx, model, (struct finding){NO, "name-differs", pbtxt_line(config, "name"), .fix = fix},
                      "the config names the model \"%s\", but its folder is \"%s\"", name, model->name);
    int64_t size = pbtxt_number(config, "max_batch_size");
    if (size < 0)
        triton_report(
            ctx, model,
            (struct finding){NO, "batch-size", pbtxt_line(config, "max_batch_size"), .fix = "max_batch_size: 0"},
            "max_batch_size is %" PRId64 ", and cannot be negative", size);
    model->listed.max_batch_size = size < 0 ? 0 : size;
}

/* ---- Batch inputs and outputs ---- */

static void check_batch_tensor(struct context *ctx, struct triton_model *model, const struct pbtxt_value *tensor,
                               const char *rule)
{
    size_t sources = pbtxt_members(ctx, tensor, "source_input").count;
    if (sources != 1)
        triton_report(ctx, model, (struct finding){NO, rule, pbtxt_line(tensor, "source_input")},
                      "a %s must have one source_input, not %zu", tensor->field->name, sources);
    pbtxt_values targets = pbtxt_members(ctx, tensor, "target_name");
    if (!targets.count)
        triton_report(ctx, model, (struct finding){NO, rule, tensor->line}, "a %s has no target_name",
                      tensor->field->name);
    struct table seen = {0};
    for (size_t i = 0; i < targets.count; i++)
        if (table_put_name(ctx, &seen, targets.items[i]->string, tensor))
            triton_report(ctx, model, (struct finding){NO, rule, targets.items[i]->line, .fix = "name it once"},
                          "a %s has the target_name \"%s\" twice", tensor->field->name, targets.items[i]->string);
}

static void check_batch_tensors(struct context *ctx, struct triton_model *model)
{
    pbtxt_values inputs = pbtxt_members(ctx, model->config, "batch_input");
    pbtxt_values outputs = pbtxt_members(ctx, model->config, "batch_output");
    for (size_t i = 0; i < inputs.count; i++) {
        enum dtype dtype = triton_read_dtype(inputs.items[i]);
        if (dtype != DTYPE_INT32 && dtype != DTYPE_FLOAT32)
            triton_report(ctx, model,
                          (struct finding){NO, "batch-input", pbtxt_line(inputs.items[i], "data_type"),
                                           .fix = "data_type: TYPE_FP32"},
                          "a batch_input must be TYPE_INT32 or TYPE_FP32");
        check_batch_tensor(ctx, model, inputs.items[i], "batch-input");
    }
    for (size_t i = 0; i < outputs.count; i++)
        check_batch_tensor(ctx, model, outputs.items[i], "batch-output");
}

/* ---- Instances ---- */

static void check_profiles(struct context *ctx, struct triton_model *model, const struct pbtxt_value *group)
{
    pbtxt_values profiles = pbtxt_members(ctx, group, "profile");
    for (size_t i = 0; i < profiles.count; i++) {
        int64_t index;
        if (triton_leading_number(profiles.items[i]->string, &index) != YES || index < 0 || index > INT32_MAX)
            triton_report(ctx, model,
                          (struct finding){NO, "instance-group", profiles.items[i]->line, .fix = "profile: \"0\""},
                          "the profile \"%s\" is not a number from 0 up", profiles.items[i]->string);
    }
}

static void check_instances(struct context *ctx, struct triton_model *model)
{
    pbtxt_values groups = pbtxt_members(ctx, model->config, "instance_group");
    for (size_t i = 0; i < groups.count; i++) {
        const struct pbtxt_value *group = groups.items[i];
        const char *kind = pbtxt_string(group, "kind");
        triton_sizes gpus = triton_read_sizes(ctx, group, "gpus");
        struct finding finding = {NO, "instance-group", pbtxt_line(group, "gpus")};
        const char *listed = triton_sizes_text(ctx, gpus, false);
        if (gpus.count && (!strcmp(kind, "KIND_CPU") || !strcmp(kind, "KIND_MODEL"))) {
            finding.fix = "remove gpus, or set kind: KIND_GPU";
            triton_report(ctx, model, finding, "an instance group of %s lists the gpus %s", kind, listed);
        } else if (!triton_sizes_fixed(gpus)) {
            triton_report(ctx, model, finding, "an instance group lists the gpus %s, which count from 0", listed);
        } else if (gpus.count || !strcmp(kind, "KIND_GPU")) {
            triton_report(ctx, model, (struct finding){YES, "needs-gpu", finding.line}, "the server must have %s",
                          gpus.count ? formatted(ctx, "the gpus %s", listed) : "a GPU");
        }
        check_profiles(ctx, model, group);
    }
    if (!triton_has_active_instance(ctx, model))
        triton_report(ctx, model,
                      (struct finding){NO, "instance-group", pbtxt_line(model->config, "instance_group"),
                                       .fix = "passive: false"},
                      "every instance group is passive, so none would answer a request");
}

/* ---- The cache and metrics ---- */

static void check_cache(struct context *ctx, struct triton_model *model)
{
    const struct pbtxt_value *cache = pbtxt_member(model->config, "response_cache");
    const char *obstacle = pbtxt_member(model->config, "sequence_batching") ? "sequence_batching"
                           : model->is_decoupled                            ? "a decoupled model_transaction_policy"
                                                                            : NULL;
    if (obstacle && pbtxt_number(cache, "enable"))
        triton_report(ctx, model, (struct finding){NO, "response-cache", cache->line, .fix = "remove response_cache"},
                      "the response cache cannot be enabled beside %s", obstacle);
}

static void check_metrics(struct context *ctx, struct triton_model *model)
{
    static const char label_bytes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    pbtxt_values controls = pbtxt_members(ctx, pbtxt_member(model->config, "model_metrics"), "metric_control");
    for (size_t i = 0; i < controls.count; i++) {
        struct finding finding = {NO, "model-metrics", controls.items[i]->line};
        if (!*pbtxt_string(pbtxt_member(controls.items[i], "metric_identifier"), "family"))
            triton_report(ctx, model, finding, "a metric_control has no metric_identifier with a family");
        if (!pbtxt_member(pbtxt_member(controls.items[i], "histogram_options"), "buckets"))
            triton_report(ctx, model, finding, "a metric_control has no histogram_options with buckets");
    }
    /* A tag becomes a Prometheus label with "_" before it, and two underscores start a reserved one. */
    pbtxt_values tags = triton_read_map(ctx, model->config, "metric_tags");
    for (size_t i = 0; i < tags.count; i++) {
        const char *key = pbtxt_string(tags.items[i], "key");
        if (*key == '_' || key[strspn(key, label_bytes)])
            triton_report(ctx, model,
                          (struct finding){NO, "model-metrics", tags.items[i]->line,
                                           .fix = "use letters, digits and underscores, with no underscore first"},
                          "the metric tag \"%s\" cannot be the name of a Prometheus label", key);
    }
}

/* ---- The whole ---- */

struct parsing {
    const char *bytes;
    size_t size, line;
    const struct pbtxt_value *config;
};

static void parse(struct context *ctx, void *argument)
{
    struct parsing *parsing = argument;
    parsing->config = pbtxt_parse(ctx, parsing->bytes, parsing->size, triton_schema, &parsing->line);
}

void triton_read_config(struct context *ctx, struct triton_model *model, struct file text)
{
    struct parsing parsing = {text.bytes, text.size};
    model->unreadable = !attempt(ctx, parse, &parsing);
    if (model->unreadable && ctx->fault.kind != FAULT_INVALID)
        fail_again(ctx);
    if (model->unreadable) {
        triton_report(ctx, model, (struct finding){NO, "config-syntax", parsing.line}, "%s", ctx->fault.detail);
        return;
    }
    const struct pbtxt_value *config = model->config = parsing.config;
    model->is_ensemble =
        !strcmp(pbtxt_string(config, "platform"), "ensemble") || pbtxt_member(config, "ensemble_scheduling");
    model->is_decoupled = pbtxt_number(pbtxt_member(config, "model_transaction_policy"), "decoupled");
    check_name_and_batch(ctx, model);
    triton_read_tensors(ctx, model);
    check_batch_tensors(ctx, model);
    triton_check_scheduling(ctx, model);
    if (!model->is_ensemble)
        check_instances(ctx, model);
    check_cache(ctx, model);
    check_metrics(ctx, model);
}
