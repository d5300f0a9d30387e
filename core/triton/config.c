/* triton/config.c: reading a config.pbtxt, and the rules that need no other file. */
#include "triton/triton.h"

#include "triton/schema.h"

#include <inttypes.h>
#include <stdlib.h>

void triton_report(struct context *ctx, struct triton_model *model, struct finding finding, const char *format, ...)
{
    struct text message = {.ctx = ctx};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    finding.reason = text_end(&message);
    PUSH(ctx, &model->findings, finding);
}

void triton_index(struct context *ctx, struct triton_tensors *tensors)
{
    for (size_t i = 0; i < tensors->list.count; i++)
        table_put_name(ctx, &tensors->by_name, tensors->list.items[i].name, &tensors->list.items[i]);
}

const char *triton_sizes_text(struct context *ctx, triton_sizes sizes, bool batched)
{
    struct text out = {.ctx = ctx};
    text_put(&out, batched ? "[ -1" : "[");
    for (size_t i = 0; i < sizes.count; i++) {
        text_put(&out, i || batched ? ", " : " ");
        text_int(&out, sizes.items[i]);
    }
    text_put(&out, " ]");
    return text_end(&out);
}

static triton_sizes read_sizes(struct context *ctx, const struct pbtxt_value *message, const char *name)
{
    pbtxt_values values = pbtxt_members(ctx, message, name);
    triton_sizes sizes = {0};
    for (size_t i = 0; i < values.count; i++)
        PUSH(ctx, &sizes, values.items[i]->number);
    return sizes;
}

/* ---- One tensor ---- */

static void check_sizes(struct context *ctx, struct triton_model *model, const char *subject, triton_sizes sizes,
                        const char *field, size_t line)
{
    triton_sizes corrected = {0};
    bool sound = true;
    for (size_t i = 0; i < sizes.count; i++) {
        sound &= sizes.items[i] > 0 || sizes.items[i] == TRITON_ANY_SIZE;
        PUSH(ctx, &corrected, sizes.items[i] > 0 ? sizes.items[i] : TRITON_ANY_SIZE);
    }
    if (sound)
        return;
    const char *fix = formatted(ctx, "%s: %s", field, triton_sizes_text(ctx, corrected, false));
    triton_report(ctx, model, (struct finding){NO, "size-invalid", line, .fix = fix},
                  "%s has the %s %s; a size is positive, or -1 for any", subject, field,
                  triton_sizes_text(ctx, sizes, false));
}

/* The product of each stretch between the -1s; one that overflows is INT64_MAX. */
static triton_sizes stretches(struct context *ctx, triton_sizes sizes)
{
    triton_sizes products = {0};
    PUSH(ctx, &products, 1);
    for (size_t i = 0; i < sizes.count; i++) {
        int64_t *last = &products.items[products.count - 1];
        if (sizes.items[i] == TRITON_ANY_SIZE)
            PUSH(ctx, &products, 1);
        else if (__builtin_mul_overflow(*last, sizes.items[i], last))
            *last = INT64_MAX;
    }
    return products;
}

static void check_reshape(struct context *ctx, struct triton_model *model, const char *subject,
                          const struct triton_tensor *tensor)
{
    struct finding finding = {NO, "reshape-invalid", pbtxt_line(tensor->source, "reshape")};
    if (!tensor->reshaped.count && !model->max_batch_size) {
        finding.fix = "remove the reshape, or set max_batch_size";
        triton_report(ctx, model, finding, "%s has an empty reshape, which needs batching, but max_batch_size is 0",
                      subject);
        return;
    }
    triton_sizes before = stretches(ctx, tensor->dims), after = stretches(ctx, tensor->reshaped);
    if (triton_sizes_equal(before, after))
        return;
    const char *reshaped = triton_sizes_text(ctx, tensor->reshaped, false);
    finding.fix = formatted(ctx, "dims: %s", tensor->reshaped.count ? reshaped : "[ 1 ]");
    triton_report(ctx, model, finding, "%s cannot be reshaped from %s to %s: they differ in %s", subject,
                  triton_sizes_text(ctx, tensor->dims, false), reshaped,
                  before.count != after.count ? "how many sizes are -1"
                  : before.count == 1         ? "their number of elements"
                                              : "the product of the sizes before or after a -1");
}

static void check_tensor(struct context *ctx, struct triton_model *model, const struct triton_tensor *tensor)
{
    const struct pbtxt_value *source = tensor->source;
    const char *subject = formatted(ctx, "%s \"%s\"", source->field->name, tensor->name);
    size_t before = model->findings.count;
    struct finding incomplete = {NO, "tensor-incomplete", source->line};
    if (!*tensor->name)
        triton_report(ctx, model, incomplete, "an %s has no name", source->field->name);
    if (tensor->dtype == DTYPE_UNKNOWN)
        triton_report(ctx, model, incomplete, "%s has no data_type", subject);
    incomplete.fix =
        model->max_batch_size ? "for a scalar, dims: [ 1 ] reshape: { shape: [ ] }" : "for a scalar, dims: [ 1 ]";
    if (!tensor->dims.count)
        triton_report(ctx, model, incomplete, "%s has no dims", subject);
    check_sizes(ctx, model, subject, tensor->dims, "dims", pbtxt_line(source, "dims"));
    if (pbtxt_member(source, "reshape"))
        check_sizes(ctx, model, subject, tensor->reshaped, "shape", pbtxt_line(source, "reshape"));
    if (pbtxt_member(source, "reshape") && model->findings.count == before)
        check_reshape(ctx, model, subject, tensor);
    if (pbtxt_number(source, "format") && tensor->dims.count != 3)
        triton_report(
            ctx, model, (struct finding){NO, "format-rank", pbtxt_line(source, "format"), .fix = "format: FORMAT_NONE"},
            "%s has %s, which needs 3 dims, not %zu", subject, pbtxt_string(source, "format"), tensor->dims.count);
}

static void read_tensors(struct context *ctx, struct triton_model *model, const char *field,
                         struct triton_tensors *tensors)
{
    pbtxt_values values = pbtxt_members(ctx, model->config, field);
    for (size_t i = 0; i < values.count; i++) {
        const struct pbtxt_value *source = values.items[i], *reshape = pbtxt_member(source, "reshape");
        const char *dtype = pbtxt_string(source, "data_type");
        struct triton_tensor tensor = {source, pbtxt_string(source, "name"),
                                       dtype_from(NAMING_TRITON, dtype, strlen(dtype))};
        tensor.dims = read_sizes(ctx, source, "dims");
        tensor.reshaped = reshape ? read_sizes(ctx, reshape, "shape") : tensor.dims;
        if (tensor.dims.count > MAX_RANK || tensor.reshaped.count > MAX_RANK)
            fail_limit(ctx, LIMIT_RANK);
        size_t before = model->findings.count;
        check_tensor(ctx, model, &tensor);
        tensor.sound = model->findings.count == before;
        PUSH(ctx, &tensors->list, tensor);
    }
    triton_index(ctx, tensors);
}

/* ---- The whole ---- */

static void check_preferred_sizes(struct context *ctx, struct triton_model *model, const struct pbtxt_value *batcher)
{
    pbtxt_values sizes = pbtxt_members(ctx, batcher, "preferred_batch_size");
    for (size_t i = 0; i < sizes.count; i++) {
        int64_t size = sizes.items[i]->number;
        const char *fix = size > 0 ? formatted(ctx, "max_batch_size: %" PRId64, size) : NULL;
        if (size <= 0 || size > model->max_batch_size)
            triton_report(ctx, model, (struct finding){NO, "batch-size", sizes.items[i]->line, .fix = fix},
                          "the preferred_batch_size %" PRId64 " is not from 1 to max_batch_size, which is %" PRId64,
                          size, model->max_batch_size);
    }
}

/* Each `field` of each `list` must name one of the tensors. */
static void check_references(struct context *ctx, struct triton_model *model, const char *list, const char *field,
                             const struct triton_tensors *tensors)
{
    pbtxt_values items = pbtxt_members(ctx, model->config, list);
    for (size_t i = 0; i < items.count; i++) {
        pbtxt_values names = pbtxt_members(ctx, items.items[i], field);
        for (size_t k = 0; k < names.count; k++)
            if (!table_get_name(ctx, &tensors->by_name, names.items[k]->string))
                triton_report(ctx, model, (struct finding){NO, "tensor-unknown", names.items[k]->line},
                              "%s has the %s \"%s\", which the config does not list", list, field,
                              names.items[k]->string);
    }
}

static void check_batch_inputs(struct context *ctx, struct triton_model *model)
{
    pbtxt_values inputs = pbtxt_members(ctx, model->config, "batch_input");
    for (size_t i = 0; i < inputs.count; i++) {
        const struct pbtxt_value *input = inputs.items[i];
        const char *dtype = pbtxt_string(input, "data_type");
        struct finding finding = {NO, "batch-input", pbtxt_line(input, "data_type"), .fix = "data_type: TYPE_FP32"};
        if (strcmp(dtype, "TYPE_INT32") != 0 && strcmp(dtype, "TYPE_FP32") != 0)
            triton_report(ctx, model, finding, "a batch_input must be TYPE_INT32 or TYPE_FP32");
        size_t sources = pbtxt_members(ctx, input, "source_input").count;
        if (sources != 1)
            triton_report(ctx, model, (struct finding){NO, "batch-input", pbtxt_line(input, "source_input")},
                          "a batch_input must have one source_input, not %zu", sources);
    }
}

static void check_settings(struct context *ctx, struct triton_model *model)
{
    const struct pbtxt_value *config = model->config;
    const char *name = pbtxt_string(config, "name"), *fix = formatted(ctx, "name: \"%s\"", model->name);
    if (*name && strcmp(name, model->name) != 0)
        triton_report(ctx, model, (struct finding){NO, "name-differs", pbtxt_line(config, "name"), .fix = fix},
                      "the config names the model \"%s\", but its folder is \"%s\"", name, model->name);
    if (model->max_batch_size < 0) {
        triton_report(
            ctx, model,
            (struct finding){NO, "batch-size", pbtxt_line(config, "max_batch_size"), .fix = "max_batch_size: 0"},
            "max_batch_size is %" PRId64 ", and cannot be negative", model->max_batch_size);
        model->max_batch_size = 0;
    }
    check_preferred_sizes(ctx, model, pbtxt_member(config, "dynamic_batching"));
    check_preferred_sizes(ctx, model, pbtxt_member(pbtxt_member(config, "sequence_batching"), "oldest"));
}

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

void triton_read_config(struct context *ctx, struct triton_model *model, const char *bytes, size_t size)
{
    struct parsing parsing = {bytes, size};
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
    model->max_batch_size = pbtxt_number(config, "max_batch_size");
    check_settings(ctx, model);
    read_tensors(ctx, model, "input", &model->inputs);
    read_tensors(ctx, model, "output", &model->outputs);
    check_batch_inputs(ctx, model);
    check_references(ctx, model, "batch_input", "source_input", &model->inputs);
    check_references(ctx, model, "batch_output", "source_input", &model->inputs);
    check_references(ctx, model, "batch_output", "target_name", &model->outputs);
}

static int descending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

void triton_choose_versions(struct context *ctx, struct triton_model *model, triton_sizes present)
{
    const struct pbtxt_value *policy = pbtxt_member(model->config, "version_policy");
    const struct pbtxt_value *latest = pbtxt_member(policy, "latest"), *specific = pbtxt_member(policy, "specific");
    triton_sizes wanted = read_sizes(ctx, specific, "versions");
    if (wanted.count)
        qsort(wanted.items, wanted.count, sizeof *wanted.items, descending);
    if (present.count)
        qsort(present.items, present.count, sizeof *present.items, descending);
    size_t most = latest ? (size_t)pbtxt_number(latest, "num_versions") : policy ? present.count : 1;
    for (size_t i = 0; i < present.count && i < most; i++)
        if (!specific ||
            (wanted.count && bsearch(&present.items[i], wanted.items, wanted.count, sizeof *wanted.items, descending)))
            PUSH(ctx, &model->versions, present.items[i]);
}
