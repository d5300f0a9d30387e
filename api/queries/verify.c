/* api/queries/verify.c: `verify`: walking a model file's graph from its inputs alone, or holding weights against
 * what describes them. */
#include "api/files/named_files.h"
#include "api/json/answer.h"
#include "api/json/model_options.h"
#include "api/query.h"
#include "api/report/verify_report.h"
#include "api/report/weights_report.h"

#include <stdlib.h>

struct template_reading {
    struct file text;
    const struct architecture *template;
};

static void parse_template(struct context *ctx, void *argument)
{
    struct template_reading *reading = argument;
    reading->template = architecture_read(ctx, reading->text);
}

/* Its text, or a file. */
static const struct architecture *read_template(struct request *request)
{
    struct field field = read_last(request_field(request, "template"));
    struct template_reading reading = {0};
    if (!field_given(field))
        return NULL;
    struct field before = blame(request, field);
    if (holds_file(field)) {
        read_object(request, field, FIELDS("base64", "file"));
        const struct source *source = read_source(request, field);
        if (!source)
            field_fail(request, field, "the template is a folder; give its file");
        reading.text = source_whole(request->ctx, source);
    } else {
        reading.text = (struct file){read_string(request, field), json_string_length(field.json)};
    }
    with_path(request->ctx, read_path(request, field), parse_template, &reading);
    blame(request, before);
    return reading.template;
}

static int64_t read_devices(struct request *request)
{
    struct field field = read_last(request_field(request, "tensor_parallel"));
    if (!field_given(field))
        return 0;
    char *end = "";
    int64_t devices =
        json_is_string(field.json) ? strtoll(read_string(request, field), &end, 10) : read_integer(request, field);
    if (devices < 1 || *end)
        field_fail(request, field, "expected a number of devices, which is 1 or more");
    return devices;
}

static const char *read_base(struct request *request)
{
    struct field field = request_field(request, "base");
    if (!field_given(field))
        return NULL;
    read_object(request, field, FIELDS("file"));
    read_string(request, field_member(field, "file"));
    return read_path(request, field);
}

/* A field that the other sort of model takes would otherwise pass for having been checked. */
static void refuse_fields(struct request *request, const char *const *keys, const char *sort)
{
    for (; *keys; keys++) {
        struct field field = request_field(request, *keys);
        if (field_given(field) && (!json_is_array(field.json) || json_array_size(field.json)))
            field_fail(request, field, "\"%s\" is only for %s", *keys, sort);
    }
}

static struct report *report_verify(struct request *request)
{
    signature_vector operators = read_operators(request);
    size_vector fixed = read_fixed_sizes(request);
    struct weights_question question = {read_template(request), read_base(request), read_devices(request)};
    struct model *model = read_function(request, read_model(request, request->root));
    if (weights_can_be_verified(model, &question)) {
        refuse_fields(request, FIELDS("dim", "operators", "runtime"), "a graph, and this model has only weights");
        return weights_report(request->ctx, weights_verify(request->ctx, model, &question));
    }
    if (!model_has_graph(model) && !format_has(model->interface.format, PROVED_BY_EXPORTER) &&
        !(model->outdated && model->interface.format->read_program))
        refuse_model(request->ctx, model,
                     "it holds no graph and no weights that can be verified; give the model's own file");
    refuse_fields(request, FIELDS("base", "template", "tensor_parallel"), "weights, and this model is a graph");
    model->options.declared = operators;
    model->runtime = read_runtime(request);
    return &verify_report(request, model, fixed, (struct field){0})->report;
}

const struct query query_verify = {
    .name = "verify",
    .summary = "Check that a graph can run and its declared types are true, or that weights will load",
    .fields = FIELDS("dim", "operators", "select", "values", "waive", "runtime", "function", "base", "template",
                     "tensor_parallel"),
    .input = INPUT_FILE,
    .report = report_verify,
};
