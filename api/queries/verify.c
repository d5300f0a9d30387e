/* api/queries/verify.c: `verify`: walking a model file's graph from its inputs alone. */
#include "api/files/named_files.h"
#include "api/json/graph_json.h"
#include "api/query.h"

static void refuse_graphless(struct context *ctx, void *argument)
{
    const struct model *model = argument;
    const char *format = model->interface.format ? model->interface.format->name : NULL;
    if (model->file.source && format)
        fail(ctx,
             "this is a %s file, and only the graphs of ONNX and .pt2 files can be verified; \"model\" reads its types",
             format);
    fail(ctx, "it holds no graph that can be verified; give an ONNX or .pt2 file, or an interface saved from one");
}

static struct report *report_verify(struct request *request)
{
    signature_vector operators = read_operators(request);
    size_vector fixed = read_fixed_sizes(request);
    struct model *model = read_model(request, request->root);
    if (!model_has_graph(model) && !(model->outdated && model->interface.format->read_program))
        with_path(request->ctx, model->path, refuse_graphless, model);
    model->options.declared = operators;
    model->runtime = read_runtime(request);
    return &verify_report(request, model, fixed, (struct field){0})->report;
}

const struct query query_verify = {
    .name = "verify",
    .summary = "Check that an ONNX or .pt2 graph can run, and that its declared types are true",
    .fields = FIELDS("dim", "operators", "values", "waive", "runtime"),
    .input = INPUT_FILE,
    .report = report_verify,
};
