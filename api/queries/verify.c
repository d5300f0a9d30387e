/* api/queries/verify.c: `verify`: walking a model file's graph from its inputs alone. */
#include "api/files/named_files.h"
#include "api/json/answer.h"
#include "api/json/graph_json.h"
#include "api/query.h"

static void refuse_graphless(struct context *ctx, void *argument)
{
    const struct model *model = argument;
    const char *format = model->interface.format ? model->interface.format->name : NULL;
    if (model->file.source && format)
        fail(ctx,
             "this is a %s file, and only ONNX, .pt2, Core ML, TensorFlow Lite and jax.export files can be verified; \"model\" reads "
             "its types",
             format);
    fail(ctx,
         "it holds no graph that can be verified; give an ONNX, .pt2, Core ML, TensorFlow Lite or jax.export file, or an interface saved from one");
}

struct weights_report {
    struct report report;
    const char *format;
};

static void put_weights(struct text *out, const struct report *report)
{
    put_verdict(out, &report->findings, &(clause_vector){0});
    put_any_findings(out, "errors", &report->findings, NO, false);
    put_string(out, "format", ((const struct weights_report *)report)->format);
    text_put(out, ",\"dimensions\":[],\"inputs\":[],\"outputs\":[]");
}

static void say_weights(struct lines *out, const struct report *report)
{
    static const char *const words[] = {[YES] = "yes", [NO] = "no", [UNKNOWN] = "cannot tell"};
    enum truth verdict = findings_verdict(&report->findings);
    say_granted(out, report);
    say_findings(out, "unchecked", &report->findings, UNKNOWN);
    say_findings(out, "errors", &report->findings, NO);
    say_line(out, style_of(verdict), "%s", words[verdict]);
}

static struct report *report_verify(struct request *request)
{
    signature_vector operators = read_operators(request);
    size_vector fixed = read_fixed_sizes(request);
    struct model *model = read_function(request, read_model(request, request->root));
    if (!model->written && !model->interface.format->read_signature) {
        struct weights_report own = {{put_weights, say_weights, model_check_metadata(request->ctx, model)},
                                     model->interface.format->name};
        return scratch_copy(request->ctx, &own, sizeof own);
    }
    if (!model_has_graph(model) && !format_has(model->interface.format, PROVED_BY_EXPORTER) && !(model->outdated && model->interface.format->read_program))
        with_path(request->ctx, model->path, refuse_graphless, model);
    model->options.declared = operators;
    model->runtime = read_runtime(request);
    return &verify_report(request, model, fixed, (struct field){0})->report;
}

const struct query query_verify = {
    .name = "verify",
    .summary = "Check that a model's graph can run, and that its declared types are true",
    .fields = FIELDS("dim", "operators", "select", "values", "waive", "runtime", "function"),
    .input = INPUT_FILE,
    .report = report_verify,
};
